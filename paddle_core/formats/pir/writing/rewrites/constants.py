"""Ops that make a tensor from attributes, or from the shape of another."""

from typing import Any

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import COMPLEX_TYPES
from paddle_core.formats.pir.writing.emitter import PirEmitter, refuse_if, rewrites
from paddle_core.formats.pir.writing.operations import Computed, Operation
from paddle_core.formats.pir.writing.program import Tensor
from paddle_core.formats.pir.writing.twins import integer_list

_PART_OF = {VarType.COMPLEX64: VarType.FP32, VarType.COMPLEX128: VarType.FP64}


def literal(emit: PirEmitter, values: list[float], imaginary_parts: list[float], like: Tensor) -> Tensor:
    if like.dtype not in COMPLEX_TYPES:
        return emit.literal(values, like.dtype, like.shape)
    parts = (values, imaginary_parts or [0] * len(values))
    return emit.call("complex", [emit.literal(part, _PART_OF[like.dtype], like.shape) for part in parts], like)


def _filled(emit: PirEmitter, op: Operation, shape: list[int] | Computed) -> Tensor:
    value, imaginary_parts, like = op.attrs["value"], op.attrs["imaginary_parts"], op.like
    if isinstance(value, Computed):
        element = emit.reshape(emit.cast(value[0], like.dtype), [])
    elif any(imaginary_parts):
        element = literal(emit, [value], imaginary_parts, Tensor(like.dtype, ()))
    elif isinstance(shape, Computed):
        element = emit.full(value, like.dtype, [1])
    else:
        refuse_if(min(shape, default=0) < 0, f"its shape is {shape}")
        return emit.full(value, like.dtype, shape)
    dims = integer_list(emit, shape)
    if like.dtype in COMPLEX_TYPES:
        return emit.call("expand", [emit.reshape(element, []), dims], like)
    return emit.call("full_with_tensor", [element, dims], like, dtype=like.dtype)


def _with_batch(emit: PirEmitter, x: Tensor, shape: list[int], input_dim_idx: int, output_dim_idx: int) -> Computed:
    axis = input_dim_idx % x.rank
    return Computed(
        emit.dims(x, axis, axis + 1) if position == output_dim_idx else emit.full(dim, VarType.INT32, [1])
        for position, dim in enumerate(shape)
    )


@rewrites("fill_constant empty")
def _fill_constant(emit: PirEmitter, op: Operation, shape: list[int] | Computed, **_: Any) -> Any:
    return _filled(emit, op, shape)


@rewrites("fill_any_like fill_any fill_zeros_like fill_zeros_like2")
def _fill_like(emit: PirEmitter, op: Operation, x: Tensor, **_: Any) -> Any:
    return _filled(emit, op, Computed([emit("shape", x)]) if x.rank else [])


@rewrites("fill_constant_batch_size_like")
def _fill_batch(emit: PirEmitter, op: Operation, x: Tensor, shape: list[int], **attrs: Any) -> Any:
    """Its twin counts the sequences of an input that has a LoD, and no input has one."""
    return _filled(emit, op, _with_batch(emit, x, shape, attrs["input_dim_idx"], attrs["output_dim_idx"]))


@rewrites("gaussian_random_batch_size_like")
def _draw_batch(emit: PirEmitter, op: Operation, x: Tensor, shape: list[int], **attrs: Any) -> Any:
    dims = _with_batch(emit, x, shape, attrs["input_dim_idx"], attrs["output_dim_idx"])
    return emit.instead(op, "gaussian_random", shape=dims, input_dim_idx=0, output_dim_idx=0)[0]


@rewrites("assign_value fill")
def _assign_value(emit: PirEmitter, op: Operation, imaginary_parts: list[float], **attrs: Any) -> Any:
    return literal(emit, attrs["value" if op.type == "fill" else "values"], imaginary_parts, op.like)


@rewrites("exponential")
def _exponential(emit: PirEmitter, op: Operation, x: Tensor, **attrs: float) -> Any:
    """Paddle has it only in place."""
    return emit.call("exponential_", [emit.copy(x)], x, lam=attrs["lambda"])
