"""Cutting a signal into overlapping frames, adding them up again, and their spectra, in NumPy.

With `axis` -1, a signal [..., time] has frames [..., length, count]. With `axis` 0 every shape is the
reverse of that.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from paddle_core.core.op_attrs import required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.math.dtype_sets import NUMBERS_AND_COMPLEX
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import Shape, check_rank, check_shape, complex_dtype, require
from paddle_core.ops.signal.fourier import spectrum_length, transform_real, transform_real_grad

_HOPS = {"hop_length": required("int"), "axis": -1}


def _oriented(shape: Shape, axis: int) -> Shape:
    require(axis in (0, -1), f"axis is {axis}, but must be 0 or -1")
    return shape if axis else shape[::-1]


def _cut(signal: Array, length: int, hop: int, axis: int) -> Array:
    if axis == 0:
        return _cut(signal.T, length, hop, -1).T
    return sliding_window_view(signal, length, -1)[..., ::hop, :].swapaxes(-1, -2)


def _add_up(frames: Array, hop: int, axis: int, time: int) -> Array:
    """`time` is the length of the signal, which may go on after the last frame."""
    if axis == 0:
        return _add_up(frames.T, hop, -1, time).T
    *batch, length, count = frames.shape
    signal = np.zeros((*batch, time), frames.dtype)
    if frames.size:
        places = sliding_window_view(signal, length, -1, writeable=True)[..., ::hop, :]
        step = length if count == 1 else hop
        for start in range(0, length, step):  # so short a part of each frame overlaps that of no other
            places[..., start : start + step] += frames[..., start : start + step, :].swapaxes(-1, -2)
    return signal


def _frame_infer(x: TensorSpec, frame_length: int, hop_length: int, axis: int) -> TensorSpec:
    check_rank("X", x, 1, 8)
    *batch, time = _oriented(x.shape, axis)
    require(min(frame_length, hop_length) > 0, "the length of a frame and hop_length must be positive")
    require(time < 0 or frame_length <= time, f"a frame of {frame_length} is longer than the signal, which has {time}")
    count = -1 if time < 0 else 1 + (time - frame_length) // hop_length
    return TensorSpec(_oriented((*batch, frame_length, count), axis), x.dtype)


@math_op("frame", _frame_infer, attrs={"frame_length": required("int")} | _HOPS, dtypes=NUMBERS_AND_COMPLEX)
def _frame(x: Array, frame_length: int, hop_length: int, axis: int) -> Any:
    return _cut(x, frame_length, hop_length, axis)


@grad_of("frame", no_need_buffer="X")
def _frame_grad(x: Array, grad: Array, frame_length: int, hop_length: int, axis: int) -> Any:
    return _add_up(grad, hop_length, axis, x.shape[axis])


def _span(length: int, count: int, hop: int) -> int:
    return -1 if min(length, count) < 0 else (count - 1) * hop + length


def _overlap_add_infer(x: TensorSpec, hop_length: int, axis: int) -> TensorSpec:
    check_rank("X", x, 2)
    *batch, length, count = _oriented(x.shape, axis)
    require(hop_length > 0, f"hop_length is {hop_length}, but must be positive")
    require(length and count, "X must have at least one frame, of at least one sample")
    return TensorSpec(_oriented((*batch, _span(length, count, hop_length)), axis), x.dtype)


@math_op("overlap_add", _overlap_add_infer, attrs=_HOPS, dtypes=NUMBERS_AND_COMPLEX)
def _overlap_add(x: Array, hop_length: int, axis: int) -> Any:
    length, count = _oriented(x.shape, axis)[-2:]
    return _add_up(x, hop_length, axis, _span(length, count, hop_length))


@grad_of("overlap_add", no_need_buffer="X")
def _overlap_add_grad(x: Array, grad: Array, hop_length: int, axis: int) -> Any:
    return _cut(grad, _oriented(x.shape, axis)[-2], hop_length, axis)


def _stft_infer(
    x: TensorSpec, window: TensorSpec, n_fft: int, hop_length: int, normalized: bool, onesided: bool
) -> TensorSpec:
    check_rank("X", x, 2, 2)
    batch, _, count = _frame_infer(x, n_fft, hop_length, -1).shape
    check_shape("Window", window, (n_fft,), like=x)
    return TensorSpec((batch, spectrum_length(n_fft) if onesided else n_fft, count), complex_dtype(x.dtype))


@math_op(
    "stft",
    _stft_infer,
    inputs="X Window",
    attrs={"n_fft": required("int"), "hop_length": required("int"), "normalized": False, "onesided": True},
)
def _stft(x: Array, window: Array, n_fft: int, hop_length: int, normalized: bool, onesided: bool) -> Any:
    frames = _cut(x, n_fft, hop_length, -1) * window[:, None]
    return transform_real(frames, [1], "ortho" if normalized else "backward", True, onesided)


@grad_of("stft")
def _stft_grad(
    x: Array, window: Array, grad: Array, n_fft: int, hop_length: int, normalized: bool, onesided: bool
) -> Any:
    frames_grad = transform_real_grad(grad, n_fft, [1], "ortho" if normalized else "backward", True)
    window_grad = (frames_grad * _cut(x, n_fft, hop_length, -1)).sum((0, 2))
    return _add_up(frames_grad * window[:, None], hop_length, -1, x.shape[1]), window_grad
