"""The less common products, in NumPy."""

from functools import partial
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.math.dtype_sets import FLOATS_AND_COMPLEX, NUMBERS_AND_COMPLEX
from paddle_core.ops.shape_rules import check_count, common_dtype, dims_differ, numel, shapes_agree


def _check_gradient(result: TensorSpec, incoming: TensorSpec) -> None:
    common_dtype(result, incoming)
    check_count("Out@GRAD", incoming, numel(result.shape))


def _dot_infer(x: TensorSpec, y: TensorSpec) -> TensorSpec:
    common_dtype(x, y)
    if len(x.shape) not in (1, 2) or not shapes_agree(x.shape, y.shape):
        raise InvalidArgumentError("X and Y must have the same shape, of 1 or 2 dims")
    return TensorSpec(x.shape[:-1], x.dtype)


@numpy_op("dot", infer=_dot_infer, inputs="X Y", dtypes=NUMBERS_AND_COMPLEX, gradient="dot_grad")
@np.errstate(all="ignore")
def _dot(x: Array, y: Array) -> Array:
    return np.asarray((x * y).sum(-1, dtype=x.dtype))


def _dot_grad_infer(x: TensorSpec, y: TensorSpec, incoming: TensorSpec) -> tuple[TensorSpec, ...]:
    _check_gradient(_dot_infer(x, y), incoming)
    return TensorSpec(x.shape, x.dtype), TensorSpec(y.shape, y.dtype)


@numpy_op(
    "dot_grad", infer=_dot_grad_infer, inputs="X Y Out@GRAD", outputs="X@GRAD? Y@GRAD?", dtypes=FLOATS_AND_COMPLEX
)
@np.errstate(all="ignore")
def _dot_grad(x: Array, y: Array, incoming: Array) -> tuple[Array, Array]:
    column = incoming.reshape(*x.shape[:-1], 1)
    return column * y.conj(), column * x.conj()


def _sum_spec(rank: int, start: TensorSpec, x: TensorSpec, y: TensorSpec, **_: float) -> TensorSpec:
    common_dtype(start, x, y)
    if len(x.shape) != rank or not shapes_agree(y.shape, (*x.shape[:-2], x.shape[-1], -1)):
        raise InvalidArgumentError(f"X and Y must have {rank} dims, and X must have as many columns as Y has rows")
    shape = (*x.shape[:-1], y.shape[-1])
    pairs = zip(reversed(start.shape), reversed(shape), strict=False)
    if not 1 <= len(start.shape) <= rank or any(own != 1 and dims_differ(own, dim) for own, dim in pairs):
        raise InvalidArgumentError(f"Input cannot be broadcast to {list(shape)}")
    return TensorSpec(shape, x.dtype)


@np.errstate(all="ignore")
def _product_and_sum(start: Array, x: Array, y: Array, **attrs: float) -> Array:
    product = (x @ y) * x.dtype.type(attrs["Alpha"])
    return np.asarray(product + start * x.dtype.type(attrs["Beta"]) if attrs["Beta"] else product)


def _sum_grad_specs(rank: int, *specs: TensorSpec, **_: float) -> tuple[TensorSpec, ...]:
    _check_gradient(_sum_spec(rank, *specs[:3]), specs[3])
    return tuple(TensorSpec(spec.shape, spec.dtype) for spec in specs[:3])


@np.errstate(all="ignore")
def _sum_grad(start: Array, x: Array, y: Array, incoming: Array, **attrs: float) -> tuple[Array, ...]:
    incoming = incoming.reshape(*x.shape[:-1], y.shape[-1])
    repeated = tuple(axis for axis, dim in enumerate((1,) * (x.ndim - start.ndim) + start.shape) if dim == 1)
    start_grad = incoming.sum(repeated).reshape(start.shape) * x.dtype.type(attrs["Beta"])
    scaled = incoming * x.dtype.type(attrs["Alpha"])
    return start_grad, scaled @ y.swapaxes(-1, -2), x.swapaxes(-1, -2) @ scaled


_SUM: dict[str, Any] = {"attrs": {"Alpha": 1.0, "Beta": 1.0}, "dtypes": FLOATS}
for _type, _rank in (("addmm", 2), ("baddbmm", 3)):
    numpy_op(_type, infer=partial(_sum_spec, _rank), inputs="Input X Y", gradient=f"{_type}_grad", **_SUM)(
        _product_and_sum
    )
    numpy_op(
        f"{_type}_grad",
        infer=partial(_sum_grad_specs, _rank),
        inputs="Input X Y Out@GRAD",
        outputs="Input@GRAD? X@GRAD? Y@GRAD?",
        **_SUM,
    )(_sum_grad)
