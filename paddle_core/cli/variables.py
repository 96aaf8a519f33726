"""What a program declares of a variable, in the form that reports use."""

from typing import NamedTuple

import numpy as np

from paddle_core.core import BlockDesc, bfloat16
from paddle_core.core.op_values import Array
from paddle_core.core.vartype import VarType, dtype_name
from paddle_core.graph.binding import declared_spec


class Declared(NamedTuple):
    name: str
    dtype: str = ""
    shape: list[int] | None = None
    lod_level: int = 0


def declared(block: BlockDesc, name: str) -> Declared:
    desc = block.find_var_recursive(name)
    spec = declared_spec(desc)
    if desc is None or spec is None:
        return Declared(name)
    return Declared(
        name, dtype_name(spec.dtype), list(spec.shape), desc.lod_level() if spec.kind == VarType.DENSE_TENSOR else 0
    )


def as_numbers(block: BlockDesc, name: str, array: Array) -> Array:
    """A variable's value, fit for arithmetic: bfloat16 comes and goes as its bits."""
    is_bits = array.dtype == np.uint16 and declared(block, name).dtype == "bfloat16"
    return bfloat16.widen(array) if is_bits else array
