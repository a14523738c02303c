import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest

import course_utils
from course_utils import data, qa, weights
from course_utils.cli import main
from course_utils.errors import CourseError
from course_utils.files import read_json, write_json

SIZES = {"vocab_size": 50, "hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 3, "intermediate_size": 40}


def save_pretrained(kit, architecture, folder, **settings):
    from paddlenlp import transformers

    kind = getattr(transformers, architecture)
    model = kit.scrambled(kind(kind.config_class(**{**SIZES, **settings})))
    model.save_pretrained(str(folder))
    return model


@pytest.fixture(scope="module")
def readers(frameworks, tiny_checkpoint, tiny_model_folder, tmp_path_factory):
    """A reader as `course train` leaves it, and its migration."""
    from course_utils.with_paddle import train_reader

    root = tmp_path_factory.mktemp("迁移 目录")
    recipe = qa.Recipe(qa.Reading(length=96), lora_rank=2, rate=0.01)
    train_reader(data.load_examples("sample:train")[:16], root / "飞桨 1", recipe, weights.Base.at(tiny_model_folder))
    assert main(["migrate", str(root / "飞桨 1"), "--out", str(root / "昇思 2")]) == 0
    return root / "飞桨 1", root / "昇思 2"


@pytest.fixture
def copied(readers, tmp_path):
    return shutil.copytree(readers[1], tmp_path / "copy")


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("BertModel", {"hidden_act": "relu", "layer_norm_eps": 1e-3, "max_position_embeddings": 20}),
        ("BertForSequenceClassification", {"id2label": {0: "差", 1: "中", 2: "好"}, "pool_act": "none"}),
        ("BertForQuestionAnswering", {"hidden_act": "swish", "pad_token_id": 7}),
        ("ErnieModel", {"type_vocab_size": 0, "layer_norm_eps": 0.5}),
        ("ErnieForSequenceClassification", {"use_task_id": True, "task_id": 2, "num_labels": 5}),
        ("ErnieForQuestionAnswering", {"hidden_act": "relu", "type_vocab_size": 4}),
    ],
)
def test_checkpoint_and_mindir_give_what_paddlenlp_itself_loads(kit, tmp_path, architecture, settings):
    from course_utils.migrate.tracing import tensors_in
    from course_utils.with_mindspore import build_model, exported

    model = type(save_pretrained(kit, architecture, tmp_path / "in", **settings)).from_pretrained(str(tmp_path / "in"))
    model.eval()
    assert kit.migrate.migrate_folder(tmp_path / "in", tmp_path / "out").passed
    saved = exported.open_exported(tmp_path / "out")
    assert "id2label" not in settings or saved.labels == {"0": "差", "1": "中", "2": "好"}

    ids, types = kit.rng.integers(8, 50, (3, 11)), kit.rng.integers(0, 2, (3, 11))  # not the shape of the proof
    ids[0, 6:] = model.config.pad_token_id
    expected = tensors_in(model(kit.paddle.to_tensor(ids), kit.paddle.to_tensor(types)))
    for cell in (build_model(saved.checkpoint, saved.task), exported.load_mindir(tmp_path / "out")):
        actual = tensors_in(cell(kit.ms.Tensor(ids), kit.ms.Tensor(types)))
        assert len(actual) == len(expected)
        for ours, theirs in zip(actual, expected):
            np.testing.assert_allclose(ours.asnumpy(), theirs.numpy(), atol=2e-5)


def test_the_folder_holds_what_the_docs_list(kit, readers):
    from course_utils.with_mindspore import build_model

    names = "config.json migration.json model.ckpt model.mindir parity.json proof.safetensors vocab.txt"
    assert sorted(os.listdir(readers[1])) == names.split()
    assert sorted(os.listdir(readers[1].parent)) == sorted(folder.name for folder in readers)
    report = kit.migrate.Report.from_json(read_json(readers[1] / "parity.json"))
    assert report.passed and {check.stage for check in report.checks} >= {"layer", "output", "checkpoint", "mindir"}
    cell = build_model(weights.open_reader(readers[0]).checkpoint())
    assert kit.ms.load_param_into_net(cell, kit.ms.load_checkpoint(str(readers[1] / "model.ckpt"))) == ([], [])


def test_a_model_too_large_for_one_mindir_file_is_split(kit, tiny_model_folder, tmp_path, monkeypatch):
    monkeypatch.setattr("mindspore.train.serialization.TOTAL_SAVE", 1)  # in KB; a million by default
    report = kit.migrate.migrate_folder(tiny_model_folder, tmp_path / "大 模型")
    assert report.passed and report.stage("mindir") and (tmp_path / "大 模型/model_variables/data_0").is_file()


def test_the_steps_are_announced_wholly_in_chinese(kit, tiny_model_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_LANG", "zh")
    steps = []
    kit.migrate.migrate_folder(tiny_model_folder, tmp_path / "out", progress=steps.append)
    assert set(re.findall("[A-Za-z]+", " ".join(steps))) == {"MindIR"}


def test_a_migrated_reader_gives_paddle_s_answers(readers):
    examples = data.load_examples("sample:dev")
    sides = zip(readers, ("paddle", "mindspore"))
    expected, actual = (course_utils.load_reader(*side).predict(examples) for side in sides)
    assert actual == expected and len(set(expected.values())) > len(examples) / 2


def test_verify_ask_and_evaluate_work_where_paddle_is_absent(readers, tmp_path):
    example = data.load_examples("sample:dev")[0]
    (tmp_path / "text.txt").write_text(example.context, encoding="utf-8")
    commands = [
        ["verify", str(readers[1]), "--mindir", "--json"],
        ["ask", str(tmp_path / "text.txt"), example.question, "--reader", str(readers[1]), "--json"],
        ["evaluate", "sample:dev", "--limit", "4", "--reader", str(readers[1]), "--json"],
    ]
    script = (
        "import sys; sys.modules['paddlenlp'] = None\n"
        "class Absent:\n"
        "    def find_spec(self, name, *rest):\n"
        "        if name == 'paddle': raise ModuleNotFoundError(name, name=name)\n"
        "sys.meta_path.insert(0, Absent())\n"
        "import mindspore; (mindspore.Tensor([1.0]) + 1).asnumpy()\n"  # a user's script may have computed already
        f"from course_utils.cli import main; sys.exit(sum(map(main, {commands!a})))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    proof, answer, scores = map(json.loads, done.stdout.splitlines())
    assert proof["passed"] and [check["stage"] for check in proof["checks"]].count("layer") == 3
    assert answer["answer"] == course_utils.load_reader(readers[0]).ask(example.context, example.question).text
    assert scores["count"] == 4


def test_verify_names_the_one_block_that_a_device_computes_differently(kit, readers, monkeypatch, capsys):
    from course_utils.with_mindspore import exported

    def build(*arguments, build=exported.build_model):
        cell = build(*arguments)
        cell.bert.encoder.layers[0].activation = kit.nn.ReLU()
        return cell

    monkeypatch.setattr(exported, "build_model", build)
    assert [check.name for check in exported.verify(readers[1]).stage("layer") if not check.ok] == [
        "bert.encoder.layers.0"
    ]
    assert main(["verify", str(readers[1])]) == 1
    assert "first at layer bert.encoder.layers.0" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["model.ckpt", "vocab.txt", "config.json", "proof.safetensors", "model.mindir"])
def test_a_file_cut_short_on_its_way_is_named(copied, name, capsys):
    (copied / name).write_bytes((copied / name).read_bytes()[:-9])
    assert main(["verify", str(copied), "--mindir"]) == 1
    assert f"{name} is missing or has changed" in capsys.readouterr().err


@pytest.mark.parametrize(("change", "words"), [({"format": 3}, "newer release"), ({"reading": {"x": 1}}, "damaged")])
def test_a_newer_or_damaged_format_is_refused(copied, change, words):
    write_json(copied / "migration.json", {**read_json(copied / "migration.json"), **change})
    with pytest.raises(CourseError, match=words):
        course_utils.load_reader(copied)


def test_a_port_that_differs_fails_and_leaves_nothing(kit, readers, tmp_path, monkeypatch, capsys):
    from course_utils.with_mindspore import bert

    monkeypatch.setitem(bert.ACTIVATIONS, "gelu", kit.nn.GELU())
    assert main(["migrate", str(readers[0]), "--out", str(tmp_path / "out")]) == 1
    assert "tanh in MindSpore" in capsys.readouterr().err and not os.listdir(tmp_path)


@pytest.mark.parametrize("error", [OSError("No space left on device"), KeyboardInterrupt()])
def test_a_failure_while_writing_leaves_nothing(kit, readers, tmp_path, monkeypatch, error):
    def fail(*arguments, **options):
        raise error

    here = os.getcwd()
    monkeypatch.setattr(kit.ms, "export", fail)
    assert main(["migrate", str(readers[0]), "--out", str(tmp_path / "out")]) != 0
    assert not os.listdir(tmp_path) and os.getcwd() == here


def test_nothing_is_overwritten(readers, capsys):
    assert main(["migrate", str(readers[0]), "--out", str(readers[1])]) == 1
    assert "is not empty" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"model_type": "roberta"}, "'roberta'"),
        ({"architectures": ["BertForTokenClassification"]}, "BertForTokenClassification"),
        ({"architectures": ["BertForMaskedLM"]}, "BertForMaskedLM"),
        ({"architectures": ["BertForQuestionAnswering"]}, "lacks classifier"),
        ({"architectures": ["BertModel"], "num_hidden_layers": 1}, "no place for: encoder.layers.1"),
        ({"hidden_act": "eval"}, "'eval'"),
        ({"hidden_size": "32"}, "hidden_size can't be '32'"),
    ],
)
def test_another_architecture_is_refused_by_name(frameworks, tiny_model_folder, tmp_path, capsys, change, words):
    folder = shutil.copytree(tiny_model_folder, tmp_path / "in")
    write_json(folder / "config.json", {**read_json(folder / "config.json"), **change})
    assert main(["migrate", str(folder), "--out", str(tmp_path / "out")]) == 1
    assert words in capsys.readouterr().err and os.listdir(tmp_path) == ["in"]


def test_task_is_only_a_check_and_a_classifier_is_no_reader(kit, tmp_path, capsys):
    save_pretrained(kit, "BertForSequenceClassification", tmp_path / "in")
    (tmp_path / "out").mkdir()
    command = ["migrate", str(tmp_path / "in"), "--out", str(tmp_path / "out")]
    assert main([*command, "--task", "qa"]) == 1 and "is classification, not qa" in capsys.readouterr().err
    assert main([*command, "--task", "classification"]) == 0
    with pytest.raises(CourseError, match="classification model"):
        course_utils.load_reader(tmp_path / "out")
    assert main(["migrate", str(tmp_path / "out"), "--out", str(tmp_path / "again")]) == 1
    assert "already a MindSpore model" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["trained", "migrated"])
def test_a_reader_of_either_kind_is_a_base_to_train_from(readers, tmp_path, kind):
    base = readers[kind == "migrated"]
    flags = ["--limit", "8", "--window", "64", "--epochs", "1"]
    assert main(["train", "sample:train", "--base", str(base), "--out", str(tmp_path / "out"), *flags]) == 0
    name = "encoder.layers.0.self_attn.q_proj.weight"
    started_from = weights.open_reader(tmp_path / "out").untrained().arrays[name]
    np.testing.assert_array_equal(started_from, weights.load_checkpoint(readers[0]).arrays[name])


def test_a_reader_from_paddlenlp_slides_its_window_on_both_sides(frameworks, tiny_checkpoint, tmp_path):
    from paddlenlp.transformers import BertTokenizer

    from course_utils import migrate, with_paddle

    with_paddle.build_model(tiny_checkpoint.with_head()).save_pretrained(str(tmp_path / "in"))
    (tmp_path / "words.txt").write_text("\n".join(tiny_checkpoint.vocabulary), encoding="utf-8")
    BertTokenizer(str(tmp_path / "words.txt")).save_pretrained(str(tmp_path / "in"))
    migrate.migrate_folder(tmp_path / "in", tmp_path / "out")
    before, after = (course_utils.load_reader(tmp_path / "in", "paddle"), course_utils.load_reader(tmp_path / "out"))
    assert not after.reading.packed and not after.reading.match_types
    examples = data.load_examples("sample:dev")[:4]
    assert after.predict(examples) == before.predict(examples)


def test_opening_a_model_runs_none_of_its_code(tiny_checkpoint, tmp_path, capsys):
    class Eager:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    write_json(tmp_path / "in/config.json", asdict(tiny_checkpoint.config))
    (tmp_path / "in/model_state.pdparams").write_bytes(pickle.dumps({"weight": Eager()}))
    assert main(["migrate", str(tmp_path / "in"), "--out", str(tmp_path / "out")]) == 1
    assert "mkdir" in capsys.readouterr().err and os.listdir(tmp_path) == ["in"]
