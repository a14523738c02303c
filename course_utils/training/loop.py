"""Training a reader from start to end. It can be killed at any moment, and the same call resumes.

`train` is the whole story. A framework brings only a `Trainer`, which learns from one batch.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np
from safetensors.numpy import save_file

from course_utils.data import Example
from course_utils.errors import CourseError
from course_utils.files import PathLike, check_writable, replacing
from course_utils.messages import N_
from course_utils.qa import Feature, Recipe, Tokenizer, make_features
from course_utils.training.folder import RunFolder, run_identity
from course_utils.weights import Arrays, Base, Checkpoint, SavedReader, open_reader
from course_utils.weights.formats import read_arrays

OnStep = Callable[[int, int, float], None]  # steps done, steps in all, the last loss


@dataclass(frozen=True)
class Job:
    """What a framework needs to build its model and optimizer."""

    checkpoint: Checkpoint
    lora_scale: float
    features: list[Feature]
    recipe: Recipe
    folder: RunFolder


class Trainer(Protocol):
    """What `with_paddle/trainer.py` and `with_mindspore/trainer.py` each provide."""

    framework: str
    writes: bool  # of several workers that share a run, only one does

    def __init__(self, job: Job) -> None: ...

    def step(self, batch: Sequence[Feature], step: int, steps: int) -> float:
        """Learn from one batch, and return its loss."""

    def state(self) -> Arrays:
        """The trainable weights under a checkpoint's names, and the optimizer's arrays under names with a slash."""

    def restore(self, state: Arrays) -> None:
        """Take up what `state` gave, or only the weights of an earlier adapter."""


def train(
    trainer_class: type[Trainer],
    examples: Sequence[Example],
    out: PathLike,
    recipe: Recipe,
    start: Base | SavedReader,
    report: OnStep | None = None,
    save_every: float = 30.0,
) -> SavedReader:
    """Fine-tune from a base model or an earlier reader, and save the result in `out`.

    The state is saved every `save_every` seconds. The same call again resumes, or returns the finished reader.
    """
    folder = RunFolder(Path(out).expanduser(), run_identity(examples, recipe, start, trainer_class.framework))
    if finished := folder.finished_reader():
        return finished

    # Every mistake shows here, before a model is built or workers wait for each other.
    reader, checkpoint, lora_pairs = _starting_point(start, recipe)
    features = _features(examples, checkpoint, recipe)
    batches = recipe.batches(len(features))
    trainer = trainer_class(Job(checkpoint, reader.lora_scale, features, recipe, folder))

    with folder.claimed() if trainer.writes else nullcontext():
        state = read_arrays(folder.state_file) if folder.state_file.exists() else lora_pairs
        trainer.restore(state)
        if trainer.writes:
            _check_room(folder, trainer.state())
        steps_done, seconds_spent = state.get("progress", np.zeros(2)).tolist()
        last_saved = time.monotonic()
        began = last_saved - seconds_spent

        for step in range(int(steps_done), len(batches)):
            loss = trainer.step([features[index] for index in batches[step]], step, len(batches))
            if not math.isfinite(loss):
                message = N_("The loss is {loss} at step {step}. Train with a lower rate, in a new folder.")
                raise CourseError(message, loss=loss, step=step + 1)
            if trainer.writes and time.monotonic() - last_saved >= save_every:
                progress = np.array([step + 1, time.monotonic() - began], np.float32)
                with replacing(folder.state_file) as scratch:
                    save_file({**trainer.state(), "progress": progress}, scratch)
                last_saved = time.monotonic()
            if report and trainer.writes:
                report(step + 1, len(batches), loss)

        this_run = {
            "run": folder.identity,
            "questions": sum(example.start >= 0 or example.unanswerable for example in examples),
            "steps": len(batches),
            "tokens": recipe.epochs * sum(len(feature.window) for feature in features),
            "seconds": round(time.monotonic() - began),
            "recipe": asdict(recipe),
        }
        reader = replace(reader, adapter=_adapter(trainer.state()), history=[*reader.history, this_run])
        if trainer.writes:
            reader.save(folder.path)
    return open_reader(folder.path) if trainer.writes else reader


def _check_room(folder: RunFolder, state: Arrays) -> None:
    """A new state is written before the last one goes, so there must be room for two."""
    size = sum(array.nbytes for array in state.values())
    check_writable(folder.state_file, size if folder.state_file.exists() else 2 * size)


def _starting_point(start: Base | SavedReader, recipe: Recipe) -> tuple[SavedReader, Checkpoint, Arrays]:
    """The reader before this run, the model to build, and the LoRA pairs, which stay apart from that model."""
    if isinstance(start, Base):
        checkpoint = start.load()
        layers = recipe.layers or checkpoint.config.num_hidden_layers
        checkpoint = checkpoint.first_layers(layers)
        if recipe.reading.match_types:
            checkpoint = checkpoint.with_match_types()
        return SavedReader(start, layers, recipe.reading, {}), checkpoint.with_head(seed=recipe.seed), {}

    same_shape = recipe.layers in (None, start.layers) and recipe.reading.match_types == start.reading.match_types
    if not same_shape or recipe.lora_rank != start.lora_rank:
        raise CourseError(
            "The reader to go on from has {layers} layers, LoRA rank {lora_rank} and "
            "match_types={match_types}. Keep these, or start afresh from a base model.",
            layers=start.layers,
            lora_rank=start.lora_rank,
            match_types=start.reading.match_types,
        )
    lora_pairs = {name: array for name, array in start.adapter.items() if ".lora_" in name}
    the_rest = {name: array for name, array in start.adapter.items() if name not in lora_pairs}
    return replace(start, reading=recipe.reading), start.untrained().with_adapter(the_rest), lora_pairs


def _features(examples: Sequence[Example], checkpoint: Checkpoint, recipe: Recipe) -> list[Feature]:
    """The labelled windows to learn from."""
    length, longest = recipe.reading.length, checkpoint.config.max_position_embeddings
    if length > longest:
        raise CourseError(
            "The window of {length} tokens is longer than the model's {longest}.", length=length, longest=longest
        )
    tokenizer = Tokenizer(checkpoint.vocabulary, checkpoint.lower_case)
    features = make_features(examples, tokenizer, recipe.reading, recipe.unanswerable, recipe.seed)
    if not any(feature.start for feature in features):
        raise CourseError("Nothing to train on: no answer is an exact piece of its passage that fits a window.")
    return features


def _adapter(state: Arrays) -> Arrays:
    """What a reader keeps of a trainer's state: the weights, with the LoRA pairs in float16 to halve the file."""
    weights = {name: array for name, array in state.items() if "/" not in name}
    return {name: array.astype(np.float16) if ".lora_" in name else array for name, array in weights.items()}
