"""Models written as users write them, for which no rule was made. Each comes with the shapes of its inputs."""

import math

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn


class DoubleConv(nn.Layer):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.block = nn.Sequential(nn.Conv2D(inputs, outputs, 3, padding="same"), nn.BatchNorm2D(outputs), nn.ReLU())

    def forward(self, x):
        return self.block(x)


class UNet(nn.Layer):
    def __init__(self, widths=(3, 4, 6, 8)):
        super().__init__()
        self.downs = nn.LayerList([DoubleConv(a, b) for a, b in zip(widths, widths[1:])])
        self.ups = nn.LayerList([DoubleConv(14, 6), DoubleConv(10, 4)])
        self.head = nn.Conv2D(4, 2, 1)

    def forward(self, x):
        skips = []
        for down in self.downs[:-1]:
            x = down(x)
            skips.append(x)
            x = F.max_pool2d(x, 2)
        x = self.downs[-1](x)
        for up, skip in zip(self.ups, reversed(skips)):
            x = F.interpolate(x, paddle.shape(skip)[2:], mode="bilinear")
            x = up(paddle.concat([x, skip], axis=1))
        return self.head(x)


def drop_path(x, rate, training):
    if rate == 0.0 or not training:
        return x
    keep = paddle.to_tensor(1 - rate)
    shape = (paddle.shape(x)[0],) + (1,) * (x.ndim - 1)
    return x.divide(keep) * paddle.floor(keep + paddle.rand(shape, dtype=x.dtype))


class Block(nn.Layer):
    def __init__(self, dim, num_heads, rate):
        super().__init__()
        self.num_heads, self.scale, self.rate = num_heads, (dim // num_heads) ** -0.5, rate
        self.norm1, self.norm2 = nn.LayerNorm(dim), nn.LayerNorm(dim)
        self.qkv = nn.Linear(dim, dim * 3)
        self.proj = nn.Linear(dim, dim)
        self.mlp = nn.Sequential(nn.Linear(dim, dim * 2), nn.GELU(), nn.Linear(dim * 2, dim), nn.Dropout(0.1))

    def forward(self, x):
        B, N, C = x.shape
        qkv = self.qkv(self.norm1(x)).reshape((-1, N, 3, self.num_heads, C // self.num_heads))
        qkv = qkv.transpose((2, 0, 3, 1, 4))
        q, k, v = qkv[0], qkv[1], qkv[2]
        attn = F.softmax(q.matmul(k.transpose((0, 1, 3, 2))) * self.scale, axis=-1)
        x = x + drop_path(self.proj((attn @ v).transpose((0, 2, 1, 3)).reshape((-1, N, C))), self.rate, self.training)
        return x + self.mlp(self.norm2(x))


class ViT(nn.Layer):
    def __init__(self, dim=12, rate=0.1):
        super().__init__()
        self.patch_embed = nn.Conv2D(3, dim, 4, 4)
        self.cls_token = self.create_parameter([1, 1, dim])
        self.pos_embed = self.create_parameter([1, 40, dim])
        self.blocks = nn.LayerList([Block(dim, 3, rate * index) for index in range(3)])
        self.head = nn.Linear(dim, 5)

    def forward(self, x):
        x = self.patch_embed(x).flatten(2).transpose((0, 2, 1))
        x = paddle.concat((self.cls_token.expand((len(x), -1, -1)), x), axis=1)
        x += self.pos_embed[:, : x.shape[1]]
        for block in self.blocks:
            x = block(x)
        return self.head(x[:, 0])


class Autoencoder(nn.Layer):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(nn.Conv2D(3, 4, 4, 2, 1), nn.InstanceNorm2D(4), nn.LeakyReLU(0.2), nn.AvgPool2D(2))
        self.decoder = nn.Sequential(
            nn.Upsample(scale_factor=2),
            nn.Pad2D(1, "reflect"),
            nn.Conv2D(4, 4, 3),
            nn.PReLU(),
            nn.Conv2DTranspose(4, 3, 4, 2, 1),
        )

    def forward(self, x):
        code = self.encoder(x)
        return {"image": paddle.tanh(self.decoder(code)), "code": code}


class TextCNN(nn.Layer):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(20, 6, padding_idx=0)
        self.convs = nn.LayerList([nn.Conv1D(6, 4, size) for size in (2, 3, 4)])
        self.fc = nn.Linear(12, 2)

    def forward(self, ids):
        x = self.embedding(ids).transpose([0, 2, 1])
        pooled = []
        for conv in self.convs:
            y = F.relu(conv(x))
            y = F.max_pool1d(y, y.shape[2]).squeeze(2)
            pooled.append(y)
        return F.log_softmax(self.fc(F.dropout(paddle.concat(pooled, 1), 0.5, training=self.training)))


class DeepFM(nn.Layer):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Embedding(20, 1, sparse=True), nn.Embedding(20, 4)
        self.bias = self.create_parameter([1], is_bias=True)
        self.mlp = []
        for index, (inputs, outputs) in enumerate([(4, 8), (8, 8), (8, 1)]):
            self.mlp.append(self.add_sublayer(f"linear_{index}", nn.Linear(inputs, outputs)))
            self.mlp.append(self.add_sublayer(f"act_{index}", nn.ReLU()))

    def forward(self, ids):
        vectors = self.second(ids)
        pairs = 0.5 * paddle.sum(paddle.square(vectors.sum(1)) - paddle.square(vectors).sum(1), 1, keepdim=True)
        deep = vectors.mean(1)
        for layer in self.mlp:
            deep = layer(deep)
        return F.sigmoid(self.first(ids).sum(1) + pairs + deep + self.bias)


class Tagger(nn.Layer):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(20, 6)
        self.lstm = nn.LSTM(6, 5, direction="bidirectional")
        self.norm = nn.BatchNorm1D(10)
        self.query = self.create_parameter([10, 1])
        self.fc = nn.Linear(10, 4)

    def forward(self, ids):
        lengths = (ids >= 0).astype("int64").sum(axis=1)
        states, _ = self.lstm(self.embedding(ids), sequence_length=lengths)
        mask = F.sequence_mask(lengths, ids.shape[1], dtype="float32").unsqueeze(2)
        weights = F.softmax(paddle.matmul(paddle.tanh(states), self.query) + (mask - 1) * 1e4, axis=1)
        return self.fc(states), self.norm((states * weights).sum(1)), self.fc(states).argmax(-1)


class Siamese(nn.Layer):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(20, 6)
        self.tower = nn.Sequential(nn.Linear(6, 6), nn.Softsign(), nn.Linear(6, 4))
        self.scale = self.create_parameter([], default_initializer=nn.initializer.Constant(2.0))

    def encode(self, ids):
        return F.normalize(self.tower(self.embedding(ids).mean(axis=1)), axis=-1)

    def forward(self, left, right):
        scores = paddle.matmul(self.encode(left), self.encode(right), transpose_y=True) * self.scale.exp()
        scores = scores - paddle.diag(paddle.full([left.shape[0]], 0.2))
        return F.cross_entropy(scores, paddle.arange(0, left.shape[0]).reshape([-1, 1]))


class LanguageModel(nn.Layer):
    def __init__(self, size=8):
        super().__init__()
        self.size = size
        self.embedding = nn.Embedding(20, size)
        self.register_buffer("table", paddle.sin(paddle.arange(30 * size, dtype="float32")).reshape([30, size]))
        self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(size, 2, 12, normalize_before=True), 2)

    def forward(self, ids):
        length = ids.shape[1]
        x = self.embedding(ids) * math.sqrt(self.size) + self.table[:length]
        x = self.encoder(x, paddle.triu(paddle.full([length, length], -np.inf), 1))
        return paddle.matmul(x, self.embedding.weight, transpose_y=True)


class Attending(nn.Layer):
    """Channel and spatial attention, with a frozen stem."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2D(3, 8, 3, padding=2, dilation=2)
        self.stem.weight.trainable = False
        self.norm = nn.GroupNorm(2, 8)
        self.average, self.largest = nn.AdaptiveAvgPool2D(1), nn.AdaptiveMaxPool2D(1)
        self.gate = nn.Sequential(nn.Conv2D(8, 2, 1), nn.Mish(), nn.Conv2D(2, 8, 1))
        self.spatial = nn.Conv2D(2, 1, (1, 3), padding=(0, 1), bias_attr=False)
        self.heads = nn.LayerDict({"shuffled": nn.PixelShuffle(2), "soft": nn.Softmax(axis=1)})

    def forward(self, x):
        x = self.norm(self.stem(x))
        x = x * nn.Sigmoid()(self.gate(self.average(x)) + self.gate(self.largest(x)))
        summary = paddle.concat([paddle.mean(x, axis=1, keepdim=True), paddle.max(x, axis=1, keepdim=True)], axis=1)
        x = x * F.hardsigmoid(self.spatial(summary))
        return [head(x) for head in self.heads.values()]


class Experts(nn.Layer):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(20, 6)
        self.experts = nn.LayerList([nn.Linear(6, 6) for _ in range(3)])
        self.crosses = nn.ParameterList([self.create_parameter([6, 1]) for _ in range(2)])
        self.gate = nn.Linear(6, 3)

    def forward(self, ids):
        x = first = self.embedding(ids)
        for weight in self.crosses:
            x = first * paddle.matmul(x, weight) + x
        outputs = paddle.stack([F.elu(expert(x)) for expert in self.experts], axis=2)
        return paddle.einsum("bled,ble->bld", outputs, F.softmax(self.gate(x)))


IMAGES = [UNet, ViT, Autoencoder, Attending]
TEXTS = [TextCNN, DeepFM, Tagger, Siamese, LanguageModel, Experts]


def with_inputs(cls):
    rng = np.random.default_rng(0)

    def inputs(batch, size):
        if cls in IMAGES:
            return (rng.normal(size=(batch, 3, size, size + 4)).astype("float32"),)
        return tuple(rng.integers(0, 20, (1 + (cls is Siamese), batch, size // 2)))

    return cls(), [inputs(2, 12)], inputs(3, 16)
