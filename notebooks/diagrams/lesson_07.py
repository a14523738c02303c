"""Lesson 07: padding, buckets, pools and masks."""

EIGHT = [2, 8, 3, 6, 1, 7, 4, 5]


def numbers(canvas, centre, y, lengths, colour=None):
    """A row of lengths around `centre`. Unless a colour is given, the short ones are blue and the long ones purple."""
    colours = [colour or ("blue" if length <= 4 else "purple") for length in lengths]
    canvas.row(centre - 20 * len(lengths), y, lengths, colours, width=40)


def padding(canvas):
    sides = [
        (70, "As they come", EIGHT, "52 positions, 16 of them padding"),
        (440, "Sorted by length", sorted(EIGHT), "40 positions, 4 of them padding"),
    ]
    for left, title, lengths, total in sides:
        canvas.text(left + 120, 22, title, bold=True)
        for index, length in enumerate(lengths):
            batch = index // 2
            width = max(lengths[2 * batch : 2 * batch + 2])
            y, missing = 56 + 22 * index + 14 * batch, width - length
            canvas.text(left - 14, y, str(length), "blue")
            colours = ["blue"] * length + ["grey"] * missing
            canvas.row(left, y, [""] * length + [0] * missing, colours, width=30, height=22)
        canvas.text(left + 120, 288, total)


def buckets(canvas):
    for y, name in ((30, "lengths"), (134, "buckets"), (236, "batches")):
        canvas.text(110, y, name, align="end", bold=True)
    numbers(canvas, 430, 30, EIGHT)
    both = [(290, "key 4: lengths 1 to 4", [2, 3, 1, 4]), (570, "key 8: lengths 5 to 8", [8, 6, 7, 5])]
    for x, title, members in both:
        bucket = canvas.frame(x, 134, title, 220, 84)
        canvas.arrow((430 + (x - 430) / 4, 48), bucket.top)
        numbers(canvas, x, 148, members)
        for shift, batch in ((-60, members[:2]), (60, members[2:])):
            canvas.arrow((x + shift * 0.7, 176), (x + shift, 219))
            numbers(canvas, x + shift, 236, batch)


def pools(canvas):
    for y, name in ((30, "lengths"), (100, "pools (mult = 2)"), (170, "each pool sorted"), (240, "batches")):
        canvas.text(160, y, name, align="end", bold=True)
    numbers(canvas, 450, 30, EIGHT, "blue")
    for x, pool in ((320, EIGHT[:4]), (580, EIGHT[4:])):
        ordered = sorted(pool, reverse=True)
        canvas.arrow((450 + (x - 450) * 0.6, 47), (x, 83))
        numbers(canvas, x, 100, pool, "blue")
        canvas.arrow((x, 117), (x, 153))
        numbers(canvas, x, 170, ordered, "blue")
        for shift, batch in ((-60, ordered[:2]), (60, ordered[2:])):
            canvas.arrow((x + shift * 0.7, 187), (x + shift, 223))
            numbers(canvas, x + shift, 240, batch, "green")


def mask(canvas):
    lines = [
        ("tokens", ["很", "好", "[PAD]", "[PAD]"], "blue"),
        ("a layer's output", [4, 2, 9, 9], "blue"),
        ("mask", [1, 1, 0, 0], "yellow"),
        ("output × mask", [4, 2, 0, 0], "blue"),
    ]
    last = []
    for index, (name, values, colour) in enumerate(lines):
        y = 30 + 46 * index
        canvas.text(140, y, name, align="end")
        last.append(canvas.row(155, y, values, [colour, colour, "grey", "grey"], width=58, height=34)[-1])
    canvas.text(600, 42, "plain mean", "red")
    canvas.arrow(last[1], canvas.box(600, 76, "(4 + 2 + 9 + 9) / 4 = 6", "red", width=250, height=36))
    canvas.text(600, 134, "masked mean", "green")
    canvas.arrow(last[3], canvas.box(600, 168, "(4 + 2) / (1 + 1) = 3", "green", width=250, height=36))


DIAGRAMS = [padding, buckets, pools, mask]
