"""Printing. Results go to standard output and messages to standard error, always as plain text."""

import json
import math
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, redirect_stdout
from enum import IntEnum
from typing import Any

from paddle_core.core.text import plain


class Exit(IntEnum):
    OK = 0
    FOUND = 1  # check found a problem, or diff a difference
    USAGE = 2
    FAILED = 3
    COMMAND_CANNOT_RUN = 126  # these two are a shell's, for exec
    COMMAND_NOT_FOUND = 127
    INTERRUPTED = 130
    BROKEN_PIPE = 141


def printing_as_messages() -> AbstractContextManager[object]:
    """For a run: what a model's `print` ops show is no part of the results."""
    return redirect_stdout(sys.stderr)


def show(line: str = "") -> None:
    print(plain(line))


def say(message: str) -> None:
    print(plain(message), file=sys.stderr)


def show_json(report: Any) -> None:
    print(json.dumps(_finite(report), indent=2))


def show_table(rows: Iterable[Sequence[object]], right: Sequence[int] = (), indent: str = "  ") -> None:
    """`right` lists the columns that are aligned right."""
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = [cell.rjust(widths[k]) if k in right else cell.ljust(widths[k]) for k, cell in enumerate(row)]
        print((indent + "  ".join(padded)).rstrip())


def size_text(size: float) -> str:
    for unit in ("B", "kB", "MB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} GB"


def shape_text(shape: Sequence[int] | None) -> str:
    return "" if shape is None else f"[{', '.join('?' if dim < 0 else str(dim) for dim in shape)}]"


def count_text(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity, so those become strings."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
