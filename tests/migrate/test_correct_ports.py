from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

LABELS = np.array([0, 2, 1, 1, 0])


def assert_proven(report):
    assert report.passed, repr(report)
    assert {check.stage for check in report.checks} >= {
        "layer",
        "output",
        "large values",
        "train mode",
        "loss",
        "gradient",
        "step",
    }


def test_an_mlp_passes_with_the_adamw_that_mindspore_calls_experimental(kit, mlp):
    from mindspore.experimental.optim import AdamW

    training = kit.training(LABELS, lambda parameters: AdamW(parameters, 1e-2, weight_decay=0.0))
    report = kit.migrate.compare(*mlp(), training)
    assert_proven(report)
    assert [check.name for check in report.stage("layer")] == [
        "first",
        "act",
        "square",
        "norm",
        "drop",
        "head",
        "(model)",
    ]
    assert len(report.stage("gradient")) == 8 and len(report.stage("step")) == 6


@pytest.mark.parametrize("train", [False, True])
def test_a_cnn_with_batchnorm_passes_and_both_models_stay_as_they_were(kit, cnn, train):
    model, cell, images = cnn()
    if train:
        model.train()
        cell.set_train()

    def state():
        arrays = [p.numpy() for p in model.parameters()] + [p.asnumpy() for p in cell.get_parameters()]
        return [array.tolist() for array in arrays], model.norm.training, cell.norm.training, model.act.training

    before = state()
    assert_proven(kit.migrate.compare(model, cell, images, kit.training(LABELS)))
    assert state() == before


def recurrent(kit, kind, pass_lengths=True):
    class Model(kit.pnn.Layer):
        def __init__(self):
            super().__init__()
            self.table = kit.pnn.Embedding(20, 6)
            self.rnn = getattr(kit.pnn, kind)(6, 5, num_layers=2, direction="bidirect", dropout=0.2)
            self.conv, self.head = kit.pnn.Conv1D(10, 4, 3), kit.pnn.Linear(4, 3)
            self.scale = self.create_parameter([3])

        def forward(self, ids, lengths):
            states, _ = self.rnn(self.table(ids), sequence_length=lengths)
            return self.head(self.conv(states.transpose([0, 2, 1])).mean(2)) * self.scale

    class Port(kit.nn.Cell):
        def __init__(self):
            super().__init__()
            self.table = kit.nn.Embedding(20, 6)
            self.rnn = getattr(kit.nn, kind)(6, 5, num_layers=2, bidirectional=True, batch_first=True, dropout=0.2)
            self.conv, self.head = kit.nn.Conv1d(10, 4, 3, pad_mode="valid", has_bias=True), kit.nn.Dense(4, 3)
            self.scale = kit.ms.Parameter(np.zeros(3, np.float32))

        def construct(self, ids, lengths):
            states, _ = self.rnn(self.table(ids), seq_length=lengths if pass_lengths else None)
            return self.head(self.conv(states.transpose(0, 2, 1)).mean(2)) * self.scale

    model, cell = kit.scrambled(Model()), Port()
    assert len(kit.migrate.copy_weights(model, cell)) == 22
    return model, cell, (kit.rng.integers(20, size=(5, 4)), np.array([4, 2, 4, 3, 4]))


@pytest.mark.parametrize("kind", ["LSTM", "GRU"])
def test_a_bidirectional_network_with_conv1d_and_a_bare_parameter_passes(kit, kind):
    assert_proven(kit.migrate.compare(*recurrent(kit, kind), kit.training(LABELS)))


def test_the_same_bilstm_fails_once_it_reads_the_padding(kit):
    failure = kit.migrate.compare(*recurrent(kit, "LSTM", pass_lengths=False)).first_failure
    assert failure.name == "rnn" and "samples [1, 3]" in failure.cause


def test_bert_passes(kit, bert):
    report = kit.migrate.compare(*bert(), kit.training(LABELS[:2]))
    assert_proven(report)
    assert sum(check.difference is not None for check in report.stage("layer")) > 30


def test_two_models_in_train_mode_are_compared_without_their_dropout(kit, bert):
    model, cell, inputs = bert(dropout=0.1)
    model.train()
    assert kit.migrate.compare(model, cell.set_train(), inputs).passed
    assert model.dropout.training and cell.dropout.training


def test_a_port_with_other_names_a_fused_activation_and_no_dropout_passes_in_order_for_inference(kit):
    pnn, nn = kit.pnn, kit.nn
    model = kit.scrambled(pnn.Sequential(pnn.Linear(4, 4), pnn.ReLU(), pnn.Dropout(), pnn.Linear(4, 4)))
    cell = nn.SequentialCell(nn.Dense(4, 4, activation="relu"), nn.Dense(4, 4))
    kit.migrate.copy_weights(model, cell, in_order=True)
    assert kit.migrate.compare(model, cell, kit.rng.normal(size=(3, 4)), in_order=True, inference_only=True).passed


def test_each_kind_of_layer_is_copied_and_proven(kit):
    pnn, nn, mint = kit.pnn, kit.nn, kit.ms.mint.nn
    plain = {"pad_mode": "valid", "has_bias": True}
    cases = [
        (pnn.Linear(4, 4), mint.Linear(4, 4), (3, 4)),
        (pnn.GroupNorm(2, 4), nn.GroupNorm(2, 4), (2, 4, 3, 3)),
        (
            pnn.Sequential(pnn.Linear(5, 5), pnn.PReLU(4), pnn.InstanceNorm1D(4)),  # Paddle can't train these first
            nn.SequentialCell(nn.Dense(5, 5), nn.PReLU(4), nn.GroupNorm(4, 4)),
            (2, 4, 5),
        ),
        (pnn.BatchNorm(4), nn.BatchNorm2d(4), (2, 4, 3, 3)),
        (pnn.BatchNorm1D(4), nn.BatchNorm1d(4), (6, 4)),
        (pnn.BatchNorm3D(4), nn.BatchNorm3d(4), (2, 4, 2, 3, 3)),
        (pnn.Conv3D(2, 3, 2), nn.Conv3d(2, 3, 2, **plain), (2, 2, 3, 3, 3)),
        (pnn.Conv1DTranspose(2, 3, 2), nn.Conv1dTranspose(2, 3, 2, **plain), (2, 2, 3)),
        (pnn.Conv2DTranspose(2, 3, 2, 2), nn.Conv2dTranspose(2, 3, 2, 2, **plain), (2, 2, 3, 3)),
        (pnn.SimpleRNN(4, 3, 2, dropout=0.3), nn.RNN(4, 3, 2, batch_first=True, dropout=0.3), (2, 3, 4)),
    ]
    for layer, cell, shape in cases:
        report = kit.ported(layer, cell, kit.rng.normal(size=shape), kit.squares())
        assert report.passed and len(report.stage("gradient")) == len(cell.trainable_params()), (layer, report)


def test_recurrent_cells_that_are_called_in_a_loop(kit):
    def last_state(self, x, state):
        for step in range(3):
            state = self.gru(x[:, step], state)
            state = state[0] if isinstance(state, tuple) else state
        return self.lstm(state, (state, state))[0]

    model = kit.layer(last_state, gru=kit.pnn.GRUCell(4, 3), lstm=kit.pnn.LSTMCell(3, 3))
    cell = kit.cell(last_state, gru=kit.nn.GRUCell(4, 3), lstm=kit.nn.LSTMCell(3, 3))
    report = kit.ported(model, cell, (kit.rng.normal(size=(2, 3, 4)), np.zeros((2, 3))), kit.squares())
    assert report.passed, repr(report)


def test_the_frameworks_own_transformers(kit):
    model = kit.pnn.Transformer(8, 2, 1, 1, 16, dropout=0.1)
    cell = kit.nn.Transformer(8, 2, 1, 1, 16, dropout=0.1, batch_first=True)
    inputs = (kit.rng.normal(size=(2, 5, 8)), kit.rng.normal(size=(2, 3, 8)))
    assert_proven(kit.ported(model, cell, inputs, replace(kit.squares(), **sgd(kit))))


def sgd(kit):
    return {
        "paddle_optimizer": lambda parameters: kit.paddle.optimizer.SGD(0.1, parameters),
        "mindspore_optimizer": lambda parameters: kit.nn.SGD(parameters, 0.1),
    }


@pytest.mark.parametrize("shape", [(3, 3, 4), (2, 3, 4)])
def test_a_time_major_lstm_ported_as_batch_first_whatever_the_sizes(kit, shape):
    model = kit.layer(lambda self, x: self.rnn(x.transpose([1, 0, 2]))[0][-1], rnn=kit.pnn.LSTM(4, 5, time_major=True))
    cell = kit.cell(lambda self, x: self.rnn(x)[0][:, -1], rnn=kit.nn.LSTM(4, 5, batch_first=True))
    report = kit.ported(model, cell, kit.rng.normal(size=shape), kit.squares())
    assert report.passed and report.checks[0].name == "rnn" and report.checks[0].limit, repr(report)


def test_keywords_none_and_a_model_output(kit):
    from paddlenlp.transformers.model_outputs import SequenceClassifierOutput

    def logits(self, batch, mask, scale):
        assert mask is None and scale == 2
        return self.fc(batch["x"]) * scale

    model = kit.layer(lambda self, **x: SequenceClassifierOutput(logits=logits(self, **x)), fc=kit.pnn.Linear(2, 3))
    cell = kit.cell(lambda self, **x: (None, logits(self, **x)), fc=kit.nn.Dense(2, 3))
    inputs = {"batch": {"x": [[0.5, 1.0], [2.0, 0.0]]}, "mask": None, "scale": 2}
    assert kit.ported(model, cell, inputs, kit.squares()).passed


def test_an_embedding_with_sparse_gradients(kit):
    layer, cell = kit.pnn.Embedding(5, 3, sparse=True), kit.nn.Embedding(5, 3)
    assert_proven(kit.ported(layer, cell, np.array([[4, 1], [4, 0]]), replace(kit.squares(), **sgd(kit))))


def test_labels_in_a_column(kit, mlp):
    assert_proven(kit.migrate.compare(*mlp(), kit.training(LABELS[:, None])))


@pytest.mark.parametrize("fused", [False, True])
def test_a_unit_that_rounds_to_the_other_side_of_zero_does_not_fail_the_gradients(kit, fused):
    class RoundsUp(kit.nn.Dense):
        def construct(self, x):
            result = super().construct(x) + 1e-7
            return kit.ms.ops.relu(result) if fused else result

    class Fused(kit.pnn.Linear):
        def forward(self, x):
            return kit.pnn.functional.relu(super().forward(x))

    model = kit.pnn.Sequential(Fused(2, 1) if fused else kit.pnn.Linear(2, 1), kit.pnn.ReLU())
    cell = kit.nn.SequentialCell(RoundsUp(2, 1), kit.nn.ReLU())
    if fused:
        model, cell = model[0], cell[0]
    model.parameters()[0].set_value(np.float32([[1], [-1]]))
    kit.migrate.copy_weights(model, cell)
    report = kit.migrate.compare(model, cell, np.float32([[1, 1], [3, 1]]), kit.squares())
    assert report.passed, repr(report)
    assert model.parameters()[0].numpy().tolist() == [[1], [-1]]


def test_a_resnet18_passes_on_a_batch_so_small_that_batchnorm_magnifies_its_rounding(kit):
    from .resnets import ResNet

    model, cell = kit.paddle.vision.models.resnet18(num_classes=3).eval(), ResNet((2, 2, 2, 2), False, 3)
    kit.migrate.copy_weights(model, cell)
    images, training = kit.rng.normal(size=(2, 3, 16, 16)), replace(kit.training(LABELS[:2]), **sgd(kit), steps=1)
    assert_proven(kit.migrate.compare(model, cell, images, training))


def test_the_old_batchnorm_with_its_activation_outside(kit):
    model = kit.pnn.Sequential(kit.pnn.BatchNorm(3, act="relu"))
    images = kit.rng.normal(size=(4, 3, 2, 2))
    assert kit.ported(model, kit.nn.SequentialCell(kit.nn.BatchNorm2d(3), kit.nn.ReLU()), images, kit.squares()).passed
    assert not kit.ported(model, kit.nn.SequentialCell([kit.nn.BatchNorm2d(3)]), images).passed


def test_no_port_is_blamed_for_the_cpu_kernel_of_tanh(kit):
    report = kit.migrate.compare(kit.pnn.Tanh(), kit.nn.Tanh(), np.linspace(-6, 6, 241))
    assert report.passed, repr(report)


def test_the_example_in_the_docs_runs(kit):
    page = (Path(__file__).parents[2] / "docs/migration.md").read_text(encoding="utf-8")
    names = {}
    exec(page.partition("## Your own model\n\n```python")[2].partition("```")[0], names)
    assert_proven(names["report"])
