import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from course_utils.exercises.values import decode, encode, plain, same

arrays = npst.arrays(st.sampled_from(["?", "i4", "u1", "f4"]), npst.array_shapes(min_dims=0, min_side=0, max_side=3))
leaves = st.none() | st.integers() | st.floats() | st.text(max_size=3) | st.binary(max_size=3) | arrays
values = st.recursive(
    leaves | st.sets(st.integers(), max_size=3),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.tuples(st.integers()), inner),
    max_leaves=5,
)


@given(values)
def test_a_value_crosses_json_unchanged(value):
    sent = plain(value)
    received = decode(json.loads(json.dumps(encode(sent))))
    assert type(received) is type(sent)
    assert same(sent, received, tolerance=0, exact_dtype=True)


@pytest.mark.parametrize(
    "content", [["array", "O", [1], "AAAAAAAAAAA="], ["array", "f4", [10**9, 0], ""], ["eval", "1"]]
)
def test_decoding_builds_nothing_but_plain_values(content):
    with pytest.raises((ValueError, KeyError)):
        decode(content)


@pytest.mark.parametrize(
    ("expected", "actual", "agree"),
    [
        (np.eye(2), [(1, 0), (0, 1)], True),
        (0.3, np.float32(0.1) + np.float32(0.2), True),
        (np.ones((3, 1)), np.ones(3), False),
        (np.ones(3), 1.0, False),
        ([1], 1, False),
        (10**7, 10**7 + 1, False),
        (1.0, float("nan"), False),
        (["a", "b"], "ab", False),
        ({"a": 1}, {"a": 1, "b": 2}, False),
        (None, np.ones(2), False),
    ],
)
def test_containers_may_differ_but_shapes_and_values_may_not(expected, actual, agree):
    assert same(expected, actual) is agree


def test_dtypes_count_only_when_asked():
    assert same(np.int32([1]), np.int64([1]))
    assert not same(np.int32([1]), np.int64([1]), exact_dtype=True)


def test_an_object_that_claims_to_equal_everything_equals_nothing():
    class Agreeable(str):
        def __eq__(self, other):
            return True

    assert not same("北京", plain(Agreeable("上海")))
