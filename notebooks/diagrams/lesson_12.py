"""Lesson 12: migrating the model."""

TWINS = [  # in Paddle, what the port must do, in MindSpore
    ("Embedding(21128, 768)\nweight: (21128, 768)", "rename", "Embedding(21128, 768)\nembedding_table: (21128, 768)"),
    ("Linear(768, 3072)\nweight: (768, 3072)", "transpose", "Dense(768, 3072)\nweight: (3072, 768)"),
    ("GELU()\nthe exact function", "write approximate=False", "GELU()\nan approximation with tanh"),
    ("Dropout(0.1)\ndrops 10%", "write p=0.1", "Dropout(0.1)\nkeeps 10%"),
    (
        "LayerNorm(3072)\nweight, bias; epsilon 1e-5",
        "rename, write epsilon=",
        "LayerNorm((3072,))\ngamma, beta; epsilon 1e-7",
    ),
]


def side_by_side(canvas):
    sides = [
        (145, "Paddle", "nn.Layer, with forward", "starts in training mode"),
        (615, "MindSpore", "nn.Cell, with construct", "starts in evaluation mode"),
    ]
    for x, name, base_class, mode in sides:
        canvas.frame(x, 235, name, 270, 450)
        canvas.text(x, 54, base_class)
        canvas.text(x, 76, mode)
    left, right = [], []
    for index, (theirs, change, ours) in enumerate(TWINS):
        y, colour = 124 + 74 * index, "grey" if index in (2, 3) else "orange"
        left.append(canvas.box(145, y, theirs, colour, width=240, height=50))
        right.append(canvas.box(615, y, ours, colour, width=240, height=50))
        canvas.arrow(left[-1], right[-1], colour="red", dashed=True)
        canvas.text(380, y - 14, change, "red")
    canvas.chain(*left)
    canvas.chain(*right)


def softmax(canvas):
    def place(score):
        return 710 + 6.6 * score

    canvas.box(place(-87.85), 100, colour="red", width=8, height=64, corner=1)
    canvas.text(place(-87.85), 54, "NaN on Windows", "red")
    canvas.line((place(-100), 110), (place(4), 110))
    canvas.line((place(-50), 68), (place(-50), 132), colour="green", dashed=True)
    for score in (-87.8, -20, -1, 0):
        canvas.box(place(score), 110, width=11, height=11, corner=5.5)
    for score in (-87.8, -50, -20):
        canvas.text(place(score), 146, f"{score:g}")
    canvas.text(place(-0.5), 146, "-1, 0")
    canvas.arrow((place(-86), 92), (place(-50.5), 92), colour="green")
    canvas.text(place(-68), 78, "raised to -50", "green")
    canvas.text(place(-22), 78, "left as they are", "blue")
    canvas.text(380, 20, "score minus the largest of its row", bold=True)


def transpose(canvas):
    def matrix(x, y, rows, colour):
        for index, row in enumerate(rows):
            canvas.row(x - 17 * len(row), y + 30 * (index - (len(rows) - 1) / 2), row, colour)

    for x, title in ((100, "Paddle: (in, out)"), (330, "MindSpore: (out, in)"), (520, "copied as it is")):
        canvas.text(x, 22, title, bold=True)
    examples = [
        (92, [[1, 2, 3], [4, 5, 6]], "wrong shape:\nan error"),
        (196, [[1, 2], [3, 4]], "right shape, wrong\nnumbers: no error"),
    ]
    for y, weight, outcome in examples:
        matrix(100, y, weight, "orange")
        canvas.arrow((166, y), (280, y))
        canvas.text(222, y - 14, "transpose")
        matrix(330, y, list(zip(*weight)), "green")
        matrix(520, y, weight, "red")
        canvas.text(590, y, outcome, "red", align="start")


def alone(canvas):
    names = ["layers.0", "layers.1\nhas a bug", "layers.2", "classifier"]

    def layers(y, differing):
        boxes = []
        for index, name in enumerate(names):
            boxes.append(canvas.box(110 + 180 * index, y, name, "yellow" if index == 1 else "orange", height=48))
            verdict, colour = ("differs", "red") if index in differing else ("agrees", "green")
            canvas.text(boxes[-1].x, y + 40, verdict, colour, bold=True)
        return boxes

    canvas.frame(380, 75, "in a chain: each layer gets the output of the one before", 740, 130)
    canvas.chain(*layers(74, differing={1, 2, 3}))
    canvas.frame(380, 250, "alone: each layer gets the input that Paddle's had", 740, 190)
    for box in layers(274, differing={1}):
        canvas.arrow(canvas.box(box.x, 208, "Paddle's input", height=30), box)


DIAGRAMS = [side_by_side, softmax, transpose, alone]
