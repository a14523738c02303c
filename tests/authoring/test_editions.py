import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_utils.authoring import editions
from course_utils.authoring.__main__ import build_parser
from course_utils.cli import dispatch
from course_utils.study import lessons
from course_utils.study.notebooks import read_notebook, write_notebook

CHINESE = {"# Title": "# 标题", "See [more](../docs/more.md).": "见[更多](../docs/more.md)。", "## Summary": "## 小结"}
TITLE, LINK, SUMMARY = CHINESE


def author(*arguments):
    return dispatch(build_parser(), [str(argument) for argument in arguments])


def markdown(file):
    return [cell.source for cell in editions.prose(read_notebook(file))]


def test_every_english_lesson_has_a_chinese_one():
    english, chinese = ({file.name for file in lessons.edition_folder(lang).glob("*.ipynb")} for lang in ("en", "zh"))
    assert english and english == chinese


@pytest.mark.parametrize("file", sorted(lessons.edition_folder("zh").glob("*.ipynb")), ids=lambda file: file.stem)
def test_the_chinese_edition_has_the_english_code_and_current_prose(file):
    faults = editions.faults(read_notebook(lessons.edition_folder() / file.name), read_notebook(file), file.name[:2])
    assert not faults, "Run `python -m course_utils.authoring editions`, and see docs/publishing.md."


@pytest.fixture
def pair(ship, tmp_path):
    """Lesson 00 in English, and translated the way a translator does it."""
    english, text = ship("00_a", TITLE, ("x = 1",), LINK, "## Exercises", SUMMARY), tmp_path / "00.txt"
    assert author("exercises") == author("export", "00", text) == 0
    filled = re.sub(r"@@@ en \w+\n(.*)\n\n@@@ zh \w+\n", lambda m: m[0] + CHINESE[m[1]], text.read_text("utf-8"))
    text.write_bytes(filled.replace("\n", "\r\n").encode("gbk"))
    assert author("import", "00", text) == 0
    return english, english.parent / "zh" / english.name


def faults(pair):
    return editions.faults(*map(read_notebook, pair), "00")


def test_a_translation_gets_the_english_code_and_outputs_and_its_own_exercise_section(pair):
    english, chinese = map(read_notebook, pair)
    assert markdown(pair[1]) == ["# 标题", "见[更多](../../docs/more.md)。", "## 小结"]
    assert chinese.cells[1] == english.cells[1] and chinese.cells[3].source == "## 练习"
    assert [cell.id for cell in chinese.cells] == [cell.id for cell in english.cells] and len(chinese.cells) > 6
    before = pair[1].read_bytes()
    assert author("editions") == 0 and pair[1].read_bytes() == before


@pytest.mark.parametrize(
    ("index", "part", "value", "fault"),
    [(1, "source", "x = 2", "code"), (1, "outputs", [], "outputs"), (4, "source", "old prompt", "exercise section")],
)
def test_a_difference_is_found_and_a_refresh_mends_it(pair, index, part, value, fault):
    chinese = read_notebook(pair[1])
    chinese.cells[index][part] = value
    write_notebook(pair[1], chinese)
    assert fault in faults(pair)[0]
    assert author("editions") == 0 and not faults(pair)


def test_prose_follows_its_english_cell_whatever_the_ids_and_positions(pair, ship):
    ship("00_a", TITLE, SUMMARY, ("x = 2",), ("y = 3",), LINK)
    assert author("editions") == 0
    assert markdown(pair[1]) == ["# 标题", "## 小结", "见[更多](../../docs/more.md)。"]


def test_changed_english_stays_a_fault_until_its_chinese_is_revised_and_the_old_chinese_is_kept(pair, ship, tmp_path):
    ship("00_a", TITLE, ("x = 1",), "See less.", SUMMARY)
    assert "the English changed after its Chinese was written: See less." in faults(pair)
    text = tmp_path / "again.txt"
    assert (author("editions"), author("export", "00", text), author("import", "00", text)) == (1, 0, 1)
    assert "更多" in markdown(pair[1])[1]
    revised = text.read_text("utf-8").replace(" outdated\n见[更多](../docs/more.md)。", "\n少看。")
    text.write_text(revised, encoding="utf-8")
    assert author("import", "00", text) == 0 and markdown(pair[1]) == ["# 标题", "少看。", "## 小结"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("## 小结", "小结", "headings"),
        ("见[", "**张量（tensor）**见[", "stars"),
        ("@@@ zh ", "@@@ zh 0", "Export again"),
        ("@@@ zh", "@@@ cn", "should read"),
    ],
)
def test_a_faulty_text_file_is_refused_and_changes_nothing(pair, tmp_path, capsys, old, new, cause):
    text, before = tmp_path / "00.txt", pair[1].read_bytes()
    text.write_text(text.read_text("gbk").replace(old, new), encoding="utf-8")
    assert author("import", "00", text) == 1
    assert cause in capsys.readouterr().err and pair[1].read_bytes() == before


def test_export_never_overwrites_a_translation(pair, tmp_path):
    assert author("export", "00", tmp_path / "00.txt") == 1
    assert "小结" in (tmp_path / "00.txt").read_text("gbk")


@given(*[st.lists(st.sampled_from("abcdef"), unique=True)] * 2)
def test_no_chinese_is_lost_while_any_cell_waits_for_its_translation(now, before):
    matched = editions.match(now, [editions.Translation(key, key.upper()) for key in before])
    for key, item in zip(now, matched):
        assert (item == editions.Translation(key, key.upper())) == (key in before)
    if set(now) - set(before):
        assert sorted("".join(item.text for item in matched if item).replace("\n", "").lower()) == sorted(before)
