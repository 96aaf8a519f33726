"""Native loops that reduce each sequence: to one row, to its softmax, or to its best path of tags."""

from numpy.typing import ArrayLike

from paddle_core.core.op_values import Array

def best_paths(emissions: Array, transitions: Array, starts: ArrayLike, lengths: ArrayLike) -> tuple[Array, Array]: ...
