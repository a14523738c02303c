"""The error that the commands show without a traceback."""

from course_utils.messages import _


class CourseError(Exception):
    """Something that the user can put right. The message says what and how, and is translated as by `_`."""

    def __init__(self, message: str, /, **fields: object) -> None:
        super().__init__(_(message, **fields))


class DiskError(CourseError):
    """A place that is full or refuses writing. Trying another source or setting won't help."""
