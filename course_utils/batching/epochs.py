"""What every sampler shares: a seeded order for each epoch, and an equal share for each rank."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from course_utils.batching.checks import at_least
from course_utils.errors import CourseError
from course_utils.messages import N_


def cut(indices: np.ndarray, size: int) -> list[np.ndarray]:
    """Consecutive pieces of `size` indices. The last may be shorter."""
    return [indices[start : start + size] for start in range(0, len(indices), size)]


def even_out(batches: list[np.ndarray], ranks: int) -> list[np.ndarray]:
    """As many batches as `ranks` divides: a rank with one step fewer would leave the others waiting for ever."""
    batches = list(batches)
    while len(batches) % ranks:
        largest = int(np.argmax([len(batch) for batch in batches]))
        if len(batches[largest]) > 1:
            batches[largest : largest + 1] = np.array_split(batches[largest], 2)
        else:  # only single samples are left, so some must come twice
            batches += batches[: -len(batches) % ranks]
    return batches


class EpochSampler(ABC):
    """Yields lists of indices. Each pass is the next epoch, whose order depends on the seed and its number alone."""

    def __init__(self, batch_size: int, shuffle: bool, seed: int, num_shards: int, shard_id: int | None) -> None:
        at_least(1, batch_size=batch_size)
        at_least(0, seed=seed, num_shards=num_shards)
        self.num_shards = max(num_shards, 1)  # GluonNLP writes 0 for "not sharded"
        if shard_id is None and self.num_shards == 1:
            shard_id = 0
        if shard_id not in range(self.num_shards):
            message = N_("shard_id must be this process's rank, 0 to {last}, not {shard_id!r}.")
            raise CourseError(message, last=self.num_shards - 1, shard_id=shard_id)
        self.batch_size, self.shuffle, self.seed, self.shard_id = batch_size, shuffle, seed, shard_id
        self.epoch = 0
        self._original: EpochSampler | None = None

    @abstractmethod
    def _plan(self, rng: np.random.Generator) -> list[np.ndarray]:
        """One epoch's batches, for all ranks together."""

    def _order(self, indices: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.permutation(indices) if self.shuffle else indices

    def batches(self, epoch: int = 0) -> list[list[int]]:
        """This rank's batches in `epoch`. The sampler stays where it is."""
        at_least(0, epoch=epoch)
        rng = np.random.default_rng([self.seed, epoch])
        plan = even_out(self._plan(rng), self.num_shards)
        mine = self._order(np.arange(len(plan)), rng)[self.shard_id :: self.num_shards]
        return [plan[position].tolist() for position in mine]

    def set_epoch(self, epoch: int) -> None:
        """Make `epoch` the next pass, as when training resumes."""
        at_least(0, epoch=epoch)
        self.epoch = epoch

    def __iter__(self) -> Iterator[list[int]]:
        # A generator, so that a loader which only checks that `iter` works uses up no epoch.
        self.epoch += 1
        if self._original is not None:
            self._original.epoch, self._original = self.epoch, None
        yield from self.batches(self.epoch - 1)

    def __deepcopy__(self, memo: dict[int, object]) -> EpochSampler:
        # MindSpore copies the sampler for each iterator, so a new iterator every epoch would replay one order.
        # A copy therefore reports its first pass. It reports no later one, since those start early, to prefetch.
        twin = copy.copy(self)
        twin._original = self if self._original is None else self._original
        return twin

    @cached_property
    def _count(self) -> int:
        return len(self.batches())

    def __len__(self) -> int:
        return self._count


class ShuffledSampler(EpochSampler):
    """Batches drawn without regard to length: the baseline that buckets are measured against."""

    def __init__(
        self, size: int, batch_size: int, *, seed: int = 0, num_shards: int = 0, shard_id: int | None = None
    ) -> None:
        super().__init__(batch_size, True, seed, num_shards, shard_id)
        at_least(1, size=size)
        self.size = size

    def _plan(self, rng: np.random.Generator) -> list[np.ndarray]:
        return cut(rng.permutation(self.size), self.batch_size)
