"""The base model as a folder that PaddleNLP's own `from_pretrained` loads."""

from __future__ import annotations

import hashlib
import os
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
from filelock import FileLock
from safetensors.numpy import save_file

from course_utils import data
from course_utils.errors import CourseError
from course_utils.files import cache_folder, check_writable, replacing, write_json
from course_utils.messages import _
from course_utils.weights.checkpoint import Checkpoint
from course_utils.weights.folders import load_checkpoint


def pretrained_folder() -> Path:
    """The base model and its tokenizer in PaddleNLP's layout. The folder is written on first use."""
    folder = cache_folder() / "models" / f"{_source_name()}-paddlenlp"
    if folder.is_dir():  # it only gets its name once it is complete
        return folder
    check_writable(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / "paddlenlp.lock"):
        if not folder.is_dir():  # another process may have written it while this one waited
            for abandoned in folder.parent.glob(".partial-*"):
                shutil.rmtree(abandoned)
            checkpoint = load_checkpoint()
            check_writable(folder, sum(array.nbytes for array in checkpoint.arrays.values()))
            with replacing(folder) as scratch:
                _write(checkpoint, scratch)
    return folder


def _source_name() -> str:
    """A name for the base model, which changes whenever the folder in `COURSE_MODEL` does."""
    chosen = os.environ.get("COURSE_MODEL")
    if not chosen:
        return data.BASE_MODEL
    source = Path(chosen).expanduser().resolve()
    files = [file for file in sorted(source.glob("*")) if file.is_file()]
    stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return "own-" + hashlib.sha256(ascii(stamps).encode()).hexdigest()[:12]


def _write(checkpoint: Checkpoint, folder: Path) -> None:
    """Write the encoder as PaddleNLP's `save_pretrained` would. It gets no head, so that it can take any."""
    if not checkpoint.vocabulary:
        raise CourseError(_("{folder} has no vocab.txt.", folder=os.environ.get("COURSE_MODEL")))
    family = checkpoint.config.model_type.capitalize()
    write_json(folder / "config.json", {"architectures": [f"{family}Model"], **asdict(checkpoint.config)})
    tokenizer = {
        "tokenizer_class": f"{family}Tokenizer",
        "do_lower_case": checkpoint.lower_case,
        "model_max_length": checkpoint.config.max_position_embeddings,
    }
    write_json(folder / "tokenizer_config.json", tokenizer)
    (folder / "vocab.txt").write_bytes("".join(f"{word}\n" for word in checkpoint.vocabulary).encode())
    encoder = {
        name: np.ascontiguousarray(array)
        for name, array in checkpoint.arrays.items()
        if name.startswith(("embeddings.", "encoder.", "pooler."))
    }
    save_file(encoder, folder / "model.safetensors", {"format": "np"})
    shutil.copymode(folder / "config.json", folder / "model.safetensors")  # safetensors lets only the owner read
