"""Lesson 06: Paddle, embeddings and data loaders."""


def two_steps(canvas):
    for y, job in ((80, "compute the loss\nand the gradients"), (160, "move the weights"), (230, "wipe the gradients")):
        canvas.text(160, y, job, "grey", align="end")
    canvas.text(310, 24, "MindSpore", bold=True)
    canvas.chain(
        canvas.box(310, 80, "loss, grads = grad_fn(x, y)", "red", width=250, height=56),
        canvas.box(310, 160, "optimizer(grads)", "orange", width=250, height=40),
    )
    canvas.text(310, 230, "nothing is kept", "grey")
    canvas.text(600, 24, "Paddle", bold=True)
    canvas.chain(
        canvas.box(600, 80, "loss = loss_fn(net(x), y)\nloss.backward()", "red", width=250, height=56),
        canvas.box(600, 160, "optimizer.step()", "orange", width=250, height=40),
        canvas.box(600, 230, "optimizer.clear_grad()", "yellow", width=250, height=40),
    )


def embedding(canvas):
    table = [("[PAD]", 0, 0), ("房间", 1, 0), ("很", 0, 1), ("干净", 2, 3), ("差", -2, -3)]
    for x, title in ((130, "ids (3,)"), (400, "the table (5, 2)"), (640, "vectors (3, 2)")):
        canvas.text(x, 24, title, bold=True)
    for index, (token, *vector) in enumerate(table):
        y = 62 + 36 * index
        name = canvas.box(305, y, f"{index} {token}", "grey", width=86, height=36, corner=2)
        cells = canvas.row(350, y, vector, "orange", width=50, height=36)
        if index in (1, 2, 3):
            canvas.text(100, y, token, align="end")
            canvas.arrow(canvas.row(112, y, [index], width=40, height=36)[0], name)
            canvas.arrow(cells[-1], canvas.row(590, y, vector, "green", width=50, height=36)[0])


def loader(canvas):
    parts = [
        ("batch sampler", "chooses indices", "[7, 0, 3]"),
        ("dataset", "fetches each record", "房间很干净\n…"),
        ("transform", "makes it numbers", "[22, 9, 225]\n…"),
        ("batchify function", "joins the samples", "3 × 6"),
    ]
    canvas.frame(380, 75, "DataLoader", 740, 130)
    boxes = []
    for index, (name, job, gives) in enumerate(parts):
        x = 107 + 182 * index
        canvas.text(x, 54, job, "grey", size=14)
        boxes.append(canvas.box(x, 96, name, "grey", width=146))
        colour = "green" if index == 3 else "blue"
        canvas.line(boxes[-1], canvas.box(x, 190, gives, colour, width=146, height=52), dashed=True, colour="grey")
    canvas.chain(*boxes)


def batchify(canvas):
    samples = [([22, 9, 225], 1), ([22, 481, 2, 169, 3611, 5], 0), ([26], 1)]
    canvas.text(160, 22, "three samples", bold=True)
    canvas.text(570, 22, "one batch", bold=True)
    for x, name in ((130, "ids"), (282, "label"), (512, "ids"), (664, "lengths"), (724, "labels")):
        canvas.text(x, 54, name, size=14)
    for index, (ids, label) in enumerate(samples):
        canvas.row(14, 88 + 38 * index, ids, width=40)
        canvas.row(266, 88 + 38 * index, [label], "purple")
        y, missing = 96 + 30 * index, 6 - len(ids)
        canvas.row(392, y, ids + [0] * missing, ["blue"] * len(ids) + ["grey"] * missing, width=40)
        canvas.row(647, y, [len(ids)], "green")
        canvas.row(707, y, [label], "purple")
    canvas.text(346, 100, "Pad\nStack", size=14)
    canvas.arrow((312, 126), (382, 126))


def model(canvas):
    mean = canvas.box(440, 110, "mean", "grey", width=76)
    canvas.text(240, 20, "Embedding", "orange", bold=True)
    for index, token in enumerate(["房间", "很", "干净", "[PAD]"]):
        y, is_padding = 53 + 38 * index, token == "[PAD]"
        word = canvas.box(70, y, token, "grey" if is_padding else "blue", width=76, height=30)
        numbers = [0, 0, "…", 0] if is_padding else ["", "", "…", ""]
        cells = canvas.row(180, y, numbers, "grey" if is_padding else "orange", width=30)
        canvas.arrow(word, cells[0])
        if not is_padding:
            canvas.arrow(cells[-1].right, mean)
    dense = canvas.box(565, 110, "Linear", "orange", width=86)
    canvas.chain(mean, dense, canvas.box(690, 110, "scores", "green", width=86))
    for x, shape in ((70, "(batch, width)"), (240, "(batch, width, 32)"), (440, "(batch, 32)"), (690, "(batch, 2)")):
        canvas.text(x, 208, shape, "blue", size=14)


DIAGRAMS = [two_steps, embedding, loader, batchify, model]
