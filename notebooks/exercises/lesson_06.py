"""Lesson 06: Paddle's layers, training loop and data loader."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def padded_ids(rng, size):
    lengths = rng.integers(1, 6, size).tolist()
    return [rng.integers(1, 9, length).tolist() + [0] * (5 - length) for length in lengths], lengths, size + 2


def labelled_batches(rng, size):
    batches = [(rng.normal(size=(3, 2)).round(1).tolist(), rng.integers(0, 2, 3).tolist()) for _ in range(size + 2)]
    return batches, float(rng.choice([0.1, 0.3, 0.5]))


def samples_of_ids(rng, size):
    samples = [(rng.integers(1, 99, rng.integers(1, 6)).tolist(), int(rng.integers(2))) for _ in range(size + 2)]
    return samples, int(rng.integers(2, 5))


EXERCISES = [
    Exercise(
        id="DeeperMean",
        title=N_("a Paddle layer"),
        prompt=N_(
            "Give the lesson's model a hidden layer. It has three parts, under these names: `embed`, an embedding"
            " with `size` numbers for each of `vocab_size` tokens, in which id 0 is padding; `hidden`, a dense "
            "layer from `size` to `size`; and `classify`, a dense layer from `size` to 2. `forward` averages each"
            " row's embeddings over its true length, and then applies `hidden`, ReLU and `classify`."
        ),
        stub="""
            from paddle import nn


            class DeeperMean(nn.Layer):
                def __init__(self, vocab_size, size):
                    super().__init__()
                    raise NotImplementedError

                def forward(self, ids, lengths):
                    raise NotImplementedError
        """,
        solution="""
            from paddle import nn


            class DeeperMean(nn.Layer):
                def __init__(self, vocab_size, size):
                    super().__init__()
                    self.embed = nn.Embedding(vocab_size, size, padding_idx=0)
                    self.hidden = nn.Linear(size, size)
                    self.classify = nn.Linear(size, 2)

                def forward(self, ids, lengths):
                    mean = self.embed(ids).sum(axis=1) / lengths.astype("float32").unsqueeze(1)
                    return self.classify(nn.functional.relu(self.hidden(mean)))
        """,
        explanation=N_(
            "Layers that you assign in `__init__` are registered, so `parameters()` and `state_dict()` find their"
            " weights."
        ),
        hint=N_(
            "Start from `MeanOfWords`. Keep the three names, and use Paddle's operations only: gradients don't "
            "pass through NumPy."
        ),
        frameworks=("paddle",),
        call="""
            import numpy as np
            import paddle


            def call(DeeperMean, ids, lengths, size):
                model, rng = DeeperMean(9, size), np.random.default_rng(size)
                weights = model.state_dict()
                for name in sorted(weights):
                    weights[name].set_value(rng.normal(size=weights[name].shape).astype("float32"))
                scores = model(paddle.to_tensor(ids, "int64"), paddle.to_tensor(lengths, "int64"))
                scores.sum().backward()
                return {"parameters": sorted(weights), "scores": scores, "gradient": model.embed.weight.grad}
        """,
        inputs=padded_ids,
        edge_cases=[([[3, 0, 0], [1, 2, 4]], [1, 3], 4)],
        tolerance=1e-4,
        mistakes=[
            Mistake(
                N_("Padding must add nothing to the sum. Tell the embedding which id it is."), ", padding_idx=0", ""
            ),
            Mistake(
                N_("Divide by each row's true length, not by the width."),
                'lengths.astype("float32").unsqueeze(1)',
                "ids.shape[1]",
            ),
            Mistake(
                N_("The ReLU between the two dense layers is missing."),
                "nn.functional.relu(self.hidden(mean))",
                "self.hidden(mean)",
            ),
        ],
    ),
    Exercise(
        id="train_steps",
        title=N_("a training loop"),
        prompt=N_(
            "`batches` is a list of `(inputs, labels)` tensors, and `model(inputs)` gives scores. Take one training "
            "step on each batch, with cross-entropy and `paddle.optimizer.SGD` at the learning rate `rate`; it takes "
            "its arguments as `Adam` does in the lesson. Return the list of the steps' losses, as Python numbers "
            "(`loss.item()`)."
        ),
        stub="""
            import paddle


            def train_steps(model, batches, rate):
                raise NotImplementedError
        """,
        solution="""
            import paddle


            def train_steps(model, batches, rate):
                optimizer = paddle.optimizer.SGD(learning_rate=rate, parameters=model.parameters())
                losses = []
                for inputs, labels in batches:
                    loss = paddle.nn.functional.cross_entropy(model(inputs), labels)
                    loss.backward()
                    optimizer.step()
                    optimizer.clear_grad()
                    losses.append(loss.item())
                return losses
        """,
        explanation=N_(
            "`backward` stores the gradients, `step` uses them, and `clear_grad` wipes them before the next batch."
        ),
        hint=N_("Make the optimiser once, before the loop. In the loop: the loss, `backward`, `step`, `clear_grad`."),
        frameworks=("paddle",),
        call="""
            import paddle


            def call(train_steps, batches, rate):
                model = paddle.nn.Linear(2, 2)
                model.weight.set_value(paddle.to_tensor([[0.5, -0.5], [0.2, 0.1]]))
                tensors = [(paddle.to_tensor(x, "float32"), paddle.to_tensor(y, "int64")) for x, y in batches]
                losses = train_steps(model, tensors, rate)
                return {"losses": losses, "weight": model.weight}
        """,
        inputs=labelled_batches,
        edge_cases=[([([[1.0, 2.0]], [1])] * 3, 0.5)],
        tolerance=1e-4,
        mistakes=[
            Mistake(
                N_("The old gradients are still there, and `backward` adds to them."), "optimizer.clear_grad()", "pass"
            ),
            Mistake(
                N_("The weights never move. Does `step` come after `backward`, and before `clear_grad`?"),
                "optimizer.step()",
                "pass",
            ),
        ],
    ),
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
        hint=N_("Slice `list(range(count))` in steps of `batch_size`. Then look at the length of the last slice."),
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
        hint=N_(
            "Give `Dict` one function for each of `ids`, `tags` and `topic`, in that order, and call it on the samples."
        ),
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
        id="evaluation_loader",
        title=N_("a loader for evaluation"),
        prompt=N_(
            "`samples` is a list of `(ids, label)`; a list can serve as a dataset. Return a `DataLoader` that "
            "gives every sample once, in order, in batches of `batch_size`. A batch is two int64 tensors: the "
            "ids, padded with 0, and the labels."
        ),
        stub="""
            from paddle.io import BatchSampler, DataLoader
            from paddlenlp.data import Pad, Stack, Tuple


            def evaluation_loader(samples, batch_size):
                raise NotImplementedError
        """,
        solution="""
            from paddle.io import BatchSampler, DataLoader
            from paddlenlp.data import Pad, Stack, Tuple


            def evaluation_loader(samples, batch_size):
                sampler = BatchSampler(samples, batch_size=batch_size)
                batchify_fn = Tuple(Pad(pad_val=0, dtype="int64"), Stack(dtype="int64"))
                return DataLoader(samples, batch_sampler=sampler, collate_fn=batchify_fn)
        """,
        explanation=N_(
            "By default `BatchSampler` neither shuffles nor drops anything, which is what evaluation needs."
        ),
        hint=N_("`DataLoader` takes the dataset, a `batch_sampler` and a `collate_fn`. Don't shuffle."),
        frameworks=("paddle",),
        call="""
            def call(evaluation_loader, samples, batch_size):
                loader = evaluation_loader(samples, batch_size)
                return {"type": type(loader).__name__, "batches": list(loader)}
        """,
        inputs=samples_of_ids,
        edge_cases=[([([5], 1), ([6, 7], 0), ([8], 1)], 2)],
        exact_dtype=True,
        mistakes=[
            Mistake(
                N_("In evaluation, the short last batch must stay."),
                "batch_size=batch_size",
                "batch_size=batch_size, drop_last=True",
            ),
            Mistake(
                N_("A batch should hold two tensors, without the lengths."), "pad_val=0", "pad_val=0, ret_length=True"
            ),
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
        hint=N_("Every rank must get equally many indices. Work out `total` by hand for 11 samples and 2 ranks."),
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
