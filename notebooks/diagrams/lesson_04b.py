"""Lesson 04b: convolutions."""

CELL = 34


def grid(canvas, left, top, rows, colour_at):
    """A matrix from its top left corner. `colour_at(row, column)` colours each cell."""
    for i, row in enumerate(rows):
        labels = [str(value).replace("-", "−") for value in row]
        canvas.row(left, top + CELL * (i + 0.5), labels, [colour_at(i, j) for j in range(len(row))], height=CELL)


def stack(canvas, x, y, count, side, colour, gap=8):
    """Square maps, one behind the other, around a centre."""
    for index in range(count):
        shift = gap * ((count - 1) / 2 - index)
        canvas.box(x + shift, y - shift, colour=colour, width=side, height=side, corner=2)


def sliding(canvas):
    image = [[0, 0, 1, 0, 0]] * 3 + [[0, 1, 0, 0, 0]] * 2
    grid(canvas, 40, 40, image, lambda i, j: "yellow" if i < 3 and 1 <= j <= 3 else "blue")
    grid(canvas, 340, 74, [[-1, 2, -1]] * 3, lambda i, j: "orange")
    grid(canvas, 590, 74, [[-3, 6, -3], [0, 3, -2], [3, 0, -1]], lambda i, j: "yellow" if (i, j) == (0, 1) else "green")
    for x, y, title in [(125, 22, "image"), (391, 56, "filter"), (641, 56, "feature map")]:
        canvas.text(x, y, title, bold=True)
    for start, end, label in [(222, 328, "multiply"), (454, 578, "add up")]:
        canvas.arrow((start, 125), (end, 125))
        canvas.text((start + end) / 2, 110, label)


def channels(canvas):
    for x, title, shape in [
        (110, "input: 3 channels", "(batch, 3, 5, 5)"),
        (380, "weight: 2 filters", "(2, 3, 3, 3)"),
        (650, "output: 2 channels", "(batch, 2, 3, 3)"),
    ]:
        canvas.text(x, 20, title, bold=True)
        canvas.text(x, 232, shape, "blue")
    stack(canvas, 110, 125, 3, 90, "blue")
    for y, name in [(80, "filter 0"), (170, "filter 1")]:
        stack(canvas, 380, y, 3, 54, "orange")
        canvas.text(372, y + 8, name, size=13)
        canvas.arrow((172, 125), (336, y))
        canvas.arrow((424, y), canvas.box(650, y, colour="green", width=54, height=54, corner=2))


def pooling(canvas):
    colours = [["blue", "purple"], ["yellow", "green"]]
    values = [[1, 6, 0, 2], [3, 2, 1, 0], [0, 0, 4, 1], [5, 1, 2, 3]]
    grid(canvas, 150, 14, values, lambda i, j: colours[i // 2][j // 2])
    grid(canvas, 530, 48, [[6, 2], [5, 4]], lambda i, j: colours[i][j])
    canvas.arrow((300, 82), (516, 82))
    canvas.text(408, 66, "the largest of each square")


def batch_norm(canvas):
    steps = []
    for y, mode, before, step, after in [
        (45, "Training mode", "8, 12", "normalize with\nthis batch's mean and std", "−1, 1"),
        (225, "Evaluation mode", "any images", "normalize with\nthe moving statistics", "result"),
    ]:
        canvas.text(16, y, mode, align="start", bold=True)
        steps.append(canvas.box(440, y, step, "orange", width=220, height=56))
        canvas.chain(canvas.box(220, y, before, width=110), steps[-1], canvas.box(670, y, after, "green", width=110))
    canvas.chain(steps[0], canvas.box(440, 135, "moving statistics", "purple", width=170, height=36), steps[1])
    canvas.text(452, 95, "update: 0.9 × old + 0.1 × new", align="start", size=14)
    canvas.text(452, 175, "read only", align="start", size=14)


def residual(canvas):
    canvas.frame(324, 112, "f(x)", 506, 92)
    start = canvas.box(30, 124, "x", width=36)
    names = ["Conv2d", "BatchNorm", "ReLU", "Conv2d", "BatchNorm"]
    body = [
        canvas.box(124 + 100 * i, 124, name, "grey" if name == "ReLU" else "orange", width=80, size=13)
        for i, name in enumerate(names)
    ]
    add = canvas.box(614, 124, "+", "yellow", width=36, height=36, corner=18)
    relu = canvas.box(678, 124, "ReLU", "grey", width=54, size=13)
    canvas.chain(start, *body, add, relu, canvas.box(739, 124, "y", "green", width=30))
    canvas.arrow(start, (30, 40), (614, 40), add, colour="yellow")
    canvas.text(322, 24, "shortcut: slope 1", "yellow", bold=True)


def network(canvas):
    maps = [(60, 1, 84, "(1, 28, 28)"), (240, 6, 42, "(32, 14, 14)"), (400, 6, 21, "(32, 7, 7)")]
    for x, count, side, shape in [*maps, (560, 6, 21, "(32, 7, 7)")]:
        stack(canvas, x, 85, count, side, "blue", gap=5)
        canvas.text(x, 24, shape, "blue")
    canvas.box(712, 85, "logits", "green", width=64)
    canvas.text(712, 24, "(10,)", "blue")
    for start, end, name, colour, weights in [
        (108, 200, "Conv2d, stride 2\nBatchNorm, ReLU", "orange", "864 weights"),
        (280, 370, "MaxPool2d", "grey", "no weights"),
        (430, 530, "ResidualBlock", "orange", "18,560 weights"),
        (590, 674, "Flatten\nDense", "orange", "15,690 weights"),
    ]:
        middle = (start + end) / 2
        canvas.arrow((start, 85), (end, 85))
        canvas.line((middle, 85), canvas.box(middle, 165, name, colour, width=136, height=48, size=14), dashed=True)
        canvas.text(middle, 205, weights, size=14)


def model(canvas):
    canvas.frame(380, 92, "model.train: training mode", 736, 164)
    batches = canvas.box(85, 85, "train_set", width=100)
    callbacks = canvas.box(450, 85, "callbacks", "yellow", width=100)
    canvas.chain(batches, canvas.box(265, 85, "loss, gradients,\noptimiser", "red", width=150, height=52), callbacks)
    canvas.arrow(callbacks, (450, 140), (85, 140), batches)
    canvas.text(265, 155, "next batch", size=14)
    for y, name in [(58, "LossMonitor"), (112, "ModelCheckpoint")]:
        canvas.line(callbacks.right, canvas.box(650, y, name, "grey", width=160, height=36).left, dashed=True)

    canvas.frame(380, 236, "model.eval: evaluation mode", 736, 96)
    canvas.chain(
        canvas.box(85, 250, "test_set", width=100),
        canvas.box(265, 250, "network", "orange", width=150),
        canvas.box(450, 250, "metrics", "grey", width=100),
        canvas.box(650, 250, '{"accuracy": …}', "green", width=160),
    )


DIAGRAMS = [sliding, channels, pooling, batch_norm, residual, network, model]
