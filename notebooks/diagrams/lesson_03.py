"""Lesson 03: networks."""


def network(canvas):
    layers = [("Flatten", "grey"), ("Dense", "orange"), ("ReLU", "grey"), ("Dense", "orange")]
    boxes = [canvas.box(60, 50, "images", width=90)]
    boxes += [canvas.box(188 + 128 * i, 50, name, colour, width=90) for i, (name, colour) in enumerate(layers)]
    boxes += [canvas.box(700, 50, "scores", "green", width=90)]
    canvas.chain(*boxes)
    for box, shape in zip(boxes, ["(3, 28, 28)", "(3, 784)", "(3, 20)", "(3, 20)", "(3, 10)", "(3, 10)"]):
        canvas.text(box.x, 90, shape, "blue")
    canvas.text(380, 124, "Under each step is the shape that it gives. Only the orange layers have weights to learn.")


def dense(canvas):
    for x, title in [(75, "input"), (255, "weight: (2, 3)"), (370, "bias"), (590, "output")]:
        canvas.text(x, 22, title, bold=True)
    inputs = canvas.row(24, 85, [1, 2, 3])
    for y, weights, bias, total in [
        (60, [2, 0, 1], 1, "1×2 + 2×0 + 3×1 + 1 = 6"),
        (110, [1, "−3", 0], 2, "1×1 + 2×(−3) + 3×0 + 2 = −3"),
    ]:
        canvas.arrow(inputs[-1].right, canvas.row(204, y, weights, "orange")[0].left)
        canvas.text(330, y, "+")
        (added,) = canvas.row(353, y, [bias], "orange")
        canvas.arrow(added, canvas.box(590, y, total, "green", width=280, height=34))


def softmax(canvas):
    logits = canvas.row(20, 60, [2, 1, 0], width=56)
    powers = canvas.row(296, 60, ["7.39", "2.72", "1.00"], width=56)
    shares = canvas.row(572, 60, ["0.665", "0.245", "0.090"], "green", width=56)
    for cells, title in [(logits, "logits"), (powers, "powers"), (shares, "probabilities")]:
        canvas.text(cells[1].x, 24, title, bold=True)
    for source, target, step, total in [
        (logits, powers, "exp", "total: 11.11"),
        (powers, shares, "÷ 11.11", "total: 1"),
    ]:
        canvas.arrow(source[-1], target[0])
        canvas.text(target[0].x - 82, 46, step)
        canvas.text(target[1].x, 94, total, size=14)


def tree(canvas):
    def branch(parent, x, name, colour):
        child = canvas.box(x, parent.y + 68, name, colour, width=92, height=32)
        canvas.line(parent.bottom, child.top)
        return child

    root = canvas.box(280, 28, "Network", "ink", width=92, height=32)
    branch(root, 140, "flatten", "grey")
    layers = branch(root, 420, "layers", "yellow")
    items = [
        ("0: Dense", "orange"),
        ("1: ReLU", "grey"),
        ("2: Dense", "yellow"),
        ("3: ReLU", "grey"),
        ("4: Dense", "orange"),
    ]
    cells = [branch(layers, 180 + 120 * index, name, colour) for index, (name, colour) in enumerate(items)]
    weight = branch(cells[2], 365, ".weight", "yellow")
    branch(cells[2], 475, ".bias", "orange")
    canvas.text(weight.left[0] - 12, weight.y, "layers.2.weight", "yellow", align="end", bold=True)


DIAGRAMS = [network, dense, softmax, tree]
