"""Limits on what a model may ask for. Each is far above what real models need."""

from operator import index

from paddle_core.core.errors import InvalidArgumentError, did_you_mean

_HIGHEST = {"block_depth": 128, "rank": 9}  # what the stacks and pc_tensor.dims have room for


class NoSuchLimitError(InvalidArgumentError, AttributeError):
    """A limit's name is misspelt."""


class Limits:
    """Assign to an attribute of `paddle_core.limits` to change that limit for the process."""

    __slots__ = ("block_depth", "file_bytes", "rank", "run_bytes")

    def __init__(self) -> None:
        self.block_depth = 64
        self.rank = 9
        self.file_bytes = 16 << 30
        self.run_bytes = 16 << 30

    def __setattr__(self, name: str, value: int) -> None:
        if name not in self.__slots__:
            raise NoSuchLimitError(f"there is no limit {name!r}.{did_you_mean(name, self.__slots__)}")
        highest = _HIGHEST.get(name, 1 << 60)
        if isinstance(value, bool) or not hasattr(value, "__index__") or not 1 <= value <= highest:
            raise InvalidArgumentError(f"limits.{name} must be an integer from 1 to {highest}, not {value!r}")
        super().__setattr__(name, index(value))

    def __repr__(self) -> str:
        return f"Limits({', '.join(f'{name}={getattr(self, name)}' for name in self.__slots__)})"


limits = Limits()
