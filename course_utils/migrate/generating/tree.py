"""The tree of layers, and the code by which a cell reaches what is in it."""

from __future__ import annotations

import keyword
from collections import deque
from typing import Any

import paddle
from mindspore import nn

from course_utils.migrate.generating.rules import layer_rule
from course_utils.migrate.trees import children_of

_TAKEN = set(dir(nn.Cell()))


def children(layer: Any) -> dict[str, Any]:
    """By name, with repeats. The insides of a layer that has a rule are the rule's affair."""
    if is_leaf(layer) or isinstance(layer, paddle.nn.layer.rnn.RNNBase):
        return {}
    return children_of(layer)


def tensors(layer: Any) -> dict[str, Any]:
    """A layer's own parameters, buffers and other tensors, by name."""
    held = {**layer._parameters, **layer._buffers, **vars(layer)}
    return {name: item for name, item in held.items() if isinstance(item, paddle.Tensor)}


def keeps_forward(layer: Any, cls: Any) -> bool:
    """Whether the layer is a `cls` that runs as one."""
    return cls is not None and type(layer).forward is cls.forward and "forward" not in vars(layer)


def is_leaf(layer: Any) -> bool:
    """Whether a rule ports the whole layer."""
    return keeps_forward(layer, layer_rule(layer)[0])


def is_list(layer: Any) -> bool:
    """Whether MindSpore reaches its children by index."""
    numbered = list(layer._sub_layers) == [str(index) for index in range(len(layer._sub_layers))]
    is_layer_list = isinstance(layer, paddle.nn.LayerList) and numbered and layer_rule(layer)[0] is None
    return isinstance(layer, paddle.nn.Sequential) or is_layer_list


def has_hooks(layer: Any) -> bool:
    return bool(layer._forward_pre_hooks or layer._forward_post_hooks)


def attribute(code: str, name: str) -> str:
    return f"{code}.{name}" if name.isidentifier() and not keyword.iskeyword(name) else f"getattr({code}, {name!r})"


def child_codes(layer: Any, code: str) -> list[tuple[str, Any]]:
    """Each child, with the code that reaches it if `code` reaches the layer."""
    named = enumerate(children(layer).items())
    return [(f"{code}[{index}]" if is_list(layer) else attribute(code, name), child) for index, (name, child) in named]


def tensor_codes(layer: Any, code: str) -> list[tuple[str, Any]]:
    """The same for its tensors. The code gives them in Paddle's layout."""
    found = layer_rule(layer)[1]
    weights = found.weights if found else {}
    own = {} if is_leaf(layer) else {name: attribute(code, name) for name in tensors(layer)}
    codes = {**own, **{name: f"{code}.{theirs}" for name, theirs in weights.items()}}
    return [(codes[name], tensor) for name, tensor in tensors(layer).items() if name in codes]


def reach(layer: Any, code: str = "self") -> dict[int, str]:
    """The shortest code for each layer and tensor in a layer, by its id."""
    codes: dict[int, str] = {}
    queue = deque([(code, layer)])
    while queue:
        code, layer = queue.popleft()
        if id(layer) not in codes:
            codes[id(layer)] = code
            for tensor_code, tensor in tensor_codes(layer, code):
                codes.setdefault(id(tensor), tensor_code)
            queue.extend(child_codes(layer, code))
    return codes


def is_free(name: str) -> bool:
    """Whether a cell may have an attribute of this name."""
    return name not in _TAKEN
