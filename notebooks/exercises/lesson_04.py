"""Lesson 04: training."""

from typing import Any

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_, _


def logits_and_labels(rng: Any, size: int) -> tuple[Any, ...]:
    """Scores for `size` samples, and the right class of each."""
    classes = int(rng.integers(2, 6))
    return rng.normal(0, 2, (size, classes)).round(2), rng.integers(0, classes, size)


def extreme_logits() -> list[tuple[Any, ...]]:
    """A toss-up, an ordinary batch, and scores whose powers overflow."""
    import numpy as np

    cases = [([[0.0, 0.0]], [0]), ([[2.0, 0.0], [1.0, 4.0]], [0, 0]), ([[1000.0, 0.0], [-1000.0, -1001.0]], [1, 0])]
    return [(np.array(logits), np.array(labels)) for logits, labels in cases]


def uneven_batches(rng: Any, size: int) -> tuple[Any, ...]:
    """Batches of answers and labels, each of its own length."""
    return ([tuple(rng.integers(0, 3, (2, rng.integers(1, 6))).tolist()) for batch in range(size)],)


EXERCISES = [
    Exercise(
        id="overall_accuracy",
        title=N_("accuracy over many batches"),
        prompt=N_(
            "`batches` is a list of pairs `(answers, labels)`, each two lists of digits. Return the share of all the "
            "answers that are right, from 0 to 1. The batches are not all of the same size."
        ),
        stub="""
            def overall_accuracy(batches):
                raise NotImplementedError
        """,
        solution="""
            def overall_accuracy(batches):
                hits = [answer == label for answers, labels in batches for answer, label in zip(answers, labels)]
                return sum(hits) / len(hits)
        """,
        explanation=N_(
            "Count over samples. An average of the batches' accuracies gives a short batch too much weight."
        ),
        inputs=uneven_batches,
        edge_cases=[([([1, 2, 3], [1, 2, 3]), ([4], [5])],), ([([7], [7])],)],
        hint=N_("Count the right answers and all the answers over every batch, and divide once, at the end."),
        mistakes=[
            Mistake(
                N_("You averaged the batches' accuracies. Each sample should count equally, not each batch."),
                "answer == label for answers, labels in batches for answer, label in zip(answers, labels)",
                "sum(a == b for a, b in zip(*batch)) / len(batch[0]) for batch in batches",
            ),
            Mistake(N_("Divide by the number of samples, not of batches."), "len(hits)", "len(batches)"),
            Mistake(N_("Return a share from 0 to 1, not a percentage."), "sum(hits)", "100 * sum(hits)"),
        ],
    ),
    Exercise(
        id="loss_by_hand",
        title=N_("a cross-entropy that can't overflow"),
        prompt=N_(
            "Return the mean cross-entropy of `logits` (batch, classes) for `labels` (batch,), with NumPy. It must "
            "work for logits as large as 1000, where `np.exp` overflows. Two facts help: softmax does not change if "
            "you subtract the same number from a whole row, and ln(a / b) = ln(a) − ln(b)."
        ),
        stub="""
            import numpy as np


            def loss_by_hand(logits, labels):
                raise NotImplementedError
        """,
        solution="""
            import numpy as np


            def loss_by_hand(logits, labels):
                shifted = logits - logits.max(axis=1, keepdims=True)
                log_p = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
                return -log_p[np.arange(len(labels)), labels].mean()
        """,
        explanation=N_(
            "After the shift, the largest power in a row is 1, so the sum is safe. Working in logarithms keeps a tiny "
            "probability from rounding to 0. This is why `CrossEntropyLoss` wants logits."
        ),
        call="""
            import numpy as np


            def call(loss_by_hand, logits, labels):
                with np.errstate(all="ignore"):
                    return loss_by_hand(logits, labels)
        """,
        inputs=logits_and_labels,
        edge_cases=extreme_logits,
        hint=N_("If you get `nan` or `inf`: subtract each row's maximum, and never form the probabilities themselves."),
        mistakes=[
            Mistake(N_("Average over the batch. You added the losses up."), ".mean()", ".sum()"),
            Mistake(N_("The loss is minus the logarithm, so it is never negative."), "-log_p", "log_p"),
            Mistake(
                N_("A probability rounded to 0 before you took its logarithm. Subtract logarithms, and don't divide."),
                "shifted - np.log(np.exp(shifted).sum(",
                "np.log(np.exp(shifted)) - np.log(np.exp(shifted).sum(",
            ),
        ],
    ),
    Exercise(
        id="minimise",
        title=N_("gradient descent on any function"),
        prompt=N_(
            "`function` takes a tensor `w` and returns a loss. Starting from the tensor `w`, take `steps` steps "
            "of gradient descent with `ms.value_and_grad`, and return the final `w`. `w` may hold several "
            "numbers, so compute with tensors, not with `item()`. The result has the shape of `w`."
        ),
        stub="""
            import mindspore as ms


            def minimise(function, w, learning_rate, steps):
                raise NotImplementedError
        """,
        solution="""
            import mindspore as ms


            def minimise(function, w, learning_rate, steps):
                value_and_slope = ms.value_and_grad(function)
                for _ in range(steps):
                    _, slope = value_and_slope(w)
                    w = w - learning_rate * slope
                return w
        """,
        explanation=N_("Make the gradient function once, but call it at every step: the slope changes as `w` moves."),
        frameworks=("mindspore",),
        call="""
            import mindspore as ms


            def call(minimise, lowest_at, w, learning_rate, steps):
                target = ms.tensor(lowest_at)
                return minimise(lambda w: ((w - target) ** 2).sum(), ms.tensor(w), learning_rate, steps)
        """,
        inputs=lambda rng, size: (*rng.normal(size=(2, 2)).round(1).tolist(), int(rng.integers(1, 9)) / 20, size),
        sizes=(1, 2, 3, 5, 8),
        edge_cases=[([3.0], [0.0], 0.25, 1), ([3.0], [0.0], 0.25, 2), ([3.0], [1.0], 0.25, 0)],
        hint=N_("`ms.value_and_grad(function)` gives a new function. Call it on the current `w` at every step."),
        mistakes=[
            Mistake(N_("The gradient points uphill. Step against it."), "w - learning_rate", "w + learning_rate"),
            Mistake(N_("`value_and_grad` gives the value first, and the gradient second."), "_, slope", "slope, _"),
            Mistake(N_("Multiply the gradient by the learning rate."), "learning_rate * slope", "slope"),
        ],
    ),
    Exercise(
        id="fit",
        title=N_("find the bug"),
        prompt=N_(
            "This should train `network` for `steps` steps on one batch, and return the loss at each step. It runs "
            "without an error, but the loss never moves. Mend it."
        ),
        stub=Mistake(
            N_("The gradients are computed. Which line changes the parameters?"), "        optimizer(gradients)\n", ""
        ),
        solution="""
            import mindspore as ms
            from mindspore import nn


            def fit(network, inputs, labels, steps):
                loss_fn = nn.CrossEntropyLoss()
                optimizer = nn.SGD(network.trainable_params(), 0.5)

                def forward():
                    return loss_fn(network(inputs), labels)

                grad_fn = ms.value_and_grad(forward, grad_position=None, weights=optimizer.parameters)
                losses = []
                for _ in range(steps):
                    loss, gradients = grad_fn()
                    optimizer(gradients)
                    losses.append(loss.item())
                return losses
        """,
        explanation=N_(
            "`value_and_grad` only measures. Nothing changes until the optimiser is called with the gradients."
        ),
        frameworks=("mindspore",),
        call="""
            import mindspore as ms
            from mindspore import nn


            def call(fit, inputs, labels, steps):
                network = nn.Dense(2, 3, weight_init="zeros", bias_init="zeros")
                return fit(network, ms.tensor(inputs, dtype=ms.float32), ms.tensor(labels, dtype=ms.int32), steps)
        """,
        inputs=lambda rng, size: (rng.normal(size=(size, 2)).round(1), rng.integers(0, 3, size), 3),
        sizes=(2, 4),
        edge_cases=[([[1.0, 0.0]], [2], 2)],
        tolerance=1e-4,
        hint=N_(
            "Each step needs three things: get the loss and the gradients, update the parameters, and keep the loss."
        ),
        mistakes=[
            Mistake(
                N_("Give the loss the logits. It applies softmax itself."),
                "network(inputs)",
                "nn.Softmax()(network(inputs))",
            ),
            Mistake(N_("The learning rate was not the problem. Leave it at 0.5."), "0.5", "5.0"),
        ],
    ),
    Exercise(
        id="train_epochs",
        title=N_("write a training loop"),
        prompt=N_(
            "`dataset` gives batches of `(inputs, labels)`, and `optimizer` already holds the parameters of "
            "`network`. Put the network in training mode, and train it for `epochs` epochs with the cross-entropy"
            " loss. Return a list with the mean of the batches' losses for each epoch. Leave out `jit`. Use one "
            "iterator for all the epochs."
        ),
        stub="""
            import mindspore as ms
            from mindspore import nn


            def train_epochs(network, dataset, optimizer, epochs):
                raise NotImplementedError
        """,
        solution="""
            import mindspore as ms
            from mindspore import nn


            def train_epochs(network, dataset, optimizer, epochs):
                loss_fn = nn.CrossEntropyLoss()

                def forward(inputs, labels):
                    return loss_fn(network(inputs), labels)

                grad_fn = ms.value_and_grad(forward, grad_position=None, weights=optimizer.parameters)
                network.set_train(True)
                batches = dataset.create_tuple_iterator(num_epochs=epochs)
                means = []
                for _ in range(epochs):
                    losses = []
                    for inputs, labels in batches:
                        loss, gradients = grad_fn(inputs, labels)
                        optimizer(gradients)
                        losses.append(loss.item())
                    means.append(sum(losses) / len(losses))
                return means
        """,
        explanation=N_(
            "The gradient function and the iterator are made once. Only two lines must run for every batch: get"
            " the gradients, and call the optimiser."
        ),
        frameworks=("mindspore",),
        call="""
            import numpy as np
            from mindspore import nn
            from mindspore.dataset import GeneratorDataset


            def counted(create_iterator, made):
                def create(*arguments, **options):
                    made.append(create_iterator)
                    return create_iterator(*arguments, **options)

                return create


            def call(train_epochs, inputs, labels, epochs):
                samples = list(zip(np.float32(inputs), np.int32(labels)))
                dataset = GeneratorDataset(samples, ["inputs", "labels"], shuffle=False).batch(2)
                made = []
                dataset.create_tuple_iterator = counted(dataset.create_tuple_iterator, made)
                dataset.create_dict_iterator = counted(dataset.create_dict_iterator, made)
                network = nn.Dense(2, 3, weight_init="zeros", bias_init="zeros")
                losses = train_epochs(network, dataset, nn.SGD(network.trainable_params(), 0.5), epochs)
                return {"losses": losses, "weight": network.weight.asnumpy(), "training": network.training}, len(made)
        """,
        judge_by=lambda result, *arguments: {**result[0], _("one iterator for all the epochs"): result[1] == 1},
        inputs=lambda rng, size: (rng.normal(size=(2 * size, 2)).round(1), rng.integers(0, 3, 2 * size), size),
        sizes=(3,),
        edge_cases=[([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0], [2.0, 0.0]], [0, 1, 2, 0], 2)],
        tolerance=1e-4,
        hint=N_(
            "Follow the lesson's loop: `value_and_grad` with `grad_position=None` and "
            "`weights=optimizer.parameters`, then one call of the optimiser for each batch. Start a new list of"
            " losses in each epoch."
        ),
        mistakes=[
            Mistake(
                N_("The weights never changed. Call the optimiser with the gradients."), "optimizer(gradients)", "pass"
            ),
            Mistake(
                N_("That is the loss of the last batch. Average over the epoch."),
                "sum(losses) / len(losses)",
                "losses[-1]",
            ),
            Mistake(
                N_("A new network is in evaluation mode. Call `set_train(True)`."), "network.set_train(True)", "pass"
            ),
            Mistake(
                N_(
                    "With a fixed seed, a new iterator in each epoch repeats the same order. Make one, before the loop."
                ),
                "in batches:",
                "in dataset.create_tuple_iterator(num_epochs=1):",
            ),
        ],
    ),
    Exercise(
        id="restore",
        title=N_("a load that can't fail quietly"),
        prompt=N_(
            "`saved` is a dictionary from `ms.load_checkpoint`. Since it was saved, the network's attribute `old` has"
            " been renamed `new`, as when `layers` became `stack`. Load the values into `network`. Raise `ValueError`"
            " if any parameter gets no value. Values that the network has no use for are fine. (This follows the "
            "optional section on loading.)"
        ),
        stub="""
            import mindspore as ms


            def restore(network, saved, old, new):
                raise NotImplementedError
        """,
        solution="""
            import mindspore as ms


            def restore(network, saved, old, new):
                renamed = {name.replace(f"{old}.", f"{new}."): value for name, value in saved.items()}
                missing, unused = ms.load_param_into_net(network, renamed)
                if missing:
                    raise ValueError(missing)
        """,
        explanation=N_(
            "`load_param_into_net` only warns, so the check is yours to make. Unused values are normal: a "
            "checkpoint often holds the optimiser's too."
        ),
        frameworks=("mindspore",),
        call="""
            import logging

            import mindspore as ms
            from mindspore import nn


            def call(restore, values, old, new):
                network = nn.Cell()
                setattr(network, new, nn.Dense(2, 1, weight_init="zeros", bias_init="zeros"))
                saved = {name: ms.Parameter(ms.tensor(value, dtype=ms.float32), name) for name, value in values.items()}
                logging.disable(logging.WARNING)
                try:
                    restore(network, saved, old, new)
                finally:
                    logging.disable(logging.NOTSET)
                return {name: parameter.asnumpy() for name, parameter in network.parameters_and_names()}
        """,
        inputs=lambda rng, size: (
            {"head.weight": rng.normal(size=(1, 2)).round(1), "head.bias": rng.normal(size=1).round(1)},
            "head",
            "output",
        ),
        sizes=(1, 2),
        edge_cases=[
            ({"layers.weight": [[1.0, 2.0]], "layers.bias": [3.0]}, "layers", "stack"),
            ({"layers.weight": [[1.0, 2.0]], "layers.bias": [3.0], "step": [9.0]}, "layers", "stack"),
            ({"layers.weight": [[1.0, 2.0]]}, "layers", "stack"),
        ],
        hint=N_(
            "Build a new dictionary with the new names. `ms.load_param_into_net` returns two lists, and the "
            "first one must be empty."
        ),
        mistakes=[
            Mistake(
                N_("The names still begin with `old`. Rename them before you load."),
                "network, renamed",
                "network, saved",
            ),
            Mistake(N_("A parameter got no value, and nothing was raised."), "if missing:", "if False:"),
            Mistake(
                N_("An unused value is no fault. Look only at the first list."), "if missing:", "if missing or unused:"
            ),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="first_loss",
        prompt=N_("An untrained network chooses among 100 classes. About what cross-entropy do you expect?"),
        options=[
            wrong(N_("0.01"), N_("That is the probability of the right class. The loss is minus its logarithm.")),
            wrong(N_("2.3"), N_("That is ln 10, the loss of guessing among ten classes.")),
            right(N_("4.6"), N_("Guessing gives the right class a probability of 1/100, and −ln(1/100) is 4.6.")),
        ],
    ),
    Question(
        id="growing_gap",
        prompt=N_("The training loss keeps falling, but the test accuracy has begun to fall too. What is happening?"),
        options=[
            right(N_("The network is overfitting."), N_("It is learning quirks that only its own examples have.")),
            wrong(N_("The learning rate is far too high."), N_("Then the training loss would jump about or grow.")),
            wrong(N_("It needs more epochs."), N_("More of the same training would widen the gap.")),
        ],
    ),
    Question(
        id="quiet_load",
        prompt=N_("You load a good checkpoint without any error, yet the accuracy is 10%. What do you check first?"),
        options=[
            wrong(N_("That `strict_load=True` was passed."), N_("Even then, a missing parameter is only a warning.")),
            right(
                N_("The lists that `load_param_into_net` returns."),
                N_("If the names don't match, the parameters keep their random values, and are listed as missing."),
            ),
            wrong(
                N_("That the optimiser was saved."), N_("It is needed to carry on training, not to make predictions.")
            ),
        ],
    ),
]
