"""Lesson 13: clipping, AdamW and the loss cell."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_, _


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


def two_gradients(rng, size):
    """The gradient of every weight at each of two steps, a rate and a decay."""
    return rng.normal(size=2).tolist(), float(rng.uniform(0.05, 0.2)), float(rng.uniform(0.2, 0.5))


def two_curves(rng, size):
    """MindSpore's losses, Paddle's, and the tolerance. They differ at a few steps, in either direction."""
    expected = rng.uniform(1, 4, size + 2)
    losses = expected + rng.choice([0, 0, 0, 0.001, 0.5, -0.5], size + 2)
    return losses.tolist(), expected.tolist(), 0.01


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
        hint=N_("Work out one length from all the arrays, then multiply each by `limit / max(length, limit)`."),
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
        hint=N_("Count the steps from 1. At step `t`, use `m / (1 - 0.9**t)` and `v / (1 - 0.999**t)`."),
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
                    first = self.cross_entropy(start_logits, start.to(ms.int32))
                    last = self.cross_entropy(end_logits, end.to(ms.int32))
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
        hint=N_("Each cross-entropy is a mean over the batch, and the loss is the mean of the two."),
        mistakes=[
            Mistake(N_("Take the mean of the two losses, not their sum."), "(first + last) / 2", "first + last"),
            Mistake(N_("The loss must be one number, not one for each row."), 'reduction="mean"', 'reduction="none"'),
        ],
    ),
    Exercise(
        id="matching_optimizer",
        title=N_("port an optimiser"),
        prompt=N_(
            "A Paddle project fine-tunes with `AdamW(rate, beta2=0.98, epsilon=1e-6, weight_decay=decay)`. Only "
            "matrices decay, and the layer `embedding` is frozen. `network` is its port, with the Cells "
            "`embedding`, `norm` and `head`. Return the MindSpore optimiser that takes the same steps. In "
            "MindSpore the two factors of the running averages are given as `betas=(0.9, 0.98)`."
        ),
        stub="""
            from mindspore.experimental.optim import AdamW


            def matching_optimizer(network, rate, decay):
                raise NotImplementedError
        """,
        solution="""
            from mindspore.experimental.optim import AdamW


            def matching_optimizer(network, rate, decay):
                network.embedding.embedding_table.requires_grad = False
                parameters = network.trainable_params()
                groups = [
                    {"params": [p for p in parameters if p.ndim > 1], "weight_decay": decay},
                    {"params": [p for p in parameters if p.ndim == 1], "weight_decay": 0.0},
                ]
                return AdamW(groups, rate, betas=(0.9, 0.98), eps=1e-6)
        """,
        explanation=N_(
            "Freeze before you ask for `trainable_params`. Give each group its own decay, since AdamW's default "
            "is 0.01, not 0."
        ),
        frameworks=("mindspore",),
        call="""
            import logging

            import mindspore as ms
            import numpy as np
            from mindspore import nn


            def call(matching_optimizer, gradients, rate, decay):
                network = nn.Cell()
                network.embedding = nn.Embedding(2, 2, embedding_table="ones")
                network.norm = nn.LayerNorm((2,))
                network.head = nn.Dense(2, 1, weight_init="ones", bias_init="ones")
                optimizer = matching_optimizer(network, rate, decay)
                logging.disable(logging.WARNING)  # outside jit, AdamW warns that it compiles each step anew
                try:
                    for gradient in gradients:
                        filled = [np.full(p.shape, gradient, np.float32) for p in optimizer.parameters]
                        optimizer(tuple(map(ms.Tensor, filled)))
                finally:
                    logging.disable(logging.NOTSET)
                return {path: float(p.numpy().mean()) for path, p in network.parameters_and_names()}
        """,
        inputs=two_gradients,
        edge_cases=[([1e-5, 1e-6], 0.1, 0.5)],
        sizes=(1,),
        seconds=20,
        hint=N_("Use `AdamW` with two groups, and set `betas` and `eps`. The check shows each weight after two steps."),
        mistakes=[
            Mistake(N_("The embedding table has moved. Set its `requires_grad` to False first."), "= False", "= True"),
            Mistake(N_("A group without a `weight_decay` gets AdamW's default of 0.01."), ', "weight_decay": 0.0', ""),
            Mistake(N_("Tiny gradients show the epsilon. Pass `eps=1e-6`."), ", eps=1e-6", ""),
        ],
    ),
    Exercise(
        id="StopAtGap",
        title=N_("a callback that guards a migration"),
        prompt=N_(
            "`expected` lists Paddle's loss at each step. Write a callback that stops `Model.train` at the "
            "first step whose loss differs from it by more than `tolerance`, or is NaN, and keeps that step's "
            "number in `self.step`. `run_context.original_args().cur_step_num` counts the steps from 1, and "
            "`run_context.request_stop()` ends the training."
        ),
        stub="""
            from mindspore.train import Callback


            class StopAtGap(Callback):
                def __init__(self, expected, tolerance):
                    self.expected, self.tolerance, self.step = expected, tolerance, None

                def on_train_step_end(self, run_context):
                    raise NotImplementedError
        """,
        solution="""
            from mindspore.train import Callback


            class StopAtGap(Callback):
                def __init__(self, expected, tolerance):
                    self.expected, self.tolerance, self.step = expected, tolerance, None

                def on_train_step_end(self, run_context):
                    state = run_context.original_args()
                    gap = abs(float(state.net_outputs) - self.expected[state.cur_step_num - 1])
                    if not gap <= self.tolerance:
                        self.step = state.cur_step_num
                        run_context.request_stop()
        """,
        explanation=N_(
            "`on_train_step_end` runs after every step, and `net_outputs` is what the step returned. Step 1 "
            "belongs to `expected[0]`."
        ),
        frameworks=("mindspore",),
        call="""
            import numpy as np
            from mindspore import nn
            from mindspore.dataset import GeneratorDataset
            from mindspore.train import Model


            class Replay(nn.Cell):
                steps_run = 0

                def construct(self, loss):
                    self.steps_run += 1
                    return loss


            def call(StopAtGap, losses, expected, tolerance):
                step, callback = Replay(), StopAtGap(expected, tolerance)
                dataset = GeneratorDataset([(np.array(loss, np.float32),) for loss in losses], ["loss"], shuffle=False)
                Model(step).train(1, dataset, callbacks=[callback])
                return callback.step, step.steps_run
        """,
        judge_by=lambda result, *arguments: {"self.step": result[0], _("steps that ran"): result[1]},
        inputs=two_curves,
        edge_cases=[([3.0, second, 1.0], [3.0, 2.0, 1.0], 0.01) for second in (2.0, 2.5, 1.5, float("nan"))],
        sizes=(2, 4, 6),
        hint=N_("Get the loss as `KeepLosses` does in the lesson. Step 1 belongs to `expected[0]`."),
        mistakes=[
            Mistake(N_("The training went on. Call `request_stop`."), "run_context.request_stop()", "pass"),
            Mistake(N_("A loss that is too low differs too. Take the absolute value."), "abs(", "("),
            Mistake(
                N_("`nan > tolerance` is false, so NaN slips through."),
                "not gap <= self.tolerance",
                "gap > self.tolerance",
            ),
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
