"""What can be downloaded, as listed in data/registry.json."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.files import bundled, cache_folder, checksum
from course_utils.messages import N_

BASE_MODEL = "bert-base-chinese"
CORE_DATASETS = ("mnist", "cmrc2018")
LABELS = (N_("negative"), N_("positive"), N_("different"), N_("same meaning"))  # the registry's, for the catalogue
RESTRICTIONS = (  # the registry's terms that are not a licence's name, listed here for the catalogue
    N_("non-commercial use only; do not pass it on"),
    N_("licence unknown; do not pass it on"),
    N_("restricted by its authors; do not pass it on"),
)


@dataclass(frozen=True)
class RemoteFile:
    """One published file, with the checksum that its publisher or the course gives for it."""

    name: str
    urls: Sequence[str] = ()
    sha256: str = ""
    md5: str = ""

    def is_at(self, path: Path) -> bool:
        """Whether `path` holds exactly this file."""
        return path.is_file() and checksum(path, "sha256" if self.sha256 else "md5") == (self.sha256 or self.md5)


@dataclass(frozen=True)
class Resource:
    """A dataset, or a model if `hub` names its repository on Hugging Face and ModelScope."""

    name: str
    title: str
    credit: str
    terms: str
    files: tuple[RemoteFile, ...]
    task: str = ""
    splits: dict[str, str] = field(default_factory=dict)  # each split's file, in `folder` or inside its archive
    labels: Sequence[str] = ()  # what labels 0, 1 and so on mean
    hub: str = ""

    @property
    def folder(self) -> Path:
        """Its place in the cache."""
        return cache_folder() / ("models" if self.hub else "datasets") / self.name

    def is_cached(self) -> bool:
        """Whether all its files are there. They only get their names once their checksums hold."""
        return all((self.folder / file.name).is_file() for file in self.files)


@cache
def resources() -> dict[str, Resource]:
    """Everything in the registry, by name."""
    entries = json.loads((bundled("data") / "registry.json").read_text(encoding="utf-8"))
    return {
        name: Resource(name=name, **{**entry, "files": tuple(RemoteFile(**file) for file in entry["files"])})
        for name, entry in entries.items()
    }


def resource(name: str) -> Resource:
    """One entry. "model" stands for the base model."""
    key = BASE_MODEL if name.lower() == "model" else name.lower()
    if key not in resources():
        raise CourseError("Nothing is called {name!r}. Choose from: {names}.", name=name, names=", ".join(resources()))
    return resources()[key]
