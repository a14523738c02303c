import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import save_file

from course_utils import load_reader, weights
from course_utils.errors import CourseError
from course_utils.files import read_json, write_json
from course_utils.weights.pretrained import write_pretrained


@pytest.fixture
def source(tiny_model_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_HOME", str(tmp_path / "缓存 home"))
    monkeypatch.setenv("COURSE_MODEL", str(tmp_path / "model"))
    return shutil.copytree(tiny_model_folder, tmp_path / "model")


def test_paddlenlp_loads_the_very_weights_and_lower_cases(frameworks, source, tiny_checkpoint):
    from paddlenlp.transformers import AutoModelForQuestionAnswering, AutoTokenizer

    folder = weights.pretrained_folder()
    loaded = {
        weights.plain_name(n): p for n, p in AutoModelForQuestionAnswering.from_pretrained(folder).state_dict().items()
    }
    for name in tiny_checkpoint.config.shapes():
        assert np.array_equal(loaded[name].numpy(), tiny_checkpoint.arrays[name])
    for fast in (False, True):
        tokenizer = AutoTokenizer.from_pretrained(folder, use_fast=fast)
        assert tokenizer.tokenize("A") == ["a"]


def test_it_is_written_once_though_two_ask_and_an_earlier_try_was_killed(source, tmp_path):
    abandoned = tmp_path / "缓存 home/models/.partial-killed"
    abandoned.mkdir(parents=True)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: weights.pretrained_folder(), range(2))
    written = (first / "model.safetensors").stat().st_mtime_ns
    assert first == second == weights.pretrained_folder()
    assert (first / "model.safetensors").stat().st_mtime_ns == written and not abandoned.exists()


def test_it_follows_a_change_in_the_users_model(source, tiny_checkpoint):
    weights.pretrained_folder()
    changed = {name: array + 1 for name, array in tiny_checkpoint.arrays.items()}
    save_file(changed, source / "model.safetensors")
    name = "embeddings.layer_norm.bias"
    assert np.array_equal(weights.load_checkpoint(weights.pretrained_folder()).arrays[name], changed[name])


@pytest.mark.parametrize(("name", "content"), [("lora_config.json", {"r": 8}), ("added_tokens.json", {"大运河": 99})])
def test_a_model_is_not_run_without_a_part_that_lies_beside_it(tiny_checkpoint, tmp_path, name, content):
    folder = tmp_path / "reader"
    folder.mkdir()
    write_pretrained(tiny_checkpoint, folder)
    write_json(
        folder / "config.json", {**read_json(folder / "config.json"), "architectures": ["BertForQuestionAnswering"]}
    )
    write_json(folder / "added_tokens.json", {"[PAD]": 0})  # Hugging Face may list the vocabulary's own
    assert weights.open_model(folder).task == "qa"
    write_json(folder / name, content)
    with pytest.raises(CourseError, match=name):
        load_reader(folder)
