"""Seeded weights and inputs for graphs that come without any."""

import math

import numpy as np

from paddle_core.core import DenseTensor
from paddle_core.core.vartype import numpy_dtype

_POSITIVE_SLOTS = ("Variance", "Scale", "Scales", "InScale", "InAccum", "InState", "BatchSize", "BatchSquareSum")
_IMAGE_SIDE = 96
_LENGTH = 7


def seed_weights(model, rng):
    """Sized so that activations neither vanish nor overflow, which would make any comparison pass or fail."""
    ops = [op for block in model.program.blocks for op in block.ops]
    slots = {name: slot for op in ops for slot in op.input_names for name in op.input(slot)}
    variables = {variable.name: variable for variable in model.program.list_vars()}
    for name in model.weights.missing():
        shape = [abs(size) for size in variables[name].shape]
        if slots.get(name) == "ZeroPoint":
            values = np.zeros(shape)
        elif slots.get(name) in _POSITIVE_SLOTS or shape == [1]:
            values = rng.uniform(0.8, 1.2, shape)
        else:
            fan_in = math.prod(shape[1:]) if len(shape) > 2 else shape[0] if len(shape) == 2 else 100
            values = rng.standard_normal(shape, "float32") / math.sqrt(fan_in)
        model.weights[name] = values.astype(numpy_dtype(variables[name].dtype))


def seeded_feed(model, rng):
    return {name: _seeded_input(model.program.global_block().var(name), rng) for name in model.feed_names}


def _seeded_input(variable, rng):
    first = _LENGTH if variable.lod_level else 1
    other = _IMAGE_SIDE if len(variable.shape) == 4 else _LENGTH
    shape = [size if size > 0 else other if axis else first for axis, size in enumerate(variable.shape)]
    dtype = numpy_dtype(variable.dtype)
    if variable.name in ("im_info", "im_shape", "scale_factor", "length"):  # sizes, which cannot be arbitrary
        sizes = {"scale_factor": [1, 1], "length": [_LENGTH]}.get(variable.name, [_IMAGE_SIDE, _IMAGE_SIDE, 1])
        return np.array(sizes, dtype).reshape(shape)
    array = (
        rng.integers(0, 2 if "entity" in variable.name else 50, shape) if dtype.kind == "i" else rng.normal(size=shape)
    )
    return DenseTensor(array.astype(dtype), lod=[[0, 3, _LENGTH]]) if variable.lod_level else array.astype(dtype)
