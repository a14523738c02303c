"""Lesson 04b: convolutions."""

from typing import Any

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def images_and_filters(rng: Any, size: int) -> tuple[Any, ...]:
    """A batch of HWC images, and two 2 x 2 filters for them."""
    channels = int(rng.integers(2, 4))
    return rng.integers(0, 5, (2, size + 4, size + 6, channels)), rng.integers(-2, 3, (2, channels, 2, 2))


def maps_and_weights(rng: Any, size: int) -> tuple[Any, ...]:
    """A batch of feature maps, and the weights of a 3 x 3 and a 1 x 1 convolution that add a channel."""
    shapes = (2, size, 4, 4), (size + 1, size, 3, 3), (size + 1, size, 1, 1)
    return tuple(rng.normal(size=shape).round(1) for shape in shapes)


def two_sets(rng: Any, size: int) -> tuple[Any, ...]:
    """Six training samples and seven test samples, each a pair of numbers with a class, and a number of epochs."""
    train, test = ([(rng.normal(size=2).round(1), int(rng.integers(0, 2))) for _ in range(n)] for n in (6, 7))
    return train, test, size


EXERCISES = [
    Exercise(
        id="strongest",
        title=N_("convolve and pool"),
        prompt=N_(
            "`images` is a `float32` tensor of shape (batch, height, width, channels), and `filters` one of "
            "shape (out, channels, k, k). Slide the filters over the images without padding, then keep the "
            "largest number of each 2 × 2 square. Return a tensor with its channels before height and width. A "
            "tensor's axes are reordered by `permute`, which works like NumPy's `transpose`."
        ),
        stub="""
            from mindspore import nn


            def strongest(images, filters):
                raise NotImplementedError
        """,
        solution="""
            from mindspore import nn


            def strongest(images, filters):
                out_channels, in_channels, size, _ = filters.shape
                conv = nn.Conv2d(in_channels, out_channels, size, pad_mode="valid", weight_init=filters)
                pool = nn.MaxPool2d(kernel_size=2, stride=2)
                return pool(conv(images.permute(0, 3, 1, 2)))
        """,
        explanation=N_(
            "The weight's shape holds all three sizes that `Conv2d` asks for. Two defaults must be changed: the"
            " padding, and the stride of the pooling."
        ),
        frameworks=("mindspore",),
        call="""
            import mindspore as ms


            def call(strongest, images, filters):
                return strongest(ms.tensor(images, dtype=ms.float32), ms.tensor(filters, dtype=ms.float32))
        """,
        inputs=images_and_filters,
        sizes=(1, 2, 3),
        edge_cases=[([[[[1], [0], [2]], [[0], [3], [1]], [[4], [0], [0]]]], [[[[1, 2], [0, -1]]]])],
        tolerance=1e-4,
        hint=N_(
            "Move the channels to axis 1, and give the filters to `nn.Conv2d` as `weight_init`. Then apply "
            "`nn.MaxPool2d`."
        ),
        mistakes=[
            Mistake(N_('`Conv2d` pads unless you pass `pad_mode="valid"`.'), 'pad_mode="valid", ', ""),
            Mistake(N_("The squares overlap: the stride of `MaxPool2d` is 1 unless you give it."), ", stride=2", ""),
            Mistake(
                N_("Height and width have changed places. The new order is (0, 3, 1, 2)."), "0, 3, 1, 2", "0, 3, 2, 1"
            ),
        ],
    ),
    Exercise(
        id="ShrinkingBlock",
        title=N_("a residual block that changes shape"),
        prompt=N_(
            "Where a ResNet halves its maps and adds channels, `x` no longer fits the result, so the shortcut "
            "gets a convolution too. Write a cell that returns `ReLU(body(x) + shortcut(x))`. The body is one 3"
            " × 3 convolution, followed by batch normalization. The shortcut is one 1 × 1 convolution. Both go "
            "from `in_channels` to `out_channels` with a stride of 2, the default padding and no bias. The "
            "check sets their weights, and runs the cell in training mode."
        ),
        stub="""
            from mindspore import nn


            class ShrinkingBlock(nn.Cell):
                def __init__(self, in_channels, out_channels):
                    super().__init__()
                    raise NotImplementedError

                def construct(self, x):
                    raise NotImplementedError
        """,
        solution="""
            from mindspore import nn


            class ShrinkingBlock(nn.Cell):
                def __init__(self, in_channels, out_channels):
                    super().__init__()
                    self.conv = nn.Conv2d(in_channels, out_channels, 3, stride=2)
                    self.norm = nn.BatchNorm2d(out_channels)
                    self.shortcut = nn.Conv2d(in_channels, out_channels, 1, stride=2)
                    self.relu = nn.ReLU()

                def construct(self, x):
                    return self.relu(self.norm(self.conv(x)) + self.shortcut(x))
        """,
        explanation=N_(
            "A 1 × 1 filter looks at one pixel, and only mixes its channels. That is the least that gives the "
            "shortcut the right shape."
        ),
        frameworks=("mindspore",),
        call="""
            import mindspore as ms


            def call(ShrinkingBlock, x, body_weight, shortcut_weight):
                cell = ShrinkingBlock(len(x[0]), len(body_weight))
                cell.set_train(True)
                for parameter in cell.trainable_params():
                    if parameter.ndim == 4:
                        weight = body_weight if parameter.shape[-1] == 3 else shortcut_weight
                        parameter.set_data(ms.tensor(weight, dtype=ms.float32))
                return cell(ms.tensor(x, dtype=ms.float32))
        """,
        inputs=maps_and_weights,
        sizes=(1, 2),
        edge_cases=[([[[[1, 2], [0, 1]]], [[[3, 0], [2, 4]]]], [[[[1, 1, 1]] * 3]], [[[[0.5]]]])],
        tolerance=1e-3,
        hint=N_(
            "Make two `Conv2d` layers and one `BatchNorm2d(out_channels)` in `__init__`. Both convolutions are "
            "given `x`."
        ),
        mistakes=[
            Mistake(N_("Add the shortcut to the body's result."), " + self.shortcut(x)", ""),
            Mistake(
                N_("The body's convolution is followed by batch normalization."),
                "self.norm(self.conv(x))",
                "self.conv(x)",
            ),
            Mistake(N_("`ReLU` comes last, after the sum."), ") + self.shortcut(x))", ")) + self.shortcut(x)"),
        ],
    ),
    Exercise(
        id="logits_of",
        title=N_("find the bug"),
        prompt=N_(
            "This is called between epochs, and should return a network's logits for some test images. But an "
            "image's logits depend on the rest of its batch, and each call changes the network. Mend it, and "
            "leave the network in the mode that you found it in: `network.training` is `True` in training mode."
        ),
        stub=Mistake(
            N_("Which statistics does batch normalization use in training mode?"),
            "    was_training = network.training\n    network.set_train(False)\n"
            "    logits = network(images)\n    network.set_train(was_training)\n",
            "    logits = network(images)\n",
        ),
        solution="""
            def logits_of(network, images):
                was_training = network.training
                network.set_train(False)
                logits = network(images)
                network.set_train(was_training)
                return logits
        """,
        explanation=N_(
            "In evaluation mode, batch normalization only reads its moving statistics. Switching back lets the "
            "next epoch go on updating them."
        ),
        frameworks=("mindspore",),
        call="""
            import mindspore as ms
            from mindspore import nn


            def call(logits_of, images, training):
                norm = nn.BatchNorm2d(1, moving_mean_init="ones")
                network = nn.SequentialCell(norm, nn.Flatten())
                network.set_train(training)
                logits = logits_of(network, ms.tensor(images, dtype=ms.float32))
                return {"logits": logits, "moving_mean": norm.moving_mean.asnumpy(), "training": norm.training}
        """,
        inputs=lambda rng, size: (rng.normal(size=(size, 1, 1, 2)).round(1), size % 2 == 0),
        sizes=(2, 3),
        edge_cases=[([[[[8.0]]], [[[12.0]]]], True), ([[[[8.0]]], [[[12.0]]]], False)],
        tolerance=1e-4,
        hint=N_("Note the mode, switch to evaluation mode, call the network, and switch back."),
        mistakes=[
            Mistake(N_("The network was training, and you left it in evaluation mode."), "(was_training)", "(False)"),
            Mistake(
                N_("The network was in evaluation mode, and you left it in training mode."), "(was_training)", "(True)"
            ),
        ],
    ),
    Exercise(
        id="train_and_test",
        title=N_("train with Model"),
        prompt=N_(
            "Use `Model` to train `network` on `train_set` for `epochs` epochs, with the cross-entropy loss and "
            "`nn.SGD` at a learning rate of 0.5. Save one checkpoint at the end of each epoch into `folder`, a "
            "string. Return the accuracy on `test_set`, as a number. Both datasets are already in batches, and "
            "`epochs` is at most 3. Keep every checkpoint: `keep_checkpoint_max` must be at least `epochs`."
        ),
        stub="""
            from mindspore import nn
            from mindspore.train import CheckpointConfig, Model, ModelCheckpoint


            def train_and_test(network, train_set, test_set, epochs, folder):
                raise NotImplementedError
        """,
        solution="""
            from mindspore import nn
            from mindspore.train import CheckpointConfig, Model, ModelCheckpoint


            def train_and_test(network, train_set, test_set, epochs, folder):
                optimizer = nn.SGD(network.trainable_params(), 0.5)
                model = Model(network, nn.CrossEntropyLoss(), optimizer, metrics={"accuracy"})
                config = CheckpointConfig(save_checkpoint_steps=len(train_set))
                saver = ModelCheckpoint(prefix="model", directory=folder, config=config)
                model.train(epochs, train_set, callbacks=[saver])
                return model.eval(test_set)["accuracy"]
        """,
        explanation=N_(
            "`CheckpointConfig` counts in steps, and an epoch has `len(train_set)` of them. `eval` returns a "
            "dictionary of metrics."
        ),
        frameworks=("mindspore",),
        call="""
            import tempfile
            from pathlib import Path

            import numpy as np
            from mindspore import nn
            from mindspore.dataset import GeneratorDataset


            def batches(samples):
                rows = [(np.float32(inputs), np.int32(label)) for inputs, label in samples]
                return GeneratorDataset(rows, ["inputs", "labels"], shuffle=False).batch(3)


            def call(train_and_test, train, test, epochs):
                network = nn.Dense(2, 2, weight_init="zeros", bias_init="zeros")
                with tempfile.TemporaryDirectory() as folder:
                    accuracy = train_and_test(network, batches(train), batches(test), epochs, folder)
                    checkpoints = len(list(Path(folder).glob("*.ckpt")))
                return {"accuracy": accuracy, "checkpoints": checkpoints, "weight": network.weight.asnumpy()}
        """,
        inputs=two_sets,
        sizes=(3,),
        edge_cases=[([([1.0, 0.0], 0), ([0.0, 1.0], 1)] * 3, [([2.0, 0.0], 0), ([0.0, 2.0], 0)], 3)],
        tolerance=1e-4,
        hint=N_(
            'Give `Model` the argument `metrics={"accuracy"}`, pass a `ModelCheckpoint` to `train` in '
            "`callbacks`, and take the number out of what `eval` returns."
        ),
        mistakes=[
            Mistake(N_("Without a `CheckpointConfig`, a checkpoint is saved after every step."), ", config=config", ""),
            Mistake(
                N_("Nothing was saved. Pass the `ModelCheckpoint` to `train`, in `callbacks`."),
                ", callbacks=[saver]",
                "",
            ),
            Mistake(
                N_("Old checkpoints were deleted. `keep_checkpoint_max` must be at least the number of epochs."),
                "=len(train_set)",
                "=len(train_set), keep_checkpoint_max=2",
            ),
            Mistake(N_("That is the accuracy on the training set."), "eval(test_set)", "eval(train_set)"),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="conv_shape",
        prompt=N_("`nn.Conv2d(3, 16, 5, stride=2)` is given a batch of shape (8, 3, 32, 32). What shape comes out?"),
        options=[
            wrong(N_("(8, 16, 14, 14)"), N_('That is the shape with `pad_mode="valid"`. By default the layer pads.')),
            right(
                N_("(8, 16, 16, 16)"), N_("Each of the 16 filters gives one channel, and the stride halves each side.")
            ),
            wrong(
                N_("(8, 48, 16, 16)"), N_("A filter adds up over the 3 input channels, so it gives one map, not three.")
            ),
        ],
    ),
    Question(
        id="larger_images",
        prompt=N_("You adapt this lesson's network to images of 56 × 56. Which layers need more weights?"),
        options=[
            wrong(
                N_("The convolutions."),
                N_("The same filters just slide further. That is more work, but no more weights."),
            ),
            wrong(
                N_("The batch normalizations."),
                N_("They have two parameters for each channel, whatever the size of the maps."),
            ),
            right(
                N_("Only `Dense`."),
                N_("It has weights for every number of the flattened maps, and there are now four times as many."),
            ),
        ],
    ),
    Question(
        id="safe_augmentation",
        prompt=N_(
            'A network is to tell road signs for "turn left" from those for "turn right". Which augmentation '
            "would harm it?"
        ),
        options=[
            right(
                N_("Mirroring the image from left to right."),
                N_("The arrow then points the other way, but the label stays, so it is now wrong."),
            ),
            wrong(
                N_("Moving it by a few pixels."), N_("The sign means the same, and real photos are not centred either.")
            ),
            wrong(
                N_("Tilting it by up to 10 degrees."),
                N_("The arrow still points the same way, as it does for a camera that is not level."),
            ),
        ],
    ),
]
