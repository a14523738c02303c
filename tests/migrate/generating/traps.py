"""Models that a naive trace gets wrong without a word. A line that must be refused says so."""

import random

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn


class Base(nn.Layer):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)


# These can be ported.


class NormedWeights(Base):
    def __init__(self):
        super().__init__()
        nn.utils.weight_norm(self.fc, dim=1)

    def forward(self, x):
        return self.fc(x)


class ThriftySwish(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x * F.sigmoid(x)

    @staticmethod
    def backward(context, gradient):
        (x,) = context.saved_tensor()
        return gradient * F.sigmoid(x) * (1 + x * (1 - F.sigmoid(x)))


class UsualGradient(Base):
    def forward(self, x):
        return ThriftySwish.apply(self.fc(x))


class Composite(Base):
    def forward(self, x):
        return F.multi_label_soft_margin_loss(paddle.hypot(self.fc(x), x), (x > 0).astype(x.dtype), reduction="none")


class Views(Base):
    def forward(self, x):
        return self.fc(x).flatten(1).view_as(x).narrow(2, 1, 2)


class Broadcast(Base):
    def forward(self, x):
        return self.fc(x) @ self.fc.weight.unsqueeze(0)


class WholeSteps(Base):
    def __init__(self):
        super().__init__()
        self.dropout = nn.Dropout(0.2, axis=[0, 1])

    def forward(self, x):
        return self.dropout(self.fc(x))


class Paired(Base):
    def forward(self, x, mask=None):
        if mask is not None:
            kept = mask.exp()
        y = self.fc(x)
        return y * kept if mask is not None else y


class RolledBack(Base):
    def __init__(self):
        super().__init__()
        self.shift = 1

    def forward(self, x):
        return self.fc(x).roll(-self.shift, 1)


class Decoding(Base):
    def __init__(self):
        super().__init__()
        self.cell = nn.GRUCell(4, 4)

    def forward(self, x):
        state, steps = self.fc(x.mean(1)), []
        for step in range(3):
            out, state = self.cell(x[:, step], state)
            steps.append(out.tanh())
        return paddle.stack(steps, 1)


class FirstOfList(Base):
    """The first item is made before any variable is, and each item is a list."""

    def forward(self, x):
        parts = []
        for _ in range(2):
            parts.append(paddle.concat([x.sin(), x.cos()], 1))
            x = self.fc(x)
        return paddle.concat(parts, 1) + x.mean()


class Table(nn.Layer):
    def __init__(self, span, width):
        super().__init__()
        self.span, self.width = span, width
        self.table = self.create_parameter(shape=[2 * span - 1, width])
        self.mixer = self.create_parameter(self.table.shape)

    def forward(self, x):
        return x * (self.table * self.mixer).sum(0)


class OwnShapes(nn.Sequential):
    def __init__(self):
        super().__init__(Table(2, 4), Table(3, 4))


class Holder(nn.Layer):
    def __init__(self, span, width):
        super().__init__()
        self.table = Table(span, width)

    def forward(self, x):
        return self.table(x)


class NestedShapes(nn.Sequential):
    def __init__(self):
        super().__init__(Holder(2, 4))


class Masked(nn.Layer):
    def forward(self, x):
        return x - 1e12 * paddle.tril(paddle.ones_like(x))


class HalfNorms(Base):
    def __init__(self):
        super().__init__()
        self.norms = nn.Sequential(nn.BatchNorm1D(4, bias_attr=False), nn.GroupNorm(2, 4, bias_attr=False))
        self.neck = nn.BatchNorm1D(4)
        self.neck.bias.stop_gradient = True
        self.norms.append(nn.GroupNorm(2, 4, weight_attr=False, bias_attr=False))
        self.plain = nn.LayerNorm(4, weight_attr=False, bias_attr=False)

    def forward(self, x):
        return self.neck(self.norms(self.plain(self.fc(x)).transpose([0, 2, 1])))


class ActivationInNorm(Base):
    def __init__(self):
        super().__init__()
        self.block = nn.Sequential(nn.BatchNorm(4, act="relu"), nn.Linear(4, 2))

    def forward(self, x):
        return self.block(self.fc(x).reshape([-1, 4]))


class DottedNames(Base):
    def __init__(self):
        super().__init__()
        self.heads = [self.add_sublayer(f"head.{index}", nn.Linear(4, 4)) for index in range(2)]
        self.heads[0].bias.stop_gradient = True
        self.block = nn.Sequential(("0.norm", nn.LayerNorm(4)), ("0.fc", nn.Linear(4, 2)))

    def forward(self, x):
        return [self.block(head(self.fc(x))) for head in self.heads]


class BiasBeforeNorm(Base):
    """The gradient of the bias is zero but for rounding, which the small variance magnifies."""

    def __init__(self):
        super().__init__()
        self.fc.weight.set_value(self.fc.weight * 1e-3)
        self.fc.weight.stop_gradient = True
        self.norm = nn.BatchNorm1D(4, epsilon=1e-9)

    def forward(self, x):
        return self.norm(self.fc(x).reshape([-1, 4]))


class BranchOnRank(Base):
    def forward(self, x, mask):
        if mask.ndim == 2:
            mask = mask.unsqueeze(-1)
        return self.fc(x) * mask


class TrainingBranch(Base):
    def forward(self, x):
        x = self.fc(x)
        if self.training:
            return x * 2, x.mean()
        return F.softmax(x)


class SizeInArithmetic(Base):
    def forward(self, x):
        return 0.5 * x.shape[1] * self.fc(x) / np.sqrt(x.shape[0]) + len(x) + x.size


class Checks(Base):
    def forward(self, x):
        assert x.shape[1] < 100 and paddle.isfinite(x).all()
        if x.shape[-1] != 4:
            raise ValueError(f"Not {x.shape[-1]}")
        return self.fc(x)


class HeldFunction(Base):
    def __init__(self):
        super().__init__()
        self.activation, self.table = F.gelu, {"last": paddle.tanh}

    def forward(self, x):
        return self.table["last"](self.activation(self.fc(x)))


class InPlace(Base):
    def forward(self, x):
        y = self.fc(x) * 1.5
        y[:, 0] = x[:, 1]
        y.add_(x)
        return y


class NoGradient(Base):
    def forward(self, x):
        with paddle.no_grad():
            target = self.fc(x * 2)
        flagged = self.fc(x * 3)
        flagged.stop_gradient = True
        return self.fc(x) * target * flagged * self.fc(x).detach()


class IdleDropout(Base):
    def __init__(self):
        super().__init__()
        self.dropout = nn.Dropout(0.3, mode="downscale_in_infer")

    def forward(self, x):
        x = self.fc(x)
        return x + F.dropout(x, 0.2, training=self.training) + self.dropout(x)


class Shared(Base):
    def __init__(self):
        super().__init__()
        self.inner = TrainingBranch()
        self.inner.fc = self.again = self.fc
        self.other = nn.Linear(4, 4)
        self.other.weight = self.fc.weight

    def forward(self, x):
        return self.inner(self.other(self.again(x)))


class Doubled(nn.Linear):
    def forward(self, x):
        return 2 * super().forward(x) + self.weight[0]


class Inherited(nn.Layer):
    def __init__(self):
        super().__init__()
        self.first, self.second = Doubled(4, 6), Doubled(6, 2)

    def forward(self, x):
        return self.second.forward(self.first(x))


class Optional(Base):
    def forward(self, x, scale=None, shift=None):
        x = self.fc(x)
        x = x if scale is None else x * scale
        return x if shift is None else x + shift


class FilledIn(Base):
    def forward(self, x, scale=None):
        given = scale is not None
        if not given:
            scale = paddle.ones_like(x)
        x = self.fc(x * scale)
        return self.fc(x.sin() if given else x.cos()) + scale


class HandedOn(nn.Layer):
    def __init__(self):
        super().__init__()
        self.inner = Optional()

    def forward(self, x, scale=None, shift=None):
        x = self.inner(x, scale, shift)
        x = x + 1
        y = (x.sin(), x.cos(), x.exp(), x.abs())[2 * (scale is None) + (shift is None)]
        return 2 * y


class Unused(Base):
    def __init__(self):
        super().__init__()
        self.spare = nn.Sequential(nn.Linear(2, 2), Checks())

    def forward(self, x):
        paddle.lgamma(x)
        return self.fc(x)


# These hold only for some sizes.


class Shortcut(nn.Layer):
    """At length 1 its branch changes nothing. In the next two it does, in `Dropped` only in train mode."""

    def __init__(self):
        super().__init__()
        self.embedding, self.dropout = nn.Embedding(20, 4), nn.Dropout(0.5)

    def mixed(self, x):
        return x.cumsum(1)

    def forward(self, ids):
        x = self.embedding(ids)
        return self.mixed(x) if ids.shape[1] > 1 else x


class SingleRow(Shortcut):
    def forward(self, ids):
        x = self.embedding(ids)
        return x[0].exp().unsqueeze(0) if ids.shape[0] == 1 else x.exp()


class Halved(Shortcut):
    def mixed(self, x):
        return x / 2


class Dropped(Shortcut):
    def mixed(self, x):
        return self.dropout(x)


class OverTime(Base):
    def forward(self, x):
        state = x[:, 0]
        for step in range(x.shape[1]):  # refused
            state = self.fc(state + x[:, step])
        return state


class FloatOfSize(Base):
    def forward(self, x):
        return self.fc(x) / float(x.shape[1])  # refused


class BranchOnSize(Base):
    def forward(self, x):
        if x.shape[1] > 5:  # refused
            x = x[:, :5]
        return self.fc(x)


# These can't be ported.


class Escapes(Base):
    def forward(self, x):
        if x.sum() > 0:  # refused
            x = -x
        x = x * x.max().item()  # refused
        x = x + paddle.to_tensor(np.sort(x.numpy()))  # refused
        x = x / float(x.abs().sum())  # refused
        x = paddle.lgamma(x)  # refused
        x = F.avg_pool2d(x[None], 1, divisor_override=2)[0]  # refused
        return self.fc(x)


OUTSIDE = paddle.ones([4])


class Stranger(Base):
    def forward(self, x):
        x = x * OUTSIDE  # refused
        return self.fc(paddle._C_ops.relu(x))  # refused


class ThroughView(Base):
    def forward(self, x):
        y = self.fc(x)
        y[:, 0].scale_(2.0)
        return y + 1  # refused


class Reversal(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context, x):
        return x * 1

    @staticmethod
    def backward(context, gradient):
        return -gradient


class OwnGradient(Base):
    def forward(self, x):
        return Reversal.apply(self.fc(x))


class Sign(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return paddle.sign(x)

    @staticmethod
    def backward(context, gradient):
        (x,) = context.saved_tensor()
        return gradient * (x.abs() < 1).astype("float32")


class StraightThrough(Base):
    def forward(self, x):
        return Sign.apply(self.fc(x)) * x


class Clipping(Reversal):
    @staticmethod
    def backward(context, gradient):
        return gradient.clip(-10, 10)


class ClippedGradient(Base):
    def forward(self, x):
        return Clipping.apply(self.fc(x))  # refused


class Counter(Base):
    def __init__(self):
        super().__init__()
        self.calls = 1

    def forward(self, x):  # refused
        self.calls += 1
        return self.fc(x) * self.calls


class Average(Base):
    def __init__(self):
        super().__init__()
        self.register_buffer("mean", paddle.zeros([4]))

    def forward(self, x):
        if self.training:
            self.mean.add_(x.mean([0, 1]))
        return self.fc(x - self.mean)


class ReplacedAverage(Average):
    def forward(self, x):
        if self.training:
            self.mean = 0.9 * self.mean + 0.1 * x.mean([0, 1])
        return self.fc(x - self.mean)


class ReadBeforeUpdate(Average):
    def remember(self, x):
        if self.training:
            self.mean.set_value(x.mean([0, 1]))
        return x

    def forward(self, x):
        return self.fc((x - self.mean) * self.remember(x))


class AverageInEvalMode(Average):
    def forward(self, x):
        self.mean.add_(x.mean([0, 1]))  # refused
        return self.fc(x - self.mean)


class SpectralNorms(nn.Layer):
    def __init__(self):
        super().__init__()
        self.conv = nn.utils.spectral_norm(nn.Conv2D(1, 2, 3, padding=1))
        self.fc = nn.utils.spectral_norm(nn.Linear(4, 4))

    def forward(self, x):
        return self.fc(self.fc(self.conv(x.unsqueeze(1))))


class Dice(Base):
    def forward(self, x):  # refused
        return x if self.training and random.random() < 1e-9 else self.fc(x)


class WeightNorm(Base):
    def __init__(self):
        super().__init__()
        self.conv = nn.utils.weight_norm(nn.Conv3D(1, 1, 1))

    def forward(self, x):
        return self.conv(x.unsqueeze([1, 2]))  # refused
