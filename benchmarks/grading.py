"""`course grade` on a class, against running each whole notebook again, as nbgrader does.

The whole notebook is run for a sample only, at the small scale, and is credited with using every core perfectly.
"""

from __future__ import annotations

import argparse
import csv
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness
from nbformat import v4

from course_utils import runtime
from course_utils.exercises.cells import answer_cell_id, exercise_source, question_source
from course_utils.exercises.definitions import lessons_with_exercises, load_sheet
from course_utils.exercises.judging import FAILED, PASSED, Verdict
from course_utils.study.lessons import lesson_file
from course_utils.study.notebooks import clear_outputs, read_notebook, write_notebook

LIMIT_SECONDS = 60


def solution_seconds() -> dict[str, float]:
    """For each lesson, the processor time that one student's right answers take, once the frameworks are loaded."""
    from course_utils.exercises.judging import Trial

    runtime.setup("mindspore", "paddle")
    seconds = {}
    for lesson in lessons_with_exercises():
        began = time.process_time()
        for exercise in load_sheet(lesson).exercises:
            Trial(exercise)
        seconds[lesson] = time.process_time() - began
    return seconds


def write_class(folder: Path, lesson: str, students: int) -> list[int]:
    """Write submissions, and return the scores that they deserve.

    Every fourth answer is a known mistake, and no two are the same. Every third student keeps an answer in a cell of
    its own, under another name, and has added an experiment that never ends.
    """
    sheet, scores = load_sheet(lesson), []
    for student in range(students):
        notebook = clear_outputs(read_notebook(lesson_file(lesson)))
        cells, score = {cell.id: cell for cell in notebook.cells}, len(sheet.items)
        for number, exercise in enumerate(sheet.exercises, student):
            code = exercise.solution_code
            if number % 4 == 3:
                code, score = exercise.mistakes[student // 4 % len(exercise.mistakes)].applied_to(code), score - 1
            cell = cells[answer_cell_id(exercise.id)]
            cell.source = f"{exercise_source(lesson, exercise, code)}  # {student}"
            status = FAILED if number % 4 == 3 else PASSED
            cell.outputs = [v4.new_output("stream", text=Verdict(status).report(exercise.id))]
            if student % 3 == 0 and exercise is sheet.exercises[0]:
                helper, _check, arguments = cell.source.rpartition("check(")
                helper = re.sub(rf"\b{exercise.id}\b", "mine", helper)
                cell.source = "check(" + arguments.replace(f", {exercise.id})", ", mine)")
                notebook.cells += [v4.new_code_cell(helper), v4.new_code_cell("while True:\n    pass")]
        for question in sheet.questions:
            letter = next(letter for letter, option in question.lettered.items() if option.is_right)
            cells[answer_cell_id(question.id)].source = question_source(lesson, question, letter)
        write_notebook(folder / f"学生{student:03d}.ipynb", notebook)
        scores.append(score)
    return scores


def course_grade(folder: str, out: str, cores: int) -> float:
    """The seconds that the command takes, from its start."""
    os.environ["OMP_NUM_THREADS"] = str(cores)
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "course_utils.cli", "grade", folder, "--out", out, "--lang", "en"], check=True
    )
    return time.perf_counter() - began


def whole_notebook(file: str) -> float:
    """The seconds that one submission takes in a kernel of its own, on one core."""
    from course_utils.cli.workspace.execute import run_notebook

    os.environ.update(COURSE_SCALE="small", OMP_NUM_THREADS="1")
    run = run_notebook(Path(file))
    if run.failure:
        raise SystemExit(run.failure)
    return run.seconds


def main() -> None:
    """Print both times and their ratio, and fail if a score is wrong or grading is over its limit."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lesson", help="default: the one whose exercises take longest")
    parser.add_argument("--students", type=int, default=60)
    parser.add_argument("--sample", type=int, default=1, help="whole notebooks to run (default: 1)")
    args = parser.parse_args()
    lesson = args.lesson or max(harness.measure(solution_seconds).items(), key=lambda item: item[1])[0]
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch, "class"), Path(scratch, "grades.csv")
        deserved = write_class(folder, lesson, args.students)
        ours = harness.measure(course_grade, str(folder), str(out), runtime.threads())
        with out.open(encoding="utf-8-sig", newline="") as file:
            given = [int(row["score"]) for row in csv.DictReader(file)]
        if given != deserved:
            raise SystemExit(f"The scores are {given}, and should be {deserved}.")
        print(f"Lesson {lesson}, {args.students} submissions: course grade {ours:.1f} s (limit {LIMIT_SECONDS} s)")
        plain = sorted(folder.iterdir())[1::3]  # without the endless experiment
        sampled = [harness.measure(whole_notebook, str(file)) for file in plain[: args.sample]]
    if sampled:
        theirs = sum(sampled) / len(sampled) * args.students / runtime.threads()
        print(f"Whole notebooks, estimated from {len(sampled)}: {theirs:.0f} s, or {theirs / ours:.1f} times as long")
    if ours > LIMIT_SECONDS:
        raise SystemExit("Grading is over its limit.")


if __name__ == "__main__":
    harness.run(main)
