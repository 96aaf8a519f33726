"""What a model is made of, and the steps that every kind of surgery ends with."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from paddle_core.core.desc import ProgramDesc
from paddle_core.core.errors import InvalidArgumentError, WrongTypeError, did_you_mean
from paddle_core.core.scope import Scope
from paddle_core.core.vartype import VarType
from paddle_core.formats.weights import holds, stored_variables
from paddle_core.framework.program import Program
from paddle_core.framework.variable import Variable
from paddle_core.graph.blocks import all_blocks
from paddle_core.graph.lowering import graph_of

INTERFACE = {"feed": VarType.FEED_MINIBATCH, "fetch": VarType.FETCH_LIST}  # op types, and their variables' names


class Parts(NamedTuple):
    program: Program
    scope: Scope
    feed_names: Sequence[str]
    fetch_names: Sequence[str]


def name_of(variable: object) -> str:
    if not isinstance(variable, str | Variable):
        raise WrongTypeError(f"variables are given by name, not as {variable!r:.80}")
    return variable if isinstance(variable, str) else variable.name


def no_such_name(name: str, what: str, known: Iterable[str]) -> InvalidArgumentError:
    return InvalidArgumentError(f"the model has no {what} {name!r}.{did_you_mean(name, known)}")


def unused_name(program: ProgramDesc, wish: str) -> str:
    candidates = (f"{wish}_{number}" if number else wish for number in count())
    return next(name for name in candidates if not any(block.has_var(name) for block in all_blocks(program)))


def remove_interface(program: Program) -> None:
    root = program.global_block()
    for position, op in reversed(list(enumerate(root.ops))):
        if op.type in INTERFACE:
            root.remove_op(position)


def set_interface(program: Program, feed_names: Sequence[str], fetch_names: Sequence[str]) -> None:
    """Replaces the feed and fetch ops."""
    if not fetch_names:
        raise InvalidArgumentError("a model needs at least one output; extract(outputs=...) names them")
    remove_interface(program)
    root = program.global_block()
    for name, var_type in INTERFACE.items():
        holder = root.desc.var(name)  # Paddle Lite declares these with other types
        holder.set_type(var_type)
        holder.set_persistable(True)
    for column, name in enumerate(feed_names):
        root.insert_op(column, "feed", {"X": "feed"}, {"Out": name}, {"col": column})
    for column, name in enumerate(fetch_names):
        root.append_op("fetch", {"X": name}, {"Out": "fetch"}, {"col": column})


def without_dead_ops(program: Program, keep_state: bool = False) -> Program:
    """Only the feed ops and what the fetch ops need. With `keep_state`, also every update of a persistable."""
    ops = list(program.global_block().ops)
    targets = [op for op in ops if op.type in INTERFACE]
    if keep_state:
        graph = graph_of(program.desc)
        targets += [ops[node.index] for node in graph.body.nodes if not graph.persistable.isdisjoint(node.writes())]
    return program.prune(targets)


def copy_weights(program: Program, source: Scope, old_names: Mapping[str, str] | None = None) -> Scope:
    """A new scope with the weights that the program declares. `old_names` is for those that were renamed."""
    scope = Scope()
    for name in stored_variables(program.desc):
        old_name = (old_names or {}).get(name, name)
        if not holds(source, old_name):
            continue
        if source[old_name].type() == VarType.SELECTED_ROWS:
            original, rows = source[old_name].get_selected_rows(), scope.var(name).get_selected_rows()
            rows.set_rows(original.rows())
            rows.set_height(original.height())
            rows.get_tensor().share_data_with(original.get_tensor().copy())
        elif source[old_name].type() == VarType.VOCAB:
            scope.var(name).set_vocab(source[old_name].get_map_tensor())
        else:
            scope.var(name).get_tensor().share_data_with(source[old_name].get_tensor().copy())
    return scope
