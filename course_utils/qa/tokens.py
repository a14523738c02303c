"""WordPiece tokens that remember which characters they came from."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import tokenizers

from course_utils.errors import CourseError

KEY_BITS = 31
PIECE = 50_000  # characters tokenized at once: the library needs about 1 KB for each


@dataclass(frozen=True, eq=False)
class Tokens:
    """A tokenized text: token `i` is `text[offsets[i, 0]:offsets[i, 1]]`."""

    text: str
    ids: np.ndarray  # (n,)
    offsets: np.ndarray  # (n, 2)
    keys: np.ndarray  # (n,) like ids, except that different unknown words differ

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def pairs(self) -> np.ndarray:
        """(n - 1,) one number for each two neighbouring tokens, distinct from every key."""
        return (self.keys[:-1] + 1) << KEY_BITS | self.keys[1:]


class Tokenizer:
    """BERT's tokenizer. It lower-cases, since the Chinese vocabulary has no capital letters."""

    def __init__(self, vocabulary: Sequence[str], lower_case: bool = True) -> None:
        self.vocabulary, self.lower_case = vocabulary, lower_case
        ids = {token: index for index, token in enumerate(vocabulary)}
        special = ("[PAD]", "[UNK]", "[CLS]", "[SEP]")
        if missing := [token for token in special if token not in ids]:
            raise CourseError("The model's vocab.txt is absent or lacks {tokens}.", tokens=", ".join(missing))
        self.pad_id, self.unk_id, self.cls_id, self.sep_id = (ids[token] for token in special)
        # No special tokens are registered, so "[SEP]" in a user's text stays text.
        self._wordpiece = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids, unk_token="[UNK]"))
        self._wordpiece.normalizer = tokenizers.normalizers.BertNormalizer(lowercase=lower_case)
        self._wordpiece.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()

    def __call__(self, text: str) -> Tokens:
        """Tokenize, without adding [CLS] or [SEP]."""
        # JSON can carry half of a surrogate pair, which Rust refuses. One character replaces one, so offsets hold.
        clean = re.sub("[\ud800-\udfff]", "\ufffd", text)
        ids, offsets = map(np.concatenate, zip(*self._pieces(clean)))
        keys = ids.copy()
        for index in np.flatnonzero(ids == self.unk_id):
            word = clean[offsets[index, 0] : offsets[index, 1]].lower()
            keys[index] = len(self.vocabulary) + zlib.crc32(word.encode()) % 2 ** (KEY_BITS - 1)
        return Tokens(text, ids, offsets, keys)

    def _pieces(self, text: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The ids and offsets of one piece of the text after another. A piece ends where a word does."""
        start = 0
        while True:
            encoding = self._wordpiece.encode(text[start : start + PIECE])
            ids = np.array(encoding.ids, dtype=np.int64)
            offsets = start + np.fromiter(chain.from_iterable(encoding.offsets), np.int64, 2 * len(ids)).reshape(-1, 2)
            if start + PIECE >= len(text):
                yield ids, offsets
                return
            if not len(ids):
                start += PIECE
                continue
            words = encoding.word_ids
            last_word = words.index(words[-1])
            if offsets[last_word, 0] > start:  # the last word may be cut off, so the next piece begins with it
                yield ids[:last_word], offsets[:last_word]
                start = int(offsets[last_word, 0])
            else:  # the piece holds one word
                if offsets[-1, 1] - start > PIECE // 2:  # far too long for any vocabulary, so a single [UNK]
                    offsets[-1, 1] = self._end_of_word(text, int(offsets[-1, 1]))
                yield ids, offsets
                start = int(offsets[-1, 1])

    def _end_of_word(self, text: str, inside: int) -> int:
        """Where a word that has reached `inside` ends."""
        while True:
            encoding = self._wordpiece.encode("x" + text[inside : inside + PIECE])  # x stands for the word so far
            further = encoding.word_to_chars(0)[1] - 1
            if not further:
                return inside
            inside += further

    def spell(self, ids: Sequence[int] | np.ndarray) -> list[str]:
        """The vocabulary's entry for each id."""
        return [self.vocabulary[index] for index in ids]
