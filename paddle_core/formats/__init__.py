"""Paddle's files: finding them, telling them apart, reading and writing them."""

from paddle_core._forks import late_import
from paddle_core.core.op_values import Array
from paddle_core.formats.files import StrPath

__all__ = ["load_state_dict"]


def load_state_dict(path: StrPath) -> dict[str, Array]:
    """The arrays of a .pdparams, .pdopt or safetensors file by name. Nested keys are joined with dots."""
    with late_import:
        from paddle_core.formats.state_dict import read_state_dict  # few models need pickle's tables

    return read_state_dict(path)
