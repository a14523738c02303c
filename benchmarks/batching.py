"""Buckets against shuffled batches: padding, an epoch of lesson 07's classifier, and planning a million lengths."""

from __future__ import annotations

import argparse
import time
from statistics import mean
from typing import Any

import numpy as np
from harness import measure, run

from course_utils import batching, data, runtime

BATCH, LONGEST, EPOCHS = 32, 512, 2
SAMPLERS = {
    "shuffled": lambda lengths, seed: batching.ShuffledSampler(len(lengths), BATCH, seed=seed),
    "fixed buckets": lambda lengths, seed: batching.FixedBucketSampler(lengths, BATCH, shuffle=True, seed=seed),
    "sorted pools": lambda lengths, seed: batching.SortedBucketSampler(lengths, BATCH, shuffle=True, seed=seed),
    "optimal widths": lambda lengths, seed: batching.StaticBucketSampler(lengths, BATCH, shuffle=True, seed=seed),
}


def train(name: str, rows: int | None, seed: int) -> tuple[float, float]:
    """Seconds an epoch, with planning and padding, and the held-out accuracy at the end."""
    runtime.setup("paddle", seed=seed)
    import paddle
    from paddle import nn
    from paddlenlp.data import Vocab

    texts = data.lesson_texts()
    vocab = Vocab.build_vocab(
        (row.text for row in texts.train), min_freq=3, token_to_idx={"_pad": 0}, pad_token="_pad", unk_token="_unk"
    )
    seen, unseen = (
        [(np.array(vocab[list(row.text[:LONGEST])]), row.label) for row in part[:rows]]
        for part in (texts.train, texts.held_out)
    )
    layers = embed, gru, classify = nn.LayerList(
        [nn.Embedding(len(vocab), 64, padding_idx=0), nn.GRU(64, 64), nn.Linear(64, 2)]
    )

    def scores_and_labels(samples: list[Any], batch: list[int]) -> tuple[Any, Any]:
        sequences, labels = zip(*(samples[i] for i in batch))
        ids = paddle.to_tensor(batching.pad(sequences))
        mask = (ids != 0).astype("float32").unsqueeze(-1)
        return classify((gru(embed(ids))[0] * mask).sum(axis=1) / mask.sum(axis=1)), paddle.to_tensor(labels)

    start = time.perf_counter()
    sampler = SAMPLERS[name]([len(ids) for ids, _ in seen], seed)
    rate = paddle.optimizer.lr.PolynomialDecay(0.01, EPOCHS * len(sampler), end_lr=0)
    adam = paddle.optimizer.Adam(rate, parameters=layers.parameters(), grad_clip=nn.ClipGradByGlobalNorm(1.0))
    for batch in (batch for _ in range(EPOCHS) for batch in sampler):
        nn.functional.cross_entropy(*scores_and_labels(seen, batch)).backward()
        adam.step()
        adam.clear_grad()
        rate.step()
    seconds = (time.perf_counter() - start) / EPOCHS
    right = 0
    for batch in batching.SortedBucketSampler([len(ids) for ids, _ in unseen], BATCH):
        scores, labels = scores_and_labels(unseen, batch)
        right += int((scores.argmax(axis=1) == labels).sum())
    return seconds, right / len(unseen)


def report_padding(lengths: np.ndarray) -> None:
    print(f"\nPadding by characters, cut at {LONGEST}, batch {BATCH}, 10 buckets")
    for name, make in SAMPLERS.items():
        sampler = make(lengths, 0)
        line = f"{name:15} to the longest row {batching.padding_share(lengths, sampler):6.1%}"
        if isinstance(sampler, batching.FixedBucketSampler):
            line += f", to the key {batching.padding_share(lengths, sampler, sampler.bucket_keys):6.1%}"
        print(line)


def report_planning(lengths: np.ndarray, count: int) -> None:
    rng = np.random.default_rng(0)
    inputs = {"the reviews' lengths": rng.choice(lengths, count), "1 to 100,000": rng.integers(1, 100_001, count)}
    for title, drawn in inputs.items():
        print(f"\nPlanning an epoch of {count:,} lengths, drawn from {title}")
        as_list, seconds = drawn.tolist(), {}
        for name, make in SAMPLERS.items():
            start = time.perf_counter()
            list(make(as_list, 0))
            seconds[name] = time.perf_counter() - start
            print(f"{name:15} {seconds[name]:5.2f} s, {seconds[name] / seconds['shuffled']:4.1f} times a plain shuffle")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, help="train and test on this many reviews (default: all)")
    parser.add_argument("--lengths", type=int, default=1_000_000, help="how many lengths to plan")
    parser.add_argument("--seeds", type=int, default=1, help="training runs to average for each sampler")
    options = parser.parse_args()
    lengths = np.minimum([len(row.text) for row in data.lesson_texts().train], LONGEST)
    report_padding(lengths)
    report_planning(lengths, options.lengths)
    print(f"\nA GRU classifier, {EPOCHS} epochs")
    seconds = {}
    for name in ("shuffled", "fixed buckets", "sorted pools"):
        times, accuracies = zip(*(measure(train, name, options.rows, seed) for seed in range(options.seeds)))
        seconds[name] = mean(times)
        speed = seconds["shuffled"] / seconds[name]
        print(f"{name:15} {seconds[name]:5.1f} s an epoch, {speed:.2f} times as fast, accuracy {mean(accuracies):.1%}")


if __name__ == "__main__":
    run(main)
