"""Every row of the table of rules, on an input of another shape than the traced one."""

from pathlib import Path

import numpy as np
import pytest

DOCS = Path(__file__).parents[3] / "docs"


@pytest.fixture(scope="module")
def manual(frameworks):
    from course_utils.migrate.generating import manual

    return manual


def outputs_and_gradients_in_paddle(layer, inputs):
    import paddle

    from course_utils.migrate.tracing import tensors_in

    tensors = [paddle.to_tensor(array, stop_gradient=array.dtype.kind != "f") for array in inputs]
    outputs = tensors_in(layer(*tensors))
    terms = [paddle.sin(one + 1).sum() for one in outputs if one.is_floating_point()]
    (sum(terms) + sum(one.sum() for one in tensors[:3])).backward()
    return [one.numpy() for one in (*outputs, *(tensor.grad for tensor in tensors[:3]))]


def outputs_and_gradients_in_mindspore(cell, inputs):
    import mindspore as ms

    from course_utils.migrate.tracing import tensors_in

    def loss(*tensors):
        outputs = tensors_in(cell(*tensors))
        terms = [ms.ops.sin(one + 1).sum() for one in outputs if one.is_floating_point()]
        return (sum(terms) + sum(one.sum() for one in tensors[:3]), *outputs)

    (_, *outputs), gradients = ms.value_and_grad(loss, (0, 1, 2), has_aux=True)(*map(ms.Tensor, inputs))
    return [one.asnumpy() for one in (*outputs, *gradients)]


def check_row(manual, example):
    from course_utils.migrate import copy_weights
    from course_utils.migrate.generating import generate
    from course_utils.migrate.modes import with_views

    layer = manual.example_layer(example)
    layer.eval()
    generated = generate(layer, [manual.example_inputs()])
    cell = generated.build()
    copy_weights(layer, cell)
    if "LSTM(" in example or "GRU(" in example or "RNN(" in example:
        layer.train()  # or Paddle keeps nothing for their gradients
    inputs = manual.example_inputs(3, 7)
    with with_views():
        expected = outputs_and_gradients_in_paddle(layer, inputs)
    actual = outputs_and_gradients_in_mindspore(cell, inputs)
    assert [one.shape for one in actual] == [one.shape for one in expected]
    # Paddle makes float64 of Python's floats, where the port keeps to float32.
    assert [one.dtype for one in actual] == [one.dtype.name.replace("float64", "float32") for one in expected]
    for ours, theirs in zip(actual, expected):
        if theirs.dtype.kind == "i":
            np.testing.assert_array_equal(ours, theirs)
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4 * max(1, np.abs(theirs.astype(float)).max()))
    return generated.source


@pytest.fixture(scope="module")
def checked(manual):
    """The source for each example, or what went wrong with it."""
    found = {}
    for example in manual.examples():
        try:
            found[example] = check_row(manual, example)
        except Exception as error:
            found[example] = error
    return found


def test_every_example_agrees_in_outputs_and_gradients(checked):
    assert len(checked) > 250
    assert not {example: error for example, error in checked.items() if isinstance(error, Exception)}


def test_every_rule_has_an_example(manual):
    from course_utils.migrate.generating.rules import RULES

    assert not [target for target, rule in RULES.items() if not rule.examples]


def test_the_source_of_every_example_is_clean_under_ruff(checked, assert_clean):
    assert_clean(*checked.values())


def test_the_manual_shows_what_is_generated(manual, checked):
    rows = [manual.port_of(*pair) for pair in checked.items()]
    for name in manual.PAGES:
        table = manual.TABLE.search((DOCS / name).read_text(encoding="utf-8"))[0]
        assert table.splitlines(keepends=True)[2:] == rows, "run python -m course_utils.migrate.generating.manual"
