from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_utils.batching import equal_widths, optimal_widths
from course_utils.errors import CourseError


def cells(lengths, widths):
    return sum(min(width for width in widths if width >= length) for length in lengths)


@given(st.lists(st.integers(1, 14), min_size=1, max_size=30), st.integers(1, 5), st.integers(1, 3))
def test_no_other_choice_of_widths_pads_less(lengths, count, multiple):
    widths = optimal_widths(lengths, count, multiple_of=multiple)
    allowed = range(multiple, 15 + multiple, multiple)
    choices = (choice for choice in combinations(allowed, count) if choice[-1] >= max(lengths))
    assert cells(lengths, widths) == min(cells(lengths, choice) for choice in choices)
    assert len(widths) <= count and widths == sorted(set(widths)) and set(widths) <= set(allowed)


@pytest.mark.parametrize("seed", range(4))
def test_the_bounded_search_equals_the_full_one_on_hundreds_of_lengths(seed):
    lengths = np.random.default_rng(seed).lognormal(4, 1, 2000).astype(int) + 1
    values, counts = np.unique(lengths, return_counts=True)
    samples = counts.cumsum()
    best = values * samples
    for count in range(2, 12):
        best = np.array([(best[: j + 1] + v * (samples[j] - samples[: j + 1])).min() for j, v in enumerate(values)])
        assert cells(lengths.tolist(), optimal_widths(lengths, count)) == best[-1]


def test_equal_widths_count_down_from_the_longest():
    assert equal_widths([1, 50, 100], 4) == [25, 50, 75, 100]
    assert equal_widths([(1, 7), (8, 7)], 2) == [(4, 7), (8, 7)]


def test_optimal_widths_refuse_tuples():
    with pytest.raises(CourseError, match="longest field"):
        optimal_widths([(1, 2), (3, 4)], 2)
