"""Running the model on every example, in both modes, and leaving it as it was."""

from __future__ import annotations

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import paddle

from course_utils.errors import CourseError
from course_utils.messages import N_, _
from course_utils.migrate.generating.patching import patched
from course_utils.migrate.generating.programs import OURS, PADDLE, Place, Program
from course_utils.migrate.generating.recording import Recorder, home_of, packed
from course_utils.migrate.generating.sizes import mapped
from course_utils.migrate.modes import with_views


def _tensor(item: Any) -> Any:
    if item is None:
        return None
    if not isinstance(item, (np.ndarray, np.generic, paddle.Tensor)):
        message = N_("An example is a tuple of NumPy arrays, one for each argument. This one holds a {kind}.")
        raise CourseError(message, kind=type(item).__name__)
    array = np.array(item)
    return paddle.to_tensor(array.astype(np.float32) if array.dtype == np.float64 else array)


@contextmanager
def _restoring(model: Any) -> Iterator[None]:
    """Put back every layer's attributes, its mode among them, and the state of Paddle's random numbers."""
    spaces = [space for layer in model.sublayers(include_self=True) for space in (vars(layer), layer._buffers)]
    saved, dice = [dict(space) for space in spaces], paddle.get_rng_state()
    tracer = paddle.base.framework._dygraph_tracer()
    mode = tracer._train_mode
    paddle.jit.enable_to_static(False)
    try:
        yield
    finally:
        paddle.jit.enable_to_static(True)
        tracer._train_mode = mode
        paddle.set_rng_state(dice)
        for space, before in zip(spaces, saved):
            space.clear()
            space.update(before)


def _run_model(recorder: Recorder, inputs: Sequence[Any], training: bool) -> Any:
    recorder.model.train() if training else recorder.model.eval()
    outside = Program(None, training, None)
    recorder.programs[id(None)].append(outside)
    recorder.stack.append(outside)
    try:
        with paddle.enable_grad():
            return recorder.model(*recorder.adopt(inputs)[0])
    finally:
        recorder.stack.clear()


def _failure(error: Exception, model: Any) -> Place:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(OURS)]
    theirs = [frame for frame in frames if not frame.filename.startswith(PADDLE)] or frames
    return Place(theirs[-1].filename, theirs[-1].lineno or 0) if theirs else home_of(model)


def record(model: Any, examples: Sequence[Sequence[Any]]) -> tuple[Recorder, Any]:
    """The recorder that heard it all, and one of the model's results."""
    recorder, result = _recorded(model, examples, set())
    if recorder.marked:  # what a later example showed holds for the earlier ones too
        return _recorded(model, examples, recorder.marked)
    return recorder, result


def _recorded(model: Any, examples: Sequence[Sequence[Any]], marked: set[Place]) -> tuple[Recorder, Any]:
    runs = [(example, training) for training in (False, True) for example in examples]
    runs.append(runs[0])  # a model that remembers something gives itself away the second time
    inputs, recorder, result = [mapped(_tensor, tuple(run[0])) for run in runs], Recorder(model, marked), None
    with with_views(), _restoring(model), patched(recorder, model):
        for tensors, (_example, training) in zip(inputs, runs):
            try:
                result = _run_model(recorder, tensors, training)
            except Exception as error:  # whatever the model's own code raises
                message = N_("In {mode} mode the model raised {kind}: {error}")
                first_line = str(error).strip().partition("\n")[0]
                mode = "train" if training else "eval"  # not a message
                reason = _(message, mode=mode, kind=type(error).__name__, error=first_line)
                recorder.refuse(reason, _failure(error, model))
                recorder.error = error
                break
            if packed(result) is None:
                recorder.refuse(_("It returns no tensor."), home_of(model))
    for tensor, array in reversed(recorder.overwritten):
        tensor.set_value(array)
    return recorder, result
