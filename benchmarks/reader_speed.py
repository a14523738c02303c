"""Questions answered a second: the shipped reader against the usual recipe on ONNX Runtime in int8, and on OpenVINO.

The usual recipe is the same 12 layers over sliding 512-token windows that overlap by 128. It is not charged for
tokenizing or decoding, and gets the better of two ways to use the cores. Loading is left out on every side.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import numpy as np
from harness import measure, run

from course_utils import runtime


def questions(count: int) -> list:
    from course_utils import data

    return data.draw(data.load_examples("cmrc2018:dev"), count, seed=1)


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def course(count: int, engine: str) -> float:
    from course_utils import load_reader

    reader, examples = load_reader(engine=engine), questions(count)
    reader.predict(examples[:4])  # the first call pays for memory and kernels
    return count / seconds(lambda: reader.predict(examples))


def later_questions() -> list[float]:
    """The median seconds for a question after the first, on a page and on a million characters."""
    from course_utils import data, load_reader

    reader, examples = load_reader(), data.load_examples("cmrc2018:train")
    book = "\n".join(dict.fromkeys(example.context for example in examples))[:1_000_000]
    asked, medians = examples[:20], []
    for texts in ([example.context for example in asked], [book] * len(asked)):
        times = []
        for text, example in zip(texts, asked):
            reader.ask(text, "第一个问题")
            times.append(seconds(lambda: reader.ask(text, example.question)))  # noqa: B023
        medians.append(median(times))
    return medians


def write_recipe(folder: str, count: int) -> None:
    """What both rivals start from: the float32 model, and the windows as the tokenizers library cuts them."""
    import onnx
    from tokenizers import BertWordPieceTokenizer

    from course_utils import weights
    from course_utils.engine.export import export_graph

    onnx.save(export_graph(weights.open_reader().checkpoint()).to_onnx(), f"{folder}/float.onnx")
    tokenizer = BertWordPieceTokenizer(str(weights.base_model_folder() / "vocab.txt"))
    tokenizer.enable_truncation(512, stride=128, strategy="only_second")
    firsts = [tokenizer.encode(example.question, example.context) for example in questions(count)]
    windows = [(window.ids, window.type_ids) for first in firsts for window in (first, *first.overflowing)]
    Path(folder, "windows.json").write_text(json.dumps(windows), encoding="ascii")


def time_windows(folder: str, infer: Callable[[dict], object], at_once: int) -> float:
    windows = json.loads(Path(folder, "windows.json").read_bytes())
    feeds = [{"input_ids": np.array([ids]), "token_type_ids": np.array([types])} for ids, types in windows]
    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(infer, feeds[:4]))
        return seconds(lambda: list(pool.map(infer, feeds)))


def onnx_runtime(folder: str, cores: int) -> tuple[str, float]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    onnxruntime.disable_telemetry_events()
    quantize_dynamic(f"{folder}/float.onnx", f"{folder}/int8.onnx")

    def timed(threads: int) -> float:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(f"{folder}/int8.onnx", options, providers=["CPUExecutionProvider"])
        return time_windows(folder, lambda feed: session.run(None, feed), cores // threads)

    return f"ONNX Runtime {onnxruntime.__version__}, dynamic int8", min(map(timed, {1, cores}))


def openvino(folder: str, cores: int) -> tuple[str, float]:
    sys.modules["openvino_telemetry"] = None  # without this package, it reports to nobody
    import openvino as ov

    times = []
    for streams in {1, cores}:
        settings = {"NUM_STREAMS": streams, "INFERENCE_NUM_THREADS": cores}
        model = ov.Core().compile_model(f"{folder}/float.onnx", "CPU", settings)
        times.append(time_windows(folder, lambda feed: model.create_infer_request().infer(feed), streams))  # noqa: B023
    precision = model.get_property("INFERENCE_PRECISION_HINT").get_type_name()
    return f"OpenVINO {ov.__version__.split('-')[0]}, {precision}", min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=64)
    parser.add_argument("--rivals-python", help="a Python that has openvino, onnxruntime and onnx")
    args = parser.parse_args()
    ours = measure(course, args.questions, "onnx")
    print(f"the course: {ours:.2f} questions/s", flush=True)

    def report(name: str, speed: float) -> None:
        print(f"{name}: {speed:.2f} questions/s; the course is {ours / speed:.2f} times as fast", flush=True)

    report("the course with --engine paddle", measure(course, min(args.questions, 24), "paddle"))
    with tempfile.TemporaryDirectory() as folder:
        measure(write_recipe, folder, args.questions)
        for rival in (onnx_runtime, openvino) if args.rivals_python else (onnx_runtime,):
            name, taken = measure(rival, folder, runtime.threads(), python=args.rivals_python or sys.executable)
            report(f"the usual recipe on {name}", args.questions / taken)
    page, book = measure(later_questions)
    print(f"a second question: {page:.3f} s on a page, {book:.3f} s on 1,000,000 characters: {book / page:.2f} times")


run(main)
