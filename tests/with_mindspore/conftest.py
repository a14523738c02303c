import numpy as np
import pytest


@pytest.fixture(scope="session")
def with_mindspore(frameworks):
    from course_utils import with_mindspore

    return with_mindspore


@pytest.fixture(scope="session")
def with_paddle(frameworks):
    pytest.importorskip("paddle")
    from course_utils import with_paddle

    return with_paddle


@pytest.fixture
def batch():
    """Ids and token types of three rows, two of them padded."""
    rng = np.random.default_rng(0)
    ids = rng.integers(5, 100, (3, 12))
    ids[1, 8:] = ids[2, 5:] = 0
    return ids, rng.integers(0, 2, ids.shape)
