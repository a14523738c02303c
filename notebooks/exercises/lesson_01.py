"""Lesson 01: tensors and datasets."""

from typing import Any

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_, _


def mixing(batches: list[list[int]], count: int) -> dict[str, Any]:
    """What matters about one epoch. After a real shuffle, some batch all but surely spans over half of the range."""
    return {
        _("each number comes once"): sorted(number for batch in batches for number in batch) == list(range(count)),
        _("number of batches"): len(batches),
        _("mixed within a batch"): any(max(batch) - min(batch) > count / 2 for batch in batches),
        _("the order has changed"): batches != sorted(batches),
    }


def faithfulness(batches: list[dict[str, Any]], points: Any, labels: Any) -> dict[str, Any]:
    """Whether one epoch's batches hold the samples as they were given."""
    samples = [pair for batch in batches for pair in zip(batch["point"].tolist(), batch["label"].tolist())]
    return {
        _("sizes of the batches"): [len(batch["label"]) for batch in batches],
        _("dtypes of the columns"): sorted(
            {f"{name}: {column.dtype}" for batch in batches for name, column in batch.items()}
        ),
        _("the samples are in order"): samples == list(zip(points.tolist(), labels.tolist())),
    }


def points_and_labels(rng: Any, size: int) -> tuple[Any, ...]:
    """Points that float32 holds exactly, their labels, and a batch size that leaves a short batch."""
    count = 4 * size + 13
    return rng.integers(0, 99, (count, 2)) / 2, rng.integers(0, 3, count), 4


def sixteen_points() -> list[tuple[Any, ...]]:
    """Samples that fill their batches exactly."""
    import numpy as np

    return [(np.arange(32.0).reshape(16, 2), np.arange(16) % 3, 8)]


EXERCISES = [
    Exercise(
        id="count_batches",
        title=N_("count the batches"),
        prompt=N_(
            "Without building a dataset, return how many batches `batch(batch_size, drop_remainder)` makes of "
            "`samples` samples. 100 samples in batches of 32 give 4, or 3 if the remainder is dropped."
        ),
        stub="""
            def count_batches(samples, batch_size, drop_remainder):
                raise NotImplementedError
        """,
        solution="""
            def count_batches(samples, batch_size, drop_remainder):
                full, left_over = divmod(samples, batch_size)
                return full + 1 if left_over and not drop_remainder else full
        """,
        explanation=N_("There is one extra batch only if some samples are left over, and they are kept."),
        inputs=lambda rng, size: (int(rng.integers(1, 20 * size)), int(rng.integers(1, 4 * size)), size % 2 == 0),
        edge_cases=[(4, 2, False), (5, 2, False), (5, 2, True), (1, 8, True), (1, 8, False), (4, 2, True)],
        hint=N_("`samples // batch_size` counts the full batches, and `samples % batch_size` the samples left over."),
        mistakes=[
            Mistake(N_("If the samples divide evenly, there is no short batch to add."), "left_over and ", ""),
            Mistake(N_("With `drop_remainder`, the short batch does not count."), " and not drop_remainder", ""),
            Mistake(N_("A short last batch is still a batch, unless it is dropped."), "full + 1", "full"),
        ],
    ),
    Exercise(
        id="blend",
        title=N_("blend two images"),
        prompt=N_(
            "`first` and `second` are `uint8` tensors of the same shape. Return their average, pixel by pixel, as a "
            "`float32` tensor."
        ),
        stub="""
            import mindspore as ms


            def blend(first, second):
                raise NotImplementedError
        """,
        solution="""
            import mindspore as ms


            def blend(first, second):
                total = first.to(ms.float32) + second.to(ms.float32)
                return total / 2
        """,
        explanation=N_("Convert before you add. Once a `uint8` sum has wrapped round, no conversion brings it back."),
        frameworks=("mindspore",),
        call="""
            import mindspore as ms


            def call(blend, first, second):
                return blend(ms.tensor(first, dtype=ms.uint8), ms.tensor(second, dtype=ms.uint8))
        """,
        inputs=lambda rng, size: tuple(rng.integers(0, 256, (2, size, size + 1), dtype="uint8")),
        edge_cases=[([200], [100]), ([0], [1]), ([255], [255])],
        exact_dtype=True,
        hint=N_("Convert each tensor with `.to(ms.float32)`, then add them and divide by 2."),
        mistakes=[
            Mistake(
                N_("A `uint8` sum wraps round after 255. Convert each image before you add them."),
                "first.to(ms.float32) + second.to(ms.float32)",
                "(first + second).to(ms.float32)",
            ),
            Mistake(N_("`//` rounds down, but the average of 0 and 1 is 0.5."), "total / 2", "total // 2"),
            Mistake(N_("The result should be `float32`."), "total / 2", "(total / 2).to(ms.float64)"),
        ],
    ),
    Exercise(
        id="NextNumber",
        title=N_("write a source for GeneratorDataset"),
        prompt=N_(
            "A model is to predict each number of a series from the `width` numbers before it. Sample `i` is a pair: "
            "an array of the `width` numbers from position `i` on, and the number that follows them. With "
            "`[5, 6, 7, 8]` and width 2, the samples are `([5, 6], 7)` and `([6, 7], 8)`."
        ),
        stub="""
            import numpy as np


            class NextNumber:
                def __init__(self, series, width):
                    self.series, self.width = np.array(series), width

                def __len__(self):
                    raise NotImplementedError

                def __getitem__(self, index):
                    raise NotImplementedError
        """,
        solution="""
            import numpy as np


            class NextNumber:
                def __init__(self, series, width):
                    self.series, self.width = np.array(series), width

                def __len__(self):
                    return len(self.series) - self.width

                def __getitem__(self, index):
                    end = index + self.width
                    return self.series[index:end], self.series[end]
        """,
        explanation=N_("Every number but the first `width` is the target of one sample. A slice stops before `end`."),
        call="""
            def call(NextNumber, series, width):
                source = NextNumber(series, width)
                return [source[index] for index in range(len(source))]
        """,
        inputs=lambda rng, size: (rng.integers(0, 99, size + 3).tolist(), int(rng.integers(1, 4))),
        edge_cases=[([5, 6], 1), ([5, 6, 7, 8], 2)],
        hint=N_(
            "`__getitem__` returns two things: a slice of `width` numbers that starts at `index`, and the "
            "number after it."
        ),
        mistakes=[
            Mistake(N_("The target comes after the window, not at its last place."), "series[end]", "series[end - 1]"),
            Mistake(N_("One sample is missing: the last number is a target too."), "- self.width", "- self.width - 1"),
            Mistake(N_("`__len__` is too large: each window needs a number after it."), " - self.width", ""),
        ],
    ),
    Exercise(
        id="training_batches",
        title=N_("find the bug"),
        prompt=N_(
            "This should return a dataset of the numbers below `count`, well mixed, in batches of `batch_size`, "
            "with none lost. It runs, but a network trained on it would learn badly. Print a few batches, and "
            "mend it. The check reads two epochs, and reports on each."
        ),
        stub=Mistake(
            N_("Look inside one batch. Is it the samples that were shuffled, or only the batches?"),
            "shuffle(count).batch(batch_size)",
            "batch(batch_size).shuffle(count)",
        ),
        solution="""
            from mindspore.dataset import GeneratorDataset


            def training_batches(count, batch_size):
                def stream():
                    yield from range(count)

                dataset = GeneratorDataset(stream, column_names=["number"])
                return dataset.shuffle(count).batch(batch_size)
        """,
        explanation=N_("`shuffle` moves the rows that it is given. After `batch`, a row is a whole batch."),
        frameworks=("mindspore",),
        call="""
            import logging


            def call(training_batches, count, batch_size):
                iterator = training_batches(count, batch_size).create_tuple_iterator(num_epochs=2, output_numpy=True)
                logging.disable(logging.WARNING)
                try:
                    return [[row[0].tolist() for row in iterator] for _ in range(2)]
                finally:
                    logging.disable(logging.NOTSET)
        """,
        judge_by=lambda epochs, count, batch_size: [mixing(batches, count) for batches in epochs],
        inputs=lambda rng, size: (int(rng.integers(80, 100)), int(rng.integers(8, 10))),
        sizes=(1, 2),
        edge_cases=[(81, 8)],
        hint=N_("Shuffle with a buffer as large as the data, and then batch. Every epoch must give every number once."),
        mistakes=[
            Mistake(N_("Nothing moved. A stream is only mixed by the `shuffle` method."), "shuffle(count).", ""),
            Mistake(
                N_("The second epoch is empty: an iterator can be read only once."),
                code="""
                    import random

                    from mindspore.dataset import GeneratorDataset


                    def training_batches(count, batch_size):
                        numbers = iter(random.Random(0).sample(range(count), count))
                        return GeneratorDataset(numbers, column_names=["number"]).batch(batch_size)
                """,
            ),
            Mistake(N_("Keep the last, short batch."), "batch(batch_size)", "batch(batch_size, drop_remainder=True)"),
        ],
    ),
    Exercise(
        id="evaluation_batches",
        title=N_("a test set from two arrays"),
        prompt=N_(
            "`points` is a NumPy array of shape (samples, 2), and `labels` one of shape (samples,). Return a "
            "dataset with the columns `point` (`float32`) and `label` (`int32`), in batches of `batch_size`. It"
            " is a test set, so keep the order and lose no sample. It must work for more than one epoch."
        ),
        stub="""
            import numpy as np
            from mindspore.dataset import GeneratorDataset


            def evaluation_batches(points, labels, batch_size):
                raise NotImplementedError
        """,
        solution="""
            import numpy as np
            from mindspore.dataset import GeneratorDataset


            def evaluation_batches(points, labels, batch_size):
                samples = list(zip(points.astype(np.float32), labels.astype(np.int32)))
                dataset = GeneratorDataset(samples, column_names=["point", "label"], shuffle=False)
                return dataset.batch(batch_size)
        """,
        explanation=N_(
            "A list of pairs is a source that can be read again. But a list is shuffled unless you say otherwise."
        ),
        frameworks=("mindspore",),
        call="""
            import logging


            def call(evaluation_batches, points, labels, batch_size):
                dataset = evaluation_batches(points, labels, batch_size)
                iterator = dataset.create_dict_iterator(num_epochs=2, output_numpy=True)
                logging.disable(logging.WARNING)
                try:
                    return [list(iterator) for _ in range(2)]
                finally:
                    logging.disable(logging.NOTSET)
        """,
        judge_by=lambda epochs, points, labels, batch_size: [faithfulness(epoch, points, labels) for epoch in epochs],
        inputs=points_and_labels,
        sizes=(1, 2),
        edge_cases=sixteen_points,
        hint=N_(
            "Convert the arrays with `astype`, and give `GeneratorDataset` a list of `(point, label)` pairs and"
            " the two column names."
        ),
        mistakes=[
            Mistake(N_("A list is shuffled by default. Pass `shuffle=False`."), ", shuffle=False", ""),
            Mistake(
                N_("The second epoch is empty: an iterator can be read only once."), "(samples, ", "(iter(samples), "
            ),
            Mistake(N_("NumPy's fractions are `float64`. Convert the points."), "points.astype(np.float32)", "points"),
            Mistake(N_("Keep the last, short batch."), "batch(batch_size)", "batch(batch_size, drop_remainder=True)"),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="batch_shape",
        prompt=N_("You call `batch(32)` on `MnistDataset`. What is the shape of the images in the first batch?"),
        options=[
            wrong(N_("(28, 28, 32)"), N_("The samples are stacked along a new axis, and it comes first.")),
            wrong(N_("(32, 784)"), N_("`batch` stacks the samples as they are. It does not flatten them.")),
            right(N_("(32, 28, 28, 1)"), N_("A new first axis counts the samples, and each keeps its own shape.")),
        ],
    ),
    Question(
        id="empty_epoch",
        prompt=N_("Your first epoch takes a minute, and every later one ends at once. What is the likely cause?"),
        options=[
            wrong(
                N_("MindSpore has kept the data in memory."),
                N_("A dataset reads its source again in each epoch, and the training would still take time."),
            ),
            right(
                N_("The source is an iterator, and it is used up."),
                N_("Later epochs are empty. Pass a list, or a generator function that can be called again."),
            ),
            wrong(
                N_("`drop_remainder` is on."),
                N_("That drops at most one batch, and it does so in the first epoch too."),
            ),
        ],
    ),
    Question(
        id="small_buffer",
        prompt=N_("A stream holds 5,000 zeros and then 5,000 ones. After `shuffle(100)`, what is in the first batch?"),
        options=[
            right(N_("Only zeros."), N_("The buffer fills from the start of the stream, where there are only zeros.")),
            wrong(N_("About half of each."), N_("That needs a buffer that can hold the whole stream.")),
            wrong(N_("Exactly 100 samples."), N_("100 is the size of the buffer. `batch` sets the size of a batch.")),
        ],
    ),
]
