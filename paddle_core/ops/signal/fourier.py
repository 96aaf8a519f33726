"""Discrete Fourier transforms, in NumPy.

`forward` is the sign of the exponent, and `normalization` names the direction that is divided by the
number of points. So a transform's adjoint goes the other way, with the other normalization.
"""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice, required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.math.dtype_sets import COMPLEX
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import axis_of, check_rank, complex_dtype, real_dtype, require, with_dims

_ATTRS = {"axes": required("ints"), "normalization": choice("backward", "forward", "ortho"), "forward": True}
_ADJOINT_NORMALIZATION = {"backward": "forward", "forward": "backward", "ortho": "ortho"}


def spectrum_length(points: int) -> int:
    """How many frequencies of a real signal are not the conjugates of others."""
    return points // 2 + 1 if points > 0 else points


def _transform(x: Array, axes: list[int], normalization: Any, forward: bool) -> Array:
    if x.size == 0:
        return x
    return (np.fft.fftn if forward else np.fft.ifftn)(x, axes=axes, norm=normalization)


def _adjoint(x: Array, axes: list[int], normalization: str, forward: bool) -> Array:
    return _transform(x, axes, _ADJOINT_NORMALIZATION[normalization], not forward)


def _resize(x: Array, axis: int, length: int) -> Array:
    """`x`, cut or padded with zeros along one axis."""
    result = np.zeros(with_dims(x.shape, axis, length), x.dtype)
    kept = min(length, x.shape[axis])
    np.moveaxis(result, axis, 0)[:kept] = np.moveaxis(x, axis, 0)[:kept]
    return result


def transform_real(x: Array, axes: list[int], normalization: Any, forward: bool, onesided: bool) -> Array:
    if not onesided:
        return _transform(x, axes, normalization, forward)
    if x.size == 0:
        return _resize(x, axes[-1], spectrum_length(x.shape[axes[-1]]))
    if forward:
        return np.fft.rfftn(x, axes=axes, norm=normalization)
    return transform_real(x, axes, _ADJOINT_NORMALIZATION[normalization], True, True).conj()


def transform_real_grad(grad: Array, points: int, axes: list[int], normalization: str, forward: bool) -> Array:
    """`points` is the length of the signal along the last of `axes`."""
    return _adjoint(_resize(grad, axes[-1], points), axes, normalization, forward).real


def _c2c_infer(x: TensorSpec, axes: list[int], **attrs: Any) -> TensorSpec:
    check_rank("X", x, 1)
    distinct = {axis_of(axis, len(x.shape)) for axis in axes}
    require(0 < len(distinct) == len(axes), f"axes must be one or more distinct axes, not {axes!r:.80}")
    return TensorSpec(x.shape, complex_dtype(x.dtype))


math_op("fft_c2c", _c2c_infer, attrs=_ATTRS, dtypes=COMPLEX)(_transform)
math_op("fft_c2c_grad", _c2c_infer, inputs="Out@GRAD", outputs="X@GRAD?", attrs=_ATTRS, dtypes=COMPLEX, gradient=None)(
    _adjoint
)


def _r2c_infer(x: TensorSpec, axes: list[int], onesided: bool, **attrs: Any) -> TensorSpec:
    shape, dtype, *_ = _c2c_infer(x, axes)
    return TensorSpec(with_dims(shape, axes[-1], spectrum_length(shape[axes[-1]])) if onesided else shape, dtype)


math_op("fft_r2c", _r2c_infer, attrs=_ATTRS | {"onesided": True})(transform_real)


@grad_of("fft_r2c", no_need_buffer="X")
def _r2c_grad(x: Array, grad: Array, axes: list[int], normalization: str, forward: bool, onesided: bool) -> Any:
    return transform_real_grad(grad, x.shape[axes[-1]], axes, normalization, forward)


def _c2r_infer(x: TensorSpec, axes: list[int], last_dim_size: int, **attrs: Any) -> TensorSpec:
    frequencies = _c2c_infer(x, axes).shape[axes[-1]]
    require(last_dim_size >= 0, f"last_dim_size is {last_dim_size}, but must not be negative")
    require(last_dim_size or frequencies not in (0, 1), "without last_dim_size, X must have at least 2 frequencies")
    points = last_dim_size or (2 * (frequencies - 1) if frequencies > 0 else -1)
    return TensorSpec(with_dims(x.shape, axes[-1], points), real_dtype(x.dtype))


_C2R_ATTRS = _ATTRS | {"last_dim_size": 0}


@math_op("fft_c2r", _c2r_infer, attrs=_C2R_ATTRS, dtypes=COMPLEX)
def _c2r(x: Array, axes: list[int], normalization: Any, forward: bool, last_dim_size: int) -> Any:
    points = last_dim_size or 2 * (x.shape[axes[-1]] - 1)
    if x.size == 0:
        return _resize(x, axes[-1], points)
    if forward:
        x, normalization = x.conj(), _ADJOINT_NORMALIZATION[normalization]
    return np.fft.irfftn(x, [*(x.shape[axis] for axis in axes[:-1]), points], axes, normalization)


def _c2r_grad_infer(grad: TensorSpec, x: TensorSpec | None, axes: list[int], **attrs: Any) -> TensorSpec:
    """Paddle's op is not given X, and takes it to be neither cut nor padded."""
    result = _r2c_infer(grad, axes, True)
    if x is None:
        return result
    require(len(x.shape) == len(grad.shape), "X and Out@GRAD must have one rank")
    return TensorSpec(with_dims(result.shape, axes[-1], x.shape[axes[-1]]), result.dtype)


@math_op(
    "fft_c2r_grad",
    _c2r_grad_infer,
    inputs="Out@GRAD X?",
    outputs="X@GRAD?",
    attrs=_C2R_ATTRS,
    no_need_buffer="X",
    gradient=None,
)
def _c2r_grad(grad: Array, x: Array | None, axes: list[int], normalization: str, forward: bool, **attrs: Any) -> Any:
    result = transform_real(grad, axes, _ADJOINT_NORMALIZATION[normalization], not forward, True)
    np.moveaxis(result, axes[-1], 0)[1 : (grad.shape[axes[-1]] + 1) // 2] *= 2  # these stood for their conjugates too
    return result if x is None else _resize(result, axes[-1], x.shape[axes[-1]])
