"""Lesson 13: migrating training and evaluation."""


def checks(canvas):
    stages = [  # what is compared, its colour, and what makes it in Paddle and in MindSpore
        ("batch", "blue", "reader", "MindDataset"),
        ("logits", "blue", "forward", "construct"),
        ("loss", "red", "model's loss", "WithLoss"),
        ("gradients", "red", "backward", "value_and_grad"),
        ("new weights", "orange", "optimizer.step", "optimizer(…)"),
    ]
    canvas.text(12, 40, "Paddle", bold=True, align="start")
    canvas.text(12, 180, "MindSpore", bold=True, align="start")
    above, below = [], []
    for index, (name, colour, theirs, ours) in enumerate(stages):
        x = 160 + 134 * index
        above.append(canvas.box(x, 40, theirs, "grey", width=112, size=14))
        below.append(canvas.box(x, 180, ours, "grey", width=112, size=14))
        compared = canvas.box(x, 110, name, colour, width=104, height=34, corner=17)
        canvas.arrow(above[-1], compared, dashed=True)
        canvas.arrow(below[-1], compared, dashed=True)
    canvas.chain(*above)
    canvas.chain(*below)
    canvas.text(160, 230, "lesson 11", "grey")
    canvas.text(294, 230, "lesson 12", "grey")
    canvas.line((372, 208), (372, 214), (752, 214), (752, 208), colour="yellow")
    canvas.text(562, 230, "this lesson", "yellow", bold=True)


def correction(canvas):
    gradient = canvas.box(64, 110, "gradient 1", "red", width=100)
    averages = canvas.box(204, 110, "m = 0.1\nv = 0.001", width=104, height=54)
    canvas.arrow(gradient, averages)
    canvas.text(630, 22, "the step, at a rate of 0.1")
    ways = [
        (66, "with the correction", "m / 0.1 = 1\nv / 0.001 = 1", "0.1 × 1 / √1 = 0.1", "green"),
        (166, "without it", "m and v\nstay as they are", "0.1 × 0.1 / √0.001 = 0.316", "red"),
    ]
    for y, title, change, step, colour in ways:
        canvas.text(396, y - 42, title, colour, bold=True)
        changed = canvas.box(396, y, change, "grey", width=150, height=50)
        canvas.arrow(averages, changed.left)
        canvas.arrow(changed, canvas.box(630, y, step, colour, width=230))


def pipeline(canvas):
    rows = [([5, 8, 2], 1), ([7, 3], 0), ([4, 9, 6], 2)]
    canvas.frame(150, 105, "rows in the file", 280, 190)
    canvas.frame(612, 105, "one batch", 276, 190)
    for x, name in ((75, "token_ids"), (166, "start"), (242, "record_id"), (554, "token_ids"), (688, "start")):
        canvas.text(x, 54, name, size=14)
    for index, (ids, start) in enumerate(rows):
        y, padding = 86 + 34 * index, 4 - len(ids)
        canvas.row(24, y, ids)
        canvas.row(149, y, [f"[{start}]"], "purple")
        canvas.row(225, y, [f"[{index}]"], "grey")
        canvas.row(486, 90 + 30 * index, ids + [0] * padding, ["blue"] * len(ids) + ["grey"] * padding)
    canvas.row(637, 120, [start for _, start in rows], "purple")
    canvas.text(242, 184, "not read", "grey", size=14)
    canvas.text(554, 184, "(3, 4)", "blue")
    canvas.text(688, 184, "(3,)", "purple")
    middle = canvas.box(382, 112, "columns_list\nsqueeze\npadded_batch", "grey", width=124, height=76)
    canvas.arrow((290, 112), middle)
    canvas.arrow(middle, (474, 112))


def cells(canvas):
    canvas.frame(430, 130, "TrainStep: changes the weights", 640, 240)
    canvas.frame(342, 124, "WithLoss: needs the labels", 436, 164)
    network = canvas.box(224, 124, "network", "orange")
    entropy = canvas.box(500, 124, "cross-\nentropy", "red", width=90, height=50)
    optimizer = canvas.box(676, 124, "gradients,\nclip, AdamW", "grey", width=116, height=50)
    inputs = canvas.box(50, 124, "inputs", width=80, height=36)
    canvas.chain(inputs, network, canvas.box(370, 124, "logits", "green", width=84), entropy, optimizer)
    canvas.text(588, 110, "loss", "red")
    canvas.text(224, 88, "evaluate this alone", "green", bold=True)
    canvas.arrow(canvas.box(50, 276, "labels", "purple", width=80, height=36), (500, 276), entropy)
    canvas.line(optimizer, (676, 228), (506, 228), colour="red")
    canvas.arrow((494, 228), (224, 228), network, colour="red")
    canvas.text(706, 190, "update", "red")


DIAGRAMS = [checks, correction, pipeline, cells]
