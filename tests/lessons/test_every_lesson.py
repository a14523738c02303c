"""What a reader finds in every stored notebook, in both editions."""

import re

import pytest
from matplotlib.ft2font import FT2Font

from course_utils import files
from course_utils.authoring import code_texts
from course_utils.study import lessons
from course_utils.study.notebooks import read_notebook, tags

pytestmark = pytest.mark.parametrize("lang", ["en", "zh"])
EACH_LESSON = pytest.mark.parametrize("number", lessons.lesson_files())


def cells(number, lang, kind):
    return [cell for cell in read_notebook(lessons.lesson_file(number, lang)).cells if cell.cell_type == kind]


def printed(number, lang):
    outputs = [output for cell in cells(number, lang, "code") for output in cell.outputs]
    return "\n".join(output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs)


@EACH_LESSON
def test_it_shows_its_place_on_the_map_and_every_diagram_drawn_for_it(number, lang):
    prose = "\n".join(cell.source for cell in cells(number, lang, "markdown"))
    drawn = {file.name for file in lessons.edition_folder(lang).glob(f"images/{number}_*.svg")}
    assert len(drawn) >= 2 and drawn <= set(re.findall(r"!\[.+?\]\(images/(.+?)\)", prose))


def test_there_are_45_diagrams_besides_the_maps(lang):
    assert len([f for f in lessons.edition_folder(lang).glob("images/*.svg") if not f.stem.endswith("_map")]) >= 45


@EACH_LESSON
def test_the_stored_outputs_are_those_of_one_clean_run_from_the_top(number, lang):
    code = cells(number, lang, "code")
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not [output for cell in code for output in cell.outputs if output.output_type == "error"]
    assert not re.search(r"/(tmp|home|root|Users)/|site-packages|missing from font", printed(number, lang))
    assert ("未作答" in printed(number, lang)) == (lang == "zh")


@EACH_LESSON
def test_no_scaffolding_is_in_view(number, lang):
    for cell in cells(number, lang, "code"):
        assert "NBVAL" not in cell.source
        assert ("hide-cell" in tags(cell)) == cell.metadata.get("jupyter", {}).get("source_hidden", False)


def test_the_shipped_font_has_every_character_of_the_plots(lang):
    font = FT2Font(str(files.bundled("data") / "fonts" / "NotoSansSC-subset.otf"))
    plots = [
        cell.source
        for number in lessons.lesson_files()
        for cell in cells(number, lang, "code")
        if any("image/png" in output.get("data", {}) for output in cell.outputs)
    ]
    strings = "".join(text for source in plots for text in code_texts.texts(source) if not text.startswith("#"))
    assert plots and not [c for c in re.findall("[\u4e00-\u9fff]", strings) if not font.get_char_index(ord(c))]
