"""A long document is read piece by piece, with the same result as if it were read at once."""

import tracemalloc
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_utils import qa
from course_utils.qa import packing, tokens

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *"北京是。，", "a", "##a", "an", "##ya", "e", "##e", "ᄒ", "##ᅡ", "##ᆫ"]
TOKENIZER = qa.Tokenizer(WORDS)
PARTS = [*"北京是。， \n😀𠮷龘한éİ≠a", "Anya", "e\u0301", "b\u200b", "b\x1c"]
runs = st.tuples(st.sampled_from(PARTS), st.sampled_from([1, 1, 2, 33, 100, 101, 260, 900]))
texts = st.lists(runs, max_size=12).map(lambda runs: "".join(part * count for part, count in runs))


@given(texts)
def test_pieces_give_the_tokens_of_the_whole(text):
    whole = TOKENIZER(text)
    with patch.object(tokens, "PIECE", 500):
        pieced = TOKENIZER(text)
    for name in ("ids", "offsets", "keys"):
        np.testing.assert_array_equal(getattr(pieced, name), getattr(whole, name))


@given(texts.filter(str.strip))
def test_blocks_of_sentences_get_the_scores_of_the_whole(text):
    question, passage = TOKENIZER("北京是。北"), TOKENIZER(text)
    bounds = packing.sentence_bounds(passage, 8)
    whole = packing.sentence_scores(question, passage, bounds)
    with patch.object(packing, "BLOCK", 3):
        np.testing.assert_allclose(packing.sentence_scores(question, passage, bounds), whole)


@pytest.mark.parametrize("packed", [True, False])
def test_memory_grows_with_neither_the_question_nor_the_number_of_windows(packed, monkeypatch):
    monkeypatch.setattr(tokens, "PIECE", 1000)
    monkeypatch.setattr(packing, "BLOCK", 100)
    reading = qa.Reading(320, packed=packed, stride=16, max_answer=2)
    reader = qa.Reader(lambda ids, types: (types, types), TOKENIZER, reading)
    document = "京。" * 20_000
    tracemalloc.start()
    try:
        reader.ask(document, "北" * 200)
        _now, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 120 * len(document)
