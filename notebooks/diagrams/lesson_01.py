"""Lesson 01: tensors and datasets."""


def broadcasting(canvas):
    for x, title in [(155, "table: (2, 3)"), (395, "means: (3,)"), (635, "centred: (2, 3)")]:
        canvas.text(x, 22, title, bold=True)
    for y, row, centred in [(58, [1, 2, 3], "−1.5"), (88, [4, 5, 6], "1.5")]:
        canvas.row(80, y, row, width=50)
        canvas.row(560, y, [centred] * 3, "green", width=50)
    for mean in canvas.row(320, 58, [2.5, 3.5, 4.5], "purple", width=50):
        canvas.box(mean.x, 88, colour="ink", width=50, height=30, corner=2, dashed=True)
    for x, mean in [(345, "2.5"), (395, "3.5"), (445, "4.5")]:
        canvas.text(x, 88, mean, "grey", size=14)
    canvas.text(395, 122, "repeated to fit", "grey")
    canvas.text(275, 73, "−", size=24)
    canvas.text(515, 73, "=", size=24)
    canvas.arrow((66, 43), (66, 103))
    canvas.text(58, 73, "axis 0", size=14, align="end")
    canvas.arrow((80, 117), (230, 117))
    canvas.text(155, 133, "axis 1", size=14)


def epochs(canvas):
    for x, title in [(102, "source"), (365, "shuffled"), (636, "in batches of 3")]:
        canvas.text(x, 22, title, bold=True)
    source = canvas.row(14, 95, range(8), width=22)
    for y, name, order in [(60, "epoch 1", [5, 0, 7, 2, 4, 1, 6, 3]), (130, "epoch 2", [2, 6, 1, 3, 7, 5, 0, 4])]:
        shuffled = canvas.row(277, y, order, width=22)
        canvas.arrow(source[-1].right, shuffled[0].left)
        canvas.text(232, y + (y - 95) / 7, name, size=14)
        batches = [canvas.row(530 + 28 * start, y, order[start : start + 3], "green", width=22) for start in (0, 3, 6)]
        canvas.arrow(shuffled[-1], batches[0][0])


def buffer(canvas):
    canvas.frame(340, 62, "buffer", 150, 96)
    canvas.text(62, 30, "already out", bold=True)
    canvas.text(652, 30, "still in the stream", bold=True)
    out = canvas.row(28, 72, [1, "?"], ["green", "ink"])
    waiting = canvas.row(289, 72, [0, 2, 3], "yellow")
    stream = canvas.row(550, 72, range(4, 10))
    canvas.chain(stream[0], waiting[-1])
    canvas.chain(waiting[0], out[-1])
    canvas.text(182, 57, "one, at random", size=14)
    canvas.text(482, 57, "the next in line", size=14)
    canvas.text(380, 134, "Row 9 can't come out yet: it has not reached the buffer.")


DIAGRAMS = [broadcasting, epochs, buffer]
