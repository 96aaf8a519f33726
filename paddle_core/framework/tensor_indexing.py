"""`variable[...]`, by NumPy's rules, with at most one index that is an array."""

from typing import Any

import numpy as np

import paddle_core.framework.tensor_manipulation as tensor_manipulation
from paddle_core.core.errors import InvalidArgumentError, OutOfRangeError, UnsupportedError, WrongTypeError
from paddle_core.core.vartype import VarType
from paddle_core.framework.op_building import apply, as_variable, block_for, converted, dtype_of
from paddle_core.framework.tensor_arrays import array_read
from paddle_core.framework.tensor_math import add, equal, less_than, multiply
from paddle_core.framework.variable import Variable

_END = (1 << 31) - 1


def get_item(x: Variable, key: Any) -> Variable:
    if x.type == VarType.DENSE_TENSOR_ARRAY:
        return array_read(x, key)
    items = _expanded(key if isinstance(key, tuple) else (key,), len(x.shape))
    indices = dict(enumerate(item for item in items if item is not None))
    ranges = {axis: item for axis, item in indices.items() if isinstance(item, slice)}
    singles = {axis: item for axis, item in indices.items() if _is_single(item)}
    arrays = [axis for axis in indices if axis not in ranges and axis not in singles]
    if len(arrays) > 1 or (arrays and _is_scattered(items)):
        raise UnsupportedError("an index may have one array, next to any integers; gather_nd takes more")

    result = _pick(_cut(x, ranges), singles)
    kept = [item for item in items if not _is_single(item)]
    if new_axes := [position for position, item in enumerate(kept) if item is None]:
        result = tensor_manipulation.unsqueeze(result, new_axes)
    for position, item in enumerate(kept):
        if item is not None and not isinstance(item, slice):
            result = _gather(result, position, item)
    return apply("assign", {"X": x}) if result is x else result


def _expanded(items: tuple[Any, ...], rank: int) -> list[Any]:
    ellipses = [position for position, item in enumerate(items) if item is Ellipsis]
    missing = rank - sum(item is not None and item is not Ellipsis for item in items)
    if missing < 0 or len(ellipses) > 1:
        raise OutOfRangeError(f"too many indices for a variable with {rank} dims")
    position = ellipses[0] if ellipses else len(items)
    return [*items[:position], *[slice(None)] * missing, *items[position + 1 :]]


def _is_single(item: Any) -> bool:
    if isinstance(item, Variable):
        return not item.shape and dtype_of(item).kind == "i"
    return isinstance(item, int | np.integer) and not isinstance(item, bool)


def _is_scattered(items: list[Any]) -> bool:
    """NumPy would move the array's axis to the front."""
    positions = [position for position, item in enumerate(items) if item is not None and not isinstance(item, slice)]
    return positions[-1] - positions[0] >= len(positions)


def _cut(x: Variable, ranges: dict[int, slice]) -> Variable:
    bounds = {}
    for axis, item in ranges.items():
        step = 1 if item.step is None else item.step
        if not isinstance(step, int | np.integer) or step == 0:
            raise InvalidArgumentError(f"a slice's step must be an integer other than 0, not {step!r:.80}")
        if step != 1 or item.start is not None or item.stop is not None:
            start = (0 if step > 0 else -1) if item.start is None else item.start
            bounds[axis] = (start, _stop(item.stop, step), step)
    if not bounds:
        return x
    starts, ends, steps = zip(*bounds.values(), strict=True)
    if set(steps) == {1}:
        return tensor_manipulation.slice(x, list(bounds), starts, ends)
    return tensor_manipulation.strided_slice(x, list(bounds), starts, ends, steps)


def _stop(stop: Any, step: Any) -> Any:
    """Going backwards, strided_slice takes -1 to mean "through the first item", not "up to the last"."""
    if stop is None:
        return _END if step > 0 else -1
    if step > 0:
        return stop
    if isinstance(stop, Variable):
        return tensor_manipulation.where(equal(stop, -1), _END, stop)
    return _END if stop == -1 else stop


def _pick(x: Variable, singles: dict[int, Any]) -> Variable:
    for axis, item in singles.items():
        if not isinstance(item, Variable) and x.shape[axis] >= 0 and not -x.shape[axis] <= item < x.shape[axis]:
            raise OutOfRangeError(f"index {item} is out of range for axis {axis}, of size {x.shape[axis]}")
    if not singles:
        return x
    ends = [add(item, 1) if isinstance(item, Variable) else (item + 1 or _END) for item in singles.values()]
    inputs, attrs = tensor_manipulation.slice_arguments(x, list(singles), starts=list(singles.values()), ends=ends)
    return apply("slice", inputs, attrs | {"decrease_axis": list(singles)})


def _gather(x: Variable, axis: int, item: Any) -> Variable:
    index = as_variable(item, block=block_for([x]))
    if dtype_of(index).kind != "i":
        raise WrongTypeError(f"an index must hold integers, not {dtype_of(index)}")
    if len(index.shape) != 1:
        raise UnsupportedError("an array in an index must have one dim; gather_nd takes more")
    if isinstance(item, Variable) or np.min(item, initial=0) < 0:
        size = x.shape[axis] if x.shape[axis] >= 0 else get_item(tensor_manipulation.shape(x), axis)
        index = add(index, multiply(converted(less_than(index, 0), index.dtype), size))
    return tensor_manipulation.gather(x, index, axis)
