"""What labelling tools and published datasets write is read as they mean it."""

import json

import pytest

from course_utils import data
from course_utils.errors import CourseError

THREE = [("1862年", 5), ("欧阳明", 22), ("三十二米", 20)]
PASSAGE = "甲在北京，乙在上海。"


def labels(source):
    return [(*example.answers, example.start) for example in data.load_examples(source)]


def marked(start, end):
    return {"from_name": "label", "value": {"start": start, "end": end, "text": PASSAGE[start:end], "labels": ["A"]}}


def task(number, *annotations):
    return {"id": number, "data": {"text": PASSAGE, "question": "在哪？"}, "annotations": annotations}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("labelstudio-full.json", THREE),
        ("labelstudio.csv", THREE),
        ("doccano-spans.jsonl", THREE),
        ("haystack-table.csv", THREE),
        ("squad-lines.jsonl", THREE),
        ("cmrc-original.json", THREE[:1]),
        ("labelstudio-min-repeat.json", [("青山县", 24)]),
        ("hf_scalar.jsonl", [("北京", 2)]),
        ("columns.json", [("北京", 2), ("上海", 2)]),
        ("crlf.json", [("东村", 21)]),
        ("number_inside_year.csv", [("15", 10)]),
        ("percent_answers.xlsx", [("100%", 10), ("200%", 10)]),
        ("merged.xlsx", [("北京", 2), ("上海", 7)]),
        ("sheets_hidden.xlsx", [("北京", 2)]),
        ("no-answers.csv", [(-1,)] * 3),
    ],
)
def test_each_answer_lands_where_the_file_means(cases, name, expected):
    assert labels(cases / name) == expected


def test_a_load_says_which_columns_and_sheets_it_read(cases, capsys):
    data.load_examples(cases / "sheets_continued.xlsx")
    assert "read context=文章, question=问题, answer=答案. Sheets not read: Sheet1." in capsys.readouterr().err


def test_yes_and_no_are_left_out_and_counted(cases, capsys):
    examples = data.load_examples(cases / "cail2019.json")
    assert [(e.id, e.unanswerable) for e in examples] == [("1_1", False), ("1_4", True)]
    assert "yes or no: 2 (ids 1_2, 1_3)" in capsys.readouterr().err


def test_an_answer_in_several_parts_is_not_taken_for_one(cases):
    with pytest.raises(CourseError, match=r"several parts: 1 \(ids 1\)"):
        data.load_examples(cases / "cail2021-multispan.json")


def test_label_studios_cancelled_work_is_ignored_and_its_labellers_are_joined(saved, capsys):
    beijing, shanghai = {"result": [marked(2, 4)]}, {"result": [marked(7, 9)]}
    tasks = [
        task(1, {**beijing, "was_cancelled": True}, shanghai),
        task(2, beijing, shanghai),
        task(3),
        task(4, {"result": [marked(2, 4), marked(7, 9)]}),
    ]
    assert labels(saved("a.json", json.dumps(tasks))) == [("上海", 7), ("北京", "上海", 2), (-1,)]
    assert "several parts: 1 (ids 4)" in capsys.readouterr().err


@pytest.mark.parametrize(
    "content",
    [
        {"context": {"0": PASSAGE}, "question": {"0": "谁？"}, "answer": {"0": "上海"}},
        {"0": {"context": PASSAGE, "question": "谁？", "answer": "上海"}},
        {"columns": ["context", "question", "answer"], "index": [0], "data": [[PASSAGE, "谁？", "上海"]]},
        {"context": PASSAGE, "question": "谁？", "answers": {"text": ["上海"], "answer_starts": [7]}},
        {"data": {"context": [PASSAGE], "question": ["谁？"], "answer": ["上海"]}},
        [{"context": PASSAGE, "question": "谁？", "answer": "上海", "data": [1, 2]}],
        {"id": 1, "data": PASSAGE, "question": "谁？", "label": [[7, 9, "A"]]},
        {"text": PASSAGE, "question": "谁？", "entities": [{"start_offset": 7, "end_offset": 9}], "relations": []},
    ],
)
def test_other_json_layouts(saved, content):
    assert labels(saved("a.json", json.dumps(content))) == [("上海", 7)]


@pytest.mark.parametrize(
    "cell", ["['上海']", "{'text': array(['上海'], dtype=object), 'answer_start': array([7], dtype=int32)}"]
)
def test_a_list_that_python_printed_into_a_cell_is_read(saved, cell):
    assert labels(saved("a.csv", [("context", "question", "answers"), (PASSAGE, "谁？", cell)])) == [("上海", 7)]


@pytest.mark.parametrize(
    ("name", "row", "cause"),
    [
        ("a.csv", (PASSAGE, "谁？", '[{"text": "上'), "row 2: the answer begins like JSON"),
        ("a.json", ([PASSAGE, PASSAGE], "谁？", "上海"), "item 1: `context` is empty or is not a single value"),
        ("a.json", (PASSAGE, "谁？", [[7, 99, "A"]]), "7 to 99 lie outside"),
    ],
)
def test_a_list_never_becomes_text(saved, name, row, cause):
    with pytest.raises(CourseError, match=cause):
        data.load_examples(saved(name, [("context", "question", "answers"), row]))


def test_bare_offsets_after_an_emoji_need_their_unit(saved):
    file = saved("a.jsonl", [("text", "question", "label"), ("😀在北京。", "在哪？", [[3, 5, "A"]])])
    with pytest.raises(CourseError, match=r"'京。' if offsets count characters, and '北京'.*#offsets=utf16"):
        data.load_examples(file)
    assert labels(f"{file}#offsets=utf16") == [("北京", 2)]
    assert labels(f"{file}#offsets=characters") == [("京。", 3)]


def test_hugging_faces_empty_lists_mean_unanswerable_except_in_a_test_set(saved):
    header = ("context", "question", "answers")
    none, one = [(PASSAGE, "谁？", {"text": texts, "answer_start": []}) for texts in ([], ["甲"])]
    assert [e.unanswerable for e in data.load_examples(saved("a.jsonl", [header, none, one]))] == [True, False]
    assert [e.unanswerable for e in data.load_examples(saved("a.jsonl", [header, none, none]))] == [False, False]


def test_parquet_is_read_and_a_damaged_file_is_named(saved):
    from pyarrow import Table, parquet

    file = saved("a.parquet", "not Parquet")
    with pytest.raises(CourseError, match="damaged"):
        data.load_examples(file)
    row = {"context": PASSAGE, "question": "谁？", "answers": {"text": ["上海"], "answer_start": [7]}}
    parquet.write_table(Table.from_pylist([row]), file)
    assert labels(file) == [("上海", 7)]
