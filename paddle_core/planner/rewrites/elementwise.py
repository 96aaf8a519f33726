"""Joins elementwise ops into chains, or to a layer norm, to pass over memory once with the same results to the bit."""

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


def fuse_norms(flow: Dataflow) -> None:
    """Gives a layer norm the sum before it, where no product has taken that sum into its epilogue."""
    for norm in flow.nodes("layer_norm"):
        total = norm.inputs["X"][0]
        add = flow.producer(total)
        if add is None or add.type != "elementwise_add" or add.attrs["axis"] != -1 or norm.attr_inputs:
            continue
        x, y = add.inputs["X"][0], add.inputs["Y"][0]
        if not _may_repeat(flow.declared_shape(y), flow.declared_shape(x)):
            x, y = y, x
        if _may_repeat(flow.declared_shape(y), flow.declared_shape(x)):
            inputs = {**norm.inputs, "X": [x], "Addend": [y]}
            outputs = norm.outputs if flow.sole_reader(total) is norm else {**norm.outputs, "Sum": [total]}
            flow.fuse([add, norm], flow.graph.new_node("fused.add_layer_norm", norm, inputs, outputs, norm.attrs))


def _may_repeat(part: tuple[int, ...] | None, whole: tuple[int, ...] | None) -> bool:
    """Whether `whole` seems to be `part`, or copies of it one after another, as for positions added to a batch."""
    if part is None or whole is None:
        return True
    rank = len(part)
    while part[:1] == (1,):
        part = part[1:]
    pairs = zip(reversed(part), reversed(whole), strict=False)
    return bool(part) and rank <= len(whole) and all(a == b or (min(a, b) < 0 and max(a, b) != 1) for a, b in pairs)
