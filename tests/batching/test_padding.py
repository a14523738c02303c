import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_utils.batching import length_mask, pad, padding_share
from course_utils.errors import CourseError


@given(st.lists(st.lists(st.integers(0, 99), max_size=9), max_size=6))
def test_the_mask_parts_the_items_from_the_padding(rows):
    batch, mask = pad(rows, -1), length_mask([len(row) for row in rows])
    assert batch.dtype == np.int64
    assert batch[mask].tolist() == [item for row in rows for item in row]
    assert (batch[~mask] == -1).all()


def test_a_shape_can_be_asked_for():
    assert pad([[1], [2, 3]], width=3, rows=3).tolist() == [[1, 0, 0], [2, 3, 0], [0, 0, 0]]


@pytest.mark.parametrize("shape", [{"width": 1}, {"rows": 1}])
def test_nothing_is_cut_off_silently(shape):
    with pytest.raises(CourseError, match="don't fit"):
        pad([[1], [2, 3]], **shape)


def test_fractions_need_a_float_dtype():
    assert pad([[0.5], []], dtype="float32").tolist() == [[0.5], [0.0]]
    with pytest.raises(CourseError, match="float32"):
        pad([[0.5]])


def test_the_share_of_padding_counts_cells():
    assert padding_share([1, 3, 4], [[0, 1], [2]]) == pytest.approx(2 / 10)
    assert padding_share([1, 3, 4], [[0, 1], [2]], widths=[8, 4]) == pytest.approx(4 / 12)
    assert padding_share([(1, 4), (3, 2)], [[0, 1]]) == pytest.approx(4 / 14)
