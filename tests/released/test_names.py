"""Every name, call and command that the released lessons and manual show still works."""

import argparse
import ast
import inspect
import pkgutil
import runpy
import sys
from pathlib import Path

import pytest

from course_utils.cli import main


def lines_of(name):
    return Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()


def check_name(line):
    """A line is a dotted name, or a call with `_` for each argument."""
    name, bracket, _ = line.partition("(")
    found = pkgutil.resolve_name(name)
    if bracket:
        call = ast.parse(line, mode="eval").body
        inspect.signature(found).bind(*call.args, **{keyword.arg: None for keyword in call.keywords})


def test_every_name_resolves_and_takes_the_same_arguments(frameworks):
    broken = []
    for line in lines_of("names.txt"):
        try:
            check_name(line)
        except (ImportError, AttributeError, TypeError) as error:
            broken.append(f"{line}: {error}")
    assert not broken, "\n".join(broken)


def test_what_the_calls_return_has_the_same_members(frameworks, stored, tiny_base):
    from course_utils import batching, data, load_reader, qa, weights
    from course_utils.with_mindspore import exported

    example = data.load_examples(stored / "questions.csv")[0]
    texts = data.lesson_texts(write_reviews(stored))
    reader, saved = load_reader(stored / "reader"), weights.open_reader(stored / "reader")
    checkpoint = saved.checkpoint()
    tokenizer = qa.Tokenizer(checkpoint.vocabulary)
    feature = qa.make_features([example], tokenizer, saved.reading)[0]
    report = exported.verify(stored / "migrated_classifier")
    buckets = "set_epoch batches bucket_keys bucket_batch_sizes bucket_sample_ids stats"
    shown = [
        (example, "id context question answers start end"),
        (texts.train[0], "text label pair"),
        (texts, "train held_out label_names"),
        (reader, "ask answer_all predict evaluate reading doubt_below"),
        (reader.reading, "length packed brevity"),
        (reader.ask(example.context, example.question), "text start end score doubtful sentence"),
        (reader.evaluate([example]), "em f1"),
        (saved, "checkpoint reading lora_rank"),
        (checkpoint, "config vocabulary first_layers with_match_types with_head"),
        (checkpoint.config, "vocab_size hidden_size num_hidden_layers num_attention_heads intermediate_size"),
        (checkpoint.config, "max_position_embeddings type_vocab_size layer_norm_eps pad_token_id"),
        (tokenizer, "cls_id sep_id spell"),
        (tokenizer(example.context), "ids offsets"),
        (feature, "window start end"),
        (feature.window, "input_ids token_type_ids positions first label characters"),
        (report, "passed verdict first_failure failures checks stage table plot as_json"),
        (report.checks[0], "stage name ok difference limit cause"),
        (batching.FixedBucketSampler([2, 3], 1, 1), buckets),
        (batching.StaticBucketSampler([2, 3], 1, 1), buckets + " widths shapes shape_for pad"),
    ]
    missing = [(type(thing), name) for thing, names in shown for name in names.split() if not hasattr(thing, name)]
    assert not missing


def write_reviews(folder):
    file = folder / "reviews.csv"
    rows = [f"review {number},{number % 2}" for number in range(10)]
    file.write_text("\n".join(["text,label", *rows]), encoding="utf-8")
    return file


class Parsed(BaseException):
    """Ends a command once its arguments are read, and carries those that it did not know."""


@pytest.fixture
def parse_only(monkeypatch):
    parse = argparse.ArgumentParser.parse_known_args

    def parse_and_stop(parser, args=None, namespace=None):
        if not parser.add_help:  # only a first look, for --lang
            return parse(parser, args, namespace)
        monkeypatch.setattr(argparse.ArgumentParser, "parse_known_args", parse)  # subcommands parse as usual
        _, unknown = parse(parser, args, namespace)
        raise Parsed(unknown)

    monkeypatch.setattr(argparse.ArgumentParser, "parse_known_args", parse_and_stop)


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")  # other tests import these modules
@pytest.mark.parametrize("line", lines_of("commands.txt"))
def test_every_command_parses(frameworks, parse_only, monkeypatch, line):
    words = line.split()
    with pytest.raises(Parsed) as stopped:
        if words[0] == "course":
            main(words[1:])
        else:  # python -m MODULE ...
            monkeypatch.setattr(sys, "argv", words[2:])
            runpy.run_module(words[2], run_name="__main__")
    (unknown,) = stopped.value.args
    assert unknown in ([], ["--port", "8890", "--no-browser", "--allow-root"])  # `start` hands these to JupyterLab
