"""A program and its weights in the global scope, to and from the files that `paddle_core.load` and Paddle open."""

import io
import os
from collections.abc import Sequence
from typing import Any

import paddle_core.surgery as surgery
from paddle_core.core.errors import InvalidArgumentError, PreconditionError, WrongTypeError
from paddle_core.core.scope import Scope
from paddle_core.formats.atomic import replace_file
from paddle_core.formats.files import StrPath, as_path, from_bytes, from_file
from paddle_core.formats.legacy import for_paddle2
from paddle_core.formats.saving import save_files
from paddle_core.formats.weight_files import read_records
from paddle_core.formats.weights import holds, listing, stored_variables
from paddle_core.formats.writers import WRITERS
from paddle_core.framework.executor import global_scope, program_of
from paddle_core.framework.op_building import as_list, check_variable
from paddle_core.framework.program import Program
from paddle_core.framework.variable import Variable
from paddle_core.model import load, loads

Variables = Variable | Sequence[Variable]


def normalize_program(program: Program, feed_vars: Variables, fetch_vars: Variables) -> Program:
    """A copy for inference: only what computes `fetch_vars` from `feed_vars`, in test mode, with feed and fetch ops."""
    if program is None:
        raise WrongTypeError("normalize_program needs a Program")
    program = program_of(program)
    feeds, fetches = _names(feed_vars, "feed_vars"), _names(fetch_vars, "fetch_vars")
    whole = surgery.Parts(program, global_scope().snapshot(), program.desc.get_feed_target_names(), [])
    result = surgery.for_inference(surgery.extract(whole, feeds, fetches))
    for var in result.list_vars():  # how it was trained says nothing about how it may be fine-tuned
        var.desc.clear_stop_gradient()
        if var.desc.is_parameter():
            var.desc.clear_is_parameter()
    return result


def _names(variables: Variables, what: str) -> list[str]:
    return [check_variable(each, f"each of {what}").name for each in as_list(variables)]


def _normalized(program: Program | None, feed_vars: Variables, fetch_vars: Variables) -> Program:
    if program is None:
        program = next((each.block.program for each in as_list(fetch_vars) if isinstance(each, Variable)), None)
    return normalize_program(program_of(program), feed_vars, fetch_vars)


def _weights_of(program: Program) -> Scope:
    scope = global_scope().snapshot()
    if missing := [name for name in stored_variables(program.desc) if not holds(scope, name)]:
        raise PreconditionError(f"the global scope has no value for {listing(missing)}; run the startup program first")
    return scope


def save_inference_model(
    path_prefix: StrPath,
    feed_vars: Variables,
    fetch_vars: Variables,
    executor: Any = None,
    *,
    program: Program | None = None,
) -> None:
    """Write what computes `fetch_vars` from `feed_vars` as PREFIX.pdmodel and PREFIX.pdiparams, as `Model.save` does.

    `program` is by default that of `fetch_vars`, and is not changed. The weights are those in the global scope.
    """
    program = _normalized(program, feed_vars, fetch_vars)
    save_files(path_prefix, program.desc, _weights_of(program), None)


def load_inference_model(
    path_prefix: StrPath | None, executor: Any = None, *, model_filename: Any = None, params_filename: Any = None
) -> list[Any]:
    """Put a model's weights in the global scope, and return [its program, its inputs' names, its output Variables].

    The path is any that `paddle_core.load` takes, or else the folder of the two files that are named. With None for
    the path, those two arguments are the files' contents.
    """
    if path_prefix is None:
        model = loads(model_filename, params_filename)
    else:
        path = as_path(path_prefix, "path_prefix")
        program_file = path if model_filename is None else os.path.join(path, model_filename)
        model = load(program_file, None if params_filename is None else os.path.join(path, params_filename))
    model._require_weights()
    global_scope().update(model.scope)
    return [model.program, model.feed_names, [model.program.global_block().var(name) for name in model.fetch_names]]


def serialize_program(feed_vars: Variables, fetch_vars: Variables, *, program: Program | None = None) -> bytes:
    """The contents of the .pdmodel file that `save_inference_model` would write."""
    return for_paddle2(_normalized(program, feed_vars, fetch_vars).desc).serialize_to_string()


def serialize_persistables(
    feed_vars: Variables, fetch_vars: Variables, executor: Any = None, *, program: Program | None = None
) -> bytes | None:
    """The contents of the .pdiparams file that `save_inference_model` would write; None if there are no weights."""
    return serialize_weights(_normalized(program, feed_vars, fetch_vars))


def serialize_weights(program: Program, executor: Any = None) -> bytes | None:
    contents = WRITERS["pdmodel"].contents
    assert contents is not None
    write, stream = contents(program.desc, _weights_of(program)).weights, io.BytesIO()
    if write is None:
        return None
    write(stream)
    return stream.getvalue()


def deserialize_program(data: bytes) -> Program:
    """The program that `serialize_program` gave, or that a model's program file holds."""
    return loads(data).program


def deserialize_persistables(program: Program, data: bytes | None, executor: Any = None) -> None:
    """Put the weights that `serialize_persistables` gave in the global scope: all of them or none."""
    if not isinstance(program, Program):
        raise WrongTypeError(f"program must be a Program, not {type(program).__name__}")
    staged = Scope()
    read_records(from_bytes(data or b"", "the data argument"), stored_variables(program.desc), staged)
    global_scope().update(staged)


def save_to_file(path: StrPath, content: bytes) -> None:
    """Write bytes to a file. A failure leaves an earlier file as it was."""
    if not isinstance(content, bytes):
        raise InvalidArgumentError(f"the content must be bytes, not {type(content).__name__}")
    replace_file(as_path(path, "path"), lambda stream: stream.write(content))


def load_from_file(path: StrPath) -> bytes:
    """The bytes of a file."""
    with from_file(as_path(path, "path")) as source:
        return source.stream.read()
