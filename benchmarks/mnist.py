"""Lesson 04's training against MindSpore's quick start, on MNIST. It takes about three minutes.

Each side is timed from loading MindSpore to its last test, so compilation counts. The lesson's side runs the
notebook's own cells, those tagged "recipe". The other has the quick start's settings, on MindSpore as installed.
"""

from __future__ import annotations

import argparse
import os
import runpy
import tempfile
import time
from pathlib import Path
from typing import Any

import harness

from course_utils import data, files

TARGET_ACCURACY, TARGET_SHARE, QUICK_START_EPOCHS = 0.975, 0.25, 3


def lesson() -> dict[str, float]:
    """The time and test accuracy of the cells that train in lesson 04."""
    cells = files.read_json(files.bundled("notebooks") / "04_training.ipynb")["cells"]
    recipe = ["".join(cell["source"]) for cell in cells if "recipe" in cell["metadata"].get("tags", ())]
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / "recipe.py"  # jit reads a function's source from its file
        script.write_text("\n\n".join(recipe) + "\n", encoding="utf-8")
        start = time.perf_counter()
        names = runpy.run_path(str(script))
        return {"seconds": time.perf_counter() - start, "accuracy": names["on_test"][-1], "epochs": names["epochs"]}


def quick_start(folder: str, epochs: int) -> dict[str, float]:
    """The same for plain SGD at 0.01, batches of 64, no jit and default settings, with a test after each epoch."""
    start = time.perf_counter()
    import mindspore as ms
    from mindspore import nn
    from mindspore.dataset import MnistDataset, transforms, vision

    def batches(usage: str) -> Any:
        steps = [vision.Rescale(1 / 255, 0), vision.Normalize([0.1307], [0.3081]), vision.HWC2CHW()]
        return MnistDataset(folder, usage).map(steps, "image").map(transforms.TypeCast(ms.int32), "label").batch(64)

    train, test = batches("train"), batches("test")
    network = nn.SequentialCell(
        nn.Flatten(), nn.Dense(784, 512), nn.ReLU(), nn.Dense(512, 512), nn.ReLU(), nn.Dense(512, 10)
    )
    loss, sgd = nn.CrossEntropyLoss(), nn.SGD(network.trainable_params(), 0.01)
    loss_and_gradients = ms.value_and_grad(lambda x, y: loss(network(x), y), None, sgd.parameters)
    for _ in range(epochs):
        network.set_train(True)
        for x, y in train.create_tuple_iterator():
            sgd(loss_and_gradients(x, y)[1])
        network.set_train(False)
        hits = [hit for x, y in test.create_tuple_iterator() for hit in (network(x).argmax(1) == y).asnumpy()]
    return {"seconds": time.perf_counter() - start, "accuracy": float(sum(hits) / len(hits)), "epochs": epochs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=QUICK_START_EPOCHS, help="epochs of the quick start (default: 3)")
    parser.add_argument("--small", action="store_true", help="use 5,000 digits, only to see that the benchmark runs")
    options = parser.parse_args()
    if options.epochs < 1:
        parser.error("--epochs must be at least 1")
    os.environ["COURSE_SCALE"] = "small" if options.small else "full"
    folder = data.digits_folder()  # unpacked here, so that neither side pays for it

    def report(name: str, result: dict[str, float]) -> dict[str, float]:
        line = "{name:12} epochs: {epochs}  time: {seconds:6.1f} s  test accuracy: {accuracy:.2%}"
        print(line.format(name=name, **result), flush=True)
        return result

    ours = report("Lesson 04", harness.measure(lesson))
    theirs = report("Quick start", harness.measure(quick_start, str(folder), options.epochs))
    share = ours["seconds"] / theirs["seconds"]
    print(f"Lesson 04 takes {share:.2f} of the time.")
    if options.small or options.epochs != QUICK_START_EPOCHS:
        print("The target is not judged: it is set for all of MNIST and three epochs of the quick start.")
    elif ours["accuracy"] < TARGET_ACCURACY or share >= TARGET_SHARE:
        raise SystemExit(f"Missed the target: at least {TARGET_ACCURACY:.1%} in under {TARGET_SHARE} of the time.")


if __name__ == "__main__":
    harness.run(main)
