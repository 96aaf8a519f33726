"""Names that do not repeat, as in `paddle.utils.unique_name`."""

from collections.abc import Iterator
from contextlib import contextmanager

from paddle_core._forks import lock_freed_by_fork
from paddle_core.core.errors import WrongTypeError

__all__ = ["UniqueNameGenerator", "generate", "guard", "switch"]

_counting = lock_freed_by_fork()


class UniqueNameGenerator:
    """Calling it with "fc" gives `prefix` + "fc_0", then "fc_1", and so on."""

    def __init__(self, prefix: str | None = None) -> None:
        self.prefix = prefix or ""
        self.ids: dict[str, int] = {}

    def __call__(self, key: str) -> str:
        with _counting:
            number = self.ids.get(key, 0)
            self.ids[key] = number + 1
        return f"{self.prefix}{key}_{number}"


_current = [UniqueNameGenerator()]


def generate(key: str) -> str:
    """`key` with the next number for it, such as "fc_0"."""
    return _current[0](key)


def switch(new_generator: UniqueNameGenerator | None = None) -> UniqueNameGenerator:
    """Count with another generator, or from zero again. Returns the old one."""
    if not (new_generator is None or callable(new_generator)):
        raise WrongTypeError(f"expected a UniqueNameGenerator, not {type(new_generator).__name__}")
    old, _current[0] = _current[0], new_generator or UniqueNameGenerator()
    return old


@contextmanager
def guard(new_generator: UniqueNameGenerator | str | bytes | None = None) -> Iterator[None]:
    """`switch` for the length of a `with`. A string is the prefix of a new generator."""
    if isinstance(new_generator, bytes):
        new_generator = new_generator.decode()
    old = switch(UniqueNameGenerator(new_generator) if isinstance(new_generator, str) else new_generator)
    try:
        yield
    finally:
        switch(old)
