"""Lesson 12: weights, comparisons and the defaults that differ."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_, _


def paddle_layer(rng, size):
    """A layer's type and its weights. Half of the matrices are square."""
    kind = str(rng.choice(["Linear", "LayerNorm", "Embedding"]))
    width = size + int(rng.integers(1, 3))
    weight = rng.normal(size=width if kind == "LayerNorm" else (size + 1, width))
    return kind, {"weight": weight} if kind == "Embedding" else {"weight": weight, "bias": rng.normal(size=width)}


def layer_cases():
    import numpy as np

    square, vector = np.array([[1.0, 2.0], [3.0, 4.0]]), np.array([5.0, 6.0])
    return [
        ("Linear", {"weight": square, "bias": vector}),
        ("Embedding", {"weight": square}),
        ("LayerNorm", {"weight": vector, "bias": -vector}),
    ]


def recorded_outputs(rng, size):
    """Both models' outputs by path, of which some differ in one number."""
    reference = {f"layers.{index}": rng.normal(size=(2, 4)) for index in range(size)}
    port = {path: array + rng.normal(0, 1e-6, array.shape) for path, array in reference.items()}
    for array in port.values():
        array[1, 2] += rng.choice([0, 0, 0, 3e-4, -3e-4])
    return reference, port, 1e-4


def output_cases():
    import numpy as np

    zeros = {"a": np.zeros(4), "b": np.zeros(4)}
    return [(zeros, {**zeros, "b": np.array([0, 0, 0, value])}, 0.1) for value in (0, 0.2, -0.2, np.nan)]


def quiet_vectors(rng, size):
    """Small enough for LayerNorm's epsilon to matter."""
    return rng.normal(0, 0.01, (size, 6)), rng.normal(0, 100, (6, 6))


def adapter_weights(rng, size):
    """Ids and a Paddle state dict. The table is small enough for LayerNorm's epsilon to matter."""
    state = {
        "table.weight": rng.normal(0, 0.02, (10, 4)),
        "linear.weight": rng.normal(0, 50, (4, 4)),
        "linear.bias": rng.normal(0, 0.01, 4),
        "norm.weight": rng.normal(1, 0.2, 4),
        "norm.bias": rng.normal(0, 1, 4),
    }
    return rng.integers(0, 10, (2, size)), state


def adapter_cases():
    """One in which only the epsilon tells, and one in which the form of GELU does."""
    import numpy as np

    ids, state = adapter_weights(np.random.default_rng(0), 8)
    return [(ids, {**state, "linear.weight": state["linear.weight"] * scale}) for scale in (0, 1)]


def spread_scores(rng, size):
    """Scores in steps of 5, so that even a wrong answer stays out of the band that gives NaN; and the keys to keep."""
    keep = rng.random(size + 1) < 0.7
    keep[0] = True
    return 5.0 * rng.integers(-7, 8, (2, size + 1)) + 100, keep


def log_shares(shares, scores, keep):
    """On this scale exp(-50) can be told from 0."""
    import numpy as np

    return np.log(np.maximum(np.asarray(shares, "float64"), 1e-35))


# The layer to port: the learner reads it in the stub, and the check builds it
ADAPTER = """

            class Adapter(paddle.nn.Layer):
                def __init__(self):
                    super().__init__()
                    self.table = paddle.nn.Embedding(10, 4)
                    self.linear = paddle.nn.Linear(4, 4)
                    self.norm = paddle.nn.LayerNorm(4)
                    self.dropout = paddle.nn.Dropout(0.2)

                def forward(self, ids):
                    x = self.table(ids)
                    x = x + paddle.nn.functional.gelu(self.linear(x))
                    return self.dropout(self.norm(x))"""

EXERCISES = [
    Exercise(
        id="convert_weights",
        title=N_("convert a layer's weights"),
        prompt=N_(
            '`kind` is "Linear", "LayerNorm" or "Embedding", and `arrays` holds that Paddle layer\'s `weight` and any '
            "`bias`. Return a dict of the arrays as MindSpore names them and lays them out."
        ),
        stub="""
            def convert_weights(kind, arrays):
                raise NotImplementedError
        """,
        solution="""
            def convert_weights(kind, arrays):
                weight = arrays["weight"]
                if kind == "Linear":
                    return {"weight": weight.T, "bias": arrays["bias"]}
                if kind == "LayerNorm":
                    return {"gamma": weight, "beta": arrays["bias"]}
                return {"embedding_table": weight}
        """,
        explanation=N_("The type decides. A linear layer's weight is always transposed, and a table never is."),
        inputs=paddle_layer,
        edge_cases=layer_cases,
        hint=N_("`nn.Dense` keeps its weight as (out, in). The new names are in the lesson's side-by-side picture."),
        mistakes=[
            Mistake(
                N_("A square weight must be transposed too, although its shape already fits."),
                "weight.T",
                "weight if len(weight) == len(weight.T) else weight.T",
            ),
            Mistake(
                N_("An embedding table has one row an id in both frameworks."), 'table": weight', 'table": weight.T'
            ),
        ],
    ),
    Exercise(
        id="first_mismatch",
        title=N_("find the first layer that differs"),
        prompt=N_(
            "`reference` and `port` are dicts that map each path to its output, in the order in which the layers ran."
            " Return the first path where any number differs by more than `tolerance`, or None. A NaN counts as a "
            "difference."
        ),
        stub="""
            import numpy as np


            def first_mismatch(reference, port, tolerance):
                raise NotImplementedError
        """,
        solution="""
            import numpy as np


            def first_mismatch(reference, port, tolerance):
                for path, expected in reference.items():
                    gap = np.abs(port[path] - expected).max()
                    if not gap <= tolerance:
                        return path
                return None
        """,
        explanation=N_("Every comparison with NaN is false, so ask whether the gap is small, and negate that."),
        inputs=recorded_outputs,
        edge_cases=output_cases,
        hint=N_(
            "Go through the paths in order, and return at the first one whose largest absolute difference is "
            "not within `tolerance`."
        ),
        mistakes=[
            Mistake(N_("A mean hides one wrong number among many right ones."), ".max()", ".mean()"),
            Mistake(N_("The port can also be too low. Take the absolute value."), "np.abs(", "("),
            Mistake(N_("`nan > tolerance` is false, so NaN slips through."), "not gap <= tolerance", "gap > tolerance"),
        ],
    ),
    Exercise(
        id="feed_forward",
        title=N_("find the bug"),
        prompt=N_(
            "This should compute `LayerNorm(6, epsilon=1e-5)(GELU()(x @ weight))` as Paddle does, where `weight` is "
            "Paddle's (in, out) matrix. `dense(x, weight)` computes what an `nn.Dense` with that weight and no bias "
            "would. The output has the right shape and looks plausible, but it is wrong. Mend it."
        ),
        stub=Mistake(N_("The weight is square. Which way round does `ops.dense` read it?"), "weight.T", "weight"),
        solution="""
            from mindspore import nn
            from mindspore.ops import dense


            def feed_forward(x, weight):
                hidden = dense(x, weight.T)
                hidden = nn.GELU(approximate=False)(hidden)
                return nn.LayerNorm((6,), epsilon=1e-5)(hidden)
        """,
        explanation=N_("Like `nn.Dense`, `ops.dense` wants (out, in). A square weight passes every check of shapes."),
        frameworks=("mindspore",),
        call="""
            import mindspore as ms


            def call(feed_forward, x, weight):
                return feed_forward(ms.Tensor(x, ms.float32), ms.Tensor(weight, ms.float32))
        """,
        inputs=quiet_vectors,
        edge_cases=[
            ([[scale] * 6], [[row - column / 2 for column in range(6)] for row in range(-2, 4)])
            for scale in (0.3, 0.001)
        ],
        hint=N_("Check the three steps in turn: the weight's layout, the form of GELU, and the epsilon."),
        mistakes=[
            Mistake(N_("Paddle's GELU is the exact one."), "approximate=False", ""),
            Mistake(N_("MindSpore's default epsilon is 1e-7, and Paddle's is 1e-5."), ", epsilon=1e-5", ""),
        ],
    ),
    Exercise(
        id="port_adapter",
        title=N_("port a Paddle layer"),
        prompt=N_(
            "Write the Cell that matches `Adapter`, in training mode too. `port_adapter` gets a trained "
            "`Adapter`, and returns your Cell with that layer's weights in it. `layer.state_dict()` gives them "
            "by name. Do it by hand, without `migrate`."
        ),
        stub="""
            import mindspore as ms
            import paddle
            from mindspore import nn
"""
        + ADAPTER
        + """


            def port_adapter(layer):
                raise NotImplementedError
        """,
        solution="""
            import mindspore as ms
            from mindspore import nn


            class AdapterCell(nn.Cell):
                def __init__(self):
                    super().__init__()
                    self.table = nn.Embedding(10, 4)
                    self.linear = nn.Dense(4, 4)
                    self.gelu = nn.GELU(approximate=False)
                    self.norm = nn.LayerNorm((4,), epsilon=1e-5)
                    self.dropout = nn.Dropout(p=0.2)

                def construct(self, ids):
                    x = self.table(ids)
                    x = x + self.gelu(self.linear(x))
                    return self.dropout(self.norm(x))


            def port_adapter(layer):
                state = {name: tensor.numpy() for name, tensor in layer.state_dict().items()}
                arrays = {
                    "table.embedding_table": state["table.weight"],
                    "linear.weight": state["linear.weight"].T.copy(),
                    "linear.bias": state["linear.bias"],
                    "norm.gamma": state["norm.weight"],
                    "norm.beta": state["norm.bias"],
                }
                cell = AdapterCell()
                ms.load_param_into_net(cell, {name: ms.Parameter(array) for name, array in arrays.items()})
                return cell
        """,
        explanation=N_(
            "Three weights are renamed and one is transposed. Three defaults differ: GELU's form, the epsilon, "
            "and what Dropout's first argument means."
        ),
        frameworks=("mindspore", "paddle"),
        call="""
            import mindspore as ms
            import numpy as np
            import paddle
"""
        + ADAPTER
        + """


            def call(port_adapter, ids, state):
                layer = Adapter()
                layer.set_state_dict({name: np.float32(array) for name, array in state.items()})
                cell = port_adapter(layer)
                output = cell.set_train(False)(ms.Tensor(ids, ms.int64)).numpy()
                in_training = cell.set_train(True)(ms.Tensor(np.ones((100, 50), np.int64))).numpy()
                dropped = round(float(np.mean(in_training == 0)), 1)
                return output, dropped, sum(parameter.size for parameter in cell.trainable_params())
        """,
        judge_by=lambda result, *arguments: {
            _("output in evaluation mode"): result[0],
            _("share dropped in training"): result[1],
            _("trainable numbers"): result[2],
        },
        inputs=adapter_weights,
        edge_cases=adapter_cases,
        sizes=(1, 3, 6),
        tolerance=5e-5,
        hint=N_(
            "Go down the lesson's side-by-side picture: each of its five rows is needed here. Wrap each array in "
            "`ms.Parameter`, and look at the two lists that `load_param_into_net` returns."
        ),
        mistakes=[
            Mistake(N_("A square weight must be transposed too, although its shape already fits."), ".T.copy()", ""),
            Mistake(N_("Paddle's GELU is the exact one."), "approximate=False", ""),
            Mistake(N_("MindSpore's default epsilon is 1e-7, and Paddle's is 1e-5."), ", epsilon=1e-5", ""),
            Mistake(N_("Your Cell drops 80% in training. `nn.Dropout(0.2)` keeps 20%: write `p=`."), "p=0.2", "p=0.8"),
        ],
    ),
    Exercise(
        id="attention_shares",
        title=N_("a softmax that is safe on Windows"),
        prompt=N_(
            "`scores` is a MindSpore tensor of shape (queries, keys), and `keep` a boolean one of shape (keys,) that "
            "is False for padding. Return the attention weights. Add -10,000 to the scores of padding, and see that "
            "no score reaches the softmax more than 50 below the largest of its row. The check compares logarithms, "
            "so it can tell exp(-50) from 0. (This follows the optional section on NaN.)"
        ),
        stub="""
            from mindspore import ops


            def attention_shares(scores, keep):
                raise NotImplementedError
        """,
        solution="""
            from mindspore import ops


            def attention_shares(scores, keep):
                masked = ops.where(keep, scores, scores - 1e4)
                shifted = masked - ops.stop_gradient(ops.amax(masked, -1, True))
                return ops.softmax(ops.maximum(shifted, -50.0), -1)
        """,
        explanation=N_(
            "Mask first, since the largest score may be on padding. Then shift, and only then raise the lowest scores."
        ),
        frameworks=("mindspore",),
        call="""
            import mindspore as ms


            def call(attention_shares, scores, keep):
                return attention_shares(ms.Tensor(scores, ms.float32), ms.Tensor(keep, ms.bool_))
        """,
        judge_by=log_shares,
        inputs=spread_scores,
        edge_cases=[([[100.0, 40.0], [0.0, 5.0]], [True, True]), ([[0.0, 5.0, 70.0]], [True, True, False])],
        tolerance=1e-3,
        hint=N_(
            "Take three steps before `ops.softmax`: mask, subtract each row's largest score, and apply `ops.maximum`."
        ),
        mistakes=[
            Mistake(
                N_("That is the plain softmax. Raise the scores that lie more than 50 below the largest."),
                "ops.maximum(shifted, -50.0)",
                "shifted",
            ),
            Mistake(
                N_("Find the largest score after masking: it may be on padding."),
                "ops.amax(masked,",
                "ops.amax(scores,",
            ),
            Mistake(N_("Each row has its own largest score."), "ops.amax(masked, -1, True)", "masked.max()"),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="hidden_dropout",
        prompt=N_("A port has `nn.Dropout(0.1)`, copied from Paddle. What happens?"),
        options=[
            wrong(N_("The layer comparison fails at once."), N_("It runs in evaluation mode, where dropout is off.")),
            right(
                N_("The layer comparison passes, but training goes badly."),
                N_("The first argument is the share to keep, so training drops 90%. Write `p=0.1`."),
            ),
            wrong(
                N_("Nothing: it means the same."), N_("In Paddle 0.1 is the share dropped, and here the share kept.")
            ),
        ],
    ),
    Question(
        id="parts_pass",
        prompt=N_(
            "Tested alone, attention differs from Paddle's, but its four linear layers pass. What do you suspect? "
            "(This follows the optional hunt for bugs.)"
        ),
        options=[
            wrong(N_("A weight that was not transposed."), N_("Then that linear layer would fail by itself.")),
            wrong(
                N_("A mistake in an earlier layer."), N_("A layer tested alone gets Paddle's input, not the port's.")
            ),
            right(N_("The mask, the scaling or the split into heads."), N_("They are the code between the layers.")),
        ],
    ),
    Question(
        id="padded_input",
        prompt=N_("Why should the batch for the comparison hold texts of different lengths?"),
        options=[
            right(N_("Without padding, the mask has no effect."), N_("A port that ignores the mask would pass.")),
            wrong(N_("It makes the rounding errors smaller."), N_("Rounding does not depend on the other rows.")),
            wrong(N_("MindSpore needs padding."), N_("It takes any rectangular batch, padded or not.")),
        ],
    ),
]
