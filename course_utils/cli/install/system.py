"""What the frameworks' wheels ask of the operating system, and the fix for each error that it causes."""

from __future__ import annotations

import platform
import sysconfig

from course_utils.errors import CourseError
from course_utils.messages import N_, _

OLDEST_MACOS = (14, 5)  # as Paddle's libraries declare
OLDEST_GLIBC = (2, 28)
FIXES = {
    "libz.1.dylib": N_("MindSpore needs a libz that macOS keeps elsewhere. Install with conda: see docs/install.md."),
    "libgomp.so": N_("This system lacks OpenMP. As root, run `apt-get install libgomp1`."),
    "GLIBC_": N_("This system's glibc is too old. Use Ubuntu 20.04, Debian 10 or newer."),
    "DLL load failed": N_("Install Microsoft's Visual C++ Redistributable for x64."),  # not a message: the key
}


def _is_older(version: str, oldest: tuple[int, int]) -> bool:
    return tuple(int(part) for part in version.split(".")[:2]) < oldest


def check_system(has_own_mindspore: bool) -> str:
    """The system's name, if the wheels can run on it. A hosted image has matched its own MindSpore to itself."""
    if platform.system() == "Darwin":
        version = platform.mac_ver()[0]
        if platform.machine() != "arm64":
            raise CourseError("On a Mac the course needs an Apple processor, and a Python built for arm64.")
        if _is_older(version, OLDEST_MACOS):
            raise CourseError("macOS {version}. Paddle needs 14.5 or newer: update macOS.", version=version)
        return f"macOS {version}, arm64"
    if platform.system() == "Windows":
        if sysconfig.get_platform() != "win-amd64":
            raise CourseError("On Windows the course needs a 64-bit Python for x86-64. Install that one.")
        return f"{platform.system()} {platform.release()}, {platform.machine()}"
    library, version = platform.libc_ver()
    found = f"{platform.system()}, {platform.machine()}, {library} {version}".rstrip(", ")
    if not has_own_mindspore and (library != "glibc" or _is_older(version, OLDEST_GLIBC)):
        raise CourseError("{found}. The frameworks need glibc 2.28. Use Ubuntu 20.04, Debian 10 or newer.", found=found)
    return found


def fix_for(error: str) -> str:
    """What to do about a library's error."""
    known = [fix for sign, fix in FIXES.items() if sign in error]
    return _(known[0]) if known else _("Make the environment anew. docs/install.md lists the usual errors.")
