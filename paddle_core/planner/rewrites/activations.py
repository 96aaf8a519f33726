"""Finds GELU and swish where they are spelt out in arithmetic, so that each is one op, which a product can then absorb.

There are many spellings, so the ops are multiplied out into polynomials in an input x and a gate g, such as erf(0.7x).
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from paddle_core.core.vartype import VarType
from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node

Polynomial = dict[tuple[int, int], float]  # coefficients, by the powers of x and g

_X: Polynomial = {(1, 0): 1}
_GATE: Polynomial = {(0, 1): 1}
_GELU: Polynomial = {(1, 0): 0.5, (1, 1): 0.5}
_ERF_ARGUMENT: Polynomial = {(1, 0): math.sqrt(0.5)}
_TANH_ARGUMENT: Polynomial = {(1, 0): math.sqrt(2 / math.pi), (3, 0): 0.044715 * math.sqrt(2 / math.pi)}

_TOLERANCE = 4e-6  # programs write the constants with as few as six digits
_ARITHMETIC = ("scale", "pow", "square", "elementwise_add", "elementwise_mul", "elementwise_div", "elementwise_pow")
_MOST_NODES = 12


def fuse_activations(flow: Dataflow) -> None:
    gates = list(flow.nodes("erf", "tanh", "sigmoid"))
    numbers = _numbers(flow) if gates else {}
    for gate in gates:
        for x in _possible_inputs(flow, numbers, gate):
            if _fuse(flow, numbers, gate, x):
                break


def _numbers(flow: Dataflow) -> dict[int, float]:
    """The variables that hold one float32 whatever the weights are."""
    return {
        node.output("Out"): node.attrs["value"]
        for node in flow.graph.prologue.nodes
        if node.type == "fill_constant" and not node.attr_inputs
        if node.attrs["shape"] in ([], [1]) and node.attrs["dtype"] == VarType.FP32
    }


def _possible_inputs(flow: Dataflow, numbers: dict[int, float], gate: Node) -> Iterator[int]:
    """The nearest first. None in float64, where the tolerance would show."""
    var = gate.inputs["X"][0]
    for _ in range(_MOST_NODES):
        desc = flow.graph.descs[var]
        if desc is not None and flow.graph.is_dense(var) and desc.dtype() != VarType.FP64 and desc.shape():
            yield var
        node = flow.producer(var)
        operands = [each for each in node.own_reads() if each not in numbers] if node else []
        if node is None or node.type not in _ARITHMETIC or not operands:
            return
        var = operands[0]


def _fuse(flow: Dataflow, numbers: dict[int, float], gate: Node, x: int) -> bool:
    known = {x: _X}
    makers: dict[int, Node] = {}
    waiting = [x]
    while waiting and len(makers) < 2 * _MOST_NODES:
        for node in list(flow.readers(waiting.pop(0))):
            if node.attr_inputs or (node is not gate and node.type not in _ARITHMETIC) or node.output("Out") in known:
                continue
            operands = [{(0, 0): numbers[var]} if var in numbers else known.get(var) for var in node.own_reads()]
            value = None if None in operands else _GATE if node is gate else _evaluate(node, *filter(None, operands))
            if not value:
                continue
            result = node.output("Out")
            known[result], makers[result] = value, node
            waiting.append(result)
            if found := _activation(gate.type, known.get(gate.inputs["X"][0], {}), value):
                fused = flow.graph.new_node(found[0], gate, {"X": [x]}, {"Out": [result]}, found[1])
                return flow.fuse(list(_ancestors(result, makers)), fused)
    return False


def _ancestors(var: int, makers: dict[int, Node]) -> Iterator[Node]:
    if node := makers.pop(var, None):
        yield node
        for operand in node.own_reads():
            yield from _ancestors(operand, makers)


def _activation(gate: str, argument: Polynomial, result: Polynomial) -> tuple[str, dict[str, Any]] | None:
    if gate == "sigmoid":
        is_swish = result == {(1, 1): 1} and list(argument) == [(1, 0)] and 0 < argument[1, 0] < math.inf
        return ("swish", {"beta": argument[1, 0]}) if is_swish else None
    if _is_close(result, _GELU) and _is_close(argument, _TANH_ARGUMENT if gate == "tanh" else _ERF_ARGUMENT):
        return "gelu", {"approximate": gate == "tanh"}
    return None


def _is_close(actual: Polynomial, expected: Polynomial) -> bool:
    return actual.keys() == expected.keys() and all(
        math.isclose(actual[powers], expected[powers], rel_tol=_TOLERANCE) for powers in expected
    )


def _evaluate(node: Node, first: Polynomial, second: Polynomial | None = None) -> Polynomial | None:
    attrs = node.attrs
    if node.type == "scale":
        bias = attrs["bias"] * (1 if attrs["bias_after_scale"] else attrs["scale"])
        return _sum(_product(first, {(0, 0): attrs["scale"]}), {(0, 0): bias} if bias else {})
    if second is None:
        return _power(first, attrs.get("factor", 2))
    if attrs["axis"] != -1:
        return None
    number = second[0, 0] if list(second) == [(0, 0)] else None
    match node.type:
        case "elementwise_add":
            return _sum(first, second)
        case "elementwise_mul":
            return _product(first, second)
        case "elementwise_div" if number:
            return _product(first, {(0, 0): 1 / number})
        case "elementwise_pow" if number:
            return _power(first, number)
    return None


def _sum(first: Polynomial, second: Polynomial) -> Polynomial:
    return {powers: first.get(powers, 0) + second.get(powers, 0) for powers in first.keys() | second.keys()}


def _product(first: Polynomial, second: Polynomial) -> Polynomial:
    """Empty if its degree is higher than any activation's."""
    terms: Polynomial = defaultdict(float)
    for (x, gate), coefficient in first.items():
        for (other_x, other_gate), other in second.items():
            terms[x + other_x, gate + other_gate] += coefficient * other
    return dict(terms) if all(x <= 3 and gate <= 1 for x, gate in terms) else {}


def _power(base: Polynomial, exponent: float) -> Polynomial | None:
    square = _product(base, base)
    return square if exponent == 2 else _product(square, base) if exponent == 3 else None
