"""Tensor arrays, and the small ops that come with control flow."""

from typing import Any

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.writing.emitter import PirEmitter, refuse_if, rewrites
from paddle_core.formats.pir.writing.operations import Computed, Operation
from paddle_core.formats.pir.writing.program import Tensor, common_shape


def _index(emit: PirEmitter, index: Tensor) -> Tensor:
    return emit.reshape(emit.cast(index, VarType.INT64), [1])


def _item(array: Tensor) -> Tensor:
    return Tensor(array.dtype, array.shape)


@rewrites("write_to_array")
def _write(emit: PirEmitter, op: Operation, x: Tensor, index: Tensor) -> Any:
    array = emit.previous["Out"]
    refuse_if(not array.is_array, "its output is not declared as an array")
    refuse_if(not array.is_unset and array.dtype != x.dtype, "its array holds tensors of two dtypes")
    array.shape = x.shape if array.is_unset else common_shape(array.shape, x.shape)
    array.dtype, array.is_unset = x.dtype, False
    emit.call("array_write_", [array, x, _index(emit, index)], array)
    return array


@rewrites("read_from_array")
def _read(emit: PirEmitter, op: Operation, array: Tensor, index: Tensor, written: Tensor | None) -> Any:
    refuse_if(written, "it is part of a backward pass")
    return emit.call("array_read", [array, _index(emit, index)], _item(array))


@rewrites("lod_array_length")
def _length(emit: PirEmitter, op: Operation, array: Tensor) -> Any:
    return emit.call("array_length", [array], Tensor(VarType.INT64, (1,)))


@rewrites("tensor_array_to_tensor")
def _join(emit: PirEmitter, op: Operation, array: Tensor, axis: int, use_stack: bool) -> Any:
    axis %= max(array.rank + use_stack, 1)
    joined = Tensor(array.dtype, (*array.shape[:axis], -1, *array.shape[axis + (not use_stack) :]))
    results = [joined, Tensor(VarType.INT32, (-1,))]
    emit.append("array_to_tensor", [array], results, axis=axis, use_stack=use_stack)
    return results


@rewrites("slice")
def _slice(emit: PirEmitter, op: Operation, x: Tensor, starts: Any, ends: Any, **attrs: Any) -> Any:
    if not x.is_array:
        return op
    bounds = [_index(emit, each[0]) if isinstance(each, Computed) else emit.integers(each) for each in (starts, ends)]
    if attrs["decrease_axis"]:
        return emit.call("slice_array_dense", [x, bounds[0]], _item(x))
    return emit.call("slice_array", [x, *bounds], x)


@rewrites("assign share_data memcpy memcpy_d2h memcpy_h2d")
def _assign(emit: PirEmitter, op: Operation, x: Tensor) -> Any:
    """A tensor never changes, so it needs no copy."""
    return emit.copy(x) if x.is_array else x


@rewrites("select_input")
def _select(emit: PirEmitter, op: Operation, choices: list[Tensor], mask: Tensor) -> Any:
    result, mask = choices[0], emit.cast(mask, VarType.INT32)
    for position, choice in enumerate(choices[1:], 1):
        refuse_if(choice.dtype != result.dtype, "its inputs have two dtypes")
        is_chosen = mask if len(choices) == 2 else emit("equal", mask, emit.number(position, mask))
        like = Tensor(choice.dtype, common_shape(result.shape, choice.shape), choice.is_array)
        result = emit.call("select_input", [emit.cast(is_chosen, VarType.INT32), result, choice], like)
    return result


@rewrites("print")
def _print(emit: PirEmitter, op: Operation, x: Tensor, **attrs: Any) -> Any:
    shown = {f"print_tensor_{part}": True for part in ("name", "type", "shape", "layout", "lod")}
    result = x.like()
    emit.append("print", [x], [result], first_n=-1, **shown, **attrs).has_effect = True
    return result


@rewrites("assert")
def _assert(emit: PirEmitter, op: Operation, condition: Tensor, data: list[Tensor], summarize: int) -> None:
    emit.append("assert", [condition, data], [], summarize=summarize).has_effect = True
