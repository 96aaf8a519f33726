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
    dynamic: bool = True
    route: str = "jit"  # or "translated" from a .pdmodel, or saved after the predictor's "onednn" passes
    reference: Callable | None = None  # the same in other ops, where Paddle has no CPU kernel


CASES = {}
IS_PADDLE_3 = not paddle.__version__.startswith("2.")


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


def layers(*inputs, route="jit", reference=None, paddle3_only=False, **makers):
    """Cases given as functions that make a layer."""
    if IS_PADDLE_3 or not (paddle3_only or reference or route != "jit"):
        for name, make in makers.items():
            assert name not in CASES, name
            CASES[name] = Case(make, inputs, route=route, reference=reference)


def functions(*inputs, fixed_too=False, route="jit", reference=None, paddle3_only=False, **bodies):
    """Cases given as functions of the inputs. With `fixed_too`, each is also exported with every dim known."""
    makers = {name: lambda body=body: body for name, body in bodies.items()}
    layers(*inputs, route=route, reference=reference, paddle3_only=paddle3_only, **makers)
    if fixed_too:
        CASES.update({f"{name}_fixed": CASES[name]._replace(dynamic=False) for name in bodies if name in CASES})


def fixed(*shape, low=-2, high=2):
    return floats(*shape, low=low, high=high, free=())


def _new_outputs(block, outputs):
    slots = [(*slot.split(":"), "float32")[:2] for slot in outputs.split()]
    return {slot: block.create_var(dtype=dtype) for slot, dtype in slots}


def legacy_op(type, inputs, outputs="Out", **attrs):
    """For the "translated" route: append an op, and give its first output. A slot may have a dtype: "Index:int32"."""
    block = paddle.static.default_main_program().current_block()
    results = _new_outputs(block, outputs)
    block.append_op(type=type, inputs=inputs, outputs=results, attrs=attrs)
    return next(iter(results.values()))


def foreign_op(type, inputs, outputs="Out", in_place=(), **attrs):
    """The same for an op that this build has no kernel for. Its outputs are declared in its first input's shape."""
    block = paddle.static.default_main_program().current_block()
    results = _new_outputs(block, outputs)
    for variable in results.values():
        variable.desc.set_shape(paddle.utils.flatten(list(inputs.values()))[0].shape)
    op = block.desc.append_op()
    op.set_type(type)
    for slot, variables in inputs.items():
        op.set_input(slot, [variable.name for variable in paddle.utils.flatten(variables)])
    for slot, variable in (results | {f"{slot}Out": inputs[slot] for slot in in_place}).items():
        op.set_output(slot, [variable.name])
    for name, value in (paddle.core.get_op_attrs_default_value(type.encode()) | attrs).items():
        (op._set_float64_attr if isinstance(value, np.float64) else op._set_attr)(name, value)
    block._sync_with_cpp()
    return next(iter(results.values()))


def named(*bodies):
    """Keywords for `functions`. A decorator would not do: Paddle applies it again when it translates the source."""
    return {body.__name__: body for body in bodies}
