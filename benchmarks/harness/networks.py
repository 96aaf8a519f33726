"""Networks with random weights, built and exported by Paddle 2.6.2. Only Paddle's environment imports this."""

from collections.abc import Callable
from functools import partial
from typing import Any

import paddle
from paddle import nn
from paddle.vision import models


def encoder(width: int, heads: int, layers: int, normalize_before: bool = False) -> nn.Layer:
    layer = nn.TransformerEncoderLayer(width, heads, 4 * width, activation="gelu", normalize_before=normalize_before)
    return nn.TransformerEncoder(layer, layers, nn.LayerNorm(width) if normalize_before else None)


class VisionTransformer(nn.Layer):
    """ViT-S/16."""

    def __init__(self, width: int = 384) -> None:
        super().__init__()
        self.patches = nn.Conv2D(3, width, 16, stride=16)
        self.class_token = self.create_parameter([1, 1, width])
        self.positions = self.create_parameter([1, 14 * 14 + 1, width])
        self.encoder = encoder(width, heads=6, layers=12, normalize_before=True)
        self.head = nn.Linear(width, 1000)

    def forward(self, image: paddle.Tensor) -> paddle.Tensor:
        tokens = self.patches(image).flatten(2).transpose([0, 2, 1])
        tokens = paddle.concat([self.class_token, tokens], axis=1) + self.positions
        return self.head(self.encoder(tokens)[:, 0])


class Bert(nn.Layer):
    """BERT-base. The mask holds 1 for a token and 0 for padding, and is added to the scores."""

    def __init__(self, width: int = 768) -> None:
        super().__init__()
        self.words = nn.Embedding(30522, width)
        self.positions = nn.Embedding(512, width)
        self.norm = nn.LayerNorm(width)
        self.encoder = encoder(width, heads=12, layers=12)

    def forward(self, ids: paddle.Tensor, mask: paddle.Tensor) -> paddle.Tensor:
        tokens = self.norm(self.words(ids) + self.positions(paddle.arange(ids.shape[1])))
        return self.encoder(tokens, (mask.unsqueeze([1, 2]) - 1) * 1e4)


class UNet(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.LayerList([self.block(3, 32), self.block(32, 64)])
        self.middle = self.block(64, 128)
        self.enlarge = nn.LayerList([nn.Conv2DTranspose(2 * size, size, 4, stride=2, padding=1) for size in (64, 32)])
        self.up = nn.LayerList([self.block(128, 64), self.block(64, 32)])
        self.head = nn.Conv2D(32, 3, 1)

    @staticmethod
    def block(inputs: int, outputs: int) -> nn.Layer:
        def unit(channels: int) -> list[nn.Layer]:
            return [nn.Conv2D(channels, outputs, 3, padding=1), nn.GroupNorm(8, outputs), nn.Silu()]

        return nn.Sequential(*unit(inputs), *unit(outputs))

    def forward(self, image: paddle.Tensor) -> paddle.Tensor:
        fine = self.down[0](image)
        coarse = self.down[1](nn.functional.max_pool2d(fine, 2))
        features = self.middle(nn.functional.max_pool2d(coarse, 2))
        features = self.up[0](paddle.concat([self.enlarge[0](features), coarse], axis=1))
        return self.head(self.up[1](paddle.concat([self.enlarge[1](features), fine], axis=1)))


class BidirectionalLstm(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(128, 256, num_layers=2, direction="bidirect")

    def forward(self, sequence: paddle.Tensor) -> paddle.Tensor:
        return self.lstm(sequence)[0]


NETWORKS: dict[str, Callable[[], nn.Layer]] = {
    "resnet50": models.resnet50,
    "mobilenet_v3": models.mobilenet_v3_large,
    "resnext50": models.resnext50_32x4d,
    "densenet121": models.densenet121,
    "shufflenet_v2": models.shufflenet_v2_x1_0,
    "vit_small": VisionTransformer,
    "unet": UNet,
    "bert_base": Bert,
    "encoder_16": partial(encoder, 384, heads=12, layers=6),
    "encoder_512": partial(encoder, 384, heads=12, layers=6),
    "bilstm": BidirectionalLstm,
}


def export(name: str, inputs: dict[str, Any], prefix: str) -> None:
    paddle.seed(0)
    network = NETWORKS[name]()
    network.eval()
    specs = [paddle.static.InputSpec(shape, dtype, feed) for feed, (shape, dtype) in inputs.items()]
    paddle.jit.save(network, prefix, input_spec=specs)
