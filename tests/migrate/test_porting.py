"""`course migrate FILE.py:FUNCTION`, ports written by hand, and what the proof lets through."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest

from course_utils.cli import main, migration
from course_utils.errors import CourseError
from course_utils.files import read_json

LAYERS = """
import paddle

class Net(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.linear, self.dropout = paddle.nn.Linear(4, 3), paddle.nn.Dropout(0.25)

    def forward(self, x):  # (批, 步, 4)
        return self.dropout(paddle.nn.functional.relu(self.linear(x))).sum(1) / x.shape[1]
"""
PROJECT = """
import argparse
import paddle
import numpy as np
from my_layers import Net

argparse.ArgumentParser().parse_args()

def 模型():
    return Net(), [(np.zeros((1, 5, 4)),)]

def broken():
    return {}["名字"]

def alone():
    return Net()

def swapped():
    return [(np.zeros((1, 5, 4)),)], Net()

def misfit():
    return Net(), [(np.zeros((1, 5, 7)),)]

def leaves():
    raise SystemExit(0)
"""
PORT = """# coding: gbk
from mindspore import nn, ops

class Net(nn.Cell):  # 手写
    def __init__(self):
        super().__init__()
        self.dense, self.dropout = nn.Dense(4, 3), nn.Dropout(p=0.25)

    def construct(self, x):
        return self.dropout(ops.relu(self.dense(x))).sum(1) / x.shape[1]

def build():
    return Net()
"""
RESULT = "return self.dropout(ops.relu(self.dense(x))).sum(1) / x.shape[1]"


@pytest.fixture
def project(frameworks, tmp_path, monkeypatch):
    """A user's folder, with the file saved as Notepad on a Chinese Windows would."""
    folder = tmp_path / "我的 项目"
    folder.mkdir()
    (folder / "my_layers.py").write_text(LAYERS, encoding="utf-8")
    (folder / "导出.py").write_bytes(PROJECT.replace("\n", "\r\n").encode("gbk"))
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield folder
    sys.modules.pop("my_layers", None)


@pytest.fixture
def by_hand(kit, tmp_path):
    """Port `Net` with PORT, in which `old` is replaced by `new`."""
    namespace = {"__name__": "my_layers"}
    exec(LAYERS, namespace)
    layer = namespace["Net"]()

    def port(old="", new="", **options):
        (tmp_path / "port.py").write_bytes(PORT.replace(old, new).encode("gbk"))
        options = {"by_hand": tmp_path / "port.py", "rename": {"linear": "dense"}, **options}
        try:
            return kit.migrate.port(layer, [(kit.rng.normal(size=(2, 5, 4)),)], tmp_path / "结果 1", **options)
        except BaseException:
            assert os.listdir(tmp_path) == ["port.py"]
            raise
        finally:
            assert layer.training and layer.dropout.training

    return port


def test_one_example_of_zeros_gives_a_port_for_every_size(kit, project, capsys):
    from course_utils.with_mindspore import exported

    out = project / "结果"
    assert main(["migrate", f"{project / '导出.py'}:模型", "--out", str(out)]) == 0
    printed = capsys.readouterr().out
    assert "There was one example" in printed and "1×5×4" in printed and "2×8×4" in printed
    cell, x = exported.load_cell(out), kit.rng.normal(size=(7, 2, 4)).astype(np.float32)
    expected = np.maximum(x @ cell.linear.weight.asnumpy().T + cell.linear.bias.asnumpy(), 0).mean(1)
    for model in (cell, exported.load_mindir(out)):
        np.testing.assert_allclose(model(kit.ms.Tensor(x)).asnumpy(), expected, atol=1e-5)
    assert main(["verify", str(out), "--mindir"]) == 0 and not (out / "__pycache__").exists()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        (":broken", "导出.py:13 failed with KeyError: '名字'"),
        (":leaves", "failed with SystemExit"),
        (":alone", "alone() returned Net. It must return"),
        (":swapped", "returned list, Net"),
        (":misfit", "Paddle can't run example 1"),
        (":absent", "has no function absent. It defines: 模型, broken"),
        ("", "Name the function"),
        ("x.py:f", "There is no file"),
    ],
)
def test_a_function_that_does_not_give_a_model_is_explained(project, capsys, name, words):
    assert main(["migrate", f"{project / '导出.py'}{name}", "--out", str(project / "out")]) == 1
    assert words in capsys.readouterr().err and not (project / "out").exists()


def test_a_sibling_that_fails_to_import_is_named_by_line(project, capsys):
    (project / "my_layers.py").write_text("\ndef (", encoding="utf-8")
    assert main(["migrate", f"{project / '导出.py'}:模型", "--out", str(project / "out")]) == 1
    assert "my_layers.py:2 failed with SyntaxError" in capsys.readouterr().err


@pytest.mark.parametrize("file", [r"C:\用户\张 三\net.py", "D:net.PY", "a:b/net.py"])
def test_the_function_is_told_from_a_drive_letter(file):
    assert (
        migration.file_and_function(f"{file}:build") == migration.file_and_function(f"{file}：build") == (file, "build")
    )
    assert migration.file_and_function(r"C:\models\bert") is None


@pytest.mark.parametrize(
    ("examples", "words"),
    [([], "one or more"), ([("text",)], "holds a str"), ([{"y": [1.0]}], "names y"), ([([np.nan] * 4,)], "NaN")],
)
def test_examples_that_are_no_inputs_are_refused(kit, tmp_path, examples, words):
    with pytest.raises(CourseError, match=words):
        kit.migrate.port(kit.pnn.Linear(4, 2), examples, tmp_path / "out")
    assert not os.listdir(tmp_path)


def test_a_hand_written_port_is_saved_with_its_proof_in_several_files_if_it_is_large(by_hand, tmp_path, monkeypatch):
    monkeypatch.setattr("mindspore.train.serialization.TOTAL_SAVE", 0.01)  # in KB; a million by default
    monkeypatch.setenv("COURSE_LANG", "zh")
    steps = []
    report = by_hand(progress=steps.append)
    assert report.passed and report.stage("gradient") and report.stage("untraced") and report.stage("mindir")
    assert set(re.findall("[A-Za-z]+", " ".join(steps))) == {"MindIR"}
    assert "手写" in (tmp_path / "结果 1/model.py").read_text(encoding="utf-8")
    assert (tmp_path / "结果 1/model_variables/data_0").is_file()
    assert main(["verify", str(tmp_path / "结果 1"), "--mindir"]) == 0


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("/ x.shape[1]", "/ 5", "differ"),  # each of these is right on the example, in eval mode
        (".sum(1)", ".sum(1).reshape(2, 3)", "differ"),
        ("p=0.25", "p=0.5", "0.25"),
        ("self.dropout(", "(", "differ"),
        ("self.dense(x)", "ops.stop_gradient(self.dense(x))", "first at gradient"),
        ("def build():", "def load():\n    return Net()\n\ndef build():", "first at checkpoint"),
        ("import nn, ops", "import nn, ops\nfrom my_layers import SIZE", "imports my_layers"),
        ("def build", "def make", "must define"),
        ("return Net()", "return Net(1)", r"model.py:\d+ failed with TypeError"),
    ],
)
def test_a_wrong_port_is_never_written(by_hand, old, new, words):
    with pytest.raises(CourseError, match=words):
        by_hand(old, new)


def test_a_size_that_the_port_turns_down_is_a_stated_limit(by_hand, tmp_path):
    report = by_hand(RESULT, f"if x.shape[1] != 5:\n            raise ValueError('five steps')\n        {RESULT}")
    assert any("five steps" in note for note in report.notes)
    assert read_json(tmp_path / "结果 1/migration.json")["mindir"] == [[None, 5, 4]]


@pytest.mark.parametrize(("dynamic", "shapes"), [(1, [[None, 5, 4]]), (-1, None)])
def test_where_export_fails_the_graph_is_less_general_or_absent_and_the_readme_says_why(
    kit, by_hand, tmp_path, monkeypatch, dynamic, shapes
):
    def export(cell, x, export=kit.ms.export, **options):
        if sum(size in (None, -1) for size in x.shape) > dynamic:
            raise RuntimeError("no kernel for that")
        export(cell, x, **options)

    monkeypatch.setattr(kit.ms, "export", export)
    by_hand()
    assert read_json(tmp_path / "结果 1/migration.json")["mindir"] == shapes
    assert "no kernel for that" in (tmp_path / "结果 1/README.zh-CN.md").read_text(encoding="utf-8")
    assert main(["verify", str(tmp_path / "结果 1"), "--mindir"]) == (shapes is None)


@pytest.mark.parametrize("error", [OSError("No space left on device"), KeyboardInterrupt()])
def test_a_failure_while_writing_leaves_nothing(kit, by_hand, monkeypatch, error):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr(kit.ms, "export", fail)
    with pytest.raises((CourseError, KeyboardInterrupt)):
        by_hand()


def test_a_size_that_python_baked_in_never_gives_a_wrong_port(kit, tmp_path):
    from course_utils.with_mindspore import exported

    class Scaled(kit.pnn.Layer):
        def forward(self, x):
            return x.sum(1) / x.numpy().shape[1]

    try:
        kit.migrate.port(Scaled(), [(np.ones((2, 5)),)], tmp_path / "out")
        actual = exported.load_cell(tmp_path / "out")(kit.ms.ops.ones((2, 9))).asnumpy()
    except (CourseError, ValueError) as error:
        assert "test_porting.py" in str(error)
    else:
        np.testing.assert_allclose(actual, 1, atol=1e-6)


@pytest.mark.parametrize(
    ("shapes", "forward", "free"),
    [
        ([(3, 3, 8, 8)], lambda pnn: pnn.Conv2D(3, 2, 3), [[(0, 0)], [(0, 2)], [(0, 3)]]),
        ([(4, 4)], lambda pnn: pnn.Linear(4, 2), [[(0, 0)]]),
        (
            [(2, 6, 8), None, None, (2, 1, 6, 6)],
            lambda pnn: pnn.MultiHeadAttention(8, 2),
            [[(0, 0), (3, 0)], [(0, 1), (3, 2), (3, 3)]],
        ),
    ],
)
def test_the_axes_that_may_vary_are_found_by_trying(kit, shapes, forward, free):
    from course_utils.migrate import cases

    layer = forward(kit.pnn)
    (example,) = cases.given_cases(layer, [tuple(shape and np.zeros(shape) for shape in shapes)])
    untraced = cases.untraced_cases(layer, example)
    assert [list(axes) for axes in untraced.free] == free
    assert all(case.shapes() != example.shapes() and case.inputs[0].std() > 0.1 for case in untraced.cases)


def test_lengths_follow_the_axis_that_they_measure(kit):
    from course_utils.migrate import cases

    layer = kit.pnn.GRU(4, 3)
    (example,) = cases.given_cases(layer, [(np.ones((2, 15, 4)), None, np.array([15, 12]))])
    made = cases.untraced_cases(layer, example).cases
    assert {case.inputs[0].shape[1] for case in made} == {10, 15, 18}
    assert all(case.inputs[2].max() == case.inputs[0].shape[1] for case in made)


def test_arrays_in_a_list_or_a_dictionary_become_arguments_of_their_own(frameworks, tmp_path):
    import mindspore as ms
    import paddle

    from course_utils import migrate
    from course_utils.with_mindspore import exported

    class Net(paddle.nn.Layer):
        def __init__(self):
            super().__init__()
            self.linear = paddle.nn.Linear(4, 3)

        def forward(self, slots, data):
            return self.linear(slots[0] - 2 * slots[1]) * data["scale"] + data["im-shift"][:, :3]

    net, (a, b, c, d) = Net(), np.random.default_rng(0).normal(size=(4, 5, 4)).astype("float32")
    migrate.port(net, [([a[:2], b[:2]], {"scale": c[:2, :1], "im-shift": d[:2]})], tmp_path / "out")
    arrays = {"slots_0": a, "slots_1": b, "data_scale": c[:, :1], "data_im_shift": d}
    actual = exported.load_cell(tmp_path / "out")(**{name: ms.Tensor(array) for name, array in arrays.items()})
    a, b, c, d = map(paddle.to_tensor, arrays.values())
    np.testing.assert_allclose(actual.asnumpy(), net([a, b], {"scale": c, "im-shift": d}).numpy(), atol=1e-5)


def test_a_batch_norm_with_an_activation_gets_a_folder_from_inside_a_sequence(frameworks, tmp_path):
    from paddle import nn

    from course_utils import migrate

    net = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm(4, act="relu"), nn.Linear(4, 2))
    assert migrate.port(net, [(np.random.default_rng(0).normal(size=(5, 4)),)], tmp_path / "out").passed


def sampler():
    import paddle

    class Sampler(paddle.nn.Layer):
        def __init__(self):
            super().__init__()
            self.linear = paddle.nn.Linear(4, 3)

        def forward(self, x):
            mean = paddle.nn.functional.dropout(self.linear(x), 0.25)  # which is on unless it is told otherwise
            return mean + paddle.randn(mean.shape) * paddle.uniform(mean.shape, min=1.0, max=2.0)

    return Sampler()


def test_a_model_that_samples_in_eval_mode_is_proved_on_the_same_draws_and_still_samples(frameworks, tmp_path):
    import mindspore as ms

    from course_utils import migrate
    from course_utils.with_mindspore import exported

    report = migrate.port(sampler(), [(np.ones((2, 4)),)], tmp_path / "out")
    assert report.stage("gradient") and any("draws random numbers" in note for note in report.notes)
    assert exported.verify(tmp_path / "out").passed
    cell, x = exported.load_cell(tmp_path / "out"), ms.ops.ones((2, 4))
    assert not np.array_equal(cell(x).asnumpy(), cell(x).asnumpy())

    wrong = tmp_path / "wrong.py"
    wrong.write_text((tmp_path / "out" / "model.py").read_text("utf-8").replace("ops.randn(", "ops.rand("), "utf-8")
    with pytest.raises(CourseError, match="The models differ"):
        migrate.port(sampler(), [(np.ones((2, 4)),)], tmp_path / "other", by_hand=wrong)


def test_draws_that_can_not_be_made_alike_are_named_as_the_cause(frameworks, tmp_path):
    import paddle

    from course_utils import migrate

    class Noisy(paddle.nn.Layer):
        def forward(self, x):
            return x + paddle.randint(0, 9, x.shape).astype("float32")

    with pytest.raises(CourseError, match="another result each time"):
        migrate.port(Noisy(), [(np.ones((2, 4)),)], tmp_path / "out")


def test_the_fine_tuning_script_trains_the_named_output_as_train_mode_gives_it(frameworks, tmp_path):
    import paddle

    from course_utils import migrate

    class Heads(paddle.nn.Layer):
        def __init__(self):
            super().__init__()
            self.words = paddle.nn.Embedding(9, 4, padding_idx=0, sparse=True)
            self.coarse, self.fine = paddle.nn.Linear(4, 3), paddle.nn.Linear(4, 2)

        def forward(self, ids):
            features = self.words(ids).sum(1)
            scores = self.coarse(features) if not self.training else self.fine(features)
            return {"features": features, "logits": paddle.nn.functional.softmax(scores)}

    migrate.port(Heads(), [(np.arange(36).reshape(9, 4) % 9,)], tmp_path / "out")
    assert np.load(tmp_path / "out" / "example.npz")["labels"].max() == 1
    assert "applied softmax already" in (tmp_path / "out" / "finetune.py").read_text("utf-8")
    done = subprocess.run([sys.executable, tmp_path / "out" / "finetune.py"], cwd=tmp_path, capture_output=True)
    assert b"outputs[1] by cross-entropy" in done.stdout and (tmp_path / "finetuned.ckpt").is_file()
