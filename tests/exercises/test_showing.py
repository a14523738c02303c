"""Verdicts as a learner's notebook gets them."""

import ast
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup

from course_utils import runtime
from course_utils.exercises import Mistake, check, quiz
from course_utils.exercises.definitions import lessons_with_exercises, load_sheet
from course_utils.exercises.outline import BLANK, outline


@pytest.fixture
def shown(monkeypatch, tmp_path):
    """What `check` and `quiz` display in a kernel: the page, the plain text and the metadata of each."""
    outputs = []

    def display(forms, metadata, raw):
        outputs.append((BeautifulSoup(forms["text/html"], "html.parser"), forms["text/plain"], metadata))

    monkeypatch.setenv("COURSE_PROGRESS", "on")
    monkeypatch.setenv("COURSE_WORKSPACE", str(tmp_path))
    monkeypatch.setattr(runtime, "notebook_shell", lambda: True)
    monkeypatch.setattr("IPython.display.display", display)
    return outputs


def test_a_failure_folds_a_hint_a_stronger_one_and_the_answer_each_inside_the_last(shown):
    check("00.answer_text", lambda passage, start, end: "<script>")
    ((page, text, metadata),) = shown
    assert [fold.summary.text for fold in page("details")] == ["A hint", "A stronger hint", "The worked answer"]
    assert not page.select("[open], script") and "'<script>'" in page.pre.text
    assert "passage[start:end]" in page.select_one("details details details").extract().text
    assert "passage[start:end]" not in page.text + text and "passage[___:___]" in page.text
    assert text.startswith("✗ answer_text: ") and "Hint: " in text and "course solution 00.answer_text" in text
    assert metadata == {"course": {"key": "00.answer_text", "status": "failed"}}


def test_a_pass_has_another_colour_and_only_an_attempt_earns_the_answer(shown):
    def stub(passage, start, end):
        raise NotImplementedError

    check("00.answer_text", lambda passage, start, end: passage[start:end])
    check("00.answer_text", stub)
    quiz("00.version_conflict", "A")
    quiz("00.version_conflict", "?")
    pages = [page for page, _text, _metadata in shown]
    assert [[fold.summary.text for fold in page("details")] for page in pages] == [
        [],
        ["A hint"],
        ["The right answer"],
        [],
    ]
    assert len({page.div["style"] for page in pages[:3]}) == 3
    assert pages[2].b.text == "✗ Question 1: not right yet."


@pytest.mark.parametrize("lesson", lessons_with_exercises())
def test_every_outline_is_python_with_something_left_to_do(lesson):
    for exercise in load_sheet(lesson).exercises:
        assert BLANK in ast.unparse(ast.parse(outline(exercise))), exercise.id


def test_the_outline_of_a_planted_bug_has_blanks_on_its_line_alone():
    solution = "def mean(x):\n    total = np.sum(x, axis=1)\n    return total / 2"
    exercise = replace(load_sheet("00").exercises[0], solution=solution, stub=Mistake("", "axis=1", "axis=0"))
    assert outline(exercise) == "def mean(x):\n    total = np.sum(___, axis=___)\n    return total / 2"
