"""Syntax trees to text, laid out as `ruff format` would, which users need not have."""

from __future__ import annotations

import ast
import copy
import json
from collections.abc import Callable
from itertools import count
from typing import Any

WIDTH = 120
INDENT = "    "


def rewritten(node: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of the tree, with `change` applied to each node from the leaves up."""
    if isinstance(node, list):
        return [rewritten(item, change) for item in node]
    if not isinstance(node, ast.AST):
        return node
    node = copy.copy(node)
    for field, value in ast.iter_fields(node):
        setattr(node, field, rewritten(value, change))
    return change(node)


def is_number(node: Any) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def _is_negated(node: Any) -> bool:
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub)


def _folded(node: Any) -> Any:
    if isinstance(node, ast.Name) and node.id in ("inf", "nan"):  # as Python prints them
        return ast.Constant(float(node.id))
    if _is_negated(node) and is_number(node.operand):
        return ast.Constant(-node.operand.value)
    return node


def parse(code: str) -> Any:
    """An expression, in which -1 is one constant."""
    return rewritten(ast.parse(code, mode="eval").body, _folded)


def assign(target: Any, value: Any) -> ast.Assign:
    return ast.Assign([parse(target) if isinstance(target, str) else target], value, lineno=0)


def _is_simple(node: Any) -> bool:
    if isinstance(node, (ast.Attribute, ast.UnaryOp)):
        return _is_simple(node.value if isinstance(node, ast.Attribute) else node.operand)
    return isinstance(node, ast.Name) and not hasattr(node, "compound")


def _verbatim(code: str, compound: bool = False) -> ast.Name:
    node = ast.Name(code)
    if compound:
        node.compound = True  # type: ignore[attr-defined]
    return node


def _styled(node: Any) -> Any:
    """Where ruff differs from `ast.unparse`: quotes, exponents, and the spaces in slices and around `**`."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return _verbatim(json.dumps(node.value, ensure_ascii=False))
    if is_number(node):
        digits = repr(node.value).replace("e+", "e")
        if digits.lstrip("-") in ("inf", "nan"):
            return _verbatim(f'float("{digits}")', compound=True)
        return ast.UnaryOp(ast.USub(), _verbatim(digits[1:])) if digits[0] == "-" else _verbatim(digits)
    if _is_negated(node) and _is_negated(node.operand):  # ruff takes `--x` for a slip
        return node.operand.operand
    if isinstance(node, ast.Slice):
        bounds = [node.lower, node.upper, *([node.step] if node.step else [])]
        spaced = any(bound and not isinstance(getattr(bound, "operand", bound), ast.Name) for bound in bounds)
        texts = [ast.unparse(bound) if bound else "" for bound in bounds]
        return _verbatim((" : " if spaced else ":").join(texts).replace(":  :", "::").strip())
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow) and all(map(_is_simple, (node.left, node.right))):
        node.op = _Hugging()
    return node


class _Hugging(ast.Pow):
    """A power that is written without spaces."""


def text(node: Any) -> str:
    """On one line."""

    def marked(node: Any) -> Any:
        node = _styled(node)
        if isinstance(node, ast.BinOp) and isinstance(node.op, _Hugging):
            node.op, node.right = ast.Pow(), _verbatim("\0" + ast.unparse(node.right), compound=True)
        return node

    if isinstance(node, ast.Assign):
        return f"{_bare(node.targets[0])} = {text(node.value)}"
    if isinstance(node, ast.Return):
        return f"return {_bare(node.value)}"
    return ast.unparse(rewritten(node, marked)).replace(" ** \0", "**")


def _bare(node: Any) -> str:
    return text(node)[1:-1] if isinstance(node, ast.Tuple) and len(node.elts) > 1 else text(node)


def bracketed(head: str, items: list[Any], tail: str, indent: str, separator: str = ",") -> list[str]:
    """Items in brackets: all on one line, all on the next line, or one a line."""
    joined = f"{separator} ".join(item if isinstance(item, str) else text(item) for item in items)
    if len(line := indent + head + joined + tail) <= WIDTH:
        return [line]
    inner = indent + INDENT
    if len(inner + joined) <= WIDTH:
        return [indent + head, inner + joined, indent + tail]
    end = separator if len(items) > 1 else ""
    return [indent + head, *(line for item in items for line in _wrapped("", item, end, inner)), indent + tail]


def _wrapped(head: str, node: Any, tail: str, indent: str) -> list[str]:
    line = indent + head + (node if isinstance(node, str) else text(node)) + tail
    if len(line) <= WIDTH:
        return [line]
    if isinstance(node, (ast.keyword, ast.Starred)):
        return _wrapped(head + (f"{node.arg}=" if isinstance(node, ast.keyword) else "*"), node.value, tail, indent)
    if isinstance(node, ast.Call):
        return bracketed(f"{head}{text(node.func)}(", [*node.args, *node.keywords], ")" + tail, indent)
    if isinstance(node, ast.List) or isinstance(node, ast.Tuple) and len(node.elts) > 1:
        opening, closing = "[]" if isinstance(node, ast.List) else "()"
        if isinstance(node, ast.Tuple):  # ruff breaks a tuple's own brackets, and its items, together
            items = [line for item in node.elts for line in _wrapped("", item, ",", indent + INDENT)]
            return [indent + head + opening, *items, indent + closing + tail]
        items = [line for item in node.elts for line in _wrapped("", item, "," * (len(node.elts) > 1), indent + INDENT)]
        return [indent + head + opening, *items, indent + closing + tail]
    if isinstance(node, ast.ListComp):
        return bracketed(head + "[", [node.elt, text(node.generators[0]).strip()], "]" + tail, indent, "")
    return [indent + head + "(", indent + INDENT + text(node), indent + ")" + tail]


def _parts(node: Any) -> list[Any]:
    """The sub-expressions that could be computed on a line before."""
    inner = [] if isinstance(node, ast.ListComp) else list(ast.iter_child_nodes(node))
    found = [part for child in inner for part in _parts(child)]
    movable = isinstance(node, (ast.Call, ast.BinOp, ast.ListComp)) and text(node) != "super()"
    return [node, *found] if movable else found


def _split(statement: Any, room: int, taken: set[str]) -> list[Any]:
    """A statement that is too long as several, since a chain of operations reads badly across lines."""
    parts = [part for part in _parts(statement.value) if part is not statement.value and len(text(part)) > 24]
    call = statement.value
    is_plain_call = isinstance(call, ast.Call) and not _parts(call.func)
    wraps = is_plain_call and len(text(call)) - len(text(call.func)) + 2 <= room
    if len(text(statement)) <= room or wraps or not parts:
        return [statement]
    part = max(parts, key=lambda part: (len(text(part)) + 12 <= room, len(text(part))))
    name = next(name for number in count(1) if (name := f"part{number}") not in taken)
    taken.add(name)
    part_text = ast.dump(part)
    rest = rewritten(statement, lambda node: node)
    first = next(node for node in _parts(rest.value) if ast.dump(node) == part_text)
    first.__class__, first.id = ast.Name, name
    return [*_split(assign(name, part), room, taken), *_split(rest, room, taken)]


def lines(statements: list[Any], indent: str, taken: set[str] | None = None) -> list[str]:
    """Statements as lines. Given the names that are `taken`, it may add variables to keep the lines short."""
    found = []
    for statement in statements:
        if isinstance(statement, ast.If):
            found += [*_wrapped("if ", statement.test, ":", indent), *lines(statement.body, indent + INDENT, taken)]
            while len(statement.orelse) == 1 and isinstance(statement.orelse[0], ast.If):
                statement = statement.orelse[0]
                found += _wrapped("elif ", statement.test, ":", indent) + lines(statement.body, indent + INDENT, taken)
            found += [f"{indent}else:", *lines(statement.orelse, indent + INDENT, taken)] if statement.orelse else []
        elif isinstance(statement, ast.Raise):
            found += _wrapped("raise ", statement.exc, "", indent)
        elif isinstance(statement, ast.For):
            found += _wrapped(f"for {_bare(statement.target)} in ", statement.iter, ":", indent)
            found += lines(statement.body, indent + INDENT, taken)
        else:
            for short in [statement] if taken is None else _split(statement, WIDTH - len(indent), set(taken)):
                head = "return " if isinstance(short, ast.Return) else ""
                head = f"{_bare(short.targets[0])} = " if isinstance(short, ast.Assign) else head
                fits = len(line := indent + text(short)) <= WIDTH
                found += [line] if fits else _wrapped(head, short.value, "", indent)
    return found
