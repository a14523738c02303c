"""What the benchmarks share: each side runs in a fresh process, and the result is a ratio with the CPU's name."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from course_utils import runtime

TUNING = ("OMP_NUM_THREADS", "MKL_DEBUG_CPU_TYPE", "FLAGS_use_stride_kernel")
Side = Callable[..., Any]


def measure(side: Side, *arguments: Any, python: str = sys.executable) -> Any:
    """The JSON result of `side(*arguments)`, run in a process that inherits none of the course's tuning."""
    environment = {name: value for name, value in os.environ.items() if name not in TUNING}
    environment["PYTHONPATH"] = str(Path(__file__).parents[1])  # `python` may be another environment's
    command = [python, sys.argv[0], "--side", side.__name__, json.dumps(arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{side.__name__} failed:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout.rpartition("RESULT ")[2].splitlines()[0])


def run(main: Callable[[], None]) -> None:
    """Call this last in a benchmark's file. It runs `main`, or the one side that `measure` asked for."""
    if sys.argv[1:2] == ["--side"]:
        result = getattr(sys.modules["__main__"], sys.argv[2])(*json.loads(sys.argv[3]))
        print("RESULT", json.dumps(result))
    else:
        cpu = runtime.cpu_description()
        print(f"{cpu['model name']} (family {cpu.get('cpu family', '?')}), {runtime.threads()} cores", flush=True)
        main()
