"""Lesson 10: match types, packing and LoRA."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_

EXERCISES = [
    Exercise(
        id="mark_matches",
        title=N_("mark the matches"),
        prompt=N_(
            "`question` and `passage` are lists of token ids. Return a type for each passage token: 3 if it and a "
            "neighbour also stand side by side, in that order, in the question; otherwise 2 if it occurs in the "
            "question; otherwise 1."
        ),
        stub="""
            def mark_matches(question, passage):
                raise NotImplementedError
        """,
        solution="""
            def mark_matches(question, passage):
                types = [2 if token in question else 1 for token in passage]
                pairs = set(zip(question, question[1:]))
                for i in range(len(passage) - 1):
                    if (passage[i], passage[i + 1]) in pairs:
                        types[i] = types[i + 1] = 3
                return types
        """,
        explanation=N_("Mark single tokens first. Then each shared pair raises both of its tokens to 3."),
        inputs=lambda rng, size: (rng.integers(5, 10, 4).tolist(), rng.integers(5, 11, 2 * size).tolist()),
        edge_cases=[([5, 6], [5, 6]), ([5, 6], [6, 5]), ([5], [7])],
        mistakes=[
            Mistake(N_("Both tokens of a shared pair get a 3."), "types[i] = types[i + 1]", "types[i]"),
            Mistake(N_("Type 0 is the question's. A plain passage token is 1."), "else 1", "else 0"),
        ],
    ),
    Exercise(
        id="pack_sentences",
        title=N_("pack a window"),
        prompt=N_(
            "Go through the sentences from the highest score down, and take each one whose size still fits in `room`. "
            "Return the indices of those that you took, in the passage's order."
        ),
        stub="""
            def pack_sentences(scores, sizes, room):
                raise NotImplementedError
        """,
        solution="""
            def pack_sentences(scores, sizes, room):
                taken = []
                for i in sorted(range(len(scores)), key=lambda i: -scores[i]):
                    if sizes[i] > room:
                        continue
                    taken.append(i)
                    room -= sizes[i]
                return sorted(taken)
        """,
        explanation=N_("Choose by score, but read in the original order, so that the text still makes sense."),
        inputs=lambda rng, size: (rng.permutation(size).tolist(), rng.integers(1, 9, size).tolist(), 2 * size + 4),
        edge_cases=[([1, 2], [2, 2], 5), ([3, 2, 1], [2, 9, 2], 5), ([1], [4], 4)],
        mistakes=[
            Mistake(N_("Put the sentences back in the passage's order."), "sorted(taken)", "taken"),
            Mistake(N_("When one sentence is too long, a shorter one may still fit."), "continue", "break"),
            Mistake(N_("A sentence that fills the room exactly does fit."), "> room", ">= room"),
        ],
    ),
    Exercise(
        id="merge_lora",
        title=N_("find the bug in the merge"),
        prompt=N_(
            "A LoRA layer computes `x @ weight + (x @ a * scale) @ b`. This should return the one matrix that does "
            "the same. The shapes are right, but the merged reader scores worse than the trained one. Mend it."
        ),
        stub=Mistake(N_("Compare with the layer's formula. Which argument is never used?"), "scale * ", ""),
        solution="""
            import numpy as np


            def merge_lora(weight, a, b, scale):
                return np.asarray(weight) + scale * np.matmul(a, b)
        """,
        explanation=N_("Take x out of both terms: what is left is weight + scale * a @ b."),
        inputs=lambda rng, size: (
            rng.normal(size=(size + 1, size + 1)),
            rng.normal(size=(size + 1, 2)),
            rng.normal(size=(2, size + 1)),
            float(rng.integers(2, 5)),
        ),
        edge_cases=[([[1.0, 0.0], [0.0, 1.0]], [[1.0], [0.0]], [[0.0, 1.0]], 2.0)],
        mistakes=[
            Mistake(N_("Only the change is scaled, not the weight."), "np.asarray", "scale * np.asarray"),
            Mistake(N_("The weight is (in, out), and so is `a @ b`: don't transpose."), "(a, b)", "(a, b).T"),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="b_starts_at_zero",
        prompt=N_("LoRA's `B` starts at zero. Why doesn't `A` start at zero too?"),
        options=[
            right(N_("Neither would ever change."), N_("The gradient of each is multiplied by the other.")),
            wrong(N_("The layer's output would be zero."), N_("The frozen weight still gives its usual output.")),
            wrong(N_("It would use more memory."), N_("A matrix takes the same memory whatever its values are.")),
        ],
    ),
    Question(
        id="packing_ceiling",
        prompt=N_("The packed window misses the answer for one question in ten. What can win those questions back?"),
        options=[
            wrong(
                N_("More epochs."), N_("However well it trains, the model can't point at text that it is not shown.")
            ),
            wrong(N_("More layers."), N_("A deeper model reads the same window, with the answer still missing.")),
            right(N_("A longer window."), N_("More sentences fit, so fewer answers are left out.")),
        ],
    ),
]
