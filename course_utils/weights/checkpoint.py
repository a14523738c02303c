"""A BERT or ERNIE model as a configuration and NumPy arrays, belonging to no framework."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from course_utils.errors import CourseError
from course_utils.messages import N_
from course_utils.qa import Reading

Arrays = dict[str, np.ndarray]
TOKEN_TYPES = "embeddings.token_type_embeddings.weight"
# For each task, how the name of PaddleNLP's class goes on after "Bert" or "Ernie".
CLASS_ENDINGS = {"bare": "Model", "classification": "ForSequenceClassification", "qa": "ForQuestionAnswering"}
LORA_SCALE = 2.0  # how much of a LoRA pair's product is added to its layer's weight


def plain_name(name: str) -> str:
    """A weight's name as checkpoints have it: without the "bert." or "ernie." of a model with a head."""
    return re.sub(r"^(bert|ernie)\.", "", name)


def from_mindspore_name(path: str) -> tuple[str, bool]:
    """A MindSpore parameter's name in a checkpoint, and whether MindSpore stores it transposed."""
    renamed = {"gamma": "weight", "beta": "bias", "embedding_table": "weight"}
    layer, _dot, kind = plain_name(path).rpartition(".")
    return f"{layer}.{renamed.get(kind, kind)}", kind == "weight"


def starts_afresh(name: str) -> bool:
    """Whether a reader must learn a weight that pre-training did not provide: its head, and the match types."""
    return plain_name(name).startswith(("classifier.", TOKEN_TYPES))


@dataclass(frozen=True)
class Config:
    """The settings that decide what the model computes, under PaddleNLP's names. Defaults: bert-base-chinese."""

    model_type: str = "bert"
    vocab_size: int = 21128
    hidden_size: int = 768
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    intermediate_size: int = 3072
    hidden_act: str = "gelu"
    max_position_embeddings: int = 512
    type_vocab_size: int = 2
    layer_norm_eps: float = 1e-12
    pad_token_id: int = 0
    pool_act: str = "tanh"
    use_task_id: bool = False  # ERNIE 3.0 adds one more embedding
    task_type_vocab_size: int = 3
    task_id: int = 0
    hidden_dropout_prob: float = 0.0  # the course trains without dropout, unless a recipe asks for it
    attention_probs_dropout_prob: float = 0.0
    classifier_dropout: float | None = None  # None: the same as `hidden_dropout_prob`

    def with_dropout(self, rate: float) -> Config:
        """The same settings, with one dropout rate everywhere."""
        return replace(self, hidden_dropout_prob=rate, attention_probs_dropout_prob=rate, classifier_dropout=None)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Every weight of the embeddings and the encoder. A linear layer's is (in, out)."""
        size, wide = self.hidden_size, self.intermediate_size
        rows = {"word": self.vocab_size, "position": self.max_position_embeddings, "token_type": self.type_vocab_size}
        rows["task_type"] = self.task_type_vocab_size if self.use_task_id else 0
        layers: dict[str, tuple[int, ...]] = {"embeddings.layer_norm": (size,)}
        for index in range(self.num_hidden_layers):
            block: dict[str, tuple[int, ...]] = {f"self_attn.{p}_proj": (size, size) for p in ("q", "k", "v", "out")}
            block.update(linear1=(size, wide), linear2=(wide, size), norm1=(size,), norm2=(size,))
            layers.update({f"encoder.layers.{index}.{name}": shape for name, shape in block.items()})
        return {
            **{f"embeddings.{name}_embeddings.weight": (count, size) for name, count in rows.items() if count},
            **{f"{name}.weight": shape for name, shape in layers.items()},
            **{f"{name}.bias": shape[-1:] for name, shape in layers.items()},
        }


@dataclass(frozen=True, eq=False, repr=False)
class Checkpoint:
    """`arrays` has PaddleNLP's names without the "bert." prefix: `config.shapes()`, and any pooler and classifier."""

    config: Config
    arrays: Arrays
    vocabulary: tuple[str, ...] = ()
    lower_case: bool = True

    def __post_init__(self) -> None:
        shapes = self.config.shapes()
        if missing := [name for name in shapes if name not in self.arrays]:
            raise CourseError(
                "The model lacks {count} of its weights: {names}.", count=len(missing), names=", ".join(missing[:5])
            )
        for name, shape in shapes.items():
            if self.arrays[name].shape != shape:
                message = N_("{name} has shape {shape}, but the configuration says {expected}.")
                raise CourseError(message, name=name, shape=self.arrays[name].shape, expected=shape)

    def __repr__(self) -> str:
        count = sum(array.size for array in self.arrays.values())
        family, layers = self.config.model_type, self.config.num_hidden_layers
        return f"<{family}: {layers} layers, {count:,} weights>"  # not a message: a repr

    def write_vocabulary(self, file: Path) -> None:
        """One token on each line, with the same bytes on every system."""
        file.write_bytes("".join(f"{word}\n" for word in self.vocabulary).encode())

    def without_dropout(self) -> Checkpoint:
        """The same model, with every dropout rate at 0."""
        return replace(self, config=self.config.with_dropout(0.0))

    def first_layers(self, count: int) -> Checkpoint:
        """The same model, cut off after `count` encoder layers."""
        if not 1 <= count <= self.config.num_hidden_layers:
            message = N_("Asked for {count} layers, but the model has {num_hidden_layers}.")
            raise CourseError(message, count=count, num_hidden_layers=self.config.num_hidden_layers)
        depth = {name: re.match(r"encoder\.layers\.(\d+)", name) for name in self.arrays}
        arrays = {name: self.arrays[name] for name, match in depth.items() if not match or int(match[1]) < count}
        return replace(self, config=replace(self.config, num_hidden_layers=count), arrays=arrays)

    def with_match_types(self) -> Checkpoint:
        """Four token types. The two new ones start as copies of the passage's, so the output is unchanged."""
        if self.config.type_vocab_size < 2:
            raise CourseError("The model has no token types, so it can't tell the question from the passage.")
        arrays = {**self.arrays, TOKEN_TYPES: self.arrays[TOKEN_TYPES][[0, 1, 1, 1]]}
        return replace(self, config=replace(self.config, type_vocab_size=4), arrays=arrays)

    def with_head(self, outputs: int = 2, seed: int = 0) -> Checkpoint:
        """With a new, random classifier: two outputs for start and end, or one for each class."""
        weight = np.random.default_rng(seed).normal(0, 0.02, (self.config.hidden_size, outputs)).astype(np.float32)
        head = {"classifier.weight": weight, "classifier.bias": np.zeros(outputs, np.float32)}
        return replace(self, arrays={**self.arrays, **head})

    def with_adapter(self, adapter: Mapping[str, np.ndarray], lora_scale: float = LORA_SCALE) -> Checkpoint:
        """With trained arrays put in, and each LoRA pair merged: `weight + lora_scale * lora_A @ lora_B`."""
        arrays = dict(self.arrays)
        for name, stored in adapter.items():
            layer, _sep, kind = name.rpartition(".")
            target = f"{layer}.weight" if kind.startswith("lora_") else name
            if target not in arrays and layer != "classifier":
                raise CourseError("The adapter has {name}, which the base model has no place for.", name=name)
            if kind == "lora_A":
                merged = (lora_scale * stored.astype(np.float32)) @ adapter[f"{layer}.lora_B"].astype(np.float32)
                arrays[target] = np.add(merged, arrays[target], out=merged)
            elif kind != "lora_B":
                arrays[name] = stored.astype(np.float32)
        return replace(self, arrays=arrays)


@dataclass(frozen=True)
class SavedModel:
    """What `open_model` finds in a folder: the weights, and what the model is for."""

    checkpoint: Checkpoint
    task: str | None  # "bare", "classification" or "qa"; None if its class can't be known
    reading: Reading | None = None  # for "qa"
    labels: dict[str, str] = field(default_factory=dict)  # for "classification", by class number
    refusal: str = ""  # why there is no task. The encoder can still be trained with a new head

    def known_task(self) -> str:
        """The task, or an error if nothing says what the model computes."""
        if self.task is None:
            raise CourseError(self.refusal)
        return self.task

    def how_to_read(self) -> Reading:
        """The reading, or an error if the model can't answer questions."""
        task = self.known_task()
        if self.reading is None:
            raise CourseError("This is a {task} model, so it can't answer questions. A reader's task is qa.", task=task)
        return self.reading
