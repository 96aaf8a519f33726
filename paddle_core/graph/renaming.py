"""Renames variables, all at once and in one pass over the ops."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from paddle_core.core.desc import AttrType, BlockDesc, OpDesc, ProgramDesc, VarDesc
from paddle_core.core.desc_edit import NAME_LIST_ATTRS
from paddle_core.core.errors import AlreadyExistsError, InvalidArgumentError
from paddle_core.core.registry import GRAD_SUFFIX
from paddle_core.graph import pairing
from paddle_core.graph.blocks import all_blocks, sub_blocks
from paddle_core.graph.forward_ops import ARRAY_GRADIENTS, pair_gradient_ops, spent_terms, stale_reads
from paddle_core.graph.lowering import graph_of
from paddle_core.graph.nodes import Graph, Node
from paddle_core.graph.values import Values
from paddle_core.ops.control.names import ORIGINAL_OUTPUT_GRAD, OUTPUTS_GRAD, SKIP_EAGER_DELETION_VARS

Renames = Mapping[tuple[int, str], str]  # the new name of each declaration, by its block and its name
_NewName = Callable[[str], str]


def rename_variable(var: VarDesc, name: str) -> None:
    """As `BlockDesc.rename_var`, and also where gradient ops depend on the name."""
    block, old = var.block(), var.name()
    if name != old:
        for other in all_blocks(block.program()):
            if other.find_var_recursive(old) == var and (rival := other.find_var_recursive(name)) is not None:
                raise AlreadyExistsError(
                    f"cannot rename {old!r}: block {rival.block().id} already has a variable named {name!r}"
                )
        ProgramDesc().block(0).var(old).set_name(name)  # refuses what cannot be a name
        rename_variables(block.program(), {(block.id, old): name})


def rename_variables(program: ProgramDesc, renames: Renames) -> None:
    """In place. The caller sees to it that no block gets two variables of one name.

    Gradient ops find some variables by the form of their names. Those follow, and where that is not enough to keep
    the program's meaning, nothing changes and the error says so.
    """
    graph = graph_of(program)
    if any(node.type.endswith("_grad") for node in graph.ops) or pair_gradient_ops(graph):
        trial = ProgramDesc(program)
        _Renaming(trial, renames).apply(graph_of(trial))
        for (node, before), (_, after) in zip(_wiring(graph), _wiring(graph_of(trial)), strict=False):
            if before != after:
                raise InvalidArgumentError(
                    f"these names cannot change: op {node.type!r} (block {node.block}, op {node.index}) finds a "
                    f"gradient by its name. Give 'x' and 'x{GRAD_SUFFIX}' names that match, or rename before "
                    "the gradients are appended"
                )
    _Renaming(program, renames).apply(graph)


def _wiring(graph: Graph) -> Iterator[tuple[Node, Any]]:
    """Variables are numbered as they are met, so this is the same for programs that differ only in names."""
    values, spent = Values(graph), spent_terms(graph)
    stale = {pair.gradient: (pair.forward.index, stale_reads(values, pair)) for pair in pair_gradient_ops(graph)}
    recalled = {node: found for node, found in stale.items() if found[1] or node.type in ARRAY_GRADIENTS}
    for node in graph.body.walk():
        passing = node.control and (node.control.incoming, node.control.exports, node.control.shadows)
        yield node, (node.inputs, node.attr_inputs, node.outputs, passing, recalled.get(node), spent.get(node))


class _Renaming:
    def __init__(self, program: ProgramDesc, renames: Renames) -> None:
        self._program = program
        self._renames = renames
        self._old_names = {name for _, name in renames}
        self._tied: dict[int, dict[str, str]] = {}  # by gradient block: the names that its op gives and takes
        self._owners: dict[int, int] = {}  # the block that holds each gradient block's op

    def apply(self, graph: Graph) -> None:
        blocks = all_blocks(self._program)
        gradient_ops: dict[OpDesc, BlockDesc] = {}
        for node in graph.body.walk():
            for inner in (blocks[index] for index in sub_blocks(graph.ops[node]) if node.control):
                if inner.get_forward_block_idx() >= 0:
                    self._follow(inner, blocks[node.block])
            if node.control is not None and node.control.forward is not None:
                gradient_ops[graph.ops[node]] = self._tie(graph.ops[node], blocks[node.block])
        # Names resolve through the old declarations, so those change last.
        for block in blocks:
            for op in block.all_ops():
                new_inner_name = partial(self._new_name, gradient_ops[op]) if op in gradient_ops else None
                self._rename_in(op, partial(self._new_name, block), new_inner_name)
        declarations = [(var, self._new_name(block, var.name())) for block in blocks for var in block._stored_vars()]
        granted = {(var.name(), name) for var, name in declarations}
        for (_, old), new in self._renames.items():
            if (old, new) not in granted:
                raise InvalidArgumentError(f"{old!r} cannot be renamed: its gradient op finds it by that name")
        undeclared = [
            (blocks[index], new, blocks[index].find_var_recursive(old))
            for index, tied in self._tied.items()
            for old, new in tied.items()
            if old != new and not blocks[index].has_var(old)
        ]
        _set_names([(var, name) for var, name in declarations if name != var.name()])
        for block, name, model in undeclared:
            declared = block.var(name)
            if model is not None:
                declared.copy_from(model)

    def _follow(self, inner: BlockDesc, outer: BlockDesc) -> None:
        """The gradients that a gradient block declares follow their variables, unless they get names of their own."""
        followers = {
            name: self._new_name(inner, source) + name.removeprefix(source)
            for name in map(VarDesc.name, inner._stored_vars())
            if (source := pairing.forward_name(name)) != name and (inner.id, name) not in self._renames
        }
        self._tied[inner.id], self._owners[inner.id] = followers, outer.id

    def _tie(self, op: OpDesc, outer: BlockDesc) -> BlockDesc:
        """Inside the block of a gradient op, the gradient of `x` is called `x@GRAD` whatever it is called outside."""
        inner = pairing.sub_block(self._program, op)
        exported = [source + GRAD_SUFFIX for source, _ in pairing.exported_gradients(op)]
        tied = {
            name: self._new_name(outer, pairing.forward_name(name)) + name.removeprefix(pairing.forward_name(name))
            for name in (*pairing.incoming_gradients(op), *exported)
        }
        self._tied[inner.id], self._owners[inner.id] = self._tied.get(inner.id, {}) | tied, outer.id
        return inner

    def _new_name(self, block: BlockDesc, name: str) -> str:
        var = block.find_var_recursive(name) if name in self._old_names or self._tied else None
        index = block.id
        while index in self._tied:
            if name in self._tied[index]:
                return self._tied[index][name]
            index = -1 if var is not None and var.block().id == index else self._owners[index]
        return name if var is None else self._renames.get((var.block().id, name), name)

    @staticmethod
    def _rename_in(op: OpDesc, new_name: _NewName, new_inner_name: _NewName | None) -> None:
        lists = op._attrs_in(NAME_LIST_ATTRS)
        if new_inner_name is not None:
            lists[ORIGINAL_OUTPUT_GRAD] = lists.get(ORIGINAL_OUTPUT_GRAD) or op.inputs().get(OUTPUTS_GRAD, [])
        for slots, store in ((op.inputs(), op.set_input), (op.outputs(), op.set_output)):
            for slot, names in slots.items():
                if (renamed := list(map(new_name, names))) != names:
                    store(slot, renamed)
        for attr, (attr_type, value) in op._reference_attrs().items():
            if attr_type in (AttrType.VAR, AttrType.VARS):
                op._set_typed_attr(attr, attr_type, new_name(value) if isinstance(value, str) else map(new_name, value))
        for attr, names in lists.items():
            if not (names and isinstance(names, list) and isinstance(names[0], str)):
                continue
            is_inner = attr in (ORIGINAL_OUTPUT_GRAD, SKIP_EAGER_DELETION_VARS)
            renamed = list(map(new_inner_name if new_inner_name and is_inner else new_name, names))
            if renamed != (names if op.has_attr(attr) else op.input(OUTPUTS_GRAD)):
                op._set_strs_attr(attr, renamed)


def _set_names(changes: list[tuple[VarDesc, str]]) -> None:
    """By way of spare names, so that two variables may swap."""
    for var, _ in changes:
        var.set_name(f"@RENAMING@{var._serial}")
    for var, name in changes:
        var.set_name(name)
