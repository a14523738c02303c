"""Lesson 04: training."""


def step(canvas):
    images = canvas.box(70, 80, "images", width=100)
    network = canvas.box(250, 80, "network", "orange")
    logits = canvas.box(430, 80, "logits", "green", width=100)
    loss = canvas.box(590, 80, "loss", "red", width=90)
    canvas.chain(images, network, logits, loss)
    canvas.arrow(canvas.box(708, 80, "labels", width=80), loss)
    for x, shape in [(70, "(256, 28, 28, 1)"), (430, "(256, 10)"), (590, "one number"), (708, "(256,)")]:
        canvas.text(x, 46, shape, "blue", size=14)
    canvas.text(340, 18, "1. forward pass: how wrong?", bold=True)

    gradients = canvas.box(590, 200, "gradients", "red")
    optimiser = canvas.box(250, 200, "optimiser", "grey")
    canvas.chain(loss, gradients, optimiser, network, colour="red")
    canvas.text(602, 140, "2. backward pass:\nwhich way?", align="start", bold=True)
    canvas.text(262, 140, "3. move each weight a little", align="start", bold=True)


def cross_entropy(canvas):
    canvas.text(85, 70, "logits", bold=True)
    logits = canvas.row(25, 100, [2, 1, 0], width=40)
    softmax = canvas.box(225, 100, "softmax", "grey", width=90, height=36)
    shares = canvas.row(305, 100, ["0.665", "0.245", "0.090"], ["yellow", "blue", "yellow"], width=60)
    canvas.text(425, 70, "probabilities", bold=True)
    canvas.chain(logits[-1], softmax, shares[0])
    for share, y, case, loss in [
        (shares[0], 40, "If class 0 is right", "−ln 0.665 = 0.41"),
        (shares[2], 160, "If class 2 is right", "−ln 0.090 = 2.41"),
    ]:
        canvas.arrow(share, (share.x, y), canvas.box(670, y, loss, "red", width=150, height=36))
        canvas.text(585, y - 14, case, align="end", size=14)


def graph(canvas):
    weight = canvas.box(50, 125, "w = 3", "orange", width=76)
    multiply = canvas.box(235, 125, "multiply\nm = w × x", "grey", width=104, height=64, corner=20)
    add = canvas.box(445, 125, "add\ny = m + b", "grey", width=104, height=64, corner=20)
    square = canvas.box(675, 125, "squared error\nL = (y − 8)²", "grey", width=130, height=64, corner=20)
    canvas.arrow(canvas.box(235, 30, "x = 4", width=76, height=36), multiply, colour="blue")
    canvas.arrow(square, canvas.box(675, 30, "L = 25", "red", width=86, height=36), colour="blue")

    edges = [(weight, multiply, "3", "10 × 4 = 40"), (multiply, add, "m = 12", "10 × 1 = 10")]
    for source, target, value, gradient in [*edges, (add, square, "y = 13", "2 × (13 − 8)\n= 10")]:
        left, right = source.right[0], target.left[0]
        canvas.arrow((left, 113), (right, 113), colour="blue")
        canvas.text((left + right) / 2, 99, value, "blue")
        canvas.arrow((right, 137), (left, 137), colour="red")
        canvas.text((left + right) / 2, 153 + 9 * gradient.count("\n"), gradient, "red", size=14)

    canvas.box(445, 235, "b = 1", "orange", width=76, height=36)
    canvas.arrow((433, 217), (433, 157), colour="blue")
    canvas.text(423, 192, "1", "blue")
    canvas.arrow((457, 157), (457, 217), colour="red")
    canvas.text(465, 202, "10 × 1 = 10", "red", size=14, align="start")

    canvas.arrow((20, 218), (60, 218), colour="blue")
    canvas.text(70, 218, "forward: values", "blue", align="start")
    canvas.arrow((60, 243), (20, 243), colour="red")
    canvas.text(70, 243, "backward: gradients", "red", align="start")


def compiling(canvas):
    layers = [("Dense", "orange"), ("ReLU", "grey"), ("Dense", "orange")]
    canvas.text(20, 20, "PyNative: on every call", align="start", bold=True)
    boxes = []
    for index, (name, colour) in enumerate(layers):
        boxes.append(canvas.box(60 + 212 * index, 60, "Python", "purple", width=76, height=36))
        boxes.append(canvas.box(166 + 212 * index, 60, name, colour, width=76, height=36))
    canvas.chain(*boxes, canvas.box(696, 60, "Python", "purple", width=76, height=36))

    canvas.text(20, 116, "jit: compile on the first call, then run the graph", align="start", bold=True)
    canvas.frame(378, 178, "static graph", 380, 84)
    boxes = [
        canvas.box(272 + 106 * i, 190, name, colour, width=76, height=36) for i, (name, colour) in enumerate(layers)
    ]
    first, last = (canvas.box(x, 190, "Python", "purple", width=76, height=36) for x in (60, 696))
    canvas.chain(first, *boxes, last)


def checkpoint(canvas):
    for x, title in [(115, "Network"), (380, "digits.ckpt"), (645, "Tidied")]:
        canvas.frame(x, 85, title, 190, 150)
        canvas.text(x, 143, "…")
    for y, name in [(62, "0.weight"), (108, "0.bias")]:
        saved = canvas.box(380, y, f"layers.{name}", width=150, height=34)
        canvas.arrow(saved, canvas.box(115, y, f"layers.{name}", "orange", width=150, height=34), colour="green")
        canvas.line(saved, (500, y), colour="red", dashed=True)
        canvas.text(512, y, "×", "red", size=24)
        canvas.box(645, y, f"stack.{name}", "orange", width=150, height=34)
    canvas.text(115, 180, "same names: loaded", "green")
    canvas.text(645, 180, "other names: still random", "red")


DIAGRAMS = [step, cross_entropy, graph, compiling, checkpoint]
