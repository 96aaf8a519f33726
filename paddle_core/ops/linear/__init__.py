"""Matrix products and convolutions."""

from paddle_core.ops.linear import conv, matmul

__all__ = ["conv", "matmul"]
