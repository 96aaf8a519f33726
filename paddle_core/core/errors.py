"""The errors of paddle_core. Each is also the built-in class that Paddle raises in its place."""

from collections.abc import Iterable

from paddle_core._forks import late_import


class PaddleCoreError(Exception):
    """The base of every error that paddle_core raises for bad input."""


class InvalidArgumentError(PaddleCoreError, ValueError):
    """A value, shape or attribute is not acceptable."""


class WrongTypeError(PaddleCoreError, TypeError):
    """An argument has the wrong Python type."""


class NotFoundError(PaddleCoreError, RuntimeError):
    """Something named does not exist."""


class MissingKeyError(NotFoundError, KeyError):
    """A mapping has no such name."""

    __str__ = Exception.__str__  # KeyError's would put the whole message in quotes


class AlreadyExistsError(PaddleCoreError, RuntimeError):
    """A name is already in use."""


class NameInUseError(AlreadyExistsError, ValueError):
    """A variable cannot take the name of another."""


class OutOfRangeError(PaddleCoreError, IndexError):
    """An index lies outside what it indexes."""


class UnsupportedError(PaddleCoreError, NotImplementedError):
    """An op, attribute or dtype that paddle_core does not implement."""


class PreconditionError(PaddleCoreError, RuntimeError):
    """An object is not in the state that the call needs."""


class OutOfMemoryError(PaddleCoreError, MemoryError):
    """Memory ran out, or a run passed its memory limit."""


class LimitError(PaddleCoreError, RuntimeError):
    """Input passes one of the stated limits."""


class DeadlineError(PaddleCoreError, TimeoutError):
    """A run passed its deadline."""


class FormatError(PaddleCoreError, ValueError):
    """A file or a byte string is damaged, or is not what it should be."""


class MissingFileError(PaddleCoreError, FileNotFoundError):
    """A model's file is not there."""


class FileAccessError(PaddleCoreError, OSError):
    """A file could not be read or written."""


_BY_STATUS: dict[int, type[PaddleCoreError]] = {
    1: InvalidArgumentError,
    2: NotFoundError,
    3: AlreadyExistsError,
    4: OutOfRangeError,
    5: UnsupportedError,
    6: PreconditionError,
    7: OutOfMemoryError,
    8: WrongTypeError,
    9: LimitError,
    10: DeadlineError,
}


def from_status(status: int, message: bytes, context: str = "") -> PaddleCoreError:
    """The error for a C `pc_error`: `raise from_status(error.status, error.message)`."""
    return _BY_STATUS.get(status, PreconditionError)(context + message.decode("utf-8", "replace"))


def status_of(error: BaseException, default: int) -> int:
    return next((status for status, kind in _BY_STATUS.items() if isinstance(error, kind)), default)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append that offers the known names nearest to `name`, or ""."""
    with late_import:
        import difflib  # only errors pay for this import

    nearest = difflib.get_close_matches(name[:200], list(known), n=3)
    return f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
