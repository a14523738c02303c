"""ONNX Runtime gives Paddle's answers, from a model that is made once."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as st_numpy

from course_utils import data, engine, load_reader, qa, weights
from course_utils.engine import cache, preparing, quantize
from course_utils.errors import CourseError
from course_utils.files import read_json, write_json
from course_utils.weights.pretrained import write_pretrained

pytestmark = pytest.mark.usefixtures("frameworks")
TEXT, QUESTION = "大运河连接北京和杭州。", "大运河连接哪里？"


def random_model(tiny_checkpoint, **settings):
    config, rng = replace(tiny_checkpoint.config, **settings), np.random.default_rng(0)
    arrays = {
        name: rng.normal("norm" in name and name.endswith("weight"), 0.05, shape).astype(np.float32)
        for name, shape in config.shapes().items()
    }
    return replace(tiny_checkpoint, config=config, arrays=arrays).with_head()


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Saves a checkpoint as a trained reader. The cache is empty."""
    monkeypatch.setenv("COURSE_HOME", str(tmp_path / "缓存 home"))

    def write(checkpoint, name="读 者"):
        base = tmp_path / f"{name} base"
        base.mkdir()
        write_pretrained(checkpoint, base)
        head = {name: array for name, array in checkpoint.arrays.items() if name.startswith("classifier")}
        layers = checkpoint.config.num_hidden_layers
        weights.SavedReader(weights.Base.at(base), layers, qa.Reading(64), head).save(tmp_path / name)
        return tmp_path / name

    return write


@pytest.fixture
def folder(save, tiny_checkpoint):
    return save(tiny_checkpoint.with_head())


@pytest.mark.parametrize(
    "settings",
    [{}, {"hidden_act": "relu", "layer_norm_eps": 1e-3}, {"model_type": "ernie", "layer_norm_eps": 1e-3},
     {"model_type": "ernie", "use_task_id": True, "task_id": 1}],
)  # fmt: skip
def test_the_exported_graph_is_standard_onnx_and_computes_what_paddle_does(tiny_checkpoint, settings, capfd):
    import onnx

    from course_utils import with_paddle
    from course_utils.engine.export import export_graph

    checkpoint = random_model(tiny_checkpoint, **settings)
    model = export_graph(checkpoint).to_onnx()
    assert not capfd.readouterr().err
    onnx.checker.check_model(model)
    ids = np.array([[2, 9, 17, 3, 11, 30, 3], [2, 40, 3, 21, 3, 0, 0]], np.int64)
    found = engine.open_session(model.SerializeToString()).run(None, {"input_ids": ids, "token_type_ids": ids % 2})
    expected = with_paddle.logits_function(with_paddle.build_model(checkpoint))(ids, ids % 2)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_outlying_channels_cost_8_bits_little(tiny_checkpoint, monkeypatch):
    from course_utils.engine.export import export_graph

    checkpoint = random_model(tiny_checkpoint, hidden_size=256, intermediate_size=256, num_hidden_layers=1)
    checkpoint.arrays["encoder.layers.0.norm1.weight"][:2] = 60
    checkpoint.arrays["encoder.layers.0.norm2.weight"][:2] = 0
    checkpoint.arrays["encoder.layers.0.linear1.weight"][:2] /= 60
    exact, windows = (
        export_graph(checkpoint),
        preparing.sample_windows(checkpoint, qa.Reading(match_types=False), "dev"),
    )
    smoothed = quantize.disagreement(exact, quantize.quantize(exact, windows), windows)
    monkeypatch.setattr(quantize, "SMOOTHING", 0.0)
    assert 0 < 3 * smoothed < quantize.disagreement(exact, quantize.quantize(exact, windows), windows)


@given(st_numpy.arrays(np.float32, st_numpy.array_shapes(min_dims=2, max_dims=2), elements=st.floats(-8, 8, width=32)))
def test_rounded_weights_are_close_and_no_pair_of_products_overflows_16_bits(weight):
    integers, scale = quantize.round_weight(weight)
    assert np.all(np.abs(integers * scale - weight) <= 0.501 * scale)
    for row in range(0, len(weight), 2):
        assert 255 * np.abs(integers[row : row + 2].astype(int).sum(axis=0)).max() < 2**15


def test_this_processor_multiplies_the_largest_inputs_and_weights_exactly():
    """Without VNNI this fails if ONNX Runtime adds other pairs of products than `round_weight` expects."""
    from onnx import TensorProto

    from course_utils.engine.graph import Graph

    integers, _ = quantize.round_weight(np.random.default_rng(0).uniform(-1, 1, (768, 64)) ** 9)
    graph = Graph()
    x = graph.add("Cast", "input_ids", to=TensorProto.UINT8)
    product = graph.add("MatMulInteger", x, graph.constant(integers, np.int8))
    largest = np.full((8, 768), 255, np.int64)
    np.testing.assert_array_equal(graph.watch([product])(largest, largest)[product], largest @ integers)


@pytest.mark.parametrize(("limit", "precision"), [(preparing.MOST_DISAGREEMENT, "int8"), (0.0, "float32")])
def test_a_reader_is_quantized_only_if_its_answers_stay(save, tiny_checkpoint, monkeypatch, limit, precision):
    monkeypatch.setattr(preparing, "MOST_DISAGREEMENT", limit)
    folder = save(random_model(tiny_checkpoint, hidden_size=256, intermediate_size=256, num_hidden_layers=1))
    reader, examples = load_reader(folder), data.load_examples("sample:dev")[:6]
    assert read_json(cache.entry_of(folder) / cache.SETTINGS)["precision"] == precision
    assert reader.answer_all(examples) == [reader.ask(example.context, example.question) for example in examples]


def test_all_three_engines_give_one_answer(folder):
    answers = [load_reader(folder, name).ask(TEXT, QUESTION) for name in ("onnx", "paddle", "mindspore")]
    assert len({answer.text for answer in answers}) == 1
    assert np.ptp([answer.score for answer in answers]) < 1e-5


def test_the_model_is_made_once_and_again_when_the_reader_changes(folder, monkeypatch):
    made, make = [], preparing._fastest_faithful_graph
    monkeypatch.setattr(preparing, "_fastest_faithful_graph", lambda *model: made.append(1) or make(*model))
    with ThreadPoolExecutor(1) as pool:  # another thread has a second process make it, which finds it made
        other = pool.submit(load_reader, folder)
        assert load_reader(folder).reading.length == other.result().reading.length == 64
    assert load_reader(folder).reading.length == 64 and len(made) == 1

    card = read_json(folder / "reader.json")
    write_json(folder / "reader.json", {**card, "reading": {**card["reading"], "length": 48}})
    assert load_reader(folder).reading.length == 48 and len(made) == 2
    assert list(cache.entry_of(folder).parent.iterdir()) == [cache.entry_of(folder)]


def test_what_a_kill_or_a_power_cut_left_is_replaced(folder):
    expected, entry = load_reader(folder).ask(TEXT, QUESTION), cache.entry_of(folder)
    (entry.parent / ".partial-1" / entry.name).mkdir(parents=True)
    (entry / cache.MODEL).write_bytes((entry / cache.MODEL).read_bytes()[:999])
    assert load_reader(folder).ask(TEXT, QUESTION) == expected
    assert list(entry.parent.iterdir()) == [entry]


def test_a_model_that_cannot_be_exported_runs_in_paddle(save, tiny_checkpoint, capsys):
    folder = save(random_model(tiny_checkpoint, hidden_act="mish"))
    assert load_reader(folder).ask(TEXT, QUESTION) == load_reader(folder, "paddle").ask(TEXT, QUESTION)
    assert "mish can't be exported to ONNX. The reader runs in Paddle" in capsys.readouterr().err
    with pytest.raises(CourseError, match="mish"):
        load_reader(folder, "onnx")


def test_without_a_cache_to_write_to_it_runs_in_paddle(folder, monkeypatch, capsys):
    monkeypatch.setenv("COURSE_HOME", str(folder / "reader.json"))
    assert load_reader(folder).ask(TEXT, QUESTION).text
    assert "runs in Paddle" in capsys.readouterr().err


def test_a_fresh_process_loads_no_framework_and_passes_a_mistake_on(folder, tmp_path):
    (tmp_path / "notes.txt").write_text(TEXT, encoding="utf-8")
    commands = [
        ["ask", str(tmp_path / "notes.txt"), QUESTION, "--json", "--reader", str(at)] for at in (folder, tmp_path)
    ]
    script = (
        f"import sys; from course_utils.cli import main; codes = list(map(main, {commands!a}))\n"
        "assert codes == [0, 1] and not {'paddle', 'mindspore', 'onnx'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-X", "utf8", "-c", script], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["answer"] == load_reader(folder, "paddle").ask(TEXT, QUESTION).text
    lines = [line for line in done.stderr.splitlines() if "DXGI" not in line]  # wine has no graphics card to list
    assert len(lines) == 1 and "holds no weights" in lines[0]
