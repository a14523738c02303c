"""The table in docs/operations.md: each rule's examples, beside what the generator really writes for them.

`python -m course_utils.migrate.generating.manual` refills the page and its Chinese twin.
"""

from __future__ import annotations

import ast
import re
from pathlib import Path
from typing import Any

import numpy as np
import paddle

from course_utils.migrate.generating.generator import generate
from course_utils.migrate.generating.printing import text
from course_utils.migrate.generating.rules import NAMESPACES, RULES

PAGES = ("operations.md", "zh/operations.md")
TABLE = re.compile(r"(?m)^\| Paddle \| MindSpore \|\n(?:\|.*\n)+")
INPUTS = ("x", "y", "image", "ids")


def examples() -> list[str]:
    """Those of layers first."""
    found = dict.fromkeys(example for rule in RULES.values() for example in rule.examples)
    return sorted(found, key=lambda example: (not example.startswith("nn."), not example.startswith("F.")))


def example_inputs(batch: int = 2, length: int = 5) -> tuple[np.ndarray, ...]:
    rng = np.random.default_rng(length)
    x, y = rng.normal(size=(2, batch, length, 4)).astype(np.float32)
    image = rng.normal(size=(batch, 4, length + 1, length + 2)).astype(np.float32)
    return x, y, image, rng.integers(0, 4, (batch, length), np.int64)


def example_layer(example: str) -> Any:
    """A layer whose `forward` is the example. A layer that the example makes is its `layer`."""
    *steps, last = example.split("; ")
    call: Any = ast.parse(last, mode="eval").body
    made = ast.unparse(call.func) if last.startswith("nn.") else "None"
    call.func = ast.Name("self.layer") if last.startswith("nn.") else getattr(call, "func", None)
    body = "; ".join([*steps, f"return {ast.unparse(call)}"])
    space = dict(vars(NAMESPACES), __name__=__name__)
    exec(f"def forward(self, {', '.join(INPUTS)}): {body}", space)
    layer = type("Example", (paddle.nn.Layer,), {"forward": space["forward"]})()
    layer.layer = eval(made, space)
    return layer


def port_of(example: str, source: str) -> str:
    """The line of the table, given source that has the example's class."""
    cls: Any = next(node for node in ast.parse(source).body if getattr(node, "name", "") == "Example")
    bodies: list[Any] = [node.body for node in cls.body if isinstance(node, ast.FunctionDef)]
    *init, construct = bodies
    code = "; ".join(map(text, construct)).replace("return ", "")
    for statement in init[0][1:] if init else ():
        code = code.replace(text(statement.targets[0]), text(statement.value))
    return "| " + " | ".join(f"`{side}`".replace("|", r"\|") for side in (example, code)) + " |\n"


def table() -> str:
    sources = {example: generate(example_layer(example), [example_inputs()]).source for example in examples()}
    return "| Paddle | MindSpore |\n|---|---|\n" + "".join(port_of(*pair) for pair in sources.items())


if __name__ == "__main__":
    rows = table()
    for page in (Path("docs", name) for name in PAGES):
        page.write_text(TABLE.sub(lambda old: rows, page.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
