"""The limit within which two arrays agree."""

import numpy as np
import pytest

from course_utils.weights.parity import measure


@pytest.mark.parametrize("masked", [-1e4, -1e12, -np.inf])
def test_masked_scores_hide_no_difference_in_the_others(masked):
    expected = np.array([0.5, -1.0, 2.0, 0.1, masked], np.float32)
    wrong = expected + np.array([0.01, 0, 0, 0, 0], np.float32)
    assert measure("output", "", expected, expected.copy(), 1e-4).ok
    assert not measure("output", "", expected, wrong, 1e-4).ok
