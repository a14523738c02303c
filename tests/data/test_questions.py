"""Questions are read from any of the user's formats, and each answer is found in its passage."""

import datetime
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_utils import data
from course_utils.errors import CourseError

FORMATS = ["a.csv", "a.tsv", "a.xlsx", "a.json", "a.jsonl"]
HEADER = ("context", "question", "answer", "answer_start")
TWICE = "甲说北京，乙也说北京"


def squad(*questions):
    return json.dumps({"data": [{"paragraphs": [{"id": "p", "context": TWICE, "qas": questions}]}]})


@pytest.mark.parametrize("name", FORMATS)
def test_a_wrong_or_missing_start_is_repaired_to_the_nearest_match_and_marked(saved, name):
    starts = (8, 9, -1, None, "NaN", 999)
    examples = data.load_examples(saved(name, [HEADER, *[(TWICE, "哪里？", "北京", start) for start in starts]]))
    assert [e.start for e in examples] == [8, 8, 2, 2, 2, 8]
    assert [e.repaired for e in examples] == [False, True, True, True, True, True]
    assert {TWICE[e.start : e.end] for e in examples} == {"北京"}


def test_squad_json_is_repaired_too_and_keeps_its_ids_and_further_answers(saved):
    answers = [{"text": "上海", "answer_start": 0}, {"text": " 北京", "answer_start": 8}]
    file = saved("a.json", squad({"id": "x", "question": "哪里？", "answers": answers}), "utf-8-sig")
    assert data.load_examples(file) == [data.Example("x", TWICE, "哪里？", ("北京", "上海"), 8, True)]


def test_hugging_faces_export_is_json_lines_with_two_lists(saved):
    line = json.dumps({"context": TWICE, "question": "哪里？", "answers": {"text": ["北京"], "answer_start": [8]}})
    assert [e.start for e in data.load_examples(saved("a.json", f"{line}\n{line}\n"))] == [8, 8]


@given(st.text("甲乙", max_size=12), st.text("甲乙", min_size=1, max_size=3), st.integers(-1, 15))
def test_no_match_is_nearer_than_the_nearest(context, answer, start):
    matches = [at for at in range(len(context)) if context.startswith(answer, at)]
    assert data.nearest_match(context, answer, start) == min(matches, key=lambda at: abs(at - start), default=-1)


@pytest.mark.parametrize("name", FORMATS)
def test_a_number_is_an_answer_like_any_other(saved, name):
    rows = [("2014年建成，长1.5公里，事故0起", "多少？", answer) for answer in (2014, 2014.0, 1.5, 0)]
    examples = data.load_examples(saved(name, [("文章", "问题", "答案"), *rows]))
    assert [e.context[e.start : e.end] for e in examples] == ["2014", "2014", "1.5", "0"]


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        (datetime.datetime(2014, 6, 22), "2014年6月22日"),
        ("2014/6/22", "2014年6月22日"),
        (datetime.datetime(2009, 3, 1), "2009年3月"),
        (0.57, "57%"),
        (1800, "1,800"),
    ],
)
def test_an_answer_that_excel_rewrote_gets_the_passages_spelling_back(saved, stored, typed):
    context = "2009年3月开工，2014年6月22日通车，全长1,800米，57%在水上。"
    (example,) = data.load_examples(saved("a.xlsx", [HEADER, (context, "多少？", stored)]))
    assert example.answers == (typed,)
    assert example.start == context.index(typed)


@pytest.mark.parametrize("answer", ["上海", "", "06/07/2014", "0.5"])
def test_an_answer_that_is_absent_or_ambiguous_is_not_guessed(saved, answer):
    (example,) = data.load_examples(saved("a.csv", [HEADER, ("2014年6月7日，50%或50.0%", "多少？", answer)]))
    assert (example.start, example.end, example.repaired) == (-1, -1, False)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", [HEADER], "holds no questions"),
        ("a.xlsx", [HEADER, (TWICE, "谁？", "甲"), (None, "哪里？", "北京")], "row 3: `context` is empty"),
        ("a.csv", [HEADER, (TWICE, " ", "甲")], "row 2: `question` is empty"),
        ("a.csv", [HEADER, (TWICE, "谁？", "甲", "开头")], "'开头', is not a number"),
        ("a.json", squad(*[{"id": "x", "question": q} for q in "谁哪"]), "1.2: another question has the id 'x'"),
        ("a.json", squad({"question": "谁？", "answers": [{"answer_start": 0}]}), 'has no "text"'),
        ("a.json", '{"columns": ["a"], "data": [1]}', "item 1: expected an object"),
        ("a.json", "[1, 2]", "item 1: expected an object"),
        ("a.json", '{"data": [\n', "line 2: not valid JSON"),
    ],
)
def test_a_mistake_in_the_file_is_named(saved, name, content, cause):
    with pytest.raises(CourseError, match=cause):
        data.load_examples(saved(name, content))


@pytest.mark.parametrize(
    ("source", "cause"),
    [("cmrc2018", "cmrc2018:dev"), ("sample:test", "two splits"), ("lcqmc:dev", "not a reading"), ("x.csv", "no file")],
)
def test_a_wrong_name_says_what_is_right(source, cause):
    with pytest.raises(CourseError, match=cause):
        data.load_examples(source)


def test_the_bundled_sample_is_split_by_passage_and_needs_no_repair():
    train, dev = data.load_examples("sample:train"), data.load_examples("sample:dev")
    assert (len(train), len(dev)) == (224, 96)
    assert [len({e.context for e in part}) for part in (train, dev, train + dev)] == [56, 24, 80]
    assert all(e.context[e.start : e.end] == e.answers[0] and not e.repaired for e in train + dev)


def test_a_draw_is_seeded_and_keeps_the_order():
    examples = data.load_examples("sample:dev")
    drawn = data.draw(examples, 10)
    assert drawn == data.draw(examples, 10) != data.draw(examples, 10, seed=1)
    assert drawn == [e for e in examples if e in drawn]
    assert data.draw(examples, 1000) == examples


def test_a_lesson_holds_out_whole_passages_of_the_users_file_and_tells_of_absent_answers(saved, capsys):
    file = saved("a.csv", [HEADER, *[(f"第{n}篇", "哪篇？", answer) for n in range(10) for answer in (n, "末篇")]])
    train, dev = data.lesson_examples("train", file), data.lesson_examples("dev", file)
    assert (len(train), len(dev)) == (16, 4)
    assert not {e.context for e in train} & {e.context for e in dev}
    assert "The answer is not in the passage: 10 (ids 2, 4, 6, 8, 10)" in capsys.readouterr().err


@pytest.mark.real_data
def test_all_of_cmrc_loads_with_each_first_answer_in_place():
    for split, count in (("train", 10_142), ("dev", 3_219)):
        examples = data.load_examples(f"cmrc2018:{split}")
        assert len(examples) == count
        assert all(e.context[e.start : e.end] == e.answers[0] for e in examples if e.start >= 0)


def test_ids_that_repeat_can_be_ignored(saved):
    file = saved("a.csv", [("id", *HEADER), (7, TWICE, "谁？", "甲"), (7, TWICE, "还有谁？", "乙")])
    assert [example.id for example in data.load_examples(f"{file}#id=")] == ["1", "2"]
