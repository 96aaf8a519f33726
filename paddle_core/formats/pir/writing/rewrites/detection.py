"""Detection, and the ops that need a LoD. Paddle 3.3 has kernels for some of those, but does not pass a LoD on."""

from itertools import product
from math import inf, sqrt
from typing import Any

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.writing.emitter import PirEmitter, refuse_if, rewrites
from paddle_core.formats.pir.writing.operations import Computed, Operation
from paddle_core.formats.pir.writing.program import Tensor

# For each op that works on a LoD, the input that can take its place, if there is one.
_LENGTHS = {
    **dict.fromkeys(("box_clip", "gru", "im2sequence", "lod_reset", "lstm"), ""),
    **{f"sequence_{name}": "" for name in ("conv", "expand", "pool", "softmax")},
    **dict.fromkeys(("distribute_fpn_proposals", "psroi_pool", "roi_align", "roi_pool"), "RoisNum"),
    "collect_fpn_proposals": "MultiLevelRoIsNum",
    "crf_decoding": "Length",
    "ctc_align": "InputLength",
    "edit_distance": "HypsLength",
    "warpctc": "LogitsLength",
}


@rewrites(" ".join(_LENGTHS))
def _without_a_lod(emit: PirEmitter, op: Operation, *_: Any, **attrs: Any) -> Any:
    refuse_if(not op.inputs.get(_LENGTHS[op.type]), "it works on a LoD")
    return op


@rewrites("multiclass_nms multiclass_nms2")
def _nms(emit: PirEmitter, op: Operation, boxes: Tensor, scores: Tensor, **_: Any) -> Any:
    """The first version says "nothing found" with a single -1."""
    refuse_if(scores.rank != 3, "it works on a LoD")
    rows, index, _counts = emit.instead(op, "multiclass_nms3", boxes, scores)
    if op.type == "multiclass_nms2":
        return rows, index
    count, one = emit.dims(rows, 0, 1), emit.full(1, VarType.INT32, [1])
    width = emit("where", emit("less_than", count, one), one, emit.dims(rows, 1, 2))
    size = emit("elementwise_mul", emit("elementwise_max", count, one), width)
    elements = emit(
        "concat", [emit("flatten_contiguous_range", rows, start_axis=0, stop_axis=1), emit.full(-1, rows.dtype, [1])]
    )
    kept = emit("slice", elements, axes=[0], starts=[0], ends=Computed([size]))
    return emit("reshape2", kept, shape=Computed([emit.full(-1, VarType.INT32, [1]), width]))


@rewrites("density_prior_box")
def _density_prior_box(emit: PirEmitter, op: Operation, features: Tensor, image: Tensor, **attrs: Any) -> Any:
    """Each cell has a grid of boxes for each size and ratio. Pairs are (x, y), and boxes are two pairs."""

    def numbers(values: list[float], *shape: int) -> Tensor:
        return emit.literal(values, VarType.FP32, shape or [len(values)])

    def extent_of(x: Tensor) -> Any:
        return emit("flip", emit.cast(emit.dims(x, 2, 4), VarType.FP32), axis=[0])

    extent, given = extent_of(image), [attrs["step_w"], attrs["step_h"]]
    steps = numbers(given) if all(given) else emit("elementwise_div", extent, extent_of(features))
    cell = emit("trunc", emit("reduce_mean", steps, reduce_all=True))
    densities, places, reaches = [], [], []
    for size, density in zip(attrs["fixed_sizes"], attrs["densities"], strict=True):
        for root, row, column in product(map(sqrt, attrs["fixed_ratios"]), range(density), range(density)):
            densities.append(density)
            places += [column + 0.5, row + 0.5] * 2
            reaches += [sign * size / 2 * side for sign in (-1, 1) for side in (root, 1 / root)]
    count = len(densities)
    gaps = emit("floor", emit("elementwise_div", cell, numbers(densities, count, 1, 1)))
    shifts = emit(
        "elementwise_sub", emit("elementwise_mul", numbers(places, count, 2, 2), gaps), emit("scale", cell, scale=0.5)
    )
    centres = emit("elementwise_mul", emit("scale", _cells(emit, features), bias=attrs["offset"]), steps)
    corners = emit("elementwise_add", centres, emit("elementwise_add", shifts, numbers(reaches, count, 2, 2)))
    boxes = emit("flatten_contiguous_range", emit("elementwise_div", corners, extent), start_axis=3, stop_axis=4)
    low, high = ([0.0] * 4, [1.0] * 4) if attrs["clip"] else ([0, 0, -inf, -inf], [inf, inf, 1, 1])
    boxes = emit("elementwise_min", emit("elementwise_max", boxes, numbers(low)), numbers(high))
    boxes = emit("reshape2", boxes, shape=[-1, 4]) if attrs["flatten_to_2d"] else boxes
    variances = emit("expand_as_v2", numbers(attrs["variances"]), boxes)
    return emit.cast(boxes, op.like.dtype), emit.cast(variances, op.like.dtype)


def _cells(emit: PirEmitter, features: Tensor) -> Any:
    """The column and the row of each, in the shape [height, width, 1, 1, 2]."""
    zero, one = (emit.full(value, VarType.FP32, [1]) for value in (0, 1))
    lengths = [emit.cast(emit.dims(features, axis, axis + 1), VarType.FP32) for axis in (2, 3)]
    rows, columns = (Tensor(VarType.FP32, features.shape[2:]) for _ in lengths)
    emit.append("meshgrid", [[emit("range", zero, length, one) for length in lengths]], [[rows, columns]])
    return emit("unsqueeze2", emit("stack", [columns, rows], axis=2), axes=[2, 3])
