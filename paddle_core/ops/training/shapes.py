"""For the shape rules of the ops that are written in NumPy."""

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.op_values import TensorSpec


def check_shape(spec: TensorSpec, shape: tuple[int, ...], what: str) -> None:
    """A dim of -1, on either side, fits any."""
    if len(spec.shape) != len(shape) or any(a != b and min(a, b) >= 0 for a, b in zip(spec.shape, shape, strict=True)):
        raise InvalidArgumentError(f"{what} has shape {list(spec.shape)}, but must have {list(shape)}")
