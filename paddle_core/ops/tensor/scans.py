"""Running sums and extremes along an axis."""

from functools import partial
from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import NUMBERS, numpy_op
from paddle_core.core.vartype import VarType
from paddle_core.ops.shape_rules import axis_of, index_dtype, like_first, make_spec, numel
from paddle_core.ops.tensor.gradients import SUMMABLE

_SCAN = {"axis": -1, "flatten": False, "exclusive": False, "reverse": False}


def _infer_scan(x: TensorSpec, axis: int | None, flatten: bool, exclusive: bool, reverse: bool) -> TensorSpec:
    shape = (numel(x.shape),) if flatten else x.shape
    axis_of(axis or 0, len(shape))
    return make_spec(shape, x.dtype)


@numpy_op("cumsum", attrs=_SCAN, dtypes=f"{SUMMABLE} int8 uint8 int16", infer=_infer_scan, gradient="cumsum_grad")
def _cumsum(x: Array, axis: int, flatten: bool, exclusive: bool, reverse: bool) -> Array:
    x = x.ravel() if flatten else x
    out = np.zeros(x.shape, x.dtype)
    source, target = (np.moveaxis(np.atleast_1d(array), axis, 0)[:: -1 if reverse else 1] for array in (x, out))
    if exclusive:
        source, target = source[:-1], target[1:]
    np.cumsum(source, 0, x.dtype, target)
    return out


@numpy_op("cumsum_grad", inputs="X Out@GRAD", outputs="X@GRAD?", attrs=_SCAN, no_need_buffer="X", infer=like_first)
def _cumsum_grad(x: Array, grad: Array, reverse: bool, **attrs: Any) -> Array:
    return _cumsum(grad, reverse=not reverse, **attrs).reshape(x.shape)


def _infer_extremes(x: TensorSpec, axis: int, dtype: int) -> tuple[TensorSpec, TensorSpec]:
    axis_of(axis, len(x.shape))
    return like_first(x), make_spec(x.shape, index_dtype(dtype))


def _extremes(combine: np.ufunc, x: Array, axis: int, dtype: int) -> tuple[Array, Array]:
    lines = np.atleast_1d(x)
    best = combine.accumulate(lines, axis)
    positions: Array = np.indices(lines.shape, sparse=True)[axis]
    latest = np.maximum.accumulate(np.where((lines == best) | np.isnan(lines), positions, 0), axis)
    return best.reshape(x.shape), latest.reshape(x.shape).astype(index_dtype(dtype))


for _type, _combine in (("cummax", np.maximum), ("cummin", np.minimum)):
    numpy_op(
        _type,
        inputs="x",
        outputs="out indices",
        attrs={"axis": -1, "dtype": int(VarType.INT64)},
        dtypes=NUMBERS,
        infer=_infer_extremes,
        gradient=f"{_type}_grad",
    )(partial(_extremes, _combine))
