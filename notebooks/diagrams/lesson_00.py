"""Lesson 00: the reader, and the course."""

PARTS = {
    ("I. Networks in MindSpore", "blue"): {
        "00": "Start here",
        "01": "Tensors and datasets",
        "02": "Transforms",
        "03": "Network construction",
        "04": "Training",
        "04b": "Convolutions",
    },
    ("II. Text in PaddleNLP", "purple"): {
        "05": "Datasets and tokenizers",
        "06": "Data loaders",
        "07": "Variable-length batches",
        "07b": "Sequence models",
        "07c": "Attention",
        "08": "Fine-tuning BERT",
        "09": "From text to answer",
        "10": "Training a reader",
    },
    ("III. Migration", "green"): {
        "11": "Migrating data",
        "12": "Migrating the model",
        "12b": "Migrating any model",
        "13": "Migrating training",
        "13b": "A whole migration",
        "14": "On Ascend",
        "14b": "Deploying",
        "15": "More than one device",
        "16": "Your own project",
    },
}


def reader(canvas):
    canvas.text(20, 22, "passage", align="start", bold=True)
    passage = canvas.row(20, 52, "从北京到杭州")
    canvas.text(20, 102, "question", align="start", bold=True)
    question = canvas.box(122, 132, "从哪里出发？", "purple", width=204, height=30, corner=2)
    model = canvas.box(360, 92, "reader", "orange", height=64)
    canvas.arrow(passage[-1].right, model)
    canvas.arrow(question.right, model)

    cells = canvas.row(520, 92, "从北京到杭州", ["grey", "green", "green", "grey", "grey", "grey"])
    canvas.arrow(model, cells[0])
    canvas.text(588, 36, "answer", "green", bold=True)
    for position, cell in enumerate(cells):
        canvas.text(cell.x, 64, str(position), "grey", size=13)
    for cell, label, x in [(cells[1], "start = 1", 561), (cells[3], "end = 3", 649)]:
        canvas.arrow((cell.x, 132), cell.bottom, colour="green")
        canvas.text(x, 145, label, "green")


def course(canvas):
    previous = None
    for column, ((part, colour), lessons) in enumerate(PARTS.items()):
        left = 14 + 256 * column
        canvas.text(left, 22, part, colour, align="start", bold=True)
        boxes = []
        for row, (number, title) in enumerate(lessons.items()):
            y = 58 + 48 * row
            boxes.append(canvas.box(left + 110, y, colour="yellow" if number == "00" else colour, width=220, height=32))
            canvas.text(left + 8, y, number, size=14, align="start", bold=True)
            canvas.text(left + 44, y, title, size=14, align="start", room=174)
        canvas.chain(*boxes)
        if previous:
            canvas.arrow(previous, (left - 22, previous.y), (left - 22, 58), boxes[0])
        previous = boxes[-1]


DIAGRAMS = [reader, course]
