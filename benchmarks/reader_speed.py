"""Questions answered a second: the shipped reader against the usual recipe in PaddleNLP and in transformers.

The usual recipe is 12 layers over sliding 512-token windows. Its time leaves out decoding, and its head is untrained,
which costs the same as a trained one. Loading is left out on every side.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable

from harness import measure, run

from course_utils import data

BATCH = 8


def questions(count: int) -> list[data.Example]:
    return data.draw(data.load_examples("cmrc2018:dev"), count, seed=1)


def per_second(answer: Callable[[list[data.Example]], object], count: int) -> float:
    examples = questions(count)
    answer(examples[:2])  # the first call pays for memory and kernels
    began = time.perf_counter()
    answer(examples)
    return count / (time.perf_counter() - began)


def course(count: int) -> float:
    from course_utils import load_reader

    return per_second(load_reader().predict, count)


def paddlenlp_recipe(count: int) -> float:
    import paddle
    from paddlenlp.data import Pad
    from paddlenlp.transformers import BertConfig, BertForQuestionAnswering, BertTokenizer

    tokenizer = BertTokenizer(str(data.fetch("model") / "vocab.txt"))
    model = BertForQuestionAnswering(BertConfig(vocab_size=tokenizer.vocab_size))
    model.eval()

    @paddle.no_grad()
    def answer(examples: list[data.Example]) -> None:
        texts = [e.question for e in examples], [e.context for e in examples]
        windows = tokenizer(*texts, stride=128, max_length=512, return_dict=False)
        for at in range(0, len(windows), BATCH):
            columns = ([w[name] for w in windows[at : at + BATCH]] for name in ("input_ids", "token_type_ids"))
            model(*(paddle.to_tensor(Pad(dtype="int64")(column)) for column in columns))

    return per_second(answer, count)


def transformers_recipe(count: int) -> float:
    import torch
    from transformers import BertForQuestionAnswering, BertTokenizerFast

    folder = data.fetch("model")
    tokenizer, model = BertTokenizerFast.from_pretrained(folder), BertForQuestionAnswering.from_pretrained(folder)

    @torch.inference_mode()
    def answer(examples: list[data.Example]) -> None:
        texts = [e.question for e in examples], [e.context for e in examples]
        # Here stride is the overlap, so this side reads no more windows than PaddleNLP's, and often fewer.
        windows = tokenizer(
            *texts, stride=128, max_length=512, truncation="only_second", return_overflowing_tokens=True
        )
        for at in range(0, len(windows["input_ids"]), BATCH):
            batch = {name: windows[name][at : at + BATCH] for name in ("input_ids", "token_type_ids")}
            model(**tokenizer.pad(batch, return_tensors="pt"))

    return per_second(answer, count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=24)
    parser.add_argument("--torch-python", help="a Python that has torch, transformers and chardet")
    args = parser.parse_args()
    ours = measure(course, args.questions)
    print(f"the course: {ours:.2f} questions/s")
    others = {"PaddleNLP as installed": measure(paddlenlp_recipe, args.questions)}
    if args.torch_python:
        others["transformers, float32"] = measure(transformers_recipe, args.questions, python=args.torch_python)
    for name, speed in others.items():
        print(f"{name}: {speed:.2f} questions/s; the course is {ours / speed:.2f} times as fast")


run(main)
