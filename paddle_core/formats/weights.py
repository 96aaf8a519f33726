"""Which variables of a program are weights, and reading them into a scope."""

import os
from collections.abc import Iterable, Mapping, Sequence

from paddle_core._forks import late_import
from paddle_core.core.desc import ProgramDesc, VarDesc
from paddle_core.core.errors import FormatError, LimitError, MissingFileError, OutOfMemoryError, PaddleCoreError
from paddle_core.core.scope import Scope
from paddle_core.core.vartype import VarType
from paddle_core.formats import tensor_stream
from paddle_core.formats.files import Source, from_file, variable_file
from paddle_core.formats.sniff import Kind, identify, wrong_kind

Declared = Mapping[str, VarDesc]

_STORED_TYPES = (VarType.DENSE_TENSOR, VarType.SELECTED_ROWS)
_OTHER_MODEL = "The weights may belong to another model."


def declared_weights(program: ProgramDesc) -> dict[str, VarDesc]:
    """The persistable tensors of all blocks, in the order of a combined file."""
    found: dict[str, VarDesc] = {}
    for index in range(program.num_blocks()):
        for variable in program.block(index).all_vars():
            if variable.persistable() and variable.type() in _STORED_TYPES:
                found.setdefault(variable.name(), variable)
    return dict(sorted(found.items()))


def names_read(program: ProgramDesc) -> set[str]:
    blocks = map(program.block, range(program.num_blocks()))
    return {name for block in blocks for op in block.all_ops() for name in op.input_arg_names(with_attr_var=True)}


def holds(scope: Scope, name: str) -> bool:
    variable = scope.find_var(name)
    if variable is not None and variable.type() == VarType.DENSE_TENSOR:
        return variable.get_tensor().is_initialized()
    return variable is not None and variable.is_initialized()


def listing(names: Iterable[str], most: int = 5) -> str:
    quoted = [f"{name!r:.100}" for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


def mismatch(variable: VarDesc, dtype: VarType, dims: Sequence[int]) -> str | None:
    """How a tensor differs from its declaration, if it does. Dims of 1 do not count: releases disagree about them."""
    shape = variable.shape()
    if dtype == variable.dtype() and shape == list(dims):
        return None
    if variable.type() == VarType.SELECTED_ROWS:
        shape = [-1, *shape[1:]]
    fits = len(shape) == len(dims) and all(want < 0 or want == got for want, got in zip(shape, dims, strict=True))
    if dtype == variable.dtype() and (fits or [d for d in shape if d != 1] == [d for d in dims if d != 1]):
        return None
    declared = getattr(variable.dtype(), "name", "an unknown dtype")
    return f"it is {dtype.name} {list(dims)}, but the program expects {declared} {list(shape)}"


def read_weights(source: Source, declared: Declared, scope: Scope) -> None:
    """Read one file that holds all the weights: tensor records, or a pickled state dict."""
    kind = identify(source)
    if kind == Kind.PICKLE:
        with late_import:
            from paddle_core.formats.state_dict import fill_from_state_dict  # few models need pickle

        fill_from_state_dict(source, declared, scope)
    elif kind == Kind.TENSORS or (kind == Kind.EMPTY and not declared):
        _read_records(source, declared, scope)
    else:
        raise wrong_kind(source, kind, "a file of weights")


def read_weight_folder(folder: str, program: ProgramDesc, declared: Declared, scope: Scope) -> None:
    """Read one file per variable. Old exports declare optimiser state that no op reads, and that may be left out."""
    paths = {name: variable_file(folder, name) for name in declared}
    absent = {name for name, path in paths.items() if not os.path.exists(path)}
    if absent and (needed := sorted(absent & names_read(program))):
        raise MissingFileError(f"'{folder}' lacks the files of these weights: {listing(needed)}")
    for name, path in paths.items():
        if name not in absent:
            with from_file(path) as source:
                if (kind := identify(source)) != Kind.TENSORS:
                    raise wrong_kind(source, kind, "a file of weights")
                _read_records(source, {name: declared[name]}, scope)


def _read_records(source: Source, declared: Declared, scope: Scope) -> None:
    for position, (name, variable) in enumerate(declared.items()):
        if not source.remaining():
            raise FormatError(
                f"{source.label} ends after {position} of the program's {len(declared)} weights, before {name!r}. "
                "It is cut short, or belongs to another model."
            )
        try:
            _read_record(source, variable, scope)
        except PaddleCoreError as error:
            kind = type(error) if isinstance(error, LimitError | OutOfMemoryError) else FormatError
            raise kind(f"{source.label}, weight {name!r}: {error}") from None
    if extra := source.remaining():
        raise FormatError(
            f"{source.label} has {extra} bytes after the program's {len(declared)} weights. {_OTHER_MODEL}"
        )


def _read_record(source: Source, variable: VarDesc, scope: Scope) -> None:
    sparse = variable.type() == VarType.SELECTED_ROWS
    header = tensor_stream.read_rows_header(source) if sparse else tensor_stream.read_dense_header(source)
    if difference := mismatch(variable, header.dtype, header.dims):
        raise FormatError(f"{difference}. {_OTHER_MODEL}")
    target = scope.var(variable.name())
    if sparse:
        tensor_stream.read_rows(source, header, target.get_selected_rows())
    else:
        tensor_stream.read_data(source, header, target.get_tensor())
