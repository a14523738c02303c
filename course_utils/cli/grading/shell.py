"""A student's cells, run again in IPython. Whatever they give to `check` or `quiz` is their answer.

This runs beside the student's code, so it only reports what happened, and the grader judges that.
"""

from __future__ import annotations

import ast
import importlib
import itertools
import math
import re
import symtable
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from course_utils.exercises.calling import Raised, TookTooLong, outcomes, time_limit
from course_utils.exercises.values import decode, encode

MISSING = ("NameError", "ImportError", "ModuleNotFoundError")  # errors that another cell may cure
DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)


@cache
def notebook_shell() -> Any:
    """IPython, without history or a pager. It leaves nothing on disk."""
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    config = Config(HistoryManager={"enabled": False}, InteractiveShell={"display_page": True})
    with tempfile.TemporaryDirectory() as folder:
        shell = InteractiveShell.instance(config=config, ipython_dir=folder)
    # These take seconds, and change no answer. `!pip install` and `%pip` both go through `system`.
    shell.system = lambda command: None
    shell.register_magic_function(lambda line, cell=None: None, "line_cell", "timeit")
    shell.transform_cell("0")  # the first one is slow, and should not be repeated in every fork
    return shell


def _names(table: symtable.SymbolTable) -> tuple[set[str], set[str]]:
    """The global names that some code sets, and those that it reads."""
    symbols, at_top = table.get_symbols(), table.get_type() == "module"
    sets = {one.get_name() for one in symbols if at_top and (one.is_assigned() or one.is_imported())}
    reads = {one.get_name() for one in symbols if one.is_referenced() and (at_top or one.is_global())}
    return sets, reads.union(*(_names(child)[1] for child in table.get_children()))


@dataclass(frozen=True, eq=False)
class Statement:
    """A top-level statement. `cell` counts up through the notebook, and `file` is where Python finds its source."""

    node: ast.stmt
    cell: int
    file: str
    sets: set[str]
    reads: set[str]


class Session:
    """One job: the cells of one student, for one exercise or question."""

    def __init__(self, job: dict[str, Any], report: Callable[[dict[str, Any]], None]) -> None:
        self.job, self.report = job, report
        self.name = job["key"].partition(".")[2]
        self.is_question = job["cases"] is None
        self.shell = notebook_shell()
        self.namespace = self.shell.user_ns
        self.numbers = itertools.count(1)
        self.lenders: list[Statement] = []  # the statements that have not run
        self.given: list[Any] = []  # to `check`, and still to be tried
        self.tried: list[Any] = []
        self.defined: dict[int, Any] = {}  # what each cell left under the exercise's own name

    def check(self, key: str, answer: Any) -> None:
        """What the cells get for `check`."""
        if key == self.job["key"]:
            self.given.append(answer)

    def quiz(self, key: str, choice: Any) -> None:
        """What the cells get for `quiz`."""
        self.check(key, choice)

    def _statements(self, source: str) -> Iterator[Statement]:
        number, code = next(self.numbers), self.shell.transform_cell(source)
        file = self.shell.compile.cache(code, number)  # `jit` reads a function's source
        for node in ast.parse(code).body:
            sets: set[str] = set()
            reads: set[str] = set()
            with suppress(SyntaxError):  # it is reported when the statement runs
                sets, reads = _names(symtable.symtable(ast.unparse(node), file, "exec"))
            yield Statement(node, number, file, sets, reads)

    def _execute(self, statement: Statement) -> Raised | None:
        """Run a statement. Its error stops nothing else: it may have wanted a file, a model or the network."""
        for name in sorted(statement.reads):
            if name not in self.namespace:
                self._borrow(name, statement.cell)
        try:
            code = self.shell.compile(ast.Module([statement.node], []), statement.file, "exec")
            with time_limit(2 * self.job["seconds"]):
                exec(code, self.namespace)
        except (Exception, SystemExit) as error:
            raised = Raised.of(error)
            return self._execute(statement) if self._borrow_after(raised, statement.cell) else raised
        return None

    def _borrow_after(self, outcome: Any, reader: float) -> bool:
        """Borrow the name that an error asks for, if any. Code inside a magic is mere text until it runs."""
        wanted = re.match(r"name '(\w+)'", outcome.message) if isinstance(outcome, Raised) else None
        return bool(wanted and outcome.kind == "NameError" and self._borrow(wanted[1], reader))

    def _borrow(self, name: str, reader: float) -> bool:
        """Run just enough of the lending cells to give `name` a value. The rest of them may train for minutes."""
        setters = [one for one in self.lenders if name in one.sets]
        if not setters:
            return False
        last = ([one for one in setters if one.cell <= reader] or setters)[-1]
        wanted = [last]
        if not isinstance(last.node, DEFINITIONS):  # a value may be filled in by further statements
            wanted = [one for one in self.lenders if one.cell == last.cell and name in one.sets | one.reads]
        self.lenders = [one for one in self.lenders if one not in wanted]
        students = dict(self.namespace)
        for statement in wanted:
            self._execute(statement)
        self.namespace.update(students)
        return True

    def _try(self, cell: int, answer: Any) -> None:
        if self.is_question:
            results = [None if answer is None else str(answer)]
        else:
            cases = [decode(case) for case in self.job["cases"]]
            results = outcomes(answer, self.job["call"], cases, self.job["seconds"])
            if any(self._borrow_after(result, math.inf) for result in results):
                return self._try(cell, answer)
        self.tried.append(answer)
        entries = [{"raised": [r.kind, r.message]} if isinstance(r, Raised) else {"value": encode(r)} for r in results]
        self.report({"cell": cell, "outcomes": entries})

    def _run_cell(self, cell: int) -> bool:
        """Run a cell, and say whether running it again, after the others, could give another answer."""
        self.report({"cell": cell})  # if Python dies, the grader knows where
        importlib.invalidate_caches()  # the cell before may have written a module
        errors: list[Raised | None] = []
        tried = len(self.tried)
        try:
            statements = list(self._statements(self.job["cells"][cell]))
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            statements, errors = [], [Raised.of(error)]
        for statement in statements:
            before = self.namespace.get(self.name)
            errors.append(self._execute(statement))
            value = self.namespace.get(self.name)
            is_borrowed = before is None and self.name in statement.reads - statement.sets
            is_answer = isinstance(value, str) if self.is_question else callable(value)
            if is_answer and value is not before and not is_borrowed:
                self.defined[cell] = value
            while self.given:
                self._try(cell, self.given.pop(0))
        for raised in filter(None, errors):
            self.report({"cell": cell, "error": [raised.kind, raised.message]})
        kinds = {raised.kind for raised in errors if raised}
        has_checked = len(self.tried) > tried and not self.is_question
        return TookTooLong.__name__ not in kinds and (has_checked or not kinds.isdisjoint(MISSING))

    def _prepare(self) -> None:
        for path, content in self.job["modules"]:
            with suppress(OSError, ValueError):
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                Path(path).write_bytes(content.encode("latin-1"))
        checkers = {"check": self.check, "quiz": self.quiz}
        vars(sys.modules["course_utils.exercises"]).update(checkers)
        self.namespace.update(checkers)
        for source in self.job["lenders"]:
            with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
                self.lenders += self._statements(source)
        for statement in self.lenders:
            if isinstance(statement.node, ast.ImportFrom) and statement.node.names[0].name == "*":
                self._execute(statement)  # nobody can say which names it sets

    def run(self) -> None:
        """Run the cells, and report each answer's outcomes as soon as they are known."""
        self._prepare()
        unsettled = [cell for cell in range(len(self.job["cells"])) if self._run_cell(cell)]
        if self.job["twice"]:  # as a student does, after mending a helper further down
            for cell in unsettled:
                self._run_cell(cell)
        for cell, answer in self.defined.items():  # a handout has no `check`, and a student may not have called it
            if self.is_question or not any(answer is other for other in self.tried):
                self.report({"cell": cell})
                self.namespace[self.name] = answer
                self._try(cell, answer)
        self.report({"done": True})
