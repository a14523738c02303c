"""Choosing the few words of a paragraph that go on a slide. They are always whole sentences, and the author's own."""

from __future__ import annotations

import re
from dataclasses import dataclass
from html import escape

from bs4 import BeautifulSoup, Tag

# Lengths in UTF-8, where a Chinese character counts as three letters, which is about what it says. A line holds 85.
SHORT, LONG = 55, 175
ENDING = r"""(?<!\be\.g)(?<!\bi\.e)(?<!\bal)(?<!\bvs)[.?!][)"”]?\s+(?![a-z])|[。？！][）”]?\s*"""
# How a sentence begins when it can't be understood without the one before it.
LEANING = re.compile(
    r"(This|That|These|Those|It|Its|They|Their|Such|So|But|And|Then|Each of|Both|We call)\b"  # not a message
    r"|这|那|它|其|所以|因此|于是|但|可是|不过|而|也就是|我们把[这它]|反复"
)


@dataclass(frozen=True)
class Sentence:
    """One sentence, with and without its markup."""

    html: str
    text: str

    @property
    def length(self) -> int:
        return len(self.text.encode(errors="replace"))

    @property
    def is_stressed(self) -> bool:
        """Whether it has bold type, as a new term or a rule does. A label, as in "**Time:** ...", does not count."""
        return "<strong>" in self.html and not re.match(r"<strong>[^<]*([:：]</strong>|</strong>[:：])", self.html)

    @property
    def leads_on(self) -> bool:
        """Whether it asks or announces what comes next."""
        return self.text.endswith((":", "：", "?", "？"))


def split(paragraph: Tag) -> list[Sentence]:
    """A paragraph's sentences. None ends inside code, a formula, a link, brackets or quotes."""
    found, html, text = [], "", ""
    for node in paragraph.children:
        if isinstance(node, Tag):
            ends = node.name == "strong" and node.get_text().endswith((".", "?", "!", "。", "？", "！"))
            pieces = [(str(node), node.get_text(), ends)]
        else:
            parts = re.split(f"({ENDING})", str(node))
            wholes = [body + end for body, end in zip(parts[::2], [*parts[1::2], ""])]
            pieces = [(escape(whole), whole, index < len(wholes) - 1) for index, whole in enumerate(wholes)]
        for markup, words, ends in pieces:
            html, text = html + markup, text + words
            is_open = sum(map(text.count, "(（“")) > sum(map(text.count, ")）”")) or text.count('"') % 2
            if ends and not is_open:
                found.append(Sentence(html, text.strip()))
                html = text = ""
    return [*found, Sentence(html, text.strip())] if text.strip() else found


def _length(sentences: list[Sentence], span: range) -> int:
    return sum(sentences[index].length for index in span)


def opening(sentences: list[Sentence], free: range) -> range:
    """The first of the `free` sentences, and those after it that fit on two lines."""
    stop = free.start + 1
    while stop in free and _length(sentences, range(free.start, stop + 1)) <= LONG:
        stop += 1
    return range(free.start, stop)


def around(sentences: list[Sentence], index: int, free: range) -> range:
    """A sentence, with those neighbours among the `free` ones that it needs to make sense."""
    span, wider = range(index, index + 1), range(index - 1, index + 1)
    is_bare = sentences[index].length < SHORT or index == 1
    limit = LONG + 2 * SHORT if LEANING.match(sentences[index].text) else LONG if is_bare else 0
    if wider.start in free and _length(sentences, wider) <= limit:
        span = wider
    while span.stop in free and _length(sentences, range(span.start, span.stop + 1)) <= LONG:
        # After a bare statement or a question comes its reason or answer, and after a "but" the real point.
        is_bare = _length(sentences, span) < SHORT or sentences[span[-1]].leads_on
        if not is_bare and not LEANING.match(sentences[span.stop].text):
            break
        span = range(span.start, span.stop + 1)
    return span


def stressed(sentences: list[Sentence], free: range) -> list[range]:
    """The places of the new terms and rules among the `free` sentences."""
    spans: list[range] = []
    for index in free:
        start = spans[-1].stop if spans else free.start
        if index >= start and sentences[index].is_stressed:
            spans.append(around(sentences, index, range(start, free.stop)))
    return spans


def quote(sentences: list[Sentence], span: range) -> str:
    """Some sentences as HTML."""
    return "".join(sentences[index].html for index in span).strip()


def shorten(listed: Tag) -> None:
    """Cut each item of a list that explains a new term down to the sentence that defines it."""
    for item in listed.find_all("li", recursive=False):
        found = split(item)
        if _length(found, range(len(found))) > 2 * SHORT and (spans := stressed(found, range(len(found)))):
            item.clear()
            item.append(BeautifulSoup(" ".join(quote(found, span) for span in spans), "html.parser"))
