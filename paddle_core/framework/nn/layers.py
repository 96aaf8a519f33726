"""The layers of `paddle.static.nn`: functions that make their own parameters."""

import math
from collections.abc import Sequence
from typing import Any

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.framework.initializer import Constant, Initializer, Normal
from paddle_core.framework.nn import dense
from paddle_core.framework.nn.spatial import Padding, Sizes, channel_axis, convolve, per_dim
from paddle_core.framework.op_building import apply, as_list, block_for, check_variable, fresh_name, normalize_axis
from paddle_core.framework.tensor_creation import AttrLike, ParamAttr, make_parameter
from paddle_core.framework.tensor_math import add_n
from paddle_core.framework.variable import Variable

__all__ = [
    "batch_norm", "conv2d", "conv2d_transpose", "conv3d", "embedding", "fc", "group_norm", "instance_norm",
    "layer_norm", "prelu", "sequence_conv",
]


class _Layer:
    """Names a layer's parameters `fc_0.w_0`, `fc_0.b_0` and so on."""

    def __init__(self, kind: str, x: Variable, name: str | None, dtype: Any = None) -> None:
        self.program = block_for([check_variable(x, f"the input of {kind}")]).program
        self.name = name or fresh_name(self.program.global_block(), kind)
        self.dtype = x.dtype if dtype is None else dtype

    def weight(self, shape: Sequence[int], attr: AttrLike, initializer: Initializer | None = None) -> Variable:
        return make_parameter(self.program, self.name, shape, self.dtype, attr, default_initializer=initializer)

    def bias(self, size: int, attr: AttrLike) -> Variable | None:
        return None if attr is False else make_parameter(self.program, self.name, [size], self.dtype, attr, True)

    def scale(self, size: int, attr: AttrLike) -> Variable | None:
        return None if attr is False else self.weight([size], attr, Constant(1.0))

    def finish(self, x: Variable, activation: str | None, bias: Variable | None = None, axis: int = -1) -> Variable:
        if bias is not None:
            x = apply("elementwise_add", {"X": x, "Y": bias}, {"axis": axis}, self.name)
        return x if activation is None else apply(activation, {"X": x}, name=self.name)


def _size_from(x: Variable, axis: int) -> int:
    dims = x.shape[axis:]
    return -1 if -1 in dims else math.prod(dims)


def fc(
    x: Variable | Sequence[Variable],
    size: int,
    num_flatten_dims: int = 1,
    weight_attr: AttrLike | Sequence[AttrLike] = None,
    bias_attr: AttrLike = None,
    activation: str | None = None,
    name: str | None = None,
) -> Variable:
    """A dense layer on the dims from `num_flatten_dims` on. Several inputs each get a weight, and are added."""
    inputs = as_list(x)
    if not inputs:
        raise InvalidArgumentError("fc needs at least one input")
    layer = _Layer("fc", inputs[0], name)
    products = []
    attrs: Sequence[Any] = weight_attr if isinstance(weight_attr, list | tuple) else [weight_attr] * len(inputs)
    for each, attr in zip(inputs, attrs, strict=True):
        axis = normalize_axis(num_flatten_dims, len(check_variable(each, "x").shape))
        weight = layer.weight([_size_from(each, axis), size], attr)
        products.append(apply("mul", {"X": each, "Y": weight}, {"x_num_col_dims": axis}, layer.name))
    total = products[0] if len(products) == 1 else add_n(products)
    return layer.finish(total, activation, layer.bias(size, bias_attr))


def embedding(
    input: Variable,
    size: Sequence[int] | Variable,
    is_sparse: bool = False,
    is_distributed: bool = False,
    padding_idx: int | None = None,
    param_attr: AttrLike = None,
    dtype: Any = "float32",
) -> Variable:
    """Rows of a table. `size` is the shape of a new table, or a table of your own.

    With `is_sparse` the table's gradient is a SelectedRows.
    """
    layer = _Layer("embedding", input, None, dtype)
    table = size if isinstance(size, Variable) else layer.weight(size, param_attr)
    return dense.embedding(input, table, padding_idx, is_sparse, layer.name)


def layer_norm(
    input: Variable,
    scale: bool = True,
    shift: bool = True,
    begin_norm_axis: int = 1,
    epsilon: float = 1e-5,
    param_attr: AttrLike = None,
    bias_attr: AttrLike = None,
    act: str | None = None,
    name: str | None = None,
) -> Variable:
    """Normalises each slice over the dims from `begin_norm_axis` on, then scales and shifts it."""
    layer = _Layer("layer_norm", input, name)
    axis = normalize_axis(begin_norm_axis, len(input.shape))
    weight = layer.scale(_size_from(input, axis), param_attr) if scale else None
    bias = layer.bias(_size_from(input, axis), bias_attr) if shift else None
    return layer.finish(dense.layer_norm(input, input.shape[axis:], weight, bias, epsilon, layer.name), act)


def _channels(x: Variable, data_layout: str) -> int:
    return x.shape[normalize_axis(1 if data_layout.startswith("NC") else -1, x.ndim)]


def batch_norm(
    input: Variable,
    act: str | None = None,
    is_test: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    param_attr: AttrLike = None,
    bias_attr: AttrLike = None,
    data_layout: str = "NCHW",
    *,
    name: str | None = None,
    moving_mean_name: str | None = None,
    moving_variance_name: str | None = None,
    use_global_stats: bool = False,
) -> Variable:
    """Normalises each channel by the batch's statistics; or, with `is_test` or `use_global_stats`, by running ones."""
    layer = _Layer("batch_norm", input, name)
    channels = _channels(input, data_layout)
    weight, bias = layer.scale(channels, param_attr), layer.bias(channels, bias_attr)
    mean = layer.weight([channels], ParamAttr(moving_mean_name, Constant(0.0), trainable=False))
    variance = layer.weight([channels], ParamAttr(moving_variance_name, Constant(1.0), trainable=False))
    settings = (not is_test, momentum, epsilon, data_layout, use_global_stats)
    return layer.finish(dense.batch_norm(input, mean, variance, weight, bias, *settings, layer.name), act)


def group_norm(
    input: Variable,
    groups: int,
    epsilon: float = 1e-5,
    param_attr: AttrLike = None,
    bias_attr: AttrLike = None,
    act: str | None = None,
    data_layout: str = "NCHW",
    name: str | None = None,
) -> Variable:
    """Normalises each group of channels of each sample. As in Paddle, it scales or shifts only if given that attr."""
    layer = _Layer("group_norm", input, name)
    channels = _channels(input, data_layout)
    weight, bias = layer.scale(channels, param_attr or False), layer.bias(channels, bias_attr or False)
    return layer.finish(dense.group_norm(input, groups, epsilon, weight, bias, data_layout, layer.name), act)


def instance_norm(
    input: Variable,
    epsilon: float = 1e-5,
    param_attr: AttrLike = None,
    bias_attr: AttrLike = None,
    name: str | None = None,
) -> Variable:
    """Normalises each channel of each sample. As in Paddle, it scales or shifts only if given that attr."""
    layer = _Layer("instance_norm", input, name)
    channels = _channels(input, "NCHW")
    weight, bias = layer.scale(channels, param_attr or False), layer.bias(channels, bias_attr or False)
    return dense.instance_norm(input, weight=weight, bias=bias, eps=epsilon, name=layer.name)


def prelu(
    x: Variable, mode: str, param_attr: AttrLike = None, data_format: str = "NCHW", name: str | None = None
) -> Variable:
    """A leaky relu that learns its slope: one for "all", or one for each "channel" or "element"."""
    layer = _Layer("prelu", x, name)
    if mode not in ("all", "channel", "element"):
        raise InvalidArgumentError(f"mode is {mode!r}; it can be 'all', 'channel' or 'element'")
    is_first, shape = data_format.startswith("NC"), [1] if mode == "all" else [1, *x.shape[1:]]
    if mode == "channel":  # Paddle's checkpoints have four dims, whatever the input has
        shape = [1, _channels(x, data_format), 1, 1] if is_first else [1, 1, 1, _channels(x, data_format)]
    attrs = {"mode": mode, "data_format": "NCHW" if is_first else "NHWC"}
    return apply("prelu", {"X": x, "Alpha": layer.weight(shape, param_attr, Constant(0.25))}, attrs, layer.name)


def filter_initializer(shape: Sequence[int], groups: int) -> Initializer:
    """What Paddle's convolutions start from."""
    return Normal(0.0, math.sqrt(2 / max(math.prod(shape[1:]) * groups, 1)))


def _convolution(
    rank: int, x: Variable, filters: int, size: Sizes, attrs: tuple[AttrLike, AttrLike], act: str | None, **options: Any
) -> Variable:
    layer, groups = _Layer(f"conv{rank}d", x, options["name"]), options["groups"] or 1
    shape = [filters, x.shape[channel_axis(x, options["data_format"], rank)] // groups, *per_dim(size, rank)]
    weight, bias = layer.weight(shape, attrs[0], filter_initializer(shape, groups)), layer.bias(filters, attrs[1])
    options.update(groups=groups, name=layer.name)
    return layer.finish(convolve(x, weight, bias, **options), act)


def conv2d(
    input: Variable,
    num_filters: int,
    filter_size: Sizes,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int | None = None,
    param_attr: AttrLike = None,
    bias_attr: AttrLike = None,
    use_cudnn: bool = True,
    act: str | None = None,
    name: str | None = None,
    data_format: str = "NCHW",
) -> Variable:
    """A convolution of pictures, with a bias unless `bias_attr` is False, and then the activation op `act`."""
    return _convolution(
        2, input, num_filters, filter_size, (param_attr, bias_attr), act,
        stride=stride, padding=padding, dilation=dilation, groups=groups, data_format=data_format, name=name,
    )


def conv3d(
    input: Variable,
    num_filters: int,
    filter_size: Sizes,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int | None = None,
    param_attr: AttrLike = None,
    bias_attr: AttrLike = None,
    use_cudnn: bool = True,
    act: str | None = None,
    name: str | None = None,
    data_format: str = "NCDHW",
) -> Variable:
    """A convolution of volumes, with a bias unless `bias_attr` is False, and then the activation op `act`."""
    return _convolution(
        3, input, num_filters, filter_size, (param_attr, bias_attr), act,
        stride=stride, padding=padding, dilation=dilation, groups=groups, data_format=data_format, name=name,
    )


def conv2d_transpose(
    input: Variable,
    num_filters: int,
    output_size: Sizes | None = None,
    filter_size: Sizes | None = None,
    padding: Padding = 0,
    stride: Sizes = 1,
    dilation: Sizes = 1,
    groups: int | None = None,
    param_attr: AttrLike = None,
    bias_attr: AttrLike = None,
    use_cudnn: bool = True,
    act: str | None = None,
    name: str | None = None,
    data_format: str = "NCHW",
) -> Variable:
    """A transposed convolution, which enlarges pictures. `output_size` picks among the sizes that the stride allows."""
    if filter_size is None:
        raise InvalidArgumentError("conv2d_transpose needs a filter_size")
    layer, groups = _Layer("conv2d_transpose", input, name), groups or 1
    shape = [input.shape[channel_axis(input, data_format, 2)], num_filters // groups, *per_dim(filter_size, 2)]
    weight, bias = layer.weight(shape, param_attr), layer.bias(num_filters, bias_attr)
    settings = (stride, padding, dilation, groups, data_format, layer.name)
    return layer.finish(convolve(input, weight, bias, *settings, output_size=output_size), act)


def sequence_conv(
    input: Variable,
    num_filters: int,
    filter_size: int = 3,
    *,
    padding_start: int | None = None,
    bias_attr: AttrLike = None,
    param_attr: AttrLike = None,
    act: str | None = None,
    name: str | None = None,
) -> Variable:
    """A convolution along each sequence. Windows start `padding_start` steps away; by default they are centred."""
    layer = _Layer("sequence_conv", input, name)
    weight = layer.weight([filter_size * input.shape[1], num_filters], param_attr)
    start = -(filter_size // 2) if padding_start is None else padding_start
    attrs = {"contextLength": filter_size, "contextStart": start}
    result = apply("sequence_conv", {"X": input, "Filter": weight}, attrs, layer.name)
    return layer.finish(result, act, layer.bias(num_filters, bias_attr))
