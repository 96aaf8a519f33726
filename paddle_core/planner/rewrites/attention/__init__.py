"""Fuses attention: a product, masks and factors, a softmax, and a product with its result.

That core is enough. The moves of data before and after it join as far as nothing else needs what they make.
"""

from collections.abc import Iterator, Sequence
from math import prod

from paddle_core.core.vartype import VarType
from paddle_core.graph.dataflow import Dataflow
from paddle_core.graph.nodes import Node
from paddle_core.ops.linear.attention import MOST_SCORE_STEPS
from paddle_core.planner.rewrites.attention.masks import Steps
from paddle_core.planner.rewrites.attention.moves import SWAP, Link, Move, is_declared, link_from, link_to, links_before
from paddle_core.planner.rewrites.attention.products import Factor, Product, product_of

_LONGEST_PATH = 10
_FACTORS = {"query": "Queries", "key": "Keys", "value": "Values"}
_SCORE_SLOTS = {
    "elementwise_add": ("X", "Y"),
    "elementwise_sub": ("X",),
    "elementwise_mul": ("X", "Y"),
    "elementwise_div": ("X",),
    "where": ("X", "Y"),
    "masked_fill": ("x",),
    "tril_triu": ("X",),
}

Path = list[Link | tuple[Node, str]]  # from the product to the softmax: links, and nodes with the scores' slot


def fuse_attention(flow: Dataflow) -> None:
    for softmax in flow.nodes("softmax"):
        scores, axis = softmax.inputs["X"][0], softmax.attrs["axis"]
        shape = flow.declared_shape(scores)
        if softmax.attr_inputs or is_declared(flow, scores, VarType.FP64) or axis not in (-1, len(shape or ()) - 1):
            continue
        if found := _weighted_sum(flow, softmax.output("Out")):
            for first, path in _paths_to(flow, scores, _LONGEST_PATH):
                if _fuse(flow, first, path, softmax, *found):
                    break


def _keeps_matrices(flow: Dataflow, link: Link) -> bool:
    """Whether it is a factor, or looks like a reshape of the batch alone."""
    if not link.moves:
        return True
    before, after = flow.declared_shape(link.source) or (), flow.declared_shape(link.result) or ()
    pairs = zip(before[-2:], after[-2:], strict=False)
    return link.only("reshape") and min(len(before), len(after)) > 2 and all(a == b or min(a, b) < 0 for a, b in pairs)


def _is_broadcast(flow: Dataflow, var: int, result: int) -> bool:
    own, whole = flow.declared_shape(var), flow.declared_shape(result)
    if not own or not whole:
        return False
    return len(own) < len(whole) or any(dim == 1 < other for dim, other in zip(own, whole, strict=False))


def _paths_to(flow: Dataflow, var: int, most: int) -> Iterator[tuple[Product, Path]]:
    """Each product of which `var` could be the scores. Either operand of a sum may be."""
    node = flow.producer(var) if most > 0 and flow.is_temporary(var) else None
    if node is None:
        return
    if (product := product_of(node)) is not None:
        if not product.moves and not flow.is_weight(product.right.var):
            yield product, []
    elif (link := link_to(flow, var)) is not None:
        for product, path in _paths_to(flow, link.source, most - 1) if _keeps_matrices(flow, link) else ():
            yield product, [*path, link]
    elif not node.attr_inputs:
        for slot in _SCORE_SLOTS.get(node.type, ()):
            source = node.inputs[slot][0]
            for product, path in () if _is_broadcast(flow, source, var) else _paths_to(flow, source, most - 1):
                yield product, [*path, (node, slot)]


def _weighted_sum(flow: Dataflow, weights: int) -> tuple[list[Link], Product] | None:
    """The links from the softmax to the second product, and that product with the weights on its left."""
    links = []
    while (link := link_from(flow, weights)) and _keeps_matrices(flow, link):
        links.append(link)
        weights = link.result
    swap = link if link is not None and _is_swap(link.moves) else None
    weights = weights if swap is None else swap.result
    product = product_of(flow.sole_reader(weights))
    if product is None or product.left.var == product.right.var:
        return None
    product = product if product.left.var == weights else product.swapped()
    moves = [*(swap.moves if swap else ()), *product.left.moves]
    swaps = [move for move in moves if _is_swap([move])]
    if len(swaps) % 2 or flow.is_weight(product.right.var):
        return None
    if any(move not in swaps and list(move.numbers) != list(range(len(move.numbers))) for move in moves):
        return None
    ranks = [Move("rank", [len(move.numbers)]) for move in moves if move is not SWAP]
    product.left = Factor(weights, ranks)
    return links + ([Link(swap.node, swap.source, swap.result)] if swap else []), product


def _is_swap(moves: Sequence[Move]) -> bool:
    match moves:
        case [Move(kind="transpose", numbers=[*batch, rows, columns])]:
            return [*batch, columns, rows] == list(range(len(batch) + 2))
    return list(moves) == [SWAP]


def _links_after(flow: Dataflow, product: Product) -> list[Link]:
    """Factors and transposes. A reshape copies nothing, so it joins only to let a transpose follow."""
    links: list[Link] = []
    var, is_transposed = product.result, bool(product.moves)
    while link := link_from(flow, var):
        if not link.only("transpose") and (is_transposed or not _keeps_matrices(flow, link)):
            break
        is_transposed |= not link.only("reshape")
        links.append(link)
        var = link.result
    while links and links[-1].moves and links[-1].only("reshape"):
        links.pop()
    return links


def _trim(flow: Dataflow, chains: list[list[Link]], core: list[Node], read: set[int]) -> None:
    """Ends each chain before the first node whose results something else needs. One may serve several chains."""
    while True:
        inside = {*core, *(link.node for chain in chains for link in chain)}
        needed = read.union(
            *(move.operands for chain in chains for link in chain for move in link.moves),
            (chain[-1].source for chain in chains if chain),
        )
        cuts = [
            (chain, position)
            for chain in chains
            for position, link in enumerate(chain)
            for var in link.node.writes()
            if var in needed or not flow.is_temporary(var) or not inside.issuperset(flow.readers(var))
        ]
        if not cuts:
            return
        for chain, position in cuts:
            if position == 0 and chain:
                read.add(chain[0].result)
            del chain[position:]


def _fuse(flow: Dataflow, first: Product, path: Path, softmax: Node, between: list[Link], second: Product) -> bool:
    steps, query_factor = Steps(flow, first.result), first.alpha
    for item in path:
        if not isinstance(item, Link):
            if not steps.apply(*item):
                return False
        elif item.moves:
            steps.reshape(item.node, item.moves[0])
        elif any(move.kind == "step" for move in steps.moves):
            steps.scale(item.node, item.factor)
        else:
            steps.scale(item.node, 1)
            query_factor *= item.factor
    numbers = [move.value for move in steps.moves if move.kind == "step"]
    if len(numbers) > MOST_SCORE_STEPS:
        return False
    rank = [] if softmax.attrs["axis"] == -1 else [Move("rank", [softmax.attrs["axis"] + 1])]
    score_moves = [*steps.moves, *rank, *(move for link in between for move in link.moves), *second.left.moves]
    prologue = set(flow.graph.prologue.nodes) if steps.moves else ()
    core = [first.node, softmax, second.node, *(link.node for link in between)]
    core += [node for node in steps.nodes if node not in prologue]

    factors = [first.left, first.right.swapped(), second.right]
    chains, after = [links_before(flow, factor.var) for factor in factors], _links_after(flow, second)
    read = {var for move in score_moves + [move for link in after for move in link.moves] for var in move.operands}
    read.update(factor.var for factor, chain in zip(factors, chains, strict=True) if not chain)
    _trim(flow, chains, core, read)

    for befores, afters in ((chains, after), ([[], [], []], [])):
        moves = {"score": score_moves, "result": [*second.moves, *(move for link in afters for move in link.moves)]}
        inputs = {}
        for (name, slot), factor, chain in zip(_FACTORS.items(), factors, befores, strict=True):
            moves[name] = [*(move for link in reversed(chain) for move in link.moves), *factor.moves]
            inputs[slot] = [chain[-1].source if chain else factor.var]
        in_order = [*_FACTORS, "score", "result"]
        inputs["Operands"] = [var for name in in_order for move in moves[name] for var in move.operands]
        attrs = {
            **{f"{name}_moves": [number for move in moves[name] for number in move.encode()] for name in moves},
            "numbers": numbers,
            "query_factor": query_factor * prod(link.factor for link in befores[0] + befores[1]),
            "result_factor": second.alpha * prod(link.factor for link in befores[2] + between + afters),
            "broadcasts": "bmm" not in (first.node.type, second.node.type),
        }
        nodes = [*core, *(link.node for chain in (*befores, afters) for link in chain)]
        result = afters[-1].result if afters else second.result
        fused = flow.graph.new_node("fused.attention", softmax, inputs, {"Out": [result]}, attrs)
        if flow.fuse(nodes, fused):
            return True
    return False
