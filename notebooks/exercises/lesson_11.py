"""Lesson 11: from a Paddle reader's batches to MindRecord rows."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def padded_batch(rng, size):
    """Ids and a float mask, both (batch, width, 1). A real token may have the id 0."""
    import numpy as np

    mask = np.arange(size + 1) < rng.integers(1, size + 2, (size, 1))
    return (rng.integers(0, 9, mask.shape) * mask)[:, :, None], mask[:, :, None].astype("float32")


def padding_cases():
    import numpy as np

    return [(np.array([[[7], [0], [8]], [[5], [0], [0]]]), np.array([[[1], [1], [1]], [[1], [0], [0]]], "float32"))]


def shuffled_columns(rng, size):
    """A batch, its reader's order of fields, and the names in the schema."""
    fields = rng.permutation(["token_ids", "mask_ids", "label", "record_id"]).tolist()
    columns = [rng.integers(0, 99, (size, 3, 1) if name.endswith("_ids") else (size, 1)) for name in fields]
    return columns, fields, ["label", "token_ids"]


def column_cases():
    import numpy as np

    return [([np.array([[[4], [5]]]), np.array([[1]])], ["token_ids", "label"], ["label", "token_ids"])]


EXERCISES = [
    Exercise(
        id="strip_padding",
        title=N_("take the padding off"),
        prompt=N_(
            "`ids` and `mask` have the shape (batch, width, 1), and the float `mask` is 1 for real tokens. "
            "Return a list with one flat array of real ids for each sample. In this vocabulary, 0 is also a real id."
        ),
        stub="""
            def strip_padding(ids, mask):
                raise NotImplementedError
        """,
        solution="""
            def strip_padding(ids, mask):
                return [row[keep == 1] for row, keep in zip(ids, mask)]
        """,
        explanation=N_("Only the mask knows what is padding. Indexing with it also drops the spare axis."),
        inputs=padded_batch,
        edge_cases=padding_cases,
        mistakes=[
            Mistake(N_("A real token can have the id 0. Ask the mask."), "keep == 1", "row != 0"),
            Mistake(N_("Each sample still has its spare last axis."), "row[keep == 1]", "row[: int(keep.sum())]"),
            Mistake(N_("The mask is 1 for the tokens to keep."), "keep == 1", "keep == 0"),
        ],
    ),
    Exercise(
        id="batch_to_rows",
        title=N_("from a batch to rows"),
        prompt=N_(
            "`columns` is a reader's batch, a list of arrays, and `fields` names them in order. Return a list with "
            "one dict for each sample. It holds the fields in `wanted`, each as a flat `int32` array."
        ),
        stub="""
            import numpy as np


            def batch_to_rows(columns, fields, wanted):
                raise NotImplementedError
        """,
        solution="""
            import numpy as np


            def batch_to_rows(columns, fields, wanted):
                named = dict(zip(fields, columns))
                samples = range(len(columns[0]))
                return [{name: named[name][i].reshape(-1).astype(np.int32) for name in wanted} for i in samples]
        """,
        explanation=N_("Name the columns in the reader's order first. After that, the schema's order does not matter."),
        inputs=shuffled_columns,
        edge_cases=column_cases,
        exact_dtype=True,
        mistakes=[
            Mistake(N_("The columns come in the order of `fields`, not of `wanted`."), "zip(fields,", "zip(wanted,"),
            Mistake(N_("Cast to `int32`, or `FileWriter` will skip every row."), ".astype(np.int32)", ""),
            Mistake(N_("Flatten each value, as the shape `[-1]` says."), ".reshape(-1)", ""),
        ],
    ),
    Exercise(
        id="write_in_chunks",
        title=N_("find the bug"),
        prompt=N_(
            "This should pass the rows to `write` in lists of at most `size`, and return how many rows were lost. "
            "Like `write_raw_data`, `write` takes the rows that it rejects out of the list. "
            "But the function reports no loss, whatever happens. Mend it."
        ),
        stub=Mistake(
            N_("When is the chunk counted, and what has `write` done to it by then?"),
            "offered += len(chunk)\n        write(chunk)",
            "write(chunk)\n        offered += len(chunk)",
        ),
        solution="""
            from itertools import islice


            def write_in_chunks(rows, size, write):
                rows, offered, kept = iter(rows), 0, 0
                while chunk := list(islice(rows, size)):
                    offered += len(chunk)
                    write(chunk)
                    kept += len(chunk)
                return offered - kept
        """,
        explanation=N_("Count a chunk before `write` sees it. Afterwards the list holds only the rows that were kept."),
        call="""
            def call(write_in_chunks, rows, size):
                chunks = []

                def write(chunk):
                    chunk[:] = [row for row in chunk if row >= 0]
                    chunks.append(list(chunk))

                return {"lost": write_in_chunks(iter(rows), size, write), "written": chunks}
        """,
        inputs=lambda rng, size: (rng.integers(-3, 9, 2 * size).tolist(), int(rng.integers(1, 5))),
        edge_cases=[([1, -1, 2], 2), ([], 3), ([-1, -1, 5, -1], 2)],
        mistakes=[
            Mistake(N_("The last chunk may be shorter than `size`."), "offered += len(chunk)", "offered += size"),
            Mistake(N_("Count the rows that were lost, not those kept."), "offered - kept", "kept"),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="batch_as_row",
        prompt=N_("You write an `int32` array of shape (32, 64, 1) to a field of shape `[-1]`. What is stored?"),
        options=[
            wrong(N_("32 rows of 64 ids."), N_("`FileWriter` knows nothing of batches. One dict is one row.")),
            wrong(N_("Nothing: it raises an error."), N_("Any array can be reshaped to `[-1]`, so it passes.")),
            right(N_("One row of 2,048 ids."), N_("The batch is flattened into one sample. Split it first.")),
        ],
    ),
    Question(
        id="field_order",
        prompt=N_("Two readers yield the same six `int32` fields in different orders. How can one writer serve both?"),
        options=[
            right(
                N_("Name the columns in each reader's own order, then look them up by name."),
                N_("The order is then stated once, beside the reader that it belongs to."),
            ),
            wrong(
                N_("Zip each batch with the schema: a mix-up will be refused."),
                N_("All the fields have the same type and shape, so the schema can't tell them apart."),
            ),
            wrong(
                N_("Zip each batch with the schema, and count the rows afterwards."),
                N_("The count is right even when the labels and the positions have changed places."),
            ),
        ],
    ),
    Question(
        id="temporary_folder",
        prompt=N_("Why does the writer work in a temporary folder, and move the files at the end?"),
        options=[
            wrong(N_("To use less memory."), N_("The chunks do that, wherever the file is.")),
            right(
                N_("So that a failure leaves the earlier file as it was."),
                N_("With `overwrite=True`, the old file is gone as soon as the first chunk is written."),
            ),
            wrong(N_("So that no `.db` index is needed."), N_("The index is always needed, and is moved too.")),
        ],
    ),
]
