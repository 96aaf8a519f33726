"""Reads each way of writing a product of two stacks of matrices as `left @ right`."""

import re

from paddle_core.graph.nodes import Node
from paddle_core.planner.rewrites.attention.moves import SWAP, Move, is_tame


class Factor:
    def __init__(self, var: int, moves: list[Move]) -> None:
        self.var, self.moves = var, moves

    def swapped(self) -> "Factor":
        return Factor(self.var, self.moves[:-1] if self.moves[-1:] == [SWAP] else [*self.moves, SWAP])


class Product:
    """`result` is `alpha * left @ right`, after `moves`."""

    def __init__(self, node: Node, left: Factor, right: Factor, moves: list[Move], alpha: float = 1) -> None:
        self.node, self.left, self.right, self.moves, self.alpha = node, left, right, moves, alpha
        self.result = node.output("Out")

    def swapped(self) -> "Product":
        """The same, as the transpose of the product of the transposes."""
        return Product(self.node, self.right.swapped(), self.left.swapped(), [SWAP, *self.moves], self.alpha)


def product_of(node: Node | None) -> Product | None:
    if node is None or node.attr_inputs:
        return None
    attrs = node.attrs
    match node.type:
        case "matmul_v2":
            return _plain(node, attrs["trans_x"], attrs["trans_y"], 1)
        case "matmul" if attrs["head_number"] == 1 and is_tame(attrs["alpha"]):
            return _plain(node, attrs["transpose_X"], attrs["transpose_Y"], attrs["alpha"])
        case "bmm":
            return _einsum(node, "bik,bkj->bij", [*node.inputs["X"], *node.inputs["Y"]])
        case "einsum":
            return _einsum(node, attrs["equation"].replace(" ", ""), node.inputs["Operands"])
    return None


def _plain(node: Node, swaps_left: bool, swaps_right: bool, alpha: float) -> Product:
    left, right = Factor(node.inputs["X"][0], [SWAP] * swaps_left), Factor(node.inputs["Y"][0], [SWAP] * swaps_right)
    return Product(node, left, right, [], alpha)


def _einsum(node: Node, equation: str, operands: list[int]) -> Product | None:
    terms = re.fullmatch(r"([A-Za-z]+),([A-Za-z]+)->([A-Za-z]+)", equation)
    if terms is None or len(operands) != 2 or any(len(set(term)) < len(term) for term in terms.groups()):
        return None
    left, right, result = terms.groups()
    if result[-1] not in right:
        left, right, operands = right, left, operands[::-1]
    batch = "".join(label for label in result if label in left and label in right)
    summed, rows, columns = (
        "".join(label for label in term if label not in other)
        for term, other in ((left, result), (left, right), (right, left))
    )
    if not (len(summed) == len(rows) == len(columns) == 1 and summed in right):
        return None
    if set(result) != set(batch + rows + columns):
        return None
    first = Factor(operands[0], _reordering(left, batch + rows + summed))
    second = Factor(operands[1], _reordering(right, batch + summed + columns))
    in_order = batch + rows + columns
    return Product(node, first, second, [] if in_order == result else _reordering(in_order, result))


def _reordering(before: str, after: str) -> list[Move]:
    """Even one that moves nothing checks the rank."""
    return [Move("transpose", [before.index(label) for label in after])]
