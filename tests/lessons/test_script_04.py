"""Lesson 04's closing script, on its own."""

import re
import struct

import numpy as np


def write_stripes(folder, part, count):
    """MNIST's two files for images whose label is the place of a bright stripe."""
    labels = (np.arange(count) % 10).astype(np.uint8)
    images = np.zeros((count, 28, 28), np.uint8)
    images[np.arange(count), 2 * labels] = 255
    (folder / f"{part}-images-idx3-ubyte").write_bytes(struct.pack(">4I", 0x803, count, 28, 28) + images.tobytes())
    (folder / f"{part}-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, count) + labels.tobytes())


def test_it_learns_in_every_epoch_and_saves_the_weights(run_script, tmp_path):
    folder, checkpoint = tmp_path / "mnist", tmp_path / "stripes.ckpt"
    folder.mkdir()
    write_stripes(folder, "train", 1024)
    write_stripes(folder, "t10k", 30)

    printed = run_script("04", MNIST_FOLDER=folder, CHECKPOINT=checkpoint, EPOCHS=3)

    losses = [float(loss) for loss in re.findall(r"mean loss ([\d.]+)", printed)]
    assert len(losses) == 3 and losses[0] > losses[1] > losses[2]
    assert "test accuracy 100.00%" in printed
    assert checkpoint.stat().st_size > 784 * 512 * 4
