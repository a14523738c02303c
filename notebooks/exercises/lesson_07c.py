"""Lesson 07c: attention, masks, heads and the encoder layer, in Paddle."""

from course_utils.exercises import Exercise, Mistake, Question, right, wrong
from course_utils.messages import N_


def on_tensors(*names):
    """A `call` that makes tensors of its arguments. A failed check shows them under these names."""
    tensors = ", ".join(f'paddle.to_tensor({name}, "float32")' for name in names)
    return f"""
        import paddle


        def call(answer, {", ".join(names)}):
            return answer({tensors})
    """


def queries_and_keys(rng, size):
    width = int(rng.integers(2, 7))
    return rng.normal(size=(2, size, width)), rng.normal(size=(2, size + 1, width))


def square_scores(rng, size):
    return (rng.normal(size=(2, size + 1, size + 1)),)


def vectors_in_heads(rng, size):
    return (rng.normal(size=(2, int(rng.integers(2, 5)), size + 1, 3)),)


def vectors_and_weights(rng, size):
    return rng.normal(size=(2, size + 1, 4)), rng.normal(size=(2, 4, 4))


# The part that is given, in the stub and in the solution
PRE_NORM_LAYER = """
            from paddle import nn


            class PreNormLayer(nn.Layer):
                def __init__(self, width, attend, feed_forward):
                    super().__init__()
                    self.attend, self.feed_forward = attend, feed_forward
                    self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)

                def forward(self, x):
"""

EXERCISES = [
    Exercise(
        id="attention_weights",
        title=N_("the attention weights"),
        prompt=N_(
            "`query` is a Paddle tensor of the shape `(batch, m, d)`, and `key` one of `(batch, n, d)`. Return the "
            "weights of scaled dot-product attention, `(batch, m, n)`: each query's weights add up to 1."
        ),
        stub="""
            import paddle
            import paddle.nn.functional as F


            def attention_weights(query, key):
                raise NotImplementedError
        """,
        solution="""
            import paddle
            import paddle.nn.functional as F


            def attention_weights(query, key):
                scores = paddle.matmul(query, key, transpose_y=True)
                return F.softmax(scores / query.shape[-1] ** 0.5, axis=-1)
        """,
        explanation=N_("One matrix product gives every score. The softmax runs along the last axis, over the keys."),
        hint=N_("There are three steps: multiply by the transposed keys, divide by √d, and take a softmax."),
        frameworks=("paddle",),
        call=on_tensors("query", "key"),
        inputs=queries_and_keys,
        edge_cases=[([[[1.0, 1.0]]], [[[1.0, 0.0], [1.0, 1.0], [1.0, -1.0]]]), ([[[90.0]]], [[[9.0], [8.0]]])],
        mistakes=[
            Mistake(N_("Divide the scores by the square root of `d`."), " / query.shape[-1] ** 0.5", ""),
            Mistake(N_("The divisor is the square root of `d`, not `d` itself."), " ** 0.5", ""),
            Mistake(N_("The softmax must run over the keys, which are the last axis."), "axis=-1", "axis=1"),
        ],
    ),
    Exercise(
        id="causal_weights",
        title=N_("no looking ahead"),
        prompt=N_(
            "`scores` is a Paddle tensor of the shape `(batch, n, n)`, already scaled. Return the attention weights "
            "under a causal mask: token `i` may look at tokens 0 to `i` only. `paddle.triu(matrix, diagonal=k)` keeps "
            "the entries whose column is at least their row plus `k`, and sets the rest to 0."
        ),
        stub="""
            import paddle
            import paddle.nn.functional as F


            def causal_weights(scores):
                raise NotImplementedError
        """,
        solution="""
            import paddle
            import paddle.nn.functional as F


            def causal_weights(scores):
                ahead = paddle.triu(paddle.ones_like(scores), diagonal=1)
                return F.softmax(scores - 1e4 * ahead, axis=-1)
        """,
        explanation=N_("The entries above the diagonal are the later tokens. They get −10,000 before the softmax."),
        hint=N_("Build a matrix with 1 above the diagonal, multiply it by −10,000, and add it before the softmax."),
        frameworks=("paddle",),
        call=on_tensors("scores"),
        inputs=square_scores,
        edge_cases=[([[[0.0, 5.0, 1.0], [1.0, 2.0, 3.0], [0.0, 0.0, 0.0]]],), ([[[2.0]]],)],
        mistakes=[
            Mistake(N_("A token may look at itself, so leave the diagonal open."), "diagonal=1", "diagonal=0"),
            Mistake(
                N_("A score of 0 still gets some weight, because `exp(0)` is 1."),
                "scores - 1e4 * ahead",
                "scores * (1 - ahead)",
            ),
            Mistake(
                N_("Mask before the softmax, or the weights no longer add up to 1."),
                "F.softmax(scores - 1e4 * ahead, axis=-1)",
                "F.softmax(scores, axis=-1) * (1 - ahead)",
            ),
        ],
    ),
    Exercise(
        id="merge_heads",
        title=N_("find the bug"),
        prompt=N_(
            "`x` has the shape `(batch, heads, tokens, d)`. This should return `(batch, tokens, heads * d)`, with "
            "each token's heads side by side, head 0 first. The shape is right, but the tokens are mixed up. Mend it."
            " (This follows the optional section on the heads in code.)"
        ),
        stub=Mistake(
            N_("`reshape` never changes the order of the numbers. Which two axes must swap first?"),
            ".transpose([0, 2, 1, 3])",
            "",
        ),
        solution="""
            def merge_heads(x):
                batch, heads, tokens, d = x.shape
                return x.transpose([0, 2, 1, 3]).reshape([batch, tokens, heads * d])
        """,
        explanation=N_("`reshape` can only join neighbouring axes, so `heads` must first move next to `d`."),
        hint=N_("Transpose to `(batch, tokens, heads, d)`, and then reshape."),
        frameworks=("paddle",),
        call=on_tensors("x"),
        inputs=vectors_in_heads,
        edge_cases=[([[[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]]],)],
        mistakes=[
            Mistake(N_("That interleaves the heads. Keep `d` as the last axis."), "[0, 2, 1, 3]", "[0, 2, 3, 1]"),
            Mistake(N_("The batch must stay the first axis."), "[0, 2, 1, 3]", "[2, 0, 1, 3]"),
        ],
    ),
    Exercise(
        id="PreNormLayer",
        title=N_("normalise first"),
        prompt=N_(
            "Many recent models move LayerNorm to the start of each half: the half works on a normalised copy of "
            "`x`, and its result is added to `x` itself. Write `forward` in this way: first `attend` with `norm1`, "
            "then `feed_forward` with `norm2`. Each of the four takes one tensor and returns one of the same shape."
        ),
        stub=PRE_NORM_LAYER
        + """\
                    raise NotImplementedError
        """,
        solution=PRE_NORM_LAYER
        + """\
                    x = x + self.attend(self.norm1(x))
                    return x + self.feed_forward(self.norm2(x))
        """,
        explanation=N_(
            "Nothing but additions lies on the path from input to output, which makes deep stacks easier to train. "
            "`nn.TransformerEncoderLayer` does this with `normalize_before=True`."
        ),
        hint=N_("Each half has the form `x = x + half(norm(x))`. Use Paddle's layers throughout, not NumPy."),
        frameworks=("paddle",),
        call="""
            import paddle


            def call(PreNormLayer, x, matrices):
                first, second = paddle.to_tensor(matrices, "float32")
                layer = PreNormLayer(4, lambda x: x.cumsum(axis=1) @ first, lambda x: paddle.tanh(x @ second))
                layer.norm2.bias.set_value(paddle.ones([4]))
                x = paddle.to_tensor(x, "float32", stop_gradient=False)
                output = layer(x)
                return output, not output.stop_gradient
        """,
        tolerance=1e-4,
        inputs=vectors_and_weights,
        edge_cases=[([[[1.0, 2.0, 3.0, 6.0]]], [[[0.1, 0.2, 0.3, 0.9], *[[0.2, 0.0, -0.1, 0.1]] * 3]] * 2)],
        mistakes=[
            Mistake(
                N_("That normalises after the sum, as the lesson did. Normalise only what goes into the half."),
                "x + self.attend(self.norm1(x))\n        return x + self.feed_forward(self.norm2(x))",
                "self.norm1(x + self.attend(x))\n        return self.norm2(x + self.feed_forward(x))",
            ),
            Mistake(N_("Each half needs its residual connection."), "return x + self", "return self"),
            Mistake(N_("The second half has its own LayerNorm, `norm2`."), "self.norm2(x)", "self.norm1(x)"),
        ],
    ),
]

QUESTIONS = [
    Question(
        id="without_positions",
        prompt=N_(
            "An encoder without position vectors reads 猫追狗 and 狗追猫. How do its two outputs for 猫 compare?"
        ),
        options=[
            wrong(
                N_("They differ, because 猫 has other neighbours."),
                N_("Attention knows no neighbours. It sees the same three keys and values in both texts."),
            ),
            right(N_("They are the same."), N_("A weighted sum does not depend on the order of its terms.")),
            wrong(
                N_("They differ only if there are several heads."),
                N_("Every head is blind to order, and so is their combination."),
            ),
        ],
    ),
    Question(
        id="longer_text",
        prompt=N_("A text grows from 128 tokens to 512. How many times as many scores does a head compute?"),
        options=[
            wrong(
                N_("As many as before."),
                N_("The number of parameters stays the same, but the scores are computed anew for each text."),
            ),
            wrong(
                N_("4 times as many."), N_("There are 4 times as many queries, and each meets 4 times as many keys.")
            ),
            right(N_("16 times as many."), N_("Every token scores every token, so the count grows with the square.")),
        ],
    ),
    Question(
        id="who_mixes",
        prompt=N_("In which part of an encoder layer does one token get information from another?"),
        options=[
            right(N_("In the attention alone."), N_("Everything else treats each token's vector by itself.")),
            wrong(
                N_("In the attention and the feed-forward network."),
                N_("The feed-forward network uses the same parameters for all tokens, but on one token at a time."),
            ),
            wrong(
                N_("In the attention and LayerNorm."),
                N_("LayerNorm takes its mean over the numbers of one token's vector, not over the tokens."),
            ),
        ],
    ),
]
