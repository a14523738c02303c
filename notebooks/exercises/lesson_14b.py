"""Lesson 14b: rounding to 8 bits, an integer product, and smoothing."""

import numpy as np

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def integers_and_scales(rng, size):
    x, weight = rng.integers(-127, 128, (2, size + 1)), rng.integers(-127, 128, (size + 1, 3))
    return x.astype(np.int8), float(rng.uniform(0.01, 0.1)), weight.astype(np.int8), rng.uniform(0.01, 0.1, 3)


EXERCISES = [
    Exercise(
        id="to_int8",
        title=N_("quantize a weight"),
        prompt=N_(
            "`weight` has the shape (in, out), and no column of it is all zeros. Return its integers, as an `int8` "
            "array of that shape, and the scales, of shape (out,). In each column, the number of the largest size "
            "becomes 127 or -127."
        ),
        stub="""
            import numpy as np


            def to_int8(weight):
                raise NotImplementedError
        """,
        solution="""
            import numpy as np


            def to_int8(weight):
                scales = np.abs(weight).max(axis=0) / 127
                return np.round(weight / scales).astype(np.int8), scales
        """,
        explanation=N_("With a scale for each column, one large column does not make the others coarse."),
        inputs=lambda rng, size: (rng.normal(size=(size + 1, size + 2)),),
        edge_cases=[(np.array([[0.304, 2.54], [-1.27, 0.013], [0.058, -1.0]]),)],
        exact_dtype=True,
        hint=N_("Find each column's scale first. Then divide by it, round, and convert to `np.int8`."),
        mistakes=[
            Mistake(N_("The number of the largest size may be negative."), "np.abs(weight)", "weight"),
            Mistake(
                N_("`astype` cuts the fraction off. Round first."), "np.round(weight / scales)", "(weight / scales)"
            ),
        ],
    ),
    Exercise(
        id="int8_product",
        title=N_("find the bug"),
        prompt=N_(
            "`x` (rows, in) and `weight` (in, out) are `int8` arrays. `x_scale` is one number, and `scales` has one "
            "for each column. This should give the product of the numbers that they stand for. It runs, but it is "
            "wrong. Mend it."
        ),
        stub=Mistake(
            N_("What is 100 × 100 in 8 bits?"), "x.astype(np.int32) @ weight.astype(np.int32)", "np.matmul(x, weight)"
        ),
        solution="""
            import numpy as np


            def int8_product(x, x_scale, weight, scales):
                whole = x.astype(np.int32) @ weight.astype(np.int32)
                return whole * x_scale * scales
        """,
        explanation=N_("The factors have 8 bits, but their products are added up in 32. The scales come last."),
        inputs=integers_and_scales,
        edge_cases=[(np.full((1, 3), 127, np.int8), 0.5, np.full((3, 2), 127, np.int8), np.array([1.0, 2.0]))],
        hint=N_("Convert both arrays to a wider integer before you multiply them."),
        mistakes=[
            Mistake(
                N_("16 bits hold one product, but not the sum of three. That is the overflow without VNNI."),
                "x.astype(np.int32) @ weight.astype(np.int32)",
                "x.astype(np.int16) @ weight.astype(np.int16)",
            ),
            Mistake(N_("The input has a scale too."), " * x_scale", ""),
        ],
    ),
    Exercise(
        id="smooth",
        title=N_("smooth an input"),
        prompt=N_(
            "`x` is (tokens, channels) and `weight` is (channels, out). Return both, changed so that their product "
            "stays the same, and so that each channel of `x` has the same largest size as its row of `weight`. Use "
            "one positive factor for each channel. No channel or row is all zeros."
        ),
        stub="""
            import numpy as np


            def smooth(x, weight):
                raise NotImplementedError
        """,
        solution="""
            import numpy as np


            def smooth(x, weight):
                factors = np.sqrt(np.abs(x).max(axis=0) / np.abs(weight).max(axis=1))
                return x / factors, weight * factors[:, None]
        """,
        explanation=N_("A channel of size a and a row of size b meet where a / f = b × f, so f is the root of a / b."),
        inputs=lambda rng, size: (rng.normal(0, 9, (3, size + 1)), rng.normal(size=(size + 1, size + 1))),
        edge_cases=[(np.array([[2.0, -32.0]]), np.array([[2.0, 1.0], [0.5, 0.25]]))],
        hint=N_("If a channel has the size 32 and its row 0.5, which factor brings both to 4?"),
        mistakes=[
            Mistake(N_("That swaps the two sizes. They should meet in the middle."), "np.sqrt(", "("),
            Mistake(N_("A channel of `x` meets a row of `weight`, not a column."), "factors[:, None]", "factors"),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="what_to_ship",
        prompt=N_("You give a colleague the reader's ONNX file. What else do they need to answer questions?"),
        options=[
            wrong(
                N_("Paddle, and the model's class."),
                N_("The file holds the graph, so no class or framework is needed."),
            ),
            right(
                N_("An engine, and the same tokenizing and decoding."),
                N_("The file only turns ids into logits. Other ids give other answers, with no error."),
            ),
            wrong(N_("Only an engine."), N_("An engine takes ids, and nothing in the file makes them from text.")),
        ],
    ),
    Question(
        id="int8_scores_higher",
        prompt=N_("On 50 questions, your 8-bit model scores 1 point of F1 more than float32. What do you conclude?"),
        options=[
            wrong(N_("Rounding improved the model."), N_("One swapped answer in 50 can move F1 by 2 points.")),
            wrong(
                N_("The export is broken."), N_("Small changes swap answers that are nearly tied, in either direction.")
            ),
            right(
                N_("Nothing yet: compare the logits, and score more questions."),
                N_("The logits show how much has changed, and only many questions show whether it matters."),
            ),
        ],
    ),
]
