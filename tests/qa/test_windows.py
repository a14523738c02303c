import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from course_utils import data, qa
from course_utils.errors import CourseError

PIECES = [
    *"北京大运河是的年",
    "。",
    "，",
    "？",
    " ",
    "  ",
    "\u3000",
    "\n",
    "😀",
    "𠮷",
    "龘",
    "Anya",
    "grand",
    "2014",
    "é",
    "İ",
    "[SEP]",
]
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *"北京大运河是的年。，？[]", "grand", "an", "##ya", "20", "##14", "e"]
TOKENIZER = qa.Tokenizer(WORDS)
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=120).map("".join).filter(str.strip)
questions = st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join).filter(str.strip)
readings = st.builds(qa.Reading, length=st.integers(24, 64), packed=st.booleans(), stride=st.integers(1, 200))


def windows_of(passage, question="大运河", reading=qa.Reading(24), **options):  # noqa: B008
    return qa.make_windows(TOKENIZER, TOKENIZER(question), TOKENIZER(passage), reading, **options)


def peak(window, position):
    return 10.0 * (np.arange(len(window)) == position)


@given(texts, questions, readings, st.integers(0, 99))
def test_any_logits_give_an_exact_slice_in_its_sentence(passage, question, reading, seed):
    rng = np.random.default_rng(seed)
    reader = qa.Reader(lambda ids, types: tuple(rng.normal(size=(2, *ids.shape))), TOKENIZER, reading)
    answer = reader.ask(passage, question)
    assert answer.text == passage[answer.start : answer.end] == answer.text.strip() != ""
    assert 0 <= answer.score <= 1
    assert passage[answer.sentence_start :].startswith(answer.sentence) and answer.text in answer.sentence
    if "\n" not in passage:  # it is one passage, and the model saw all of the answer
        assert any(w.label(answer.start, answer.end) != qa.NO_ANSWER for w in windows_of(passage, question, reading))


@given(texts, questions, readings, st.data())
def test_a_label_decodes_to_its_answer_and_a_partial_answer_has_none(passage, question, reading, draw):
    tokens = TOKENIZER(passage)
    first = draw.draw(st.sampled_from([0, len(tokens) - 1]) | st.integers(0, len(tokens) - 1))
    last = draw.draw(st.integers(first, min(first + 3, len(tokens) - 1)))
    span = int(tokens.offsets[first, 0]), int(tokens.offsets[last, 1])
    windows = windows_of(passage, question, reading)
    for window in windows:
        assert len(window) <= reading.length
        start, end = window.label(*span)
        assert ((start, end) != qa.NO_ANSWER) == (set(range(first, last + 1)) <= set(window.positions))
        if start:
            (best,) = qa.best_spans(window, peak(window, start), peak(window, end))
            assert (best.start, best.end) == span
    assert reading.packed or any(window.label(*span) != qa.NO_ANSWER for window in windows)


@given(texts, questions, readings)
def test_sliding_windows_cover_every_token_and_a_short_passage_is_packed_whole(passage, question, reading):
    count = len(TOKENIZER(passage))
    assume(not reading.packed or count + len(TOKENIZER(question)) + 3 <= reading.length)
    windows = windows_of(passage, question, reading)
    assert set(np.concatenate([window.positions for window in windows])) == set(range(count))


def test_packing_finds_the_matching_sentence_and_no_answer_crosses_a_gap():
    passage = "北京是大运河的。" + "年年年年年年年年年年年年年。" * 9 + "大运河的北京。"
    (window,) = windows_of(passage)
    assert window.positions[0] == 0 and window.positions[-1] == len(passage) - 1
    (best,) = qa.best_spans(window, peak(window, window.first), peak(window, len(window) - 2))
    assert "年" not in passage[best.start : best.end]


def test_brevity_prefers_the_shorter_of_two_close_answers_without_adding_doubt():
    (window,) = windows_of("北京是大运河的")
    logits = peak(window, window.first), 0.95 * peak(window, window.first + 1) + peak(window, window.first + 6)
    plain, brief = (qa.best_spans(window, *logits, count=99, brevity=brevity) for brevity in (0, 1))
    assert (plain[0].end, brief[0].end) == (7, 2)
    assert sum(s.probability for s in brief) == pytest.approx(sum(s.probability for s in plain))


def test_match_types_mark_shared_tokens_and_pairs_but_not_different_unknown_words():
    assert qa.match_types(TOKENIZER("运河年龘"), TOKENIZER("大运河是年😀龘")).tolist() == [1, 3, 3, 1, 2, 1, 2]


def test_special_tokens_and_half_surrogates_in_a_text_stay_text():
    tokens = TOKENIZER("[SEP]\ud83d北")
    assert TOKENIZER.sep_id not in tokens.ids
    assert tokens.offsets[-1].tolist() == [6, 7]


@pytest.mark.parametrize("packed", [True, False])
@pytest.mark.parametrize(
    ("passage", "question", "message"),
    [("", "北", "passage is empty"), (" \u3000\u200b", "北", "passage is empty"), ("北", " ", "question is empty"),
     ("北京", "北" * 21, "fills the window"), ("北京", "北" * 900, "fills the window")],
)  # fmt: skip
def test_hopeless_input_is_a_clear_error(passage, question, message, packed):
    with pytest.raises(CourseError, match=message):
        qa.Reader(None, TOKENIZER, qa.Reading(24, packed)).ask(passage, question)


def test_a_text_past_the_limit_is_refused():
    with pytest.raises(CourseError, match="limit is 5,000,000"):
        qa.Reader(None, TOKENIZER).ask("北" * 5_000_001, "北")


def test_an_answer_is_doubtful_when_the_model_prefers_cls_and_its_html_is_escaped():
    def prefers(position):
        return lambda ids, types: (20.0 * (np.arange(ids.shape[1]) == position)[None],) * 2

    assert qa.Reader(prefers(0), TOKENIZER).ask("北京<b>", "河").doubtful
    answer = qa.Reader(prefers(3), TOKENIZER).ask("北京<b>", "河")
    assert not answer.doubtful and "<mark>北</mark>京&lt;b&gt;" in answer._repr_html_()


def test_training_windows_hold_their_answer_and_unanswerable_ones_do_not(tiny_checkpoint):
    examples = data.load_examples("sample:train")
    tokenizer = qa.Tokenizer(tiny_checkpoint.vocabulary)
    features = qa.make_features(examples, tokenizer, qa.Reading(128), unanswerable=0.2)
    answered = [f for f in features if f.start]
    assert [f.window.passage.text[slice(*f.window.characters(f.start, f.end))] for f in answered] == [
        example.answers[0] for example in examples
    ]
    assert 20 < len(features) - len(answered) < 70


def test_each_passage_is_tokenized_once():
    seen = []

    class Counting(qa.Tokenizer):
        def __call__(self, text):
            seen.append(text)
            return super().__call__(text)

    qa.make_features(
        [data.Example(str(i), "北京是的", "河", ("北京",), 0) for i in range(5)], Counting(WORDS), qa.Reading()
    )
    assert seen.count("北京是的") == 1


@given(st.integers(1, 60), st.integers(1, 9), st.integers(1, 3))
def test_a_recipe_visits_every_feature_once_an_epoch_at_a_positive_rate(count, batch_size, epochs):
    recipe = qa.Recipe(batch_size=batch_size, epochs=epochs)
    batches = recipe.batches(count)
    assert np.bincount(np.concatenate(batches)).tolist() == [epochs] * count
    assert all(0 < recipe.rate_at(step, len(batches)) <= recipe.rate for step in range(len(batches)))
