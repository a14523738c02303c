"""Which of a table's columns is which: by the user's choice, by a known layout, or by its header."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from course_utils.data.layouts import LAYOUTS
from course_utils.data.tables import JSON_SUFFIXES, Row, csv_rows, json_rows, parquet_rows, sheet_rows, unpacked
from course_utils.errors import CourseError
from course_utils.files import MAX_FILE_BYTES, PathLike, check_input
from course_utils.messages import N_, _, paragraph

LONGEST_HEADER = 40


@dataclass(frozen=True)
class Columns:
    """What a reader looks for in a table."""

    headers: Mapping[str, Sequence[str]]  # our name -> its usual English and Chinese header, then others
    required: tuple[str, ...]
    options: tuple[str, ...] = ()  # what else the user may choose after a #
    strict: bool = False  # whether even the usual header is ambiguous beside another


@dataclass(frozen=True)
class Table:
    """Rows whose cells go by our names, and a line for the user on what was read."""

    rows: list[Row]
    description: str


def split_source(source: PathLike) -> tuple[Path, dict[str, str]]:
    """The file and the choices in a source such as "reviews.xlsx#sheet=三月#label=情感"."""
    if Path(source).expanduser().exists():
        return Path(source).expanduser(), {}
    path, *parts = re.split(r"#([a-z]+)=", str(source))
    return Path(path).expanduser(), dict(zip(parts[::2], parts[1::2]))


@lru_cache(maxsize=1024)
def _plain(header: str) -> str:
    return re.sub(r"[\s_\-:*\ufeff\u200b]", "", unicodedata.normalize("NFKC", header)).casefold()


def _by_layout(rows: list[Row]) -> dict[str, str]:
    """Our name -> header, by the layouts that these rows fit."""
    present = set(map(_plain, rows[0].cells))
    found: dict[str, str] = {}
    for layout in LAYOUTS:
        if not present.issuperset(map(_plain, layout.headers)):
            continue
        if not layout.lists or any(isinstance(unpacked(row.cells.get(layout.lists)), list) for row in rows):
            found.update(layout.columns)
    return found


def _is_variant(header: str, of: str) -> bool:
    """Whether a header names another column of the same kind, as label2 and 复核标签 do beside label and 标签."""
    word = re.escape(_plain(of))
    qualified = rf"(?!label).+{word}"  # label_text is a label's name, and no text
    numbered = rf"{word}\.?[\dab]"
    return re.fullmatch(f"{qualified}|{numbered}", _plain(header)) is not None


def _match(rows: list[Row], columns: Columns, choices: Mapping[str, str], source: PathLike) -> dict[str, str]:
    """Our name -> header, for rows that all have the same headers."""
    chosen = {name: header for name, header in choices.items() if name in columns.headers}
    taken = set(map(_plain, chosen.values()))
    laid_out = {name: h for name, h in _by_layout(rows).items() if name in columns.headers and _plain(h) not in taken}
    fixed = {**laid_out, **chosen}
    taken = set(map(_plain, fixed.values()))
    known = {_plain(header) for synonyms in columns.headers.values() for header in synonyms}
    unknown = [header for header in rows[0].cells if _plain(header) not in known | taken]
    found = {}
    for name, synonyms in columns.headers.items():
        wanted = {_plain(fixed[name])} if name in fixed else set(map(_plain, synonyms)) - taken
        fitting = [header for header in rows[0].cells if _plain(header) in wanted]
        usual = [header for header in fitting if _plain(header) in map(_plain, synonyms[:2])]
        if usual and not columns.strict:
            fitting = usual
        if columns.strict and len(fitting) == 1 and name not in chosen:
            fitting += [header for header in unknown if _is_variant(header, fitting[0])]
        if len(set(map(_plain, fitting))) < len(fitting):
            message = N_("{where}: two columns are called {header!r}. Rename or remove one.")
            raise CourseError(message, where=rows[0].where, header=fitting[0])
        if len(fitting) > 1:
            message = N_('{where}: each of {headers} could be the column `{name}`. Choose one, as in "{example}".')
            example = f"{source}#{name}={fitting[-1]}"
            advice = [_(message, where=rows[0].where, headers=", ".join(fitting), name=name, example=example)]
            if name == "text":
                example = f"{source}#text={fitting[0]}#pair={fitting[1]}"
                advice.append(_('For a pair of texts, write "{example}".', example=example))
            raise CourseError(paragraph(advice))
        if fitting:
            found[name] = fitting[0]
    return found


def _read_rows(file: Path, columns: Columns, choices: Mapping[str, str]) -> tuple[list[Row] | None, list[str]]:
    """The rows under the file's own headers, or None if there is no header; and the sheets that were not read."""
    wanted = []
    for name in columns.required:
        in_layouts = [layout.columns[name] for layout in LAYOUTS if name in layout.columns]
        wanted.append(set(map(_plain, [choices[name]] if name in choices else [*columns.headers[name], *in_layouts])))

    def is_header(line: Sequence[Any]) -> bool:
        cells = {_plain(cell) for cell in line if isinstance(cell, str) and len(cell) <= LONGEST_HEADER}
        return all(cells & headers for headers in wanted)

    if file.suffix.lower() in JSON_SUFFIXES:
        return json_rows(file), []
    if file.suffix.lower() == ".parquet":
        return parquet_rows(file), []
    if file.suffix.lower() in (".xlsx", ".xlsm", ".xls"):
        return sheet_rows(file, is_header, choices.get("sheet"))
    return csv_rows(file, is_header), []


def _no_header(file: Path, columns: Columns, choices: Mapping[str, str]) -> CourseError:
    wanted = [choices.get(name) or " / ".join(columns.headers[name][:2]) for name in columns.required]
    example = "".join(_("#{name}=HEADER", name=name) for name in columns.required)
    message = N_('{file}: found no header row with the columns {wanted}. Name your own, as in "{file}{choices}".')
    return CourseError(message, file=file, wanted=", ".join(wanted), choices=example)


def read_table(source: PathLike, columns: Columns, limit: int = MAX_FILE_BYTES) -> Table:
    """The table in a user's file. `source` is its path, with any choices after it."""
    file, choices = split_source(source)
    check_input(file, limit)
    known = [*columns.headers, *columns.options, "sheet"]
    if unknown := [name for name in choices if name not in known]:
        message = N_("{source}: `{name}` can't be chosen. These can: {names}.")
        raise CourseError(message, source=source, name=unknown[0], names=", ".join(known))
    rows, other_sheets = _read_rows(file, columns, choices)
    if rows is None:
        raise _no_header(file, columns, choices)

    alike: dict[tuple[str, ...], list[Row]] = {}  # the objects of a JSON file may differ in their keys
    for row in rows:
        alike.setdefault(tuple(row.cells), []).append(row)
    matches = {headers: _match(group, columns, choices, source) for headers, group in alike.items()}
    used = dict.fromkeys(pair for match in matches.values() for pair in match.items())
    found = {name for name, _header in used}
    if rows and not found.issuperset(columns.required):
        raise _no_header(file, columns, choices)
    for name in columns.headers:
        if rows and choices.get(name) and name not in found:
            raise CourseError("{file} has no column {header!r}.", file=file, header=choices[name])

    notes = [_("{file}: read {columns}.", file=file.name, columns=", ".join(f"{n}={header}" for n, header in used))]
    if unused := dict.fromkeys(h for headers, match in matches.items() for h in headers if h not in match.values()):
        notes.append(_("Columns not used: {headers}.", headers=", ".join(unused)))
    if other_sheets:
        notes.append(_("Sheets not read: {names}.", names=", ".join(other_sheets)))
    renamed = [Row(row.where, {name: row.cells[h] for name, h in matches[tuple(row.cells)].items()}) for row in rows]
    return Table(renamed, paragraph(notes))
