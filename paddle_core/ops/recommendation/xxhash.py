"""The XXH64 hash function, on many keys at once."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array

_P1, _P2, _P3, _P4, _P5 = np.array(
    [0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5], np.uint64
)


def _rotate(x: Array, bits: int) -> Array:
    return np.asarray(x << np.uint64(bits) | x >> np.uint64(64 - bits))


def _round(state: Any, lane: Array) -> Array:
    return np.asarray(_rotate(state + lane * _P2, 31) * _P1)


def xxh64(words: Array, seeds: Array) -> Array:
    """Each key lies along the last axis of `words`, as 32-bit words. The other axes are broadcast with `seeds`."""
    count, zero = words.shape[-1], np.uint64(0)
    words = np.moveaxis(words, -1, 0).astype(np.uint64)
    lanes = words[0 : count - 1 : 2] | words[1::2] << np.uint64(32)
    striped = len(lanes) // 4 * 4
    if striped:
        states = [seeds + _P1 + _P2, seeds + _P2, seeds, seeds - _P1]
        for index in range(striped):
            states[index % 4] = _round(states[index % 4], lanes[index])
        hashed = _rotate(states[0], 1) + _rotate(states[1], 7) + _rotate(states[2], 12) + _rotate(states[3], 18)
        for state in states:
            hashed = (hashed ^ _round(zero, state)) * _P1 + _P4
    else:
        hashed = seeds + _P5
    hashed = hashed + np.full(words.shape[1:], 4 * count, np.uint64)
    for lane in lanes[striped:]:
        hashed = _rotate(hashed ^ _round(zero, lane), 27) * _P1 + _P4
    if count % 2:
        hashed = _rotate(hashed ^ words[-1] * _P1, 23) * _P2 + _P3
    hashed = (hashed ^ hashed >> np.uint64(33)) * _P2
    hashed = (hashed ^ hashed >> np.uint64(29)) * _P3
    return np.asarray(hashed ^ hashed >> np.uint64(32))
