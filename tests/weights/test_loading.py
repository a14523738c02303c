import json
import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from course_utils import data, files, qa, weights
from course_utils.errors import CourseError


@pytest.fixture
def folder(tiny_model_folder, tmp_path):
    return shutil.copytree(tiny_model_folder, tmp_path / "model")


def test_a_missing_weight_is_an_error_that_names_it(folder, tiny_checkpoint):
    arrays = dict(tiny_checkpoint.arrays)
    del arrays["encoder.layers.1.norm2.bias"]
    save_file(arrays, folder / "model.safetensors")
    with pytest.raises(CourseError, match=r"encoder\.layers\.1\.norm2\.bias"):
        weights.load_checkpoint(folder)


def test_a_weight_of_the_wrong_shape_is_an_error(tiny_checkpoint):
    with pytest.raises(CourseError, match="has shape"):
        replace(tiny_checkpoint, config=replace(tiny_checkpoint.config, intermediate_size=65))


def test_another_architecture_is_refused_by_name(folder):
    (folder / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(CourseError, match="gpt2"):
        weights.load_checkpoint(folder)


@pytest.mark.parametrize("name", ["model_state.pdparams", "pytorch_model.bin"])
def test_opening_a_model_never_runs_its_code(folder, name):
    class MakesFolder:
        def __reduce__(self):
            return shutil.copytree, (str(folder), str(folder.parent / "ran"))

    (folder / "model.safetensors").unlink()
    (folder / name).write_bytes(pickle.dumps({"weight": MakesFolder()}))
    with pytest.raises(CourseError, match="may only hold arrays"):
        weights.load_checkpoint(folder)
    assert not (folder.parent / "ran").exists()


@pytest.mark.parametrize("name", ["torch_zip.bin", "torch_legacy.bin"])
def test_both_pytorch_layouts_are_read_without_pytorch(name, request):
    # Written by torch.save: arange(12).reshape(3, 4), its transpose, its last row, and a float16 copy.
    arrays = weights.formats.read_arrays(request.path.parent / name)
    grid = np.arange(12).reshape(3, 4)
    expected = {"grid": grid, "transposed": grid.T, "row": grid[2], "half": grid}
    assert {key: array.tolist() for key, array in arrays.items()} == {k: v.tolist() for k, v in expected.items()}


def test_a_reader_refuses_other_base_weights_and_a_newer_format(folder, tiny_checkpoint, tmp_path):
    head = {n: a for n, a in tiny_checkpoint.with_head().arrays.items() if n.startswith("classifier")}
    weights.SavedReader(weights.Base.at(folder), 2, qa.Reading(), head).save(tmp_path / "reader")
    assert weights.open_reader(tmp_path / "reader").checkpoint().config.type_vocab_size == 4

    save_file({name: array + 1 for name, array in tiny_checkpoint.arrays.items()}, folder / "model.safetensors")
    with pytest.raises(CourseError, match="holds other weights"):
        weights.open_reader(tmp_path / "reader").checkpoint()

    (tmp_path / "reader/reader.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(CourseError, match="newer release"):
        weights.open_reader(tmp_path / "reader")


def head_of(checkpoint):
    return {name: array for name, array in checkpoint.with_head().arrays.items() if name.startswith("classifier")}


def test_a_reader_that_the_first_release_trained_beside_a_backup_keeps_those_weights(folder, tiny_checkpoint, tmp_path):
    # That release read both files, so the backup's weights won, and it stored both digests.
    backup = {name: array + 1 for name, array in tiny_checkpoint.arrays.items()}
    save_file(backup, folder / "model_epoch1.safetensors")
    digests = [files.checksum(folder / name) for name in ("model.safetensors", "model_epoch1.safetensors")]
    base = weights.Base("+".join(digests), str(folder))
    weights.SavedReader(base, 2, qa.Reading(), head_of(tiny_checkpoint)).save(tmp_path / "reader")

    name = "embeddings.layer_norm.bias"
    np.testing.assert_array_equal(weights.load_checkpoint(tmp_path / "reader").arrays[name], backup[name])
    assert weights.Base.at(folder).sha256 == digests[0]
    (folder / "model_epoch1.safetensors").unlink()
    with pytest.raises(CourseError, match=f"{digests[1]}. Put that file back"):
        weights.open_model(tmp_path / "reader")


def test_the_base_model_is_hashed_once_and_has_no_dropout(monkeypatch):
    hashed, checksum = [], files.checksum

    def counted(path, *rest):
        hashed.append(path.name)
        return checksum(path, *rest)

    weights.base_model_folder()
    weights.folders._digest_of.cache_clear()
    monkeypatch.setattr(weights.folders, "checksum", counted)
    monkeypatch.setattr(data.registry, "checksum", counted)
    weights.Base.at()
    assert weights.open_model(weights.shipped_reader_folder()).checkpoint.config.hidden_dropout_prob == 0
    assert weights.load_checkpoint().config.hidden_dropout_prob == 0
    assert hashed.count("model.safetensors") == 1


def test_a_mindspore_checkpoint_is_read_as_mindspore_wrote_it(frameworks, tmp_path, monkeypatch):
    import mindspore as ms

    monkeypatch.setattr("mindspore.train.serialization.SLICE_SIZE", 1)  # in KB; larger tensors are cut into slices
    rng = np.random.default_rng(0)
    arrays = {"大.weight": rng.random((300, 7), np.float32), "bias": rng.random(1, np.float32)}
    ms.save_checkpoint([{"name": n, "data": ms.Tensor(a)} for n, a in arrays.items()], str(tmp_path / "model.ckpt"))
    assert (tmp_path / "model.ckpt").read_bytes().count("大.weight".encode()) > 1
    np.testing.assert_equal(weights.formats.read_arrays(tmp_path / "model.ckpt"), arrays)


def test_the_shipped_reader_is_small_and_within_its_training_budget():
    shipped = weights.open_reader()
    assert (weights.shipped_reader_folder() / "adapter.safetensors").stat().st_size <= 6_000_000
    assert shipped.layers == 12 and shipped.base.folder is None
    assert sum(run["tokens"] for run in shipped.history) <= 8_500_000
