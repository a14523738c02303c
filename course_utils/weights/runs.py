"""A training run in a folder of its own, which can be killed at any moment and resumed. Either framework can do it."""

from __future__ import annotations

import hashlib
import math
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Protocol

import numpy as np
from filelock import FileLock, Timeout
from safetensors.numpy import save_file

from course_utils.data import Example
from course_utils.errors import CourseError
from course_utils.files import PathLike, read_json, replacing, write_json
from course_utils.qa import Feature, Recipe, Tokenizer, make_features
from course_utils.weights.adapters import CARD, Base, SavedReader, open_reader
from course_utils.weights.checkpoint import Arrays, Checkpoint
from course_utils.weights.formats import read_arrays

UNFINISHED = "unfinished"  # the subfolder that holds a run's identity and state until it ends
Report = Callable[[int, int, float], None]  # steps done, steps in all, the last loss


class Trainer(Protocol):
    """What a framework brings to a run."""

    def step(self, batch: Sequence[Feature], step: int, steps: int) -> float:
        """Learn from one batch, and return its loss."""

    def state(self) -> Arrays:
        """The trainable weights under a checkpoint's names, and the optimizer's arrays under names with a slash."""

    def restore(self, state: Arrays) -> None:
        """Take up what `state` gave, or only the weights of an earlier adapter."""


def _identity(examples: Sequence[Example], recipe: Recipe, start: Base | SavedReader, framework: str) -> str:
    """A digest of everything that decides the result."""
    digest = hashlib.sha256(ascii((recipe, [(e.context, e.question, e.start, e.end) for e in examples])).encode())
    digest.update((start if isinstance(start, Base) else start.base).sha256.encode())
    for _, array in sorted(start.adapter.items()) if isinstance(start, SavedReader) else ():
        digest.update(array.tobytes())
    digest.update(framework.encode())
    return digest.hexdigest()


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


def _is_unused(folder: Path) -> bool:
    """Whether a folder is empty, but for what a run writes while it claims it. A user may have an "unfinished" too."""
    if not folder.is_dir() or any(item.name != UNFINISHED or item.is_file() for item in folder.iterdir()):
        return False
    return all(item.name in ("lock", "run.json") or item.match(".partial-*") for item in folder.glob(f"{UNFINISHED}/*"))


class Run:
    """Fine-tuning from a base model or an earlier reader. Making a `Run` checks everything and writes nothing.

    `finished` is the reader, if the same run has already ended in `out`; otherwise call `train`.
    A `framework` other than Paddle names itself, because none can resume from another's optimizer state.
    """

    def __init__(
        self, examples: Sequence[Example], out: PathLike, recipe: Recipe, start: Base | SavedReader, framework: str = ""
    ) -> None:
        self.folder, self.recipe, self.start = Path(out).expanduser(), recipe, start
        self.identity = _identity(examples, recipe, start, framework)
        self.state_file = self.folder / UNFINISHED / "state.safetensors"
        self.finished = self._check_folder()
        if self.finished:
            shutil.rmtree(self.folder / UNFINISHED, ignore_errors=True)
            return
        self.checkpoint, self._earlier = _starting_point(start, recipe)
        if recipe.reading.length > (longest := self.checkpoint.config.max_position_embeddings):
            raise CourseError(f"The window of {recipe.reading.length} tokens is longer than the model's {longest}.")
        tokenizer = Tokenizer(self.checkpoint.vocabulary, self.checkpoint.lower_case)
        self.features = make_features(examples, tokenizer, recipe.reading, recipe.unanswerable, recipe.seed)
        if not any(feature.start for feature in self.features):
            raise CourseError("Nothing to train on: no answer is an exact piece of its passage that fits a window.")
        self._questions = sum(example.start >= 0 for example in examples)

    def _check_folder(self) -> SavedReader | None:
        """Refuse a folder that belongs to something else."""
        out, marker = self.folder, self.folder / UNFINISHED / "run.json"
        if (out / CARD).exists():
            finished = open_reader(out)
            if not finished.history or finished.history[-1].get("run") != self.identity:
                raise CourseError(f"{out} holds another reader. Choose another folder, so that nothing is overwritten.")
            return finished
        if out.exists() and not marker.exists() and not _is_unused(out):
            raise CourseError(f"{out} is not empty. Choose another folder, so that nothing is overwritten.")
        if marker.exists() and read_json(marker)["run"] != self.identity:
            raise CourseError(
                f"{out} holds an unfinished run with other data or settings. "
                "Repeat that run's command to finish it, or choose another folder."
            )
        return None

    @contextmanager
    def _claimed(self) -> Iterator[None]:
        """Hold the folder for this process, and tidy it once the block has ended well."""
        unfinished = self.folder / UNFINISHED
        unfinished.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(unfinished / "lock", timeout=0):
                self._check_folder()  # again, now that no other run can begin here
                write_json(unfinished / "run.json", {"run": self.identity})
                yield
        except Timeout:
            raise CourseError(f"Another process is training into {self.folder} now.") from None
        shutil.rmtree(unfinished)

    def train(
        self, trainer: Trainer, report: Report | None = None, save_every: float = 30.0, writes: bool = True
    ) -> None:
        """Take the steps that are left, saving the state every `save_every` seconds and the reader at the end.

        Of several workers that share a run, only one `writes`.
        """
        batches = self.recipe.batches(len(self.features))
        with self._claimed() if writes else nullcontext():
            state = read_arrays(self.state_file) if self.state_file.exists() else self._earlier
            trainer.restore(state)
            done, seconds = state.get("progress", np.zeros(2)).tolist()
            began, saved = time.monotonic() - seconds, time.monotonic()
            for step in range(int(done), len(batches)):
                loss = trainer.step([self.features[i] for i in batches[step]], step, len(batches))
                if not math.isfinite(loss):
                    raise CourseError(
                        f"The loss is {loss} at step {step + 1}. Train with a lower rate, in a new folder."
                    )
                if writes and time.monotonic() - saved >= save_every:
                    progress = np.array([step + 1, time.monotonic() - began], np.float32)
                    with replacing(self.state_file) as scratch:
                        save_file({**trainer.state(), "progress": progress}, scratch)
                    saved = time.monotonic()
                if report:
                    report(step + 1, len(batches), loss)
            if writes:
                self._save(trainer.state(), len(batches), time.monotonic() - began)

    def _save(self, state: Arrays, steps: int, seconds: float) -> None:
        start, recipe = self.start, self.recipe
        run = {
            "run": self.identity,
            "questions": self._questions,
            "steps": steps,
            "tokens": recipe.epochs * sum(len(feature.window) for feature in self.features),
            "seconds": round(seconds),
            "recipe": asdict(recipe),
        }
        adapter = {n: a.astype(np.float16) if ".lora_" in n else a for n, a in state.items() if "/" not in n}
        base, history = (start, []) if isinstance(start, Base) else (start.base, start.history)
        layers = self.checkpoint.config.num_hidden_layers
        SavedReader(base, layers, recipe.reading, adapter, history=[*history, run]).save(self.folder)
