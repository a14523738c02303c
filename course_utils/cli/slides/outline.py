"""How prose and exhibits become slides.

Each picture, formula, table, list and cell of code is an exhibit, and gets a slide. The paragraph before it gives the
point above it, and the paragraph after a result gives the conclusion below. New terms and rules that are left over get
a slide of their own. All the prose goes into the speaker's notes.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field

from bs4 import Tag

from course_utils.cli.slides import sentences
from course_utils.cli.slides.exhibits import Part
from course_utils.cli.slides.sentences import Sentence

# What is said of asserts and of the tests' sizes is for someone who runs the notebook.
ASIDE = re.compile("assert|small scale|断言|小规模")  # not a message
READING_TIME = re.compile("(Time|用时)[:：]")
ONWARD = re.compile(r"(Now|Next|Let us|We also|Suppose)\b|现在[来我]|下面|接下来|再来|假设|我们还")  # not a message
MOST_POINTS = 3  # on a slide of words alone


@dataclass(frozen=True)
class Slide:
    """One point, as HTML. deck.js continues it on another page if it is too tall."""

    heading: str
    parts: list[Part]
    notes: list[str]


@dataclass
class Outline:
    """The slides so far, and what waits for the next one."""

    slides: list[Slide] = field(default_factory=list)
    heading: str = ""
    is_new_section: bool = True
    awaits_conclusion: bool = False
    paragraphs: list[Tag] = field(default_factory=list)
    remarks: list[Tag] = field(default_factory=list)  # the paragraphs that must be on a slide
    notes: list[str] = field(default_factory=list)
    own_point: list[Part] = field(default_factory=list)  # the teacher's, in place of the paragraphs'

    def add(self, parts: list[Part]) -> None:
        """Make a slide of just these parts."""
        self.slides.append(Slide(self.heading, parts, self.notes))
        self.notes, self.is_new_section, self.awaits_conclusion = [], False, False

    def say(self, paragraph: Tag, is_remark: bool = False) -> None:
        """Take a paragraph of prose."""
        follows_title = [part.kind for slide in self.slides for part in slide.parts] == ["title"]
        found = sentences.split(paragraph)
        asked = [index for index, sentence in enumerate(found) if sentence.text.endswith(("?", "？"))]
        if asked and follows_title and not self.is_new_section and not self.paragraphs:
            span = sentences.around(found, asked[0], range(asked[0] + 1))  # the question that the lesson answers
            self.slides[0].parts.append(Part("question", sentences.quote(found, span)))
            self.slides[0].notes.append(str(paragraph))
        elif follows_title and not self.is_new_section and is_remark and not self.paragraphs:  # the speaker's name, say
            self.slides[0].parts.append(Part("question", paragraph.decode_contents()))
        elif self.slides and READING_TIME.match(paragraph.get_text()):
            self.slides[0].notes.append(str(paragraph))
        else:
            self.paragraphs.append(paragraph)
            self.remarks += [paragraph] * is_remark
            self.notes.append(str(paragraph))

    def show(self, exhibit: list[Part], *, is_result: bool = False) -> None:
        """Make a slide of an exhibit, under its point."""
        points = self._points(exhibit[0].kind if exhibit else "")
        lead, self.own_point = self.own_point, []
        has_caption = any(part.kind == "caption" for part in exhibit)
        if not lead:
            staying = len(points) if len(points) < 2 else 0 if has_caption else 1  # a caption is a point too
            self._words_alone(points[: len(points) - staying])
            lead = [Part("point", point) for point in points[len(points) - staying :]]
        if lead or exhibit:
            self.add(lead + exhibit)
        self.awaits_conclusion = is_result

    def end_section(self) -> None:
        """Use up what waits for an exhibit, since none is coming."""
        points = self._points(exhibit="")
        if self.own_point:
            self.add(self.own_point)
        else:
            self._words_alone(points)
        if self.slides:
            self._share_notes()
            self.notes = []
        self.own_point, self.is_new_section, self.awaits_conclusion = [], True, False

    def _share_notes(self) -> None:
        last = self.slides[-1].notes
        last += [note for note in self.notes if note not in last]

    def _words_alone(self, points: list[str]) -> None:
        last = self.slides[-1].parts if self.slides and not self.is_new_section else []
        if len(points) == 1 and last and last[0].kind != "title" and last[-1].kind not in ("conclusion", "words"):
            last.append(Part("conclusion", points[0]))  # it speaks of that slide's exhibit
            self._share_notes()
            return
        count = math.ceil(len(points) / MOST_POINTS)
        for index in range(count):
            share, notes = points[index * len(points) // count : (index + 1) * len(points) // count], list(self.notes)
            self.add([Part("words", point) for point in share])
            self.notes = notes

    def _turns_onward(self, sentence: Sentence) -> bool:
        """Whether it is about what comes next: it asks, says "now", or names code that the last slide does not have."""
        known = "".join([*self.slides[-1].notes, *(part.html for part in self.slides[-1].parts)])
        has_news = any(name not in known for name in re.findall(r"<code>(\w+)</code>", sentence.html))
        return has_news or sentence.leads_on or bool(ONWARD.match(sentence.text))

    def _conclude(self, found: list[Sentence], is_lead: bool) -> range:
        """Put a paragraph's opening under the last result, and return which sentences are still free."""
        stop = len(found)
        if is_lead:  # its end belongs to the next exhibit
            turns = [index for index, sentence in enumerate(found) if self._turns_onward(sentence)]
            stop = min([*turns, stop if stop == 2 else stop - 1])
        if not stop:
            return range(len(found))
        span = sentences.opening(found, range(stop))
        self.slides[-1].parts.append(Part("conclusion", sentences.quote(found, span)))
        return range(span.stop, len(found))

    def _points(self, exhibit: str) -> list[str]:
        """The waiting paragraphs' points. If a kind of `exhibit` comes next, the last of them introduces it."""
        points = []
        for index, paragraph in enumerate(self.paragraphs):
            found = [sentence for sentence in sentences.split(paragraph) if not ASIDE.search(sentence.text)]
            if not found or "<code>assert</code>" in str(paragraph):
                continue
            free, is_lead = range(len(found)), bool(exhibit) and index == len(self.paragraphs) - 1
            introduces_diagram = is_lead and exhibit == "diagram" and len(found) <= 2
            if index == 0 and self.awaits_conclusion and not introduces_diagram:
                free = self._conclude(found, is_lead)
                self.slides[-1].notes.append(str(paragraph))
            spans = sentences.stressed(found, free)
            rest = range(spans[-1].stop if spans else free.start, free.stop)
            opens_section = self.is_new_section and (index == 0 or not exhibit)
            if opens_section and spans and spans[0].start:  # why the new term is needed
                spans.insert(0, sentences.opening(found, range(spans[0].start)))
            if is_lead and rest and (found[-1].leads_on or (free.start and not spans and exhibit != "diagram")):
                spans.append(sentences.around(found, rest[-1], rest))
            elif free and not spans and (is_lead or opens_section or paragraph in self.remarks):
                spans.append(sentences.opening(found, free))
            points += [sentences.quote(found, span) for span in spans]
        self.paragraphs = []
        return points
