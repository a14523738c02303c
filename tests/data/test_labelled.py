"""Nothing becomes a class by accident, and an honest table is not refused."""

import json

import pytest
from openpyxl import load_workbook

from course_utils import data
from course_utils.errors import CourseError


def table(common, *last):
    return [("text", "label"), *[(f"第{n}条{label}", label) for label in common for n in range(6)], *last]


@pytest.mark.parametrize("name", ["total.xlsx", "join_bom.csv"])
def test_a_total_or_a_second_header_is_no_class(cases, name):
    assert data.load_texts(cases / name)[1] == ("0", "1")


@pytest.mark.parametrize("total", [("总计：", 12), ("Grand Total", 6), ("共12条", ""), ("平均", 0.5)])
def test_a_total_is_left_out_and_named(saved, capsys, total):
    assert len(data.load_texts(saved("a.csv", table([0, 1], total)))[0]) == 12
    assert "Rows for each label: 0 (6), 1 (6).\n" in (said := capsys.readouterr().err)
    assert "row 14: left out, since it is a total" in said


@pytest.mark.parametrize(
    ("common", "slip"),
    [
        (["好评", "差评"], "好平"),
        (["好评", "差评"], "号评"),
        (["好评", "差评"], "好評"),
        (["好评", "差评"], "1"),
        (["好评", "差评"], "好评#差评"),
        (["positive", "negative"], "postive"),
        (["好评", "差评"], "好品"),
        (["好评", "差评"], "好"),
        (["好评", "差评"], "好评差评"),
        (["好评", "差评"], "？"),
        (["是", "否"], "-"),
        (["good", "bad"], "godo"),
        ([0, 1], "11"),
        ([0, 1], "l"),
    ],
)
def test_a_slip_is_refused_with_its_row_and_can_be_kept(saved, common, slip):
    file = saved("a.csv", table(common, ("床很软", slip)))
    with pytest.raises(CourseError, match=f"row 14: the label '{slip}'.*#keep=all"):
        data.load_texts(file)
    assert slip in data.load_texts(f"{file}#keep=all")[1]


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        (["好评", "差评"], "中评"),
        (["好评", "中评"], "差评"),
        (["五星", "三星"], "一星"),
        (["非常满意", "一般"], "非常不满意"),
        (["A", "B"], "A+"),
        (["体育", "财经"], "教育"),
        (["满意", "一般"], "不满意"),
        (["relevant", "spam"], "irrelevant"),
        (["class1", "class2"], "class3"),
        ([0, 1], 2),
        ([1, 2], 5),
        ([0, 1], -1),
    ],
)
def test_a_rare_class_and_a_text_that_says_total_are_kept(saved, common, rare):
    rows, names = data.load_texts(saved("a.csv", table(common, ("还行", rare), ("合计", common[0]))))
    assert (len(rows), len(names)) == (14, 3)


@pytest.mark.parametrize(
    "counts",
    [{"好评": 200, "差评": 6}, {"山西": 100, "陕西": 30}, {"权利": 50, "权力": 6}, {"1.1": 6, "1.10": 6, "1.2": 6}],
)
def test_uneven_and_similar_classes_are_kept_apart(saved, counts):
    rows = [(f"第{n}条{label}", label) for label, count in counts.items() for n in range(count)]
    assert set(data.load_texts(saved("a.csv", [("text", "label"), *rows]))[1]) == set(counts)


@pytest.mark.parametrize(
    "header",
    ["text label label2", "text label label.1", "文本 标签 复核标签", "问题 标签 相似问题", "query label passage"],
)
def test_a_second_label_or_text_under_another_name_needs_a_choice(saved, header):
    text, label, other = header.split()
    file = saved("a.csv", [(text, label, other), ("甲", 0, 1), ("乙", 1, 0)])
    with pytest.raises(CourseError, match=f"{other} could be the column"):
        data.load_texts(file)
    assert [row.label for row in data.load_texts(f"{file}#text={text}#label={label}")[0]] == [0, 1]


def test_a_labels_name_beside_its_number_needs_no_choice(saved):
    file = saved("a.csv", [("text", "label", "label_text", "text_id"), ("甲", 0, "差", 1), ("乙", 1, "好", 2)])
    assert data.load_texts(file)[1] == ("0", "1")


def test_the_second_row_of_a_merged_header_names_the_columns(saved):
    file = saved("a.xlsx", [("文本", "标签"), (None, "初标", "复核"), ("甲", "好", "差"), ("乙", "差", "好")])
    book = load_workbook(file)
    book.active.merge_cells("A1:A2")
    book.active.merge_cells("B1:C1")
    book.save(file)
    with pytest.raises(CourseError, match="#text=HEADER#label=HEADER"):
        data.load_texts(file)
    assert data.load_texts(f"{file}#label=复核") == (
        [data.LabelledText("甲", 1), data.LabelledText("乙", 0)],
        ("好", "差"),
    )


def test_the_stray_case_is_refused(cases):
    with pytest.raises(CourseError, match="row 14: the label '好平'"):
        data.lesson_texts(cases / "stray.csv")


def test_two_label_columns_need_a_choice(cases, capsys):
    with pytest.raises(CourseError, match=r"category, 情感 could be the column `label`.*csv#label=情感"):
        data.load_texts(cases / "cat_sent3.csv")
    assert data.load_texts(f"{cases / 'cat_sent3.csv'}#label=情感")[1] == ("好评", "差评")
    assert "read text=评论, label=情感. Columns not used: category." in capsys.readouterr().err


def test_two_texts_are_a_known_pair_or_need_a_choice_which_a_lesson_takes_too(cases, saved):
    assert data.load_texts(cases / "question_text.csv")[0][0] == data.LabelledText("谁来了？", 1, "小王来了。")
    file = saved("a.csv", [("query", "text", "label"), *[("问", f"第{n}句", n % 2) for n in range(10)]])
    with pytest.raises(CourseError, match="#text=query#pair=text"):
        data.lesson_pairs(file)
    assert len(data.lesson_pairs(f"{file}#text=query#pair=text").train) == 8


def test_the_classes_of_doccano_and_label_studio_are_taken_out_of_their_lists(saved):
    assert data.load_texts(saved("a.jsonl", [("text", "label"), ("甲", ["好"]), ("乙", ["差"])]))[1] == ("好", "差")
    results = [[{"from_name": "sentiment", "value": {"choices": [label]}}] for label in "好差"]
    tasks = [{"id": n, "data": {"text": f"{n}"}, "annotations": [{"result": r}]} for n, r in enumerate(results)]
    assert data.load_texts(saved("a.json", json.dumps(tasks)))[1] == ("好", "差")
    with pytest.raises(CourseError, match=r"row 14: `label` .* not a single value"):
        data.load_texts(saved("a.csv", table("好差", ("丙", "['好', '差']"))))
