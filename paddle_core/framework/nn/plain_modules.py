"""The layer classes of `paddle.nn` that have no parameters. Most just hold the settings of a builder."""

from collections.abc import Callable, Sequence
from inspect import signature
from typing import Any

from paddle_core.framework.nn import functional
from paddle_core.framework.nn.module import Layer
from paddle_core.framework.tensor_manipulation import flatten
from paddle_core.framework.variable import Variable

__all__ = [
    "CELU",
    "ELU",
    "GELU",
    "SELU",
    "AdaptiveAvgPool1D",
    "AdaptiveAvgPool2D",
    "AdaptiveMaxPool2D",
    "AvgPool1D",
    "AvgPool2D",
    "BCELoss",
    "BCEWithLogitsLoss",
    "CosineSimilarity",
    "CrossEntropyLoss",
    "Dropout",
    "Flatten",
    "Hardshrink",
    "Hardsigmoid",
    "Hardswish",
    "Hardtanh",
    "Identity",
    "KLDivLoss",
    "L1Loss",
    "LeakyReLU",
    "LogSigmoid",
    "LogSoftmax",
    "MSELoss",
    "MaxPool1D",
    "MaxPool2D",
    "Mish",
    "NLLLoss",
    "PixelShuffle",
    "ReLU",
    "ReLU6",
    "Sigmoid",
    "Silu",
    "SmoothL1Loss",
    "Softmax",
    "Softplus",
    "Softshrink",
    "Softsign",
    "Swish",
    "Tanh",
    "Tanhshrink",
    "ThresholdedReLU",
    "Upsample",
]


class _Builder(Layer):
    """Takes its builder's arguments, except for the inputs, which come with each call."""

    _build: Callable[..., Variable]
    _inputs: int

    def __init__(self, *settings: Any, **options: Any) -> None:
        super().__init__()
        signature(self._build).bind(*[None] * self._inputs, *settings, **options)
        self._settings, self._options = settings, options

    def forward(self, *inputs: Variable, **named_inputs: Variable) -> Variable:
        return self._build(*inputs, *self._settings, **named_inputs, **self._options)


def _layer(name: str, build: Callable[..., Variable], inputs: int = 1) -> type[_Builder]:
    doc = f"`functional.{build.__name__}` as a layer. {build.__doc__}"
    members = {"_build": staticmethod(build), "_inputs": inputs, "__doc__": doc, "__module__": __name__}
    return type(name, (_Builder,), members)


CELU = _layer("CELU", functional.celu)
ELU = _layer("ELU", functional.elu)
GELU = _layer("GELU", functional.gelu)
Hardshrink = _layer("Hardshrink", functional.hardshrink)
Hardsigmoid = _layer("Hardsigmoid", functional.hardsigmoid)
Hardswish = _layer("Hardswish", functional.hardswish)
Hardtanh = _layer("Hardtanh", functional.hardtanh)
LeakyReLU = _layer("LeakyReLU", functional.leaky_relu)
LogSigmoid = _layer("LogSigmoid", functional.log_sigmoid)
LogSoftmax = _layer("LogSoftmax", functional.log_softmax)
Mish = _layer("Mish", functional.mish)
ReLU = _layer("ReLU", functional.relu)
ReLU6 = _layer("ReLU6", functional.relu6)
SELU = _layer("SELU", functional.selu)
Sigmoid = _layer("Sigmoid", functional.sigmoid)
Silu = _layer("Silu", functional.silu)
Softmax = _layer("Softmax", functional.softmax)
Softplus = _layer("Softplus", functional.softplus)
Softshrink = _layer("Softshrink", functional.softshrink)
Softsign = _layer("Softsign", functional.softsign)
Swish = _layer("Swish", functional.swish)
Tanh = _layer("Tanh", functional.tanh)
Tanhshrink = _layer("Tanhshrink", functional.tanhshrink)
ThresholdedReLU = _layer("ThresholdedReLU", functional.thresholded_relu)
AdaptiveAvgPool1D = _layer("AdaptiveAvgPool1D", functional.adaptive_avg_pool1d)
AdaptiveAvgPool2D = _layer("AdaptiveAvgPool2D", functional.adaptive_avg_pool2d)
AdaptiveMaxPool2D = _layer("AdaptiveMaxPool2D", functional.adaptive_max_pool2d)
AvgPool1D = _layer("AvgPool1D", functional.avg_pool1d)
AvgPool2D = _layer("AvgPool2D", functional.avg_pool2d)
MaxPool1D = _layer("MaxPool1D", functional.max_pool1d)
MaxPool2D = _layer("MaxPool2D", functional.max_pool2d)
PixelShuffle = _layer("PixelShuffle", functional.pixel_shuffle)
Upsample = _layer("Upsample", functional.interpolate)
BCELoss = _layer("BCELoss", functional.binary_cross_entropy, inputs=2)
BCEWithLogitsLoss = _layer("BCEWithLogitsLoss", functional.binary_cross_entropy_with_logits, inputs=2)
CosineSimilarity = _layer("CosineSimilarity", functional.cosine_similarity, inputs=2)
CrossEntropyLoss = _layer("CrossEntropyLoss", functional.cross_entropy, inputs=2)
KLDivLoss = _layer("KLDivLoss", functional.kl_div, inputs=2)
L1Loss = _layer("L1Loss", functional.l1_loss, inputs=2)
MSELoss = _layer("MSELoss", functional.mse_loss, inputs=2)
NLLLoss = _layer("NLLLoss", functional.nll_loss, inputs=2)
SmoothL1Loss = _layer("SmoothL1Loss", functional.smooth_l1_loss, inputs=2)


class Dropout(Layer):
    """Zeros each element with the probability `p`, until `eval()` or `clone(for_test=True)`."""

    def __init__(
        self,
        p: float = 0.5,
        axis: int | Sequence[int] | None = None,
        mode: str = "upscale_in_train",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.p, self.axis, self.mode, self.name = p, axis, mode, name

    def forward(self, input: Variable) -> Variable:
        return functional.dropout(input, self.p, self.axis, self.training, self.mode, self.name)


class Flatten(Layer):
    """Merges the axes from `start_axis` to `stop_axis`: by default, all but the batch."""

    def __init__(self, start_axis: int = 1, stop_axis: int = -1) -> None:
        super().__init__()
        self.start_axis, self.stop_axis = start_axis, stop_axis

    def forward(self, input: Variable) -> Variable:
        return flatten(input, self.start_axis, self.stop_axis)


class Identity(Layer):
    """Gives its input back. It takes any arguments, so that it can stand for another layer."""

    def __init__(self, *settings: Any, **options: Any) -> None:
        super().__init__()

    def forward(self, input: Variable) -> Variable:
        return input
