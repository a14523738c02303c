"""Lesson 02: transforms."""

import math


def steps(canvas):
    columns = [
        ("as stored", "(28, 28, 1)", "uint8", "0", "255"),
        ("Rescale", "(28, 28, 1)", "float32", "0.0", "1.0"),
        ("Normalize", "(28, 28, 1)", "float32", "−0.42", "2.82"),
        ("HWC2CHW", "(1, 28, 28)", "float32", "−0.42", "2.82"),
    ]
    for row, name in enumerate(["shape", "dtype", "paper", "ink"]):
        canvas.text(20, 84 + 30 * row, name, align="start", bold=True)
    boxes, before = [], columns[0][1:]
    for index, (name, *facts) in enumerate(columns):
        x = 170 + 168 * index
        boxes.append(canvas.box(x, 34, name, "grey" if index else "blue"))
        for row, (fact, old) in enumerate(zip(facts, before)):
            canvas.row(x - 60, 84 + 30 * row, [fact], "ink" if fact == old else "yellow", width=120)
        before = facts
    canvas.chain(*boxes)


def layout(canvas):
    colours = {"R": "red", "G": "green", "B": "blue"}
    by_pixel = [f"{colour}{pixel}" for pixel in range(4) for colour in colours]
    by_colour = [f"{colour}{pixel}" for colour in colours for pixel in range(4)]
    canvas.text(92, 22, "HWC: pixel by pixel", align="start", bold=True)
    above = canvas.row(92, 52, by_pixel, [colours[name[0]] for name in by_pixel], width=48)
    below = canvas.row(92, 142, by_colour, [colours[name[0]] for name in by_colour], width=48)
    canvas.text(92, 174, "CHW: colour by colour", align="start", bold=True)
    for pixel in range(4):
        canvas.arrow(above[3 * pixel].bottom, below[pixel].top, colour="red")


def text(canvas):
    sentence = canvas.box(88, 70, "Welcome to Beijing", width=156, height=34, corner=2)
    tokenizer = canvas.box(236, 70, "tokenizer", "grey", width=88)
    tokens = canvas.row(306, 70, ["Welcome", "to", "Beijing"], width=72, height=34)
    lookup = canvas.box(590, 70, "Lookup", "grey", width=80)
    ids = canvas.row(656, 70, [1, 2, 0], "green", width=30, height=34)
    canvas.chain(sentence, tokenizer, tokens[0])
    canvas.chain(tokens[-1], lookup, ids[0])
    for x, title in [(88, "sentence"), (414, "tokens"), (701, "ids")]:
        canvas.text(x, 30, title, bold=True)
    entries = canvas.row(482, 145, ["Beijing", "Welcome", "to"], "purple", width=72)
    canvas.row(482, 175, [0, 1, 2], "purple", width=72)
    canvas.text(470, 160, "vocabulary", align="end", bold=True)
    canvas.arrow(entries[1], lookup)


def frames(canvas):
    canvas.text(20, 20, "waveform", align="start", bold=True)
    canvas.line(*[(20 + x, 60 + 20 * math.sin(x / (6 if x < 240 else 2))) for x in range(441)], colour="blue")
    canvas.text(620, 20, "spectrogram", bold=True)
    for index, loud_row in enumerate([3, 3, 1]):
        left, y, column = 20 + 110 * index, 144 + 34 * index, 560 + 46 * index
        frame = canvas.box(left + 110, y, f"frame {index + 1}", width=220, height=26, corner=2)
        for row in range(4):
            loud = row == loud_row or (index == 1 and row == 1)  # the middle frame holds both notes
            cell = canvas.box(column, 50 + 22 * row, colour="yellow" if loud else "grey", width=46, height=22, corner=2)
        canvas.arrow(frame, (column, y), cell)
    canvas.text(684, 50, "high", align="start", size=14)
    canvas.text(684, 116, "low", align="start", size=14)
    canvas.line((20, 124), (20, 118), (240, 118), (240, 124))
    canvas.text(130, 105, "n_fft = 256", size=14)
    canvas.arrow((20, 178), (130, 178))
    canvas.text(20, 204, "hop_length = 128", size=14, align="start")


DIAGRAMS = [steps, layout, text, frames]
