"""An answer is found where its file means it, and never inside a number or a Latin word."""

import datetime
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from course_utils import data
from course_utils.data.answers import occurrences

HEADER = ("context", "question", "answer", "answer_start")


@pytest.mark.parametrize(
    ("marked", "answer"),
    [
        ("２０１５年招了|１５人", "15"),
        ("3.15米和15.5米，还有|15米", "15"),
        ("1,500人里的|500人", "500"),
        ("最低-5度，最高|5度", "5度"),
        ("长3米-|5米", "5米"),
        ("B2型有|2个", "2"),
        ("A category of |cat", "cat"),
        ("二十五人中的|五人", "五人"),
        ("|张三十分高兴", "张三"),
        ("全长|5km", "5"),
        ("2010年是|100%", "1"),
        ("有100，|200两种", "200"),
        ("过敏史：|无。", "无"),
        ("8:30来了|30人", "30"),
        ("1/2的人有|2个", "2"),
        ("他在|北京工作。", "北京。"),
    ],
)
def test_part_of_a_number_or_word_is_passed_over(saved, marked, answer):
    (example,) = data.load_examples(saved("a.csv", [HEADER, (marked.replace("|", ""), "多少？", answer)]))
    assert example.start == marked.index("|")


def test_an_offset_into_a_number_is_believed_only_if_the_answer_is_nowhere_else(saved):
    rows = [("2015年招了15人", "几人？", "15", 2), ("GDP100亿", "多少？", "100亿", 3)]
    assert [e.start for e in data.load_examples(saved("a.json", [HEADER, *rows]))] == [7, 3]


@pytest.mark.parametrize("header", ["answer_start", "start_position", "answers.answer_start"])
def test_a_start_that_counts_from_one_is_not_taken_for_bytes(saved, header):
    rows = [("甲在北京，乙在北京。", "哪里？", "北京", 8), ("甲乙在北京，丙住在北京。", "哪里？", "北京", 10)]
    assert [e.start for e in data.load_examples(saved("a.csv", [(*HEADER[:3], header), *rows]))] == [7, 9]


def test_a_typed_none_or_can_is_not_looked_up_in_the_passage(saved):
    rows = [("我们无意见，但不可以退。", "经理是谁？", "无"), ("我们无意见，但不可以退。", "可以退吗？", "可以")]
    (example,) = data.load_examples(saved("a.csv", [HEADER, *rows]))
    assert example.unanswerable


def test_the_question_chooses_between_two_places_and_that_is_said(saved, capsys):
    rows = [("甲桥在东村，乙桥在东村。丙桥也在东村。", f"{name}桥在哪里？", "东村") for name in "甲乙丙"]
    assert [e.start for e in data.load_examples(saved("a.csv", [HEADER, *rows]))] == [3, 9, 16]
    assert "the question decided: 3 (ids 1, 2, 3)" in capsys.readouterr().err


def test_a_yes_is_an_answer_only_where_its_offset_points_at_it(saved):
    rows = [("他是学生，答：是", "他是学生吗？", "是", start) for start in (7, None)]
    assert [e.start for e in data.load_examples(saved("a.csv", [HEADER, *rows]))] == [7]


@given(st.text("12a.好 ", max_size=12), st.text("12a", min_size=1, max_size=2))
def test_a_match_never_ends_inside_a_number_or_word(context, answer):
    inside = {at for m in re.finditer(r"a[a\d]*|\d+(\.\d+)?", context) for at in range(m.start() + 1, m.end())}
    for at in occurrences(context, answer):
        assert context.startswith(answer, at)
        assert not {at, at + len(answer)} & inside


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None, derandomize=True)
@given(
    pieces=st.lists(st.sampled_from(["东村", "\r\n", "\n", " ", "😀", "在", '"', ","]), max_size=12),
    padding=st.sampled_from(["", " ", "\r\n"]),
    name=st.sampled_from(["a.csv", "a.json", "a.jsonl"]),
)
def test_an_offset_stays_true_through_every_clean_up(saved, pieces, padding, name):
    before = "".join(pieces)
    row = (f"{before}{padding}东村东村东村", "哪里？", f"{padding}东村", len(before))
    (example,) = data.load_examples(saved(name, [HEADER, row]))
    assert example.context[example.start :] == "东村东村东村"


@pytest.mark.parametrize("count", [lambda text: len(text.encode("utf-16-le")) // 2, lambda text: len(text.encode())])
def test_offsets_in_utf16_units_or_bytes_are_recognised(saved, count):
    before = "😀😀😀😀😀甲在"
    (example,) = data.load_examples(
        saved("a.json", [HEADER, (f"{before}东村，乙在东村", "甲在哪？", "东村", count(before))])
    )
    assert example.start == len(before)


@pytest.mark.parametrize(
    ("value", "code", "typed"),
    [
        (0.125, "0.0%", "12.5%"),
        (0.125, "0.00%", "12.5%"),
        (0.125, "0%", "12.5%"),
        (1, "0%", "１００％"),
        (1200, '"¥"#,##0.00', "¥1,200.00"),
        (1200, "[$$-409]#,##0_);[Red](#,##0)", "$1,200"),
        (1200, '_ "¥"* #,##0.00_ ', "1200"),
        (-3.5, "0.00;(0.00)", "(3.50)"),
        (-3.5, "0.00", "-3.50"),
        (15, '0"人"', "15人"),
        (15, "General\\米", "15米"),
        (21, "000000", "000021"),
        (0.75, "# ?/?", "3/4"),
        (13800138000, "0.00E+00", "13800138000"),
        (datetime.datetime(2014, 6, 2), 'm"月"d"日";@', "6月2日"),
        (datetime.datetime(2014, 6, 2), "mm-dd-yy", "2014年6月2日"),
        (datetime.datetime(2014, 6, 2), "[$-409]mmmm\\ d\\,\\ yyyy", "June 2, 2014"),
        (datetime.datetime(2009, 3, 1), "mmm-yy", "2009年3月"),
        (datetime.time(8, 5), "h:mm", "8:05"),
    ],
)
def test_a_formatted_cell_is_the_answer_that_was_typed(tmp_path, value, code, typed):
    book = Workbook()
    book.active.append(HEADER)
    book.active.append((f"第1期记为{typed}。", "多少？", value))
    book.active["C2"].number_format = code
    book.save(tmp_path / "a.xlsx")
    (example,) = data.load_examples(tmp_path / "a.xlsx")
    assert (example.answers, example.start) == ((typed,), 5)


def test_chinese_excels_own_date_format_is_known_by_its_number(tmp_path):
    book = Workbook()
    book.active.append(HEADER)
    book.active.append(("2014年6月22日通车", "哪天？", 41812))
    book.active["C2"].number_format = "0"
    book.active["C2"]._style.numFmtId = 31
    book.save(tmp_path / "a.xlsx")
    assert data.load_examples(tmp_path / "a.xlsx")[0].answers == ("2014年6月22日",)
