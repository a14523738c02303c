"""A program as Python statements: without dead code, and with the variables of Paddle's own `forward`."""

from __future__ import annotations

import ast
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from operator import itemgetter
from typing import Any

from course_utils.migrate.generating import helpers
from course_utils.migrate.generating.printing import assign, parse, rewritten
from course_utils.migrate.generating.programs import UPDATE, Program, Step
from course_utils.migrate.generating.sizes import leaves

PLACEHOLDER = re.compile(r"\b_v\d+_\b")
# A variable must not hide what the generated code needs, and ruff takes `l`, `I` and `O` for digits.
RESERVED = {*vars(helpers), "self", "float", "int", "len", "range", "zip", "getattr", "inf", "nan", "l", "I", "O"}


@dataclass(frozen=True)
class _Origin:
    """When a value was made."""

    after: int  # the index of the last statement by then
    number: int  # of its step, which orders the values between two statements
    step: Step

    @property
    def value(self) -> str:
        return self.step.targets


def variable(name: str) -> str:
    return f"{name}_" if name in RESERVED else name


def live_steps(program: Program) -> list[Step]:
    """The steps that the result depends on. What they make that nothing uses is None among their targets."""
    needed: set[str] = set()
    steps = []
    result: Any = program.result
    if program.checks:
        result = replace(result, code=f"ops.depend({result.code}, ({', '.join(program.checks)}))")
    for step in reversed([*program.steps, result]):
        if step.keep or needed.intersection(leaves(step.targets)):
            steps.append(step)
            needed.update(PLACEHOLDER.findall(step.code))
    steps.reverse()
    # The last round of a loop fills the same variables as the others, though no later round reads its state.
    filled: set[tuple[Any, ...]] = set()
    for step in steps:
        if isinstance(step.targets, tuple) and step.code.startswith("self."):
            for index, target in enumerate(leaves(step.targets)):
                slot = (step.place, step.code.partition("(")[0], index)
                if target in needed and program.names.get(target):
                    filled.add(slot)
                elif slot in filled and program.names.get(target):
                    needed.add(target)
    return [replace(step, targets=_pruned(step.targets, needed)) for step in steps]


def _pruned(targets: Any, needed: set[str]) -> Any:
    if isinstance(targets, tuple):
        return tuple(_pruned(target, needed) for target in targets) if needed.intersection(leaves(targets)) else None
    return targets if targets in needed else None


def _uses(node: Any) -> list[Any]:
    return [part for part in ast.walk(node) if isinstance(part, ast.Name) and PLACEHOLDER.fullmatch(part.id)]


def _unpacked_shapes(steps: list[Step], names: dict[str, Any]) -> tuple[list[Step], dict[str, str]]:
    """Only sizes that Paddle's code names get a variable. The others are `x.shape[1]` wherever they are used."""
    kept, aliases = [], {}
    for step in steps:
        if PLACEHOLDER.fullmatch(step.code) and isinstance(step.targets, str):  # such as a cast to the same type
            aliases[step.targets] = step.code
            names[step.code] = {**names[step.targets], **names[step.code]}
        elif re.fullmatch(r"_v\d+_\.shape", step.code):
            named = {axis: size for axis, size in enumerate(step.targets) if size and names[size]}
            aliases.update({size: f"{step.code}[{axis}]" for axis, size in enumerate(step.targets) if size})
            for axis, size in named.items():
                del aliases[size]
                if len(named) == 1:
                    kept.append(replace(step, code=f"{step.code}[{axis}]", targets=size))
            if len(named) > 1:
                kept.append(replace(step, targets=tuple(map(named.get, range(len(step.targets))))))
        else:
            kept.append(step)
    return kept, aliases


def _expressions(program: Program, names: dict[str, Any]) -> list[tuple[Step, Any]]:
    """Each step with its syntax tree. A value that has no name and is used once is written where it is used."""
    steps, aliases = _unpacked_shapes(live_steps(program), names)

    def resolved(code: str) -> str:
        return PLACEHOLDER.sub(lambda found: resolved(aliases[found[0]]) if found[0] in aliases else found[0], code)

    codes = [resolved(step.code) for step in steps]
    uses = Counter(PLACEHOLDER.findall(" ".join(codes)))
    waiting: dict[str, Any] = {}
    found: list[tuple[Step, Any]] = []
    for number, (step, code) in enumerate(zip(steps, codes)):
        reads = {resolved(placeholder): name for placeholder, name in step.reads.items()}
        tree = parse(code)
        for use in _uses(tree):
            use.read = reads.get(use.id)
        tree = rewritten(tree, lambda node: waiting.pop(node.id, node) if isinstance(node, ast.Name) else node)
        if code.startswith(UPDATE):  # what was computed from the buffer before must not move behind this
            found += [(value.origin.step, value) for value in waiting.values()]
            waiting.clear()
        if isinstance(step.targets, str) and uses[step.targets] == 1 and not names[step.targets] and "SET(" not in code:
            waiting[step.targets], tree.origin = tree, _Origin(len(found) - 1, number, step)
        else:
            found.append((step, tree))
    return found


def _invented(tree: Any, position: str) -> str:
    """A name for a value that Paddle's code does not name. `position` is such as "_1", if it is part of a tuple."""
    if position and isinstance(tree, ast.Name):
        return tree.id.rstrip("_") + position
    called = getattr(getattr(tree, "func", None), "attr", "")
    return (f"{called.strip('_')}_out" if called else "value") + position


class _Variables:
    """Follows which variable holds which value, so that none is overwritten while it is still needed."""

    def __init__(self, trees: list[Any], names: dict[str, Any]) -> None:
        self.names, self.now = names, 0
        self.held: dict[str, str] = {}
        self.statements: list[Any] = []
        self.reads: dict[str, list[tuple[int, str | None]]] = defaultdict(list)
        for index, tree in enumerate(trees):
            for use in _uses(tree):
                self.reads[use.id].append((index, use.read and variable(use.read)))

    def _is_free(self, name: str, after: int) -> bool:
        return not any(index > after for index, _name in self.reads[self.held.get(name, "")])

    def _holders(self, value: str) -> list[str]:
        return [name for name, held in self.held.items() if held == value]

    def _copy(self, value: str, name: str) -> None:
        self.statements.append(assign(name, ast.Name(self._holders(value)[-1])))
        self.held.pop(name, None)
        self.held[name] = value

    def read(self, use: Any) -> None:
        name = use.read and variable(use.read)
        if name and name != "_" and self.held.get(name) != use.id and self._is_free(name, self.now - 1):
            self._copy(use.id, name)  # as in `identity = x`
        use.id = name if self.held.get(name) == use.id else self._holders(use.id)[-1]

    def _candidates(self, value: str, invented: str) -> Iterator[str]:
        seen = sorted(self.names[value], key=self.names[value].get)
        wanted = [*(name for _index, name in self.reads[value][:1] if name), *map(variable, seen), invented]
        wanted = [name for name in wanted if name != "_"]
        yield from wanted[:-1] or wanted
        yield from (f"{wanted[0].rstrip('_')}_{number}" for number in count(2))

    def write(self, targets: Any, tree: Any, beside: set[str], position: str = "") -> Any:
        if isinstance(targets, tuple):
            several = sum(one is not None for one in targets) > 1
            return ast.Tuple(
                [self.write(one, tree, beside, position + f"_{at}" * several) for at, one in enumerate(targets)]
            )
        for name in self._candidates(targets, _invented(tree, position)) if targets else ():
            if name in beside:
                continue
            old = self.held.get(name, "")
            if not self._is_free(name, self.now) and len(self._holders(old)) == 1:
                later = [other for index, other in self.reads[old] if index > self.now and other not in (None, name)]
                spare = next((other for other in later if other and self._is_free(other, self.now - 1)), None)
                if not spare or spare in beside or old in beside:
                    continue
                self._copy(old, spare)  # as in `residual = x`
            self.held.pop(name, None)
            self.held[name] = targets
            beside.update((name, targets))
            return ast.Name(name)
        return ast.Name("_")


def _origins(items: list[Any], made: dict[str, _Origin], names: dict[str, Any]) -> list[_Origin]:
    """Where a list's items were made, if that was in the rounds of a loop: by one line, or as one variable."""
    origins: list[Any] = [getattr(item, "origin", None) or made.get(getattr(item, "id", "")) for item in items]
    if len(items) < 2 or None in origins or any(one.after >= other.after for one, other in zip(origins, origins[1:])):
        return []
    are_named = all(isinstance(item, ast.Name) and names[item.id] for item in items)
    marks = {next(iter(names[one.value])) if are_named else one.step.place for one in origins}
    return origins if len(marks) == 1 else []


def _collected(found: list[tuple[Step, Any]], names: dict[str, Any], lists: dict[str, str]) -> list[tuple[Step, Any]]:
    """Where a list holds what a loop made round after round, build it by `append`, as Paddle's loop must have done."""
    made = {step.targets: _Origin(index, -1, step) for index, (step, _tree) in enumerate(found)}
    added: dict[int, list[tuple[int, Step, Any]]] = defaultdict(list)
    nodes = [node for _step, tree in found for node in ast.walk(tree) if isinstance(node, ast.List)]
    for number, node in enumerate(nodes):
        if not (origins := _origins(node.elts, made, names)):
            continue
        name, first = f"_v{10**6 + number}_", origins[0]
        names[name] = {next((lists[one.value] for one in origins if one.value in lists), "outputs"): 0}
        start = max(-1, 2 * first.after - origins[1].after)  # the first round of the loop began after this
        added[start].append(
            (sys.maxsize if start < first.after else -1, replace(first.step, targets=name), ast.List([]))
        )
        for origin, item in zip(origins, node.elts):
            append = parse(f"{name}.append()")
            append.func.value.read, append.args = None, [item]
            if isinstance(item, ast.Name):
                item.read = None  # type: ignore[attr-defined]
            added[origin.after].append((origin.number, replace(origin.step, targets=None), append))
        node.__class__, node.id, node.read = ast.Name, name, None  # type: ignore[assignment,attr-defined]

    def after(index: int) -> list[tuple[Step, Any]]:
        return [(step, tree) for _number, step, tree in sorted(added[index], key=itemgetter(0))]

    return [*after(-1), *(item for index, pair in enumerate(found) for item in (pair, *after(index)))]


def statements_of(program: Program) -> list[Any]:
    """The body of a `construct` that does what this one call did. Each statement has the `place` that it came from."""
    names = defaultdict(dict, {value: dict(seen) for value, seen in program.names.items()})
    found = _collected(_expressions(program, names), names, program.lists)
    variables = _Variables([tree for _step, tree in found], names)
    variables.held = {variable(name): value for name, value in program.arguments.items()}
    for variables.now, (step, tree) in enumerate(found):
        done = len(variables.statements)
        for use in _uses(tree):
            variables.read(use)
        if variables.now == len(found) - 1:
            variables.statements.append(ast.Return(tree))
        elif step.targets is None:
            variables.statements.append(ast.Expr(tree))
        elif getattr(getattr(tree, "func", None), "id", "") == "SET":  # SET(x[index], value) changes a copy of x
            others = {
                node.id for part in (tree.args[0].slice, tree.args[1]) for node in ast.walk(part) if hasattr(node, "id")
            }
            target = variables.write(step.targets, tree, others - {getattr(tree.args[0].value, "id", "")})
            variables.statements.append(assign(target, ast.Call(ast.Attribute(tree.args[0].value, "copy"), [], [])))
            variables.statements.append(assign(ast.Subscript(target, tree.args[0].slice), tree.args[1]))
        else:
            target = variables.write(step.targets, tree, set())
            variables.statements.append(assign(target, tree))
        for statement in variables.statements[done:]:
            statement.place = step.place
    return variables.statements
