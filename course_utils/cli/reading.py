"""`course ask` and `course evaluate`."""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from course_utils import ENGINES, load_reader
from course_utils.cli.arguments import DATA_HELP, chosen_examples, positive
from course_utils.errors import CourseError
from course_utils.messages import _

if TYPE_CHECKING:
    from course_utils.data import Example
    from course_utils.qa import Answer, Library

MOST_ANSWERS = 100
TRAINED_ON = ("cmrc2018:train", "drcd:test")
JSON_FIELDS = ("start", "end", "score", "doubtful", "sentence", "file", "page", "heading")


def register(commands: Any) -> None:
    """Add the two commands."""
    parser = commands.add_parser("ask", help=_("answer questions from your documents"))
    parser.add_argument("files", nargs="+", metavar="FILE", help=_("text, Markdown, Word or PDF files, or folders"))
    parser.add_argument(
        "question", nargs="?", metavar="QUESTION", help=_("in quotes, if it has spaces; without it, each line typed")
    )
    parser.add_argument("--top", type=positive, metavar="N", help=_("give the N best answers"))
    _add_common(parser)
    parser.set_defaults(run=ask, extra=[])

    parser = commands.add_parser("evaluate", help=_("score a reader by EM and F1"))
    parser.add_argument("data", metavar="DATA", help=_(DATA_HELP))
    parser.add_argument("--limit", type=positive, metavar="N", help=_("score N randomly drawn questions"))
    parser.add_argument("--predictions", metavar="FILE", help=_("write each id's answer there, as JSON"))
    _add_common(parser)
    parser.set_defaults(run=evaluate)


def _add_common(parser: argparse.ArgumentParser) -> None:
    reader = _("a folder from `course train` or `course migrate` (default: the shipped reader)")
    parser.add_argument("--reader", metavar="DIR", help=reader)
    parser.add_argument("--engine", choices=ENGINES, help=_("default: onnx, or mindspore with COURSE_DEVICE=Ascend"))
    parser.add_argument("--json", action="store_true", help=_("print JSON"))


def _files_and_question(args: argparse.Namespace) -> tuple[list[str], str | None]:
    """The last word is the question, unless it is the only one, or is or looks like the name of a file."""
    from course_utils.data.documents import SUFFIXES

    if unknown := [word for word in args.extra if re.fullmatch(r"--?[a-zA-Z][\w-]*(=.*)?", word)]:
        raise CourseError(_("unrecognized arguments: %s") % " ".join(unknown))
    words = [*args.files, *filter(None, [args.question]), *args.extra]  # those after a flag come as extra
    files, last = words[:-1], words[-1]
    if any(word.endswith(("？", "?")) and not os.path.exists(word) for word in files):
        raise CourseError("Give the files first, and one question last. To ask several, give none and then type them.")
    if stray := [word for word in files or words if not re.search(r"[./\\*~]", word) and not os.path.exists(word)]:
        raise CourseError(
            "There is no file {name}. Give the files first and the question last, in quotes if it has spaces.",
            name=stray[0],
        )
    is_file = os.path.exists(os.path.expanduser(last)) or last.lower().endswith((*SUFFIXES, "/", "\\"))
    is_mistyped = os.path.dirname(last).strip("/\\") and os.path.isdir(os.path.dirname(last))  # as in notes/wrong
    return (words, None) if is_file or is_mistyped or not files else (files, last)


def _typed_questions() -> Iterator[str]:
    """Each line of the standard input that is not blank."""
    if sys.stdin.isatty():
        print(_("Type a question and press Enter. An empty line ends."), file=sys.stderr)
        while True:
            print("? ", end="", file=sys.stderr, flush=True)
            if not (line := sys.stdin.readline().strip()):
                return
            yield line
    for raw in sys.stdin.buffer:  # a pipe need not be in the console's encoding, and a line is too short to guess from
        try:
            line = raw.decode("utf-8-sig").strip()
        except UnicodeDecodeError:
            line = raw.decode("gb18030", "replace").strip()
        if line:
            yield line


def _show(text: str) -> None:
    """Print, without the control characters by which a document could drive the terminal."""
    print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text), flush=True)


def _print_answers(answers: list[Answer], library: Library, args: argparse.Namespace) -> None:
    if args.json:
        found = [{"answer": answer.text, **{name: getattr(answer, name) for name in JSON_FIELDS}} for answer in answers]
        print(json.dumps(found if args.top else found[0], ensure_ascii=not _is_utf8()), flush=True)
        return
    documents = {document.file: document for document in library.documents}
    for answer in answers:
        document = documents[answer.file]
        sentence = document.shown(answer.sentence_start, answer.sentence_start + len(answer.sentence))
        where = _("  characters {start} to {end}, score {score:.2f}", **vars(answer))
        lines = [document.shown(answer.start, answer.end), where, f"  {sentence}", f"  {answer.place}"]
        if answer.doubtful:
            is_best = answer is answers[0]
            lines.append(
                _("  Doubtful: nothing in the text seems to fit the question.") if is_best else _("  Doubtful.")
            )
        _show("\n".join(lines))


def ask(args: argparse.Namespace) -> int:
    """Print the answer, where it stands and how likely it is."""
    from course_utils.data import read_documents
    from course_utils.qa import Library
    from course_utils.qa.reader import check_question

    files, question = _files_and_question(args)
    if question is not None:
        check_question(question)
        if re.search("[\udc80-\udcff]", question):  # what Python makes of bytes that it could not decode
            raise CourseError("The terminal and the system's locale use different encodings. Set both to UTF-8.")
    if args.top and args.top > MOST_ANSWERS:
        raise CourseError("--top can be at most {limit}.", limit=MOST_ANSWERS)
    library = Library(read_documents(*files))
    reader = load_reader(args.reader, args.engine)
    failed = False
    for asked in _typed_questions() if question is None else [question]:
        if question is None and not args.json and not sys.stdin.isatty():
            _show(f"? {asked}")  # as a terminal has it, so that each answer stands under its question
        try:
            _print_answers(reader.top_answers(library, asked, args.top or 1), library, args)
        except CourseError as error:  # one bad question does not end the rest
            print(f"course: {error}", file=sys.stderr)  # not a message
            failed = True
    return int(failed)


def _is_utf8() -> bool:
    return (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"


def _print_doubts(examples: list[Example], predictions: dict[str, str]) -> None:
    """Where some questions have no answer, the scores mix two skills. This tells how doubt fared."""
    without = [not predictions[example.id] for example in examples if example.unanswerable]
    others = [not predictions[example.id] for example in examples if example.answers]
    if without:
        shares = {"without": f"{sum(without):,}/{len(without):,}", "others": f"{sum(others):,}/{len(others):,}"}
        print(_("Doubted: {without} questions without an answer, and {others} with one.", **shares), file=sys.stderr)


def evaluate(args: argparse.Namespace) -> None:
    """Print EM and F1, and keep the predictions if asked."""
    from course_utils import qa
    from course_utils.cli.outputs import OutputFolder
    from course_utils.files import json_bytes

    examples = chosen_examples(args.data, args.limit)
    file = Path(args.predictions).expanduser() if args.predictions else None
    if file:
        OutputFolder(file.parent).check(file)
    labelled = any(example.answers or example.unanswerable for example in examples)
    if not labelled and not file:
        raise CourseError("None of the questions has an answer to compare with. Add --predictions FILE to answer them.")
    if not args.reader and args.data.lower() in TRAINED_ON:
        print(
            _("The shipped reader was trained on these questions, so its score on them means little."), file=sys.stderr
        )
    reader = load_reader(args.reader, args.engine)
    predictions = reader.predict(examples, progress=sys.stderr.isatty() or len(examples) > 200)
    if file:
        OutputFolder(file.parent).write(file, json_bytes(predictions))
    if labelled:
        scores = qa.evaluate(examples, predictions)
        print(json.dumps(vars(scores)) if args.json else scores)
        _print_doubts(examples, predictions)
    elif args.json:
        print(json.dumps({"em": None, "f1": None, "count": 0}))
    else:
        print(_("No reference answers, so no scores."))
