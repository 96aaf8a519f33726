"""Reading a program's weights from records: all in one file, or each in a file of its own."""

import os

import numpy as np

from paddle_core._forks import late_import
from paddle_core.core.desc import ProgramDesc, VarDesc
from paddle_core.core.errors import FormatError, LimitError, MissingFileError, OutOfMemoryError, PaddleCoreError
from paddle_core.core.op_values import Array
from paddle_core.core.scope import Scope
from paddle_core.core.variable import Variable
from paddle_core.core.vartype import VarType
from paddle_core.formats import tensor_stream
from paddle_core.formats.files import Source, from_file, is_file
from paddle_core.formats.sniff import Kind, identify, wrong_kind
from paddle_core.formats.variable_paths import paths_to_read
from paddle_core.formats.weights import Declared, listing, mismatch, names_read

_OTHER_MODEL = "The weights may belong to another model."


def held_dtype(variable: VarDesc, stored: VarType) -> VarType:
    """A float32 weight may be stored in half precision to make its file smaller, and is widened as it is read."""
    return VarType.FP32 if stored in (VarType.FP16, VarType.BF16) and variable.dtype() == VarType.FP32 else stored


def widened(halves: Array, dtype: VarType) -> Array:
    """The same numbers as float32."""
    with late_import:
        from paddle_core.core.bfloat16 import widen

    return widen(halves) if dtype == VarType.BF16 else halves.astype(np.float32)


def read_weight_folder(folder: str, program: ProgramDesc, declared: Declared) -> Scope:
    """Read one file per variable. Old exports declare optimiser state that no op reads, and that may be left out."""
    paths, scope = paths_to_read(folder, declared), Scope()
    absent = {name for name, path in paths.items() if not (is_file(path) or os.path.exists(path))}
    if absent and (needed := sorted(absent & names_read(program))):
        raise MissingFileError(f"'{folder}' lacks the files of these weights: {listing(needed)}")
    for name, path in paths.items():
        if name not in absent:
            with from_file(path) as source:
                read_records(source, {name: declared[name]}, scope)
    return scope


def read_records(source: Source, declared: Declared, scope: Scope) -> None:
    """The file has no names: its records are in the order of `declared`."""
    kind = identify(source)
    if kind != Kind.TENSORS and (kind != Kind.EMPTY or declared):
        raise wrong_kind(source, kind, "a file of weights")
    for position, (name, variable) in enumerate(declared.items()):
        if not source.remaining():
            raise FormatError(
                f"{source.label} ends after {position} of the program's {len(declared)} weights, before {name!r}. "
                "It is cut short, or belongs to another model."
            )
        try:
            _read_record(source, variable, scope.var(name))
        except PaddleCoreError as error:
            reported = type(error) if isinstance(error, LimitError | OutOfMemoryError) else FormatError
            raise reported(f"{source.label}, weight {name!r}: {error}") from None
    if extra := source.remaining():
        raise FormatError(
            f"{source.label} has {extra} bytes after the program's {len(declared)} weights. {_OTHER_MODEL}"
        )


def _read_record(source: Source, variable: VarDesc, target: Variable) -> None:
    kind = variable.type()
    if kind == VarType.VOCAB:
        target.set_vocab(tensor_stream.read_vocabulary(source))
        return
    sparse = kind == VarType.SELECTED_ROWS
    header = tensor_stream.read_rows_header(source) if sparse else tensor_stream.read_dense_header(source)
    dtype = held_dtype(variable, header.dtype)
    if difference := mismatch(variable, dtype, header.dims):
        raise FormatError(f"{difference}. {_OTHER_MODEL}")
    if sparse:
        tensor_stream.read_rows(source, header, target.get_selected_rows())
    else:
        tensor_stream.read_data(source, header, target.get_tensor())
    if dtype != header.dtype:
        tensor = target.get_selected_rows().get_tensor() if sparse else target.get_tensor()
        tensor.set(widened(tensor.numpy(), header.dtype))
