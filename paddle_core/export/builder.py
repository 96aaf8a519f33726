"""What a mapping is handed: it adds ONNX nodes, knows their types and shapes, and folds what it can."""

from collections import ChainMap
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.op_values import TensorSpec
from paddle_core.export import schemas
from paddle_core.export.folding import simplified
from paddle_core.export.tensors import DType, Op, Subgraph, Tensor, onnx_type

Ints = Tensor | Sequence[int | Tensor]  # a list of which some or all may be known only at run time

END = np.iinfo(np.int64).max  # of a slice
_MOST_SHARED_BYTES = 1024  # of a constant that is compared with the others


class Builder:
    def __init__(self, opset: int) -> None:
        self.opset = opset
        self.graph = Subgraph()  # the one that nodes are added to
        # Of the Paddle op being mapped: what its shape rule says of each output, and the slots that something reads.
        self.results: Mapping[str, Sequence[TensorSpec | None]] = {}
        self.dtypes: Mapping[str, Sequence[DType | None]] = {}
        self.wanted: frozenset[str] = frozenset()
        self.previous: Mapping[str, Sequence[Tensor]] = {}  # the old values of the outputs that it `updates`
        self._constants: dict[Hashable, Tensor] = {}
        self._known: ChainMap[Hashable, list[Tensor]] = ChainMap()  # the nodes in sight, so that none is made twice

    def op(self, op_type: str, /, *inputs: Any, **named: Any) -> Tensor:
        """Add a node with one output.

        An input is a Tensor, an array, None, or numbers, which take the dtype that the schema ties them to. A keyword
        is an attribute or an input, whichever this opset makes it, as with `axes`. A keyword of None is left out.
        """
        return self.outputs(op_type, 1, *inputs, **named)[0]

    def outputs(self, op_type: str, count: int, /, *inputs: Any, **named: Any) -> list[Tensor]:
        """Add a node with `count` outputs."""
        op = self._bound(op_type, list(inputs), {name: value for name, value in named.items() if value is not None})
        exact = {name: (x.dtype, x.tobytes()) if isinstance(x, np.ndarray) else x for name, x in op.attrs.items()}
        key = (op_type, count, *op.inputs, repr(sorted(exact.items())))
        if key in self._known and not op_type.startswith(("Random", "Bernoulli", "Multinomial")):
            return self._known[key]
        op.outputs = [Tensor(self, *described) for described in schemas.infer(op, count, self.opset)]
        if count == 1 and (simpler := simplified(self, op)) is not None:
            return [simpler]
        self._known[key] = self.append(op)
        return op.outputs

    def append(self, op: Op) -> list[Tensor]:
        """Add a node as it is."""
        for output in op.outputs:
            output.producer = op
        self.graph.ops.append(op)
        return op.outputs

    def copy(self, x: Tensor) -> Tensor:
        """A tensor of its own with the same contents."""
        return self.append(Op("Identity", [x], {}, [x.like()]))[0]

    def constant(self, value: Any, dtype: Any = None) -> Tensor:
        """Without a dtype, an array keeps its own, and Python's numbers become int64 or float32."""
        with np.errstate(over="ignore"):
            array = np.asarray(value, dtype)
            if dtype is None and array.dtype == np.float64 and not isinstance(value, np.ndarray | np.generic):
                array = array.astype(np.float32 if array.size else np.int64)
        tensor = Tensor(self, array.dtype, array.shape)
        tensor.value = array
        if array.nbytes > _MOST_SHARED_BYTES:
            return tensor
        return self._constants.setdefault((array.dtype, array.shape, array.tobytes()), tensor)

    def result(self, slot: str = "Out", index: int = 0) -> TensorSpec:
        """The dtype and shape of one of the Paddle op's outputs."""
        spec = self.results[slot][index]
        if spec is None:
            raise UnsupportedError("the rank of its result is known only at run time")
        return spec

    def result_dtype(self) -> DType:
        """Of the Paddle op's first output. It may be known where the shape is not."""
        slot = next(iter(self.results))
        dtype = self.dtypes[slot][0]
        return self.result(slot).dtype if dtype is None else dtype

    def require_opset(self, opset: int, what: str) -> None:
        if self.opset < opset:
            raise UnsupportedError(f"{what} needs opset {opset}")

    def takes(self, op_type: str, dtype: Any, position: int = 0) -> bool:
        """Whether the standard lets that input have the dtype."""
        return schemas.takes(schemas.schema_of(op_type, self.opset), position, np.dtype(dtype))

    def refine(self, x: Tensor, dims: Sequence[int]) -> Tensor:
        """Record what ONNX's rules could not tell of a shape. It must hold for every input."""
        if x.dims is None:
            x.dims = tuple(dims)
        elif len(x.dims) == len(dims):
            x.dims = tuple(new if old < 0 else old for old, new in zip(x.dims, dims, strict=True))
        return x

    def cast(self, x: Any, dtype: Any) -> Tensor:
        return self.op("Cast", x, to=onnx_type(dtype)) if isinstance(x, Tensor) else self.constant(x, dtype)

    def ints(self, items: Ints) -> Tensor:
        """An int64 vector that joins numbers and the elements of tensors."""
        if isinstance(items, Tensor):
            return self.cast(items if items.dims and items.rank == 1 else self.op("Reshape", items, [-1]), np.int64)
        if not any(isinstance(item, Tensor) for item in items):
            return self.constant(items, np.int64)
        return self.op("Concat", *(self.ints(item if isinstance(item, Tensor) else [item]) for item in items), axis=0)

    def scalar(self, x: Any, dtype: Any = None) -> Tensor:
        """A number, or a tensor with one element, with rank 0."""
        if not isinstance(x, Tensor):
            return self.constant(x, dtype)
        return self.cast(self.op("Reshape", x, self.ints([])), x.dtype if dtype is None else dtype)

    def shape(self, x: Tensor) -> Tensor:
        return self.op("Shape", x)

    def dim(self, x: Tensor, axis: int) -> int | Tensor:
        """A number if it is fixed, else an int64 vector of one element."""
        return x.shape[axis] if x.shape[axis] >= 0 else self.op("Gather", self.shape(x), [axis % x.rank])

    def dims(self, x: Tensor) -> list[int | Tensor]:
        return [self.dim(x, axis) for axis in range(x.rank)]

    def reshape(self, x: Tensor, dims: Ints) -> Tensor:
        """One of the dims may be -1. A 0 is an empty axis, and not a copy of the old dim (but for opset 13)."""
        target = self.ints(dims)
        may_be_empty = target.value is None or not target.value.all()
        return self.op("Reshape", x, target, allowzero=1 if may_be_empty and self.opset >= 14 else None)

    def unsqueeze(self, x: Tensor, *axes: int) -> Tensor:
        return self.op("Unsqueeze", x, axes) if axes else x

    def squeeze(self, x: Tensor, *axes: int) -> Tensor:
        return self.op("Squeeze", x, axes) if axes else x

    def transpose(self, x: Tensor, *order: int) -> Tensor:
        return self.op("Transpose", x, perm=list(order))

    def slice(self, x: Tensor, axis: int, start: int | Tensor, stop: int | Tensor = END, step: int = 1) -> Tensor:
        part = self.op("Slice", x, self.ints([start]), self.ints([stop]), [axis], None if step == 1 else [step])
        if x.dims is None:
            return part
        return self.refine(part, [-1 if other == axis % x.rank else dim for other, dim in enumerate(x.dims)])

    def full(self, dims: Ints, value: Any, dtype: Any) -> Tensor:
        if isinstance(value, Tensor):
            return self.op("Expand", self.scalar(value, dtype), self.ints(dims))
        return self.op("ConstantOfShape", self.ints(dims), value=np.full(1, value, dtype))

    def arange(self, count: int | Tensor, dtype: Any = np.int64) -> Tensor:
        return self.cast(self.op("Range", 0, self.scalar(count, np.int64), 1), dtype)

    @contextmanager
    def subgraph(self, graph: Subgraph | None = None) -> Iterator[Subgraph]:
        """Nodes go into this graph or a new one meanwhile, which may read the tensors of those around it."""
        outer, self.graph, self._known = self.graph, graph or Subgraph(), self._known.new_child()
        try:
            yield self.graph
        finally:
            self.graph, self._known = outer, self._known.parents

    def _bound(self, op_type: str, inputs: list[Any], named: dict[str, Any]) -> Op:
        schema = schemas.schema_of(op_type, self.opset)
        positions = {formal.name: position for position, formal in enumerate(schema.inputs)}
        attrs = {}
        for name, value in named.items():
            if name in schema.attributes:
                attrs[name] = self._attribute(op_type, name, value)
            elif name in positions:
                inputs += [None] * (positions[name] + 1 - len(inputs))
                inputs[positions[name]] = value
            else:
                raise UnsupportedError(f"{op_type} has no {name!r} in opset {self.opset}")
        while inputs and inputs[-1] is None:
            inputs.pop()
        kinds = [schemas.formal_input(schema, position).type_str for position in range(len(inputs))]
        tied = {kind: x.dtype for kind, x in zip(kinds, inputs, strict=True) if isinstance(x, Tensor)}
        tied |= {"tensor(int64)": np.dtype(np.int64), "tensor(float)": np.dtype(np.float32)}
        tensors = [
            x if x is None or isinstance(x, Tensor) else self.constant(x, tied.get(kind))
            for kind, x in zip(kinds, inputs, strict=True)
        ]
        return Op(op_type, tensors, attrs)

    def _attribute(self, op_type: str, name: str, value: Any) -> Any:
        if not isinstance(value, Tensor):
            return value
        if value.value is None:
            raise UnsupportedError(f"{op_type} needs a constant {name!r} in opset {self.opset}")
        return value.value.tolist()
