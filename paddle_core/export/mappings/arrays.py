"""Tensor arrays, which become sequences, and the small ops that come with control flow."""

from typing import Any

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.export.builder import Builder
from paddle_core.export.structures import Inside, choose, empty_sequence, is_empty_sequence, repeat
from paddle_core.export.table import OF_ARRAY, mapping
from paddle_core.export.tensors import Op, Tensor, common_dims


def _items(array: Tensor) -> list[Tensor] | None:
    """Outside loops they are often known, and then the sequence is never made."""
    op = array.made_by("SequenceConstruct", "SequenceEmpty")
    return None if op is None else list(op.reads())


def _sequence(b: Builder, items: list[Tensor], like: Tensor) -> Tensor:
    return b.op("SequenceConstruct", *items) if items else empty_sequence(b, like)


def _length(b: Builder, array: Tensor) -> Tensor:
    items = _items(array)
    return b.op("SequenceLength", array) if items is None else b.constant(len(items))


def _item(b: Builder, array: Tensor, index: Tensor) -> Tensor:
    items = _items(array)
    if items and index.value is not None and -len(items) <= index.value < len(items):
        return items[int(index.value)]
    return b.op("SequenceAt", array, index)


def _inserted(b: Builder, array: Tensor, x: Tensor, *position: Tensor) -> Tensor:
    result = Tensor(b, x.dtype, common_dims(array.dims, x.dims), is_sequence=True)
    return b.append(Op("SequenceInsert", [array, x, *position], {}, [result]))[0]


def _is_length_of(index: Tensor, array: Tensor) -> bool:
    while op := index.made_by("Reshape", "Unsqueeze", "Squeeze", "Cast"):
        index = op.input()
    return (op := index.made_by("SequenceLength")) is not None and op.input() is array


@mapping("write_to_array")
def _write(b: Builder, x: Tensor, index: Tensor) -> Tensor:
    """Slots that a write skips may not be read, so they get copies of `x`."""
    (array,), index = b.previous["Out"], b.scalar(index, np.int64)
    if not array.is_sequence or is_empty_sequence(array):
        array = empty_sequence(b, x)
    if array.dtype != x.dtype:
        raise UnsupportedError("its array holds tensors of two dtypes")
    if (items := _items(array)) is not None and index.value is not None and 0 <= index.value <= len(items):
        items[int(index.value) : int(index.value) + 1] = [x]
        return _sequence(b, items, x)
    if _is_length_of(index, array):
        return _inserted(b, array, x)
    length = _length(b, array)

    def replace(_: Inside) -> list[Tensor]:
        return [_inserted(b, b.op("SequenceErase", array, index), x, index)]

    def extend(_: Inside) -> list[Tensor]:
        return repeat(b, index - length, [_inserted(b, array, x)], lambda _, longer: [_inserted(b, longer, x)])

    (result,) = choose(b, index < length, replace, extend)
    assert result is not None
    return result


@mapping("read_from_array")
def _read(b: Builder, array: Tensor, index: Tensor, written: Tensor | None) -> Tensor:
    if written is not None:
        raise UnsupportedError("it is part of a backward pass")
    return _item(b, array, b.scalar(index, np.int64))


@mapping("lod_array_length")
def _array_length(b: Builder, array: Tensor) -> Tensor:
    return b.unsqueeze(_length(b, array), 0)


@mapping("tensor_array_to_tensor")
def _join(b: Builder, array: Tensor, *, axis: int, use_stack: bool) -> tuple[Tensor, Tensor | None]:
    if items := _items(array):
        joined = b.op("Concat", *(b.unsqueeze(x, axis) if use_stack else x for x in items), axis=axis)
    else:
        joined = b.op("ConcatFromSequence", array, axis=axis, new_axis=use_stack)
    if "OutIndex" not in b.wanted:
        return joined, None
    count = _length(b, array)
    if use_stack:
        return joined, b.full([count], 1, np.int32)
    (extents,) = repeat(b, count, [], lambda k: [b.op("Gather", b.shape(_item(b, array, k)), axis)])
    return joined, b.cast(extents, np.int32)


@mapping("assign" + OF_ARRAY)
def _assign(b: Builder, array: Tensor) -> Tensor:
    return array


@mapping("slice" + OF_ARRAY, dynamic="starts ends")
def _slice(b: Builder, array: Tensor, *, starts: Any, ends: Any, decrease_axis: list[int], **_: Any) -> Tensor:
    if decrease_axis:
        return _item(b, array, b.scalar(b.ints(starts)))
    picked = b.op("Slice", b.arange(_length(b, array)), b.ints(starts), b.ints(ends))
    if picked.value is not None:
        return _sequence(b, [_item(b, array, b.constant(index)) for index in picked.value], array)

    def take(k: Tensor, taken: Tensor) -> list[Tensor]:
        return [_inserted(b, taken, _item(b, array, b.op("Gather", picked, k)))]

    return repeat(b, b.dim(picked, 0), [empty_sequence(b, array)], take)[0]


@mapping("select_input")
def _select(b: Builder, choices: list[Tensor], mask: Tensor) -> Tensor:
    if len(choices) == 1:
        return choices[0]
    *others, last = choices
    is_last = b.cast(mask, bool) if len(choices) == 2 else b.op("Equal", mask, len(others))
    (result,) = choose(
        b, is_last, lambda inside: [inside(last)], lambda inside: [_select(b, list(map(inside, others)), mask)]
    )
    assert result is not None
    result.may_be_unset &= result.made_by("If") is None  # it picks from the branch that ran
    return result


@mapping("print")
def _print(b: Builder, x: Tensor, **_: Any) -> Tensor:
    return x


@mapping("assert")
def _assert(b: Builder, *inputs: Any, **_: Any) -> None:
    """ONNX has no way to fail on purpose, and a run that passes is the same without it."""
