"""Paddle's initialisers take a `name`, its older ones a `seed`, and some check their shapes by assertion."""

from typing import Any

import paddle_core.framework.initializer as initializer
from paddle_core.core.errors import InvalidArgumentError
from paddle_core.standin.static.errors import also_raising


def _paddles(cls: type, error: type[Exception] = ValueError) -> type:
    def __init__(self: Any, *arguments: Any, name: str | None = None, **options: Any) -> None:
        cls.__init__(self, *arguments, **options)  # type: ignore[misc]

    call = also_raising(error, InvalidArgumentError)(cls.__call__)
    return type(cls.__name__, (cls,), {"__init__": __init__, "__call__": call, "__module__": __name__})


Assign = NumpyArrayInitializer = _paddles(initializer.Assign)
Uniform, Normal = _paddles(initializer.Uniform), _paddles(initializer.Normal)
TruncatedNormal = _paddles(initializer.TruncatedNormal)
XavierUniform, XavierNormal = _paddles(initializer.XavierUniform), _paddles(initializer.XavierNormal)
KaimingUniform = _paddles(initializer.KaimingUniform, ZeroDivisionError)
KaimingNormal = _paddles(initializer.KaimingNormal, ZeroDivisionError)
Dirac, Orthogonal = _paddles(initializer.Dirac, AssertionError), _paddles(initializer.Orthogonal, AssertionError)


def _seeded(made: Any, seed: int) -> Any:
    made.seed = seed
    return made


def ConstantInitializer(value: float = 0.0, force_cpu: bool = False) -> Any:
    return initializer.Constant(value)


def UniformInitializer(low: float = -1.0, high: float = 1.0, seed: int = 0) -> Any:
    return _seeded(Uniform(low, high), seed)


def NormalInitializer(loc: float = 0.0, scale: float = 1.0, seed: int = 0) -> Any:
    return _seeded(Normal(loc, scale), seed)


def TruncatedNormalInitializer(loc: float = 0.0, scale: float = 1.0, seed: int = 0) -> Any:
    return _seeded(TruncatedNormal(loc, scale), seed)


def XavierInitializer(uniform: bool = True, fan_in: Any = None, fan_out: Any = None, seed: int = 0) -> Any:
    return _seeded((XavierUniform if uniform else XavierNormal)(fan_in, fan_out), seed)


def MSRAInitializer(uniform: bool = True, fan_in: Any = None, seed: int = 0, **activation: Any) -> Any:
    return _seeded((KaimingUniform if uniform else KaimingNormal)(fan_in, **activation), seed)
