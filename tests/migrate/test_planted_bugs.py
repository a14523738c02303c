import json

import numpy as np
import pytest

from course_utils.errors import CourseError

LABELS = np.array([0, 2, 1, 1, 0])


def assert_found(report, name, *words):
    """The report blames this layer first, and no other at all."""
    failure = report.first_failure
    assert not report.passed and failure.name == name, repr(report)
    assert all(word in failure.cause for word in words), failure
    assert {check.name for check in report.stage("layer") if not check.ok} <= {name}, repr(report)


def test_a_square_weight_that_is_not_transposed(kit, mlp):
    model, cell, x = mlp()
    cell.square.weight.set_data(kit.ms.Tensor(model.square.weight.numpy()))
    assert_found(kit.migrate.compare(model, cell, x), "square", "not transposed")


def test_tanh_gelu(kit, mlp):
    assert_found(kit.migrate.compare(*mlp(act=kit.nn.GELU())), "act", "exact in Paddle and tanh in MindSpore")


def test_tanh_gelu_where_paddle_calls_a_function(kit, bert):
    model, cell, inputs = bert()
    cell.bert.encoder.layers[1].activation = kit.nn.GELU()
    assert_found(kit.migrate.compare(model, cell, inputs), "bert.encoder.layers.1", "linear2", "tanh in MindSpore")


def test_a_wrong_epsilon_even_where_the_numbers_hide_it(kit, bert):
    model, cell, inputs = bert()
    cell.bert.encoder.layers[0].norm2 = kit.nn.LayerNorm((32,))
    kit.migrate.copy_weights(model, cell)
    report = kit.migrate.compare(model, cell, inputs)
    assert_found(report, "bert.encoder.layers.0.norm2", "epsilon is 1e-12 in Paddle and 1e-07")
    assert all(check.ok for check in report.stage("output"))


def test_dropout_given_as_the_share_to_keep(kit, mlp):
    assert_found(kit.migrate.compare(*mlp(drop=kit.nn.Dropout(0.1))), "drop", "0.1 in Paddle and 0.9", "p=0.1")


def test_the_same_where_paddle_has_no_dropout_layer(kit, bert):
    model, cell, inputs = bert(dropout=0.1)
    cell.bert.encoder.layers[0].self_attn.dropout = kit.nn.Dropout(0.1)
    assert_found(
        kit.migrate.compare(model, cell, inputs), "bert.encoder.layers.0.self_attn", "0.1 in Paddle and 0.9", "p=0.1"
    )


def test_a_cell_in_train_mode(kit, mlp, cnn):
    for (model, cell, x), name in ((mlp(), "drop"), (cnn(), "norm")):
        assert_found(kit.migrate.compare(model, cell.set_train(), x), name, "eval in Paddle and train in MindSpore")


def test_a_paddle_model_left_in_train_mode(kit, mlp):
    model, cell, x = mlp()
    model.train()
    assert_found(kit.migrate.compare(model, cell, x), "drop", "train in Paddle and eval in MindSpore")


def test_a_dropout_function_that_ignores_the_mode(kit):
    class Port(kit.nn.Cell):
        def construct(self, x):
            return kit.ms.ops.dropout(x, 0.5)

    report = kit.migrate.compare(kit.pnn.Sequential(kit.pnn.Identity()), Port(), kit.rng.normal(size=(4, 8)))
    assert_found(report, "(model)", "Only MindSpore applies dropout", "0.5")


def test_same_padding(kit, cnn):
    report = kit.migrate.compare(*cnn(conv=kit.nn.Conv2d(2, 4, 3, has_bias=True)))
    assert_found(report, "conv", "padding is 0 in Paddle and same in MindSpore", "(5, 4, 8, 8)")


def test_the_default_stride_of_pooling(kit, cnn):
    assert_found(kit.migrate.compare(*cnn(pool=kit.nn.MaxPool2d(2))), "pool", "stride is 2 in Paddle and 1")


def test_a_flipped_momentum(kit, cnn):
    assert_found(kit.migrate.compare(*cnn(norm=kit.nn.BatchNorm2d(4, momentum=0.1))), "norm", "0.9 in Paddle and 0.1")


def test_a_missing_bias(kit, cnn):
    report = kit.migrate.compare(*cnn(strict=False, conv=kit.nn.Conv2d(2, 4, 3, pad_mode="valid")))
    assert_found(report, "conv", "conv.bias", "has_bias=True")


def test_a_missing_attention_mask(kit, bert):
    model, cell, inputs = bert()
    attention = cell.bert.encoder.layers[1].self_attn
    attention.register_forward_pre_hook(lambda cell, args: (*args[:3], args[3] * 0))
    assert_found(kit.migrate.compare(model, cell, inputs), "bert.encoder.layers.1.self_attn", "mask is missing")


def test_a_weight_left_out(kit, cnn):
    model, cell, x = cnn()
    cell.norm.moving_mean.set_data(kit.ms.ops.zeros(4))
    assert_found(kit.migrate.compare(model, cell, x), "norm", "norm._mean was not copied")


def test_a_layer_left_out(kit, mlp):
    assert_found(kit.migrate.compare(*mlp(strict=False, norm=None)), "(model)", "Only Paddle has norm.weight")


def test_another_activation(kit, mlp):
    assert_found(kit.migrate.compare(*mlp(act=kit.nn.ReLU())), "act", "GELU in Paddle and ReLU")


def test_adamw_without_bias_correction(kit, mlp):
    training = kit.training(LABELS, lambda parameters: kit.nn.AdamWeightDecay(parameters, 1e-2, eps=1e-8))
    failure = kit.migrate.compare(*mlp(), training).first_failure
    assert failure.stage == "step" and failure.name.startswith("1: ") and "bias correction" in failure.cause


def test_a_summed_loss(kit, mlp):
    training = kit.migrate.Training(LABELS, kit.pnn.CrossEntropyLoss(), kit.nn.CrossEntropyLoss(reduction="sum"))
    assert kit.migrate.compare(*mlp(), training).first_failure.stage == "loss"


def test_a_stopped_gradient(kit, mlp):
    class Stopped(kit.nn.GELU):
        def construct(self, x):
            return kit.ms.ops.stop_gradient(super().construct(x))

    training = kit.migrate.Training(LABELS, kit.pnn.CrossEntropyLoss(), kit.nn.CrossEntropyLoss())
    report = kit.migrate.compare(*mlp(act=Stopped(approximate=False)), training)
    assert {(c.stage, c.name) for c in report.failures} == {("gradient", "first.weight"), ("gradient", "first.bias")}


def test_a_frozen_layernorm_first_on_one_side_and_then_on_both(kit, mlp):
    model, cell, x = mlp()
    training = kit.migrate.Training(LABELS, kit.pnn.CrossEntropyLoss(), kit.nn.CrossEntropyLoss())
    model.norm.weight.stop_gradient = True
    assert_found(kit.migrate.compare(model, cell, x, training), "norm.weight", "frozen in Paddle only")
    cell.norm.gamma.requires_grad = False
    assert kit.migrate.compare(model, cell, x, training).passed  # although Paddle's own gradient is wrong there
    assert model.norm.weight.stop_gradient


def test_a_padding_row_that_only_mindspore_trains(kit):
    model, cell = kit.scrambled(kit.pnn.Embedding(4, 3, padding_idx=0)), kit.nn.Embedding(4, 3, padding_idx=0)
    kit.migrate.copy_weights(model, cell)
    training = kit.migrate.Training(LABELS, kit.pnn.CrossEntropyLoss(), kit.nn.CrossEntropyLoss())
    report = kit.migrate.compare(model, cell, np.array([0, 1, 2, 3, 0]), training)
    assert_found(report, "weight", "padding_idx")


def test_a_mask_left_out_of_attention_that_the_user_wrote(kit):
    class Model(kit.pnn.Layer):
        def forward(self, x, mask):
            return kit.pnn.functional.softmax(x @ x.transpose([0, 2, 1]) + (mask[:, None] - 1) * 1e4) @ x

    class Port(kit.nn.Cell):
        def construct(self, x, mask):
            return kit.ms.ops.softmax(x @ x.transpose(0, 2, 1)) @ x

    inputs = (kit.rng.normal(size=(2, 3, 4)), np.float32([[1, 1, 1], [1, 1, 0]]))
    assert_found(kit.migrate.compare(Model(), Port(), inputs), "(model)", "mask is missing")


def test_relu_for_relu6_even_on_small_inputs(kit):
    def with_activation(activation):
        model = kit.layer(lambda self, x: kit.pnn.functional.relu6(self.fc(x)), fc=kit.pnn.Linear(4, 4))
        return kit.ported(model, kit.cell(lambda self, x: activation(self.fc(x)), fc=kit.nn.Dense(4, 4)), x)

    x = kit.rng.normal(size=(8, 4)) / 10
    assert_found(kit.migrate.compare(kit.pnn.ReLU6(), kit.nn.ReLU(), x), "(model)", "ReLU6 in Paddle", "larger values")
    assert_found(with_activation(kit.ms.ops.relu), "(model)", "larger values")
    assert with_activation(kit.ms.ops.relu6).passed


def test_the_padding_of_a_pool_and_whether_it_counts(kit):
    pnn, nn, x = kit.pnn, kit.nn, kit.rng.normal(size=(2, 2, 8, 8))
    report = kit.migrate.compare(pnn.MaxPool2D(3, 2, 1), nn.MaxPool2d(3, 2, "same"), x)
    assert_found(report, "(model)", "padding is 1 in Paddle and same")
    report = kit.migrate.compare(pnn.AvgPool2D(3, 2, 1), nn.AvgPool2d(3, 2, "pad", 1), x)
    assert_found(report, "(model)", "count_include_pad is False in Paddle and True", "exclusive")
    assert "padding is" not in report.first_failure.cause
    report = kit.migrate.compare(pnn.MaxPool1D(3, 2), nn.MaxPool1d(3, 2, "pad", 1), x[0])
    assert_found(report, "(model)", "padding is 0 in Paddle and 1")


@pytest.mark.parametrize("shape", [(3, 3, 4), (2, 3, 4)])
def test_an_lstm_that_takes_the_batch_for_time(kit, shape):
    report = kit.ported(kit.pnn.LSTM(4, 5), kit.nn.LSTM(4, 5), kit.rng.normal(size=shape))
    assert_found(report, "(model)", "(batch, time) in Paddle and (time, batch)", "batch_first")


def test_a_dictionary_of_outputs_under_swapped_keys(kit):
    model = kit.layer(lambda self, x: {"start": x, "end": -x})
    assert kit.migrate.compare(model, kit.cell(lambda self, x: {"end": -x, "start": x}), np.ones(2)).passed
    assert not kit.migrate.compare(model, kit.cell(lambda self, x: {"end": x, "start": -x}), np.ones(2)).passed


def test_inputs_that_paddle_itself_refuses_get_a_clear_error(kit, mlp):
    model, cell, x = mlp()
    with pytest.raises(CourseError, match="Paddle's own model fails on these inputs"):
        kit.migrate.compare(model, cell, x[:, :3])


def test_a_cell_that_crashes_is_located(kit, mlp):
    report = kit.migrate.compare(*mlp(strict=False, square=kit.nn.Dense(7, 8)))
    assert_found(report, "square", "needs the shape (8, 8)", "MindSpore raised")


def test_nan_never_passes_and_the_report_is_still_valid_json(kit, mlp):
    model, cell, x = mlp()
    report = kit.migrate.compare(model, cell, x * np.nan)
    assert not report.passed
    assert not kit.migrate.Report.from_json(json.loads(json.dumps(report.as_json(), allow_nan=False))).passed


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg")
def test_the_table_and_the_plot_name_the_first_failure(kit, mlp):
    import matplotlib.pyplot as plt

    plt.switch_backend("Agg")
    report = kit.migrate.compare(*mlp(act=kit.nn.GELU()))
    report.plot()
    assert plt.gca().get_title() == "First difference: layer act"
    plt.close()
    assert ">act<" in report._repr_html_() and "DIFFERS" in report._repr_html_()
    assert len(report.table(everything=True).text.splitlines()) == 1 + len(report.checks)
