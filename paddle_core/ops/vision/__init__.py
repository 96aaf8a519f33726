"""Ops on images and on the boxes found in them."""

from paddle_core.ops.vision import pooling, resize

__all__ = ["pooling", "resize"]
