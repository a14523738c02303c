"""Settings for the unit tests and the notebooks alike."""

import gc
import os
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

os.environ["COURSE_SCALE"] = "small"
os.environ["COURSE_PROGRESS"] = "off"
os.environ["COURSE_LANG"] = "en"
os.environ["COURSE_MODELSCOPE"] = "off"  # a lesson that finds no model in the cache may ask the hub, and no other host
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"  # the workers already fill the cores

settings.register_profile(
    "course",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("course")


@pytest.fixture(scope="session")
def frameworks():
    """Both frameworks, in the order that works. Tests import neither at the top of a file."""
    from course_utils import runtime

    runtime.setup("mindspore")
    if find_spec("paddle"):  # .ci/hosted runs without it
        runtime.setup("paddle")
    gc.freeze()  # MindSpore collects garbage at every compilation, and would go through all that they have loaded


@pytest.fixture(scope="session")
def tiny_checkpoint():
    """A random two-layer BERT whose vocabulary covers the bundled sample."""
    import numpy as np

    from course_utils import data, weights

    text = "".join(e.context + e.question for split in ("train", "dev") for e in data.load_examples(f"sample:{split}"))
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    characters = sorted(set((text + letters).lower()) - set(" \n"))
    words = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *(f"##{letter}" for letter in letters))
    config = weights.Config(
        vocab_size=len(words), hidden_size=32, num_hidden_layers=2, num_attention_heads=4, intermediate_size=64
    )
    shapes = {**config.shapes(), "pooler.dense.weight": (32, 32), "pooler.dense.bias": (32,)}
    rng = np.random.default_rng(0)
    arrays = {
        name: rng.normal("norm" in name and name.endswith("weight"), 0.1, shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    return weights.Checkpoint(config, arrays, words)


@pytest.fixture(scope="session")
def tiny_model_folder(tiny_checkpoint, tmp_path_factory):
    """`tiny_checkpoint`, saved as a model folder."""
    from dataclasses import asdict

    from safetensors.numpy import save_file

    from course_utils.files import write_json

    folder = tmp_path_factory.mktemp("小 模型")
    write_json(folder / "config.json", asdict(tiny_checkpoint.config))
    save_file(tiny_checkpoint.arrays, folder / "model.safetensors")
    (folder / "vocab.txt").write_text("\n".join(tiny_checkpoint.vocabulary) + "\n", encoding="utf-8")
    return folder
