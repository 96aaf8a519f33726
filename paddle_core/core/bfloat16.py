"""Converts between bfloat16, which NumPy lacks, and float32, which holds each of its values exactly."""

import numpy as np

from paddle_core.core.op_values import Array


def widen(bits: Array) -> Array:
    """The float32 values of an array of bfloat16 bits."""
    return np.asarray(bits.view(np.uint16).astype(np.uint32) << np.uint32(16)).view(np.float32)


def narrow(values: Array) -> Array:
    """The bits of the nearest bfloat16 values, with ties to even, as uint16."""
    flat = np.ascontiguousarray(values, np.float32).ravel()
    bits = flat.view(np.uint32)
    rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    # Rounding would carry a NaN into infinity or zero.
    kept = np.where(bits & 0xFFFF, bits >> 16 | 0x40, bits >> 16)
    return np.where(np.isnan(flat), kept, rounded).astype(np.uint16).reshape(np.shape(values))
