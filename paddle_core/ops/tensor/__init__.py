"""Ops that create, move, index, search and pad tensors."""

from paddle_core.ops.tensor import creation, expanding, indexing, joining, reshaping, slicing

__all__ = ["creation", "expanding", "indexing", "joining", "reshaping", "slicing"]
