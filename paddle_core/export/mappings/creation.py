"""Ops that make a tensor from attributes, or from the shape of another."""

from functools import partial
from typing import Any

import numpy as np

from paddle_core.export.builder import Builder, Ints
from paddle_core.export.mappings.elementary import floor_quotient
from paddle_core.export.mappings.primitives import (
    Size,
    count,
    equal,
    filled,
    is_real,
    numbers,
    reduce,
    refuse_if,
    where,
    widened,
)
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor


@mapping("fill_constant empty", dynamic="shape value")
def _fill_constant(b: Builder, shape: Ints, value: float | Tensor, **attrs: Any) -> Tensor:
    return filled(b, shape, value, b.result().dtype)


@mapping("fill_any_like fill_any fill_zeros_like fill_zeros_like2", dynamic="value")
def _fill_like(b: Builder, x: Tensor, value: float | Tensor, **attrs: Any) -> Tensor:
    return filled(b, b.shape(x), value, b.result().dtype)


def _with_batch(b: Builder, x: Tensor, shape: list[int], attrs: dict[str, Any]) -> list[Size]:
    batch = b.dim(x, attrs["input_dim_idx"])
    return [batch if axis == attrs["output_dim_idx"] else dim for axis, dim in enumerate(shape)]


@mapping("fill_constant_batch_size_like")
def _fill_batch(b: Builder, x: Tensor, shape: list[int], value: float, **attrs: Any) -> Tensor:
    return filled(b, _with_batch(b, x, shape, attrs), value, b.result().dtype)


@mapping("assign_value fill")
def _assign_value(b: Builder, shape: list[int], **attrs: Any) -> Tensor:
    return b.reshape(numbers(b, attrs["values" if "values" in attrs else "value"], b.result().dtype), shape)


mapping("shape")(lambda b, x: b.cast(b.shape(x), np.int32))
mapping("size")(lambda b, x: count(x, range(x.rank), np.int64))
mapping("is_empty")(lambda b, x: equal(count(x, range(x.rank), np.int64), 0))


@mapping("range")
def _range(b: Builder, start: Tensor, end: Tensor, step: Tensor, inclusive: bool) -> Tensor:
    """Floats are not left to Range, which adds up its rounding errors."""
    start, end, step = (b.scalar(bound) for bound in (start, end, step))
    if not is_real(start):
        return b.op("Range", start, start + (floor_quotient(end - start, step) + 1) * step if inclusive else end, step)
    steps = (end - start) / step
    steps = b.op("Floor", steps + 1) if inclusive else b.op("Ceil", steps)
    return b.cast(start, np.float64) + b.arange(steps, np.float64) * b.cast(step, np.float64)


@mapping("linspace")
def _linspace(b: Builder, start: Tensor, stop: Tensor, num: Tensor, dtype: int) -> Tensor:
    """Each half is measured from its own end, so that both ends are exact."""
    first, last = (b.cast(b.scalar(bound, b.result().dtype), np.float64) for bound in (start, stop))
    points, steps = b.scalar(num, np.float64), b.arange(num, np.float64)
    step = (last - first) / b.op("Max", points - 1, 1)
    is_early = steps < b.op("Max", b.op("Floor", points / 2), 1)
    return where(is_early, first + step * steps, last - step * (points - 1 - steps))


@mapping("logspace")
def _logspace(b: Builder, start: Tensor, stop: Tensor, num: Tensor, base: Tensor, dtype: int) -> Tensor:
    return b.op("Pow", b.cast(b.scalar(base, b.result().dtype), np.float64), _linspace(b, start, stop, num, dtype))


@mapping("sequence_mask", dynamic="maxlen")
def _sequence_mask(b: Builder, lengths: Tensor, maxlen: int | Tensor, **attrs: Any) -> Tensor:
    lengths, limit = b.cast(widened(lengths), np.int64), b.scalar(maxlen, np.int64)
    if limit.value is None or limit.value < 0:
        limit = where(limit < 0, reduce("ReduceMax", lengths, range(lengths.rank)), limit)
    return b.arange(limit) < b.unsqueeze(lengths, lengths.rank)


def _random(op_type: str, names: dict[str, str], b: Builder, x: Tensor | None, shape: Any, **attrs: Any) -> Tensor:
    """`names` are ONNX's for the distribution's parameters."""
    refuse_if(attrs["seed"] != 0, "it has a seed, but no other engine would draw the same numbers")
    refuse_if(attrs.get("diag_num", 0) != 0, "it sets a diagonal")
    like = b.full(shape if x is None else _with_batch(b, x, shape, attrs), 0, b.result().dtype)
    if attrs.get("std") == 0:  # on which ONNX Runtime aborts
        return like + float(attrs["mean"])
    return b.op(op_type, like, **{theirs: attrs[ours] for ours, theirs in names.items()})


for _type, _op_type, _names in (
    ("uniform_random", "RandomUniformLike", {"min": "low", "max": "high"}),
    ("gaussian_random", "RandomNormalLike", {"mean": "mean", "std": "scale"}),
):
    mapping(f"{_type} {_type}_batch_size_like", dynamic="shape")(partial(_random, _op_type, _names))
