"""The less common products, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, NUMBERS, numpy_op
from paddle_core.ops.shape_rules import check_count, common_dtype, dims_differ, numel, shapes_agree


def _check_gradient(result: TensorSpec, incoming: TensorSpec) -> None:
    common_dtype(result, incoming)
    check_count("Out@GRAD", incoming, numel(result.shape))


def _dot_infer(x: TensorSpec, y: TensorSpec) -> TensorSpec:
    common_dtype(x, y)
    if len(x.shape) not in (1, 2) or not shapes_agree(x.shape, y.shape):
        raise InvalidArgumentError("X and Y must have the same shape, of 1 or 2 dims")
    return TensorSpec(x.shape[:-1], x.dtype)


@numpy_op("dot", infer=_dot_infer, inputs="X Y", dtypes=NUMBERS, gradient="dot_grad")
@np.errstate(all="ignore")
def _dot(x: Array, y: Array) -> Array:
    return np.asarray((x * y).sum(-1, dtype=x.dtype))


def _dot_grad_infer(x: TensorSpec, y: TensorSpec, incoming: TensorSpec) -> tuple[TensorSpec, ...]:
    _check_gradient(_dot_infer(x, y), incoming)
    return TensorSpec(x.shape, x.dtype), TensorSpec(y.shape, y.dtype)


@numpy_op("dot_grad", infer=_dot_grad_infer, inputs="X Y Out@GRAD", outputs="X@GRAD? Y@GRAD?", dtypes=FLOATS)
@np.errstate(all="ignore")
def _dot_grad(x: Array, y: Array, incoming: Array) -> tuple[Array, Array]:
    column = incoming.reshape(*x.shape[:-1], 1)
    return column * y, column * x


_ADDMM: dict[str, Any] = {"attrs": {"Alpha": 1.0, "Beta": 1.0}, "dtypes": FLOATS}


def _addmm_infer(start: TensorSpec, x: TensorSpec, y: TensorSpec, **attrs: float) -> TensorSpec:
    common_dtype(start, x, y)
    if len(x.shape) != 2 or len(y.shape) != 2 or dims_differ(x.shape[1], y.shape[0]):
        raise InvalidArgumentError("X and Y must be matrices, and X must have as many columns as Y has rows")
    shape = (x.shape[0], y.shape[1])
    pairs = zip(reversed(start.shape), reversed(shape), strict=False)
    if len(start.shape) not in (1, 2) or any(own != 1 and dims_differ(own, dim) for own, dim in pairs):
        raise InvalidArgumentError(f"Input cannot be broadcast to {list(shape)}")
    return TensorSpec(shape, x.dtype)


@numpy_op("addmm", infer=_addmm_infer, inputs="Input X Y", gradient="addmm_grad", **_ADDMM)
@np.errstate(all="ignore")
def _addmm(start: Array, x: Array, y: Array, **attrs: float) -> Array:
    product = (x @ y) * x.dtype.type(attrs["Alpha"])
    return np.asarray(product + start * x.dtype.type(attrs["Beta"]) if attrs["Beta"] else product)


def _addmm_grad_infer(*specs: TensorSpec, **attrs: float) -> tuple[TensorSpec, ...]:
    _check_gradient(_addmm_infer(*specs[:3]), specs[3])
    return tuple(TensorSpec(spec.shape, spec.dtype) for spec in specs[:3])


@numpy_op(
    "addmm_grad", infer=_addmm_grad_infer, inputs="Input X Y Out@GRAD", outputs="Input@GRAD? X@GRAD? Y@GRAD?", **_ADDMM
)
@np.errstate(all="ignore")
def _addmm_grad(start: Array, x: Array, y: Array, incoming: Array, **attrs: float) -> tuple[Array, ...]:
    incoming = incoming.reshape(len(x), y.shape[1])
    repeated = tuple(axis for axis, dim in enumerate(np.atleast_2d(start).shape) if dim == 1)
    scaled = incoming * x.dtype.type(attrs["Alpha"])
    return incoming.sum(repeated).reshape(start.shape) * x.dtype.type(attrs["Beta"]), scaled @ y.T, x.T @ scaled
