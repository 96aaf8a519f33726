"""Counting how often values occur."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import Attr
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import NUMBERS, no_gradient, numpy_op
from paddle_core.ops.shape_rules import FLOAT32, INT64, check_count, make_spec, numel, require


def _count_dtype(weights: Array | TensorSpec | None) -> np.dtype[Any]:
    return INT64 if weights is None else FLOAT32 if weights.dtype == FLOAT32 else np.dtype(np.float64)


def _infer_bincount(x: TensorSpec, weights: TensorSpec | None, minlength: int | None) -> TensorSpec:
    require(len(x.shape) == 1, "X must be 1-D")
    length = None if x.value is None or minlength is None else max(int(x.value.max(initial=-1)) + 1, minlength)
    return make_spec([length], _count_dtype(weights))


@numpy_op(
    "bincount",
    inputs="X Weights?",
    attrs={"minlength": 0},
    dtypes="int32 int64",
    infer=_infer_bincount,
    gradient=no_gradient,
)
def _bincount(x: Array, weights: Array | None, minlength: int) -> Array:
    return np.bincount(x, weights, minlength).astype(_count_dtype(weights))


def _infer_histogram(
    x: TensorSpec, weights: TensorSpec | None, bins: int, density: bool, **bounds: float
) -> TensorSpec:
    require(bins >= 1 and bounds["min"] <= bounds["max"], "bins must be positive, and min at most max")
    check_count("Weight", weights, numel(x.shape))
    return make_spec([bins], FLOAT32 if density or weights is not None else INT64)


@numpy_op(
    "histogram",
    inputs="X Weight?",
    attrs={"bins": 100, "min": Attr("number", 0), "max": Attr("number", 0), "density": False},
    dtypes=NUMBERS,
    infer=_infer_histogram,
    gradient=no_gradient,
)
def _histogram(x: Array, weights: Array | None, bins: int, density: bool, **bounds: float) -> Array:
    low, high = float(bounds["min"]), float(bounds["max"])
    if low == high and x.size:
        low, high = float(x.min()), float(x.max())
    if low == high:
        low, high = low - 1, high + 1
    require(np.isfinite([low, high]).all(), "the range of the input is not finite")
    inside = np.ravel((low <= x) & (x <= high))
    positions = ((x.ravel()[inside] - low) * bins / (high - low)).astype(np.int64)
    counts = np.bincount(positions.clip(0, bins - 1), None if weights is None else weights.ravel()[inside], bins)
    if density and x.size:
        counts = counts / (counts.sum() * (high - low) / bins)
    return counts.astype(FLOAT32 if density or weights is not None else INT64)
