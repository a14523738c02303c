"""`course ask`, `course train` and `course evaluate`."""

from __future__ import annotations

import argparse
import json
import sys
from typing import TYPE_CHECKING, Any

from course_utils.errors import CourseError
from course_utils.train_flags import DATA_HELP, add_train_flags, chosen_training, positive

if TYPE_CHECKING:
    from course_utils.data import Example

READER_HELP = "a folder from `course train` or `course migrate` (default: the shipped reader)"


def register(commands: Any) -> None:
    """Add the three commands."""
    parser = commands.add_parser("ask", help="answer a question from a text file")
    parser.add_argument("file", metavar="FILE", help="a text file in UTF-8, GBK or UTF-16")
    parser.add_argument("question", metavar="QUESTION")
    parser.add_argument("--reader", metavar="DIR", help=READER_HELP)
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=ask)

    parser = commands.add_parser("train", help="fine-tune a reader; the same command again resumes")
    add_train_flags(parser)
    parser.add_argument("--device", default="cpu", help="a Paddle device, such as gpu:0 (default: cpu)")
    parser.set_defaults(run=train)

    parser = commands.add_parser("evaluate", help="score a reader by EM and F1")
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("--reader", metavar="DIR", help=READER_HELP)
    parser.add_argument("--limit", type=positive, metavar="N", help="score N randomly drawn questions")
    parser.add_argument("--predictions", metavar="FILE", help="write the answers there, as {id: answer} JSON")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=evaluate)


def _examples(source: str, limit: int | None, seed: int = 0) -> list[Example]:
    from course_utils import data

    examples = data.draw(data.load_examples(source), limit, seed)
    notes = [f"{len(examples):,} questions"]
    if repaired := sum(example.repaired for example in examples):
        notes.append(f"{repaired:,} missing or wrong answer offsets repaired")
    if absent := [example.id for example in examples if example.start < 0]:
        notes.append(f"{len(absent):,} with no answer in their passage (ids {', '.join(absent[:5])})")
    print("; ".join(notes), file=sys.stderr)
    return examples


def ask(args: argparse.Namespace) -> None:
    """Print the answer, where it stands and how likely it is."""
    from course_utils.files import read_text
    from course_utils.qa.reader import MAX_CHARACTERS, check_texts
    from course_utils.readers import load_reader

    document = read_text(args.file, limit=4 * MAX_CHARACTERS)
    check_texts(document, args.question)
    answer = load_reader(args.reader).ask(document, args.question)
    if args.json:
        fields = {name: getattr(answer, name) for name in ("start", "end", "score", "doubtful", "sentence")}
        print(json.dumps({"answer": answer.text, **fields}, ensure_ascii=not _is_utf8()))
        return
    print(f"{answer.text}\n  characters {answer.start} to {answer.end}, score {answer.score:.2f}\n  {answer.sentence}")
    if answer.doubtful:
        print("  Doubtful: nothing in the text seems to fit the question.")


def _is_utf8() -> bool:
    return (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"


def train(args: argparse.Namespace) -> None:
    """Train, showing the loss and the time left."""
    from tqdm import tqdm

    from course_utils import runtime

    examples = _examples(args.data, args.limit, args.seed)
    recipe, start = chosen_training(args, len(examples))
    try:
        runtime.load_paddle().set_device(args.device)
    except ValueError as error:
        raise CourseError(f"Paddle can't use the device {args.device!r}: {error}") from None

    from course_utils.with_paddle import train_reader

    bars: list[Any] = []

    def report(done: int, steps: int, loss: float) -> None:
        if not bars:  # only now is it known where the run resumes
            pause = 0.1 if sys.stderr.isatty() else 30
            bars.append(tqdm(desc="Training", total=steps, initial=done - 1, unit="step", mininterval=pause))
        bars[0].set_postfix(loss=f"{loss:.2f}", refresh=False)
        bars[0].update()
        if done == steps:
            bars[0].close()

    run = train_reader(examples, args.out, recipe, start, report).history[-1]
    print(f"The reader is in {args.out}: {run['steps']:,} steps, {run['tokens']:,} tokens, {run['seconds']:,} s.")


def evaluate(args: argparse.Namespace) -> None:
    """Print EM and F1, and keep the predictions if asked."""
    from course_utils import data, qa
    from course_utils.files import check_writable, read_json, write_json
    from course_utils.readers import load_reader

    examples = _examples(args.data, args.limit)
    file = check_writable(args.predictions) if args.predictions else None
    if file and file.exists():
        earlier = read_json(file) if file.suffix.lower() == ".json" else None
        is_data = data.qa_file(args.data).samefile(file)
        if is_data or not (isinstance(earlier, dict) and all(isinstance(text, str) for text in earlier.values())):
            raise CourseError(f"{args.predictions} exists and is not a predictions file. Choose another name.")
    labelled = any(example.answers for example in examples)
    if not labelled and not file:
        raise CourseError("None of the questions has an answer to compare with. Add --predictions FILE to answer them.")
    predictions = load_reader(args.reader).predict(examples, progress=sys.stderr.isatty() or len(examples) > 200)
    if file:
        write_json(file, predictions)
    if labelled:
        scores = qa.evaluate(examples, predictions)
        print(json.dumps(vars(scores)) if args.json else scores)
    else:
        print(json.dumps({"em": None, "f1": None, "count": 0}) if args.json else "No reference answers, so no scores.")
