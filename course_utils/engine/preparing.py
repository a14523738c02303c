"""Making a reader's entry in the cache: export, quantize, check, and write it all or nothing."""

from __future__ import annotations

import json
import shutil
import sys
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock

from course_utils import data, qa, weights
from course_utils.engine.cache import MODEL, SETTINGS, entry_of
from course_utils.engine.graph import Graph
from course_utils.engine.quantize import disagreement, quantize
from course_utils.engine.session import NotExportable
from course_utils.errors import CourseError, explain
from course_utils.files import replacing
from course_utils.messages import _

TRIALS = 8  # windows on which the outliers are found, and as many on which the result is checked
TRIAL_LENGTH = 128  # tokens; outliers show in short windows too
MOST_DISAGREEMENT = 0.05  # beyond this a reader stays in float32. The model card has the shipped one's


def sample_windows(checkpoint: weights.Checkpoint, reading: qa.Reading, split: str) -> list[qa.Window]:
    """A few windows of the bundled sample, as this reader would read them."""
    tokenizer = qa.Tokenizer(checkpoint.vocabulary, checkpoint.lower_case)
    short = replace(reading, length=min(TRIAL_LENGTH, checkpoint.config.max_position_embeddings), packed=True)
    examples = data.load_examples(f"sample:{split}")
    fitting = [example for example in examples if 2 * len(example.question) < short.length]
    texts = [(tokenizer(example.question), tokenizer(example.context)) for example in data.draw(fitting, TRIALS)]
    return [qa.make_windows(tokenizer, *pair, short)[0] for pair in texts]


def _fastest_faithful_graph(checkpoint: weights.Checkpoint, reading: qa.Reading) -> tuple[Graph, str]:
    """The graph, and its precision."""
    to_fit, to_check = (sample_windows(checkpoint, reading, split) for split in ("train", "dev"))
    from course_utils.engine.export import export_graph  # only now, since it loads Paddle

    exact = export_graph(checkpoint)
    rounded = quantize(exact, to_fit) if to_fit and to_check else exact
    if rounded is not exact and disagreement(exact, rounded, to_check) <= MOST_DISAGREEMENT:
        return rounded, "int8"
    return exact, "float32"


def _clear_outdated(cache: Path) -> None:
    """Remove what a killed run left, and the models of readers that have changed or gone."""
    for entry in cache.iterdir():
        with suppress(CourseError, OSError, ValueError, KeyError):
            if entry_of(Path(json.loads((entry / SETTINGS).read_bytes())["folder"])) == entry:
                continue
        shutil.rmtree(entry, ignore_errors=True)


def prepare(folder: Path) -> None:
    """Write the entry, unless another process does so first."""
    entry = entry_of(folder)
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.parent.with_suffix(".lock")):
        if entry.is_dir():
            return
        saved = weights.open_model(folder)
        checkpoint, reading = saved.checkpoint, saved.how_to_read()
        if sys.stderr.isatty():
            print(_("Preparing this reader for ONNX Runtime. That is done only once."), file=sys.stderr, flush=True)
        settings = {
            "folder": str(folder.resolve()),
            "reading": asdict(reading),
            "lower_case": checkpoint.lower_case,
            "vocabulary": checkpoint.vocabulary,
        }
        try:
            graph, settings["precision"] = _fastest_faithful_graph(checkpoint, reading)
        except NotExportable as error:
            graph, settings["operator"] = None, error.operator
        del saved, checkpoint  # room for the copies that writing makes
        _clear_outdated(entry.parent)
        with replacing(entry) as scratch:
            scratch.mkdir()
            (scratch / SETTINGS).write_text(json.dumps(settings), encoding="ascii")
            if graph:
                (scratch / MODEL).write_bytes(graph.to_onnx().SerializeToString())


def main() -> None:
    """`prepare` as a process of its own. A mistake goes to the parent as the last line, in JSON."""
    try:
        prepare(Path(sys.argv[1]))
    except (CourseError, OSError) as error:
        print(json.dumps(explain(error)))
        sys.exit(1)
    except KeyboardInterrupt:  # the parent got it too, and says so
        sys.exit(130)
