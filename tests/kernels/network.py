"""Builds small float32 programs with random weights, op by op."""

import numpy as np

import paddle_core as pc
from paddle_core.core.desc import ProgramDesc
from paddle_core.framework.executor import Executor
from paddle_core.graph.shapes import infer_op
from paddle_core.surgery.parts import set_interface
from tests.ops.harness.on_core import append_op, declare, store_weights


class Network:
    def __init__(self, seed=0):
        self.random = np.random.default_rng(seed)
        self.program = ProgramDesc()
        self.block = self.program.block(0)
        self.feed, self.weights, self.results = {}, {}, []

    def pick(self, *options):
        return options[self.random.integers(len(options))]

    def input(self, *shape):
        return self._variable(self.feed, "input", self.random.uniform(-1, 1, shape))

    def weight(self, *shape, low=-1.0, high=1.0):
        return self._variable(self.weights, "weight", self.random.uniform(low, high, shape))

    def filter(self, *shape):
        bound = np.sqrt(3 / np.prod(shape[1:]))
        return self.weight(*shape, low=-bound, high=bound)

    def _variable(self, values, prefix, array):
        name = f"{prefix}{len(values)}"
        values[name] = np.asarray(array, "float32")
        declare(self.block, name, values[name])
        return name

    def shape(self, name):
        return tuple(self.block.var(name).shape())

    def op(self, type, inputs, output="Out", **attrs):
        """`inputs` is the name for X, or names by slot."""
        name = f"{type}{len(self.results)}"
        slots = {"X": inputs} if isinstance(inputs, str) else inputs
        lists = {slot: [names] if isinstance(names, str) else names for slot, names in slots.items()}
        op = append_op(self.block, type, lists, {output: [name]}, attrs)
        infer_op(self.block, op)
        self.results.append(name)
        return name

    def conv(self, x, *filter_shape, type="conv2d", **attrs):
        return self.op(type, {"Input": x, "Filter": self.filter(*filter_shape)}, "Output", **attrs)

    def binary(self, kind, x, y, axis=-1):
        return self.op(f"elementwise_{kind}", {"X": x, "Y": y}, axis=axis)

    def batch_norm(self, x, layout="NCHW"):
        channels = self.shape(x)[1 if layout == "NCHW" else -1]
        inputs = {slot: self.weight(channels) for slot in ("Scale", "Bias", "Mean")}
        inputs |= {"X": x, "Variance": self.weight(channels, low=0.5, high=2.0)}
        return self.op("batch_norm", inputs, "Y", is_test=True, data_layout=layout)

    def run(self, fetch=None, *, optimize=True, trace=None, scope=None):
        scope = store_weights(self.program, self.weights) if scope is None else scope
        fetch = self.results[-1:] if fetch is None else fetch
        return Executor(optimize=optimize).run(self.program, self.feed, fetch, scope=scope, trace=trace)

    def model(self, fetch=None):
        """A Model of a copy of it."""
        scope = store_weights(self.program, self.weights)
        program = pc.Program(ProgramDesc(self.program))
        set_interface(program, list(self.feed), fetch or self.results[-1:])
        return pc.Model(program, scope)

    def ops_run(self, fetch=None):
        trace = []
        self.run(fetch, trace=trace)
        return [event.type for event in trace]


def assert_close(actual, expected, tolerance=1e-5):
    """Within `tolerance` of the largest expected value, or of 1."""
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max(initial=1.0))
