"""Small models in both frameworks. Each builder takes the MindSpore parts that a test wants to get wrong."""

from types import SimpleNamespace

import numpy as np
import pytest


@pytest.fixture
def kit(frameworks):
    import mindspore as ms
    import paddle

    from course_utils import migrate

    paddle.seed(0)
    ms.set_seed(0)
    rng = np.random.default_rng(0)

    def scrambled(model):
        """In eval mode, with no bias at zero and no scale at one, so that every weight shows in the output."""
        for name, parameter in model.named_parameters():
            low = 0.5 if name.endswith("_variance") else -0.5
            parameter.set_value(rng.uniform(low, low + 1, parameter.shape).astype("float32"))
        model.eval()
        return model

    def training(labels, optimizer=None, rate=1e-2):
        from course_utils.with_mindspore import AdamW

        return migrate.Training(
            labels,
            paddle.nn.CrossEntropyLoss(),
            ms.nn.CrossEntropyLoss(),
            lambda parameters: paddle.optimizer.AdamW(rate, parameters=parameters, weight_decay=0.0),
            optimizer or (lambda parameters: AdamW(parameters, rate, weight_decay=0.0)),
        )

    def with_parts(module, parts):
        for name, part in parts.items():
            setattr(module, name, part)
        return module

    def layer(forward, **parts):
        return with_parts(type("Model", (paddle.nn.Layer,), {"forward": forward})(), parts)

    def cell(construct, **parts):
        return with_parts(type("Port", (ms.nn.Cell,), {"construct": construct})(), parts)

    def ported(model, port, inputs, training=None, **options):
        """The report, after the model's weights have been scrambled and copied."""
        migrate.copy_weights(scrambled(model), port)
        return migrate.compare(model, port, inputs, training, **options)

    def squares():
        """Gradients for any model whose first output is a tensor of floats."""
        from course_utils.migrate.tracing import tensors_in

        def loss(outputs):
            return ((tensors_in(outputs)[0] - 1) ** 2).mean()

        return migrate.Training((), loss, loss)

    libraries = {"ms": ms, "nn": ms.nn, "paddle": paddle, "pnn": paddle.nn, "migrate": migrate, "rng": rng}
    helpers = (scrambled, training, layer, cell, ported, squares)
    return SimpleNamespace(**libraries, **{helper.__name__: helper for helper in helpers})


@pytest.fixture
def mlp(kit):
    nn, pnn = kit.nn, kit.pnn

    def build(strict=True, **wrong):
        theirs = {
            "first": pnn.Linear(6, 8),
            "act": pnn.GELU(),
            "square": pnn.Linear(8, 8),
            "norm": pnn.LayerNorm(8),
            "drop": pnn.Dropout(0.1),
            "head": pnn.Linear(8, 3),
        }
        ours = {
            "first": nn.Dense(6, 8),
            "act": nn.GELU(approximate=False),
            "square": nn.Dense(8, 8),
            "norm": nn.LayerNorm((8,), epsilon=1e-5),
            "drop": nn.Dropout(p=0.1),
            "head": nn.Dense(8, 3),
        }
        return _chain(kit, theirs, {**ours, **wrong}, (5, 6), strict)

    return build


@pytest.fixture
def cnn(kit):
    nn, pnn = kit.nn, kit.pnn

    def build(strict=True, **wrong):
        theirs = {
            "conv": pnn.Conv2D(2, 4, 3),
            "norm": pnn.BatchNorm2D(4),
            "act": pnn.ReLU(),
            "pool": pnn.MaxPool2D(2),
            "padded": pnn.Conv2D(4, 4, 3, padding=1),
            "flat": pnn.Flatten(),
            "head": pnn.Linear(36, 3),
        }
        ours = {
            "conv": nn.Conv2d(2, 4, 3, pad_mode="valid", has_bias=True),
            "norm": nn.BatchNorm2d(4),
            "act": nn.ReLU(),
            "pool": nn.MaxPool2d(2, 2),
            "padded": nn.Conv2d(4, 4, 3, has_bias=True),
            "flat": nn.Flatten(),
            "head": nn.Dense(36, 3),
        }
        return _chain(kit, theirs, {**ours, **wrong}, (5, 2, 8, 8), strict)

    return build


def _chain(kit, theirs, ours, shape, strict):
    from collections import OrderedDict

    model = kit.scrambled(kit.pnn.Sequential(*theirs.items()))
    cell = kit.nn.SequentialCell(OrderedDict((name, part) for name, part in ours.items() if part is not None))
    kit.migrate.copy_weights(model, cell, strict=strict)
    return model, cell, kit.rng.normal(size=shape)


@pytest.fixture
def bert(kit, tiny_checkpoint):
    from course_utils import with_mindspore, with_paddle

    def build(dropout=0.0):
        model = with_paddle.build_model(tiny_checkpoint.with_head(3), "classification", dropout)
        cell = with_mindspore.build_model(tiny_checkpoint.with_head(3), "classification", dropout)
        for parameter in cell.get_parameters():
            parameter.set_data(kit.ms.ops.zeros_like(parameter))
        kit.migrate.copy_weights(model, cell)
        ids = kit.rng.integers(1, tiny_checkpoint.config.vocab_size, (2, 12))
        ids[1, 8:] = tiny_checkpoint.config.pad_token_id
        return model, cell, (ids, kit.rng.integers(2, size=ids.shape))

    return build
