"""The result of comparing two models: rows of differences, as a table, a plot or JSON. It needs no framework."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from course_utils import display
from course_utils.messages import N_, _

TOLERANCE = 1e-5  # for one layer in float32, as a share of its largest value
PILED_UP = 10  # how much more is allowed where the rounding of many layers adds up
MASKED = -9e3  # a mask adds -1e4, or far less
SMALLEST_SCALE = 0.1  # small outputs often come from large terms that cancel
# These are stored in English, and translated where they are shown.
LARGE_VALUES, TRAIN_MODE, EVAL_MODE = N_("large values"), N_("train mode"), N_("eval mode")
STAGES = (
    *(N_("layer"), N_("output"), LARGE_VALUES, TRAIN_MODE, EVAL_MODE),
    *(N_("loss"), N_("gradient"), N_("step"), "mindir"),
)
LEARNING_RATE = N_("learning rate")
LOSS_AFTERWARDS = N_("loss afterwards")
WHOLE = "(model)"  # the name of the outermost layer, whose path is empty


@dataclass(frozen=True)
class Check:
    """One comparison. `difference` is the largest absolute one, or None if there were no numbers to compare."""

    stage: str  # one of STAGES
    name: str
    ok: bool
    difference: float | None = None
    limit: float | None = None
    cause: str = ""

    @property
    def shown_name(self) -> str:
        """`name`, in the current language."""
        return self.name.replace(LOSS_AFTERWARDS, _(LOSS_AFTERWARDS)).replace(LEARNING_RATE, _(LEARNING_RATE))

    def __str__(self) -> str:
        place = f"{_(self.stage)} {self.shown_name}"
        if self.difference is not None:
            place += _(
                " (difference {difference:.1e}, limit {limit:.1e})", difference=self.difference, limit=self.limit
            )
        return _("{place}. {cause}", place=place, cause=self.cause).strip()


def largest(array: np.ndarray) -> float:
    """The largest absolute value; infinite if there is a NaN."""
    value = max(float(array.max(initial=0)), -float(array.min(initial=0)))  # quicker than making `abs(array)`
    return math.inf if math.isnan(value) else value


def _unmasked(expected: np.ndarray) -> np.ndarray | None:
    """Which values are not masked, if the others lie so far below them that they would hide any difference."""
    if expected.dtype.kind != "f" or not expected.min(initial=0) < MASKED:
        return None
    kept = expected > MASKED
    return kept if kept.sum() >= 4 and 100 * largest(expected[kept]) < -expected[~kept].max() else None


def measure(stage: str, name: str, expected: np.ndarray, actual: np.ndarray, tolerance: float) -> Check:
    """Compare two arrays. Rounding grows with the values, so the limit is `tolerance` times the largest expected."""
    if expected.shape != actual.shape:
        cause = _("The shape is {actual}, and should be {expected}.", actual=actual.shape, expected=expected.shape)
        return Check(stage, name, False, cause=cause)
    if expected.dtype.kind != "f":
        difference = largest(expected.astype(np.float64) - actual)
        return Check(stage, name, difference == 0, difference, 0.0)
    scale = largest(expected)
    if scale == math.inf:  # a mask's -inf sets no scale, and counts as equal where both sides have it
        scale, unequal = largest(expected[np.isfinite(expected)]), expected != actual
        expected, actual = expected[unequal], actual[unequal]
    difference, scale = largest(expected - actual), max(scale, SMALLEST_SCALE)
    if difference <= tolerance * scale and (kept := _unmasked(expected)) is not None:
        return measure(stage, name, expected[kept], actual[kept], tolerance)  # masked scores set no limit for the rest
    return Check(stage, name, difference <= tolerance * scale, difference, tolerance * scale)


def worst(checks: list[Check]) -> Check:
    """The check that is furthest over, or closest to, its limit."""
    return max(checks, key=lambda check: (not check.ok, (check.difference or 0) / (check.limit or 1)))


@dataclass(frozen=True, repr=False)
class Report:
    """Checks in the order in which they ran. In a notebook it shows its verdict and the rows that matter most."""

    checks: tuple[Check, ...]

    @property
    def failures(self) -> list[Check]:
        """Every check that failed."""
        return [check for check in self.checks if not check.ok]

    @property
    def first_failure(self) -> Check | None:
        """Where to look first."""
        return next(iter(self.failures), None)

    @property
    def passed(self) -> bool:
        """Whether the two models agree in every check."""
        return not self.failures

    def __bool__(self) -> bool:
        return self.passed

    def stage(self, name: str) -> list[Check]:
        """The checks of one stage."""
        return [check for check in self.checks if check.stage == name]

    def verdict(self) -> str:
        """One line: the same, or where they first differ and why."""
        if self.passed:
            # A loss may run into the millions, and its rounding would look like a fault.
            measured = [check for check in self.checks if check.stage not in (LARGE_VALUES, "loss")]
            most = max((check.difference or 0 for check in measured), default=0)
            return _(
                "The models agree in all {count} checks. The largest difference is {most:.1e}.",
                count=len(self.checks),
                most=most,
            )
        return _(
            "The models differ in {failed} of {count} checks, first at {check}",
            failed=len(self.failures),
            count=len(self.checks),
            check=self.first_failure,
        )

    def table(self, everything: bool = False) -> display.Shown:
        """For each stage its first five failures, or its check closest to the limit; or else `everything`."""
        header = (_("stage"), _("name"), _("difference"), _("limit"), _("result"), _("likely cause"))
        return display.table(header, map(_row, self.checks if everything else self._telling_checks()))

    def _telling_checks(self) -> list[Check]:
        chosen = []
        for name in dict.fromkeys(check.stage for check in self.checks):
            failures = [check for check in self.stage(name) if not check.ok]
            chosen += failures[:5] or [worst(self.stage(name))]
        return chosen

    def plot(self) -> None:
        """Draw each check's difference and limit, in order, and point at the first failure."""
        import matplotlib.pyplot as plt

        floor, ceiling = 1e-10, 1e3
        heights = np.clip([check.difference or floor for check in self.checks], floor, ceiling)
        _figure, axes = plt.subplots(figsize=(9, 3.4), layout="constrained")
        axes.plot([check.limit or np.nan for check in self.checks], "_", color="grey", label=_("limit"))
        for ok, style, colour, label in ((True, ".", "tab:blue", _("agrees")), (False, "x", "tab:red", _("differs"))):
            if at := [index for index, check in enumerate(self.checks) if check.ok == ok]:
                axes.plot(at, heights[at], style, color=colour, label=label)
        if first := self.first_failure:
            point = (self.checks.index(first), heights[self.checks.index(first)])
            arrow = {"arrowstyle": "->"}
            axes.annotate("", point, (0, 28), textcoords="offset points", arrowprops=arrow)  # not a message
            title = _("First difference: {stage} {name}", stage=_(first.stage), name=first.shown_name)
        else:
            title = _("Every check is within its limit")
        axes.set_title(title, parse_math=False)
        stages = " → ".join(dict.fromkeys(_(check.stage) for check in self.checks))
        axes.set_xlabel(_("checks in order: {stages}", stages=stages))
        axes.set_ylabel(_("largest difference\n(0 is drawn at 1e-10)"))
        axes.set_yscale("log")
        axes.margins(y=0.2)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))  # not a message
        plt.show()

    def as_json(self) -> dict[str, Any]:
        """Plain values, for `json.dumps`. JSON has no infinity, so that becomes null."""
        rows = [{key: None if value == math.inf else value for key, value in asdict(c).items()} for c in self.checks]
        return {"passed": self.passed, "checks": rows}

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> Report:
        """The reverse of `as_json`."""
        return cls(tuple(Check(**row) for row in content["checks"]))

    def __repr__(self) -> str:
        return f"{self.verdict()}\n{self.table().text}"

    def _repr_html_(self) -> str:
        return display.table([self.verdict()], []).html + self.table().html


def _short(value: float | None) -> str:
    return "" if value is None else f"{value:.1e}"


def _row(check: Check) -> tuple[str, ...]:
    result = _("ok") if check.ok else _("DIFFERS")
    return _(check.stage), check.shown_name, _short(check.difference), _short(check.limit), result, check.cause
