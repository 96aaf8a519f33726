"""Activations, and the layers of `paddle.static.nn`, which make their own parameters."""

import math
from collections.abc import Sequence
from typing import Any

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.framework.initializer import Constant, Initializer, Normal
from paddle_core.framework.op_building import (
    append,
    apply,
    as_list,
    block_for,
    check_variable,
    converted,
    fresh_name,
    normalize_axis,
)
from paddle_core.framework.tensor_creation import AttrLike, ParamAttr, make_parameter
from paddle_core.framework.tensor_manipulation import flatten
from paddle_core.framework.tensor_math import add, add_n, matmul, unary
from paddle_core.framework.variable import Variable

__all__ = [
    "avg_pool2d", "batch_norm", "conv2d", "dropout", "elu", "embedding", "fc", "gelu", "hardsigmoid", "hardswish",
    "layer_norm", "leaky_relu", "linear", "log_sigmoid", "log_softmax", "max_pool2d", "relu", "relu6", "sigmoid",
    "silu", "softmax", "softplus", "softsign", "swish",
]

Pair = int | Sequence[int]

hardswish = unary("hard_swish")
log_sigmoid = unary("logsigmoid")
relu = unary("relu")
relu6 = unary("relu6")
sigmoid = unary("sigmoid")
silu = swish = unary("silu")
softsign = unary("softsign")


def elu(x: Variable, alpha: float = 1.0, name: str | None = None) -> Variable:
    return apply("elu", {"X": x}, {"alpha": alpha}, name)


def gelu(x: Variable, approximate: bool = False, name: str | None = None) -> Variable:
    return apply("gelu", {"X": x}, {"approximate": approximate}, name)


def hardsigmoid(x: Variable, slope: float = 0.1666667, offset: float = 0.5, name: str | None = None) -> Variable:
    return apply("hard_sigmoid", {"X": x}, {"slope": slope, "offset": offset}, name)


def leaky_relu(x: Variable, negative_slope: float = 0.01, name: str | None = None) -> Variable:
    return apply("leaky_relu", {"X": x}, {"alpha": negative_slope}, name)


def softplus(x: Variable, beta: float = 1.0, threshold: float = 20.0, name: str | None = None) -> Variable:
    return apply("softplus", {"X": x}, {"beta": beta, "threshold": threshold}, name)


def softmax(x: Variable, axis: int = -1, dtype: Any = None, name: str | None = None) -> Variable:
    return apply("softmax", {"X": x if dtype is None else converted(x, dtype)}, {"axis": axis}, name)


def log_softmax(x: Variable, axis: int = -1, dtype: Any = None, name: str | None = None) -> Variable:
    return apply("log_softmax", {"X": x if dtype is None else converted(x, dtype)}, {"axis": axis}, name)


def dropout(
    x: Variable, p: float = 0.5, *, training: bool = True, mode: str = "upscale_in_train", name: str | None = None
) -> Variable:
    """`clone(for_test=True)` turns it off."""
    mode = "downgrade_in_infer" if mode == "downscale_in_infer" else mode
    attrs = {"dropout_prob": p, "is_test": not training, "dropout_implementation": mode}
    return apply("dropout", {"X": x}, attrs, name, "Out Mask")


def linear(x: Variable, weight: Variable, bias: Variable | None = None, name: str | None = None) -> Variable:
    product = matmul(x, weight, name=name)
    return product if bias is None else add(product, bias, name)


class _Layer:
    """Names a layer's parameters `fc_0.w_0`, `fc_0.b_0` and so on."""

    def __init__(self, kind: str, x: Variable, name: str | None, dtype: Any = None) -> None:
        self.program = block_for([check_variable(x, f"the input of {kind}")]).program
        self.name = name or fresh_name(self.program.global_block(), kind)
        self.dtype = x.dtype if dtype is None else dtype

    def weight(self, shape: Sequence[int], attr: AttrLike, initializer: Initializer | None = None) -> Variable:
        return make_parameter(self.program, self.name, shape, self.dtype, attr, default_initializer=initializer)

    def bias(self, size: int, attr: AttrLike) -> Variable:
        return make_parameter(self.program, self.name, [size], self.dtype, attr, is_bias=True)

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
    weight_attr: AttrLike = None,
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
    for each in inputs:
        axis = normalize_axis(num_flatten_dims, len(check_variable(each, "x").shape))
        weight = layer.weight([_size_from(each, axis), size], weight_attr)
        products.append(matmul(each if axis == len(each.shape) - 1 else flatten(each, axis), weight, name=layer.name))
    total = products[0] if len(products) == 1 else add_n(products)
    return layer.finish(total, activation, None if bias_attr is False else layer.bias(size, bias_attr))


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
    table = size if isinstance(size, Variable) else _Layer("embedding", input, None, dtype).weight(size, param_attr)
    padding = -1 if padding_idx is None else padding_idx + (table.shape[0] if padding_idx < 0 else 0)
    return apply("lookup_table_v2", {"W": table, "Ids": input}, {"is_sparse": is_sparse, "padding_idx": padding})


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
    layer = _Layer("layer_norm", input, name)
    axis = normalize_axis(begin_norm_axis, len(input.shape))
    inputs = {
        "X": input,
        "Scale": layer.weight([_size_from(input, axis)], param_attr, Constant(1.0)) if scale else None,
        "Bias": layer.bias(_size_from(input, axis), bias_attr) if shift else None,
    }
    attrs = {"begin_norm_axis": axis, "epsilon": epsilon}
    return layer.finish(apply("layer_norm", inputs, attrs, layer.name, "Y Mean Variance"), act)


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
) -> Variable:
    layer = _Layer("batch_norm", input, name)
    channels = input.shape[normalize_axis(1 if data_layout == "NCHW" else -1, len(input.shape))]
    inputs = {"X": input, "Scale": layer.weight([channels], param_attr, Constant(1.0))}
    inputs["Bias"] = layer.bias(channels, bias_attr)
    outputs: dict[str, int | Variable] = {"Y": 1, "SavedMean": 1, "SavedVariance": 1}
    for slot, start in (("Mean", 0.0), ("Variance", 1.0)):
        inputs[slot] = outputs[f"{slot}Out"] = layer.weight([channels], ParamAttr(trainable=False), Constant(start))
    attrs = {"is_test": is_test, "momentum": momentum, "epsilon": epsilon, "data_layout": data_layout}
    return layer.finish(append("batch_norm", inputs, outputs, attrs, layer.name)["Y"][0], act)


def _pair(value: Pair) -> list[int]:
    return [value, value] if isinstance(value, int) else list(value)


def _padding_attrs(padding: Pair | str) -> dict[str, Any]:
    if isinstance(padding, str):
        return {"paddings": [0, 0], "padding_algorithm": padding.upper()}
    return {"paddings": _pair(padding)}


def conv2d(
    input: Variable,
    num_filters: int,
    filter_size: Pair,
    stride: Pair = 1,
    padding: Pair | str = 0,
    dilation: Pair = 1,
    groups: int | None = None,
    param_attr: AttrLike = None,
    bias_attr: AttrLike = None,
    use_cudnn: bool = True,
    act: str | None = None,
    name: str | None = None,
    data_format: str = "NCHW",
) -> Variable:
    layer = _Layer("conv2d", input, name)
    if len(input.shape) != 4:
        raise InvalidArgumentError(f"conv2d takes an input with 4 dims, not {list(input.shape)}")
    axis = 1 if data_format == "NCHW" else 3
    shape = [num_filters, input.shape[axis] // (groups or 1), *_pair(filter_size)]
    weight = layer.weight(shape, param_attr, Normal(0.0, math.sqrt(2 / max(math.prod(shape[1:]), 1))))
    attrs = {"strides": _pair(stride), "dilations": _pair(dilation), "groups": groups or 1, "data_format": data_format}
    result = apply("conv2d", {"Input": input, "Filter": weight}, attrs | _padding_attrs(padding), layer.name, "Output")
    return layer.finish(result, act, None if bias_attr is False else layer.bias(num_filters, bias_attr), axis)


def _pool(kind: str, x: Variable, size: Pair, stride: Pair | None, padding: Pair | str, **attrs: Any) -> Variable:
    attrs |= {"pooling_type": kind, "ksize": _pair(size), "strides": _pair(size if stride is None else stride)}
    return apply("pool2d", {"X": x}, attrs | _padding_attrs(padding))


def max_pool2d(
    x: Variable,
    kernel_size: Pair,
    stride: Pair | None = None,
    padding: Pair | str = 0,
    *,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
) -> Variable:
    return _pool("max", x, kernel_size, stride, padding, ceil_mode=ceil_mode, data_format=data_format)


def avg_pool2d(
    x: Variable,
    kernel_size: Pair,
    stride: Pair | None = None,
    padding: Pair | str = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    *,
    data_format: str = "NCHW",
) -> Variable:
    return _pool(
        "avg", x, kernel_size, stride, padding, ceil_mode=ceil_mode, exclusive=exclusive, data_format=data_format
    )
