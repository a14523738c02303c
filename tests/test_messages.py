import re
from string import Formatter

import pytest
from babel.messages.pofile import read_po

from course_utils import messages
from course_utils.authoring.catalogue import marked_messages
from course_utils.errors import CourseError
from course_utils.exercises import quiz
from course_utils.messages import N_, _, language, set_language, translate


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"LANG": "zh_CN.GBK"}, "zh"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, "en"),
        ({"LANG": "de_DE.UTF-8"}, "en"),
        ({"LANG": "zh_CN.UTF-8", "COURSE_LANG": "en"}, "en"),
        ({"LANG": "en_GB.UTF-8", "COURSE_LANG": "zh"}, "zh"),
    ],
)
def test_the_language_is_the_one_asked_for_or_else_the_systems(monkeypatch, settings, expected):
    for name in ("COURSE_LANG", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(name, raising=False)
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    assert language() == expected


def test_the_catalogue_translates_feedback_and_english_fills_its_gaps(monkeypatch, tmp_path, capsys):
    catalogue = tmp_path / "course.po"
    entry = '\nmsgid "○ {name}: not attempted."\nmsgstr "○ {name}：未作答。"\n'
    header = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n'
    catalogue.write_text(header + entry, encoding="utf-8")
    monkeypatch.setattr(messages, "CATALOGUE", catalogue)
    monkeypatch.setenv("COURSE_LANG", "en")
    set_language("zh")
    quiz("00.version_conflict", "?")
    assert capsys.readouterr().out == "○ version_conflict：未作答。\n"
    assert (_("missing"), _(""), N_("○ {name}: not attempted.")) == ("missing", "", "○ {name}: not attempted.")


def test_an_unknown_language_is_refused():
    with pytest.raises(CourseError, match="en or zh"):
        set_language("fr")


@pytest.fixture(scope="module")
def chinese():
    with messages.CATALOGUE.open("rb") as file:
        entries = read_po(file, abort_invalid=True)
    # Through `translate`, which passes over empty and fuzzy entries.
    return {entry.id: translate(entry.id, "zh") for entry in entries if entry.id}


def test_every_message_with_words_in_it_has_a_chinese_translation(chinese):
    marked = marked_messages()
    assert "○ {name}: not attempted." in marked
    worded = {message for message in marked if re.search("[A-Za-z]", message)}
    untranslated = [message for message in sorted(worded) if chinese.get(message, message) == message]
    assert not untranslated, 'see "Messages" in docs/writing-lessons.md'


def fields(text):
    return {(name, spec, conversion) for _text, name, spec, conversion in Formatter().parse(text) if name is not None}


def code_spans(text):
    return set(re.findall("`[^`]+`", text))


def test_a_translation_has_the_same_placeholders(chinese):
    assert not [english for english, text in chinese.items() if fields(english) != fields(text)]


def test_a_translation_keeps_the_code_as_it_is(chinese):
    assert not [english for english, text in chinese.items() if code_spans(english) - code_spans(text)]
