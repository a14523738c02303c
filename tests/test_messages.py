import ast
import re
from pathlib import Path
from string import Formatter

import pytest
from babel.messages.pofile import read_po

from course_utils import messages
from course_utils.authoring.catalogue import MARKERS, marked_messages
from course_utils.errors import CourseError
from course_utils.exercises import quiz
from course_utils.messages import N_, _, language, paragraph, set_language, translate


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


def test_an_error_translates_its_message_and_leaves_a_finished_text_alone(monkeypatch):
    monkeypatch.setenv("COURSE_LANG", "zh")
    assert str(CourseError("There is no file {file}.", file="{a}")) == _("There is no file {file}.", file="{a}")
    assert "There" not in str(CourseError("There is no file {file}.", file="a"))
    assert str(CourseError("{not a field}")) == "{not a field}"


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


def test_the_catalogue_is_read_as_babel_reads_it(chinese):
    with messages.CATALOGUE.open("rb") as file:
        assert chinese == {entry.id: entry.string for entry in read_po(file) if entry.id}


def test_a_fuzzy_or_empty_translation_is_passed_over(monkeypatch, tmp_path):
    entries = ['#, fuzzy\nmsgid "a"\nmsgstr "甲"', 'msgid "b"\nmsgstr ""', 'msgid ""\n"c"\nmsgstr "丙"\n']
    (tmp_path / "course.po").write_bytes("\n\n".join(entries).replace("\n", "\r\n").encode())
    monkeypatch.setattr(messages, "CATALOGUE", tmp_path / "course.po")
    assert [translate(text, "zh") for text in "abc"] == ["a", "b", "丙"]


def fields(text):
    return {(name, spec, conversion) for _text, name, spec, conversion in Formatter().parse(text) if name is not None}


def code_spans(text):
    return set(re.findall("`[^`]+`", text))


def test_a_translation_has_the_same_placeholders(chinese):
    assert not [english for english, text in chinese.items() if fields(english) != fields(text)]


def test_a_translation_keeps_the_code_as_it_is(chinese):
    assert not [english for english, text in chinese.items() if code_spans(english) - code_spans(text)]


def test_the_catalogue_holds_no_message_that_nothing_uses(chinese):
    assert not set(chinese) - set(marked_messages()), "run `python -m course_utils.authoring messages`"


# The guard: no English reaches a user except through the catalogue.

PACKAGE = Path(messages.__file__).parent
ALL_SOURCES = sorted(file.relative_to(PACKAGE).as_posix() for file in PACKAGE.rglob("*.py"))
ONLY_WRITES_CODE = re.compile(r"migrate/generating/(table/\w+|branches|helpers|manual|printing|source)\.py")
SOURCES = [file for file in ALL_SOURCES if not ONLY_WRITES_CODE.fullmatch(file)]
EXEMPTION = "# not a message"
SHOWING_CALLS = re.compile(r"_|print|input|warn|error|exit|\w+Error|(set_)?([xy]label|title|description)|suptitle")
SHOWING_KEYWORDS = {"help", "description", "epilog", "title", "desc", "unit", "label", "xlabel", "ylabel"}
SHOWING_METHODS = {"__str__", "_repr_html_", "_repr_markdown_"}
JOINING_NODES = (ast.IfExp, ast.BoolOp, ast.BinOp, ast.FormattedValue, ast.JoinedStr, ast.Starred, ast.List, ast.Tuple)

# A word stands free: `max_length`, `--lang`, `a.csv` and `CMRC` are names.
WORD = r"(?<![\w./\\=<%$-])[A-Za-z][a-z]+(?![\w/=(\[-]|\.\w)"
PROSE_SHAPES = (
    rf"({WORD}|\{{\}})[,.:;]? +\(?(an? )?{WORD}",  # a word after a word or a field
    rf"{WORD}[,.:;]? +[({{\d]",  # a word before a field, a number or a bracket
    r"^[A-Z][a-z]+(:|\.|!|\?| \.\.\.) *$",  # a sentence of one word
)
PROSE = re.compile("|".join(PROSE_SHAPES))


def called(node):
    """The name of the function that `node` calls, or "" if it is no call."""
    function = getattr(node, "func", None)
    return getattr(function, "id", None) or getattr(function, "attr", "")


def ancestors(node):
    while node := getattr(node, "parent", None):
        yield node


def wording(node):
    """The text of a literal, with {} for each field, and without markup and code spans."""
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    text = "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in parts)
    text = re.sub(r"\{\w*\}|`[^`]+`", "{}", text)
    return re.sub(r"</?\w+[^<>]*>", " ", text)


def is_shown(node):
    """Whether the literal is printed, raised, given as help or a label, or filled into a message."""
    holder = next(above for above in ancestors(node) if not isinstance(above, JOINING_NODES))
    if isinstance(holder, ast.keyword):
        return holder.arg in SHOWING_KEYWORDS or called(holder.parent) in MARKERS
    if isinstance(holder, ast.Return):
        return any(getattr(above, "name", "") in SHOWING_METHODS for above in ancestors(holder))
    raised = isinstance(holder.parent, ast.Raise)
    return raised or bool(SHOWING_CALLS.fullmatch(called(holder)))


def is_bare_text(node):
    is_string = isinstance(node, ast.Constant) and isinstance(node.value, str)
    if not is_string and not isinstance(node, ast.JoinedStr):
        return False
    if isinstance(node.parent, (ast.Expr, ast.JoinedStr)):  # a docstring, or a piece of an f-string
        return False
    if called(node.parent) in (*MARKERS, "translate") and node in node.parent.args and is_string:
        return False
    text = wording(node)
    return bool(PROSE.search(text) or (re.search(WORD, text) and is_shown(node)))


def literal_of(argument):
    """The argument itself, or the text that `message = N_(...)` marks on the line before."""
    statement = next(above for above in ancestors(argument) if isinstance(above, ast.stmt))
    for before in ast.iter_child_nodes(statement.parent):
        is_just_before = isinstance(before, ast.Assign) and before.end_lineno == statement.lineno - 1
        if is_just_before and called(before.value) == "N_" and ast.unparse(before.targets[0]) == ast.unparse(argument):
            return before.value.args[0]
    return argument


def misuse(call):
    """What is wrong with a call of one of the markers, if anything."""
    message = literal_of(call.args[0])
    is_built = isinstance(message, (ast.JoinedStr, ast.BinOp)) or called(message) == "format"
    if is_built and called(call) in ("_", "N_"):  # an error may also take texts that are already translated
        return "built before it is looked up"
    if called(call) == "N_":
        return None
    bodies = [above.body for above in ancestors(call) if isinstance(above, (ast.FunctionDef, ast.Lambda))]
    statements = [part for body in bodies for part in (body if isinstance(body, list) else [body])]
    if not any(above in statements for above in [call, *ancestors(call)]):
        return "translated at import, before the language is chosen"
    given = {keyword.arg for keyword in call.keywords}
    if isinstance(message, ast.Constant) and None not in given:
        wanted = {re.split(r"[.\[]", name)[0] for name, _spec, _conversion in fields(message.value)}
        if wanted - {""} != given:  # "{...}" is no field
            return "its fields and keywords differ"
    return None


def is_exempt(node, lines):
    """Whether the comment stands on the literal's first or last line, or on the first line of its assignment."""
    assignments = [above for above in ancestors(node) if isinstance(above, (ast.Assign, ast.AnnAssign))]
    numbers = [node.lineno, node.end_lineno, *(assignment.lineno for assignment in assignments)]
    return any(EXEMPTION in lines[number - 1] for number in numbers)


def message_faults(source):
    tree, lines = ast.parse(source), source.split("\n")
    for node in ast.walk(tree):
        for child in ast.iter_child_nodes(node):
            child.parent = node
    faults = []
    for node in ast.walk(tree):
        if is_bare_text(node) and not is_exempt(node, lines):
            faults.append(f"line {node.lineno}: not in the catalogue: {wording(node)[:70]!r}")
        elif called(node) in MARKERS and misuse(node):
            faults.append(f"line {node.lineno}: {misuse(node)}")
    return faults


@pytest.mark.parametrize("file", SOURCES)
def test_every_text_that_a_user_sees_goes_through_the_catalogue(file):
    faults = message_faults((PACKAGE / file).read_text(encoding="utf-8"))
    assert not faults, "\n".join([file, *faults])


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ('ADVICE = {"slow": "Use a smaller batch"}', "not in the catalogue"),
        ('def f(n): return f"{n} rows"', "not in the catalogue"),
        ('def f(n): return f"epoch {n}"', "not in the catalogue"),
        ('def f(ok): print("passed" if ok else "")', "not in the catalogue"),
        ('def f(): raise Refusal("empty")', "not in the catalogue"),
        ('def f(parser): parser.add_argument("--out", help="folder")', "not in the catalogue"),
        ('def f(rows): tqdm(rows, desc="training")', "not in the catalogue"),
        ('def f(axes): axes.set_xlabel("layer")', "not in the catalogue"),
        ('def _repr_html_(self): return "<th>Layer</th>"', "not in the catalogue"),
        ('def f(): return _("The {part} is empty.", part="passage")', "not in the catalogue"),
        ('SQL = "select name"  # not a message\nHELP = "the name"', "line 2"),
        ('def f(n): return _(f"{n} rows")', "built before"),
        ('def f(n): raise CourseError(f"Only {n} rows")', "not in the catalogue"),
        ('def f(n):\n m = N_("{count} rows")\n raise CourseError(m, rows=n)', "fields and keywords"),
        ('def f(n): return _("{} rows".format(n))', "built before"),
        ('HELP = _("a folder")', "at import"),
        ('def f(title=_("a folder")): pass', "at import"),
        ('def f(n): return _("{count} rows", rows=n)', "fields and keywords"),
        ('def f(): return _("{count} rows")', "fields and keywords"),
    ],
)
def test_the_guard_finds_a_planted_fault(source, fault):
    assert any(fault in found for found in message_faults(source))


@pytest.mark.parametrize(
    "source",
    [
        'def f():\n    "Say what it does."',
        'HELP = N_("a folder")\ndef f(): print(_(HELP))',
        'def f(n): raise CourseError("{count:,} rows", count=n)',
        'def f(row): print(row["answer"], f"{row}.csv", "--lang", sep="\\n")',
        'SQL = "select name from lessons"  # not a message',
    ],
)
def test_the_guard_passes_what_is_translated_or_is_no_message(source):
    assert message_faults(source) == []


def test_a_space_parts_english_sentences_and_none_parts_chinese_ones():
    assert paragraph(["One.", "", "Two."]) == "One. Two."
    assert paragraph(["第一句。", "第二句。"]) == "第一句。第二句。"
