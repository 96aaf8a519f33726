"""The LU factorisation, and solving with it, in NumPy.

As in LAPACK, one matrix packs L, without its unit diagonal, and U. Pivots count from 1: row i was swapped
with row `pivots[i] - 1`.
"""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.linalg.matrices import (
    adjoint,
    divide_by_adjoint,
    matrix_dims,
    substitute,
    system_infer,
    transposed,
)
from paddle_core.ops.math.dtype_sets import FLOATS_AND_COMPLEX
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import INT32, check_integers, check_shape, numel, require


def _swap_rows(matrices: Array, row: int, others: Array) -> None:
    """In each of a flat batch of matrices, swap `row` with that matrix's other."""
    each = np.arange(len(matrices))
    matrices[each, row], matrices[each, others] = matrices[each, others], matrices[each, row]


def _row_order(pivots: Array, rows: int) -> Array:
    """For each row of L U, the row of the factored matrix that it is."""
    require(((pivots >= 1) & (pivots <= rows)).all(), f"pivots must be from 1 to {rows}")
    *batch, count = pivots.shape
    flat = pivots.reshape(numel(batch), count)
    order = np.tile(np.arange(rows), (len(flat), 1))
    for row in range(count if len(flat) else 0):
        _swap_rows(order, row, flat[:, row] - 1)
    return order.reshape(*batch, rows)


def _swapped(matrices: Array, pivots: Array, undo: bool = False) -> Array:
    """With their rows swapped as the pivots say. The batches broadcast."""
    order = _row_order(pivots, matrices.shape[-2])
    matrices, places = np.broadcast_arrays(matrices, (order.argsort() if undo else order)[..., None])
    return np.take_along_axis(matrices, places, -2)


def _factors(packed: Array) -> tuple[Array, Array]:
    rows, count = packed.shape[-2], min(packed.shape[-2:])
    return np.tril(packed[..., :count], -1) + np.eye(rows, count, dtype=packed.dtype), np.triu(packed[..., :count, :])


def _pack(lower: Array, upper: Array) -> Array:
    packed = np.zeros((*lower.shape[:-1], upper.shape[-1]), lower.dtype)
    packed[..., : lower.shape[-1]] += np.tril(lower, -1)
    packed[..., : upper.shape[-2], :] += np.triu(upper)
    return packed


def _check_pivots(packed: TensorSpec, pivots: TensorSpec) -> None:
    batch, _, _, smaller = matrix_dims("the packed factors", packed)
    check_integers("the pivots", pivots)
    check_shape("the pivots", pivots, (*batch, smaller))


def _lu_infer(x: TensorSpec, pivots: bool) -> tuple[TensorSpec, ...]:
    batch, _, _, smaller = matrix_dims("X", x)
    return TensorSpec(x.shape, x.dtype), TensorSpec((*batch, smaller), INT32), TensorSpec(batch or (1,), INT32)


@math_op("lu", _lu_infer, outputs="Out Pivots? Infos?", attrs={"pivots": True}, dtypes=FLOATS_AND_COMPLEX)
def _lu(x: Array, pivots: bool) -> Any:
    """Infos holds the place of the first zero on U's diagonal, counted from 1, or 0 if there is none."""
    *batch, rows, columns = x.shape
    packed = x.reshape(numel(batch), rows, columns).copy()
    chosen, infos = np.zeros((len(packed), min(rows, columns)), INT32), np.zeros(len(packed), INT32)
    for step in range(chosen.shape[1] if packed.size else 0):
        candidates = packed[:, step : rows if pivots else step + 1, step]
        chosen[:, step] = step + (np.abs(candidates.real) + np.abs(candidates.imag)).argmax(1)
        _swap_rows(packed, step, chosen[:, step])
        pivot, rest = packed[:, step, step], slice(step + 1, None)
        infos[(pivot == 0) & (infos == 0)] = step + 1
        packed[:, rest, step] /= np.where(pivot == 0, 1, pivot)[:, None]
        packed[:, rest, rest] -= packed[:, rest, step, None] * packed[:, None, step, rest]
    return packed.reshape(x.shape), chosen.reshape(*batch, chosen.shape[1]) + 1, infos.reshape(batch or [1])


@grad_of("lu", reads="Out Pivots", no_need_buffer="X")
def _lu_grad(x: Array, packed: Array, swaps: Array, grad: Array, pivots: bool) -> Any:
    count = swaps.shape[-1]
    lower, upper = _factors(packed[..., :count, :count])
    # Beyond the square part, a tall matrix's L is its rows over U, and a wide one's U is its columns over L.
    below = divide_by_adjoint(grad[..., count:, :count], upper, True)
    beside = substitute(adjoint(lower), grad[..., :count, count:], True)
    lower_grad = grad[..., :count, :count] - beside @ adjoint(packed[..., :count, count:])
    upper_grad = grad[..., :count, :count] - adjoint(packed[..., count:, :count]) @ below
    middle = _pack(adjoint(lower) @ lower_grad, upper_grad @ adjoint(upper))
    result = np.empty_like(packed)
    result[..., :count, :count] = divide_by_adjoint(substitute(adjoint(lower), middle, True), upper, True)
    result[..., count:, :count], result[..., :count, count:] = below, beside
    return _swapped(result, swaps, undo=True)


def _lu_unpack_infer(packed: TensorSpec, pivots: TensorSpec, **attrs: bool) -> tuple[TensorSpec, ...]:
    _check_pivots(packed, pivots)
    batch, rows, columns, smaller = matrix_dims("X", packed)
    shapes = (rows, rows), (rows, smaller), (smaller, columns)
    return tuple(TensorSpec((*batch, *shape), packed.dtype) for shape in shapes)


@math_op(
    "lu_unpack",
    _lu_unpack_infer,
    inputs="X Pivots",
    outputs="Pmat? L? U?",
    attrs={"unpack_ludata": True, "unpack_pivots": True},  # they only let Paddle leave outputs unset
    dtypes=FLOATS_AND_COMPLEX,
)
def _lu_unpack(packed: Array, pivots: Array, **attrs: bool) -> Any:
    return _swapped(np.eye(packed.shape[-2], dtype=packed.dtype), pivots, undo=True), *_factors(packed)


@grad_of("lu_unpack", of="X", through="Pmat L U", no_need_buffer="X Pivots")
def _lu_unpack_grad(packed: Array, pivots: Array, _: Array, lower_grad: Array, upper_grad: Array, **attrs: bool) -> Any:
    return _pack(lower_grad, upper_grad)


def _lu_solve_infer(b: TensorSpec, packed: TensorSpec, pivots: TensorSpec, trans: str) -> TensorSpec:
    _check_pivots(packed, pivots)
    return system_infer(packed, b)


@math_op(
    "lu_solve",
    _lu_solve_infer,
    inputs="b lu pivots",
    outputs="out",
    attrs={"trans": choice("N", "T", "C")},
    dtypes=FLOATS_AND_COMPLEX,
)
def _lu_solve(b: Array, packed: Array, pivots: Array, trans: str) -> Any:
    """Solves with the factored matrix (N), its transpose (T) or its adjoint (C)."""
    if trans == "N":
        return substitute(packed, substitute(packed, _swapped(b, pivots), False, unit=True), True)
    turned = transposed(packed) if trans == "T" else adjoint(packed)
    return _swapped(substitute(turned, substitute(turned, b, False), True, unit=True), pivots, undo=True)


@grad_of("lu_solve", of="b lu", reads="out")
def _lu_solve_grad(b: Array, packed: Array, pivots: Array, solution: Array, grad: Array, trans: str) -> Any:
    b_grad = _lu_solve(grad, packed.conj() if trans == "T" else packed, pivots, "C" if trans == "N" else "N")
    matrix_grad = -b_grad @ adjoint(solution)
    matrix_grad = {"N": matrix_grad, "T": transposed(matrix_grad), "C": adjoint(matrix_grad)}[trans]
    lower, upper = _factors(packed)
    product_grad = _swapped(matrix_grad, pivots)
    packed_grad = _pack(product_grad @ adjoint(upper), adjoint(lower) @ product_grad)
    return sum_to(b_grad, b.shape), sum_to(packed_grad, packed.shape)
