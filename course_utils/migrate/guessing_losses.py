"""Which output a fine-tuning script trains, and with which loss, as far as the outputs show it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

MASKED = -1e4


def trained_output(outputs: dict[str, np.ndarray], names: Sequence[str]) -> str | None:
    """The place of the one called loss or logits, or else of the first in floats. `names` may be empty."""
    name_of = dict(zip(outputs, names)) if len(names) == len(outputs) else {}
    floats = [place for place, array in outputs.items() if array.dtype.kind == "f"]
    named = [place for wanted in ("loss", "logits") for place in floats if name_of.get(place) == wanted]
    return next(iter(named + floats), None)


def loss_for(head: str | None, output: np.ndarray) -> tuple[str, np.ndarray | None]:
    """The kind of loss, and made-up labels of the shape that it takes."""
    rng = np.random.default_rng(0)
    if output.ndim == 0:
        return "own", None
    if head == "qa":
        return "span", np.sort(rng.integers(output.shape[1], size=(len(output), 2)))
    if head == "extraction":
        return "pointers", (rng.random((len(output), 2, output.shape[1])) < 0.1).astype(np.float32)
    has_classes = output.ndim == 2 if head is None else head != "bare"
    if has_classes and output.shape[-1] > 1:
        has_had_softmax = output.min() >= 0 and np.allclose(output.sum(-1), 1, atol=1e-4)
        return "probabilities" if has_had_softmax else "classes", rng.integers(output.shape[-1], size=output.shape[:-1])
    return "values", np.where(output > MASKED, rng.normal(size=output.shape), output).astype(np.float32)
