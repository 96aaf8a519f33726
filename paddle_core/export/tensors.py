"""The values and nodes of an ONNX graph while it is being built."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np
from onnx import TensorProto, TypeProto, helper

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.op_values import Array
from paddle_core.core.vartype import BFLOAT16

if TYPE_CHECKING:
    from paddle_core.export.builder import Builder

DType = np.dtype[Any]
_serials = count()


class Tensor:
    """One value. Its operators add nodes, and a Python number beside it takes its dtype.

    For a sequence, `dtype` and `shape` are those of its items.
    """

    __array_ufunc__ = None  # so that `array * tensor` comes here

    def __init__(self, builder: "Builder", dtype: DType, dims: tuple[int, ...] | None, is_sequence: bool = False):
        self.builder = builder
        self.serial = next(_serials)
        self.dtype = dtype
        self.dims = dims  # -1 for a free dim; None if even the rank is unknown
        self.is_sequence = is_sequence
        self.value: Array | None = None  # of a constant
        self.items: Array | None = None  # of a short list of dims: an int or a `Dim` for each element
        self.lengths: Tensor | None = None  # in place of a LoD: how many of its rows each image has
        self.may_be_unset = False  # it is a placeholder whenever the branch or loop that writes it did not run
        # If its shape takes a squeezed free dim to be 1: the same data, with the rank that the run gives it.
        self.at_any_rank: Tensor | None = None
        self.producer: Op | None = None
        self.name = ""  # a wish, which the file meets if it can

    @property
    def shape(self) -> tuple[int, ...]:
        if self.dims is None:
            raise UnsupportedError("the rank of a tensor is known only at run time")
        return self.dims

    @property
    def rank(self) -> int:
        return len(self.shape)

    def like(self) -> "Tensor":
        """A new tensor of the same type and shape."""
        return Tensor(self.builder, self.dtype, self.dims, self.is_sequence)

    def made_by(self, *types: str) -> "Op | None":
        return self.producer if self.producer is not None and self.producer.type in types else None

    def type_proto(self, name: str = "") -> TypeProto:
        """Given a name, the free dims are named after it."""
        dims = None
        if self.dims is not None:
            dims = [dim if dim >= 0 else f"{name}.{axis}" if name else None for axis, dim in enumerate(self.dims)]
        tensor = helper.make_tensor_type_proto(onnx_type(self.dtype), dims)
        return helper.make_sequence_type_proto(tensor) if self.is_sequence else tensor

    def __repr__(self) -> str:
        return f"<Tensor {self.name} {self.dtype} {self.dims}>"

    def __bool__(self) -> bool:
        raise TypeError("a Tensor has no truth value while the graph is built")

    def __add__(self, other: Any) -> "Tensor":
        return self.builder.op("Add", self, other)

    def __radd__(self, other: Any) -> "Tensor":
        return self.builder.op("Add", self, other)

    def __sub__(self, other: Any) -> "Tensor":
        return self.builder.op("Sub", self, other)

    def __rsub__(self, other: Any) -> "Tensor":
        return self.builder.op("Sub", other, self)

    def __mul__(self, other: Any) -> "Tensor":
        return self.builder.op("Mul", self, other)

    def __rmul__(self, other: Any) -> "Tensor":
        return self.builder.op("Mul", self, other)

    def __truediv__(self, other: Any) -> "Tensor":
        """As ONNX divides: integers are rounded towards zero."""
        return self.builder.op("Div", self, other)

    def __rtruediv__(self, other: Any) -> "Tensor":
        return self.builder.op("Div", other, self)

    def __neg__(self) -> "Tensor":
        return self.builder.op("Neg", self)

    def __lt__(self, other: Any) -> "Tensor":
        return self.builder.op("Less", self, other)

    def __le__(self, other: Any) -> "Tensor":
        return self.builder.op("LessOrEqual", self, other)

    def __gt__(self, other: Any) -> "Tensor":
        return self.builder.op("Greater", self, other)

    def __ge__(self, other: Any) -> "Tensor":
        return self.builder.op("GreaterOrEqual", self, other)

    def __and__(self, other: Any) -> "Tensor":
        return self.builder.op("And", self, other)

    def __or__(self, other: Any) -> "Tensor":
        return self.builder.op("Or", self, other)

    def __invert__(self) -> "Tensor":
        return self.builder.op("Not", self)


@dataclass(frozen=True)
class Dim:
    """A free dim of a tensor. It lives in NumPy arrays, where the garbage collector could not see a reference."""

    serial: int
    axis: int


@dataclass(eq=False)
class Op:
    type: str
    inputs: list[Tensor | None]
    attrs: dict[str, Any]
    outputs: list[Tensor] = field(default_factory=list)

    def input(self, position: int = 0) -> Tensor:
        """One that is never left out."""
        tensor = self.inputs[position]
        assert tensor is not None
        return tensor

    def subgraphs(self) -> list["Subgraph"]:
        return [value for value in self.attrs.values() if isinstance(value, Subgraph)]

    def reads(self) -> Iterator[Tensor]:
        """Its inputs, and all that its subgraphs use."""
        yield from (x for x in self.inputs if x is not None)
        for graph in self.subgraphs():
            yield from graph.reads()


@dataclass(eq=False)
class Subgraph:
    """The main graph, or the body of a `Loop` or an `If`."""

    inputs: list[Tensor] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)
    outputs: list[Tensor] = field(default_factory=list)

    def reads(self) -> Iterator[Tensor]:
        yield from self.outputs
        for op in self.ops:
            yield from op.reads()


def common_dims(first: tuple[int, ...] | None, second: tuple[int, ...] | None) -> tuple[int, ...] | None:
    """The dims of a tensor that may have either."""
    if first is None or second is None or len(first) != len(second):
        return None
    return tuple(a if a == b else -1 for a, b in zip(first, second, strict=True))


def onnx_type(dtype: Any) -> int:
    dtype = np.dtype(dtype)
    return int(TensorProto.BFLOAT16 if dtype == BFLOAT16 else helper.np_dtype_to_tensor_dtype(dtype))


def from_onnx_type(number: int) -> DType:
    return BFLOAT16 if number == TensorProto.BFLOAT16 else np.dtype(helper.tensor_dtype_to_np_dtype(number))


def tensor_proto(value: Array, name: str = "") -> TensorProto:
    data = value.astype(value.dtype.newbyteorder("<"), copy=False).tobytes()
    return TensorProto(name=name, data_type=onnx_type(value.dtype), dims=value.shape, raw_data=data)
