"""Inverses, solutions, determinants and Cholesky factors, by elimination in a loop. It runs in float64.

Where a kernel raises for a matrix that is singular, or not positive definite, these give infinities or NaN.
"""

import numpy as np

from paddle_core.export.builder import Builder
from paddle_core.export.mappings.primitives import (
    equal,
    expanded,
    length,
    move_axis,
    positions,
    reduce,
    take,
    take_along,
    total,
    where,
    with_rank,
)
from paddle_core.export.structures import repeat
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor
from paddle_core.ops.shape_rules import shapes_agree


def _transposed(x: Tensor) -> Tensor:
    return move_axis(x, -1, -2)


def _identity(b: Builder, like: Tensor) -> Tensor:
    return expanded(b.cast(equal(positions(like, -2), positions(like, -1)), like.dtype), b.dims(like))


def _eliminated(b: Builder, matrices: Tensor) -> list[Tensor]:
    """Gauss-Jordan with row pivoting, on [A | B]. Gives [I | A^-1 B], and a row of factors of A's determinant."""
    matrices = b.cast(matrices, np.float64)
    rows, down = positions(matrices, -2), matrices.rank - 2

    def step(number: Tensor, current: Tensor, factors: Tensor) -> list[Tensor]:
        here = b.unsqueeze(number, 0)
        best = b.op("ArgMax", where(rows < here, -1, b.op("Abs", take(current, here, -1))), axis=down)
        order = where(equal(rows, here), best, where(equal(rows, best), here, rows))
        current = take_along(current, expanded(order, b.dims(current)), down)
        column, row = take(current, here, -1), take(current, here, down)
        pivot = take(row, here, -1)
        cleared = current - where(equal(column, 0), 0, column * (row / pivot))
        factors = where(equal(rows, here), where(equal(best, here), pivot, -pivot), factors)
        return [where(equal(rows, here), row / pivot, cleared), factors]

    ones = b.full([*b.dims(matrices)[:-1], 1], 1, np.float64)
    solved, factors = repeat(b, length(matrices, -2), [matrices, ones], step)
    return [solved, b.squeeze(factors, down + 1)]


def _solution(b: Builder, a: Tensor, right: Tensor) -> Tensor:
    """The two stacks of matrices are broadcast together."""
    rank = max(a.rank, right.rank)
    a, right = with_rank(a, rank), with_rank(right, rank)
    a, right = (
        b.refine(b.op("Expand", x, b.ints([*b.dims(other)[:-2], 1, 1])), [*[-1] * (rank - 2), *x.shape[-2:]])
        for x, other in ((a, right), (right, a))
    )
    return b.slice(_eliminated(b, b.op("Concat", a, right, axis=-1))[0], -1, length(a, -1))


@mapping("inverse")
def _inverse(b: Builder, x: Tensor) -> Tensor:
    return _solution(b, x, _identity(b, x))


@mapping("matrix_power")
def _matrix_power(b: Builder, x: Tensor, n: int) -> Tensor:
    if n == 0:
        return _identity(b, x)
    result = x = _inverse(b, x) if n < 0 else x
    for bit in f"{abs(n):b}"[1:]:
        result = b.op("MatMul", result, result)
        result = b.op("MatMul", result, x) if bit == "1" else result
    return result


@mapping("solve")
def _solve(b: Builder, a: Tensor, y: Tensor) -> Tensor:
    holds_vectors = y.rank == 1 or shapes_agree(a.shape[:-1], y.shape)
    return b.squeeze(_solution(b, a, b.unsqueeze(y, -1)), -1) if holds_vectors else _solution(b, a, y)


def _triangle(x: Tensor, upper: bool) -> Tensor:
    rows, columns = positions(x, -2), positions(x, -1)
    return where(rows > columns if upper else rows < columns, 0, x)


@mapping("triangular_solve")
def _triangular_solve(b: Builder, a: Tensor, y: Tensor, upper: bool, transpose: bool, unitriangular: bool) -> Tensor:
    a = _triangle(a, upper)
    if unitriangular:
        a = where(equal(positions(a, -2), positions(a, -1)), 1, a)
    return _solution(b, _transposed(a) if transpose else a, y)


@mapping("cholesky_solve")
def _cholesky_solve(b: Builder, y: Tensor, factor: Tensor, upper: bool) -> Tensor:
    factor = b.cast(_triangle(factor, upper), np.float64)
    lower = _transposed(factor) if upper else factor
    return _solution(b, _transposed(lower), _solution(b, lower, b.cast(y, np.float64)))


@mapping("cholesky")
def _cholesky(b: Builder, x: Tensor, upper: bool) -> Tensor:
    """Each step takes one column's outer product out of the columns after it."""
    rows, columns = positions(x, -2), positions(x, -1)

    def step(number: Tensor, current: Tensor) -> list[Tensor]:
        here = b.unsqueeze(number, 0)
        column = take(current, here, -1)
        column = where(rows < here, 0, column / b.op("Sqrt", take(column, here, -2)))
        return [where(equal(columns, here), column, current - column * _transposed(column))]

    (lower,) = repeat(b, length(x, -1), [b.cast(_transposed(x) if upper else x, np.float64)], step)
    return _transposed(lower) if upper else lower


@mapping("determinant")
def _determinant(b: Builder, x: Tensor) -> Tensor:
    return reduce("ReduceProd", _eliminated(b, x)[1], [x.rank - 2])


@mapping("slogdet_v2")
def _slogdet(b: Builder, x: Tensor) -> tuple[Tensor, Tensor]:
    factors, last = _eliminated(b, x)[1], [x.rank - 2]
    return reduce("ReduceProd", b.op("Sign", factors), last), total(b.op("Log", b.op("Abs", factors)), last)


@mapping("slogdeterminant")
def _stacked_slogdet(b: Builder, x: Tensor) -> Tensor:
    return b.op("Concat", *(b.unsqueeze(part, 0) for part in _slogdet(b, x)), axis=0)
