"""Lesson 07c: attention and the Transformer."""

PUZZLE = "红猫黑狗白马黄牛？狗"


def paths(canvas):
    canvas.text(20, 22, "RNN: 黑 reaches the last token through seven updates of one state", align="start", bold=True)
    canvas.text(20, 168, "Attention: the last token reads any other in one step", align="start", bold=True)
    colours = ["yellow" if place in (2, 9) else "blue" for place in range(10)]
    states = [canvas.box(65 + 70 * place, 62, colour="purple", width=30, height=30, corner=15) for place in range(10)]
    canvas.chain(*states[:3], colour="grey")
    canvas.chain(*states[2:], colour="yellow")
    for state, token, colour in zip(states, PUZZLE, colours):
        canvas.arrow(canvas.box(state.x, 118, token, colour, width=40, height=32), state, colour="grey")
    tokens = [
        canvas.box(65 + 70 * place, 272, PUZZLE[place], colours[place], width=40, height=32) for place in range(10)
    ]
    for place, token in enumerate(tokens[:-1]):
        if place != 2:
            canvas.line(token.top, (token.x, 232), (683, 232), colour="grey", dashed=True)
    canvas.arrow((683, 232), (683, 256), colour="grey", dashed=True)
    canvas.arrow(tokens[2].top, (tokens[2].x, 204), (703, 204), (703, 256), colour="yellow")


def lookup(canvas):
    titles = [(60, "query"), (195, "keys"), (315, "scores"), (440, "weights"), (560, "values"), (695, "output")]
    for x, title in titles:
        canvas.text(x, 22, title, bold=True)
    query = canvas.box(60, 120, "狗 (1, 1)", "yellow", width=90, height=36)
    output = canvas.box(695, 120, "6.5", "green", width=70, height=36)
    rows = [("猫 (1, 0)", "1", "0.24", "3"), ("狗 (1, 1)", "2", "0.67", "8"), ("马 (1, −1)", "0", "0.09", "5")]
    for y, (key, score, weight, value) in zip((65, 120, 175), rows):
        key_box = canvas.box(195, y, key, width=96, height=36)
        canvas.arrow(query.right, key_box.left)
        score_box = canvas.box(315, y, score, "grey", width=56, height=36)
        canvas.chain(key_box, score_box, canvas.box(440, y, weight, "grey", width=64, height=36))
        canvas.text(502, y, "×")
        canvas.arrow(canvas.box(560, y, value, "purple", width=56, height=36).right, output.left)
    for x, step in [(195, "1. dot products"), (378, "2. softmax"), (600, "3. weighted sum")]:
        canvas.text(x, 220, step)


def self_attention(canvas):
    x = canvas.box(48, 125, "x\n(3, 8)", width=70, height=50)
    made = []
    for y, layer, name in [(45, "q_proj", "Q"), (125, "k_proj", "K"), (205, "v_proj", "V")]:
        linear = canvas.box(160, y, layer, "orange", width=76, height=38)
        made.append(canvas.box(265, y, f"{name}\n(3, 8)", "purple" if name == "V" else "blue", width=70, height=50))
        canvas.arrow(x.right, linear.left)
        canvas.arrow(linear, made[-1])
    scores = canvas.box(415, 85, "Q Kᵀ / √8\nsoftmax", "grey", width=110, height=54)
    canvas.arrow(made[0].right, scores)
    canvas.arrow(made[1].right, scores)
    canvas.text(690, 75, "weights\n(3, 3)")
    for place, token in enumerate("猫追狗"):
        canvas.text(562 + 34 * place, 26, token)
        canvas.text(530, 55 + 30 * place, token)
        canvas.row(545, 55 + 30 * place, [""] * 3, "yellow" if place == 1 else "grey")
    canvas.arrow(scores, (516, 85))
    mix = canvas.box(596, 205, "@", "grey", width=38, height=38, corner=19)
    canvas.arrow((596, 130), mix)
    canvas.chain(made[2], mix, canvas.box(700, 205, "output\n(3, 8)", "green", width=84, height=50))
    canvas.text(380, 260, "The yellow row says how much 追 takes from each token. It adds up to 1.")


def masks(canvas):
    def grid(left, title, tokens, allowed):
        canvas.text(left + 108, 20, title, bold=True)
        for row, token in enumerate(tokens):
            canvas.text(left + 54 * row + 27, 52, token, size=14)
            canvas.text(left - 8, 84 + 32 * row, token, size=14, align="end")
            cells = [("0", "green") if allowed(row, column) else ("−10⁴", "grey") for column in range(4)]
            canvas.row(left, 84 + 32 * row, *zip(*cells), width=54, height=32)

    grid(105, "Padding mask", ["猫", "追", "狗", "[PAD]"], lambda row, column: column < 3)
    grid(475, "Causal mask", "猫追小狗", lambda row, column: column <= row)
    canvas.text(
        380, 224, "The mask is added to the scores. A row is the token that looks, a column the token looked at."
    )


def heads(canvas):
    colours = ["blue"] * 4 + ["purple"] * 4
    for place, token in enumerate("猫追狗"):
        y = 96 + 22 * place
        canvas.text(20, y, token, size=14)
        canvas.row(34, y, [""] * 8, colours, width=14, height=22)
        canvas.row(500, y, [""] * 8, colours, width=14, height=22)
    for number, (y, colour) in enumerate([(56, "blue"), (180, "purple")]):
        for offset in (-22, 0, 22):
            canvas.row(210, y + offset, [""] * 4, colour, width=14, height=22)
        head = canvas.box(375, y, f"attention\nof head {number}", "grey", width=110, height=54)
        canvas.arrow((148, 118), (208, y))
        canvas.arrow((268, y), head)
        canvas.arrow(head.right, (498, 108 + 20 * number))
    canvas.arrow((614, 118), canvas.box(700, 118, "out_proj", "orange", width=90))
    steps = [(90, "Q, K and V\n(3, 8)"), (238, "split\n(2, 3, 4)"), (375, "weights\n(2, 3, 3)"), (556, "join\n(3, 8)")]
    for x, step in [*steps, (700, "output\n(3, 8)")]:
        canvas.text(x, 248, step, "blue")


def positions(canvas):
    canvas.text(135, 56, "token vector", align="end")
    canvas.text(135, 116, "position vector", align="end")
    canvas.text(135, 176, "input", align="end")
    for left, text in [(155, "猫追狗"), (475, "狗追猫")]:
        canvas.text(left + 126, 20, text, bold=True)
        canvas.row(left, 56, text, width=84, height=32)
        canvas.row(left, 116, range(3), "purple", width=84, height=32)
        sums = [f"{token} + {place}" for place, token in enumerate(text)]
        colours = ["yellow" if token == "猫" else "green" for token in text]
        for cell in canvas.row(left, 176, sums, colours, width=84, height=32):
            canvas.text(cell.x, 86, "+")
            canvas.text(cell.x, 146, "=")
    canvas.text(380, 220, "The same 猫 now enters as two different vectors.")


def encoder_layer(canvas):
    halves = [
        (95, "1. Tokens exchange information", "multi-head\nattention"),
        (265, "2. Each token is worked on alone", "feed-forward\n8 → 16 → 8"),
    ]
    for y, title, name in halves:
        canvas.frame(380, y - 15, title, 520, 140)
        block = canvas.box(280, y + 15, name, "orange", width=140, height=54)
        add = canvas.box(430, y + 15, "+", "grey", width=34, height=34, corner=17)
        canvas.chain(block, add, canvas.box(555, y + 15, "LayerNorm", "orange", width=110))
        canvas.arrow((165, y + 15), (165, y - 28), (430, y - 28), add, colour="blue")
        canvas.text(440, y - 28, "residual connection", "blue", size=14, align="start")
    canvas.arrow(canvas.box(55, 110, "x\n(3, 8)", width=76, height=54), (210, 110))
    canvas.arrow((610, 110), (670, 110), (670, 165), (90, 165), (90, 280), (210, 280))
    canvas.arrow((610, 280), canvas.box(705, 280, "output\n(3, 8)", "green", width=84, height=54))


def puzzle_model(canvas):
    tokens = canvas.row(120, 250, "红猫黑狗白马黄牛？狗牛猫马", ["blue"] * 9 + ["yellow"] * 4, width=40)
    embeddings = canvas.box(380, 195, "token vector + position vector", "orange", width=520, height=32)
    layers = canvas.box(380, 140, "2 encoder layers", "orange", width=520, height=32)
    linear = canvas.box(560, 85, "Linear", "orange", width=160, height=32)
    answers = canvas.row(480, 30, "黑黄红白", "green", width=40)
    for token in tokens:
        canvas.arrow(token, (token.x, embeddings.bottom[1]), colour="grey")
        canvas.arrow((token.x, embeddings.top[1]), (token.x, layers.bottom[1]), colour="grey")
    for answer in answers:
        canvas.arrow((answer.x, layers.top[1]), (answer.x, linear.bottom[1]), colour="grey")
        canvas.arrow((answer.x, linear.top[1]), answer, colour="grey")
    for y, shape in [(250, "(n, 13)"), (195, "(n, 13, 64)"), (140, "(n, 13, 64)"), (85, "(n, 4, 8)")]:
        canvas.text(655, y, shape, "blue", align="start")
    canvas.text(465, 30, "answers", "green", align="end")
    canvas.text(280, 284, "passage", "blue")
    canvas.text(560, 284, "questions", "yellow")


def family(canvas):
    def stack(x, source, layers, result, width):
        boxes = [canvas.box(x, 235, source, width=width, height=34)]
        boxes.append(canvas.box(x, 155, layers, "orange", width=width, height=56))
        if result:
            boxes.append(canvas.box(x, 75, result, "green", width=width, height=34))
        canvas.chain(*boxes)
        return boxes[1]

    for x, title, width in [(96, "Encoder: BERT", 176), (288, "Decoder: GPT", 176), (572, "Both: translation", 360)]:
        canvas.frame(x, 140, title, width, 256)
    stack(96, "猫追狗", "every token\nsees all", "a vector a token", 146)
    stack(288, "猫追", "causal\nmask", "next: 狗", 146)
    encoder = stack(462, "猫追狗", "encoder", "", 116)
    decoder = stack(678, "cat chases", "decoder", "next: dog", 124)
    canvas.arrow(encoder, decoder, colour="purple")
    canvas.text(568, 128, "keys and\nvalues", "purple", size=14)


DIAGRAMS = [paths, lookup, self_attention, masks, heads, positions, encoder_layer, puzzle_model, family]
