"""Which variables of a program are weights, and whether a value fits one."""

from collections.abc import Iterable, Mapping, Sequence

from paddle_core._forks import late_import
from paddle_core.core.desc import ProgramDesc, VarDesc
from paddle_core.core.scope import Scope
from paddle_core.core.vartype import VarType
from paddle_core.graph.blocks import all_blocks

Declared = Mapping[str, VarDesc]

_WEIGHT_TYPES = (VarType.DENSE_TENSOR, VarType.SELECTED_ROWS)


def persistables(program: ProgramDesc) -> dict[str, VarDesc]:
    """The persistable variables of all blocks, in the order of a combined file."""
    found: dict[str, VarDesc] = {}
    for block in all_blocks(program):
        for variable in block.all_vars():
            if variable.persistable():
                found.setdefault(variable.name(), variable)
    return dict(sorted(found.items()))


def declared_weights(program: ProgramDesc) -> dict[str, VarDesc]:
    """The persistable tensors."""
    return {name: variable for name, variable in persistables(program).items() if variable.type() in _WEIGHT_TYPES}


def stored_variables(program: ProgramDesc) -> dict[str, VarDesc]:
    """What a weights file holds: the weights, and the vocabularies of tokenizers."""
    stored = (*_WEIGHT_TYPES, VarType.VOCAB)
    return {name: variable for name, variable in persistables(program).items() if variable.type() in stored}


def names_read(program: ProgramDesc) -> set[str]:
    ops = (op for block in all_blocks(program) for op in block.all_ops())
    return {name for op in ops for name in op.input_arg_names(with_attr_var=True)}


def holds(scope: Scope, name: str) -> bool:
    variable = scope.find_var(name)
    if variable is not None and variable.type() == VarType.DENSE_TENSOR:
        return variable.get_tensor().is_initialized()
    return variable is not None and variable.is_initialized()


def listing(names: Iterable[str], most: int = 5) -> str:
    quoted = [f"{name!r:.100}" for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


def mismatch(variable: VarDesc, dtype: VarType, dims: Sequence[int]) -> str | None:
    """How a tensor differs from its declaration, if it does."""
    if dtype == variable.dtype() and variable.shape() == list(dims):
        return None
    with late_import:
        from paddle_core.formats.stale_declarations import FC_PADDING, is_padded, is_quantized

    shape_fits = _shape_fits(variable, dims) or (
        list(dims) == [dim + FC_PADDING for dim in variable.shape()] and is_padded(variable)
    )
    if (dtype == variable.dtype() or is_quantized(variable, dtype)) and shape_fits:
        return None
    declared = getattr(variable.dtype(), "name", "an unknown dtype")
    return f"it is {dtype.name} {list(dims)}, but the program expects {declared} {variable.shape()}"


def same_but_for_ones(first: Sequence[int], second: Sequence[int]) -> bool:
    """Dims of 1 do not count: releases disagree about them."""
    return [dim for dim in first if dim != 1] == [dim for dim in second if dim != 1]


def _shape_fits(variable: VarDesc, dims: Sequence[int]) -> bool:
    shape = variable.shape()
    if not shape:  # Paddle's inference passes declare the weights that they make without dims
        return True
    if variable.type() == VarType.SELECTED_ROWS:
        shape = [-1, *shape[1:]]
    if len(shape) == len(dims) and all(want < 0 or want == got for want, got in zip(shape, dims, strict=True)):
        return True
    return same_but_for_ones(shape, dims)
