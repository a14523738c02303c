"""Lesson 12b: tracing, proving, and what a trace misses."""


def route(canvas):
    model = canvas.box(80, 70, "Paddle Layer", "orange", width=130)
    example = canvas.box(80, 160, "your example", width=130)
    trace = canvas.box(260, 115, "trace:\nrun and record", "grey", width=130, height=56)
    source = canvas.box(445, 115, "model.py", "yellow", width=120)
    proof = canvas.box(650, 115, "proof:\ncompare with Paddle", "grey", width=180, height=56)
    others = canvas.box(445, 210, "other shapes\nand values", "purple", width=120, height=52)
    folder = canvas.box(650, 28, "the folder", "green", width=180, height=34)
    canvas.arrow(model.right, trace)
    canvas.arrow(example.right, trace)
    canvas.chain(trace, source, proof, folder)
    canvas.arrow(example, (80, 210), others, dashed=True)
    canvas.arrow(others, (650, 210), proof)
    canvas.text(640, 67, "only if they agree", size=13, align="end")


def own_head(canvas):
    ids = canvas.box(60, 76, "token ids", width=96)
    canvas.frame(440, 62, "ReviewModel: no saved file says that it does this", 600, 104)
    ernie = canvas.box(220, 76, "ErnieModel", "orange", width=120)
    mean = canvas.box(380, 76, "mean over\nreal tokens", "yellow", width=120, height=52)
    dropout = canvas.box(526, 76, "Dropout", "grey", width=92)
    head = canvas.box(668, 76, "Linear", "orange", width=110)
    canvas.chain(ids, ernie, mean, dropout, head)
    for box, shape in [(ernie, "(batch, tokens, 32)"), (mean, "(batch, 32)"), (head, "(batch, 2)")]:
        canvas.text(box.x, 132, shape, size=13)


def branch(canvas):
    for left, title, colour in [(0, "Python decides", "red"), (390, "A tensor decides", "green")]:
        traced = colour == "green"
        canvas.text(left + 180, 20, title, colour, bold=True)
        start = canvas.box(left + 180, 62, "x" if traced else "if x.max() > 1", width=150, height=34)
        taken = canvas.box(left + 90, 130, "x / 255", "yellow", width=110, height=34)
        other = canvas.box(left + 270, 130, "x", "yellow" if traced else "ink", width=110, height=34, dashed=not traced)
        end = canvas.box(
            left + 180, 198, "where(x.max() > 1, …)" if traced else "result", "green", width=190, height=34
        )
        canvas.chain(start, taken, end)
        canvas.arrow(start, other, dashed=not traced)
        canvas.arrow(other, end, dashed=not traced)
        canvas.text(left + 180, 242, "The trace holds both sides." if traced else "The trace holds one side.", colour)


DIAGRAMS = [route, own_head, branch]
