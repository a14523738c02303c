"""Recognising a notebook's lesson, and picking out the code of each answer. Nothing is executed here."""

from __future__ import annotations

import ast
import re
import symtable
import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from course_utils.cli.grading.submissions import Cell, Notebook
from course_utils.exercises.cells import answer_cell_id
from course_utils.exercises.definitions import Exercise, Question, Sheet
from course_utils.messages import _

MAX_CELL_CHARACTERS = 100_000
CHECKER = re.compile(r"(check|quiz)\(|from course_utils\.exercises import ")
QUOTE = "\"'“”‘’"


@dataclass(frozen=True)
class Statement:
    """A top-level statement, with the global names that it sets and those that it needs."""

    code: str
    sets: frozenset[str]
    needs: frozenset[str]


@dataclass(frozen=True)
class Attempt:
    """The statements to run for one exercise, or else the syntax error that stands in the way."""

    statements: Sequence[str] = ()
    error: str = ""


def _needs(table: symtable.SymbolTable) -> Iterator[str]:
    at_top = table.get_type() == "module"
    yield from (s.get_name() for s in table.get_symbols() if s.is_referenced() and (at_top or s.is_global()))
    for child in table.get_children():
        yield from _needs(child)


def _statement(node: ast.stmt) -> Statement:
    code = ast.unparse(node)
    table = symtable.symtable(code, "<cell>", "exec")
    sets = (symbol.get_name() for symbol in table.get_symbols() if symbol.is_assigned() or symbol.is_imported())
    return Statement(code, frozenset(sets), frozenset(_needs(table)))


@lru_cache(maxsize=4096)  # most cells are the same in every student's copy
def _parse(source: str) -> tuple[tuple[Statement, ...], str]:
    """A cell's statements, without IPython's `%` and `!` lines and the checker's calls; or its syntax error."""
    if len(source) > MAX_CELL_CHARACTERS:
        return (), _("SyntaxError: more than {limit:,} characters in one cell", limit=MAX_CELL_CHARACTERS)
    for text in (source, re.sub(r"(?m)^([ \t]*)[%!].*$", r"\1pass", source)):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                statements = map(_statement, ast.parse(text).body)
                return tuple(one for one in statements if not CHECKER.match(one.code)), ""
        except SyntaxError as error:
            problem = _("{kind}: {error} (line {line})", kind=type(error).__name__, error=error.msg, line=error.lineno)
        except (ValueError, RecursionError, MemoryError) as error:
            problem = f"SyntaxError: {type(error).__name__}"
    return (), problem


def _is_marked(cell: Cell, lesson: str, name: str) -> bool:
    return answer_cell_id(name) in cell.labels or bool(re.search(rf"[{QUOTE}]{lesson}\.{name}[{QUOTE}]", cell.source))


def _mentions(cell: Cell, name: str) -> bool:
    return bool(re.search(rf"(?m)^(?:(?:def|class) +{name}\b|{name} *=)", cell.source))


def recognise(notebook: Notebook, sheets: Sequence[Sheet]) -> Sheet | None:
    """The sheet whose cells the notebook holds; failing that, the one that its metadata or its functions name."""

    def evidence(sheet: Sheet) -> tuple[int, bool, int]:
        marked = sum(any(_is_marked(cell, sheet.lesson, name) for cell in notebook.cells) for name in sheet.items)
        named = sum(any(_mentions(cell, name) for cell in notebook.cells) for name in sheet.items)
        if notebook.stamp and notebook.stamp != sheet.lesson and marked < 2:  # two lessons may share a name
            return 0, False, 0
        return marked, notebook.stamp == sheet.lesson, named

    best = max(sheets, key=evidence)
    return best if any(evidence(best)) else None


def _borrowed(cells: Sequence[Sequence[Statement]], home: int, name: str) -> list[str]:
    """The statements of other cells, such as a helper or an import, on which `name` in the cell `home` rests."""
    seen: set[tuple[int, Statement]] = set()
    found = []

    def visit(wanted: str, user: int) -> None:
        nearest_first = (*range(user, -1, -1), *range(user + 1, len(cells)))
        index = next((i for i in nearest_first if any(wanted in one.sets for one in cells[i])), None)
        if index is None:
            return
        for statement in cells[index]:
            if wanted in statement.sets and (index, statement) not in seen:
                seen.add((index, statement))
                for needed in sorted(statement.needs):
                    visit(needed, index)
                if index != home or (user != home and statement.code.startswith(("import ", "from "))):
                    found.append(statement.code)

    visit(name, home)
    return found


def find_answer(notebook: Notebook, exercise: Exercise, lesson: str, shipped: Collection[str] = ()) -> Attempt | None:
    """The last real attempt that compiles, wherever it stands. The cells in `shipped` are ours, not attempts."""
    parsed = [_parse(cell.source) for cell in notebook.cells]
    broken = None
    for index, cell in reversed(list(enumerate(notebook.cells))):
        statements, error = parsed[index]
        if cell.source in shipped:
            continue
        if error and (_is_marked(cell, lesson, exercise.id) or _mentions(cell, exercise.id)):
            broken = broken or Attempt(error=error)
        own = [statement.code for statement in statements]
        if any(exercise.id in one.sets for one in statements) and not exercise.is_untouched("\n".join(own)):
            try:
                return Attempt([*_borrowed([one for one, _error in parsed], index, exercise.id), *own])
            except RecursionError:
                return Attempt(own)
    return broken


def find_choice(notebook: Notebook, question: Question, lesson: str) -> str:
    """The last letter given for a question, or "?"."""
    call = rf"quiz\(\s*[{QUOTE}]{lesson}\.{question.id}[{QUOTE}]\s*[,，]"
    pattern = rf"(?m)^(?:{call}|{question.id} *=)\s*(?:choice *= *)?[{QUOTE}]([^{QUOTE}\n]{{1,9}})[{QUOTE}]"
    choices = [choice for cell in notebook.cells for choice in re.findall(pattern, cell.source)]
    return next((choice for choice in reversed(choices) if choice.strip(" ?？")), "?")
