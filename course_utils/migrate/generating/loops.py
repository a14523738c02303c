"""A trace unrolls loops. Where the same statements repeat for layer after layer or step after step, roll them up."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from typing import Any

from course_utils.migrate.generating.printing import parse, rewritten, text

# `self.layers[3]` or `x[:, 3]`, as what comes before the index, and the index.
ITEM = re.compile(r"(?<![.\w])(self(?:\.\w+|\[\d+\](?=[.\[]))*\[|\w+\[:, )(\d+)(?=[,\]])")
Lengths = Mapping[str, int]  # of the lists of layers, by their code


def _items(code: str, lengths: Lengths) -> list[tuple[str, int]]:
    return [(name, int(index)) for name, index in ITEM.findall(code) if name[:-1] in lengths or ":" in name]


def _advanced(code: str, moving: set[tuple[str, int]], by: int) -> str:
    return ITEM.sub(lambda at: f"{at[1]}{int(at[2]) + by}" if (at[1], int(at[2])) in moving else at[0], code)


def _repeats(codes: list[str], period: int, lengths: Lengths) -> tuple[int, list[tuple[str, int]]]:
    """How often the first `period` codes repeat, and the layers in them that move on by one each time."""
    blocks = ["\n".join(codes[start : start + period]) for start in range(0, len(codes) - period + 1, period)]
    pairs = zip(_items(blocks[0], lengths), _items(blocks[1], lengths))
    moving = list(dict.fromkeys(first for first, second in pairs if first != second))
    rounds = 1
    while rounds < len(blocks) and blocks[rounds] == _advanced(blocks[0], set(moving), rounds):
        rounds += 1
    return rounds, moving


def _header(moving: list[tuple[str, int]], rounds: int, lengths: Lengths, taken: set[str]) -> tuple[Any, Any, Any]:
    """A loop's target, what it runs over, and the change that puts its variables into the body."""

    def unused(name: str) -> str:
        while name in taken:
            name += "_"
        taken.add(name)
        return name

    taken = set(taken)
    if not moving:
        return parse("_"), parse(f"range({rounds})"), lambda node: node
    if all(first == 0 and lengths.get(name[:-1]) == rounds for name, first in moving):
        words = [name[:-1].rpartition(".")[2].strip("_") for name, _first in moving]
        names = [unused(word[:-1] if re.fullmatch(r"[a-z_]\w\w+[^s]s", word) else "layer") for word in words]
        lists = ", ".join(name[:-1] for name, _first in moving)
        target, over = ", ".join(names), f"zip({lists})" if len(moving) > 1 else lists
        codes = {f"{name}{first}]": new for (name, first), new in zip(moving, names)}
    else:
        target, start = unused("index"), min(first for _name, first in moving)
        indices = {first: f"{target} + {first - start}".removesuffix(" + 0") for _name, first in moving}
        codes = {f"{name}{first}{end}": name + indices[first] + end for name, first in moving for end in ",]"}
        over = f"range({start}, {start + rounds})".replace("(0, ", "(")

    def change(node: Any) -> Any:
        code = text(node) if isinstance(node, ast.Subscript) else ""
        return next((parse(new + code[len(old) :]) for old, new in codes.items() if code.startswith(old)), node)

    return parse(target), parse(over), change


def _comprehension(node: Any, lengths: Lengths, taken: set[str]) -> Any:
    if isinstance(node, ast.List) and len(node.elts) > 1:
        rounds, moving = _repeats([text(item) for item in node.elts], 1, lengths)
        if moving and rounds == len(node.elts):
            target, over, change = _header(moving, rounds, lengths, taken)
            return ast.ListComp(rewritten(node.elts[0], change), [ast.comprehension(target, over, [], 0)])
    return node


def rolled(statements: list[Any], lengths: Lengths, taken: set[str]) -> list[Any]:
    """The same statements, with loops and comprehensions. Their variables avoid the names that are `taken`."""
    statements = rewritten(statements, lambda node: _comprehension(node, lengths, taken))
    codes = [text(statement) for statement in statements]
    shapes = [ITEM.sub(r"\1", code) for code in codes]
    found, start = [], 0
    while start < len(statements):
        best: tuple[int, int, list[tuple[str, int]]] = (1, 1, [])
        for period in range(1, (len(codes) - start) // 2 + 1):
            if shapes[start] == shapes[start + period]:
                rounds, moving = _repeats(codes[start:], period, lengths)
                if rounds > 1 and rounds * period > best[0] * best[1]:
                    best = (rounds, period, moving)
        rounds, period, moving = best
        if rounds == 1:
            found.append(statements[start])
        else:
            target, over, change = _header(moving, rounds, lengths, taken)
            body = rewritten(statements[start : start + period], change)
            loop: Any = ast.For(target, over, body, [], lineno=0)
            loop.place = statements[start].place
            found.append(loop)
        start += rounds * period
    return found
