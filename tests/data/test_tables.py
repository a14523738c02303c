"""A table gives the same records however it was saved, or a message that names the cause."""

import zipfile

import pytest
from openpyxl import load_workbook

from course_utils.data import workbooks
from course_utils.data.columns import Columns, read_table
from course_utils.errors import CourseError

COLUMNS = Columns({"text": ("text", "文本", "content"), "label": ("label", "标签")}, required=("text", "label"))
ROWS = [("text", "label"), ("很好", "1"), ("太差", "0")]
CLEAN = [{"text": "很好", "label": "1"}, {"text": "太差", "label": "0"}]


def read(file):
    return [row.cells for row in read_table(file, COLUMNS).rows]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx", "a.json", "a.jsonl"])
def test_every_format_keeps_separators_quotes_and_line_breaks_in_a_text(saved, name):
    text = '他说"好",\t很好；\n真的'
    assert read(saved(name, [*ROWS, (text, "1")])) == [*CLEAN, {"text": text, "label": "1"}]


@pytest.mark.parametrize(
    "content",
    [
        "text;label\r\n很好;1\r\n太差;0\r\n",
        "文本，标签\n很好，1\n太差，0",
        " Label ,note,TEXT*\n1,,很好\n0,x,太差\n",
        "酒店评论\n\ntext,label\n\n很好,1\n,\n太差,0\n\n",
        "text,label\n很好,1\ntext,label\n太差,0\n",
        "content,text,label\nx,很好,1\ny,太差,0\n",
        "text,label\n很好,1\n标签,文本\n0,太差\n",
        'label, text\n1, "很好"\n0, 太差\n',
    ],
    ids=[
        "semicolons",
        "chinese",
        "order and case",
        "title and blanks",
        "joined files",
        "usual header wins",
        "joined in another order",
        "spaces",
    ],
)
def test_a_csv_from_a_chinese_spreadsheet_reads_as_the_clean_one(saved, content):
    assert read(saved("a.csv", content, "gbk")) == CLEAN


@pytest.mark.parametrize("texts", [['"好"极了', "太差"], ['"很好', '太差"']])
def test_stray_quotes_in_a_tsv_are_text_and_swallow_no_row(saved, texts):
    file = saved("a.tsv", "text\tlabel\n" + "".join(f"{text}\t1\n" for text in texts))
    assert [row["text"] for row in read(file)] == texts


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "很好,1\n太差,0\n", r"no header row with the columns text / 文本"),
        ("a.csv", "", "no header row"),
        ("a.csv", "text,label\n好,很好,1\n", "row 2: more cells than headers"),
        ("a.csv", 'text,label\n"很好,1\n太差,0\n', 'row 2: a " is not closed'),
        ("a.csv", "text,text,label\na,b,1\n", "two columns are called 'text'"),
        ("a.jsonl", '{"text": "a"}\n\n{"text"}\n', "line 3: not valid JSON"),
        ("a.jsonl", "[1]\n", "item 1: expected an object"),
        ("a.xls", "an old workbook", "Save it as .xlsx"),
    ],
)
def test_a_table_that_cannot_be_read_names_the_cause(saved, name, content, cause):
    with pytest.raises(CourseError, match=cause):
        read(saved(name, content))


def test_the_one_sheet_with_the_table_is_found_and_two_are_refused(saved):
    file = saved("a.xlsx", ROWS)
    book = load_workbook(file)
    book.create_sheet("说明", 0).append(["notes"])
    book.save(file)
    assert read(file) == CLEAN
    book.copy_worksheet(book.worksheets[1])
    book.save(file)
    with pytest.raises(CourseError, match="which sheet is meant, of Sheet, Sheet Copy.*#sheet=Sheet"):
        read(file)
    assert read(f"{file}#sheet=Sheet Copy") == CLEAN


def test_any_header_can_be_chosen_and_a_wrong_choice_is_named(saved):
    file = saved("第#1批.csv", "留言,打分,label\n很好,1,x\n太差,0,y\n")
    assert read(f"{file}#text=留言#label=打分") == CLEAN
    with pytest.raises(CourseError, match="`lable` can't be chosen"):
        read(f"{file}#lable=打分")
    with pytest.raises(CourseError, match="no header row with the columns 留言, 得分"):
        read(f"{file}#text=留言#label=得分")


def test_a_workbook_with_a_broken_sheet_is_called_damaged(saved, tmp_path):
    with zipfile.ZipFile(saved("a.xlsx", ROWS)) as whole, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as broken:
        for name in whole.namelist():
            broken.writestr(name, whole.read(name)[:-40] if "sheet1" in name else whole.read(name))
    with pytest.raises(CourseError, match="damaged"):
        read(tmp_path / "b.xlsx")


def test_the_size_limit_counts_a_workbook_unpacked(saved, monkeypatch):
    file = saved("a.xlsx", ROWS)
    monkeypatch.setattr(workbooks, "MAX_FILE_BYTES", file.stat().st_size)
    with pytest.raises(CourseError, match="unpacks to more than the limit"):
        read(file)
