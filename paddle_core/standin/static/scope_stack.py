"""`paddle.base.default_scope_funcs`: each thread's stack of nested scopes."""

import threading
from collections.abc import Callable

from paddle_core.core import Scope, Variable

__all__ = ["enter_local_scope", "find_var", "get_cur_scope", "leave_local_scope", "scoped_function", "var"]

_thread = threading.local()


def get_cur_scope() -> Scope:
    scope: Scope = vars(_thread).setdefault("scope", Scope())
    return scope


def enter_local_scope() -> None:
    _thread.scope = get_cur_scope().new_scope()


def leave_local_scope() -> None:
    _thread.scope = get_cur_scope().parent or Scope()
    _thread.scope.drop_kids()


def var(name: str) -> Variable:
    return get_cur_scope().var(name)


def find_var(name: str) -> Variable | None:
    return get_cur_scope().find_var(name)


def scoped_function(func: Callable[[], object]) -> None:
    enter_local_scope()
    try:
        func()
    finally:
        leave_local_scope()
