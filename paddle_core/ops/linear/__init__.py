"""Matrix products and convolutions."""

from paddle_core.ops.linear import conv, conv_nd, excite, matmul, products

__all__ = ["conv", "conv_nd", "excite", "matmul", "products"]
