"""Lesson 16: from a trained Paddle layer to MindSpore, and judging a score."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def lora_layer(rng, size):
    """A square weight, whose shape can't show a missing transpose, its bias, a LoRA pair, a scale and an input."""
    width = size + 1
    weight, bias = rng.normal(size=(width, width)), rng.normal(size=width)
    a, b = rng.normal(size=(width, 2)), rng.normal(size=(2, width))
    return weight, bias, a, b, float(rng.integers(2, 5)), rng.normal(size=(2, width))


EXERCISES = [
    Exercise(
        id="to_dense",
        title=N_("migrate a LoRA layer"),
        prompt=N_(
            "Do for one layer what `migrate_folder` does for all. `layer` is a Paddle layer that computes `x @ "
            "weight + bias + (x @ lora_A @ lora_B) * scaling`, and has those five attributes. Its `weight` is "
            "(in, out). Return a MindSpore `nn.Dense` that computes the same, and leave `layer` as it is. "
            "`.numpy()` gives a Paddle tensor's array, and `parameter.set_data(ms.Tensor(array))` fills a "
            "MindSpore parameter."
        ),
        stub="""
            import mindspore as ms


            def to_dense(layer) -> ms.nn.Dense:
                raise NotImplementedError
        """,
        solution="""
            import mindspore as ms


            def to_dense(layer) -> ms.nn.Dense:
                merged = layer.weight + layer.lora_A @ layer.lora_B * layer.scaling
                inputs, outputs = merged.shape
                dense = ms.nn.Dense(inputs, outputs)
                dense.weight.set_data(ms.Tensor(merged.numpy().T))
                dense.bias.set_data(ms.Tensor(layer.bias.numpy()))
                return dense
        """,
        explanation=N_(
            "Merge in Paddle's layout, (in, out), and transpose once at the end, since `nn.Dense` keeps (out, in)."
        ),
        hint=N_(
            "Merge LoRA into the weight, build `nn.Dense(inputs, outputs)`, and fill both its weight and its bias."
        ),
        frameworks=("mindspore", "paddle"),
        call="""
            import mindspore as ms
            import numpy as np
            import paddle


            def call(to_dense, weight, bias, a, b, scaling, x):
                layer = paddle.nn.Layer()
                for name, values in {"weight": weight, "bias": bias, "lora_A": a, "lora_B": b}.items():
                    array = np.array(values, "float32")
                    setattr(layer, name, layer.create_parameter(array.shape))
                    getattr(layer, name).set_value(array)
                layer.scaling = scaling
                dense = to_dense(layer)
                output = dense(ms.Tensor(np.array(x, "float32")))
                return {"output": output, "is_dense": isinstance(dense, ms.nn.Dense), "paddle_weight": layer.weight}
        """,
        inputs=lora_layer,
        tolerance=1e-4,
        edge_cases=[
            ([[1.0, 2.0], [3.0, 4.0]], [0.5, -0.5], [[1.0], [0.0]], [[0.0, 1.0]], 2.0, [[1.0, 0.0]]),
            ([[1.0], [3.0]], [0.5], [[1.0], [2.0]], [[1.0]], 2.0, [[1.0, 1.0]]),
        ],
        mistakes=[
            Mistake(
                N_("`nn.Dense` keeps its weight as (out, in). A square one fits without the transpose, and is wrong."),
                ".numpy().T",
                ".numpy()",
            ),
            Mistake(N_("The LoRA product must be multiplied by `scaling`."), " * layer.scaling", ""),
            Mistake(
                N_("That is the weight before training. What was learnt is in `lora_A` and `lora_B`."),
                " + layer.lora_A @ layer.lora_B * layer.scaling",
                "",
            ),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="what_to_hold_out",
        prompt=N_("You have labelled 50 passages, with 4 questions each. Which 40 questions do you hold out?"),
        options=[
            wrong(
                N_("Any 40, drawn at random."),
                N_("Almost all their passages would be trained on, so the score would not be that of new text."),
            ),
            wrong(
                N_("The 40 that the reader gets most wrong."),
                N_("Questions chosen for a low score tend to rise after any change, so the gain would be too high."),
            ),
            right(
                N_("All those of 10 passages, drawn at random."),
                N_("The reader then meets text that it has never seen, as it will in use."),
            ),
        ],
    ),
    Question(
        id="reading_an_interval",
        prompt=N_("Training gains 3 points of F1, with a 95% interval from -2 to +8. What do you know?"),
        options=[
            wrong(
                N_("Training helped, by 3 points."),
                N_("The interval holds 0, so the 3 points may be the luck of these questions."),
            ),
            right(
                N_("Too little: score more questions."), N_("Four times as many make the interval about half as wide.")
            ),
            wrong(
                N_("Training did nothing."),
                N_("The interval holds 8 as well as 0. A gain that is not proved may still be there."),
            ),
        ],
    ),
]
