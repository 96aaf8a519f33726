"""The fused ops that the predictor's oneDNN passes save."""

from paddle import nn
from paddle.nn import functional as F

from .table import fixed, layers


class Convolutions(nn.Layer):
    def __init__(self):
        super().__init__()
        self.first, self.norm, self.second = nn.Conv2D(2, 4, 3, padding=1), nn.BatchNorm2D(4), nn.Conv2D(4, 4, 1)
        self.transposed, self.volume, self.last = nn.Conv2DTranspose(4, 2, 2, 2), nn.Conv3D(1, 2, 2), nn.BatchNorm2D(2)

    def forward(self, x):
        y = F.hardswish(self.norm(self.first(x)))
        y = F.relu(self.second(y) + y)
        return self.transposed(y), self.volume(y.unsqueeze(1)), F.relu(self.last(x))


class Attention(nn.Layer):
    def __init__(self):
        super().__init__()
        self.encoder = nn.TransformerEncoderLayer(4, 2, 6, activation="gelu")

    def forward(self, x):
        return self.encoder(x), x.unsqueeze(2).squeeze(2).transpose([0, 2, 1])


class Pointwise(nn.Layer):
    def __init__(self):
        super().__init__()
        self.y = self.create_parameter([4, 6])

    def forward(self, x):
        binary = [F.relu(x + self.y), F.tanh(x - self.y), F.sigmoid(x * self.y)]
        return binary, F.tanh(F.softplus(x)), F.relu6(x * 4), F.swish(x), F.softmax(x)


layers(fixed(1, 2, 4, 5), route="onednn", onednn_convolutions=Convolutions)
layers(fixed(2, 4, 4), route="onednn", onednn_attention=Attention)
layers(fixed(4, 6), route="onednn", onednn_pointwise=Pointwise)
