"""Builds small float64 programs, and checks their gradients by finite differences."""

import numpy as np

from paddle_core import framework as F
from paddle_core.core.scope import Scope
from paddle_core.core.tensor import SelectedRows
from tests.switches import poison_freed_buffers

X = np.array([[0.5, -0.3], [0.8, 1.1]])
W = np.array([[0.9, 0.4], [-0.7, 1.2]])
STEP = 1e-6


def source(name, shape, dtype="float64"):
    variable = F.data(name, shape, dtype)
    variable.stop_gradient = False
    return variable


def build(function, feed, shapes=None):
    """A program that calls `function` with one input for each feed. Returns it, the inputs and the result."""
    program = F.Program()
    with F.program_guard(program, F.Program()):
        inputs = [source(name, (shapes or {}).get(name, value.shape), value.dtype) for name, value in feed.items()]
        return program, inputs, function(*inputs)


def repeat(count, body, *state):
    """`state = body(*state)`, `count` times, as a while_loop."""

    def step(i, *values):
        results = body(*values)
        return [i + 1, *(results if isinstance(results, tuple | list) else [results])]

    results = F.while_loop(lambda i, *_: i < count, step, [0, *state])[1:]
    return results[0] if len(state) == 1 else results


def dense(value):
    if not isinstance(value, SelectedRows):
        return np.asarray(value)
    rows = np.asarray(value.get_tensor())
    table = np.zeros((value.height(), *rows.shape[1:]), rows.dtype)
    np.add.at(table, value.rows(), rows)
    return table


def run(program, feed, fetch, scope=None, **settings):
    results = F.Executor(**settings).run(program, feed, fetch, scope=scope or Scope(), return_numpy=False)
    return [dense(value) for value in results]


def run_every_way(program, feed, fetch):
    """The results, which must not depend on deletion, on rewrites, or on an earlier run."""
    scope = Scope()
    with poison_freed_buffers():
        plain = run(program, feed, fetch, scope, eager_deletion=False, optimize=False)
        for settings in ({"optimize": False}, {"optimize": False}):
            for actual, expected in zip(run(program, feed, fetch, scope, **settings), plain, strict=True):
                np.testing.assert_array_equal(actual, expected, strict=True)
        for settings in ({}, {"eager_deletion": False}):
            for actual, expected in zip(run(program, feed, fetch, scope, **settings), plain, strict=True):
                np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-12, equal_nan=False)
    return plain


def finite_differences(loss, feed):
    """The gradient of `loss(feed)` for each float in `feed`."""
    slopes = {}
    for name, value in feed.items():
        if value.dtype.kind == "f":
            shifts = np.eye(value.size).reshape(value.size, *value.shape) * STEP
            rises = [loss(feed | {name: value + shift}) - loss(feed | {name: value - shift}) for shift in shifts]
            slopes[name] = np.reshape(rises, value.shape) / (2 * STEP)
    return slopes


def check_program(program, loss, feed):
    """Differentiate, compare with finite differences of the forward program, and return (loss, gradients by name)."""
    forward = program.clone()
    expected = finite_differences(lambda values: run(forward, values, [loss.name])[0].sum(), feed)
    block = program.global_block()
    found = dict(zip(expected, F.gradients(loss, [block.var(name) for name in expected]), strict=True))
    found = {name: gradient for name, gradient in found.items() if gradient is not None}
    value, *results = run_every_way(program, feed, [loss, *found.values()])
    np.testing.assert_allclose(value, run(forward, feed, [loss.name])[0], rtol=1e-12)
    actual = dict(zip(found, results, strict=True))
    for name, slope in expected.items():
        gradient = actual.get(name, np.zeros_like(slope))
        assert gradient.shape == slope.shape, name
        np.testing.assert_allclose(gradient, slope, rtol=1e-5, atol=1e-7 * (1 + abs(value).max()), err_msg=name)
    return value, actual


def check(function, feed=None, shapes=None):
    """As `check_program`, for the sum of what `function` builds. The inputs are by default X and W."""
    feed = {"x": X, "w": W} if feed is None else feed
    program, _, loss = build(lambda *inputs: F.sum(function(*inputs)), feed, shapes)
    return check_program(program, loss, feed)


def op_types(block):
    return [op.type for op in block.ops]
