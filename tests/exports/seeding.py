"""Seeded weights and inputs for graphs that come without any."""

import math

import numpy as np

from paddle_core.core import DenseTensor
from paddle_core.core.vartype import numpy_dtype

_POSITIVE_SLOTS = ("Variance", "Scale", "Scales", "InScale", "InAccum", "InState", "BatchSize", "BatchSquareSum")
_IMAGE_SIDE = 96
_LENGTH = 7
_PROBED_OUTPUTS = {"batch_norm": "Y", "elementwise_add": "Out", "gru": "Hidden", "lstm": "Hidden", "rnn": "Out"}
_PROBES = 8
_DECODER_STEPS = 500


def seed_weights(model, rng):
    """Sized so that activations neither vanish nor overflow, which would make any comparison pass or fail."""
    ops = [op for block in model.program.blocks for op in block.ops]
    slots = {name: slot for op in ops for slot in op.input_names for name in op.input(slot)}
    dropped_by_paddle = {
        name for op in ops if op.type == "conv2d" and "Bias" in op.input_names for name in op.input("Bias")
    }
    variables = {variable.name: variable for variable in model.program.list_vars()}
    for name in model.weights.missing():
        shape = [abs(size) for size in variables[name].shape]
        if slots.get(name) == "ZeroPoint" or name in dropped_by_paddle:
            values = np.zeros(shape)
        elif slots.get(name) in _POSITIVE_SLOTS or shape == [1]:
            values = rng.uniform(0.8, 1.2, shape)
        else:
            fan_in = math.prod(shape[1:]) if len(shape) > 2 else shape[0] if len(shape) == 2 else 100
            values = rng.standard_normal(shape, "float32") / math.sqrt(fan_in)
        model.weights[name] = values.astype(numpy_dtype(variables[name].dtype))


def make_comparable(model):
    """Removes what would make two right engines differ, or take an hour, under random weights."""
    for op in (op for block in model.program.blocks for op in block.ops):
        if op.type.startswith(("fake_quantize_dequantize", "fake_channel_wise_quantize_dequantize")):
            op._set_attr("bit_length", 16)  # at 8 bits, one value that rounds the other way upsets every later layer
        elif op.type == "assign_value" and op.all_attrs().get("int64_values") == [_DECODER_STEPS]:
            op._set_attr("int64_values", [3])  # a random decoder never emits its end token
        elif op.type == "fill_constant" and op.block.idx > 0 and op.attr("value") == _DECODER_STEPS:
            op._set_attr("value", 3.0)


def fetch_probes(model):
    """Random weights can leave the outputs blind to a fault, so values along the way become outputs too."""
    block = model.program.global_block()
    names = [op.output(_PROBED_OUTPUTS[op.type])[0] for op in block.ops if op.type in _PROBED_OUTPUTS]
    holder = next(op.output("Out") for op in block.ops if op.type == "fetch")
    for name in names[:: max(len(names) // _PROBES, 1)]:
        if name not in model.fetch_names:
            block.append_op("fetch", {"X": [name]}, {"Out": holder}, {"col": len(model.fetch_names)})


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
