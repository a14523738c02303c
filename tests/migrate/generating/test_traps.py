"""What a trace can't see is ported all the same, guarded, or refused by file and line."""

import inspect
import re

import numpy as np
import pytest

from course_utils.errors import CourseError


def rows(batch, length):
    return np.random.default_rng(length).normal(size=(batch, length, 4)).astype("float32")


@pytest.fixture
def traps(beside):
    return beside("traps")


@pytest.fixture
def generate(frameworks):
    from course_utils.migrate.generating import generate

    return generate


def marked_lines(cls):
    lines, first = inspect.getsourcelines(cls)
    return {first + index for index, line in enumerate(lines) if "# refused" in line}


def refused_lines(generate, layer, examples):
    with pytest.raises(CourseError, match="@migrate.rule") as caught:
        generate(layer, examples)
    return set(map(int, re.findall(r"traps\.py:(\d+)", str(caught.value))))


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("TrainingBranch", "if self.training:"),
        ("SizeInArithmetic", "0.5 * x.shape[1]"),
        ("Checks", "return self.fc(x)"),
        ("HeldFunction", "tanh(exact_gelu("),
        ("InPlace", "y[:, 0] = x[:, 1]"),
        ("NoGradient", "ops.stop_gradient"),
        ("IdleDropout", "DownscaleDropout(0.3)"),
        ("Shared", "model.other.weight = model.fc.weight"),
        ("Inherited", "class Doubled(nn.Dense)"),
        ("Unused", "return self.fc(x)"),
        ("RolledBack", "roll(self.fc(x), -self.shift, 1)"),
        ("UsualGradient", "x * ops.sigmoid(x)"),
        ("OwnGradient", "return with_slope("),
        ("StraightThrough", "return with_slope("),
        ("Average", "ops.assign(self.mean, "),
        ("ReplacedAverage", "ops.assign(self.mean, "),
        ("ReadBeforeUpdate", "ops.assign(self.mean, "),
        ("SpectralNorms", "ops.assign(self.weight_u, "),
        ("Composite", "ops.softplus("),
        ("Views", ".reshape(x.shape)"),
        ("WholeSteps", "ops.dropout(ops.ones("),
        ("Decoding", "steps = []\n        for index in range(3):\n            out, state = self.cell(x[:, index], "),
        ("FirstOfList", "parts.append("),
        ("OwnShapes", '(2 * span - 1, width), "normal")\n        self.mixer = parameter(mixer_shape'),
        ("NestedShapes", "Table(span, width, mixer_shape)"),
        ("NormedWeights", "self.weight_g"),
        ("HalfNorms", '"norms.0.beta"'),
        ("ActivationInNorm", "ops.relu("),
        ("DottedNames", "self.head_1 = "),
        ("BiasBeforeNorm", "nn.BatchNorm1d("),
    ],
)
def test_a_trap_is_ported_for_any_size(traps, ported, name, written):
    generated, _cell = ported(getattr(traps, name)(), [(rows(2, 3),)], (rows(3, 7),))
    assert written in generated.source
    assert not generated.guards


@pytest.mark.parametrize("name", ["OverTime", "FloatOfSize", "BranchOnSize"])
def test_what_depends_on_a_size_is_guarded_or_else_refused(traps, ported, generate, name):
    import mindspore as ms

    cls = getattr(traps, name)
    generated, cell = ported(cls(), [(rows(2, 3),)], (rows(5, 3),))
    place = f"traps.py:{min(marked_lines(cls))}"
    assert place in generated.guards[0]
    with pytest.raises(ValueError, match=place):
        cell(ms.Tensor(rows(2, 7)))
    assert refused_lines(generate, cls(), [(rows(2, 3),), (rows(2, 7),)]) == marked_lines(cls)


@pytest.mark.parametrize(
    "name",
    [
        "Escapes",
        "Stranger",
        "ThroughView",
        "ClippedGradient",
        "Counter",
        "AverageInEvalMode",
        "Dice",
        "WeightNorm",
    ],
)
def test_every_place_that_can_not_be_ported_is_named_at_once(traps, generate, name):
    cls = getattr(traps, name)
    layer = cls()
    before = {key: tensor.numpy() for key, tensor in layer.state_dict().items()}
    assert refused_lines(generate, layer, [(rows(2, 3),)]) == marked_lines(cls)
    assert all((tensor.numpy() == before[key]).all() for key, tensor in layer.state_dict().items())


@pytest.mark.parametrize(
    "name", ["Shortcut", "SingleRow", *(pytest.param(n, marks=pytest.mark.coverage) for n in ("Halved", "Dropped"))]
)
def test_size_one_is_let_through_only_if_it_is_proved_right(traps, tmp_path, name):
    import mindspore as ms
    import paddle

    from course_utils import migrate
    from course_utils.with_mindspore import exported

    layer, ids = getattr(traps, name)(), np.array([[3, 5]] if name == "SingleRow" else [[3], [5]])
    migrate.port(layer, [(np.arange(2, 8).reshape(2, 3),)], tmp_path / "out")
    cell = exported.load_cell(tmp_path / "out")
    if name in ("Shortcut", "SingleRow"):
        expected = layer(paddle.to_tensor(ids)).numpy()
        for model in (cell, exported.load_mindir(tmp_path / "out")):
            np.testing.assert_allclose(model(ms.Tensor(ids)).asnumpy(), expected, atol=1e-5)
    else:
        with pytest.raises(ValueError, match="not ported"):
            cell(ms.Tensor(ids))


@pytest.mark.parametrize(("factor", "passes"), [(1, True), (2, False)])
def test_masked_scores_hide_no_difference_in_the_others(traps, factor, passes):
    from mindspore import nn, ops

    from course_utils import migrate

    class Port(nn.Cell):
        def construct(self, x):
            return factor * x - 1e12 * ops.tril(ops.ones_like(x))

    assert migrate.compare(traps.Masked(), Port(), rows(2, 3)).passed == passes


@pytest.mark.parametrize("name", ["ReplacedAverage", "SpectralNorms"])
def test_buffers_follow_paddles_over_compiled_steps_and_the_proof_leaves_them_alone(traps, ported, name):
    import mindspore as ms
    import paddle

    layer = getattr(traps, name)()
    before = {key: tensor.numpy() for key, tensor in layer.state_dict().items()}
    _generated, cell = ported(layer, [(rows(2, 3),)], (rows(3, 7),))
    assert all((tensor.numpy() == before[key]).all() for key, tensor in layer.state_dict().items())

    @ms.jit
    def compiled(x):
        return cell(x)

    layer.train()
    cell.set_train()
    for x in rows(6, 3).reshape(3, 2, 3, 4):
        np.testing.assert_allclose(compiled(ms.Tensor(x)).asnumpy(), layer(paddle.to_tensor(x)).numpy(), atol=1e-5)


def test_a_port_that_never_updates_a_buffer_fails_though_one_run_looks_the_same(traps):
    import mindspore as ms

    from course_utils import migrate

    class Late(traps.Average):
        def forward(self, x):
            centred = self.fc(x - self.mean)
            if self.training:
                self.mean.set_value(x.mean([0, 1]))
            return centred

    class Port(ms.nn.Cell):
        def __init__(self):
            super().__init__()
            self.fc = ms.nn.Dense(4, 4)
            self.mean = ms.Parameter(ms.ops.zeros(4), requires_grad=False)

        def construct(self, x):
            return self.fc(x - self.mean)

    layer, cell = Late(), Port()
    layer.eval()
    migrate.copy_weights(layer, cell)
    failure = migrate.compare(layer, cell, rows(2, 3)).first_failure
    assert (failure.stage, failure.name) == ("train mode", "mean")


def test_a_branch_on_the_number_of_axes_refuses_what_was_not_traced(traps, ported):
    import mindspore as ms

    x = rows(3, 3)
    _generated, cell = ported(traps.BranchOnRank(), [(x, x[..., 0])], (x, x[..., 1]))
    with pytest.raises(ValueError, match="mask this many axes"):
        cell(ms.Tensor(x), ms.Tensor(x[..., :1]))  # which would broadcast to a wrong result
    ported(traps.BranchOnRank(), [(x, x[..., 0]), (x, x)], (x, x[..., 1]), (x, x[..., :1]))


def test_optional_arguments_work_as_in_the_examples_and_in_no_other_way(traps, ported):
    import mindspore as ms

    x, other = rows(2, 3), rows(3, 7)
    generated, cell = ported(traps.Optional(), [(x,), (x, None, x)], (other,), (other, None, other))
    assert generated.inputs == ("x", "scale", "shift")
    assert "No example passes scale," in generated.notes[0]
    with pytest.raises(ValueError, match="not ported"):
        cell(ms.Tensor(x), ms.Tensor(x))
    _generated, cell = ported(traps.Optional(), [(x,), (x, x, x)], (other, other, other))
    with pytest.raises(ValueError, match="not ported"):
        cell(ms.Tensor(x), ms.Tensor(x))


def test_an_argument_that_was_filled_in_still_counts_as_left_out(traps, ported):
    x, other = rows(2, 3), rows(3, 7)
    ported(traps.FilledIn(), [(x,), (x, x)], (other,), (other, other))


def test_two_optional_arguments_are_handed_on_in_one_call_and_compile(traps, ported):
    import mindspore as ms

    x = rows(2, 3)
    examples = [(x,), (x, x), (x, None, x), (x, x, x)]
    generated, cell = ported(traps.HandedOn(), examples, *examples)
    assert generated.source.count("self.inner(") == 1
    assert "elif " in generated.source

    @ms.jit
    def compiled(x):
        return cell(x)

    np.testing.assert_allclose(compiled(ms.Tensor(x)).asnumpy(), cell(ms.Tensor(x)).asnumpy(), atol=1e-6)


def test_a_variable_that_passes_from_one_if_to_another_compiles(traps, ported):
    import mindspore as ms

    x = rows(2, 3)
    _generated, cell = ported(traps.Paired(), [(x,), (x, x)], (x,), (x, x))

    @ms.jit
    def compiled(x):
        return cell(x), cell(x, x)

    for ours, eager in zip(compiled(ms.Tensor(x)), (cell(ms.Tensor(x)), cell(ms.Tensor(x), ms.Tensor(x)))):
        np.testing.assert_allclose(ours.asnumpy(), eager.asnumpy(), atol=1e-6)


def test_a_product_broadcasts_even_if_one_example_has_a_single_row(traps, ported):
    ported(traps.Broadcast(), [(rows(1, 3),), (rows(2, 3),)], (rows(3, 7),))


def test_the_model_and_paddle_are_left_as_they_were(traps, generate):
    import paddle

    layer = paddle.nn.Sequential(traps.HeldFunction(), paddle.nn.BatchNorm1D(3))
    layer[0].eval()

    def state():
        functions = paddle.concat, paddle.Tensor.reshape, paddle.nn.Layer.__call__, layer[0].activation
        return functions, [part.training for part in layer.sublayers()], layer[1]._mean.tolist(), set(vars(traps))

    before = state()
    generate(layer, [(rows(2, 3),)])
    assert state() == before


def test_a_rule_of_the_users_own_ports_a_function_or_a_layer(traps, ported, monkeypatch):
    import paddle

    from course_utils import migrate
    from course_utils.migrate.generating.rules import RULES

    class Own(traps.Base):
        def __init__(self):
            super().__init__()
            self.shrink = paddle.nn.Tanhshrink()

        def forward(self, x):
            return self.shrink(self.fc(x)) + x.sinc()

    for target in (paddle.sinc, paddle.nn.Tanhshrink):
        monkeypatch.setitem(RULES, target, None)  # so that it is taken out again
    helper = "def sinc(x: Tensor) -> Tensor:\n    return ops.sin(np.pi * x) / (np.pi * x)"
    migrate.rule(paddle.sinc, helper)(lambda x: f"sinc({x})")
    migrate.rule(paddle.nn.Tanhshrink)(lambda layer: "nn.Tanhshrink()")
    generated, _cell = ported(Own(), [(rows(2, 3),)], (rows(3, 7),))
    assert "self.shrink = nn.Tanhshrink()" in generated.source


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ([], "list of tuples"),
        ([rows(2, 3)], "list of tuples"),
        ([("text",)], "holds a str"),
        ([(rows(2, 3)[..., :3],)], "raised"),
    ],
)
def test_bad_examples_get_a_clear_error(traps, generate, examples, message):
    with pytest.raises(CourseError, match=message):
        generate(traps.TrainingBranch(), examples)
