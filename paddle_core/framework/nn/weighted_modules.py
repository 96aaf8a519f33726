"""The layer classes of `paddle.nn` that have parameters. `weight_attr=False` or `bias_attr=False` leaves one out."""

import math
from collections.abc import Sequence
from typing import Any

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.framework.initializer import Constant
from paddle_core.framework.nn import dense
from paddle_core.framework.nn.activations import prelu
from paddle_core.framework.nn.layers import filter_initializer
from paddle_core.framework.nn.module import Layer
from paddle_core.framework.nn.spatial import Padding, Sizes, convolve, pad, per_dim
from paddle_core.framework.op_building import as_list
from paddle_core.framework.tensor_creation import AttrLike, ParamAttr
from paddle_core.framework.variable import Variable

__all__ = [
    "BatchNorm1D", "BatchNorm2D", "BatchNorm3D", "Conv1D", "Conv2D", "Conv2DTranspose", "Conv3D", "Embedding",
    "GroupNorm", "LayerNorm", "Linear", "PReLU",
]


class Linear(Layer):
    """`x @ weight + bias`, with a weight of shape [in_features, out_features]."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        weight_attr: AttrLike = None,
        bias_attr: AttrLike = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.weight = self.create_parameter([in_features, out_features], weight_attr)
        self.bias = self.create_parameter([out_features], bias_attr, is_bias=True)
        self.name = name

    def forward(self, input: Variable) -> Variable:
        return dense.linear(input, self.weight, self.bias, self.name)


class Embedding(Layer):
    """A table with a row for each id. `padding_idx` gives zeros; `sparse` makes the gradient a SelectedRows."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        sparse: bool = False,
        weight_attr: AttrLike = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.weight = self.create_parameter([num_embeddings, embedding_dim], weight_attr)
        self._settings = padding_idx, sparse, name

    def forward(self, x: Variable) -> Variable:
        return dense.embedding(x, self.weight, *self._settings)


class _Convolution(Layer):
    _format: str

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        padding_mode: str = "zeros",
        weight_attr: AttrLike = None,
        bias_attr: AttrLike = None,
        data_format: str | None = None,
    ) -> None:
        super().__init__()
        _check_groups(groups, in_channels, out_channels)
        if padding_mode != "zeros" and not isinstance(padding, int):
            raise InvalidArgumentError(f"padding_mode {padding_mode!r} needs one integer as its padding")
        self._format = data_format or self._format
        shape = [out_channels, in_channels // groups, *per_dim(kernel_size, len(self._format) - 2)]
        self.weight = self.create_parameter(shape, weight_attr, default_initializer=filter_initializer(shape, groups))
        self.bias = self.create_parameter([out_channels], bias_attr, is_bias=True)
        self._settings: tuple[Any, ...] = stride, padding, dilation, groups, padding_mode

    def forward(self, x: Variable) -> Variable:
        stride, padding, dilation, groups, mode = self._settings
        if mode != "zeros":
            x, padding = pad(x, [padding] * 2 * (x.ndim - 2), mode, data_format=self._format), 0
        return convolve(x, self.weight, self.bias, stride, padding, dilation, groups, self._format, None)


def _check_groups(groups: int, *channels: int) -> None:
    if groups < 1 or any(count % groups for count in channels):
        raise InvalidArgumentError(f"{' and '.join(map(str, channels))} channels cannot be split into {groups} groups")


class Conv1D(_Convolution):
    """A convolution of sequences."""

    _format = "NCL"


class Conv2D(_Convolution):
    """A convolution of pictures."""

    _format = "NCHW"


class Conv3D(_Convolution):
    """A convolution of volumes."""

    _format = "NCDHW"


class Conv2DTranspose(Layer):
    """A transposed convolution, which enlarges pictures."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Padding = 0,
        output_padding: Sizes = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        weight_attr: AttrLike = None,
        bias_attr: AttrLike = None,
        data_format: str = "NCHW",
    ) -> None:
        super().__init__()
        _check_groups(groups, in_channels, out_channels)
        shape = [in_channels, out_channels // groups, *per_dim(kernel_size, 2)]
        self.weight = self.create_parameter(shape, weight_attr)
        self.bias = self.create_parameter([out_channels], bias_attr, is_bias=True)
        self._settings, self._output_padding = (stride, padding, dilation, groups, data_format), output_padding

    def forward(self, x: Variable, output_size: Sizes | None = None) -> Variable:
        sizes = {"output_padding": self._output_padding} if output_size is None else {"output_size": output_size}
        stride, padding, dilation, groups, data_format = self._settings
        return convolve(x, self.weight, self.bias, stride, padding, dilation, groups, data_format, None, **sizes)


class _Normalization(Layer):
    def __init__(self, size: int, epsilon: float, weight_attr: AttrLike, bias_attr: AttrLike, name: str | None) -> None:
        super().__init__()
        self.weight = self.create_parameter([size], weight_attr, default_initializer=Constant(1.0))
        self.bias = self.create_parameter([size], bias_attr, is_bias=True)
        self._epsilon, self._name = epsilon, name


class _BatchNorm(_Normalization):
    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        weight_attr: AttrLike = None,
        bias_attr: AttrLike = None,
        data_format: str = "NCHW",
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(num_features, epsilon, weight_attr, bias_attr, name)
        self._mean, self._variance = (
            self.create_parameter([num_features], ParamAttr(name and name + role, Constant(start), trainable=False))
            for role, start in (("_mean", 0.0), ("_variance", 1.0))
        )
        self._settings = momentum, epsilon, data_format, use_global_stats

    def forward(self, input: Variable) -> Variable:
        mean, variance = self._mean, self._variance
        return dense.batch_norm(input, mean, variance, self.weight, self.bias, self.training, *self._settings)


class BatchNorm1D(_BatchNorm):
    """Normalises each feature of a batch of vectors or sequences, and keeps running statistics for testing."""


class BatchNorm2D(_BatchNorm):
    """Normalises each channel of a batch of pictures, and keeps running statistics for testing."""


class BatchNorm3D(_BatchNorm):
    """Normalises each channel of a batch of volumes, and keeps running statistics for testing."""


class LayerNorm(_Normalization):
    """Normalises each slice over the last dims, which are `normalized_shape`."""

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        epsilon: float = 1e-5,
        weight_attr: AttrLike = None,
        bias_attr: AttrLike = None,
        name: str | None = None,
    ) -> None:
        self._shape = as_list(normalized_shape)
        super().__init__(math.prod(self._shape), epsilon, weight_attr, bias_attr, name)

    def forward(self, input: Variable) -> Variable:
        return dense.layer_norm(input, self._shape, self.weight, self.bias, self._epsilon, self._name)


class GroupNorm(_Normalization):
    """Normalises each group of channels of each sample."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        epsilon: float = 1e-5,
        weight_attr: AttrLike = None,
        bias_attr: AttrLike = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        _check_groups(num_groups, num_channels)
        super().__init__(num_channels, epsilon, weight_attr, bias_attr, name)
        self._groups, self._format = num_groups, data_format

    def forward(self, input: Variable) -> Variable:
        return dense.group_norm(input, self._groups, self._epsilon, self.weight, self.bias, self._format, self._name)


class PReLU(Layer):
    """A leaky relu that learns one slope, or one for each channel."""

    def __init__(
        self,
        num_parameters: int = 1,
        init: float = 0.25,
        weight_attr: AttrLike = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        super().__init__()
        self._weight = self.create_parameter([num_parameters], weight_attr, default_initializer=Constant(init))
        self._settings = data_format, name

    def forward(self, x: Variable) -> Variable:
        return prelu(x, self._weight, *self._settings)
