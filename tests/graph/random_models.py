"""Seeded random models with all that makes an edit hard.

They nest loops and branches, use a tensor array, overwrite variables and weights, keep state from run to run, give
convolutions fused activations, have the batch size written into reshapes, and may end in their own gradients.
No op mixes the samples of a batch, apart from the means that update the state.
"""

import random
from typing import NamedTuple

import numpy as np

import paddle_core as pc
from paddle_core import framework as F

SHAPE = (1, 2, 2, 2)
SLOTS = 2
DEEPEST = 3


class RandomModel(NamedTuple):
    model: pc.Model
    state: list[str]  # the persistables that a run may change
    intermediates: list[str]  # tensors of block 0 with one row for each sample
    overwritten: set[str]


def random_model(seed):
    program, scope = pc.Program(), pc.Scope()
    with F.program_guard(program, pc.Program()), F.unique_name.guard():
        builder = _Builder(seed, scope)
        values = builder.block(builder.inputs, [builder.integer(0)], 0)
        outputs = [F.assign(builder.pick(values)) + builder.rng.choice(builder.state) for _ in range(2)]
        outputs.append(F.tanh(F.array_read(builder.array, 0)) + builder.pick(values))
        if builder.has_gradients:
            outputs += filter(None, F.gradients(F.sum(outputs[0] * outputs[2]), builder.inputs))
    _add_interface(program.global_block(), builder.inputs, outputs)
    intermediates = [value.name for value in values[len(builder.inputs) :]]
    return RandomModel(pc.Model(program, scope), sorted(builder.updated), intermediates, builder.overwritten)


def _add_interface(block, inputs, outputs):
    """By hand, since `extract` is among the things on trial."""
    feed = block.create_var(name="feed", type=pc.core.VarDesc.VarType.FEED_MINIBATCH, persistable=True)
    fetch = block.create_var(name="fetch", type=pc.core.VarDesc.VarType.FETCH_LIST, persistable=True)
    for column, variable in enumerate(inputs):
        block.insert_op(column, "feed", {"X": feed}, {"Out": variable}, {"col": column})
    for column, variable in enumerate(outputs):
        block.append_op("fetch", {"X": variable}, {"Out": fetch}, {"col": column})


class _Builder:
    def __init__(self, seed, scope):
        self.rng, self.numbers, self.scope = random.Random(seed), np.random.default_rng(seed), scope
        self.has_gradients = self.rng.random() < 0.4
        self.dtype = "float64" if self.has_gradients else "float32"
        self.inputs = [F.data(name, SHAPE, self.dtype) for name in ("x", "y")]
        for variable in self.inputs:
            variable.stop_gradient = False
        self.state = [self.weight(SHAPE) for _ in range(2)]
        self.updated, self.overwritten = set(), set()
        self.constants = [self.weight(SHAPE) for _ in range(2)]
        self.filter = self.weight((2, 2, 1, 1))  # that several convolutions may share
        self.array = F.create_array(self.dtype, self.inputs[:SLOTS])

    def weight(self, shape, low=-1):
        root = F.default_main_program().global_block()
        variable = root.create_var(F.unique_name.generate("w"), shape, self.dtype, persistable=True)
        self.scope.var(variable.name).get_tensor().set(self.numbers.uniform(low, 1, shape).astype(self.dtype))
        return variable

    def integer(self, number):
        return F.full([], number, "int64")

    def pick(self, values):
        recent = values[-1 - min(int(self.rng.expovariate(0.5)), len(values) - 1)]
        return recent if self.rng.random() < 0.7 else self.rng.choice(values)

    def block(self, values, counters, depth):
        """Adds a few statements, and returns the values that are visible after them."""
        values, constants = list(values), list(self.constants)
        kinds = ["formula"] * 3 + ["constant", "constant", "convolution", "reshape", "read", "write"]
        kinds += ["overwrite", "overwrite constant", "update", "update"] + ["loop", "branch"] * (depth < DEEPEST)
        for _ in range(self.rng.randint(1, 3) if depth else self.rng.randint(4, 8)):
            match self.rng.choice(kinds):
                case "formula":
                    values.append(self.formula(self.pick(values), self.pick([*self.state, *values, *constants[2:]])))
                case "constant":
                    constants.append(self.constant(constants))
                    values.append(self.formula(self.pick(values), constants[-1]))
                case "convolution":
                    values.append(self.convolution(self.pick(values)))
                case "reshape":
                    flat = F.reshape(self.pick(values), self.rng.choice([[1, 8], [1, -1], [-1, 8], [0, 8]]))
                    values.append(F.reshape(F.softmax(flat), self.rng.choice([SHAPE, [1, 2, -1, 2]])))
                case "read":
                    values.append(F.array_read(self.array, self.slot(counters)))
                case "write":
                    F.array_write(self.pick(values), self.slot(counters), self.array)
                case "overwrite":
                    value = F.assign(self.formula(self.pick(values), self.pick(values)), self.rng.choice(values))
                    self.overwritten.add(value.name)
                case "overwrite constant" if constants[2:]:
                    F.assign(self.constant(constants), constants[-1])
                    values.append(self.formula(self.pick(values), constants[-1]))
                case "update":
                    mean = F.mean(self.pick(values), 0, keepdim=True)
                    updated = F.assign(self.formula(mean, self.rng.choice(self.state)), self.rng.choice(self.state))
                    self.updated.add(updated.name)
                case "loop":
                    values += self.loop(values, counters, depth)
                case "branch":
                    values.append(self.branch(values, counters, depth))
        return values

    def formula(self, value, other):
        match self.rng.randrange(4):
            case 0:
                return F.tanh(value * other)
            case 1:
                return F.sin(value) + other * 0.5
            case 2:
                return F.scale(F.sigmoid(value - other), 2.0, -1.0)
        return F.tanh(F.matmul(value, other))

    def constant(self, constants):
        first = self.pick(constants)
        match self.rng.randrange(3):
            case 0:
                return F.transpose(first, [0, 2, 1, 3])
            case 1:
                return first * F.full(SHAPE, 0.75, self.dtype)
        return F.tanh(first + self.rng.choice(constants))

    def convolution(self, value):
        block = F.default_main_program().current_block()
        weights = self.filter if self.rng.random() < 0.3 else self.weight((2, 2, 1, 1))
        attrs = {} if self.has_gradients else self.rng.choice([{}, {"fuse_activation": "relu"}, {"fuse_relu": True}])
        result = block.create_var(F.unique_name.generate("conv"))
        block.append_op("conv2d", {"Input": value, "Filter": weights}, {"Output": result}, attrs)
        for _ in range(self.rng.randint(0, 2)):
            result = self.rng.choice([lambda h: F.scale(h, -0.5, 0.25), lambda h: h + self.weight((2, 1, 1))])(result)
        return F.tanh(result)

    def slot(self, counters):
        return (self.rng.choice(counters) + self.rng.randrange(SLOTS)) % SLOTS

    def loop(self, values, counters, depth):
        count = self.rng.choice(counters) + self.rng.randrange(3)

        def body(i, *state):
            inner = self.block([*values, *state], [*counters, i], depth + 1)
            return [i + 1, *(self.pick(inner) for _ in state)]

        state = [self.pick(values) for _ in range(self.rng.randint(1, 2))]
        return F.while_loop(lambda i, *_: i < count, body, [0, *state])[1:]

    def branch(self, values, counters, depth):
        def side():
            return self.pick(self.block(values, counters, depth + 1))

        return F.cond(self.slot(counters) == 0, side, side)
