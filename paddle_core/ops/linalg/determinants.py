"""Determinants and their logarithms, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.elementary import product_of_others
from paddle_core.ops.linalg.matrices import adjoint, square_infer
from paddle_core.ops.math.dtype_sets import FLOATS_AND_COMPLEX
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import real_dtype


def _inverse_adjoint(x: Array, singular: Array) -> Array:
    """NaN for the singular matrices, which do not spoil the rest of the batch."""
    singular = singular[..., None, None]
    return np.where(singular, np.nan, adjoint(np.linalg.inv(np.where(singular, np.eye(x.shape[-1]), x))))


def _determinant_infer(x: TensorSpec) -> TensorSpec:
    return TensorSpec(square_infer(x).shape[:-2], x.dtype)


math_op("determinant", _determinant_infer, inputs="Input", dtypes=FLOATS_AND_COMPLEX)(np.linalg.det)


@grad_of("determinant")
def _determinant_grad(x: Array, grad: Array) -> Any:
    determinant = np.asarray(np.linalg.det(x))
    singular = np.asarray(determinant == 0)
    cofactors = determinant.conj()[..., None, None] * _inverse_adjoint(x, singular)
    singular &= np.isfinite(x).all((-2, -1))
    if singular.any():
        u, values, vh = np.linalg.svd(x[singular])
        phase = np.linalg.det(u @ vh).conj()[:, None, None]
        cofactors[singular] = phase * (u * product_of_others(values, (1,))[:, None]) @ vh
    return grad[..., None, None] * cofactors


def _slogdet_grad(x: Array, sign_grad: Array, logarithm_grad: Array) -> Any:
    sign = np.asarray(np.linalg.slogdet(x)[0])
    factor = logarithm_grad.real + 1j * (sign.conj() * sign_grad).imag  # only a complex sign can turn
    return factor[..., None, None] * _inverse_adjoint(x, np.asarray(sign == 0))


def _stacked_infer(x: TensorSpec) -> TensorSpec:
    return TensorSpec((2, *_determinant_infer(x).shape), x.dtype)


@math_op("slogdeterminant", _stacked_infer, inputs="Input", dtypes=FLOATS_AND_COMPLEX)
def _slogdeterminant(x: Array) -> Any:
    return np.stack(np.linalg.slogdet(x))


@grad_of("slogdeterminant")
def _slogdeterminant_grad(x: Array, grad: Array) -> Any:
    return _slogdet_grad(x, grad[0], grad[1])


def _pair_infer(x: TensorSpec) -> tuple[TensorSpec, TensorSpec]:
    sign = _determinant_infer(x)
    return sign, TensorSpec(sign.shape, real_dtype(x.dtype))


math_op("slogdet_v2", _pair_infer, inputs="x", outputs="sign logdet", dtypes=FLOATS_AND_COMPLEX)(np.linalg.slogdet)
grad_of("slogdet_v2", through="sign logdet")(_slogdet_grad)
