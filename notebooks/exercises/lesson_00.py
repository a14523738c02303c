"""Lesson 00: one small exercise and one question, to show how the checks work."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def passage_and_span(rng, size):
    passage = "".join(rng.choice(list("大运河从北京到杭州全长约一千八百公里"), size + 3))
    start = int(rng.integers(0, size))
    return passage, start, int(rng.integers(start + 1, size + 3))


EXERCISES = [
    Exercise(
        id="answer_text",
        title=N_("cut out the answer"),
        prompt=N_(
            "The reader answers with two positions in the passage: `start`, the answer's first character, and `end`, "
            "the first character after it. Return the answer's text. "
            'For example, `answer_text("从北京到杭州", 1, 3)` is `"北京"`.\n\n'
            "Replace the `raise` line with your code, and run the cell. Try a wrong answer too, and read the hint."
        ),
        stub="""
            def answer_text(passage, start, end):
                raise NotImplementedError
        """,
        solution="""
            def answer_text(passage, start, end):
                return passage[start:end]
        """,
        explanation=N_("A slice includes its start and leaves out its end, just as the reader's positions do."),
        inputs=passage_and_span,
        edge_cases=[("北京", 0, 2), ("北京", 1, 1)],
        mistakes=[
            Mistake(N_("`end` is already one past the answer, so add nothing to it."), ":end]", ":end + 1]"),
            Mistake(N_("`end` is a position in the passage, not the answer's length."), ":end]", ":start + end]"),
        ],
        hint=N_("A slice, `text[a:b]`, takes the characters from `a` up to, but not including, `b`."),
    ),
]

QUESTIONS = [
    Question(
        id="version_conflict",
        prompt=N_("A library fails to import because another has the wrong version. What is the lasting cure?"),
        options=[
            wrong(
                N_("Edit the library's file until the error goes away."),
                N_("The next installation undoes the edit, and nobody else can repeat your results."),
            ),
            right(
                N_("Install the pinned versions, which are known to work together."),
                N_("The pins describe one working set, and `course doctor` tells you where yours differs."),
            ),
            wrong(
                N_("Upgrade every package to its newest version."),
                N_("The newest versions were never tested together, and some contradict each other."),
            ),
        ],
    ),
]
