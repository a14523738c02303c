"""A user's file (CSV, TSV, Excel, JSON, JSON Lines, Parquet) as rows of cells under their headers."""

from __future__ import annotations

import ast
import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from course_utils.data.layouts import flat_rows, top_items
from course_utils.data.workbooks import check_unpacked, read_sheets
from course_utils.errors import CourseError
from course_utils.files import MAX_FILE_BYTES, not_json, read_text
from course_utils.messages import N_, _

HEADER_WITHIN = 30
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
MISSING = ("", "nan", "na", "n/a", "null", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
HeaderTest = Callable[[Sequence[Any]], bool]


@dataclass(frozen=True)
class Row:
    """`where` is its place for a message, such as "a.csv, row 3"."""

    where: str
    cells: dict[str, Any]


def cell_text(value: Any) -> str:
    """A cell as text. A whole number has no ".0", and every line ends with a line feed."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).replace("\r\n", "\n")


def is_missing(value: Any) -> bool:
    """Whether a cell is empty, or holds what pandas, R, a database or Excel writes when it has no value."""
    return cell_text(value).strip().casefold() in MISSING


def unpacked(value: Any) -> Any:
    """The list or dictionary that a tool wrote into a cell, as JSON or as Python prints it. Other cells stay."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    without_numpy = re.sub(r"array\((\[.*?\])(?:,\s*dtype=[^)]*)?\)", r"\1", value.strip(), flags=re.S)
    for parse in (json.loads, ast.literal_eval):
        try:
            return parse(without_numpy)
        except (ValueError, SyntaxError, TypeError, RecursionError):
            continue
    return value


def _json_items(file: Path) -> Iterator[tuple[str, Any]]:
    text = read_text(file)
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data" and file.suffix.lower() == ".json":  # not a message
            raise not_json(file, error.lineno, error.colno) from None
    else:
        for number, item in enumerate(top_items(content), 1):
            yield _("{file}, item {number}", file=file, number=number), item
        return
    for number, line in enumerate(text.split("\n"), 1):  # one object a line, whatever the file's name says
        try:
            if line.strip():
                yield _("{file}, line {number}", file=file, number=number), json.loads(line.lstrip("\ufeff"))
        except json.JSONDecodeError as error:
            raise not_json(file, number, error.colno) from None


def json_rows(file: Path) -> list[Row]:
    """The rows of a JSON or JSON Lines file, however they are nested."""
    rows = []
    for where, item in _json_items(file):
        try:
            inner = list(flat_rows(item))
        except (AttributeError, KeyError, TypeError):
            message = _("{where}: expected an object, alone or in SQuAD's layout (data, paragraphs, qas).", where=where)
            raise CourseError(message) from None
        rows += [Row(f"{where}.{n}" if len(inner) > 1 else where, cells) for n, cells in enumerate(inner, 1)]
    return rows


def parquet_rows(file: Path) -> list[Row]:
    """The rows of a Parquet file, in which Hugging Face publishes datasets."""
    from pyarrow import ArrowException, parquet

    try:
        content = parquet.ParquetFile(io.BytesIO(file.read_bytes()))
        check_unpacked(file, sum(content.metadata.row_group(n).total_byte_size for n in range(content.num_row_groups)))
        items = content.read().to_pylist()
    except (ArrowException, OSError):
        raise CourseError("{file} is not a Parquet file, or is damaged.", file=file) from None
    return [Row(_("{file}, row {number}", file=file, number=number), cells) for number, cells in enumerate(items, 1)]


def _below_header(lines: Sequence[Sequence[Any]], file: Path, is_header: HeaderTest) -> Iterator[Row]:
    """Where files were joined, a further header names the rows below it."""
    headers: list[str] = []
    place = _("{file}, row {number}", file="{file}", number="{number}")  # looked up once, filled in for each row
    is_workbook = file.suffix.lower().startswith(".xls")
    header_at = 0
    for number, line in enumerate(lines, 1):
        where = place.format(file=file, number=number)
        # Some cells of a two-row header are merged down into its second row, which names the columns.
        merged_down = is_workbook and number == header_at + 1 and any(h and h == cell for h, cell in zip(headers, line))
        if is_header(line) or merged_down:
            header_at = number
            headers = [cell_text(cell).strip() for cell in line]
            # A second column of the same name must stay in sight, to be found ambiguous.
            headers = [header + "*" * headers[:i].count(header) if header else "" for i, header in enumerate(headers)]
        elif headers and any(cell_text(cell).strip() for cell in line):
            if not is_workbook and "".join(line[len(headers) :]).strip():
                raise CourseError("{where}: more cells than headers. Quote text that holds the separator.", where=where)
            padded = [*line, *[None] * len(headers)]
            yield Row(where, {header: cell for header, cell in zip(headers, padded) if header})


def sheet_rows(file: Path, is_header: HeaderTest, chosen: str | None) -> tuple[list[Row] | None, list[str]]:
    """The rows of the chosen sheet, or of the one visible sheet with a header; and the sheets that were not read."""
    sheets = [sheet for sheet in read_sheets(file) if any(map(any, sheet.rows))]
    allowed = [sheet for sheet in sheets if (sheet.name == chosen if chosen else sheet.visible)]
    tables = [sheet for sheet in allowed if any(map(is_header, sheet.rows[:HEADER_WITHIN]))]
    if len(tables) > 1 or (sheets and not allowed):
        names = [sheet.name for sheet in tables or sheets]
        message = N_('{file}: which sheet is meant, of {names}? Choose one, as in "{file}#sheet={first}".')
        raise CourseError(message, file=file, names=", ".join(names), first=names[0])
    if not tables:
        return None, []
    return list(_below_header(tables[0].rows, file, is_header)), [s.name for s in sheets if s is not tables[0]]


def _split(text: str, file: Path, delimiter: str, spaced: bool) -> list[list[str]]:
    csv.field_size_limit(MAX_FILE_BYTES)
    lines: list[list[str]] = []
    # In the published TSV datasets a quote is ordinary text.
    unquoted = [line.split("\t") for line in re.split("\r?\n", text)] if delimiter == "\t" else []
    try:
        lines.extend(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=spaced, strict=True))
    except csv.Error:
        if unquoted:
            return unquoted
        message = N_('{file}, row {number}: a " is not closed or not doubled.')
        raise CourseError(message, file=file, number=len(lines) + 1) from None
    # If no quote is doubled and every line is a whole row, a cell of several lines is rows between two stray quotes.
    whole_rows = '""' not in text and len({len(line) for line in unquoted if line != [""]}) == 1
    return unquoted if whole_rows and any("\n" in cell for line in lines for cell in line) else lines


def csv_rows(file: Path, is_header: HeaderTest) -> list[Row] | None:
    """The rows of a text table, split by the separator that gives it a header."""
    # An answer's offset counts the \r of a \r\n inside a cell, so these stay for now.
    text = re.sub("\r(?!\n)", "\n", read_text(file, keep_line_ends=True))
    text = text.replace("\n\ufeff", "\n")  # each of several joined files has its byte-order mark
    top = [line.replace('"', "") for line in text.split("\n", HEADER_WITHIN)[:HEADER_WITHIN]]
    for delimiter in ",\t;|，":
        if header := next((line for line in top if is_header(line.split(delimiter))), None):
            # A space after a separator is part of the text, unless the header or the first quote has one too.
            spaced = f"{delimiter} " in header or text.partition('"')[0].endswith(f"{delimiter} ")
            return list(_below_header(_split(text, file, delimiter, spaced), file, is_header))
    return None
