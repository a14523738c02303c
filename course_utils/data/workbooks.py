"""Excel workbooks as rows of what their cells show."""

from __future__ import annotations

import datetime
import io
import re
import zipfile
import zlib
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction
from pathlib import Path
from typing import Any

from course_utils.errors import CourseError
from course_utils.files import MAX_FILE_BYTES

# Chinese Excel stores only the number of these formats, and openpyxl knows none of them.
CHINESE_FORMATS = {
    **dict.fromkeys((27, 36, 50, 52, 57), "yyyy年m月"),
    **dict.fromkeys((28, 29, 51, 53, 54, 58), "m月d日"),
    30: "m-d-yy",
    31: "yyyy年m月d日",
    32: "h时mm分",
    33: "h时mm分ss秒",
}
LOCAL_DATE = "mm-dd-yy"  # openpyxl's name for the format that each computer shows in its own way
# A format's parts: quoted or escaped text, a [note], padding, digits, a field of a date, or any other character.
FORMAT_PART = re.compile(r'"[^"]*"|\\.|\[[^]]*]|[_*].|General|[#0][#0,.]*(?:E\+0+)?%?|AM/PM|y+|m+|d+|h+|s+|.', re.I)


@dataclass(frozen=True)
class Formatted:
    """A number or a date: as the cell shows it, and in full."""

    shown: str
    stored: str

    def __str__(self) -> str:
        return self.shown


@dataclass(frozen=True)
class Sheet:
    """One sheet. A cell that is merged down a column is repeated in each of its rows."""

    name: str
    visible: bool
    rows: list[list[Any]]


def _literal(part: str) -> str:
    """What a part of a format shows, if it is not a field."""
    if currency := re.match(r"\[\$([^]-]*)", part):
        return currency[1]
    return "" if part[0] in "[_*" else part.strip('"').removeprefix("\\")


def _shown_number(number: Decimal, code: str) -> str | None:
    from babel.numbers import format_decimal

    sections = code.split(";")  # for positive numbers, then for negative ones
    own_sign = number < 0 and len(sections) > 1
    sign = "-" if number < 0 and not own_sign else ""
    if "?/" in code:
        whole, rest = divmod(Fraction(abs(number)).limit_denominator(10 ** code.count("?", code.index("/"))), 1)
        return ("-" if number < 0 else "") + (" ".join(str(part) for part in (whole, rest) if part) or "0")
    parts = FORMAT_PART.findall(sections[1] if own_sign else sections[0])
    fields = [part for part in parts if part[0] in "#0" or part.lower() == "general"]
    if len(fields) != 1 or fields[0].endswith(",") or "DBNum" in code:
        return None
    pattern = "0.###############" if fields[0].lower() == "general" else fields[0]
    with localcontext() as arithmetic:
        arithmetic.rounding = ROUND_HALF_UP
        digits = format_decimal(abs(number), pattern, locale="en")
    return sign + "".join(digits if part in fields else _literal(part) for part in parts).strip()


def _shown_date(moment: datetime.datetime, code: str) -> str | None:
    from babel.dates import format_datetime

    if code == LOCAL_DATE or "DBNum" in code:
        return None
    hour = "h" if "AM/PM" in code.upper() else "H"
    parts = FORMAT_PART.findall(code.split(";")[0])
    shown, in_time = "", False
    for part in parts:
        field = part.lower()
        in_time = in_time or field[0] == "h" or code.lower().startswith("mm:")  # from here on, m is the minute
        if field == "am/pm":
            pattern = "a"
        elif field[0] in "ymdhs":
            letter = {"m": "m" if in_time else "M", "h": hour, "d": "d" if len(field) < 3 else "E"}
            pattern = letter.get(field[0], field[0]) * min(len(field), 4)
        else:
            shown += _literal(part)
            continue
        shown += format_datetime(moment, pattern, locale="en")
    return shown.strip()


def _value(cell: Any, epoch: datetime.datetime) -> Any:
    """A cell's content. One whose format we can't follow is shown as it is stored."""
    from openpyxl.utils.datetime import from_excel

    value = cell.value
    if isinstance(value, str):
        return value.replace("_x000D_", "\r")
    if value is None or isinstance(value, bool):
        return value
    code = CHINESE_FORMATS.get(cell.style_array.numFmtId, cell.number_format)
    if isinstance(value, (int, float)) and code in CHINESE_FORMATS.values() and 0 <= value < 10**6:
        value = from_excel(value, epoch)
    if isinstance(value, datetime.time):
        return Formatted(_shown_date(datetime.datetime.combine(epoch, value), code) or str(value), str(value))
    if isinstance(value, datetime.datetime):
        stored = str(value).removesuffix(" 00:00:00")
        return Formatted(_shown_date(value, code) or stored, stored)
    if isinstance(value, (int, float)) and code != "General" and abs(value) < 10**15:
        number = Decimal(f"{value:.15g}")  # Excel keeps 15 digits
        stored = f"{(number * 100).normalize():f}%" if re.search("[0#]%", code) else f"{number:f}"
        return Formatted(_shown_number(number, code) or stored, stored)
    return value


def _fill_merged(rows: list[list[Any]], xml: bytes) -> None:
    """Repeat each merged cell down its column. openpyxl lists them only if it holds the whole workbook in memory."""
    from openpyxl.utils import range_boundaries

    for cells in re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', xml):
        column, first, _right, last = range_boundaries(cells.decode())
        for above, row in zip(rows[first - 1 : last], rows[first:last]):
            if len(above) >= column:
                row.extend([None] * (column - len(row)))
                row[column - 1] = above[column - 1]


def check_unpacked(file: Path, size: int) -> None:
    """Refuse a compressed file whose content is over the limit."""
    if size > MAX_FILE_BYTES:
        limit = MAX_FILE_BYTES // 2**20
        raise CourseError("{file} unpacks to more than the limit of {limit} MB. Split it.", file=file, limit=limit)


def read_sheets(file: Path) -> list[Sheet]:
    """Every sheet of an .xlsx file. Formulas are read as their saved values."""
    from openpyxl import load_workbook

    content, sheets = io.BytesIO(file.read_bytes()), []
    try:
        archive = zipfile.ZipFile(content)
        check_unpacked(file, sum(part.file_size for part in archive.infolist()))
        book = load_workbook(content, read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers record a wrong size
            rows = [[_value(cell, book.epoch) for cell in row] for row in sheet.iter_rows()]
            _fill_merged(rows, archive.read(sheet._worksheet_path))
            sheets.append(Sheet(sheet.title, sheet.sheet_state == "visible", rows))
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError):  # the last is broken XML
        raise CourseError(
            "{file} is not an .xlsx workbook, or is damaged. Save it as .xlsx or as CSV.", file=file
        ) from None
    return sheets
