"""Questions answered a second: the shipped reader against the usual recipe in PaddleNLP and in transformers.

The usual recipe is 12 layers over sliding 512-token windows. Its time leaves out decoding, and its head is untrained,
which costs the same as a trained one. Loading is left out on every side.
"""

from __future__ import annotations

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace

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


def course(count: int, variant: str = "default") -> float:
    from course_utils import load_reader, weights, with_paddle

    reader = load_reader()
    if variant == "one at a time":
        reader = replace(reader, batch_size=1)
    if variant == "LoRA not merged":
        model = with_paddle.build_model(weights.open_reader().checkpoint())
        with_paddle.add_lora(model)
        reader = replace(reader, logits=with_paddle.logits_function(model))
    if variant == "inference predictor":
        reader = replace(reader, logits=predictor(with_paddle.build_model(weights.open_reader().checkpoint())))
    return per_second(reader.predict, count)


def predictor(model: object) -> Callable:
    import paddle

    from course_utils import runtime

    with tempfile.TemporaryDirectory() as folder:
        inputs = [paddle.static.InputSpec([None, None], "int64")] * 2
        paddle.jit.save(paddle.jit.to_static(model, inputs, full_graph=True), f"{folder}/reader")
        config = paddle.inference.Config(f"{folder}/reader.json", f"{folder}/reader.pdiparams")
        config.enable_mkldnn()
        config.set_cpu_math_library_num_threads(runtime.threads())
        engine = paddle.inference.create_predictor(config)
    return lambda *arrays: tuple(out.numpy() for out in engine.run([paddle.to_tensor(array) for array in arrays]))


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
    parser.add_argument("--torch-python", help="a Python that has torch, transformers and beautifulsoup4")
    parser.add_argument("--variants", action="store_true", help="also time other ways to run the shipped reader")
    args = parser.parse_args()
    ours = measure(course, args.questions)
    print(f"the course: {ours:.2f} questions/s")
    others = {"PaddleNLP as installed": measure(paddlenlp_recipe, args.questions)}
    if args.torch_python:
        others["transformers, float32"] = measure(transformers_recipe, args.questions, python=args.torch_python)
    for variant in ("one at a time", "LoRA not merged", "inference predictor") if args.variants else ():
        others[variant] = measure(course, args.questions, variant)
    for name, speed in others.items():
        print(f"{name}: {speed:.2f} questions/s; the course is {ours / speed:.2f} times as fast")


run(main)
