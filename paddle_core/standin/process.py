"""What Paddle keeps for a whole process: its flags, and its place in a cluster, which here is one process."""

from collections.abc import Iterable, Mapping
from typing import Any

from paddle_core.core.errors import InvalidArgumentError

_flags: dict[str, Any] = {"FLAGS_enable_pir_api": False, "FLAGS_use_mkldnn": False, "FLAGS_check_nan_inf": False}


def set_flags(flags: Mapping[str, Any]) -> None:
    """Remembered for `get_flags`, and without effect: they tune Paddle's own engine."""
    _flags.update(flags)


def get_flags(flags: str | Iterable[str]) -> dict[str, Any]:
    names = [flags] if isinstance(flags, str) else list(flags)
    if unknown := [name for name in names if name not in _flags]:
        raise InvalidArgumentError(f"paddle_core's stand-in has no flag {unknown[0]!r} until set_flags gives it one")
    return {name: _flags[name] for name in names}


def disable_signal_handler() -> None:
    """paddle_core installs none."""


def get_rank(group: object = None) -> int:
    return 0


def get_world_size(group: object = None) -> int:
    return 1
