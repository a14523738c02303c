"""Lesson 07b: recurrent networks, and the encoder and decoder."""


def rnn(canvas):
    steps = [canvas.box(70, 120, "zeros", "purple", width=76, height=36)]
    for index, token in enumerate("不贵很好"):
        x = 190 + 130 * index
        steps.append(canvas.box(x, 120, "RNN", "orange", width=76))
        canvas.arrow(canvas.box(x, 200, token, width=44, height=34), steps[-1])
        canvas.arrow(steps[-1], canvas.box(x, 40, f"h{index + 1}", "purple", width=44, height=34))
        canvas.text(x + 59, 106, f"h{index + 1}", "purple", size=14)
    canvas.chain(*steps, canvas.box(706, 120, "last state", "purple", width=84, height=36), colour="purple")
    canvas.text(70, 40, "states", bold=True)
    canvas.text(70, 200, "tokens", bold=True)
    canvas.text(380, 246, "The four orange boxes are one layer, with the same weights at each step.")


def gate(canvas):
    plus = canvas.box(540, 120, "+", "grey", width=40, height=40, corner=20)
    opening = canvas.box(310, 120, "gate z = 0.9", "yellow", width=160, height=36)
    paths = [
        (40, "old state\n0.8", "purple", "keep: × z", "0.72"),
        (200, "candidate c\n−0.2", "blue", "take in: × (1 − z)", "−0.02"),
    ]
    for y, source, colour, share, result in paths:
        scale = canvas.box(310, y, share, "grey", width=160, height=40)
        canvas.arrow(canvas.box(100, y, source, colour, height=52), scale)
        canvas.arrow(opening, scale, colour="yellow")
        canvas.arrow(scale, (540, y), plus)
        canvas.text(465, y - 14, result)
    canvas.arrow(plus, canvas.box(670, 120, "new state\n0.70", "green", height=52))
    canvas.text(380, 256, "The gate and the candidate are both computed from the token and the old state.")


def lengths(canvas):
    steps = []
    for index, token in enumerate(["很", "好", "[PAD]", "[PAD]", "[PAD]"]):
        x, is_padding = 120 + 130 * index, token == "[PAD]"
        steps.append(canvas.box(x, 110, "GRU", "grey" if is_padding else "orange", width=76, height=40))
        canvas.arrow(canvas.box(x, 180, token, "grey" if is_padding else "blue", width=64, height=32), steps[-1])
    canvas.chain(*steps, colour="purple")
    canvas.arrow(steps[1], canvas.box(250, 34, "with sequence_length", "green", width=190, height=36), colour="green")
    canvas.arrow(steps[4], canvas.box(640, 34, "without it", "red", width=150, height=36), colour="red")


def classifier(canvas):
    steps = [
        ("ids", "blue", "(batch, width)"),
        ("Embedding", "orange", "(batch, width, 64)"),
        ("GRU", "orange", "(batch, width, 64)"),
        ("masked\nmean", "grey", "(batch, 64)"),
        ("Linear", "orange", "(batch, 2)"),
        ("scores", "green", ""),
    ]
    boxes = []
    for index, (name, colour, shape) in enumerate(steps):
        boxes.append(canvas.box(60 + 128 * index, 90, name, colour, width=94, height=50))
        if shape:
            canvas.text(boxes[-1].x, 136, shape, "blue", size=13)
    canvas.chain(*boxes)
    canvas.arrow(boxes[0], (60, 38), (boxes[3].x, 38), boxes[3], colour="yellow", dashed=True)
    canvas.text(252, 22, "mask", "yellow")


def generator(canvas):
    canvas.frame(380, 115, "Encoder: one GRU, used three times", 740, 210)
    asked = canvas.box(300, 128, "GRU", "orange", width=64, height=36)
    canvas.arrow(canvas.box(130, 128, "去上海的车几点开？", width=200, height=34), asked)
    plus = canvas.box(550, 128, "+", "grey", width=36, height=36, corner=18)
    for y, sentence in ((72, "去北京的车下午三点整开"), (184, "上海方向：上午九点半")):
        reader = canvas.box(440, y, "GRU", "orange", width=64, height=36)
        canvas.arrow(canvas.box(130, y, sentence, width=200, height=34), reader)
        canvas.chain(asked, reader, plus, colour="purple")
    summary = canvas.box(670, 128, "summary", "purple", width=100, height=36)
    canvas.arrow(plus, summary, colour="purple")

    canvas.frame(410, 378, "Decoder: a GRU and a dense layer", 680, 240)
    steps = []
    for index, (given, written) in enumerate(zip(["[START]", *"9:30"], [*"9:30", "[END]"])):
        x = 150 + 130 * index
        steps.append(canvas.box(x, 375, "GRU", "orange", width=64, height=36))
        canvas.arrow(canvas.box(x, 315, given, width=76, height=30), steps[-1])
        canvas.arrow(steps[-1], canvas.box(x, 435, written, "green", width=76, height=30))
    canvas.chain(*steps, colour="purple")
    canvas.arrow(summary, (670, 239), (35, 239), (35, 375), steps[0], colour="purple")
    canvas.text(410, 476, "Each character that it writes is its next input.", size=14)


def teacher(canvas):
    lines = [
        (30, "the decoder's input", ["[START]", *"9:30", "[END]"], "blue"),
        (104, "the answer to predict", [*"9:30", "[END]", "[PAD]"], "green"),
        (152, "loss at each position", [0.9, 0.1, 0.6, 0.3, 0.1, 7.0], "red"),
        (200, "mask", [1, 1, 1, 1, 1, 0], "yellow"),
    ]
    rows = []
    for y, name, values, colour in lines:
        canvas.text(200, y, name, align="end")
        rows.append(canvas.row(215, y, values, [colour] * 5 + ["grey"], width=80, height=34))
    for answer, given in zip(rows[1], rows[0][1:]):
        canvas.arrow(answer.top, given.bottom, colour="grey", dashed=True)
    canvas.text(455, 246, "masked loss = (0.9 + 0.1 + 0.6 + 0.3 + 0.1) / 5 = 0.4", "red")


def bottleneck(canvas):
    def side(centre, title):
        canvas.frame(centre, 140, title, 360, 260)
        states = []
        for index, digit in enumerate("407193"):
            x = centre - 140 + 56 * index
            states.append(canvas.box(x, 186, "", "purple", width=30, height=26))
            canvas.arrow(canvas.box(x, 240, digit, width=30, height=28), states[-1])
        canvas.chain(*states, colour="purple")
        return states

    states = side(190, "This lesson: one summary")
    summary = canvas.box(316, 82, "summary", "red", width=84, height=34)
    canvas.arrow(states[-1], (330, 99), colour="red")
    canvas.arrow(summary, canvas.box(170, 82, "decoder", "orange", width=100, height=36), colour="red")

    states = side(570, "Next lesson: attention")
    decoder = canvas.box(570, 82, "decoder", "orange", width=100, height=36)
    for index, state in enumerate(states):
        canvas.arrow(state.top, decoder, colour="green" if index == 2 else "grey", dashed=index != 2)


DIAGRAMS = [rnn, gate, lengths, classifier, generator, teacher, bottleneck]
