"""Each command from a cold start, on a usual input and on a far larger one: seconds and peak memory (Linux)."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import run

from course_utils import data, weights
from course_utils.engine.cache import entry_of


def timed(name: str, *arguments: str) -> None:
    began = time.perf_counter()
    command = [sys.executable, "-m", "course_utils.cli", *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"course {' '.join(arguments)} failed")
    print(f"{name}: {time.perf_counter() - began:.2f} s, {usage.ru_maxrss / 2**20:.2f} GB", flush=True)


def main() -> None:
    examples = data.load_examples("cmrc2018:train")
    book = "\n".join(dict.fromkeys(example.context for example in examples))
    with tempfile.TemporaryDirectory() as scratch:
        timed("--help", "--help")
        timed("progress", "progress", "--workspace", scratch)
        timed("solution", "solution", "09")
        timed("setup, with nothing missing", "setup")
        timed("doctor", "doctor")
        file = Path(scratch, "text.txt")
        file.write_text(book[:1_000], encoding="utf-8")
        shutil.rmtree(entry_of(weights.shipped_reader_folder()), ignore_errors=True)
        timed("ask, for the first time", "ask", str(file), examples[0].question)
        for size in (1_000, 1_000_000, 5_000_000):
            file.write_text((book * 5)[:size], encoding="utf-8")
            timed(f"ask, {size:,} characters", "ask", str(file), examples[0].question)
        for count in ("8", "80"):
            timed(f"evaluate, {count} questions", "evaluate", "cmrc2018:trial", "--limit", count)
            out = str(Path(scratch, count))
            timed(f"train, {count} questions", "train", "cmrc2018:train", "--limit", count, "--epochs=1", "--out", out)


run(main)
