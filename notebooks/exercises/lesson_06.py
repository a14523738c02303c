"""Lesson 06: batch samplers and batchify functions."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_

EXERCISES = [
    Exercise(
        id="index_batches",
        title=N_("a batch sampler"),
        prompt=N_(
            "Return what `BatchSampler` yields without shuffling: the indices from 0 to `count - 1`, in lists of "
            "`batch_size`. With `drop_last`, leave out a last batch that is short."
        ),
        stub="""
            def index_batches(count, batch_size, drop_last):
                raise NotImplementedError
        """,
        solution="""
            def index_batches(count, batch_size, drop_last):
                indices = list(range(count))
                batches = [indices[start : start + batch_size] for start in range(0, count, batch_size)]
                if drop_last and count % batch_size:
                    batches.pop()
                return batches
        """,
        explanation=N_(
            "A slice stops at the end of the list, and the last batch is short only if there is a remainder."
        ),
        inputs=lambda rng, size: (int(rng.integers(1, 4 * size)), int(rng.integers(1, 6)), bool(rng.integers(2))),
        edge_cases=[(8, 4, True), (17, 16, False), (17, 16, True), (3, 4, True)],
        mistakes=[
            Mistake(N_("A last batch that is full stays, even with `drop_last`."), " and count % batch_size", ""),
            Mistake(N_("Without `drop_last`, the short batch stays."), "if drop_last and ", "if "),
            Mistake(N_("With `drop_last`, the short batch must go."), "batches.pop()", "pass"),
        ],
    ),
    Exercise(
        id="batchify_tagged",
        title=N_("batchify tagged text"),
        prompt=N_(
            "In tagging, each token has a label of its own. A sample is a dictionary with the lists `ids` and `tags`, "
            "and the number `topic`. Use `Dict`, `Pad` and `Stack` to return four arrays: the ids padded with 0, their "
            "lengths, the tags padded with -100, and the topics."
        ),
        stub="""
            from paddlenlp.data import Dict, Pad, Stack


            def batchify_tagged(samples):
                raise NotImplementedError
        """,
        solution="""
            from paddlenlp.data import Dict, Pad, Stack


            def batchify_tagged(samples):
                fields = {
                    "ids": Pad(pad_val=0, ret_length=True, dtype="int64"),
                    "tags": Pad(pad_val=-100, dtype="int64"),
                    "topic": Stack(dtype="int64"),
                }
                return Dict(fields)(samples)
        """,
        explanation=N_(
            "`ret_length` puts the lengths right after the ids. Tags can't be padded with 0, which is a real tag; "
            "-100 is the label that Paddle's cross-entropy ignores."
        ),
        frameworks=("paddle",),
        inputs=lambda rng, size: (
            [
                {
                    "topic": int(rng.integers(4)),
                    "tags": rng.integers(0, 5, n).tolist(),
                    "ids": rng.integers(1, 99, n).tolist(),
                }
                for n in rng.integers(1, size + 3, size)
            ],
        ),
        edge_cases=[([{"ids": [7], "tags": [0], "topic": 1}, {"ids": [8, 9], "tags": [2, 0], "topic": 0}],)],
        mistakes=[
            Mistake(N_("0 is a real tag. Pad the tags with -100."), "pad_val=-100", "pad_val=0"),
            Mistake(N_("The lengths are missing. `Pad` can return them."), "ret_length=True, ", ""),
        ],
    ),
    Exercise(
        id="share_of_rank",
        title=N_("find the bug"),
        prompt=N_(
            "This deals the indices out to `ranks` workers like cards, one each in turn, and returns one worker's "
            "share. If the last round is incomplete, it should be filled by starting again from index 0. With 11 "
            "samples and 2 ranks, training hangs at the end of the epoch. Mend it."
        ),
        stub=Mistake(
            N_("Count each rank's samples. Who is left waiting?"),
            "math.ceil(count / ranks) * ranks",
            "math.ceil(count / ranks * ranks)",
        ),
        solution="""
            import math


            def share_of_rank(count, ranks, rank):
                total = math.ceil(count / ranks) * ranks
                return [position % count for position in range(rank, total, ranks)]
        """,
        explanation=N_(
            "Round up each rank's share, and then multiply. Otherwise one rank may take a step more, and wait for "
            "gradients that never come."
        ),
        inputs=lambda rng, size: (int(rng.integers(1, 5 * size)), size + 1, int(rng.integers(size + 1))),
        edge_cases=[(11, 2, 1), (8, 4, 3), (2, 5, 4)],
        mistakes=[
            Mistake(N_("Rounding down evens out the ranks, but it loses samples."), "math.ceil", "math.floor"),
            Mistake(N_("An index past the end must start again from 0."), "position % count", "position"),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="who_chooses",
        prompt=N_(
            "You want every batch to hold equally many positive and negative reviews. Which part do you replace?"
        ),
        options=[
            wrong(N_("The transform."), N_("It sees one record at a time, and knows nothing of the batch.")),
            wrong(N_("The batchify function."), N_("It is called after the samples are chosen, and only joins them.")),
            right(N_("The batch sampler."), N_("It alone decides which indices meet in a batch.")),
        ],
    ),
    Question(
        id="distributed_evaluation",
        prompt=N_("Four ranks score 1,001 rows through `DistributedBatchSampler`. How many predictions do they make?"),
        options=[
            wrong(N_("1,001."), N_("The ranks must get equally many rows, and 4 does not divide 1,001.")),
            right(N_("1,004."), N_("Each rank gets 251, so three rows are scored twice and can shift the result.")),
            wrong(N_("4,004."), N_("That would happen with `BatchSampler`, where each rank reads everything.")),
        ],
    ),
    Question(
        id="width_of_batch",
        prompt=N_("The longest text of a dataset has 256 ids. `Pad` gets rows of 5, 9 and 7. What shape comes out?"),
        options=[
            right(N_("(3, 9)"), N_("`Pad` sees only this batch, and pads to its longest row.")),
            wrong(N_("(3, 256)"), N_("`Pad` never sees the rest of the dataset.")),
            wrong(N_("(3, 5)"), N_("`Pad` only adds. Cutting a text is the transform's job.")),
        ],
    ),
]
