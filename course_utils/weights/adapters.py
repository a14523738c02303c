"""A trained reader on disk: `reader.json`, and in `adapter.safetensors` only what training changed."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors.numpy import save

from course_utils import data
from course_utils.errors import CourseError
from course_utils.files import PathLike, bundled, checksum, read_json, replacing, write_json
from course_utils.messages import _
from course_utils.qa import Reading
from course_utils.weights.checkpoint import LORA_SCALE, Arrays, Checkpoint
from course_utils.weights.folders import base_model_folder, load_checkpoint, weight_files
from course_utils.weights.formats import read_arrays

FORMAT = 1
CARD, WEIGHTS = "reader.json", "adapter.safetensors"


@dataclass(frozen=True)
class Base:
    """The model that an adapter was trained on. With no `folder`, the course's base model."""

    sha256: str
    folder: str | None = None

    @classmethod
    def at(cls, folder: PathLike | None = None) -> Base:
        """Identify the model in a folder."""
        path = base_model_folder() if folder is None else Path(folder).expanduser().resolve()
        digest = "+".join(checksum(file) for file in weight_files(path))
        is_default = any(file.sha256 == digest for file in data.resource(data.BASE_MODEL).files)
        return cls(digest, None if is_default and folder is None else str(path))

    def load(self) -> Checkpoint:
        """Its weights. If its folder has moved, `COURSE_MODEL` says where to."""
        path = Path(self.folder) if self.folder and Path(self.folder).is_dir() else base_model_folder()
        if Base.at(path).sha256 != self.sha256:
            raise CourseError(
                _(
                    "The reader was trained on {folder}, and {path} holds other weights. "
                    "Set COURSE_MODEL to the folder of the right model.",
                    folder=self.folder or data.BASE_MODEL,
                    path=path,
                )
            )
        return load_checkpoint(path)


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
        with replacing(folder / WEIGHTS) as scratch:
            scratch.write_bytes(save(self.adapter))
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
            _("{path} is not a finished reader: it has no {card}. `course train` writes one.", path=path, card=CARD)
        )
    card = read_json(path / CARD)
    try:
        if (version := card.pop("format")) > FORMAT:
            raise CourseError(
                _(
                    "{path} has format {version}, from a newer release. Upgrade the course to open it.",
                    path=path,
                    version=version,
                )
            )
        parts = {"base": Base(**card["base"]), "reading": Reading(**card["reading"])}
        return SavedReader(**{**card, **parts, "adapter": read_arrays(path / WEIGHTS)})
    except (AttributeError, KeyError, TypeError) as error:
        raise CourseError(_("{path} is damaged: {error!r}.", path=path / CARD, error=error)) from None
