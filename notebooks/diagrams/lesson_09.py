"""Lesson 09: from a question and a passage to an answer."""

PASSAGE = "作家鲁迅在北京写了呐喊"
ANSWER = (5, 6)  # the tokens of 北京
HEAD = ["[CLS]", "在", "哪", "写", "[SEP]"]
ROOM, STEP = 5, 3


def pipeline(canvas):
    text = canvas.box(72, 50, "question\nand passage", width=120, height=56)
    windows = canvas.box(265, 50, "windows\nof tokens", width=110, height=56)
    logits = canvas.box(480, 50, "start and\nend logits", width=110, height=56)
    span = canvas.box(680, 50, "the best span\nof tokens", width=130, height=56)
    answer = canvas.box(680, 165, "a slice of\nthe passage", "green", width=130, height=56)
    score = canvas.box(480, 165, "EM and F1", "green", width=110, height=56)
    canvas.chain(text, windows, logits, span, answer, score)
    canvas.text(171, 34, "tokenize", size=14)
    canvas.text(372, 34, "BERT + head", "orange", size=14)
    canvas.text(575, 34, "decode", size=14)
    canvas.text(690, 107, "offsets", size=14, align="start")
    canvas.text(577, 149, "compare", size=14)
    labels = canvas.box(265, 165, "span labels,\nfor training", "purple", width=110, height=56)
    canvas.arrow(windows, labels, dashed=True)


def offsets(canvas):
    text, left, width = "Anya在2014年", 150, 56
    canvas.text(135, 22, "position", "grey", align="end", size=14)
    canvas.text(135, 52, "characters", align="end")
    canvas.text(135, 125, "tokens", align="end")
    canvas.text(135, 160, "offsets", "green", align="end")
    for index, cell in enumerate(canvas.row(left, 52, text, width=width, size=16)):
        canvas.text(cell.x, 22, str(index), "grey", size=14)
    for token, start, end in [("an", 0, 2), ("##ya", 2, 4), ("在", 4, 5), ("2014", 5, 9), ("年", 9, 10)]:
        first, last = left + start * width + 5, left + end * width - 5
        box = canvas.box((first + last) / 2, 125, token, "purple", width=last - first, height=32)
        canvas.line((first, 71), (first, 79), (last, 79), (last, 71))
        canvas.arrow(box, (box.x, 80))
        canvas.text(box.x, 160, f"({start}, {end})", "green")


def windows(canvas):
    left, width = 200, 46
    colours = ["yellow" if ANSWER[0] <= index <= ANSWER[1] else "blue" for index in range(len(PASSAGE))]
    canvas.text(left - 14, 48, "passage", align="end")
    for index, cell in enumerate(canvas.row(left, 48, PASSAGE, colours, width=width)):
        canvas.text(cell.x, 20, str(index), "grey", size=13)
    for row, name in enumerate(["window 0", "window 1", "window 2"]):
        first, y = row * STEP, 110 + 44 * row
        canvas.text(left - 14, y, name, align="end")
        canvas.row(left + first * width, y, PASSAGE[first : first + ROOM], colours[first : first + ROOM], width=width)
    canvas.arrow((left, 162), (left + STEP * width - 3, 162), colour="green")
    canvas.text(left + 1.5 * width, 147, "step = 3", "green", size=14)
    canvas.line((left + 3 * width, 173), (left + 3 * width, 180), (left + 5 * width, 180), (left + 5 * width, 173))
    canvas.text(left + 4 * width, 195, "overlap = 2", size=14)
    canvas.line((left, 91), (left, 85), (left + ROOM * width, 85), (left + ROOM * width, 91))
    canvas.text(left + ROOM * width + 10, 86, "room = 5", size=14, align="start")


def labels(canvas):
    notes = ["no answer", "the whole answer", "half of the answer"]
    canvas.text(555, 20, "label", "green", size=14)
    for row, note in enumerate(notes):
        held = range(row * STEP, row * STEP + ROOM)
        tokens = [*HEAD, *(PASSAGE[index] for index in held), "[SEP]"]
        colours = ["grey", "purple", "purple", "purple", "grey"]
        colours += ["yellow" if index in ANSWER else "blue" for index in held] + ["grey"]
        y = 50 + 46 * row
        cells = canvas.row(14, y, tokens, colours, width=45, size=13)
        if row == 0:
            for index, cell in enumerate(cells):
                canvas.text(cell.x, 20, str(index), "grey", size=13)
        canvas.box(555, y, "(7, 8)" if row == 1 else "(0, 0)", "green", width=62, height=30)
        canvas.text(598, y, note, align="start", size=14)


def span_head(canvas):
    left, width = 118, 47
    tokens = [*HEAD, *PASSAGE[STEP : STEP + ROOM], "[SEP]"]
    colours = ["grey", "purple", "purple", "purple", "grey", *["blue"] * ROOM, "grey"]
    cells = canvas.row(left, 28, tokens, colours, width=width, size=13)
    middle, across = cells[5].x, len(tokens) * width
    canvas.box(middle, 84, "BERT", "orange", width=across, height=36)
    canvas.box(middle, 210, "the same Linear(768, 2) for every token", "orange", width=across, height=36)
    for cell in cells:
        vector = canvas.box(cell.x, 146, width=14, height=42, corner=2)
        canvas.arrow(cell, (cell.x, 66))
        canvas.arrow((cell.x, 102), vector)
        canvas.arrow(vector, (cell.x, 192))
        canvas.arrow((cell.x, 228), (cell.x, 251))
    starts, ends = [1, -4, -5, -4, -6, 0, 2, 7, 0, -2, -6], [1, -5, -4, -4, -6, -1, -2, 1, 8, 2, -6]
    for y, name, logits in [(266, "start logits", starts), (302, "end logits", ends)]:
        canvas.row(left, y, logits, ["yellow" if x == max(logits) else "green" for x in logits], width=width)
        canvas.text(left - 10, y, name, align="end")
    canvas.text(left - 10, 28, "a window", align="end")
    canvas.text(left - 10, 146, "vectors", align="end")
    for y, shape in [(28, "(1, 11)"), (146, "(1, 11, 768)"), (266, "(1, 11)"), (302, "(1, 11)")]:
        canvas.text(left + across + 12, y, shape, "blue", align="start")


def pairs(canvas):
    starts, ends, longest = [0, 4, 0, 0, 5], [0, 0, 6, 0, 1], 3
    left, width = 150, 52
    canvas.text(left + 2.5 * width, 18, "end logit of token 0, 1, 2, 3, 4", size=14)
    canvas.row(left, 46, ends, "purple", width=width)
    canvas.text(45, 152, "start\nlogit of\ntoken\n0 … 4", size=14)
    for i, start in enumerate(starts):
        y = 88 + 32 * i
        canvas.row(left - 64, y, [start], "purple", width=width, height=32)
        colours = ["blue" if i <= j < i + longest else "grey" for j in range(len(ends))]
        colours[2] = {1: "green", 4: "red"}.get(i, colours[2])
        canvas.row(left, y, [start + end for end in ends], colours, width=width, height=32)
    key = [
        ("blue", "allowed: runs forwards, 3 tokens at most"),
        ("grey", "not allowed"),
        ("red", "the largest sum, but it ends before it starts"),
        ("green", "the best allowed pair: tokens 1 to 2"),
    ]
    for row, (colour, meaning) in enumerate(key):
        canvas.box(440, 98 + 36 * row, colour=colour, width=20, height=20, corner=2)
        canvas.text(458, 98 + 36 * row, meaning, align="start", size=14)


def f1(canvas):
    canvas.text(110, 36, "prediction", align="end")
    canvas.row(124 + 2 * 42, 36, "大运河沿线的", ["yellow"] * 3 + ["blue"] * 3, width=42)
    canvas.text(110, 84, "reference", align="end")
    canvas.row(124, 84, "京杭大运河", ["purple"] * 2 + ["yellow"] * 3, width=42)
    canvas.line((208, 104), (208, 112), (334, 112), (334, 104))
    canvas.text(271, 128, "longest shared run: 3", "yellow", size=14)
    canvas.text(482, 36, "precision = 3 / 6 = 0.5", "blue", align="start")
    canvas.text(482, 84, "recall = 3 / 5 = 0.6", "purple", align="start")
    canvas.text(482, 128, "F1 = 2 × 0.5 × 0.6 / 1.1 ≈ 0.55", "green", align="start", bold=True)


DIAGRAMS = [pipeline, offsets, windows, labels, span_head, pairs, f1]
