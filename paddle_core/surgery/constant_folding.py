"""Turns into weights the results that need no input, wherever that does not make the model larger."""

from collections import Counter
from collections.abc import Iterator, Mapping

from paddle_core.core.scope import Scope
from paddle_core.core.tensor import DenseTensor
from paddle_core.framework.executor import Executor
from paddle_core.framework.program import Program
from paddle_core.graph.history import History
from paddle_core.graph.nodes import Graph, Node
from paddle_core.planner import folding

_OP_BYTES = 100  # about what an op and its variable take in a file


def fold_constants(graph: Graph, program: Program, scope: Scope) -> None:
    """Edits block 0 and the scope. Weights that fall out of use are left for pruning to remove."""
    weights, readers = set(graph.constants), graph.reader_counts()
    history = History(graph, graph.body)
    folding.fold(graph, lambda node: _may_fold(graph, history, node))
    if not graph.prologue.nodes:
        return
    used = [var for node in graph.prologue.nodes for var in node.writes() if readers[var]]
    names = [graph.names[var] for var in used]
    results = Executor(optimize=False).run(program.prune(names), {}, names, scope=scope, return_numpy=False)
    tensors = {var: scope[graph.names[var]].get_tensor() for var in weights if graph.is_dense(var)}
    tensors.update(zip(used, results, strict=True))
    sizes = {var: tensor.numpy().nbytes for var, tensor in tensors.items()}

    root, folded = program.global_block(), []
    for group in _groups(_not_growing(graph, weights, sizes)):
        inside = Counter(var for node in group for var in {*node.own_reads(), *node.mentions})
        kept = [var for node in group for var in node.writes() if readers[var] > inside[var]]
        dropped = [var for var in inside if var in weights and readers[var] == inside[var]]
        if _total(kept, sizes) <= _total(dropped, sizes) + sum(map(_stored_bytes, group)):
            folded += group
            for var in kept:
                _make_weight(program, scope, graph.names[var], tensors[var])
    for position in sorted((node.index for node in folded), reverse=True):
        root.remove_op(position)


def _may_fold(graph: Graph, history: History, node: Node) -> bool:
    """A weight is one name with one value. Quantisers stay, since they are how a file asks for integers."""
    names = graph.names_of(node.writes())
    is_plain = all(graph.is_dense(var) for var in node.writes() if graph.names[var])
    is_only_writer = all(history.writers(name) == [node] and history.is_computed(name) for name in names)
    return node.block == 0 and bool(names) and is_plain and is_only_writer and not is_quantiser(node)


def is_quantiser(node: Node) -> bool:
    return "quantize" in node.type


def _total(variables: list[int], sizes: Mapping[int, int]) -> int:
    return sum(sizes.get(var, 0) for var in variables)


def _stored_bytes(node: Node) -> int:
    return _OP_BYTES + 4 * sum(len(value) for value in node.attrs.values() if isinstance(value, list))


def _not_growing(graph: Graph, weights: set[int], sizes: Mapping[int, int]) -> list[Node]:
    """The constant ops up to the first that widens, repeats or fills more than it is given."""
    known, nodes = set(weights), []
    for node in graph.prologue.nodes:
        reads, writes = node.reads(), node.writes()
        if known.issuperset(reads) and _total(writes, sizes) <= _total(reads, sizes) + _stored_bytes(node):
            known.update(writes)
            nodes.append(node)
    return nodes


def _groups(nodes: list[Node]) -> Iterator[list[Node]]:
    """The sets of nodes that are joined by a variable. Each is folded whole, or not at all."""
    users: dict[int, list[Node]] = {}
    for node in nodes:
        for var in (*node.reads(), *node.writes()):
            users.setdefault(var, []).append(node)
    seen: set[Node] = set()
    for first in nodes:
        group = [] if first in seen else [first]
        seen.add(first)
        for node in group:  # grows
            for var in (*node.reads(), *node.writes()):
                joined = [other for other in dict.fromkeys(users.pop(var, ())) if other not in seen]
                group += joined
                seen.update(joined)
        if group:
            yield group


def _make_weight(program: Program, scope: Scope, name: str, tensor: DenseTensor) -> None:
    scope.var(name).get_tensor().share_data_with(tensor)
    desc = program.global_block().var(name).desc
    desc.set_shape(tensor.shape())
    desc.set_dtype(tensor.dtype())
    desc.set_persistable(True)
    desc.set_is_parameter(False)  # or fine-tuning would change it
