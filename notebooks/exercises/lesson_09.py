"""Lesson 09: windows, span labels, decoding and F1."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_

EXERCISES = [
    Exercise(
        id="window_ranges",
        title=N_("slide a window"),
        prompt=N_(
            "A passage has `count` tokens, and a window holds at most `room`. Return a list of each window's "
            "`(first, stop)`, where `stop` is one past its last token. Start at 0, move on by `stride`, and end with "
            "the first window that reaches the end."
        ),
        stub="""
            def window_ranges(count, room, stride):
                raise NotImplementedError
        """,
        solution="""
            def window_ranges(count, room, stride):
                ranges = []
                for first in range(0, count, stride):
                    ranges.append((first, min(first + room, count)))
                    if first + room >= count:
                        break
                return ranges
        """,
        explanation=N_("Once a window reaches the end, any later one would hold nothing new."),
        hint=N_("Try it on paper: 7 tokens, a room of 4 and a stride of 2 give (0, 4), (2, 6) and (4, 7)."),
        inputs=lambda rng, size: (int(rng.integers(1, 6 * size)), size + 2, int(rng.integers(1, size + 3))),
        edge_cases=[(3, 5, 2), (5, 5, 2), (6, 4, 2), (7, 4, 2)],
        mistakes=[
            Mistake(N_("The last window stops where the passage does."), "min(first + room, count)", "first + room"),
            Mistake(N_("A window that ends exactly at the end is the last one."), ">= count", "> count"),
            Mistake(N_("Move on by `stride`, so that the windows overlap."), "count, stride)", "count, room)"),
        ],
    ),
    Exercise(
        id="best_pair",
        title=N_("decode a span"),
        prompt=N_(
            "Return the `(i, j)` with the largest `starts[i] + ends[j]`. The span runs from token `i` to token `j`, "
            "both included, so it has at least one token. It may have at most `longest`."
        ),
        stub="""
            def best_pair(starts, ends, longest):
                raise NotImplementedError
        """,
        solution="""
            def best_pair(starts, ends, longest):
                count = len(starts)
                pairs = [(i, j) for i in range(count) for j in range(count) if i <= j and j - i < longest]
                return max(pairs, key=lambda pair: starts[pair[0]] + ends[pair[1]])
        """,
        explanation=N_("List the valid pairs first, then take the best. A span from i to j has j - i + 1 tokens."),
        hint=N_("Loop over every `i` and `j`, skip the pairs that are not allowed, and keep the largest sum."),
        inputs=lambda rng, size: (*rng.normal(size=(2, size + 2)), int(rng.integers(2, size + 2))),
        edge_cases=[([0, 1, 5], [4, 0, 2], 3), ([5, 0, 0], [0, 1, 3], 2), ([0, 5, 0], [0, 5, 1], 2)],
        mistakes=[
            Mistake(N_("An answer can't end before it starts."), "i <= j and ", ""),
            Mistake(N_("From `i` to `j` there are `j - i + 1` tokens."), "< longest", "<= longest"),
            Mistake(N_("An answer of one token has `i == j`."), "i <= j", "i < j"),
        ],
    ),
    Exercise(
        id="span_label",
        title=N_("find the bug in the labels"),
        prompt=N_(
            "The answer is passage tokens `first` to `last`, both included. A window holds tokens `begin` up to, but "
            "not including, `stop`, after a head of `head` tokens. This should return the answer's positions in the "
            "window, or `(0, 0)` unless all of it is there. Mend it."
        ),
        stub=Mistake(
            N_("What happens when the window's edge cuts the answer in two?"),
            "begin <= first and last < stop",
            "begin <= first < stop",
        ),
        solution="""
            def span_label(first, last, begin, stop, head):
                if begin <= first and last < stop:
                    return first - begin + head, last - begin + head
                return 0, 0
        """,
        explanation=N_("Both ends must be inside. Otherwise the end label points at [SEP] or beyond the window."),
        hint=N_("The window's first passage token, number `begin`, stands at position `head`. Check both ends."),
        inputs=lambda rng, size: (
            *sorted(rng.integers(0, 3 * size, 2).tolist()),
            int(rng.integers(0, size)),
            int(rng.integers(size, 3 * size + 1)),
            int(rng.integers(3, 9)),
        ),
        edge_cases=[(2, 6, 0, 4, 3), (2, 4, 0, 4, 3), (2, 3, 2, 4, 3)],
        mistakes=[
            Mistake(N_("Token `stop` is not in the window."), "last < stop", "last <= stop"),
            Mistake(N_("An answer may begin on the window's first token."), "begin <= first", "begin < first"),
        ],
    ),
    Exercise(
        id="SpanHead",
        title=N_("a span head in Paddle"),
        prompt=N_(
            "Write a Paddle layer with one `nn.Linear(hidden, 2)`, named `classifier`. `forward` gets `vectors` "
            "of shape (batch, length, hidden), and a boolean `in_passage` of shape (batch, length). Return the "
            "start logits (column 0) and the end logits (column 1), each (batch, length). Outside the passage "
            "both must be -10000, so that no answer is found there. `x.masked_fill(mask, value)` gives `x` with "
            "`value` wherever `mask` is true, and `~mask` inverts a mask."
        ),
        stub="""
            from paddle import nn


            class SpanHead(nn.Layer):
                def __init__(self, hidden):
                    super().__init__()
                    raise NotImplementedError

                def forward(self, vectors, in_passage):
                    raise NotImplementedError
        """,
        solution="""
            from paddle import nn


            class SpanHead(nn.Layer):
                def __init__(self, hidden):
                    super().__init__()
                    self.classifier = nn.Linear(hidden, 2)

                def forward(self, vectors, in_passage):
                    both = self.classifier(vectors)
                    outside = ~in_passage
                    starts = both[:, :, 0].masked_fill(outside, -10000.0)
                    ends = both[:, :, 1].masked_fill(outside, -10000.0)
                    return starts, ends
        """,
        explanation=N_("A linear layer works on the last axis, so one call serves every token of every window."),
        hint=N_(
            "`self.classifier(vectors)` has the shape (batch, length, 2). Split its last axis, and keep to "
            "tensors so that gradients can flow."
        ),
        frameworks=("paddle",),
        call="""
            import numpy as np
            import paddle


            def call(SpanHead, vectors, in_passage, weight):
                head = SpanHead(len(weight))
                head.classifier.weight.set_value(np.array(weight, "float32"))
                head.classifier.bias.set_value(np.array([0.5, -0.5], "float32"))
                starts, ends = head(paddle.to_tensor(vectors, "float32"), paddle.to_tensor(in_passage, "bool"))
                return {"starts": starts, "ends": ends, "trainable": not (starts.stop_gradient or ends.stop_gradient)}
        """,
        inputs=lambda rng, size: (
            rng.normal(size=(2, size + 2, 3)),
            rng.random((2, size + 2)) < 0.6,
            rng.normal(size=(3, 2)),
        ),
        edge_cases=[([[[1.0], [2.0], [3.0]]], [[False, True, True]], [[1.0, -2.0]])],
        mistakes=[
            Mistake(
                N_("The mask is the wrong way round: fill where `in_passage` is false."), "~in_passage", "in_passage"
            ),
            Mistake(
                N_("Return the start logits first, then the end logits."), "return starts, ends", "return ends, starts"
            ),
            Mistake(N_("The end logits need the mask too."), "1].masked_fill(outside, -10000.0)", "1]"),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="why_offsets",
        prompt=N_("Why is the answer cut from the passage by offsets, and not joined from its tokens?"),
        options=[
            wrong(N_("Slicing is faster."), N_("Both take almost no time. The difference is in the text you get.")),
            wrong(N_("The model predicts characters."), N_("It predicts tokens. Offsets turn them into characters.")),
            right(N_("Tokens lose information."), N_("Capitals and spaces are gone, and a rare character is [UNK].")),
        ],
    ),
    Question(
        id="f1_by_hand",
        prompt=N_("The reference is 京杭大运河 and the prediction is 大运河. What is the F1?"),
        options=[
            wrong(N_("0.6"), N_("That is the recall, 3 of 5. F1 also counts the precision, which is 1.")),
            right(N_("0.75"), N_("Precision is 1 and recall is 0.6, so F1 is 2 × 0.6 / 1.6.")),
            wrong(N_("0"), N_("That is the exact match, or the F1 of a scorer that splits at spaces.")),
        ],
    ),
]
