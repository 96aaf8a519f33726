"""Rolling a tensor, and repeating its slices."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import ints
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import numpy_op
from paddle_core.ops.shape_rules import axis_of, check_integers, check_shape, like_first, make_spec, require, with_dims

_ROLL: dict[str, Any] = {
    "attrs": {"shifts": ints(), "axis": ints()},
    "tensor_attrs": {"shifts": ["ShiftsTensor"]},
    "moves_data": True,
    "infer": like_first,
}


@numpy_op("roll", gradient="roll_grad", **_ROLL)
def _roll(x: Array, shifts: list[int], axis: list[int]) -> Array:
    require(len(shifts) == max(len(axis), 1), f"{len(shifts)} shifts were given for {len(axis)} axes")
    if x.size <= 1:
        return x
    if not axis:
        return np.roll(x, shifts[0] % x.size)
    axes = [axis_of(each, x.ndim) for each in axis]
    return np.roll(x, [shift % x.shape[each] for shift, each in zip(shifts, axes, strict=True)], axes)


@numpy_op("roll_grad", inputs="Out@GRAD", outputs="X@GRAD?", ignored_inputs="X", **_ROLL)
def _roll_grad(grad: Array, shifts: list[int], axis: list[int]) -> Array:
    return _roll(grad, [-shift for shift in shifts], axis)


def _infer_repeat(x: TensorSpec, counts: TensorSpec | None, Repeats: int, dim: int) -> TensorSpec:
    require(x.shape, "the input must have at least one axis")
    length = x.shape[axis_of(dim, len(x.shape))]
    if counts is None:
        require(Repeats >= 0, f"Repeats is {Repeats}")
        return make_spec(with_dims(x.shape, dim, -1 if length < 0 else length * Repeats), x.dtype)
    check_integers("RepeatsTensor", counts)
    if counts.value is None or length < 0:
        return make_spec(with_dims(x.shape, dim, -1), x.dtype)
    each = np.broadcast_to(counts.value, [length]).tolist()
    require(min(each, default=0) >= 0, "a count in RepeatsTensor is negative")
    return make_spec(with_dims(x.shape, dim, sum(each)), x.dtype)


_REPEAT = {"Repeats": 0, "dim": 0}


@numpy_op(
    "repeat_interleave",
    inputs="X RepeatsTensor?",
    attrs=_REPEAT,
    harmless="output_size",
    moves_data=True,
    infer=_infer_repeat,
    gradient="repeat_interleave_grad",
)
def _repeat_interleave(x: Array, counts: Array | None, Repeats: int, dim: int) -> Array:
    if x.size == 0:  # NumPy would still count out every repeat
        known = None if counts is None else TensorSpec(counts.shape, counts.dtype, counts)
        return np.zeros(_infer_repeat(make_spec(x.shape, x.dtype), known, Repeats, dim).shape, x.dtype)
    return np.repeat(x, Repeats if counts is None else counts, dim)


def _infer_repeat_grad(x: TensorSpec, counts: TensorSpec | None, grad: TensorSpec, **attrs: int) -> TensorSpec:
    repeated = _infer_repeat(x, counts, **attrs)
    check_shape("Out@GRAD", grad, repeated.shape)
    return make_spec(x.shape, grad.dtype)


@numpy_op(
    "repeat_interleave_grad",
    inputs="X RepeatsTensor? Out@GRAD",
    outputs="X@GRAD?",
    attrs=_REPEAT,
    harmless="output_size",
    no_need_buffer="X",
    infer=_infer_repeat_grad,
)
def _repeat_interleave_grad(x: Array, counts: Array | None, grad: Array, Repeats: int, dim: int) -> Array:
    out = np.zeros(x.shape, grad.dtype)
    if grad.size:
        sources = _repeat_interleave(np.arange(x.shape[dim]), counts, Repeats, 0)
        np.add.at(np.moveaxis(out, dim, 0), sources, np.moveaxis(grad, dim, 0))
    return out
