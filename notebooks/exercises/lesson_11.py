"""Lesson 11: from a Paddle reader's batches to MindRecord rows."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_, _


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


def some_texts(rng, size):
    """Each text's ids as int64. The second text is empty, and so may others be."""
    lengths = rng.integers(0, 4, size)
    lengths[:2] = 2, 0
    return ([rng.integers(1, 99, length, dtype="int64") for length in lengths],)


def file_and_order(result, texts):
    """What the file holds, and whether the dataset gave just that. A shuffle may leave a few rows as they were."""
    stored, returned = ([{name: ids.tolist() for name, ids in row.items()} for row in rows] for rows in result[:2])
    if len(texts) < 20:
        returned.sort(key=lambda row: row["record_id"])
    return {
        _("rows in the file"): result[0],
        _("the dataset gives these rows"): returned == stored,
        _("the file is under 1 MB"): result[2] < 2**20,
    }


def text_cases():
    import numpy as np

    return [([np.array(ids, "int64") for ids in ([7, 8], [], [9])],)]


def labelled_texts(rng, size):
    """Each text's ids, its label, and a width that the longest text does not reach."""
    texts = [rng.integers(1, 99, rng.integers(1, 5)).tolist() for _ in range(size)]
    return texts, rng.integers(0, 3, size).tolist(), int(rng.integers(5, 8))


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
        hint=N_("Go through `zip(ids, mask)`, and keep the ids at which the mask is 1."),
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
        hint=N_("Start with `dict(zip(fields, columns))`. Sample `i` of a field is then row `i` of its array."),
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

                return write_in_chunks(iter(rows), size, write), chunks
        """,
        judge_by=lambda result, *arguments: {_("rows reported lost"): result[0], _("chunks written"): result[1]},
        inputs=lambda rng, size: (rng.integers(-3, 9, 2 * size).tolist(), int(rng.integers(1, 5))),
        edge_cases=[([1, -1, 2], 2), ([], 3), ([-1, -1, 5, -1], 2)],
        hint=N_("The loss is the length of each chunk before `write`, minus its length afterwards."),
        mistakes=[
            Mistake(N_("The last chunk may be shorter than `size`."), "offered += len(chunk)", "offered += size"),
            Mistake(N_("Count the rows that were lost, not those kept."), "offered - kept", "kept"),
        ],
    ),
    Exercise(
        id="round_trip",
        title=N_("a MindRecord round trip"),
        prompt=N_(
            "`texts` is a list of `int64` arrays of ids. Write a MindRecord file at `path`, a string, with one "
            "row for each text that is not empty. A row has two `int32` fields of shape `[-1]`: `token_ids`, "
            "and `record_id`, which holds the text's index in `texts`. Return a `MindDataset` that gives the "
            "rows in the order written. Keep the three lines given: without the two that shrink the header and the "
            "pages, even a tiny file takes 48 MB."
        ),
        stub="""
            import numpy as np
            from mindspore.dataset import MindDataset
            from mindspore.mindrecord import FileWriter


            def round_trip(path, texts):
                writer = FileWriter(path)
                writer.set_header_size(2**14)
                writer.set_page_size(2**15)
                raise NotImplementedError
        """,
        solution="""
            import numpy as np
            from mindspore.dataset import MindDataset
            from mindspore.mindrecord import FileWriter


            def round_trip(path, texts):
                writer = FileWriter(path)
                writer.set_header_size(2**14)
                writer.set_page_size(2**15)
                field = {"type": "int32", "shape": [-1]}
                rows = []
                for index, ids in enumerate(texts):
                    if len(ids) > 0:
                        record_id = np.array([index], field["type"])
                        rows.append({"token_ids": ids.astype(field["type"]), "record_id": record_id})
                writer.add_schema({"token_ids": field, "record_id": field})
                writer.write_raw_data(rows)
                writer.commit()
                return MindDataset(path, shuffle=False, num_parallel_workers=1)
        """,
        explanation=N_(
            "Cast every array to the schema's type, and leave the empty texts out yourself. The writer is a "
            "local name, so the file closes when the function returns."
        ),
        frameworks=("mindspore",),
        call="""
            from mindspore.dataset import MindDataset

            from course_utils.paths import plain_folder


            def rows_of(dataset):
                return list(dataset.create_dict_iterator(num_epochs=1, output_numpy=True))


            def call(round_trip, texts):
                with plain_folder() as folder:
                    path = str(folder / "texts.mindrecord")
                    returned = rows_of(round_trip(path, texts))
                    stored = rows_of(MindDataset(path, shuffle=False, num_parallel_workers=1))
                    size = (folder / "texts.mindrecord").stat().st_size
                return stored, returned, size
        """,
        judge_by=file_and_order,
        inputs=some_texts,
        edge_cases=text_cases,
        sizes=(4, 24),
        exact_dtype=True,
        hint=N_(
            "Make a `FileWriter`, then call `add_schema`, `write_raw_data` and `commit`. Leave out the empty "
            "texts, and cast both fields to `int32`, or their rows are skipped."
        ),
        mistakes=[
            Mistake(N_("The fields must be `int32`, in the schema and in the rows."), '"int32"', '"int64"'),
            Mistake(
                N_("`record_id` is the index in `texts`, where the empty texts count too."), "[index]", "[len(rows)]"
            ),
            Mistake(N_("`MindDataset` shuffles unless you tell it not to."), "shuffle=False, ", ""),
            Mistake(N_("Keep `set_header_size` and `set_page_size`, or the file is too large."), "2**15", "2**21"),
        ],
    ),
    Exercise(
        id="fixed_batches",
        title=N_("from rows to batches"),
        prompt=N_(
            "`dataset` gives rows as a MindRecord file does, with the columns `record_id`, `label` of shape "
            "(1,), and `token_ids`. Return a dataset of batches of 4, the last of which may be smaller, with "
            "just two columns: `token_ids`, padded with 0 to (batch, `width`), then `label`, of shape (batch,). "
            "`dataset.project(names)` chooses columns and their order, and `pad_info={name: ([width], 0)}` "
            "pads one column to a fixed width."
        ),
        stub="""
            def fixed_batches(dataset, width):
                raise NotImplementedError
        """,
        solution="""
            def fixed_batches(dataset, width):
                dataset = dataset.project(["token_ids", "label"])
                dataset = dataset.map(lambda label: label.squeeze(), "label")
                return dataset.padded_batch(4, pad_info={"token_ids": ([width], 0)})
        """,
        explanation=N_(
            "A label of shape () becomes (batch,) in a batch, which is what MindSpore's losses want. Lesson 13 "
            "trains on such batches."
        ),
        frameworks=("mindspore",),
        call="""
            import numpy as np
            from mindspore.dataset import GeneratorDataset


            def call(fixed_batches, texts, labels, width):
                rows = [(np.int32([i]), np.int32([labels[i]]), np.int32(ids)) for i, ids in enumerate(texts)]
                dataset = GeneratorDataset(rows, ["record_id", "label", "token_ids"], shuffle=False)
                return list(fixed_batches(dataset, width).create_tuple_iterator(num_epochs=1, output_numpy=True))
        """,
        inputs=labelled_texts,
        edge_cases=[([[7, 8], [9]], [1, 0], 3)],
        sizes=(4, 5, 10),
        hint=N_("Use `project`, then `map` to squeeze each label, then `padded_batch`. Each returns a new dataset."),
        mistakes=[
            Mistake(N_("The labels are (batch, 1). Squeeze each one before batching."), "label.squeeze()", "label"),
            Mistake(
                N_("An empty `pad_info` pads only to the longest text of the batch."),
                '{"token_ids": ([width], 0)}',
                "{}",
            ),
            Mistake(N_("Put `token_ids` before `label`."), '["token_ids", "label"]', '["label", "token_ids"]'),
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
