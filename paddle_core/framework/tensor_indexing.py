"""`variable[...]`, to read and to assign to, by NumPy's rules."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

import paddle_core.framework.tensor_manipulation as tensor_manipulation
from paddle_core.core.errors import InvalidArgumentError, OutOfRangeError, WrongTypeError
from paddle_core.core.vartype import VarType
from paddle_core.framework.op_building import (
    apply,
    as_variable,
    block_for,
    check_variable,
    converted,
    dtype_of,
    integer_list,
)
from paddle_core.framework.tensor_arrays import array_read, array_write
from paddle_core.framework.tensor_math import add, equal, less_than, multiply
from paddle_core.framework.variable import Variable

__all__ = ["setitem"]

_END = (1 << 31) - 1
_WHOLE = slice(None)


class _Index(NamedTuple):
    """A key in two steps: the basic one, and then the arrays, on the axes that it leaves."""

    basic: list[Any]  # None, or for each axis of the variable a slice or an integer
    arrays: dict[int, Any]  # by axis of the first step's result
    place: int  # where the arrays' dims stand in the result


def get_item(x: Variable, key: Any) -> Variable:
    if x.type == VarType.DENSE_TENSOR_ARRAY:
        return array_read(x, key)
    index = _parse(x, key)
    result = _read_basic(x, index.basic)
    if not index.arrays:
        return apply("assign", {"X": x}) if result is x else result
    arrays = [_from_start(result, axis, item) for axis, item in index.arrays.items()]
    if [array.ndim for array in arrays] == [1] and index.place in index.arrays:
        return tensor_manipulation.gather(result, arrays[0], index.place)
    coordinates = tensor_manipulation.stack(_broadcast(arrays), -1)
    picked = tensor_manipulation.gather_nd(_transposed(result, _leading(index.arrays, result.ndim)), coordinates)
    return _transposed(picked, np.argsort(_leading(_span(index, arrays), picked.ndim)).tolist())


def setitem(x: Variable, index: Any, value: Any) -> Variable:
    """A copy of `x` in which `x[index]` is `value`, broadcast. `x[index] = value` changes `x` itself."""
    if check_variable(x, "x").type == VarType.DENSE_TENSOR_ARRAY:
        return array_write(check_variable(value, "the value"), index, x)
    parsed = _parse(x, index)
    new = converted(as_variable(value, x.dtype, block_for([x])), x.dtype)
    if parsed.arrays:
        new = _put(_read_basic(x, parsed.basic), parsed, new)
        if all(isinstance(item, slice) and item == _WHOLE for item in parsed.basic):
            return new
    return _write_basic(x, parsed.basic, new)


def _parse(x: Variable, key: Any) -> _Index:
    items = [_as_item(x, item) for item in (key if isinstance(key, tuple) else (key,))]
    fancy = [position for position, item in enumerate(items) if _is_array(item) or _is_single(item)]
    missing = x.ndim - sum(map(_axes_taken, items))
    ellipses = sum(item is Ellipsis for item in items)
    if missing < 0 or ellipses > 1:
        raise OutOfRangeError(f"too many indices for a variable with {x.ndim} dims")
    basic: list[Any] = []
    arrays = {}
    for item in items if ellipses else [*items, Ellipsis]:
        if not _is_array(item):
            basic += [_WHOLE] * missing if item is Ellipsis else [item]
            continue
        axis = sum(each is not None for each in basic)
        for array in _true_positions(x, axis, item) if _kind(item) == "b" else [item]:
            arrays[sum(not _is_single(each) for each in basic)] = array
            basic.append(_WHOLE if _axes_taken(item) else None)
    are_together = bool(arrays) and fancy[-1] - fancy[0] < len(fancy)
    return _Index(basic, arrays, min(arrays) if are_together else 0)


def _as_item(x: Variable, item: Any) -> Any:
    if item is None or item is Ellipsis or isinstance(item, slice):
        return item
    if isinstance(item, list | tuple) and any(isinstance(each, Variable) for each in item):
        block = block_for([x])
        item = tensor_manipulation.stack([converted(as_variable(each, block=block), "int64") for each in item])
    elif not isinstance(item, Variable):
        item = np.asarray(item, np.int64 if isinstance(item, list) and not item else None)
    if _kind(item) not in "biu":
        raise WrongTypeError(f"an index must hold integers or bools, not {item.dtype}")
    return int(item) if isinstance(item, np.ndarray) and _is_single(item) else item


def _kind(item: Any) -> str:
    return str((dtype_of(item) if isinstance(item, Variable) else item.dtype).kind)


def _is_single(item: Any) -> bool:
    return isinstance(item, int) or (isinstance(item, Variable | np.ndarray) and not item.ndim and _kind(item) != "b")


def _is_array(item: Any) -> bool:
    return isinstance(item, Variable | np.ndarray) and not _is_single(item)


def _axes_taken(item: Any) -> int:
    if item is None or item is Ellipsis:
        return 0
    return item.ndim if _is_array(item) and _kind(item) == "b" else 1


def _true_positions(x: Variable, axis: int, mask: Any) -> list[Any]:
    """An array of indices for each dim of the mask. One without dims selects along a new axis."""
    sizes = x.shape[axis : axis + mask.ndim]
    if any(0 <= size != dim >= 0 for size, dim in zip(sizes, mask.shape, strict=True)):
        raise OutOfRangeError(f"a mask of shape {list(mask.shape)} does not fit the dims {list(sizes)}")
    mask = mask if mask.ndim else mask.reshape([1])
    if isinstance(mask, Variable):
        return tensor_manipulation.unstack(tensor_manipulation.nonzero(mask), 1, mask.ndim)
    return list(np.nonzero(mask))


def _read_basic(x: Variable, items: list[Any]) -> Variable:
    indices = dict(enumerate(item for item in items if item is not None))
    ranges = {axis: item for axis, item in indices.items() if isinstance(item, slice)}
    result = _pick(_cut(x, ranges), {axis: item for axis, item in indices.items() if axis not in ranges})
    kept = [item for item in items if not _is_single(item)]
    new_axes = [position for position, item in enumerate(kept) if item is None]
    return tensor_manipulation.unsqueeze(result, new_axes) if new_axes else result


def _step_of(item: slice) -> Any:
    step = 1 if item.step is None else item.step
    if not isinstance(step, int | np.integer) or step == 0:
        raise InvalidArgumentError(f"a slice's step must be an integer other than 0, not {step!r:.80}")
    return step


def _cut(x: Variable, ranges: dict[int, slice]) -> Variable:
    bounds = {}
    for axis, item in ranges.items():
        step = _step_of(item)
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


def _check_range(x: Variable, axis: int, indices: Any) -> None:
    size = x.shape[axis]
    if size >= 0 and not isinstance(indices, Variable):
        for index in np.extract((np.asarray(indices) < -size) | (np.asarray(indices) >= size), indices)[:1]:
            raise OutOfRangeError(f"index {index} is out of range for axis {axis}, of size {size}")


def _pick(x: Variable, singles: dict[int, Any]) -> Variable:
    for axis, item in singles.items():
        _check_range(x, axis, item)
    if not singles:
        return x
    ends = [add(item, 1) if isinstance(item, Variable) else (item + 1 or _END) for item in singles.values()]
    inputs, attrs = tensor_manipulation.slice_arguments(x, list(singles), starts=list(singles.values()), ends=ends)
    return apply("slice", inputs, attrs | {"decrease_axis": list(singles)})


def _from_start(x: Variable, axis: int, item: Any) -> Variable:
    """The indices as int64, with none negative."""
    _check_range(x, axis, item)
    index = converted(as_variable(item, "int64", block_for([x])), "int64")
    if isinstance(item, Variable) or np.min(item, initial=0) < 0:
        size = x.shape[axis] if x.shape[axis] >= 0 else get_item(tensor_manipulation.shape(x), axis)
        index = add(index, multiply(converted(less_than(index, 0), index.dtype), size))
    return index


def _broadcast(arrays: list[Variable]) -> list[Variable]:
    if len(arrays) == 1:
        return arrays
    zeros = multiply(reduce(add, arrays), 0)
    return [add(array, zeros) for array in arrays]


def _span(index: _Index, arrays: list[Variable]) -> range:
    """The axes of `x[index]` that come from the arrays."""
    return range(index.place, index.place + max(array.ndim for array in arrays))


def _leading(axes: Any, rank: int) -> list[int]:
    """The order in which these axes come first."""
    return [*axes, *(axis for axis in range(rank) if axis not in axes)]


def _transposed(x: Variable, order: list[int]) -> Variable:
    return x if order == sorted(order) else tensor_manipulation.transpose(x, order)


def _put(x: Variable, index: _Index, value: Variable) -> Variable:
    arrays = [_from_start(x, axis, item) for axis, item in index.arrays.items()]
    span = _span(index, arrays)
    rank = x.ndim - len(arrays) + len(span)
    if index.place and value.ndim:
        value = _transposed(_with_rank(value, rank), _leading(span, rank))
    order = _leading(index.arrays, x.ndim)
    result = apply("index_put", {"x": _transposed(x, order), "indices": arrays, "value": value}, outputs="out")
    return _transposed(result, np.argsort(order).tolist())


def _with_rank(value: Variable, rank: int) -> Variable:
    if value.ndim < rank:
        return tensor_manipulation.unsqueeze(value, range(rank - value.ndim))
    return value if value.ndim == rank else tensor_manipulation.squeeze(value, range(value.ndim - rank))


def _write_basic(x: Variable, items: list[Any], value: Variable) -> Variable:
    new_axes = [position for position, item in enumerate(items) if item is None]
    if new_axes or not items:
        new_axes = new_axes or [0]
        widened = tensor_manipulation.unsqueeze(x, new_axes)
        result = _write_basic(widened, [_WHOLE if item is None else item for item in items or [None]], value)
        return tensor_manipulation.squeeze(result, new_axes)
    bounds = [_bounds(x, axis, item) for axis, item in enumerate(items)]
    inputs: dict[str, Any] = {"Input": x, "ValueTensor": value}
    attrs: dict[str, Any] = {"axes": list(range(x.ndim))}
    attrs["decrease_axes"] = [axis for axis, item in enumerate(items) if _is_single(item)]
    if any(step < 0 for _, _, step in bounds):
        attrs["python_bounds"] = True
    for attr, values in zip(("starts", "ends", "steps"), zip(*bounds, strict=True), strict=True):
        tensors, known = integer_list(values, attr, f"{attr.title()}Tensor", f"{attr.title()}TensorList", x)
        inputs |= tensors
        attrs |= known
    return apply("set_value", inputs, attrs)


def _bounds(x: Variable, axis: int, item: Any) -> tuple[Any, Any, int]:
    if isinstance(item, slice):
        step = _step_of(item)
        first, last = (0, _END) if step > 0 else (_END, -_END)
        return first if item.start is None else item.start, last if item.stop is None else item.stop, step
    if isinstance(item, Variable):
        start = _from_start(x, axis, item)
        return start, add(start, 1), 1
    _check_range(x, axis, item)
    return item, item + 1 or _END, 1
