"""Elementwise maths, reductions and normalisation."""

from paddle_core.ops.math import binary, normalization, reduction, summation, unary

__all__ = ["binary", "normalization", "reduction", "summation", "unary"]
