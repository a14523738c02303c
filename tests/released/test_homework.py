"""Homework that was done on the release gets the same marks."""

import csv


def rows_of(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def assert_same_marks(grades, marks, verdicts):
    (row,) = rows_of(grades)
    assert {column: row[column] for column in marks} == marks
    summary = {row["exercise"]: row for row in rows_of(grades.with_name("grades-summary.csv"))}
    for exercise, counts in verdicts.items():
        assert [summary[exercise][verdict] for verdict in ("passed", "failed", "not attempted")] == counts


# The stored answers are our own, so they need no sandbox, which only Linux has.
FLAGS = ["--no-sandbox", "--lang", "en"]


def test_right_wrong_and_untouched_answers_get_the_same_marks(course, stored, expected, tmp_path):
    grades = tmp_path / "grades.csv"
    course("grade", stored / "homework", "--out", grades, *FLAGS)
    assert_same_marks(grades, expected["marks"]["homework"], expected["verdicts"]["homework"])


def test_a_teachers_own_sheet_gives_the_same_marks(course, stored, expected, tmp_path):
    teacher, grades = stored / "teacher", tmp_path / "grades.csv"
    course("grade", teacher / "homework", "--out", grades, "--exercises", teacher / "exercises", *FLAGS)
    assert_same_marks(grades, expected["marks"]["teacher"], expected["verdicts"]["teacher"])


def test_a_teachers_own_sheet_still_makes_a_handout(course, stored, frameworks, tmp_path):
    course("handout", stored / "teacher" / "exercises", "--out", tmp_path / "handouts")
    (handout,) = (tmp_path / "handouts").glob("*.ipynb")
    text = handout.read_text(encoding="utf-8")
    assert "def pad(rows, value):" in text
    assert "width = max(" not in text  # a line of the solution
