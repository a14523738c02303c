"""Calling an answer on some inputs. This is all that runs beside a student's code: it knows no solution."""

from __future__ import annotations

import _thread
import re
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from course_utils import runtime
from course_utils.exercises.values import plain

PATIENCE = 4  # limits count processor time, so that a busy machine fails nobody; waiting may last this much longer
# The error of a Python function in the pipeline comes first, if there is one, and then the pipeline's own.
PIPELINE_REASON = re.compile(r"^\w+Error: (?!Traceback).+|(?<=^\[ERROR\] ).+", re.MULTILINE)  # not a message


class TookTooLong(Exception):
    """Code ran past its time limit."""


@dataclass(frozen=True)
class Raised:
    """The outcome of a call that gave no result."""

    kind: str
    message: str = ""

    @classmethod
    def of(cls, error: BaseException) -> Raised:
        """An exception's name and the start of its text, or the reason that a MindSpore pipeline buries in it."""
        text = str(error).strip()
        reason = PIPELINE_REASON.search(text) if "Dataset Pipeline Error Message" in text else None  # not a message
        return cls(type(error).__name__, (reason[0] if reason else text)[:300])


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Interrupt the block as Ctrl-C would, which works on every system, and raise `TookTooLong`."""
    done, expired = threading.Event(), threading.Event()
    used, began = time.process_time(), time.monotonic()

    def watch() -> None:
        while not done.wait(0.1):
            if time.process_time() - used > seconds or time.monotonic() - began > PATIENCE * seconds:
                expired.set()
                _thread.interrupt_main()

    if threading.current_thread() is not threading.main_thread():  # only the main one can be interrupted
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C
    threading.Thread(target=watch, daemon=True).start()
    try:
        try:
            yield
        finally:
            done.set()
    except KeyboardInterrupt:
        if not expired.is_set():
            raise
        raise TookTooLong from None
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL if handler is None else handler)


def load_frameworks(names: Sequence[str]) -> None:
    """Load frameworks in the order that works, and leave the learner's seeds alone."""
    if "mindspore" in names:
        runtime.load_mindspore()
    if "paddle" in names:
        runtime.load_paddle()


def define(code: str, name: str) -> Any:
    """Run `code`, and return what it calls `name`."""
    namespace: dict[str, Any] = {"__name__": "__main__"}
    exec(compile(code, f"<{name}>", "exec", dont_inherit=True), namespace)
    return namespace[name]


def outcomes(answer: Callable[..., Any], call: str, cases: Sequence[Any], seconds: float) -> list[Any]:
    """For each case, a plain result or `Raised`. The list ends early at a call that runs out of time."""
    function = partial(define(call, "call"), answer) if call else answer
    results: list[Any] = []
    for case in cases:
        try:
            with time_limit(seconds):
                result = plain(function(*plain(case)))
        except TookTooLong as error:
            return [*results, Raised.of(error)]
        except (Exception, SystemExit) as error:
            result = Raised.of(error)
        results.append(result)
    return results
