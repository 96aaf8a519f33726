"""Turns names into variables, as Paddle's chain of scopes would at run time."""

from collections.abc import Sequence

from paddle_core.core.desc import BlockDesc, VarDesc
from paddle_core.graph.nodes import Body, Graph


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
        var = self.own[name] = self.temporary(name, desc)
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

    def find_desc(self, name: str) -> VarDesc | None:
        for block in self.blocks:
            desc = block.find_var(name)
            if desc is not None:
                return desc
        return None
