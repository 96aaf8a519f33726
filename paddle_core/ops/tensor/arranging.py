"""The rarer ops that space out, repeat, rotate or crop."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import ints, required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import GradientBuilder, no_gradient, numpy_op
from paddle_core.core.vartype import spec_dtype, working_dtype
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.shape_rules import (
    axis_of,
    broadcast_shape,
    check_integers,
    check_shape,
    common_dtype,
    like_first,
    make_spec,
    numel,
    require,
    with_dims,
)


def _infer_spaced(start: TensorSpec, stop: TensorSpec, num: TensorSpec, *base: TensorSpec, dtype: int) -> TensorSpec:
    require(all(numel(each.shape) in (1, -1) for each in (start, stop, num, *base)), "each input must be one number")
    count = None if num.value is None else int(num.value.item())
    require(count is None or count >= 0, f"Num is {count}")
    return make_spec([count], spec_dtype(dtype))


def _spaced(start: Array, stop: Array, num: Array, dtype: int) -> Array:
    first, last = (float(bound.astype(working_dtype(dtype)).item()) for bound in (start, stop))
    count = int(num.item())
    steps, step = np.arange(count), (last - first) / max(count - 1, 1)
    # Each half counts from its own end, as in Paddle, which decides how integers are truncated.
    return np.where(steps < max(count // 2, 1), first + step * steps, last - step * (count - 1 - steps))


_SPACED: dict[str, Any] = {"attrs": {"dtype": required("int")}, "infer": _infer_spaced, "gradient": no_gradient}


@numpy_op("linspace", inputs="Start Stop Num", **_SPACED)
def _linspace(start: Array, stop: Array, num: Array, dtype: int) -> Array:
    return _spaced(start, stop, num, dtype).astype(working_dtype(dtype))


@numpy_op("logspace", inputs="Start Stop Num Base", **_SPACED)
def _logspace(start: Array, stop: Array, num: Array, base: Array, dtype: int) -> Array:
    return np.asarray(base.item() ** _spaced(start, stop, num, dtype)).astype(working_dtype(dtype))


def _infer_meshgrid(lines: list[TensorSpec]) -> list[TensorSpec]:
    require(all(len(line.shape) <= 1 for line in lines), "every input must be 0-D or 1-D")
    return [make_spec([numel(each.shape) for each in lines], line.dtype) for line in lines]


def _meshgrid_gradient(builder: GradientBuilder) -> None:
    inputs = {"X": builder.input("X"), "outputs@GRAD": builder.output_grad("Out")}  # Paddle's name for this slot
    builder.emit("meshgrid_grad", inputs, {"X@GRAD": builder.input_grad("X")})


def _infer_list_grad(tensors: list[TensorSpec], grads: list[TensorSpec]) -> list[TensorSpec]:
    return [like_first(tensor) for tensor in tensors]


_LIST_GRAD: dict[str, Any] = {"outputs": "X@GRAD*", "no_need_buffer": "X", "infer": _infer_list_grad}


@numpy_op("meshgrid_grad", inputs="X+ outputs@GRAD+", **_LIST_GRAD)
def _meshgrid_grad(lines: list[Array], grads: list[Array]) -> list[Array]:
    pairs = enumerate(zip(lines, grads, strict=True))
    return [sum_to(np.moveaxis(grad, axis, -1), line.shape) for axis, (line, grad) in pairs]


@numpy_op("meshgrid", inputs="X+", outputs="Out+", infer=_infer_meshgrid, gradient=_meshgrid_gradient)
def _meshgrid(lines: list[Array]) -> list[Array]:
    return list(np.meshgrid(*lines, indexing="ij", copy=False))


def _infer_broadcast(tensors: list[TensorSpec]) -> list[TensorSpec]:
    shape = broadcast_shape(*(tensor.shape for tensor in tensors))
    return [make_spec(shape, tensor.dtype) for tensor in tensors]


@numpy_op("broadcast_tensors", inputs="X+", outputs="Out+", infer=_infer_broadcast, gradient="broadcast_tensors_grad")
def _broadcast_tensors(tensors: list[Array]) -> list[Array]:
    shape = broadcast_shape(*(tensor.shape for tensor in tensors))
    return [np.broadcast_to(tensor, shape) for tensor in tensors]


@numpy_op("broadcast_tensors_grad", inputs="X+ Out@GRAD+", **_LIST_GRAD)
def _broadcast_tensors_grad(tensors: list[Array], grads: list[Array]) -> list[Array]:
    return [sum_to(grad, tensor.shape) for tensor, grad in zip(tensors, grads, strict=True)]


_ROLL: dict[str, Any] = {
    "attrs": {"shifts": ints(), "axis": ints()},
    "tensor_attrs": {"shifts": ["ShiftsTensor"]},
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
    no_need_buffer="X",
    infer=_infer_repeat_grad,
)
def _repeat_interleave_grad(x: Array, counts: Array | None, grad: Array, Repeats: int, dim: int) -> Array:
    out = np.zeros(x.shape, grad.dtype)
    if grad.size:
        sources = _repeat_interleave(np.arange(x.shape[dim]), counts, Repeats, 0)
        np.add.at(np.moveaxis(out, dim, 0), sources, np.moveaxis(grad, dim, 0))
    return out


def _infer_crop(x: TensorSpec, y: TensorSpec | None, shape: list[Any], offsets: list[Any]) -> TensorSpec:
    sizes = (shape or x.shape) if y is None else y.shape
    offsets = offsets or [0] * len(x.shape)
    require(len(sizes) == len(offsets) == len(x.shape), "the shape and the offsets must each cover every axis")
    dims: list[int | None] = []
    for dim, size, offset in zip(x.shape, sizes, offsets, strict=True):
        if dim < 0 or offset is None or size is None:
            dims.append(size)
            continue
        size = dim - offset if size == -1 and y is None else size
        require(offset >= 0 and -1 <= size <= dim - offset >= 0, f"{size} elements from {offset} do not fit in {dim}")
        dims.append(size)
    return make_spec(dims, x.dtype)


def _crop(x: Array, y: Array | None, shape: list[int], offsets: list[int]) -> Array:
    sizes = _infer_crop(
        make_spec(x.shape, x.dtype), None if y is None else make_spec(y.shape, y.dtype), shape, offsets
    ).shape
    return x[tuple(slice(start, start + size) for start, size in zip(offsets or [0] * x.ndim, sizes, strict=True))]


for _type in ("crop", "crop_tensor"):
    numpy_op(
        _type,
        inputs="X Y?",
        attrs={"shape": ints(), "offsets": ints()},
        tensor_attrs={"shape": ["ShapeTensor", "Shape"], "offsets": ["OffsetsTensor", "Offsets"]},
        no_need_buffer="Y",
        infer=_infer_crop,
    )(_crop)


def _infer_pad_like(x: TensorSpec, y: TensorSpec, pad_value: float) -> TensorSpec:
    common_dtype(x, y)
    require(len(x.shape) == len(y.shape) > 0, "X and Y must have one rank, of at least 1")
    return make_spec(x.shape, y.dtype)


@numpy_op("pad_constant_like", inputs="X Y", attrs={"pad_value": 0.0}, no_need_buffer="X", infer=_infer_pad_like)
def _pad_constant_like(x: Array, y: Array, pad_value: float) -> Array:
    margins = [(0, wanted - dim) for wanted, dim in zip(x.shape, y.shape, strict=True)]
    return np.pad(y, margins, constant_values=pad_value)


def _infer_windows(x: TensorSpec, axis: int, size: int, step: int) -> TensorSpec:
    require(x.shape and size >= 0 and step > 0, "the input needs an axis, size must not be negative, and step not 0")
    length = x.shape[axis_of(axis, len(x.shape))]
    require(size <= length or length < 0, f"a window of {size} does not fit in an axis of {length}")
    return make_spec([*with_dims(x.shape, axis, -1 if length < 0 else (length - size) // step + 1), size], x.dtype)


@numpy_op(
    "tensor_unfold",
    inputs="input",
    outputs="out",
    attrs=dict.fromkeys(("axis", "size", "step"), required("int")),
    infer=_infer_windows,
)
def _tensor_unfold(x: Array, axis: int, size: int, step: int) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(x, size, axis)
    return np.asarray(windows[(slice(None),) * axis_of(axis, x.ndim) + (slice(None, None, step),)])
