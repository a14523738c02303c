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
    """Each page is a list of lines, or of (text, left, bottom, size)."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>", FONT]
    for lines in pages:
        placed = [(line, 50, 730 - 20 * n, 12) if isinstance(line, str) else line for n, line in enumerate(lines)]
        shown = " ".join(
            f"BT /F {size} Tf {x} {y} Td <{text.encode('utf-16-be').hex()}> Tj ET" for text, x, y, size in placed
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
    assert "no text on page 3," in capsys.readouterr().err


def cells(bottom, *texts):
    return [(text, 50 + 120 * column, bottom, 12) for column, text in enumerate(texts) if text]


def test_a_pdfs_tables_and_headings_are_found_by_where_they_stand(tmp_path):
    head = cells(800, "说明书", "", "内部资料")
    wrapped = [("E1", 50, 662, 12), ("进水不", 170, 670, 12), ("足", 170, 654, 12), ("开阀", 290, 662, 12)]
    first = [*head, ("故障", 50, 730, 18), *cells(700, "代码", "原因", "处理"), *wrapped]
    second = [*head, *cells(730, "E2", "漏水", "断电"), *cells(710, "E3", "", "停机"), ("保修", 50, 670, 18)]
    second += [*cells(640, "1.", "整机保修两年。"), *cells(620, "2.", "滤芯不保修。")]
    assert data.read_document(write_pdf(tmp_path / "a.pdf", first, second)).text.splitlines() == [
        "说明书 内部资料", "# 故障", "| 代码 | 原因 | 处理 |", "| E1 | 进水不足 | 开阀 |", "| E2 | 漏水 | 断电 |",
        "| E3 |  | 停机 |", "# 保修", "1. 整机保修两年。", "2. 滤芯不保修。",
    ]  # fmt: skip


def test_a_tall_table_that_is_written_character_by_character_keeps_its_cells(tmp_path):
    rows = [("姓名", "分机"), *((f"王{name}", f"{800 + n}") for n, name in enumerate("一二三四五六七八九十"))]
    characters = [
        (character, 50 + 100 * column + (6 if character.isascii() else 12) * at, 700 - 30 * n, 12)
        for n, row in enumerate(rows)
        for column, text in enumerate(row)
        for at, character in enumerate(text)
    ]
    lines = data.read_document(write_pdf(tmp_path / "a.pdf", characters)).text.splitlines()
    assert lines == [f"| {name} | {number} |" for name, number in rows]


def test_a_lone_character_that_draws_nothing_is_read(tmp_path):
    """Such is a space on every computer, and a Chinese character on one without a Chinese font."""
    line = [(character, 50 + 6 * at, 700, 12) for at, character in enumerate("The quick brown fox")]
    file = write_pdf(tmp_path / "a.pdf", [*line, ("足", 50, 600, 12)])
    assert data.read_document(file).text.split() == ["The", "quick", "brown", "fox", "足"]


def test_a_narrow_column_stays_apart_and_a_stretched_line_together(tmp_path):
    table = [("代码", 50, 700, 12), ("原因", 80, 700, 12), ("处理", 200, 700, 12)]
    table += [("E1", 50, 680, 12), ("漏水", 80, 680, 12), ("断电", 200, 680, 12)]
    stretched = [(character, 50 + 16 * n, 600, 12) for n, character in enumerate("耗时为九毫秒。")]
    lines = data.read_document(write_pdf(tmp_path / "a.pdf", table + stretched)).text.splitlines()
    assert lines == ["| 代码 | 原因 | 处理 |", "| E1 | 漏水 | 断电 |", "耗时为九毫秒。"]


def test_two_columns_of_prose_are_no_table_and_no_page_keeps_its_number(tmp_path):
    prose = ("工厂于五月正式投产。它占地六十亩，设有四条装配线，每年可以生产三十万台净水器。" * 8)[:312]
    lines = [(prose[12 * n : 12 * n + 12], 50 + 250 * (n // 13), 680 - 20 * (n % 13), 12) for n in range(26)]
    pages = [["通讯", "第 1 页 共 2 页", *lines], ["通讯", "第 2 页 共 2 页", "完。"]]
    assert "".join(data.read_document(write_pdf(tmp_path / "a.pdf", *pages)).text.split()) == f"通讯{prose}完。"


def test_words_lists_are_counted_and_merged_heads_of_tables_are_undone(tmp_path):
    word = docx.Document()
    for text, style in (("申请", "List Number"), ("纸质", "List Bullet"), ("交接", "List Number")):
        word.add_paragraph(text, style)
    table = word.add_table(4, 3)
    table.cell(0, 0).merge(table.cell(0, 2)).text = "标准"
    table.cell(1, 0).merge(table.cell(2, 0)).text = "职级"
    table.cell(1, 1).merge(table.cell(1, 2)).text = "住宿"
    for place, text in {(2, 1): "北京", (2, 2): "其他", (3, 0): "经理", (3, 1): "560", (3, 2): "420"}.items():
        table.cell(*place).text = text
    word.save(tmp_path / "a.docx")
    expected = "1. 申请\n- 纸质\n2. 交接\n\n标准\n| 职级 | 住宿北京 | 住宿其他 |\n| 经理 | 560 | 420 |"
    assert data.read_document(tmp_path / "a.docx").text == expected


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
    contents["a.xlsx"] = b"PK"
    contents.update({"~$open.docx": b"", ".git/x.txt": b"x", "子/好.txt": "图书馆每天早上八点开门。".encode("gbk")})
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


@pytest.mark.parametrize(
    ("name", "message"),
    [("scan.pdf", "probably scanned"), ("broken.pdf", "damaged"), ("broken.docx", "damaged"), ("old.doc", "as .docx"),
     ("empty.md", "is empty"), ("a.xlsx", "spreadsheet"), ("absent.pdf", "no file")],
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
