"""Turns a built graph into ONNX's messages: drops what is dead, and gives everything a name."""

from collections import Counter
from collections.abc import Iterator, Sequence

from onnx import GraphProto, ModelProto, NodeProto, ValueInfoProto, helper

from paddle_core.export.schemas import attribute_proto, schema_of
from paddle_core.export.tensors import Op, Subgraph, Tensor, tensor_proto


def assemble(graph: Subgraph, inputs: Sequence[str], outputs: Sequence[str], opset: int) -> ModelProto:
    assembly = _Assembly(opset, dict(zip(graph.inputs, inputs, strict=True)), outputs)
    _drop_dead(graph, set())
    main = assembly.graph(graph, "main", outputs)
    main.initializer.extend(tensor_proto(x.value, name) for x, name in assembly.names.items() if x.value is not None)
    imports = [helper.make_opsetid("", opset)]
    version = helper.find_min_ir_version_for(imports)
    return helper.make_model(main, opset_imports=imports, ir_version=version, producer_name="paddle_core")


def _subgraphs(op: Op) -> Iterator[Subgraph]:
    return (value for value in op.attrs.values() if isinstance(value, Subgraph))


def _drop_dead(graph: Subgraph, live: set[Tensor | None]) -> None:
    live.update(graph.outputs)
    kept = []
    for op in reversed(graph.ops):
        if not live.isdisjoint(op.outputs):
            kept.append(op)
            live.update(op.inputs)
            for inner in _subgraphs(op):
                _drop_dead(inner, live)
    graph.ops = kept[::-1]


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
            name = output_names[position] if output_names else self._unique(x.name or "result")
            if name not in by_name:
                if x not in own or x in self.names:
                    ops.append(Op("Identity", [x], {}, [Tensor(x.builder, x.dtype, x.dims, x.is_sequence)]))
                    x = ops[-1].outputs[0]
                self.names[x], by_name[name] = name, x
            outputs.append(by_name[name])
        nodes = [self._node(op) for op in ops]
        return helper.make_graph(nodes, title, list(map(self._info, graph.inputs)), list(map(self._info, outputs)))

    def _node(self, op: Op) -> NodeProto:
        node = NodeProto(op_type=op.type, name=self._unique(f"{op.type}."))
        node.input.extend("" if x is None else self._name(x) for x in op.inputs)
        for name, value in op.attrs.items():
            if isinstance(value, Subgraph):
                value = self.graph(value, f"{node.name}.{name}")
            node.attribute.append(attribute_proto(schema_of(op.type, self._opset), name, value))
        node.output.extend(map(self._name, op.outputs))
        return node

    def _info(self, x: Tensor) -> ValueInfoProto:
        return helper.make_value_info(self._name(x), x.type_proto())

    def _name(self, x: Tensor) -> str:
        if x not in self.names:
            self.names[x] = self._unique(x.name or ("t." if x.value is None else "c."))
        return self.names[x]

    def _unique(self, wish: str) -> str:
        name = wish
        while name in self._taken or name.endswith("."):
            name = f"{wish.removesuffix('.')}.{self._counts[wish]}"
            self._counts[wish] += 1
        self._taken.add(name)
        return name
