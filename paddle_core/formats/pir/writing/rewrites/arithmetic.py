"""Elementwise functions and reductions."""

from typing import Any

import numpy as np

from paddle_core.core.vartype import VarType
from paddle_core.formats.legacy import conversion
from paddle_core.formats.pir.writing.emitter import PirEmitter, refuse_if, rewrites
from paddle_core.formats.pir.writing.operations import Computed, Operation
from paddle_core.formats.pir.writing.program import Tensor
from paddle_core.formats.pir.writing.twins import write_twin

_ALIGNED = """
    atan2 bitwise_and bitwise_or bitwise_xor copysign elementwise_add elementwise_div elementwise_floordiv
    elementwise_fmax elementwise_fmin elementwise_heaviside elementwise_max elementwise_min elementwise_mod
    elementwise_mul elementwise_pow elementwise_sub equal gammaincc greater_equal greater_than less_equal less_than
    logical_and logical_or logical_xor not_equal trunc_divide
"""
_REDUCTIONS = """
    frobenius_norm reduce_all reduce_amax reduce_amin reduce_any reduce_max reduce_mean reduce_min reduce_prod
    reduce_sum
"""


@rewrites(_ALIGNED)
def _broadcast_from_the_end(emit: PirEmitter, op: Operation, x: Tensor, y: Tensor, axis: int) -> Any:
    """`axis` says where the dims of the operand of lower rank begin. Its last ones may stick out, if they are 1."""
    if op.type.startswith("elementwise_"):  # whose operands may have two dtypes
        x, y = (emit.cast(each, op.like.dtype) for each in (x, y))
        op = op.with_inputs(X=x, Y=y)
    if axis == -1:
        return op
    slot, small = list(zip(op.inputs, (x, y), strict=True))[x.rank >= y.rank]
    gap = abs(x.rank - y.rank)
    leading = axis if axis >= 0 else gap + axis + 1
    if leading > gap:
        small = emit("squeeze2", small, axes=list(range(small.rank - leading + gap, small.rank)))
    elif leading < gap and small.rank:
        small = emit("unsqueeze2", small, axes=[*range(leading), *range(leading + small.rank, gap + small.rank)])
    return op.with_inputs(**{slot: small}).with_attrs(axis=-1)


@rewrites("elementwise_div")
def _divide(emit: PirEmitter, op: Operation, x: Tensor, y: Tensor, **_: Any) -> Any:
    """Paddle 3's quotient of integers is a float."""
    return op if op.like.is_float else emit("trunc_divide", x, y)


@rewrites("baddbmm cos_sim diag gammaln hard_swish isfinite relu6 swish")
def _as_for_paddle_2(emit: PirEmitter, op: Operation, *inputs: Tensor, **attrs: Any) -> Any:
    (recipe,) = conversion.REWRITES[op.type]
    return recipe(emit, *inputs, **attrs) or op


@rewrites("swiglu")
def _swiglu(emit: PirEmitter, op: Operation, *inputs: Tensor | None) -> Any:
    return emit.call("swiglu", inputs, op.like)


@rewrites("clip")
def _clip(emit: PirEmitter, op: Operation, x: Tensor, **bounds: Any) -> Any:
    """Paddle converts the bounds to the dtype, where some would overflow."""
    if x.is_float:
        return op
    limits = np.iinfo(x.spec.dtype)
    operands = [
        bound[0] if isinstance(bound, Computed) else emit.full(max(limits.min, min(bound, limits.max)), x.dtype, [1])
        for bound in (bounds["min"], bounds["max"])
    ]
    return emit.call("clip", [x, *operands], x)


@rewrites("grad_add minus")
def _by_another_name(emit: PirEmitter, op: Operation, x: Tensor, y: Tensor, axis: int) -> Any:
    return emit("elementwise_sub" if op.type == "minus" else "elementwise_add", x, y, axis=axis)


@rewrites("pow")
def _power(emit: PirEmitter, op: Operation, x: Tensor, factor: float | Computed) -> Any:
    if not isinstance(factor, Computed):
        return op
    return emit("elementwise_pow", x, emit.reshape(emit.cast(factor[0], x.dtype), []))


@rewrites("round rint")
def _round(emit: PirEmitter, op: Operation, x: Tensor, decimals: int, half_to_even: bool) -> Any:
    """Paddle 3.3 rounds halves to even."""
    if not x.is_float:
        refuse_if(decimals < 0, "Paddle 3.3 does not round integers")
        return x
    if half_to_even:
        return emit.call("round", [x], x, decimals=decimals)
    if decimals:
        power = emit.number(10.0 ** min(abs(decimals), 308), x)
        there, back = ("elementwise_mul", "elementwise_div")[:: 1 if decimals > 0 else -1]
        return emit(back, emit("round", emit(there, x, power)), power)
    whole = emit("trunc", x)
    is_half = emit("equal", emit("abs", emit("elementwise_sub", x, whole)), emit.number(0.5, x))
    return emit("where", is_half, emit("elementwise_add", whole, emit("sign", x)), emit("rint", x))


@rewrites("hard_shrink")
def _hard_shrink(emit: PirEmitter, op: Operation, x: Tensor, threshold: float, keep_threshold: bool) -> Any:
    """Paddle 3.3 keeps an element that is at the threshold."""
    if keep_threshold:
        return op.without("keep_threshold")
    is_kept = emit("greater_than", emit("abs", x), emit.number(threshold, x))
    return emit("elementwise_mul", x, emit.cast(is_kept, x.dtype))


@rewrites("isinf isnan")
def _any_such(emit: PirEmitter, op: Operation, x: Tensor) -> Any:
    return emit.reshape(emit("reduce_any", emit(f"{op.type}_v2", x), reduce_all=True), op.like.shape)


@rewrites("allclose isclose")
def _tolerances(emit: PirEmitter, op: Operation, x: Tensor, y: Tensor, *given: Tensor | None, **_: Any) -> Any:
    computed = {name: Computed([each]) for name, each in zip(("rtol", "atol"), given, strict=True) if each}
    return op.with_inputs(Rtol=None, Atol=None).with_attrs(**computed)


@rewrites(_REDUCTIONS)
def _reduce(emit: PirEmitter, op: Operation, x: Tensor, reduce_all: bool, **_: Any) -> Any:
    """No axes means all."""
    op = op.with_inputs(X=emit.cast(x, op.like.dtype)).without("out_dtype")
    return op.with_attrs(dim=[], reduce_all=False) if reduce_all else op


@rewrites("trace")
def _trace(emit: PirEmitter, op: Operation, x: Tensor, offset: int, axis1: int, axis2: int) -> Any:
    """Before Paddle 3.1, the offset counted as if the two axes were in order."""
    first, second = sorted((axis1 % x.rank, axis2 % x.rank))
    return op.with_attrs(axis1=first, axis2=second)


@rewrites("lstsq")
def _least_squares(emit: PirEmitter, op: Operation, *_: Tensor, full_rank_residuals: bool, **attrs: Any) -> Any:
    refuse_if("Residuals" in op.wanted and not full_rank_residuals, "Paddle 3.3 gives other residuals")
    return op.without("full_rank_residuals")


@rewrites("matrix_rank")
def _matrix_rank(emit: PirEmitter, op: Operation, x: Tensor, tolerance: Tensor | None, **_: Any) -> Any:
    """Paddle 3 gives an int64."""
    rank = Tensor(VarType.INT64, op.like.shape)
    write_twin(emit, (op.without("tol") if tolerance else op)._replace(results={"Out": [rank]}))
    return emit.cast(rank, op.like.dtype)


@rewrites("lu")
def _lu(emit: PirEmitter, op: Operation, x: Tensor, **_: Any) -> Any:
    """For one matrix, Paddle 3's status has rank 0."""
    if x.rank > 2:
        return op
    (factors,), (pivots,), (status,) = op.results.values()
    status.shape = ()
    write_twin(emit, op)
    return factors, pivots, emit.reshape(status, [1])


@rewrites("top_k")
def _top_k(emit: PirEmitter, op: Operation, x: Tensor, **_: Any) -> Any:
    return emit.instead(op, "top_k_v2", x)


@rewrites("cast transfer_dtype")
def _cast(emit: PirEmitter, op: Operation, x: Tensor, out_dtype: int) -> Any:
    return emit.cast(x, VarType(out_dtype))
