"""The extra memory that writing a MindRecord file takes: `write_records` against one list of all the rows."""

from __future__ import annotations

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Iterator

import harness
import numpy as np
import psutil

SEQUENCES = ("token_ids", "sentence_ids", "position_ids", "mask")
FIELDS = (*SEQUENCES, "label", "record_id")
BATCH = 50


def batches(rows: int, width: int) -> Iterator[dict[str, np.ndarray]]:
    """A classification reader's int64 batches, made one at a time."""
    rng = np.random.default_rng(0)
    for first in range(0, rows, BATCH):
        size = min(BATCH, rows - first)
        yield {name: rng.integers(21128, size=(size, width if name in SEQUENCES else 1)) for name in FIELDS}


def write(streaming: bool, rows: int, width: int) -> dict[str, float]:
    """How far the process's peak rises above its size before writing, in MiB."""
    if streaming:
        from course_utils.with_mindspore import write_records
    from mindspore.dataset import MindDataset
    from mindspore.mindrecord import FileWriter

    schema = {name: {"type": "int32", "shape": [-1]} for name in FIELDS}
    with tempfile.TemporaryDirectory() as folder:
        file, before, began = f"{folder}/train.mindrecord", psutil.Process().memory_info().rss, time.perf_counter()
        if streaming:
            write_records(file, batches(rows, width), schema)
        else:
            samples = (sample for batch in batches(rows, width) for sample in zip(*batch.values()))
            writer = FileWriter(file)
            writer.add_schema(schema)
            writer.write_raw_data([{n: value.astype(np.int32) for n, value in zip(FIELDS, s)} for s in samples])
            writer.commit()
        seconds = time.perf_counter() - began
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        assert MindDataset(file, num_parallel_workers=1).get_dataset_size() == rows
    return {"extra": (peak - before) / 2**20, "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--width", type=int, default=128)
    options = parser.parse_args()
    print(f"{options.rows:,} rows of {options.width} tokens, {len(FIELDS)} fields")
    listed, streamed = (harness.measure(write, streaming, options.rows, options.width) for streaming in (False, True))
    for name, side in (("one list", listed), ("write_records", streamed)):
        print(f"{name:14}{side['extra']:6.0f} MiB more{side['seconds']:7.1f} s")
    print(f"write_records takes {streamed['extra'] / listed['extra']:.2f} of the extra memory")


if __name__ == "__main__":
    harness.run(main)
