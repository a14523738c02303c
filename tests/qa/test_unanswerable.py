"""A question that is labelled unanswerable is trained on and scored. One without a label is neither."""

from dataclasses import replace

import numpy as np
import pytest

from course_utils import qa, weights
from course_utils.data import Document, Example
from course_utils.qa.doubt import has_other_numbers
from course_utils.qa.excerpts import make_excerpt
from course_utils.training.folder import run_identity

ANSWERED = Example("1", "甲在北京。", "甲在哪？", ("北京",), 2)
UNLABELLED = Example("2", "甲在北京。", "乙在哪？")
UNANSWERABLE = replace(UNLABELLED, id="3", unanswerable=True)
ABSENT = replace(UNLABELLED, id="4", answers=("上海",))
ALL = [ANSWERED, UNLABELLED, UNANSWERABLE, ABSENT]


@pytest.fixture
def tokenizer(tiny_checkpoint):
    return qa.Tokenizer(tiny_checkpoint.vocabulary)


def test_only_the_unanswerable_question_teaches_no_answer(tokenizer):
    answered, unanswerable = qa.make_features(ALL, tokenizer, qa.Reading())
    assert answered.start > 0
    assert (unanswerable.start, unanswerable.end) == (0, 0)


@pytest.mark.parametrize(("prediction", "right"), [({"3": ""}, 2), ({"3": "北京"}, 1), ({"3": "。"}, 1), ({}, 1)])
def test_only_the_empty_answer_is_right_for_it(prediction, right):
    scores = qa.evaluate(ALL, {"1": "北京", **prediction})
    assert (scores.em, scores.f1, scores.count) == (100 * right / 3, 100 * right / 3, 3)


def test_a_reader_that_always_doubts_loses_the_answerable_questions(tokenizer):
    reader = qa.Reader(lambda ids, types: (np.zeros(ids.shape), np.zeros(ids.shape)), tokenizer, doubt_below=1.0)
    assert reader.evaluate([ANSWERED, UNANSWERABLE]).em == 50
    assert reader.predict([ANSWERED])["1"] != ""


def test_a_run_that_learns_from_it_is_another_run(tiny_model_folder):
    base = weights.Base.at(tiny_model_folder)
    assert len({run_identity([ANSWERED, e], qa.Recipe(), base, "paddle") for e in (UNLABELLED, UNANSWERABLE)}) == 2


@pytest.mark.parametrize(
    ("question", "text", "is_doubted"),
    [
        ("E5是什么原因？", "E1是进水不足。", True),
        ("CC-100多重？", "CC-1000重9千克。", True),
        ("３月5日谁值班？", "03月05日是甲。", False),
        ("1200元的是哪款？", "甲是1,200元。", False),
        ("4月例会谁主持？", "甲主持了9点的会。", False),  # the file's name has it
        ("5号楼在哪？", "五号楼在东边。", False),
    ],
)
def test_a_passage_with_other_numbers_than_the_questions_is_doubted(question, text, is_doubted):
    assert has_other_numbers(question, make_excerpt(Document(text, "4月.txt"))) is is_doubted
