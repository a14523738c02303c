"""Lesson 13: clipping, AdamW and the loss cell."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def some_gradients(rng, size):
    """A matrix, a vector and a limit, which they may or may not pass."""
    return [rng.normal(size=(size, 2)), rng.normal(size=size)], float(rng.uniform(0.5, 6))


def clipping_cases():
    import numpy as np

    return [([np.array([3.0]), np.array([-4.0])], limit) for limit in (1.0, 10.0)] + [([np.zeros(2)], 1.0)]


def training_run(rng, size):
    """A weight, its gradient at each step, a rate and a decay."""
    return rng.normal(size=3), rng.normal(size=(size, 3)), float(rng.uniform(0.05, 0.2)), float(rng.uniform(0.1, 0.5))


def run_cases():
    import numpy as np

    return [(np.array([2.0]), np.array(gradients), 0.1, 0.5) for gradients in ([[1.0]], [[0.0]], [[1.0], [-3.0]])]


def logits_and_labels(rng, size):
    """Start and end logits (batch, width), then start and end labels (batch,)."""
    return (*rng.normal(size=(2, size, size + 2)), *rng.integers(0, size + 2, (2, size)))


EXERCISES = [
    Exercise(
        id="clip_together",
        title=N_("clip by the global norm"),
        prompt=N_(
            "The joint length of a list of gradients is the square root of the sum of all their squares. If it is "
            "above `limit`, scale them all by one factor so that it becomes `limit`. Return the list of arrays."
        ),
        stub="""
            import numpy as np


            def clip_together(gradients, limit):
                raise NotImplementedError
        """,
        solution="""
            import numpy as np


            def clip_together(gradients, limit):
                length = np.sqrt(sum(np.sum(g**2) for g in gradients))
                return [g * limit / max(length, limit) for g in gradients]
        """,
        explanation=N_("One factor for all keeps the direction of the step. `max` leaves short gradients alone."),
        inputs=some_gradients,
        edge_cases=clipping_cases,
        mistakes=[
            Mistake(N_("Gradients below the limit must stay as they are."), "max(length, limit)", "(length or 1)"),
            Mistake(N_("Use one length for all, not one for each."), "max(length,", "max(np.linalg.norm(g),"),
            Mistake(
                N_("Cutting off each number changes the direction."),
                "g * limit / max(length, limit)",
                "g.clip(-limit, limit)",
            ),
        ],
    ),
    Exercise(
        id="adamw_steps",
        title=N_("AdamW as Paddle does it"),
        prompt=N_(
            "Return `weight` after one step for each of `gradients`. `m` and `v` start at 0. A step multiplies the "
            "weight by `1 - rate * decay`, sets `m = 0.9 * m + 0.1 * g` and `v = 0.999 * v + 0.001 * g**2`, and "
            "subtracts `rate * m / (sqrt(v) + 1e-8)`, using `m` and `v` with their bias correction."
        ),
        stub="""
            import numpy as np


            def adamw_steps(weight, gradients, rate, decay):
                raise NotImplementedError
        """,
        solution="""
            import numpy as np


            def adamw_steps(weight, gradients, rate, decay):
                m = v = 0
                for t, g in enumerate(gradients, start=1):
                    m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
                    mean, square = m / (1 - 0.9**t), v / (1 - 0.999**t)
                    weight = weight * (1 - rate * decay) - rate * mean / (np.sqrt(square) + 1e-8)
                return weight
        """,
        explanation=N_("Steps count from 1. The corrected values are used for this step only, and are not stored."),
        inputs=training_run,
        edge_cases=run_cases,
        mistakes=[
            Mistake(
                N_("That is `nn.AdamWeightDecay`: no bias correction."), "m / (1 - 0.9**t), v / (1 - 0.999**t)", "m, v"
            ),
            Mistake(N_("Keep `m` and `v` uncorrected for the next step."), "mean, square = ", "mean, square = m, v = "),
            Mistake(N_("The weight must also decay."), " * (1 - rate * decay)", ""),
        ],
    ),
    Exercise(
        id="ReaderLoss",
        title=N_("find the bug"),
        prompt=N_(
            "This Cell should give the loss that the lesson's Paddle code gives. Its gradients point the right way, "
            "but its curve is off from the very first step, and further off for larger batches. Mend it."
        ),
        stub=Mistake(
            N_("How does Paddle combine the losses of a batch's rows?"), 'reduction="mean"', 'reduction="sum"'
        ),
        solution="""
            import mindspore as ms
            from mindspore import nn


            class ReaderLoss(nn.Cell):
                def __init__(self):
                    super().__init__()
                    self.cross_entropy = nn.CrossEntropyLoss(reduction="mean")

                def construct(self, start_logits, end_logits, start, end):
                    first = self.cross_entropy(start_logits, start.astype(ms.int32))
                    last = self.cross_entropy(end_logits, end.astype(ms.int32))
                    return (first + last) / 2
        """,
        explanation=N_("A gap at step 1 comes before any update, so it is in the loss. Paddle takes the batch's mean."),
        frameworks=("mindspore",),
        call="""
            import mindspore as ms


            def call(ReaderLoss, start_logits, end_logits, start, end):
                logits = ms.Tensor(start_logits, ms.float32), ms.Tensor(end_logits, ms.float32)
                return ReaderLoss()(*logits, ms.Tensor(start, ms.int64), ms.Tensor(end, ms.int64))
        """,
        inputs=logits_and_labels,
        edge_cases=[([[2.0, 0.0], [0.0, 1.0]], [[0.0, 3.0], [1.0, 0.0]], [0, 0], [1, 0])],
        mistakes=[
            Mistake(N_("Take the mean of the two losses, not their sum."), "(first + last) / 2", "first + last"),
            Mistake(N_("The loss must be one number, not one for each row."), 'reduction="mean"', 'reduction="none"'),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="curves_part",
        prompt=N_("The first loss and its gradients equal Paddle's, but the second loss does not. Where do you look?"),
        options=[
            wrong(N_("At the converted weights."), N_("Wrong weights would already show in the first loss.")),
            wrong(N_("At the loss function."), N_("It gave the right value and the right gradients.")),
            right(
                N_("At the optimizer: its rate, clipping and bias correction."),
                N_("The update is what happens between the two losses. Check that the second batch is the same, too."),
            ),
        ],
    ),
    Question(
        id="what_to_evaluate",
        prompt=N_("You trained with `Model(step).train`. Which Cell do you use to answer the test questions?"),
        options=[
            wrong(
                N_("`step`, since it holds the trained weights."), N_("Each call would train on the test questions.")
            ),
            right(N_("The network inside it."), N_("It shares the trained weights, needs no labels and gives logits.")),
            wrong(N_("The network with its loss."), N_("That needs the labels, and gives a loss in place of logits.")),
        ],
    ),
    Question(
        id="same_seed",
        prompt=N_("Why is dropout off while the loss curves are compared?"),
        options=[
            right(
                N_("The frameworks would drop different values, even with the same seed."),
                N_("Each has its own random numbers, so even a correct port would differ."),
            ),
            wrong(N_("`Model.train` does not support it."), N_("It does, and it switches training mode on for you.")),
            wrong(N_("Dropout has no gradient."), N_("Gradients flow through the values that it keeps.")),
        ],
    ),
]
