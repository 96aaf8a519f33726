"""Renaming inputs, outputs, intermediates and weights."""

from collections.abc import Mapping

from paddle_core.core.errors import InvalidArgumentError, NameInUseError, WrongTypeError
from paddle_core.core.registry import EMPTY_NAME
from paddle_core.framework import Program
from paddle_core.surgery.parts import INTERFACE, Parts, copy_weights, name_of, no_such_name, unused_name


def rename(parts: Parts, names: Mapping[str, str]) -> Parts:
    """All at once, so two variables may swap names."""
    if not isinstance(names, Mapping):
        raise WrongTypeError(f"rename takes a dict from old names to new ones, not {type(names).__name__}")
    names = {name_of(old): name_of(new) for old, new in names.items()}
    _check({var.name for var in parts.program.list_vars()} - INTERFACE.keys(), names)
    program = parts.program.clone()
    interim: dict[str, str] = {}
    for old, new in names.items():
        spare = unused_name(program.desc, f"@renaming {len(interim)} to {new}")
        _rename_everywhere(program, old, spare)
        interim[spare] = new
    for spare, new in interim.items():
        _rename_everywhere(program, spare, new)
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


def _rename_everywhere(program: Program, old: str, new: str) -> None:
    """Exports may declare a weight again in a sub-block. Inner blocks go first, so no name seems taken."""
    for block in reversed(program.blocks):
        if block.has_var(old):
            block.rename_var(old, new)
