"""Training a reader: tokens a second against Paddle as installed, and preparing features against PaddleNLP's recipe."""

from __future__ import annotations

import argparse
import time
from unittest import mock

from harness import measure, run

from course_utils import data, qa, runtime, training, weights


def tokens_per_second(tuned: bool, steps: int) -> float:
    """The same 12-layer LoRA model, optimizer and batches. Untuned, Paddle keeps all its own settings."""
    with mock.patch.object(runtime, "_tune", runtime._tune if tuned else lambda: None):
        from course_utils.with_paddle.trainer import Trainer

    checkpoint, recipe = weights.load_checkpoint().with_match_types().with_head(), qa.Recipe(qa.Reading(144))
    examples = data.draw(data.load_examples("cmrc2018:train"), 8 * (steps + 1))
    features = qa.make_features(examples, qa.Tokenizer(checkpoint.vocabulary), recipe.reading)
    trainer = Trainer(training.Job(checkpoint, weights.LORA_SCALE, features, recipe, folder=None))  # nothing is saved
    trainer.step(features[:8], 0, steps + 1)
    began = time.perf_counter()
    for step in range(1, steps + 1):
        trainer.step(features[8 * step : 8 * step + 8], step, steps + 1)
    return sum(len(feature.window) for feature in features[8:]) / (time.perf_counter() - began)


def course_features(count: int | None, recipe: str) -> float:
    examples, tokenizer = (
        data.load_examples("cmrc2018:train")[:count],
        qa.Tokenizer(weights.load_checkpoint().vocabulary),
    )
    began = time.perf_counter()
    qa.make_features(examples, tokenizer, qa.RECIPES[recipe].reading, qa.RECIPES[recipe].unanswerable)
    return time.perf_counter() - began


def paddlenlp_features(count: int | None) -> float:
    """Only the tokenizer call of the usual recipe; labelling the windows would come on top."""
    from paddlenlp.transformers import BertTokenizer

    examples, tokenizer = (
        data.load_examples("cmrc2018:train")[:count],
        BertTokenizer(str(data.fetch("model") / "vocab.txt")),
    )
    began = time.perf_counter()
    for at in range(0, len(examples), 1000):
        part = examples[at : at + 1000]
        tokenizer([e.question for e in part], [e.context for e in part], stride=128, max_length=512)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--questions", type=int, help="prepare only the first so many (default: all 10,142)")
    args = parser.parse_args()
    if args.steps:
        ours, stock = (measure(tokens_per_second, tuned, args.steps) for tuned in (True, False))
        print(f"training: {ours:.0f} tokens/s, as installed {stock:.0f}: {ours / stock:.1f} times")
    stock = measure(paddlenlp_features, args.questions)
    for recipe in qa.RECIPES:
        ours = measure(course_features, args.questions, recipe)
        print(f"features, {recipe} recipe: {ours:.2f} s, PaddleNLP {stock:.1f} s: {stock / ours:.1f} times")


run(main)
