"""Telling the user what could not be ported, and what a port that was written leaves out."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import paddle

from course_utils.errors import CourseError
from course_utils.messages import N_, _
from course_utils.migrate.generating import tree
from course_utils.migrate.generating.recording import Recorder, home_of
from course_utils.migrate.generating.statements import live_steps
from course_utils.migrate.trees import Tree, join

Remark = tuple[str, dict[str, Any]]  # a message of the catalogue, and its fields
GUARD = N_("{place} depends on a size: `{code}`. The port does what the examples did, and refuses other sizes there.")


def check_steps(recorder: Recorder) -> None:
    """Add to the recorder's problems the steps that can't be ported and that a result depends on."""
    for program in (program for programs in recorder.programs.values() for program in programs):
        for step in live_steps(program) if program.result else program.steps:
            if step.problem:
                recorder.refuse(step.problem, step.place if step.place.line else home_of(recorder.model))
    for name, weight in recorder.model.named_parameters():
        if weight.dtype != paddle.float32:
            reason = _('The weight {name} is not float32. Call `layer.to(dtype="float32")` first.', name=name)
            recorder.refuse(reason, home_of(recorder.model))
            break


def refuse_tie(recorder: Recorder, name: str, other: str) -> None:
    message = N_("{name} and {other} share a weight, which MindSpore keeps transposed for one of them.")
    recorder.refuse(_(message, name=name, other=other), home_of(recorder.model))


def raise_problems(recorder: Recorder) -> None:
    """One error for them all, if there are any."""
    if not recorder.problems:
        return
    found = [_("{name} can't be ported as it is:", name=type(recorder.model).__name__)]
    for place, reason in sorted(set(recorder.problems), key=lambda pair: (pair[0].file, pair[0].line, pair[1])):
        found += [f"  {place}: {reason}", *([f"      {place.text}"] if place.text else [])]
    advice = N_(
        "Write these lines with tensor operations that have a rule, or add a rule to your own file, for an operation, "
        "a function of yours or a whole layer (see docs/operations.md):"
    )
    example = ["@migrate.rule(paddle.lgamma)", "def lgamma(x):", '    return f"ops.lgamma({x})"']
    raise CourseError("\n".join([*found, _(advice), *(f"  {line}" for line in example)])) from recorder.error


def _weights(layer: Any) -> dict[str, Any]:
    """Its own parameters, but for BatchNorm's statistics and the constants of a norm that learns nothing."""
    named = layer.named_parameters(include_sublayers=not tree.children(layer))
    fixed = [name for name in ("weight", "bias") if getattr(layer, f"_{name}_attr", None) is False]
    return {name: weight for name, weight in named if name not in ("_mean", "_variance", *fixed)}


def _lacking(layer: Any) -> list[str]:
    """The gamma or beta that a norm's cell would train, where Paddle's was made without it."""
    names = getattr(tree.layer_rule(layer)[1], "weights", {})
    lacking = [ours for name, ours in names.items() if ours in ("gamma", "beta") and name not in _weights(layer)]
    return lacking if len(lacking) == 1 or isinstance(layer, paddle.nn.LayerNorm) else []  # or else `affine=False`


def frozen_paths(model: Any) -> list[str]:
    """The paths of the weights that Paddle does not train, or of their layers."""
    found = []
    for path, layer in Tree.of(model).modules.items():
        found += [join(path, name) for name in _lacking(layer)]
        frozen = {name: weight.stop_gradient for name, weight in _weights(layer).items()}
        if frozen and all(frozen.values()):
            found.append(path)
        else:
            names = getattr(tree.layer_rule(layer)[1], "weights", {})
            found += [
                f"{path}.{names.get(name, name)}".removesuffix(".T").strip(".") for name in frozen if frozen[name]
            ]
    return found


def remarks(recorder: Recorder, result: Any) -> Iterator[Remark]:
    """What the user should know of a port."""
    model = recorder.model
    passed = {name for program in recorder.programs[id(model)] for name in program.arguments}
    parameters = inspect.signature(model.forward).parameters.values()
    left_out = [one.name for one in parameters if one.default is not one.empty and one.name not in passed]
    if left_out and not tree.is_leaf(model):
        message = N_("No example passes {names}, so the port does what Paddle does without them.")
        yield message, {"names": ", ".join(left_out)}
    yield N_("The port is for inputs with as many axes as the examples', and the same type of number."), {}
    programs = [program for programs in recorder.programs.values() for program in programs]
    for place in dict.fromkeys(place for program in programs for place in program.guards.values()):
        yield GUARD, {"place": f"{Path(place.file).name}:{place.line}", "code": place.text}
    if isinstance(result, Mapping):
        names = ", ".join(str(key) for key, value in result.items() if value is not None)
        yield N_("Paddle returns a dictionary, and the port a tuple: {names}."), {"names": names}
    if model.parameters():
        yield N_("Initialisers are not carried over: `build()` starts from other random weights than Paddle would."), {}
    if any(getattr(one, "regularizer", None) or one.optimize_attr["learning_rate"] != 1 for one in model.parameters()):
        yield N_("Some weights have their own learning rate or regularizer. Give the optimizer a group for them."), {}
    if any(hasattr(layer, "_variance") for layer in model.sublayers(include_self=True)):
        yield N_("In training, MindSpore's BatchNorm keeps the unbiased variance, and Paddle's the biased one."), {}
