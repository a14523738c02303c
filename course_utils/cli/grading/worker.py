"""The process that runs students' code. It is given code and inputs, and never a solution or an expected result.

Loading a framework takes seconds and a fork takes milliseconds, so on Linux one server loads what the lesson needs and
forks for each answer. Only the fork reads the answer, so no student's work stays in the memory that the next inherits.
"""

from __future__ import annotations

import ctypes
import gc
import json
import os
import shutil
import signal
import socket
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

from course_utils.cli.grading.shell import Session, notebook_shell
from course_utils.exercises.calling import load_frameworks

FINISHED, TIME, MEMORY, PROCESSES = "finished", "time", "memory", "processes"
MAX_FILE_BYTES, MAX_PROCESSES, MAX_THREADS = 32 * 2**20, 32, 1024
CPU_FACTOR, WALL_FACTOR = 6, 12  # a whole answer's limits, as multiples of the time for one call


def answer(job: dict[str, Any], result_file: IO[bytes]) -> None:
    """Run one job, and write a line of JSON for each thing that happens."""

    def report(event: dict[str, Any]) -> None:
        result_file.write(json.dumps(event).encode() + b"\n")
        result_file.flush()

    Session(job, report).run()


def supervise(
    is_running: Callable[[], bool], family: Callable[[], list[Any]], seconds: float, room: Callable[[], int], base: int
) -> str:
    """Wait until a job ends or passes a limit, and say which. Each process may have `base` bytes for nothing."""
    deadline, used_before = time.monotonic() + WALL_FACTOR * seconds, None
    while is_running():
        with suppress(psutil.Error):
            processes = family()
            if len(processes) > MAX_PROCESSES:
                return PROCESSES
            if sum(max(process.memory_info().rss - base, 0) for process in processes) > room():
                return MEMORY
            used = sum(sum(process.cpu_times()[:4]) for process in processes)
            used_before = used if used_before is None else used_before
            if used - used_before > CPU_FACTOR * seconds:
                return TIME
        if time.monotonic() > deadline:
            return TIME
        time.sleep(0.02)
    return FINISHED


def _become_job(files: Sequence[int], memory: int, isolated: bool) -> None:
    import resource

    os.setsid()
    ctypes.CDLL(None).prctl(4, 1)  # PR_SET_DUMPABLE, since libraries read their own /proc entries
    with open(os.devnull, "r+b") as nothing:
        for stream in range(3):  # this also closes the line to the grader
            os.dup2(nothing.fileno(), stream)
    limits = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_FSIZE: MAX_FILE_BYTES,
        resource.RLIMIT_NOFILE: 256,
        # A backstop for `supervise`. The frameworks reserve gigabytes that they never touch.
        resource.RLIMIT_DATA: psutil.Process().memory_info().data + memory + 4 * 2**30,
        **({resource.RLIMIT_NPROC: MAX_THREADS} if isolated else {}),
    }
    for kind, amount in limits.items():
        with suppress(ValueError):  # the system's own limit is lower still
            resource.setrlimit(kind, (amount, amount))
    answer(json.load(open(files[0], "rb")), open(files[1], "wb"))  # noqa: SIM115


def _clear_up(child: int, folders: Sequence[Path], isolated: bool) -> None:
    """End whatever the job started, and remove whatever it wrote."""
    with suppress(ProcessLookupError):
        os.kill(-1 if isolated else -child, signal.SIGKILL)  # for process 1 of a sandbox, -1 is the rest of it
    with suppress(ChildProcessError):
        while True:
            os.wait()
    for folder in folders:
        for entry in folder.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()


def _state(folders: Sequence[Path]) -> tuple[Any, ...]:
    """What a job could change about the server, to the cost of the next student."""
    modes = [folder.stat().st_mode for folder in folders]
    return Path("/proc/self/limits").read_bytes(), os.nice(0), os.sched_getscheduler(0), os.sched_getaffinity(0), modes


def serve(settings: dict[str, Any]) -> None:
    """Run jobs, which arrive on standard input as a time limit and two open files, until that socket closes."""
    load_frameworks(settings["frameworks"])
    for statement in settings["imports"]:
        with suppress(ImportError):
            exec(statement, {})
    notebook_shell()
    gc.freeze()  # or each fork's first full collection would walk, and so copy, all that is loaded
    isolated, memory, me = settings["isolated"] and os.getpid() == 1, settings["memory"], psutil.Process()
    folders = [Path.cwd(), *([Path("/dev/shm")] if isolated else [])]
    # Process 1 receives no signal for which it has no handler, and nobody may trace a process that can't be dumped.
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP, signal.SIGPIPE, signal.SIGXFSZ}:
        signal.signal(number, signal.SIG_DFL)
    ctypes.CDLL(None).prctl(4, 0)
    line, state, base = socket.socket(fileno=0), _state(folders), me.memory_info().rss

    def room() -> int:
        return memory - (sum(shutil.disk_usage(folder).used for folder in folders) if isolated else 0)

    line.send(b"ready")
    while True:
        message, files, _flags, _address = socket.recv_fds(line, 64, 2)
        if not message:
            return
        if (child := os.fork()) == 0:
            try:
                _become_job(files, memory, isolated)
            finally:
                os._exit(0)
        for file in files:
            os.close(file)

        def is_running(child: int = child) -> bool:
            return os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None

        ending = supervise(is_running, lambda: me.children(recursive=True), float(message), room, base)
        _clear_up(child, folders, isolated)
        if _state(folders) != state:
            return  # the grader counts this as a crash, and starts a new server
        line.send(ending.encode())


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve(json.loads(sys.argv[2]))
    else:
        results = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # what the student prints is not a result
        only_job = json.load(sys.stdin.buffer)
        load_frameworks(only_job["frameworks"])
        notebook_shell()
        results.write(b" ")  # the student's time begins
        results.flush()
        answer(only_job, results)
        os._exit(0)  # without waiting for a thread that the student left running
