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


def tied(kit, in_paddle=True, in_mindspore=True):
    model, cell = kit.pnn.Layer(), kit.nn.Cell()
    model.head, model.table = kit.pnn.Layer(), kit.pnn.Embedding(4, 3)
    cell.table, cell.head = kit.nn.Embedding(4, 3), kit.nn.Cell()
    model.head.decoder = model.table.weight if in_paddle else model.create_parameter([4, 3])
    cell.head.decoder = cell.table.embedding_table if in_mindspore else kit.ms.Parameter(np.zeros((4, 3), np.float32))
    return model, cell


def test_a_tied_weight_is_copied_once_and_must_be_tied_on_both_sides(kit):
    model, cell = tied(kit)
    assert kit.migrate.copy_weights(model, cell) == ["head.decoder"]
    assert np.array_equal(cell.table.embedding_table.asnumpy(), model.table.weight.numpy())
    del cell.head
    assert kit.migrate.copy_weights(model, cell) == ["table.weight"]
    with pytest.raises(CourseError, match="one weight in Paddle only"):
        kit.migrate.copy_weights(*tied(kit, in_mindspore=False))
    with pytest.raises(CourseError, match="one weight in MindSpore only"):
        kit.migrate.copy_weights(*tied(kit, in_paddle=False))


def test_a_saved_buffer_needs_a_counterpart_and_an_unsaved_one_may_have_one(kit):
    model, cell = kit.pnn.Layer(), kit.nn.Cell()
    model.register_buffer("saved", kit.paddle.to_tensor(2.0))
    model.angles, model.spare = kit.paddle.arange(3), kit.paddle.ones([2])
    cell.angles = kit.ms.Parameter(np.zeros(3, np.int64), requires_grad=False)
    with pytest.raises(CourseError, match=r"copied:\s+Only Paddle has saved.\nIf"):
        kit.migrate.copy_weights(model, cell)
    cell.saved = kit.ms.Tensor(0.0)
    assert kit.migrate.copy_weights(model, cell) == ["saved", "angles"]
    assert (cell.saved.asnumpy().tolist(), cell.angles.asnumpy().tolist()) == (2.0, [0, 1, 2])


def test_a_subclass_keeps_its_own_parts_as_they_are(kit):
    class Adapted(kit.pnn.Linear):
        def forward(self, x):
            return self.norm(super().forward(x) + x @ self.extra)

    class Port(kit.nn.Dense):
        def construct(self, x):
            return self.norm(super().construct(x) + x @ self.extra)

    model, cell = Adapted(3, 3), Port(3, 3)
    model.extra, cell.extra = model.create_parameter([3, 3]), kit.ms.Parameter(np.zeros((3, 3), np.float32))
    model.norm, cell.norm = kit.pnn.LayerNorm(3), kit.nn.LayerNorm((3,), epsilon=1e-5)
    assert kit.ported(model, cell, kit.rng.normal(size=(2, 3)), kit.squares()).passed


def test_layers_that_mindspore_cannot_run_on_a_cpu_are_copied_too(kit):
    pnn, mint = kit.pnn, kit.ms.mint.nn
    cases = [
        (pnn.Embedding(3, 2), mint.Embedding(3, 2)),
        (pnn.LayerNorm([2, 3]), mint.LayerNorm((2, 3))),
        (pnn.BatchNorm2D(3), mint.BatchNorm2d(3)),
        (pnn.GroupNorm(1, 3), mint.GroupNorm(1, 3)),
        (pnn.PReLU(3), mint.PReLU(3)),
        (pnn.Conv1D(2, 3, 2), mint.Conv1d(2, 3, 2)),
        (pnn.Conv2DTranspose(2, 3, 2), mint.ConvTranspose2d(2, 3, 2)),
        (pnn.InstanceNorm2D(3), kit.nn.InstanceNorm2d(3)),
    ]
    for layer, cell in cases:
        assert kit.migrate.copy_weights(kit.scrambled(layer), cell) == list(layer.state_dict())
        assert np.array_equal(cell.trainable_params()[0].asnumpy().ravel(), layer.parameters()[0].numpy().ravel())
