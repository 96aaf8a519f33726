"""Turns names into variables, as Paddle's chain of scopes would at run time."""

from collections.abc import Iterable, Sequence

from paddle_core.core.desc import BlockDesc, VarDesc
from paddle_core.graph.nodes import Body, Control, ControlKind, Graph


class Namespace:
    """The names of one block. They are looked up through the op that owns the block.

    Writing one of the block's own names again gives it a new variable, so that nearly every
    variable has one writer even in programs that work in place.
    """

    def __init__(self, graph: Graph, body: Body, blocks: Sequence[BlockDesc], parent: "Namespace | None") -> None:
        self.graph = graph
        self.body = body
        self.blocks = blocks  # a gradient block also sees what its forward block declares
        self.parent = parent
        self.depth: int = 0 if parent is None else parent.depth + 1
        self.own: dict[str, int] = {}
        self.outer: dict[str, int] = {}  # each outside name that this block, or one within it, uses

    def declare(self, name: str, desc: VarDesc | None = None) -> int:
        """Bind `name` to a new variable of this block, whether or not the block declares it."""
        var = self.own[name] = self.graph.new_variable(name, desc)
        self.body.locals.add(var)
        return var

    def temporary(self, name: str = "", desc: VarDesc | None = None) -> int:
        var = self.graph.new_variable(name, desc)
        self.body.locals.add(var)
        return var

    def read(self, name: str, inner_desc: VarDesc | None = None) -> int:
        var = self.own.get(name)
        if var is not None:
            return var
        desc = self.find_desc(name) or inner_desc
        if self.parent is None:
            var = self.declare(name, desc)
            self.graph.scoped.add(var)
            if desc is not None and desc.persistable():
                self.graph.persistable.add(var)
        elif desc is not None and not desc.persistable():
            var = self.declare(name, desc)
        else:
            var = self.outer[name] = self.parent.read(name, desc)
        return var

    def write(self, name: str) -> int:
        """The variable for a write that does not depend on the old value."""
        var = self.own.get(name)
        if var is None or var in self.graph.persistable:
            return self.read(name)
        return self.declare(name, self.graph.descs[var])

    def prepare_writes(self, names: Iterable[str]) -> None:
        """Called before an op of a sub-block is read, with the names that it writes."""
        if self.parent is not None:
            self.parent.prepare_writes(name for name in names if name not in self.own and not self.find_desc(name))

    def is_bound(self, name: str) -> bool:
        """Whether an op has used the name, here or in an enclosing block."""
        return name in self.own or (self.parent is not None and self.parent.is_bound(name))

    def find_desc(self, name: str) -> VarDesc | None:
        for block in self.blocks:
            desc = block.find_var(name)
            if desc is not None:
                return desc
        return None


class GradientNamespace(Namespace):
    """The names of a gradient block, which sees each iteration's variables through stand-ins."""

    def __init__(self, replay: Control, block: BlockDesc, forward: Namespace, parent: Namespace) -> None:
        super().__init__(parent.graph, replay.body, [block, *forward.blocks], parent)
        self._replay = replay
        self._forward = forward
        self._snapshots: dict[str, int] = {}  # the stand-ins for outer variables
        self._shared: set[str] = set()  # outer names that the block writes, as Paddle does to step a counter back

    def read(self, name: str, inner_desc: VarDesc | None = None) -> int:
        is_declared = self.blocks[0].has_var(name)
        if not is_declared:
            self._replay.skip_set.add(name)
        if name in self.own:
            return self.own[name]
        if name in self._forward.own:
            self.own[name] = add_shadow(self.graph, self._replay, self._forward.own[name])
            return self.own[name]
        original = self._forward.outer.get(name)
        if original is None or name in self._shared or is_declared or not self.graph.is_tensor(original):
            return super().read(name, inner_desc)
        if name not in self._snapshots:
            self._snapshots[name] = add_shadow(self.graph, self._replay, original)
            forward = self._replay.forward
            if forward is not None and forward.kind == ControlKind.LOOP:
                forward.at_start.add(original)
        return self._snapshots[name]

    def prepare_writes(self, names: Iterable[str]) -> None:
        names = list(names)
        self._shared.update(names)
        super().prepare_writes(names)


def add_shadow(graph: Graph, replay: Control, original: int) -> int:
    """A variable of a gradient block that holds, for each iteration, what `original` held in it."""
    assert replay.forward is not None
    shadow = graph.new_variable(graph.names[original], graph.descs[original])
    replay.body.locals.add(shadow)
    replay.shadows[shadow] = original
    replay.forward.recorded.add(original)
    graph.observed.add(original)
    return shadow
