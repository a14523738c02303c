"""With `COURSE_DEVICE=Ascend`, nothing runs on the CPU unsaid. No card is involved."""

import pytest

import course_utils
from course_utils import qa, runtime, weights
from course_utils.cli import main
from course_utils.errors import CourseError


@pytest.fixture
def reader(frameworks, tiny_checkpoint, tiny_model_folder, tmp_path, monkeypatch):
    head = {name: array for name, array in tiny_checkpoint.with_head().arrays.items() if name.startswith("classifier")}
    weights.SavedReader(weights.Base.at(tiny_model_folder), 2, qa.Reading(48), head).save(tmp_path / "reader")
    (tmp_path / "notes.txt").write_text("图书馆于2019年开放。", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COURSE_DEVICE", "Ascend")
    return "reader"


@pytest.fixture
def no_card(frameworks, monkeypatch):
    import mindspore

    monkeypatch.setattr(runtime, "_ready", {})
    monkeypatch.setattr(mindspore.device_context.ascend, "is_available", lambda: False)


@pytest.mark.parametrize(
    "command",
    [
        "ask notes.txt 何时开放？ --reader reader",
        "evaluate sample:dev --limit 2 --reader reader",
        "train sample:train --limit 8 --from reader --out out",
    ],
)
def test_a_command_stops_without_a_card(reader, no_card, capsys, command):
    assert main(command.split()) == 1
    assert "Ascend plugin did not load" in capsys.readouterr().err


def test_load_reader_stops_without_a_card(reader, no_card):
    with pytest.raises(CourseError, match="Ascend plugin did not load"):
        course_utils.load_reader(reader)


def test_paddle_does_not_train_in_the_cards_place(reader, capsys):
    assert main(["train", "sample:train", "--from", reader, "--out", "out", "--framework", "paddle"]) == 1
    assert "only MindSpore runs on Ascend" in capsys.readouterr().err


def test_once_mindspore_has_its_device_a_trained_reader_runs_there(reader, monkeypatch):
    monkeypatch.delattr("course_utils.with_paddle.make_reader")
    monkeypatch.delattr("course_utils.engine.make_reader")
    with pytest.raises(CourseError, match="only MindSpore runs on Ascend"):
        course_utils.load_reader(reader, "onnx")
    assert course_utils.load_reader(reader).ask("图书馆于2019年开放。", "何时开放？").text
