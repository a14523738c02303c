"""The wheel carries everything, and uv, pip and conda get the same versions."""

import sys
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from course_utils import __version__
from course_utils.cli.install.steps import PADDLENLP

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
SETUPTOOLS = PROJECT["tool"]["setuptools"]
PINS = (ROOT / "requirements.txt").read_text(encoding="utf-8")


def test_every_package_is_listed():
    found = {".".join(file.parent.relative_to(ROOT).parts) for file in (ROOT / "course_utils").rglob("*.py")}
    assert found | set(SETUPTOOLS["package-dir"]) == set(SETUPTOOLS["packages"])


def test_every_lesson_data_file_template_and_page_is_in_the_wheel():
    carried = set()
    for package, patterns in SETUPTOOLS["package-data"].items():
        folder = ROOT / SETUPTOOLS["package-dir"].get(package, package.replace(".", "/"))
        carried |= {file for pattern in patterns for file in folder.glob(pattern)}
    needed = [
        file
        for pattern in ("course_utils/**/*", "data/**/*", "notebooks/**/*.ipynb", "notebooks/**/*.svg", "docs/**/*.md")
        for file in ROOT.glob(pattern)
        if file.is_file() and file.suffix not in (".py", ".pyc") and "/." not in file.relative_to(ROOT).as_posix()
    ]
    needed = [file for file in needed if file.parent != ROOT / "data" / "training"]  # only to train the reader again
    needed += ROOT.glob("notebooks/exercises/*.py")
    assert needed and [file for file in needed if file not in carried] == []


def test_every_requirement_is_pinned_to_a_version_that_meets_it():
    pins = [Requirement(line) for line in PINS.splitlines() if not line.startswith("#")]
    for wanted in map(Requirement, [*PROJECT["project"]["dependencies"], *PROJECT["dependency-groups"]["test"]]):
        versions = [str(pin.specifier)[2:] for pin in pins if pin.name == canonicalize_name(wanted.name)]
        assert versions and all(wanted.specifier.contains(version, True) for version in versions), wanted


def test_the_pins_name_no_host_and_leave_paddlenlp_to_setup():
    assert "://" not in PINS and "paddlenlp=" not in PINS
    assert PROJECT["dependency-groups"]["paddlenlp"] == [PADDLENLP]
    assert PROJECT["project"]["version"] == __version__
