"""Lesson 03: network construction."""

from typing import Any

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def images_and_layer(rng: Any, size: int) -> tuple[Any, ...]:
    """A batch of images, and the weight and bias of a layer that takes them flattened."""
    outputs = int(rng.integers(2, 5))
    shapes = (size, 2, size + 1), (outputs, 2 * (size + 1)), (outputs,)
    return tuple(rng.normal(size=shape).round(1) for shape in shapes)


def tiny_layers() -> list[tuple[Any, ...]]:
    """A square weight, which hides a missing transpose from every shape check, and one that is not square."""
    import numpy as np

    return [
        (np.array([[[1.0, 2.0]]]), np.array([[1.0, 3.0], [-2.0, 0.0]]), np.array([0.5, 1.0])),
        (np.array([[[1.0, 2.0]], [[0.0, 1.0]]]), np.array([[-1.0, 3.0]]), np.array([-4.0])),
    ]


def rows_and_square_layer(rng: Any, size: int) -> tuple[Any, ...]:
    """Two rows, a weight and a bias. The bias keeps every sum off 0, where right answers differ in their gradient."""
    x, weight, bias = (rng.normal(size=shape).round(1) for shape in ((2, size), (size, size), size))
    return x, weight, bias + 0.005


def images_and_sizes(rng: Any, size: int) -> tuple[Any, ...]:
    """Images of six pixels, and the widths of a network of `size` layers for them."""
    return rng.normal(size=(4, 2, 3)).round(1), [6, *rng.integers(3, 7, size).tolist()]


EXERCISES = [
    Exercise(
        id="count_parameters",
        title=N_("count the parameters"),
        prompt=N_(
            "`sizes` lists the widths of a network of `Dense` layers, from input to output. Return how many numbers it "
            "learns. `[784, 512, 512, 10]` gives 669,706."
        ),
        stub="""
            def count_parameters(sizes):
                raise NotImplementedError
        """,
        solution="""
            def count_parameters(sizes):
                return sum(inputs * outputs + outputs for inputs, outputs in zip(sizes, sizes[1:]))
        """,
        explanation=N_(
            "Each neighbouring pair is a layer, with a weight for every connection and a bias for every output."
        ),
        inputs=lambda rng, size: (rng.integers(1, 10 * size, 2 + size // 3).tolist(),),
        edge_cases=[([3, 2],), ([784, 512, 512, 10],)],
        hint=N_("Each pair of neighbouring sizes is one layer, with `inputs * outputs` weights and `outputs` biases."),
        mistakes=[
            Mistake(N_("The biases are parameters too."), " + outputs", ""),
            Mistake(N_("There is one bias for each output, not for each input."), "+ outputs", "+ inputs"),
            Mistake(N_("A layer has a bias for each output, not just one."), "+ outputs", "+ 1"),
        ],
    ),
    Exercise(
        id="layers_by_hand",
        title=N_("three layers in NumPy"),
        prompt=N_(
            "Do the work of `Flatten`, `Dense` and `ReLU` with NumPy alone. `images` has the shape (batch, height, "
            "width), and `weight` is stored as MindSpore stores it."
        ),
        stub="""
            import numpy as np


            def layers_by_hand(images, weight, bias):
                raise NotImplementedError
        """,
        solution="""
            import numpy as np


            def layers_by_hand(images, weight, bias):
                rows = images.reshape(len(images), -1)
                return np.maximum(rows @ weight.T + bias, 0)
        """,
        explanation=N_("Keep the batch axis, transpose the (out, in) weight, and add the bias before the bend."),
        inputs=images_and_layer,
        edge_cases=tiny_layers,
        hint=N_("Reshape to (batch, height * width), apply `rows @ weight.T + bias`, and then `np.maximum` with 0."),
        mistakes=[
            Mistake(N_("The weight has the shape (out, in), so it needs transposing."), "weight.T", "weight"),
            Mistake(N_("The bias belongs to `Dense`, so add it before `ReLU`."), " + bias, 0)", ", 0) + bias"),
            Mistake(N_("Flatten each image by itself, and keep the batch axis."), "len(images), -1", "-1"),
        ],
    ),
    Exercise(
        id="Residual",
        title=N_("write a cell"),
        prompt=N_(
            "Write a cell that a `SequentialCell` can't express. It holds one `Dense` layer, with `width` "
            "inputs and outputs, and returns `x + ReLU(Dense(x))`. Such a shortcut is called a residual "
            "connection, and BERT is full of them. Compute with tensors, not NumPy, or the cell can't be "
            "trained. The check sets your layer's parameters to known values. It also compares gradients, the "
            "numbers that training goes by (lesson 04)."
        ),
        stub="""
            from mindspore import nn


            class Residual(nn.Cell):
                def __init__(self, width):
                    super().__init__()
                    raise NotImplementedError

                def construct(self, x):
                    raise NotImplementedError
        """,
        solution="""
            from mindspore import nn


            class Residual(nn.Cell):
                def __init__(self, width):
                    super().__init__()
                    self.dense = nn.Dense(width, width)
                    self.relu = nn.ReLU()

                def construct(self, x):
                    return x + self.relu(self.dense(x))
        """,
        explanation=N_(
            "`construct` is ordinary Python, so it can use its input twice. The layer is made once, in `__init__`."
        ),
        frameworks=("mindspore",),
        call="""
            import mindspore as ms


            def call(Residual, x, weight, bias):
                cell = Residual(len(bias))
                for parameter in cell.trainable_params():
                    parameter.set_data(ms.tensor(weight if parameter.ndim == 2 else bias, dtype=ms.float32))
                x = ms.tensor(x, dtype=ms.float32)
                return {"output": cell(x), "gradient": ms.grad(cell)(x)}
        """,
        inputs=rows_and_square_layer,
        edge_cases=[([[-2.0]], [[-0.5]], [0.5]), ([[3.0]], [[-1.0]], [1.0])],
        hint=N_(
            "Make the layer in `__init__` and store it on `self`. If only the gradient differs, part of your "
            "result went through NumPy."
        ),
        mistakes=[
            Mistake(N_("Add the input to the result: that is the shortcut."), "x + self.relu", "self.relu"),
            Mistake(N_("The shortcut goes round `ReLU` too."), "x + self.relu(", "self.relu(x + "),
            Mistake(
                N_("The output is right, but training can't see through `asnumpy()`. Stay with tensors."),
                "x + self.relu(self.dense(x))",
                "type(x)(x.asnumpy() + self.relu(self.dense(x)).asnumpy())",
            ),
            Mistake(N_("`ReLU` is missing."), "self.relu(self.dense(x))", "self.dense(x)"),
            Mistake(
                N_("`nn.ReLU` is a class. Make the layer with `nn.ReLU()`, and then call that layer on the tensor."),
                "self.relu(self.dense(x))",
                "nn.ReLU(self.dense(x))",
            ),
        ],
    ),
    Exercise(
        id="Tower",
        title=N_("find the bug"),
        prompt=N_(
            "This cell should pass its input through `depth` separate `Dense` layers. It runs and gives the right"
            " shape, but training would change nothing. The check lists the shapes of its trainable parameters, "
            'sets them to known values, and runs it. Mend it. (`activation="relu"` puts a `ReLU` after the layer.'
            " It is not the bug.)"
        ),
        stub=Mistake(N_("Can a cell see into a plain list?"), "nn.CellList(layers)", "layers"),
        solution="""
            from mindspore import nn


            class Tower(nn.Cell):
                def __init__(self, width, depth):
                    super().__init__()
                    layers = [nn.Dense(width, width, activation="relu") for _ in range(depth)]
                    self.layers = nn.CellList(layers)

                def construct(self, x):
                    for layer in self.layers:
                        x = layer(x)
                    return x
        """,
        explanation=N_(
            "`CellList` is itself a cell, so the parameters inside it are found. `SequentialCell` works too."
        ),
        frameworks=("mindspore",),
        call="""
            import mindspore as ms


            def call(Tower, width, depth):
                cell = Tower(width, depth)
                parameters = cell.trainable_params()
                for number, parameter in enumerate(parameters, start=1):
                    parameter.set_data(ms.ops.full(parameter.shape, number / 4, dtype=ms.float32))
                output = cell(ms.tensor([[1.0] * width]))
                return {"parameters": [p.shape for p in parameters], "output": output if parameters else None}
        """,
        inputs=lambda rng, size: (int(rng.integers(1, 9)), size),
        sizes=(1, 2, 3, 4),
        edge_cases=[(1, 2)],
        hint=N_("Keep the layers in an `nn.CellList`, and let `construct` pass `x` through each of them in turn."),
        mistakes=[
            Mistake(
                N_("`[layer] * depth` repeats one layer, so they all share the same weights."),
                " for _ in range(depth)]",
                "] * depth",
            ),
            Mistake(
                N_("The layers are found, but `construct` does not use what they give."), "x = layer(x)", "layer(x)"
            ),
            Mistake(N_("There should be exactly `depth` layers."), "range(depth)", "range(depth + 1)"),
        ],
    ),
    Exercise(
        id="make_classifier",
        title=N_("a network of any depth"),
        prompt=N_(
            "Return a cell that flattens a batch of images and turns it into logits. `sizes` lists the widths "
            "from input to output, so `[784, 512, 512, 10]` gives this lesson's network. `nn.SequentialCell` "
            "also takes a list of layers. The check sets the parameters to known values."
        ),
        stub="""
            from mindspore import nn


            def make_classifier(sizes):
                raise NotImplementedError
        """,
        solution="""
            from mindspore import nn


            def make_classifier(sizes):
                layers = [nn.Flatten()]
                for inputs, outputs in zip(sizes, sizes[1:]):
                    layers += [nn.Dense(inputs, outputs), nn.ReLU()]
                return nn.SequentialCell(layers[:-1])
        """,
        explanation=N_(
            "Each neighbouring pair of sizes is a `Dense` layer. A `ReLU` stands between them, but not after the last."
        ),
        frameworks=("mindspore",),
        call="""
            import mindspore as ms
            import numpy as np


            def call(make_classifier, images, sizes):
                network = make_classifier(sizes)
                rng = np.random.default_rng(0)
                for parameter in network.trainable_params():
                    parameter.set_data(ms.tensor(rng.normal(size=parameter.shape).round(1), dtype=ms.float32))
                return network(ms.tensor(images, dtype=ms.float32))
        """,
        inputs=images_and_sizes,
        sizes=(1, 2, 3),
        edge_cases=[([[[3.0, -2.0]], [[-3.0, 2.0]]], [2, 3]), ([[[3.0, -2.0]], [[-3.0, 2.0]]], [2, 3, 2])],
        tolerance=1e-4,
        hint=N_(
            "Begin a list with `nn.Flatten()`. Add a `Dense` for each pair of neighbouring sizes, with a `ReLU`"
            " between them."
        ),
        mistakes=[
            Mistake(
                N_("No `ReLU` follows the last layer: it would turn every negative logit into 0."),
                "layers[:-1]",
                "layers",
            ),
            Mistake(N_("Put a `ReLU` between the `Dense` layers."), "nn.ReLU()", "nn.Identity()"),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="weight_shape",
        prompt=N_("`nn.Dense(784, 20)` is given a batch of 64 rows. What is the shape of its weight?"),
        options=[
            wrong(
                N_("(784, 20)"), N_("That is the order of the arguments, and Paddle's layout. MindSpore reverses it.")
            ),
            right(N_("(20, 784)"), N_("There is one row of 784 weights for each of the 20 outputs.")),
            wrong(N_("(64, 20)"), N_("That is the output. The weights are the same for a batch of any size.")),
        ],
    ),
    Question(
        id="without_relu",
        prompt=N_("You remove every `ReLU` from the 784-512-512-10 network. What changes?"),
        options=[
            wrong(N_("The shapes no longer fit."), N_("`ReLU` keeps the shape, so the network still runs.")),
            wrong(N_("It has fewer parameters."), N_("`ReLU` has none. All of them are in the `Dense` layers.")),
            right(
                N_("It can do no more than one `Dense(784, 10)`."),
                N_("Weighted sums of weighted sums merge into a single weighted sum."),
            ),
        ],
    ),
    Question(
        id="layer_in_construct",
        prompt=N_("Someone writes `return nn.Dense(784, 10)(x)` inside `construct`. What goes wrong?"),
        options=[
            right(
                N_("Each call makes a new layer, which is never trained."),
                N_("It is not stored on the cell, so its parameters are not found, and are gone after the call."),
            ),
            wrong(N_("Nothing, it is only slower."), N_("The cell has no parameters, so it can't learn or be saved.")),
            wrong(N_("The output has the wrong shape."), N_("The shape is right, which makes this bug easy to miss.")),
        ],
    ),
]
