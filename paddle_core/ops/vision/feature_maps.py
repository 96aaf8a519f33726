"""Ops that compare two feature maps."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import Shape, check_list, check_shape, numel, require
from paddle_core.ops.windows import Windows

# correlation: FlowNet's cost volume, with a channel for each displacement of the second image.


def _displaced(sizes: Shape, down: int, across: int, attrs: dict[str, Any]) -> Windows:
    kernel, margin = attrs["kernel_size"], attrs["pad_size"] - attrs["max_displacement"]
    paddings = [margin + side * (kernel // 2 - shift) for shift in (down, across) for side in (1, -1)]
    return Windows(sizes, [kernel] * 2, [attrs["stride1"]] * 2, paddings)


def _displacements(sizes: Shape, attrs: dict[str, Any]) -> Iterator[Windows]:
    reach = attrs["max_displacement"] // attrs["stride2"] * attrs["stride2"]
    for down, across in itertools.product(range(-reach, reach + 1, attrs["stride2"]), repeat=2):
        yield _displaced(sizes, down, across, attrs)


def _correlation_spec(first: TensorSpec, second: TensorSpec, **attrs: Any) -> TensorSpec:
    batch, channels, *sizes = check_shape("Input2", second, check_shape("Input1", first, (-1,) * 4), like=first)
    check_list("kernel_size, stride1 and stride2", [attrs[name] for name in ("kernel_size", "stride1", "stride2")], 3)
    check_list("pad_size and max_displacement", [attrs["pad_size"], attrs["max_displacement"]], 2, minimum=0)
    require(attrs["kernel_size"] % 2 and channels != 0, "kernel_size must be odd, and the inputs must have channels")
    side = 2 * (attrs["max_displacement"] // attrs["stride2"]) + 1
    return TensorSpec((batch, side**2, *_displaced(tuple(sizes), 0, 0, attrs).counts), first.dtype)


@math_op(
    "correlation",
    _correlation_spec,
    inputs="Input1 Input2",
    outputs="Output",
    attrs=dict.fromkeys(["pad_size", "kernel_size", "max_displacement", "stride1", "stride2"], required("int")),
    only={"corr_type_multiply": 1},
)
def _correlation(first: Array, second: Array, **attrs: Any) -> Array:
    patches = _displaced(first.shape[2:], 0, 0, attrs).cut(first)
    moved = (windows.cut(second) for windows in _displacements(first.shape[2:], attrs))
    return np.stack([(patches * others).mean((1, 2, 3)) for others in moved], 1)


@grad_of("correlation")
def _correlation_grad(first: Array, second: Array, grad: Array, **attrs: Any) -> tuple[Array, Array]:
    fixed = _displaced(first.shape[2:], 0, 0, attrs)
    patches = fixed.cut(first)
    of_patches, of_second = np.zeros_like(patches), np.zeros_like(second)
    for channel, windows in enumerate(_displacements(first.shape[2:], attrs)):
        share = grad[:, channel, None, None, None] / numel(patches.shape[1:4])
        of_patches += share * windows.cut(second)
        of_second += windows.paste(share * patches)
    return fixed.paste(of_patches), of_second


# fsp: the "flow of solution procedure" matrix of distillation, which is the mean product of each pair of channels.


def _fsp_spec(x: TensorSpec, y: TensorSpec) -> TensorSpec:
    batch, channels, *sizes = check_shape("X", x, (-1, -1, -1, -1))
    batch, others, *_ = check_shape("Y", y, (batch, -1, *sizes), like=x)
    return TensorSpec((batch, channels, others), x.dtype)


@math_op("fsp", _fsp_spec, inputs="X Y")
def _fsp(x: Array, y: Array) -> Array:
    return np.asarray(np.einsum("nahw,nbhw->nab", x, y) / numel(x.shape[2:]))


@grad_of("fsp")
def _fsp_grad(x: Array, y: Array, grad: Array) -> tuple[Array, Array]:
    grad = grad / numel(x.shape[2:])
    return np.einsum("nab,nbhw->nahw", grad, y), np.einsum("nab,nahw->nbhw", grad, x)
