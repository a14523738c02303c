"""The questions that `course train --mix` adds."""

import json
from collections import Counter

import pytest

from course_utils import data, qa
from course_utils.cli import build_parser
from course_utils.cli.training import training_examples
from course_utils.errors import CourseError
from course_utils.training import mix

BRIDGE = data.Example("1", "白鹭桥位于南湖。白鹭桥建于1907年。桥很长。", "白鹭桥建于哪一年？", ("1907年",), 13)


def test_each_kind_changes_the_passage_as_it_says():
    assert mix.without_answer(BRIDGE).context == "白鹭桥位于南湖。桥很长。"
    assert mix.under_heading(BRIDGE).context == "白鹭桥：它位于南湖。它建于1907年。桥很长。"
    assert "".join(mix.as_list(BRIDGE).context.split()) == "白鹭桥位于南湖；白鹭桥建于1907年；桥很长"
    texts = [BRIDGE.context, "熊猫吃竹子。", "望江桥建于1958年。"]
    assert mix.on_look_alike(BRIDGE, qa.Library([data.Document(text) for text in texts])).context == texts[2]


def test_a_text_with_lines_is_trained_on_as_it_is_read():
    table = "# 桥\n|名|年|长|\n|-|-|-|\n|甲桥|1907年|9米|\n|乙桥|1958年|7米|"
    example = data.Example("1", table, "乙桥是哪年的？", ("1958年",), table.index("1958"))
    own, neighbour = mix.as_read(example), mix.on_neighbour(example)
    assert (own.context, own.start) == ("桥：名是乙桥，年是1958年，长是7米。", 9)
    assert neighbour.unanswerable and neighbour.context == "桥：名是甲桥，年是1907年，长是9米。"
    assert mix.as_read(data.Example("2", table, "乙桥多宽？", unanswerable=True)).context == own.context


@pytest.mark.parametrize("seed", range(3))
def test_every_made_question_has_a_true_label(seed):
    examples = data.load_examples("sample:train")
    sources, mixed = {example.id: example for example in examples}, mix.mix(examples, seed)
    assert mixed[: len(examples)] == examples and mixed == mix.mix(examples, seed)
    made = mixed[len(examples) :]
    assert Counter(example.id.split("/")[-1] for example in made).keys() >= mix.SHARES.keys() - {"heading", "neighbour"}
    for example in made:
        source = example.id.rpartition("/")[0]
        if not example.unanswerable:
            assert example.context[example.start : example.end] == example.answers[0]
        else:
            assert sources[source].answers[0] not in example.context


def test_several_files_are_joined_and_what_is_held_out_reaches_no_made_question(tmp_path):
    file = tmp_path / "留出.jsonl"
    command = ["train", "sample:train", "sample:dev", "--mix", "--hold-out", str(file), "--out", "x"]
    examples, held_out = training_examples(build_parser().parse_args(command)), data.load_examples(file)
    assert len([example for example in examples if "/" not in example.id]) + len(held_out) == 320
    assert len(examples) > 320 and len(held_out) == 16
    assert {(e.id, e.start, e.answers) for e in held_out} < {
        (e.id, e.start, e.answers) for e in data.load_examples("sample:dev")
    }
    trained_on = json.dumps([example.context for example in examples], ensure_ascii=False)
    assert not any(example.context[-20:] in trained_on for example in held_out)


def test_the_same_passages_are_held_out_whatever_is_drawn(tmp_path):
    file, held_out = tmp_path / "held_out.jsonl", set()
    for flags in ([], ["--limit", "9", "--seed", "1"]):
        command = ["train", "sample:dev", "--hold-out", str(file), "--out", "x", *flags]
        assert len(training_examples(build_parser().parse_args(command))) == (9 if flags else 80)
        held_out.add(file.read_bytes())
    assert len(held_out) == 1


def test_a_file_that_is_named_twice_is_drawn_from_twice_but_cannot_be_held_out(tmp_path):
    command = ["train", "sample:train", "sample:train", "--limit", "5", "--out", "x"]
    drawn = training_examples(build_parser().parse_args(command))
    assert len(drawn) == 10 and drawn[:5] != drawn[5:]  # the two draws are independent, and may overlap
    with pytest.raises(CourseError, match="only once"):
        training_examples(build_parser().parse_args([*command, "--hold-out", str(tmp_path / "a.jsonl")]))
