"""Reads what is done to the scores between their product and their softmax.

A mask is often made from the scores' own shape: a causal one from `full_like(scores)`, and every operand of `where` by
adding zeros of the others' shapes. Such ops must join the fusion, or the scores would have to exist.
"""

from paddle_core.core.vartype import VarType
from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node
from paddle_core.ops.linear.attention import CODES
from paddle_core.planner.rewrites.attention.moves import Move, is_declared

_DEEPEST = 8
_FARTHEST_DIAGONAL = 1 << 40


class Operand:
    """A variable, or else one number, as broadcast against the scores."""

    def __init__(self, var: int | None = None, number: float = 0) -> None:
        self.var, self.number = var, number
        self.diagonal: int | None = None  # below which the number is 0
        self.from_the_end = False  # that diagonal is counted from the last query and key
        self.is_full = False  # it has the scores' shape, and takes it from them
        self.nodes: list[Node] = []  # that make it
        self.shapes: list[int] = []  # the variables whose shapes also went into it

    def is_zero(self) -> bool:
        return self.var is None and self.number == 0

    def made_by(self, node: Node, like: "Operand | None" = None) -> "Operand":
        self.nodes.append(node)
        if like is not None:
            self.is_full |= like.is_full
            self.nodes += like.nodes
            self.shapes += like.shapes if like.var is None else [*like.shapes, like.var]
        return self


class Steps:
    """The moves that do what some nodes do to the scores."""

    def __init__(self, flow: Dataflow, scores: int) -> None:
        self._flow = flow
        self._scores = {scores}  # and their later values, while those have the same shape
        self.moves: list[Move] = []
        self.nodes: list[Node] = []

    def reshape(self, node: Node, move: Move) -> None:
        self._scores = {node.output("Out")}
        self.moves.append(move)
        self.nodes.append(node)

    def scale(self, node: Node, factor: float) -> None:
        if factor != 1:
            self._step("mul", Operand(number=factor))
        self._passed(node)

    def apply(self, node: Node, slot: str) -> bool:
        """Adds a node that takes the scores in `slot`, if it can be a step."""
        attrs, operation = node.attrs, node.type.removeprefix("elementwise_")
        others = [self._operand(variables[0]) for name, variables in node.inputs.items() if name != slot]
        if any(operand.diagonal is not None for operand in others) and operation not in ("add", "sub"):
            return False
        match node.type, others:
            case "tril_triu", [] if attrs["lower"] and abs(attrs["diagonal"]) < _FARTHEST_DIAGONAL:
                self._step("replace", Operand(), "from diagonal", diagonal=attrs["diagonal"] + 1)
            case "where", [_, other]:
                region = "where false" if slot == "X" else "where true"
                self._step("replace", other, region, condition=node.input("Condition"))
            case "masked_fill", [_, value]:
                self._step("replace", value, "where true", condition=node.input("mask"))
            case _, [other] if other.diagonal is not None:
                self._step(operation, other, "from diagonal", diagonal=other.diagonal, from_the_end=other.from_the_end)
            case "elementwise_add", [other] if other.is_zero() and attrs["axis"] == -1:
                self._use(other)
            case _, [other] if attrs["axis"] == -1 or not other.nodes:
                self._step(operation, other, axis=attrs["axis"])
            case _:
                return False
        self._passed(node)
        return True

    def _passed(self, node: Node) -> None:
        self.nodes.append(node)
        self._scores.add(node.writes()[0])

    def _use(self, operand: Operand) -> list[int]:
        self.nodes += operand.nodes
        self.moves += [Move("fits", operands=[var]) for var in dict.fromkeys(operand.shapes)]
        return [] if operand.var is None else [operand.var]

    def _step(
        self,
        operation: str,
        operand: Operand,
        region: str = "everywhere",
        *,
        condition: int | None = None,
        diagonal: int = 0,
        from_the_end: bool = False,
        axis: int = -1,
    ) -> None:
        operands = self._use(operand)
        if condition is not None:
            operands += self._use(self._condition(condition))
        numbers = [CODES[operation], CODES[region], axis, diagonal, from_the_end]
        self.moves.append(Move("step", numbers, operands, operand.number))

    def _producer(self, var: int) -> Node | None:
        flow = self._flow
        if flow.is_weight(var):
            return next((node for node in flow.graph.prologue.nodes if var in node.writes()), None)
        return flow.producer(var) if flow.is_temporary(var) else None

    def _operand(self, var: int, depth: int = 0) -> Operand:
        """What does not depend on the scores is left to be computed as it was."""
        operand = self._analysed(var, depth)
        return operand if operand.is_full else Operand(var)

    def _shape_of(self, var: int, depth: int) -> Operand:
        if var not in self._scores:
            return self._operand(var, depth)
        like = Operand()
        like.is_full = True
        return like

    def _analysed(self, var: int, depth: int) -> Operand:
        node = self._producer(var) if depth < _DEEPEST and var not in self._scores else None
        found = None if node is None else self._made_by(node, depth + 1)
        return found or Operand(var)

    def _made_by(self, node: Node, depth: int) -> Operand | None:
        attrs = node.attrs
        if node.type == "fill_constant":
            return self._filled(node, depth)
        if node.attr_inputs or (x := node.input("X")) is None:
            return None
        match node.type:
            case "fill_any_like" | "fill_zeros_like" if _is_float32(node):
                return Operand(number=attrs.get("value", 0)).made_by(node, self._shape_of(x, depth))
            case "cast" | "assign" if (operand := self._analysed(x, depth)).is_zero():
                return operand.made_by(node)
            case "scale" if (operand := self._analysed(x, depth)).var is None and attrs["bias"] == 0:
                operand.number *= attrs["scale"]
                return operand.made_by(node) if operand.diagonal is None or attrs["scale"] * 0 == 0 else None
            case "tril_triu" if not attrs["lower"]:
                return self._triangle(node, attrs["diagonal"], depth)
            case "flip" if sorted(attrs["axis"]) == [-2, -1]:
                lower = self._producer(x)
                if lower is None or lower.type != "tril_triu" or not lower.attrs["lower"]:
                    return None
                if upper := self._triangle(lower, -lower.attrs["diagonal"], depth):
                    upper.from_the_end = True
                    return upper.made_by(node)
            case "elementwise_add" if attrs["axis"] == -1:
                for kept, added in ((x, node.inputs["Y"][0]), (node.inputs["Y"][0], x)):
                    if (zeros := self._analysed(added, depth)).is_zero():
                        operand = self._analysed(kept, depth)
                        operand = operand if operand.is_full or operand.is_zero() else Operand(kept)
                        return operand.made_by(node, zeros)
        return None

    def _triangle(self, node: Node, diagonal: int, depth: int) -> Operand | None:
        operand = self._analysed(node.inputs["X"][0], depth)
        if not operand.is_full or operand.var is not None or operand.diagonal is not None or node.attr_inputs:
            return None
        operand.diagonal = max(-_FARTHEST_DIAGONAL, min(diagonal, _FARTHEST_DIAGONAL))
        return operand.made_by(node)

    def _filled(self, node: Node, depth: int) -> Operand | None:
        """Paddle 3 writes `full_like` as a fill of the result of `shape`."""
        if list(node.attr_inputs) != ["shape"] or len(node.attr_inputs["shape"]) != 1 or not _is_float32(node):
            return None
        operand = Operand(number=node.attrs["value"]).made_by(node)
        maker = self._producer(node.attr_inputs["shape"][0])
        if maker is not None and maker.type == "cast" and maker.attrs["out_dtype"] in (VarType.INT32, VarType.INT64):
            operand.made_by(maker)
            maker = self._producer(maker.inputs["X"][0])
        if maker is None or maker.type != "shape":
            return None
        return operand.made_by(maker, self._shape_of(maker.inputs["Input"][0], depth))

    def _condition(self, var: int) -> Operand:
        """To broadcast a condition, Paddle casts it to float, adds zeros, and casts it back."""
        back = self._producer(var)
        if back is not None and back.type == "cast" and back.attrs["out_dtype"] == VarType.BOOL:
            operand = self._operand(back.inputs["X"][0])
            there = self._producer(operand.var) if operand.is_full and operand.var is not None else None
            if there and there.type == "cast" and is_declared(self._flow, there.inputs["X"][0], VarType.BOOL):
                operand.var = there.inputs["X"][0]
                return operand.made_by(there).made_by(back)
        return Operand(var)


def _is_float32(fill: Node) -> bool:
    """Zeros of any dtype will do."""
    attrs = fill.attrs
    is_real = not any(attrs.get("imaginary_parts", ()))
    return is_real and (attrs.get("value", 0) == 0 or attrs["dtype"] in (-1, VarType.FP32))
