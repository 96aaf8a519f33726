"""Checks of the lists that number nodes, edges and segments."""

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.ops.shape_rules import check_integers, require, shapes_agree


def check_indices(name: str, spec: TensorSpec | None) -> None:
    if spec is not None:
        check_integers(name, spec)
        require(len(spec.shape) == 1 or shapes_agree(spec.shape, (-1, 1)), f"{name} must be 1-D, or one column")


def indices_below(count: int, name: str, indices: Array) -> Array:
    """The indices, checked and 1-D."""
    require(((indices >= 0) & (indices < count)).all(), f"{name} must be from 0 to {count - 1}")
    return indices.ravel()
