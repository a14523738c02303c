"""Whose each file is. A file that could be either of two students' is given to neither."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from course_utils.cli.grading.roster import LONG_NUMBER, Student, by_name, by_number, by_short_number, folded
from course_utils.cli.grading.submissions import File
from course_utils.messages import N_, _
from course_utils.study.lessons import lesson_files

# What a browser, Windows and Jupyter add to the name of a second file.
COPY = re.compile(r"(?:\s*[(（](\d{1,3})[)）]|\s*-\s*(?:副本|Copy)(\d*))+$")  # not a message
NUMBER = re.compile(rf"\d{{{LONG_NUMBER},}}")
# Words that say which homework or version a file is, and not whose.
OCCASION = re.compile(
    r"(?:作业|实验|homework|hw|lesson|v)[ _]?\d{0,2}(?!\d)|第\w{1,3}?[次课周]|补交|(?:修改|最终)版?"
)  # not a message
MAX_MODULE_BYTES = 2 * 2**20  # for all those beside one notebook


@dataclass
class Submission:
    """What one student handed in. `uncounted` tells of work that may be theirs, but that earns them nothing."""

    student: Student
    files: list[File] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    uncounted: list[str] = field(default_factory=list)

    def modules_beside(self, notebook: File) -> list[tuple[str, bytes]]:
        """The modules and data in and below a notebook's folder, by their path from there, if it names any of them."""
        code = "\n".join(cell.source for cell in notebook.notebook.cells) if notebook.notebook else ""
        folder, found, size = notebook.path[:-1], [], 0
        for file in sorted(self.files, key=lambda file: len(file.path)):
            is_wanted = _is_python(file) or file.path[-1] in code
            if file.module is not None and is_wanted and file.path[: len(folder)] == folder:
                size += len(file.module)
                if size <= MAX_MODULE_BYTES:
                    found.append(("/".join(file.path[len(folder) :]), file.module))
        names = {word for path, _content in found for word in re.findall(r"\w+", path.removesuffix(".py"))}
        return found if names.intersection(re.findall(r"\w+", code)) else []


def _is_python(file: File) -> bool:
    return file.module is not None and file.name.lower().endswith(".py")


def _without_suffix(name: str) -> str:
    return re.sub(r"(?:\.(?:ipynb|zip|rar|7z|txt|json|py|pdf|docx?|html))+$", "", name, flags=re.IGNORECASE)


def stem(name: str) -> str:
    """A file's name without its suffix and any mark of a copy."""
    return COPY.sub("", _without_suffix(name)) or name


def copy_number(name: str) -> int:
    """2 for "homework (2).zip", and 0 for the first of that name."""
    mark = COPY.search(_without_suffix(name))
    return int(mark[1] or mark[2] or 1) if mark else 0


def _children(files: Sequence[File], depth: int) -> dict[str, list[File]]:
    children = defaultdict(list)
    for file in files:
        children[file.path[min(depth, len(file.path) - 1)]].append(file)  # a zip's own problem has no deeper part
    return children


@cache
def _is_nameless(name: str) -> bool:
    """Whether a file or folder is called what the course or Jupyter called it, as anyone's might be."""
    lessons = "|".join(file.stem for file in lesson_files().values())
    return bool(re.fullmatch(rf"zh|Untitled\d*|(?:exercises_\d\d[a-z]?|{lessons})(?:\.old\d*)?", stem(name)))


def _looks_like_a_class(files: Sequence[File], depth: int, enough: float) -> bool:
    """Whether a folder holds one lesson under several students' numbers, or under `enough` different names."""
    children = _children([file for file in files if file.notebook and len(file.path) > depth], depth)
    names = defaultdict(set)
    for name, inside in children.items():
        for file in inside:
            if file.notebook and not _is_nameless(name):
                names[file.notebook.stamp].add(re.sub(r"v\d+", "", folded(stem(name))))
    for found in names.values():
        numbered = [name for name in found if NUMBER.search(name)]
        words = {re.sub(r"[\d\W_]", "", name) for name in numbered}
        are_dates = len(words) == 1 and words != {""}  # homework_20240301 and homework_20240308
        if len(found) >= enough or (len({NUMBER.findall(name)[0] for name in numbered}) > 1 and not are_dates):
            return True
    enough = enough if len(children) == 1 else float("inf")
    return any(_looks_like_a_class(inside, depth + 1, enough) for inside in children.values())


def _inner_names(files: Sequence[File], depth: int) -> set[str]:
    return {part for file in files if file.notebook or file.problem for part in file.path[depth:]}


def _named(text: str, roster: Sequence[Student]) -> set[Student]:
    return by_name(text, roster) | by_number(text, roster)


def _entries(
    files: Sequence[File], roster: Sequence[Student], depth: int, enough: float
) -> Iterator[tuple[int, list[File]]]:
    """The files, folders and zips that each belong to one student, with the depth at which each stands."""
    children = _children(files, depth)
    is_alone = sum(any(file.notebook for file in inside) for inside in children.values()) == 1
    enough = enough if is_alone else float("inf")  # beside others, a folder of several names holds one student's drafts
    for name, inside in children.items():
        within = {student.name for text in _inner_names(inside, depth + 1) for student in _named(text, roster)}
        if _named(name, roster):
            is_class = len(within) > 1  # named after whoever collected it
        else:
            is_class = bool(within) or _looks_like_a_class(inside, depth + 1, enough)
        if is_class:
            yield from _entries(inside, roster, depth + 1, enough)
        else:
            yield min(depth, len(inside[0].path) - 1), inside


def _candidates(files: Sequence[File], depth: int, roster: Sequence[Student]) -> set[Student]:
    """Every student to whom the names of an entry, and those inside it, could point."""
    name = files[0].path[depth]
    texts = {name, *_inner_names(files, depth)}
    named = {student for text in texts for student in by_name(text, roster)}
    numbered = {student for text in texts for student in by_number(text, roster)}
    lessons = {file.notebook.stamp for file in files if file.notebook}
    if not numbered and re.split(r"[\W_]", name)[0] not in lessons:  # 03_张三 may be lesson 03, not seat 3
        numbered = by_short_number(stem(name), roster)
    # A number settles which of two namesakes is meant.
    return numbered | {one for one in named if one.name not in {other.name for other in numbered}}


def _doubts(name: str, student: Student) -> list[str]:
    """A number like the student's, and not theirs, may be a slip or a namesake's from another class."""
    others = [number for number in NUMBER.findall(name) if len(number) == len(student.number)]
    if others and not by_number(name, [student]):
        return [_("{file} was matched by name. Its number is not {number}.", file=name, number=student.number)]
    return []


def _person(name: str) -> list[str]:
    """The same words for 2021001_张三_作业2 and 2021001 张三 第三次作业."""
    return re.findall(r"\d+|[^\W\d_]+", OCCASION.sub(" ", folded(name)))


def _own_name(file: File, depth: int, found: dict[Student, Submission]) -> Student:
    """Without a roster, names that differ only as copies do are one student's, unless they lie in different places."""
    if _is_nameless(file.path[depth]):  # a browser numbers different students' downloads as if they were copies
        return Student(_without_suffix("/".join(file.path[: depth + 1])))
    student = Student(stem(file.path[depth]))
    if NUMBER.search(student.name):
        return next((other for other in found if _person(other.name) == _person(student.name)), student)
    if student not in found:
        return student
    place, first_place = ("/".join(map(stem, one.path[: depth + 1])) for one in (file, found[student].files[0]))
    return student if place == first_place else Student(place)  # 张伟 of one class, and 张伟 of another


def _attach_modules(submissions: list[Submission]) -> list[Submission]:
    """Give a loose .py file to the only student who has a notebook in the same folder."""
    kept = []
    for loose in submissions:
        if not loose.student.number and all(map(_is_python, loose.files)):
            folder = loose.files[0].path[:-1]
            beside = [one for one in submissions if any(f.notebook and f.path[:-1] == folder for f in one.files)]
            if len(beside) == 1:
                beside[0].files += loose.files
                continue
        kept.append(loose)
    return kept


def match(files: Sequence[File], roster: Sequence[Student] = (), is_one_zip: bool = False) -> list[Submission]:
    """A submission for each student of the roster, in its order, and then one for each other name."""
    found = {student: Submission(student) for student in roster}
    for depth, inside in _entries(files, roster, 0, enough=2 if is_one_zip else 3):
        name = "/".join(inside[0].path[: depth + 1])
        candidates = sorted(_candidates(inside, depth, roster), key=str)
        if len(candidates) == 1:
            student, problems = candidates[0], _doubts(inside[0].path[depth], candidates[0])
        elif candidates:
            message = N_("{file} could belong to any of {students}, so it counts for none. Rename it.")
            student = Student(name, is_stray=True)
            problems = [_(message, file=name, students=", ".join(map(str, candidates)))]
            for candidate in candidates:
                found[candidate].uncounted += problems
        elif roster:
            message = N_("{file} fits nobody on the roster. Put the student's number in its name.")
            student, problems = Student(name, is_stray=True), [_(message, file=name)]
        else:
            student, problems = _own_name(inside[0], depth, found), []
        submission = found.setdefault(student, Submission(student))
        submission.files += inside
        submission.problems += problems
    return _attach_modules(list(found.values()))
