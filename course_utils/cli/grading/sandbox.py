"""The bubblewrap command that shows students' code the system and Python, read-only, and nothing else."""

from __future__ import annotations

import shutil
import site
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import course_utils
from course_utils.errors import CourseError
from course_utils.files import bundled
from course_utils.messages import _

SCRATCH = "/scratch"
PACKAGE = Path(course_utils.__file__).absolute().parent
SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives", "/sys/devices/system/cpu")
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
HARMLESS = ("calling.py", "values.py")  # of `exercises`, the two files that hold neither solutions nor scoring


def _python_folders() -> Iterator[Path]:
    prefixes, program = {Path(sys.prefix), Path(sys.base_prefix)}, Path(sys.executable)
    while program.is_symlink():
        program = program.parent / program.readlink()
        prefixes.add(program.parent.parent)
    # Not the whole prefix, which may be the teacher's home or project.
    yield from (prefix / part for prefix in prefixes for part in ("bin", "lib", "lib64", "pyvenv.cfg"))
    yield from site_folders()


def site_folders() -> list[Path]:
    """The folders of installed packages that this process uses."""
    return [Path(folder) for folder in (*site.getsitepackages(), site.getusersitepackages()) if folder in sys.path]


def _mounts(private: Iterable[Path]) -> list[str]:
    wanted = {*map(Path, SYSTEM), *_python_folders(), PACKAGE, bundled("data").absolute()}
    visible = {path for path in wanted if path.exists()}
    copies = {PACKAGE, *(folder / PACKAGE.name for folder in site_folders())}
    # The scoring, the hints and, in an installed package, the sheets with their solutions.
    telling = ("exercises", "locale", "bundled/notebooks")
    secrets = {Path.home(), *private, *(copy / part for copy in copies for part in telling)}
    hidden = {
        root / secret.resolve().relative_to(root.resolve())
        for secret in secrets
        for root in visible
        if secret.is_dir() and root.resolve() in secret.resolve().parents
    }
    visible |= {PACKAGE / "exercises" / name for name in HARMLESS}
    arguments = []
    for path in sorted(visible | hidden, key=lambda path: path.parts):  # a folder before what is inside it
        if path in hidden:
            arguments += ["--tmpfs", str(path)]
        elif next((above for above in path.parents if above in visible | hidden), None) not in visible:
            arguments += ["--ro-bind", str(path), str(path)]
    arguments += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/dev/shm", "--tmpfs", SCRATCH, "--chdir", SCRATCH]
    return arguments + [word for path in (*hidden, "/dev", "/") for word in ("--remount-ro", str(path))]


def _refusal(fix: str) -> CourseError:
    risk = _("Students' code needs a sandbox. If you trust every submission with your files, add --no-sandbox.")
    return CourseError(f"{fix}\n{risk}")


def _bubblewrap() -> str:
    if sys.platform == "win32":
        raise _refusal(_("On Windows, grade in WSL 2: run `wsl --install`, and install the course there."))
    if sys.platform != "linux":
        raise _refusal(_("On this system, grade in a Linux virtual machine."))
    program = shutil.which("bwrap")
    if program is None:
        raise _refusal(_("To grade, install bubblewrap: `sudo apt install bubblewrap`."))
    return program


def sandbox_command(private: Iterable[Path]) -> list[str]:
    """The words to put before a command, once they are seen to work here. No folder in `private` can be read."""
    program = _bubblewrap()
    command = [program, "--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL"]
    command += ["--as-pid-1", "--die-with-parent", "--new-session", "--hostname", "sandbox", *_mounts(private)]
    if b"--disable-userns" in subprocess.run([program, "--help"], capture_output=True).stdout:
        command.append("--disable-userns")
    probe = subprocess.run([*command, sys.executable, "-S", "-c", ""], capture_output=True, env={})
    if probe.returncode == 0:
        return command
    if APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1":
        fix = _(
            "AppArmor blocks bubblewrap, as on Ubuntu 24.04. To grade, lift that for all programs until the next "
            "reboot: `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`."
        )
    else:
        fix = _("bubblewrap is blocked. Grade outside the container, or have user namespaces allowed.")
    last_words = " ".join(probe.stderr.decode(errors="replace").split())[:200]
    raise _refusal(f"{fix}\n{last_words}")
