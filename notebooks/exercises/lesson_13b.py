"""Lesson 13b: a schedule, stacked projections, the padding mask and accuracy."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def a_schedule(rng, size):
    """The full rate, the number of steps, and how many of them warm up."""
    return float(rng.uniform(0.1, 1)), size + 3, int(rng.integers(1, size + 2))


def stacked_weight(rng, size):
    """An `in_proj_weight`."""
    return (rng.normal(size=(3 * (size + 1), size + 1)),)


def stacked_cases():
    import numpy as np

    return [(np.arange(12.0).reshape(6, 2),)]


def padded_vectors(rng, size):
    """Vectors (batch, tokens, 4), and a mask that is 1 for the real tokens at the start of each row."""
    import numpy as np

    lengths = rng.integers(1, size + 2, 2)
    return rng.normal(size=(2, size + 2, 4)), (np.arange(size + 2) < lengths[:, None]).astype(np.int64)


def mask_cases():
    import numpy as np

    return [(np.sin(np.arange(24.0)).reshape(2, 3, 4), np.array([[1, 1, 0], [1, 0, 0]]))]


def scored_batches(rng, size):
    """Logits (batch, 3) and labels (batch, 1) for each batch. The last batch is short."""
    return ([(rng.normal(size=(rows, 3)), rng.integers(0, 3, (rows, 1))) for rows in [4] * size + [1]],)


def batch_cases():
    import numpy as np

    first = np.array([[1.0, 0.0], [0.0, 1.0], [0.0, 1.0]]), np.array([[0], [1], [1]])
    return [([first, (np.array([[1.0, 0.0]]), np.array([[1]]))],)]


EXERCISES = [
    Exercise(
        id="warmup_rates",
        title=N_("a schedule as a list"),
        prompt=N_(
            "The optimisers in `nn` take a schedule as a list, with one learning rate for each step. Return that "
            "list for Paddle's `LinearDecayWithWarmup(rate, steps, warmup)`, as the lesson describes it."
        ),
        stub="""
            def warmup_rates(rate, steps, warmup):
                raise NotImplementedError
        """,
        solution="""
            def warmup_rates(rate, steps, warmup):
                rising = [step / warmup for step in range(warmup)]
                falling = [(steps - step) / (steps - warmup) for step in range(warmup, steps)]
                return [rate * share for share in rising + falling]
        """,
        explanation=N_("The first rate is 0, and the last is just above 0: the step that would reach it never runs."),
        inputs=a_schedule,
        edge_cases=[(1.0, 6, 2), (0.5, 2, 0)],
        hint=N_("Count from 0. The share rises as `step / warmup`, and is 1 at the step `warmup`."),
        mistakes=[
            Mistake(N_("Paddle counts from 0, so its first rate is 0."), "step / warmup", "(step + 1) / warmup"),
            Mistake(N_("The decay starts from the full rate, where the warm-up ends."), "(steps - warmup)", "steps"),
        ],
    ),
    Exercise(
        id="unstack",
        title=N_("back to Paddle"),
        prompt=N_(
            "The team wants to try your newly trained weights in Paddle. Given MindSpore's `in_proj_weight`, return "
            "the three weights of Paddle's `q_proj`, `k_proj` and `v_proj`, in Paddle's layout."
        ),
        stub="""
            import numpy as np


            def unstack(in_proj_weight):
                raise NotImplementedError
        """,
        solution="""
            import numpy as np


            def unstack(in_proj_weight):
                query, key, value = np.split(in_proj_weight, 3)
                return [weight.T for weight in (query, key, value)]
        """,
        explanation=N_("Undo the two steps in reverse order: cut the rows into three blocks, then transpose each."),
        inputs=stacked_weight,
        edge_cases=stacked_cases,
        hint=N_("The first third of the rows belongs to the query. Paddle keeps a weight as (in, out)."),
        mistakes=[
            Mistake(N_("Each block is square, but it must still be transposed."), "weight.T", "weight"),
            Mistake(
                N_("The three lie in blocks, one below the other, and not in alternating rows."),
                "np.split(in_proj_weight, 3)",
                "(in_proj_weight[i::3] for i in range(3))",
            ),
        ],
    ),
    Exercise(
        id="encode_padded",
        title=N_("find the bug"),
        prompt=N_(
            "`encoder` is an `nn.TransformerEncoder`, and `attention_mask` comes from a tokenizer: 1 for a real "
            "token, 0 for padding. This runs without an error, but its results are nothing like Paddle's. Mend it."
        ),
        stub=Mistake(N_("Which tokens does a `True` in this mask stand for?"), "== 0", "== 1"),
        solution="""
            def encode_padded(encoder, vectors, attention_mask):
                return encoder(vectors, src_key_padding_mask=attention_mask == 0)
        """,
        explanation=N_("MindSpore's mask marks the tokens to leave out, and a tokenizer's marks those to keep."),
        frameworks=("mindspore",),
        call="""
            import mindspore as ms
            import numpy as np
            from mindspore import nn


            def call(encode_padded, vectors, attention_mask):
                encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8, 0.0, batch_first=True), 1)
                rng = np.random.default_rng(0)
                for weight in encoder.get_parameters():
                    weight.set_data(ms.Tensor(rng.normal(0, 0.5, weight.shape), ms.float32))
                return encode_padded(encoder, ms.Tensor(vectors, ms.float32), ms.Tensor(attention_mask))
        """,
        inputs=padded_vectors,
        edge_cases=mask_cases,
        sizes=(1, 2, 4),
        hint=N_("`src_key_padding_mask` must be `True` for the padding, and `False` for the real tokens."),
        mistakes=[
            Mistake(
                N_("Without a mask, the real tokens attend to the padding."),
                ", src_key_padding_mask=attention_mask == 0",
                "",
            ),
            Mistake(
                N_("A mask of floats is added to the scores, and 1 hides nothing. Pass booleans."),
                "attention_mask == 0",
                "(1 - attention_mask).float()",
            ),
        ],
    ),
    Exercise(
        id="overall_accuracy",
        title=N_("accuracy over batches"),
        prompt=N_(
            "`batches` is a list of pairs: logits of shape (batch, classes), and labels of shape (batch, 1), as a "
            "Paddle reader gives them. The last batch may be short. Return the share of all samples that are right."
        ),
        stub="""
            import numpy as np


            def overall_accuracy(batches):
                raise NotImplementedError
        """,
        solution="""
            import numpy as np


            def overall_accuracy(batches):
                right = [logits.argmax(1) == labels[:, 0] for logits, labels in batches]
                return np.concatenate(right).mean()
        """,
        explanation=N_("Count samples, not batches. And flatten the labels, or the comparison broadcasts to a square."),
        inputs=scored_batches,
        edge_cases=batch_cases,
        hint=N_("Compare each batch's predictions with `labels[:, 0]`, join the results, and take one mean."),
        mistakes=[
            Mistake(
                N_("A mean of the batches' means gives the short batch too much weight."),
                "np.concatenate(right).mean()",
                "np.mean([batch.mean() for batch in right])",
            ),
            Mistake(
                N_("Shapes (batch,) and (batch, 1) broadcast, so each prediction met every label."),
                "logits.argmax(1) == labels[:, 0]",
                "(logits.argmax(1) == labels).ravel()",
            ),
            Mistake(N_("The last batch counts too, however short."), "in batches]", "in batches[:-1]]"),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="equal_logits",
        prompt=N_("A port's logits equal Paddle's on the whole test set. Which mistake can it still have?"),
        options=[
            wrong(N_("A square weight that was not transposed."), N_("That changes the logits of every sample.")),
            wrong(N_("A padding mask that is the wrong way round."), N_("That changes the logits of padded samples.")),
            right(N_("A dropout too many."), N_("Dropout does nothing in evaluation mode, where logits are compared.")),
        ],
    ),
    Question(
        id="nothing_learnt",
        prompt=N_("`Model.train` runs with a warm-up and without an error, but no weight changes. What is likely?"),
        options=[
            right(
                N_("Nothing calls `scheduler.step()`."),
                N_("The rate then keeps its first value, and a warm-up begins at 0."),
            ),
            wrong(N_("The labels have the shape (batch, 1)."), N_("MindSpore's loss would raise an error.")),
            wrong(N_("Dropout is off."), N_("A network learns without dropout too, as in this lesson.")),
        ],
    ),
]
