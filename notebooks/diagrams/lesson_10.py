"""Lesson 10: the span loss, packing, match types and LoRA."""

import numpy as np


def span_loss(canvas):
    left, width = 150, 62
    canvas.text(left - 12, 28, "a window", align="end")
    canvas.row(left, 28, ["[CLS]", *"在北京写"], ["grey", "blue", "yellow", "yellow", "blue"], width=width)
    losses = []
    sides = [(84, "start logits", [0, 1, 3, 1, 0], 2), (176, "end logits", [0, 0, 1, 2, 1], 3)]
    for y, name, logits, label in sides:
        shares = np.exp(logits) / np.exp(logits).sum()
        colours = ["yellow" if index == label else "blue" for index in range(len(logits))]
        canvas.text(left - 12, y, name, align="end")
        canvas.row(left, y, logits, width=width)
        canvas.text(left - 12, y + 36, "after softmax", align="end")
        cells = canvas.row(left, y + 36, [f"{share:.2f}" for share in shares], colours, width=width)
        text = f"−ln {shares[label]:.2f} ≈ {-np.log(shares[label]):.1f}"
        losses.append(canvas.box(565, y + 36, text, "red", width=130, height=32))
        canvas.arrow(cells[-1], losses[-1])
    mean = canvas.box(700, 166, "mean: 0.5", "red", width=96, height=36)
    for loss in losses:
        canvas.arrow(loss.right, (mean.x, loss.y), mean)


def packing(canvas):
    sentences = ["鲁迅是浙江绍兴人。", "他早年到日本学医。", "《呐喊》收有十四篇小说。", "《呐喊》于1923年出版。"]
    scores, sizes = [1, 1, 4, 7], [9, 9, 12, 10]
    canvas.text(20, 22, "question", align="start", bold=True, size=14)
    canvas.box(225, 22, "《呐喊》是哪年出版的？", "purple", width=230, height=30)
    canvas.text(20, 92, "passage", align="start", bold=True, size=14)
    canvas.text(375, 62, "shared", size=14)
    canvas.text(435, 62, "tokens", size=14)
    canvas.frame(632, 174, "one window, room for 24", 236, 128)
    for row, (sentence, score, size) in enumerate(zip(sentences, scores, sizes)):
        y = 92 + 40 * row
        canvas.box(225, y, sentence, "blue" if score > 1 else "grey", width=230, height=30)
        canvas.text(375, y, str(score), bold=score > 1)
        canvas.text(435, y, str(size))
        if score > 1:
            canvas.arrow((458, y), canvas.box(632, y, sentence, width=210, height=30))
    canvas.text(380, 262, "The best sentence goes in first, then the next that fits. They keep their original order.")


def match_types(canvas):
    left, width = 130, 44
    canvas.text(left - 12, 28, "question", align="end")
    question = canvas.row(left + width, 28, "哪年出版呐喊", "purple", width=width)
    canvas.text(left - 12, 100, "passage", align="end")
    types = [1, 2, 1, 3, 3, 1, 3, 3]
    colours = [{1: "blue", 2: "yellow", 3: "green"}[kind] for kind in types]
    passage = canvas.row(left, 100, ["1923", *"年他出版了呐喊"], colours, width=width)
    for above, below in [(1, 1), (2, 3), (3, 4), (4, 6), (5, 7)]:
        canvas.line(question[above].bottom, passage[below].top, dashed=True)
    canvas.text(left - 12, 138, "token type", align="end")
    cells = canvas.row(left, 138, types, colours, width=width)
    canvas.text(632, 18, "token-type embeddings", bold=True, size=14)
    rows = [
        ("0: question", "purple"),
        ("1: passage", "blue"),
        ("2: shared token (new)", "yellow"),
        ("3: shared pair (new)", "green"),
    ]
    table = [canvas.box(632, 48 + 30 * i, *row, width=200, height=30, corner=2) for i, row in enumerate(rows)]
    canvas.arrow(cells[-1], table[-1])
    canvas.text(380, 180, "Each type picks a row of 768 numbers, which is added to the token's embedding.")


def lora(canvas):
    x = canvas.box(52, 140, "x\n768", width=64, height=52)
    weight = canvas.box(330, 75, "W, frozen\n768 × 768\n589,824 numbers", "grey", width=140, height=126)
    a = canvas.box(220, 215, "A", "orange", width=22, height=126, corner=2)
    thin = canvas.box(295, 215, "16", width=40, height=26)
    b = canvas.box(412, 215, "B", "orange", width=126, height=22, corner=2)
    scale = canvas.box(550, 215, "× scale", "grey", width=76, height=30)
    plus = canvas.box(620, 140, "+", "grey", width=34, height=34, corner=17)
    y = canvas.box(710, 140, "y\n768", "green", width=64, height=52)
    canvas.arrow(x, (125, 140), (125, 75), weight)
    canvas.arrow((125, 140), (125, 215), a)
    canvas.chain(a, thin, b, scale)
    canvas.arrow(weight, (620, 75), plus)
    canvas.arrow(scale, (620, 215), plus)
    canvas.arrow(plus, y)
    canvas.text(220, 294, "768 × 16, starts random", "orange", size=14)
    canvas.text(412, 244, "16 × 768, starts at zero", "orange", size=14)
    canvas.text(560, 294, "A and B together: 24,576 numbers", "orange", bold=True)


def frozen_norm(canvas):
    for y, name, colour, passed in [(50, "trainable", "orange", "2.29"), (150, "frozen", "grey", "0.23")]:
        canvas.text(16, y, name, align="start", bold=True)
        below = canvas.box(180, y, "layers below,\nwith LoRA", "orange", width=130, height=60)
        norm = canvas.box(445, y, "LayerNorm\nweight = 10", colour, width=130, height=60)
        loss = canvas.box(690, y, "loss", "red", width=90, height=60)
        for before, after in [(below, norm), (norm, loss)]:
            canvas.arrow((before.right[0], y - 14), (after.left[0], y - 14))
            canvas.arrow((after.left[0], y + 10), (before.right[0], y + 10), colour="red")
        canvas.text(578, y + 26, "gradient", "red", size=14)
        canvas.text(312, y + 26, passed, "red", bold=True)
    canvas.text(380, 208, "Both should pass the same gradient down. On a CPU, a frozen weight is left out of it.")


DIAGRAMS = [span_loss, packing, match_types, lora, frozen_norm]
