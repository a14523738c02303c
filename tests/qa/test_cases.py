"""The shipped reader on documents as people have them. The files in cases/ are model-written."""

from pathlib import Path

import pytest

from course_utils import data, load_reader, qa

CASES = Path(__file__).parent / "cases"
INVOICES = "出差结束后应当把发票交到哪里？"


@pytest.fixture(scope="module")
def reader():
    return load_reader()


def library(name):
    return qa.Library(data.read_documents(CASES / name))


@pytest.mark.parametrize(
    ("name", "question", "expected", "heading"),
    [
        ("ask_three_notes.txt", "白鹭桥建于哪一年？", "1907年", "白鹭桥"),
        ("ask_three_notes.txt", "望江桥建于哪一年？", "1958年", "望江桥"),
        ("ask_kangxi.txt", INVOICES, "财务共享服务中⼼", "第四章 差旅与报销"),
        ("ask_table.md", "青鸟B2的价格是多少？", "1899元", None),
        ("ask_table.md", "青鸟C3的续航是多久？", "26小时", None),
        ("ask_table.md", "青鸟A1的重量是多少？", "180克", None),
        (".", "望江桥建于哪一年？", "1958年", "望江桥"),
    ],
)
def test_the_answer_comes_from_the_right_place(reader, name, question, expected, heading):
    answer = reader.ask(library(name), question)
    assert (answer.text, answer.heading, answer.doubtful) == (expected, heading, False)
    assert data.read_document(answer.file).text[answer.start : answer.end] == expected


def test_wrapped_lines_and_radicals_change_nothing(reader):
    clean, wrapped, radicals = (
        reader.ask(library(f"ask_{name}.txt"), INVOICES) for name in ("no_answer", "wrapped", "kangxi")
    )
    assert clean.score == wrapped.score == radicals.score
    assert wrapped.sentence.replace("\n", "") == clean.sentence and clean.sentence.startswith("出差结束后")


def test_a_question_on_what_the_text_never_mentions_is_doubted(reader):
    assert reader.ask(library("ask_no_answer.txt"), "总经理是谁？").doubtful
    assert reader.ask(library("ask_no_answer.txt"), "上海研发中心是哪一年成立的？").doubtful
    assert not reader.ask(library("ask_no_answer.txt"), "创始人是谁？").doubtful


def test_two_answers_are_both_among_the_best(reader):
    answers = reader.top_answers(library("ask_two_answers.txt"), "一等奖获得者有谁？", 3)
    assert {"林小川", "何雨桐"} <= {answer.text for answer in answers}
