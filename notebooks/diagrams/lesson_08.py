"""Lesson 08: fine-tuning BERT."""


def pretraining(canvas):
    canvas.frame(205, 150, "1. Pre-training: much text, no labels", 390, 280)
    canvas.frame(605, 150, "2. Fine-tuning: a few labels", 290, 280)
    tokens = canvas.row(
        37, 250, ["我", "去", "银", "[MASK]", "取", "钱"], ["blue"] * 3 + ["yellow"] + ["blue"] * 2, width=56, size=13
    )
    first = canvas.box(205, 185, "Transformer encoder", "orange", width=336)
    for token in tokens:
        canvas.arrow(token, (token.x, first.bottom[1]), colour="grey")
    guess = canvas.box(233, 120, "head: which character?", "orange", width=190, height=32)
    canvas.arrow((233, first.top[1]), guess)
    canvas.arrow(guess, canvas.box(233, 65, "行", "green", width=56, height=32))
    second = canvas.box(605, 185, "Transformer encoder", "orange", width=240)
    review = canvas.box(605, 250, "房间很干净", width=240, height=30)
    head = canvas.box(605, 120, "new head: which class?", "yellow", width=190, height=32)
    canvas.chain(review, second, head, canvas.box(605, 65, "positive", "green", width=90, height=32))
    canvas.arrow(first, second, colour="orange")
    canvas.text(430, 170, "copy", "orange")


def inputs(canvas):
    tokens = ["[CLS]", "干", "净", "吗", "[SEP]", "很", "干", "净", "[SEP]"]
    rows = [
        (30, "token", tokens, ["yellow" if len(token) > 1 else "blue" for token in tokens]),
        (88, "position", range(9), "purple"),
        (146, "token type", [0] * 5 + [1] * 4, ["blue"] * 5 + ["purple"] * 4),
    ]
    for y, name, labels, colours in rows:
        canvas.text(120, y, name, align="end")
        cells = canvas.row(135, y, labels, colours, width=66)
    total = canvas.box(432, 208, "9 vectors of 768 numbers", "green", width=594, height=32)
    for cell in cells:
        canvas.text(cell.x, 59, "+")
        canvas.text(cell.x, 117, "+")
        canvas.arrow(cell, (cell.x, total.top[1]), colour="grey")
    canvas.text(380, 250, "Each row is looked up in an embedding table of its own.")


def classifier(canvas):
    encoder = canvas.box(220, 120, "embeddings\nand\n12 encoder\nlayers", "orange", width=120, height=200)
    for place, token in enumerate(["[CLS]", "很", "干", "净", "[SEP]"]):
        y = 40 + 40 * place
        canvas.arrow(canvas.box(70, y, token, width=70, height=30), (encoder.left[0], y))
        canvas.arrow((encoder.right[0], y), canvas.box(350, y, "", "grey" if place else "blue", width=70, height=22))
    pooler = canvas.box(470, 40, "pooler", "orange", width=84)
    head = canvas.box(586, 40, "head", "yellow", width=84)
    canvas.arrow((385, 40), pooler)
    canvas.chain(pooler, head, canvas.box(702, 40, "logits", "green", width=84))
    canvas.text(470, 82, "(n, 768)", "blue")
    canvas.text(586, 82, "new, random", "yellow")
    canvas.text(702, 82, "(n, 2)", "blue")
    canvas.text(400, 160, "The other tokens' vectors are not used here.", "grey", align="start")
    canvas.text(70, 240, "(n, 5)", "blue")
    canvas.text(350, 240, "(n, 5, 768)", "blue")


def schedule(canvas):
    canvas.arrow((130, 150), (690, 150))
    canvas.arrow((130, 150), (130, 20))
    canvas.line((130, 150), (182, 45), (650, 150), colour="orange")
    canvas.line((130, 45), (182, 45), (182, 150), colour="grey", dashed=True)
    canvas.text(120, 45, "0.00006", align="end")
    canvas.text(120, 100, "learning rate", align="end")
    canvas.text(120, 150, "0", align="end")
    canvas.text(156, 170, "warm-up", "orange")
    canvas.text(440, 76, "linear decay", "orange")
    canvas.text(650, 170, "last step")


def caching(canvas):
    canvas.text(20, 22, "Fine-tuning: every step runs all the layers, forwards and backwards", align="start", bold=True)
    canvas.text(20, 162, "Caching: the frozen layers run once, forwards only", align="start", bold=True)
    layers = canvas.box(330, 68, "BERT, 102 million parameters", "orange", width=340)
    head = canvas.box(590, 68, "head", "orange", width=80)
    loss = canvas.box(704, 68, "loss", "red", width=72)
    canvas.chain(canvas.box(65, 68, "reviews", width=90), layers, head, loss)
    canvas.arrow(loss, (704, 118), (330, 118), layers, colour="red")
    canvas.arrow((590, 118), head, colour="red")
    frozen = canvas.box(240, 210, "BERT, frozen", "grey", width=160)
    kept = canvas.box(435, 210, "kept vectors\n(reviews, 768)", width=130, height=52)
    head = canvas.box(590, 210, "head", "orange", width=80)
    loss = canvas.box(704, 210, "loss", "red", width=72)
    canvas.chain(canvas.box(65, 210, "reviews", width=90), frozen, kept, head, loss)
    canvas.arrow(loss, (704, 260), (590, 260), head, colour="red")
    canvas.text(240, 280, "slow, but done once", "grey")
    canvas.text(647, 280, "fast, as often as you like", "red")


DIAGRAMS = [pretraining, inputs, classifier, schedule, caching]
