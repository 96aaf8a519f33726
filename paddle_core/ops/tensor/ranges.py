"""Evenly spaced numbers."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import no_gradient, numpy_op
from paddle_core.core.vartype import spec_dtype, working_dtype
from paddle_core.ops.shape_rules import (
    make_spec,
    numel,
    require,
)


def _infer_spaced(start: TensorSpec, stop: TensorSpec, num: TensorSpec, *base: TensorSpec, dtype: int) -> TensorSpec:
    require(all(numel(each.shape) in (1, -1) for each in (start, stop, num, *base)), "each input must be one number")
    count = None if num.value is None else int(num.value.item())
    require(count is None or count >= 0, f"Num is {count}")
    return make_spec([count], spec_dtype(dtype))


def _spaced(start: Array, stop: Array, num: Array, dtype: int) -> Array:
    first, last = (float(bound.astype(working_dtype(dtype)).item()) for bound in (start, stop))
    count = int(num.item())
    steps, step = np.arange(count), (last - first) / max(count - 1, 1)
    # Each half counts from its own end, as in Paddle, which decides how integers are truncated.
    return np.where(steps < max(count // 2, 1), first + step * steps, last - step * (count - 1 - steps))


_SPACED: dict[str, Any] = {"attrs": {"dtype": required("int")}, "infer": _infer_spaced, "gradient": no_gradient}


@numpy_op("linspace", inputs="Start Stop Num", **_SPACED)
def _linspace(start: Array, stop: Array, num: Array, dtype: int) -> Array:
    return _spaced(start, stop, num, dtype).astype(working_dtype(dtype))


@numpy_op("logspace", inputs="Start Stop Num Base", **_SPACED)
def _logspace(start: Array, stop: Array, num: Array, base: Array, dtype: int) -> Array:
    return np.asarray(base.astype(working_dtype(dtype)).item() ** _spaced(start, stop, num, dtype)).astype(
        working_dtype(dtype)
    )
