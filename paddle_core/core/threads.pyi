from collections.abc import Callable
from typing import Any, TypeVar

_T = TypeVar("_T")

def with_stack_room(function: Callable[..., _T], *arguments: Any) -> _T: ...
