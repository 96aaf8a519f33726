"""Ops on images and on the boxes found in them."""

from paddle_core.ops.vision import (  # noqa: F401
    anchors,
    boxes,
    patches,
    pooling,
    proposals,
    quantization,
    regions,
    resize,
    rounding,
    sampling,
    shuffles,
    suppression,
)
