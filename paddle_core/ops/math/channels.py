"""What the NumPy ops that work along an image's channels share."""

from typing import Any

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_values import TensorSpec
from paddle_core.ops.shape_rules import check_count, check_rank, common_dtype


def channel_axis(layout: str) -> int:
    return -1 if layout == "NHWC" else 1


def per_channel_infer(x: TensorSpec, *weights: TensorSpec | None, **attrs: Any) -> TensorSpec:
    check_rank("X", x, 2)
    channels, groups = x.shape[channel_axis(attrs.get("data_layout", "NCHW"))], attrs.get("groups", 1)
    if groups < 1 or (channels >= 0 and channels % groups):
        raise InvalidArgumentError(f"{channels} channels do not make {groups} groups")
    for weight in weights:
        check_count("a per-channel input", weight, channels)
    return TensorSpec(x.shape, common_dtype(x, *weights))
