"""Turns a built graph into ONNX's messages, and gives everything in it a name."""

from collections import Counter
from collections.abc import Callable, Sequence

from onnx import GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto, helper

from paddle_core.core.op_values import Array
from paddle_core.export.schemas import attribute_proto, schema_of
from paddle_core.export.tensors import Op, Subgraph, Tensor, tensor_proto

Store = Callable[[Array, str], TensorProto]


def assemble(
    graph: Subgraph, inputs: Sequence[str], outputs: Sequence[str], opset: int, store: Store = tensor_proto
) -> ModelProto:
    """`store` makes the message for a constant, given its name."""
    imports = [helper.make_opsetid("", opset)]
    version = helper.find_min_ir_version_for(imports)
    model = ModelProto(ir_version=version, opset_import=imports, producer_name="paddle_core")
    assembly = _Assembly(opset, dict(zip(graph.inputs, inputs, strict=True)), outputs)
    model.graph.CopyFrom(assembly.graph(graph, "main", outputs))
    model.graph.initializer.extend(store(x.value, name) for x, name in assembly.names.items() if x.value is not None)
    return model


class _Assembly:
    def __init__(self, opset: int, inputs: dict[Tensor, str], outputs: Sequence[str]) -> None:
        self.names = inputs
        self._opset = opset
        self._taken = {*inputs.values(), *outputs}
        self._counts: Counter[str] = Counter()

    def graph(self, graph: Subgraph, title: str, output_names: Sequence[str] | None = None) -> GraphProto:
        """An output must be made by a node of this very graph, and only once."""
        own = {x for op in graph.ops for x in op.outputs}
        ops, outputs = list(graph.ops), []
        by_name = {self._name(x): x for x in graph.inputs}
        for position, x in enumerate(graph.outputs):
            name = output_names[position] if output_names else self._unique(x.name or "result.")
            if name not in by_name:
                if x not in own or x in self.names:
                    ops.append(Op("Identity", [x], {}, [x.like()]))
                    x = ops[-1].outputs[0]
                self.names[x], by_name[name] = name, x
            outputs.append(by_name[name])
        nodes = [self._node(op) for op in ops]
        starts, ends = ([self._info(x, output_names is not None) for x in side] for side in (graph.inputs, outputs))
        # ONNX's rules cannot tell the shapes of a loop's results.
        told = [self._info(x, False) for op in ops if op.type == "Loop" for x in op.outputs if x not in outputs]
        return helper.make_graph(nodes, title, starts, ends, value_info=told)

    def _node(self, op: Op) -> NodeProto:
        node = NodeProto(op_type=op.type, name=self._unique(f"{op.type}."))
        node.input.extend("" if x is None else self._name(x) for x in op.inputs)
        for name, value in op.attrs.items():
            if isinstance(value, Subgraph):
                value = self.graph(value, f"{node.name}.{name}")
            node.attribute.append(attribute_proto(schema_of(op.type, self._opset), name, value))
        node.output.extend(map(self._name, op.outputs))
        return node

    def _info(self, x: Tensor, names_dims: bool) -> ValueInfoProto:
        name = self._name(x)
        return helper.make_value_info(name, x.type_proto(name if names_dims and not x.is_sequence else ""))

    def _name(self, x: Tensor) -> str:
        if x not in self.names:
            self.names[x] = self._unique(x.name or ("t." if x.value is None else "c."))
        return self.names[x]

    def _unique(self, wish: str) -> str:
        """A wish that ends in a dot always gets a number."""
        name = wish
        while name in self._taken or name.endswith("."):
            name = f"{wish.removesuffix('.')}.{self._counts[wish]}"
            self._counts[wish] += 1
        self._taken.add(name)
        return name
