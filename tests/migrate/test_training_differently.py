"""Ports that give Paddle's outputs in eval mode, and would train differently."""

from dataclasses import replace

import numpy as np
import pytest

LABELS = np.array([0, 2, 1, 1, 0])


def with_dropout(kit, theirs, construct, **parts):
    """The report on a port of `second(theirs(first(x)))`."""
    pnn, nn = kit.pnn, kit.nn
    model = kit.layer(
        lambda self, x: self.second(self.drop(self.first(x)) if self.drop else theirs(self, self.first(x))),
        first=pnn.Linear(4, 4),
        drop=theirs if isinstance(theirs, pnn.Layer) else None,
        second=pnn.Linear(4, 4),
    )
    cell = kit.cell(construct, first=nn.Dense(4, 4), second=nn.Dense(4, 4), **parts)
    return kit.ported(model, cell, kit.rng.normal(size=(2, 3, 2, 4)), kit.squares())


def without(self, x):
    return self.second(self.first(x))


def between(self, x):
    return self.second(self.thin(self.first(x)))


def assert_found(report, *words):
    assert all(check.ok for check in report.stage("output")), repr(report)
    assert not report.passed and report.first_failure.stage == "train mode", repr(report)
    assert all(word in report.first_failure.cause for word in words), repr(report)


@pytest.fixture(params=["layer", "function", "function imported by name"])
def dropout(kit, request):
    imported = kit.pnn.functional.dropout
    return {
        "layer": kit.pnn.Dropout(0.2),
        "function": lambda self, x: kit.pnn.functional.dropout(x, 0.2, training=self.training),
        "function imported by name": lambda self, x: imported(x, 0.2, training=self.training),
    }[request.param]


def test_the_same_dropout_passes_under_another_name_or_as_a_function(kit, dropout):
    def function(self, x):
        return self.second(kit.ms.ops.dropout(self.first(x), 0.2, self.training))

    assert with_dropout(kit, dropout, between, thin=kit.nn.Dropout(p=0.2)).passed
    assert with_dropout(kit, dropout, function).passed


def test_dropout_left_out_or_never_called(kit, dropout):
    assert_found(with_dropout(kit, dropout, without), "Only Paddle applies dropout", "0.2")
    assert_found(with_dropout(kit, dropout, without, drop=kit.nn.Dropout(p=0.2)), "Only Paddle applies dropout")


def test_another_rate_under_another_name(kit, dropout):
    assert_found(with_dropout(kit, dropout, between, thin=kit.nn.Dropout(p=0.3)), "0.2 in Paddle and 0.3", "thin")


def test_dropout_in_another_place_or_with_its_result_unused(kit, dropout):
    def unused(self, x):
        self.thin(x)
        return without(self, x)

    for construct in (lambda self, x: self.thin(without(self, x)), unused):
        assert_found(with_dropout(kit, dropout, construct, thin=kit.nn.Dropout(p=0.2)), "Just before second")


def test_channels_dropped_as_single_values(kit):
    assert with_dropout(kit, kit.pnn.Dropout2D(0.2), between, thin=kit.nn.Dropout2d(0.2)).passed
    assert_found(with_dropout(kit, kit.pnn.Dropout2D(0.2), between, thin=kit.nn.Dropout(p=0.2)), "whole channels")


def test_downscale_in_infer(kit):
    def ported(scale):
        def construct(self, x):
            return self.second(self.drop(self.first(x)) * scale(self))

        theirs = kit.pnn.Dropout(0.2, mode="downscale_in_infer")
        return with_dropout(kit, theirs, construct, drop=kit.nn.Dropout(p=0.2))

    assert ported(lambda self: 0.8).passed
    assert "0.8 times MindSpore's. For a dropout with mode=" in ported(lambda self: 1).first_failure.cause
    assert_found(ported(lambda self: 1 if self.training else 0.8), "downscale_in_infer")


def test_a_branch_on_the_mode_from_either_mode(kit):
    def branching(self, x):
        return x * 2 if self.training else x

    model, x = kit.layer(branching).eval(), np.ones(3)
    assert kit.migrate.compare(model, kit.cell(branching), x).passed
    assert_found(kit.migrate.compare(model, kit.cell(lambda self, x: x), x), "2 times")
    assert kit.migrate.compare(model, kit.cell(lambda self, x: x), x, inference_only=True).passed
    report = kit.migrate.compare(model.train(), kit.cell(lambda self, x: x * 2).set_train(), x)
    assert report.first_failure.stage == "eval mode"


def test_a_layer_with_random_numbers_of_its_own_passes_unless_the_port_leaves_them_out(kit):
    def drop_path(rand):
        return lambda self, x: x * (rand((x.shape[0], 1)) + 0.8).floor() if self.training else x

    def ported(construct):
        return with_dropout(kit, kit.layer(drop_path(kit.paddle.rand)), chain, drop=kit.cell(construct))

    def chain(self, x):
        return self.second(self.drop(self.first(x)))

    report = ported(drop_path(kit.ms.ops.rand))
    assert report.passed and "eval mode only" in report.stage("train mode")[-1].cause
    assert_found(ported(lambda self, x: x), "Paddle draws random numbers")


def test_dropout_is_real_again_afterwards(kit, mlp):
    kit.migrate.compare(*mlp())
    ones = np.ones(1000, np.float32)
    assert not kit.pnn.Dropout()(kit.paddle.to_tensor(ones)).numpy().all()
    assert not kit.nn.Dropout(p=0.5).set_train()(kit.ms.Tensor(ones)).asnumpy().all()


@pytest.fixture
def scheduled(kit, mlp):
    models = mlp()

    def report(scheduler, optimizer, **options):
        training = replace(
            kit.training(LABELS, optimizer),
            paddle_optimizer=lambda parameters: kit.paddle.optimizer.SGD(scheduler(), parameters),
            **options,
        )
        return kit.migrate.compare(*models, training)

    return report


def test_the_right_schedule_passes_in_each_of_mindspore_s_forms_and_a_constant_rate_fails(kit, scheduled):
    from mindspore.experimental import optim

    def cosine():
        return kit.paddle.optimizer.lr.CosineAnnealingDecay(0.1, 10)

    def with_scheduler(parameters):
        optimizer = optim.SGD(parameters, 0.1)
        return optimizer, optim.lr_scheduler.CosineAnnealingLR(optimizer, 10)

    for rates in (kit.nn.CosineDecayLR(0.0, 0.1, 10), kit.nn.cosine_decay_lr(0.0, 0.1, 10, 1, 10)):
        report = scheduled(cosine, lambda parameters, rates=rates: kit.nn.SGD(parameters, rates))
        assert report.passed, repr(report)
    assert scheduled(cosine, with_scheduler).passed
    failure = scheduled(cosine, lambda parameters: kit.nn.SGD(parameters, 0.1)).first_failure
    assert failure.name == "learning rate" and "At step 2 it is 0.09755 in Paddle and 0.1" in failure.cause


def test_a_decay_that_sets_in_late_and_one_that_goes_by_epochs(kit, scheduled):
    def decay_at(step):
        return lambda: kit.paddle.optimizer.lr.PiecewiseDecay([step], [0.1, 0.01])

    report = scheduled(decay_at(30_000), lambda parameters: kit.nn.SGD(parameters, 0.1))
    assert "At step 30001" in report.first_failure.cause
    by_epoch = [0.1] * 2 + [0.01] * 4
    assert scheduled(decay_at(1), lambda parameters: kit.nn.SGD(parameters, by_epoch), scheduler_every=2).passed


def test_the_parameters_that_momentum_does_not_decay(kit, cnn):
    def ported(optimizer):
        def theirs(parameters):
            return kit.paddle.optimizer.Momentum(0.1, 0.9, parameters, weight_decay=1e-4)

        return kit.migrate.compare(*cnn(), replace(kit.training(LABELS, optimizer), paddle_optimizer=theirs))

    failure = ported(lambda parameters: kit.nn.Momentum(parameters, 0.1, 0.9, weight_decay=1e-4)).first_failure
    assert "norm." in failure.name and "skips parameters named gamma or beta" in failure.cause
    assert ported(lambda parameters: kit.nn.Momentum([{"params": parameters, "weight_decay": 1e-4}], 0.1, 0.9)).passed
