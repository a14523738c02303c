"""Lesson 08: BERT's input, attention, sorted batches, modes, freezing and counting mistakes."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_, _


def true_and_predicted(rng, size):
    classes = int(rng.integers(2, 5))
    return rng.integers(0, classes, 3 * size), rng.integers(0, classes, 3 * size), classes


def one_head(rng, size):
    query, keys, values = rng.normal(size=4), rng.normal(size=(size + 1, 4)), rng.normal(size=(size + 1, 3))
    return query, keys, values, int(rng.integers(1, size + 2))


def padded_head():
    import numpy as np

    return [(np.array([1.0, 2.0]), np.array([[1.0, 0.0], [0.0, 1.0], [3.0, 3.0]]), np.eye(3), 2)]


def lengths_and_results(rng, size):
    return rng.permutation(size + 2), rng.normal(size=(size + 2, 2))


def three_in_a_circle():
    import numpy as np

    return [(np.array([1, 2, 0]), np.array([[10.0], [20.0], [30.0]]))]


EXERCISES = [
    Exercise(
        id="bert_input",
        title=N_("build BERT's input"),
        prompt=N_(
            "Return a list: `[CLS]` (id 101), then as many of the first `ids` as fit, then `[SEP]` (id 102). "
            "The whole list may hold at most `limit` ids, and `limit` is at least 2."
        ),
        stub="""
            def bert_input(ids, limit):
                raise NotImplementedError
        """,
        solution="""
            def bert_input(ids, limit):
                return [101] + ids[: limit - 2] + [102]
        """,
        explanation=N_("Cut the text first, and leave two places for the special tokens."),
        hint=N_("Slice `ids` so that two places stay free, and then put 101 before it and 102 after it."),
        inputs=lambda rng, size: (rng.integers(200, 9000, size).tolist(), int(rng.integers(2, size + 5))),
        edge_cases=[([7, 8, 9], 4), ([7, 8], 4), ([7], 2), ([], 5)],
        mistakes=[
            Mistake(N_("`[CLS]` and `[SEP]` count towards the limit."), "limit - 2", "limit"),
            Mistake(
                N_("Cutting last removes the `[SEP]`."),
                "[101] + ids[: limit - 2] + [102]",
                "([101] + ids + [102])[:limit]",
            ),
        ],
    ),
    Exercise(
        id="confusion_matrix",
        title=N_("count the mistakes"),
        prompt=N_(
            "Return a `(classes, classes)` array whose entry `[t, p]` counts the rows with true label `t` "
            "and predicted label `p`."
        ),
        stub="""
            import numpy as np


            def confusion_matrix(truth, predicted, classes):
                raise NotImplementedError
        """,
        solution="""
            import numpy as np


            def confusion_matrix(truth, predicted, classes):
                counts = np.zeros((classes, classes), int)
                np.add.at(counts, (truth, predicted), 1)
                return counts
        """,
        explanation=N_("`np.add.at` adds once for every pair, also when a pair repeats. A plain loop does the same."),
        hint=N_("Start from an array of zeros, and add 1 at `[t, p]` for each pair of labels."),
        inputs=true_and_predicted,
        edge_cases=[([0, 0, 0, 1], [1, 1, 0, 1], 2), ([0], [0], 3)],
        mistakes=[
            Mistake(N_("Rows are true labels, and columns predictions."), "(truth, predicted),", "(predicted, truth),"),
            Mistake(
                N_("`counts[truth, predicted] += 1` counts a repeated pair only once."),
                "np.add.at(counts, (truth, predicted), 1)",
                "counts[truth, predicted] += 1",
            ),
        ],
    ),
    Exercise(
        id="attend",
        title=N_("attention for one token"),
        prompt=N_(
            "`query` has the shape `(d,)`, `keys` `(tokens, d)` and `values` `(tokens, e)`. Only the first `length` "
            "tokens are real. Score each by its key times the query, divided by the square root of `d`. "
            "Turn the scores into weights with a softmax, and return that mixture of the values, of shape `(e,)`."
        ),
        stub="""
            import numpy as np


            def attend(query, keys, values, length):
                raise NotImplementedError
        """,
        solution="""
            import numpy as np


            def attend(query, keys, values, length):
                scores = keys @ query / np.sqrt(len(query))
                scores[length:] = -1e4
                shares = np.exp(scores - scores.max())
                return shares / shares.sum() @ values
        """,
        explanation=N_("The mask goes in before the softmax, so that the real tokens' weights add up to 1."),
        hint=N_("Follow lesson 07c: scores, then the mask, then a softmax, then the weighted sum."),
        inputs=one_head,
        edge_cases=padded_head,
        mistakes=[
            Mistake(N_("The padding must get no attention."), "scores[length:] = -1e4", "pass"),
            Mistake(N_("A score of 0 still gets some weight, because `exp(0)` is 1."), "-1e4", "0"),
            Mistake(N_("Divide the scores by the square root of `d`."), " / np.sqrt(len(query))", ""),
        ],
    ),
    Exercise(
        id="restore_order",
        title=N_("find the bug"),
        prompt=N_(
            "Reviews were sorted by length for speed, so `logits[k]` belongs to review number `order[k]`. This should "
            "return the logits in the reviews' own order. It passes a test with two reviews, yet a good model "
            "scores 50% with it. Mend it."
        ),
        stub=Mistake(
            N_("Indexing with `order` sorts once more. Which indices undo a sort?"),
            "np.argsort(order)",
            "np.array(order)",
        ),
        solution="""
            import numpy as np


            def restore_order(order, logits):
                return logits[np.argsort(order)]
        """,
        explanation=N_(
            "`np.argsort(order)[i]` is the place where review `i` went. With two reviews it equals `order`."
        ),
        hint=N_("Row `order[k]` of the result must be `logits[k]`. Try it on paper with `order = [1, 2, 0]`."),
        inputs=lengths_and_results,
        edge_cases=three_in_a_circle,
        mistakes=[
            Mistake(N_("Sorting `order` gives 0, 1, 2 and so on, which moves nothing."), "np.argsort", "np.sort"),
            Mistake(N_("Reading `order` backwards does not undo it."), "np.argsort(order)", "order[::-1]"),
        ],
    ),
    Exercise(
        id="probabilities_now",
        title=N_("predict in the middle of training"),
        prompt=N_(
            "`model` is a Paddle layer in training mode, and `model(x)` gives logits of the shape `(batch, classes)`. "
            "Return the classes' probabilities as a tensor, computed with dropout off and without recording "
            "gradients. Leave the model in training mode, so that training can go on."
        ),
        stub="""
            import paddle
            import paddle.nn.functional as F


            def probabilities_now(model, x):
                raise NotImplementedError
        """,
        solution="""
            import paddle
            import paddle.nn.functional as F


            def probabilities_now(model, x):
                model.eval()
                with paddle.no_grad():
                    probabilities = F.softmax(model(x), axis=-1)
                model.train()
                return probabilities
        """,
        explanation=N_("`eval()` turns dropout off, and `no_grad()` saves memory. Neither does the other's job."),
        hint=N_("You need `model.eval()`, `paddle.no_grad()`, a softmax over the classes, and `model.train()`."),
        frameworks=("paddle",),
        call="""
            import paddle
            from paddle import nn


            def call(probabilities_now, x, weight):
                model = nn.Sequential(nn.Dropout(1.0), nn.Linear(2, 3))
                model[1].weight.set_value(paddle.to_tensor(weight, "float32"))
                result = probabilities_now(model, paddle.to_tensor(x, "float32"))
                stopped = not isinstance(result, paddle.Tensor) or result.stop_gradient
                return {"probabilities": result, "stop_gradient": stopped, "model.training": model.training}
        """,
        inputs=lambda rng, size: (rng.normal(size=(size, 2)), rng.normal(size=(2, 3))),
        edge_cases=[([[1.0, 2.0], [0.0, -1.0]], [[1.0, 0.0, 2.0], [0.0, 3.0, 1.0]])],
        mistakes=[
            Mistake(N_("Dropout is still on. `no_grad()` does not turn it off."), "model.eval()", "pass"),
            Mistake(N_("Switch back, or the rest of the training runs without dropout."), "model.train()", "pass"),
            Mistake(N_("`eval()` does not stop gradients being recorded."), "with paddle.no_grad():", "if True:"),
            Mistake(
                N_("Those are logits. A softmax makes them probabilities."), "F.softmax(model(x), axis=-1)", "model(x)"
            ),
        ],
    ),
    Exercise(
        id="freeze_lower_layers",
        title=N_("train only the top"),
        prompt=N_(
            "`model` is a `BertForSequenceClassification`. Freeze `model.bert.embeddings` and the first `count` of "
            "`model.bert.encoder.layers`, by setting `stop_gradient = True` on each of their `parameters()`. "
            "Return a list of the model's parameters that can still be trained, for the optimiser."
        ),
        stub="""
            def freeze_lower_layers(model, count):
                raise NotImplementedError
        """,
        solution="""
            def freeze_lower_layers(model, count):
                frozen = [model.bert.embeddings, *model.bert.encoder.layers[:count]]
                for part in frozen:
                    for parameter in part.parameters():
                        parameter.stop_gradient = True
                return [parameter for parameter in model.parameters() if not parameter.stop_gradient]
        """,
        explanation=N_(
            "The backward pass now ends above the frozen layers. With the embeddings left trainable, it would still "
            "have to go through all of them."
        ),
        hint=N_("`stop_gradient` belongs to each parameter, not to the layer. The pooler and the head stay trainable."),
        frameworks=("paddle",),
        call="""
            from paddlenlp.transformers import BertConfig, BertForSequenceClassification


            def call(freeze_lower_layers, layers, count):
                sizes = dict(vocab_size=8, hidden_size=4, num_attention_heads=1, intermediate_size=4)
                model = BertForSequenceClassification(BertConfig(num_hidden_layers=layers, **sizes))
                names = {id(parameter): name for name, parameter in model.named_parameters()}
                returned = sorted(names[id(parameter)] for parameter in freeze_lower_layers(model, count))
                frozen = [name for name, parameter in model.named_parameters() if parameter.stop_gradient]
                return frozen, returned
        """,
        judge_by=lambda result, *arguments: {_("frozen parameters"): result[0], _("returned parameters"): result[1]},
        inputs=lambda rng, size: (size, int(rng.integers(0, size + 1))),
        sizes=(1, 2, 3, 4),
        edge_cases=[(3, 1), (2, 0), (2, 2)],
        mistakes=[
            Mistake(N_("The embeddings lie below the first layer. Freeze them too."), "model.bert.embeddings, ", ""),
            Mistake(N_("Freeze the first `count` layers, not those after them."), "[:count]", "[count:]"),
            Mistake(N_("Return only the parameters that are not frozen."), " if not parameter.stop_gradient", ""),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="why_cache",
        prompt=N_("Why could we run BERT's layers once, and use the result for every head that we trained?"),
        options=[
            wrong(
                N_("A token always has the same vector in BERT."),
                N_("Its vector depends on the sentence. We kept the vectors of each review, not of each token id."),
            ),
            right(
                N_("Their weights are frozen and dropout is off, so their output never changes."),
                N_("Train any weight below that point, even an embedding, and the kept vectors are out of date."),
            ),
            wrong(
                N_("Every head was trained on the same reviews."),
                N_("Each had its own draw of reviews. A review's vector does not depend on the others."),
            ),
        ],
    ),
    Question(
        id="small_lead",
        prompt=N_("On the same 300 reviews, only model A is right on 20 and only model B on 16. What can you say?"),
        options=[
            wrong(N_("A is better."), N_("After 36 coin tosses, a lead of 4 is quite ordinary.")),
            wrong(
                N_("They are equally good."), N_("Finding no difference in a small test does not show there is none.")
            ),
            right(
                N_("This test cannot tell them apart."),
                N_("The lead would have to pass 1.96 × √36, which is about 12. Test on more reviews."),
            ),
        ],
    ),
    Question(
        id="confident_mistakes",
        prompt=N_(
            "In many of the model's most confident mistakes, you agree with the model. What should you do first?"
        ),
        options=[
            right(
                N_("Check the labels of a random sample of the data."),
                N_("That measures the noise, which limits the score that any model can reach."),
            ),
            wrong(
                N_("Delete the test rows that the model gets wrong."),
                N_("That raises any model's score, and the test then measures nothing."),
            ),
            wrong(N_("Train for more epochs."), N_("The model would start to memorise the wrong labels.")),
        ],
    ),
]
