"""Writing a model as NAME.pdmodel and NAME.pdiparams."""

import filecmp
import io
import os
from contextlib import ExitStack

from paddle_core._forks import lock_freed_by_fork
from paddle_core.core.desc import ProgramDesc
from paddle_core.core.errors import (
    AlreadyExistsError,
    FileAccessError,
    FormatError,
    InvalidArgumentError,
    PreconditionError,
    UnsupportedError,
)
from paddle_core.core.scope import Scope
from paddle_core.core.tensor import DenseTensor
from paddle_core.core.vartype import VarType
from paddle_core.formats.atomic import replace_together, staged
from paddle_core.formats.files import StrPath, as_path, from_file
from paddle_core.formats.legacy import for_paddle2
from paddle_core.formats.locate import is_pir_file
from paddle_core.formats.tensor_stream import write_dense
from paddle_core.formats.weights import declared_weights, holds, listing, mismatch, names_read, read_weights

_swapping = lock_freed_by_fork()  # two threads that save to one prefix must not interleave their files


def saved_files(prefix: StrPath) -> tuple[str, str]:
    """The program file and the weights file that saving to `prefix` writes."""
    path = as_path(prefix, "the prefix")
    stem, suffix = os.path.splitext(path)
    if suffix == ".json":
        raise InvalidArgumentError(f"'{path}': models are saved as .pdmodel, not as JSON; give the prefix '{stem}'")
    if os.path.basename(path) in ("", os.curdir, os.pardir):
        raise InvalidArgumentError(f"'{path}' names a folder; give a prefix, such as '{os.path.join(path, 'model')}'")
    stem = stem if suffix in (".pdmodel", ".pdiparams") else path
    return stem + ".pdmodel", stem + ".pdiparams"


def save_files(prefix: StrPath, program: ProgramDesc, scope: Scope) -> None:
    program_file, weights_file = saved_files(prefix)
    program = for_paddle2(program)
    tensors = _tensors_to_save(program, scope)
    program_bytes = program.serialize_to_string()

    def write_weights(stream: io.BufferedIOBase) -> None:
        for tensor in tensors or ():
            write_dense(stream, tensor)

    try:
        os.makedirs(os.path.dirname(program_file) or os.curdir, exist_ok=True)
        with ExitStack() as stack:
            new_program = stack.enter_context(staged(program_file, lambda stream: stream.write(program_bytes)))
            new_files: dict[str, str | None] = {program_file: new_program}
            if tensors is None:
                _check_old_weights_fit(program, weights_file)
            else:
                new_weights = stack.enter_context(staged(weights_file, write_weights)) if tensors else None
                _check_json_keeps_its_weights(weights_file, new_weights)
                new_files[weights_file] = new_weights
            with _swapping:
                replace_together(new_files)
    except FileAccessError:
        raise
    except OSError as error:
        raise FileAccessError(f"'{program_file}' cannot be written: {error.strerror or error}") from None


def _tensors_to_save(program: ProgramDesc, scope: Scope) -> list[DenseTensor] | None:
    """In the file's order, or None for a program that was loaded without weights. Edits `program` to agree."""
    declared = declared_weights(program)
    absent = {name for name in declared if not holds(scope, name)}
    if declared and len(absent) == len(declared):
        return None
    if needed := sorted(absent & names_read(program)):
        raise PreconditionError(f"the model cannot be saved while these weights have no value: {listing(needed)}")
    tensors = []
    for name, variable in declared.items():
        if name in absent:
            variable.set_persistable(False)
            continue
        if variable.type() == VarType.SELECTED_ROWS:
            raise UnsupportedError(f"weight {name!r} is a SelectedRows, which a .pdiparams file cannot hold")
        tensor = scope[name].get_tensor()
        if difference := mismatch(variable, tensor._dtype(), tensor.shape()):
            raise InvalidArgumentError(f"weight {name!r} cannot be saved: {difference}")
        tensors.append(tensor)
    return tensors


def _check_old_weights_fit(program: ProgramDesc, weights_file: str) -> None:
    if os.path.exists(weights_file):
        try:
            with from_file(weights_file) as source:
                read_weights(source, declared_weights(program), Scope())
        except FormatError as error:
            raise AlreadyExistsError(f"the model has no weights to replace those already there, and {error}") from None


def _check_json_keeps_its_weights(weights_file: str, new_weights: str | None) -> None:
    """NAME.json and NAME.pdmodel share NAME.pdiparams."""
    stem = weights_file.removesuffix(".pdiparams")
    if not (os.path.isfile(weights_file) and is_pir_file(stem + ".json")):
        return
    if new_weights is None or not filecmp.cmp(weights_file, new_weights, shallow=False):
        raise AlreadyExistsError(f"saving would change '{weights_file}', which '{stem}.json' needs; use another prefix")
