"""Tiny models of the libraries. Each function returns the layer, the examples, and an input of another shape."""

import inspect
from functools import partial

import numpy as np
import paddle
from paddle import nn
from paddle.vision import models
from paddlenlp import seq2vec, transformers

rng = np.random.default_rng(0)
ENCODER = {
    "vocab_size": 50,
    "hidden_size": 16,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "intermediate_size": 24,
    "max_position_embeddings": 40,
}


def floats(*shape):
    return rng.normal(size=shape).astype("float32")


def tokens(batch, length):
    """Ids, token types and a mask, with the last row padded."""
    mask = np.ones((batch, length), "int64")
    mask[-1, -2:] = 0
    return rng.integers(3, 50, (batch, length)) * mask, rng.integers(0, 2, (batch, length)), mask


def vision(name, size=32, other=40, **settings):
    return (
        getattr(models, name)(num_classes=5, **settings),
        [(floats(2, 3, size, size),)],
        (floats(3, 3, other, other),),
    )


def lenet():
    return models.LeNet(), [(floats(2, 1, 28, 28),)], (floats(3, 1, 29, 29),)


def arguments(layer, batch, length):
    given = dict(zip(("input_ids", "token_type_ids", "attention_mask"), tokens(batch, length)))
    names = list(inspect.signature(layer.forward).parameters)
    last = max(index for index, name in enumerate(names) if name in given)
    return tuple(given.get(name) for name in names[: last + 1])


def text(name, **settings):
    cls = getattr(transformers, name)
    layer = cls(cls.config_class(**{**ENCODER, **settings}))
    return layer, [arguments(layer, 2, 7)], arguments(layer, 3, 9)


class Tagger(nn.Layer):
    """An ERNIE with its own head."""

    def __init__(self, ernie, num_tags):
        super().__init__()
        self.ernie = ernie
        self.dropout = nn.Dropout(0.2)
        self.head = nn.Sequential(nn.Linear(32, 8), nn.Tanh(), nn.Linear(8, num_tags))

    def forward(self, input_ids, token_type_ids, attention_mask):
        sequence, pooled = self.ernie(input_ids, token_type_ids, attention_mask=attention_mask)
        mask = attention_mask.unsqueeze(-1).astype("float32")
        mean = (sequence * mask).sum(axis=1) / mask.sum(axis=1)
        return self.head(self.dropout(paddle.concat([mean, pooled], axis=-1)))


def own_head():
    return Tagger(text("ErnieModel")[0], 3), [tokens(2, 7)], tokens(3, 9)


def encoder(name, **settings):
    layer = getattr(seq2vec, name)(6, 5, **settings)
    if name == "CNNEncoder":
        return layer, [(floats(2, 7, 6),)], (floats(3, 9, 6),)
    return layer, [(floats(2, 7, 6), np.array([7, 4]))], (floats(3, 9, 6), np.array([3, 9, 5]))


def transformer():
    def inputs(batch, source, target):
        return (
            floats(batch, source, 16),
            floats(batch, target, 16),
            None,
            np.triu(np.full((target, target), -1e4, "float32"), 1),
        )

    return nn.Transformer(16, 4, 2, 2, 24), [inputs(2, 7, 5)], inputs(3, 9, 6)


def decoder(name, **settings):
    return text(name, **{"num_key_value_heads": 2, **settings})


FAMILIES = {"Bert": {}, "Ernie": {}, "Roberta": {}, "Skep": {}, "Electra": {"embedding_size": 12}}
FAMILIES.update({"Albert": {"embedding_size": 12}, "RoFormer": {"embedding_size": 16}})
HEADS = ("ForSequenceClassification", "ForTokenClassification", "ForQuestionAnswering", "ForMaskedLM")
LISTED = {
    "LeNet": lenet,
    "resnet18": partial(vision, "resnet18"),
    "vgg11": partial(vision, "vgg11", batch_norm=True),
    "mobilenet_v2": partial(vision, "mobilenet_v2", scale=0.25),
    "mobilenet_v3_small": partial(vision, "mobilenet_v3_small", scale=0.5),
    "shufflenet_v2_x0_25": partial(vision, "shufflenet_v2_x0_25"),
    "squeezenet1_1": partial(vision, "squeezenet1_1"),
    "densenet121": partial(vision, "densenet121"),
    **{
        family + head: partial(text, family + head, **settings)
        for family, settings in FAMILIES.items()
        for head in HEADS
        if hasattr(transformers, family + head)
    },
    "UIE": partial(text, "UIE"),
    "own_head": own_head,
    "GPTForCausalLM": partial(text, "GPTForCausalLM"),
    "LlamaForCausalLM": partial(decoder, "LlamaForCausalLM"),
    "Qwen2ForCausalLM": partial(decoder, "Qwen2ForCausalLM", tie_word_embeddings=True),
    "LSTMEncoder": partial(encoder, "LSTMEncoder", direction="bidirect", num_layers=2, dropout=0.1),
    "GRUEncoder": partial(encoder, "GRUEncoder", pooling_type="max"),
    "CNNEncoder": partial(encoder, "CNNEncoder"),
    "Transformer": transformer,
}
OTHER_FAMILIES = (
    "ErnieM", "ErnieGram", "TinyBert", "DistilBert", "MobileBert", "ConvBert", "MPNet", "MegatronBert",
    "SqueezeBert", "PPMiniLM", "RoFormerv2", "DebertaV2", "FNet", "Nystromformer",
)  # fmt: skip
UNLISTED = {
    "alexnet": partial(vision, "alexnet", 224, 224),
    "googlenet": partial(vision, "googlenet", 224, 224),
    "inception_v3": partial(vision, "inception_v3", 80, 96),
    "resnext50_32x4d": partial(vision, "resnext50_32x4d"),
    "mobilenet_v1": partial(vision, "mobilenet_v1", scale=0.25),
    **{name: partial(text, name + "ForSequenceClassification", embedding_size=16) for name in OTHER_FAMILIES},
    **{name: partial(decoder, name + "ForCausalLM") for name in ("Mistral", "Gemma")},
    "OPT": partial(text, "OPTModel", word_embed_proj_dim=16),
    "NeZha": partial(text, "NeZhaForSequenceClassification", use_relative_position=True),
    "Deberta": partial(text, "DebertaModel", embedding_size=16),
    "Bloom": partial(text, "BloomForCausalLM", n_layer=2, n_head=4),
}
