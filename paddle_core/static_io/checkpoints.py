"""Paddle's checkpoints: the parameters in PREFIX.pdparams, other state in PREFIX.pdopt, and PREFIX.pdmodel."""

import os
import pickle
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from paddle_core.core.errors import FormatError, InvalidArgumentError, MissingFileError, UnsupportedError
from paddle_core.core.op_values import Array
from paddle_core.formats.atomic import replacing
from paddle_core.formats.files import StrPath, as_path, is_file
from paddle_core.formats.legacy import for_paddle2
from paddle_core.formats.state_dict import read_state_dict
from paddle_core.formats.weights import listing
from paddle_core.framework.executor import program_of
from paddle_core.framework.program import Program
from paddle_core.framework.scope_values import is_result, set_values, stored_tensors
from paddle_core.framework.variable import Variable
from paddle_core.static_io.objects import checked_protocol
from paddle_core.static_io.variable_files import read_folder, read_vars

_PARAMETERS, _OTHER_STATE, _PROGRAM = _SUFFIXES = ".pdparams", ".pdopt", ".pdmodel"


def save(program: Program, model_path: StrPath, protocol: int = 4) -> None:
    """Write the program, and its persistables' values in the global scope, as `paddle.static.save` does.

    The values are those of one whole step. The three files are replaced together or not at all.
    """
    program, prefix = program_of(program), as_path(model_path, "model_path")
    dump = partial(pickle.dump, protocol=checked_protocol(protocol))
    if not os.path.basename(prefix):
        raise InvalidArgumentError(f"'{prefix}' names a folder; give a prefix, such as '{os.path.join(prefix, 'run')}'")
    declared, desc = stored_tensors(program), program.desc
    files: dict[str, dict[str, Array]] = {_PARAMETERS: {}, _OTHER_STATE: {}}
    for name, tensor in program.state_dict().items():
        files[_PARAMETERS if declared[name].is_parameter else _OTHER_STATE][name] = tensor.numpy()
    with suppress(UnsupportedError):  # resuming reads only the values, so ops that Paddle lacks must not prevent this
        desc = for_paddle2(desc)
    with replacing(prefix, f"'{prefix}{_PARAMETERS}'") as replacement:
        for suffix, arrays in files.items():
            replacement.stage(suffix, partial(dump, arrays))
        replacement.stage(_PROGRAM, lambda stream: stream.write(desc.serialize_to_string()))


def load(
    program: Program, model_path: StrPath, executor: Any = None, var_list: Sequence[Variable] | None = None
) -> None:
    """Give the program's persistables, or those in `var_list`, their saved values in the global scope: all or none.

    The path is one that `load_program_state` takes. A checkpoint must have them all; a folder may lack some.
    """
    program, path = program_of(program), as_path(model_path, "model_path")
    wanted = list(stored_tensors(program).values() if var_list is None else var_list)
    if var_list is None and not _prefix_of(path) and os.path.isdir(path):
        present = [var for var in wanted if is_file(os.path.join(path, var.name))]
        wanted = present or wanted  # if there are none, the error names one
        var_list = wanted
    state = load_program_state(path, var_list)
    if missing := [var.name for var in wanted if var.name not in state and not is_result(var)]:
        raise FormatError(f"'{path}' has no value for {listing(missing)}; it may belong to another program")
    set_values([(var, state[var.name]) for var in wanted if var.name in state], None)


def load_program_state(model_path: StrPath, var_list: Sequence[Variable] | None = None) -> dict[str, Array]:
    """The arrays by name in a checkpoint, given its prefix or one of its files. No code in its pickles is run.

    The path may also be what `save_vars` wrote: a folder, or one file together with its `var_list`.
    """
    path = as_path(model_path, "model_path")
    if prefix := _prefix_of(path):
        others = read_state_dict(prefix + _OTHER_STATE) if is_file(prefix + _OTHER_STATE) else {}
        return others | read_state_dict(prefix + _PARAMETERS)
    if not os.path.exists(path):
        raise MissingFileError(f"there is no checkpoint at '{path}': no '{_PARAMETERS}' file has that prefix")
    if var_list is None and not os.path.isdir(path):
        raise InvalidArgumentError(f"'{path}' holds no names, so var_list must say which variables it has")
    scope = read_folder(path) if var_list is None else read_vars(path, var_list, is_combined=not os.path.isdir(path))
    return {name: scope[name].get_tensor().numpy().copy() for name in scope}


def _prefix_of(path: str) -> str | None:
    stem, suffix = os.path.splitext(path)
    prefix = stem if suffix in _SUFFIXES else path
    return prefix if is_file(prefix + _PARAMETERS) else None


def set_program_state(program: Program, state_dict: Mapping[str, Any]) -> None:
    """`program.set_state_dict(state_dict)`, for what `load_program_state` gave."""
    program_of(program).set_state_dict(state_dict)
