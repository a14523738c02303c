import json

import numpy as np
import pytest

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
    assert_found(kit.migrate.compare(model, cell, inputs), "bert.encoder.layers.0.self_attn.dropout", "0.9")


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
    assert_found(kit.migrate.compare(model, cell, x, training), "square.bias", "Paddle may be the wrong one")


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
