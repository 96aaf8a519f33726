"""Everything that a training program keeps between runs: its weights, and its optimiser's state.

The file is a signature, a version and a count, then the state of the random numbers, which version 1 lacks, then for
each variable its name and its tensor record.
"""

import io
import struct

from paddle_core.core import random_state
from paddle_core.core.contents import snapshot
from paddle_core.core.errors import FormatError, PreconditionError, WrongTypeError
from paddle_core.core.scope import Scope
from paddle_core.core.vartype import VarType
from paddle_core.formats import tensor_stream
from paddle_core.formats.atomic import replace_file
from paddle_core.formats.files import Source, StrPath, as_path, from_file
from paddle_core.formats.weights import Declared, declared_weights, holds, listing, mismatch
from paddle_core.framework import Program, global_scope

__all__ = ["load_state", "save_state"]

_SIGNATURE = b"PCSTATE\n"
_VERSION = 2
_HEAD = struct.Struct("<8sII")
_RANDOM_STATE = struct.Struct("<q?")  # the arguments of random_state.resume
_NAME_SIZE = struct.Struct("<I")


def save_state(program: Program, path: StrPath, scope: Scope | None = None) -> None:
    """Write the program's persistable tensors, and the state of the random numbers, to one file.

    They are those of one whole step, even while another thread trains. A failure leaves an earlier file as it was.
    """
    path = as_path(path, "path")
    declared, scope = _arguments(program, scope)
    scope, position = snapshot(scope)
    if missing := [name for name in declared if not holds(scope, name)]:
        raise PreconditionError(f"the scope has no value for {listing(missing)}; run the startup program first")

    def write(stream: io.BufferedIOBase) -> None:
        stream.write(_HEAD.pack(_SIGNATURE, _VERSION, len(declared)))
        stream.write(_RANDOM_STATE.pack(position, random_state.is_seeded()))
        for name in declared:
            key = name.encode("utf-8", "surrogateescape")
            stream.write(_NAME_SIZE.pack(len(key)) + key)
            tensor_stream.write_dense(stream, scope[name].get_tensor())

    replace_file(path, write)


def load_state(program: Program, path: StrPath, scope: Scope | None = None) -> None:
    """Give the program's persistable tensors their saved values, and let the random numbers go on from there.

    The file may hold more tensors. On failure, nothing changes.
    """
    declared, scope = _arguments(program, scope)
    loaded = Scope()
    with from_file(as_path(path, "path")) as source:
        try:
            random = _read(source, declared, loaded)
        except FormatError as error:
            raise FormatError(f"{source.label}: {error}") from None
    loaded.erase([name for name in loaded if name not in declared])
    scope.update(loaded)
    if random is not None:
        random_state.resume(*random)


def _arguments(program: Program, scope: Scope | None) -> tuple[Declared, Scope]:
    if not isinstance(program, Program) or not isinstance(scope, Scope | None):
        raise WrongTypeError("a training state belongs to a Program and a Scope")
    declared = {name: var for name, var in declared_weights(program.desc).items() if var.type() == VarType.DENSE_TENSOR}
    return declared, global_scope() if scope is None else scope


def _read(source: Source, declared: Declared, scope: Scope) -> tuple[int, bool] | None:
    """Fills `scope`, and gives the random state if the file has one."""
    head = source.stream.read(_HEAD.size)
    if len(head) < _HEAD.size or not head.startswith(_SIGNATURE):
        raise FormatError("it is not a training state; save_state writes one")
    _, version, count = _HEAD.unpack(head)
    if not 1 <= version <= _VERSION:
        raise FormatError(f"it has format version {version}, and this release reads versions up to {_VERSION}")
    random = _RANDOM_STATE.unpack(_take(source, _RANDOM_STATE.size)) if version > 1 else None
    for _ in range(count):
        (size,) = _NAME_SIZE.unpack(_take(source, _NAME_SIZE.size))
        name = _take(source, size).decode("utf-8", "surrogateescape")
        header = tensor_stream.read_dense_header(source)
        if name in declared and (difference := mismatch(declared[name], header.dtype, header.dims)):
            raise FormatError(f"{name!r} does not fit: {difference}")
        tensor_stream.read_data(source, header, scope.var(name).get_tensor())
    if source.remaining():
        raise FormatError(f"it has {source.remaining()} bytes after its last variable")
    if missing := [name for name in declared if not holds(scope, name)]:
        raise FormatError(f"it has no value for {listing(missing)}; it may belong to another program")
    return random


def _take(source: Source, size: int) -> bytes:
    if size > source.remaining():
        raise FormatError("the file is cut short")
    return source.stream.read(size)
