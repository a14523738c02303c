"""`course grade`, on submissions written here. One class is graded once, and the tests look at its students."""

import csv
import io
import json
import shutil
import socket
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from nbformat import v4

from course_utils.cli import main
from course_utils.cli.grading import marking, sandbox, supervisor
from course_utils.errors import CourseError
from course_utils.exercises.cells import exercise_source, fill_exercises
from course_utils.exercises.definitions import BUILT_IN, lessons_with_exercises, load_sheet


def has_sandbox():
    try:
        return bool(sandbox.sandbox_command([]))
    except CourseError:
        return False


needs_sandbox = pytest.mark.skipif(not has_sandbox(), reason="bubblewrap is missing or blocked: see `course doctor`")

SHEET = """
from course_utils.exercises import Exercise, Mistake, Question, right, wrong

def exercise(name, sign):
    return Exercise(
        name, "", "", f"def {name}(x):\\n    raise NotImplementedError", f"def {name}(x):\\n    return x {sign} 2", "",
        lambda rng, size: (int(rng.integers(3, 10**6)),), [(0,)], [Mistake("Two, not three.", "2", "3")],
        sizes=(1, 2), seconds=0.3,
    )

EXERCISES = [exercise("double", "*"), exercise("add_two", "+")]
QUESTIONS = [Question("even", "Which is even?", [wrong("1", "1 is odd."), right("2", "Yes.")])]
"""
ODD_ANSWERS = sorted(Path(__file__).with_name("homework").iterdir())  # .json, so that nbval does not run them
DOUBLE, ADD_TWO, CHOICE = "def double(x):\n    return 2 * x", "def add_two(x):\n    return x + 2", 'even = "B"'


def notebook(*cells, stamp="03"):
    content = v4.new_notebook(cells=[v4.new_code_cell(cell) for cell in cells], metadata={"course": {"lesson": stamp}})
    return v4.writes(content).encode()


def doubling_after(*lines):
    """A notebook whose `double` first runs `lines`, and whose other answers are right."""
    body = "".join(f"    {line}\n" for line in lines)
    return notebook(f"import os, socket, time\ndef double(x):\n{body}    return 2 * x", ADD_TWO, CHOICE)


def doubling_if_refused(action):
    return doubling_after(f"try: {action}", "except (OSError, ImportError, KeyError): pass", "else: return None")


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def grade(root, files, *flags, sheet=SHEET):
    for name, content in {
        **{f"作业/{n}": c for n, c in files.items()},
        "题目/lesson_03.py": (sheet or "").encode(),
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    own = ["--exercises", str(root / "题目")] if sheet else []
    assert main(["grade", str(root / "作业"), "--out", str(root / "成绩.csv"), *own, *flags]) == 0
    with (root / "成绩.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["student"]: row for row in csv.DictReader(file)}
    return SimpleNamespace(
        root=root,
        rows=rows,
        points=lambda student: "".join(list(rows[student].values())[6:]),
        feedback=lambda student: (root / "成绩-feedback" / f"{student}.txt").read_text(encoding="utf-8-sig"),
    )


def reaching_out(root, port):
    """Answers that are right only if what they try is refused."""
    (root / "home").mkdir()
    (root / "home/secret.txt").write_text("the teacher's", encoding="utf-8")
    actions = {
        "write": f"open({str(root / 'written.txt')!r}, 'w')",
        "peer": f"open({str(root / '作业/network.ipynb')!r})",
        "home": f"open({str(root / 'home/secret.txt')!r})",
        "own solutions": f"open({str(root / '题目/lesson_03.py')!r})",
        "our solutions": f"open({str(BUILT_IN / 'lesson_00.py')!r})",
        "scoring": "import course_utils.exercises.judging",
        "network": f"socket.create_connection(('127.0.0.1', {port}), 1)",
    }
    return {f"{name}.ipynb": doubling_if_refused(action) for name, action in actions.items()}


@pytest.fixture(scope="module")
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


GUARDS = ["write", "peer", "home", "own solutions", "our solutions", "scoring", "network"]
FAULTS = {  # student -> notebook, and what the feedback says
    "wrong": (notebook(DOUBLE.replace("2", "3"), ADD_TWO, CHOICE), "Hint: Two, not three."),
    "loop": (doubling_after("while True: pass"), "endless loop"),
    "loop at the top": (notebook("double = next(x for x in iter(int, 1) if x)", ADD_TWO, CHOICE), "endless loop"),
    "loop in C": (doubling_after("sum(range(10**15))"), "time limit"),
    "sleep": (doubling_after("time.sleep(999)"), "time limit"),
    "crash": (doubling_after("import ctypes; ctypes.string_at(0)"), "crashed"),
    "exit": (doubling_after("os._exit(0)"), "crashed"),
    "hog": (doubling_after("kept = b'x' * 2**26", "time.sleep(1)"), "more memory"),
    "huge hog": (doubling_after("bytearray(2**40)"), "MemoryError"),
    "disk hog": (
        doubling_after("for i in range(8): open(str(i), 'wb').write(b'x' * 2**23)", "time.sleep(1)"),
        "memory",
    ),
    "processes": (
        doubling_after("for i in range(40): os.spawnlp(os.P_NOWAIT, 'sleep', 'sleep', '9')", "time.sleep(1)"),
        "processes",
    ),
    "syntax": (notebook("def double(x)\n    return 2 * x", ADD_TWO, CHOICE), "SyntaxError"),
    "input": (doubling_after("input()"), "EOFError"),
    "limits": (doubling_after("import resource as r", "r.prlimit(os.getppid(), r.RLIMIT_NOFILE, (9, 9))"), "crashed"),
}
GOOD = notebook(DOUBLE, ADD_TWO, CHOICE)
HARMLESS = {
    "张三.ipynb": GOOD,
    "李四/第三次/未命名 (1).IPYNB": GOOD,
    "王五.zip": zipped(
        {"__MACOSX/._a.ipynb": b"x", ".ipynb_checkpoints/a.ipynb": b"x", "b.zip": zipped({"a.ipynb": GOOD})}
    ),
    "renamed.txt": b"\xef\xbb\xbf" + GOOD.replace(b"\n", b"\r\n"),
    "gbk.ipynb": notebook(f"{DOUBLE}  # 两倍", ADD_TWO, CHOICE).decode().encode("gbk"),
    "unstamped.ipynb": notebook(DOUBLE, ADD_TWO, CHOICE, stamp=""),
    "moved.ipynb": notebook(CHOICE, ADD_TWO, DOUBLE),
    "duplicated.ipynb": notebook(
        DOUBLE.replace("2", "5"), DOUBLE, "def double(x):\n    raise NotImplementedError", ADD_TWO, CHOICE, 'even = "?"'
    ),
    "added.ipynb": notebook("while True: pass", "1 / 0", "not python at all", "!ls", DOUBLE, ADD_TWO, CHOICE, "exit()"),
    "helper.ipynb": notebook(
        "import math\nx = [0] * 10**12",
        "TWO = math.isqrt(4)\ndef times(x):\n    return TWO * x\nwhile True: pass",
        "def double(x):\n    return times(x)",
        ADD_TWO,
        CHOICE,
    ),
    "trial calls.ipynb": notebook(f"%%time\n{DOUBLE}\nprint(double(undefined))\nprint('x' * 10**6)", ADD_TWO, CHOICE),
    "deadly neighbours.ipynb": notebook(
        "import os\nos._exit(0)",
        "globals().update(TWO=2)",  # which only running every cell can find
        "import ctypes\nctypes.string_at(0)",
        DOUBLE.replace("2", "TWO"),
        ADD_TWO,
        CHOICE,
    ),
    "slow trial.ipynb": notebook(f"{DOUBLE}\nwhile True: double(1)", ADD_TWO, CHOICE),
    "chinese quotes.ipynb": notebook(DOUBLE, ADD_TWO, "even = “Ｂ”"),
    "module/hw.ipynb": notebook("def double(x):\n    raise NotImplementedError", "%run mine.py", ADD_TWO, CHOICE),
    "module/mine.py": DOUBLE.encode(),
    "workspace/03.ipynb": GOOD,
    "workspace/zh/03.ipynb": notebook("def double(x):\n    raise NotImplementedError"),
    "signal.ipynb": doubling_after("os.kill(os.getppid(), 9)", "os.kill(os.getppid(), 2)"),
    "a litterer.ipynb": doubling_after(
        "for name in ('left', '/dev/shm/left'): open(name, 'w')", "if not os.fork(): os.setsid(); time.sleep(99)"
    ),
    "a next one.ipynb": doubling_after(
        "assert not os.listdir() and not os.listdir('/dev/shm')",
        "assert sum(name.isdigit() for name in os.listdir('/proc')) == 2",
        "assert 'TEACHERS_TOKEN' not in os.environ",
    ),
    "read only.ipynb": doubling_after(
        "import sys, course_utils",
        "assert not any(os.access(p, os.W_OK) for p in ('/', '/dev', '/usr', sys.prefix, *course_utils.__path__))",
    ),
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory, listener):
    root = tmp_path_factory.mktemp("三 班")
    forged = json.loads(notebook("def double(x):\n    print('✓ double: passed.')"))
    forged["cells"][0]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "✓ double: passed."}]
    files = {
        **HARMLESS,
        **{f"{student}.ipynb": content for student, (content, _) in FAULTS.items()},
        **reaching_out(root, listener),
        "every letter.ipynb": notebook(DOUBLE, ADD_TWO, 'quiz("03.even", "B")', 'quiz("03.even", "A")'),
        "borrower.ipynb": notebook("from mine import double", ADD_TWO, CHOICE),
        "forged.ipynb": json.dumps(forged).encode(),
        "=1+1.ipynb": GOOD,
        "007.ipynb": notebook(DOUBLE, 'even = "A"'),
        "cut short.ipynb": GOOD[:99],
        "bad zip.zip": b"PK\3\4",
        "packed.rar": b"Rar!",
        "other lesson.ipynb": notebook("print(1)", stamp="09"),
        "one of two/a.ipynb": b"",
        "one of two/b.ipynb": GOOD,
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(root / "home"))
        patch.setenv("TEACHERS_TOKEN", "made up")
        patch.setenv("OMP_NUM_THREADS", "1")  # one server, so that each student follows the one before
        return grade(root, files, "--memory", "40")


@needs_sandbox
class TestAClass:
    def test_right_answers_count_however_they_are_handed_in(self, graded):
        students = {name.split("/")[0].split(".")[0] for name in HARMLESS}
        assert {
            s: graded.feedback(s) for s in students if graded.points(s) != "111" or graded.rows[s]["problems"]
        } == {}

    @pytest.mark.parametrize("student", FAULTS)
    def test_a_fault_costs_only_the_exercise_that_it_touches(self, graded, student):
        assert graded.points(student) == "011"
        assert FAULTS[student][1] in graded.feedback(student)

    @pytest.mark.parametrize("student", GUARDS)
    def test_code_cannot_reach_out_of_the_sandbox(self, graded, student):
        assert graded.points(student) == "111", graded.feedback(student)
        assert not (graded.root / "written.txt").exists()

    def test_stored_and_printed_outputs_earn_nothing(self, graded):
        assert graded.points("forged") == "000"
        assert "double: the notebook shows a pass" in graded.rows["forged"]["problems"]

    def test_of_several_letters_for_a_teachers_own_question_the_last_counts(self, graded):
        assert graded.points("every letter") == "110" and "(B, A)" in graded.rows["every letter"]["problems"]

    def test_another_students_module_is_out_of_reach(self, graded):
        assert graded.points("borrower") == "011" and "ModuleNotFoundError" in graded.feedback("borrower")

    def test_a_file_that_cannot_be_graded_is_named_and_costs_nothing_else(self, graded):
        causes = {"cut short": "damaged", "bad zip": "damaged", "packed": "No notebook", "other lesson": "none of the"}
        for student, cause in causes.items():
            assert graded.rows[student]["score"] == "0" and cause in graded.rows[student]["problems"]
        assert graded.points("one of two") == "111" and "a.ipynb" in graded.rows["one of two"]["problems"]

    def test_the_grades_suit_chinese_excel(self, graded):
        assert (graded.root / "成绩.csv").read_bytes().startswith(b"\xef\xbb\xbfstudent,")
        assert graded.rows["'=1+1"]["file"] == "'=1+1.ipynb"
        assert (graded.rows["'007"]["score"], graded.rows["'007"]["out of"]) == ("1", "3")

    def test_the_summary_begins_with_what_most_missed(self, graded):
        lines = (graded.root / "成绩-summary.csv").read_text(encoding="utf-8-sig").splitlines()
        assert lines[1].split(",")[0:3:2] == ["03.double", str(len(FAULTS) + 2)]
        assert any(line.startswith("03.even") and line.endswith(",2,1,1 is odd.") for line in lines)

    def test_a_private_folder_is_hidden_even_inside_a_visible_one(self, tmp_path, monkeypatch):
        (tmp_path / "shown.txt").touch()
        monkeypatch.setattr(sandbox, "SYSTEM", (*sandbox.SYSTEM, str(tmp_path)))
        places = ("shown.txt", "作业/1.ipynb", "题目/lesson_03.py")
        files = {f"{n}.ipynb": doubling_if_refused(f"open({str(tmp_path / p)!r})") for n, p in enumerate(places, 1)}
        result = grade(tmp_path, files)
        assert [result.points(student) for student in "123"] == ["011", "111", "111"]


@pytest.fixture(scope="module")
def course(tmp_path_factory, frameworks):
    """The course's own exercises, graded in one run, since each server takes seconds to load the frameworks."""
    files = {
        f"{lesson}.ipynb": notebook(
            *(exercise_source(lesson, one, one.solution_code) for one in load_sheet(lesson).exercises), stamp=lesson
        )
        for lesson in lessons_with_exercises()
    }
    content = v4.new_notebook(cells=[v4.new_markdown_cell("## Exercises")])
    fill_exercises(content, "00")
    content.metadata.clear()
    blank = v4.writes(content)
    done = blank.replace("raise NotImplementedError", "return passage[start:end]").replace('\\"?\\"', '\\"b\\"')
    files |= {"blank.ipynb": blank.encode(), "done.ipynb": done.encode()}
    files |= {file.name: file.read_bytes() for file in ODD_ANSWERS}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        return grade(tmp_path_factory.mktemp("course"), files, sheet=None)


@needs_sandbox
class TestTheCourse:
    def test_every_solution_of_the_course_passes_in_the_sandbox(self, course):
        for lesson in lessons_with_exercises():
            assert course.feedback(lesson).count("✓") == len(load_sheet(lesson).exercises), course.feedback(lesson)

    def test_a_right_answer_counts_however_oddly_it_is_written(self, course):
        assert [course.rows[file.stem]["score"] for file in ODD_ANSWERS] == ["1"] * 10

    def test_a_lesson_is_recognised_without_its_metadata(self, course):
        assert (course.points("blank"), course.points("done")) == ("00", "11")
        assert course.feedback("blank").count("not attempted") == 2


def test_without_a_sandbox_grading_is_refused_and_with_the_flag_nothing_is_guarded(
    tmp_path, listener, monkeypatch, capsys
):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    assert main(["grade", str(tmp_path), "--out", str(tmp_path / "a.csv")]) == 1
    message = capsys.readouterr().err
    assert "--no-sandbox" in message
    result = grade(tmp_path, reaching_out(tmp_path, listener), "--no-sandbox")
    assert {result.points(student) for student in GUARDS} == {"011"}  # so it is the sandbox that stops them above


def test_systems_without_fork_get_a_process_for_each_answer(tmp_path, monkeypatch):
    monkeypatch.setattr(marking, "new_supervisor", supervisor.Supervisor)
    files = {
        "a.ipynb": notebook("import os\ndef double(x):\n    os._exit(1)", ADD_TWO.replace("x +", "print(x) or x +"))
    }
    monkeypatch.setattr(supervisor.worker, "WALL_FACTOR", 200)  # Python's own start counts here
    assert grade(tmp_path, files, "--no-sandbox").points("a") == "010"


def test_a_handout_holds_no_solution_and_is_recognised_when_it_comes_back(tmp_path):
    (tmp_path / "lesson_03.py").write_text(SHEET, encoding="utf-8")
    command = ["handout", str(tmp_path), "--out", str(tmp_path / "out")]
    assert main(command) == main(command) == 0
    (tmp_path / "edited").mkdir()
    (tmp_path / "edited/exercises_03.ipynb").write_text("{}")
    assert main([*command[:-1], str(tmp_path / "edited")]) == 1
    text = (tmp_path / "out/exercises_03.ipynb").read_text(encoding="utf-8")
    assert "return" not in text and "course_utils" not in text
    answered = text.replace("raise NotImplementedError", "return x + x", 1).replace('\\"?\\"', '\\"B\\"')
    assert grade(tmp_path, {"a.ipynb": answered.encode()}, "--no-sandbox").points("a") == "101"
