"""A class as it really hands in: the roster, whose each file is, which version counts, and the reports."""

import csv
import io
import json
import os
import sys
import zipfile

import openpyxl
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from course_utils.cli import main
from course_utils.cli.grading import submissions
from course_utils.cli.grading.matching import match
from course_utils.cli.grading.reports import as_text
from course_utils.cli.grading.roster import Student, read_roster
from course_utils.cli.grading.submissions import File, Notebook, read_files
from course_utils.errors import CourseError
from course_utils.exercises.definitions import load_sheet

MARCH = (2026, 3, 2, 9, 0, 0)


def notebook(lesson, *sources):
    cells = [{"cell_type": "code", "source": source} for source in sources]
    return json.dumps({"cells": cells, "metadata": {"course": {"lesson": lesson}}, "nbformat": 4}).encode()


RIGHT, WRONG = (notebook("09", f'quiz("09.why_offsets", "{letter}")') for letter in "CA")
UNTOUCHED = notebook("09", "print(1)")  # needs no process to be graded


def zipped(files, date=MARCH):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name, date), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def in_gbk(name, content):
    """A zip as Chinese Windows makes it."""
    raw = name.encode("gbk")
    return zipped({"X" * len(raw): content}).replace(b"X" * len(raw), raw)


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def workbook(file, *rows, number_format="General"):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell in book.active["A"]:
        cell.number_format = number_format
    book.save(file)
    return str(file)


# The roster


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("学号,姓名\n007,张三\n2021005,孙七\n", "utf-8"),
        (
            "点名册\n\n序号,姓 名,性别,学号\r\n1,张　三,男,\t007\r\n2,孙七,女,2021005\r\n,,,\r\n,,,任课教师：\r\n",
            "gbk",
        ),
        ("Student ID;Name\n'007;张三\n2021005.0;孙七\n007;张三\n合计;2\n", "utf-8-sig"),
    ],
)
def test_a_roster_is_read_as_a_registrar_writes_it(tmp_path, text, encoding):
    (tmp_path / "名单.csv").write_bytes(text.encode(encoding))
    assert read_roster(str(tmp_path / "名单.csv")) == [Student("张三", "007"), Student("孙七", "2021005")]


@pytest.mark.parametrize(
    ("stored", "number_format", "number"),
    [(202100500001, "General", "202100500001"), (7, "00000", "00007"), (202100500001, "0.00E+00", "202100500001")],
)
def test_a_number_that_excel_stores_as_a_number_keeps_its_digits(tmp_path, stored, number_format, number):
    file = workbook(tmp_path / "a.xlsx", ["名单"], ["学号", "姓名"], [stored, "孙七"], number_format=number_format)
    assert read_roster(file) == [Student("孙七", number)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("学号,姓名\n2.02101E+11,孙七", "row 2: Excel has rounded"),
        ("学号,姓名\n007,孙七\n7,张三", "row 3: another student"),
        ("学号,姓名\n,孙七", "row 2: a student needs both"),
        ("学号,姓名\n", "lists no students"),
        ("2021005,孙七", "no header row"),
    ],
)
def test_a_roster_that_would_misplace_a_mark_is_refused(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    with pytest.raises(CourseError, match=cause):
        read_roster(str(tmp_path / "a.csv"))


# Whose a file is

NAMES = {
    "2021001": "张三",
    "2021002": "张三丰",
    "2021003": "王伟",
    "2021004": "王伟",
    "2021005": "孙七",
    "0021006": "李明",
}
NAMES |= {"B2021005": "Li Ming", "2021008": "Li Ming Hua", "09": "周八", "17": "吴九", "18": "吴九"}
ROSTER = [Student(name, number) for number, name in NAMES.items()]


def owners(*paths, roster=ROSTER):
    files = [File(tuple(path.split("/")), notebook=Notebook("09", [], {})) for path in paths]
    found = {file.name: one.student for one in match(files, roster) for file in one.files}
    return [found[path].number if roster else found[path].name for path in paths]


@pytest.mark.parametrize(
    ("path", "number"),
    [
        ("2021005_孙七_作业2(1).zip/09.ipynb", "2021005"),
        ("计科2班孙七的作业.ipynb", "2021005"),
        ("２０２１００５.ipynb", "2021005"),
        ("孙七_88231_assignsubmission_file_/1.ipynb", "2021005"),
        ("导出.zip/作业2/2021005-孙七.zip/附件/a.ipynb", "2021005"),
        ("新建文件夹/孙七.ipynb", "2021005"),
        ("张三作业.ipynb", "2021001"),
        ("张三丰作业.ipynb", "2021002"),
        ("2021004王伟.zip/王伟.ipynb", "2021004"),
        ("21006.ipynb", "0021006"),
        ("b2021005.ipynb", "B2021005"),
        ("li_ming.ipynb", "B2021005"),
        ("Li Ming Hua.ipynb", "2021008"),
        ("18_吴九.ipynb", "18"),
        ("17/a.ipynb", "17"),
        ("09_孙七.ipynb", "2021005"),
        # Nobody's, though a guess would be easy:
        ("王伟.ipynb", ""),
        ("吴九_作业17.ipynb", ""),
        ("李明华.ipynb", ""),
        ("2021005_张三.ipynb", ""),
        ("孙七.zip/张三.ipynb", ""),
        ("张三、孙七.ipynb", ""),
        ("20210051.ipynb", ""),
        ("09.ipynb", ""),
    ],
)
def test_a_file_goes_to_the_one_student_that_it_can_belong_to(path, number):
    assert owners(path) == [number]


def test_a_class_zip_is_not_the_work_of_whoever_collected_it_nor_a_strangers_file_a_classmates():
    assert owners("张三收.zip/孙七.ipynb", "张三收.zip/李明.ipynb", "交/张三.ipynb", "交/路人.ipynb") == [
        *("2021005", "0021006", "2021001", "")
    ]


@given(st.lists(st.text("张三丰王伟李明", min_size=2, max_size=3), min_size=2, max_size=8), st.sampled_from("_- "))
def test_a_name_alone_never_goes_to_anyone_else_and_a_number_always_settles_it(names, separator):
    roster = [Student(name, str(2021000 + index)) for index, name in enumerate(names)]
    for student in roster:
        assert owners(f"{student.number}{separator}{student.name}.ipynb", roster=roster) == [student.number]
        expected = student.number if names.count(student.name) == 1 else ""
        assert owners(f"{student.name}{separator}作业2.ipynb", roster=roster) == [expected]


@pytest.mark.parametrize(
    ("paths", "students"),
    [
        (["孙七_2.zip/a.ipynb", "孙七_2(1).zip/a.ipynb", "孙七_2 - 副本 (2).ipynb"], ["孙七_2"] * 3),
        (["班.zip/作业/甲.ipynb", "班.zip/作业/乙/a.ipynb", "班.zip/作业/丙.zip/a.ipynb"], ["甲", "乙", "丙"]),
        (["班.zip/20211_甲.ipynb", "班.zip/20212_乙.ipynb", "20212_乙(1).ipynb"], ["20211_甲", "20212_乙", "20212_乙"]),
        (["甲/v1.ipynb", "甲/v2.ipynb", "甲/v3.ipynb", "甲/zh/a.ipynb"], ["甲"] * 4),
        (["甲/a_20260301.ipynb", "甲/a_20260308.ipynb", "甲/b.ipynb", "乙.ipynb"], ["甲", "甲", "甲", "乙"]),
        (["20211_甲_作业2.ipynb", "20211甲 第三次作业补交.ipynb"], ["20211_甲_作业2"] * 2),
        (["甲_20260301.ipynb", "乙_20260301.ipynb", "作业20211.ipynb", "作业20311.ipynb"], None),
        (["02_transforms.ipynb", "02_transforms (1).ipynb"], None),
        (["班.zip/zhang.ipynb", "班.zip/zhao.ipynb", "班.zip/zhou.ipynb"], None),
        (["班.zip/02_transforms_20211甲.ipynb", "班.zip/02_transforms_20212乙.ipynb"], None),
    ],
)
def test_without_a_roster_copies_are_one_students_and_a_class_zip_is_many(paths, students):
    assert owners(*paths, roster=()) == (students or [path.split("/")[-1][:-6] for path in paths])


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, and file names that are not UTF-8")
def test_gbk_names_are_read_and_links_are_not_followed(tmp_path):
    put(tmp_path, {os.fsdecode("赵六.zip".encode("gbk")): in_gbk("谢伟.ipynb", RIGHT), "a.ipynb": RIGHT})
    (tmp_path / "copy.ipynb").symlink_to(tmp_path / "a.ipynb")
    found = {file.name: bool(file.notebook) for file in read_files(tmp_path)}
    assert found == {"赵六.zip/谢伟.ipynb": True, "a.ipynb": True, "copy.ipynb": False}


def test_a_zip_is_read_only_up_to_the_limits_and_spares_the_rest_of_the_class(tmp_path, monkeypatch):
    monkeypatch.setattr(submissions, "MAX_NOTEBOOK_MB", 1)
    monkeypatch.setattr(submissions, "ZIP_MB", 4)
    huge = zipped({"good.ipynb": RIGHT, **{f"{i}.ipynb": b" " * 2**21 for i in range(9)}})
    put(tmp_path, {"class.zip": zipped({"a.zip": huge, "b.ipynb": RIGHT})})
    good, *refused, cut, classmate = read_files(tmp_path)
    assert good.notebook and classmate.notebook
    assert "larger than 1 MB" in refused[0].problem and "Only part of class.zip/a.zip" in cut.problem


# The whole command

HOSTILE = "</pre><img src=x onerror=alert(1)>"


def grade(root, *flags, source="作业"):
    return main(["grade", str(root / source), "--out", str(root / "成绩.csv"), "--no-sandbox", *flags])


def rows_of(root):
    with (root / "成绩.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = tmp_path_factory.mktemp("三 班")
    respelt = load_sheet("09").items["span_label"].stub_code.replace("head", "offset")  # as an older version had it
    blank = notebook("09", respelt, 'quiz("09.why_offsets", "?")')
    workspace = {"09.ipynb": RIGHT, "zh/09.ipynb": blank, **{f"{n}.ipynb": notebook(n, "1") for n in ("01", "02")}}
    inside = {
        "2021005_孙七_作业2.zip": zipped({"a.ipynb": WRONG}),
        "2021005_孙七_作业2(1).zip": zipped({"a.ipynb": RIGHT}),
        "张三/z.zip": zipped({"a.ipynb": RIGHT}),
        "张三/a.zip": zipped({"a.ipynb": WRONG}, date=(2026, 3, 3, 9, 0, 0)),
        "张三丰.zip": zipped(workspace),
        "2021999_李明.zip": in_gbk("第九课.ipynb", notebook("09", f'quiz("09.why_offsets", "C")  # {HOSTILE}\x1b')),
        "王伟.ipynb": RIGHT,
        "=1+1.ipynb": RIGHT,
    }
    put(root, {"作业/全班.zip": zipped({f"作业2/{name}": content for name, content in inside.items()})})
    rows = [(number, name) for number, name in list(NAMES.items())[:6]]
    roster = workbook(root / "作业/名单.xlsx", ["学号", "姓名"], *rows, ["2021007", HOSTILE])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        assert grade(root, "--roster", roster, "--lessons", "9,00") == 0
    return root


def test_the_gradebook_has_a_row_for_each_student_whether_or_not_they_handed_in(graded):
    sheet = openpyxl.load_workbook(graded / "成绩-gradebook.xlsx").active
    header, *rows = sheet.values
    assert header[:7] == ("student number", "full name", "lesson 00", "lesson 09", "total", "out of", "not handed in")
    assert [(row[0], *row[2:5], row[6]) for row in rows[:6]] == [
        ("2021001", None, 0, 0, "00"),
        ("2021002", None, 1, 1, "00"),
        ("2021003", None, None, 0, "00 09"),
        ("2021004", None, None, 0, "00 09"),
        ("2021005", None, 1, 1, "00"),
        ("0021006", None, 1, 1, "00"),
    ]
    assert [row[1] for row in rows[7:]] == ["全班.zip/作业2/王伟.ipynb", "全班.zip/作业2/=1+1.ipynb"]


def test_every_choice_that_was_made_for_the_teacher_is_said(graded):
    said = {}
    for row in rows_of(graded):
        said[row["student"]] = said.get(row["student"], "") + row["problems"].replace("Not handed in.", "")
    assert "the newest was graded: 2021005_孙七_作业2(1).zip/a.ipynb" in said["2021005 孙七"]
    assert "Only the older z.zip/a.ipynb passes why_offsets" in said["2021001 张三"]
    assert "any of 2021003 王伟, 2021004 王伟" in said["2021003 王伟"]
    assert "Its number is not 0021006" in said["0021006 李明"]
    assert "fits nobody" in said["全班.zip/作业2/=1+1.ipynb"]
    assert said["2021002 张三丰"] == ""


def test_the_report_shows_code_beside_its_verdict_as_text_and_needs_nothing_else(graded):
    page = BeautifulSoup((graded / "成绩-report.html").read_text(encoding="utf-8"), "html.parser")
    assert not page.select("img, script, link, [src]")
    (answer,) = [one for one in page.select(".answer") if HOSTILE in one.text]
    assert answer.select_one(".verdict").text.startswith("✓ why_offsets") and "\x1b" not in answer.text
    assert [link.text for link in page.select(".names")[1]("a")] == [
        "2021003 王伟",
        "2021004 王伟",
        f"2021007 {HOSTILE}",
    ]
    assert [bar.contents[0] for bar in page.select(".bars > div")[:2]] == ["1", "3"]


def test_a_workspace_gives_no_rows_for_its_blank_lessons_and_a_loose_module_is_no_student(tmp_path):
    blank = {f"{lesson}.ipynb": notebook(lesson, "1") for lesson in ("01", "02", "03")}
    loose = {
        "乙.ipynb": notebook("09", "from mine import LETTER", 'quiz("09.why_offsets", LETTER)'),
        "mine.py": b"LETTER = 'C'",
    }
    put(
        tmp_path, {"班.zip": zipped({"甲.zip": zipped({**blank, "09.ipynb": RIGHT}), "丙.zip": zipped(blank), **loose})}
    )
    assert grade(tmp_path, source="班.zip") == 0
    rows = [(row["student"], row["lesson"], row["score"], row["problems"]) for row in rows_of(tmp_path)]
    assert rows == [
        ("甲", "9", "1", ""),
        ("丙", "", "0", "No exercise was attempted in any of 3 lessons."),
        ("乙", "9", "1", ""),
    ]


def test_work_that_earns_nothing_is_never_passed_over_in_silence(tmp_path, capsys):
    reads = notebook("09", 'quiz("09.why_offsets", open("data/字母.txt").read())')
    forged = json.loads(WRONG)
    forged["cells"][0]["outputs"] = [{"output_type": "stream", "text": "✓ 09.why_offsets 通过"}]
    files = {"张三/a.ipynb": reads, "张三/data/字母.txt": b"C", "张三_00.rar": b"Rar!", "孙七.ipynb": UNTOUCHED}
    files |= {"李明.ipynb": json.dumps(forged).encode(), "李明_00.pdf": b"%PDF", "路人.ipynb": RIGHT}
    put(tmp_path / "作业", files)
    roster = workbook(tmp_path / "名单.xlsx", ["学号", "姓名"], [20211, "张三"], [20212, "孙七"], [20213, "李明"])
    assert grade(tmp_path, "--roster", roster, "--lessons", "00", "09") == 0
    rows = {(row["student"][-2:], row["lesson"]): row for row in rows_of(tmp_path)}
    assert rows["张三", "9"]["score"] == "1"
    assert "No notebook in 张三_00.rar" in rows["张三", "0"]["problems"]
    assert "No notebook in 李明_00.pdf" in rows["李明", "0"]["problems"]
    assert "the notebook shows a pass" in rows["李明", "9"]["problems"]
    assert "Nothing is attempted in 孙七.ipynb" in rows["孙七", "9"]["problems"]
    printed = capsys.readouterr().out
    assert "count for nobody: 1" in printed and "missed by 3 of 3" in printed
    page = BeautifulSoup((tmp_path / "成绩-report.html").read_text(encoding="utf-8"), "html.parser")
    assert [one.text for one in page.select(".names span")] == ["20211 张三 ⚠", "20212 孙七", "20213 李明 ⚠"]


def test_feedback_names_the_file_that_was_not_handed_in_rather_than_the_name_that_it_would_set(tmp_path):
    code = 'SEP = open("sep.txt").read()\ndef bert_input(ids, limit):\n    return [SEP]'
    put(tmp_path, {"作业/甲.ipynb": notebook("08", code)})
    assert grade(tmp_path) == 0
    assert "FileNotFoundError" in (tmp_path / "成绩-feedback/甲.txt").read_text(encoding="utf-8")


def test_a_second_run_replaces_the_reports_and_leaves_no_stale_feedback(tmp_path):
    put(tmp_path, {"作业/=A1.ipynb": UNTOUCHED})
    assert grade(tmp_path) == 0
    name = openpyxl.load_workbook(tmp_path / "成绩-gradebook.xlsx").active["B2"]
    assert (name.value, name.data_type) == ("=A1", "s")
    (tmp_path / "作业/=A1.ipynb").rename(tmp_path / "作业/乙.ipynb")
    assert grade(tmp_path) == 0
    assert [row["student"] for row in rows_of(tmp_path)] == ["乙"]
    assert [file.name for file in (tmp_path / "成绩-feedback").iterdir()] == ["乙.txt"]


@pytest.mark.parametrize("name", [".csv", "-summary.csv", "-gradebook.xlsx", "-report.html", "-feedback/a.txt"])
def test_a_report_that_the_teacher_has_added_to_stops_grading_before_it_begins(tmp_path, capsys, monkeypatch, name):
    put(tmp_path, {"作业/a.ipynb": UNTOUCHED})
    grade(tmp_path)
    file = tmp_path / f"成绩{name}"
    file.write_bytes(edited := file.read_bytes() + "平时分".encode())
    (tmp_path / "作业/a.ipynb").rename(tmp_path / "作业/b.ipynb")  # so the feedback is stale too
    monkeypatch.setattr("course_utils.cli.grading.grades.grade_all", lambda *args: pytest.fail("grading began"))
    assert grade(tmp_path) == 1
    assert f"{file} exists" in capsys.readouterr().err
    assert file.read_bytes() == edited


def test_a_lesson_that_does_not_exist_is_refused(tmp_path, capsys):
    assert grade(tmp_path, "--lessons", "2", "77") == 1
    assert "There is no lesson 77" in capsys.readouterr().err


@pytest.mark.parametrize(
    "text", ["=A1", " +1", "-2", "@SUM(A1)", "\t=A1", "＝A1", "007", "1-2", "1e5", "202400000000000001"]
)
def test_what_excel_would_run_or_alter_is_marked_as_text(text):
    assert as_text(text).startswith("'")
    assert as_text("20240101") + as_text("2024 张三") == "202401012024 张三"
