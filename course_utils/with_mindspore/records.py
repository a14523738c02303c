"""Batches into a MindRecord file and back. `FileWriter` skips a row that it dislikes; here that is an error."""

from __future__ import annotations

import locale
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any, Union

import numpy as np
from mindspore.dataset import Dataset, MindDataset
from mindspore.mindrecord import FileWriter
from mindspore.mindrecord.common.exceptions import MindRecordException, ParamValueError

from course_utils.errors import CourseError
from course_utils.files import PathLike, staging
from course_utils.messages import N_, _
from course_utils.paths import can_read, copy_into, plain_folder, readable
from course_utils.with_mindspore.record_files import checked_files

Schema = dict[str, dict[str, Any]]  # MindRecord's own: {"token_ids": {"type": "int32", "shape": [-1]}, ...}
Batch = Union[Mapping[str, Any], Sequence[Any]]  # its columns, by name or in order; each has one entry a sample


def _cast(value: Any, field: dict[str, Any]) -> Any:
    """One sample's value as the field wants it. Nothing may be lost on the way, except a float's last digits."""
    if kind := {"string": str, "bytes": bytes}.get(field["type"]):
        if not isinstance(value, kind):
            raise ValueError(_("It is {kind}, not {type}.", kind=type(value).__name__, type=field["type"]))
        return kind(value)
    given = np.asarray(value)
    if given.dtype.kind not in "biuf" or not given.size:
        raise ValueError(
            _("It holds something other than numbers.") if given.size else _("MindRecord can't store an empty array.")
        )
    with np.errstate(invalid="ignore", over="ignore"):
        array = given.astype(field["type"])
    if not (array == given if array.dtype.kind == "i" else np.isfinite(array) == np.isfinite(given)).all():
        raise ValueError(_("{type} can't hold its values.", type=field["type"]))
    if "shape" not in field:
        return array.item()
    if array.squeeze().ndim > len(field["shape"]):
        raise ValueError(_("Its shape {shape} would be flattened to {flat}.", shape=array.shape, flat=field["shape"]))
    return array.reshape(field["shape"])


def _rows(batches: Iterable[Batch], schema: Schema, fields: Sequence[str] | None) -> Iterator[dict[str, Any]]:
    for number, batch in enumerate(batches, 1):
        if not isinstance(batch, Mapping):
            if fields is None or len(set(fields)) != len(batch) or len(fields) != len(batch):
                message = N_("Batch {number} has {count} columns. Name each once in `fields`, in order.")
                raise CourseError(message, number=number, count=len(batch))
            batch = dict(zip(fields, batch))
        if missing := [name for name in schema if name not in batch]:
            message = N_("Batch {number} lacks {names}. It has {present}.")
            raise CourseError(message, number=number, names=", ".join(missing), present=", ".join(batch))
        if single := [name for name in schema if np.isscalar(batch[name]) or not np.iterable(batch[name])]:
            message = N_("Batch {number}: {name} is a single value, but needs one entry for each sample.")
            raise CourseError(message, number=number, name=single[0])
        sizes = {name: len(batch[name]) for name in schema}
        if len(set(sizes.values())) > 1:
            raise CourseError(
                "The columns of batch {number} differ in their number of samples: {sizes}.", number=number, sizes=sizes
            )
        for index in range(max(sizes.values())):
            row = {}
            for name, field in schema.items():
                try:
                    row[name] = _cast(batch[name][index], field)
                except ValueError as error:
                    message = N_("Batch {number}, sample {index}, {name}: {error}")
                    raise CourseError(message, number=number, index=index + 1, name=name, error=error) from None
            yield row


def _opens_in_place(file: Path) -> bool:
    """On Chinese Windows MindRecord respells a path's folders, though not the name. That saves copying large files."""
    if sys.platform == "win32" and locale.getpreferredencoding() == "cp936":
        return file.name.isascii()
    return can_read(file)


def read_records(path: PathLike, columns: Sequence[str] | None = None, shuffle: bool = False) -> Dataset:
    """The file's rows, one sample each, in the order written. Name `columns` to fix their order."""
    file = Path(path).expanduser()
    files = checked_files(file)
    if not _opens_in_place(file):
        file = readable(*files)
    rows = MindDataset(str(file), num_parallel_workers=1, shuffle=shuffle)
    # Given `columns`, MindDataset would take labels from the index, which may have been made for other rows.
    return rows.project(list(columns)) if columns else rows


def _write(file: Path, rows: Iterator[dict[str, Any]], schema: Schema, chunk_size: int) -> int:
    try:
        writer = FileWriter(str(file))
        writer.add_schema(schema)
    except (MindRecordException, ParamValueError) as error:
        raise CourseError(
            "MindRecord refuses the schema or the name {name!r}: {error}", name=file.name, error=error
        ) from None
    count = 0
    try:
        while chunk := list(islice(rows, chunk_size)):
            count += len(chunk)  # first, since `write_raw_data` takes the rows that it rejects out of the list
            writer.write_raw_data(chunk)
        if not count:
            raise CourseError("There are no samples to write. Was the iterator of batches already used up?")
        writer.commit()
    finally:
        del writer  # closes the file, without which Windows could neither move nor delete it
    return count


def _publish(new: Path, target: Path) -> None:
    """Move a file and its index into place. If the file can't follow its index, the earlier index comes back."""
    index, kept = Path(f"{target}.db"), Path(f"{new}.kept")
    if index.exists():
        shutil.copy2(index, kept)
    os.replace(f"{new}.db", index)
    try:
        os.replace(new, target)
    except BaseException:
        if kept.exists():
            os.replace(kept, index)
        raise


def write_records(
    path: PathLike,
    batches: Iterable[Batch],
    schema: Schema,
    fields: Sequence[str] | None = None,
    chunk_size: int = 1000,
) -> int:
    """Write one row for each sample of each batch, cast to `schema`, and return how many rows the file has.

    A batch is a dict of columns, or a list of columns named by `fields`. Columns outside the schema are left out.
    Only `chunk_size` rows are in memory at once. An earlier file is replaced only once the new one is complete.
    """
    target = Path(path).expanduser()
    if target.is_dir():
        raise CourseError(
            "{target} is a folder. Name a file, such as {example}.", target=target, example=target / "train.mindrecord"
        )
    if chunk_size < 1:
        raise CourseError("A chunk must hold at least one row.")
    # The scratch file has the final name, in another folder: the index remembers the name, so it can't be changed.
    with staging(target) as beside, ExitStack() as cleanup:
        folder = beside if _opens_in_place(target) else cleanup.enter_context(plain_folder())
        new = folder / target.name
        if not _opens_in_place(new):
            raise CourseError("MindSpore can't open {path} here. Give it a name in Latin letters.", path=target)
        count = _write(new, _rows(batches, schema, fields), schema, chunk_size)
        if (stored := read_records(new).get_dataset_size()) != count:
            message = N_("MindRecord kept {stored:,} of {count:,} rows, so {target} was left as it was.")
            raise CourseError(message, stored=stored, count=count, target=target)
        if folder != beside:
            for file in folder.iterdir():
                copy_into(beside, file)
        _publish(beside / target.name, target)
    return count
