"""Lesson 16: the whole project, and how to judge its score."""


def project(canvas):
    table = canvas.box(72, 90, "your table\nof labels", width=112, height=56)
    train = canvas.box(250, 40, "training\npassages", width=110, height=52)
    held_out = canvas.box(250, 140, "held-out\npassages", "purple", width=110, height=52)
    trained = canvas.box(450, 40, "your reader,\nin Paddle", "orange", width=124, height=52)
    migrated = canvas.box(672, 40, "your reader,\nin MindSpore", "orange", width=130, height=52)
    scores = canvas.box(450, 140, "F1 before\nand after", "green", width=124, height=52)
    answers = canvas.box(672, 140, "answers on\nyour documents", "green", width=130, height=52)
    canvas.arrow(table.right, train.left)
    canvas.arrow(table.right, held_out.left)
    canvas.chain(train, trained, migrated, answers)
    canvas.arrow(trained, scores)
    canvas.arrow(held_out, scores)
    canvas.text(346, 25, "train", size=14)
    canvas.text(560, 25, "migrate", size=14)
    canvas.text(460, 90, "evaluate", size=14, align="start")
    canvas.text(682, 90, "ask", size=14, align="start")


def holding_out(canvas):
    sides = [
        (20, "By question: wrong", "red", {(0, 1), (2, 3), (3, 0), (4, 2)}),
        (400, "By passage: right", "green", {(3, question) for question in range(4)}),
    ]
    for left, title, colour, held_out in sides:
        canvas.text(left + 170, 22, title, colour, bold=True)
        for passage, name in enumerate("ABCDE"):
            y = 58 + 36 * passage
            canvas.text(left + 75, y, "passage", align="end", size=14)
            canvas.text(left + 88, y, name, size=14)
            colours = ["purple" if (passage, question) in held_out else "blue" for question in range(4)]
            labels = ["held out" if colour == "purple" else "train" for colour in colours]
            canvas.row(left + 104, y, labels, colours, width=60, size=13)
    canvas.text(190, 240, "Every scored passage was trained on.", "red", size=14)
    canvas.text(570, 240, "Passage D is new to the reader.", "green", size=14)


def bootstrap(canvas):
    before, after = [50, 100, 0, 60, 80], [100, 100, 0, 80, 70]
    gains = [new - old for old, new in zip(before, after)]
    left, width = 100, 42
    canvas.text(left + 2.5 * width, 22, "five questions", bold=True, size=14)
    for y, name, values in [(56, "F1 before", before), (88, "F1 after", after), (132, "gain", gains)]:
        canvas.text(left - 10, y, name, align="end", size=14)
        cells = canvas.row(left, y, values, "yellow" if values is gains else "blue", width=width)
    canvas.text(400 + 2.5 * width, 22, "draw five gains, with repeats", bold=True, size=14)
    canvas.text(690, 22, "their mean", bold=True, size=14)
    for row, picks in enumerate([(0, 3, 3, 1, 4), (4, 2, 4, 1, 2), (0, 2, 0, 3, 1)]):
        drawn, y = [gains[pick] for pick in picks], 56 + 38 * row
        sample = canvas.row(400, y, drawn, "yellow", width=width)
        canvas.arrow(cells[-1].right, sample[0].left)
        canvas.arrow(sample[-1], canvas.box(690, y, f"{sum(drawn) / 5:g}", "green", width=60, height=30))
    canvas.text(720, 176, "… 2,000 times. The middle 95% of the means are the interval.", align="end", size=14)


def asking(canvas):
    canvas.text(20, 20, "once", bold=True, align="start", size=14)
    files = canvas.box(85, 62, "your files", width=130)
    passages = canvas.box(290, 62, "passages, with\ntheir headings", width=150, height=52)
    index = canvas.box(500, 62, "index", "grey")
    canvas.chain(files, passages, index)
    canvas.text(20, 135, "for each question", bold=True, align="start", size=14)
    question = canvas.box(85, 190, "question", "purple", width=130)
    ranking = canvas.box(235, 190, "BM25", "grey", width=80)
    canvas.arrow(question, ranking)
    canvas.arrow(index, (500, 115), (235, 115), ranking, dashed=True)
    answer = canvas.box(690, 190, "best answer,\nand its place", "green", width=120, height=52)
    for y, name in [(162, "best passage"), (218, "next best")]:
        passage = canvas.box(380, y, name, "yellow", height=38)
        reader = canvas.box(530, y, "reader", "orange", width=100, height=38)
        canvas.arrow(ranking.right, passage.left)
        canvas.arrow(passage, reader)
        canvas.arrow(reader.right, answer.left)


DIAGRAMS = [project, holding_out, bootstrap, asking]
