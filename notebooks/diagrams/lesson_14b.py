"""Lesson 14b: from a Cell to an engine, rounding, and smoothing."""


def routes(canvas):
    for x, title in [(80, "framework"), (270, "file"), (480, "compiler"), (670, "engine")]:
        canvas.text(x, 20, title, bold=True, size=14)
    model = canvas.box(80, 135, "your network,\nin Python", "orange", width=124, height=56)
    mindir = canvas.box(270, 75, "MindIR", width=100)
    onnx = canvas.box(270, 195, "ONNX", width=100)
    canvas.arrow(model.right, mindir.left)
    canvas.arrow(model.right, onnx.left)
    canvas.text(185, 135, "export", size=14, align="start")
    converter = canvas.box(480, 75, "converter_lite", "grey", width=130)
    canvas.chain(mindir, converter, canvas.box(670, 75, "MindSpore Lite,\non Ascend", "green", width=150, height=50))
    atc = canvas.box(480, 145, "ATC", "grey", width=130)
    canvas.arrow(onnx.right, atc.left)
    canvas.arrow(atc, canvas.box(670, 145, "CANN,\non Ascend", "green", width=150, height=50))
    laptop = canvas.box(670, 215, "ONNX Runtime,\non a CPU", "yellow", width=150, height=50)
    canvas.arrow(onnx.right, (400, 215), laptop)


def rounding(canvas):
    weights, scale = [0.304, -1.27, 0.052, 0.748], 0.01
    integers = [round(weight / scale) for weight in weights]
    rows = [
        ("weights, float32", weights, "orange"),
        ("integers, int8", integers, "blue"),
        ("what they stand for", [f"{integer * scale:.2f}" for integer in integers], "green"),
    ]
    cells = []
    for index, (name, values, colour) in enumerate(rows):
        canvas.text(190, 30 + 72 * index, name, align="end", size=14)
        cells.append(canvas.row(205, 30 + 72 * index, values, colour, width=70))
    for column in zip(*cells):
        canvas.chain(*column)
    canvas.text(500, 30, "scale = 1.27 / 127 = 0.01", "yellow", align="start", size=14, bold=True)
    canvas.text(500, 66, "divide by the scale, and round", align="start", size=14)
    canvas.text(500, 138, "multiply by the scale", align="start", size=14)


def smoothing(canvas):
    for y, title, inputs, weight in [(75, "before", [2, 40, 1], [3, 0.5, 2]), (195, "after", [2, 5, 1], [3, 4, 2])]:
        canvas.text(70, y, title, bold=True, align="end")
        canvas.row(110, y, inputs, ["blue", "yellow", "blue"], width=56)
        canvas.text(320, y, "×", size=20)
        for row, value in enumerate(weight):
            canvas.row(360, y + 30 * (row - 1), [value], "yellow" if row == 1 else "orange", width=56)
        canvas.text(545, y, "=", size=20)
        canvas.box(620, y, f"{sum(a * b for a, b in zip(inputs, weight)):g}", "green", width=60, height=34)
    for x, title in [(194, "input"), (388, "weight"), (620, "product")]:
        canvas.text(x, 14, title, bold=True, size=14)
    canvas.arrow((194, 90), (194, 180), colour="yellow")
    canvas.text(204, 135, "÷ 8", "yellow", align="start", bold=True)
    canvas.arrow((416, 75), (450, 75), (450, 195), (416, 195), colour="yellow")
    canvas.text(460, 135, "× 8", "yellow", align="start", bold=True)


DIAGRAMS = [routes, rounding, smoothing]
