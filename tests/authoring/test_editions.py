import pytest
from babel.messages import pofile
from hypothesis import given
from hypothesis import strategies as st

from course_utils.authoring import catalogue, code_texts, diagrams, editions
from course_utils.authoring.__main__ import build_parser
from course_utils.authoring.drawing import Canvas
from course_utils.cli import dispatch
from course_utils.errors import CourseError
from course_utils.study import lessons
from course_utils.study.notebooks import read_notebook, write_notebook

CODE = 'x = load("train")  # the rows\nprint(f"{x} rows in {x + 1} files", "loss")'
CHINESE = {
    "# Title": "# 标题",
    "See [more](../data/more.md).": "见[更多](../data/more.md)。",
    "## Summary": "## 小结",
    "# the rows": "# 各行",
    'f"{x} rows in {x + 1} files"': 'f"{x + 1} 个文件，{x} 行"',
    '"loss"': '"损失"',
    "a box": "方框",
}
TITLE, LINK, SUMMARY, *_ = CHINESE
SHIPPED = pytest.mark.parametrize("number", lessons.lesson_files())


@SHIPPED
def test_the_editions_are_equal_but_for_prose_strings_and_comments(number):
    assert list(editions.faults(lessons.lesson_file(number))) == [], "See docs/publishing.md."


@SHIPPED
def test_the_stored_diagrams_are_those_that_their_sources_draw(number):
    pictures = diagrams.pictures(number, catalogue.read(editions.po_file(lessons.lesson_file(number))))
    stored = [file for lang in ("en", "zh") for file in lessons.edition_folder(lang).glob(f"images/{number}_*")]
    assert {file: file.read_text(encoding="utf-8") for file in stored} == pictures


def refresh():
    return dispatch(build_parser(), ["editions"])


def translate(english, chinese):
    with editions.po_file(english).open("rb") as file:
        entries = pofile.read_po(file)
    for text, translation in chinese.items():
        entries.delete(text)
        entries.add(text, translation)
    with editions.po_file(english).open("wb") as file:
        pofile.write_po(file, entries)


def chinese_cells(english):
    return editions.written_cells(read_notebook(editions.chinese_file(english)))


@pytest.fixture
def english(ship):
    """Lesson 00 with a diagram, translated the way a translator does it."""
    file = ship("00_a", TITLE, (CODE,), LINK, "## Exercises", SUMMARY)
    (file.parent / "diagrams").mkdir()
    source = "def one(canvas):\n    canvas.box(100, 50, 'a box')\nDIAGRAMS = [one]"
    (file.parent / "diagrams" / "lesson_00.py").write_text(source, encoding="utf-8")
    assert refresh() == 1
    assert set(catalogue.read(editions.po_file(file))) == set(CHINESE) - {'"loss"'}
    translate(file, CHINESE)
    assert refresh() == 0
    return file


def test_prose_comments_strings_and_labels_become_chinese_and_the_outputs_are_not_copied(english):
    title, code, link, summary = chinese_cells(english)
    assert [title.source, link.source, summary.source] == ["# 标题", "见[更多](../../data/more.md)。", "## 小结"]
    assert code.source == 'x = load("train")  # 各行\nprint(f"{x + 1} 个文件，{x} 行", "损失")'
    assert code.outputs == []
    assert "方框" in (english.parent / "zh" / "images" / "00_one.svg").read_text(encoding="utf-8")


def test_chinese_outputs_outlive_a_new_comment_but_not_new_code(english, ship):
    chinese = read_notebook(editions.chinese_file(english))
    chinese.cells[1].outputs = read_notebook(english).cells[1].outputs
    write_notebook(editions.chinese_file(english), chinese)
    translate(english, {"# the rows": "# 所有行"})
    assert refresh() == 0 and chinese_cells(english)[1].outputs
    ship("00_a", TITLE, (CODE + "\nx += 1",), LINK, SUMMARY)
    assert refresh() == 0 and not chinese_cells(english)[1].outputs


def test_changed_english_stays_a_fault_until_its_chinese_is_revised_and_the_old_chinese_is_kept(english, ship):
    ship("00_a", TITLE, (CODE,), LINK.replace("See", "Read"), SUMMARY)
    assert refresh() == refresh() == 1
    assert "更多" in editions.po_file(english).read_text(encoding="utf-8")
    translate(english, {LINK.replace("See", "Read"): "请读。"})
    assert refresh() == 0 and chinese_cells(english)[2].source == "请读。"


@pytest.mark.parametrize(
    ("text", "chinese", "cause"),
    [
        (SUMMARY, "小结", "headings"),
        (LINK, "**张量（tensor）**见", "stars"),
        ('"loss"', "x", "logic"),
        ('f"{x} rows in {x + 1} files"', 'f"{x} 行，{x + 2} 个文件"', "logic"),
    ],
)
def test_a_faulty_translation_is_named(english, capsys, text, chinese, cause):
    translate(english, {text: chinese})
    assert refresh() == 1 and cause in capsys.readouterr().out


def test_an_edit_to_the_chinese_notebook_itself_is_a_fault(english):
    chinese = read_notebook(editions.chinese_file(english))
    chinese.cells[1].source += "\nx = 2"
    write_notebook(editions.chinese_file(english), chinese)
    assert "not what its PO file gives" in next(editions.faults(english))


@given(st.text("ab 汉#😀", min_size=1), st.text("cd 字#", min_size=1))
def test_translating_changes_each_text_and_no_logic(old, new):
    source = f'%time y = 1\n# one\n# two\nx = ["{old}", "{old}"]  # three'
    assert code_texts.texts(source) == ["# one\n# two", f'"{old}"', f'"{old}"', "# three"]
    changed = code_texts.translated(source, {f'"{old}"': f'"{new}"', "# one\n# two": "# 一"})
    assert changed == f'%time y = 1\n# 一\nx = ["{new}", "{new}"]  # three'
    assert code_texts.logic(changed) == code_texts.logic(source)


@pytest.mark.parametrize(("x", "label"), [(100, "一个放不进方框的很长的标签"), (750, "edge")])
def test_a_label_that_does_not_fit_is_refused(x, label):
    with pytest.raises(CourseError):
        Canvas(str).box(x, 50, label)
