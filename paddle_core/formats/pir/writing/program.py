"""A PIR program while it is being written. Its values get their numbers only in the file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.vartype import VarType, element_type, spec_dtype
from paddle_core.formats.pir.document import YIELD

Shape = tuple[int, ...]


@dataclass(eq=False)
class Tensor:
    """A tensor, or an array of them. An array is changed in place, and its type follows the items that it gets."""

    dtype: VarType
    shape: Shape  # -1 for a dim that is not known
    is_array: bool = False
    constant: Array | None = None  # its elements, if it is small and never changes
    is_unset: bool = False  # on some path at least, it only stands in for a variable that has no value

    @classmethod
    def of(cls, spec: TensorSpec) -> "Tensor":
        shape = tuple(max(int(dim), -1) for dim in spec.shape)
        return cls(element_type(spec.dtype), shape, spec.kind == VarType.DENSE_TENSOR_ARRAY)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_float(self) -> bool:
        return spec_dtype(self.dtype).kind not in "biu"

    @property
    def spec(self) -> TensorSpec:
        kind = VarType.DENSE_TENSOR_ARRAY if self.is_array else VarType.DENSE_TENSOR
        return TensorSpec(self.shape, spec_dtype(self.dtype), self.constant, kind)

    def like(self) -> "Tensor":
        """Another value of the same type."""
        return Tensor(self.dtype, self.shape, self.is_array, is_unset=self.is_unset)


@dataclass(eq=False)
class Vector:
    """Several tensors in one operand or result."""

    members: list[Tensor]


Value = Tensor | Vector


@dataclass(eq=False)
class Op:
    name: str  # with its dialect
    operands: Sequence[Value | None]
    results: Sequence[Value]
    attrs: dict[str, Any] = field(default_factory=dict)  # each as it stands in the file
    blocks: Sequence["Block"] = ()
    has_effect: bool = False  # it stays even if nothing reads its results


@dataclass(eq=False)
class Block:
    arguments: list[Tensor] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)

    def close(self, yielded: Sequence[Tensor]) -> None:
        self.ops.append(Op(YIELD, yielded, [], has_effect=True))

    def walk(self) -> Iterator[Op]:
        for op in self.ops:
            yield op
            for block in op.blocks:
                yield from block.walk()

    def reads(self) -> set[Value | None]:
        return {operand for op in self.walk() for operand in op.operands}

    def drop_dead(self, read: set[Value | None]) -> None:
        """`read` holds what later ops read, and grows. Most dead ops are constants that became attributes."""
        kept = []
        for op in reversed(self.ops):
            if op.has_effect or not read.isdisjoint(op.results):
                kept.append(op)
                read.update(op.operands)
                for block in op.blocks:
                    block.drop_dead(read)
        self.ops = kept[::-1]


def common_shape(first: Shape, second: Shape) -> Shape:
    """What holds for both. PIR has no type for a rank that varies, and Paddle does not mind a wrong one."""
    if len(first) != len(second):
        return (-1,) * max(len(first), len(second))
    return tuple(a if a == b else -1 for a, b in zip(first, second, strict=True))
