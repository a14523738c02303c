"""Each page for users has a Chinese edition, which was written from today's English."""

from pathlib import Path

import pytest

from course_utils.authoring import pages
from course_utils.errors import CourseError

ROOT = Path(__file__).parents[2]
ENGLISH = (
    "# A\n\n[中文](zh/a.md) See [B](b.md#b).\n\n| x |\n|---|\n| 1 |\n\n## Run\n\n```bash\ncourse run  # all\n```\n"
)
CHINESE = (
    "# 甲\n\n[English](../a.md) 见[乙](b.md#乙)。\n\n| x |\n|---|\n| 1 |\n\n"
    "## 运行\n\n```bash\ncourse run  # 全部\n```\n"
)


@pytest.mark.parametrize("page", pages.english_pages(ROOT), ids=lambda page: page.relative_to(ROOT).as_posix())
def test_the_chinese_edition_matches_the_english(page):
    assert pages.faults(page) == []


def test_no_chinese_page_is_without_a_source():
    assert set(ROOT.glob("docs/zh/*.md")) <= set(map(pages.chinese_file, pages.english_pages(ROOT)))


@pytest.fixture
def english(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_LANG", "en")
    (tmp_path / "docs/zh").mkdir(parents=True)
    for name, text in {"a.md": ENGLISH, "zh/a.md": CHINESE, "b.md": "# B\n", "zh/b.md": "# 乙\n"}.items():
        (tmp_path / "docs" / name).write_text(text, encoding="utf-8")
    assert pages.check(tmp_path, [tmp_path / "docs/a.md", tmp_path / "docs/zh/b.md"]) == 0
    return tmp_path / "docs/a.md"


def edit(page, old, new):
    page.write_text(page.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def test_a_change_to_the_english_fails_until_that_page_is_renewed(english, tmp_path, capsys):
    edit(english, "See", "Read")
    assert pages.check(tmp_path, [tmp_path / "docs/b.md"]) == 1
    assert "a.md: the English has changed" in capsys.readouterr().out
    assert pages.check(tmp_path, [english]) == 0
    assert pages.chinese_file(english).read_text(encoding="utf-8").count("<!--") == 1


def test_windows_line_endings_are_no_change(english):
    english.write_bytes(ENGLISH.replace("\n", "\r\n").encode())
    assert pages.faults(english) == []


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("## 运行", "运行", "headings"),
        ("| 1 |\n", "| 1 |\n| 2 |\n", "table rows"),
        ("course run", "course start", "code block 1"),
        ("[乙](b.md#乙)", "乙", "lacks a link"),
        ("(b.md#乙)", "(../b.md)", "should not link"),
    ],
)
def test_renewing_does_not_hide_a_difference(english, tmp_path, old, new, fault):
    edit(pages.chinese_file(english), old, new)
    pages.renew(tmp_path, english)
    assert fault in " ".join(pages.faults(english))


def test_a_marked_part_may_differ(english):
    own = "<!-- Chinese only -->\n\n## 镜像\n\n<!-- end -->\n\n<!-- adapted -->\n\n```bash\ncourse run --lang zh"
    edit(pages.chinese_file(english), "```bash\ncourse run", own)
    assert pages.faults(english) == []


def test_a_new_page_needs_a_chinese_edition(english, tmp_path, capsys):
    english.with_name("c.md").write_text("# C\n", encoding="utf-8")
    assert pages.check(tmp_path, []) == 1
    assert "c.md: it is missing" in capsys.readouterr().out


def test_only_a_page_of_the_manual_is_renewed(english, tmp_path):
    with pytest.raises(CourseError, match="not a page"):
        pages.renew(tmp_path, tmp_path / "notes.md")
