"""Elementwise maths, reductions and normalisation."""

from paddle_core.ops.math import (
    binary,
    einsum,
    layer_extras,
    linear_algebra,
    normalization,
    reduction,
    summation,
    tensor_extras,
    unary,
    vector_norms,
)

__all__ = [
    "binary",
    "einsum",
    "layer_extras",
    "linear_algebra",
    "normalization",
    "reduction",
    "summation",
    "tensor_extras",
    "unary",
    "vector_norms",
]
