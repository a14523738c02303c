"""Lesson 07b: a recurrent layer, its lengths, and teacher forcing."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def text_and_weights(rng, size):
    shapes = [(2, size + 1, 4), (3, 4), (3, 3)]
    return tuple(rng.normal(0, 0.5, shape).round(1) for shape in shapes)


def padded_ids(rng, size):
    lengths = rng.integers(1, 6, size).tolist()
    return ([rng.integers(3, 9, length).tolist() + [0] * (5 - length) for length in lengths],)


# The part that is given, in the stub and in the solution
LAST_STATE = """
            from paddle import nn


            class LastState(nn.Layer):
                def __init__(self):
                    super().__init__()
                    self.embed = nn.Embedding(9, 4)
                    self.gru = nn.GRU(4, 3)
                    self.classify = nn.Linear(3, 2)

                def forward(self, ids):
"""

EXERCISES = [
    Exercise(
        id="rnn_states",
        title=N_("an RNN by hand"),
        prompt=N_(
            "Write a plain RNN without a bias, in Paddle. `x` has the shape (batch, tokens, inputs), `W` (size, "
            "inputs) and `U` (size, size). The state starts at zero. Return the state after every token, as one "
            "tensor of shape (batch, tokens, size). `paddle.stack(tensors, axis=1)` joins a list of tensors along"
            " a new second axis."
        ),
        stub="""
            import paddle


            def rnn_states(x, W, U):
                raise NotImplementedError
        """,
        solution="""
            import paddle


            def rnn_states(x, W, U):
                h = paddle.zeros([x.shape[0], U.shape[0]])
                states = []
                for t in range(x.shape[1]):
                    h = paddle.tanh(x[:, t] @ W.T + h @ U.T)
                    states.append(h)
                return paddle.stack(states, axis=1)
        """,
        explanation=N_(
            "The loop runs over the tokens, while all the rows of the batch move together. That is why an RNN "
            "can't work on a text's tokens at the same time."
        ),
        hint=N_("Start from the lesson's loop. Take the sizes from the shapes, and add each new state to a list."),
        frameworks=("paddle",),
        call="""
            import paddle


            def call(rnn_states, *arrays):
                return rnn_states(*[paddle.to_tensor(array, "float32") for array in arrays])
        """,
        inputs=text_and_weights,
        edge_cases=[([[[1.0], [-1.0]], [[-1.0], [1.0]]], [[1.0]], [[0.5]])],
        tolerance=1e-4,
        mistakes=[
            Mistake(N_("Each new state must use the old one."), " + h @ U.T", ""),
            Mistake(N_("With the states as rows, U times h is written `h @ U.T`."), "h @ U.T", "h @ U"),
            Mistake(N_("The tokens belong on the second axis, after the batch."), "axis=1", "axis=0"),
        ],
    ),
    Exercise(
        id="LastState",
        title=N_("classify by the last state"),
        prompt=N_(
            "Write a classifier that uses the GRU's last state, and not the mean of all states. Its layers are "
            "given. `ids` has the shape (batch, width), and 0 is padding, which must not change the result. "
            "Return scores of shape (batch, 2)."
        ),
        stub=LAST_STATE
        + """\
                    raise NotImplementedError
        """,
        solution=LAST_STATE
        + """\
                    states, last = self.gru(self.embed(ids), sequence_length=(ids != 0).sum(axis=1))
                    return self.classify(last[0])
        """,
        explanation=N_(
            "With `sequence_length`, each row's last state is taken at its own end. `last[0]` drops the axis that"
            " counts layers."
        ),
        hint=N_(
            "Count the ids that are not 0 in each row, and give the GRU those lengths. Its second result has the "
            "shape (1, batch, 3)."
        ),
        frameworks=("paddle",),
        call="""
            import numpy as np
            import paddle


            def call(LastState, ids):
                model, rng = LastState(), np.random.default_rng(0)
                for _name, weight in sorted(model.named_parameters()):
                    weight.set_value(rng.normal(size=weight.shape).astype("float32"))
                scores = model(paddle.to_tensor(ids, "int64"))
                return {"scores": scores, "stop_gradient": scores.stop_gradient}
        """,
        inputs=padded_ids,
        edge_cases=[([[3, 0, 0], [4, 5, 6]],)],
        tolerance=1e-4,
        mistakes=[
            Mistake(
                N_("The GRU reads on into the padding. Tell it the true lengths."),
                ", sequence_length=(ids != 0).sum(axis=1)",
                "",
            ),
            Mistake(
                N_("In a short row, the last position is padding. Use the GRU's second result."),
                "last[0]",
                "states[:, -1]",
            ),
            Mistake(N_("The last state has an extra first axis, which counts layers."), "last[0]", "last"),
        ],
    ),
    Exercise(
        id="answer_loss",
        title=N_("find the bug"),
        prompt=N_(
            "`decode(written)` gives the scores of the next character at each step, with the shape (batch, steps, "
            "characters). `answer` has the shape (batch, steps); 0 is padding, and 1 is `[START]`. This should return"
            " the masked loss under teacher forcing. In training it falls to zero at once, yet the model writes "
            "nonsense. Mend it. (`ignore_index=0` leaves the padding out of the loss, and is not the bug.)"
        ),
        stub=Mistake(
            N_("Compare the decoder's input at one step with the character that it must predict there."),
            "paddle.concat([start, answer[:, :-1]], axis=1)",
            "paddle.concat([start, answer[:, 1:]], axis=1)",
        ),
        solution="""
            import paddle


            def answer_loss(decode, answer):
                start = paddle.ones_like(answer[:, :1])
                written = paddle.concat([start, answer[:, :-1]], axis=1)
                return paddle.nn.functional.cross_entropy(decode(written), answer, ignore_index=0)
        """,
        explanation=N_(
            "The decoder was given the very character that it had to predict, so it learnt to repeat its input. "
            "The input must lag one step behind."
        ),
        hint=N_("For the answer `[5, 6, 7]`, the decoder's input must be `[1, 5, 6]`."),
        frameworks=("paddle",),
        call="""
            import numpy as np
            import paddle


            def call(answer_loss, answer):
                table = paddle.to_tensor(np.random.default_rng(0).normal(size=(9, 9)), "float32")

                def decode(written):
                    return paddle.nn.functional.embedding(written, table)

                return float(answer_loss(decode, paddle.to_tensor(answer, "int64")))
        """,
        inputs=padded_ids,
        edge_cases=[([[5, 6, 7], [4, 2, 0]],)],
        tolerance=1e-4,
        mistakes=[
            Mistake(N_("The padding must stay out of the loss."), ", ignore_index=0", ""),
            Mistake(N_("The first input must be `[START]`, whose id is 1."), "ones_like", "zeros_like"),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="longer_text",
        prompt=N_("A GRU reads texts of 10 tokens, and then texts of 100. What grows tenfold?"),
        options=[
            wrong(N_("The number of its weights."), N_("The same weights are used at every step.")),
            right(
                N_("The number of steps that it takes."),
                N_("It takes one step for each token, and each must wait for the one before."),
            ),
            wrong(
                N_("The size of its last state."),
                N_("You choose that size when you build the layer, and no text changes it."),
            ),
        ],
    ),
    Question(
        id="decoder_input",
        prompt=N_("A trained generator has just written a wrong character. What is its input at the next step?"),
        options=[
            wrong(
                N_("The right character."),
                N_("That is teacher forcing, which needs the true answer and so works only in training."),
            ),
            wrong(N_("`[START]`, to begin again."), N_("The model has no way to know that it was wrong.")),
            right(
                N_("The wrong character."),
                N_("Greedy decoding feeds back whatever was written, so one mistake can lead to more."),
            ),
        ],
    ),
    Question(
        id="long_numbers",
        prompt=N_("The generator copies short order numbers, but not long ones. What is the main cause?"),
        options=[
            right(
                N_("All the digits must pass through one state of fixed size."),
                N_("The decoder can't look back at the text. Attention lets it."),
            ),
            wrong(
                N_("Long numbers were missing from the training data."),
                N_("The lengths were drawn evenly from 2 to 20, for training as for testing."),
            ),
            wrong(
                N_("Long numbers get more padding."),
                N_("They get less, and the lengths and the mask keep padding from changing anything."),
            ),
        ],
    ),
]
