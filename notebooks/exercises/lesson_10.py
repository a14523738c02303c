"""Lesson 10: the span loss, packing, match types and LoRA."""

import numpy as np

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def padded_batch(rng, size):
    """Logits, labels and the padding mask for three rows, of which all but the first are padded."""
    lengths = np.array([size + 3, size + 2, 2])
    is_padding = np.arange(size + 3) >= lengths[:, None]
    start_logits, end_logits = rng.normal(size=(2, 3, size + 3))
    return start_logits, end_logits, rng.integers(0, lengths), rng.integers(0, lengths), is_padding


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
        hint=N_("Give every token a 1 or a 2 first. `zip(question, question[1:])` lists the question's pairs."),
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
            "Skip one that does not fit, and go on. Return the indices of those that you took, in the passage's order."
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
        hint=N_("Sort the indices by falling score, and take each chosen sentence's size off `room`."),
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
        hint=N_("For any `x`, `x @ merged` must equal the layer's formula. Take `x` out of both of its terms."),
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
    Exercise(
        id="padded_span_loss",
        title=N_("a span loss that ignores padding"),
        prompt=N_(
            "In a padded batch, the padding takes a share of each softmax. Write the span loss without that "
            "fault. The logits and the boolean `is_padding` are Paddle tensors of shape (batch, length), and the "
            "labels `starts` and `ends` have the shape (batch,). Give the padding a logit of -10000, with "
            "`x.masked_fill(mask, value)`. Return the mean of the two cross-entropies, as a tensor."
        ),
        stub="""
            from paddle import nn


            def padded_span_loss(start_logits, end_logits, starts, ends, is_padding):
                raise NotImplementedError
        """,
        solution="""
            from paddle import nn


            def padded_span_loss(start_logits, end_logits, starts, ends, is_padding):
                start_loss = nn.functional.cross_entropy(start_logits.masked_fill(is_padding, -10000.0), starts)
                end_loss = nn.functional.cross_entropy(end_logits.masked_fill(is_padding, -10000.0), ends)
                return (start_loss + end_loss) / 2
        """,
        explanation=N_(
            "A logit of -10000 gets a probability of 0, so the loss no longer depends on how far a row was padded."
        ),
        hint=N_(
            "Mask the logits first. `nn.functional.cross_entropy(logits, labels)` does the softmax and the mean "
            "over the batch itself."
        ),
        frameworks=("paddle",),
        call="""
            import paddle


            def call(padded_span_loss, start_logits, end_logits, starts, ends, is_padding):
                logits = [paddle.to_tensor(x, "float32", stop_gradient=False) for x in (start_logits, end_logits)]
                labels = [paddle.to_tensor(x, "int64") for x in (starts, ends)]
                loss = padded_span_loss(*logits, *labels, paddle.to_tensor(is_padding, "bool"))
                loss.backward()
                return {"loss": float(loss), "gradients": [x.grad for x in logits]}
        """,
        inputs=padded_batch,
        edge_cases=[([[0.0, 1.0, 2.0]], [[1.0, 0.0, 3.0]], [0], [1], [[False, False, True]])],
        mistakes=[
            Mistake(N_("Take the mean of the two losses, not their sum."), " / 2", ""),
            Mistake(
                N_("The end logits need the mask too."), "end_logits.masked_fill(is_padding, -10000.0)", "end_logits"
            ),
            Mistake(N_("The end logits go with the end labels."), "0), ends)", "0), starts)"),
        ],
    ),
    Exercise(
        id="freeze_for_lora",
        title=N_("freeze the right weights"),
        prompt=N_(
            "Set `stop_gradient` on every parameter of a Paddle model. Those with `lora_` or `classifier` in "
            "their name must be trainable, and so must those of every `nn.LayerNorm`, whatever it is called. "
            "Freeze the rest. Some may be frozen already. `model.named_parameters()` gives names and parameters, "
            "and `model.sublayers()` gives the layers at every depth. Return nothing."
        ),
        stub="""
            from paddle import nn


            def freeze_for_lora(model):
                raise NotImplementedError
        """,
        solution="""
            from paddle import nn


            def freeze_for_lora(model):
                for name, parameter in model.named_parameters():
                    parameter.stop_gradient = not ("lora_" in name or "classifier" in name)
                for layer in model.sublayers():
                    if isinstance(layer, nn.LayerNorm):
                        for parameter in layer.parameters():
                            parameter.stop_gradient = False
        """,
        explanation=N_(
            "Names differ from model to model, so find the LayerNorms by their class. Frozen, they would pass "
            "wrong gradients down on a CPU."
        ),
        hint=N_(
            "The result lists the trainable parameters. Go by name first, then unfreeze each layer for which "
            "`isinstance(layer, nn.LayerNorm)` holds."
        ),
        frameworks=("paddle",),
        call="""
            from paddle import nn


            def call(freeze_for_lora, norm_name, frozen):
                linear = nn.Linear(2, 2)
                linear.lora_A = linear.create_parameter([2, 1])
                linear.lora_B = linear.create_parameter([1, 2])
                block = nn.Sequential(("linear", linear), (norm_name, nn.LayerNorm(2)))
                model = nn.Sequential(("words", nn.Embedding(3, 2)), ("block", block), ("classifier", nn.Linear(2, 2)))
                for parameter in model.parameters():
                    parameter.stop_gradient = frozen
                freeze_for_lora(model)
                return [name for name, parameter in model.named_parameters() if not parameter.stop_gradient]
        """,
        inputs=lambda rng, size: (f"ln_{rng.integers(100)}", size % 2 == 0),
        edge_cases=[("norm1", False), ("ln", True)],
        mistakes=[
            Mistake(
                N_("The LayerNorms must stay trainable, or the gradients below them are wrong."), "= False", "= True"
            ),
            Mistake(N_("The head is new, so it must be trained too."), ' or "classifier" in name', ""),
            Mistake(N_("`stop_gradient = True` freezes a parameter. You have it the other way round."), "= not ", "= "),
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
