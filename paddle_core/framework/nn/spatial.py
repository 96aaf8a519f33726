"""Convolutions, pooling, padding and resizing, named as in `paddle.nn.functional`."""

from collections.abc import Sequence
from typing import Any

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.framework.op_building import apply, as_list, check_variable, integer_list
from paddle_core.framework.tensor_manipulation import squeeze, unsqueeze
from paddle_core.framework.variable import Variable

__all__ = [
    "adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_max_pool2d", "avg_pool1d", "avg_pool2d", "conv1d", "conv2d",
    "conv2d_transpose", "conv3d", "interpolate", "max_pool1d", "max_pool2d", "pad", "pixel_shuffle", "upsample",
]

Sizes = int | Sequence[int]  # one for all spatial dims, or one for each
Padding = Sizes | str  # or a size for each side, or "same" or "valid"

_FORMATS = {1: ("NCL", "NLC"), 2: ("NCHW", "NHWC"), 3: ("NCDHW", "NDHWC")}
_RESIZED_RANKS = {"nearest": (2, 3), "linear": (1,), "bilinear": (2,), "bicubic": (2,), "trilinear": (3,)}


def per_dim(value: Sizes, rank: int) -> list[int]:
    sizes = as_list(value)
    return sizes * rank if len(sizes) == 1 else sizes


def channel_axis(x: Variable, data_format: str, rank: int) -> int:
    """Checks that `x` is a batch with channels and `rank` spatial dims."""
    if data_format not in _FORMATS[rank]:
        raise InvalidArgumentError(f"data_format is {data_format!r}; it can be {' or '.join(_FORMATS[rank])}")
    if check_variable(x, "the input").ndim != rank + 2:
        raise InvalidArgumentError(f"an input in {data_format} has {rank + 2} dims, not {list(x.shape)}")
    return 1 if data_format == _FORMATS[rank][0] else rank + 1


def _window_attrs(x: Variable, padding: Any, data_format: str, rank: int, **sizes: Sizes) -> dict[str, Any]:
    """One spatial dim is run as two, of which the first has size 1."""
    axis, lead = channel_axis(x, data_format, rank), int(rank == 1)
    attrs: dict[str, Any] = {name: [1] * lead + per_dim(value, rank) for name, value in sizes.items()}
    attrs["data_format"] = _FORMATS[rank + lead][axis != 1]
    if isinstance(padding, str):
        return attrs | {"paddings": [0] * (rank + lead), "padding_algorithm": padding.upper()}
    sides = per_dim(padding, rank)
    if isinstance(sides[0], list | tuple):  # a pair for every dim of the input
        sides = [side for pair in (padding[2:] if axis == 1 else padding[1:-1]) for side in pair]
    return attrs | {"paddings": [0] * (lead * len(sides)) + sides}


def _slide(
    op_type: str, x: Variable, attrs: dict[str, Any], name: str | None, weight: Variable | None = None
) -> Variable:
    is_line, height = x.ndim == 3, 2 if attrs["data_format"] == "NCHW" else 1
    x = unsqueeze(x, height) if is_line else x
    if weight is None:
        result = apply(op_type, {"X": x}, attrs, name)
    else:
        filters = unsqueeze(weight, 2) if is_line else weight
        result = apply(op_type, {"Input": x, "Filter": filters}, attrs, name, "Output")
    return squeeze(result, height) if is_line else result


def convolve(
    x: Variable,
    weight: Variable,
    bias: Variable | None,
    stride: Sizes,
    padding: Padding,
    dilation: Sizes,
    groups: int,
    data_format: str,
    name: str | None,
    **transposed: Sizes | None,
) -> Variable:
    """A convolution of any rank; a transposed one if `output_padding` or `output_size` is named."""
    rank = check_variable(weight, "weight").ndim - 2
    if rank not in _FORMATS:
        raise InvalidArgumentError(f"a convolution's weight has 3 to 5 dims, not {list(weight.shape)}")
    attrs = _window_attrs(x, padding, data_format, rank, strides=stride, dilations=dilation) | {"groups": groups}
    for attr, sizes in transposed.items():
        if sizes:
            attrs[attr] = [int(attr == "output_size")] * (rank == 1) + per_dim(sizes, rank)
    op_type = f"conv{max(rank, 2)}d{'_transpose' if transposed else ''}"
    axis = channel_axis(x, data_format, rank)
    if op_type == "conv2d" and 1 < groups == x.shape[axis]:
        op_type = "depthwise_conv2d"
    result = _slide(op_type, x, attrs, name, weight)
    return result if bias is None else apply("elementwise_add", {"X": result, "Y": bias}, {"axis": axis}, name)


def conv1d(
    x: Variable,
    weight: Variable,
    bias: Variable | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    data_format: str = "NCL",
    name: str | None = None,
) -> Variable:
    """The convolution of a batch of sequences with filters of shape [out, in / groups, length]."""
    return convolve(x, weight, bias, stride, padding, dilation, groups, data_format, name)


def conv2d(
    x: Variable,
    weight: Variable,
    bias: Variable | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Variable:
    """The convolution of a batch of pictures with filters of shape [out, in / groups, height, width]."""
    return convolve(x, weight, bias, stride, padding, dilation, groups, data_format, name)


def conv3d(
    x: Variable,
    weight: Variable,
    bias: Variable | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    data_format: str = "NCDHW",
    name: str | None = None,
) -> Variable:
    """The convolution of a batch of volumes with filters of shape [out, in / groups, depth, height, width]."""
    return convolve(x, weight, bias, stride, padding, dilation, groups, data_format, name)


def conv2d_transpose(
    x: Variable,
    weight: Variable,
    bias: Variable | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    output_padding: Sizes = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    output_size: Sizes | None = None,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Variable:
    """The transpose of `conv2d`, which enlarges. The filters' shape is [in, out / groups, height, width]."""
    sizes = {"output_padding": output_padding, "output_size": output_size}
    return convolve(x, weight, bias, stride, padding, dilation, groups, data_format, name, **sizes)


def pool(
    kind: str,
    x: Variable,
    size: Sizes,
    stride: Sizes | None,
    padding: Padding,
    data_format: str,
    name: str | None = None,
    **attrs: bool,
) -> Variable:
    """The "max" or "avg" of each window, in as many dims as `data_format` has."""
    rank = next((rank for rank, formats in _FORMATS.items() if data_format in formats), 2)
    window = _window_attrs(x, padding, data_format, rank, ksize=size, strides=size if stride is None else stride)
    return _slide(f"pool{max(rank, 2)}d", x, window | attrs | {"pooling_type": kind}, name)


def max_pool1d(
    x: Variable,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    *,
    ceil_mode: bool = False,
    data_format: str = "NCL",
    name: str | None = None,
) -> Variable:
    """The largest element of each window of a sequence. `stride` is by default the window's size."""
    return pool("max", x, kernel_size, stride, padding, data_format, name, ceil_mode=ceil_mode)


def avg_pool1d(
    x: Variable,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    exclusive: bool = True,
    ceil_mode: bool = False,
    *,
    data_format: str = "NCL",
    name: str | None = None,
) -> Variable:
    """The mean of each window of a sequence. With `exclusive`, padding does not count."""
    return pool("avg", x, kernel_size, stride, padding, data_format, name, ceil_mode=ceil_mode, exclusive=exclusive)


def adaptive_avg_pool1d(
    x: Variable, output_size: Sizes, data_format: str = "NCL", name: str | None = None
) -> Variable:
    """The means of the windows that divide a sequence evenly into `output_size`."""
    return pool("avg", x, output_size, 1, 0, data_format, name, adaptive=True)


def max_pool2d(
    x: Variable,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    *,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Variable:
    """The largest element of each window of a picture. `stride` is by default the window's size."""
    return pool("max", x, kernel_size, stride, padding, data_format, name, ceil_mode=ceil_mode)


def avg_pool2d(
    x: Variable,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    *,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Variable:
    """The mean of each window of a picture. With `exclusive`, padding does not count."""
    return pool("avg", x, kernel_size, stride, padding, data_format, name, ceil_mode=ceil_mode, exclusive=exclusive)


def adaptive_avg_pool2d(
    x: Variable, output_size: Sizes, data_format: str = "NCHW", name: str | None = None
) -> Variable:
    """The means of the windows that divide a picture evenly into `output_size`."""
    return pool("avg", x, output_size, 1, 0, data_format, name, adaptive=True)


def adaptive_max_pool2d(x: Variable, output_size: Sizes, *, name: str | None = None) -> Variable:
    """The largest elements of the windows that divide a picture evenly into `output_size`."""
    attrs = {"ksize": per_dim(output_size, 2), "adaptive": True}
    return apply("max_pool2d_with_index", {"X": x}, attrs, name, "Out Mask")


def pad(
    x: Variable,
    pad: Sequence[int],
    mode: str = "constant",
    value: float = 0.0,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Variable:
    """`x` with a border that is "constant", "reflect", "replicate" or "circular".

    `pad` has two sizes for each spatial dim, starting from the last; or, if constant, for every dim from the first.
    """
    if mode == "constant" and len(pad) == 2 * check_variable(x, "x").ndim:
        return apply("pad", {"X": x}, {"paddings": list(pad), "pad_value": float(value)}, name)
    rank = len(pad) // 2
    if len(pad) not in (2, 4, 6):
        raise InvalidArgumentError(f"pad must have two sizes for each spatial dim, not {list(pad)}")
    is_first = channel_axis(x, data_format, rank) == 1
    new_axes = range(1 + is_first, 4 + is_first - rank)
    attrs = {"paddings": [*pad, *[0] * (6 - len(pad))], "mode": mode, "value": float(value)}
    volume = unsqueeze(x, new_axes) if new_axes else x
    result = apply("pad3d", {"X": volume}, attrs | {"data_format": _FORMATS[3][not is_first]}, name)
    return squeeze(result, new_axes) if new_axes else result


def interpolate(
    x: Variable,
    size: Sequence[int | Variable] | Variable | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: str = "NCHW",
    name: str | None = None,
) -> Variable:
    """`x` resized to `size` or by a factor. `mode` is "nearest", "linear", "bilinear", "bicubic" or "trilinear"."""
    rank, mode = check_variable(x, "x").ndim - 2, mode.lower()
    if (size is None) == (scale_factor is None):
        raise InvalidArgumentError("give either size or scale_factor")
    if rank not in _RESIZED_RANKS.get(mode, ()):
        raise InvalidArgumentError(f"mode {mode!r} cannot resize an input of shape {list(x.shape)}")
    inputs: dict[str, Any] = {"X": x}
    attrs: dict[str, Any] = {"interp_method": mode, "align_corners": align_corners, "align_mode": align_mode}
    attrs["data_layout"] = "NCHW" if data_format[1] == "C" else "NHWC"
    if size is None:
        factors = as_list(scale_factor)
        attrs["scale"] = [float(factor) for factor in (factors * rank if len(factors) == 1 else factors)]
    else:
        tensors, known = integer_list(size, "size", "OutSize", "SizeTensor", x)
        inputs |= tensors
        attrs |= zip(("out_d", "out_h", "out_w")[-rank:], known["size"], strict=False)
    return apply(f"{mode}_interp_v2", inputs, attrs, name)


upsample = interpolate


def pixel_shuffle(x: Variable, upscale_factor: int, data_format: str = "NCHW", name: str | None = None) -> Variable:
    """A picture enlarged by spreading each pixel's channels over a square of `upscale_factor` pixels a side."""
    return apply("pixel_shuffle", {"X": x}, {"upscale_factor": upscale_factor, "data_format": data_format}, name)
