"""From a layer and its examples to a port."""

from __future__ import annotations

import atexit
import importlib.util
import sys
import uuid
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any

import paddle

from course_utils import paths
from course_utils.errors import CourseError
from course_utils.messages import _
from course_utils.migrate.generating import reporting
from course_utils.migrate.generating.classes import Classes
from course_utils.migrate.generating.programs import Place
from course_utils.migrate.generating.recording import Recorder, named_arguments
from course_utils.migrate.generating.running import record
from course_utils.migrate.generating.source import file_text
from course_utils.migrate.generating.statements import variable

ABOVE_ONE, AT_ONE = (" > (1)", " != (1)"), (" <= (1)", " == (1)")  # how the guards of `if size > 1` or `== 1` end
_modules = ExitStack()
atexit.register(_modules.close)


@dataclass(frozen=True)
class Generated:
    """A port of one model."""

    source: str  # the text of model.py
    inputs: tuple[str, ...]  # what `construct` calls each position of an example
    remarks: tuple[reporting.Remark, ...]  # the notes before translation, as (message, fields)
    above_one: set[Place]  # where a guard refuses a size of 1, and no other

    @property
    def notes(self) -> tuple[str, ...]:
        """What the trace could not see, and what the port does otherwise."""
        return tuple(_(message, **fields) for message, fields in self.remarks)

    @property
    def guards(self) -> tuple[str, ...]:
        """The notes about sizes that the port refuses."""
        return tuple(_(message, **fields) for message, fields in self.remarks if message == reporting.GUARD)

    @cached_property
    def module(self) -> ModuleType:
        """The source, imported. Graph mode reads it back, so it is in a file until Python exits."""
        file = _modules.enter_context(paths.plain_folder()) / "model.py"
        file.write_text(self.source, encoding="utf-8")
        spec: Any = importlib.util.spec_from_file_location(f"model_{uuid.uuid4().hex}", file)
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def build(self) -> Any:
        """A new Cell, without the weights."""
        return self.module.build()


def _guarded(recorder: Recorder, endings: tuple[str, ...]) -> set[Place]:
    guards = [guard for programs in recorder.programs.values() for one in programs for guard in one.guards.items()]
    return {place for condition, place in guards if condition.endswith(endings)}


def places_at_one(layer: Any, examples: Sequence[Sequence[Any]]) -> set[Place]:
    """Where `forward` asks whether a size is above 1, and on these examples it never is."""
    recorder, _result = record(layer, examples)
    return _guarded(recorder, AT_ONE) - _guarded(recorder, ABOVE_ONE)


def generate(layer: Any, examples: Sequence[Sequence[Any]], unguarded: Collection[Place] = ()) -> Generated:
    """Port a Paddle layer to MindSpore source, by running it on each example in eval and in train mode.

    An example is a tuple with an array for each argument of `forward`, or None for one that is skipped. The layer is
    left as it was. What can't be ported is refused, with all such places in one error. At the `unguarded` places, a
    size of 1 goes the way of larger ones, which the caller must prove right.
    """
    if not isinstance(layer, paddle.nn.Layer):
        raise CourseError("The model must be a paddle.nn.Layer, not a {kind}.", kind=type(layer).__name__)
    if (
        not isinstance(examples, (list, tuple))
        or not examples
        or not all(isinstance(one, (tuple, list)) for one in examples)
    ):
        raise CourseError("Give the examples as a list of tuples of arrays, such as [(images,)].")
    recorder, result = record(layer, examples)
    for program in (program for programs in recorder.programs.values() for program in programs):
        program.drop_guards({one for one, at in program.guards.items() if at in unguarded and one.endswith(ABOVE_ONE)})
    reporting.check_steps(recorder)
    if recorder.error is None:
        classes = Classes(recorder)
        if not recorder.problems:
            source = file_text(classes, recorder)
    reporting.raise_problems(recorder)
    longest = tuple(max(examples, key=len))
    inputs = tuple(map(variable, named_arguments(layer, longest, {})))[: len(longest)]
    return Generated(source, inputs, tuple(reporting.remarks(recorder, result)), _guarded(recorder, ABOVE_ONE))
