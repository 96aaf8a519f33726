"""Fourier transforms, frames and their overlapping sums."""

import numpy as np

from tests.ops.case import Case, complexes, floats, ints

WAYS = [(norm, forward) for norm in ("backward", "forward", "ortho") for forward in (True, False)]


def fft(kind, x, axes, normalization="backward", forward=True, refused=None, **attrs):
    attrs |= {"axes": axes, "normalization": normalization, "forward": forward}
    return Case(f"fft_{kind}", {"X": x}, attrs, grad="" if refused else "X", refused=refused)


CASES = [
    *(fft("c2c", complexes(3, 2, 4), [2, 0], *way) for way in WAYS),
    *(fft("r2c", floats(5, 2, 4), [2, 0], *way, onesided=True) for way in WAYS),
    *(fft("c2r", complexes(3, 2, 4), [2, 0], *way, last_dim_size=5) for way in WAYS),
    *(fft("r2c", floats(3, 6), [0, 1], "ortho", forward, onesided=False) for forward in (True, False)),
    fft("c2c", complexes(7, dtype="complex128"), [0]),
    fft("r2c", floats(2, 6, dtype="float64"), [1], onesided=True),
    fft("c2r", complexes(2, 4, dtype="complex128"), [1], forward=False),
    fft("c2c", complexes(2, 3), [1, -1], refused="distinct axes"),
    fft("c2r", complexes(2, 1), [1], refused="at least 2 frequencies"),
    Case("fft_r2c", {"X": floats(0, 6)}, {"axes": [1]}, expect={"Out": complexes(0, 4)}),
    Case("fft_c2r", {"X": complexes(0, 4)}, {"axes": [1]}, expect={"Out": floats(0, 6)}),
]
CASES += [
    Case("frame", {"X": x}, {"frame_length": length, "hop_length": hop, "axis": axis}, grad="X")
    for x, length, hop, axis in [
        (floats(2, 3, 10), 5, 2, -1),
        (floats(10, 2, 3), 5, 2, 0),
        (floats(9), 2, 3, 0),
        (floats(9), 8, 3, -1),
        (complexes(2, 6), 3, 1, -1),
    ]
]
CASES += [
    Case("overlap_add", {"X": x}, {"hop_length": hop, "axis": axis}, grad="X")
    for x, hop, axis in [(floats(2, 3, 5, 4), 2, -1), (floats(4, 5, 2, 3), 2, 0), (complexes(3, 4), 3, 0)]
]
CASES += [
    Case("frame", {"X": ints(7)}, {"frame_length": 3, "hop_length": 2}),
    Case("frame", {"X": floats(3)}, {"frame_length": 4, "hop_length": 1}, refused="longer than the signal"),
    Case("frame", {"X": floats(2, 3, 4)}, {"frame_length": 2, "hop_length": 1, "axis": 1}, refused="0 or -1"),
    Case("overlap_add", {"X": ints(3, 2)}, {"hop_length": 1}),
    Case("overlap_add", {"X": floats(3, 2)}, {"hop_length": 0}, refused="must be positive"),
]
CASES += [
    Case(
        "stft",
        {"X": floats(2, 17), "Window": floats(points)},
        {"n_fft": points, "hop_length": 3, "normalized": normalized, "onesided": onesided},
        grad=grad,
        paddle_grad=grad == "X",
    )
    for points, normalized, onesided, grad in [(6, False, True, "X"), (5, True, True, "X"), (5, True, True, "Window")]
]
signal, window = floats(1, 6), floats(4)
CASES += [  # Paddle's kernel fails when asked for both sides
    Case(
        "stft",
        {"X": signal, "Window": window},
        {"n_fft": 4, "hop_length": 2, "onesided": False},
        expect={"Out": np.fft.fft(signal[:, [[0, 2], [1, 3], [2, 4], [3, 5]]] * window[:, None], axis=1).astype("c8")},
        grad="X",
    )
]
