"""Cutting a subgraph out of a model."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from paddle_core.core.desc import OpDesc
from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.vartype import VarType
from paddle_core.formats.weights import listing
from paddle_core.framework import Program, Variable
from paddle_core.framework.prune import Pruner, sub_blocks
from paddle_core.surgery.parts import (
    INTERFACE,
    Parts,
    copy_weights,
    name_of,
    no_such_name,
    set_interface,
    unused_name,
    without_dead_ops,
)
from paddle_core.surgery.propagation import Propagation

Names = str | Variable | Iterable[str | Variable] | None


def extract(parts: Parts, inputs: Names = None, outputs: Names = None) -> Parts:
    """What computes `outputs` from `inputs`.

    A variable that is written more than once stands for its last value, as it does in a fetch.
    """
    program = parts.program.clone()
    feeds = _checked_names(program, parts.feed_names if inputs is None else inputs)
    fetches = _checked_names(program, parts.fetch_names if outputs is None else outputs)
    if len(set(feeds)) < len(feeds):
        raise InvalidArgumentError(f"the inputs {feeds} name a variable twice")
    for name in {*feeds, *fetches}:
        _drop_identity_writes(program, name)
    if cuts := [name for name in feeds if name not in parts.feed_names]:
        _correct_declarations(parts, program, cuts)
        for name in cuts:
            _detach_from_writers(program, name)
    set_interface(program, feeds, fetches)
    program = without_dead_ops(program)
    _check_complete(program, parts, feeds, fetches)
    return Parts(program, copy_weights(program, parts.scope), feeds, fetches)


def _checked_names(program: Program, given: Any) -> list[str]:
    is_list = isinstance(given, Iterable) and not isinstance(given, str | bytes | Variable)
    names = [name_of(item) for item in (given if is_list else [given])]
    root = program.global_block()
    for name in names:
        if not root.has_var(name) and any(block.has_var(name) for block in program.blocks):
            raise InvalidArgumentError(f"{name!r} exists only inside a loop or a branch, where a model cannot be cut")
        if not root.has_var(name) or name in INTERFACE:
            raise no_such_name(name, "variable", root.vars.keys() - INTERFACE.keys())
    return names


def _inner_ops(owner: OpDesc, name: str) -> Iterator[OpDesc]:
    """The ops, at any depth below an op of block 0, for which `name` is the variable of block 0."""
    pending, seen = sub_blocks(owner), {0}
    while pending:
        block = owner.block().program().block(pending.pop())
        if block.id not in seen and not block.has_var(name):
            seen.add(block.id)
            pending += block._sub_blocks()
            yield from block.all_ops()


def _drop_identity_writes(program: Program, name: str) -> None:
    """Exported loops assign to itself each variable that they only read, and so seem to compute it."""
    for owner in program.desc.block(0).all_ops() if program.num_blocks > 1 else ():
        writers = [op for op in _inner_ops(owner, name) if name in op.output_arg_names()]
        if writers and all(op.type() == "assign" and op.input_arg_names() == [name] for op in writers):
            for op in writers:
                op.block().remove_op(op._position(), op._position() + 1)
            if owner.type() == "while":
                owner.set_output("Out", [other for other in owner.outputs().get("Out", ()) if other != name])


def _correct_declarations(parts: Parts, program: Program, cuts: Sequence[str]) -> None:
    """A feed is held to its declared dtype and rank, which for an intermediate may be wrong or missing."""
    known = Propagation(program.desc, parts.scope, strict=False)
    for name in cuts:
        var = program.global_block().var(name)
        if var.type != VarType.DENSE_TENSOR:
            raise InvalidArgumentError(f"{name!r} is not a dense tensor, so it cannot be an input")
        if (spec := known.specs.get(var.desc)) is not None:
            var.desc.set_dtype(spec.dtype)
            if len(spec.shape) != var.ndim:
                var.desc.set_shape(spec.shape)
        if var.desc in known.unranked:
            var.desc.set_shape([])  # without need_check_feed, this stands for "any shape"


def _detach_from_writers(program: Program, name: str) -> None:
    """Gives another name to the variable up to its last write, since those ops may be needed for other results."""
    root = program.global_block()
    pruner = Pruner(program.desc)
    ops = pruner.ops[0]
    last_write = max((position for position, op in enumerate(ops) if name in pruner.writes(op)), default=-1)
    if last_write >= 0 and not root.var(name).persistable:
        earlier = root.var(name)
        root.desc.rename_var(name, unused_name(program.desc, name + "@before_cut"))
        root.create_var(name).desc.copy_from(earlier.desc)
        for later in ops[last_write + 1 :]:
            for op in (later, *_inner_ops(later, earlier.name)):
                op.rename_input(earlier.name, name)
    var = root.var(name)
    var.persistable = var.is_parameter = False
    var.is_data = True


def _check_complete(program: Program, whole: Parts, feeds: Sequence[str], fetches: Sequence[str]) -> None:
    pruner = Pruner(program.desc)
    steps = [(pruner.reads(op), pruner.writes(op)) for op in pruner.ops[0] if op.type() != "fetch"]
    written = set().union(*(writes for _, writes in steps))
    root = program.global_block()
    declared = [var.name for var in root.vars.values() if var.is_data and var.name not in written]
    missing = [
        name for name in dict.fromkeys([*whole.feed_names, *declared]) if name not in feeds and root.has_var(name)
    ]
    for name in fetches:
        if name not in written and name not in missing and not root.var(name).persistable:
            raise InvalidArgumentError(f"nothing in the model computes {name!r}")
    if not missing:
        return
    fed, unfed, boundary = set(feeds), set(missing), set()
    for reads, writes in steps:
        if not fed.isdisjoint(reads):
            boundary |= reads & unfed
            fed |= writes
        elif not unfed.isdisjoint(reads):
            unfed |= writes
    boundary |= unfed.intersection(fetches)
    other_way = f", or else {listing(sorted(boundary), 20)}" if boundary - {*missing, *fetches} else ""
    raise InvalidArgumentError(f"the cut leaves something uncomputed: add the inputs {listing(missing, 20)}{other_way}")
