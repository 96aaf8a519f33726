"""The first values of parameters, named as in `paddle.nn.initializer`. Each adds one op to a startup program."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError
from paddle_core.framework.block import Block
from paddle_core.framework.defaults import default_main_program
from paddle_core.framework.op_building import dtype_of, fill_attrs, value_attrs
from paddle_core.framework.variable import Variable

__all__ = [
    "Assign",
    "Constant",
    "Initializer",
    "KaimingNormal",
    "KaimingUniform",
    "Normal",
    "TruncatedNormal",
    "Uniform",
    "XavierNormal",
    "XavierUniform",
]

_Op = tuple[str, dict[str, Any]]


class Initializer(ABC):
    def __call__(self, var: Variable, block: Block | None = None) -> None:
        block = var.block if block is None else block
        op_type, attrs = self._op(var)
        if op_type.endswith("_random"):
            seed = block.program.random_seed or default_main_program().random_seed
            # Parameters of one shape must not start out equal, so each op has its own seed.
            own_seed = (seed * 1_000_003 + block.desc.op_size()) % 0x7FFFFFFF + 1 if seed else 0
            attrs |= {"shape": list(var.shape), "dtype": int(var.dtype), "seed": own_seed}
        block.append_op(type=op_type, outputs={"Out": [var]}, attrs=attrs)

    @abstractmethod
    def _op(self, var: Variable) -> _Op:
        """The op's type and attributes."""


@dataclass
class Constant(Initializer):
    value: float = 0.0

    def _op(self, var: Variable) -> _Op:
        return "fill_constant", fill_attrs(var.shape, var.dtype, self.value)


@dataclass(eq=False)
class Assign(Initializer):
    value: Any

    def _op(self, var: Variable) -> _Op:
        array = np.asarray(self.value, dtype_of(var))
        if array.shape != tuple(var.shape):
            raise InvalidArgumentError(f"{var.name!r} has shape {list(var.shape)}, not {list(array.shape)}")
        return "assign_value", value_attrs(array)


@dataclass
class Uniform(Initializer):
    low: float = -1.0
    high: float = 1.0

    def _op(self, var: Variable) -> _Op:
        return "uniform_random", {"min": self.low, "max": self.high}


@dataclass
class Normal(Initializer):
    mean: float = 0.0
    std: float = 1.0

    def _op(self, var: Variable) -> _Op:
        return "gaussian_random", {"mean": self.mean, "std": self.std}


class TruncatedNormal(Normal):
    """Within two deviations of the mean."""

    def _op(self, var: Variable) -> _Op:
        return "truncated_gaussian_random", super()._op(var)[1]


def _fans(shape: Sequence[int]) -> tuple[int, int]:
    """A matrix is [in, out]; a convolution's filter is [out, in, ...]."""
    if len(shape) <= 2:
        return (shape[0], shape[-1]) if shape else (1, 1)
    field = math.prod(shape[2:])
    return shape[1] * field, shape[0] * field


def _with_variance(variance: float, uniform: bool, var: Variable) -> _Op:
    limit = math.sqrt(3 * variance)
    return (Uniform(-limit, limit) if uniform else Normal(0.0, math.sqrt(variance)))._op(var)


@dataclass
class _Xavier(Initializer):
    fan_in: int | None = None
    fan_out: int | None = None
    _uniform = False

    def _op(self, var: Variable) -> _Op:
        fan_in, fan_out = _fans(var.shape)
        return _with_variance(2 / max((self.fan_in or fan_in) + (self.fan_out or fan_out), 1), self._uniform, var)


class XavierNormal(_Xavier):
    """Variance 2 / (fan_in + fan_out)."""


class XavierUniform(_Xavier):
    """Variance 2 / (fan_in + fan_out)."""

    _uniform = True


@dataclass
class _Kaiming(Initializer):
    fan_in: int | None = None
    negative_slope: float = 0.0
    nonlinearity: str = "relu"
    _uniform = False

    def _op(self, var: Variable) -> _Op:
        squared_gains = {"relu": 2.0, "leaky_relu": 2 / (1 + self.negative_slope**2), "tanh": 25 / 9, "linear": 1.0}
        if self.nonlinearity not in squared_gains:
            raise InvalidArgumentError(f"nonlinearity is {self.nonlinearity!r}; it can be {', '.join(squared_gains)}")
        fan_in = self.fan_in or _fans(var.shape)[0]
        return _with_variance(squared_gains[self.nonlinearity] / max(fan_in, 1), self._uniform, var)


class KaimingNormal(_Kaiming):
    """Variance 2 / fan_in, for relu."""


class KaimingUniform(_Kaiming):
    """Variance 2 / fan_in, for relu."""

    _uniform = True
