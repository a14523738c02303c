"""Samplers that put sequences of similar length in the same batch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from course_utils.batching.checks import as_lengths, as_numbers, at_least
from course_utils.batching.epochs import EpochSampler, cut
from course_utils.batching.padding import pad
from course_utils.batching.widths import as_keys, equal_widths, fitting_width, optimal_widths
from course_utils.errors import CourseError
from course_utils.messages import N_, _


def _assign(lengths: np.ndarray, keys: list[Any]) -> np.ndarray:
    """For each sample, the position of the key that holds all its fields with the least padding."""
    if np.shape(keys)[1:] != lengths.shape[1:]:
        message = N_("The bucket key {key} and the length {length} differ in their fields.")
        raise CourseError(message, key=keys[0], length=lengths[0].tolist())
    fields = np.ascontiguousarray(lengths.reshape(len(lengths), -1).T)
    limits = np.reshape(keys, (len(keys), -1, 1))
    bucket = np.full(len(lengths), -1)
    for position in np.argsort(limits.sum(axis=(1, 2)), kind="stable")[::-1]:  # tighter keys overwrite looser ones
        bucket[(fields <= limits[position]).all(axis=0)] = position
    if bucket.min() < 0:
        sample = bucket.argmin()
        message = N_("Sample {sample}, of length {length}, fits no bucket key. Add a larger one.")
        raise CourseError(message, sample=sample, length=lengths[sample].tolist())
    return bucket


class FixedBucketSampler(EpochSampler):
    """GluonNLP's sampler: each sample joins the tightest bucket that fits it, and a batch comes from one bucket.

    `lengths` holds an int or a tuple of ints for each sample. `ratio` enlarges the batches of short buckets. With
    `use_average_length`, `batch_size` counts tokens instead of samples. Empty buckets are dropped.
    """

    def __init__(
        self,
        lengths: ArrayLike,
        batch_size: int,
        num_buckets: int | None = 10,
        bucket_keys: ArrayLike | None = None,
        ratio: float = 0,
        shuffle: bool = False,
        use_average_length: bool = False,
        num_shards: int = 0,
        *,
        shard_id: int | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(batch_size, shuffle, seed, num_shards, shard_id)
        if not 0 <= ratio < np.inf:
            raise CourseError("ratio must be 0 or more, not {ratio!r}.", ratio=ratio)
        array = as_lengths(lengths)
        if bucket_keys is None:
            at_least(1, num_buckets=num_buckets)
            bucket_keys = equal_widths(array, num_buckets or 1)
        keys = as_keys(as_lengths(bucket_keys, "bucket_keys"))
        bucket = _assign(array, keys)
        used = np.flatnonzero(np.bincount(bucket))
        self.bucket_keys = [keys[position] for position in used]
        self.bucket_sample_ids = [np.flatnonzero(bucket == position) for position in used]
        if use_average_length:
            typical = [array[ids].mean() + array[ids].std() for ids in self.bucket_sample_ids]
            self.bucket_batch_sizes = [max(int(batch_size / length), 1) for length in typical]
        else:
            totals = [int(np.sum(key)) for key in self.bucket_keys]
            self.bucket_batch_sizes = [max(int(max(totals) / key * ratio * batch_size), batch_size) for key in totals]

    def _plan(self, rng: np.random.Generator) -> list[np.ndarray]:
        buckets = list(zip(self.bucket_sample_ids, self.bucket_batch_sizes))
        return [batch for ids, size in reversed(buckets) for batch in cut(self._order(ids, rng), size)]

    def stats(self) -> str:
        """The buckets, in a few lines for printing."""
        counts = [len(ids) for ids in self.bucket_sample_ids]
        lines = [
            _("{samples} samples, {batches} batches", samples=sum(counts), batches=len(self)),
            _("keys:        {keys}", keys=self.bucket_keys),
            _("samples:     {counts}", counts=counts),
            _("batch sizes: {sizes}", sizes=self.bucket_batch_sizes),
        ]
        return "\n".join(lines)


class StaticBucketSampler(FixedBucketSampler):
    """Buckets at the `optimal_widths`, or at the given `widths`, with one batch shape for each.

    The sampler yields real samples only. `pad` brings a batch to its shape, with filler rows if it is short.
    """

    def __init__(
        self,
        lengths: ArrayLike,
        batch_size: int,
        num_buckets: int = 10,
        *,
        widths: ArrayLike | None = None,
        multiple_of: int = 1,
        ratio: float = 0,
        shuffle: bool = False,
        seed: int = 0,
        num_shards: int = 0,
        shard_id: int | None = None,
    ) -> None:
        array = as_lengths(lengths, tuples=False)
        if widths is None:
            at_least(1, num_buckets=num_buckets)
            widths = optimal_widths(array, num_buckets, multiple_of=multiple_of)
        super().__init__(
            array, batch_size, None, widths, ratio, shuffle, num_shards=num_shards, shard_id=shard_id, seed=seed
        )
        self.widths: list[int] = self.bucket_keys
        self.shapes = list(zip(self.bucket_batch_sizes, self.widths))

    def shape_for(self, length: int) -> tuple[int, int]:
        """(rows, width) of the batch whose longest sequence has `length` items."""
        return self.shapes[self.widths.index(fitting_width(length, self.widths))]

    def pad(
        self, sequences: Sequence[Any], *columns: Sequence[Any], value: float = 0, dtype: DTypeLike = np.int64
    ) -> tuple[np.ndarray, ...]:
        """One batch in its shape: ids (rows, width), each of `columns` (rows, ...), and float32 weights (rows,).

        A column holds one item for each sequence, such as its label. In filler rows the columns and the weight
        are 0, so `(losses * weights).sum() / weights.sum()` is the mean over the real rows.
        """
        if any(len(column) != len(sequences) for column in columns):
            raise CourseError("Each column needs one item for each of the {count} sequences.", count=len(sequences))
        rows, width = self.shape_for(max(map(len, sequences), default=0))
        ids = pad(sequences, value, width=width, rows=rows, dtype=dtype)
        arrays = [*map(np.asarray, columns), np.ones(len(sequences), np.float32)]
        return ids, *(np.pad(a, [(0, rows - len(a))] + [(0, 0)] * (a.ndim - 1)) for a in arrays)


class SortedBucketSampler(EpochSampler):
    """GluonNLP's sampler: sort pools of `mult * batch_size` samples, and cut each pool into batches.

    Tuples sort as in Python, so the first field decides and later ones only break ties.
    """

    def __init__(
        self,
        sort_keys: ArrayLike,
        batch_size: int,
        mult: float = 100,
        reverse: bool = True,
        shuffle: bool = False,
        *,
        seed: int = 0,
        num_shards: int = 0,
        shard_id: int | None = None,
    ) -> None:
        super().__init__(batch_size, shuffle, seed, num_shards, shard_id)
        if not 1 <= mult < np.inf:
            raise CourseError("mult must be 1 or more, not {mult!r}.", mult=mult)
        keys = as_numbers(sort_keys, "sort_keys").astype(np.float64)
        # lexsort reads the last row first. Negating, unlike reversing its result, keeps ties in their order.
        self._keys = keys.reshape(len(keys), -1).T[::-1] * (-1 if reverse else 1)
        self.pool_size = int(mult * batch_size)

    def _plan(self, rng: np.random.Generator) -> list[np.ndarray]:
        pools = cut(self._order(np.arange(self._keys.shape[1]), rng), self.pool_size)
        return [batch for pool in pools for batch in cut(pool[np.lexsort(self._keys[:, pool])], self.batch_size)]
