"""The card shows all that the notes do."""

import io

import numpy as np
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from course_utils.study import markup
from course_utils.study.card import Card, as_html, as_png, layout, lettering
from course_utils.study.card.formulas import draw_formula
from course_utils.study.card.page import parse
from course_utils.study.formulas import mathml


def card(*blocks):
    return Card("第2天", {"学员": "小李"}, list(blocks), {})


def drawn(*blocks):
    png, remarks = as_png(card(*blocks))
    return np.asarray(Image.open(io.BytesIO(png))), remarks


def ink(*blocks):
    return (drawn(*blocks)[0].astype(int).sum(axis=2) < 300).sum() - (drawn()[0].astype(int).sum(axis=2) < 300).sum()


@pytest.mark.parametrize(
    ("markdown", "formulas"),
    [
        (r"$a_1 * b_2 * c$ 和 $$\frac{1}{2}$$", ["a_1 * b_2 * c", r"\frac{1}{2}"]),
        (r"\begin{align}a&=b\\c&<d\end{align}", [r"\begin{align}a&=b\\c&<d\end{align}"]),
        ("| a |\n|---|\n| $|x|$ |", ["|x|"]),
        ("`$a$` and \\$5 or \\$6\n\n```\n$b$\n```\n\n    $c$", []),
        ("It costs $5.\n\nThat costs $6.", []),
        ("From $5 to $10.", []),
    ],
)
def test_formulas_are_found_where_a_notebook_finds_them(markdown, formulas):
    tree = parse(markdown)
    assert [formula.text for formula in tree("math")] == formulas and "\ue000" not in tree.text


@given(st.text("ab 中*_`[]():<>&$\\~|!#;", max_size=12))
def test_a_table_shows_any_text_as_it_is(text):
    assert parse(markup.table([["a"], [text]])).td.text == " ".join(text.split())


def test_a_formula_is_set_and_not_spelt_out():
    row, matrix = (draw_formula(tex, 40, False).image for tex in ("ab", r"\begin{matrix}a\\b\end{matrix}"))
    assert matrix.width < row.width and matrix.height > 1.5 * row.height
    first, second = (draw_formula(rf"\frac{{\text{{{word}}}}}{{n}}", 40, True).image for word in ("正确", "错误"))
    assert first.tobytes() != second.tobytes()
    page = BeautifulSoup(as_html(card(r"$\mathbb{R}^n$")), "html.parser")
    assert "mathbb" not in page.text and page.img["src"].startswith("data:image/png")


def test_a_formula_that_cannot_be_set_is_given_whole_and_named():
    assert drawn(r"$\left( x^$")[1] == [r"card.png can't draw these, and gives them as text: \left( x^"]
    assert r"<code>\left( x^</code>" in as_html(card(r"$\left( x^$"))


@pytest.mark.parametrize("form", ["{}", "- {}", "> {}", "```\n{}\n```", "| {} |\n|---|\n| - |"])
@pytest.mark.parametrize("word", ["国", "m"])
def test_long_text_is_wrapped_and_none_of_it_is_lost(form, word):
    one, two, many = (ink(form.format(word * count)) for count in (10, 20, 200))
    assert many - one == pytest.approx(19 * (two - one), rel=0.02)


def test_a_wide_formula_is_made_smaller_and_stays_within_the_margins():
    pixels, remarks = drawn("$$" + "+".join(["x"] * 80) + "$$")
    body = pixels[len(drawn()[0]) - 2 * layout.MARGIN :]
    assert pixels.shape[1] == 1080 and not remarks and body.min() < 200
    assert body[:, : layout.MARGIN].min() == body[:, -layout.MARGIN :].min() == 255


def test_a_character_is_taken_from_any_font_that_has_it_and_named_if_none_does(monkeypatch):
    monkeypatch.setattr(
        lettering, "FONTS", [font for font in lettering.FONTS if "DejaVu" in font.file or "subset" in font.file]
    )
    assert drawn("好 ✓ 😀 é")[1] == []
    assert drawn("王喆 👍🏻")[1] == ["No font on this computer has 喆👍, so card.png shows □."]


def test_digits_are_not_taken_from_an_emoji_font_though_it_has_them(monkeypatch):
    monkeypatch.setattr(lettering, "FONTS", [lettering.MONOSPACE, lettering.LATIN])  # a stand-in that comes first
    assert {lettering.font_for(character) for character in "2#*©"} == {lettering.LATIN}


def test_notes_past_the_height_of_a_picture_are_said_to_be_cut(monkeypatch):
    monkeypatch.setattr(layout, "MAX_HEIGHT", 1000)
    pixels, (remark,) = drawn(*["一行"] * 40)
    assert len(pixels) < 1400 and "too long" in remark


def test_html_in_the_notes_is_shown_and_never_run():
    notes = '<b onclick="x()">粗</b><script>x()</script><style>*{}</style>'
    notes += '<a href="javascript:x()">链接</a><img src=x onerror=x()>'
    article = BeautifulSoup(as_html(card(notes)), "html.parser").article
    assert article.b.text == "粗" and "链接" in article.text and "x()" not in str(article) and "*{}" not in str(article)
    link = BeautifulSoup(as_html(card("[教程](https://example.com/$a$)")), "html.parser").a
    assert (link.text, link["href"]) == ("教程", "https://example.com/$a$")


@pytest.mark.parametrize(
    ("whole", "part"),
    [
        (r"\lVert w \rVert", "w"),
        (r"\underbrace{a+b+c+d}", "a+b+c+d"),
        (r"\begin{pmatrix}1\\1\\1\\1\\1\\1\end{pmatrix}", r"\begin{matrix}1\\1\\1\\1\\1\\1\end{matrix}"),
        (r"a \tag{1}", "a"),
        ("a" * 80 + r"\tag{1}", "a" * 60),
    ],
)
def test_no_sign_of_a_formula_is_left_out(whole, part):
    more, less = (np.asarray(draw_formula(latex, 40, True).image)[..., 3].sum() for latex in (whole, part))
    assert more > 1.2 * less


@pytest.mark.parametrize(
    "fenced",
    [
        r"\lVert w \rVert",
        "||w||",
        r"\lvert w \rvert",
        r"\lfloor w \rfloor",
        r"\langle w \rangle",
        r"\left\| w \right\|",
        r"\{w\}",
        "[w]",
        r"\lceil w \rceil",
        r"\vert w \vert",
        r"\lbrace w \rbrace",
        r"\lbrack w \rbrack",
    ],
)
def test_a_bracket_is_no_taller_than_the_formula_around_it(fenced):
    tall = r"\sum_{i=1}^N \left[ a \right] + \underbrace{\sum_j b}_{c} + "
    plain, more = (draw_formula(tall + end + "_2^2", 40, True).image.height for end in ("w", fenced))
    assert more < 1.2 * plain


@pytest.mark.parametrize("environment", ["align", "aligned", "eqnarray*"])
def test_a_derivation_has_neither_ampersands_nor_numbers_of_its_own(environment):
    latex = rf"\begin{{{environment}}}a&=b\label{{first}}\\&=c\end{{{environment}}}"
    assert BeautifulSoup(mathml(latex, True), "html.parser").text == "a=b=c"


@pytest.mark.parametrize("kind", "pbBvV")
def test_a_transposed_matrix_keeps_its_brackets(kind):
    base, power = BeautifulSoup(mathml(rf"\begin{{{kind}matrix}}1\end{{{kind}matrix}}^T", True), "html.parser").msup
    assert [part.name for part in base] == ["mo", "mtable", "mo"] and power.text == "T"


def test_the_post_has_each_formula_between_dollars():
    notes = "\\begin{align}a\n\nb\\end{align} \\\\( c \\\\) $d$ `\\\\(e\\\\)`"
    assert markup.with_dollars(notes) == "$$\\begin{align}a\nb\\end{align}$$ $c$ $d$ `\\\\(e\\\\)`"


def test_a_task_has_its_box():
    assert [item.text for item in parse("- [x] 完成\n- [ ] 复习")("li")] == ["☑ 完成", "☐ 复习"]
