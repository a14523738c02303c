"""The samplers against what GluonNLP 0.10 itself gave."""

import json
from pathlib import Path

import pytest

from course_utils.batching import FixedBucketSampler, SortedBucketSampler

CASES = json.loads((Path(__file__).parents[1] / "reference/gluonnlp_samplers.json").read_text(encoding="utf-8"))[
    "cases"
]


def runs(sampler):
    return [pytest.param(case["lengths"], run, id=case["name"]) for case in CASES for run in case[sampler]]


@pytest.mark.parametrize(("lengths", "run"), runs("FixedBucketSampler"))
def test_fixed_buckets_are_gluonnlps(lengths, run):
    sampler = FixedBucketSampler(lengths, **run["args"])
    assert json.loads(json.dumps(sampler.bucket_keys)) == run["bucket_keys"]
    assert sampler.bucket_batch_sizes == run["bucket_batch_sizes"]
    assert [ids.tolist() for ids in sampler.bucket_sample_ids] == run["bucket_sample_ids"]
    assert str(run["bucket_counts"]) in sampler.stats()
    assert (len(sampler), list(sampler)) == (run["len"], run["batches"])


@pytest.mark.parametrize(("lengths", "run"), runs("SortedBucketSampler"))
def test_sorted_pools_are_gluonnlps(lengths, run):
    sampler = SortedBucketSampler(lengths, **run["args"])
    assert (len(sampler), list(sampler)) == (run["len"], run["batches"])
