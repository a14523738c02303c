import re
from dataclasses import replace
from pathlib import Path

import pytest
from IPython.core.compilerop import CachingCompiler
from nbformat import v4, validate

from course_utils.errors import CourseError
from course_utils.exercises import Exercise, Mistake, check, learner, quiz
from course_utils.exercises.cells import exercise_source, fill_exercises
from course_utils.exercises.definitions import load_sheet
from course_utils.exercises.judging import FAILED, PASSED, Trial
from course_utils.study.notebooks import without_our_words

TOTAL = Exercise(
    id="total",
    title="add up",
    prompt="Add the numbers.",
    stub=Mistake("The first one counts too.", "(numbers)\n", "(numbers[1:])\n"),
    solution="def total(numbers):\n    result = sum(numbers)\n    return result",
    explanation="",
    inputs=lambda rng, size: (rng.integers(10, 99, size).tolist(),),
    edge_cases=[([],)],
    mistakes=[Mistake("An empty list has no first item.", "sum(numbers)", "numbers[0] + sum(numbers[1:])")],
    hint="Use sum.",
    seconds=0.2,
)


def judged(body, exercise=TOTAL):
    return Trial(exercise, 0).judge_code(f"def total(numbers):\n    {body}")


def test_a_failure_shows_the_smallest_input_with_expected_and_actual():
    details = judged("return sum(numbers[:2])").details
    a, b, c, expected, actual = map(int, re.findall(r"\d+", details))
    assert (expected, actual) == (a + b + c, a + b)


@pytest.mark.parametrize(
    ("body", "hint"),
    [
        ("return sum(n for i, n in enumerate(numbers) if i)", "The first one counts too."),
        ("return numbers.pop(0) + sum(numbers)", "An empty list has no first item."),
        ("return ()[5]", "Use sum."),
        ("sum(numbers)", "Your function returns None. Is `return` missing?"),
        ("raise SystemExit", "Use sum."),
    ],
)
def test_the_hint_follows_what_the_code_does_not_how_it_is_written(body, hint):
    verdict = judged(body)
    assert (verdict.status, verdict.hint) == (FAILED, hint)


@pytest.mark.parametrize(
    "body", ["while True: pass", "return __import__('itertools').cycle(n for n in iter(int, 1) if n)"]
)
def test_an_endless_loop_is_stopped(body):
    assert "endless loop" in judged(body).details


def test_ctrl_c_still_interrupts_a_check():
    with pytest.raises(KeyboardInterrupt):
        judged("raise KeyboardInterrupt")


def test_inputs_are_fresh_and_an_answer_cannot_spoil_them():
    assert Trial(TOTAL).cases != Trial(TOTAL).cases
    trial = Trial(TOTAL)
    assert trial.judge_code("def total(numbers):\n    numbers.clear()\n    return 0").status == FAILED
    assert trial.judge_code(TOTAL.solution).status == PASSED


def test_several_results_can_be_right():
    exercise = replace(TOTAL, solution="def total(n):\n    return n", judge_by=lambda result, n: sorted(result))
    exercise = replace(exercise, stub="", mistakes=[])
    assert [judged(body, exercise).status for body in ("return numbers[::-1]", "return 3")] == [PASSED, FAILED]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"stub": TOTAL.solution}, "the stub passes"),
        ({"edge_cases": []}, "No input singles out"),
        ({"edge_cases": [[1]]}, "tuple of arguments"),
        ({"solution": "def total(numbers):\n    return oops"}, "the solution itself"),
        ({"mistakes": [Mistake("", "absent", "")]}, "must occur once"),
    ],
)
def test_an_unsound_exercise_is_caught(change, message):
    Trial(TOTAL).verify()
    with pytest.raises(CourseError, match=message):
        Trial(replace(TOTAL, **change)).verify()


def test_an_untouched_bug_is_not_attempted_and_an_edited_one_is_judged(monkeypatch, capsys):
    monkeypatch.setattr(learner, "find", lambda key, kind: TOTAL)
    cell = exercise_source("00", TOTAL, TOTAL.stub_code)
    for source in (cell + "  # hmm", cell.replace("[1:]", "[2:]"), cell.replace("[1:]", "")):
        name = CachingCompiler().cache(source)
        exec(compile(source, name, "exec"), {})
    assert re.findall("[○✗✓]", capsys.readouterr().out) == ["○", "✗", "✓"]


def test_a_quiz_takes_any_way_of_typing_a_letter(capsys):
    for choice in ("？", "a", "Z", " ｂ"):
        quiz("00.version_conflict", choice)
    out = capsys.readouterr().out
    assert re.findall("[○✗✓]", out) == ["○", "✗", "✗", "✓"]
    assert "undoes the edit" in out and "one of A, B, C" in out


def test_an_unknown_key_is_explained():
    with pytest.raises(CourseError, match="has no '00.other'"):
        check("00.other", len)


def lesson_notebook():
    return v4.new_notebook(cells=[v4.new_markdown_cell(text) for text in ("# 00", "## Exercises", "old", "## Summary")])


def test_filling_again_changes_nothing_and_both_editions_share_their_code():
    english, chinese = lesson_notebook(), lesson_notebook()
    chinese.cells[1].source = "## 练习"
    fill_exercises(english, "00")
    fill_exercises(chinese, "00", "zh")
    english.cells[3].outputs = [v4.new_output("stream", text="kept")]
    before = v4.writes(english)
    fill_exercises(english, "00")
    validate(english)
    assert v4.writes(english) == before and '"old"' not in before
    assert [c.source for c in english.cells if "outputs" in c] == [c.source for c in chinese.cells if "outputs" in c]


def test_a_lesson_without_exercises_gets_the_notes_cell_alone():
    notebook = lesson_notebook()
    fill_exercises(notebook, "99")
    assert [cell.metadata.get("tags") for cell in notebook.cells] == [None, ["exercises"], ["generated", "notes"], None]
    assert without_our_words(notebook.cells[2].source) == ""
    notebook.cells[2].source += "\n学会了"
    assert without_our_words(notebook.cells[2].source) == "学会了"


def test_the_example_in_the_manual_is_a_sound_lesson(tmp_path, frameworks):
    page = (Path(__file__).parents[2] / "docs" / "writing-lessons.md").read_text(encoding="utf-8")
    (tmp_path / "lesson_06.py").write_text(re.search(r"```python\n(.*?)```", page, re.S)[1], encoding="utf-8")
    exercises = load_sheet("06", tmp_path).exercises
    assert len(exercises) == 2
    for exercise in exercises:
        Trial(exercise, 0).verify()


@pytest.mark.parametrize(
    ("body", "words"),
    [("x.T", "another order"), ("x[None]", "axis too many"), ("x[0]", "is missing"), ("x @ x", "don't fit together")],
)
def test_a_wrong_shape_is_explained_in_words(body, words):
    solution = "def keep(x):\n    return x"
    exercise = Exercise("keep", "", "", "", solution, "", lambda rng, size: (rng.normal(size=(2, 3)),), [], [])
    assert words in Trial(exercise).judge_code(f"def keep(x):\n    return {body}").details
