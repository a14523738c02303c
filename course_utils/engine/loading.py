"""A reader's folder as a `Reader` on ONNX Runtime. Its model is made on first use."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from course_utils import runtime
from course_utils.engine.cache import MODEL, SETTINGS, entry_of
from course_utils.engine.session import NotExportable, logits_function, open_session
from course_utils.errors import CourseError
from course_utils.files import check_writable
from course_utils.qa import Reader, Reading, Tokenizer

ROOM = 2**28  # bytes that must be free: BERT-base takes 150 MB in 8 bits


def _prepare(folder: Path) -> None:
    """Exporting needs Paddle. A process that has not loaded it is spared its memory, and can still load MindSpore."""
    on_main_thread = threading.current_thread() is threading.main_thread()  # Paddle records on no other
    if "paddle" in sys.modules and on_main_thread and sys.modules["paddle"].in_dynamic_mode():
        from course_utils.engine.preparing import prepare

        prepare(folder)
        return
    same_path = f"import sys; sys.path[:] = {sys.path!a}"  # not a message
    script = f"{same_path}; from course_utils.engine.preparing import main; main()"  # not a message
    done = subprocess.run([sys.executable, "-c", script, folder], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    if done.returncode:
        if (said := done.stdout.strip().rpartition(b"\n")[2]).startswith(b'"'):
            raise CourseError(json.loads(said))
        raise CourseError(
            "Preparing the reader stopped with code {code}. Free some memory and try again, or use the engine paddle.",
            code=done.returncode,
        )


def _open(entry: Path) -> Reader:
    settings = json.loads((entry / SETTINGS).read_bytes())
    if "operator" in settings:  # noted, so that the export is not tried again each time
        raise NotExportable(settings["operator"])
    tokenizer = Tokenizer(settings["vocabulary"], settings["lower_case"])
    logits = logits_function(open_session(entry / MODEL), tokenizer.pad_id)
    return Reader(logits, tokenizer, Reading(**settings["reading"]), batch_size=8 * runtime.threads())


def make_reader(folder: Path) -> Reader:
    """The reader in a folder of any kind, on ONNX Runtime."""
    entry = entry_of(folder)
    if entry.is_dir():  # it only gets its name once it is complete
        try:
            return _open(entry)
        except (ImportError, NotExportable):
            raise
        except Exception:  # damaged, as by a power cut. ONNX Runtime has no family of errors
            shutil.rmtree(entry, ignore_errors=True)
    check_writable(entry.parent, ROOM)
    _prepare(folder)
    return _open(entry)
