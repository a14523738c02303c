"""Lesson 14: the host and the card, static shapes, mixed precision, sinking and MindIR."""


def host_and_card(canvas):
    canvas.frame(170, 140, "Host", 320, 256)
    canvas.frame(620, 140, "Card", 250, 256)
    layers = ["your Python code, and the data pipeline", "MindSpore and its Ascend plugin", "CANN: the operators"]
    colours = ["blue", "grey", "grey", "grey"]
    boxes = [
        canvas.box(170, 66 + 56 * index, label, colour, width=296, height=36, size=14)
        for index, (label, colour) in enumerate(zip([*layers, "driver"], colours))
    ]
    canvas.chain(*boxes)
    memory = canvas.box(620, 90, "the card's memory:\nweights, gradients, a batch", "orange", width=220, height=64)
    cores = canvas.box(620, 222, "cores that multiply matrices", "yellow", width=220, height=60)
    canvas.arrow((600, memory.bottom[1]), (600, cores.top[1]))
    canvas.arrow((640, cores.top[1]), (640, memory.bottom[1]))
    canvas.arrow((318, 226), (495, 226), colour="blue")
    canvas.text(412, 210, "batches, operators", "blue")
    canvas.arrow((495, 242), (318, 242), colour="green")
    canvas.text(412, 258, "results", "green")
    canvas.text(
        380, 296, "The host sends work and goes on. It waits only when you ask for a result, as .asnumpy() does."
    )


def shapes(canvas):
    lengths = [3, 7, 4, 6, 8]
    panels = [(10, "Each at its own length: 5 graphs", lengths), (390, "Padded to 4 or 8: 2 graphs", [4, 8, 4, 8, 8])]
    for left, title, widths in panels:
        canvas.frame(left + 180, 122, title, 360, 220)
        for index, (length, width) in enumerate(zip(lengths, widths)):
            y = 62 + 36 * index
            padding = width - length
            canvas.row(left + 14, y, [""] * length + [0] * padding, ["blue"] * length + ["grey"] * padding, width=25)
            canvas.text(left + 246, y, f"(1, {width})", "blue")
            if width in widths[:index]:
                canvas.text(left + 312, y, "reuse", "green")
            else:
                canvas.text(left + 312, y, "compile", "red")


def bits(canvas):
    formats = [
        ("float32", 8, 23, "up to 3e38, about 7 digits"),
        ("float16", 5, 10, "6e-8 to 65,504, about 3 digits"),
        ("bfloat16", 8, 7, "up to 3e38, about 2 digits"),
    ]
    canvas.text(90, 22, "sign", "grey", size=14)
    canvas.text(112, 22, "exponent: the range", "purple", size=14, align="start")
    canvas.text(380, 22, "fraction: the digits", "blue", size=14)
    for index, (name, exponent, fraction, limits) in enumerate(formats):
        y = 56 + 44 * index
        canvas.text(14, y, name, align="start", bold=True)
        colours = ["grey"] + ["purple"] * exponent + ["blue"] * fraction
        canvas.row(88, y, [""] * len(colours), colours, width=13.5, height=28)
        canvas.text(530, y, limits, size=14, align="start")


def scaled_step(canvas):
    weights = canvas.box(80, 44, "weights\nfloat32", "orange", height=54)
    forward = canvas.box(285, 44, "forward pass\nfloat16", "yellow", width=130, height=54)
    loss = canvas.box(480, 44, "loss", "red", height=54)
    scale = canvas.box(675, 44, "scale:\n× S", "grey", width=130, height=54)
    backward = canvas.box(675, 150, "backward pass\nfloat16", "yellow", width=130, height=54)
    unscale = canvas.box(480, 150, "unscale: ÷ S\nfloat32", "grey", height=54)
    finite = canvas.box(285, 150, "all finite?", "ink", width=130, height=54, corner=27)
    optimiser = canvas.box(80, 150, "optimiser", "green", height=54)
    canvas.chain(weights, forward, loss, scale)
    canvas.chain(scale, backward, unscale, finite, colour="red")
    canvas.chain(finite, optimiser, weights, colour="green")
    canvas.arrow(finite, canvas.box(285, 246, "skip the step, lower S", "red", width=200), colour="red")
    canvas.text(182, 136, "yes", "green")
    canvas.text(304, 198, "no", "red")


def sinking(canvas):
    steps = ["step 1", "step 2", "step 3", "step 4"]
    titles = {
        10: "Without sinking: the card waits for the host",
        186: "With sinking, in graph mode: the card takes its batches from a queue",
    }
    for top, title in titles.items():
        canvas.frame(380, top + 82, title, 740, 164)
        canvas.text(42, top + 60, "host")
        canvas.text(42, top + 132, "card")

    boxes = []
    for index, label in enumerate(["send", *["callback,\nsend"] * 3, "callback"]):
        boxes.append(canvas.box(108 + 148 * index, 70, label, width=72, height=42, size=14))
        if index < len(steps):
            boxes.append(canvas.box(182 + 148 * index, 142, steps[index], "orange", width=72, height=36, size=14))
    canvas.chain(*boxes)

    canvas.box(238, 246, "fills the queue", width=332, height=42, size=14)
    taken = canvas.row(146, 318, steps, "orange", width=72, height=36)
    for step in taken:
        canvas.arrow((step.x - 24, 267), (step.x - 24, 300), colour="blue")
    canvas.arrow(taken[-1], canvas.box(472, 246, "callback", width=72, height=42, size=14))
    canvas.arrow((72, 370), (690, 370), colour="grey")
    canvas.text(718, 370, "time", "grey")


def mindir(canvas):
    export = canvas.box(222, 90, "ms.export", "grey", width=96)
    for y, label, colour in [(34, "Python class", "grey"), (90, "weights", "orange"), (146, "example input", "blue")]:
        canvas.arrow(canvas.box(74, y, label, colour, height=38).right, export)
    file = canvas.box(372, 90, "reader.mindir\ngraph + weights", "yellow", width=136, height=58)
    load = canvas.box(540, 90, "ms.load\nnn.GraphCell", "grey", height=58)
    canvas.chain(export, file, load, canvas.box(690, 90, "logits", "green", width=100))
    canvas.arrow(canvas.box(540, 166, "ids of the same shape", width=180, height=36), load)
    canvas.text(540, 42, "needs no model code", "green")


DIAGRAMS = [host_and_card, shapes, bits, scaled_step, sinking, mindir]
