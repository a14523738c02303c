"""The folder that `course migrate` writes, read as data. `with_mindspore/exported.py` runs it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from course_utils.errors import CourseError
from course_utils.files import PathLike, check_writable, checksum, read_json
from course_utils.messages import N_, _
from course_utils.qa import Reading
from course_utils.weights.checkpoint import Checkpoint, Config, SavedModel, from_mindspore_name
from course_utils.weights.formats import read_arrays

FORMAT = 3  # formats 1 and 2 hold a BERT or an ERNIE and no source, and format 1 no dropout rates
MANIFEST = "migration.json"
CONFIG = "config.json"
VOCABULARY = "vocab.txt"
SOURCE = "model.py"
WEIGHTS = "model.ckpt"
PROOF = "proof.safetensors"
REPORT = "parity.json"


def open_migrated(folder: Path) -> SavedModel:
    """A BERT or an ERNIE, with its weights back under Paddle's names and in its layout. model.py is not executed."""
    manifest = read_manifest(folder)
    refusal = _(
        "{folder} holds a {name}, which this command can't run. Its README shows how to use it.",
        folder=folder,
        name=manifest.get("model"),
    )
    if manifest["format"] >= 3 and CONFIG not in manifest["files"]:
        raise CourseError(refusal)
    text = intact(folder, VOCABULARY).read_bytes().decode() if VOCABULARY in manifest["files"] else ""
    arrays = {}
    for path, array in read_arrays(intact(folder, WEIGHTS)).items():
        name, transposed = from_mindspore_name(path)
        arrays[name] = array.T if transposed else array
    try:
        config = Config(**read_json(intact(folder, CONFIG)))
        checkpoint = Checkpoint(config, arrays, tuple(text.split("\n")[:-1]), manifest["lower_case"])
        reading = Reading(**manifest["reading"]) if manifest["reading"] else None
        return SavedModel(checkpoint, manifest["task"], reading, manifest["labels"], refusal=refusal)
    except (KeyError, TypeError) as error:
        raise CourseError("{path} is damaged: {error!r}.", path=folder / MANIFEST, error=error) from None


def read_manifest(folder: Path) -> dict[str, Any]:
    """What migration.json holds."""
    if not (folder / MANIFEST).is_file():
        message = N_("{folder} is not a migrated model: it has no {migrated}. `course migrate` writes one.")
        raise CourseError(message, folder=folder, migrated=MANIFEST)
    manifest = read_json(folder / MANIFEST)
    if not isinstance(manifest, dict) or not isinstance(manifest.get("format"), int):
        raise CourseError("{folder} is damaged: it names no format.", folder=folder / MANIFEST)
    if manifest["format"] > FORMAT:
        message = N_("{path} has format {version}, from a newer release. Upgrade the course to open it.")
        raise CourseError(message, path=folder, version=manifest["format"])
    if not isinstance(manifest.get("files"), dict):
        raise CourseError("{folder} is damaged: it lists no files.", folder=folder / MANIFEST)
    return manifest


def intact(folder: Path, name: str) -> Path:
    """One of the folder's files, once it is known to be as the migration left it."""
    file = folder / name
    if not file.is_file() or checksum(file) != read_manifest(folder)["files"].get(name):
        changed = _("{file} is missing or has changed since the migration. Copy it again.", file=file)
        way_out = _("If you have edited it, `course verify --edited` runs it as it is.") if name == SOURCE else ""
        raise CourseError(f"{changed} {way_out}".strip())
    return file


def check_not_migrated(source: PathLike) -> Path:
    """The path of a folder to be migrated."""
    folder = Path(source).expanduser()
    if (folder / MANIFEST).is_file():
        raise CourseError("This is already a MindSpore model. `course verify` repeats its proof.")
    return folder


def check_new_folder(folder: PathLike) -> Path:
    """The absolute path for a model to be saved at, once it is known that nothing would be overwritten."""
    path = Path(folder).expanduser().resolve()
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise CourseError("{out} is not empty. Choose another folder, so that nothing is overwritten.", out=folder)
    if path == Path.cwd():
        raise CourseError("The model can't replace the current folder. Name a new folder inside it.")
    return check_writable(path)
