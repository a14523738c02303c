import re
from dataclasses import asdict, replace

import numpy as np
import pytest

from course_utils import qa, weights
from course_utils.cli import build_parser
from course_utils.cli.training import chosen_training


def chosen(*flags, questions=1000):
    return chosen_training(build_parser().parse_args(["train", "x", "--out=y", *flags]), questions)


def test_going_on_from_a_reader_keeps_its_shape(tiny_model_folder, tmp_path):
    pair = {"encoder.layers.0.linear1.lora_A": np.zeros((32, 4), np.float16)}
    weights.SavedReader(weights.Base.at(tiny_model_folder), 1, qa.Reading(48), pair).save(tmp_path)
    recipe, start = chosen("--from", str(tmp_path))
    assert (recipe.lora_rank, recipe.reading, start.layers) == (4, qa.Reading(48), 1)


def test_training_goes_on_from_the_shipped_reader_and_repeats_a_small_file():
    assert chosen()[1].history == weights.open_reader().history
    assert [chosen(questions=count)[0].epochs for count in (3, 150, 400)] == [5, 3, 1]


def test_the_model_cards_commands_give_the_shipped_readers_settings(tmp_path):
    card = (weights.shipped_reader_folder() / "README.md").read_text(encoding="utf-8")
    commands = re.findall(r"(?m)^course (train .*)", card)
    shipped = weights.open_reader()
    assert len(commands) == len(shipped.history)
    for command, run in zip(commands, shipped.history):
        args = build_parser().parse_args(command.split())
        args.reader = args.reader and str(tmp_path / args.reader)
        recipe, _start = chosen_training(args, run["questions"])
        assert run["recipe"]["reading"].items() <= asdict(recipe.reading).items()
        assert replace(recipe, reading=None) == qa.Recipe(**{**run["recipe"], "reading": None})
        (tmp_path / args.out).mkdir()
        replace(shipped, reading=recipe.reading).save(tmp_path / args.out)
    assert recipe.reading == shipped.reading


def test_the_published_recipe_starts_afresh_and_is_left_as_published():
    recipe, start = chosen("--recipe=published", questions=3)
    assert recipe == qa.RECIPES["published"] and isinstance(start, weights.Base)


@pytest.mark.parametrize("flag", ["--limit=0", "--batch-size=-2", "--window=wide"])
def test_a_count_must_be_a_whole_number_above_zero(flag, capsys):
    with pytest.raises(SystemExit):
        chosen(flag)
    assert "not a whole number above 0" in capsys.readouterr().err
