"""Fuses a product with weights and its epilogue; and any other with the transposes and factors around it."""

import math
from typing import Any

from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node
from paddle_core.planner.rewrites.epilogues import follow
from paddle_core.planner.rewrites.stages import slots_of

_OPTIONS = {
    "matmul_v2": ("trans_x", "trans_y"),
    "matmul": ("transpose_X", "transpose_Y"),
    "mul": ("x_num_col_dims", "y_num_col_dims"),
}


def fuse_products(flow: Dataflow) -> None:
    for node in flow.nodes(*_OPTIONS):
        if node.attr_inputs or node.attrs.get("head_number", 1) != 1:
            continue
        x_option, y_option = (int(node.attrs[name]) for name in _OPTIONS[node.type])
        attrs = {"x_option": x_option, "y_option": y_option, "alpha": node.attrs.get("alpha", 1.0)}
        if node.type == "mul":
            _fuse_epilogue(flow, node, "fused.mul", attrs)
        elif not flow.is_weight(node.input("Y")):
            _fuse_surroundings(flow, node, attrs)
        elif not x_option and len(flow.declared_shape(node.input("Y")) or ()) == 2:
            _fuse_epilogue(flow, node, "fused.matmul", attrs)


def _fuse_epilogue(flow: Dataflow, node: Node, type: str, attrs: dict[str, Any]) -> None:
    if not flow.is_weight(node.input("Y")):
        return
    for epilogue in follow(flow, node.output("Out"), -1).prefixes():
        inputs, outputs = {**node.inputs, **slots_of(epilogue)}, {"Out": [epilogue.result]}
        fused = flow.graph.new_node(type, node, inputs, outputs, {**attrs, "stages": epilogue.encode()})
        if flow.fuse([node, *epilogue.nodes], fused):
            return


class _Absorbed:
    """The transposes and factors on one side of a product. `order` is empty if no axis moves."""

    def __init__(self, var: int) -> None:
        self.var = var
        self.nodes: list[Node] = []
        self.order: list[int] = []
        self.factor = 1.0

    def absorb(self, node: Node | None, is_input: bool) -> bool:
        if node is None or node.attr_inputs:
            return False
        if node.type == "scale" and node.attrs["bias"] == 0 and math.isfinite(node.attrs["scale"]):
            self.factor *= node.attrs["scale"]
        elif node.type not in ("transpose", "transpose2") or not self._permute(node.attrs["axis"], is_input):
            return False
        self.nodes.append(node)
        self.var = node.inputs["X"][0] if is_input else node.output("Out")
        return True

    def _permute(self, axes: list[int], is_input: bool) -> bool:
        order = self.order or sorted(axes)
        if sorted(axes) != list(range(len(order))) or len(axes) < 2:
            return False
        order = [axes[axis] for axis in order] if is_input else [order[axis] for axis in axes]
        # The kernels want neighbours in memory within each matrix, and along the result's rows.
        if len(order) - 1 not in order[-2 if is_input else -1 :]:
            return False
        self.order = order
        return True


def _fuse_surroundings(flow: Dataflow, node: Node, attrs: dict[str, Any]) -> None:
    x, y, out = _Absorbed(node.inputs["X"][0]), _Absorbed(node.inputs["Y"][0]), _Absorbed(node.output("Out"))
    for side in (x, y):
        while flow.sole_reader(side.var) and side.absorb(flow.producer(side.var), is_input=True):
            pass
    while out.absorb(flow.sole_reader(out.var), is_input=False):
        pass
    absorbed = x.nodes + y.nodes + out.nodes
    if absorbed:
        alpha = attrs["alpha"] * x.factor * y.factor * out.factor
        attrs = {**attrs, "alpha": alpha, "x_order": x.order, "y_order": y.order, "out_order": out.order}
        inputs = {"X": [x.var], "Y": [y.var]}
        flow.fuse(
            [node, *absorbed], flow.graph.new_node("fused.permuted_matmul", node, inputs, {"Out": [out.var]}, attrs)
        )
