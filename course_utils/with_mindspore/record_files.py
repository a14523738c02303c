"""Whether a MindRecord file will give its own rows.

`MindDataset` takes from the file only the name that it was written under, and then reads whatever has that name now.
It also trusts any .db index of that name to say where the rows lie.
"""

from __future__ import annotations

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath
from typing import Any, BinaryIO

from course_utils.errors import CourseError

PREFIX = 8  # the header and each part of a row begin with their length, in this many bytes
LONGEST_HEADER = 2**27
ROWS_TRIED = 1000
PLACES = """
    SELECT PAGE_ID_RAW, PAGE_OFFSET_RAW, PAGE_OFFSET_RAW_END, PAGE_ID_BLOB, PAGE_OFFSET_BLOB, PAGE_OFFSET_BLOB_END
    FROM INDEXES WHERE ROW_ID % ? = 0
"""


def _length_at(stream: BinaryIO, position: int) -> int:
    stream.seek(position)
    return int.from_bytes(stream.read(PREFIX), "little")


def _header(file: Path) -> dict[str, Any]:
    for needed in (file, Path(f"{file}.db")):
        if not needed.is_file():
            raise CourseError(
                "There is no file {missing}. A MindRecord file needs its .db index beside it.", missing=needed
            )
    try:
        with file.open("rb") as stream:
            length = _length_at(stream, 0)
            header = json.loads(stream.read(length) if length < LONGEST_HEADER else b"")
        header["names"] = [PureWindowsPath(address).name for address in header["shard_addresses"]]
        own_name = header["names"][header["shard_id"]]
    except (ValueError, LookupError, TypeError):
        raise CourseError("{file} is damaged, or is not a MindRecord file.", file=file) from None
    if os.path.normcase(own_name) != os.path.normcase(file.name):
        raise CourseError(
            "{file} was written as {name}, and a MindRecord file can't be renamed. "
            "Give it and its .db index that name again, in a folder of their own if need be.",
            file=file,
            name=own_name,
        )
    return header


def _index_fits(file: Path, header: dict[str, Any]) -> bool:
    """Whether the index has the file's name and number of rows, and finds rows from all over it in their places."""
    rows = max((page["end_row_id"] for page in header["page"] or ()), default=0)
    try:
        with closing(sqlite3.connect(f"{file}.db")) as index:
            (name,) = index.execute("SELECT NAME FROM SHARD_NAME").fetchone()
            (count,) = index.execute("SELECT COUNT(*) FROM INDEXES").fetchone()
            places = index.execute(PLACES, [rows // ROWS_TRIED + 1]).fetchall()
    except sqlite3.DatabaseError:
        return False
    with file.open("rb") as stream:
        for place in places:
            for page, start, end in (place[:3], place[3:]):  # a row's single values, then its arrays
                position = header["header_size"] + page * header["page_size"] + start
                if _length_at(stream, position) != end - start - PREFIX:
                    return False
    return name == header["names"][header["shard_id"]] and count == rows


def checked_files(file: Path) -> list[Path]:
    """All that reading `file` will open, itself first: its shards and their indexes."""
    others = [file.with_name(name) for name in _header(file)["names"]]
    files = []
    for shard in dict.fromkeys([file, *others]):
        if not _index_fits(shard, _header(shard)):
            raise CourseError(
                "{file}.db is not the index of {file}, or one of them is damaged. Copy or write both again.", file=shard
            )
        files += [shard, Path(f"{shard}.db")]
    return files
