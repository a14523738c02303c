"""How a text is cut into passages, how one is chosen, and what the model is shown of it."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_utils import data, qa
from course_utils.data import Document
from course_utils.data.plain import plain_text
from course_utils.errors import CourseError
from course_utils.qa import library
from course_utils.qa.answers import whole_address
from course_utils.qa.excerpts import make_excerpt

PIECES = [
    "\n",
    "\n",
    "\n\n",
    "# ",
    "第一章 ",
    "- ",
    " | ",
    "|",
    "\n|-|-|\n",
    "\t",
    " ",
    "。",
    "，",
    "：",
    "北京",
    "⼯",
    "１",
    "a",
    "**",
    "河" * 21,
]
texts = st.lists(st.sampled_from(PIECES), max_size=60).map(lambda pieces: "".join(pieces) + "京")
TOKENIZER = qa.Tokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *"北京河。，：是；"])


def excerpts(text):
    found = qa.Library([Document(text)]).passages
    return ["".join(make_excerpt(*pair).text.split()) for pair in found]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("甲桥\n它在东。它很长。\n\n乙桥\n它在西。它很短。", ["甲桥：它在东。它很长。", "乙桥：它在西。它很短。"]),
        ("甲桥在东。它很长。\n乙桥在西。它很短。", ["甲桥在东。它很长。", "乙桥在西。它很短。"]),
        ("甲桥在东。桥很长。\n\n它建于清代。桥很旧。", ["甲桥在东。桥很长。它建于清代。桥很旧。"]),
        ("八点开门。\n每人可借五本。", ["八点开门。每人可借五本。"]),
        ("# 桥\n## 甲\n**很长**。\n## 乙\n很短。", ["桥：甲：很长。", "桥：乙：很短。"]),
        ("桥\n===\n\n甲\n---\n很长。\n\n乙\n---\n很短。", ["桥：甲：很长。", "桥：乙：很短。"]),
        ("很长。\n---\n\n- 护照\n---\n\n很短。", ["很长。", "护照", "很短。"]),
        ("要带：\n\n- 护照\n- 照片\n\n不要迟到。", ["要带：护照；照片", "不要迟到。"]),
        ("能退吗？\n\n七天内能退。\n\n包邮吗？\n\n包邮。", ["能退吗？七天内能退。", "包邮吗？包邮。"]),
        ("**能退吗？**\n\n七天内能退。", ["能退吗？七天内能退。"]),
        ("## 折旧 ##\n\n日期是~~12日~~19日。", ["折旧：日期是19日。"]),
        ("甲 10:04\n几点到\n\n乙 10:05\n八点", ["甲10:04；几点到；乙10:05；八点"]),
        ("【经验】提取，踩坑\n\n很快。\n\n很慢。", ["【经验】提取，踩坑：很快。", "【经验】提取，踩坑：很慢。"]),
        ("|申请人|甲|部门|销售|\n|代理人|乙|事由|探亲|", ["申请人：甲。部门：销售。代理人：乙。事由：探亲。"]),
        ("|姓名|部门|职务|电话|\n|甲|销售|负责人|无|", ["姓名是甲，部门是销售，职务是负责人，电话是无。"]),
        ("姓名：张三\n电话：123", ["姓名：张三；电话：123"]),
        ("第一章 总则\n第二章 休假\n年假十天。", ["第一章总则", "第二章休假：年假十天。"]),
        ("```\n# 注释\n```\n\n正文。", ["注释；", "正文。"]),
        ("|名|价|重|\n|-|-|-|\n|甲|5元||\n|乙|6元|2克|", ["名是甲，价是5元。", "名是乙，价是6元，重是2克。"]),
        ("|名|价|\n|-|-|\n|甲|5元|", ["名是甲，价是5元。"]),
        ("|姓名|张三|\n|年龄|30|", ["姓名：张三。年龄：30。"]),
        ("名\t价\t重\n甲\t5元\t1克", ["名是甲，价是5元，重是1克。"]),
        ("放假通知\n\n各位注意。\n\n一、时间\n\n共7天。", ["放假通知：各位注意。", "放假通知：一、时间：共7天。"]),
        ("|甲|5元|\n第四条 争议\n提交仲裁。", ["甲：5元。", "第四条争议：提交仲裁。"]),
        ("|主席|甲|成立|2013年|\n|地点|东侧|会费|10元|", ["主席：甲。成立：2013年。地点：东侧。会费：10元。"]),
        ("|名|价|重|\n|甲|5|1|\n|名|价|重|\n|乙|6|2|", ["名是甲，价是5，重是1。", "名是乙，价是6，重是2。"]),
        ("- 1993年 开业\n- 2008年 搬迁", ["1993年开业；2008年搬迁"]),
        ("目录\n名 价 重\n甲 5元 1克", ["目录：名是甲，价是5元，重是1克。"]),
    ],
)
def test_the_model_is_shown_one_subject_at_a_time_as_prose(text, expected):
    assert excerpts(text) == expected


@pytest.mark.parametrize(
    ("lines", "joined"),
    [
        (["住宿标准为每晚五百元，在其他城市为每晚36", "0元。出差结束后，应当交回发票。"], "每晚360元"),
        (["The canal was dug in the", "spring, and it links the", "two rivers. It is long."], "the spring"),
        (["一、应当提前向主管说明原因，并且留下记录", "二、应当交回发票，不得拖延。"], "记录\n二"),
        (["合同期限：三年，自2025年3月3日起", "试用期：四个月，月薪6800元"], "日起\n试用期"),
        (["出租方（甲方）：恒泰物流园有限公司。", "承租方（乙方）：环保设备有限公司。"], "。\n承租方"),
        (["自开具发票之日起计算。服务热线为400-", "555-0186，每天都有人接听。"], "400-555"),
        (["08:48 车队出发接亲，头车司机是表哥", "10:20 在公园拍外景，随后去酒店"], "表哥\n10:20"),
    ],
)
def test_a_line_is_joined_to_the_next_only_if_it_was_wrapped(lines, joined):
    text = "\n".join(lines)
    assert joined in Document(text).shown(0, len(text))


@pytest.mark.parametrize("width", [15, 22, 40])
def test_wrapping_at_any_width_leaves_nearly_no_line_end_inside_a_sentence(width):
    passages = dict.fromkeys(example.context for example in data.load_examples("sample:dev"))
    wrapped = "\n".join(text[at : at + width] for text in passages for at in range(0, len(text), width))
    assert len(re.findall("[^。]\n", plain_text(wrapped))) <= 0.01 * wrapped.count("\n")


@given(texts)
def test_every_word_is_in_a_passage_or_a_heading_of_one(text):
    assert len(plain_text(text)) == len(text)
    covered = set()
    for _, passage in qa.Library([Document(text)]).passages:
        for part in filter(None, [(passage.start, passage.end), passage.header, *passage.headings]):
            covered.update(range(*part))
    assert {at for at, character in enumerate(text) if character.isalnum()} <= covered


@given(texts, st.booleans(), st.sampled_from([0, 21]), st.integers(0, 99))
def test_any_logits_give_exact_slices_that_do_not_overlap(text, packed, glance, seed):
    rng = np.random.default_rng(seed)
    reading = qa.Reading(32, packed, glance=glance)
    reader = qa.Reader(lambda ids, types: tuple(rng.normal(size=(2, *ids.shape))), TOKENIZER, reading)
    answers = sorted(reader.top_answers(text, "北京", 3), key=lambda answer: answer.start)
    assert answers and all(a.text == text[a.start : a.end] == a.text.strip() != "" for a in answers)
    assert all(a.text in a.sentence and text[a.sentence_start :].startswith(a.sentence) for a in answers)
    assert all(a.end <= b.start for a, b in zip(answers, answers[1:]))


def test_the_index_gives_bm25():
    passages = ["北京北京河。", "河河。", "南京。"]
    bags = [library.terms(passage).tolist() for passage in passages]
    expected = np.zeros(3)
    for term in library.terms("北京").tolist():
        holders = sum(term in bag for bag in bags)
        for number, bag in enumerate(bags):
            damping = 1.2 * (0.25 + 0.75 * len(bag) / np.mean([len(bag) for bag in bags]))
            rarity = np.log(1 + (3.5 - holders) / (holders + 0.5))
            expected[number] += rarity * bag.count(term) * 2.2 / (bag.count(term) + damping)
    np.testing.assert_allclose(library.Index(((passage, []) for passage in passages), 3).scores("北京"), expected)


def test_a_files_name_helps_to_find_its_passage():
    found = qa.Library([Document("它建于1862年。", "青石桥.txt"), Document("它建于1907年。", "白鹭桥.txt")])
    assert next(found.ranked("白鹭桥建于哪一年？"))[0].file == "白鹭桥.txt"


@pytest.mark.parametrize("question", ["图书馆几点开门？", "圖書館幾點開門？"])
@pytest.mark.parametrize("wanted", ["图书馆八点开门。", "圖書館八點開門。"])
def test_a_passage_is_found_in_either_script(question, wanted):
    found = qa.Library([Document("食堂几点开门？七点。"), Document("食堂幾點開門？七點。"), Document(wanted)])
    assert next(found.ranked(question))[0].text == wanted


def test_a_second_question_does_not_index_the_text_again(monkeypatch):
    reader, text = qa.Reader(lambda ids, types: (types, types), TOKENIZER), "北京。河。\n" * 500
    reader.ask(text, "北")
    indexed, terms = [], library.terms
    monkeypatch.setattr(library, "terms", lambda text: indexed.append(text) or terms(text))
    reader.ask(text, "京")
    assert indexed == ["京"]


def test_documents_may_be_asked_without_a_library_but_a_path_is_not_taken_for_one(tmp_path):
    reader, document = qa.Reader(lambda ids, types: (types, types), TOKENIZER), Document("北京。")
    assert reader.ask(document, "北") == reader.ask([document], "北") == reader.ask("北京。", "北")
    assert [answer.text for answer in reader.top_answers("北。", "北", 3)] == ["北"]
    for mistake in (lambda: reader.ask(tmp_path, "北"), lambda: qa.Library("docs")):
        with pytest.raises(CourseError, match="read_documents"):
            mistake()


@pytest.mark.parametrize(
    ("text", "part", "whole"),
    [
        ("地址填vpn.example.org，再登录。", "example.org", "vpn.example.org"),
        ("写信给 li.na@example.org。", "na@example", "li.na@example.org"),
        ("网关是192.168.1.1。", "192.168", "192.168.1.1"),
        ("1.example.org是首页", "example.org", "example.org"),
        ("It ended.Then came 3.5 days.", "Then", "Then"),
    ],
)
def test_an_answer_never_holds_a_part_of_an_address(text, part, whole):
    start = text.index(part)
    assert text[slice(*whole_address(text, start, start + len(part)))] == whole


def test_a_title_that_all_passages_share_does_not_favour_the_short_ones():
    rows = "\n".join(f"| 指标{number} | {number} | {number} |" for number in range(9))
    paragraph = "不要放在会结冰的场所，背面与墙留出十五厘米，插座须接地。"
    text = f"# 净水机\n\n| 项目 | 甲 | 乙 |\n|---|---|---|\n{rows}\n\n{paragraph}"
    library = qa.Library([data.Document(text, "净水机.md"), data.Document("放假。\n\n" * 30, "通知.md")])
    document, passage, _fit = next(library.ranked("净水机要离墙多远"))
    assert "十五厘米" in document.text[passage.start : passage.end]


def test_the_bullets_that_word_leaves_in_a_pdf_are_bullets():
    assert data.Document("\uf0b7 接地\n\uf06c 断电").plain == "• 接地\n• 断电"
