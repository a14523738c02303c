from pathlib import Path

import numpy as np
import pytest

LABELS = np.array([0, 2, 1, 1, 0])


def assert_proven(report):
    assert report.passed, repr(report)
    assert {check.stage for check in report.checks} == {"layer", "output", "loss", "gradient", "step"}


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


def test_a_port_with_other_names_a_fused_activation_and_no_dropout_passes_in_order(kit):
    pnn, nn = kit.pnn, kit.nn
    model = kit.scrambled(pnn.Sequential(pnn.Linear(4, 4), pnn.ReLU(), pnn.Dropout(), pnn.Linear(4, 4)))
    cell = nn.SequentialCell(nn.Dense(4, 4, activation="relu"), nn.Dense(4, 4))
    kit.migrate.copy_weights(model, cell, in_order=True)
    assert kit.migrate.compare(model, cell, kit.rng.normal(size=(3, 4)), in_order=True).passed


def test_no_port_is_blamed_for_the_cpu_kernel_of_tanh(kit):
    report = kit.migrate.compare(kit.pnn.Tanh(), kit.nn.Tanh(), np.linspace(-6, 6, 241))
    assert report.passed, repr(report)


def test_the_example_in_the_docs_runs(kit):
    page = (Path(__file__).parents[2] / "docs/migration.md").read_text(encoding="utf-8")
    names = {}
    exec(page.partition("## Your own model\n\n```python")[2].partition("```")[0], names)
    assert_proven(names["report"])
