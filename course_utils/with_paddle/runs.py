"""A training run in a folder of its own, which can be killed at any moment and resumed."""

from __future__ import annotations

import hashlib
import math
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from safetensors.numpy import save_file

from course_utils.data import Example
from course_utils.errors import CourseError
from course_utils.files import PathLike, read_json, replacing, write_json
from course_utils.qa import Recipe, Tokenizer, make_features
from course_utils.weights import Arrays, Base, Checkpoint, SavedReader, open_reader
from course_utils.weights.adapters import CARD
from course_utils.weights.formats import read_arrays
from course_utils.with_paddle.bert import arrays_of, build_model
from course_utils.with_paddle.lora import add_lora
from course_utils.with_paddle.training import Trainer

UNFINISHED = "unfinished"  # the subfolder that holds a run's identity and state until it ends
Report = Callable[[int, int, float], None]  # steps done, steps in all, the last loss


def _identity(examples: Sequence[Example], recipe: Recipe, start: Base | SavedReader) -> str:
    """A digest of everything that decides the result."""
    digest = hashlib.sha256(ascii((recipe, [(e.context, e.question, e.start, e.end) for e in examples])).encode())
    digest.update((start if isinstance(start, Base) else start.base).sha256.encode())
    for _, array in sorted(start.adapter.items()) if isinstance(start, SavedReader) else ():
        digest.update(array.tobytes())
    return digest.hexdigest()


@contextmanager
def _claimed(out: Path, identity: str) -> Iterator[None]:
    """Hold `out` for this run, unless it belongs to something else."""
    marker = out / UNFINISHED / "run.json"
    if out.exists() and not marker.parent.is_dir() and (out.is_file() or any(out.iterdir())):
        raise CourseError(f"{out} is not empty. Choose another folder, so that nothing is overwritten.")
    marker.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(marker.parent / "lock", timeout=0):
            if not marker.exists():
                write_json(marker, {"run": identity})
            if read_json(marker)["run"] != identity:
                raise CourseError(
                    f"{out} holds an unfinished run with other data or settings. "
                    "Repeat that run's command to finish it, or choose another folder."
                )
            yield
    except Timeout:
        raise CourseError(f"Another process is training into {out} now.") from None


def _starting_point(start: Base | SavedReader, recipe: Recipe) -> tuple[Checkpoint, Arrays]:
    """The model to build, and the part of an earlier reader that is not merged into it."""
    if isinstance(start, Base):
        checkpoint = start.load()
        checkpoint = checkpoint.first_layers(recipe.layers or checkpoint.config.num_hidden_layers)
        checkpoint = checkpoint.with_match_types() if recipe.reading.match_types else checkpoint
        return checkpoint.with_head(seed=recipe.seed), {}
    pairs = {name: array for name, array in start.adapter.items() if ".lora_" in name}
    same_shape = recipe.layers in (None, start.layers) and recipe.reading.match_types == start.reading.match_types
    if not same_shape or recipe.lora_rank != start.lora_rank:
        raise CourseError(
            f"The reader to go on from has {start.layers} layers, LoRA rank {start.lora_rank} and match types "
            f"{'on' if start.reading.match_types else 'off'}. Keep these, or start afresh from a base model."
        )
    return start.untrained().with_adapter({n: a for n, a in start.adapter.items() if n not in pairs}), pairs


def train_reader(
    examples: Sequence[Example],
    out: PathLike,
    recipe: Recipe,
    start: Base | SavedReader,
    report: Report | None = None,
    save_every: float = 30.0,
) -> SavedReader:
    """Fine-tune from a base model or an earlier reader, and save the result in `out`.

    The state is saved every `save_every` seconds. The same call again resumes, or returns the finished reader.
    """
    folder, identity = Path(out).expanduser(), _identity(examples, recipe, start)
    if (folder / CARD).exists():
        finished = open_reader(folder)
        if not finished.history or finished.history[-1].get("run") != identity:
            raise CourseError(f"{folder} holds another reader. Choose another folder, so that nothing is overwritten.")
        shutil.rmtree(folder / UNFINISHED, ignore_errors=True)
        return finished

    checkpoint, earlier = _starting_point(start, recipe)
    if recipe.reading.length > (longest := checkpoint.config.max_position_embeddings):
        raise CourseError(f"The window of {recipe.reading.length} tokens is longer than the model's {longest}.")
    tokenizer = Tokenizer(checkpoint.vocabulary, checkpoint.lower_case)
    features = make_features(examples, tokenizer, recipe.reading, recipe.unanswerable, recipe.seed)
    if not any(feature.start for feature in features):
        raise CourseError("Nothing to train on: no answer is an exact piece of its passage that fits a window.")
    batches = recipe.batches(len(features))

    with _claimed(folder, identity):
        model = build_model(checkpoint, dropout=recipe.dropout)
        if recipe.lora_rank:
            add_lora(model, recipe.lora_rank, seed=recipe.seed)
        trainer, state_file = Trainer(model, recipe), folder / UNFINISHED / "state.safetensors"
        state = read_arrays(state_file) if state_file.exists() else earlier
        trainer.restore(state)
        done, seconds = state.get("progress", np.zeros(2)).tolist()
        began, saved = time.monotonic() - seconds, time.monotonic()
        for step in range(int(done), len(batches)):
            loss = trainer.step([features[i] for i in batches[step]], step, len(batches))
            if not math.isfinite(loss):
                raise CourseError(f"The loss is {loss} at step {step + 1}. Train with a lower rate, in a new folder.")
            if time.monotonic() - saved >= save_every:
                progress = np.array([step + 1, time.monotonic() - began], np.float32)
                with replacing(state_file) as scratch:
                    save_file({**trainer.state(), "progress": progress}, scratch)
                saved = time.monotonic()
            if report:
                report(step + 1, len(batches), loss)

        run = {
            "run": identity,
            "questions": sum(example.start >= 0 for example in examples),
            "steps": len(batches),
            "tokens": recipe.epochs * sum(len(feature.window) for feature in features),
            "seconds": round(time.monotonic() - began),
            "recipe": asdict(recipe),
        }
        trained = arrays_of(model, trainable_only=True)
        adapter = {name: array.astype(np.float16) if ".lora_" in name else array for name, array in trained.items()}
        base, history = (start, []) if isinstance(start, Base) else (start.base, start.history)
        layers = checkpoint.config.num_hidden_layers
        SavedReader(base, layers, recipe.reading, adapter, history=[*history, run]).save(folder)
    shutil.rmtree(folder / UNFINISHED)
    return open_reader(folder)
