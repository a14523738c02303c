"""Lesson 07: buckets, widths and masks."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def vectors_and_ids(rng, size):
    lengths = rng.integers(1, 5, size).tolist()
    ids = [rng.integers(1, 99, length).tolist() + [0] * (4 - length) for length in lengths]
    return rng.normal(size=(size, 4, 3)).round(1), ids


EXERCISES = [
    Exercise(
        id="cells_at_widths",
        title=N_("count the positions"),
        prompt=N_(
            "Each text is padded to the smallest of `widths` that holds it. Return the number of positions in "
            "all, text and padding together. Both arguments are lists. `widths` rises, and its last holds every "
            "text."
        ),
        stub="""
            def cells_at_widths(lengths, widths):
                raise NotImplementedError
        """,
        solution="""
            def cells_at_widths(lengths, widths):
                total = 0
                for length in lengths:
                    total += next((width for width in widths if width >= length), widths[-1])
                return total
        """,
        explanation=N_("The widths rise, so the first that is large enough is also the smallest."),
        hint=N_("For each length, find the first width that is at least as large, and add those widths up."),
        inputs=lambda rng, size: (rng.integers(1, 41, 2 * size).tolist(), [int(rng.integers(2, 12)), 20, 40]),
        edge_cases=[([4, 5, 8], [4, 8]), ([1, 1], [3])],
        mistakes=[
            Mistake(N_("A text that is exactly as long as a width fits it."), ">=", ">"),
            Mistake(N_("Count the text as well as the padding."), "return total", "return total - sum(lengths)"),
        ],
    ),
    Exercise(
        id="budget_batches",
        title=N_("batch by a budget of positions"),
        prompt=N_(
            "Write a sampler that limits positions instead of rows. Go through the indices from the shortest text"
            " to the longest, keeping ties in their order. Add each to the current batch, unless rows × longest "
            "length would then exceed `budget`: in that case begin a new batch. Return the lists of indices. A "
            "text that is longer than the budget gets a batch to itself."
        ),
        stub="""
            def budget_batches(lengths, budget):
                raise NotImplementedError
        """,
        solution="""
            def budget_batches(lengths, budget):
                batches = []
                for index in sorted(range(len(lengths)), key=lambda i: lengths[i]):
                    if batches and (len(batches[-1]) + 1) * lengths[index] <= budget:
                        batches[-1].append(index)
                    else:
                        batches.append([index])
                return batches
        """,
        explanation=N_(
            "In rising order the newcomer is always the longest, so it sets the width. Short texts get large batches, "
            "as with `ratio=1`."
        ),
        hint=N_(
            "`sorted(range(len(lengths)), key=...)` gives the indices in order. In that order, the newest text is"
            " always the longest of its batch."
        ),
        inputs=lambda rng, size: (rng.integers(1, 20, 2 * size).tolist(), int(rng.integers(15, 60))),
        edge_cases=[([4, 4, 4], 8), ([6, 1, 1], 10), ([30, 2], 10), ([30], 10)],
        mistakes=[
            Mistake(N_("A batch may use the budget exactly."), "<= budget", "< budget"),
            Mistake(N_("Count the new row as well."), "(len(batches[-1]) + 1)", "len(batches[-1])"),
            Mistake(
                N_("Padding counts too: a batch costs rows × longest, not the sum of its lengths."),
                "(len(batches[-1]) + 1) * lengths[index]",
                "sum(lengths[i] for i in batches[-1]) + lengths[index]",
            ),
        ],
    ),
    Exercise(
        id="last_real_states",
        title=N_("the last real position"),
        prompt=N_(
            "Some models sum a text up by the vector at its last token, and not by the mean. `states` is a NumPy "
            "array of shape (rows, width, features), with one vector for each position of a padded batch. "
            "`lengths` is an array of the true lengths. Return each row's vector at its last real token, in the "
            "shape (rows, features)."
        ),
        stub="""
            import numpy as np


            def last_real_states(states, lengths):
                raise NotImplementedError
        """,
        solution="""
            import numpy as np


            def last_real_states(states, lengths):
                return states[np.arange(len(states)), lengths - 1]
        """,
        explanation=N_("Two index arrays are read in pairs, so each row is taken at its own position."),
        call="""
            import numpy as np


            def call(last_real_states, states, lengths):
                return last_real_states(np.array(states), np.array(lengths))
        """,
        hint=N_("Row `i` ends at position `lengths[i] - 1`. A loop over the rows will do."),
        inputs=lambda rng, size: (rng.normal(size=(size, size + 2, 3)), rng.integers(1, size + 3, size)),
        edge_cases=[([[[1.0], [2.0], [3.0]], [[4.0], [5.0], [6.0]]], [1, 3])],
        mistakes=[
            Mistake(N_("In a short row, the last position is padding."), "lengths - 1", "-1"),
            Mistake(N_("With `:`, every row is read at every row's position."), "np.arange(len(states))", ":"),
        ],
    ),
    Exercise(
        id="masked_max",
        title=N_("a masked maximum"),
        prompt=N_(
            "Another way to sum a text up is to take the largest value of each feature over its tokens. `vectors`"
            " is a Paddle tensor of shape (rows, width, features), and `ids` one of shape (rows, width), in which"
            " 0 is padding. Return the maximum over the real tokens, as a tensor of shape (rows, features). All "
            "values lie between -100 and 100. `x.amax(axis=1)` takes a maximum in Paddle."
        ),
        stub="""
            def masked_max(vectors, ids):
                raise NotImplementedError
        """,
        solution="""
            def masked_max(vectors, ids):
                is_padding = (ids == 0).astype("float32").unsqueeze(-1)
                return (vectors - 10000 * is_padding).amax(axis=1)
        """,
        explanation=N_("For a sum, padding must become 0. For a maximum, it must become so low that it never wins."),
        hint=N_(
            "Before the maximum, subtract a large number wherever `ids` is 0. Use Paddle's operations only, so "
            "that gradients pass through."
        ),
        frameworks=("paddle",),
        call="""
            import paddle


            def call(masked_max, vectors, ids):
                vectors = paddle.to_tensor(vectors, "float32", stop_gradient=False)
                result = masked_max(vectors, paddle.to_tensor(ids, "int64"))
                return {"maximum": result, "stop_gradient": result.stop_gradient}
        """,
        inputs=vectors_and_ids,
        edge_cases=[
            (
                [[[-3.0, 1.0], [-2.0, -1.0], [99.0, 9.0]], [[-99.0, 1.0], [99.0, 2.0], [0.0, 0.0]]],
                [[5, 6, 0], [7, 0, 0]],
            )
        ],
        tolerance=1e-2,
        mistakes=[
            Mistake(N_("The padding takes part in the maximum."), "vectors - 10000 * is_padding", "vectors"),
            Mistake(
                N_("Multiplying by a mask turns padding into 0, and 0 beats every negative value."),
                "vectors - 10000 * is_padding",
                "vectors * (1 - is_padding)",
            ),
        ],
    ),
    Exercise(
        id="mean_token_loss",
        title=N_("find the bug"),
        prompt=N_(
            "Some tasks have a right answer, and so a loss, for every token. `losses` and `targets` have the "
            "shape (rows, width), and a target of 0 is padding. This should return the mean loss of the real "
            "tokens. It has a mask, and yet the loss rose when its author changed from shuffled batches to "
            "buckets. Mend it."
        ),
        stub=Mistake(N_("The padding adds nothing to the sum. What is the sum divided by?"), "mask.sum()", "mask.size"),
        solution="""
            import numpy as np


            def mean_token_loss(losses, targets):
                mask = np.asarray(targets) != 0
                return (np.asarray(losses) * mask).sum() / mask.sum()
        """,
        explanation=N_(
            "Divide by the number of real tokens. Dividing by all positions shrinks the loss of a padded batch."
        ),
        hint=N_("A masked mean multiplies by the mask, and then divides by the number of ones in it."),
        inputs=lambda rng, size: (
            rng.uniform(0.1, 5, (size, 6)),
            [[int(rng.integers(1, 99))] * n + [0] * (6 - n) for n in rng.integers(1, 7, size).tolist()],
        ),
        edge_cases=[([[1.0, 9.0, 9.0], [2.0, 3.0, 6.0]], [[5, 0, 0], [6, 7, 8]])],
        mistakes=[
            Mistake(N_("The losses at the padding must stay out of the sum."), " * mask)", ")"),
            Mistake(
                N_("That weighs every row alike. Every token should weigh alike."),
                "(np.asarray(losses) * mask).sum() / mask.sum()",
                "((np.asarray(losses) * mask).sum(axis=1) / mask.sum(axis=1)).mean()",
            ),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="sampler_for_graphs",
        prompt=N_("Your model is compiled anew for each input shape. Which batches suit it best?"),
        options=[
            wrong(
                N_("Sorted pools, which pad the least."), N_("They come in a great many shapes, each to be compiled.")
            ),
            right(
                N_("Static buckets: a few widths, with filler rows."),
                N_("A few compilations, and still little padding."),
            ),
            wrong(
                N_("Everything padded to 512."), N_("That is one shape, but nearly all of the work goes on padding.")
            ),
        ],
    ),
    Question(
        id="tuple_keys",
        prompt=N_("You give `SortedBucketSampler` the tuples (question length, passage length). What happens?"),
        options=[
            wrong(N_("Both fields get little padding."), N_("One order can't suit two unrelated lengths.")),
            wrong(N_("It sorts by the sum."), N_("Only if you pass the sums as the keys.")),
            right(
                N_("The questions get little padding, and the passages still get a lot."),
                N_("Tuples sort by their first field. The second only breaks ties."),
            ),
        ],
    ),
    Question(
        id="boundary",
        prompt=N_("With `bucket_boundaries=[32, 64]` in MindSpore, where does a text of 32 tokens go?"),
        options=[
            right(N_("Into the second bucket."), N_("A boundary is the first length that a bucket refuses.")),
            wrong(N_("Into the first bucket."), N_("That is true of a key of 32, which is a boundary of 33.")),
            wrong(N_("It is dropped."), N_("Every length has a bucket, even one past the last boundary.")),
        ],
    ),
]
