"""A folder that the release migrated passes its proof, and gives the same logits."""

import json

import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("frameworks")
FOLDERS = ["migrated_reader", "migrated_classifier"]


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_proof_holds(course, stored, folder):
    report = json.loads(course("verify", stored / folder, "--mindir", "--json"))
    assert report["passed"]
    assert {check["stage"] for check in report["checks"]} >= {"layer", "output", "mindir"}


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_checkpoint_and_the_mindir_give_the_same_logits(stored, expected, folder):
    import mindspore as ms

    from course_utils.with_mindspore import build_model, exported

    saved = exported.open_exported(stored / folder)
    inputs = [ms.Tensor(expected[name], ms.int64) for name in ("input_ids", "token_type_ids")]
    for model in (build_model(saved.checkpoint, saved.task), exported.load_mindir(stored / folder)):
        logits = [part.asnumpy() for part in model(*inputs)]  # starts and ends, or a classifier's rows
        np.testing.assert_allclose(logits, expected["logits"][folder], atol=1e-3)


def test_a_classifier_keeps_its_labels(stored):
    from course_utils.with_mindspore import exported

    saved = exported.open_exported(stored / "migrated_classifier")
    assert saved.task == "classification"
    assert saved.labels == {"0": "差评", "1": "中评", "2": "好评"}
