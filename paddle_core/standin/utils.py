"""`paddle.utils`, and the other helpers that have nothing to do with tensors."""

import functools
import random
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from itertools import islice
from types import ModuleType
from typing import Any, NoReturn, TypeVar

from paddle_core._forks import import_late
from paddle_core.core.errors import InvalidArgumentError, PreconditionError
from paddle_core.standin.refusals import refuse

_T = TypeVar("_T")
Reader = Callable[[], Iterable[_T]]


def try_import(module_name: str, err_msg: str | None = None) -> ModuleType:
    try:
        return import_module(module_name)
    except ImportError as error:
        raise ImportError(err_msg or f"{module_name} is needed, and cannot be imported: {error}") from error


def run_check() -> None:
    """Runs a small program, and says so. It is the first thing that Paddle's guides have a user try."""
    framework = import_late("framework")
    with framework.program_guard(program := framework.Program(), framework.Program()):
        ones = framework.full([2, 3], 1.0, "float32")
        total = framework.sum(framework.matmul(ones, ones, transpose_y=True))
    if (result := framework.Executor().run(program, fetch_list=[total])[0]) != 12:
        raise PreconditionError(f"paddle_core computed {result} where 12 is right")
    print("paddle_core stands in for Paddle, and runs static graphs on the CPU.")


def unchanged(function: _T | None = None) -> Any:
    """A decorator, with or without parentheses, that leaves its function as it is."""
    return unchanged if function is None else function


def deprecated(update_to: str = "", since: str = "", reason: str = "", level: int = 0) -> Any:
    return unchanged


def to_static(function: Callable[..., Any] | None = None, *arguments: Any, **options: Any) -> Any:
    """A module may decorate its functions with this, and still be imported. Calling one is refused."""
    if function is None:
        return to_static

    @functools.wraps(function, updated=())
    def refused(*arguments: Any, **options: Any) -> NoReturn:
        refuse("paddle.jit.to_static")

    return refused if hasattr(function, "__name__") else refused()  # a layer, which is about to be used


class Dataset:
    """A base class for samples by index. It needs nothing of Paddle, so its subclasses work."""


class IterableDataset(Dataset):
    """A base class for a stream of samples."""


def batch(reader: Reader[_T], batch_size: int, drop_last: bool = False) -> Reader[list[_T]]:
    """A reader of lists of `batch_size` samples."""
    if batch_size < 1:
        raise InvalidArgumentError(f"batch_size must be at least 1, not {batch_size}")

    def batches() -> Iterator[list[_T]]:
        samples = iter(reader())
        while taken := list(islice(samples, batch_size)):
            if len(taken) == batch_size or not drop_last:
                yield taken

    return batches


def shuffle(reader: Reader[_T], buf_size: int) -> Reader[_T]:
    """A reader that shuffles each run of `buf_size` samples."""

    def shuffled() -> Iterator[_T]:
        for samples in batch(reader, max(buf_size, 1))():
            random.shuffle(samples)
            yield from samples

    return shuffled
