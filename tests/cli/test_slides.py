import json

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat import v4

from course_utils.cli import main
from course_utils.cli.slides import sentences
from course_utils.cli.slides.code import Trimmer
from course_utils.cli.slides.markup import blocks
from course_utils.cli.slides.page import make_slides
from course_utils.exercises.definitions import load_sheet
from course_utils.study import lessons
from course_utils.study.notebooks import clear_outputs, read_notebook, write_notebook

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def text(source, *tags, **more):
    return v4.new_markdown_cell(source, metadata={"tags": list(tags)}, **more)


def code(source, *tags, prints="", shows=None):
    outputs = [v4.new_output("stream", text=prints)] if prints else []
    outputs += [v4.new_output("display_data", data=shows)] if shows else []
    return v4.new_code_cell(source, metadata={"tags": list(tags)}, outputs=outputs, execution_count=1)


def shown(page):
    """Each slide's parts, as their kind and words."""
    slides = page.select(".parts")
    return [
        [(" ".join(part["class"]), part.text.strip()) for part in slide("div", recursive=False)] for slide in slides
    ]


@pytest.fixture
def deck(tmp_path):
    """`deck(*cells)` or `deck(notebook)` gives the page and the notices."""

    def make(*cells):
        notebook = cells[0] if "cells" in cells[0] else v4.new_notebook(cells=list(cells))
        write_notebook(tmp_path / "我的 课.ipynb", notebook)
        made = make_slides(tmp_path / "我的 课.ipynb")
        return BeautifulSoup(made.html, "html.parser"), made.notices

    return make


@pytest.fixture
def lesson():
    return read_notebook(lessons.lesson_file("02"))


def test_a_result_stands_between_its_question_and_its_conclusion_and_the_prose_is_in_the_notes(deck):
    aside = "This long aside says much that matters little, " * 4 + "and ends."
    page, notices = deck(
        text(f"# Sums\n\nWhy add?\n\n## Small ones\n\nOne is small.\n\n{aside} What do one and one make?"),
        code("import math\n\ntotal = 1 + 1\nassert total == 2\nprint('total:', total)", prints="total: 2\n"),
        text(f"They make two. {aside}\n\n## Terms\n\nA **sum** is $a_1$ and more:\n\n$$\\frac{{a}}{{b}}$$"),
    )
    assert shown(page) == [
        [("title", "Sums"), ("question", "Why add?")],
        [("words", "One is small.")],
        [
            ("point", "What do one and one make?"),
            ("code", "total = 1 + 1"),
            ("printed", "total: 2"),
            ("conclusion", "They make two."),
        ],
        [("point", "A sum is a1 and more:"), ("formula", "ab")],
    ]
    notes = page("aside")[2].text
    assert notes.count(aside) == 2 and "assert total == 2" in notes and page.select(".formula mfrac") and not notices


@pytest.mark.parametrize(
    ("source", "left"),
    [
        ("%matplotlib inline\n!pip list\nimport os\nruntime.setup('paddle')", ""),
        ("y = f(x)\n# Draw it\n_, ax = plt.subplots()\nfor a in y:\n    ax.plot(a)\nax.legend()", "y = f(x)"),
        ("for x in xs:\n    y = f(x)\n    assert y\n    print(f'loss {y}')", "for x in xs:\n    y = f(x)"),
        ("y = f(x)\nrows = [(a, f'{b:.1f}') for a, b in y]\ndisplay.table(['a', 'b'], rows)", "y = f(x)"),
        ("print('loss', model(x))", None),  # the work is in the print
        ("print(y)", None),  # nothing else says what the output is
        ("try:\n    f(x)\nexcept ValueError as error:\n    print('refused:', error)", None),
        ("import os; y = f(x)", None),
        ("def unfinished(:", None),
        ('script = """\nimport os\ny = f(x)\n"""', "y = f(x)"),
    ],
)
def test_only_the_code_that_matters_is_left(source, left):
    assert Trimmer().trim(source, set()) == (source if left is None else left)


def test_a_function_that_draws_is_left_out_with_its_later_calls():
    trimmer = Trimmer()
    assert trimmer.trim("def draw(y):\n    plt.plot(y)", set()) == ""
    assert trimmer.trim("y = f(x)\ndraw(y)", set()) == "y = f(x)"


def test_sentences_end_only_where_a_reader_would_end_them():
    found = sentences.split(
        blocks("It is 0.5, e.g. `a. B` (see. This). **A rule.** 用 `jit`。他说（好。）然后？Done")[0]
    )
    wanted = ["It is 0.5, e.g. a. B (see. This).", "A rule.", "用 jit。", "他说（好。）", "然后？", "Done"]
    assert [sentence.text for sentence in found] == wanted


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(["Word", " ", ". ", "。", "? ", "(", ")", '"', "**b.**", "`c. D`", "&", "$x$"]), max_size=12
    )
)
def test_a_paragraphs_sentences_add_up_to_it(pieces):
    paragraph = blocks("A" + "".join(pieces))[0]
    joined = "".join(sentence.html for sentence in sentences.split(paragraph))
    assert BeautifulSoup(joined, "html.parser").text.strip() == paragraph.text.strip()


def test_tags_steer_the_slides(deck):
    page, _notices = deck(
        text("## Part"),
        text("Secret.", "slide-skip"),
        v4.new_code_cell("skipped()", metadata={"slideshow": {"slide_type": "skip"}}, execution_count=1),
        text("Say this.", "slide-notes"),
        text("The prose's **own** point."),
        text("My point.", "Slide_Point"),
        code("import os\nassert os", "slide-whole"),
        code("hidden()", "slide-output", prints="7"),
        text("## Ask\n\nWhich?\n\n- this\n- that", "slide-whole"),
        text("That.", "slide-answer"),
    )
    assert shown(page) == [
        [("text", "My point."), ("code", "import osassert os")],
        [("printed", "7")],
        [("text", "Which?"), ("list", "this\nthat"), ("text answer", "That.")],
    ]
    assert "Say this." in page.aside.text and "Secret" not in page.text and "skipped" not in page.text


def test_an_answer_joins_the_question_before_it_even_if_that_is_plain_prose_or_missing(deck):
    page, _notices = deck(text("None.", "slide-answer"), text("Is it so?"), text("Yes.", "slide-answer"))
    assert shown(page) == [[("text answer", "None.")], [("text", "Is it so?"), ("text answer", "Yes.")]]


def test_a_notebook_can_put_no_script_style_or_address_into_the_page(deck, tmp_path):
    markup = "</section><script>go()</script><style>*{}</style><b onclick='go()' style='font-size:5px'>bold</b>"
    (tmp_path / "key.txt").write_text("private", encoding="utf-8")
    page, notices = deck(
        text(f"## {markup}\n\n$\\text{{{markup}}}$ $\\frac{{$ costs $5 or $6 [go](javascript:go())", "slide-whole"),
        text("![a](https://example.invalid/a.png) ![b](key.txt)"),
        code(f"x = '{markup}'", "slide-whole", prints=markup, shows={"text/html": markup + "<img src='//a/b'>"}),
    )
    assert len(page("script")) == len(page("style")) == 1 and not page.select("[onclick], [href], [src], b[style]")
    assert markup in page.select_one(".printed").text and page.select_one(".result b").text == "bold"
    assert "costs $5 or $6" in page.text and len(notices) == 2 and "key.txt" in notices[1]


def test_pasted_and_linked_pictures_are_inside(deck, tmp_path):
    (tmp_path / "图 1.PNG").write_bytes(b"bytes")
    pasted = text("![image.png](attachment:image.png)", attachments={"image.png": {"image/png": PIXEL}})
    page, notices = deck(pasted, text("<center><img src='图 1.PNG' width=9></center>\n\n![A cat](图%201.PNG)"))
    assert [image["src"].partition(",")[2] for image in page("img")] == [PIXEL, "Ynl0ZXM=", "Ynl0ZXM="]
    assert [caption.text for caption in page.select(".caption")] == ["A cat"] and not notices


def test_every_paragraph_of_a_lesson_is_in_the_notes(deck, lesson):
    notes = "".join(aside.text for aside in deck(lesson)[0]("aside"))
    written = [cell for cell in lesson.cells if cell.cell_type == "markdown" and not cell.metadata.get("tags")]
    paragraphs = [block.text for cell in written for block in blocks(cell.source) if block.name == "p"]
    assert len(paragraphs) > 20 and not [paragraph for paragraph in paragraphs if paragraph not in notes]


def test_a_blank_copy_has_the_shipped_outputs_but_only_up_to_the_first_change_in_its_code(deck, lesson):
    page, notices = deck(clear_outputs(lesson))
    assert page.select(".picture") and page.select(".diagram svg") and not notices
    next(cell for cell in lesson.cells if "vision.Rescale(" in cell.source).source += "\nscaled = scaled * 2"
    page, notices = deck(lesson)
    assert page.select(".printed") and not page.select(".picture") and "Cells not run" in notices[0]


def test_a_quiz_has_the_sheets_key_unless_the_teacher_changed_it_and_a_solved_exercise_stays_a_stub(deck, lesson):
    sheet, cells = load_sheet("02"), {cell.id: cell for cell in lesson.cells}
    changed = cells[f"prompt-{sheet.questions[0].id}"]
    changed.source = changed.source.replace("\n\n", "\n\nNot: ", 1)
    cells[f"answer-{sheet.exercises[0].id}"].source = "my_solution = 1"
    page, notices = deck(lesson)
    keys = [letter for asked in sheet.questions[1:] for letter, option in asked.lettered.items() if option.is_right]
    assert [row.text[0] for row in page.select(".right")] == keys
    assert len(page.select(".options")) == len(sheet.questions) and sheet.questions[0].id in notices[0]
    assert "my_solution" not in page.text


def test_a_number_means_the_workspaces_edited_copy_and_a_changed_deck_is_not_replaced(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    copy = tmp_path / "space" / "zh" / lessons.lesson_file("02").name
    write_notebook(copy, v4.new_notebook(cells=[text("# 我改过的课")]))
    monkeypatch.delenv("COURSE_LANG")  # the workspace says which edition
    command = ["slides", "2", "--workspace", "space"]
    assert main(command) == 0 and str(copy) in capsys.readouterr().out
    made = tmp_path / "slides" / "zh" / f"{copy.stem}.slides.html"
    assert "我改过的课" in made.read_text("utf-8") and 'lang="zh-CN"' in made.read_text("utf-8")
    assert main(["slides", str(copy)]) == 0
    made.write_text("mine", encoding="utf-8")
    assert main(command) == 1 and made.read_text("utf-8") == "mine"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "There is no file"),
        ("print(1)", "not a notebook"),
        (json.dumps(v4.new_notebook()), "nothing to put on a slide"),
        (json.dumps(v4.new_notebook(cells=[text("Hi.", "slide-skp")])), "There is no tag slide-skp"),
        (json.dumps({**v4.new_notebook(), "cells": [{"cell_type": "code", "id": "a", "metadata": {}}]}), "damaged"),
    ],
)
def test_a_file_that_gives_no_slides_is_an_error(tmp_path, capsys, content, message):
    if content:
        (tmp_path / "a.ipynb").write_text(content, encoding="utf-8")
    assert main(["slides", str(tmp_path / "a.ipynb"), "--out", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_teachers_own_notebook_keeps_its_speaker_its_remarks_and_its_closing_heading(deck):
    page, _notices = deck(
        text("# Lines\nDr. Ng, week 3"),
        text("## Part one\n### The loss"),
        text("We minimise\n\\begin{align}L&=a\\\\&=b\\end{align}\n\n---"),
        code("!pip list", prints="numpy\n"),
        code("root", shows={"text/latex": r"$\sqrt{x}$", "text/plain": "sqrt(x)"}),
        text("### Homework\n\n- Read."),
        text("It is due on Friday."),
        text("# Questions?"),
    )
    assert shown(page) == [
        [("title", "Lines"), ("question", "Dr. Ng, week 3")],
        [("point", "We minimise"), ("formula", "L=a=b")],
        [("code", "!pip list"), ("printed", "numpy")],
        [("code", "root"), ("formula", "x")],
        [("list", "Read."), ("conclusion", "It is due on Friday.")],
        [("title", "Questions?")],
    ]
