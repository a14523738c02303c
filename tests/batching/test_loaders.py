"""The samplers inside each framework's own loader."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_utils.batching import FixedBucketSampler, SortedBucketSampler, StaticBucketSampler, pad

LENGTHS = [1, 2, 5, 6, 9, 3, 3, 7, 4, 9, 8]
ROWS = [(np.arange(1, length + 1), index) for index, length in enumerate(LENGTHS)]


def collate(ids, indices):
    return pad(ids), np.array(indices)


def paddle_loader(sampler):
    from paddle.io import DataLoader

    return DataLoader(ROWS, batch_sampler=sampler, collate_fn=lambda rows: collate(*zip(*rows)))


def mindspore_loader(sampler):
    from mindspore.dataset import GeneratorDataset

    return GeneratorDataset(ROWS, ["ids", "index"], batch_sampler=sampler, collate_fn=collate)


def one_pass(loader):
    return [indices.numpy().tolist() for _, indices in loader]


@pytest.mark.parametrize("load", [paddle_loader, mindspore_loader])
@pytest.mark.parametrize("kind", [FixedBucketSampler, SortedBucketSampler, StaticBucketSampler])
def test_each_loop_over_a_loader_is_the_next_epoch(frameworks, load, kind):
    sampler = kind(LENGTHS, 2, 2, shuffle=True)
    loader = load(sampler)
    assert len(loader) == len(sampler)
    assert [one_pass(loader) for _ in range(3)] == [sampler.batches(epoch) for epoch in range(3)]
    sampler.set_epoch(7)
    assert one_pass(loader) == sampler.batches(7)


def test_one_mindspore_iterator_runs_through_the_epochs(frameworks):
    sampler = FixedBucketSampler(LENGTHS, 2, 2, shuffle=True)
    iterator = mindspore_loader(sampler).create_tuple_iterator(num_epochs=3)
    assert [one_pass(iterator) for _ in range(3)] == [sampler.batches(epoch) for epoch in range(3)]


def test_mindspores_own_buckets_agree_when_each_boundary_is_one_past_the_width(frameworks):
    from mindspore.dataset import GeneratorDataset

    sampler = StaticBucketSampler(LENGTHS, 2, 3)
    dataset = GeneratorDataset(ROWS, ["ids", "index"], shuffle=False).bucket_batch_by_length(
        ["ids"], [width + 1 for width in sampler.widths], [2] * 4, pad_info={"ids": ([None], 0)}
    )
    assert sorted(one_pass(dataset)) == sorted(sampler)


def test_a_samples_output_does_not_depend_on_its_batch_mates(frameworks):
    import paddle

    embed, gru = paddle.nn.Embedding(10, 4), paddle.nn.GRU(4, 4, direction="bidirect")

    def read(ids):
        lengths = paddle.to_tensor(np.maximum((ids > 0).sum(axis=1), 1))
        return gru(embed(paddle.to_tensor(ids)), sequence_length=lengths)[1].numpy().swapaxes(0, 1)

    @settings(max_examples=15)
    @given(st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=9), min_size=2, max_size=9))
    def check(rows):
        sampler = StaticBucketSampler([len(row) for row in rows], 4, 2, shuffle=True)
        for batch in sampler:
            together = read(sampler.pad([rows[i] for i in batch])[0])
            for output, index in zip(together, batch):
                np.testing.assert_allclose(output, read(pad([rows[index]]))[0], atol=1e-5)

    check()


def test_paddles_distributed_sampler_repeats_a_sample_where_ours_splits_a_batch(frameworks):
    from paddle.io import DistributedBatchSampler

    def samples(make):
        return sum(len(batch) for rank in range(2) for batch in make(rank))

    assert samples(lambda rank: DistributedBatchSampler(ROWS, 4, num_replicas=2, rank=rank)) == 12
    assert samples(lambda rank: SortedBucketSampler(LENGTHS, 4, num_shards=2, shard_id=rank)) == 11
