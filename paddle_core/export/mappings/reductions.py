"""Reductions over axes, and norms of vectors."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from paddle_core.export.builder import Builder
from paddle_core.export.mappings.elementary import power
from paddle_core.export.mappings.primitives import (
    any_of,
    count,
    equal,
    extreme,
    flat,
    is_real,
    merged,
    move_last,
    padded,
    reduce,
    refuse_if,
    reshaped,
    take,
    total,
    where,
    widened,
    with_rank,
)
from paddle_core.export.mappings.scans import cumprod
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor
from paddle_core.ops.shape_rules import axes_of, axis_of

Axes = Sequence[int]
Reducer = Callable[[Tensor, Axes, bool], Tensor]


def _sum(x: Tensor, axes: Axes, keep: bool) -> Tensor:
    """ONNX Runtime adds integers in float64, so the two halves of an int64 are added apart."""
    if is_real(x):
        return total(x, axes, keep)
    b, terms = x.builder, x.builder.cast(x, np.int64)
    cast = terms.made_by("Cast")
    if terms.items is not None or (cast is not None and cast.input().dtype.kind in "biu"):
        return total(terms, axes, keep)
    low = b.op("Mod", terms, 2**32)
    return total((terms - low) / 2**32, axes, keep) * 2**32 + total(low, axes, keep)


def _product(x: Tensor, axes: Axes, keep: bool) -> Tensor:
    """Integers other than dims are not left to ReduceProd, which ONNX Runtime computes in float64."""
    b, x = x.builder, widened(x)
    if is_real(x) or x.items is not None or not axes:
        return reduce("ReduceProd", x, axes, keep)
    lines = merged(move_last(x, axes), x.rank - len(axes), x.rank)
    lines = padded(lines, [0] * lines.rank, [*[0] * (lines.rank - 1), 1], 1)
    return b.unsqueeze(take(cumprod(b, lines, -1, False, False), -1, -1), *(axes if keep else ()))


def _mean(x: Tensor, axes: Axes, keep: bool = False) -> Tensor:
    """ONNX leaves the mean of nothing open, and that of integers."""
    if is_real(x) and all(x.shape[axis] > 0 for axis in axes):
        return reduce("ReduceMean", x, axes, keep)
    if x.dtype == bool:
        return any_of(x, axes, keep)
    sums = _sum(x, axes, keep)
    return sums / count(x, axes, sums.dtype)


def _reduction(reducer: Reducer, b: Builder, x: Tensor, dim: list[int], keep_dim: bool, **attrs: Any) -> Tensor:
    """The elements are first converted to the result's dtype."""
    terms = b.cast(x if is_real(x) else widened(x), b.result().dtype)
    return reducer(
        terms if terms.dtype == bool else widened(terms), axes_of(dim, x.rank, attrs["reduce_all"]), keep_dim
    )


_REDUCERS: dict[str, Reducer] = {
    "reduce_sum": _sum,
    "reduce_mean mean": _mean,
    "reduce_prod": _product,
    "reduce_max reduce_amax": lambda x, axes, keep: extreme("ReduceMax", widened(x), axes, keep),
    "reduce_min reduce_amin": lambda x, axes, keep: extreme("ReduceMin", widened(x), axes, keep),
    "reduce_any": any_of,
    "reduce_all": lambda x, axes, keep: ~any_of(~x, axes, keep),
    "frobenius_norm": lambda x, axes, keep: _norm(x, 2, axes, keep),
}
for _types, _reducer in _REDUCERS.items():
    mapping(_types)(partial(_reduction, _reducer))


@mapping("logsumexp")
def _logsumexp(b: Builder, x: Tensor, axis: list[int], keepdim: bool, reduce_all: bool) -> Tensor:
    return reduce("ReduceLogSumExp", x, axes_of(axis, x.rank, reduce_all), keepdim)


@mapping("reduce_as")
def _reduce_as(b: Builder, x: Tensor, target: Tensor) -> Tensor:
    dims = (1,) * (x.rank - target.rank) + target.shape
    refuse_if(-1 in dims, "the axes to sum depend on a free dim")
    return reshaped(_sum(widened(x), [axis for axis, dim in enumerate(dims) if dim == 1], False), target.shape)


def _norm(x: Tensor, order: float, axes: Axes, keep: bool = False) -> Tensor:
    b = x.builder
    if order == 0:
        return b.cast(total(~equal(x, 0), axes, keep), x.dtype)
    if order in (1, 2) and axes:
        return reduce(f"ReduceL{order:.0f}", x, axes, keep)
    if order == math.inf:
        return b.op("Max", extreme("ReduceMax", b.op("Abs", x), axes, keep), 0)
    if order == -math.inf:
        return extreme("ReduceMin", b.op("Abs", x), axes, keep)
    return power(total(power(b.op("Abs", x), order), axes, keep), 1 / order)


@mapping("p_norm")
def _p_norm(b: Builder, x: Tensor, porder: float, axis: int, keepdim: bool, asvector: bool) -> Tensor:
    return _norm(x, porder, axes_of([axis], x.rank, asvector), keepdim)


@mapping("norm")
def _normalized(b: Builder, x: Tensor, axis: int, epsilon: float) -> tuple[Tensor, Tensor]:
    norm = b.op("Sqrt", total(x * x, axes_of([axis], x.rank), keep=True) + epsilon)
    return x / norm, norm


def _limited(x: Tensor, order: float, axes: Axes, max_norm: float) -> Tensor:
    norm = _norm(x, order, axes, keep=True)
    return x * where(norm > max_norm, max_norm / norm, 1)


@mapping("renorm")
def _renorm(b: Builder, x: Tensor, p: float, axis: int, max_norm: float) -> Tensor:
    return _limited(x, p, [other for other in range(x.rank) if other != axis_of(axis, x.rank)], max_norm)


@mapping("cos_sim")
def _cos_sim(b: Builder, x: Tensor, y: Tensor) -> tuple[Tensor, ...]:
    x, y = merged(x, 1, x.rank), merged(y, 1, y.rank)
    x_norm, y_norm = _norm(x, 2, [1], keep=True), _norm(y, 2, [1], keep=True)
    return total(x * y, [1], keep=True) / (x_norm * y_norm), x_norm, y_norm


mapping("clip_by_norm")(lambda b, x, max_norm: _limited(x, 2, range(x.rank), max_norm))
mapping("dist")(lambda b, x, y, p: _norm(flat(x - y), p, [0]))
mapping("l1_norm")(lambda b, x: _norm(flat(x), 1, [0]))
mapping("squared_l2_norm")(lambda b, x: with_rank(total(x * x), 1))
