"""The lines of a cell that are worth a class's attention: no imports, guards, plotting or formatting of results."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

SETTING_UP = re.compile(
    r"(runtime\.setup|\w+\.set_printoptions|logg\w+\.|warnings\.|os\.environ|\w+\.cleanup\(|check\(|quiz\("
    r"|\w+ = tempfile\.|del\b)"
)
SHOWING = re.compile(r"print|display(\.\w+)?")
# Calls that only put a result into words.
WORDING = {"len", "float", "int", "str", "round", "list", "zip", "join", "items", "values", "item", "tolist", "format"}
WORDING |= {"numpy", "asnumpy", "min", "max", "mean", "sum", "range", "sorted"}
BLOCKS = (ast.For, ast.While, ast.If, ast.With, ast.Try, ast.FunctionDef)
DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


def _names(node: ast.AST, context: type = ast.Load) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name) and isinstance(part.ctx, context)}


def _called(node: ast.AST) -> set[str]:
    return {ast.unparse(part.func).rpartition(".")[2] for part in ast.walk(node) if isinstance(part, ast.Call)}


def _only_words(node: ast.AST) -> bool:
    """Whether it computes nothing that a class would miss."""
    return _called(node) <= WORDING and not any(isinstance(part, ast.MatMult) for part in ast.walk(node))


def _is_plumbing(statement: ast.stmt) -> bool:
    """An import, an assert, a table or a `print` of labelled values that are already there, or a block of those."""
    if isinstance(statement, (ast.Import, ast.ImportFrom, ast.Assert)):
        return True
    if isinstance(statement, (ast.For, ast.If)):
        header = statement.iter if isinstance(statement, ast.For) else statement.test
        inner = [*statement.body, *statement.orelse]
        only_guards = all(isinstance(part, ast.Assert) for part in inner)
        return only_guards or (_only_words(header) and all(map(_is_plumbing, inner)))
    call = statement.value if isinstance(statement, ast.Expr) else None
    if not isinstance(call, ast.Call) or not SHOWING.fullmatch(name := ast.unparse(call.func)):
        return False
    texts = [part.value for part in ast.walk(call) if isinstance(part, ast.Constant) and isinstance(part.value, str)]
    is_labelled = name.startswith("display.") or any(re.search(r"[^\W\d]{2}", text) for text in texts)
    return is_labelled and all(map(_only_words, call.args))


@dataclass
class Trimmer:
    """Trims a notebook's cells, in their order. It remembers which of its functions draw."""

    drawing: set[str] = field(default_factory=lambda: {"plt", "sns", "matplotlib"})

    def _plotting(self, statements: list[ast.stmt]) -> Iterator[ast.stmt]:
        drawn = set(self.drawing)  # with this cell's figures and axes
        for statement in statements:
            if _names(statement) & drawn:
                yield statement
                if isinstance(statement, DEFINITIONS):
                    self.drawing.add(statement.name)
                    drawn.add(statement.name)
                elif isinstance(statement, ast.Assign):
                    drawn |= _names(statement.targets[0], ast.Store)

    def _unwanted(self, tree: ast.Module, mentioned: set[str]) -> list[ast.stmt]:
        plotting = list(self._plotting(tree.body))
        unwanted = plotting + [part for part in tree.body if _is_plumbing(part) or SETTING_UP.match(ast.unparse(part))]
        for block in ast.walk(tree):
            if isinstance(block, BLOCKS) and not all(map(_is_plumbing, block.body)):
                unwanted += filter(_is_plumbing, block.body)
        kept = [statement for statement in tree.body if statement not in unwanted]
        for statement in reversed(kept):
            others = [other for other in kept if other is not statement and other not in unwanted]
            if _is_helper(statement, others, mentioned) or _feeds_only(statement, unwanted, others, plotting):
                unwanted.append(statement)
        return unwanted

    def trim(self, source: str, mentioned: set[str]) -> str:
        """What is left of a cell. `mentioned` are the names that the prose before it speaks of."""
        lines = [line for line in source.split("\n") if not re.match(r"%|!|[\w.]+\?$", line)]  # IPython's own
        try:
            tree = ast.parse("\n".join(lines))
        except (SyntaxError, ValueError):
            return source.strip("\n")
        if script := _script_in(tree):
            return self.trim(script, mentioned)
        unwanted, gone = self._unwanted(tree, mentioned), set()
        for statement in unwanted:
            first = min(part.lineno for part in [statement, *getattr(statement, "decorator_list", [])]) - 1
            while first and lines[first - 1].lstrip().startswith("#"):  # its comments go with it
                first -= 1
            gone |= set(range(first, statement.end_lineno or first))
        kept = [statement for statement in tree.body if statement not in unwanted]
        gone -= {statement.lineno - 1 for statement in kept}  # as in `import os; x = 1`
        text = "\n".join(line for number, line in enumerate(lines) if number not in gone) if kept else ""
        return re.sub(r"\n\s*\n", "\n\n", text).strip("\n")


def _script_in(tree: ast.Module) -> str:
    """The program in a cell that only puts one into a string, to be written to a file."""
    value = tree.body[0].value if len(tree.body) == 1 and isinstance(tree.body[0], ast.Assign) else None
    text = value.value if isinstance(value, ast.Constant) else None
    return text if isinstance(text, str) and re.search(r"^import \w", text, re.MULTILINE) else ""  # not a message


def _lines(statements: Sequence[ast.stmt]) -> int:
    return sum(len(ast.unparse(statement).splitlines()) for statement in statements)


def _is_helper(statement: ast.stmt, others: list[ast.stmt], mentioned: set[str]) -> bool:
    """Whether it is a small function beside the cell's real work, which only calls it, and the prose passes over."""
    if not isinstance(statement, ast.FunctionDef) or statement.decorator_list:
        return False
    if mentioned & {statement.name, *_called(statement)}:
        return False
    work = [other for other in others if not isinstance(other, ast.FunctionDef)]
    uses = [part for other in work for part in ast.walk(other) if getattr(part, "id", "") == statement.name]
    calls = [part.func for other in work for part in ast.walk(other) if isinstance(part, ast.Call)]
    return _lines(statement.body) <= 2 < _lines(work) and all(use in calls for use in uses)


def _feeds_only(statement: ast.stmt, unwanted: list[ast.stmt], kept: list[ast.stmt], plotting: list[ast.stmt]) -> bool:
    """Whether it only gets rows, labels or coordinates ready for a line that is left out."""
    if not isinstance(statement, ast.Assign):
        return False
    made = _names(statement.targets[0], ast.Store)
    if any(made & _names(other) for other in kept):
        return False
    users = [other for other in unwanted if made & _names(other) and not isinstance(other, ast.Assert)]
    is_grid = _called(statement) <= WORDING | {"arange", "linspace"} and any(user in plotting for user in users)
    is_text = isinstance(statement.value, (ast.List, ast.ListComp)) and _only_words(statement)
    return bool(users) and (is_grid or is_text)
