"""A right port of `paddle.vision`'s ResNets, written as an engineer would."""

from mindspore import nn, ops


def conv(inputs, outputs, size, stride=1):
    return nn.Conv2d(inputs, outputs, size, stride, "pad", size // 2, weight_init="zeros")


class Block(nn.Cell):
    def __init__(self, inputs, width, stride, bottleneck):
        super().__init__()
        self.outputs = 4 * width if bottleneck else width
        if bottleneck:
            convs = [conv(inputs, width, 1), conv(width, width, 3, stride), conv(width, self.outputs, 1)]
        else:
            convs = [conv(inputs, width, 3, stride), conv(width, width, 3)]
        self.depth = len(convs)
        for number, layer in enumerate(convs, 1):
            setattr(self, f"conv{number}", layer)
            setattr(self, f"bn{number}", nn.BatchNorm2d(layer.out_channels))
        self.downsample = None
        if stride > 1 or inputs != self.outputs:
            self.downsample = nn.SequentialCell(conv(inputs, self.outputs, 1, stride), nn.BatchNorm2d(self.outputs))

    def construct(self, x):
        out = self.bn2(self.conv2(ops.relu(self.bn1(self.conv1(x)))))
        if self.depth == 3:
            out = self.bn3(self.conv3(ops.relu(out)))
        return ops.relu(out + (x if self.downsample is None else self.downsample(x)))


class ResNet(nn.Cell):
    def __init__(self, depths, bottleneck, classes):
        super().__init__()
        self.conv1, self.bn1, self.maxpool = conv(3, 64, 7, 2), nn.BatchNorm2d(64), nn.MaxPool2d(3, 2, "pad", 1)
        channels = 64
        for stage, depth in enumerate(depths):
            blocks = []
            for index in range(depth):
                blocks.append(Block(channels, 64 * 2**stage, 2 if stage and not index else 1, bottleneck))
                channels = blocks[-1].outputs
            setattr(self, f"layer{stage + 1}", nn.SequentialCell(blocks))
        self.fc = nn.Dense(channels, classes)

    def construct(self, x):
        x = self.maxpool(ops.relu(self.bn1(self.conv1(x))))
        return self.fc(self.layer4(self.layer3(self.layer2(self.layer1(x)))).mean((2, 3)))
