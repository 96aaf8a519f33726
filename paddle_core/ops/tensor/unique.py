"""The distinct values of a tensor."""

import numpy as np

from paddle_core.core.op_attrs import ints, required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import NUMBERS, no_gradient, numpy_op
from paddle_core.core.vartype import VarType
from paddle_core.ops.shape_rules import (
    index_dtype,
    make_spec,
    with_dims,
)


def _unique_specs(x: TensorSpec, axis: list[int], dtype: int, lists: int) -> tuple[TensorSpec, ...]:
    out = make_spec(with_dims(x.shape, axis[0], -1) if axis else [-1], x.dtype)
    return (out, *[make_spec([-1], index_dtype(dtype))] * lists)


def _find_unique(x: Array, axis: list[int], dtype: int, is_sorted: bool) -> tuple[Array, ...]:
    """The values, where each first occurs, which of them each element is, and how often each occurs."""
    along = axis[0] if axis else None
    values, first, inverse, counts = np.unique(x, True, True, True, axis=along)
    if not is_sorted:
        order = np.argsort(first)
        values, first, counts = np.take(values, order, along), first[order], counts[order]
        inverse = np.argsort(order)[inverse]
    return (values, *(numbers.ravel().astype(index_dtype(dtype)) for numbers in (first, inverse, counts)))


numpy_op(
    "unique",
    outputs="Out Indices? Index? Counts?",
    attrs={"axis": ints(), "dtype": int(VarType.INT64), "is_sorted": False},
    harmless="return_counts return_index return_inverse",
    dtypes=NUMBERS,
    infer=lambda x, axis, dtype, is_sorted: _unique_specs(x, axis, dtype, 3),
    gradient=no_gradient,
)(_find_unique)


@numpy_op(
    "unique_with_counts",
    outputs="Out Index Count",
    attrs={"dtype": required("int")},
    dtypes=NUMBERS,
    infer=lambda x, dtype: _unique_specs(x, [], dtype, 2),
    gradient=no_gradient,
)
def _unique_with_counts(x: Array, dtype: int) -> tuple[Array, Array, Array]:
    values, _, inverse, counts = _find_unique(x, [], dtype, is_sorted=False)
    return values, inverse, counts


@numpy_op(
    "unique_consecutive",
    outputs="Out Index? Counts?",
    attrs={"axis": ints(), "dtype": int(VarType.INT64)},
    harmless="return_counts return_index return_inverse",
    dtypes=NUMBERS,
    infer=lambda x, axis, dtype: _unique_specs(x, axis, dtype, 2),
    gradient=no_gradient,
)
def _unique_consecutive(x: Array, axis: list[int], dtype: int) -> tuple[Array, Array, Array]:
    items = np.moveaxis(x, axis[0], 0) if axis else x.ravel()
    is_new = np.ones(len(items), bool)
    is_new[1:] = (items[1:] != items[:-1]).any(tuple(range(1, items.ndim)))
    counts = np.diff(np.flatnonzero(is_new), append=len(items))
    values = np.moveaxis(items[is_new], 0, axis[0] if axis else 0)
    return values, (np.cumsum(is_new) - 1).astype(index_dtype(dtype)), counts.astype(index_dtype(dtype))
