"""Lesson 15: sharing data and averaging gradients."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def items_and_worker(rng, size):
    count = int(rng.integers(1, 5))
    return rng.permutation(40)[: size + 3].tolist(), int(rng.integers(0, count)), count


def gradients_and_rows(rng, size):
    count = size % 3 + 2
    return rng.normal(size=(count, size)), rng.integers(1, 9, count).tolist()


EXERCISES = [
    Exercise(
        id="equal_share",
        title=N_("take a worker's share"),
        prompt=N_(
            "Return the list of `items` for worker `rank` of `count`: every `count`-th item, starting at position "
            "`rank`. All workers must get equally many, so first drop the items at the end that don't go round. "
            "For example, `equal_share([5, 6, 7, 8, 9], 0, 2)` is `[5, 7]`."
        ),
        stub="""
            def equal_share(items, rank, count):
                raise NotImplementedError
        """,
        solution="""
            def equal_share(items, rank, count):
                usable = len(items) - len(items) % count
                return items[rank:usable:count]
        """,
        explanation=N_(
            "A worker with one item more would take one step more, and wait for ever for the others' gradients."
        ),
        hint=N_("A slice has a start, a stop and a step. The stop is the largest multiple of `count` that fits."),
        inputs=items_and_worker,
        edge_cases=[([5, 6, 7, 8, 9], 0, 2), ([5, 6, 7, 8], 1, 2), ([5], 0, 2)],
        mistakes=[
            Mistake(N_("With five items and two workers, rank 0 gets one too many."), "rank:usable:", "rank::"),
            Mistake(N_("Your workers all get the same items. Start at `rank`."), "[rank:", "[:"),
        ],
    ),
    Exercise(
        id="whole_gradient",
        title=N_("average uneven shares"),
        prompt=N_(
            "`gradients` has shape `(workers, weights)`. Worker `i` computed its gradient as the mean over `rows[i]` "
            "rows. Return the gradient that one worker would get from all the rows, of shape `(weights,)`."
        ),
        stub="""
            import numpy as np


            def whole_gradient(gradients, rows):
                raise NotImplementedError
        """,
        solution="""
            import numpy as np


            def whole_gradient(gradients, rows):
                sums = np.array(rows) @ np.array(gradients)
                return sums / sum(rows)
        """,
        explanation=N_("A mean times its rows is a sum. Add the sums, and divide by all the rows."),
        hint=N_("Turn each worker's mean back into a sum first."),
        inputs=gradients_and_rows,
        edge_cases=[([[3.0, 0.0], [0.0, 3.0]], [2, 1]), ([[1.0], [9.0]], [4, 0])],
        mistakes=[
            Mistake(
                N_("A plain mean gives a small share as much weight as a large one."),
                "sums / sum(rows)",
                "np.mean(gradients, axis=0)",
            ),
            Mistake(N_("Divide by the number of rows, not of workers."), "sum(rows)", "len(rows)"),
        ],
    ),
    Exercise(
        id="clipped_average",
        title=N_("find the bug in clipping"),
        prompt=N_(
            "`gradients` has shape `(workers, weights)`, from equal shares. This should return what one worker would "
            "use: the gradient of the whole batch, scaled down if its length (`np.linalg.norm`) is above `limit`. "
            "It is right for one worker and wrong for two. Mend it."
        ),
        stub=Mistake(
            N_("Whose norm would a single worker measure?"),
            "clip(np.mean(gradients, axis=0))",
            "np.mean([clip(gradient) for gradient in np.array(gradients)], axis=0)",
        ),
        solution="""
            import numpy as np


            def clipped_average(gradients, limit):
                def clip(gradient):
                    return gradient * limit / max(np.linalg.norm(gradient), limit)

                return clip(np.mean(gradients, axis=0))
        """,
        explanation=N_(
            "Average first, then clip. Two large gradients can nearly cancel, and their average then needs no clipping."
        ),
        hint=N_("There are two operations, averaging and clipping. Their order matters."),
        inputs=lambda rng, size: (rng.normal(size=(size % 3 + 2, size)), float(rng.uniform(0.5, 2))),
        edge_cases=[([[4.0, 0.0], [-3.0, 0.0]], 1.0), ([[3.0, 4.0], [3.0, 4.0]], 1.0)],
        mistakes=[
            Mistake(N_("The whole batch's gradient is the mean, not the sum."), "np.mean(", "np.sum("),
            Mistake(
                N_("The average can still be too long."), "clip(np.mean(gradients, axis=0))", "np.mean(gradients, 0)"
            ),
        ],
    ),
    Exercise(
        id="worker_dataset",
        title=N_("shard a dataset"),
        prompt=N_(
            "Return the MindSpore dataset of worker `rank` of `count`: a `NumpySlicesDataset` with the list `values` "
            "as its one column, not shuffled, sharded and batched. `batch_size` counts the rows of all workers "
            "together, and is a multiple of `count`. Drop a short last batch. For example, with the values 0 to 7, "
            "two workers and a `batch_size` of 4, rank 1 gets `[1, 3]` and `[5, 7]`."
        ),
        stub="""
            from mindspore.dataset import NumpySlicesDataset


            def worker_dataset(values, rank, count, batch_size):
                raise NotImplementedError
        """,
        solution="""
            from mindspore.dataset import NumpySlicesDataset


            def worker_dataset(values, rank, count, batch_size):
                dataset = NumpySlicesDataset({"value": values}, shuffle=False, num_shards=count, shard_id=rank)
                return dataset.batch(batch_size // count, drop_remainder=True)
        """,
        explanation=N_(
            "The shards are equally long, so all workers take the same number of steps. Each batches only its own "
            "part of `batch_size`, so their number does not change the size of the whole batch."
        ),
        frameworks=("mindspore",),
        call="""
            def call(worker_dataset, *arguments):
                batches = worker_dataset(*arguments).create_tuple_iterator(num_epochs=1, output_numpy=True)
                return [column.tolist() for (column,) in batches]
        """,
        hint=N_("The dataset takes `shuffle`, `num_shards` and `shard_id`. Then call its `batch`."),
        inputs=lambda rng, size: (
            rng.permutation(40)[: 4 * size + 1].tolist(),
            int(rng.integers(size)),
            size,
            2 * size,
        ),
        sizes=(1, 3, 4),
        edge_cases=[(list(range(8)), 1, 2, 4), (list(range(10)), 0, 2, 4), (list(range(7)), 1, 2, 4)],
        mistakes=[
            Mistake(
                N_("`batch_size` is for all the workers together. Each takes only its part."),
                "batch_size // count",
                "batch_size",
            ),
            Mistake(
                N_("Every worker reads all the data. Give the dataset `num_shards` and `shard_id`."),
                ", num_shards=count, shard_id=rank",
                "",
            ),
            Mistake(N_("The short last batch is still there."), ", drop_remainder=True", ""),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="global_batch",
        prompt=N_("Eight workers each take 16 rows in a step, and average their gradients. What does that equal?"),
        options=[
            wrong(N_("Eight steps of one worker with 16 rows."), N_("All eight gradients come from the same weights.")),
            right(N_("One step of one worker with 128 rows."), N_("The mean of eight equal shares is the whole mean.")),
            wrong(
                N_("One step with 16 rows, at eight times the rate."), N_("That step would see only 16 of the rows.")
            ),
        ],
    ),
    Question(
        id="job_hangs",
        prompt=N_("A job stops at the end of its first epoch, with no error, and never goes on. What is likely?"),
        options=[
            right(
                N_("One worker had a batch more than the others."),
                N_("It waits in an all-reduce that the others never enter."),
            ),
            wrong(N_("All workers read the same data."), N_("That wastes the cards, but they stay in step.")),
            wrong(N_("The gradients were added and not averaged."), N_("That acts like a higher rate. Nothing waits.")),
        ],
    ),
    Question(
        id="who_saves",
        prompt=N_("Why does only rank 0 save the model?"),
        options=[
            wrong(N_("Only rank 0 has all the layers."), N_("In data-parallel training every worker has them all.")),
            wrong(N_("Rank 0 has seen the most data."), N_("Every worker's weights have learned from every share.")),
            right(N_("All the copies are equal."), N_("One is enough, and several writers could damage the file.")),
        ],
    ),
]
