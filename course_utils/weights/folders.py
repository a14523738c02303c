"""Opening any kind of model folder. A trained reader is here too, since it opens the folder of its base model."""

from __future__ import annotations

import hashlib
import os
import shutil
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock
from safetensors.numpy import save

from course_utils import data
from course_utils.errors import CourseError
from course_utils.files import (
    PathLike,
    bundled,
    cache_folder,
    check_writable,
    checksum,
    read_json,
    replacing,
    write_file,
    write_json,
)
from course_utils.messages import N_
from course_utils.qa import Reading
from course_utils.weights import migrated, pretrained
from course_utils.weights.checkpoint import LORA_SCALE, Arrays, Checkpoint, SavedModel
from course_utils.weights.formats import read_arrays

FORMAT = 1
CARD, ADAPTER = "reader.json", "adapter.safetensors"  # a trained reader: its settings, and what training changed


def open_model(folder: PathLike) -> SavedModel:
    """Open a trained reader, a migrated model, or a PaddleNLP or Hugging Face folder. None of its code is run."""
    path = Path(folder).expanduser()
    return _open(path, weight_files(path))


def weight_files(folder: Path) -> list[Path]:
    """The files that hold a folder's own weights. Which they are tells its kind."""
    if not folder.is_dir():
        raise CourseError("There is no folder {folder}.", folder=folder)
    if (folder / migrated.MANIFEST).is_file():
        return [folder / migrated.WEIGHTS]
    if (folder / CARD).is_file():
        return [folder / ADAPTER]
    return pretrained.weight_files(folder)


def _open(folder: Path, files: list[Path]) -> SavedModel:
    if files[0].name == migrated.WEIGHTS:
        return migrated.open_migrated(folder)
    if files[0].name == ADAPTER:
        reader = open_reader(folder)
        return SavedModel(reader.checkpoint(), "qa", reader.reading)
    return pretrained.open_pretrained(folder, files)


def load_checkpoint(folder: PathLike | None = None) -> Checkpoint:
    """Any model folder's weights; by default those of the course's base model, which it trains without dropout."""
    if folder is None:
        return open_model(base_model_folder()).checkpoint.without_dropout()
    return open_model(folder).checkpoint


def base_model_folder() -> Path:
    """The folder in `COURSE_MODEL`, or else bert-base-chinese, downloaded on first use."""
    if chosen := os.environ.get("COURSE_MODEL"):
        return Path(chosen).expanduser()
    model = data.resource(data.BASE_MODEL)
    if model.is_cached() and all(_digest(model.folder / file.name) == file.sha256 for file in model.files):
        return model.folder
    return data.fetch(data.BASE_MODEL)


def pretrained_folder() -> Path:
    """The base model and its tokenizer, for PaddleNLP's `from_pretrained`. The folder is written on first use."""
    name = data.BASE_MODEL
    if os.environ.get("COURSE_MODEL"):  # a name that changes whenever the user's folder does
        stamps = [_stamp(file) for file in sorted(base_model_folder().glob("*")) if file.is_file()]
        name = "own-" + hashlib.sha256(ascii(stamps).encode()).hexdigest()[:12]
    folder = cache_folder() / "models" / f"{name}-paddlenlp"
    if folder.is_dir():  # it only gets its name once it is complete
        return folder

    check_writable(folder.parent)  # not inside it, where the holder of the lock clears up
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / "paddlenlp.lock"):
        if not folder.is_dir():  # another process may have written it meanwhile
            source = base_model_folder()
            checkpoint = open_model(source).checkpoint
            if not checkpoint.vocabulary:
                raise CourseError("{folder} has no vocab.txt.", folder=source)
            for abandoned in folder.parent.glob(".partial-*"):
                shutil.rmtree(abandoned)
            check_writable(folder, sum(array.nbytes for array in checkpoint.arrays.values()))
            with replacing(folder) as scratch:
                pretrained.write_pretrained(checkpoint, scratch)
    return folder


def _stamp(file: Path) -> tuple[Path, int, int]:
    """What changes when a file does."""
    status = file.stat()
    return file.resolve(), status.st_size, status.st_mtime_ns


def _digest(file: Path) -> str:
    """A file's SHA-256. Weights take seconds to read, so it is worked out once for as long as the file stays."""
    return _digest_of(_stamp(file))


@cache
def _digest_of(stamp: tuple[Path, int, int]) -> str:
    return checksum(stamp[0])


@dataclass(frozen=True)
class Base:
    """The model that an adapter was trained on. With no `folder`, the course's base model."""

    sha256: str  # of each of its weight files, joined by "+"
    folder: str | None = None

    @classmethod
    def at(cls, folder: PathLike | None = None) -> Base:
        """Identify the model in a folder of any kind."""
        path = base_model_folder() if folder is None else Path(folder).expanduser().resolve()
        digest = "+".join(_digest(file) for file in weight_files(path))
        is_default = any(file.sha256 == digest for file in data.resource(data.BASE_MODEL).files)
        return cls(digest, None if is_default and folder is None else str(path))

    def load(self) -> Checkpoint:
        """Its weights, without dropout: that is for a recipe to set. If the folder has moved, `COURSE_MODEL` has it."""
        path = Path(self.folder) if self.folder and Path(self.folder).is_dir() else base_model_folder()
        files = [self._file_with(digest, path) for digest in self.sha256.split("+")]
        return _open(path, files).checkpoint.without_dropout()

    def _file_with(self, digest: str, folder: Path) -> Path:
        """Files are found by content, so a reader keeps its base when backups or newer weights appear beside it."""
        likeliest_first = (migrated.WEIGHTS, *pretrained.STANDARD_FILES, *pretrained.ANY_WEIGHT_FILE)
        for pattern in likeliest_first:
            for file in sorted(folder.glob(pattern)):
                if _digest(file) == digest:
                    return file
        raise CourseError(
            "The reader was trained on {folder}, and {path} holds other weights: no file there has the SHA-256 "
            "{digest}. Put that file back. If the model has moved, set COURSE_MODEL to its folder.",
            folder=self.folder or data.BASE_MODEL,
            path=folder,
            digest=digest,
        )


@dataclass(frozen=True, eq=False)
class SavedReader:
    """Everything that a reader's folder holds."""

    base: Base
    layers: int
    reading: Reading
    adapter: Arrays = field(repr=False)
    lora_scale: float = LORA_SCALE
    history: list[dict[str, Any]] = field(default_factory=list)  # one entry for each training run

    @property
    def lora_rank(self) -> int:
        """0 if every weight was tuned."""
        return next((array.shape[1] for name, array in self.adapter.items() if name.endswith("lora_A")), 0)

    def untrained(self) -> Checkpoint:
        """The base model, cut and widened to the reader's shape."""
        checkpoint = self.base.load().first_layers(self.layers)
        return checkpoint.with_match_types() if self.reading.match_types else checkpoint

    def checkpoint(self) -> Checkpoint:
        """The whole trained model, with LoRA merged."""
        return self.untrained().with_adapter(self.adapter, self.lora_scale)

    def save(self, folder: Path) -> None:
        """Write the card last: a folder that has one is complete."""
        write_file(folder / ADAPTER, save(self.adapter))
        card = {name: value for name, value in asdict(self).items() if name != "adapter"}
        write_json(folder / CARD, {"format": FORMAT, **card})


def shipped_reader_folder() -> Path:
    """Where the course's own reader is."""
    return bundled("data") / "reader"


def open_reader(folder: PathLike | None = None) -> SavedReader:
    """A folder that `course train` wrote; by default the shipped reader."""
    path = shipped_reader_folder() if folder is None else Path(folder).expanduser()
    if not (path / CARD).is_file():
        raise CourseError(
            "{path} is not a finished reader: it has no {card}. `course train` writes one.", path=path, card=CARD
        )
    card = read_json(path / CARD)
    try:
        if (version := card.pop("format")) > FORMAT:
            message = N_("{path} has format {version}, from a newer release. Upgrade the course to open it.")
            raise CourseError(message, path=path, version=version)
        parts = {"base": Base(**card["base"]), "reading": Reading(**card["reading"])}
        return SavedReader(**{**card, **parts, "adapter": read_arrays(path / ADAPTER)})
    except (AttributeError, KeyError, TypeError) as error:
        raise CourseError("{path} is damaged: {error!r}.", path=path / CARD, error=error) from None
