"""Lesson 11: migrating data."""


def route(canvas):
    canvas.frame(160, 75, "once, where Paddle is installed", 300, 130)
    canvas.frame(600, 75, "at every epoch, without Paddle", 300, 130)
    canvas.chain(
        canvas.box(78, 76, "Paddle\nreader", "grey", width=106, height=52),
        canvas.box(236, 76, "FileWriter", "grey", width=116, height=52),
        canvas.box(380, 76, "MindRecord\nfile", width=104, height=52),
        canvas.box(522, 76, "MindDataset", "grey", width=114, height=52),
        canvas.box(676, 76, "padded_batch", "grey", width=122, height=52),
    )
    canvas.text(22, 122, "padded batches", "blue", size=14, align="start")
    canvas.text(380, 122, "rows, without padding", "blue", size=13)
    canvas.text(738, 122, "the same batches", "green", size=14, align="end")


def file(canvas):
    canvas.frame(560, 100, "first.mindrecord", 340, 180)
    canvas.text(410, 66, "schema", align="start")
    canvas.box(590, 66, "ids: int32, shape [-1]", "purple", width=210, height=32)
    canvas.frame(150, 100, "first.mindrecord.db", 240, 180)
    canvas.box(150, 66, "the file's name", "purple", width=180, height=32)
    for number, ids in enumerate([[1, 2, 3], [4]]):
        y = 112 + 44 * number
        place = canvas.box(150, y, f"where row {number} is", "grey", width=180, height=32)
        canvas.arrow(place, (402, y))
        canvas.text(410, y, f"row {number}", align="start")
        canvas.row(485, y, ids)


def batch_as_row(canvas):
    batch = [[5, 8, 2, 0], [7, 3, 0, 0], [4, 9, 6, 1]]

    def colours(ids):
        return ["blue" if number else "grey" for number in ids]

    canvas.text(110, 58, "a batch of 3 samples")
    for index, ids in enumerate(batch):
        canvas.row(42, 92 + 30 * index, ids, colours(ids))
    flat = [number for ids in batch for number in ids]
    canvas.text(320, 22, "written as it is: 1 row of 12", "red", align="start")
    canvas.row(320, 54, flat, colours(flat))
    canvas.arrow((190, 106), (308, 58), colour="red")
    canvas.text(320, 108, "split, without padding: 3 rows", "green", align="start")
    for index, ids in enumerate(batch):
        canvas.row(320, 140 + 36 * index, [number for number in ids if number], "green")
    canvas.arrow((190, 136), (308, 174), colour="green")


def safe_writer(canvas):
    canvas.frame(564, 72, "in a temporary folder", 372, 128)
    steps = {
        "named_batches": (92, "name the columns,\ntake the padding off"),
        "to_rows": (282, "split into rows,\ncast and check"),
        "write_chunks": (474, "count, then write\n100 rows at a time"),
    }
    boxes = []
    for name, (x, label) in steps.items():
        boxes.append(canvas.box(x, 72, label, "grey", width=156, height=54))
        canvas.text(x, 116, name, "grey", size=14)
    question = canvas.box(666, 72, "as many rows\nin the file?", "yellow", width=140, height=54)
    canvas.chain(*boxes, question)
    moved = canvas.box(666, 206, "move both files\ninto place", "green", width=156, height=54)
    failed = canvas.box(454, 206, "an error: the earlier\nfile is untouched", "red", width=176, height=54)
    canvas.arrow(question, moved, colour="green")
    canvas.arrow(question, failed, colour="red")
    canvas.text(686, 156, "yes", "green")
    canvas.text(496, 156, "no", "red")


DIAGRAMS = [route, file, batch_as_row, safe_writer]
