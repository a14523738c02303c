"""The error that the commands show without a traceback."""


class CourseError(Exception):
    """Something that the user can put right. The message says what and how."""


class DiskError(CourseError):
    """A place that is full or refuses writing. Trying another source or setting won't help."""
