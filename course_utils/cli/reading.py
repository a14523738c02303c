"""`course ask` and `course evaluate`."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from course_utils.cli.arguments import DATA_HELP, chosen_examples, positive
from course_utils.errors import CourseError
from course_utils.messages import N_, _

READER_HELP = N_("a folder from `course train` or `course migrate` (default: the shipped reader)")


def register(commands: Any) -> None:
    """Add the two commands."""
    parser = commands.add_parser("ask", help=_("answer a question from a text file"))
    parser.add_argument("file", metavar="FILE", help=_("a text file in UTF-8, GBK or UTF-16"))
    parser.add_argument("question", metavar="QUESTION", help=_("in quotes, if it has spaces"))
    parser.add_argument("--reader", metavar="DIR", help=_(READER_HELP))
    parser.add_argument("--json", action="store_true", help=_("print JSON"))
    parser.set_defaults(run=ask)

    parser = commands.add_parser("evaluate", help=_("score a reader by EM and F1"))
    parser.add_argument("data", metavar="DATA", help=_(DATA_HELP))
    parser.add_argument("--reader", metavar="DIR", help=_(READER_HELP))
    parser.add_argument("--limit", type=positive, metavar="N", help=_("score N randomly drawn questions"))
    parser.add_argument("--predictions", metavar="FILE", help=_("write each id's answer there, as JSON"))
    parser.add_argument("--json", action="store_true", help=_("print JSON"))
    parser.set_defaults(run=evaluate)


def ask(args: argparse.Namespace) -> None:
    """Print the answer, where it stands and how likely it is."""
    from course_utils import load_reader
    from course_utils.files import read_text
    from course_utils.qa.reader import MAX_CHARACTERS, check_texts

    document = read_text(args.file, limit=4 * MAX_CHARACTERS)
    check_texts(document, args.question)
    answer = load_reader(args.reader).ask(document, args.question)
    if args.json:
        fields = {name: getattr(answer, name) for name in ("start", "end", "score", "doubtful", "sentence")}
        print(json.dumps({"answer": answer.text, **fields}, ensure_ascii=not _is_utf8()))
        return
    print(answer.text)
    print(_("  characters {start} to {end}, score {score:.2f}", start=answer.start, end=answer.end, score=answer.score))
    print(f"  {answer.sentence}")
    if answer.doubtful:
        print(_("  Doubtful: nothing in the text seems to fit the question."))


def _is_utf8() -> bool:
    return (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"


def evaluate(args: argparse.Namespace) -> None:
    """Print EM and F1, and keep the predictions if asked."""
    from course_utils import load_reader, qa
    from course_utils.cli.outputs import OutputFolder
    from course_utils.files import json_bytes

    examples = chosen_examples(args.data, args.limit)
    file = Path(args.predictions).expanduser() if args.predictions else None
    if file:
        OutputFolder(file.parent).check(file)
    labelled = any(example.answers or example.unanswerable for example in examples)
    if not labelled and not file:
        raise CourseError("None of the questions has an answer to compare with. Add --predictions FILE to answer them.")
    predictions = load_reader(args.reader).predict(examples, progress=sys.stderr.isatty() or len(examples) > 200)
    if file:
        OutputFolder(file.parent).write(file, json_bytes(predictions))
    if labelled:
        scores = qa.evaluate(examples, predictions)
        print(json.dumps(vars(scores)) if args.json else scores)
    elif args.json:
        print(json.dumps({"em": None, "f1": None, "count": 0}))
    else:
        print(_("No reference answers, so no scores."))
