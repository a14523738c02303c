"""MindSpore reads and writes under a Chinese name with a space, whatever the system's spelling of paths."""

import os
import subprocess
import sys

import pytest

from course_utils import paths
from course_utils.errors import CourseError

ROUND_TRIPS = """
import sys
from pathlib import Path
from course_utils import data, paths, with_mindspore
from course_utils.with_mindspore import exported
import mindspore as ms

home, system_temp = map(Path, sys.argv[1:])
paths._places = lambda: [str(home), str(system_temp)]
assert next(ms.dataset.MnistDataset(str(data.digits_folder()), "test").create_tuple_iterator())[0].shape == (28, 28, 1)

class Sum(ms.nn.Cell):
    def construct(self, a, b):
        return a + b

exported.export_mindir(Sum(), [[None, None]] * 2, ["int64"] * 2, home)
graph = ms.nn.GraphCell(ms.load(str(paths.readable(home / "model.mindir"))))
assert graph(ms.Tensor([[1]]), ms.Tensor([[2]])).item() == 3

ms.save_checkpoint(ms.nn.Dense(2, 3), str(home / "a.ckpt"))
assert ms.load_checkpoint(str(home / "a.ckpt"))["weight"].shape == (3, 2)

with_mindspore.write_records(home / "a.mindrecord", [{"x": [4, 5]}], {"x": {"type": "int32"}})
assert [row[0].item() for row in with_mindspore.read_records(home / "a.mindrecord")] == [4, 5]
"""


@pytest.fixture
def system_temp():
    with paths.plain_folder() as folder:
        yield folder


def test_every_kind_of_file_comes_back_and_no_copy_stays(frameworks, tmp_path, system_temp):
    home = tmp_path / "张 三"
    home.mkdir()
    not_utf8 = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    env = {**os.environ, **not_utf8, "COURSE_HOME": str(home / "cache"), "COURSE_SCALE": "small"}
    script = tmp_path / "round_trips.py"  # a Cell is compiled from its source file
    script.write_text(ROUND_TRIPS, encoding="utf-8")
    subprocess.run([sys.executable, script, home, system_temp], env=env, check=True)
    assert not list(system_temp.iterdir())
    assert sorted(os.listdir(home)) == ["a.ckpt", "a.mindrecord", "a.mindrecord.db", "cache", "model.mindir"]


def test_a_plain_folder_is_private_and_goes_away_with_its_read_only_files():
    with paths.plain_folder() as folder:
        assert paths.is_plain(folder)
        assert sys.platform == "win32" or folder.stat().st_mode & 0o077 == 0
        (folder / "a").touch(mode=0o400)
    assert not folder.exists()


def test_a_place_that_is_not_plain_or_not_there_is_passed_over(tmp_path, system_temp, monkeypatch):
    (tmp_path / "a b").mkdir()
    places = [tmp_path / "a b", system_temp / "absent", system_temp]
    monkeypatch.setattr(paths, "_places", lambda: places)
    with paths.plain_folder() as folder:
        assert folder.parent == system_temp
    places.pop()
    with pytest.raises(CourseError, match="TMPDIR"), paths.plain_folder():
        pass


def test_what_mindspore_can_read_is_not_copied(system_temp):
    assert paths.readable(system_temp) == system_temp


def test_a_name_that_no_copy_would_mend_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "can_read", lambda path: str(path).isascii())
    (tmp_path / "模型.mindir").touch()
    with pytest.raises(CourseError, match="Latin letters"):
        paths.readable(tmp_path / "模型.mindir")


def test_a_split_graph_from_windows_finds_its_weights_beside_it_wherever_it_is_moved(frameworks, tmp_path):
    from course_utils.with_mindspore import exported

    graph, file = exported.ModelProto(), tmp_path / "model_graph.mindir"
    graph.graph.parameter.add().external_data.location = r"C:\Windows\Temp\x\model_variables\data_1"
    file.write_bytes(graph.SerializeToString())
    exported._make_movable(file)
    (parameter,) = exported.ModelProto.FromString(file.read_bytes()).graph.parameter
    assert parameter.external_data.location == "model_variables/data_1"


def test_a_copy_is_used_again_until_the_original_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "can_read", lambda path: str(path).isascii())
    file = tmp_path / "张三" / "data" / "a"
    file.parent.mkdir(parents=True)
    file.write_bytes(b"1")
    first = paths.readable(file.parent)
    assert paths.readable(file.parent) == first != file.parent
    file.write_bytes(b"2")
    assert (paths.readable(file.parent) / "a").read_bytes() == b"2"
