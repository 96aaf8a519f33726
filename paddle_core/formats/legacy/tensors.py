"""Rewrites of the ops that make, index and rearrange tensors, for Paddle 2.6.2."""

from typing import Any

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.vartype import VarType, spec_dtype
from paddle_core.formats.legacy import VALUE_LISTS
from paddle_core.formats.legacy.rewriting import Rewriter, fits_float32, rewrites
from paddle_core.formats.versions import INDEXING

_FAR_BEFORE_THE_START = -(2**30)


@rewrites("squeeze", "unsqueeze", "flatten")
def _with_xshape(emit: Rewriter, x: str, **_: Any) -> None:
    emit.op.set_type(f"{emit.op.type()}2")


@rewrites("assign_value", "fill")
def _constant(emit: Rewriter, shape: list[int], dtype: int, imaginary_parts: list[float], **attrs: Any) -> Any:
    """Other dtypes are converted from one that assign_value has a list for."""
    if emit.op.type() == "assign_value" and dtype in VALUE_LISTS:
        return None
    values, kind = attrs["value" if emit.op.type() == "fill" else "values"], spec_dtype(dtype).kind

    def stored(numbers: list[float], as_type: VarType) -> Any:
        result = emit("assign_value", shape=shape, dtype=int(as_type))
        emit.added[-1]._set_scalars_attr("values", numbers)
        emit.infer(emit.added[-1])
        return result

    if kind == "c":
        part = VarType.FP32 if dtype == VarType.COMPLEX64 else VarType.FP64
        return emit("complex", stored(values, part), stored(imaginary_parts or [0] * len(values), part))
    holder = VarType(dtype) if dtype in VALUE_LISTS else VarType.INT32 if kind in "iu" else VarType.FP32
    return emit.cast(stored(values, holder), VarType(dtype))


@rewrites("fill_constant")
def _fill_constant(emit: Rewriter, value: float, dtype: int, imaginary_parts: list[float], **_: Any) -> Any:
    """Its `value` is a float32, so only the text is exact."""
    if emit.is_tensor("value"):
        return None
    if any(imaginary_parts):
        part = int(VarType.FP32 if dtype == VarType.COMPLEX64 else VarType.FP64)
        parts = (
            emit.variant(dtype=part, value=float(each), str_value=repr(each)) for each in (value, *imaginary_parts)
        )
        return emit("complex", *parts)
    if dtype == VarType.INT64 and 2**53 < abs(value) < 2**63 + 1:  # Paddle reads the text as a float64
        exact = emit("assign_value", shape=[], dtype=dtype, int64_values=[min(int(value), 2**63 - 1)])
        return emit("elementwise_add", emit.variant(value=0.0, str_value="0"), exact)
    has_text = emit.op._attrs_in(("str_value",)).get("str_value")
    if has_text or dtype not in (VarType.FP64, VarType.INT32, VarType.INT64) or fits_float32(value):
        return None
    return emit.variant(value=float(value), str_value=repr(value if dtype == VarType.FP64 else int(value)))


@rewrites("fill_any_like")
def _fill_like(emit: Rewriter, x: str, value: float, imaginary_parts: list[float], dtype: int) -> Any:
    dtype = emit.dtype(x) if dtype < 0 else dtype
    if not any(imaginary_parts) and (fits_float32(value) or dtype in (VarType.FP32, VarType.FP16, VarType.BF16)):
        return None
    result = emit.temporary()
    op = emit.append("fill_constant", {"ShapeTensor": [emit("shape", x)]}, {"Out": [result]}, {"dtype": int(dtype)})
    op._set_scalar_attr("value", complex(value, *imaginary_parts) if imaginary_parts else value)
    return result


@rewrites("range")
def _inclusive_range(emit: Rewriter, start: str, end: str, step: str, inclusive: bool) -> Any:
    if not inclusive:
        return None
    if not emit.is_float(start):
        direction = emit("clip", step, min=-1.0, max=1.0)
        return emit("range", start, emit("elementwise_add", end, direction), step)
    dtype = emit.dtype(start)
    start, end, step = (emit.cast(each, VarType.FP64) for each in (start, end, step))
    steps = emit("floor", emit("elementwise_div", emit("elementwise_sub", end, start), step))
    past_the_last = emit("elementwise_add", start, emit("elementwise_mul", emit("scale", steps, bias=0.5), step))
    return emit.cast(emit("range", start, past_the_last, step), dtype)


@rewrites("one_hot")
def _one_hot(emit: Rewriter, x: str, **_: Any) -> Any:
    return emit.variant("one_hot_v2", {"X": emit("squeeze2", x, axes=[-1])})


@rewrites("diag")
def _diag(emit: Rewriter, diagonal: str) -> Any:
    return emit("diag_v2", diagonal)


@rewrites("expand_as")
def _tile_as(emit: Rewriter, x: str, target: str, **_: Any) -> Any:
    result, times = emit.temporary(), emit("elementwise_floordiv", emit("shape", target), emit("shape", x))
    emit.append("tile", {"X": [x], "RepeatTimes": [times]}, {"Out": [result]}, {"repeat_times": [-1] * emit.rank(x)})
    return result


@rewrites("pad2d")
def _pad2d(emit: Rewriter, x: str, paddings: list[int], pad_value: float, mode: str, data_format: str) -> Any:
    if emit.is_tensor("paddings") or len(paddings) != 4:
        raise UnsupportedError("without four constant paddings")
    top, bottom, left, right = paddings
    depth, layout = (2, "NCDHW") if data_format == "NCHW" else (1, "NDHWC")
    options = {"value": pad_value, "mode": "replicate" if mode == "edge" else mode, "data_format": layout}
    padded = emit("pad3d", emit("unsqueeze2", x, axes=[depth]), paddings=[left, right, top, bottom, 0, 0], **options)
    return emit("squeeze2", padded, axes=[depth])


@rewrites("pad_constant_like")
def _pad_like(emit: Rewriter, large: str, small: str, pad_value: float) -> Any:
    """`small` is written into a corner of a tensor that has the shape of `large`."""
    result, axes = emit.temporary(large), list(range(emit.rank(small)))
    inputs = {
        "Input": [emit("fill_any_like", large, value=pad_value, dtype=int(emit.dtype(small)))],
        "ValueTensor": [small],
        "EndsTensorList": [emit.dim(small, axis) for axis in axes],
    }
    attrs = {"axes": axes, "starts": [0] * len(axes), "steps": [1] * len(axes), "dtype": int(emit.dtype(small))}
    emit.append("set_value", inputs, {"Out": [result]}, attrs)
    return result


@rewrites("masked_fill")
def _masked_fill(emit: Rewriter, x: str, mask: str, value: str) -> Any:
    return emit.where(mask, emit.cast(value, emit.dtype(x)), x)


@rewrites("where")
def _where(emit: Rewriter, *operands: str) -> Any:
    """Paddle's does not broadcast. A dim that is not known is taken to be the same in all three."""
    shapes = [emit.spec(name).shape for name in operands]
    if len({len(shape) for shape in shapes}) == 1 and not any(
        1 in dims and max(dims) > 1 for dims in zip(*shapes, strict=True)
    ):
        return None
    flags = [emit("fill_any_like", name, value=0, dtype=int(VarType.INT32)) for name in operands]
    shape = emit("shape", emit("elementwise_add", emit("elementwise_add", flags[0], flags[1]), flags[2]))
    rank = max(map(len, shapes))
    padded = [(1,) * (rank - len(each)) + each for each in shapes]
    common = [max(dims, key=lambda dim: (dim != 1, dim)) for dims in zip(*padded, strict=True)]
    expanded = []
    for name in operands:
        expanded.append(result := emit.temporary(name))
        emit.block.var(result).set_shape(common)
        emit.append("expand_v2", {"X": [name], "Shape": [shape]}, {"Out": [result]}, {"shape": common})
    return emit("where", *expanded)


@rewrites("gather")
def _gather(emit: Rewriter, x: str, index: str, axis: int) -> Any:
    """Paddle 2.6.2 fails on an axis that counts from the end."""
    return emit.variant(axis=axis + emit.rank(x)) if -emit.rank(x) <= axis < 0 else None


@rewrites(*INDEXING)
def _indices_from_the_start(emit: Rewriter, x: str, index: str, *_: str, **attrs: Any) -> Any:
    """Broadcasting is avoided where it can be: Paddle 2 fails at it when there are no indices."""
    if not emit.op.has_attr("negative_indices"):
        return None
    dtype = emit.dtype(index)
    is_negative = emit.cast(emit("less_than", index, emit.like(index, 0)), dtype)
    if emit.op.type() == "gather_nd":
        depth = emit.spec(index).shape[-1]
        if depth < 0:
            raise UnsupportedError("with indices whose last dim is not known")
        if depth == 0:
            return emit.variant(negative_indices=None)
        sizes = emit("slice", emit("shape", x), axes=[0], starts=[0], ends=[depth])
        offset = emit("elementwise_mul", is_negative, emit.cast(sizes, dtype))
    else:
        offset = emit.temporary(index)
        size = emit.cast(_indexed_length(emit, x, attrs), dtype)
        emit.append("scale", {"X": [is_negative], "ScaleTensor": [size]}, {"Out": [offset]}, {})
    slot = emit.definition.inputs[1].name
    return emit.variant(inputs={slot: emit("elementwise_add", index, offset)}, negative_indices=None)


def _indexed_length(emit: Rewriter, x: str, attrs: dict[str, Any]) -> str:
    if emit.rank(x) == 0:
        return emit.number(1, x)
    if emit.is_tensor("axis"):
        axis = emit("reshape2", emit.bound.attr_inputs["axis"][0], shape=[1])
        length: str = emit("gather", emit("shape", x), emit("elementwise_mod", axis, emit.number(emit.rank(x), axis)))
        return length
    return emit.dim(x, next((attrs[name] for name in ("axis", "Axis", "dim") if name in attrs), 0) % emit.rank(x))


@rewrites("strided_slice", "set_value")
def _backward_slice(emit: Rewriter, x: str, *_: str | None, python_bounds: bool, **attrs: Any) -> Any:
    """Paddle 2 says "past the first element" by an end of -1, and in no other way."""
    step_attr = "strides" if emit.op.type() == "strided_slice" else "steps"
    starts, ends, steps, axes = list(attrs["starts"]), list(attrs["ends"]), list(attrs[step_attr]), attrs["axes"]
    if not emit.is_tensor(step_attr) and all(step > 0 for step in steps):
        return emit.variant(python_bounds=None) if python_bounds else None
    if emit.is_tensor(step_attr) or emit.is_tensor("ends"):
        if python_bounds:
            raise UnsupportedError("that may go backwards to an end that is not constant")
        return None
    shape = emit.spec(x).shape
    for place, (axis, end, step) in enumerate(zip(axes, attrs["ends"], steps, strict=False)):
        length = shape[axis] if -len(shape) <= axis < len(shape) else -1
        if step < 0 and end == -1 and python_bounds:  # nothing comes after the last element
            if emit.op.type() == "set_value":
                return emit("assign", x)
            if emit.is_tensor("starts"):
                raise UnsupportedError("that is empty")
            starts[place], ends[place], steps[place] = 0, 0, 1
        elif step < 0 and end < (-length if length > 0 else _FAR_BEFORE_THE_START):
            ends[place] = -1
    if not python_bounds and ends == attrs["ends"]:
        return None
    changes: dict[str, Any] = {"python_bounds": None, "ends": ends, step_attr: steps}
    return emit.variant(**changes) if starts == attrs["starts"] else emit.variant(starts=starts, **changes)


@rewrites("slice", "strided_slice")
def _empty_slice(emit: Rewriter, x: str, axes: list[int], starts: list[int], ends: list[int], **attrs: Any) -> Any:
    """Paddle 2.6.2 fails if the start lies beyond the end."""
    if emit.bound.attr_inputs or attrs["decrease_axis"]:
        return None
    steps = attrs["strides"] or [1] * len(axes)
    crossed = [
        min(start, end) >= 0 and (end - start) * step < 0 for start, end, step in zip(starts, ends, steps, strict=False)
    ]
    if not any(crossed):
        return None
    bounds = {"starts": (starts, 0), "ends": (ends, 0)} | ({"strides": (steps, 1)} if attrs["strides"] else {})
    changes: dict[str, Any] = {
        name: [empty if is_crossed else value for value, is_crossed in zip(values, crossed, strict=False)]
        for name, (values, empty) in bounds.items()
    }
    return emit.variant(**changes)


@rewrites("argsort")
def _stable_sort(emit: Rewriter, x: str, axis: int, descending: bool, **_: Any) -> Any:
    """Paddle 2's sort leaves ties in any order. So they are sorted again, by their run of equal values and index."""
    if not emit.op._attrs_in(("stable",)).get("stable") or emit.rank(x) == 0:
        return None
    axis %= emit.rank(x)
    ordered, order = emit.outputs("argsort", x, axis=axis, descending=descending)
    previous = emit("roll", ordered, shifts=[1], axis=[axis])
    differs = emit("not_equal", ordered, previous)
    if emit.is_float(x):
        both_nan = emit("logical_and", emit("isnan_v2", ordered), emit("isnan_v2", previous))
        differs = emit("logical_xor", differs, both_nan)
    length = emit.cast(emit.dim(x, axis), VarType.INT64)
    run = emit("cumsum", emit.cast(differs, VarType.INT64), axis=axis)
    keys = emit("argsort", emit("elementwise_add", emit("elementwise_mul", run, length), order), axis=axis)
    return ordered, emit("elementwise_mod", keys, length)


@rewrites("as_strided", "view_dtype", "view_shape")
def _view(emit: Rewriter, *_: str, **attrs: Any) -> None:
    """Paddle 2.6.2 defines these, but runs them only in dynamic mode."""
    raise UnsupportedError("")


@rewrites("cast_grad")
def _cast_grad(emit: Rewriter, gradient: str, x: str) -> Any:
    return emit("assign", emit.cast(gradient, emit.dtype(x)))
