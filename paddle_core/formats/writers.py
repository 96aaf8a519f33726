"""The formats that a model can be saved in. A writer says what the files hold; `saving` puts them in place."""

import io
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from paddle_core._forks import late_import
from paddle_core.core.desc import ProgramDesc, VarDesc
from paddle_core.core.errors import InvalidArgumentError, PreconditionError, UnsupportedError
from paddle_core.core.scope import Scope
from paddle_core.core.vartype import VarType
from paddle_core.formats.atomic import Write
from paddle_core.formats.legacy import for_paddle2
from paddle_core.formats.tensor_stream import write_dense, write_vocabulary
from paddle_core.formats.weights import holds, listing, mismatch, names_read, persistables, stored_variables

_NOT_STATE = (VarType.FEED_MINIBATCH, VarType.FETCH_LIST, VarType.READER, VarType.STEP_SCOPES)


class Contents(NamedTuple):
    program: bytes
    weights: Write | None  # None if there is no such file, or the model was loaded without it


class Writer(NamedTuple):
    program_suffix: str
    weights_suffix: str
    # Raises for what the format cannot express. None for ONNX, whose contents come from a later layer.
    contents: Callable[[ProgramDesc, Scope], Contents] | None


def _pdmodel(program: ProgramDesc, scope: Scope) -> Contents:
    program = for_paddle2(program)
    weights = _pdiparams(program, scope)
    return Contents(program.serialize_to_string(), weights)


def _json(program: ProgramDesc, scope: Scope) -> Contents:
    with late_import:
        from paddle_core.formats.pir.writing import write_pir  # its tables are of no use to a .pdmodel

    program = ProgramDesc(program)
    weights = _pdiparams(program, scope)
    return Contents(write_pir(program, scope), weights)


WRITERS = {
    "pdmodel": Writer(".pdmodel", ".pdiparams", _pdmodel),
    "json": Writer(".json", ".pdiparams", _json),
    "onnx": Writer(".onnx", ".onnx.data", None),
}
DEFAULT_FORMAT = "pdmodel"


def _pdiparams(program: ProgramDesc, scope: Scope) -> Write | None:
    records = _records(program, scope)

    def write_weights(stream: io.BufferedIOBase) -> None:
        for write in records:
            write(stream)

    return write_weights if records else None


def _records(program: ProgramDesc, scope: Scope) -> list[Write]:
    """Those of a .pdiparams file, in its order. Edits `program` to agree."""
    declared = stored_variables(program)
    for name, variable in persistables(program).items():
        if name not in declared and variable.type() not in _NOT_STATE and _has_contents(scope, name):
            raise _no_record_for(variable)
    absent = {name for name in declared if not holds(scope, name)}
    if len(absent) == len(declared):
        return []
    if needed := sorted(absent & names_read(program)):
        raise PreconditionError(f"the model cannot be saved while these weights have no value: {listing(needed)}")
    for name in absent:
        declared.pop(name).set_persistable(False)
    return [_record(variable, scope) for variable in declared.values()]


def _has_contents(scope: Scope, name: str) -> bool:
    if not holds(scope, name):
        return False
    return scope[name].type() != VarType.DENSE_TENSOR_ARRAY or len(scope[name].get_dense_tensor_array()) > 0


def _record(variable: VarDesc, scope: Scope) -> Write:
    name = variable.name()
    if variable.type() == VarType.VOCAB:
        return partial(write_vocabulary, vocabulary=scope[name].get_map_tensor())
    if variable.type() != VarType.DENSE_TENSOR:
        raise _no_record_for(variable)
    tensor = scope[name].get_tensor()
    if difference := mismatch(variable, tensor.dtype(), tensor.shape()):
        raise InvalidArgumentError(f"weight {name!r} cannot be saved: {difference}")
    return partial(write_dense, tensor=tensor)


def _no_record_for(variable: VarDesc) -> UnsupportedError:
    return UnsupportedError(
        f"nothing was written, since a .pdiparams file cannot hold the {variable.type().name} {variable.name()!r}"
    )
