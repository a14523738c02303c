import os
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_utils.errors import CourseError

SCHEMA = {name: {"type": "int32", "shape": [-1]} for name in ("ids", "label")}
GOOD = {"ids": [[1, 2], [3]], "label": [0, 1]}


@pytest.fixture(scope="module")
def records(with_mindspore):
    return with_mindspore.records


def column(records, path, name="ids"):
    return [
        row[0].tolist() for row in records.read_records(path, [name]).create_tuple_iterator(None, 1, output_numpy=True)
    ]


@settings(max_examples=8)
@given(
    st.lists(st.lists(st.lists(st.integers(-(2**31), 2**31 - 1), min_size=1), min_size=1, max_size=4), min_size=1),
    st.integers(1, 5),
)
def test_every_sample_comes_back_in_order_whatever_the_chunks(records, tmp_path_factory, batches, chunk_size):
    path, samples = tmp_path_factory.mktemp("rows") / "a.mindrecord", [ids for batch in batches for ids in batch]
    named = ({"ids": batch} for batch in batches)
    assert records.write_records(path, named, {"ids": {"type": "int32", "shape": [-1]}}, chunk_size=chunk_size) == len(
        samples
    )
    assert column(records, path) == samples


def test_columns_go_by_name_and_are_cast(records, tmp_path):
    batch = [np.array([[1.0], [0.0]], np.float32), ["unused"], np.arange(6).reshape(2, 3, 1)]
    records.write_records(tmp_path / "a", [batch], SCHEMA, ["label", "other", "ids"])
    assert column(records, tmp_path / "a") == [[0, 1, 2], [3, 4, 5]]
    assert column(records, tmp_path / "a", "label") == [[1], [0]]


def test_text_numbers_and_matrices_survive(records, tmp_path):
    schema = {"text": {"type": "string"}, "score": {"type": "float32"}, "box": {"type": "float32", "shape": [-1, 2]}}
    records.write_records(tmp_path / "a", [{"text": np.array(["运河"]), "score": [0.5], "box": [np.eye(2)]}], schema)
    assert [column(records, tmp_path / "a", name) for name in schema] == [["运河"], [0.5], [[[1, 0], [0, 1]]]]


def test_a_second_run_replaces_the_first_in_a_new_folder_with_a_chinese_name(records, tmp_path):
    name = "train set" if sys.platform == "win32" else "训练 集"
    path = tmp_path / "新 文件夹" / f"{name}.mindrecord"
    records.write_records(path, [GOOD, GOOD], SCHEMA)
    records.write_records(path, [GOOD], SCHEMA)
    assert column(records, path) == GOOD["ids"]
    assert sorted(os.listdir(path.parent)) == [path.name, f"{path.name}.db"]


@pytest.fixture(scope="module")
def earlier(records, tmp_path_factory):
    path = tmp_path_factory.mktemp("earlier") / "a.mindrecord"
    records.write_records(path, [GOOD], SCHEMA)
    return path


def assert_fails_and_changes_nothing(records, path, batches, error, message=None, **options):
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    with pytest.raises(error, match=message):
        records.write_records(path, batches, **{"schema": SCHEMA, "chunk_size": 1, **options})
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({**GOOD, "ids": [[1], []]}, "Batch 2, sample 2, ids: .*empty"),
        ({**GOOD, "label": [0.5, 1]}, "label: int32 can't hold"),
        ({**GOOD, "label": [2**31, 1]}, "label: int32 can't hold"),
        ({**GOOD, "label": [np.nan, 1]}, "label: int32 can't hold"),
        ({**GOOD, "label": ["0", "1"]}, "other than numbers"),
        ({**GOOD, "ids": np.ones((2, 3, 4))}, "would be flattened"),
        ({**GOOD, "label": [0]}, "differ in their number"),
        ({**GOOD, "label": 0}, "label is a single value"),
        ({"ids": [[1]]}, "lacks label"),
        ([[[1]], [0]], "Name each once"),
    ],
)
def test_a_bad_batch_is_named_and_the_earlier_file_stays(records, earlier, bad, message):
    assert_fails_and_changes_nothing(records, earlier, [GOOD, bad], CourseError, message)


def test_no_samples_or_a_bad_schema_leave_the_earlier_file(records, earlier):
    assert_fails_and_changes_nothing(records, earlier, iter([]), CourseError, "no samples")
    assert_fails_and_changes_nothing(records, earlier, [GOOD], CourseError, "int8", schema={"ids": {"type": "int8"}})


def test_an_interrupted_reader_leaves_the_earlier_file(records, earlier):
    def batches():
        yield GOOD
        raise KeyboardInterrupt

    assert_fails_and_changes_nothing(records, earlier, batches(), KeyboardInterrupt)


def test_rows_that_mindrecord_skips_are_noticed(records, earlier, monkeypatch):
    # Without the cast, the int64 label reaches FileWriter, which drops its row.
    monkeypatch.setattr(records, "_cast", lambda value, field: value)
    batch = {"ids": np.ones((2, 3), np.int32), "label": [np.ones(1, np.int32), np.ones(1, np.int64)]}
    assert_fails_and_changes_nothing(records, earlier, [batch], CourseError, "kept 1 of 2", chunk_size=2)


def test_a_file_that_cannot_be_replaced_keeps_its_index(records, earlier, monkeypatch):
    def replace(source, target, real=os.replace):
        if target == earlier:
            raise PermissionError("open in another program")
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    assert_fails_and_changes_nothing(records, earlier, [GOOD, GOOD], PermissionError)


def test_rows_are_written_while_the_reader_still_runs(records, tmp_path, monkeypatch):
    events, write = [], records.FileWriter.write_raw_data
    monkeypatch.setattr(
        records.FileWriter, "write_raw_data", lambda w, rows: events.append(len(rows)) or write(w, rows)
    )
    records.write_records(tmp_path / "a", (events.append("read") or GOOD for _ in range(3)), SCHEMA, chunk_size=4)
    assert events == ["read", "read", 4, "read", 2]


def test_a_folder_or_a_missing_index_is_named(records, tmp_path):
    with pytest.raises(CourseError, match="is a folder"):
        records.write_records(tmp_path, [GOOD], SCHEMA)
    (tmp_path / "a").touch()
    with pytest.raises(CourseError, match=r"a\.db"):
        records.read_records(tmp_path / "a")


def write_labelled(records, folder, rows, name="a.mindrecord"):
    """Each row's label is its first id."""
    schema = {"ids": {"type": "int32", "shape": [-1]}, "label": {"type": "int32"}}
    records.write_records(folder / name, [{"ids": rows, "label": [row[0] for row in rows]}], schema)
    return folder / name


@pytest.mark.parametrize("carry", [shutil.copy, shutil.move])
def test_a_file_is_read_in_another_folder_but_refused_under_another_name(records, tmp_path, carry):
    file = write_labelled(records, tmp_path, [[1], [2, 2]])
    (tmp_path / "别 处").mkdir()
    for suffix in ("", ".db"):
        shutil.copy(f"{file}{suffix}", tmp_path / f"old.mindrecord{suffix}")
        carry(f"{file}{suffix}", tmp_path / "别 处")
    write_labelled(records, tmp_path, [[7], [8, 8]])
    assert column(records, tmp_path / "别 处" / file.name) == [[1], [2, 2]]
    with pytest.raises(CourseError, match=r"written as a\.mindrecord"):
        records.read_records(tmp_path / "old.mindrecord")


@pytest.mark.parametrize(
    ("rows", "name"),
    [([[1]], "a.mindrecord"), ([[2, 2], [1]], "a.mindrecord"), ([[1], [2, 2]], "b.mindrecord")],
    ids=["fewer rows", "another order", "another name"],
)
def test_another_files_index_is_refused(records, tmp_path, rows, name):
    file = write_labelled(records, tmp_path, [[1], [2, 2]])
    shutil.copy(f"{write_labelled(records, tmp_path / 'other', rows, name)}.db", f"{file}.db")
    with pytest.raises(CourseError, match="is not the index"):
        records.read_records(file)


def test_labels_come_from_the_file_even_if_another_index_fits_it(records, tmp_path):
    file = write_labelled(records, tmp_path, [[1], [2]])
    shutil.copy(f"{write_labelled(records, tmp_path / 'other', [[7], [8]])}.db", f"{file}.db")
    assert column(records, file, "label") == [1, 2]


@pytest.mark.parametrize(("suffix", "size"), [("", 0), ("", 100), ("", 2**20), (".db", 0), (".db", 100)])
def test_a_file_or_index_that_is_cut_off_is_refused(records, tmp_path, suffix, size):
    file = write_labelled(records, tmp_path, [[1], [2, 2]])
    os.chmod(f"{file}{suffix}", 0o600)
    os.truncate(f"{file}{suffix}", size)
    with pytest.raises(CourseError, match="damaged"):
        records.read_records(file)


@pytest.mark.parametrize(
    "schema", [{"x": {"type": "int32"}}, {"x": {"type": "float32", "shape": [-1]}}], ids=["no array", "only an array"]
)
def test_a_set_of_shards_from_mindspores_own_writer_is_read_whole(records, tmp_path, schema):
    writer = records.FileWriter(str(tmp_path / "a"), shard_num=2)
    writer.add_schema(schema)
    writer.write_raw_data([{"x": np.float32([x]) if "shape" in schema["x"] else x} for x in range(5)])
    writer.commit()
    del writer
    assert np.ravel(column(records, tmp_path / "a1", "x")).tolist() == [0, 1, 2, 3, 4]


def test_on_chinese_windows_a_chinese_file_name_is_refused_before_anything_is_written(records, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(records, "locale", SimpleNamespace(getpreferredencoding=lambda: "cp936"))
    with pytest.raises(CourseError, match="Latin letters"):
        records.write_records(tmp_path / "训练.mindrecord", [GOOD], SCHEMA)
    assert not list(tmp_path.iterdir())
