"""What each cell of a notebook gives to its slides, and the tags by which a teacher changes that."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

from bs4 import Tag

from course_utils.cli.slides import exhibits, practice, sentences
from course_utils.cli.slides.code import Trimmer
from course_utils.cli.slides.exhibits import Part
from course_utils.cli.slides.markup import blocks, inline
from course_utils.cli.slides.outline import Outline
from course_utils.errors import CourseError
from course_utils.exercises.definitions import Exercise, Question, Sheet
from course_utils.messages import N_, _, translate
from course_utils.study.notebooks import NOTES_TAG, SHIPPED_ID, tags

STEERING = ("slide-skip", "slide-notes", "slide-point", "slide-whole", "slide-output", "slide-answer")
NAME = re.compile(r"[A-Za-z_]\w{2,}", re.ASCII)
KINDS = {"math": "formula", "table": "table", "ul": "list", "ol": "list"}


def steering(cell: Any) -> str:
    """How a cell asks to be shown: by one of those tags, by Jupyter's own "Slide Type", or by a tag of the lessons."""
    named = [tag.strip().lower().replace("_", "-") for tag in tags(cell)]
    for tag in named:
        if tag in STEERING:
            return tag
        if tag.startswith("slide-"):
            raise CourseError("There is no tag {tag}. Choose from: {known}.", tag=tag, known=" ".join(STEERING))
    slide_type = f"slide-{cell.metadata.get('slideshow', {}).get('slide_type')}"
    if slide_type in STEERING:
        return slide_type
    if NOTES_TAG in named or "hide-cell" in named:
        return "slide-skip"
    return "script" if "script" in named else ""


def _as_written(source: str) -> str:
    return f"<pre>{escape(source)}</pre>"


@dataclass
class Deck:
    """Takes a notebook's cells in their order. `folders` hold its pictures, and `notices` is for the teacher."""

    lang: str
    sheet: Sheet
    folders: list[Path]
    outline: Outline = field(default_factory=Outline)
    notices: list[str] = field(default_factory=list)
    trimmer: Trimmer = field(default_factory=Trimmer)
    mentioned: set[str] = field(default_factory=set)  # the names in this section's prose
    bare_heading: str = ""  # the last heading's level, as long as nothing stands under it

    def take(self, cell: Any) -> None:
        """Add what one cell gives."""
        how, (role, _dash, name) = steering(cell), cell.get("id", "").partition("-")
        item = self.sheet.items.get(name) if role in ("prompt", "answer") and not how else None
        if cell.source.strip() and (cell.cell_type != "markdown" or how):
            self.bare_heading = ""
        if how == "slide-skip" or cell.cell_type == "raw" or not cell.source.strip():
            return
        if how == "slide-notes":
            is_code = cell.cell_type == "code"
            self.outline.notes += [_as_written(cell.source)] if is_code else self._prose(blocks(cell.source))
        elif how == "script":  # too long to show, so its section's opening tells the class that it is there
            del self.outline.paragraphs[1:]
            self.outline.notes.append(_as_written(cell.source))
            self.outline.show([])
        elif how == "slide-answer":
            self._answer(cell)
        elif item and cell.cell_type == "markdown":
            self._task(cell, item)
        elif isinstance(item, Exercise):
            self._stub(cell, item)
        elif cell.cell_type == "markdown":
            self._markdown(cell, how)
        elif not item:
            self._code(cell, how)

    def _prose(self, found: list[Tag]) -> list[str]:
        return [re.sub("<img[^>]*>", "", str(block)) for block in found]

    def _picture(self, image: Tag, cell: Any) -> list[Part]:
        picture, description = exhibits.linked_picture(image, cell, self.folders), str(image.get("alt", ""))
        if not picture:
            name = str(image.get("src"))[:200]
            self.notices.append(_("The picture {name} is left out. Paste it into the notebook.", name=name))
            return []
        is_file_name = re.fullmatch(r"(.*\.\w{3,4})?", description)  # as Jupyter describes a pasted picture
        return [picture] if is_file_name else [picture, Part("caption", escape(description))]

    def _exhibit(self, block: Tag, cell: Any) -> list[Part]:
        if block.name == "img":
            return self._picture(block, cell)
        if block.name == "pre":
            return [exhibits.listing(block.get_text().rstrip())]
        pictures = [part for image in block("img") for part in self._picture(image.extract(), cell)]
        return [Part(KINDS.get(block.name, "text"), str(block)), *pictures]

    def end_section(self, next_level: str = "h1") -> None:
        """A heading with nothing under it, such as a closing "Questions?", is a slide by itself."""
        if self.bare_heading >= next_level and self.outline.is_new_section:
            self.outline.add([Part("title", self.outline.heading)])
        self.outline.end_section()
        self.bare_heading = ""

    def _begin(self, heading: Tag) -> None:
        self.end_section(heading.name)
        self.outline.heading, self.mentioned = heading.decode_contents(), set()

    def _markdown(self, cell: Any, how: str) -> None:
        outline, found = self.outline, blocks(cell.source)
        # Whoever adds a cell of one short paragraph, such as "Homework is due on Friday", wants it seen.
        is_remark = sum(block.name == "p" for block in found) == 1 and not SHIPPED_ID.fullmatch(cell.get("id", ""))
        for block in found:
            is_heading = re.fullmatch(r"h\d", block.name)
            if is_heading:
                self._begin(block)
                if block.name == "h1" and not outline.slides:
                    outline.add([Part("title", outline.heading)])
            elif how in ("slide-point", "slide-whole"):
                outline.own_point += self._exhibit(block, cell)
            elif block.name == "p":
                outline.say(block, is_remark and len(block.get_text().encode(errors="replace")) <= sentences.LONG)
            elif str(block.get("src")).endswith("_map.svg") and outline.slides:  # "you are here" is for the cover
                outline.slides[0].parts.extend(self._picture(block, cell)[:1])
            else:
                self._block(block, cell)
            self.bare_heading = block.name if is_heading else ""
            self.mentioned |= {name for code in block("code") for name in NAME.findall(code.get_text())}
        if how == "slide-whole" and outline.own_point:
            outline.show([])

    def _block(self, block: Tag, cell: Any) -> None:
        if block.name in ("ul", "ol"):
            self.outline.notes += self._prose([block])
            sentences.shorten(block)
        if exhibit := self._exhibit(block, cell):
            self.outline.show(exhibit, is_result=block.name == "math")

    def _matters(self, code: str, results: list[Part]) -> bool:
        """Whether a class needs to see a cell's code. It always does if the prose speaks of something in it."""
        if self.mentioned & set(NAME.findall(code)):
            return True
        if results:  # of an experiment, the plot or the table is the point
            return all(part.kind in ("printed", "formula") for part in results)
        last = [part.kind for slide in self.outline.slides[-1:] for part in slide.parts]
        is_introduced = self.outline.paragraphs or self.outline.is_new_section or "code" not in last
        return bool(is_introduced or re.search("^class ", code, re.MULTILINE))  # not a message

    def _code(self, cell: Any, how: str) -> None:
        code, results = self.trimmer.trim(cell.source, self.mentioned), list(exhibits.outputs(cell))
        is_set_up = re.search(r"runtime\.setup\(|os\.environ\[.*\] =", cell.source) and not results
        if how == "slide-whole" or (not how and results and cell.source.startswith("!")):  # a command, and its output
            code = cell.source.strip("\n")
        elif how == "slide-output" or is_set_up or not self._matters(code, results):
            code = ""
        self.outline.notes.append(_as_written(cell.source))
        if code or results:
            self.outline.show([exhibits.listing(code), *results] if code else results, is_result=bool(results))

    def _answer(self, cell: Any) -> None:
        if cell.cell_type == "code":
            parts = [exhibits.listing(cell.source.strip("\n")), *exhibits.outputs(cell)]
        else:
            parts = [part for block in blocks(cell.source) for part in self._exhibit(block, cell)]
        outline = self.outline
        if outline.paragraphs or outline.own_point or outline.is_new_section:  # the question has no slide yet
            question = outline.own_point or [Part("text", str(block)) for block in outline.paragraphs]
            outline.own_point, outline.paragraphs = [], []
            outline.add(question)
        outline.slides[-1].parts.extend(Part(f"{part.kind} answer", part.html) for part in parts)  # not a message

    def _task(self, cell: Any, item: Exercise | Question) -> None:
        """An exercise's or a question's wording, whole."""
        found = blocks(cell.source)
        if found and re.fullmatch(r"h\d", found[0].name):
            self._begin(found.pop(0))
        listed = next((index for index, block in enumerate(found) if block.name == "ul"), None)
        if isinstance(item, Exercise) or listed is None:
            for block in found:
                steps = [Part("step", step.html) for step in sentences.split(block)] if block.name == "p" else []
                self.outline.own_point += steps or self._exhibit(block, cell)
            return
        options = practice.options(found[listed], found[:listed], item, self.lang)
        if not options:
            message = N_("You changed the question {name}, so its key is left out. Add a cell tagged slide-answer.")
            self.notices.append(_(message, name=item.id))
        prompt = [part for block in found[:listed] for part in self._exhibit(block, cell)]
        self.outline.add([*prompt, options or Part("options", str(found[listed]))])

    def _stub(self, cell: Any, exercise: Exercise) -> None:
        """The code to begin from. Where the teacher has solved the exercise, the class sees the sheet's stub."""
        source = cell.source if "NotImplementedError" in cell.source else exercise.stub_code
        explanation = f"<p>{inline(translate(exercise.explanation, self.lang))}</p>"
        self.outline.notes += [explanation, _as_written(exercise.solution_code)]
        self.outline.show([exhibits.listing(Trimmer().trim(source, set(NAME.findall(source))))])
