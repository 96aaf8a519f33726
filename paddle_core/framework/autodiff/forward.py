"""The forward program as the backward pass sees it: the graph, by name and position."""

from typing import NamedTuple

from paddle_core.core.desc import AttrType, BlockDesc, OpDesc, ProgramDesc, VarDesc
from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.registry import find_op
from paddle_core.core.vartype import VarType
from paddle_core.graph import pairing
from paddle_core.graph.history import ENTRY, History
from paddle_core.graph.lowering import graph_of
from paddle_core.graph.nodes import Body, Graph, Node
from paddle_core.graph.op_role import OpRole, has_role

_FLOATS = (VarType.FP16, VarType.BF16, VarType.FP32, VarType.FP64, VarType.COMPLEX64, VarType.COMPLEX128)


class AttrVariables(NamedTuple):
    """The value of an attribute that names one variable, or a list of them."""

    names: list[str]
    is_list: bool


def attr_variables(op: OpDesc) -> dict[str, AttrVariables]:
    return {
        name: AttrVariables(list(value), True) if attr_type == AttrType.VARS else AttrVariables([value], False)
        for name, (attr_type, value) in op._reference_attrs().items()
        if attr_type in (AttrType.VAR, AttrType.VARS)
    }


def read_forward(program: ProgramDesc) -> "ForwardBlock":
    graph = graph_of(program)
    return ForwardBlock(graph, graph.body, program.block(0), None)


class ForwardOp:
    """One forward op. For a loop or a conditional, `reads` and `writes` are what its block captures and carries."""

    def __init__(self, forward: "ForwardBlock", graph: Graph, node: Node) -> None:
        self.block = forward
        self.index = node.index
        self.desc = graph.ops[node]
        self.type = node.type
        self.definition = find_op(node.type)  # also of an op that cannot run here
        self.inputs = self.desc.inputs()
        self.outputs = self.desc.outputs()
        self.body: ForwardBlock | None = None
        if node.type in pairing.BY_FORWARD:
            if node.problem is not None or node.control is None:
                raise InvalidArgumentError(f"{self}: {node.problem}")
            body = node.control.body
            self.body = ForwardBlock(graph, body, pairing.sub_block(forward.program, self.desc), self)
            self.reads, self.writes = graph.names_of(body.captured), graph.names_of(body.carried)
        elif has_role(self.desc, OpRole.Optimize):
            self.reads, self.writes = set(), set()  # a weight is the same source before and after its update
        else:
            self.reads = graph.names_of([*node.reads(), *(node.mentions if node.control else ())])
            self.writes = graph.names_of(node.writes() if node.type != "feed" else ())

        # Filled in by activity.py: the variables whose values carry a gradient, before and after the op.
        self.active_before: set[str] = set()
        self.active_after: set[str] = set()

    @property
    def is_loop(self) -> bool:
        return self.type == pairing.LOOP.forward

    def __str__(self) -> str:
        return f"op {self.type!r} (block {self.block.desc.id}, position {self.index})"


class ForwardBlock:
    """One forward block, and the blocks within it."""

    def __init__(self, graph: Graph, body: Body, block: BlockDesc, owner: ForwardOp | None) -> None:
        self.program = block.program()
        self.desc = block
        self.owner = owner
        self.declared = {var.name(): var for var in block.all_vars()}
        self.history = History(graph, body)
        self.ops = [ForwardOp(self, graph, node) for node in body.nodes]

    def find(self, name: str) -> VarDesc | None:
        desc = self.declared.get(name)
        return self.owner.block.find(name) if desc is None and self.owner is not None else desc

    def is_array(self, name: str) -> bool:
        desc = self.find(name)
        return desc is not None and desc.type() == VarType.DENSE_TENSOR_ARRAY

    def is_differentiable(self, name: str) -> bool:
        desc = self.find(name)
        if desc is None or desc.type() == VarType.DENSE_TENSOR_ARRAY:
            return True
        return desc.type() in (VarType.DENSE_TENSOR, VarType.SELECTED_ROWS) and desc.dtype() in _FLOATS

    def lasts(self, name: str, position: int) -> bool:
        """Whether the variable still has the value that it had at `position` when the gradient runs."""
        last_write = self.history.last_write(name)
        if last_write >= position:
            return False
        if self.owner is None or name in self.declared:
            return True
        is_carried = last_write != ENTRY and self.owner.is_loop
        return not is_carried and self.owner.block.lasts(name, self.owner.index + 1)
