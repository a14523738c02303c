"""Lesson 12b: what a trace records, and what it bakes in."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def order_of_calls(rng, size):
    """The names of the layers that a model calls, in turn."""
    return ([str(name) for name in rng.choice(["first", "act", "last"], size)],)


def padded_vectors(rng, size):
    """Vectors of shape (batch, tokens, 3), and a mask with at least one real token in each row."""
    batch, tokens = int(rng.integers(1, 5)), size + 1
    lengths = rng.integers(1, tokens + 1, batch)
    return rng.normal(size=(batch, tokens, 3)), [[float(at < length) for at in range(tokens)] for length in lengths]


EXERCISES = [
    Exercise(
        id="called_layers",
        title=N_("trace the layers"),
        prompt=N_(
            "Run the Paddle `model` once on `x`, and return the names of the layers that it called, in the order of "
            "the calls. `model.named_sublayers()` gives each name and layer. `layer.register_forward_post_hook(hook)` "
            "has Paddle call `hook(layer, inputs, output)` whenever that layer has run."
        ),
        stub="""
            def called_layers(model, x):
                raise NotImplementedError
        """,
        solution="""
            def called_layers(model, x):
                names = []
                for name, layer in model.named_sublayers():
                    layer.register_forward_post_hook(lambda layer, inputs, output, name=name: names.append(name))
                model(x)
                return names
        """,
        explanation=N_(
            "Only a run tells which layers a model uses, and how often. `name=name` gives each hook its own name."
        ),
        frameworks=("paddle",),
        call="""
            import paddle


            def call(called_layers, order):
                class Model(paddle.nn.Layer):
                    def __init__(self):
                        super().__init__()
                        self.first = paddle.nn.Linear(2, 2)
                        self.act = paddle.nn.ReLU()
                        self.last = paddle.nn.Linear(2, 2)

                    def forward(self, x):
                        for name in order:
                            x = getattr(self, name)(x)
                        return x

                return called_layers(Model(), paddle.ones([1, 2]))
        """,
        inputs=order_of_calls,
        edge_cases=[(["first", "act", "last", "act"],), (["last", "first"],)],
        hint=N_("Give every layer a hook that appends its name to one list. Then call the model."),
        mistakes=[
            Mistake(
                N_("That is the order in which the layers were defined. `forward` may call them in another."),
                "return names",
                "return [name for name, layer in model.named_sublayers()]",
            ),
            Mistake(
                N_("Every hook reads `name` after the loop has ended. Fix its value with a default: `name=name`."),
                ", name=name:",
                ":",
            ),
            Mistake(N_("Hooks record nothing until the model runs."), "model(x)", "pass"),
        ],
    ),
    Exercise(
        id="mean_of_tokens",
        title=N_("find the size that was baked in"),
        prompt=N_(
            "`vectors` is a MindSpore tensor of shape (batch, tokens, size), and `mask` (batch, tokens) is 1.0 for a "
            "real token. This should give each row's mean over its real tokens. It was right on the example that it "
            "was traced on, in which every row had 6 tokens and no padding. Make it right for every input."
        ),
        stub=Mistake(N_("Where does the 6 come from?"), "mask.sum(1, keepdims=True)", "6"),
        solution="""
            def mean_of_tokens(vectors, mask):
                total = (vectors * mask.unsqueeze(-1)).sum(1)
                return total / mask.sum(1, keepdims=True)
        """,
        explanation=N_("The count differs from row to row, so it has to be computed from the mask, as a tensor."),
        frameworks=("mindspore",),
        call="""
            import mindspore as ms


            def call(mean_of_tokens, vectors, mask):
                return mean_of_tokens(ms.Tensor(vectors, ms.float32), ms.Tensor(mask, ms.float32))
        """,
        inputs=padded_vectors,
        edge_cases=[([[[2.0], [4.0], [9.0]], [[3.0], [7.0], [7.0]]], [[1.0, 1.0, 0.0], [1.0, 0.0, 0.0]])],
        hint=N_("Divide each row by the number of its own real tokens."),
        mistakes=[
            Mistake(N_("The width counts the padding too."), "mask.sum(1, keepdims=True)", "mask.shape[1]"),
            Mistake(N_("That counts the tokens of the whole batch."), "mask.sum(1, keepdims=True)", "mask.sum()"),
        ],
    ),
    Exercise(
        id="shrink_rows",
        title=N_("take the branch out"),
        prompt=N_(
            "For one vector `x`, a model says `if length > limit: x = x * limit / length`, where `length` is the "
            "root of the sum of its squares. Write that for a Paddle tensor of shape (batch, size), with no `if`, so "
            "that each row is judged by itself and a trace sees both cases."
        ),
        stub="""
            import paddle


            def shrink_rows(x, limit):
                raise NotImplementedError
        """,
        solution="""
            import paddle


            def shrink_rows(x, limit):
                length = (x * x).sum(axis=1, keepdim=True).sqrt()
                return x * limit / paddle.clip(length, min=limit)
        """,
        explanation=N_(
            "A short row is multiplied by `limit / limit`. `paddle.where` gives the same values, but it computes both "
            "sides, and for a row of zeros the unused one is NaN, which spoils the gradient."
        ),
        frameworks=("paddle",),
        call="""
            import paddle


            def call(shrink_rows, x, limit):
                return shrink_rows(paddle.to_tensor(x, "float32"), limit)
        """,
        inputs=lambda rng, size: (rng.normal(size=(size, 3)), float(rng.uniform(1, 2))),
        edge_cases=[([[3.0, 4.0], [0.6, 0.8]], 2.0), ([[0.0, 0.0], [0.0, 5.0]], 1.0)],
        hint=N_("Compute one length for each row, then choose with `paddle.where` or `paddle.clip`."),
        mistakes=[
            Mistake(N_("A row that is short enough must stay as it is."), "paddle.clip(length, min=limit)", "length"),
            Mistake(N_("That is one length for the whole batch."), "axis=1, keepdim=True", ""),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="traced_input",
        prompt=N_("A traced port gives exactly Paddle's output on the example that was traced. What does that show?"),
        options=[
            wrong(
                N_("That the port is right."), N_("A size or a branch that was baked in is right on that input too.")
            ),
            wrong(N_("That it trains in the same way."), N_("Gradients and train mode have not been compared at all.")),
            right(
                N_("Little: it must also agree on other shapes and values."),
                N_("Only an input that was not traced can show what was baked in."),
            ),
        ],
    ),
    Question(
        id="which_branch",
        prompt=N_("Which of these lines in a `forward` can one run of the model not turn into source?"),
        options=[
            wrong(N_("`for block in self.blocks:`"), N_("The blocks are the same for every input.")),
            right(N_("`if x.max() > 1:`"), N_("The values decide, and the run takes only one side.")),
            wrong(N_("`x = paddle.where(x > 1, a, b)`"), N_("That is one operation, and both sides are computed.")),
        ],
    ),
]
