"""Users' tables (CSV, TSV, Excel, JSON Lines) as records with known column names."""

from __future__ import annotations

import csv
import datetime
import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from course_utils.errors import CourseError
from course_utils.files import MAX_FILE_BYTES, PathLike, check_input, read_text

Columns = Mapping[str, Sequence[str]]  # our name for a column -> the headers that users give it
Record = tuple[str, dict[str, Any]]  # where it stands, such as "a.csv, row 3", and its cells
HEADER_WITHIN = 30


def cell_text(value: Any) -> str:
    """A cell as the user typed it, though a spreadsheet may have made it a number or a date."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else str(value).replace("\r\n", "\n")


def _plain(header: Any) -> str:
    return re.sub(r"[\s_\-:：*]", "", cell_text(header)).casefold()


def _positions(headers: Iterable[Any], columns: Columns, where: str) -> dict[str, int]:
    """Which header is each of our columns. Of two synonyms, the one listed first in `columns` wins."""
    plain = [_plain(header) for header in headers]
    found = {}
    for name, synonyms in columns.items():
        if header := next((s for s in map(_plain, synonyms) if s in plain), None):
            if plain.count(header) > 1:
                raise CourseError(f"{where}: two columns are called {header!r}. Rename or remove one.")
            found[name] = plain.index(header)
    return found


def named(item: Any, columns: Columns, where: str) -> Record:
    """One JSON object as a record."""
    if not isinstance(item, dict):
        raise CourseError(f"{where}: expected an object with {', '.join(columns)}.")
    values = list(item.values())
    return where, {name: values[index] for name, index in _positions(item, columns, where).items()}


def json_lines(text: str, file: Path, columns: Columns) -> Iterator[Record]:
    """The records of a JSON Lines text."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield named(json.loads(line), columns, f"{file}, line {number}")
            except json.JSONDecodeError as error:
                raise CourseError(f"{file}, line {number}: not valid JSON ({error.msg}).") from None


def _sheets(file: Path) -> Iterator[list[Sequence[Any]]]:
    from openpyxl import load_workbook

    try:
        book = load_workbook(io.BytesIO(file.read_bytes()), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, OSError):
        raise CourseError(f"{file} is not an .xlsx workbook. Save it as .xlsx or as CSV.") from None
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some writers record a wrong size
        yield list(sheet.iter_rows(values_only=True))


def _delimited(text: str, file: Path, delimiter: str) -> list[Sequence[Any]]:
    csv.field_size_limit(MAX_FILE_BYTES)
    rows: list[Sequence[Any]] = []
    try:
        rows.extend(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        if delimiter == "\t":  # in the published TSV datasets a quote is ordinary text
            return [line.split("\t") for line in text.split("\n")]
        raise CourseError(f'{file}, row {len(rows) + 1}: a " is not closed or not doubled ({error}).') from None
    return rows


def _header_row(rows: Iterable[Iterable[Any]], columns: Columns, required: Sequence[str]) -> int | None:
    wanted = [set(map(_plain, columns[name])) for name in required]
    return next((i for i, row in enumerate(rows) if all(names & set(map(_plain, row)) for names in wanted)), None)


def _records(rows: list[Sequence[Any]], header: int, file: Path, columns: Columns, split: bool) -> Iterator[Record]:
    names = [_plain(cell) for cell in rows[header]]
    found = _positions(names, columns, f"{file}, row {header + 1}")
    for number, row in enumerate(rows[header + 1 :], header + 2):
        cells = [cell_text(cell) for cell in row]
        if not "".join(cells).strip() or (max(map(len, cells)) < 40 and list(map(_plain, cells)) == names):
            continue  # blank, or the header again where two files were joined
        if split and "".join(cells[len(names) :]).strip():
            raise CourseError(f"{file}, row {number}: more cells than headers. Quote text that holds the separator.")
        yield f"{file}, row {number}", {name: cells[i] if i < len(cells) else "" for name, i in found.items()}


def read_table(path: PathLike, columns: Columns, required: Sequence[str]) -> list[Record]:
    """The rows below the header, which is the first row that names every required column."""
    file = check_input(path)
    if file.suffix.lower() in (".jsonl", ".ndjson"):
        return list(json_lines(read_text(file), file, columns))
    if file.suffix.lower() in (".xlsx", ".xlsm", ".xls"):
        headed = [(rows, _header_row(rows[:HEADER_WITHIN], columns, required)) for rows in _sheets(file)]
        tables = [(rows, header) for rows, header in headed if header is not None]
        if len(tables) > 1:
            raise CourseError(f"{file}: {len(tables)} sheets hold such a table. Keep the one that you mean.")
        if tables:
            return list(_records(*tables[0], file, columns, split=False))
    else:
        text = read_text(file)
        top = [line.replace('"', "") for line in text.split("\n", HEADER_WITHIN)[:HEADER_WITHIN]]
        for delimiter in ",\t;|，":
            if _header_row((line.split(delimiter) for line in top), columns, required) is not None:
                rows = _delimited(text, file, delimiter)
                if (header := _header_row(rows[:HEADER_WITHIN], columns, required)) is not None:
                    return list(_records(rows, header, file, columns, split=True))
    wanted = ", ".join(f"{columns[name][0]} (or {columns[name][1]})" for name in required)
    raise CourseError(f"{file}: found no header row with the columns {wanted}.")
