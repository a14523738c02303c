"""Lesson 05: datasets and tokenizers."""


def road(canvas):
    for y, name in zip((34, 114, 194, 274), ("a line in a file", "a record", "tokens", "ids")):
        canvas.text(190, y, name, align="end", bold=True)
    line = canvas.box(380, 34, "房间很干净", "grey", width=300, height=36)
    record = canvas.box(380, 114, '{"text": "房间很干净", "label": 1}', width=300, height=36)
    tokens = canvas.row(230, 194, ["房间", "很", "干净"], "purple", width=100, height=36, size=15)
    ids = canvas.row(230, 274, [22, 9, 225], "green", width=100, height=36, size=15)
    canvas.chain(line, record, tokens[1])
    for token, number in zip(tokens, ids):
        canvas.arrow(token, number)
    for y, step in zip((74, 154, 234), ("read function", "tokenizer", "vocabulary")):
        canvas.text(550, y, step, "grey", align="start")


def leak(canvas):
    def split(x, title, rows, train, test, leaked, verdict, colour):
        def cells(centre, y, letters):
            colours = ["red" if letter in leaked else "blue" for letter in letters]
            canvas.row(centre - 17 * len(letters), y, list(letters), colours)

        canvas.frame(x, 125, title, 360, 230)
        canvas.text(x - 110, 70, "all rows", align="end", size=14)
        cells(x, 70, rows)
        for centre, name, letters in ((x - 80, "train", train), (x + 80, "test", test)):
            canvas.arrow((x, 88), (centre, 128))
            cells(centre, 146, letters)
            canvas.text(centre, 177, name, size=14)
        canvas.text(x, 214, verdict, colour)

    split(190, "Split as it is", "AABBCD", "ABCD", "BA", "AB", "A and B are in both splits.", "red")
    split(570, "Remove the copies first", "ABCD", "ACD", "B", "", "The test row is new to the model.", "green")


def builder(canvas):
    steps = [
        ("_get_data", "Where is\nthe file?", "dev.tsv"),
        ("_read", "How does a line\nbecome a record?", 'label: "1"'),
        ("get_labels", "Which labels\nare there?", "label: 1"),
    ]
    boxes = [canvas.box(55, 90, '"dev"', width=76)]
    for index, (method, question, gives) in enumerate(steps):
        x = 195 + 165 * index
        canvas.text(x, 36, question, size=14)
        boxes.append(canvas.box(x, 90, method, "grey"))
        canvas.text(x, 132, gives, "blue")
    canvas.chain(*boxes, canvas.box(685, 90, "MapDataset", "green"))


def wordpiece(canvas):
    canvas.text(230, 24, "What is left of the word", bold=True)
    canvas.text(590, 24, "Longest match in the vocabulary", bold=True)
    start = 0
    for index, piece in enumerate(["mind", "##sp", "##ore"]):
        y, rest, taken = 66 + 50 * index, "mindspore"[start:], len(piece.lstrip("#"))
        colours = ["yellow"] * taken + ["blue"] * (len(rest) - taken)
        letters = canvas.row(77 + 34 * start, y, list(rest), colours)
        canvas.arrow(letters[-1], canvas.box(590, y, piece, "green", height=34))
        start += taken


DIAGRAMS = [road, leak, builder, wordpiece]
