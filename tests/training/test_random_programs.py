"""Seeded random programs of nested loops, branches, in-place writes and arrays.

Each is a function of an interpreter, so NumPy gives its value and, by finite differences, its gradients.
"""

import os
import random

import numpy as np
import pytest

from paddle_core import framework as F
from tests.training.support import W, X, build, finite_differences, run_every_way

SEEDS = range(int(os.environ.get("PADDLE_CORE_RANDOM_PROGRAMS", "30")))
SLOTS = 3
FORMULAS = [
    lambda lib, a, b: lib.tanh(a * b),
    lambda lib, a, b: lib.sin(a) + b * 0.5,
    lambda lib, a, b: lib.tanh(a @ b) - a * 0.25,
    lambda lib, a, b: lib.cos(a - b),
    lambda lib, a, b: a,
    lambda lib, a, b: lib.zeros_like(a) + 0.5,
]


class Eager:
    lib = np
    copy = staticmethod(np.array)

    def overwrite(self, value, target):
        target[...] = value

    def write(self, value, slot, array):
        array[slot] = np.array(value)

    def array(self, items):
        return [np.array(item) for item in items]

    def read(self, array, slot):
        return np.array(array[slot])

    def join(self, array):
        return np.stack(array).sum(0)

    def loop(self, count, body, state):
        for i in range(count):
            state = body(i, [np.array(value) for value in state])
        return [np.array(value) for value in state]

    def branch(self, condition, first, second):
        return [np.array(value) for value in (first if condition else second)()]

    def integer(self, number):
        return number


class Graph:
    lib = F
    copy = overwrite = staticmethod(F.assign)
    write, read, branch = staticmethod(F.array_write), staticmethod(F.array_read), staticmethod(F.cond)

    def array(self, items):
        return F.create_array("float64", items)

    def join(self, array):
        return F.tensor_array_to_tensor(array, 0, use_stack=True)[0].sum(0)

    def loop(self, count, body, state):
        return F.while_loop(lambda i, _: i < count, lambda i, values: (i + 1, body(i, values)), [0, state])[1]

    def integer(self, number):
        return F.full([], number, "int64")


def run_block(interpreter, seed, depth, values, counters, array, results):
    """Runs a few random statements, and returns `results` of the values that it then sees."""
    rng = random.Random(seed)
    values = list(values)

    def inner(count, extra_values=(), extra_counters=(), seed=None):
        return run_block(
            interpreter, seed, depth + 1, [*values, *extra_values], [*counters, *extra_counters], array, count
        )

    def pick():
        return (
            values[-1 - min(int(rng.expovariate(0.4)), len(values) - 1)] if rng.random() < 0.6 else rng.choice(values)
        )

    for _ in range(rng.randint(2, 5) if depth else 7):
        kind = rng.choice(["formula"] * 3 + ["overwrite", "write", "read"] + ["loop", "branch"] * (depth < 3))
        index = rng.choice(counters) + rng.randrange(3)
        count, first, second = rng.randint(1, 3), rng.random(), rng.random()
        if kind == "formula":
            values.append(interpreter.copy(rng.choice(FORMULAS)(interpreter.lib, pick(), pick())))
        elif kind == "overwrite":
            interpreter.overwrite(rng.choice(FORMULAS)(interpreter.lib, pick(), pick()), rng.choice(values))
        elif kind == "write":
            interpreter.write(pick(), index % SLOTS, array)
        elif kind == "read":
            values.append(interpreter.read(array, index % SLOTS))
        elif kind == "loop":
            state = [pick() for _ in range(count)]
            values += interpreter.loop(index % 4, lambda i, state, n=count, s=first: inner(n, state, [i], s), state)
        else:
            branches = (lambda n=count, s=seed: inner(n, seed=s) for seed in (first, second))
            values += interpreter.branch(index % 2 == 0, *branches)
    return [pick() for _ in range(results)]


def loss_of(interpreter, seed, x, w):
    array = interpreter.array([x, w, interpreter.lib.zeros_like(x)])
    first, second = run_block(interpreter, seed, 0, [x, w], [interpreter.integer(0)], array, 2)
    return (first + second * w + interpreter.join(array) * 0.5).sum()


@pytest.mark.parametrize("seed", SEEDS)
def test_value_and_gradients(seed):
    feed = {"x": X, "w": W}

    def true_loss(values):
        return loss_of(Eager(), seed, values["x"].copy(), values["w"].copy())

    program, inputs, loss = build(lambda x, w: loss_of(Graph(), seed, x, w), feed)
    gradients = F.gradients(loss, inputs)
    value, *results = run_every_way(program, feed, [loss, *filter(None, gradients)])
    assert value == pytest.approx(true_loss(feed), rel=1e-10, abs=1e-12)
    for gradient, expected in zip(gradients, finite_differences(true_loss, feed).values(), strict=True):
        actual = np.zeros((2, 2)) if gradient is None else results.pop(0)
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-7)
