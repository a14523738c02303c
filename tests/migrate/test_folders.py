"""Saved models through `course migrate`, and the folders that come of them."""

import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import course_utils
from course_utils import data, qa, weights
from course_utils.cli import main
from course_utils.errors import CourseError
from course_utils.files import read_json, write_json

SIZES = {"vocab_size": 50, "hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 3, "intermediate_size": 40}
WORDS = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "[MASK]",
    *"京杭大运河有多长全约公里好差，。？℃0123456789",
    "run",
    "##ning",
]
TEXTS = ("大运河有多长？", "京杭大运河全长约1794公里，Running 25℃。")
STOCK = {
    "BertModel": {"hidden_act": "relu", "layer_norm_eps": 1e-3, "max_position_embeddings": 40},
    "BertForSequenceClassification": {
        "id2label": {0: "差", 1: '"中"', 2: "好"},
        "pool_act": "none",
        "hidden_dropout_prob": 0.2,
        "attention_probs_dropout_prob": 0.3,
        "classifier_dropout": 0.4,
    },
    "ErnieForQuestionAnswering": {
        "use_task_id": True,
        "task_id": 2,
        "hidden_act": "swish",
        "type_vocab_size": 4,
        "hidden_dropout_prob": 0.0,
    },
    "RobertaForTokenClassification": {"num_labels": 5},
    "UIE": {},
    "AlbertForMaskedLM": {"embedding_size": 8},  # it can't find the padding without a mask
    "GPTForCausalLM": {"max_position_embeddings": 64},
}
# Runs scripts as a user would, where neither the course nor Paddle is installed. One process serves for them all.
ALONE = """
import contextlib, io, json, os, runpy, sys
sys.modules.update(dict.fromkeys(["course_utils", "paddle", "paddlenlp"]))
import mindspore
mindspore.set_seed(0)
printed = []
for folder, *command in json.loads(sys.argv[1]):
    sys.modules.pop("model", None), sys.modules.pop("tokenizer", None)
    sys.path[0], sys.argv, stream = folder, command, io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with contextlib.redirect_stdout(stream):
        runpy.run_path(os.path.join(folder, command[0]), run_name="__main__")
    printed.append(stream.buffer.getvalue().decode())
print(json.dumps(printed))
"""


@pytest.fixture(scope="module")
def stock(frameworks, tmp_path_factory):
    """For each class: the model as PaddleNLP loads it from a folder, its tokenizer, and that folder's migration."""
    from paddlenlp import transformers

    root, rng, made = tmp_path_factory.mktemp("模型"), np.random.default_rng(0), {}
    (root / "words.txt").write_text("\n".join(WORDS), encoding="utf-8")
    tokenizer = transformers.BertTokenizer(str(root / "words.txt"))
    for name, settings in STOCK.items():
        kind, source = getattr(transformers, name), str(root / f"{name} in")
        model = kind(kind.config_class(**SIZES, **settings))
        for parameter in model.parameters():
            parameter.set_value(rng.uniform(-0.5, 0.5, parameter.shape).astype("float32"))
        model.save_pretrained(source)
        tokenizer.save_pretrained(source)
        (root / name).mkdir()  # an empty folder will do
        assert main(["migrate", source, "--out", str(root / name)]) == 0
        made[name] = kind.from_pretrained(source), tokenizer, root / name
        made[name][0].eval()
    return made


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


@pytest.fixture(scope="module")
def printed(stock, readers, tmp_path_factory):
    """What each folder's scripts print, by the script's and the folder's name."""
    example, work = data.load_examples("sample:dev")[0], tmp_path_factory.mktemp("工作")
    texts = dict.fromkeys(STOCK, TEXTS)
    texts.update(RobertaForTokenClassification=TEXTS[1:], AlbertForMaskedLM=["大[MASK]河"], GPTForCausalLM=TEXTS[:1])
    commands = {("predict", name): [stock[name][2], "predict.py", *texts[name]] for name in STOCK}
    commands["predict", "reader"] = [readers[1], "predict.py", example.question, example.context[:60]]
    for name in ("BertModel", "ErnieForQuestionAnswering", "UIE", "AlbertForMaskedLM", "BertForSequenceClassification"):
        flags = ["--epochs", "12", "--rate", "0.01", "--out", name, *(["--graph"] if "Sequence" in name else [])]
        commands["finetune", name] = [stock[name][2], "finetune.py", *flags]
    commands["predict", "tuned"] = [stock[name][2], "predict.py", *TEXTS, "--checkpoint", f"{name}.ckpt"]
    command = [sys.executable, "-B", "-c", ALONE, json.dumps(list(commands.values()), default=str)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", cwd=work)
    assert done.returncode == 0, done.stderr
    return dict(zip(commands, json.loads(done.stdout.splitlines()[-1])))


@pytest.mark.parametrize("name", STOCK)
def test_source_and_mindir_give_what_paddlenlp_itself_loads(kit, stock, name):
    from course_utils.migrate.cases import as_inputs, run
    from course_utils.with_mindspore import build_model, exported

    model, _tokenizer, folder = stock[name]
    named = {"input_ids": kit.rng.integers(8, 50, (5, 11))}  # not a shape of the proof
    named["input_ids"][0, 6:] = 0
    if "GPT" not in name:
        named["token_type_ids"] = kit.rng.integers(0, 2, (5, 11))
    masked = run(model, as_inputs(model, {**named, "attention_mask": (named["input_ids"] > 0).astype(np.int64)}))
    plain = run(model, as_inputs(model, named))
    cell = exported.load_cell(folder)
    trials = [(cell, plain), (cell, masked), (exported.load_mindir(folder), masked if "Albert" in name else plain)]
    trials.append((cell, run(model, (named["input_ids"],))))
    if name.startswith(("Bert", "Ernie")):
        saved = exported.open_exported(folder)
        trials.append((build_model(saved.checkpoint, saved.task), plain))
    for port, case in trials:
        assert all(check.ok for check in exported.output_checks("output", port, case, 2e-6))


def test_predict_gives_paddlenlp_s_result_without_paddle(kit, stock, readers, printed):
    def outputs(name, *texts):
        model, tokenizer, _folder = stock[name]
        result = model(**tokenizer(*texts, return_tensors="pd"))
        return [part.numpy()[0] for part in (result if isinstance(result, tuple) else [result])]

    got = {name: json.loads(text) for (script, name), text in printed.items() if script == "predict"}
    np.testing.assert_allclose(got["BertModel"][1], outputs("BertModel", *TEXTS)[1], atol=1e-5)

    shares = np.exp(outputs("BertForSequenceClassification", *TEXTS)[0])
    expected = dict(zip(["差", '"中"', "好"], shares / shares.sum()))
    assert got["BertForSequenceClassification"]["probabilities"] == pytest.approx(expected, abs=1e-5)
    assert got["BertForSequenceClassification"]["label"] == max(expected, key=expected.get)
    assert got["tuned"]["probabilities"] != pytest.approx(expected, abs=1e-2)

    tokens, labels = zip(*got["RobertaForTokenClassification"])
    assert tokens == (*"京杭大运河全长约", "1794", *"公里，", "Run", "ning", "25", *"℃。")
    assert labels == tuple(f"LABEL_{n}" for n in outputs("RobertaForTokenClassification", TEXTS[1])[0].argmax(-1)[1:-1])

    starts, ends = (logits[9:-1] for logits in outputs("ErnieForQuestionAnswering", *TEXTS))
    first, last = np.unravel_index(
        (starts[:, None] + ends + np.tril(np.full((17, 17), -np.inf), -1)).argmax(), (17, 17)
    )
    assert got["ErnieForQuestionAnswering"]["answer"].replace(" ", "") == "".join(tokens[first : last + 1])

    from paddlenlp.utils.tools import get_bool_ids_greater_than, get_span

    spans = get_span(*(get_bool_ids_greater_than(shares[9:-1]) for shares in outputs("UIE", *TEXTS)))
    assert [span["text"].replace(" ", "") for span in got["UIE"]] == [
        "".join(tokens[a : b + 1]) for a, b in sorted(spans)
    ]

    best = np.exp(outputs("AlbertForMaskedLM", "大[MASK]河")[0][2])
    assert got["AlbertForMaskedLM"][0][0][1] == pytest.approx(best.max() / best.sum(), abs=1e-5)

    model, tokenizer, _folder = stock["GPTForCausalLM"]
    ids = tokenizer(TEXTS[0])["input_ids"][:-1] + got["GPTForCausalLM"]["ids"]
    assert model(kit.paddle.to_tensor([ids])).numpy()[0].argmax(-1)[-21:-1].tolist() == ids[-20:]

    example = data.load_examples("sample:dev")[0]
    assert (
        got["reader"]["answer"] == course_utils.load_reader(readers[0]).ask(example.context[:60], example.question).text
    )


def test_finetune_lowers_the_loss_without_paddle(printed):
    for (script, name), text in printed.items():
        losses = [float(loss) for loss in re.findall(r"loss (\S+)", text)]
        assert script == "predict" or (len(losses) == 12 and min(losses[-3:]) < 0.95 * losses[0]), name


@pytest.mark.skipif(not find_spec("ruff"), reason="the lint group is not installed")
def test_the_scripts_are_clean_under_ruff(stock, readers):
    folders = [readers[1], *(folder for _model, _tokenizer, folder in stock.values())]
    command = [
        sys.executable,
        "-m",
        "ruff",
        "check",
        "--isolated",
        "--no-cache",
        "--line-length=120",
        "--target-version=py39",
        "--select=B,E,F,W",
    ]
    done = subprocess.run([*command, *folders], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout


def test_the_folder_holds_what_the_docs_list(kit, readers):
    names = "README.md README.zh-CN.md config.json example.npz finetune.py migration.json model.ckpt model.mindir "
    names += "model.py parity.json predict.py proof.safetensors tokenizer.py tokens.json vocab.txt"
    assert sorted(os.listdir(readers[1])) == names.split()
    assert sorted(os.listdir(readers[1].parent)) == sorted(folder.name for folder in readers)
    report = kit.migrate.Report.from_json(read_json(readers[1] / "parity.json"))
    stages = {"layer", "output", "gradient", "untraced", "checkpoint", "mindir", "as data"}
    assert report.passed and {check.stage for check in report.checks} >= stages
    assert "Outputs were compared" not in (readers[1] / "README.zh-CN.md").read_text(encoding="utf-8")


def test_a_reader_is_read_as_data_and_verify_runs_a_changed_source_only_if_told(copied, tmp_path, capsys):
    source = (copied / "model.py").read_text(encoding="utf-8")
    (copied / "model.py").write_text(f"{source}\nopen({str(tmp_path / 'ran')!r}, 'w').close()\n", encoding="utf-8")
    assert main(["evaluate", "sample:dev", "--limit", "2", "--reader", str(copied)]) == 0
    assert main(["verify", str(copied)]) == 1 and "--edited" in capsys.readouterr().err
    assert not (tmp_path / "ran").exists()
    assert main(["verify", str(copied), "--edited"]) == 0 and (tmp_path / "ran").exists()


def test_each_dropout_rate_reaches_both_cells(stock):
    from course_utils.with_mindspore import build_model, exported

    folder = stock["BertForSequenceClassification"][2]
    saved = exported.open_exported(folder)
    assert saved.labels == {"0": "差", "1": '"中"', "2": "好"}
    for cell in (build_model(saved.checkpoint, saved.task), exported.load_cell(folder)):
        layer = cell.bert.encoder.layers[0]
        assert (cell.bert.embeddings.dropout.p, layer.dropout1.p, layer.dropout2.p) == (0.2, 0.2, 0.2)
        assert ([part.p for part in layer.self_attn.cells() if hasattr(part, "p")], cell.dropout.p) == ([0.3], 0.4)


def test_a_setting_that_the_course_misreads_fails_the_proof(stock, monkeypatch):
    from course_utils.migrate.writing import check_folder

    monkeypatch.setattr(weights.migrated, "Config", lambda **read: weights.Config(**{**read, "layer_norm_eps": 1e-12}))
    assert {check.stage for check in check_folder(stock["BertModel"][2], 1e-5) if not check.ok} == {"as data"}


@pytest.mark.parametrize("name", ["README.md", "README.zh-CN.md"])
def test_the_readme_s_code_runs(stock, monkeypatch, name):
    from course_utils.paths import readable
    from course_utils.with_mindspore import exported

    folder = readable(stock["AlbertForMaskedLM"][2])
    monkeypatch.chdir(folder)
    monkeypatch.setitem(sys.modules, "model", exported.run_file(folder / "model.py"))
    found = {}
    exec("".join(re.findall("(?s)```python(.*?)```", (folder / name).read_text(encoding="utf-8"))), found)
    arguments = [found["ms"].Tensor(found["example"][name]) for name in found["example"] if name != "labels"]
    found["example"].close()
    np.testing.assert_allclose(found["graph"](*arguments).asnumpy(), found["outputs"].asnumpy(), atol=1e-5)


def test_a_folder_of_format_2_still_opens_and_verifies(frameworks, tmp_path):
    from course_utils.files import checksum

    # Format 2 is format 1 with the dropout rates.
    folder = shutil.copytree(Path(__file__).parents[1] / "released/format_1/migrated_reader", tmp_path / "old")
    write_json(folder / "config.json", {**read_json(folder / "config.json"), "hidden_dropout_prob": 0.2})
    manifest = {**read_json(folder / "migration.json"), "format": 2}
    manifest["files"]["config.json"] = checksum(folder / "config.json")
    write_json(folder / "migration.json", manifest)
    assert main(["verify", str(folder)]) == 0 and weights.load_checkpoint(folder).config.hidden_dropout_prob == 0.2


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
    assert proof["passed"] and [check["stage"] for check in proof["checks"]].count("layer") == 5
    assert answer["answer"] == course_utils.load_reader(readers[0]).ask(example.context, example.question).text
    assert scores["count"] == 4


def test_verify_names_the_one_block_that_a_device_computes_differently(kit, readers, monkeypatch, capsys):
    from course_utils.with_mindspore import exported

    def load(*arguments, load=exported.load_cell):
        cell = load(*arguments)
        cell.bert.encoder.layers[0].norm1.gamma.set_data(kit.ms.ops.ones(32))
        return cell

    monkeypatch.setattr(exported, "load_cell", load)
    assert [check.name for check in exported.verify(readers[1]).stage("layer") if not check.ok] == [
        "bert.encoder.layers.0"
    ]
    assert main(["verify", str(readers[1])]) == 1
    assert "first at layer bert.encoder.layers.0" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["model.ckpt", "model.py", "proof.safetensors", "model.mindir"])
def test_a_file_cut_short_on_its_way_is_named(copied, name, capsys):
    (copied / name).write_bytes((copied / name).read_bytes()[:-9])
    assert main(["verify", str(copied), "--mindir"]) == 1
    assert f"{name} is missing or has changed" in capsys.readouterr().err


@pytest.mark.parametrize(("change", "words"), [({"format": 4}, "newer release"), ({"reading": {"x": 1}}, "damaged")])
def test_a_newer_or_damaged_format_is_refused(copied, change, words):
    write_json(copied / "migration.json", {**read_json(copied / "migration.json"), **change})
    with pytest.raises(CourseError, match=words):
        course_utils.load_reader(copied)


@pytest.mark.parametrize("name", ["model.ckpt", "vocab.txt", "config.json"])
def test_a_reader_with_a_file_cut_short_is_refused(copied, name):
    (copied / name).write_bytes((copied / name).read_bytes()[:-9])
    with pytest.raises(CourseError, match=f"{name} is missing or has changed"):
        course_utils.load_reader(copied)


def test_nothing_is_overwritten(readers, capsys):
    assert main(["migrate", str(readers[0]), "--out", str(readers[1])]) == 1
    assert "is not empty" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"model_type": "novel"}, "holds a novel"),
        ({"architectures": ["AutoTokenizer"]}, "FILE.py:FUNCTION"),
        ({"architectures": ["BertForQuestionAnswering"]}, "would be random: classifier.weight"),
        ({"architectures": ["BertForMaskedLM"]}, "would be random: cls.predictions"),
        ({"position_embedding_type": "relative_key"}, "relative positions"),
        ({"architectures": ["BertModel"], "num_hidden_layers": 1}, "no place for: encoder.layers.1"),
        ({"hidden_act": "eval"}, "'eval'"),
        ({"hidden_size": "32"}, "PaddleNLP can't run"),
    ],
)
def test_a_folder_that_makes_no_whole_model_is_refused(frameworks, tiny_model_folder, tmp_path, capsys, change, words):
    folder = shutil.copytree(tiny_model_folder, tmp_path / "in")
    write_json(folder / "config.json", {**read_json(folder / "config.json"), **change})
    assert main(["migrate", str(folder), "--out", str(tmp_path / "out")]) == 1
    assert words in capsys.readouterr().err and os.listdir(tmp_path) == ["in"]


def test_task_is_only_a_check_and_only_a_reader_reads(stock, tmp_path, capsys):
    folder = stock["BertForSequenceClassification"][2]
    assert main(["migrate", f"{folder} in", "--out", str(tmp_path / "out"), "--task", "qa"]) == 1
    assert "is classification, not qa" in capsys.readouterr().err
    for name, words in {folder.name: "classification model", "UIE": "README", "GPTForCausalLM": "README"}.items():
        with pytest.raises(CourseError, match=words):
            course_utils.load_reader(stock[name][2])
    assert main(["migrate", str(folder), "--out", str(tmp_path / "again")]) == 1
    assert "already a MindSpore model" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["trained", "migrated"])
def test_a_reader_of_either_kind_is_a_base_to_train_from(readers, tmp_path, kind):
    base = readers[kind == "migrated"]
    flags = ["--limit", "8", "--window", "64", "--epochs", "1"]
    assert main(["train", "sample:train", "--base", str(base), "--out", str(tmp_path / "out"), *flags]) == 0
    name = "encoder.layers.0.self_attn.q_proj.weight"
    started_from = weights.open_reader(tmp_path / "out").untrained().arrays[name]
    np.testing.assert_array_equal(started_from, weights.load_checkpoint(readers[0]).arrays[name])


def test_a_reader_from_paddlenlp_slides_its_window_on_both_sides(stock):
    folder = stock["ErnieForQuestionAnswering"][2]
    before, after = course_utils.load_reader(f"{folder} in", "paddle"), course_utils.load_reader(folder)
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
