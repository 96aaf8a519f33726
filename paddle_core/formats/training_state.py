"""Everything that a training program keeps between runs: its weights, its optimiser's state and its random numbers.

The file is a signature, a version, a count and the random state, then for each variable its name, its type and its
value. Version 1 has no random state and no types: all its values are dense tensors.
"""

import io
import struct
from typing import Any

from paddle_core.core import random_state
from paddle_core.core.contents import snapshot
from paddle_core.core.desc import VarDesc
from paddle_core.core.errors import FormatError, InvalidArgumentError, PreconditionError, WrongTypeError
from paddle_core.core.scope import Scope
from paddle_core.core.tensor import DenseTensor
from paddle_core.core.variable import Variable
from paddle_core.core.vartype import VarType, numpy_dtype
from paddle_core.formats import tensor_stream
from paddle_core.formats.atomic import replace_file
from paddle_core.formats.files import Source, StrPath, as_path, from_file
from paddle_core.formats.weights import Declared, holds, listing, mismatch, persistables
from paddle_core.framework.executor import global_scope
from paddle_core.framework.program import Program

__all__ = ["load_state", "save_state"]

_SIGNATURE = b"PCSTATE\n"
_VERSION = 2
_HEAD = struct.Struct("<8sII")
_RANDOM_STATE = struct.Struct("<q?")  # the arguments of random_state.resume
_NUMBER = struct.Struct("<I")  # a size, a type, or a list's length
_INDEX = struct.Struct("<q")  # a SelectedRows' height, its number of rows, or a row's id
_HAS_DATA = struct.Struct("<?")
_TENSORS = (VarType.DENSE_TENSOR, VarType.SELECTED_ROWS)  # a run may leave either under a declaration of the other
_COMPUTED = (*_TENSORS, VarType.DENSE_TENSOR_ARRAY)  # all that a run can change
_TYPES = (*_COMPUTED, VarType.VOCAB, VarType.STRINGS, VarType.RAW)


def save_state(program: Program, path: StrPath, scope: Scope | None = None) -> None:
    """Write the program's persistables, and the state of the random numbers, to one file.

    They are those of one whole step, even while another thread trains. A failure leaves an earlier file as it was.
    """
    path = as_path(path, "path")
    declared, scope = _arguments(program, scope)
    scope, position = snapshot(scope)
    if missing := _missing_tensors(declared, scope):
        raise PreconditionError(f"the scope has no value for {listing(missing)}; run the startup program first")
    declared = {name: desc for name, desc in declared.items() if desc.type() in _COMPUTED or holds(scope, name)}
    for name, desc in declared.items():
        if difference := _misfit(desc, scope.var(name)):  # load_state would refuse the file
            raise InvalidArgumentError(f"{name!r} cannot be saved: {difference}")

    def write(stream: io.BufferedIOBase) -> None:
        stream.write(_HEAD.pack(_SIGNATURE, _VERSION, len(declared)))
        stream.write(_RANDOM_STATE.pack(position, random_state.is_seeded()))
        for name, desc in declared.items():
            _write_text(stream, name)
            _write_value(stream, scope.var(name), desc.type())

    replace_file(path, write)


def load_state(program: Program, path: StrPath, scope: Scope | None = None) -> None:
    """Give the program's persistables their saved values, and let the random numbers go on from there.

    The file may hold more variables. On failure, nothing changes.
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
    declared = {name: desc for name, desc in persistables(program.desc).items() if desc.type() in _TYPES}
    return declared, global_scope() if scope is None else scope


def _missing_tensors(declared: Declared, scope: Scope) -> list[str]:
    """An array or a SelectedRows that nothing has written yet is merely empty."""
    return [name for name, desc in declared.items() if desc.type() == VarType.DENSE_TENSOR and not holds(scope, name)]


def _misfit(desc: VarDesc, variable: Variable) -> str | None:
    """How a value differs from its declaration, if it does."""
    kind = variable.type() or desc.type()
    if kind != desc.type() and not (kind in _TENSORS and desc.type() in _TENSORS):
        return f"it is a {kind.name}, not a {desc.type().name}"
    if kind == VarType.DENSE_TENSOR:
        return mismatch(desc, variable.get_tensor().dtype(), variable.get_tensor().shape())
    return None


def _write_bytes(stream: io.BufferedIOBase, data: bytes) -> None:
    stream.write(_NUMBER.pack(len(data)) + data)


def _write_text(stream: io.BufferedIOBase, text: str) -> None:
    _write_bytes(stream, text.encode("utf-8", "surrogateescape"))


def _write_value(stream: io.BufferedIOBase, variable: Variable, declared_type: VarType) -> None:
    kind = variable.type() or declared_type
    stream.write(_NUMBER.pack(kind))
    if kind == VarType.SELECTED_ROWS:
        rows = variable.get_selected_rows()
        stream.write(b"".join(map(_INDEX.pack, [rows.height(), len(rows.rows()), *rows.rows()])))
        _write_optional(stream, rows.get_tensor())
    elif kind == VarType.DENSE_TENSOR_ARRAY:
        array = variable.get_dense_tensor_array()
        stream.write(_NUMBER.pack(len(array)))
        for item in array:
            _write_optional(stream, item)
    elif kind == VarType.VOCAB:
        tensor_stream.write_vocabulary(stream, variable.get_map_tensor())
    elif kind == VarType.STRINGS:
        strings = variable.get_string_tensor()
        stream.write(_NUMBER.pack(len(strings)))
        for text in strings:
            _write_text(stream, text)
    elif kind == VarType.RAW:
        _write_bytes(stream, variable.get_bytes())
    else:
        tensor_stream.write_dense(stream, variable.get_tensor())


def _write_optional(stream: io.BufferedIOBase, tensor: DenseTensor) -> None:
    stream.write(_HAS_DATA.pack(tensor.is_initialized()))
    if tensor.is_initialized():
        tensor_stream.write_dense(stream, tensor)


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
        name = _read_text(source)
        kind = _number(source, _NUMBER) if version > 1 else VarType.DENSE_TENSOR
        if name in scope:
            raise FormatError(f"it has {name!r} twice")
        _read_value(source, kind, scope.var(name))
        if name in declared and kind == VarType.DENSE_TENSOR:
            _migrate_learning_rate(declared[name], scope[name].get_tensor())
        if name in declared and (difference := _misfit(declared[name], scope[name])):
            raise FormatError(f"{name!r} does not fit: {difference}")
    if source.remaining():
        raise FormatError(f"it has {source.remaining()} bytes after its last variable")
    if missing := _missing_tensors(declared, scope):
        raise FormatError(f"it has no value for {listing(missing)}; it may belong to another program")
    return random


def _migrate_learning_rate(desc: VarDesc, tensor: DenseTensor) -> None:
    """Release 0.1.0 stored it as float64 [1], whatever the parameters' dtype."""
    if "learning_rate" in desc.name() and not desc.shape() and (tensor.dtype(), tensor.shape()) == (VarType.FP64, [1]):
        tensor.set(tensor.numpy().astype(numpy_dtype(desc.dtype())).reshape(()))


def _read_value(source: Source, kind: int, variable: Variable) -> None:
    if kind not in _TYPES:
        raise FormatError(f"a variable has the unknown type {kind}")
    if kind == VarType.SELECTED_ROWS:
        rows, height, count = variable.get_selected_rows(), _number(source, _INDEX), _number(source, _INDEX)
        if height < 0:
            raise FormatError("a SelectedRows has a negative height")
        rows.set_height(height)
        rows.set_rows([_number(source, _INDEX) for _ in range(count)])
        _read_optional(source, rows.get_tensor())
    elif kind == VarType.DENSE_TENSOR_ARRAY:
        array = variable.get_dense_tensor_array()
        for _ in range(_number(source, _NUMBER)):
            array.append(_read_optional(source, DenseTensor()))
    elif kind == VarType.VOCAB:
        variable.set_vocab(tensor_stream.read_vocabulary(source))
    elif kind == VarType.STRINGS:
        variable.set_string_list([_read_text(source) for _ in range(_number(source, _NUMBER))])
    elif kind == VarType.RAW:
        variable.set_bytes(_read_bytes(source))
    else:
        tensor_stream.read_data(source, tensor_stream.read_dense_header(source), variable.get_tensor())


def _read_bytes(source: Source) -> bytes:
    return _take(source, _number(source, _NUMBER))


def _read_text(source: Source) -> str:
    return _read_bytes(source).decode("utf-8", "surrogateescape")


def _read_optional(source: Source, tensor: DenseTensor) -> DenseTensor:
    if _number(source, _HAS_DATA):
        tensor_stream.read_data(source, tensor_stream.read_dense_header(source), tensor)
    return tensor


def _number(source: Source, layout: struct.Struct) -> Any:
    return layout.unpack(_take(source, layout.size))[0]


def _take(source: Source, size: int) -> bytes:
    if size > source.remaining():
        raise FormatError("the file is cut short")
    return source.stream.read(size)
