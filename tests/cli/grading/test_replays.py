"""What passes `check` gets its point. Each notebook here is really run in a kernel, saved, and then graded."""

import copy
import csv
import json
import os
from dataclasses import dataclass, field

import pytest
from nbformat import v4

from course_utils.cli import main
from course_utils.cli.grading import sandbox
from course_utils.errors import CourseError
from course_utils.study.lessons import lesson_file
from course_utils.study.notebooks import clear_outputs, read_notebook

IMPORT = "from course_utils.exercises import check, quiz\n"
CHECK = '\ncheck("08.bert_input", bert_input)'
RIGHT = "def bert_input(ids, limit):\n    return [101] + ids[: limit - 2] + [102]\n"
WRONG = RIGHT.replace(" + [102]", "")
STUB = "def bert_input(ids, limit):\n    raise NotImplementedError\n"
USES_WRAP = "def bert_input(ids, limit):\n    return wrap(ids[: limit - 2])\n"
WRAP, BAD_WRAP = "def wrap(ids):\n    return [101, *ids, 102]\n", "def wrap(ids):\n    return [101, *ids]\n"
ENDLESS = "while True:\n    pass"


@dataclass
class Work:
    """`cells` take the place of the answer cell. A pair is an id and a source; `order` lists the ones that are run."""

    cells: list
    order: list = field(default_factory=list)
    files: dict = field(default_factory=dict)
    key: str = "08.bert_input"
    edits: dict = field(default_factory=dict)  # made after the run, before saving


def answer(code):
    return "answer-bert_input", IMPORT + code


PASSING = {
    "plain": Work([answer(RIGHT + CHECK)]),
    "renamed": Work([answer(RIGHT.replace("bert_input", "mine") + 'check("08.bert_input", mine)')]),
    "lambda": Work([answer('check("08.bert_input", lambda ids, n: [101, *ids[: n - 2], 102])')]),
    "keywords": Work([answer(RIGHT + 'check(answer=bert_input, key="08.bert_input")')]),
    "key in a variable": Work(['KEY = "08." + "bert_" + "input"', answer(RIGHT + "check(KEY, bert_input)")]),
    "check under another name": Work([RIGHT, "import course_utils.exercises as e" + CHECK.replace("check", "e.check")]),
    "method": Work(
        [
            "class Maker:\n    def make(self, ids, n):\n        return [101, *ids[: n - 2], 102]",
            answer('check("08.bert_input", Maker().make)'),
        ]
    ),
    "decorated": Work(
        [
            "import functools\ndef ends(f):\n    return functools.wraps(f)(lambda *a: [101, *f(*a), 102])",
            answer("@ends\ndef bert_input(ids, limit):\n    return ids[: limit - 2]\n" + CHECK),
        ]
    ),
    "dataclass": Work(
        [
            "from __future__ import annotations\nfrom dataclasses import dataclass",
            "@dataclass\nclass Ends:\n    first: Unknown = 101\n    last: int = 102",
            answer(RIGHT.replace("101", "Ends().first") + CHECK),
        ]
    ),
    "helper above": Work([WRAP, answer(USES_WRAP + CHECK)]),
    "helper below, run first": Work([answer(USES_WRAP + CHECK), WRAP], [1, 0]),
    "helper mended below": Work([BAD_WRAP, answer(USES_WRAP + CHECK), WRAP], [0, 1, 2, 1]),
    "helper mended above": Work([WRAP, BAD_WRAP, answer(USES_WRAP + CHECK)], [1, 0, 2]),
    "helper spoilt afterwards": Work([WRAP, answer(USES_WRAP + CHECK), BAD_WRAP]),
    "helper run again afterwards": Work([WRAP, answer(USES_WRAP + CHECK)], [0, 1, 0]),
    "filled over three cells": Work(
        ["ENDS = []", "ENDS.append(101)", "ENDS += [102]", answer(RIGHT.replace("102", "ENDS[1]") + CHECK)]
    ),
    "set by a function": Work(
        ["def set_up():\n    global SEP\n    SEP = 102", "set_up()", answer(RIGHT.replace("102", "SEP") + CHECK)]
    ),
    "star import hides a builtin": Work(
        ["from numpy import *", answer(RIGHT.replace("102", "int(sum([[100], [2]]))") + CHECK)]
    ),
    "check above the function": Work([answer(CHECK), RIGHT], [1, 0]),
    "answer in a new cell": Work([answer(STUB + CHECK), RIGHT + CHECK]),
    "stub run again afterwards": Work([answer(STUB + CHECK), RIGHT + CHECK], [0, 1, 0]),
    "worse try afterwards": Work([answer(RIGHT + CHECK), WRONG + CHECK]),
    "name reused afterwards": Work([answer(RIGHT + CHECK + "\nbert_input = bert_input([5], 4)\ndel bert_input")]),
    "indented": Work([("answer-bert_input", "".join(f"  {line}\n" for line in (IMPORT + RIGHT + CHECK).split("\n")))]),
    "pasted with prompts": Work([answer(""), ">>> " + RIGHT.replace("\n    ", "\n...     "), CHECK]),
    "cell magic": Work([("answer-bert_input", "%%time\n" + IMPORT + RIGHT + CHECK)]),
    "captured helper": Work(["%%capture\n" + WRAP, answer(USES_WRAP + CHECK)]),
    "line magics": Work([answer(RIGHT + "r = %time bert_input([1], 3)\n%timeit -n1 -r1 bert_input([1], 3)" + CHECK)]),
    "help and shell": Work([answer("sum?\n!echo hello\n" + RIGHT + CHECK)]),
    "module": Work([answer("from mine import wrap\n" + USES_WRAP + CHECK)], files={"mine.py": WRAP}),
    "package": Work(
        ["from tools.ends import *", answer(USES_WRAP + CHECK)],
        files={"tools/__init__.py": "", "tools/ends.py": "from .inner import wrap", "tools/inner.py": WRAP},
    ),
    "module in Chinese": Work(["%run 工具.py", answer(CHECK)], files={"工具.py": "# 我的解答\n" + RIGHT}),
    "module written by a cell": Work(["%%writefile made.py\n" + RIGHT, answer("from made import bert_input" + CHECK)]),
    "file that was not handed in": Work([answer("open('../../at home.txt').close()\n" + RIGHT + CHECK)]),
    "broken cells around": Work(["1 / 0", "这不是代码。", WRAP, answer(USES_WRAP + CHECK), "undefined"]),
    "helper in a lesson cell": Work([("cell-90", WRAP), ("cell-91", ENDLESS), answer(USES_WRAP + CHECK)], [0, 2]),
    "value from lesson cells": Work(
        [
            ("cell-90", "import math\nstart = math.isqrt(10000)"),
            ("cell-91", "ends = {}\nfor step in (1, 2):\n    ends[step] = start + step"),
            ("cell-92", ENDLESS),
            answer(RIGHT.replace("101", "ends[1]") + CHECK),
        ],
        [0, 1, 3],
    ),
    "lesson's names inside a magic": Work(
        [
            ("cell-90", "from itertools import chain\nSEP = 102"),
            "%%time\nLAST = SEP\n"
            + IMPORT
            + "bert_input = lambda ids, n: list(chain([101], ids[: n - 2], [LAST]))"
            + CHECK,
        ]
    ),
    "check in a lesson cell": Work([("cell-90", IMPORT + RIGHT + CHECK)]),
    "letter in a variable": Work(['mine = "b"', IMPORT + 'quiz("08.why_cache", mine)'], key="08.why_cache"),
    "letter worked out": Work([IMPORT + "if True:\n    quiz('08.why_cache', 'ABC'[1])"], key="08.why_cache"),
    "another lesson's question": Work([IMPORT + 'quiz("09.why_offsets", "C")'], key="09.why_offsets"),
}
OTHERS = {
    "spoilt after passing": Work([answer(RIGHT + CHECK)], edits={0: IMPORT + WRONG + CHECK}),
    "helper deleted": Work([WRAP, answer(USES_WRAP + CHECK)], edits={0: ""}),
    "mended but not run": Work([answer(WRONG + CHECK)], edits={0: IMPORT + RIGHT + CHECK}),
    "wrong": Work([BAD_WRAP, answer(USES_WRAP + CHECK)]),
    "explored": Work([IMPORT + 'quiz("08.why_cache", "B")', 'quiz("08.why_cache", "A")'], key="08.why_cache"),
}


def do(work, folder, kernel, lesson):
    """Work as a student does, in the real lesson, whose own cells would need the model."""
    for name, text in work.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    cells = [
        v4.new_code_cell(one) if isinstance(one, str) else v4.new_code_cell(one[1], id=one[0]) for one in work.cells
    ]
    kernel.execute_interactive(
        f"%reset -f\n__import__('gc').freeze(); __import__('os').chdir({str(folder)!r})", silent=True, timeout=60
    )
    for index in work.order or range(len(cells)):
        cell, messages = cells[index], []
        reply = kernel.execute_interactive(cell.source, output_hook=messages.append, stop_on_error=False, timeout=60)
        cell.execution_count = reply["content"]["execution_count"]
        cell.outputs = [v4.output_from_msg(one) for one in messages if one["msg_type"] in ("stream", "display_data")]
    for index, source in work.edits.items():
        cells[index].source = source
    notebook = copy.copy(lesson)
    notebook.cells = [*(cell for cell in lesson.cells if cell.id != "answer-bert_input"), *cells]
    (folder / "作业.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
    return str([cell.outputs for cell in cells])


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    from jupyter_client.manager import run_kernel

    try:
        sandbox.sandbox_command([])
    except CourseError:
        pytest.skip("bubblewrap is missing or blocked: see `course doctor`")
    root = tmp_path_factory.mktemp("replays")
    (root / "at home.txt").touch()
    lesson, outputs = clear_outputs(read_notebook(lesson_file("08"))), {}
    # As a learner's kernel, whose verdicts are rich output.
    with run_kernel(env={**os.environ, "COURSE_PROGRESS": "on", "HOME": str(root), "USERPROFILE": str(root)}) as kernel:
        for student, work in {**PASSING, **OTHERS}.items():
            (root / "class" / student).mkdir(parents=True)
            outputs[student] = do(work, root / "class" / student, kernel, lesson)
    assert main(["grade", str(root / "class"), "--out", str(root / "grades.csv"), "--lang", "en"]) == 0
    with (root / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: {**row, "outputs": outputs[row["student"]]} for row in csv.DictReader(file)}


@pytest.mark.parametrize("student", PASSING)
def test_what_passes_check_gets_its_point(graded, student):
    key, row = PASSING[student].key, graded[student]
    assert f"✓ {key.partition('.')[2]}" in row["outputs"]
    assert (row[key], row["score"], row["problems"]) == ("1", "1", "")


@pytest.mark.parametrize(
    ("student", "score", "problems"),
    [
        ("spoilt after passing", "0", "bert_input: the notebook shows a pass, but its code does not pass here."),
        ("helper deleted", "0", "bert_input: the notebook shows a pass, but its code does not pass here."),
        ("mended but not run", "1", "bert_input: the code passes here, but the notebook shows no pass."),
        ("wrong", "0", ""),
        ("explored", "1", "why_cache: several letters were given (B, A)."),
    ],
)
def test_the_teacher_is_told_where_grading_and_the_notebook_disagree(graded, student, score, problems):
    assert (graded[student]["score"], graded[student]["problems"]) == (score, problems)
