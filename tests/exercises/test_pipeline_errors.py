"""What a learner is shown when a MindSpore pipeline raises."""

import pytest

from course_utils.exercises.calling import Raised


def shown_for(transform):
    from mindspore.dataset import GeneratorDataset

    with pytest.raises(RuntimeError) as caught:
        list(GeneratorDataset(["tea"], ["word"]).map(transform).create_tuple_iterator(num_epochs=1))
    return Raised.of(caught.value).message


def test_the_reason_is_shown_and_not_the_banner_above_it(frameworks):
    from mindspore.dataset import text

    assert shown_for(lambda word: word.lower()) == "AttributeError: 'numpy.ndarray' object has no attribute 'lower'"
    assert shown_for(text.Lookup(text.Vocab.from_list(["hot"]))).startswith("map operation: [Lookup] failed")
