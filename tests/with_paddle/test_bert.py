import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from course_utils import data, load_reader, qa, weights
from course_utils.errors import CourseError

pytestmark = pytest.mark.usefixtures("frameworks")
REFERENCE = json.loads((Path(__file__).parents[1] / "reference/bert_base_chinese.json").read_text(encoding="utf-8"))


def test_bert_base_chinese_matches_the_reference_at_every_recorded_layer():
    import paddle

    from course_utils.with_paddle import build_model

    checkpoint = weights.load_checkpoint()
    tokenizer = qa.Tokenizer(checkpoint.vocabulary, checkpoint.lower_case)
    texts = tokenizer(REFERENCE["question"]), tokenizer(REFERENCE["context"])
    ids, types = qa.pad_windows(qa.make_windows(tokenizer, *texts, qa.Reading(match_types=False)))
    assert (ids[0].tolist(), types[0].tolist()) == (REFERENCE["input_ids"], REFERENCE["token_type_ids"])

    model = build_model(checkpoint, "bare")
    output = model(paddle.to_tensor(ids), paddle.to_tensor(types), output_hidden_states=True, return_dict=True)
    for layer, expected in REFERENCE["hidden"].items():
        ends = output.hidden_states[int(layer)].numpy()[0, [0, -1], :8]
        np.testing.assert_allclose(ends, [expected["first_token"], expected["last_token"]], atol=1e-4, rtol=0)
    np.testing.assert_allclose(output.pooler_output.numpy()[0, :8], REFERENCE["pooled"], atol=1e-4, rtol=0)


def test_a_reader_without_a_head_is_an_error(tiny_checkpoint):
    from course_utils.with_paddle import build_model

    with pytest.raises(CourseError, match=r"classifier\.weight"):
        build_model(tiny_checkpoint)


@pytest.mark.parametrize("family", ["bert", "ernie"])
def test_a_folder_saved_by_paddlenlp_opens_with_the_same_weights(tiny_checkpoint, tmp_path, family):
    from course_utils.with_paddle import build_model

    original = replace(tiny_checkpoint, config=replace(tiny_checkpoint.config, model_type=family)).with_head()
    build_model(original).save_pretrained(str(tmp_path))
    loaded = weights.load_checkpoint(tmp_path)
    assert loaded.config == original.config
    np.testing.assert_equal(loaded.arrays, original.arrays)


def test_an_answer_does_not_depend_on_its_batch_mates(tiny_checkpoint):
    from course_utils.with_paddle import make_reader

    reader, examples = (
        make_reader(tiny_checkpoint.with_match_types().with_head(), qa.Reading()),
        data.load_examples("sample:dev")[:16],
    )
    for example, together in zip(examples, reader.answer_all(examples)):
        alone = reader.ask(example.context, example.question)
        assert (alone.start, alone.end) == (together.start, together.end)
        assert alone.score == pytest.approx(together.score, rel=1e-4)


def test_the_shipped_reader_finds_one_sentence_in_a_million_characters_and_reads_traditional_characters():
    reader = load_reader()
    filler = "".join({example.context: None for example in data.load_examples("sample:train")}) * 45
    document = f"{filler}青石镇图书馆的新馆于2019年开放，藏书约八万册。{filler}"
    assert len(document) > 1_000_000
    answer = reader.ask(document, "青石镇图书馆的新馆是哪一年开放的？")
    assert (answer.text, answer.start, answer.doubtful) == ("2019年", len(filler) + 10, False)
    assert reader.ask("這座圖書館位於臺南，於1975年啟用。", "圖書館位於哪裡？").text == "臺南"


@pytest.mark.real_data
def test_the_shipped_reader_scores_well_on_cmrc_dev():
    assert load_reader().evaluate(data.draw(data.load_examples("cmrc2018:dev"), 100)).f1 > 76
