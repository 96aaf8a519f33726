"""Labels that group a program's ops for people and for tools that draw it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from paddle_core.core.errors import InvalidArgumentError

current_path: ContextVar[str] = ContextVar("name_scope", default="/")
_times_entered: Counter[str] = Counter()


@contextmanager
def name_scope(prefix: str) -> Iterator[None]:
    """Ops that are added inside the `with` get an `op_namescope` such as "/encoder/block_1/". No result changes.

    A prefix that is used again in the same parent gets a number.
    """
    if not isinstance(prefix, str) or not prefix:
        raise InvalidArgumentError(f"a name scope needs a name, not {prefix!r:.80}")
    path = current_path.get() + prefix
    repeats = _times_entered[path]
    _times_entered[path] += 1
    token = current_path.set(f"{path}_{repeats}/" if repeats else f"{path}/")
    try:
        yield
    finally:
        current_path.reset(token)
