"""The folder's scripts and its README, filled in from the files in templates/."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import paddle

from course_utils.errors import CourseError
from course_utils.files import scratch_folder
from course_utils.messages import N_
from course_utils.migrate.cases import argument_names
from course_utils.migrate.guessing_losses import loss_for, trained_output
from course_utils.migrate.proving import Note
from course_utils.migrate.templating import render
from course_utils.migrate.tokenizing import write_tokenizer
from course_utils.migrate.tracing import Inputs, named_tensors
from course_utils.with_mindspore.exported import Case, as_tensors, gist, tensors_by_place

# How predict.py makes each argument after the ids, going by its name.
FROM_TEXT = {
    **dict.fromkeys(("token_type_ids", "segment_ids", "sent_ids"), "[types]"),
    **dict.fromkeys(("attention_mask", "input_mask", "mask"), "np.ones((1, len(ids)))"),
    **dict.fromkeys(("position_ids", "pos_ids"), "[np.arange(len(ids))]"),
    **dict.fromkeys(("seq_len", "seq_lens", "length", "lengths", "sequence_length"), "[len(ids)]"),
}


@dataclass(frozen=True)
class Argument:
    """One that the Cell is called with."""

    name: str
    array: np.ndarray  # an example
    shape: str


@dataclass(frozen=True)
class Call:
    """How the Cell is called, and what comes back."""

    arguments: list[Argument | None]  # None for one that is left at its default
    outputs: dict[str, np.ndarray]  # an example of each, under the subscripts that reach it
    optional: list[str]  # the arguments that only other examples pass
    in_training: dict[str, np.ndarray]  # the outputs in train mode, which may be others
    names: list[str]  # the keys, if Paddle returns a dictionary


def spelt(shape: Any) -> str:
    """A shape for people to read, with ? for a size that may vary."""
    return "×".join("?" if size is None else str(size) for size in shape or ())


def describe_call(layer: Any, cell: Any, case: Case, shapes: Any, given: list[Case]) -> Call:
    """Run the Cell in both modes, to see how it nests its outputs. That spoils its running statistics."""
    names = argument_names(layer, max(len(example.inputs) for example in given))
    arguments = [
        None if array is None else Argument(name, array, spelt(shape))
        for name, array, shape in zip(names, case.inputs, shapes)
    ]
    outputs = dict(zip(tensors_by_place(cell(*as_tensors(case.inputs))), case.outputs))
    passed = {name for example in given for name, array in zip(names, example.inputs) if array is not None}
    optional = sorted(passed - {argument.name for argument in arguments if argument})
    trained = tensors_by_place(cell.set_train(True)(*as_tensors(case.inputs)))
    in_training = {place: tensor.asnumpy() for place, tensor in trained.items()}
    with paddle.no_grad():
        result = Inputs.of(case.inputs).run(layer) if len(outputs) > 1 else None
    keys = [str(place[-1]) for place in named_tensors(result)] if isinstance(result, Mapping) else []
    return Call(arguments, outputs, optional, in_training, keys)


def _write_finetuning(folder: Path, head: str | None, call: Call) -> str | None:
    """Returns the kind of loss, or None if no output can be trained."""
    place = trained_output(call.in_training, call.names)
    if place is None:
        return None
    loss, labels = loss_for(head, call.in_training[place])
    arrays = {argument.name: argument.array for argument in call.arguments if argument}
    labels_name = "targets" if "labels" in arrays else "labels"
    np.savez(folder / "example.npz", **arrays, **({} if labels is None else {labels_name: labels}))  # type: ignore[arg-type]
    script = render("finetune.py", call=call, loss=loss, place=place, labels=labels_name, head=head)
    (folder / "finetune.py").write_bytes(script.encode())
    return loss


def _write_prediction(
    folder: Path, manifest: dict[str, Any], call: Call, tokenizer: Any, positions: int | None
) -> tuple[str | None, list[Note]]:
    """Returns the kind of tokenizer, or None if there is no script."""
    first, *others = call.arguments
    if tokenizer is None:
        takes_ids = first and first.array.dtype.kind == "i" and first.array.ndim == 2
        message = N_(
            "There is no predict.py, as no tokenizer came with the model. If it reads text, save PaddleNLP's tokenizer "
            "into the model's folder, or return it from your function after the examples."
        )
        return None, [Note(message)] if takes_ids else []
    unknown = [a.name for a in others if a and (a.name not in FROM_TEXT or a.array.ndim > 2)]
    if first is None or first.array.ndim != 2 or unknown:
        message = N_("There is no predict.py, as it is not known how to make {names} from a text.")
        return None, [Note(message, {"names": ", ".join(unknown) or "input_ids"})]
    with scratch_folder(folder) as trial:
        try:
            kind = write_tokenizer(trial, tokenizer)
        except (CourseError, AttributeError, LookupError, TypeError, ValueError, NotImplementedError) as error:
            message = N_("There is no predict.py, as the tokenizer, a {name}, can't be carried over. {error}")
            return None, [Note(message, {"name": type(tokenizer).__name__, "error": gist(error)})]
        for part in trial.iterdir():
            part.rename(folder / part.name)
    arguments = [a and (FROM_TEXT[a.name] if a is not first else "[ids]", a.array.dtype.name) for a in call.arguments]
    limit = min(positions or 512, getattr(tokenizer, "model_max_length", None) or 10**9)
    script = render("predict.py", **manifest, arguments=arguments, places=list(call.outputs), limit=int(limit))
    (folder / "predict.py").write_bytes(script.encode())
    return kind, []


def write_scripts(
    folder: Path, manifest: dict[str, Any], call: Call, tokenizer: Any, positions: int | None, notes: list[Note]
) -> list[Note]:
    """Write finetune.py, predict.py and the README in both languages. Returns `notes`, with any of its own added."""
    loss = _write_finetuning(folder, manifest["head"], call)
    kind, more = _write_prediction(folder, manifest, call, tokenizer, positions)
    notes = [*notes, *more]
    details = {
        "call": call,
        "loss": loss,
        "tokenizer": kind,
        "graph": next((file.name for file in folder.glob("*.mindir")), None),
        "graph_shapes": ", ".join(filter(None, map(spelt, manifest["mindir"] or ()))),
        "graph_inputs": list(
            zip([shape for shape in manifest["mindir"] or () if shape is not None], manifest["types"])
        ),
        "is_bert": (folder / "config.json").exists(),
    }
    for name, lang in (("README.md", "en"), ("README.zh-CN.md", "zh")):
        (folder / name).write_bytes(render(name, **manifest, **details, notes=[n.text(lang) for n in notes]).encode())
    return notes
