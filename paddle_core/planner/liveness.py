"""Eager deletion: finds each variable's last use, across blocks, and what step scopes must hold.

Two backward walks. The first finds what each block reads before writing it, which for a gradient
block is what its forward op must save. The second then knows what outlives each block, and gives
every node its free list. Freeing takes a tensor's data and leaves its dims, so an input that is
read only for its dims (a no-need-buffer input) keeps nothing alive.
"""

from collections.abc import Iterable, Sequence

from paddle_core.graph.nodes import Control, ControlKind, Graph, Node


class _Effects:
    __slots__ = ("data", "dims", "kills", "writes")

    def __init__(self, data: set[int], dims: set[int], kills: list[int], writes: list[int]) -> None:
        self.data = data  # reads
        self.dims = dims  # reads of dims alone
        self.kills = kills  # certain writes, which make the old value dead
        self.writes = writes


def analyse(graph: Graph, eager_deletion: bool) -> set[int]:
    """Fill in each node's `frees`, `dying` and `unwanted`. Returns what the run starts by reading."""
    analysis = _Analysis(graph, eager_deletion)
    results = {*graph.fetches, *graph.stored}
    data, dims = analysis.exposed(graph.body.nodes, results)
    analysis.assign(graph.body.nodes, results, graph.constants)
    folded = graph.constants & (analysis.ever_read | results)
    prologue_data, prologue_dims = analysis.exposed(graph.prologue.nodes, folded)
    analysis.assign(graph.prologue.nodes, folded, graph.persistable)
    return data | dims | prologue_data | prologue_dims


def _saved_at_end(control: Control) -> set[int]:
    """The skip set: what a body must not free, because its step scope takes it afterwards."""
    return control.saved_data - control.at_start


class _Analysis:
    def __init__(self, graph: Graph, eager_deletion: bool) -> None:
        self._graph = graph
        self._eager_deletion = eager_deletion
        self._effects: dict[Node, _Effects] = {}
        self.ever_read: set[int] = set()

    def exposed(self, nodes: Sequence[Node], live_out: Iterable[int]) -> tuple[set[int], set[int]]:
        """The variables whose data, and whose dims, are read before `nodes` write them."""
        data, dims = set(live_out), set[int]()
        for node in reversed(nodes):
            effects = self._effects[node] = self._control(node, node.control) if node.control else self._plain(node)
            data.difference_update(effects.kills)
            dims.difference_update(effects.kills)
            data |= effects.data
            dims |= effects.dims
            self.ever_read.update(effects.data, effects.dims)
        return data, dims

    def _plain(self, node: Node) -> _Effects:
        definition = node.definition
        assert definition is not None
        data, dims = self.exposed(node.fallback, ()) if node.fallback else (set(), set())
        for slot, variables in node.inputs.items():
            (dims if slot in definition.no_need_buffer else data).update(variables)
        for variables in node.attr_inputs.values():
            data.update(variables)
        for slot in definition.updates:
            data.update(node.outputs[slot])
        writes = node.writes()
        return _Effects(data, dims, writes, writes)

    def _control(self, node: Node, control: Control) -> _Effects:
        body = control.body
        data, dims = self.exposed(body.nodes, _saved_at_end(control))
        if control.forward is not None:
            control.shadows = {var: original for var, original in control.shadows.items() if var in data or var in dims}
            saved = control.forward.saved = control.forward.saved or {}
            for var, original in control.shadows.items():
                saved.setdefault(original, len(saved))
                if var in data:
                    control.forward.saved_data.add(original)
        data |= control.saved_data & control.at_start
        dims.update(control.saved or ())
        self.ever_read.update(control.saved or ())
        data = (data - body.locals).union(*node.inputs.values())
        return _Effects(data, dims - body.locals, node.outputs.get("Steps", []), node.writes())

    def assign(self, nodes: Sequence[Node], live_out: Iterable[int], pinned: set[int]) -> None:
        live = set(live_out)
        for node in reversed(nodes):
            effects = self._effects[node]
            data, kills, writes = effects.data, effects.kills, effects.writes
            if node.control is not None:
                self._assign_control(node.control, data, live, pinned)
            elif node.fallback is not None:
                self.assign(node.fallback, [*data, *writes], pinned)
            node.unwanted = [var for var in writes if var not in live and var not in self.ever_read]
            if self._eager_deletion:
                node.frees = [var for var in data.union(writes) if var not in live and var not in pinned]
            node.dying = data.intersection([*node.frees, *kills])
            live.difference_update(kills)
            live |= data

    def _assign_control(self, control: Control, reads: set[int], live_after: set[int], pinned: set[int]) -> None:
        body = control.body
        live_out = {var for var in body.captured | body.carried if var in live_after}
        if control.kind in (ControlKind.LOOP, ControlKind.REPLAY):
            live_out |= reads  # the next step's
        live_out |= _saved_at_end(control)
        self.assign(body.nodes, live_out, pinned)
