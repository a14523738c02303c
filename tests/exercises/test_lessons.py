"""What holds for every lesson's exercises."""

import copy
from pathlib import Path

import nbformat
import pytest

from course_utils.exercises.cells import exercise_source, fill_exercises
from course_utils.exercises.definitions import lessons_with_exercises, load_sheet
from course_utils.exercises.judging import FAILED, NOT_ATTEMPTED, PASSED, Trial, judge_choice
from course_utils.study.lessons import number_of
from course_utils.study.standing import result_cells

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
NOTEBOOKS += sorted((Path(__file__).parents[2] / "notebooks" / "zh").glob("*.ipynb"))


@pytest.mark.parametrize("lesson", lessons_with_exercises())
def test_solutions_pass_stubs_do_not_and_each_mistake_gets_its_hint(lesson, request):
    for exercise in load_sheet(lesson).exercises:
        if exercise.frameworks:
            request.getfixturevalue("frameworks")
        assert len(exercise.mistakes) >= 2, exercise.id
        assert exercise.hint, f"{exercise.id} has no hint for a failure that matches no known mistake"
        for seed in range(1 if exercise.frameworks else 5):
            trial = Trial(exercise, seed)
            assert len(trial.cases) > len(exercise.sizes), f"{exercise.id} has no edge case"
            trial.verify()
        assert exercise.is_untouched(exercise_source(lesson, exercise, exercise.stub_code))
        assert not exercise.is_untouched(exercise_source(lesson, exercise, exercise.solution_code))


@pytest.mark.parametrize("lesson", lessons_with_exercises())
def test_every_option_says_why(lesson):
    for question in load_sheet(lesson).questions:
        verdicts = [judge_choice(question, letter) for letter in question.lettered]
        assert sorted(verdict.status for verdict in verdicts) == [FAILED] * (len(verdicts) - 1) + [PASSED]
        assert len({verdict.details for verdict in verdicts} - {""}) == len(verdicts) >= 3
        assert judge_choice(question, "?").status == NOT_ATTEMPTED


@pytest.mark.parametrize("file", NOTEBOOKS, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_a_notebook_holds_the_exercises_as_they_are_defined(file):
    notebook, lesson = nbformat.read(file, 4), number_of(file)
    refilled = copy.deepcopy(notebook)
    fill_exercises(refilled, lesson, "zh" if file.parent.name == "zh" else "en")
    assert [(c.id, c.source, c.metadata.get("tags")) for c in notebook.cells] == [
        (c.id, c.source, c.metadata.get("tags")) for c in refilled.cells
    ], f"run: python -m course_utils.authoring exercises {lesson}"
    assert notebook.metadata.course == refilled.metadata.course
    assert result_cells(notebook.cells), "a check-in needs a cell tagged `result`"
    if "01" <= lesson <= "15":
        assert len(load_sheet(lesson).exercises) >= 3
        assert len(load_sheet(lesson).questions) in (2, 3)


def test_at_least_half_of_the_exercises_practise_a_framework():
    exercises = [exercise for lesson in lessons_with_exercises() for exercise in load_sheet(lesson).exercises]
    assert 2 * sum(bool(exercise.frameworks) for exercise in exercises) >= len(exercises)
