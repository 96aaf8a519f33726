"""Chosen variables as Paddle's binary records: each in a file of its name, or all in one file in order of name."""

import io
import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from paddle_core.core.desc import VarDesc
from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.scope import Scope
from paddle_core.core.tensor import DenseTensor
from paddle_core.formats import tensor_stream
from paddle_core.formats.atomic import replace_file
from paddle_core.formats.files import StrPath, as_path, from_file
from paddle_core.formats.sniff import Kind, identify
from paddle_core.formats.variable_paths import paths_to_read, paths_to_write
from paddle_core.formats.weight_files import read_records
from paddle_core.framework.executor import global_scope, program_of
from paddle_core.framework.op_building import check_variable
from paddle_core.framework.program import Program
from paddle_core.framework.scope_values import stored_tensors
from paddle_core.framework.variable import Variable

Predicate = Callable[[Variable], bool] | None


def _chosen(program: Program | None, variables: Iterable[Variable] | None, predicate: Predicate) -> list[Variable]:
    if variables is None:
        variables = filter(predicate, stored_tensors(program_of(program)).values())
    return sorted((check_variable(each, "each of vars") for each in variables), key=lambda var: var.name)


def save_vars(
    executor: Any,
    dirname: StrPath,
    main_program: Program | None = None,
    vars: Iterable[Variable] | None = None,
    predicate: Predicate = None,
    filename: str | None = None,
) -> None:
    """Write `vars`, or the persistables that `predicate` accepts, from the global scope: a file each, or `filename`."""
    folder, scope = as_path(dirname, "dirname"), global_scope().snapshot()
    files: dict[str, list[DenseTensor]] = {}
    chosen = _chosen(main_program, vars, predicate)
    paths = paths_to_write(folder, (var.name for var in chosen)) if filename is None else {}
    for var in chosen:
        path = paths[var.name] if filename is None else os.path.join(folder, filename)
        files.setdefault(path, []).append(var.get_value(scope))
    for path, tensors in files.items():
        replace_file(path, partial(_write_all, tensors))


def _write_all(tensors: list[DenseTensor], stream: io.BufferedIOBase) -> None:
    for tensor in tensors:
        tensor_stream.write_dense(stream, tensor)


def load_vars(
    executor: Any,
    dirname: StrPath,
    main_program: Program | None = None,
    vars: Iterable[Variable] | None = None,
    predicate: Predicate = None,
    filename: str | None = None,
) -> None:
    """Put in the global scope what `save_vars` wrote for the same arguments: all of it or none."""
    folder = as_path(dirname, "dirname")
    path = folder if filename is None else os.path.join(folder, filename)
    global_scope().update(read_vars(path, _chosen(main_program, vars, predicate), is_combined=filename is not None))


def read_vars(path: str, variables: Iterable[Variable], is_combined: bool) -> Scope:
    files: dict[str, dict[str, VarDesc]] = {}
    chosen = _chosen(None, variables, None)
    paths = {} if is_combined else paths_to_read(path, (var.name for var in chosen))
    for var in chosen:
        files.setdefault(path if is_combined else paths[var.name], {})[var.name] = var.desc
    scope = Scope()
    for file, declared in files.items():
        with from_file(file) as source:
            read_records(source, declared, scope)
    return scope


def read_folder(folder: str) -> Scope:
    """Every file under it that holds a tensor, by its path from there."""
    scope = Scope()
    for path in (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names):
        with from_file(path) as source:
            if identify(source) == Kind.TENSORS:
                tensor = scope.var(os.path.relpath(path, folder).replace(os.sep, "/")).get_tensor()
                tensor_stream.read_data(source, tensor_stream.read_dense_header(source), tensor)
                if source.remaining():
                    raise InvalidArgumentError(f"'{path}' holds several tensors; give it as the path, with a var_list")
    return scope
