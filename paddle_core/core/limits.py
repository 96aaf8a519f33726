"""Limits on what a model may ask for. Each is far above what real models need."""

from paddle_core.core.errors import InvalidArgumentError

_HIGHEST = {"block_depth": 128, "rank": 9}  # what the stacks and pc_tensor.dims have room for


class Limits:
    """Assign to an attribute of `paddle_core.limits` to change that limit for the process."""

    __slots__ = ("block_depth", "file_bytes", "rank", "run_bytes")

    def __init__(self) -> None:
        self.block_depth = 64
        self.rank = 9
        self.file_bytes = 16 << 30
        self.run_bytes = 16 << 30

    def __setattr__(self, name: str, value: int) -> None:
        highest = _HIGHEST.get(name, 1 << 60)
        if not isinstance(value, int) or not 1 <= value <= highest:
            raise InvalidArgumentError(f"limits.{name} must be an integer from 1 to {highest}, not {value!r}")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"Limits({', '.join(f'{name}={getattr(self, name)}' for name in self.__slots__)})"


limits = Limits()
