"""Making complex numbers and taking them apart, in NumPy."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import GradientBuilder
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.math.dtype_sets import COMPLEX, FLOATS_AND_COMPLEX, NUMBERS_AND_COMPLEX
from paddle_core.ops.numpy_definitions import Function, grad_of, math_op
from paddle_core.ops.shape_rules import (
    broadcast_shape,
    check_rank,
    check_shape,
    common_dtype,
    complex_dtype,
    like_first,
    real_dtype,
)


def _join(real: Any, imaginary: Any) -> Array:
    """Not `real + 1j * imaginary`, which makes NaN of an infinite part."""
    result = np.empty(np.broadcast(real, imaginary).shape, np.result_type(real, imaginary, np.complex64))
    result.real, result.imag = real, imaginary
    return result


def _gradient_by(type: str) -> Function:
    def gradient(builder: GradientBuilder) -> None:
        builder.emit(type, {"X": builder.output_grad("Out")}, {"Out": builder.input_grad("X")})

    return gradient


def _real_infer(x: TensorSpec) -> TensorSpec:
    return TensorSpec(x.shape, real_dtype(x.dtype))


def _part_grad_infer(grad: TensorSpec) -> TensorSpec:
    return TensorSpec(grad.shape, complex_dtype(grad.dtype))


_PART_GRAD: dict[str, Any] = {"inputs": "Out@GRAD", "outputs": "X@GRAD?", "gradient": None}
math_op("real", _real_infer, dtypes=COMPLEX)(np.real)
math_op("real_grad", _part_grad_infer, **_PART_GRAD)(lambda grad: _join(grad, 0))
math_op("imag", _real_infer, dtypes=COMPLEX)(np.imag)
math_op("imag_grad", _part_grad_infer, **_PART_GRAD)(lambda grad: _join(0, grad))
math_op("conj", like_first, dtypes=NUMBERS_AND_COMPLEX, gradient=_gradient_by("conj"))(np.conj)


@math_op("angle", _real_infer, dtypes=FLOATS_AND_COMPLEX)
def _angle(x: Array) -> Any:
    return np.angle(x if x.dtype.kind == "c" else x + 0)  # the sum turns -0, whose angle is pi, into 0


@grad_of("angle")
def _angle_grad(x: Array, grad: Array) -> Any:
    return np.where(x == 0, 0, 1j * grad / np.conj(x))


def _complex_infer(x: TensorSpec, y: TensorSpec) -> TensorSpec:
    return TensorSpec(broadcast_shape(x.shape, y.shape), complex_dtype(common_dtype(x, y)))


math_op("complex", _complex_infer, inputs="X Y")(_join)


@grad_of("complex", no_need_buffer="X Y")
def _complex_grad(x: Array, y: Array, grad: Array) -> Any:
    return sum_to(grad.real, x.shape), sum_to(grad.imag, y.shape)


def _as_complex_infer(x: TensorSpec) -> TensorSpec:
    check_rank("X", x, 1)
    check_shape("X", x, (*x.shape[:-1], 2))
    return TensorSpec(x.shape[:-1], complex_dtype(x.dtype))


@math_op("as_complex", _as_complex_infer, gradient=_gradient_by("as_real"))
def _as_complex(x: Array) -> Any:
    return _join(x[..., 0], x[..., 1])


def _as_real_infer(x: TensorSpec) -> TensorSpec:
    check_rank("X", x, 0, 8)
    return TensorSpec((*x.shape, 2), real_dtype(x.dtype))


@math_op("as_real", _as_real_infer, dtypes=COMPLEX, gradient=_gradient_by("as_complex"))
def _as_real(x: Array) -> Any:
    return np.stack([x.real, x.imag], -1)
