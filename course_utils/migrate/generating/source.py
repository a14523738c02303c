"""The whole of `model.py`."""

from __future__ import annotations

import ast
import dis
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cache
from typing import Any

import paddle
from mindspore import nn

from course_utils.migrate.generating import helpers, reporting, tree
from course_utils.migrate.generating.classes import Class, Classes
from course_utils.migrate.generating.printing import INDENT, bracketed, lines, parse, rewritten, text
from course_utils.migrate.generating.programs import Place, Program
from course_utils.migrate.generating.recording import Recorder, home_of
from course_utils.migrate.generating.sizes import Number, Symbol
from course_utils.migrate.generating.statements import variable
from course_utils.with_mindspore import fast_ops

IMPORTS = (  # in blocks; each is written if the file uses the name
    {
        "os": "import os",
        "sys": "import sys",
        "OrderedDict": "from collections import OrderedDict",
        "Path": "from pathlib import Path",
    },
    {
        "ms": "import mindspore as ms",
        "np": "import numpy as np",
        "nn": "from mindspore import {names}",
        "initializer": "from mindspore.common.initializer import initializer",
        "no_init_parameters": "from mindspore.nn.utils import no_init_parameters",
    },
)
ALWAYS_WRITTEN = {"pad_mode", "epsilon", "batch_first", "approximate", "alpha"}  # as the frameworks' defaults differ
LOAD = '''def load(checkpoint: str | Path = CHECKPOINT) -> nn.Cell:
    """The model with its weights, in eval mode."""
    with no_init_parameters():
        model = build()
    saved, needed = ms.load_checkpoint(str(checkpoint)), dict(model.parameters_and_names())
    wrong = [name for name in needed if name not in saved or saved[name].shape != needed[name].shape]
    if wrong:  # MindSpore's own loader would only warn
        raise ValueError(f"{checkpoint} lacks these weights, or has them in another shape: {', '.join(wrong)}")
    for name, weight in needed.items():
        weight.set_data(saved[name])
    return model.set_train(False)'''
CONVOLUTIONS = """# Without this, convolutions are many times slower on a CPU with AVX-512.
os.environ.setdefault("ONEDNN_MAX_CPU_ISA", "AVX2")"""


@cache
def _helpers() -> dict[str, str]:
    source = inspect.getsource(helpers).replace("# with_mindspore/fast_ops.py", inspect.getsource(fast_ops))
    nodes = [node for node in ast.parse(source).body if isinstance(node, (ast.FunctionDef, ast.ClassDef, ast.Assign))]
    rows = source.splitlines()
    names = [node.targets[0].id if isinstance(node, ast.Assign) else node.name for node in nodes]  # type: ignore[attr-defined]
    return {name: "\n".join(rows[node.lineno - 1 : node.end_lineno]) for name, node in zip(names, nodes)}


def _names(source: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}


def _default(nodes: list[Any]) -> str | None:
    """A part that some layers lack need not be passed."""
    texts = set(map(text, nodes))
    return "None" if "None" in texts else "()" if "[]" in texts else None


def _shortened(call: Any, classes: dict[str, Class]) -> Any:
    """A cell's arguments without the defaults, and the first ones by position."""
    if not isinstance(call, ast.Call) or not call.keywords or call.args:
        return call
    name = getattr(call, "cell", None) or text(call.func)
    stock = getattr(nn, name[3:], None) if name.startswith("nn.") else getattr(helpers, name, None)
    given: dict[Any, Any] = {keyword.arg: keyword.value for keyword in call.keywords}
    if name in classes:
        defaults = {word: _default(nodes) for word, nodes in classes[name].arguments.items()}
        given = {word: node for word, node in given.items() if text(node).replace("[]", "()") != defaults[word]}
        leading = [word for word in defaults if not defaults[word]]
        simple = [text(given[word]) == word for word in leading]
    elif stock:
        recurrent = name in ("nn.LSTM", "nn.GRU", "nn.RNN")
        parameters = inspect.signature(stock.__base__ if recurrent else stock).parameters
        for word, node in list(given.items()):
            is_default = (
                word in parameters and isinstance(node, ast.Constant) and node.value == parameters[word].default
            )
            matters = (
                word in ALWAYS_WRITTEN
                or f"{word}={text(node)}" == "has_bias=False"
                or "Pool" in name
                and word == "stride"
            )
            if is_default and not matters:
                del given[word]
        leading = [word for word, parameter in parameters.items() if parameter.default is parameter.empty][recurrent:]
        simple = [word in given and word != "padding_idx" for word in leading]
    else:
        return call
    call.args = [given.pop(word) for word in leading[: [*simple, False].index(False)]]
    call.keywords = [ast.keyword(word, node) for word, node in given.items()]
    return call


def _annotation(nodes: list[Any]) -> str:
    kinds = [type(node.value).__name__ if isinstance(node, ast.Constant) else type(node).__name__ for node in nodes]
    kinds = ["dict"] if text(nodes[0]).startswith("OrderedDict") else kinds
    words = {"NoneType": "None", "Call": "nn.Cell", "Tuple": "tuple", "List": "list", "ListComp": "list"}
    found = {words.get(kind, kind) if kind != "Attribute" else "ms.Type" for kind in kinds}
    found |= {"tuple"} if _default(nodes) == "()" else set()
    return " | ".join(sorted(found - ({"int"} if "float" in found else set()), key=lambda kind: (kind == "None", kind)))


def _signature(programs: list[Program], is_root: bool) -> tuple[list[str], list[str]]:
    """The parameters of `construct`, and the lines that refuse the arguments that no example had."""
    given = list(dict.fromkeys(name for program in programs for name in program.arguments))
    declared = list(inspect.signature(programs[0].layer.forward).parameters)
    names = sorted(given, key=lambda name: declared.index(name) if name in declared else len(declared))
    if is_root and set(names) <= set(declared):  # it takes the same tuple as Paddle's layer, with its gaps
        names = declared[: max(program.positions for program in programs)]
    parameters, optional = [], False
    for name in names:
        values = [program.values[program.arguments[name]] for program in programs if name in program.arguments]
        kinds = {
            "Tensor" if isinstance(one, Symbol) else "int" if isinstance(one, Number) else "tuple" for one in values
        }
        optional |= len(values) < len(programs)
        kind = " | ".join([*sorted(kinds), *(["None"] if optional else [])])
        parameters.append(f"{variable(name)}: {kind}{' = None' if optional else ''}")
    unsure = [name for name in names if not all(name in program.arguments for program in programs)] if is_root else []
    never, varying = [name for name in unsure if name not in given], [name for name in unsure if name in given]
    seen = sorted({tuple(name in program.arguments for name in varying) for program in programs})
    tests = [f"{variable(name)} is not None" for name in never]
    needed = [name for name in names[names.index(unsure[0]) :] if name not in unsure] if unsure else []
    tests += [f"{variable(name)} is None" for name in needed]
    if len(seen) < 2 ** len(varying):
        tests.append(f"({', '.join(f'{variable(name)} is not None' for name in varying)}) not in {tuple(seen)}")
    error = "ValueError('No example had just these arguments, so this case was not ported.')"
    checks = [ast.If(parse(" or ".join(tests)), [ast.Raise(parse(error))], [])] if tests else []
    return parameters, checks  # type: ignore[return-value]


def _rank_checks(programs: list[Program]) -> Iterator[Any]:
    """Where `forward` asks how many axes an argument has, the lines that refuse a number that was not traced."""
    code = getattr(inspect.unwrap(type(programs[0].layer).forward), "__code__", None)
    numbers = sorted({number for _offset, number in dis.findlinestarts(code) if number}) if code else []
    places = [Place(home_of(programs[0].layer).file, number) for number in numbers]
    source = " ".join(place.text for place in places if not place.only_checks)
    for name in dict.fromkeys(name for program in programs for name in program.arguments):
        values = [program.values.get(program.arguments.get(name, "")) for program in programs]
        ranks = tuple(sorted({value.ndim for value in values if isinstance(value, Symbol)}))
        asked = re.search(rf"(\b{name}\.(ndim|dim\(\))|\blen\({name}\.shape\)) *([=!<>]|in |not )", source)
        if asked and ranks and all(value is None or isinstance(value, Symbol) for value in values):
            given = f"{variable(name)} is not None and " if any(value is None for value in values) else ""
            test = f"{given}{variable(name)}.ndim " + (f"not in {ranks}" if ranks[1:] else f"!= {ranks[0]}")
            error = f"ValueError('No example gave {name} this many axes, so this case was not ported.')"
            yield ast.If(parse(test), [ast.Raise(parse(error))], [])


def _class(cls: Class, classes: dict[str, Class], recorder: Recorder) -> str:
    origin = type(cls.layers[0])
    library = origin.__module__.startswith(("paddle.", "paddlenlp."))
    found = [f"class {cls.name}({cls.base}):"]
    found += [f'    """From {origin.__module__ + "." if library else "the Paddle layer "}{origin.__name__}."""']
    if len(cls.init) > 1 or cls.base != "nn.Cell":
        parameters = [
            f"{word}: {_annotation(nodes)}" + (f" = {_default(nodes)}" if _default(nodes) else "")
            for word, nodes in sorted(cls.arguments.items(), key=lambda item: bool(_default(item[1])))
        ]
        found += ["", *bracketed("def __init__(", ["self", *parameters], ") -> None:", INDENT)]
        found += lines(rewritten(cls.init, lambda node: _shortened(node, classes)), INDENT * 2)
    if cls.construct:
        programs = [program for layer in cls.layers for program in recorder.programs[id(layer)]]
        parameters, checks = _signature(programs, cls.layers[0] is recorder.model)
        checks += _rank_checks(programs)
        results = {"tuple" if program.result.code.startswith("(") else "Tensor" for program in programs}  # type: ignore[union-attr]
        found += [
            "",
            *bracketed("def construct(", ["self", *parameters], f") -> {' | '.join(sorted(results))}:", INDENT),
        ]
        taken = set(re.findall(r"\w+", " ".join([*parameters, *map(ast.unparse, cls.construct)])))
        found += lines([*checks, *cls.construct], INDENT * 2, taken)
    return "\n".join(found)


def _ties(layer: Any, code: str, first: dict[int, str], classes: Classes) -> Iterator[tuple[str, str, Any]]:
    """For each layer or weight that is met again: the code for it here, the code where it was first met, and it."""
    declared = classes.own_tensors(layer).values()
    weights = [
        pair for pair in tree.tensor_codes(layer, code) if tree.is_leaf(layer) or id(pair[1]) in map(id, declared)
    ]
    once = {id(child) for child in tree.children(layer).values()}
    for its_code, item in (*weights, *tree.child_codes(layer, code)):
        is_layer = isinstance(item, paddle.nn.Layer)
        if is_layer and not tree.is_list(layer) and id(item) not in once:
            continue  # a second name in the same layer, which is left out
        once.discard(id(item))
        if id(item) not in first:
            first[id(item)] = its_code
            yield from _ties(item, its_code, first, classes) if is_layer else ()
        elif not is_layer or item.state_dict():
            yield its_code, first[id(item)], item


def _build(classes: Classes, by_name: dict[str, Class]) -> str:
    model, first = classes.model, {}  # type: ignore[var-annotated]
    body = [f"model = {text(classes.cell(model))}"]
    for code, original, _item in _ties(model, "model", first, classes):
        if code.endswith(".T") != original.endswith(".T"):
            reporting.refuse_tie(classes.recorder, code, original)
        body.append(f"{code.removesuffix('.T')} = {original.removesuffix('.T')}")
    found = ["def build() -> nn.Cell:", '    """The model, without its trained weights."""']
    statements = [ast.parse(re.sub(r"^getattr\((.*)\) = (.*)", r"setattr(\1, \2)", code)).body[0] for code in body]
    statements[0].value = rewritten(classes.cell(model), lambda node: _shortened(node, by_name))  # type: ignore[attr-defined]
    found += lines(statements[:1], INDENT)
    found += ["    # These are shared.", *lines(statements[1:], INDENT)] if statements[1:] else []
    found.append("    model.update_parameters_name()  # each weight is named by its path")
    if frozen := reporting.frozen_paths(model):
        found += ["    # These are frozen in Paddle.", *lines([ast.parse(f"frozen = {frozen!r}").body[0]], INDENT)]
        found += ["    for name, weight in model.parameters_and_names():"]
        found += [
            '        if name in frozen or name.rpartition(".")[0] in frozen:',
            "            weight.requires_grad = False",
        ]
    return "\n".join([*found, "    return model"])


def file_text(classes: Classes, recorder: Recorder) -> str:
    """The helpers that the classes need, the classes, `build` and `load`."""
    classes.cell(recorder.model)
    by_name = {cls.name: cls for cls in classes.classes}
    parts = [*(_class(cls, by_name, recorder) for cls in classes.classes), _build(classes, by_name), LOAD]
    parts = [*dict.fromkeys(textwrap.dedent(rule.helper).strip() for rule in recorder.rules if rule.helper), *parts]
    names = _names("\n".join(parts))
    for name, source in reversed(_helpers().items()):  # each needs only those above it
        if name in names:
            names |= _names(source)
            parts.insert(0, source)
    if re.search(r"(nn\.Conv|ops\.conv)\dd", "".join(parts)):
        names.add("os")
        parts.insert(0, CONVOLUTIONS)
    constants = [part for part in parts if not part.startswith(("def ", "class ", "@"))]
    parts = ["\n".join(constants), *(part for part in parts if part not in constants)]
    listed = ", ".join(name for name in ("Tensor", "nn", "ops") if name in names)
    blocks = [
        "\n".join(line for name, line in block.items() if name in names).format(names=listed) for block in IMPORTS
    ]
    title = (
        f'"""{type(recorder.model).__name__} in MindSpore, ported from Paddle. `load()` gives it with its weights."""'
    )
    head = "\n\n".join([title, "from __future__ import annotations", *blocks])
    return head + "\n\n" + "\n\n\n".join(parts) + "\n"
