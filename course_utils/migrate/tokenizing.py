"""A tokenizer.py that stands alone. It is kept only if it gives the very tokens that PaddleNLP gives."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from course_utils import qa
from course_utils.errors import CourseError
from course_utils.files import write_json
from course_utils.migrate.templating import render
from course_utils.with_mindspore.exported import run_file

SETTINGS, PIECES = "tokens.json", "sentencepiece.model"
FIRST, SECOND = -1, -2  # in a layout, the places of the two texts
TRIAL_TEXTS = (  # not a message
    "京杭大运河全长约1,794公里，气温25℃～30°C，票价￥12.5（二〇二四年）。",
    "Hello, WORLD! It's an unaffordable naïve café  in İstanbul…\tΟΔΟΣ x²+y=3",
    " ＡＢＣ１２３\u3000한국어 がぎ e\u0301 👍🏽\u200b\x07\nend \u2028" + "a" * 120,
)


def _special_tokens(tokenizer: Any) -> dict[str, list[Any]]:
    """For each token that is never split: its id, and whether it swallows the spaces before it and after it."""
    described = {str(token): token for token in tokenizer.all_special_tokens_extended}
    return {
        token: [
            tokenizer.convert_tokens_to_ids(token),
            getattr(described.get(token), "lstrip", True) is not False,
            getattr(described.get(token), "rstrip", True) is not False,
        ]
        for token in sorted(map(str, getattr(tokenizer, "unique_no_split_tokens", described)))
    }


def _layouts(tokenizer: Any) -> dict[str, Any]:
    """Where the special tokens stand around one text and around two, as (id, token type) pairs."""
    layouts = {}
    for name, texts in (("single", ([FIRST],)), ("pair", ([FIRST], [SECOND]))):
        ids = tokenizer.build_inputs_with_special_tokens(*map(list, texts))
        types = tokenizer.create_token_type_ids_from_sequences(*map(list, texts))
        layouts[name] = list(zip(ids, types if len(types or ()) == len(ids) else [0] * len(ids)))
    return layouts


def _candidates(tokenizer: Any, folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """The kinds that this tokenizer may be, each with its settings."""
    shared = {
        "special": _special_tokens(tokenizer),
        "unknown": tokenizer.unk_token_id,
        "whole_words": [],
        "lower_case": bool(getattr(tokenizer, "do_lower_case", False)),
    }
    if hasattr(tokenizer, "sp_model"):
        (folder / PIECES).write_bytes(tokenizer.sp_model.serialized_model_proto())
        yield "sentencepiece", shared
        (folder / PIECES).unlink()
    elif hasattr(tokenizer, "bpe_ranks") and hasattr(tokenizer, "pat"):
        merges = sorted(tokenizer.bpe_ranks, key=tokenizer.bpe_ranks.get)
        bpe = {"vocabulary": dict(tokenizer.encoder), "merges": merges, "pattern": tokenizer.pat.pattern}
        for composed in (False, True):
            yield "bpe", {**shared, **bpe, "composed": composed}
    elif hasattr(tokenizer, "vocab"):
        vocabulary = dict(getattr(tokenizer.vocab, "token_to_idx", tokenizer.vocab))
        # PaddleNLP's Python tokenizers split at ℃, and its fast ones don't. BERT's keeps [MASK] whole between spaces.
        for symbols, whole in product((True, False), ([], tokenizer.all_special_tokens)):
            yield "wordpiece", {**shared, "vocabulary": vocabulary, "split_symbols": symbols, "whole_words": whole}


def _write(folder: Path, kind: str, settings: dict[str, Any]) -> Path:
    write_json(folder / SETTINGS, settings)
    (folder / "tokenizer.py").write_bytes(render("tokenizer.py", kind=kind, name=settings.get("class")).encode())
    return folder / "tokenizer.py"


def _agrees(script: Any, tokenizer: Any) -> bool:
    """On awkward texts, on the special tokens, and on texts strung together from the vocabulary."""
    rng = random.Random(0)
    words = [str(tokenizer.convert_ids_to_tokens(rng.randrange(tokenizer.vocab_size))) for _unused in range(400)]
    words = [re.sub("^(##|[Ġ▁])", "", word) for word in words]
    texts = [*TRIAL_TEXTS, "".join(words), " ".join(words), " a ".join(tokenizer.all_special_tokens * 2) + "b"]
    for pair in [*((text,) for text in texts), TRIAL_TEXTS[:2]]:
        expected = tokenizer(*pair, verbose=False)
        ids, types, _places = script.lay_out(*map(script.tokenize, pair))
        if ids != expected["input_ids"] or types != expected.get("token_type_ids", types):
            return False
    return True


def write_tokenizer(folder: Path, tokenizer: Any) -> str:
    """Write tokenizer.py and its data. Returns its kind: "paddlenlp" if it has to call PaddleNLP's own."""
    if isinstance(tokenizer, qa.Tokenizer):  # a reader from `course train` has learnt these tokens, not PaddleNLP's
        single = [(tokenizer.cls_id, 0), (FIRST, 0), (tokenizer.sep_id, 0)]
        settings: dict[str, Any] = {
            "single": single,
            "pair": [*single, (SECOND, 1), (tokenizer.sep_id, 1)],
            "special": {},
            "whole_words": [],
            "unknown": tokenizer.unk_id,
            "lower_case": tokenizer.lower_case,
            "vocabulary": {token: index for index, token in enumerate(tokenizer.vocabulary)},
            "split_symbols": False,
        }
        _write(folder, "wordpiece", settings)
        return "wordpiece"
    layouts = {**_layouts(tokenizer), "end": tokenizer.eos_token_id, "mask": tokenizer.mask_token_id}
    for kind, settings in _candidates(getattr(tokenizer, "tokenizer", tokenizer), folder):  # ALBERT's wraps one
        if _agrees(run_file(_write(folder, kind, {**layouts, **settings})), tokenizer):
            return kind
    tokenizer.save_pretrained(str(folder / "paddlenlp_tokenizer"))
    added = tokenizer.get_added_vocab()
    settings = {**layouts, "class": type(tokenizer).__name__, "added": sorted(added, key=added.get)}
    if not _agrees(run_file(_write(folder, "paddlenlp", settings)), tokenizer):
        raise CourseError("Once it is saved and loaded again, it gives other tokens.")
    return "paddlenlp"
