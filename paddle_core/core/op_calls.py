"""Calls the Python functions of an op, and names the op in what they raise."""

from collections.abc import Mapping, Sequence
from typing import Any

from paddle_core.core import errors
from paddle_core.core.registry import OpDef

_TRANSLATED: Sequence[tuple[type[Exception], type[errors.PaddleCoreError]]] = (
    (MemoryError, errors.OutOfMemoryError),
    (NotImplementedError, errors.UnsupportedError),
    (IndexError, errors.OutOfRangeError),
    (TypeError, errors.WrongTypeError),
    (ValueError, errors.InvalidArgumentError),
    (ArithmeticError, errors.InvalidArgumentError),
)


def call_by_slot(
    definition: OpDef, function: Any, inputs: Sequence[list[Any]], attrs: Mapping[str, Any], counts: Sequence[int]
) -> list[list[Any]]:
    """Call a kernel or a shape rule in the form that `numpy_op` documents."""
    arguments = [
        values if slot.variadic else values[0] if values else None
        for slot, values in zip(definition.inputs, inputs, strict=True)
    ]
    returned = function(*arguments, **attrs)
    if len(definition.outputs) <= 1:
        returned = (returned,)[: len(definition.outputs)]
    elif type(returned) not in (tuple, list) or len(returned) != len(definition.outputs):
        raise errors.InvalidArgumentError(f"it must return a tuple of {len(definition.outputs)} outputs")
    outputs = []
    for slot, count, value in zip(definition.outputs, counts, returned, strict=True):
        values = [None] * count if value is None or count == 0 else list(value) if slot.variadic else [value]
        if len(values) != count:
            raise errors.InvalidArgumentError(f"output {slot.name!r} has {count} variables for {len(values)} results")
        outputs.append(values)
    return outputs


def in_context(exception: BaseException, context: str) -> BaseException:
    """What to raise for an exception that came out of an op. `context` says which op."""
    if not isinstance(exception, Exception) or not context:
        return exception
    if isinstance(exception, errors.PaddleCoreError) and type(exception).__module__ == errors.__name__:
        error: Exception = type(exception)(context + str(exception))
    else:
        kind = next((ours for theirs, ours in _TRANSLATED if isinstance(exception, theirs)), errors.PreconditionError)
        error = kind(f"{context}{type(exception).__name__}: {exception}")
    error.__cause__ = exception
    return error
