import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from course_utils.batching import (
    FixedBucketSampler,
    ShuffledSampler,
    SortedBucketSampler,
    StaticBucketSampler,
    padding_share,
)
from course_utils.errors import CourseError

LENGTHS = st.lists(st.integers(1, 40), min_size=1, max_size=60)
TUPLES = st.lists(st.tuples(st.integers(1, 9), st.integers(1, 40)), min_size=1, max_size=60)
SAMPLERS = {
    "fixed": lambda lengths, size, **more: FixedBucketSampler(lengths, size, 4, ratio=0.5, shuffle=True, **more),
    "sorted": lambda lengths, size, **more: SortedBucketSampler(lengths, size, mult=2.5, shuffle=True, **more),
    "static": lambda lengths, size, **more: StaticBucketSampler(lengths, size, 4, shuffle=True, **more),
    "shuffled": lambda lengths, size, **more: ShuffledSampler(len(lengths), size, **more),
}
each_sampler = pytest.mark.parametrize("make", SAMPLERS.values(), ids=SAMPLERS)


def indices(batches):
    return sorted(index for batch in batches for index in batch)


@each_sampler
@given(lengths=LENGTHS, size=st.integers(1, 16))
@example(lengths=[7] * 17, size=16)
@example(lengths=[1], size=16)
def test_each_index_comes_once_an_epoch_and_len_counts_the_batches(make, lengths, size):
    sampler = make(lengths, size)
    for _ in range(2):
        batches = list(sampler)
        assert indices(batches) == list(range(len(lengths)))
        assert len(sampler) == len(batches) and all(batches)


@pytest.mark.parametrize("name", ["fixed", "sorted"])
@given(lengths=TUPLES, size=st.integers(1, 16))
def test_each_index_comes_once_with_tuples_as_lengths(name, lengths, size):
    assert indices(SAMPLERS[name](lengths, size)) == list(range(len(lengths)))


@each_sampler
def test_seventeen_equal_lengths_at_batch_sixteen_make_a_full_batch_and_a_single(make):
    assert sorted(map(len, make([7] * 17, 16))) == [1, 16]


@each_sampler
@given(lengths=LENGTHS, size=st.integers(1, 16), ranks=st.integers(2, 8))
@example(lengths=[7] * 17, size=16, ranks=8)
@example(lengths=[3], size=2, ranks=8)
def test_ranks_get_equally_many_batches_and_repeat_samples_only_as_a_last_resort(make, lengths, size, ranks):
    samplers = [make(lengths, size, num_shards=ranks, shard_id=rank) for rank in range(ranks)]
    steps = -(-len(make(lengths, size)) // ranks)
    for _ in range(2):
        shares = [list(sampler) for sampler in samplers]
        assert {len(share) for share in shares} == {len(sampler) for sampler in samplers} == {steps}
        seen = indices(batch for share in shares for batch in share)
        assert set(seen) == set(range(len(lengths)))
        assert len(seen) == max(len(lengths), steps * ranks)


@each_sampler
def test_the_seed_and_the_epoch_decide_the_batches(make):
    lengths = list(range(1, 101))
    sampler, again = make(lengths, 4, seed=1), make(lengths, 4, seed=1)
    first, second = list(sampler), list(sampler)
    assert set(map(frozenset, first)) != set(map(frozenset, second))
    assert list(again) == first != list(make(lengths, 4, seed=2))
    sampler.set_epoch(1)
    iter(sampler)
    assert list(sampler) == second


def test_a_length_on_a_boundary_belongs_to_that_key():
    sampler = FixedBucketSampler([4, 5, 8, 3], 2, bucket_keys=[8, 4, 100])
    assert sampler.bucket_keys == [4, 8]
    assert list(sampler) == [[1, 2], [0, 3]]


def test_a_tuple_takes_the_key_that_pads_it_least():
    sampler = FixedBucketSampler([(2, 2), (2, 30)], 2, bucket_keys=[(2, 50), (5, 5)])
    assert [ids.tolist() for ids in sampler.bucket_sample_ids] == [[1], [0]]


def test_with_average_length_the_batch_size_counts_tokens():
    sampler = FixedBucketSampler([10, 10, 40, 60, 500], 120, bucket_keys=[10, 60, 500], use_average_length=True)
    assert sampler.bucket_batch_sizes == [12, 2, 1]


def test_sorting_can_rise_and_takes_fractions():
    assert list(SortedBucketSampler([0.5, 0.1, 0.5, 0.0], 2, reverse=False)) == [[3, 1], [0, 2]]


@given(lengths=LENGTHS, size=st.integers(1, 8), count=st.integers(1, 5), ranks=st.integers(1, 3))
def test_static_batches_have_one_shape_for_each_width_and_keep_their_samples(lengths, size, count, ranks):
    sampler = StaticBucketSampler(lengths, size, count, ratio=1, shuffle=True, num_shards=ranks, shard_id=0)
    assert len(sampler.shapes) <= count
    for batch in sampler:
        ids, labels, weights = sampler.pad([[i + 1] * lengths[i] for i in batch], batch)
        assert ids.shape in sampler.shapes and labels.shape == weights.shape == ids.shape[:1]
        assert labels[weights == 1].tolist() == batch
        assert ids.sum(axis=1).tolist() == [(i + 1) * lengths[i] for i in batch] + [0] * (len(ids) - len(batch))


def test_a_given_width_that_no_sample_needs_is_dropped():
    sampler = StaticBucketSampler([3, 4], 2, widths=[4, 8])
    assert sampler.shapes == [(2, 4)]
    with pytest.raises(CourseError, match="longer than the largest width"):
        sampler.pad([[1] * 5])


def test_optimal_widths_pad_the_real_reviews_far_less_than_equal_ones():
    from course_utils import data

    lengths = np.minimum([len(row.text) for row in data.raw_reviews()], 512)
    equal, best = FixedBucketSampler(lengths, 16), StaticBucketSampler(lengths, 16)
    assert padding_share(lengths, best, best.widths) < 0.15
    assert padding_share(lengths, equal, equal.bucket_keys) > 0.24


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FixedBucketSampler([], 2), "non-empty"),
        (lambda: FixedBucketSampler(["好", "不好"], 2), "list of numbers"),
        (lambda: FixedBucketSampler([[1], [2, 3]], 2), "len\\(row\\)"),
        (lambda: FixedBucketSampler([3, 0], 2), "item 1 is 0"),
        (lambda: FixedBucketSampler([1.5], 2), "whole numbers"),
        (lambda: FixedBucketSampler([3], 0), "batch_size"),
        (lambda: FixedBucketSampler([3], 2, num_buckets=None), "num_buckets"),
        (lambda: FixedBucketSampler([3], 2, ratio=-1), "ratio"),
        (lambda: FixedBucketSampler([3, 9], 2, bucket_keys=[4]), "Sample 1, of length 9"),
        (lambda: FixedBucketSampler([(3, 9)], 2, bucket_keys=[9]), "fields"),
        (lambda: FixedBucketSampler([3], 2, num_shards=2), "shard_id"),
        (lambda: SortedBucketSampler([3], 2, num_shards=2, shard_id=2), "shard_id"),
        (lambda: SortedBucketSampler([3], 2, mult=0.5), "mult"),
        (lambda: SortedBucketSampler([np.nan], 2), "sort_keys"),
        (lambda: StaticBucketSampler([3], 2).pad([[1]], [0, 1]), "Each column"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(CourseError, match=message):
        call()
