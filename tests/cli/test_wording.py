import argparse
import errno
import inspect
import re
import unicodedata

import pytest

from course_utils.cli import build_parser, main, wording
from course_utils.errors import explain


@pytest.fixture(autouse=True)
def an_english_system(monkeypatch):
    monkeypatch.setenv("COURSE_LANG", "en")
    monkeypatch.setenv("COLUMNS", "80")


def printed_by(capsys, *argv):
    with pytest.raises(SystemExit):
        main(argv)
    return "".join(capsys.readouterr())


def commands():
    return next(action.choices for action in build_parser()._actions if isinstance(action.choices, dict))


def width(line):
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in line)


@pytest.mark.parametrize("command", [[], *([name] for name in commands())], ids=str)
def test_lang_alone_makes_the_help_chinese_and_it_fits_the_terminal(capsys, command):
    text = printed_by(capsys, *command, "--help", "--lang", "zh")
    usage, rest = text.split("\n\n", 1)
    assert usage.startswith("用法：course")
    assert not re.search(r"\b(the|and|of|default|options|arguments)\b", rest)
    assert max(map(width, text.splitlines())) <= 80
    assert wording.FILLER not in text


def test_a_long_usage_lines_up_under_its_first_option(capsys):
    first, second = printed_by(capsys, "train", "--lang=zh", "-h").splitlines()[:2]
    assert width(first[: first.index("[")]) == len(second) - len(second.lstrip())


@pytest.mark.parametrize(
    ("argv", "expected"),
    [
        (["ask"], "缺少必需的参数：FILE"),
        (["teach"], "没有 'teach' 这一项"),
        (["checkin", "--day", "x"], "参数 --day：'x' 不是这里可用的数字"),
        (["verify", "a", "--tolerance", "x"], "参数 --tolerance：'x' 不是这里可用的数字"),
        (["checkin", "--day"], "后面需要一个值"),
        (["progress", "--fast"], "无法识别的参数：--fast"),
        (["train", "x", "--from", "a", "--base", "b"], "不能与参数 --from 同时使用"),
    ],
)
def test_a_mistaken_command_line_is_explained_in_chinese(capsys, argv, expected):
    assert expected in printed_by(capsys, "--lang", "zh", *argv)


def test_english_help_stays_english(capsys):
    assert printed_by(capsys, "ask", "--help").isascii()


def test_the_listed_messages_are_spelt_as_this_argparse_spells_them():
    source = inspect.getsource(argparse)
    absent = {text for text in wording.ARGPARSE_MESSAGES if repr(text) not in source}
    assert absent <= {"optional arguments", "options"}  # by version


def test_the_systems_reason_is_translated_and_names_the_file(monkeypatch):
    monkeypatch.setenv("COURSE_LANG", "zh")
    assert explain(OSError(errno.ENOSPC, "No space left on device", "成绩.csv")) == "磁盘空间不足：成绩.csv"
    assert "rare" in explain(OSError(errno.EXDEV, "rare"))


@pytest.mark.parametrize(
    ("name", "content", "argv"),
    [
        ("a.json", '{"a": 1,}', ["evaluate", "a.json"]),
        ("a.csv", '文章,问题\n"北京,哪\n', ["evaluate", "a.csv"]),
        ("a", "", ["migrate", "b", "--out", "a/c"]),
    ],
)
def test_a_parsers_or_the_systems_english_stays_out_of_a_refusal(tmp_path, monkeypatch, capsys, name, content, argv):
    monkeypatch.setenv("COURSE_LANG", "zh")
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text(content, encoding="utf-8")
    assert main(argv) == 1
    refusal = capsys.readouterr().err.replace(str(tmp_path), "")
    assert refusal and not re.search("[a-z] [a-z]", refusal)
