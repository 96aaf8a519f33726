"""Nearest, linear and cubic interpolation. What Resize would sample otherwise is gathered, one axis at a time."""

from typing import Any, NamedTuple

import numpy as np

from paddle_core.export.builder import Builder
from paddle_core.export.mappings.convolution import channel_axis
from paddle_core.export.mappings.elementary import round_half_away
from paddle_core.export.mappings.primitives import (
    any_of,
    equal,
    length,
    move_axis,
    placed,
    refuse_if,
    take,
    where,
)
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor
from paddle_core.ops.vision.resize import RESIZE_TYPES

_CUBIC_SLOPE = -0.75


class _Sizing(NamedTuple):
    """Vectors with an element for each spatial axis."""

    old: Tensor
    new: Tensor
    scales: Tensor | None  # if they, and not the sizes, give the step between samples
    factors: list[int] | None  # if each new size is known to be a multiple of the old, and sampled as such


def _sizing(b: Builder, x: Tensor, attrs: dict[str, Any]) -> _Sizing:
    axes, old = x.rank - 2, b.ints(b.dims(x)[2:])
    new, scales = b.ints([attrs[name] for name in ("out_d", "out_h", "out_w")[-axes:]]), None
    if attrs["scale"] != [] and attrs["size_tensor"] == []:
        given = b.op("Expand", b.cast(attrs["scale"], np.float64 if attrs["double_scale"] else np.float32), [axes])
        if given.value is None or (given.value > 0).all():
            new, scales = b.cast(b.cast(old, given.dtype) * given, np.int64), given
    sizes = next((attrs[name] for name in ("size_tensor", "out_size") if attrs[name] != []), None)
    ratios = None if scales is None else scales.value
    if sizes is not None:
        new, ratios = b.ints(sizes), None
    scales = scales if attrs["@samples_by_scale"] and not attrs["align_corners"] else None
    if scales is None and old.value is not None and new.value is not None and old.value.all():
        ratios = new.value / old.value
    return _Sizing(old, new, scales, None if ratios is None or (ratios % 1).any() else ratios.astype(int).tolist())


def _is_centred(attrs: dict[str, Any]) -> bool:
    method = attrs["interp_method"]
    return not attrs["align_corners"] and (method == "bicubic" or (method != "nearest" and attrs["align_mode"] == 0))


def _native(b: Builder, x: Tensor, sizing: _Sizing, attrs: dict[str, Any]) -> Tensor | None:
    """As a Resize, if that samples the same places."""
    method, factors = attrs["interp_method"], sizing.factors
    if method == "nearest":  # any difference in rounding would pick other elements
        rounds_alike = factors is not None and all(float(np.float32(1 / factor)) * factor >= 1 for factor in factors)
        if attrs["align_corners"] or not rounds_alike or x.dtype != np.float32:
            return None
        options = {"mode": "nearest", "nearest_mode": "floor"}
    else:
        may_be_single = factors is None and (sizing.new.value is None or (sizing.new.value == 1).any())
        if x.dtype != np.float32 or method == "linear" or (sizing.scales is not None and factors is None):
            return None
        if method == "bicubic" and may_be_single:
            return None
        options = {"mode": "cubic" if method == "bicubic" else "linear"}
    if _is_centred(attrs):
        sampling = "half_pixel" if attrs["centre_single_output"] or factors else "pytorch_half_pixel"
    else:
        sampling = "align_corners" if attrs["align_corners"] else "asymmetric"
    target = {"scales": [1, 1, *factors]} if factors else {"sizes": b.ints([*b.dims(x)[:2], sizing.new])}
    return b.op("Resize", x, coordinate_transformation_mode=sampling, **options, **target)


def _steps(b: Builder, sizing: _Sizing, attrs: dict[str, Any]) -> Tensor:
    """The distance between samples along each axis, in float32 as in the kernel."""
    old, new = b.cast(sizing.old, np.float32), b.cast(sizing.new, np.float32)
    if sizing.scales is not None:
        steps = b.cast(1 / b.cast(sizing.scales, np.float64), np.float32)
    else:
        steps = (old - 1) / (new - 1) if attrs["align_corners"] else old / new
    if attrs["align_corners"] or not attrs["centre_single_output"]:
        steps = where(equal(new, 1), 0, steps)
    return where(any_of(~equal(old, new)), steps, 1)  # an image that keeps its size is copied, whatever the scale


def _cubic_weight(b: Builder, offset: Tensor, is_near: bool) -> Tensor:
    distance = b.cast(b.op("Abs", offset), np.float64)
    near = (distance * (_CUBIC_SLOPE + 2) - (_CUBIC_SLOPE + 3)) * distance * distance + 1
    return b.cast(near if is_near else (((distance - 5) * distance + 8) * distance - 4) * _CUBIC_SLOPE, np.float32)


def _sampled(b: Builder, x: Tensor, axis: int, places: Tensor, attrs: dict[str, Any]) -> Tensor:
    last = length(x, axis) - 1

    def at(whole: Tensor) -> Tensor:
        return take(x, b.op("Min", b.op("Max", b.cast(whole, np.int64), 0), last), axis)

    if attrs["interp_method"] == "nearest":
        return at(round_half_away(places) if attrs["align_corners"] else places)
    places = places if attrs["interp_method"] == "bicubic" else b.op("Max", places, 0)
    before = b.op("Floor", places)
    past = places - before
    if attrs["interp_method"] == "bicubic":
        weights = {tap: _cubic_weight(b, past - tap, tap in (0, 1)) for tap in range(-1, 3)}
    else:
        past = where((before >= b.cast(last, np.float32)) & (past > 0), 0.5, past)  # 0 would spoil an infinite edge
        weights = {0: 1 - past, 1: past}
    terms = [at(before + tap) * placed(b.cast(weight, x.dtype), axis, x.rank) for tap, weight in weights.items()]
    return b.op("Sum", *terms)


@mapping(" ".join(RESIZE_TYPES), dynamic="scale size_tensor out_size")
def _resize(b: Builder, x: Tensor, data_layout: str, **attrs: Any) -> Tensor:
    refuse_if(x.dtype == np.uint8 and attrs["interp_method"] != "nearest", "it blends uint8, which engines round apart")
    x = move_axis(x, channel_axis(data_layout), 1)
    sizing = _sizing(b, x, attrs)
    is_unchanged = sizing.factors is not None and set(sizing.factors) == {1}
    y = x if is_unchanged else _native(b, x, sizing, attrs)
    if y is None:
        y, steps = x, _steps(b, sizing, attrs)
        for axis in reversed(range(x.rank - 2)):
            targets, step = b.arange(take(sizing.new, axis), np.float32), take(steps, axis)
            y = _sampled(b, y, axis + 2, step * (targets + 0.5) - 0.5 if _is_centred(attrs) else step * targets, attrs)
    return move_axis(y, 1, channel_axis(data_layout))
