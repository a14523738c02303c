"""The folder that a run trains into. It holds the state until the reader is complete, and nothing is overwritten."""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from course_utils.data import Example
from course_utils.errors import CourseError
from course_utils.files import read_json, write_json, writing
from course_utils.qa import Recipe
from course_utils.weights import Base, SavedReader, open_reader
from course_utils.weights.folders import CARD

UNFINISHED = "unfinished"  # the subfolder that holds a run's identity and state until it ends


def run_identity(examples: Sequence[Example], recipe: Recipe, start: Base | SavedReader, framework: str) -> str:
    """A digest of everything that decides the result. It is stored, so it is part of the reader's format."""
    digest = hashlib.sha256(ascii((recipe, [(e.context, e.question, e.start, e.end) for e in examples])).encode())
    if unanswerable := [number for number, example in enumerate(examples) if example.unanswerable]:
        digest.update(ascii(unanswerable).encode())
    if recipe.reading.glance:
        digest.update(ascii(recipe.reading.glance).encode())
    if isinstance(start, Base):
        digest.update(start.sha256.encode())
    else:
        digest.update(start.base.sha256.encode())
        for name in sorted(start.adapter):
            digest.update(start.adapter[name].tobytes())
    if framework != "paddle":  # neither framework can resume from the other's optimizer
        digest.update(framework.encode())
    return digest.hexdigest()


@dataclass(frozen=True)
class RunFolder:
    """`path`, as the run with this `identity` sees it."""

    path: Path
    identity: str

    @property
    def state_file(self) -> Path:
        """The weights, the optimizer's moments and the step, as last saved."""
        return self.path / UNFINISHED / "state.safetensors"

    def finished_reader(self) -> SavedReader | None:
        """The reader, if this very run has ended here. A folder that belongs to something else is refused."""
        out, marker = self.path, self.path / UNFINISHED / "run.json"
        if (out / CARD).exists():
            reader = open_reader(out)
            if not reader.history or reader.history[-1].get("run") != self.identity:
                raise CourseError(
                    "{out} holds another reader. Choose another folder, so that nothing is overwritten.", out=out
                )
            shutil.rmtree(out / UNFINISHED, ignore_errors=True)  # left by a kill just after the reader was saved
            return reader
        if out.exists() and not marker.exists() and not self._is_unused():
            raise CourseError("{out} is not empty. Choose another folder, so that nothing is overwritten.", out=out)
        if marker.exists() and read_json(marker)["run"] != self.identity:
            raise CourseError(
                "{out} holds an unfinished run with other data or settings. "
                "Repeat that run's command to finish it, or choose another folder.",
                out=out,
            )
        return None

    def _is_unused(self) -> bool:
        """Whether it is empty, but for what a run writes while it claims it. A user may have an "unfinished" too."""
        if not self.path.is_dir() or any(item.name != UNFINISHED or item.is_file() for item in self.path.iterdir()):
            return False
        inside = self.path.glob(f"{UNFINISHED}/*")
        return all(item.name in ("lock", "run.json") or item.match(".partial-*") for item in inside)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder for this process, and tidy it once the block has ended well."""
        unfinished = self.path / UNFINISHED
        with writing(self.path):
            unfinished.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(unfinished / "lock", timeout=0):
                self.finished_reader()  # check again, now that no other run can begin here
                write_json(unfinished / "run.json", {"run": self.identity})
                yield
        except Timeout:
            raise CourseError("Another process is training into {path} now.", path=self.path) from None
        shutil.rmtree(unfinished)
