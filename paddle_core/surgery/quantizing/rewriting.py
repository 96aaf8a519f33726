"""Writes a choice of layers into a model, in the form that Paddle's own tools call the ONNX format."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from paddle_core.core.desc import OpDesc
from paddle_core.core.op_values import Array
from paddle_core.core.vartype import VarType, element_type
from paddle_core.formats.versions import ops_of
from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node
from paddle_core.ops.quantization.levels import TIES_TO_EVEN
from paddle_core.surgery.parts import Parts, unused_name
from paddle_core.surgery.quantizing.layers import Activation, has_one_value
from paddle_core.surgery.quantizing.ranges import Range
from paddle_core.surgery.quantizing.rounding import RoundedWeight

_ATTRS = {"bit_length": 8, "round_type": TIES_TO_EVEN, "is_test": True, "only_observer": False}


class Rewriter:
    """Edits a copy of a model. Positions are those of the original's ops, which `flow` describes."""

    def __init__(self, original: Parts, flow: Dataflow) -> None:
        self.parts = original._replace(program=original.program.clone(), scope=original.scope.snapshot())
        self._flow, self._desc = flow, self.parts.program.desc
        self._block = self._desc.block(0)
        self._ops = self._block.all_ops()
        self._readers: defaultdict[str, list[OpDesc]] = defaultdict(list)
        for op in ops_of(self._desc):
            for name in set(op.input_arg_names()):
                self._readers[name].append(op)

    def quantize_weight(self, name: str, axis: int, rounded: RoundedWeight) -> None:
        """The weight keeps its name, and holds the levels."""
        restored = self._declare_like(name, "dequantized")
        declared = self._block.var(name)
        declared.set_dtype(VarType.INT8)
        declared.set_is_parameter(False)  # integers cannot be trained
        declared.set_stop_gradient(True)
        self.parts.scope.var(name).get_tensor().set(rounded.levels)
        readers = [op for op in self._readers[name] if self._sees_block_0(op, name)]
        for op in readers:
            op.rename_input(name, restored)
        first = min(filter(self._is_in_block_0, readers), key=OpDesc._position, default=self._ops[0])
        inputs = {"X": name, **self._scale_and_zero_point(name, rounded.scales)}
        self._insert(first, "dequantize_linear", inputs, {"Y": restored}, _ATTRS | {"quant_axis": axis})

    def quantize_activation(self, activation: Activation, chosen: Range, positions: list[int]) -> None:
        """For the layers at these positions."""
        var = self._flow.graph.final[activation.name]
        readers = self._flow.readers(var)
        takers = [node for node in readers if node.index in positions]
        if chosen.divisors is not None:
            source = self._divide(activation, chosen.divisors, self._ops[min(positions)])
            self._round_trip(activation.name, source, chosen.scale, takers)
            return
        if all("conv" in node.type for node in takers):  # the residual stream of a transformer is too delicate
            takers += [node for node in readers if node.type == "elementwise_add" or _only_selects(node)]
        self._round_back_from(var, chosen.scale, takers)

    def _round_back_from(self, var: int, scale: float, takers: list[Node]) -> None:
        """Rounding before a max pool or a concat changes nothing, and lets that op run on integers."""
        flow = self._flow
        name, producer = flow.graph.names[var], flow.producer(var)
        self._round_trip(name, name, scale, takers)
        if producer is None or not _only_selects(producer):
            return
        if flow.is_temporary(var) and len(takers) == len(flow.readers(var)):
            for source in dict.fromkeys(producer.inputs["X"]):
                if flow.sole_reader(source) is producer and has_one_value(flow, source):
                    self._round_back_from(source, scale, [producer])

    def _round_trip(self, name: str, source: str, scale: float, takers: list[Node]) -> None:
        """The takers read `source`, rounded, in place of `name`."""
        levels, restored = self._declare_like(name, "quantized"), self._declare_like(name, "dequantized")
        constants = self._scale_and_zero_point(name, np.array([scale], np.float32))
        first, attrs = self._ops[min(node.index for node in takers)], _ATTRS | {"quant_axis": -1}
        self._insert(first, "quantize_linear", {"X": source, **constants}, {"Y": levels}, attrs)
        self._insert(first, "dequantize_linear", {"X": levels, **constants}, {"Y": restored}, attrs)
        for node in takers:
            self._ops[node.index].rename_input(name, restored)

    def _divide(self, activation: Activation, divisors: Array, before: OpDesc) -> str:
        result = self._declare_like(activation.name, "equalized")
        inputs = {"X": activation.name, "Y": self._constant(f"{activation.name}@gain", 1 / divisors)}
        self._insert(before, "elementwise_mul", inputs, {"Out": result}, {"axis": activation.axis})
        return result

    def _scale_and_zero_point(self, name: str, scales: Array) -> dict[str, str]:
        return {
            "Scale": self._constant(f"{name}@scale", scales),
            "ZeroPoint": self._constant(f"{name}@zero_point", np.zeros(len(scales), np.int32)),
        }

    def _constant(self, wish: str, data: Array) -> str:
        declared = self._block.var(unused_name(self._desc, wish))
        declared.set_shape(data.shape)
        declared.set_dtype(element_type(data.dtype))
        declared.set_persistable(True)
        self.parts.scope.var(declared.name()).get_tensor().set(data)
        return declared.name()

    def _declare_like(self, name: str, suffix: str) -> str:
        original, declared = self._block.var(name), self._block.var(unused_name(self._desc, f"{name}.{suffix}"))
        declared.set_shape(original.shape())
        declared.set_dtype(VarType.FP32)
        declared.set_lod_level(original.lod_level())
        return declared.name()

    def _insert(
        self, before: OpDesc, op_type: str, inputs: Mapping[str, str], outputs: Mapping[str, str], attrs: dict[str, Any]
    ) -> None:
        op = self._block.insert_op(before._position())
        op.set_type(op_type)
        for slot, name in inputs.items():
            op.set_input(slot, [name])
        for slot, name in outputs.items():
            op.set_output(slot, [name])
        for name, value in (attrs | {"op_role": 0}).items():
            op.set_attr(name, value)

    def _is_in_block_0(self, op: OpDesc) -> bool:
        return op.block() == self._block

    def _sees_block_0(self, op: OpDesc, name: str) -> bool:
        """A sub-block may declare a variable of its own by the same name."""
        declared = op.block().find_var_recursive(name)
        return declared is None or declared.persistable()


def _only_selects(node: Node) -> bool:
    """Whether each element of its result is one of its input's."""
    is_max_pool = node.type == "pool2d" and node.attrs.get("pooling_type") == "max"
    return node.definition is not None and (is_max_pool or node.type == "concat")
