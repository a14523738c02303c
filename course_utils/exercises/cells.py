"""A notebook's exercise section, made from the lesson's definitions."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from course_utils.errors import CourseError
from course_utils.exercises.definitions import BUILT_IN, Exercise, Question, Sheet, load_sheet
from course_utils.messages import N_, translate
from course_utils.study.notebooks import NOTES_HEADING, NOTES_INVITATION, NOTES_TAG, tags

HEADING_TAG, GENERATED_TAG, ANSWER_TAG = "exercises", "generated", "answer"
HEADINGS = ("## Exercises", "## 练习")


def answer_cell_id(name: str) -> str:
    """The id of the cell in which an exercise or a question is answered."""
    return f"answer-{name}"


def exercise_source(lesson: str, exercise: Exercise, code: str, checked: bool = True) -> str:
    """`code` as a self-contained cell, with its imports in the order that ruff asks for."""
    first = next(node for node in ast.parse(code).body if not isinstance(node, (ast.Import, ast.ImportFrom)))
    lines = code.split("\n")
    imports = [node for node in ast.parse(code).body if node.lineno < first.lineno]
    end = imports[-1].end_lineno if imports else 0
    head, body = lines[:end], "\n".join(lines[end:]).strip("\n")
    checker = ["from course_utils.exercises import check"] if checked else []  # not a message
    if exercise.frameworks:
        names = ", ".join(f'"{name}"' for name in sorted(exercise.frameworks))
        ours = ["from course_utils import runtime", *checker]  # not a message
        blocks = ["\n".join(ours), f"runtime.setup({names})", "\n".join(head)]
    else:
        ours = [line for line in head if line.startswith("from course_utils")]
        others = "\n".join(line for line in head if line not in ours).strip()
        blocks = [others, "\n".join(sorted([*ours, *checker]))]
    definitions = (ast.FunctionDef, ast.ClassDef)
    before = "\n\n\n" if isinstance(first, definitions) else "\n\n"
    after = "\n\n\n" if isinstance(ast.parse(code).body[-1], definitions) else "\n\n"
    call = f'{after}check("{lesson}.{exercise.id}", {exercise.id})' if checked else ""
    return ("\n\n".join(filter(None, blocks)) + before + body + call).lstrip("\n")


def question_source(lesson: str, question: Question, choice: str = "?", checked: bool = True) -> str:
    """The cell in which a question is answered."""
    if not checked:
        return f'{question.id} = "{choice}"'
    return f'from course_utils.exercises import quiz\n\nquiz("{lesson}.{question.id}", "{choice}")'  # not a message


def _cell(kind: str, cell_id: str, source: str, *extra: str) -> Any:
    from nbformat import v4

    new = v4.new_code_cell if kind == "code" else v4.new_markdown_cell
    return new(source, id=cell_id, metadata={"tags": [GENERATED_TAG, *extra]})


def _cells(sheet: Sheet, lang: str, checked: bool) -> Iterator[Any]:
    for number, exercise in enumerate(sheet.exercises, 1):
        heading = translate(N_("### Exercise {number}: {title}"), lang)
        text = heading.format(number=number, title=translate(exercise.title, lang))
        yield _cell("markdown", f"prompt-{exercise.id}", f"{text}\n\n{translate(exercise.prompt, lang)}")
        source = exercise_source(sheet.lesson, exercise, exercise.stub_code, checked)
        yield _cell("code", answer_cell_id(exercise.id), source, ANSWER_TAG, answer_cell_id(exercise.id))
    for number, question in enumerate(sheet.questions, 1):
        paragraphs = [
            translate(N_("### Question {number}"), lang).format(number=number),
            translate(question.prompt, lang),
            "\n".join(f"- **{key}.** {translate(option.text, lang)}" for key, option in question.lettered.items()),
            translate(N_("Put your letter in place of the `?`, and run the cell."), lang),
        ]
        yield _cell("markdown", f"prompt-{question.id}", "\n\n".join(paragraphs))
        source = question_source(sheet.lesson, question, checked=checked)
        yield _cell("code", answer_cell_id(question.id), source, ANSWER_TAG, answer_cell_id(question.id))
    if checked:
        notes = f"{translate(NOTES_HEADING, lang)}\n\n{translate(NOTES_INVITATION, lang)}"
        yield _cell("markdown", "notes", notes, NOTES_TAG)


def fill_exercises(notebook: Any, lesson: str, lang: str = "en", folder: Path = BUILT_IN) -> None:
    """Replace what stands between the exercise heading and the next `## ` heading, and list it in the metadata.

    A teacher's own `folder` is private, so its cells call no checker.
    """
    cells = notebook.cells
    headings = [i for i, cell in enumerate(cells) if cell.cell_type == "markdown" and cell.source.startswith("## ")]
    start = next((i for i in headings if HEADING_TAG in tags(cells[i]) or cells[i].source.strip() in HEADINGS), None)
    if start is None:
        raise CourseError(
            "Lesson {lesson} needs a Markdown cell that is exactly `{heading}`.", lesson=lesson, heading=HEADINGS[0]
        )
    end = next((i for i in headings if i > start), len(cells))
    earlier = {cell.source: cell for cell in cells[start + 1 : end] if cell.cell_type == "code"}
    sheet = load_sheet(lesson, folder)
    section = list(_cells(sheet, lang, checked=folder == BUILT_IN))
    for cell in section:
        if cell.cell_type == "code" and cell.source in earlier:
            cell.outputs, cell.execution_count = earlier[cell.source].outputs, earlier[cell.source].execution_count
    cells[start + 1 : end] = section
    cells[start].metadata["tags"] = sorted({*tags(cells[start]), HEADING_TAG})
    notebook.metadata.setdefault("course", {})
    notebook.metadata["course"].update(
        lesson=lesson,
        exercises=[exercise.id for exercise in sheet.exercises],
        questions=[question.id for question in sheet.questions],
    )
