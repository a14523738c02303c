"""How labelling tools and published datasets lay out their files. docs/data.md says what each was checked against."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Layout:
    """A table that has all these `headers` keeps our columns under the headers that `columns` gives."""

    headers: tuple[str, ...]
    columns: Mapping[str, str]
    lists: str = ""  # a header whose cells must be lists, where the headers alone would prove too little


LAYOUTS = (
    # CMRC 2018's original files
    Layout(("context_text", "query_text"), {"context": "context_text", "question": "query_text"}),
    # Haystack's table
    Layout(
        ("answer_id", "document_id", "text", "context"),
        {"answer": "text", "id": "answer_id", "unanswerable": "answer_category"},
    ),
    # doccano's versions and projects. The first is also Label Studio's, if its tag is called "label".
    Layout(("label",), {"answer": "label"}, lists="label"),
    Layout(("labels",), {"answer": "labels"}, lists="labels"),
    Layout(("entities", "relations"), {"answer": "entities"}, lists="entities"),
    Layout(("id", "data", "label"), {"context": "data", "text": "data"}),
    # Pairs of texts, as in QNLI, QQP and MNLI
    Layout(("question", "sentence"), {"text": "question", "pair": "sentence"}),
    Layout(("question1", "question2"), {"text": "question1", "pair": "question2"}),
    Layout(("premise", "hypothesis"), {"text": "premise", "pair": "hypothesis"}),
    Layout(("query", "title"), {"text": "query", "pair": "title"}),
    Layout(("question", "answer"), {"text": "question", "pair": "answer"}),
    Layout(("问题", "答案"), {"text": "问题", "pair": "答案"}),
    Layout(("问题", "回答"), {"text": "问题", "pair": "回答"}),
)
NESTED_UNDER = ("data", "paragraphs", "qas")  # SQuAD's levels, which many others have copied
# The keys of one answer, in SQuAD, Hugging Face, Label Studio and doccano.
TEXT_KEYS = ("text", "answer_text", "answer")
START_KEYS = ("answer_start", "answer_starts", "start", "start_offset", "offset", "start_position", "begin")
END_KEYS = ("answer_end", "end", "end_offset")


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)


def top_items(content: Any) -> list[Any]:
    """What a JSON document lists. pandas and Hugging Face may store a table column by column."""
    if not isinstance(content, dict):
        return content if isinstance(content, list) else [content]
    if isinstance(content.get("data"), list):
        if _is_list_of(str, content.get("columns")) and _is_list_of(list, content["data"]):  # pandas' "split"
            return [dict(zip(content["columns"], row)) for row in content["data"]]
        return content["data"]
    if isinstance(content.get("data"), dict) and "annotations" not in content:
        return top_items(content["data"])
    values = list(content.values())
    if len(values) > 1 and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(content, row)) for row in zip(*values)]
    if values and all(isinstance(value, dict) for value in values):
        if not all(key.isdigit() for key in values[0]):
            return values
        return [{header: column.get(key) for header, column in content.items()} for key in values[0]]
    return [content]


def _label_studio_rows(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A row for each annotation that was not cancelled, as in Label Studio's own JSON-MIN."""
    annotations = [annotation for annotation in task["annotations"] if not annotation.get("was_cancelled")]
    for annotation in annotations or [{}]:
        marked: dict[str, list[Any]] = {}
        for result in annotation.get("result", []):
            if "value" in result:  # a relation has none
                marked.setdefault(result["from_name"], []).append(result["value"])
        yield {**task["data"], "id": task.get("id"), **marked}


def flat_rows(item: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The rows in one JSON object. Each inherits from the objects around it everything but their id."""
    if "annotations" in item and isinstance(item.get("data"), dict):
        yield from _label_studio_rows(item)
    elif level := next((key for key in NESTED_UNDER if _is_list_of(dict, item.get(key))), None):
        shared = {key: value for key, value in item.items() if key not in (level, "id")}
        for inner in item[level]:
            yield from flat_rows({**shared, **inner})
    else:
        yield item
