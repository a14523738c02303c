"""The error that the commands show without a traceback."""


class CourseError(Exception):
    """Something that the user can put right. The message says what and how."""
