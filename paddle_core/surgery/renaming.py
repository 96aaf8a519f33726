"""Renaming inputs, outputs, intermediates and weights."""

from collections.abc import Mapping

from paddle_core.core.errors import InvalidArgumentError, NameInUseError, WrongTypeError
from paddle_core.core.registry import EMPTY_NAME
from paddle_core.graph.blocks import all_blocks
from paddle_core.graph.renaming import rename_variables
from paddle_core.surgery.parts import INTERFACE, Parts, copy_weights, name_of, no_such_name


def rename(parts: Parts, names: Mapping[str, str]) -> Parts:
    """All at once, so two variables may swap names."""
    if not isinstance(names, Mapping):
        raise WrongTypeError(f"rename takes a dict from old names to new ones, not {type(names).__name__}")
    names = {name_of(old): name_of(new) for old, new in names.items()}
    program = parts.program.clone()
    # Exports may declare a weight again in a sub-block, so a name can have several declarations.
    declared = [(block.id, var.name()) for block in all_blocks(program.desc) for var in block._stored_vars()]
    _check({name for _, name in declared} - INTERFACE.keys(), names)
    rename_variables(program.desc, {(block, name): names[name] for block, name in declared if name in names})
    return Parts(
        program,
        copy_weights(program, parts.scope, {new: old for old, new in names.items()}),
        [names.get(name, name) for name in parts.feed_names],
        [names.get(name, name) for name in parts.fetch_names],
    )


def _check(known: set[str], names: Mapping[str, str]) -> None:
    taken = known - names.keys()
    for old, new in names.items():
        if old not in known:
            raise no_such_name(old, "variable", known)
        if new in ("", EMPTY_NAME, *INTERFACE):
            raise InvalidArgumentError(f"{old!r} cannot be renamed to {new!r}, which Paddle reserves")
        if new in taken:
            raise NameInUseError(f"{old!r} cannot be renamed to {new!r}: that name is in use")
        taken.add(new)
