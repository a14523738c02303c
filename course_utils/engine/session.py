"""Running an ONNX model."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from course_utils import runtime
from course_utils.errors import CourseError
from course_utils.messages import N_
from course_utils.qa import LogitsFunction

INPUTS, OUTPUTS = ("input_ids", "token_type_ids"), ("start_logits", "end_logits")


class NotExportable(CourseError):
    """The model uses an operator that `export.py` has no rule for."""

    def __init__(self, operator: str) -> None:
        super().__init__(N_("The operator {name} can't be exported to ONNX."), name=operator)
        self.operator = operator


def open_session(model: Path | bytes) -> Any:
    """An ONNX Runtime session that computes on the calling thread alone, and reports to nobody."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # releases after the pinned one read this as they load
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for each width
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def logits_function(session: Any, pad_id: int = 0) -> LogitsFunction:
    """The model as a function on NumPy arrays.

    Each window runs alone, without its padding, and on a core of its own. So no core waits for another, and the
    scale to which a window is rounded does not depend on its batch mates.
    """
    threads = runtime.threads()

    def one_window(ids: np.ndarray, types: np.ndarray) -> np.ndarray:
        length = np.flatnonzero(ids != pad_id)[-1] + 1
        start, end = session.run(OUTPUTS, dict(zip(INPUTS, (ids[None, :length], types[None, :length]))))
        return np.pad(np.concatenate([start, end]), ((0, 0), (0, len(ids) - length)))  # (2, width)

    def logits(input_ids: np.ndarray, token_type_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with ThreadPoolExecutor(threads) as pool:
            start, end = np.stack(list(pool.map(one_window, input_ids, token_type_ids)), axis=1)
        return start, end

    return logits
