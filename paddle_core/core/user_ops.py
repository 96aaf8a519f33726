"""How users add ops to the table. The planner assumes nothing about what theirs compute."""

from functools import wraps
from typing import Any

from paddle_core.core import registry
from paddle_core.core.errors import WrongTypeError

_NAME_LISTS = ("inputs", "outputs", "no_need_buffer", "updates")


@wraps(registry.define_op)
def define_op(type: str, **options: Any) -> registry.OpDef:
    return registry.define_op(type, **_as_a_users(type, options))


@wraps(registry.numpy_op)
def numpy_op(type: str, **options: Any) -> Any:
    return registry.numpy_op(type, **_as_a_users(type, options))


def _as_a_users(type: str, options: dict[str, Any]) -> dict[str, Any]:
    for option, value in {"type": type, **options}.items():
        if option in ("type", *_NAME_LISTS) and not isinstance(value, str):
            raise WrongTypeError(f"{option} must be a string, such as 'X Y' for two slots, not {value!r:.80}")
    registry.find_op(type)  # so that a clash shows now, and a replacement is not replaced in turn
    return {**options, "builtin": False}
