import numpy as np
import pytest

from course_utils.errors import CourseError


def test_whatever_is_unmatched_on_either_side_is_listed_and_nothing_is_copied(kit):
    model, cell = kit.pnn.Layer(), kit.nn.Cell()
    model.shared, cell.shared = kit.pnn.Linear(3, 3), kit.nn.Dense(3, 3, weight_init="zeros")
    model.theirs, cell.ours = kit.pnn.Linear(3, 3), kit.nn.Dense(3, 3)
    model.gain, cell.shift = model.create_parameter([3]), kit.ms.Parameter(np.zeros(3, np.float32))
    with pytest.raises(CourseError) as error:
        kit.migrate.copy_weights(model, cell)
    for line in ("Paddle has theirs.weight", "Paddle has gain", "MindSpore has ours.bias", "MindSpore has shift"):
        assert line in str(error.value)
    assert not cell.shared.weight.asnumpy().any()

    assert len(kit.migrate.copy_weights(model, cell, rename={"theirs": "ours", "gain": "shift"})) == 5
    assert np.array_equal(cell.ours.weight.asnumpy(), model.theirs.weight.numpy().T)
    assert np.array_equal(cell.shift.asnumpy(), model.gain.numpy())
    assert len(kit.migrate.copy_weights(model, cell, ignore=["theirs", "ours", "gain", "shift"])) == 2


def test_equal_names_and_shapes_do_not_make_up_for_another_type(kit):
    model, cell = (
        kit.pnn.Sequential(kit.pnn.Embedding(4, 4)),
        kit.nn.SequentialCell([kit.nn.Dense(4, 4, has_bias=False)]),
    )
    with pytest.raises(CourseError, match=r"0.weight \(Embedding\).*\n.*0.weight \(Dense\)"):
        kit.migrate.copy_weights(model, cell)


def test_only_a_linear_layer_s_square_weight_is_transposed(kit):
    model, cell = kit.pnn.Layer(), kit.nn.Cell()
    model.table, cell.table = kit.pnn.Embedding(4, 4), kit.nn.Embedding(4, 4)
    model.linear, cell.linear = kit.pnn.Linear(4, 4), kit.nn.Dense(4, 4)
    model.weight, cell.weight = model.create_parameter([4, 4]), kit.ms.Parameter(np.zeros((4, 4), np.float32))
    kit.migrate.copy_weights(model, cell)
    assert np.array_equal(cell.table.embedding_table.asnumpy(), model.table.weight.numpy())
    assert np.array_equal(cell.weight.asnumpy(), model.weight.numpy())
    assert np.array_equal(cell.linear.weight.asnumpy(), model.linear.weight.numpy().T)


def test_a_prefix_can_be_dropped(kit):
    model = kit.pnn.Sequential(("body", kit.pnn.Sequential(kit.pnn.Linear(2, 3))))
    cell = kit.nn.SequentialCell([kit.nn.Dense(2, 3)])
    kit.migrate.copy_weights(model, cell, rename={"body.": ""})
    assert kit.migrate.compare(model, cell, np.ones((1, 2)), rename={"body.": ""}).passed


def test_layernorm_over_two_axes_and_batchnorm_over_one(kit):
    model = kit.scrambled(kit.pnn.Sequential(kit.pnn.LayerNorm([2, 3]), kit.pnn.BatchNorm1D(2)))
    cell = kit.nn.SequentialCell(kit.nn.LayerNorm((2, 3), 1, 1, epsilon=1e-5), kit.nn.BatchNorm1d(2))
    kit.migrate.copy_weights(model, cell)
    assert kit.migrate.compare(model, cell, kit.rng.normal(size=(4, 2, 3))).passed


def test_swapped_arguments_are_explained(kit):
    with pytest.raises(CourseError, match="paddle.nn.Layer first"):
        kit.migrate.copy_weights(kit.nn.Dense(2, 2), kit.pnn.Linear(2, 2))
