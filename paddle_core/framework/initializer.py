"""The first values of parameters, named as in `paddle.nn.initializer`. Each adds its ops to a startup program."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_core.core.bfloat16 import widen
from paddle_core.core.errors import InvalidArgumentError, WrongTypeError
from paddle_core.core.vartype import VarType
from paddle_core.framework.block import Block
from paddle_core.framework.defaults import default_main_program
from paddle_core.framework.op_building import append, apply, dtype_of, fill_attrs, value_attrs
from paddle_core.framework.variable import Variable

__all__ = [
    "Assign", "Bilinear", "Constant", "Dirac", "Initializer", "KaimingNormal", "KaimingUniform", "Normal", "Orthogonal",
    "TruncatedNormal", "Uniform", "XavierNormal", "XavierUniform", "calculate_gain", "set_global_initializer",
]

_Op = tuple[str, dict[str, Any]]
_HALVES = (VarType.FP16, VarType.BF16)
_GAINS = {"tanh": 5 / 3, "relu": math.sqrt(2), "selu": 3 / 4, "sigmoid": 1.0, "linear": 1.0} | {
    f"conv{rank}d{suffix}": 1.0 for rank in (1, 2, 3) for suffix in ("", "_transpose")
}


class Initializer(ABC):
    """Calling one with a variable appends the ops that give it its first value."""

    seed = 0  # of a random one; 0 leaves it to the program's `random_seed`, or else to `paddle_core.seed`

    def __call__(self, var: Variable, block: Block | None = None) -> None:
        block = var.block if block is None else block
        op_type, attrs = self._op(var)
        if op_type.endswith("_random"):
            dtype = VarType.FP32 if var.dtype in self._drawn_as_float32(op_type) else var.dtype
            attrs |= {"shape": list(var.shape), "dtype": int(dtype), "seed": self._seed_in(block)}
        if attrs["dtype"] == var.dtype:
            block.append_op(op_type, outputs={"Out": var}, attrs=attrs)
        else:
            _cast_into(var, apply(op_type, {}, attrs, block=block), block)

    @abstractmethod
    def _op(self, var: Variable) -> _Op:
        """The op's type and attributes. If its dtype is not the variable's, a cast follows."""

    def _drawn_as_float32(self, op_type: str) -> tuple[VarType, ...]:
        """The dtypes for which Paddle's startup programs draw float32 and round it, as ours do."""
        return {"uniform_random": (VarType.FP16,), "truncated_gaussian_random": _HALVES}.get(op_type, ())

    def _seed_in(self, block: Block) -> int:
        seed = block.program.random_seed or default_main_program().random_seed
        # Parameters of one shape must not start out equal, so each op has its own seed.
        return self.seed or (seed and (seed * 1_000_003 + block.desc.op_size()) % 0x7FFFFFFF + 1)


def _cast_into(var: Variable, value: Variable, block: Block) -> None:
    block.append_op("cast", {"X": value}, {"Out": var}, {"in_dtype": int(value.dtype), "out_dtype": int(var.dtype)})


@dataclass
class Constant(Initializer):
    """One value everywhere."""

    value: float = 0.0

    def _op(self, var: Variable) -> _Op:
        return "fill_constant", fill_attrs(var.shape, var.dtype, self.value)


@dataclass(eq=False)
class Assign(Initializer):
    """The values of an array with the parameter's shape."""

    value: Any

    def _op(self, var: Variable) -> _Op:
        array = np.asarray(self.value)
        if array.shape != tuple(var.shape):
            raise InvalidArgumentError(f"{var.name!r} has shape {list(var.shape)}, not {list(array.shape)}")
        if var.dtype == VarType.BF16 and array.dtype == np.uint16:
            array = widen(array)
        is_narrow = var.dtype != VarType.BOOL and var.element_size() < 4  # the op has no attribute for these
        return "assign_value", value_attrs(array.astype(np.float32 if is_narrow else dtype_of(var)))


@dataclass
class Uniform(Initializer):
    """Random numbers from `low` up to `high`."""

    low: float = -1.0
    high: float = 1.0

    def _op(self, var: Variable) -> _Op:
        return "uniform_random", {"min": self.low, "max": self.high}


@dataclass
class Normal(Initializer):
    """Random numbers from a normal distribution."""

    mean: float = 0.0
    std: float = 1.0

    def _op(self, var: Variable) -> _Op:
        return "gaussian_random", {"mean": self.mean, "std": self.std}


class TruncatedNormal(Normal):
    """As `Normal`, within two deviations of the mean."""

    def _op(self, var: Variable) -> _Op:
        return "truncated_gaussian_random", super()._op(var)[1]


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor on a weight's deviation that makes up for this activation. `param` is leaky_relu's slope."""
    gains = _GAINS | {"leaky_relu": math.sqrt(2 / (1 + (0.01 if param is None else param) ** 2))}
    if nonlinearity not in gains:
        raise InvalidArgumentError(f"nonlinearity is {nonlinearity!r}; it can be {', '.join(gains)}")
    return gains[nonlinearity]


def _fans(shape: Sequence[int]) -> tuple[int, int]:
    """A matrix is [in, out]; a convolution's filter is [out, in, ...]."""
    if len(shape) <= 2:
        return (shape[0], shape[-1]) if shape else (1, 1)
    field = math.prod(shape[2:])
    return shape[1] * field, shape[0] * field


def _fan(given: int | None, derived: int) -> int:
    if given is not None and given <= 0:
        raise InvalidArgumentError(f"a fan must be above 0, not {given}")
    return given or max(derived, 1)


class _ByVariance(Initializer):
    _uniform = False

    def _op(self, var: Variable) -> _Op:
        variance = self._variance(*_fans(var.shape))
        limit = math.sqrt(3 * variance)
        return (Uniform(-limit, limit) if self._uniform else Normal(0.0, math.sqrt(variance)))._op(var)

    def _drawn_as_float32(self, op_type: str) -> tuple[VarType, ...]:
        return super()._drawn_as_float32(op_type) if self._uniform else _HALVES

    @abstractmethod
    def _variance(self, fan_in: int, fan_out: int) -> float: ...


@dataclass
class _Xavier(_ByVariance):
    fan_in: int | None = None
    fan_out: int | None = None

    def _variance(self, fan_in: int, fan_out: int) -> float:
        return 2 / (_fan(self.fan_in, fan_in) + _fan(self.fan_out, fan_out))


class XavierNormal(_Xavier):
    """Normal, with the variance 2 / (fan_in + fan_out)."""


class XavierUniform(_Xavier):
    """Uniform, with the variance 2 / (fan_in + fan_out)."""

    _uniform = True


@dataclass
class _Kaiming(_ByVariance):
    fan_in: int | None = None
    negative_slope: float = 0.0
    nonlinearity: str = "relu"

    def _variance(self, fan_in: int, fan_out: int) -> float:
        return calculate_gain(self.nonlinearity, self.negative_slope) ** 2 / _fan(self.fan_in, fan_in)


class KaimingNormal(_Kaiming):
    """Normal, with the variance 2 / fan_in for relu."""


class KaimingUniform(_Kaiming):
    """Uniform, with the variance 2 / fan_in for relu."""

    _uniform = True


class Bilinear(Initializer):
    """Square filters with which a transposed convolution enlarges a picture by bilinear interpolation."""

    def _op(self, var: Variable) -> _Op:
        if var.dtype not in (*_HALVES, VarType.FP32, VarType.FP64):
            raise WrongTypeError(f"Bilinear gives floats, but {var.name!r} is {var.dtype.name}")
        if var.ndim != 4 or var.shape[2] != var.shape[3]:
            raise InvalidArgumentError(f"Bilinear needs 4 dims, of which the last two are equal, not {list(var.shape)}")
        size = var.shape[3]
        ramp = 1 - np.abs(np.arange(size) - (size - 1) / 2) / math.ceil(size / 2)
        return "assign_value", value_attrs(np.broadcast_to(np.outer(ramp, ramp), var.shape).astype(np.float32))


@dataclass
class Dirac(Initializer):
    """Filters with which a convolution passes on as many channels of each group as it can."""

    groups: int = 1

    def _op(self, var: Variable) -> _Op:
        if not 3 <= var.ndim <= 5 or var.shape[0] % self.groups:
            raise InvalidArgumentError(
                f"Dirac needs a convolution's filters, in {self.groups} equal groups, not the shape {list(var.shape)}"
            )
        filters, per_group = np.zeros(var.shape), var.shape[0] // self.groups
        centre = [size // 2 for size in var.shape[2:]]
        for first in range(0, var.shape[0], per_group):
            for channel in range(min(per_group, var.shape[1])):
                filters[(first + channel, channel, *centre)] = 1
        return Assign(filters)._op(var)


@dataclass
class Orthogonal(Initializer):
    """A random matrix with orthonormal rows or columns, times `gain`. All dims after the first count as one."""

    gain: float = 1.0

    def _op(self, var: Variable) -> _Op:
        if var.ndim < 2:
            raise InvalidArgumentError(f"Orthogonal needs at least 2 dims, not the shape {list(var.shape)}")
        tall = sorted([var.shape[0], math.prod(var.shape[1:])], reverse=True)
        return "gaussian_random", {"shape": tall, "dtype": int(VarType.FP64)}

    def __call__(self, var: Variable, block: Block | None = None) -> None:
        block = var.block if block is None else block
        op_type, attrs = self._op(var)
        noise = apply(op_type, {}, attrs | {"seed": self._seed_in(block)}, block=block)
        (q,), (r,) = append("qr", {"X": noise}, {"Q": 1, "R": 1}).values()
        q = q * apply("diag_v2", {"X": r}).sign() * self.gain  # the signs make every such matrix equally likely
        _cast_into(var, (q if q.shape[0] == var.shape[0] else q.T).reshape(var.shape), block)


_global_initializers: dict[bool, Initializer | None] = {}


def set_global_initializer(weight_init: Initializer | None, bias_init: Initializer | None = None) -> None:
    """Replace the layers' own defaults for the weights and biases that are made from now on. None restores them."""
    if not isinstance(weight_init, Initializer | None) or not isinstance(bias_init, Initializer | None):
        raise WrongTypeError("set_global_initializer takes initializers or None")
    _global_initializers.update({False: weight_init, True: bias_init})


def global_initializer(is_bias: bool) -> Initializer | None:
    return _global_initializers.get(is_bias)
