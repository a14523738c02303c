"""Users' text is read however it was saved, and a write is all or nothing."""

import pytest

from course_utils import files
from course_utils.errors import CourseError

TEXT = "大运河全长约1800公里，“很长”。\n它的英文名是 Grand Canal。𠮷\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_text_is_the_same_in_any_usual_encoding_and_line_ending(tmp_path, encoding, ending):
    file = tmp_path / "我的 文章.txt"
    file.write_bytes(TEXT.replace("\n", ending).encode(encoding))
    assert files.read_text(file) == TEXT


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("大運河很長，也很古老。", "big5"),
        ("The bridge wasn’t opened until 1998. It’s long.", "cp1252"),
        ("The café is open", "cp1252"),
        ("この橋は1998年に開通しました。", "cp932"),
        ("text,label\n好,1\n差,0\n", "gbk"),
        ("张三", "gbk"),
        ("plain " * 50_000 + "大运河很长。", "gbk"),
    ],
    ids=range(7),
)
def test_other_encodings_and_short_gbk_are_told_apart(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert files.read_text(tmp_path / "a.txt") == text


@pytest.mark.parametrize("content", [b"PK\x03\x04\0\0", b"%PDF-1.7", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"])
def test_what_is_not_text_is_refused(tmp_path, content):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(CourseError, match="Save it as plain text in UTF-8"):
        files.read_text(tmp_path / "a.txt")


def test_an_empty_file_is_an_empty_text(tmp_path):
    (tmp_path / "a.txt").touch()
    assert files.read_text(tmp_path / "a.txt") == ""


def test_a_missing_file_a_folder_and_a_large_file_are_each_named(tmp_path):
    (tmp_path / "large.txt").write_bytes(b"a" * (2**20 + 1))
    for name, cause in (("absent.txt", "no file"), ("", "is a folder"), ("large.txt", "limit of 1 MB")):
        with pytest.raises(CourseError, match=cause):
            files.read_text(tmp_path / name, limit=2**20)


def test_json_comes_back_as_written_and_stays_readable(tmp_path):
    file = tmp_path / "new" / "a.json"
    files.write_json(file, {"答案": "北京"})
    assert files.read_json(file) == {"答案": "北京"}
    assert "北京" in file.read_text(encoding="utf-8")


def test_broken_json_is_reported_with_its_line(tmp_path):
    (tmp_path / "a.json").write_text('{\n"a": 1\n"b": 2}', encoding="utf-8")
    with pytest.raises(CourseError, match="line 3"):
        files.read_json(tmp_path / "a.json")


def test_an_interrupted_write_keeps_the_old_file_and_leaves_nothing_behind(tmp_path):
    file = tmp_path / "a.txt"
    file.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), files.replacing(file) as scratch:
        scratch.write_bytes(b"half")
        raise KeyboardInterrupt
    assert file.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [file]


def test_checksums_are_the_standard_ones(tmp_path):
    (tmp_path / "a").write_bytes(b"abc")
    assert files.checksum(tmp_path / "a", "md5") == "900150983cd24fb0d6963f7d28e17f72"
    assert files.checksum(tmp_path / "a").startswith("ba7816bf8f01cfea414140de5dae2223")


def test_a_file_that_was_joined_from_two_encodings_is_refused(tmp_path):
    (tmp_path / "a.txt").write_bytes("大运河很长。\n".encode() * 5 + "大运河很长。\n".encode("gbk"))
    with pytest.raises(CourseError, match="Save it as plain text in UTF-8"):
        files.read_text(tmp_path / "a.txt")
