"""docs/package.md is true of the package and the lessons."""

import ast
import inspect
import pkgutil
import re
from pathlib import Path

from course_utils.study import lessons
from course_utils.study.notebooks import read_notebook

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "package.md").read_text(encoding="utf-8")


def names_that_lessons_use():
    names = set()
    for file in lessons.lesson_files().values():
        code = "\n".join(cell.source for cell in read_notebook(file).cells if cell.cell_type == "code")
        nodes = list(ast.walk(ast.parse(re.sub(r"(?m)^\s*[%!].*", "", code))))
        ours = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module.startswith("course_utils")]
        imported = {alias.asname or alias.name: f"{node.module}.{alias.name}" for node in ours for alias in node.names}
        modules = {short: name for short, name in imported.items() if inspect.ismodule(pkgutil.resolve_name(name))}
        names |= set(imported.values()) - set(modules.values())
        for node in nodes:
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in modules:
                names.add(f"{modules[node.value.id]}.{node.attr}")
    return sorted(names, key=str.lower)


def with_signature(name):
    thing, short = pkgutil.resolve_name(name), name.removeprefix("course_utils.")
    if not callable(thing):
        return short
    signature = inspect.signature(thing.__init__ if inspect.isclass(thing) else thing)
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
    text = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    text = re.sub(r"<class '(.*?)'>", r"\1", text)
    return short + re.sub(r"<function .*? at \w+>|(?<==Reading\().*?(?=\))", "...", text)


def test_it_gives_each_name_that_a_lesson_imports_with_its_signature(frameworks):
    listed = PAGE.rpartition("```text\n")[2].removesuffix("```\n").splitlines()
    assert listed == [with_signature(name) for name in names_that_lessons_use()]


def test_its_tree_has_every_part_and_it_names_no_file_that_is_not_there():
    package = ROOT / "course_utils"
    parts = {f"{m.name}/" if m.ispkg else f"{m.name}.py" for m in pkgutil.iter_modules([str(package)])}
    assert {part for part in parts if f"`{part}`" not in PAGE} == set()
    assert [name for name in re.findall(r"`([\w/]+\.py)`", PAGE) if not any(package.rglob(name))] == []
