"""The two sizes at which every lesson runs."""

from __future__ import annotations

import os
from typing import TypeVar

from course_utils.data.registry import CORE_DATASETS, resource
from course_utils.errors import CourseError

T = TypeVar("T")


def scale() -> str:
    """`COURSE_SCALE` if it is set; otherwise "full" once MNIST and CMRC 2018 are downloaded, and "small" till then."""
    asked = os.environ.get("COURSE_SCALE", "").lower()
    if asked not in ("", "small", "full"):
        raise CourseError("COURSE_SCALE is {asked!r}. Set it to small or full.", asked=asked)
    return asked or ("full" if all(resource(name).is_cached() for name in CORE_DATASETS) else "small")


def pick(*, small: T, full: T) -> T:
    """The value for the current scale."""
    return small if scale() == "small" else full
