"""The inputs of a proof: the user's examples, and others that no trace has seen, each with Paddle's outputs."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import paddle

from course_utils.errors import CourseError
from course_utils.messages import N_
from course_utils.migrate.tracing import tensors_in, to_numpy
from course_utils.with_mindspore.exported import Case, Inputs

Axes = tuple[tuple[int, int], ...]  # (input, axis) pairs whose sizes change together, such as each input's batch axis


@dataclass(frozen=True)
class Untraced:
    """Cases made from one example. The first has as many other sizes as the model allows."""

    cases: list[Case]
    free: list[Axes]  # the axes that took another size


def argument_names(layer: Any, count: int = 0) -> list[str]:
    """The positional arguments of the layer's `forward`, with made-up names for `*inputs` to reach `count`."""
    parameters = inspect.signature(layer.forward).parameters.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return names + [f"input_{index}" for index in range(len(names), count)]


def _as_array(value: Any, number: int) -> np.ndarray | None:
    if value is None:
        return None
    try:
        array = to_numpy(value) if isinstance(value, (np.ndarray, paddle.Tensor, list)) else None
    except ValueError:  # rows of different lengths
        array = None
    if array is None or array.dtype.kind not in "biuf" or not array.size:
        message = N_(
            "Example {number} holds a {kind} where an array of numbers belongs. "
            "To pass anything else, wrap the model in a Layer whose `forward` supplies it."
        )
        raise CourseError(message, number=number, kind=type(value).__name__)
    return array.astype(np.float32) if array.dtype == np.float64 else array


def as_inputs(layer: Any, example: Any, number: int = 1) -> Inputs:
    """One example as positional arguments. A dictionary names them, and None leaves one at its default."""
    names = argument_names(layer)
    if isinstance(example, Mapping):
        if unknown := [str(name) for name in example if name not in names]:
            message = N_("Example {number} names {unknown}, and `forward` takes {names}.")
            raise CourseError(message, number=number, unknown=", ".join(unknown), names=", ".join(names))
        example = tuple(example.get(name) for name in names)
    elif isinstance(example, (np.ndarray, paddle.Tensor)) and len(names) == 1:
        example = (example,)
    if not isinstance(example, (tuple, list)) or all(value is None for value in example):
        message = N_("Example {number} must be a tuple with an array for each argument, as in `[(x,)]` or `[(x, y)]`.")
        raise CourseError(message, number=number)
    arrays = [_as_array(value, number) for value in example]
    while arrays[-1] is None:
        arrays.pop()
    return tuple(arrays)


def run(layer: Any, inputs: Inputs) -> Case:
    """What Paddle gives for these inputs."""
    with paddle.no_grad():
        outputs = layer(*(None if array is None else paddle.to_tensor(array) for array in inputs))
    return Case(inputs, [to_numpy(tensor) for tensor in tensors_in(outputs)])


def is_usable(case: Case) -> bool:
    return bool(case.outputs) and all(array.size and not np.isnan(array).any() for array in case.outputs)


def listed_examples(examples: Any) -> Sequence[Any]:
    """The user's examples as a list, even if there is only one."""
    is_one = isinstance(examples, tuple) and any(isinstance(x, (np.ndarray, paddle.Tensor)) for x in examples)
    examples = [examples] if is_one or isinstance(examples, Mapping) else examples
    if not isinstance(examples, (list, tuple)) or not examples:
        raise CourseError("The examples must be a list of one or more tuples of arrays, as in `[(x,)]` or `[(x, y)]`.")
    return examples


def given_cases(layer: Any, examples: Any) -> list[Case]:
    """The user's examples, once Paddle is known to run each."""
    cases = []
    for number, example in enumerate(listed_examples(examples), 1):
        inputs = as_inputs(layer, example, number)
        try:
            cases.append(run(layer, inputs))
        except Exception as error:  # the user's `forward` can raise anything
            message = N_("Paddle can't run example {number}. {kind}: {error}")
            raise CourseError(message, number=number, kind=type(error).__name__, error=str(error).strip()) from error
        if not is_usable(cases[-1]):
            message = N_("For example {number}, Paddle returns NaN or no tensor, so there is nothing to compare.")
            raise CourseError(message, number=number)
    return cases


def is_repeatable(layer: Any, case: Case) -> bool:
    """Whether Paddle gives these outputs a second time."""
    again = run(layer, case.inputs).outputs
    return [array.tobytes() for array in again] == [array.tobytes() for array in case.outputs]


def require_repeatable(layer: Any, case: Case) -> None:
    """Stop if Paddle's outputs are others each time, since then no port can be held to them."""
    if not is_repeatable(layer, case):
        raise CourseError(
            "Even in eval mode, Paddle's model gives another result each time, so no port can be compared with it. "
            "Draw with `paddle.randn` or `paddle.rand`, or only `if self.training`, or pass the numbers in."
        )


def _resized(inputs: Inputs, axes: Axes, size: int) -> Inputs:
    """Stretched or thinned out along `axes`, so that padding stays at the end."""
    arrays: list[Any] = list(inputs)
    old = arrays[axes[0][0]].shape[axes[0][1]]
    for index, axis in axes:
        arrays[index] = np.take(arrays[index], np.arange(size) * old // size, axis)
    if any(axis for _index, axis in axes):
        # Whole numbers in another input may be lengths or places on this axis. Past its end, Paddle's RNNs crash.
        for index in set(range(len(arrays))) - {index for index, _axis in axes}:
            array = arrays[index]
            if array is not None and array.dtype.kind == "i" and array.max() <= old:
                arrays[index] = np.where(array == old, size, np.minimum(array, size - 1)).astype(array.dtype)
    return tuple(arrays)


def _redrawn(array: np.ndarray, is_first: bool, rng: np.random.Generator) -> np.ndarray:
    """Other values of the same kind. Masks and token types keep their pattern, unless they have none."""
    low, high = array.min(), array.max()
    if not is_first and (array.ndim < 2 or len(np.unique(array)) <= 2):
        array = array.copy()
        if low == high and low in (0, 1) and array.ndim == 2 and array.shape[1] > 2:
            array[-1, -(array.shape[1] // 3) :] = not low
        return array
    if array.dtype.kind == "f" and np.isfinite([low, high]).all():
        spread = 1 if low == high else 0  # an example of zeros or ones says nothing of the range
        return rng.uniform(low - spread, high + spread, array.shape).astype(array.dtype)
    if array.dtype.kind == "i" and array.ndim:  # ids, of which 0 and 1 often stand for padding
        ids = rng.integers(2, high + 1 if high > 2 else 8, array.shape).astype(array.dtype)
        ids = np.where((array == low) & (low < min(2, high)), array, ids)
        if array.ndim == 2 and len(array) > 1 and array.shape[1] > 2 and low > 0:
            ids[-1, -(array.shape[1] // 3) :] = 0
        return ids
    return array


def _candidate_axes(inputs: Inputs) -> list[list[Axes]]:
    """For each size that occurs, its places, grouped by the number of the axis. The batch comes first."""
    places: dict[int, dict[int, list[tuple[int, int]]]] = {}
    for index, array in enumerate(inputs):
        for axis, size in enumerate(() if array is None else array.shape):
            if size > 1 or axis == 0 or index == 0:  # any other 1 is there to be broadcast
                places.setdefault(size, {}).setdefault(axis, []).append((index, axis))
    return [[tuple(axes) for axes in by_axis.values()] for by_axis in places.values()]


def _other_sizes(size: int, axes: Axes, seed: int) -> list[int]:
    axis = max(axis for _index, axis in axes)
    if axis == 0:
        return [3 + seed if size > 4 + seed else size + 1 + seed]  # a large batch would only cost time
    return [size + 2 * (axis + seed) + 1, 2 * size, *([size - 1] if size > 8 else [])]


def _smaller_size(inputs: Any, axes: Axes) -> int:
    """Not much smaller: pooling would leave nothing, and Paddle does not always notice."""
    index, axis = max(axes, key=lambda place: place[1])
    size, least = inputs[index].shape[axis], 128 if inputs[index].ndim > 3 else 12
    if axis == 0:
        return 1
    return size * 2 // 3 if size >= least else size


def of_size_one(layer: Any, given: list[Case], axis: int) -> list[Case]:
    """Each example cut to its first row (axis 0) or its first token (axis 1). None at all, unless Paddle runs all."""
    cases = []
    for example in given:
        arrays = [array for array in example.inputs if array is not None]
        if len({array.shape[: axis + 1] for array in arrays}) > 1 or axis and any(one.ndim != 2 for one in arrays):
            return []
        try:
            cut = tuple(None if array is None else array.take([0], axis) for array in example.inputs)
            cases.append(run(layer, cut))
        except Exception:  # whatever the error, the model does not take this input
            return []
    return cases if all(map(is_usable, cases)) else []


def untraced_cases(
    layer: Any, example: Case, seed: int = 0, allowed: Callable[[Inputs], bool] = lambda inputs: True
) -> Untraced:
    """Change the example's sizes and values, one thing after another, and keep each change that Paddle can run."""
    rng = np.random.default_rng(seed)

    def first_that_runs(candidates: Sequence[Inputs]) -> Case | None:
        for inputs in filter(allowed, candidates):
            try:
                case = run(layer, inputs)
            except Exception:  # whatever the error, the model does not take this input
                continue
            if is_usable(case):
                return case
        return None

    def with_other_values(case: Case) -> Case:
        drawn = tuple(None if a is None else _redrawn(a, index == 0, rng) for index, a in enumerate(case.inputs))
        return first_that_runs([drawn, (drawn[0], *case.inputs[1:])]) or case

    steps, free = [example], []

    def resize(axes: Axes) -> bool:
        inputs: Any = steps[-1].inputs
        size = inputs[axes[0][0]].shape[axes[0][1]]
        case = first_that_runs([_resized(inputs, axes, other) for other in _other_sizes(size, axes, seed)])
        if case:
            steps.append(case)
            free.append(axes)
        return bool(case)

    for groups in _candidate_axes(example.inputs):
        stuck = [axes for axes in groups if not resize(axes)]
        if len(stuck) > 1:  # a square mask, for one, changes only along with the ids
            resize(sum(stuck, ()))

    smallest = example.inputs
    for axes in free:
        smallest = _resized(smallest, axes, _smaller_size(example.inputs, axes))
    # Every size changed; only the first, which is usually the batch; and every size made smaller.
    chosen = [steps[-1], *steps[1:2], first_that_runs([smallest]) if free else None]
    by_shape = {case.shapes(): case for case in chosen if case}
    return Untraced([with_other_values(case) for case in by_shape.values()], free)
