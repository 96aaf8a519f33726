"""Saving and loading, with Paddle's extra switches, its error classes, and its names for a model's outputs."""

import io
import os
from contextlib import suppress
from typing import Any

import paddle_core.framework.tensor_math as tensor_math
import paddle_core.static_io as static_io
from paddle_core.core import DenseTensor, SelectedRows
from paddle_core.core.errors import InvalidArgumentError, UnsupportedError, WrongTypeError
from paddle_core.core.vartype import VarType
from paddle_core.framework.executor import program_of
from paddle_core.framework.op_building import as_list, check_variable
from paddle_core.framework.program import Program
from paddle_core.standin.static.errors import also_raising
from paddle_core.static_io.inference_models import serialize_weights

__all__ = [
    "_get_valid_program", "_serialize_persistables", "load_inference_model", "normalize_program",
    "save_inference_model", "serialize_program",
]

_get_valid_program, _serialize_persistables = program_of, serialize_weights
_HARMLESS = ("clip_extra", "legacy_format", "skip_prune_program")  # of which attributes are written, and how


def _check_options(options: dict[str, Any], *known: str) -> None:
    if unknown := options.keys() - set(known):
        raise InvalidArgumentError(f"there is no option {min(unknown)!r}; there are {', '.join(known)}")


def _with_named_outputs(fetch_vars: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Code that serves a model asks for its outputs by the names that Paddle gives them."""
    _check_options(options, "program", *_HARMLESS)
    outputs = [check_variable(each, "each of fetch_vars") for each in as_list(fetch_vars)]
    program = program_of(options.get("program") or (outputs[0].block.program if outputs else None)).clone()
    outputs = [program.global_block().var(each.name) for each in outputs]
    for position, output in enumerate(outputs):
        if output.type == VarType.DENSE_TENSOR and output.dtype != VarType.BOOL:
            name = f"save_infer_model/scale_{position}"
            outputs[position] = tensor_math.scale(output, name=name)
            if not program.global_block().has_var(f"{name}.tmp_0"):
                outputs[position].name = f"{name}.tmp_0"
    return {"fetch_vars": outputs, "program": program}


@also_raising(ValueError)
def save_inference_model(path_prefix: Any, feed_vars: Any, fetch_vars: Any, executor: Any, **options: Any) -> None:
    static_io.save_inference_model(path_prefix, feed_vars, **_with_named_outputs(fetch_vars, options))


def serialize_program(feed_vars: Any, fetch_vars: Any, **options: Any) -> bytes:
    return static_io.serialize_program(feed_vars, **_with_named_outputs(fetch_vars, options))


def normalize_program(program: Program, feed_vars: Any, fetch_vars: Any, **options: Any) -> Program:
    if program is None:
        raise WrongTypeError("normalize_program needs a Program")
    arguments = _with_named_outputs(fetch_vars, options | {"program": program})
    return static_io.normalize_program(feed_vars=feed_vars, **arguments)


@also_raising(ValueError)
def load_inference_model(path_prefix: Any, executor: Any, **options: Any) -> list[Any]:
    _check_options(options, "model_filename", "params_filename")
    return static_io.load_inference_model(path_prefix, **options)


def save_persistables(executor: Any, dirname: Any, main_program: Any = None, filename: str | None = None) -> None:
    static_io.save_vars(executor, dirname, main_program, filename=filename)


def load_persistables(executor: Any, dirname: Any, main_program: Any = None, filename: str | None = None) -> None:
    static_io.load_vars(executor, dirname, main_program, filename=filename)


def save_object(obj: Any, path: Any, protocol: int = 4, use_binary_format: bool = False) -> None:
    """Paddle makes the folder first, whatever happens next."""
    if isinstance(path, str | os.PathLike) and os.path.dirname(path):
        with suppress(OSError):  # saving reports it
            os.makedirs(os.path.dirname(os.path.expanduser(path)), exist_ok=True)
    static_io.save_object(obj, path, protocol, use_binary_format)


def load_object(path: Any, return_numpy: bool = False) -> Any:
    with also_raising(ValueError):
        return static_io.load_object(path, return_numpy)


def _target(path: Any) -> Any:
    if not isinstance(path, str | os.PathLike | io.BytesIO):
        raise UnsupportedError(f"a tensor goes to and from a file or a BytesIO, not a {type(path).__name__}")
    return path


def save_record(value: DenseTensor | SelectedRows, path: Any) -> None:
    """Unlike `paddle.save`, this makes no folder."""
    with also_raising(RuntimeError):
        if not isinstance(_target(path), io.BytesIO) and not os.path.isdir(os.path.dirname(path) or os.curdir):
            raise InvalidArgumentError(f"the folder of '{path}' does not exist")
    static_io.save_object(value, path, use_binary_format=True)


@also_raising(RuntimeError)
def read_record(path: Any) -> Any:
    return static_io.load_object(_target(path))


def load_record_into(value: DenseTensor | SelectedRows, path: Any) -> None:
    value._assign(read_record(path))
