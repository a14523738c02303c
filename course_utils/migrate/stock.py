"""A saved model of any of PaddleNLP's own classes, as PaddleNLP runs it, with inputs to run it on."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddlenlp import transformers
from paddlenlp.transformers.model_utils import dtype_guard
from paddlenlp.utils.log import logger

from course_utils.errors import CourseError
from course_utils.files import read_json
from course_utils.messages import N_
from course_utils.migrate.cases import argument_names, as_inputs, is_usable, run
from course_utils.migrate.proving import Note
from course_utils.migrate.writing import most_tokens
from course_utils.paths import readable
from course_utils.weights import pretrained
from course_utils.with_mindspore.exported import Inputs

# Settings that only add to what a model returns, or wrap it.
PLAIN_OUTPUTS = {"return_dict": False, "output_hidden_states": False, "output_attentions": False, "use_cache": False}
# Weights that a file may hold beside the model's own: pre-training heads, a pooler, and tables that are computed.
SPARE = re.compile(r"cls\.(predictions|seq_relationship)\.|(^|\.)pooler\.|\.(position_ids|inv_freq)$")
SPARE_IN_DOWNLOADS = re.compile(r"\.layers\.\d+\.|lm_head|predictions")  # more layers, and other families' heads


@contextmanager
def _quietly() -> Iterator[None]:
    """PaddleNLP would warn of unused and missing weights, which are dealt with here."""
    logger.disable()
    try:
        yield
    finally:
        logger.enable()


def _stock(name: str, kind: type) -> Any:
    """PaddleNLP's class of that name and kind, or None."""
    found = getattr(transformers, name, None)
    return found if isinstance(found, type) and issubclass(found, kind) else None


def _encoders() -> list[Any]:
    """The classes that have no head."""
    classes = [_stock(name, transformers.PretrainedModel) for name in vars(transformers).copy()]
    return [c for c in classes if c and c.config_class and getattr(c, "base_model_class", None) is c]


def _class_and_settings(folder: Path, files: list[Path], stored: Any) -> tuple[Any, dict[str, Any], bool]:
    """The model's class, its configuration as it is stored, and whether it is a download of PaddleNLP's."""
    name = folder.resolve().name
    by_name = next((c for c in _encoders() if name in c.pretrained_init_configuration), None)
    published = pretrained.published_settings(folder, files[0])
    if by_name and not published:
        published = {**by_name.pretrained_init_configuration[name], "architectures": [by_name.__name__]}
    settings = pretrained.read_settings(folder, published)
    declared = pretrained.flattened(settings)
    if declared["class"]:
        stock_class = _stock(declared["class"], transformers.PretrainedModel)
    else:  # an encoder with no head need not name its class
        family = declared.get("model_type") or (by_name and by_name.config_class.model_type)
        family = family or pretrained.family_of(folder, declared, stored)
        encoders = [c for c in _encoders() if c.config_class.model_type == family]
        stock_class = min(encoders, key=lambda c: len(c.__name__), default=None)
    if stock_class is None or not stock_class.constructed_from_pretrained_config():
        reason = N_("{folder} holds a {name}, which is not a class of PaddleNLP's that a folder can describe.")
        raise CourseError(pretrained.with_way_out(reason, folder=folder, name=declared["class"] or family))
    return stock_class, settings, published is not None


def _filled(stock_class: Any, settings: dict[str, Any], stored: Any) -> tuple[Any, list[str]]:
    """The model with the stored arrays in it, and the names of those that it has no place for.

    This is what `from_pretrained` does, but that would run any code in the file, and not tell which weights it lacks.
    """
    config = stock_class.config_class.from_dict(copy.deepcopy(settings), **PLAIN_OUTPUTS)
    config.dtype = "float32"
    with dtype_guard("float32"):
        model = stock_class(config, *(config["init_args"] or ()))
    for parameter in model.parameters():
        if not parameter.stop_gradient:  # a weight that still has this mark afterwards was not in the file
            parameter.set_value(paddle.full(parameter.shape, np.nan, parameter.dtype))
    state = {name: paddle.to_tensor(np.array(stored.pop(name), order="C")) for name in list(stored)}
    unused = stock_class._load_pretrained_model(model, state, list(state), config=config, dtype="float32")[2]
    model.eval()
    return model, sorted(unused)


def _draw_missing(model: Any, folder: Path) -> list[Note]:
    """Weights that the file lacks start at random only if no output depends on them, or in an encoder's pooler."""
    missing = {name: p for name, p in model.named_parameters() if np.isnan(p.flatten()[0].item())}
    if not missing:
        return []
    rng, inputs, outputs = np.random.default_rng(0), _plain_example(model), []
    for _unused in range(2):
        for parameter in missing.values():
            parameter.set_value(rng.normal(0, 0.02, parameter.shape).astype(np.float32))
        outputs.append(run(model, inputs).outputs)
    names = ", ".join(list(missing)[:5])
    if all(map(np.array_equal, *outputs)):
        return [Note(N_("The source lacks {names}. No output uses them, so they start at random."), {"names": names})]
    if model.base_model is model and all(name.startswith("pooler") for name in missing):
        return [
            Note(
                N_(
                    "The source has no pooler, so this one is random, as in PaddleNLP. "
                    "Train it before you use its output."
                )
            )
        ]
    message = N_("{folder} lacks {count} weights of a {name}, which would be random: {names}.")
    raise CourseError(message, folder=folder, count=len(missing), name=type(model).__name__, names=names)


def load_model(folder: Path, files: list[Path]) -> tuple[Any, list[Note]]:
    """The model in float32 and eval mode, and what the user should know of its weights."""
    if refusal := pretrained.adapter_left_out(folder):
        raise CourseError(refusal)
    stored = pretrained.read_weights(files)
    stock_class, settings, is_download = _class_and_settings(folder, files, stored)
    if stock_class.config_class.model_type in pretrained.FAMILIES:
        pretrained.check_supported(folder, pretrained.flattened(settings))
        stored = pretrained.in_paddle_layout(stored)
    try:
        with _quietly():
            model, unused = _filled(stock_class, settings, stored)
            spare = [SPARE, SPARE_IN_DOWNLOADS] if is_download else [SPARE]
            if extra := [name for name in unused if not any(pattern.search(name) for pattern in spare)]:
                reason = N_("{folder} has weights that a {class_name} has no place for: {names}.")
                details = {"folder": folder, "class_name": stock_class.__name__, "names": ", ".join(extra[:5])}
                raise CourseError(pretrained.with_way_out(reason, **details))
            notes = _draw_missing(model, folder)
            run(model, _plain_example(model))  # Paddle checks some settings only when it computes
    except CourseError:
        raise
    except Exception as error:  # PaddleNLP has no family of errors
        reason = N_("PaddleNLP can't run the model in {folder}: {error}")
        raise CourseError(pretrained.with_way_out(reason, folder=folder, error=str(error).strip())) from error
    if unused:
        message = N_("As in PaddleNLP, {count} weights of the source are left out, such as {name}.")
        notes.append(Note(message, {"count": len(unused), "name": unused[0]}))
    return model, notes


def _random_text(model: Any, rows: int, width: int, with_mask: bool) -> dict[str, np.ndarray]:
    """Named arguments for random tokens. The last row is padded."""
    config, rng = model.config, np.random.default_rng(width)
    pad_id = getattr(config, "pad_token_id", None) or 0
    width = min(width, (most_tokens(model) or 512) - 2)  # RoBERTa counts from 2
    ids = rng.choice(np.setdiff1d(np.arange(config.vocab_size), [pad_id]), (rows, width))
    types = rng.integers(max(getattr(config, "type_vocab_size", None) or 1, 1), size=ids.shape)
    mask = np.ones_like(ids)
    mask[-1, width * 2 // 3 :] = 0
    named = {"input_ids": np.where(mask, ids, pad_id), "token_type_ids": types * mask, "decoder_input_ids": ids[:, 1:]}
    if with_mask:
        named["attention_mask"] = mask
    if type(model).__name__.endswith("ForMultipleChoice"):
        named = {
            name: np.stack([array] * (getattr(model, "num_choices", None) or 2), 1) for name, array in named.items()
        }
    return {name: array.astype(np.int64) for name, array in named.items() if name in argument_names(model)}


def _ignores_padding(model: Any) -> bool:
    """Whether a row gives the same outputs with and without its padding, when no mask is passed."""
    padded = _random_text(model, 1, 9, with_mask=False)
    width = padded["input_ids"].shape[-1] * 2 // 3
    cut = {name: array if name.startswith("decoder") else array[..., :width] for name, array in padded.items()}
    long, short = (run(model, as_inputs(model, named)).outputs[0] for named in (padded, cut))
    return np.allclose(long[tuple(map(slice, short.shape))], short, rtol=1e-4, atol=1e-5)


def _plain_example(model: Any) -> Inputs:
    if argument_names(model)[:1] != ["input_ids"]:
        reason = N_("A {name} takes more than token ids, so it needs example inputs of yours.")
        raise CourseError(pretrained.with_way_out(reason, name=type(model).__name__))
    return as_inputs(model, _random_text(model, 2, 24, with_mask=False))


def examples_for(model: Any) -> list[Inputs]:
    """Ids and token types, with and without an `attention_mask`; then both again without the token types.

    The first is what the MindIR and the scripts take. It has the mask only if the model can't find the padding itself.
    """
    plain, masked = _plain_example(model), as_inputs(model, _random_text(model, 3, 13, with_mask=True))
    examples = [plain, masked] if _ignores_padding(model) else [masked, plain]
    for with_mask in (False, True):
        named = _random_text(model, 2, 7, with_mask)  # short, since each example lengthens the proof
        if named.pop("token_type_ids", None) is not None:
            examples.append(as_inputs(model, named))
    if is_usable(run(model, masked)):
        return examples
    # Where a whole row of scores is masked, some classes give NaN. Their port takes no mask.
    return [inputs for inputs in examples if is_usable(run(model, inputs))] or examples


def _readable_without_weights(folder: Path) -> Path:
    """The folder, or a copy of its small files: on Windows, SentencePiece can't open a Chinese path either."""
    files = [file for file in sorted(folder.iterdir()) if file.is_file() and file.name.isascii()]
    small = [file for file in files if file.suffix not in (".pdparams", ".pdopt", ".safetensors", ".bin")]
    return readable(*small).parent.resolve() if small else folder


def load_tokenizer(folder: Path, model: Any) -> Any:
    """The folder's tokenizer: of the class that it names, or else of the model's family. None if it has none."""
    options = folder / "tokenizer_config.json"
    named = read_json(options) if options.is_file() else {}
    family = type(model.config).__name__.removesuffix("Config")
    names = [named.get("tokenizer_class"), named.get("init_class"), f"{family}Tokenizer"]
    place = _readable_without_weights(folder)
    with _quietly():
        for name in filter(None, names):
            with suppress(Exception):  # it lacks this class's files, and each class fails in its own way
                return getattr(transformers, name).from_pretrained(str(place))
        if file := pretrained.vocabulary_file(folder):  # the download cache names it after its model
            with suppress(ValueError, AssertionError):  # it is no vocabulary of BERT's
                return transformers.BertTokenizer(str(file), do_lower_case=named.get("do_lower_case", True))
    return None
