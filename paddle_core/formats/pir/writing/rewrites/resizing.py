"""Interpolation, whose rules changed with Paddle 2.0 and again with 3.3."""

from typing import Any

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.writing.emitter import PirEmitter, refuse_if, rewrites
from paddle_core.formats.pir.writing.operations import Computed, Operation
from paddle_core.formats.pir.writing.program import Tensor
from paddle_core.formats.versions import RESIZES, is_short_fraction

_SIZES = ("out_d", "out_h", "out_w")


def _spatial_axes(x: Tensor, data_layout: str) -> range:
    first = 1 if data_layout.endswith("C") else 2
    return range(first, first + x.rank - 2)


def _scaled_size(emit: PirEmitter, x: Tensor, scale: Any, data_layout: str) -> Computed:
    """In float32, as Paddle worked it out before 3.3."""
    axes = _spatial_axes(x, data_layout)
    factors = scale[0] if isinstance(scale, Computed) else emit.literal(scale, VarType.FP32, [len(scale)])
    lengths = emit.cast(emit.dims(x, axes.start, axes.stop), VarType.FP32)
    return Computed([emit.cast(emit("elementwise_mul", lengths, emit.cast(factors, VarType.FP32)), VarType.INT32)])


def _has_scale(scale: Any) -> bool:
    return isinstance(scale, Computed) or min(scale, default=0) > 0


@rewrites(" ".join(name.removesuffix("_v2") for name in RESIZES))
def _first_resize(emit: PirEmitter, op: Operation, x: Tensor, scale: Any, out_size: Any, **attrs: Any) -> Any:
    """Its scale gives only the size, and the size gives the step between samples. For a multiple, that is the same."""
    if _has_scale(scale) and not (out_size or attrs["size_tensor"]):
        if not isinstance(scale, Computed) and not any(each % 1 for each in scale):
            return emit.instead(op, f"{op.type}_v2", x, **{"@samples_by_scale": True})[0]
        out_size = _scaled_size(emit, x, scale, attrs["data_layout"])
    return emit.instead(op, f"{op.type}_v2", x, scale=[], out_size=out_size, **{"@samples_by_scale": True})[0]


@rewrites(" ".join(RESIZES))
def _single_output(emit: PirEmitter, op: Operation, x: Tensor, scale: Any, **attrs: Any) -> Any:
    """Except in images, Paddle 3.3 takes the middle of an axis that is resized to one element, and not its start."""
    is_centred = attrs["interp_method"] != "nearest" and attrs["align_mode"] == 0 and not attrs["align_corners"]
    if x.rank != 4 and is_centred and not attrs["centre_single_output"]:
        grows = not isinstance(scale, Computed) and min(scale, default=0) >= 1
        sizes = [op.like.shape[axis] for axis in _spatial_axes(x, attrs["data_layout"])]
        refuse_if(1 in sizes or (-1 in sizes and not grows), "Paddle 3.3 differs where an axis may shrink to 1")
    return op


@rewrites(" ".join((*RESIZES, "interp_antialias")))
def _resize(
    emit: PirEmitter, op: Operation, x: Tensor, scale: Any, size_tensor: Any, out_size: Any, **attrs: Any
) -> Any:
    op, count = op.without("size_tensor", "out_size", "double_scale", "centre_single_output"), x.rank - 2
    if size_tensor or not _has_scale(scale):
        scale, out_size = [], size_tensor or out_size
    elif not (out_size or attrs["double_scale"]) and (
        isinstance(scale, Computed) or not all(map(is_short_fraction, scale))
    ):
        out_size = _scaled_size(emit, x, scale, attrs["data_layout"])
    if isinstance(scale, Computed):
        op, scale = op.with_inputs(Scale=emit.cast(scale[0], VarType.FP32)), []
    op = op.with_attrs(scale=scale * count if len(scale) == 1 else scale)
    if isinstance(out_size, Computed):
        parts = [emit.cast(each if each.rank else emit.reshape(each, [1]), VarType.INT32) for each in out_size]
        return op.with_inputs(OutSize=parts[0] if len(parts) == 1 else emit("concat", parts))
    if out_size and (scale or op.inputs.get("Scale")):  # a scale would win over the attributes
        return op.with_inputs(OutSize=emit.cast(emit.integers(out_size), VarType.INT32))
    return op.with_attrs(**dict(zip(_SIZES[-count:], out_size, strict=True))) if out_size else op
