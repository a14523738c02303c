"""Batches of sequences that differ in length, planned and padded in NumPy for either framework."""

from course_utils.batching.buckets import FixedBucketSampler, SortedBucketSampler, StaticBucketSampler
from course_utils.batching.epochs import ShuffledSampler
from course_utils.batching.padding import length_mask, pad, padding_share
from course_utils.batching.widths import equal_widths, optimal_widths
