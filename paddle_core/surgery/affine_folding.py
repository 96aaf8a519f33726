"""Folds the batch norm, scales and biases after a convolution into its filter and one bias."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from paddle_core.core.op_values import Array
from paddle_core.core.scope import Scope
from paddle_core.framework.block import Block
from paddle_core.framework.operator import Operator
from paddle_core.framework.program import Program
from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Graph, Node
from paddle_core.ops.linear.conv_attrs import conv_attrs
from paddle_core.ops.linear.stages import StageKind
from paddle_core.planner.rewrites.epilogues import follow
from paddle_core.planner.rewrites.stages import Epilogue, Link, Stage
from paddle_core.surgery.constant_folding import is_quantiser
from paddle_core.surgery.parts import unused_name

_CONVOLUTIONS = ("conv2d", "depthwise_conv2d", "conv2d_transpose", "depthwise_conv2d_transpose")
_RANK = 4


class _Affine(NamedTuple):
    """y = x * scale + shift, with one of each for every channel."""

    scale: Array
    shift: Array

    def then(self, scale: Array | float, shift: Array | float) -> "_Affine":
        return _Affine(self.scale * scale, self.shift * scale + shift)


class _Convolution:
    def __init__(self, graph: Graph, node: Node, scope: Scope) -> None:
        self.graph, self.node, self.scope = graph, node, scope
        self.filter = self.weight(node.inputs["Filter"][0])
        self.groups = node.attrs["groups"]
        self.is_transposed = node.type.endswith("_transpose")
        self.axis = _RANK - 1 if node.attrs["data_format"] == "NHWC" else 1

    def weight(self, var: int) -> Array:
        return self.scope[self.graph.names[var]].get_tensor().numpy()

    def is_well_formed(self) -> bool:
        shape, is_float = self.filter.shape, self.filter.dtype in (np.float32, np.float64)
        return is_float and len(shape) == _RANK and 0 not in shape and self.groups > 0 and shape[0] % self.groups == 0

    @property
    def channels(self) -> int:
        return int(self.filter.shape[1] * self.groups if self.is_transposed else self.filter.shape[0])

    def scaled_filter(self, scale: Array) -> Array:
        if self.is_transposed:  # [in, out / groups, height, width]
            scale = np.repeat(scale.reshape(self.groups, -1), len(self.filter) // self.groups, axis=0)
        return np.asarray(self.filter * scale.reshape(len(self.filter), -1, 1, 1), self.filter.dtype)

    def apply(self, affine: _Affine, link: Link) -> _Affine | None:
        """`affine` followed by the link, or None unless that is affine in each channel too."""
        operands = iter(map(self.weight, link.operands))
        for stage in link.stages:
            change = self._change(stage, operands)
            if change is None:
                return None
            affine = affine.then(*change)
        return affine if np.isfinite(affine).all() else None

    def _change(self, stage: Stage, operands: Iterator[Array]) -> tuple[Array | float, Array | float] | None:
        if stage.kind == StageKind.SCALE:
            return stage.alpha, stage.beta
        if stage.kind == StageKind.BATCH_NORM:
            statistics = [next(operands).astype(np.float64) for _ in range(4)]
            if any(item.shape != (self.channels,) for item in statistics) or stage.axis % _RANK != self.axis:
                return None
            gain, bias, mean, variance = statistics
            scale = gain / np.sqrt(variance + stage.alpha)
            return scale, bias - mean * scale
        if stage.kind not in (StageKind.ADD, StageKind.SUBTRACT, StageKind.MULTIPLY, StageKind.DIVIDE):
            return None
        operand = self._per_channel(next(operands), stage.axis)
        if operand is None:
            return None
        if stage.kind in (StageKind.ADD, StageKind.SUBTRACT):
            return 1, operand if stage.kind == StageKind.ADD else -operand
        return operand if stage.kind == StageKind.MULTIPLY else 1 / operand, 0

    def _per_channel(self, operand: Array, axis: int) -> Array | None:
        start = _RANK - operand.ndim if axis == -1 else axis
        fits = all(dim == 1 or (start + k, dim) == (self.axis, self.channels) for k, dim in enumerate(operand.shape))
        if start < 0 or start + operand.ndim > _RANK or not fits or operand.dtype != self.filter.dtype:
            return None
        return operand.astype(np.float64).ravel()


def fold_into_convolutions(graph: Graph, program: Program, scope: Scope) -> None:
    """Edits block 0 and the scope. Variables that fall out of use are left for pruning to remove."""
    flow = Dataflow(graph, graph.body)
    root = program.global_block()
    ops = list(root.ops)
    readers, is_quantised = graph.reader_counts(), any(map(is_quantiser, graph.ops))
    for node in flow.nodes(*_CONVOLUTIONS):
        if not _is_linear(node) or not flow.is_weight(node.input("Filter")):
            continue
        shares_filter = readers[node.inputs["Filter"][0]] > 1
        if shares_filter and is_quantised:
            continue  # its filter would be stored twice, in a file that was made to be small
        convolution = _Convolution(graph, node, scope)
        if not convolution.is_well_formed():
            continue
        epilogue, affine = _affine_epilogue(flow, convolution)
        replaced = epilogue.nodes
        saves_work = len(replaced) > 1 or any(other.type in ("batch_norm", "affine_channel") for other in replaced)
        if saves_work and flow.can_fuse([node, *replaced], [epilogue.result]):
            chain = [ops[other.index] for other in (node, *replaced)]
            _rewrite(root, convolution, chain, affine, graph.names[epilogue.result], shares_filter)


def _is_linear(node: Node) -> bool:
    """Whether it is a convolution and no more: nothing but its geometry differs from the defaults."""
    if node.definition is None or node.attr_inputs:
        return False
    filled = {slot for slot, variables in node.inputs.items() if variables}
    free = [*conv_attrs(2, transposed=True), "fuse_alpha"]  # which means nothing without an activation
    defaults = node.definition.resolve_attrs({name: node.attrs[name] for name in free if name in node.attrs})
    return filled == {"Input", "Filter"} and node.attrs == defaults


def _affine_epilogue(flow: Dataflow, convolution: _Convolution) -> tuple[Epilogue, _Affine]:
    whole = follow(flow, convolution.node.output("Output"), 1 if convolution.axis == 1 else -1)
    affine = _Affine(np.ones(convolution.channels), np.zeros(convolution.channels))
    for count, link in enumerate(whole.links):
        with np.errstate(all="ignore"):
            longer = convolution.apply(affine, link)
        if longer is None:
            return Epilogue(whole.source, whole.links[:count]), affine
        affine = longer
    return whole, affine


def _rewrite(
    root: Block, convolution: _Convolution, chain: Sequence[Operator], affine: _Affine, result: str, shares_filter: bool
) -> None:
    def declare(name: str, data: Array) -> str:
        name = unused_name(root.program.desc, name)
        root.create_var(name, data.shape, data.dtype, persistable=True)
        convolution.scope.var(name).get_tensor().set(data)
        return name

    conv, scaled = chain[0].desc, convolution.scaled_filter(affine.scale)
    if shares_filter:
        conv.set_input("Filter", [declare(result + ".filter", scaled)])
    else:
        convolution.scope[conv.input("Filter")[0]].get_tensor().set(scaled)
    unbiased = root.create_var(unused_name(root.program.desc, result + ".unbiased"))
    unbiased.desc.copy_from(root.var(conv.output("Output")[0]).desc)
    conv.set_output("Output", [unbiased.name])
    bias = declare(result + ".bias", affine.shift.astype(scaled.dtype))

    position = chain[-1].idx
    for op in chain[1:]:
        root.remove_op(op.idx)
    add = root.desc.insert_op(position - (len(chain) - 2))
    add.set_type("elementwise_add")
    add.set_input("X", [unbiased.name])
    add.set_input("Y", [bias])
    add.set_output("Out", [result])
    add.set_attr("axis", convolution.axis)
    add.set_attr("op_role", 0)
