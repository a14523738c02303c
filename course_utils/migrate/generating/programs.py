"""What one call of a layer did, as a list of MindSpore expressions. In them `_v3_` stands for the value number 3."""

from __future__ import annotations

import ast
import dis
import linecache
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import numpy as np
import paddle

OURS = str(Path(__file__).parent)
PADDLE = str(Path(paddle.__file__).parent / "_")[:-1]  # with the separator, or it would match paddlenlp
NUMPY = str(Path(np.__file__).parent / "_")[:-1]
PLUMBING = (OURS, str(Path(PADDLE, "nn", "layer", "layers.py")))
UPDATE = "ops.assign("  # how the step that changes a buffer begins


@dataclass(frozen=True)
class Place:
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.line).strip()

    @property
    def only_checks(self) -> bool:
        """Whether this is an `assert`, or the test of an `if` that only raises. Neither changes a result."""
        return self.line in _checking_lines("".join(linecache.getlines(self.file)))


@cache
def _checking_lines(source: str) -> set[int]:
    lines: set[int] = set()
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:  # a notebook's cell with magics in it
        return lines
    for node in nodes:
        raises = isinstance(node, ast.If) and len(node.body) == 1 and isinstance(node.body[0], ast.Raise)
        if isinstance(node, (ast.Assert, ast.If)) and (raises or isinstance(node, ast.Assert)):
            lines.update(range(node.lineno, (node.test.end_lineno or node.lineno) + 1))
    return lines


def frames(until: FrameType | None = None) -> Iterator[FrameType]:
    """The model's running frames, innermost first."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame is not until and frame.f_code.co_name != "_run_model":
        if not frame.f_code.co_filename.startswith(PLUMBING):
            yield frame
        frame = frame.f_back


def here(outside_paddle: bool = False) -> Place:
    """The line of the model that is running."""
    places = [Place(frame.f_code.co_filename, frame.f_lineno) for frame in frames()]
    theirs = [place for place in places if outside_paddle and not place.file.startswith((PADDLE, NUMPY))]
    return (theirs or places or [Place("?", 0)])[0]


@cache
def _loads(code: CodeType) -> list[tuple[int, str]]:
    loads = [step for step in dis.get_instructions(code) if step.opname.startswith(("LOAD_FAST", "LOAD_DEREF"))]
    return [(step.offset, step.argval) for step in reversed(loads)]


@dataclass(eq=False)
class Step:
    """`targets = code`."""

    code: str
    targets: Any  # a placeholder, or nested tuples of them
    place: Place
    reads: dict[str, str]  # by which variable Paddle's code referred to a placeholder
    problem: str = ""  # why it can't be ported, which matters only if its value is used
    keep: bool = False  # even if its value is not used


@dataclass(eq=False)
class Program:
    """One call of a layer."""

    layer: Any
    training: bool
    anchor: FrameType | None  # the frame from which it was called
    arguments: dict[str, str] = field(default_factory=dict)  # their placeholders, by name
    positions: int = 0  # how many arguments it was given by position
    steps: list[Step] = field(default_factory=list)
    result: Step | None = None
    values: dict[str, Any] = field(default_factory=dict)  # by placeholder
    objects: dict[int, Any] = field(default_factory=dict)  # the same, by the id of what Paddle's code holds
    names: dict[str, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))  # with their frames' depth
    lists: dict[str, str] = field(default_factory=dict)  # for a placeholder, the variable of the list that it joined
    guards: dict[str, Place] = field(default_factory=dict)
    checks: list[str] = field(default_factory=list)  # the placeholders of the guards
    forward: FrameType | None = None
    writing: bool = False  # a rule is running, so a size prints as code

    def placeholder(self) -> str:
        code = f"_v{len(self.values)}_"
        self.values[code] = None
        return code

    def add(self, code: str, targets: Any, **more: Any) -> Step:
        self.steps.append(Step(code, targets, here(outside_paddle=True), self.look(), **more))
        return self.steps[-1]

    def receive(self, name: str, parts: Any) -> None:
        """An argument: a placeholder, or nested tuples of them."""
        self.arguments[name] = parts if isinstance(parts, str) else self.placeholder()
        if not isinstance(parts, str):
            self.steps.append(Step(self.arguments[name], parts, here(), {}))

    def guard(self, condition: str) -> None:
        """The rest of the program holds only under this condition on sizes."""
        if condition not in self.guards and not here().only_checks:
            place = self.guards[condition] = here(outside_paddle=True)
            check = self.placeholder()
            self.add(f"require({condition}, {f'{Path(place.file).name}:{place.line}'!r})", check)
            self.checks.append(check)
            self.names[check]["checked"] = 0

    def drop_guards(self, conditions: set[str]) -> None:
        self.checks = [check for check, condition in zip(self.checks, self.guards) if condition not in conditions]
        self.guards = {condition: place for condition, place in self.guards.items() if condition not in conditions}

    def look(self) -> dict[str, str]:
        """Note which variables hold which values, and return those by which `forward` last read them."""
        running = list(frames(self.anchor))[::-1] if self.anchor else []
        if running:
            self.forward = running[0]
        reads: dict[str, str] = {}
        for depth, frame in enumerate(running or filter(None, [self.forward])):
            if frame.f_code.co_name.startswith("<"):  # a comprehension's variables would keep it from being one
                continue
            if frame.f_code.co_name == "__instancecheck__":  # Paddle's own `isinstance` calls everything `instance`
                continue
            held = {name: self.objects[id(item)] for name, item in frame.f_locals.items() if id(item) in self.objects}
            for name, value in held.items():
                self.names[value.code].setdefault(name, depth)
            for name, item in frame.f_locals.items():
                if type(item) is list and item and id(item[-1]) in self.objects:
                    self.lists.setdefault(self.objects[id(item[-1])].code, name)
            if len(running) <= 1:
                for offset, name in _loads(frame.f_code):
                    if offset <= frame.f_lasti and name in held:
                        reads.setdefault(held[name].code, name)
        return reads
