"""Eigenvalues and eigenvectors, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.linalg.matrices import (
    adjoint,
    check_finite,
    diagonal_of,
    lapack,
    quotient_or_zero,
    solve,
    square_infer,
    transposed,
    with_diagonal,
)
from paddle_core.ops.math.dtype_sets import COMPLEX, FLOATS_AND_COMPLEX
from paddle_core.ops.numpy_definitions import math_op
from paddle_core.ops.shape_rules import check_shape, complex_dtype, real_dtype

_DECOMPOSITION: dict[str, Any] = {"outputs": "Eigenvalues Eigenvectors?", "dtypes": FLOATS_AND_COMPLEX}
_GRADIENT: dict[str, Any] = {"outputs": "X@GRAD?", "gradient": None}
_GRADIENT_INPUTS = "Eigenvectors Eigenvalues Eigenvectors@GRAD? Eigenvalues@GRAD?"
_TRIANGLE = {"UPLO": choice("L", "U")}


def _check_alike(result: tuple[TensorSpec, TensorSpec], *given: TensorSpec | None) -> None:
    """`given` fills the slots of `_GRADIENT_INPUTS`."""
    values, vectors = result
    for slot, spec, expected in zip(_GRADIENT_INPUTS.split(), given, (vectors, values) * 2, strict=True):
        if spec is not None:
            check_shape(slot.rstrip("?"), spec, expected.shape, like=expected)


def _in_eigenbasis(coupling: Array, values: Array, values_grad: Array | None) -> Array:
    """The matrix's gradient in the basis of its eigenvectors, given how their gradient couples them."""
    gaps = values[..., None, :] - values[..., :, None]
    return with_diagonal(quotient_or_zero(coupling, gaps.conj()), 0 if values_grad is None else values_grad)


def _eig_infer(x: TensorSpec) -> tuple[TensorSpec, TensorSpec]:
    shape, dtype = square_infer(x).shape, complex_dtype(x.dtype)
    return TensorSpec(shape[:-1], dtype), TensorSpec(shape, dtype)


@math_op("eig", _eig_infer, **_DECOMPOSITION)
def _eig(x: Array) -> Any:
    check_finite(x)
    return lapack(np.linalg.eig, x)


@math_op("eigvals", lambda x: _eig_infer(x)[0], dtypes=FLOATS_AND_COMPLEX, gradient=None)
def _eigvals(x: Array) -> Any:
    """Of the transpose, which has the same eigenvalues, because LAPACK then finds them in Paddle's order."""
    check_finite(x)
    return lapack(np.linalg.eigvals, transposed(x))


def _eig_grad_infer(*specs: Any) -> TensorSpec:
    """Paddle's op is not given X, and so cannot know that the gradient is real."""
    *given, x = specs
    matrix = given[0] if x is None else x
    _check_alike(_eig_infer(matrix), *given)
    return square_infer(matrix)


@math_op("eig_grad", _eig_grad_infer, inputs=f"{_GRADIENT_INPUTS} X?", dtypes=COMPLEX, no_need_buffer="X", **_GRADIENT)
def _eig_grad(vectors: Array, values: Array, vectors_grad: Any, values_grad: Any, x: Array | None) -> Any:
    dual = adjoint(vectors)
    coupling = np.zeros_like(vectors) if vectors_grad is None else dual @ vectors_grad
    coupling = coupling - dual @ vectors * diagonal_of(coupling).real[..., None, :]  # the vectors keep length 1
    return solve(dual, _in_eigenbasis(coupling, values, values_grad) @ dual)


def _eigh_infer(x: TensorSpec, **attrs: Any) -> tuple[TensorSpec, TensorSpec]:
    vectors = square_infer(x)
    return TensorSpec(vectors.shape[:-1], real_dtype(x.dtype)), vectors


@math_op("eigh", _eigh_infer, attrs=_TRIANGLE, **_DECOMPOSITION)
def _eigh(x: Array, **attrs: Any) -> Any:
    return lapack(np.linalg.eigh, x, attrs["UPLO"])


def _eigh_grad_infer(*specs: Any, **attrs: Any) -> TensorSpec:
    _check_alike(_eigh_infer(specs[0]), *specs)
    return square_infer(specs[0])


@math_op(
    "eigh_grad", _eigh_grad_infer, inputs=_GRADIENT_INPUTS, attrs=_TRIANGLE, dtypes=FLOATS_AND_COMPLEX, **_GRADIENT
)
def _eigh_grad(vectors: Array, values: Array, vectors_grad: Any, values_grad: Any, **attrs: Any) -> Any:
    coupling = np.zeros_like(vectors) if vectors_grad is None else adjoint(vectors) @ vectors_grad
    coupling = (coupling - adjoint(coupling)) / 2  # the input is taken to be Hermitian, and so is its gradient
    return vectors @ _in_eigenbasis(coupling, values, values_grad) @ adjoint(vectors)


# The vectors are for the gradient. Paddle leaves them out in test mode.
_EIGVALSH_ATTRS = _TRIANGLE | {"is_test": False}
math_op("eigvalsh", _eigh_infer, attrs=_EIGVALSH_ATTRS, **_DECOMPOSITION)(_eigh)


@math_op(
    "eigvalsh_grad",
    lambda vectors, grad, **attrs: _eigh_grad_infer(vectors, None, None, grad),
    inputs="Eigenvectors Eigenvalues@GRAD",
    attrs=_EIGVALSH_ATTRS,
    dtypes=FLOATS_AND_COMPLEX,
    **_GRADIENT,
)
def _eigvalsh_grad(vectors: Array, grad: Array, **attrs: Any) -> Any:
    return vectors * grad[..., None, :] @ adjoint(vectors)
