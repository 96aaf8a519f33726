"""What every builder needs: a place for its op, and variables for its results."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError, WrongTypeError
from paddle_core.core.vartype import VarType, element_type, numpy_dtype
from paddle_core.framework.block import Block
from paddle_core.framework.defaults import default_main_program, get_default_dtype
from paddle_core.framework.variable import Variable

Inputs = Mapping[str, Variable | Sequence[Variable] | None]
Axes = int | Sequence[int] | None
Integers = Variable | Sequence[int | Variable]

_VALUE_ATTRS = {
    "bool": "bool_values",
    "int32": "int32_values",
    "int64": "int64_values",
    "float32": "fp32_values",
    "float64": "fp64_values",
}


def fresh_name(block: Block, prefix: str) -> str:
    return block._unused_name(prefix)


def block_for(values: Iterable[object]) -> Block:
    """The current block of the program that the variables among `values` belong to, else of the default one."""
    variables = [value for value in values if isinstance(value, Variable)]
    if not variables:
        return default_main_program().current_block()
    block = variables[0].block.program.current_block()
    for variable in variables:
        if variable.block.program is not block.program:
            raise InvalidArgumentError(
                f"{variables[0].name!r} and {variable.name!r} belong to different programs; "
                "build both under one program_guard"
            )
        if not block.desc.has_var_recursive(variable.name):
            raise InvalidArgumentError(
                f"{variable.name!r} was made in a loop body or a branch, and cannot be used outside it; return it"
            )
    return block


def check_variable(value: object, what: str) -> Variable:
    if not isinstance(value, Variable):
        raise WrongTypeError(f"{what} must be a Variable, not {type(value).__name__}")
    return value


def as_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple | set | frozenset | range) else [values]


def append(
    type: str,
    inputs: Inputs,
    outputs: Mapping[str, int | Variable],
    attrs: Mapping[str, Any] | None = None,
    name: str | None = None,
    block: Block | None = None,
) -> dict[str, list[Variable]]:
    """Append an op. Each output slot is given a variable, or the number of new ones to make."""
    given = {
        slot: [check_variable(value, f"input {slot} of {type}") for value in as_list(values)]
        for slot, values in inputs.items()
        if values is not None
    }
    if block is None:
        block = block_for([*(value for values in given.values() for value in values), *outputs.values()])
    prefix = f"{name or fresh_name(block, type)}.tmp"
    created: list[Variable] = []

    def create() -> Variable:
        created.append(block.create_var(name=fresh_name(block, prefix), dtype=VarType.FP32))
        return created[-1]

    results = {
        slot: [wish] if isinstance(wish, Variable) else [create() for _ in range(wish)]
        for slot, wish in outputs.items()
    }
    try:
        block.append_op(type=type, inputs=given, outputs=results, attrs=dict(attrs or {}))
    except Exception:
        for variable in created:
            block.remove_var(variable.name)
        raise
    return results


def apply(
    type: str,
    inputs: Inputs,
    attrs: Mapping[str, Any] | None = None,
    name: str | None = None,
    outputs: str = "Out",
    block: Block | None = None,
) -> Variable:
    """Append an op with one new variable in each of the slots `outputs`, and return the first."""
    slots = outputs.split()
    return append(type, inputs, dict.fromkeys(slots, 1), attrs, name, block)[slots[0]][0]


def dtype_of(variable: Variable) -> np.dtype[Any]:
    return numpy_dtype(variable.dtype)


def is_float32(number: float) -> bool:
    return abs(number) < 1e38 and float(np.float32(number)) == number


def fill_attrs(shape: Sequence[int], dtype: Any, value: float) -> dict[str, Any]:
    """The attributes of fill_constant. `str_value` keeps the digits that a float32 attribute would lose."""
    kind = element_type(dtype)
    number = float(value) if kind == VarType.BF16 or numpy_dtype(kind).kind in "fc" else int(value)
    return {"shape": list(shape), "dtype": int(kind), "value": float(number), "str_value": repr(number)}


def value_attrs(array: np.ndarray[Any, Any]) -> dict[str, Any]:
    """The attributes of assign_value."""
    if array.dtype.name not in _VALUE_ATTRS:
        raise WrongTypeError(f"a constant must be bool, int32, int64, float32 or float64, not {array.dtype}")
    values = array.ravel().astype(np.int32) if array.dtype.kind == "b" else array.ravel()
    return {"shape": list(array.shape), "dtype": int(element_type(array.dtype)), _VALUE_ATTRS[array.dtype.name]: values}


def constant(value: Any, dtype: Any = None, block: Block | None = None, name: str | None = None) -> Variable:
    """A variable that holds a number or an array. Python floats get the default dtype."""
    try:
        array = np.asarray(value, None if dtype is None else numpy_dtype(element_type(dtype)))
    except (TypeError, ValueError, OverflowError):
        array = np.asarray(None)
    if array.dtype.kind not in "biuf" or value is None:
        raise WrongTypeError(f"expected a Variable, a number or an array of numbers, not {value!r:.80}")
    if dtype is None and array.dtype == np.float64 and not isinstance(value, np.ndarray | np.generic):
        array = array.astype(numpy_dtype(element_type(get_default_dtype())))
    if array.dtype.name not in _VALUE_ATTRS and array.size != 1 and array.itemsize < 4:
        wide = constant(array, "float32" if array.dtype.kind == "f" else "int32", block)
        result = converted(wide, array.dtype)
    elif array.size == 1:
        result = apply("fill_constant", {}, fill_attrs(array.shape, array.dtype, array.item()), name, block=block)
    else:
        result = apply("assign_value", {}, value_attrs(array), name, block=block)
    result.stop_gradient = True
    return result


def as_variable(value: Any, dtype: Any = None, block: Block | None = None) -> Variable:
    return value if isinstance(value, Variable) else constant(value, dtype, block)


def converted(variable: Variable, dtype: Any) -> Variable:
    """The variable itself if it has the dtype, else a cast of it."""
    target = element_type(dtype)
    if variable.dtype == target:
        return variable
    return apply("cast", {"X": variable}, {"in_dtype": int(variable.dtype), "out_dtype": int(target)})


def integer_list(
    values: Integers, attr: str, tensor_slot: str, list_slot: str, near: Variable | None = None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The inputs and attributes for a list of integers of which some, or all, are known only at run time."""
    if isinstance(values, Variable):
        return {tensor_slot: values}, {attr: []}
    items = as_list(values.tolist() if isinstance(values, np.ndarray) else values)
    if not any(isinstance(item, Variable) for item in items):
        return {}, {attr: [int(item) if isinstance(item, np.integer) else item for item in items]}
    block = block_for([near, *items])
    known = [-1 if isinstance(item, Variable) else item for item in items]
    return {list_slot: [as_variable(item, "int64", block) for item in items]}, {attr: known}


def with_known_dims(result: Variable, shape: Sequence[int]) -> Variable:
    """Declare the dims that were given as numbers. Once some are tensors, the op's shape rule sees none of them."""
    if len(shape) == len(result.shape):
        result.desc.set_shape([dim if dim > 0 else old for dim, old in zip(shape, result.shape, strict=True)])
    return result


def normalize_axis(axis: int, rank: int) -> int:
    if not isinstance(axis, int | np.integer) or not -rank <= axis < rank:
        raise InvalidArgumentError(f"axis {axis!r} is out of range for {rank} dims")
    return int(axis) % rank
