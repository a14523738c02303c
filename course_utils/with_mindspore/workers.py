"""Sharing each batch among the workers that `msrun` starts, so that their number does not change the result."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass

import mindspore as ms
import numpy as np
from mindspore import Tensor, communication, ops

from course_utils import runtime
from course_utils.qa import Feature


@dataclass(frozen=True)
class Worker:
    """Number `rank` of `count` workers."""

    rank: int = 0
    count: int = 1

    def share(self, batch: Sequence[Feature], batch_size: int) -> tuple[list[Feature], np.ndarray]:
        """This worker's rows of a batch, and their weights (rows,). The weights of all workers add up to 1.

        A graph wants the same number of rows each time, so a short share is filled with rows of weight 0.
        """
        own = list(batch[self.rank :: self.count])
        filler = [batch[0]] * (math.ceil(batch_size / self.count) - len(own))
        weights = [1 / len(batch)] * len(own) + [0.0] * len(filler)
        return own + filler, np.array(weights, np.float32)

    def total(self, values: Tensor) -> np.ndarray:
        """The sum of every worker's float32 `values`. It waits for all of them."""
        return (ops.AllReduce()(values) if self.count > 1 else values).asnumpy()

    def all_agree(self, text: str) -> bool:
        """Whether every worker passed the same text."""
        digest = np.frombuffer(hashlib.sha256(text.encode()).digest(), np.uint8).astype(np.float32)
        return np.array_equal(self.total(Tensor(digest)), self.count * digest)


def join() -> Worker:
    """Meet the other workers, if `msrun` started any. Call it before making a tensor. The scheduler stays in here."""
    if not runtime.under_msrun():
        return Worker()
    communication.init()
    worker = Worker(communication.get_rank(), communication.get_group_size())
    ms.set_auto_parallel_context(parallel_mode=ms.ParallelMode.DATA_PARALLEL, device_num=worker.count)
    return worker
