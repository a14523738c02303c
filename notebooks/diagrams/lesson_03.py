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


DIAGRAMS = [network]
