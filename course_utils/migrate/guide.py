"""Guiding a cell along Paddle's recorded run, so that one bug fails one check and rounding never piles up.

Before each single layer, the guide checks what the cell is about to give it, and gives it Paddle's input instead.
After each layer and each block, it checks the result, and hands on Paddle's. So the first kind of check tests the
code between the layers, and the second the layer.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import mindspore as ms
import numpy as np

from course_utils.messages import _, paragraph
from course_utils.migrate import causes
from course_utils.migrate.arrays import Match, check_values, match
from course_utils.migrate.kinds import RECURRENT, is_built_in, kind_of
from course_utils.migrate.pairing import Pair
from course_utils.migrate.settings import describe, modes, telling_settings
from course_utils.migrate.tracing import Call, Calls, hooked, map_leaves, tensors_in
from course_utils.weights.parity import PILED_UP, WHOLE, Check, worst


@dataclass
class Visit:
    """A call of a cell that has begun. `call` is Paddle's, or None if the two can't be compared."""

    pair: Pair
    call: Call | None
    transposed: bool = False  # whether the cell got Paddle's input with its axes in another order


def ends_elsewhere(pair: Pair) -> bool:
    """Whether one side includes a step that the other takes just afterwards. The next check covers both."""
    if not is_built_in(pair.cell):
        return False
    dense_activates = getattr(pair.cell, "activation_flag", False)
    batch_norm_activates = kind_of(pair.layer) == "BatchNorm" and getattr(pair.layer, "_act", None)
    dropout_scales = getattr(pair.layer, "mode", None) == "downscale_in_infer"
    return bool(dense_activates or batch_norm_activates or dropout_scales)


def _with_values(tensor: Any, array: np.ndarray) -> Any:
    """A tensor that holds exactly `array`, and passes its gradient on to `tensor`."""
    values = ms.Tensor(np.array(array, order="C"), tensor.dtype)
    if array.dtype.kind != "f":
        return values
    if not np.isfinite(array).all():  # a mask's -inf, from which nothing can be subtracted
        return tensor
    return values + (tensor - ms.ops.stop_gradient(tensor))


class Guide:
    """Run the cell inside `with guide.attached():`, and then read `guide.checks`."""

    def __init__(self, root: Pair, pairs: list[Pair], calls: Calls, tolerance: float, backward: bool = False) -> None:
        """`pairs` are those to guide. With `backward`, it lets gradients through and checks nothing."""
        self.root, self.calls, self.tolerance, self.backward = root, calls, tolerance, backward
        self.pair_of = {id(pair.cell): pair for pair in pairs}
        self.visits: Counter[Pair] = Counter()
        self.running: list[Visit] = []  # the innermost last
        self.agreed = np.empty(0)  # Paddle's array at the latest check
        self.checks: list[tuple[Pair | None, Check]] = []  # without a pair for the code between layers

    @contextmanager
    def attached(self) -> Iterator[None]:
        """Guide every call of the cells while the block runs."""
        with hooked([pair.cell for pair in self.pair_of.values()], self._before, self._after):
            yield

    def _before(self, cell: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        pair = self.pair_of[id(cell)]
        recorded, earlier = self.calls[id(pair.layer)], self.visits[pair]
        visit = Visit(pair, recorded[earlier] if earlier < len(recorded) else None)
        self.visits[pair] += 1
        self.running.append(visit)

        given = tensors_in((args, kwargs))
        if not pair.is_leaf or not given or visit.call is None or visit.call.input is None:
            return None
        found = match(visit.call.input, given[0].asnumpy(), self.tolerance)
        if found is None:  # another layout, perhaps on purpose: the checks further on decide
            visit.call = None
            return None
        if not found.check.ok and not self.backward:
            self._blame_caller(pair, visit.call, found)
        visit.transposed, self.agreed = found.transposed, found.expected
        return self._swapped((args, kwargs), {id(given[0]): found.expected})

    def _after(self, cell: Any, args: Any, output: Any) -> Any:
        visit = self.running.pop()
        pair, call = visit.pair, visit.call
        if call is None:
            return None
        if ends_elsewhere(pair):
            return self._with_relu_as_in_paddle(pair, call, output)

        tolerance = self.tolerance * _leeway(pair, call)
        references, tensors, matches = call.outputs, call.counterparts(output), {}
        if kind_of(pair.layer) == "LSTMCell":
            references = references[-len(tensors) :]  # Paddle's returns h, (h, c), and MindSpore's only h, c
        for reference, tensor in zip(references, tensors):
            actual = tensor.asnumpy()
            if found := match(reference, actual, tolerance):
                matches[id(tensor)] = found
            elif pair.is_leaf:  # given the same input, another shape is an error; in a block it may be the port's way
                matches[id(tensor)] = Match(reference, actual, check_values("layer", "", reference, actual, tolerance))
        if not matches:
            return None
        if not self.backward:
            self._judge(visit, call, list(matches.values()))
        self.agreed = next(iter(matches.values())).expected
        return self._swapped(output, {key: found.expected for key, found in matches.items()})

    def _with_relu_as_in_paddle(self, pair: Pair, call: Call, output: Any) -> Any:
        """For `BatchNorm(act="relu")`. A second ReLU changes nothing, and the cell's then cuts where Paddle's did."""
        if self.backward and getattr(pair.layer, "_act", None) == "relu":
            return self._swapped(output, {id(output): call.outputs[0]})
        return None

    def _swapped(self, value: Any, arrays: dict[int, np.ndarray]) -> Any:
        """`value` with Paddle's arrays in place of the tensors that have these ids."""

        def swap(tensor: Any) -> Any:
            array = arrays.get(id(tensor))
            if array is None:
                return tensor
            if self.backward and array.shape == tensor.shape:
                return _with_values(tensor, array)
            return ms.Tensor(np.array(array, order="C"), tensor.dtype)

        return map_leaves(swap, value)

    def _cause(self, call: Call, at_input: bool, found: Match) -> str:
        cause = causes.from_values(call, at_input, self.agreed, found.expected, found.actual, self.tolerance)
        other_mode = paragraph(describe(modes(self.root.layer, self.root.cell)))
        return cause or other_mode or _("Compare forward with construct here.")

    def _blame_caller(self, pair: Pair, call: Call, found: Match) -> None:
        """A layer got the wrong input, so the fault lies in the block that called it."""
        paths = {id(layer): path for path, layer in self.root.layer.named_sublayers()}
        name = paths.get(id(call.caller.layer), WHOLE) if call.caller else WHOLE
        cause = _("Just before {layer}: {cause}", layer=pair.path, cause=self._cause(call, True, found))
        self.checks.append((None, replace(found.check, name=name, cause=cause)))

    def _judge(self, visit: Visit, call: Call, matches: list[Match]) -> None:
        """One check for all the outputs of a call."""
        pair, check = visit.pair, worst([found.check for found in matches])
        if not check.ok:
            reasons = describe(telling_settings(pair.layer, pair.cell)) if pair.is_leaf else []
            if visit.transposed:
                reasons.append(_("The cell gets its input with the axes in another order than Paddle's layer."))
            if not reasons:
                reasons.append(self._cause(call, False, next(found for found in matches if found.check is check)))
            check = replace(check, cause=paragraph([*reasons, check.cause]))
        self.checks.append((pair, replace(check, name=pair.path or WHOLE)))


def _leeway(pair: Pair, call: Call) -> float:
    """How many times the usual rounding a layer may show."""
    kind = kind_of(pair.layer)
    if kind in RECURRENT:  # many steps in one
        return PILED_UP
    if kind == "BatchNorm" and pair.layer.training and call.input is not None:
        # It sums over the whole batch, and dividing by a small spread magnifies the rounding in the mean.
        axes = (0, *range(2, call.input.ndim))
        spread = np.sqrt(call.input.var(axes) + pair.layer._epsilon)
        return PILED_UP + float(np.max(np.abs(call.input.mean(axes)) / spread)) / 10
    return 1
