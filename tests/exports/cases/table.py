"""The table of cases, and the inputs that they are run on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import paddle


class Input(NamedTuple):
    shape: tuple
    dtype: str = "float32"
    low: float = -2
    high: float = 2
    free: tuple = (0,)  # the dims that a dynamic export leaves unknown

    def sample(self, rng):
        if self.dtype == "bool":
            return np.asarray(rng.random(self.shape) < 0.5)
        if self.dtype.startswith("int"):
            return np.asarray(rng.integers(self.low, self.high, self.shape), self.dtype)
        return np.asarray(rng.uniform(self.low, self.high, self.shape), self.dtype)

    def spec(self, name, dynamic):
        shape = [None if dynamic and axis in self.free else size for axis, size in enumerate(self.shape)]
        return paddle.static.InputSpec(shape, self.dtype, name)


class Case(NamedTuple):
    make: Callable  # gives the layer or function to export
    inputs: tuple
    dynamic: bool


CASES = {}


def floats(*shape, low=-2, high=2, free=(0,)):
    return Input(shape, "float32", low, high, free)


def positive(*shape):
    return floats(*shape, low=0.2, high=0.9)


def image(*shape):
    return floats(*shape, free=(0, 2, 3))


def ints(*shape, high, low=0, dtype="int64", free=(0,)):
    return Input(shape, dtype, low, high, free)


def bools(*shape, free=(0,)):
    return Input(shape, "bool", free=free)


def layers(*inputs, **makers):
    """Cases given as functions that make a layer."""
    for name, make in makers.items():
        assert name not in CASES, name
        CASES[name] = Case(make, inputs, dynamic=True)


def functions(*inputs, fixed_too=False, **bodies):
    """Cases given as functions of the inputs. With `fixed_too`, each is also exported with every dim known."""
    layers(*inputs, **{name: lambda body=body: body for name, body in bodies.items()})
    if fixed_too:
        CASES.update({f"{name}_fixed": CASES[name]._replace(dynamic=False) for name in bodies})


def named(*bodies):
    """Keywords for `functions`. A decorator would not do: Paddle applies it again when it translates the source."""
    return {body.__name__: body for body in bodies}
