"""Cutting a subgraph out of a model."""

from collections.abc import Iterable, Sequence
from typing import Any

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.vartype import VarType
from paddle_core.formats.weights import listing
from paddle_core.framework.program import Program
from paddle_core.framework.variable import Variable
from paddle_core.graph.history import ENTRY, History
from paddle_core.graph.lowering import INTERFACE_OPS, graph_of
from paddle_core.graph.renaming import rename_variables
from paddle_core.surgery.parts import (
    INTERFACE,
    Parts,
    copy_weights,
    name_of,
    no_such_name,
    remove_interface,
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
    detached = {}
    if cuts := [name for name in feeds if name not in parts.feed_names]:
        _correct_declarations(parts, program, cuts)
        detached = _detach_from_writers(program, cuts)
    set_interface(program, feeds, [detached.get(name, name) for name in fetches])
    program = without_dead_ops(program)
    if detached:
        remove_interface(program)
        _rejoin(program, detached)
        set_interface(program, feeds, fetches)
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


def _correct_declarations(parts: Parts, program: Program, cuts: Sequence[str]) -> None:
    """A feed is held to its declared dtype and rank, which for an intermediate may be wrong or missing."""
    known = Propagation(program.desc, parts.scope)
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


def _detach_from_writers(program: Program, cuts: Sequence[str]) -> dict[str, str]:
    """Makes the names inputs. Returns the new name of each variable that had one of them and is computed.

    Its writers may be needed for other results, so they stay, and an `assign` of the input follows the last.
    """
    root, graph = program.global_block(), graph_of(program.desc)
    history = History(graph, graph.body)
    detached = {name: unused_name(program.desc, name + "@before_cut") for name in cuts if history.is_computed(name)}
    rename_variables(program.desc, {(0, name): new for name, new in detached.items()})
    for name in sorted(detached, key=history.last_write, reverse=True):
        root.create_var(name).desc.copy_from(root.var(detached[name]).desc)
        assign = root.desc.insert_op(history.last_write(name) + 1)
        assign.set_type("assign")
        assign.set_input("X", [name])
        assign.set_output("Out", [detached[name]])
    for var in map(root.var, cuts):
        var.persistable = var.is_parameter = False
        var.is_data = True
    return detached


def _rejoin(program: Program, detached: dict[str, str]) -> None:
    """Where pruning left only the `assign` to write a detached variable, its readers read the input itself."""
    root, graph = program.global_block(), graph_of(program.desc)
    history = History(graph, graph.body)
    rejoined = {
        name: other
        for name, other in detached.items()
        if [(node.type, graph.names_of(node.reads())) for node in history.writers(other)] == [("assign", {name})]
    }
    for position in sorted(map(history.last_write, rejoined.values()), reverse=True):
        root.remove_op(position)
    for name, other in rejoined.items():
        root.remove_var(name)
        root.var(other).is_data = True
    rename_variables(program.desc, {(0, other): name for name, other in rejoined.items()})


def _check_complete(program: Program, whole: Parts, feeds: Sequence[str], fetches: Sequence[str]) -> None:
    graph, root = graph_of(program.desc), program.global_block()
    history = History(graph, graph.body)
    declared = [var.name for var in root.vars.values() if var.is_data and not history.is_computed(var.name)]
    missing = [
        name for name in dict.fromkeys([*whole.feed_names, *declared]) if name not in feeds and root.has_var(name)
    ]
    for name in fetches:
        is_given = name in feeds or name in missing or root.var(name).persistable
        if history.last_write(name) == ENTRY and not is_given:
            raise InvalidArgumentError(f"nothing in the model computes {name!r}")
    if not missing:
        return
    fed, unfed, boundary = set(feeds), set(missing), set()
    for node in graph.body.nodes:
        reads, writes = graph.names_of(node.reads()), graph.names_of(node.writes())
        if node.type not in INTERFACE_OPS and not fed.isdisjoint(reads):
            boundary |= reads & unfed
            fed |= writes
        elif not unfed.isdisjoint(reads):
            unfed |= writes
    boundary |= unfed.intersection(fetches)
    other_way = f", or else {listing(sorted(boundary), 20)}" if boundary - {*missing, *fetches} else ""
    raise InvalidArgumentError(f"the cut leaves something uncomputed: add the inputs {listing(missing, 20)}{other_way}")
