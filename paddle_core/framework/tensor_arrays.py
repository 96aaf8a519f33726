"""Tensor arrays: lists that a program grows as it runs."""

from collections.abc import Sequence
from typing import Any

from paddle_core.core.errors import WrongTypeError
from paddle_core.core.vartype import VarType
from paddle_core.framework.block import Block
from paddle_core.framework.op_building import (
    append,
    apply,
    as_variable,
    block_for,
    check_variable,
    converted,
    dtype_of,
    fresh_name,
)
from paddle_core.framework.variable import Variable

__all__ = ["array_length", "array_read", "array_write", "create_array", "tensor_array_to_tensor"]


def create_array(dtype: Any, initialized_list: Sequence[Variable] | None = None) -> Variable:
    """A tensor array, empty or with these items."""
    array = _new_array(block_for(initialized_list or ()), dtype)
    for position, item in enumerate(initialized_list or ()):
        array_write(item, position, array)
    return array


def array_write(x: Variable, i: int | Variable, array: Variable | None = None) -> Variable:
    """Put `x` in slot `i` of `array`, in place, or of a new array. Returns the array."""
    check_variable(x, "x")
    array = _new_array(block_for([x]), x.dtype) if array is None else _check_array(array)
    return append("write_to_array", {"X": x, "I": _slot(array, i)}, {"Out": array})["Out"][0]


def array_read(array: Variable, i: int | Variable) -> Variable:
    """The tensor in slot `i`."""
    return apply("read_from_array", {"X": _check_array(array), "I": _slot(array, i)})


def array_length(array: Variable) -> Variable:
    """The number of slots at run time, as int64."""
    return apply("lod_array_length", {"X": _check_array(array)})


def tensor_array_to_tensor(
    input: Variable, axis: int = 1, use_stack: bool = False, name: str | None = None
) -> tuple[Variable, Variable]:
    """The slots, concatenated or stacked, and the size of each along `axis`."""
    attrs = {"axis": axis, "use_stack": use_stack}
    results = append("tensor_array_to_tensor", {"X": _check_array(input)}, {"Out": 1, "OutIndex": 1}, attrs, name)
    return results["Out"][0], results["OutIndex"][0]


def _new_array(block: Block, dtype: Any) -> Variable:
    return block.create_var(name=fresh_name(block, "array"), type=VarType.DENSE_TENSOR_ARRAY, dtype=dtype)


def _check_array(array: Variable) -> Variable:
    if check_variable(array, "array").type != VarType.DENSE_TENSOR_ARRAY:
        raise WrongTypeError(f"{array.name!r} is not a tensor array; create_array makes one")
    return array


def _slot(array: Variable, i: int | Variable) -> Variable:
    index = as_variable(i, block=block_for([array]))
    if dtype_of(index).kind != "i":
        raise WrongTypeError(f"an array's index must be an integer, not {dtype_of(index)}")
    return converted(index, VarType.INT64)
