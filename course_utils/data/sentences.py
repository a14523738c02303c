"""Where sentences end, in Chinese and in English."""

from __future__ import annotations

import re

# A full stop ends one only before a space, so 3.14 stays whole. Closing quotes and brackets belong to the sentence.
SENTENCE_END = re.compile(r"(?:[。！？!?\n]|\.(?=\s))+[”’」』）)]*")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence, with the spaces around it. Together they cover the text."""
    cuts = sorted({0, *(match.end() for match in SENTENCE_END.finditer(text)), len(text)})
    return list(zip(cuts, cuts[1:]))
