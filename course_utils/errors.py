"""The errors that the commands show without a traceback."""

import errno

from course_utils.messages import N_, _

REASONS = {
    errno.ENOENT: N_("No such file or directory"),
    errno.EACCES: N_("Permission denied, or the file is open in another program"),
    errno.EPERM: N_("Operation not permitted"),
    errno.EEXIST: N_("File exists"),
    errno.EISDIR: N_("Is a directory"),
    errno.ENOTDIR: N_("Not a directory"),
    errno.ENOTEMPTY: N_("Directory not empty"),
    errno.ENOSPC: N_("No space left on device"),
    errno.EROFS: N_("Read-only file system"),
    errno.ENAMETOOLONG: N_("File name too long"),
    errno.EINVAL: N_("Invalid argument"),
}


class CourseError(Exception):
    """Something that the user can put right. The message says what and how, and is translated as by `_`."""

    def __init__(self, message: str, /, **fields: object) -> None:
        super().__init__(_(message, **fields))


class DiskError(CourseError):
    """A place that is full or refuses writing. Trying another source or setting won't help."""


def explain(error: BaseException) -> str:
    """An error's message, with the system's common reasons translated."""
    if not isinstance(error, OSError) or error.errno not in REASONS:
        return str(error)
    reason = _(REASONS[error.errno])
    files = [str(file) for file in (error.filename, error.filename2) if file]
    return _("{reason}: {file}", reason=reason, file=" → ".join(files)) if files else reason
