import json
from pathlib import Path

import pytest

from course_utils import data, qa

CASES = json.loads((Path(__file__).parents[1] / "reference/cmrc_scores.json").read_text(encoding="utf-8"))["cases"]


@pytest.mark.parametrize("case", CASES)
def test_scores_equal_the_official_scorers(case):
    assert qa.exact_match(case["prediction"], case["answers"]) == case["em"]
    assert qa.f1_score(case["prediction"], case["answers"]) == pytest.approx(case["f1"], abs=1e-6)


def test_a_missing_prediction_scores_zero_and_an_unlabelled_question_is_not_counted():
    examples = [data.Example(name, "北京", "哪里", answers) for name, answers in zip("abc", [("北京",), ("北京",), ()])]
    assert qa.evaluate(examples, {"a": "北京", "c": "北京"}) == qa.Scores(50, 50, 2)
