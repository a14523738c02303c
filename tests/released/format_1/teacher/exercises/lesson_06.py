"""Lesson 06: padding."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def rows_of_ids(rng, size):
    """`rng` is a NumPy Generator, and `size` grows from 1 to 12. Return a tuple of arguments."""
    return [rng.integers(1, 99, rng.integers(1, size + 2)).tolist() for _ in range(size)], int(rng.integers(0, 3))


EXERCISES = [
    Exercise(
        id="pad",  # the name of the function or class that the learner writes
        title=N_("pad a batch"),
        prompt=N_("Return one array, with each row filled up on the right with `value`."),
        stub="""
            import numpy as np


            def pad(rows, value):
                raise NotImplementedError
        """,
        solution="""
            import numpy as np


            def pad(rows, value):
                width = max(len(row) for row in rows)
                return np.array([row + [value] * (width - len(row)) for row in rows])
        """,
        explanation=N_("The longest row sets the width, and each row gets what it lacks."),
        inputs=rows_of_ids,
        edge_cases=[([[5], [6, 7]], 9), ([[], [4]], 0)],
        mistakes=[  # a hint, then a piece of the solution and what replaces it
            Mistake(N_("Fill with `value`, which is not always 0."), "[value]", "[0]"),
            Mistake(N_("The first row may not be the longest."), "max(len(row) for row in rows)", "len(rows[0])"),
        ],
    ),
    Exercise(
        id="row_means",
        title=N_("find the bug"),
        prompt=N_("This should give the mean of each row, as a MindSpore tensor. It runs, but it is wrong. Mend it."),
        stub=Mistake(N_("Which axis disappears in a mean?"), "axis=1", "axis=0"),  # the solution, with this bug
        solution="""
            import mindspore as ms


            def row_means(x):
                return x.astype(ms.float32).mean(axis=1)
        """,
        explanation=N_("The axis that you name is the one that is averaged away."),
        frameworks=("mindspore",),
        call="""
            import mindspore as ms


            def call(row_means, x):
                return row_means(ms.Tensor(x))
        """,
        inputs=lambda rng, size: (rng.normal(size=(size, size + 1)),),
        edge_cases=[([[1.0, 3.0]],)],
        mistakes=[
            Mistake(N_("Without an axis, you get one mean for everything."), "axis=1", ""),
            Mistake(N_("That is the sum."), ".mean(", ".sum("),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="why_pad",
        prompt=N_("Why is a batch padded?"),
        options=[  # shown in this order, so vary the place of the right one
            wrong(N_("To save work."), N_("Padding adds work: the zeros are multiplied too.")),
            right(N_("A tensor is rectangular."), N_("Every row of a tensor has the same length.")),
            wrong(N_("To mark the end of a text."), N_("`[SEP]` does that, and the longest row has no padding.")),
        ],
    ),
]
