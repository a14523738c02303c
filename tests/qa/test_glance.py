"""A short window is read first, and the whole one only if that leaves doubt."""

import numpy as np
import pytest

from course_utils import data, qa
from course_utils.errors import CourseError

TOKENIZER = qa.Tokenizer(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *"北京河湖山。"])
FILLER = "山山山山山山山。" * 8
NEAR, FAR = f"北京河。{FILLER}湖。", f"北京山。{FILLER}山山山山山山河。"


def reader_and_widths(glance=24):
    """A model that answers 河, or else 湖 less gladly, or else nothing; and the windows that it has been given."""
    widths = []

    def logits(ids, types):
        widths.extend(np.count_nonzero(ids, axis=1).tolist())
        liking = {"河": 20.0, "湖": 15.0, "[CLS]": 10.0}
        scores = np.array([[liking.get(token, 0.0) for token in TOKENIZER.spell(row)] for row in ids])
        return scores, scores

    return qa.Reader(logits, TOKENIZER, qa.Reading(128, glance=glance)), widths


@pytest.mark.parametrize(("text", "windows"), [(NEAR, 1), (FAR, 2)])
def test_the_whole_window_is_read_only_if_the_glance_lacks_the_answer(text, windows):
    reader, widths = reader_and_widths()
    answer = reader.ask(text, "北京")
    assert (answer.text, answer.doubtful) == ("河", False)
    assert widths[0] <= 24 and widths[1:] == [len(text) + 5] * (windows - 1)


@pytest.mark.parametrize(
    ("text", "question", "glance"), [(NEAR[:28], "北京", 24), (NEAR, "北京" * 8, 24), (NEAR, "北京", 0)]
)
def test_a_short_passage_or_a_long_question_gets_no_glance(text, question, glance):
    reader, widths = reader_and_widths(glance)
    reader.ask(text, question)
    assert widths == [len(text) + len(question) + 3]


def test_further_answers_come_from_the_whole_window():
    reader, _widths = reader_and_widths()
    answers = reader.top_answers(NEAR, "北京", 2)
    assert answers[0] == reader.ask(NEAR, "北京") and answers[1].text == "湖"


def test_many_questions_get_the_answers_of_one_at_a_time():
    reader, _widths = reader_and_widths()
    examples = [data.Example(str(n), "山" * (n % 7) + [NEAR, FAR, "湖。"][n % 3], "北京") for n in range(150)]
    assert reader.answer_all(examples) == [reader.ask(example.context, example.question) for example in examples]


@pytest.mark.parametrize(("likeliest", "windows"), [("北京河。", 1), ("北京山。", 4)])
def test_further_passages_are_read_only_after_doubt_and_first_in_the_same_document(likeliest, windows):
    reader, widths = reader_and_widths()
    elsewhere = [data.Document("山山。\n\n" * 5 + "河。")]
    answer = reader.ask([*elsewhere, data.Document(f"{likeliest}\n\n山。\n\n湖。")], "北京")
    assert (answer.text, answer.doubtful, len(widths)) == ("河" if windows == 1 else "湖", False, windows)


def test_an_answer_without_doubt_comes_before_a_better_ranked_one_with_it():
    reader, _widths = reader_and_widths()
    assert reader.ask("北京北京1河。\n\n北京山山山山2湖。", "北京2").text == "湖"


def test_a_negative_glance_is_refused():
    with pytest.raises(CourseError, match="glance"):
        qa.Reading(glance=-1)
