"""Users' files, made for a test."""

import csv
import json
from pathlib import Path

import pytest
from openpyxl import Workbook


@pytest.fixture
def saved(tmp_path):
    """`saved("a.csv", content)` writes text as it is, or rows (the header first) in the format of the name."""

    def save(name, content, encoding="utf-8"):
        file = tmp_path / f"我的 {name}"
        if isinstance(content, str):
            file.write_bytes(content.encode(encoding))
        elif file.suffix == ".xlsx":
            book = Workbook()
            for row in content:
                book.active.append(row)
            book.save(file)
        elif file.suffix in (".json", ".jsonl"):
            items = [json.dumps(dict(zip(content[0], row))) for row in content[1:]]
            file.write_text("\n".join(items) if file.suffix == ".jsonl" else f"[{','.join(items)}]", encoding=encoding)
        else:
            with file.open("w", encoding=encoding, newline="") as stream:
                csv.writer(stream, delimiter="\t" if file.suffix == ".tsv" else ",").writerows(content)
        return file

    return save


@pytest.fixture
def cases():
    """Small files as people and their tools write them. All are model-written and model-labelled."""
    return Path(__file__).parent / "cases"
