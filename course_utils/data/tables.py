"""Users' tables (CSV, TSV, Excel, JSON, JSON Lines) as records with known column names."""

from __future__ import annotations

import csv
import datetime
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from course_utils.errors import CourseError
from course_utils.files import MAX_FILE_BYTES, PathLike, check_input, read_text
from course_utils.messages import _

Columns = Mapping[str, Sequence[str]]  # our name for a column -> the headers that users give it
Record = tuple[str, dict[str, Any]]  # where it stands, such as "a.csv, row 3", and its cells
HEADER_WITHIN = 30
JSON_LINES = (".jsonl", ".ndjson")


def cell_text(value: Any) -> str:
    """A cell as the user typed it, though a spreadsheet may have made it a number or a date."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else str(value).replace("\r\n", "\n")


def is_missing(value: Any) -> bool:
    """Whether a cell is empty, or holds what pandas, R, a database or Excel writes when it has no value."""
    errors = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
    return cell_text(value).strip().casefold() in ("", "nan", "na", "n/a", "null", *errors)


def _plain(header: Any) -> str:
    return re.sub(r"[\s_\-:：*]", "", cell_text(header)).casefold()


def _positions(headers: Iterable[Any], columns: Columns, where: str) -> dict[str, int]:
    """Which header is each of our columns. Of two synonyms, the one listed first in `columns` wins."""
    plain = [_plain(header) for header in headers]
    found = {}
    for name, synonyms in columns.items():
        if header := next((s for s in map(_plain, synonyms) if s in plain), None):
            if plain.count(header) > 1:
                raise CourseError(
                    _("{where}: two columns are called {header!r}. Rename or remove one.", where=where, header=header)
                )
            found[name] = plain.index(header)
    return found


def named(item: Any, columns: Columns, where: str) -> Record:
    """One JSON object as a record."""
    if not isinstance(item, dict):
        raise CourseError(_("{where}: expected an object with {names}.", where=where, names=", ".join(columns)))
    values = list(item.values())
    return where, {name: values[index] for name, index in _positions(item, columns, where).items()}


def _json_lines(text: str, file: Path) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield number, json.loads(line)
            except json.JSONDecodeError as error:
                raise CourseError(
                    _("{file}, line {number}: not valid JSON ({reason}).", file=file, number=number, reason=error.msg)
                ) from None


def json_items(file: Path) -> list[Any]:
    """What a .json file lists: at its top, under "data", or one to a line, as Hugging Face's `to_json` writes."""
    text = read_text(file)
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise CourseError(
                _("{file}, line {lineno}: not valid JSON ({reason}).", file=file, lineno=error.lineno, reason=error.msg)
            ) from None
        return [item for _unused, item in _json_lines(text, file)]
    items = content.get("data", content) if isinstance(content, dict) else content
    return items if isinstance(items, list) else [items]


def _sheets(file: Path) -> Iterator[list[Sequence[Any]]]:
    from openpyxl import load_workbook

    content = io.BytesIO(file.read_bytes())
    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_FILE_BYTES:
            raise CourseError(
                _(
                    "{file} unpacks to more than the limit of {limit} MB. Split it.",
                    file=file,
                    limit=MAX_FILE_BYTES // 2**20,
                )
            )
        for sheet in load_workbook(content, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some writers record a wrong size
            yield list(sheet.iter_rows(values_only=True))
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError):  # the last is broken XML
        raise CourseError(
            _("{file} is not an .xlsx workbook, or is damaged. Save it as .xlsx or as CSV.", file=file)
        ) from None


def _delimited(text: str, file: Path, delimiter: str) -> list[Sequence[Any]]:
    csv.field_size_limit(MAX_FILE_BYTES)
    rows: list[Sequence[Any]] = []
    # In the published TSV datasets a quote is ordinary text.
    unquoted: list[Sequence[Any]] = [line.split("\t") for line in text.split("\n")] if delimiter == "\t" else []
    try:
        rows.extend(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        if unquoted:
            return unquoted
        raise CourseError(
            _(
                '{file}, row {count}: a " is not closed or not doubled ({error}).',
                file=file,
                count=len(rows) + 1,
                error=error,
            )
        ) from None
    # If no quote is doubled and every line is a whole row, a cell of several lines is rows between two stray quotes.
    whole_rows = '""' not in text and len({len(row) for row in unquoted if row != [""]}) == 1
    return unquoted if whole_rows and any("\n" in cell for row in rows for cell in row) else rows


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
            raise CourseError(
                _(
                    "{file}, row {number}: more cells than headers. Quote text that holds the separator.",
                    file=file,
                    number=number,
                )
            )
        yield f"{file}, row {number}", {name: cells[i] if i < len(cells) else "" for name, i in found.items()}


def read_table(path: PathLike, columns: Columns, required: Sequence[str]) -> list[Record]:
    """The rows below the header, which is the first row that names every required column."""
    file = check_input(path)
    if file.suffix.lower() in JSON_LINES:
        return [named(item, columns, f"{file}, line {number}") for number, item in _json_lines(read_text(file), file)]
    if file.suffix.lower() == ".json":
        return [named(item, columns, f"{file}, item {number}") for number, item in enumerate(json_items(file), 1)]
    if file.suffix.lower() in (".xlsx", ".xlsm", ".xls"):
        headed = [(rows, _header_row(rows[:HEADER_WITHIN], columns, required)) for rows in _sheets(file)]
        tables = [(rows, header) for rows, header in headed if header is not None]
        if len(tables) > 1:
            raise CourseError(
                _("{file}: {count} sheets hold such a table. Keep the one that you mean.", file=file, count=len(tables))
            )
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
    raise CourseError(_("{file}: found no header row with the columns {wanted}.", file=file, wanted=wanted))
