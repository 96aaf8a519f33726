"""Importing this package adds the op `gap`, global average pooling, to paddle_core."""

from gap_op.native import pool

__all__ = ["pool"]
