"""Text, Word and PDF files, and folders of them."""

import docx
import pytest

from course_utils import data
from course_utils.data import documents
from course_utils.errors import CourseError

FONT = (  # one that every PDF reader knows, so that nothing need be embedded
    "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font"
    "/Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 4>>>>]>>"
)


def write_pdf(file, *pages):
    """Each page is a list of lines."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>", FONT]
    for lines in pages:
        shown = (
            "BT /F 12 Tf 20 TL 50 750 Td " + "".join(f"<{line.encode('utf-16-be').hex()}>' " for line in lines) + "ET"
        )
        page = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
        objects += [f"{page}/Contents {len(objects) + 2} 0 R>>", f"<</Length {len(shown)}>>stream\n{shown}\nendstream"]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    file.write_bytes(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode())
    return file


def test_a_pdf_loses_its_layout_and_keeps_its_pages(tmp_path, capsys):
    first = ["员工手册", "出差结束后，员工应当在十五个工作日", "内整理好全部单据，并将发票交到财务", "- 1 -"]
    pages = [first, ["员工手册", "共享服务中心。标准为５８０元。", "- 2 -"], [], ["员工手册", "年假十天。", "- 4 -"]]
    document = data.read_document(write_pdf(tmp_path / "手 册.PDF", *pages))
    sentence = "出差结束后，员工应当在十五个工作日内整理好全部单据，并将发票交到财务共享服务中心。"
    assert document.text == f"员工手册\n{sentence}标准为580元。\n年假十天。\n"
    assert [document.page_at(document.text.index(word)) for word in ("财务", "共享", "年假")] == [1, 2, 4]
    assert "may be scanned: 3." in capsys.readouterr().err


def test_a_word_file_keeps_its_headings_tables_and_tracked_insertions(tmp_path):
    word = docx.Document()
    word.add_heading("休假", 1)
    paragraph = word.add_paragraph("年假")
    for tag, text in (("w:del", "五天"), ("w:ins", "十天")):
        change = docx.oxml.OxmlElement(tag)
        change.append(paragraph.add_run(text).element)
        paragraph._p.append(change)
    table = word.add_table(3, 2)
    table.cell(1, 0).merge(table.cell(2, 0)).text = "研发"
    for place, text in {(0, 0): "部门", (0, 1): "姓名", (1, 1): "甲", (2, 1): "乙\n丙"}.items():
        table.cell(*place).text = text
    word.save(tmp_path / "手册.docx")
    expected = "## 休假\n\n年假十天\n\n| 部门 | 姓名 |\n| 研发 | 甲 |\n| 研发 | 乙 丙 |"
    assert data.read_document(tmp_path / "手册.docx").text == expected


@pytest.fixture
def folder(tmp_path):
    write_pdf(tmp_path / "scan.pdf", [], ["2"])
    (tmp_path / "子").mkdir()
    (tmp_path / ".git").mkdir()
    contents = {"broken.pdf": b"%PDF-1.4", "broken.docx": b"PK", "old.doc": b"\xd0\xcf", "empty.md": b" ", "a.png": b""}
    contents.update({"~$open.docx": b"", ".git/x.txt": b"x", "子/好.txt": "图书馆每天早上八点开门。".encode("gbk")})
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


@pytest.mark.parametrize(
    ("name", "message"),
    [("scan.pdf", "probably scanned"), ("broken.pdf", "damaged"), ("broken.docx", "damaged"), ("old.doc", "as .docx"),
     ("empty.md", "is empty"), ("absent.pdf", "no file")],
)  # fmt: skip
def test_a_file_that_cannot_be_read_is_named_with_the_cause(folder, name, message):
    with pytest.raises(CourseError, match=f"{name}.*{message}|{message}.*{name}"):
        data.read_documents(folder / name)


def test_unreadable_files_do_not_stop_a_folder(folder, capsys):
    (document,) = data.read_documents(folder, folder / "子" / "*.txt")
    assert (document.file, document.text) == (str(folder / "子" / "好.txt"), "图书馆每天早上八点开门。")
    said = capsys.readouterr().err
    assert all(name in said for name in ("scan.pdf", "broken.pdf", "broken.docx", "old.doc", "empty.md", "a.png"))
    assert "~$" not in said


def test_the_limit_is_on_all_the_files_together(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_CHARACTERS", 5)
    for name in "ab":
        (tmp_path / f"{name}.txt").write_bytes(b"abc")
    with pytest.raises(CourseError, match="the limit is 5"):
        data.read_documents(tmp_path)
