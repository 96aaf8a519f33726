"""Joins elementwise ops into chains that pass over memory once, with the same results to the bit."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.vartype import VarType
from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node
from paddle_core.ops.math.pointwise import CHAIN_INPUTS, CHAIN_STEPS, CHAIN_TEMPORARIES, FUNCTIONS
from paddle_core.ops.math.unary import CHAINABLE


def fuse_elementwise(flow: Dataflow) -> None:
    waiting = {node: position for position, node in enumerate(flow.nodes(*CHAINABLE)) if _is_link(flow, node)}
    while waiting:
        last, _ = waiting.popitem()
        chain = _grow(flow, last, waiting)
        while len(chain) > 1:
            fused = _compile(flow, chain)
            if fused is not None and flow.fuse(chain, fused):
                break
            del chain[0]
        for node in chain[:-1]:
            del waiting[node]


def _operands(node: Node) -> list[int]:
    return [var for variables in node.inputs.values() for var in variables]


def _is_link(flow: Dataflow, node: Node) -> bool:
    definition, function = CHAINABLE[node.type]
    if node.definition is not definition or node.problem is not None or node.attr_inputs:
        return False
    if function == "clip" and _parameters(node)[0] > _parameters(node)[1]:
        return False  # the op alone reports this
    desc = flow.graph.descs[_operands(node)[0]]
    with suppress(PaddleCoreError):
        return desc is None or (desc.type() == VarType.DENSE_TENSOR and desc.dtype() in (VarType.FP32, VarType.FP64))
    return True


def _parameters(node: Node) -> list[float]:
    values = [] if "axis" in node.attrs else list(map(float, node.attrs.values()))
    return values + [0.0] * (3 - len(values))


def _grow(flow: Dataflow, last: Node, waiting: dict[Node, int]) -> list[Node]:
    """`last`, after the nodes that only it depends on, in the order that they run."""
    chain, candidates = [last], set(_operands(last))
    shape = flow.declared_shape(last.output("Out"))
    while len(chain) < CHAIN_STEPS:
        producers = [node for node in map(flow.producer, candidates) if node is not None and node in waiting]
        if not producers:
            break
        node = max(producers, key=waiting.__getitem__)
        result = node.output("Out")
        candidates.remove(result)
        own_shape = flow.declared_shape(result)
        # A smaller result would be computed again for every element that it is broadcast to.
        same_size = not shape or not own_shape or own_shape == shape
        if same_size and flow.is_temporary(result) and all(reader in chain for reader in flow.readers(result)):
            chain.append(node)
            candidates.update(_operands(node))
    return chain[::-1]


def _inputs(node: Node, makers: dict[int, Node]) -> Iterator[int]:
    """Left to right through the expression, so that the first with a LoD is the one that would pass it on."""
    for var in _operands(node):
        if var in makers:
            yield from _inputs(makers.pop(var), makers)
        yield var


def _compile(flow: Dataflow, chain: list[Node]) -> Node | None:
    """The fused node, or None if the chain needs too many registers."""
    makers = {node.output("Out"): node for node in chain[:-1]}
    inputs = [var for var in dict.fromkeys(_inputs(chain[-1], dict(makers))) if var not in makers]
    if len(inputs) > CHAIN_INPUTS:
        return None
    registers = {var: register for register, var in enumerate(inputs)}
    free = list(range(CHAIN_INPUTS, CHAIN_INPUTS + CHAIN_TEMPORARIES))
    last_reader = {var: node for node in chain for var in _operands(node)}
    attrs: dict[str, Any] = {"steps": [], "parameters": []}
    for node in chain:
        operands = [registers[var] for var in _operands(node)]
        free += [registers[var] for var in set(_operands(node)) if var in makers and last_reader[var] is node]
        if not free:
            return None
        result = registers[node.output("Out")] = free.pop()
        function = FUNCTIONS[CHAINABLE[node.type][1]]
        attrs["steps"] += [function, node.attrs.get("axis", -1), result, operands[0], operands[-1], operands[-1]]
        attrs["parameters"] += _parameters(node)
    attrs["disposable"] = sum(
        1 << index
        for index, var in enumerate(inputs)
        if flow.is_temporary(var) and all(reader in chain for reader in flow.readers(var))
    )
    return flow.graph.new_node("fused_elementwise", chain[-1], {"X": inputs}, chain[-1].outputs, attrs)
