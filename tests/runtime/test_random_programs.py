"""Random programs that reuse names, work in place and update weights, against a plain interpreter."""

import itertools
import random

import numpy as np
import pytest

from paddle_core import Executor
from tests.runtime.programs import VarType, Writer, scope_with

INPUTS, WEIGHTS, STATE, TEMPORARIES = ["x", "y"], ["w", "v"], ["s"], ["a", "b", "c", "d"]
UNARY = {
    "assign": ({}, lambda x: x),
    "relu": ({}, lambda x: np.maximum(x, 0)),
    "tanh": ({}, np.tanh),
    "sigmoid": ({}, lambda x: 1 / (1 + np.exp(-x))),
    "scale": ({"scale": 0.5, "bias": 0.25}, lambda x: x / 2 + 0.25),
    "transpose2": ({"axis": [1, 0]}, np.transpose),
    "reshape2": ({"shape": [3, 3]}, lambda x: x),
}
BINARY = {
    "elementwise_add": np.add,
    "elementwise_sub": np.subtract,
    "elementwise_mul": np.multiply,
    "matmul_v2": np.matmul,
}


class Generator:
    """Writes ops, and gives for each a function that does the same to a dict of arrays."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.tags = itertools.count()

    def block(self, writer, readable, writable, depth):
        actions = []
        for _ in range(self.random.randint(2, 9)):
            if depth < 2 and self.random.random() < 0.2:
                actions.append(self.nested(writer, readable, writable, depth))
                continue
            out = self.random.choice(writable) if self.random.random() < 0.45 else f"t{next(self.tags)}"
            actions.append(self.op(writer, readable, out))
            readable = [*readable, out]
            if self.random.random() < 0.3:
                writable = [*writable, out]
        actions.append(self.op(writer, readable, self.random.choice(TEMPORARIES)))
        return lambda values: [action(values) for action in actions]

    def op(self, writer, readable, out):
        first = readable[-1] if self.random.random() < 0.6 else self.random.choice(readable)
        second, type = self.random.choice(readable), self.random.choice([*UNARY, *BINARY, *BINARY, "fill_constant"])
        if type in UNARY:
            writer.unary(type, first, out, **UNARY[type][0])
            return lambda values: values.update({out: UNARY[type][1](values[first])})
        if type in BINARY:
            writer.binary(type, first, second, out)
            return lambda values: values.update({out: BINARY[type](values[first], values[second])})
        writer.constant(out, 0.5, shape=(3, 3))
        return lambda values: values.update({out: np.full((3, 3), 0.5)})

    def nested(self, writer, readable, writable, depth):
        tag, count, actions = str(next(self.tags)), self.random.choice([0, 1, 1, 2]), []

        def fill_body(body):
            actions.append(self.block(body, readable, writable, depth + 1))

        if self.random.random() < 0.6:
            writer.constant(f"n{tag}", count, "int64")
            writer.counted_loop(f"n{tag}", fill_body, x=" ".join(readable), out="", tag=tag)
        else:
            count = min(count, 1)
            writer.constant(f"p{tag}", count, "bool")
            fill_body(body := writer.sub_block())
            slots = {"Cond": f"p{tag}", "Input": " ".join(readable)}
            scopes = {"Scope": writer.var(f"scope{tag}", VarType.STEP_SCOPES)}
            writer.op("conditional_block", slots, scopes, sub_block=body, is_scalar_condition=True)
        return lambda values: [actions[0](values) for _ in range(count)]


@pytest.mark.parametrize("seed", range(30))
def test_no_setting_and_no_earlier_run_changes_a_result(seed):
    generator, main, rng = Generator(seed), Writer(), np.random.default_rng(seed)
    for name in INPUTS + WEIGHTS + STATE:
        main.var(name, shape=[3, 3], fed=name in INPUTS, persistable=name not in INPUTS)
    starts = [generator.op(main, INPUTS + WEIGHTS + STATE, name) for name in TEMPORARIES]
    writable = TEMPORARIES + STATE + INPUTS[:1]
    rest = generator.block(main, INPUTS + WEIGHTS + STATE + TEMPORARIES, writable, 0)
    fetches = generator.random.sample(writable, 2)

    def draw(names):
        return {name: rng.uniform(-0.5, 0.5, (3, 3)).astype("float32") for name in names}

    for optimize, eager_deletion, use_prune in [(True, True, False), (True, True, True), (False, False, False)]:
        held = draw(WEIGHTS + STATE)
        scope, executor = scope_with(**held), Executor(optimize=optimize, eager_deletion=eager_deletion)
        for run in range(3):
            if run == 2:
                held |= draw(["w"])
                scope.var("w").get_tensor().set(held["w"])
            feed = draw(INPUTS)
            values = {name: array.astype("float64") for name, array in (held | feed).items()}
            for action in (*starts, rest):
                action(values)
            results = main.run(feed, " ".join(fetches), scope, executor, use_prune=use_prune)
            held = {name: np.array(scope.find_var(name).get_tensor()) for name in held}
            checked = dict(zip(fetches, results, strict=True)) | ({} if use_prune else held)
            for name, result in checked.items():
                scale = max(1, np.abs(values[name]).max())
                np.testing.assert_allclose(result, values[name], rtol=0, atol=1e-4 * scale, err_msg=name)
