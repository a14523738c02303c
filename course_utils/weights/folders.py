"""Opening a Hugging Face or PaddleNLP model folder."""

from __future__ import annotations

import os
import re
from dataclasses import fields
from pathlib import Path

from course_utils import data
from course_utils.errors import CourseError
from course_utils.files import PathLike, read_json
from course_utils.messages import _
from course_utils.weights.checkpoint import Arrays, Checkpoint, Config, plain_name
from course_utils.weights.formats import read_arrays

WEIGHT_FILES = ("model*.safetensors", "model_state*.pdparams", "pytorch_model*.bin")
HUGGING_FACE_NAMES = (
    ("encoder.layer.", "encoder.layers."),
    ("attention.self.query", "self_attn.q_proj"),
    ("attention.self.key", "self_attn.k_proj"),
    ("attention.self.value", "self_attn.v_proj"),
    ("attention.output.dense", "self_attn.out_proj"),
    ("attention.output.LayerNorm", "norm1"),
    ("intermediate.dense", "linear1"),
    ("output.dense", "linear2"),
    ("output.LayerNorm", "norm2"),
    ("embeddings.LayerNorm", "embeddings.layer_norm"),
    ("qa_outputs", "classifier"),
    # bert-base-chinese keeps TensorFlow's names, which PaddleNLP's own converter skips with a warning.
    (".gamma", ".weight"),
    (".beta", ".bias"),
)


def base_model_folder() -> Path:
    """The folder in `COURSE_MODEL`, or else bert-base-chinese, downloaded on first use."""
    chosen = os.environ.get("COURSE_MODEL")
    return Path(chosen).expanduser() if chosen else data.fetch(data.BASE_MODEL)


def weight_files(folder: Path) -> list[Path]:
    """The file that holds the weights, or its shards."""
    for pattern in WEIGHT_FILES:
        if files := sorted(folder.glob(pattern)):
            return files
    raise CourseError(_("{folder} holds no weights: looked for {names}.", folder=folder, names=", ".join(WEIGHT_FILES)))


def read_config(folder: Path) -> Config:
    """The folder's configuration. Anything but BERT and ERNIE is refused by name."""
    file = next((f for f in (folder / "config.json", folder / "model_config.json") if f.is_file()), None)
    if file is None:
        raise CourseError(_("{folder} is not a model folder: it has no config.json.", folder=folder))
    stored = read_json(file)
    if not isinstance(stored, dict):
        raise CourseError(_("{file} is not a model's configuration.", file=file))
    if stored.get("init_args"):  # PaddleNLP before 2.5 nests the encoder's settings
        stored = {**stored, **stored["init_args"][0]}
    kind = stored.get("model_type") or re.sub("Model$", "", stored.get("init_class", "BertModel")).lower()
    if kind not in ("bert", "ernie"):
        raise CourseError(
            _("{folder} holds a {kind!r} model. Only BERT and ERNIE are supported.", folder=folder, kind=kind)
        )
    if stored.get("position_embedding_type", "absolute") != "absolute" or stored.get("fuse"):
        raise CourseError(
            _("{folder} uses relative positions or fused layers, which are not supported.", folder=folder)
        )
    known = {field.name: stored[field.name] for field in fields(Config) if stored.get(field.name) is not None}
    return Config(**{**known, "model_type": kind})


def _standard_names(stored: Arrays) -> Arrays:
    from_torch = any(".attention.self." in name for name in stored)
    arrays = {}
    for name, array in stored.items():
        name = plain_name(name)
        if from_torch:
            for theirs, ours in HUGGING_FACE_NAMES:
                name = name.replace(theirs, ours)
            if array.ndim == 2 and not name.startswith("embeddings."):
                array = array.T  # PyTorch keeps (out, in)
        if not name.startswith("cls.") and not name.endswith("position_ids"):  # the pre-training heads, and a buffer
            arrays[name] = array
    return arrays


def load_checkpoint(folder: PathLike | None = None) -> Checkpoint:
    """A BERT or ERNIE folder as arrays; by default the course's base model. A missing weight is an error."""
    path = base_model_folder() if folder is None else Path(folder).expanduser()
    config = read_config(path)
    stored = {name: array for file in weight_files(path) for name, array in read_arrays(file).items()}
    vocab, options = path / "vocab.txt", path / "tokenizer_config.json"
    # Not splitlines(): the vocabulary has U+2028 as a token.
    words = tuple(vocab.read_text(encoding="utf-8-sig").removesuffix("\n").split("\n")) if vocab.is_file() else ()
    # bert-base-chinese says not to lower-case, yet has no capitals: every Latin name would be [UNK].
    cased = "A" in words and not (options.is_file() and read_json(options).get("do_lower_case"))
    return Checkpoint(config, _standard_names(stored), words, lower_case=not cased)
