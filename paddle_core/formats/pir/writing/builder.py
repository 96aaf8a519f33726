"""Appends PIR ops, whose attributes get the types that the reader's records give them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import prod
from typing import Any

import numpy as np

from paddle_core.core.vartype import VarType, spec_dtype
from paddle_core.formats.pir.builder import FLOAT_TYPES, as_element
from paddle_core.formats.pir.mappings import all_mappings
from paddle_core.formats.pir.writing.encoding import ANYWHERE, ON_THE_CPU, attributes
from paddle_core.formats.pir.writing.program import Block, Op, Tensor, Value, Vector

Operand = Tensor | list[Tensor] | None

_MOST_REMEMBERED = 64
_REMEMBERED = (VarType.BOOL, VarType.INT32, VarType.INT64, VarType.FP32, VarType.FP64)
_EXACT_IN_DOUBLE = 2**53
_PLACED = frozenset(
    """
    arange assign_value eye full full_batch_size_like full_int_array full_like gaussian linspace logspace randint
    randperm range_v2 tril_indices triu_indices truncated_gaussian_random uniform
    """.split()  # noqa: SIM905
)


class Builder:
    def __init__(self) -> None:
        self.block = Block()
        self._records = all_mappings()

    @contextmanager
    def inside(self, block: Block) -> Iterator[Block]:
        outer, self.block = self.block, block
        try:
            yield block
        finally:
            self.block = outer

    def append(
        self, name: str, operands: Sequence[Operand], results: Sequence[Tensor | list[Tensor]], /, **attrs: Any
    ) -> Op:
        """An op of the `pd_op` dialect. Lists of tensors are combined on the way in, and split on the way out."""
        encoded = attributes(self._records[name.removesuffix("_")].attrs, attrs)
        if name in _PLACED:
            encoded["place"] = ANYWHERE
        vectors = [Vector(result) if isinstance(result, list) else result for result in results]
        op = Op(f"pd_op.{name}", list(map(self._combined, operands)), vectors, encoded, has_effect=name.endswith("_"))
        self.block.ops.append(op)
        self.block.ops += [Op("builtin.split", [each], each.members) for each in vectors if isinstance(each, Vector)]
        return op

    def call(self, name: str, operands: Sequence[Operand], like: Tensor, /, **attrs: Any) -> Tensor:
        """For an op with one result."""
        result = Tensor(like.dtype, like.shape, like.is_array)
        self.append(name, operands, [result], **attrs)
        return result

    def _combined(self, operand: Operand) -> Value | None:
        if not isinstance(operand, list):
            return operand
        vector = Vector(operand)
        self.block.ops.append(Op("builtin.combine", operand, [vector]))
        return vector

    def cast(self, x: Tensor, dtype: VarType) -> Tensor:
        return x if x.dtype == dtype else self.call("cast", [x], Tensor(dtype, x.shape), dtype=dtype)

    def copy(self, x: Tensor) -> Tensor:
        result = self.call("assign_array" if x.is_array else "assign", [x], x)
        result.constant, result.is_unset = x.constant, x.is_unset
        return result

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        if x.shape == tuple(shape):
            return x
        return self.call("reshape", [x, self.integers(shape)], Tensor(x.dtype, tuple(shape)))

    def integers(self, values: Sequence[int]) -> Tensor:
        """A list for an operand that stands for an attribute, which Paddle reads on the CPU."""
        like = Tensor(VarType.INT64, (len(values),))
        result = self.call("full_int_array", [], like, value=values, dtype=VarType.INT64)
        self.block.ops[-1].attrs["place"] = ON_THE_CPU
        return result

    def scalar(self, value: float, dtype: VarType) -> Tensor:
        """Likewise, one number."""
        result = self.full(value, dtype, [1])
        if "place" in (attrs := self.block.ops[-1].attrs):
            attrs["place"] = ON_THE_CPU
        return result

    def full(self, value: float, dtype: VarType, shape: Sequence[int] = ()) -> Tensor:
        like, value = Tensor(dtype, tuple(shape)), as_element(value, dtype).real
        if _is_too_large(value, dtype):
            return self.call("expand", [self.literal([value], dtype, []), self.integers(shape)], like)
        result = self.call("full", [], like, shape=shape, value=value, dtype=dtype)
        return _remembered(result, [value] * prod(shape)) if prod(shape) <= _MOST_REMEMBERED else result

    def literal(self, values: Sequence[float], dtype: VarType, shape: Sequence[int]) -> Tensor:
        stored = dtype if dtype in _REMEMBERED else VarType.FP32 if dtype in FLOAT_TYPES else VarType.INT32
        values = [as_element(value, stored) for value in values]
        if not values:
            return self.full(0, dtype, shape)
        if any(_is_too_large(value, stored) for value in values):
            result = self.reshape(self.integers(list(map(int, values))), shape)
        else:
            like, numbers = Tensor(stored, tuple(shape)), list(map(float, values))
            result = self.call("assign_value", [], like, shape=shape, dtype=stored, values=numbers)
        return self.cast(_remembered(result, values) if len(values) <= _MOST_REMEMBERED else result, dtype)

    def placeholder(self, like: Tensor) -> Tensor:
        """PIR wants a value where a variable has none. An array that nothing has written is an empty one."""
        if like.is_array:
            result = self.call("create_array", [], like, dtype=like.dtype)
        else:
            result = self.full(0, like.dtype, [1 if dim < 0 else dim for dim in like.shape]).like()
            self.block.ops[-1].results = [result]
        result.shape, result.is_unset = like.shape, True
        return result


def _is_too_large(value: float, dtype: VarType) -> bool:
    """Most ops keep their constants as doubles."""
    return dtype == VarType.INT64 and abs(value) > _EXACT_IN_DOUBLE


def _remembered(x: Tensor, values: Sequence[float]) -> Tensor:
    if x.dtype in _REMEMBERED:
        with np.errstate(over="ignore"):
            x.constant = np.array(values).astype(spec_dtype(x.dtype)).reshape(x.shape)
    return x
