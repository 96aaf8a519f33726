"""`Block.vars` and `Block.ops`: live, read-only collections that make their items on demand."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, overload

from paddle_core.core.errors import MissingKeyError
from paddle_core.framework.operator import Operator
from paddle_core.framework.variable import Variable

if TYPE_CHECKING:
    from paddle_core.framework.block import Block


def from_start(index: Any, count: int) -> Any:
    """A negative index counts from the end. Anything invalid is left for the desc to refuse."""
    return index + count if isinstance(index, Integral) and -count <= int(index) < 0 else index


class BlockVars(Mapping[str, Variable]):
    """In stored order. A loop sees the variables that were there when it began."""

    __slots__ = ("_block",)

    def __init__(self, block: Block) -> None:
        self._block = block

    def __getitem__(self, name: str) -> Variable:
        desc = self._block.desc.find_var(name) if isinstance(name, str | bytes) else None
        if desc is None:
            raise MissingKeyError(f"block {self._block.idx} has no variable {name!r}")
        return self._block._var_views([desc])[0]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str | bytes) and self._block.desc.has_var(name)

    def __iter__(self) -> Iterator[str]:
        return iter([desc.name() for desc in self._block.desc._stored_vars()])

    def __len__(self) -> int:
        return self._block.desc._var_count()

    def __repr__(self) -> str:
        return repr(self.copy())

    def values(self) -> list[Variable]:  # type: ignore[override]
        return self._block._var_views(self._block.desc._stored_vars())

    def items(self) -> list[tuple[str, Variable]]:  # type: ignore[override]
        return [(var.desc.name(), var) for var in self.values()]

    def copy(self) -> dict[str, Variable]:
        return dict(self.items())


class BlockOps(Sequence[Operator]):
    """A loop sees the ops that were there when it began, so it may insert and remove ops."""

    __slots__ = ("_block",)

    def __init__(self, block: Block) -> None:
        self._block = block

    @overload
    def __getitem__(self, index: int) -> Operator: ...

    @overload
    def __getitem__(self, index: slice) -> list[Operator]: ...

    def __getitem__(self, index: int | slice) -> Operator | list[Operator]:
        if isinstance(index, slice):
            return self._block._op_views([self._block.desc.op(i) for i in range(len(self))[index]])
        return self._block._op_at(index)

    def __iter__(self) -> Iterator[Operator]:
        return iter(self._block._op_views(self._block.desc.all_ops()))

    def __reversed__(self) -> Iterator[Operator]:
        return reversed(list(self))

    def __len__(self) -> int:
        return self._block.desc.op_size()

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __add__(self, other: Sequence[Operator]) -> list[Operator]:
        return [*self, *other]

    def __radd__(self, other: Sequence[Operator]) -> list[Operator]:
        return [*other, *self]

    def __repr__(self) -> str:
        return repr(list(self))

    def copy(self) -> list[Operator]:
        return list(self)
