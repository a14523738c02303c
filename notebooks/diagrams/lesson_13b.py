"""Lesson 13b: a whole migration."""


def plan(canvas):
    steps = [  # its title, what Paddle has, what must be equal, and what MindSpore gets
        ("1. data", "data_generator", "equal batches", "MindDataset", "blue"),
        ("2. model", "PaddleNLP's BERT", "equal logits", "one Cell", "orange"),
        ("3. evaluation", "a test loop", "equal accuracy", "Model.eval", "green"),
        ("4. training", "a training loop", "equal losses", "Model.train", "red"),
    ]
    canvas.text(12, 64, "Paddle", bold=True, align="start")
    canvas.text(12, 204, "MindSpore", bold=True, align="start")
    for index, (title, theirs, check, ours, colour) in enumerate(steps):
        x = 184 + 164 * index
        canvas.text(x, 20, title, colour, bold=True)
        above = canvas.box(x, 64, theirs, "grey", width=148, size=14)
        below = canvas.box(x, 204, ours, "grey", width=148, size=14)
        compared = canvas.box(x, 134, check, colour, width=140, height=34, corner=17)
        canvas.arrow(above, compared, dashed=True)
        canvas.arrow(below, compared, dashed=True)


def stacking(canvas):
    canvas.text(150, 20, "Paddle: each is (in, out)", bold=True)
    canvas.text(580, 20, "MindSpore: in_proj_weight is (3 × out, in)", bold=True)
    for index, (name, colour) in enumerate([("q_proj", "blue"), ("k_proj", "purple"), ("v_proj", "green")]):
        source = canvas.box(150, 70 + 62 * index, f"{name}.weight", colour, width=160, height=48)
        target = canvas.box(580, 84 + 48 * index, f"{name}.weight.T", colour, width=160, height=48, corner=0)
        canvas.arrow(source.right, target.left)
    canvas.text(365, 50, "transpose", "grey")


def dropouts(canvas):
    for y, title in ((50, "BERT"), (140, "MindSpore")):
        canvas.text(12, y, title, bold=True, align="start")
        boxes = [canvas.box(160, y, "Dense", "orange", width=88), canvas.box(286, y, "GELU", "grey", width=88)]
        if title == "MindSpore":
            boxes.append(canvas.box(420, y, "dropout", "red", width=104))
        boxes.append(canvas.box(554, y, "Dense", "orange", width=88))
        boxes.append(canvas.box(690, y, "dropout2", "grey", width=104))
        canvas.chain(*boxes)
    canvas.text(420, 184, "acts only in training", "red")


def wrappers(canvas):
    rows = [
        (70, "TrainStep, for Model.train", "loss, AdamW", "new weights", "red"),
        (220, "WithLabels, for Model.eval", "logits, labels", "accuracy", "green"),
    ]
    for y, title, inside, result, colour in rows:
        canvas.frame(380, y - 8, title, 420, 104)
        batch = canvas.box(76, y, "a batch", width=110)
        network = canvas.box(270, y, "Classifier", "orange", width=130)
        last = canvas.box(490, y, inside, "grey", width=140)
        canvas.chain(batch, network, last, canvas.box(686, y, result, colour, width=124))
    canvas.text(380, 137, "the same network and weights in both", "orange", bold=True)


DIAGRAMS = [plan, stacking, dropouts, wrappers]
