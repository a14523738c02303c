"""Folders that `save_pretrained` writes, in PaddleNLP or Hugging Face, and those of PaddleNLP's download cache."""

from __future__ import annotations

import ast
import re
import shutil
from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from course_utils.errors import CourseError
from course_utils.files import read_json, read_text, write_json
from course_utils.messages import N_, _
from course_utils.qa import Reading
from course_utils.weights.checkpoint import (
    CLASS_ENDINGS,
    TOKEN_TYPES,
    Arrays,
    Checkpoint,
    Config,
    SavedModel,
    plain_name,
)
from course_utils.weights.formats import read_arrays

WORDS = "embeddings.word_embeddings.weight"
FAMILIES = ("bert", "ernie")
# In the order in which PaddleNLP's `from_pretrained` looks for them. Each may be split into shards, with an index.
STANDARD_FILES = ("model.safetensors", "model_state.pdparams", "pytorch_model.bin")
ANY_WEIGHT_FILE = ("*.safetensors", "*.pdparams", "pytorch_model*.bin")
ADAPTER_FILES = ("lora_config.json", "prefix_config.json", "adapter_config.json")
UNUSED_WEIGHTS = ("cls.predictions.", "cls.seq_relationship.", "embeddings.position_ids")  # of use only in pre-training
EMBEDDING_SIZES = {WORDS: "vocab_size", TOKEN_TYPES: "type_vocab_size"}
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
    ("predictions.transform.dense", "predictions.transform"),
    ("predictions.transform.LayerNorm", "predictions.layer_norm"),
    ("predictions.bias", "predictions.decoder_bias"),
    # bert-base-chinese keeps TensorFlow's names, which PaddleNLP's own converter skips with a warning.
    (".gamma", ".weight"),
    (".beta", ".bias"),
)


def open_pretrained(folder: Path, files: list[Path]) -> SavedModel:
    """The model whose weights are in `files`, as PaddleNLP would load it."""
    published = published_settings(folder, files[0])
    declared = flattened(read_settings(folder, published))
    stored = read_weights(files)
    config = _config(folder, declared, stored)
    if config.model_type == "ernie" and not _is_hugging_face(stored):  # PaddleNLP's ERNIE ignores these settings
        config = replace(config, layer_norm_eps=1e-12, pool_act="tanh")
    arrays = {plain_name(name): array for name, array in in_paddle_layout(stored).items()}
    arrays = {name: array for name, array in arrays.items() if not name.startswith(UNUSED_WEIGHTS)}
    if published:  # a download may hold more layers than its model has, and PaddleNLP leaves them out
        shapes = config.shapes()
        arrays = {name: array for name, array in arrays.items() if name in shapes or not name.startswith("encoder.")}

    task, refusal = _task(folder, declared["class"], config, arrays)
    if refusal and WORDS not in arrays:  # not even its encoder can be found
        raise CourseError(refusal)
    checkpoint = Checkpoint(config, arrays, *_vocabulary(folder))
    if task and (refusal := _part_left_out(folder, task, checkpoint.vocabulary)):
        task = None
    reading = None
    if task == "qa":  # trained outside the course, so it expects plain token types and sliding windows
        reading = Reading(min(512, config.max_position_embeddings), packed=False, match_types=False)
    labels = (declared.get("id2label") or {}) if task == "classification" else {}
    return SavedModel(checkpoint, task, reading, labels, refusal=refusal)


def write_pretrained(checkpoint: Checkpoint, folder: Path) -> None:
    """Write the encoder and its tokenizer as PaddleNLP's `save_pretrained` would. Without a head, it can take any."""
    family = checkpoint.config.model_type.capitalize()
    write_json(folder / "config.json", {"architectures": [f"{family}Model"], **asdict(checkpoint.config)})
    tokenizer = {
        "tokenizer_class": f"{family}Tokenizer",
        "do_lower_case": checkpoint.lower_case,
        "model_max_length": checkpoint.config.max_position_embeddings,
    }
    write_json(folder / "tokenizer_config.json", tokenizer)
    checkpoint.write_vocabulary(folder / "vocab.txt")
    encoder = {
        name: np.ascontiguousarray(array)
        for name, array in checkpoint.arrays.items()
        if name.startswith(("embeddings.", "encoder.", "pooler."))
    }
    save_file(encoder, folder / "model.safetensors", {"format": "np"})
    shutil.copymode(folder / "config.json", folder / "model.safetensors")  # safetensors lets only the owner read


def weight_files(folder: Path) -> list[Path]:
    """The file that PaddleNLP would load, or its shards. Backups beside it don't count."""
    for name in STANDARD_FILES:
        if (index := folder / f"{name}.index.json").is_file():
            return _shards(index)
        if (folder / name).is_file():
            return [folder / name]
    # The download cache names the file after its model, as in ernie_3.0_medium_zh.pdparams.
    if file := _only_one(folder, *ANY_WEIGHT_FILE):
        return [file]
    message = N_("{folder} holds no weights of a model, and is not from `course train`: looked for {names}.")
    raise CourseError(message, folder=folder, names=", ".join(("reader.json", *STANDARD_FILES)))


def _shards(index: Path) -> list[Path]:
    try:
        names = {Path(name).name for name in read_json(index)["weight_map"].values()}
    except (AttributeError, KeyError, TypeError):
        names = set()
    shards = [index.parent / name for name in sorted(names)]
    if not shards or not all(shard.is_file() for shard in shards):
        raise CourseError("{file} is damaged, or a file that it lists is missing. Copy the model again.", file=index)
    return shards


def _only_one(folder: Path, *patterns: str) -> Path | None:
    """The file that matches, if any does. Between two, nothing says which is meant."""
    found = sorted(file for pattern in patterns for file in folder.glob(pattern) if not file.name.startswith("."))
    if len(found) > 1:
        message = N_("{folder} holds {names}, and nothing says which to use. Move all but one to another folder.")
        raise CourseError(message, folder=folder, names=", ".join(file.name for file in found))
    return found[0] if found else None


def read_weights(files: Sequence[Path]) -> Arrays:
    """The arrays of all the files, as they are stored."""
    return {name: array for file in files for name, array in read_arrays(file).items()}


def _is_hugging_face(stored: Arrays) -> bool:
    return any(".attention.self." in name for name in stored)


def in_paddle_layout(stored: Arrays) -> Arrays:
    """Hugging Face's weights under Paddle's names and in its layout. Paddle's own stay as they are."""
    if not _is_hugging_face(stored):
        return stored
    arrays = {}
    for name, array in stored.items():
        for theirs, ours in HUGGING_FACE_NAMES:
            name = name.replace(theirs, ours)
        is_linear = array.ndim == 2 and "embeddings." not in name and ".decoder." not in name  # that is tied to them
        arrays[name] = array.T if is_linear else array  # PyTorch keeps (out, in)
    return arrays


def published_settings(folder: Path, weights: Path) -> dict[str, Any] | None:
    """The settings of a model in PaddleNLP's cache, which are not in the folder but in PaddleNLP's source."""
    paddlenlp = PathFinder.find_spec("paddlenlp")
    if paddlenlp is None or paddlenlp.origin is None:
        return None
    for family in FAMILIES:
        # The tables are read as text, since importing them would load Paddle, and MindSpore can't load after that.
        source = Path(paddlenlp.origin).parent / "transformers" / family / "configuration.py"
        models = _table(source, "INIT_CONFIGURATION")
        addresses = _table(source, "RESOURCE_FILES_MAP").get("model_state", {})
        names = [name for name, address in addresses.items() if address.endswith(f"/{weights.name}")]
        for name in (folder.resolve().name, *names):
            if name in models:
                return {**models[name], "model_type": family}
    return None


def _table(source: Path, name_ending: str) -> dict[str, Any]:
    """The dictionary that a Python file writes out under such a name."""
    written = re.search(rf"^\w+{name_ending} = (\{{.*?^\}})", source.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return ast.literal_eval(written[1]) if written else {}


def read_settings(folder: Path, published: dict[str, Any] | None) -> dict[str, Any]:
    """The folder's configuration, as it is stored."""
    for file in (folder / "config.json", folder / "model_config.json"):
        if file.is_file():
            settings = read_json(file)
            if not isinstance(settings, dict):
                raise CourseError("{file} is not a model's configuration.", file=file)
            return settings
    if published is None:
        reason = N_("{folder} has no config.json, so its model can't be known.")
        raise CourseError(with_way_out(reason, folder=folder))
    return published


def flattened(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that have a value, with the name of the model's class under "class"."""
    flat: dict[str, Any] = {}
    # Before 2.5, PaddleNLP nested the encoder's settings in those of the head.
    for part in (*(settings.get("init_args") or ()), settings):
        if isinstance(part, dict):
            flat.update({name: value for name, value in part.items() if value is not None})
    named = flat.get("init_class") or flat.get("architectures") or ""
    flat["class"] = str(named[0] if isinstance(named, list) else named)
    if flat.get("dropout"):
        flat["classifier_dropout"] = flat["dropout"]  # its older name
    return flat


def family_of(folder: Path, declared: dict[str, Any], stored: Arrays) -> str:
    """BERT or ERNIE, going by `model_type`, or else by the class or the weights' names."""
    family = declared.get("model_type")
    if not family and (stock := re.fullmatch(r"(Bert|Ernie)(Model|For[A-Z]\w+)", declared["class"])):
        family = stock[1].lower()
    if not family:
        family = next((name for name in FAMILIES if f"{name}.{WORDS}" in stored), None)
    if not family and declared.get("use_task_id"):
        family = "ernie"
    if not family and not declared["class"]:
        raise CourseError(
            'Nothing in {folder} says whether it is a BERT or an ERNIE. Add "model_type": "bert" or '
            '"model_type": "ernie" to its config.json.',
            folder=folder,
        )
    if family not in FAMILIES:
        reason = N_("{folder} holds a {kind!r} model. Only BERT and ERNIE are supported.")
        raise CourseError(with_way_out(reason, folder=folder, kind=family or declared["class"]))
    return str(family)


def check_supported(folder: Path, declared: dict[str, Any]) -> None:
    """Refuse the settings of a BERT that its weights would fit, but that change what it computes."""
    if declared.get("position_embedding_type", "absolute") != "absolute" or declared.get("fuse"):
        raise CourseError("{folder} uses relative positions or fused layers, which are not supported.", folder=folder)


def _config(folder: Path, declared: dict[str, Any], stored: Arrays) -> Config:
    family = family_of(folder, declared, stored)
    check_supported(folder, declared)
    # For what config.json leaves out: PaddleNLP's default rates, and the sizes that the embeddings have.
    values: dict[str, Any] = {"hidden_dropout_prob": 0.1, "attention_probs_dropout_prob": 0.1}
    for name, array in stored.items():
        if size := EMBEDDING_SIZES.get(plain_name(name)):
            values[size] = len(array)
    for setting in fields(Config):
        value = declared.get(setting.name)
        if value is None:
            continue
        if not isinstance(value, str if isinstance(setting.default, str) else (int, float)):
            message = N_("In the configuration of {folder}, {name} can't be {value!r}.")
            raise CourseError(message, folder=folder, name=setting.name, value=value)
        values[setting.name] = value
    values["model_type"] = family
    return Config(**values)


def _task(folder: Path, class_name: str, config: Config, arrays: Arrays) -> tuple[str | None, str]:
    """The task of the folder's class; or None, and why nothing but its encoder can be used."""
    stock = {config.model_type.capitalize() + ending: task for task, ending in CLASS_ENDINGS.items()}
    task = stock.get(class_name) if class_name else "bare"
    layers = ("pooler.dense",) if task == "bare" else ("pooler.dense", "classifier")
    known = {*config.shapes(), *(f"{layer}.{kind}" for layer in layers for kind in ("weight", "bias"))}
    extra = ", ".join([name for name in arrays if name not in known][:5])
    if task is None:
        reason, names = N_("{folder} holds a {class_name}, which is not one of {names}."), ", ".join(stock)
    elif extra and class_name:
        reason, names = N_("{folder} has weights that a {class_name} has no place for: {names}."), extra
    elif extra:
        reason, names = N_("{folder} names no class, so nothing says how these weights are used: {names}."), extra
    else:
        return task, ""
    return None, with_way_out(reason, folder=folder, class_name=class_name, names=names)


def adapter_left_out(folder: Path) -> str:
    """Why the weights are not the whole model, if an adapter lies beside them."""
    for name in ADAPTER_FILES:
        if (folder / name).is_file():
            return _(
                "{file} describes an adapter, such as LoRA, which would be left out. "
                "Merge it into the model, and save that in a new folder with `save_pretrained`.",
                file=folder / name,
            )
    return ""


def _part_left_out(folder: Path, task: str, vocabulary: Sequence[str]) -> str:
    """Why the weights and the vocabulary may not be the whole model, if the folder holds more of it."""
    added = folder / "added_tokens.json"
    if task == "qa" and added.is_file() and not set(read_json(added)) <= set(vocabulary):
        return _(
            "{file} adds tokens that the course's tokenizer does not know, so answers could differ from PaddleNLP's. "
            "To go on without these tokens, move the file to another folder.",
            file=added,
        )
    return adapter_left_out(folder)


def with_way_out(reason: str, **details: object) -> str:
    """`reason`, translated, and what to do about it."""
    way_out = _(
        "If the model is of a stock class, save it again with its own `save_pretrained`. To migrate any other, write a "
        "function that returns it with example inputs, and run `course migrate FILE.py:FUNCTION` (docs/migration.md)."
    )
    return f"{_(reason, **details)} {way_out}"


def vocabulary_file(folder: Path) -> Path | None:
    """vocab.txt, or a file such as ernie_3.0_medium_zh_vocab.txt."""
    return _only_one(folder, "vocab.txt") or _only_one(folder, "*vocab.txt")


def _vocabulary(folder: Path) -> tuple[tuple[str, ...], bool]:
    """The tokens, and whether text is lower-cased for them."""
    file = vocabulary_file(folder)
    options = folder / "tokenizer_config.json"
    # Not splitlines(): the vocabulary has U+2028 as a token.
    words = tuple(read_text(file).removesuffix("\n").split("\n")) if file else ()
    # bert-base-chinese says not to lower-case, yet has no capitals: every Latin name would be [UNK].
    lower_case = "A" not in words or (options.is_file() and read_json(options).get("do_lower_case"))
    return words, bool(lower_case)
