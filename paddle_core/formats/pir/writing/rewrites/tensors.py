"""Ops that index and rearrange tensors."""

from math import prod
from typing import Any

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import INT32_MAX
from paddle_core.formats.pir.writing.emitter import PirEmitter, refuse_if, rewrites
from paddle_core.formats.pir.writing.operations import Computed, Operation
from paddle_core.formats.pir.writing.program import Tensor
from paddle_core.formats.pir.writing.rewrites.constants import literal


@rewrites("reshape transpose")
def _second_version(emit: PirEmitter, op: Operation, x: Tensor, **_: Any) -> Any:
    return emit.instead(op, f"{op.type}2", x)


@rewrites("flatten2")
def _as_matrix(emit: PirEmitter, op: Operation, x: Tensor, axis: int) -> Any:
    axis += x.rank * (axis < 0)
    if axis in (0, x.rank):
        return emit("reshape2", x, shape=[1, -1] if axis == 0 else [-1, 1])
    rows = emit("flatten_contiguous_range", x, start_axis=axis, stop_axis=x.rank - 1)
    return rows if axis == 1 else emit("flatten_contiguous_range", rows, start_axis=0, stop_axis=axis - 1)


@rewrites("expand")
def _tile(emit: PirEmitter, op: Operation, x: Tensor, expand_times: Any) -> Any:
    return emit("tile", x, repeat_times=expand_times)


@rewrites("expand_as_v2")
def _expand_as(emit: PirEmitter, op: Operation, x: Tensor, y: Tensor | None, target_shape: Any) -> Any:
    return emit("expand_v2", x, shape=target_shape if y is None else Computed([emit("shape", y)]))


@rewrites("crop crop_tensor")
def _crop(emit: PirEmitter, op: Operation, x: Tensor, y: Tensor | None, shape: Any, offsets: Any) -> Any:
    if op.type == "crop_tensor" and y is None:
        return op.with_attrs(offsets=offsets or [0] * x.rank)
    return emit("crop_tensor", x, shape=shape if y is None else Computed([emit("shape", y)]), offsets=offsets)


@rewrites("split")
def _split(emit: PirEmitter, op: Operation, x: Tensor, num: int, sections: Any, axis: Any) -> Any:
    op = op if isinstance(axis, Computed) else op.with_attrs(axis=axis % x.rank)
    return op.without("num") if sections and not num else op.with_attrs(sections=[])


@rewrites("unstack")
def _unstack(emit: PirEmitter, op: Operation, x: Tensor, **_: Any) -> Any:
    return op._replace(stored={"num": len(op.results["Y"])})


@rewrites("repeat_interleave")
def _repeat(emit: PirEmitter, op: Operation, x: Tensor, repeats: Tensor | None, **_: Any) -> Any:
    op = op._replace(stored={"output_size": -1})
    return op if repeats is None else op.without("Repeats")


@rewrites("unique")
def _unique(emit: PirEmitter, op: Operation, x: Tensor, is_sorted: bool, **_: Any) -> Any:
    refuse_if(not is_sorted, "Paddle 3.3 always sorts its result")
    return op


@rewrites("as_strided view_dtype")
def _view(*_: Any, **attrs: Any) -> None:
    raise UnsupportedError("Paddle 3.3 runs it only in dynamic mode")


@rewrites("where")
def _where(emit: PirEmitter, op: Operation, *operands: Tensor) -> Any:
    """Paddle's does not broadcast."""
    if len({x.shape for x in operands}) == 1:
        return op
    zeros = [emit("fill_any_like", x, value=0, dtype=VarType.INT32) for x in operands]
    dims = emit("shape", emit("elementwise_add", emit("elementwise_add", zeros[0], zeros[1]), zeros[2]))
    condition, x, y = (emit.call("expand", [x, dims], Tensor(x.dtype, op.like.shape)) for x in operands)
    return op.with_inputs(Condition=condition, X=x, Y=y)


@rewrites("lookup_table")
def _lookup(emit: PirEmitter, op: Operation, table: Tensor, ids: Tensor, padding_idx: int, **_: Any) -> Any:
    """Its ids end in a dim of 1."""
    return emit("lookup_table_v2", table, emit("squeeze2", ids, axes=[-1]), padding_idx=padding_idx)


@rewrites("lookup_table_v2")
def _embedding(emit: PirEmitter, op: Operation, *_: Tensor, **attrs: Any) -> Any:
    return op.without("is_sparse")  # which only says what kind of gradient it has


@rewrites("one_hot_v2")
def _one_hot(emit: PirEmitter, op: Operation, x: Tensor, depth: Any, allow_out_of_range: bool, **_: Any) -> Any:
    if not allow_out_of_range and op.like.dtype == VarType.FP32:
        return op
    end = emit.cast(depth[0], x.dtype) if isinstance(depth, Computed) else emit.full(depth, x.dtype, [1])
    classes = emit("range", emit.full(0, x.dtype, [1]), end, emit.full(1, x.dtype, [1]))
    return emit.cast(emit("equal", emit("unsqueeze2", x, axes=[-1]), classes), op.like.dtype)


@rewrites("pad2d")
def _pad2d(emit: PirEmitter, op: Operation, x: Tensor, paddings: Any, mode: str, data_format: str, **attrs: Any) -> Any:
    """Its paddings begin with the rows, and those of pad3d with the columns."""
    if isinstance(paddings, Computed):
        swapped = emit("roll", emit.cast(paddings[0], VarType.INT32), shifts=[2], axis=[0])
        paddings = Computed([emit("concat", [swapped, emit.full(0, VarType.INT32, [2])])])
    else:
        paddings = [*paddings[2:], *paddings[:2], 0, 0]
    depth, layout = ([2], "NCDHW") if data_format == "NCHW" else ([1], "NDHWC")
    options = {"value": attrs["pad_value"], "mode": mode.replace("edge", "replicate"), "data_format": layout}
    return emit("squeeze2", emit("pad3d", emit("unsqueeze2", x, axes=depth), paddings=paddings, **options), axes=depth)


@rewrites("strided_slice set_value")
def _python_bounds(emit: PirEmitter, op: Operation, *_: Tensor | None, ends: Any, **attrs: Any) -> Any:
    """Going backwards, an end of -1 meant "past the first element". In Paddle 3 it is the last element."""
    steps, op = attrs["strides" if op.type == "strided_slice" else "steps"], op.without("python_bounds")
    if attrs["python_bounds"] or (not isinstance(steps, Computed) and min(steps, default=1) > 0):
        return op
    if not isinstance(ends, Computed) and not (isinstance(steps, Computed) and -1 in ends):
        pairs = zip(ends, [1] * len(ends) if isinstance(steps, Computed) else steps, strict=True)
        return op.with_attrs(ends=[-INT32_MAX if step < 0 and end == -1 else end for end, step in pairs])
    ends, steps = (_vector(emit, each) for each in (ends, steps))
    is_past = emit(
        "logical_and", emit("equal", ends, emit.number(-1, ends)), emit("less_than", steps, emit.number(0, ends))
    )
    return op.with_attrs(ends=Computed([emit("where", is_past, emit("fill_any_like", ends, value=-INT32_MAX), ends)]))


def _vector(emit: PirEmitter, values: Any) -> Any:
    if not isinstance(values, Computed):
        return emit.literal(values, VarType.INT64, [len(values)])
    return emit("concat", [emit.reshape(emit.cast(x, VarType.INT64), [prod(x.shape)]) for x in values])


@rewrites("strided_slice")
def _strided_slice(emit: PirEmitter, op: Operation, x: Tensor, decrease_axis: list[int], **_: Any) -> Any:
    if not decrease_axis:
        return op
    (kept,) = emit.instead(op, "strided_slice", x, decrease_axis=[], python_bounds=True)
    return emit("squeeze2", kept, axes=decrease_axis)


@rewrites("slice")
def _slice(emit: PirEmitter, op: Operation, x: Tensor, axes: list[int], **attrs: Any) -> Any:
    """-1 tells Paddle's shape inference that an axis's bounds are only known at run time."""
    is_computed = any(isinstance(attrs[bounds], Computed) for bounds in ("starts", "ends"))
    return op._replace(stored={"infer_flags": [-1 if is_computed else 1] * len(axes)}).without("python_bounds")


@rewrites("set_value")
def _set_value(emit: PirEmitter, op: Operation, x: Tensor, value: Tensor | None, **attrs: Any) -> Any:
    """Its constants become a tensor, which keeps every dtype exact."""
    if value is None:
        like = Tensor(x.dtype, tuple(attrs["shape"]) or (len(attrs["values"]),))
        value = literal(emit, attrs["values"], attrs["imaginary_parts"], like)
    return op.with_inputs(ValueTensor=value).without("shape", "values", "imaginary_parts", "dtype")
