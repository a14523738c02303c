"""Lesson 14: static shapes and loss scaling."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def batches_and_widths(rng, size):
    batches = [rng.integers(1, 49, rng.integers(1, 4)).tolist() for _ in range(size + 2)]
    return batches, [16, 32, 48]


def rows_and_shape(rng, size):
    rows = [rng.integers(1, 99, rng.integers(1, size + 2)).tolist() for _ in range(size)]
    return rows, size + int(rng.integers(0, 3)), size + int(rng.integers(1, 4))


def scaled_gradients(rng, size):
    gradient = rng.normal(0, 0.01, size).astype("float16")
    if size % 4 == 0:
        gradient[-1] = rng.choice([float("inf"), float("nan")])
    return gradient, float(2 ** rng.integers(8, 16))


def edge_gradients():
    import numpy as np

    cases = ([2**-14, 1.0], [1.0, np.inf], [np.nan, 1.0])
    return [(np.array(case, np.float16), 32768.0) for case in cases]


EXERCISES = [
    Exercise(
        id="count_compilations",
        title=N_("count the compilations"),
        prompt=N_(
            "Each batch in `batches` is a list of its rows' lengths. A batch is padded to the smallest of `widths` "
            "that holds its longest row. Return how many times a `jit` function is compiled for these batches. "
            "For example, `count_compilations([[5, 9], [16, 2], [3]], [16, 32])` is 2."
        ),
        stub="""
            def count_compilations(batches, widths):
                raise NotImplementedError
        """,
        solution="""
            def count_compilations(batches, widths):
                shapes = set()
                for lengths in batches:
                    width = min(w for w in widths if w >= max(lengths))
                    shapes.add((len(lengths), width))
                return len(shapes)
        """,
        explanation=N_("There is one compilation for each distinct shape, and a shape is the rows and the width."),
        hint=N_("Work out each batch's shape as a pair, and count the different pairs."),
        inputs=batches_and_widths,
        edge_cases=[
            ([[5, 9], [16, 2], [3]], [16, 32]),
            ([[5], [9], [12]], [16, 32]),
            ([[16], [17]], [16, 32, 48]),
            ([], [16]),
        ],
        mistakes=[
            Mistake(N_("Another number of rows is another shape too."), "(len(lengths), width)", "width"),
            Mistake(N_("The graph sees the padded width, not the longest row."), ", width))", ", max(lengths)))"),
            Mistake(N_("A row of exactly 16 fits a width of 16."), "w >= max(lengths)", "w > max(lengths)"),
        ],
    ),
    Exercise(
        id="fixed_batch",
        title=N_("give every batch one shape"),
        prompt=N_(
            "`rows` is a list of at most `batch_size` lists of ids, none longer than `width`. Return two arrays: the "
            "ids, of shape `(batch_size, width)` and filled up with 0, and `real`, of shape `(batch_size,)`, which is "
            "1 for a given row and 0 for one that you added."
        ),
        stub="""
            import numpy as np


            def fixed_batch(rows, batch_size, width):
                raise NotImplementedError
        """,
        solution="""
            import numpy as np


            def fixed_batch(rows, batch_size, width):
                ids = np.zeros((batch_size, width), np.int64)
                for index, row in enumerate(rows):
                    ids[index, : len(row)] = row
                real = np.arange(batch_size) < len(rows)
                return ids, real.astype(np.float32)
        """,
        explanation=N_(
            "Start from an array of the final shape and copy the rows in. The loss or the scorer then uses `real` to "
            "ignore the added rows."
        ),
        hint=N_("Begin with `np.zeros((batch_size, width))`, and copy each row to the left end of its line."),
        inputs=rows_and_shape,
        edge_cases=[([[7, 8], [9]], 4, 3), ([[1, 2]], 1, 2)],
        mistakes=[
            Mistake(N_("A short batch needs more rows too."), "(batch_size, width), np", "(len(rows), width), np"),
            Mistake(
                N_("Pad to `width`. The longest row differs from batch to batch."),
                "(batch_size, width), np",
                "(batch_size, max(map(len, rows))), np",
            ),
            Mistake(N_("`real` is 1 for the given rows, and 0 for the added ones."), "< len(rows)", ">= len(rows)"),
        ],
    ),
    Exercise(
        id="unscale",
        title=N_("find the bug in loss scaling"),
        prompt=N_(
            "`gradient` is a `float16` array, computed from a loss that was multiplied by `scale`. This should return "
            "the true gradient in `float32`, or `None` if any value is infinite or `nan`. It runs, but the small "
            "gradients that scaling was meant to save still come out as 0. Mend it."
        ),
        stub=Mistake(
            N_("In which type does the division happen?"),
            "gradient.astype(np.float32) / scale",
            "(gradient / scale).astype(np.float32)",
        ),
        solution="""
            import numpy as np


            def unscale(gradient, scale):
                if not np.isfinite(gradient).all():
                    return None
                return gradient.astype(np.float32) / scale
        """,
        explanation=N_(
            "Divided in `float16`, a gradient is as small as before and is rounded to zero again. Convert it first."
        ),
        hint=N_("Test for overflow first. Then look at the order of converting and dividing."),
        inputs=scaled_gradients,
        edge_cases=edge_gradients,
        tolerance=1e-10,
        mistakes=[
            Mistake(
                N_("An overflow can also leave `nan`."), "not np.isfinite(gradient).all()", "np.isinf(gradient).any()"
            ),
            Mistake(N_("The gradient is still `scale` times too large."), " / scale", ""),
        ],
    ),
    Exercise(
        id="scaled_step",
        title=N_("take a step with loss scaling"),
        prompt=N_(
            "`forward()` takes no arguments and returns a loss, computed partly in `float16` from "
            "`optimizer.parameters`. `scaler` is an `amp.DynamicLossScaler`. Take one training step with loss "
            "scaling: update the parameters only if every gradient is finite, and let the scaler adjust itself either"
            " way. Return nothing."
        ),
        stub="""
            import mindspore as ms
            from mindspore import amp


            def scaled_step(forward, optimizer, scaler):
                raise NotImplementedError
        """,
        solution="""
            import mindspore as ms
            from mindspore import amp


            def scaled_step(forward, optimizer, scaler):
                grad_fn = ms.grad(lambda: scaler.scale(forward()), None, optimizer.parameters)
                gradients = scaler.unscale(grad_fn())
                finite = amp.all_finite(gradients)
                if finite:
                    optimizer(gradients)
                scaler.adjust(finite)
        """,
        explanation=N_(
            "The loss is scaled inside the function that is differentiated, so the whole backward pass works with "
            "larger numbers. `adjust` comes last, since `unscale` must divide by the scale that was used."
        ),
        frameworks=("mindspore",),
        call="""
            import mindspore as ms
            from mindspore import amp, nn


            def call(scaled_step, inputs, loss_size, scale):
                weight = ms.Parameter(ms.tensor([1.0, 1.0]), name="weight")
                optimizer = nn.SGD([weight], 0.5 / loss_size)
                scaler = amp.DynamicLossScaler(scale, scale_factor=4, scale_window=2)

                def forward():
                    products = weight.to(ms.float16) * ms.tensor(inputs, dtype=ms.float16)
                    return products.to(ms.float32).sum() * loss_size

                steps = []
                for _ in range(3):
                    scaled_step(forward, optimizer, scaler)
                    steps.append({"weight": weight.asnumpy().tolist(), "scale": scaler.scale_value.item()})
                return steps
        """,
        hint=N_(
            "Differentiate `scaler.scale(forward())`. Then come `unscale`, `amp.all_finite`, the optimiser and "
            "`adjust`."
        ),
        inputs=lambda rng, size: (rng.integers(1, 4, 2).tolist(), 1.0, 4**size),
        sizes=(3, 9),
        # Gradients that underflow unless they are scaled, and a scale at which they overflow
        edge_cases=[([1, 2], 2**-26, 2**16), ([1, 2], 1.0, 2**16)],
        mistakes=[
            Mistake(N_("The gradients are still too large by the scale."), "scaler.unscale(grad_fn())", "grad_fn()"),
            Mistake(N_("After an overflow, leave the parameters alone."), "if finite:", "if True:"),
            Mistake(N_("The scale never changes. Call `scaler.adjust`."), "    scaler.adjust(finite)", ""),
            Mistake(
                N_("Small gradients underflow. Scale the loss before you differentiate it."),
                "scaler.scale(forward()), None, optimizer.parameters)\n    gradients = scaler.unscale(grad_fn())",
                "forward(), None, optimizer.parameters)\n    gradients = grad_fn()",
            ),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="is_available",
        prompt=N_("`ms.device_context.ascend.is_available()` returns `True`. What do you know?"),
        options=[
            wrong(N_("The host has a card."), N_("The driver counts the cards, and this call does not ask it.")),
            wrong(N_("Tensors are now made on the card."), N_("The call chooses nothing. `ms.set_device` does.")),
            right(N_("MindSpore's Ascend plugin has loaded."), N_("Go on to count the cards and to run one operator.")),
        ],
    ),
    Question(
        id="slow_steps",
        prompt=N_("With `jit`, most of the first few hundred steps are very slow, and later ones are fast. Why?"),
        options=[
            right(
                N_("Each batch is padded to its own longest row."),
                N_("Each new width is compiled once. Steps get fast when most widths have been seen."),
            ),
            wrong(N_("The learning rate is still warming up."), N_("The rate changes the numbers, not the work.")),
            wrong(N_("The loss is not scaled."), N_("That can lose small gradients, but it takes no time.")),
        ],
    ),
    Question(
        id="sunk_callback",
        prompt=N_(
            "A script trains in graph mode. Its callback prints the loss after every step on your laptop, but only "
            "once an epoch on a card. What explains it?"
        ),
        options=[
            wrong(N_("The card takes fewer steps."), N_("It takes the same steps, without reporting each one.")),
            right(
                N_("The script passes `dataset_sink_mode=True`."),
                N_(
                    "A CPU ignores it. A card in graph mode reports to the host, where callbacks run, only after many "
                    "steps. In PyNative mode the callback would still run at every step."
                ),
            ),
            wrong(N_("The card computes in `float16`."), N_("Precision has no effect on when callbacks are called.")),
        ],
    ),
]
