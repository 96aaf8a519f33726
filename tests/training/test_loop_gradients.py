"""Loops whose gradients Paddle 2.6.2 or 3.3.1 gets wrong, and their relatives."""

import numpy as np
import pytest

from paddle_core import framework as F
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.scope import Scope
from tests.switches import without_skip_sets
from tests.training.support import W, X, build, check, op_types, repeat, run, run_every_way


def power(x, w, steps=3):
    return repeat(steps, lambda h: h * w, x)


def state_in_an_array(x, w):
    states = F.array_write(x, 0)

    def body(i):
        F.array_write(F.tanh(F.array_read(states, i) * w), i + 1, states)
        return i + 1

    (end,) = F.while_loop(lambda i: i < 3, body, [0])
    return F.array_read(states, end)


def branching(x, w, prepare=lambda h: h):
    def body(i, h):
        t = prepare(h)
        return i + 1, F.cond(i < 1, lambda: t * w, lambda: F.sin(t) + w)

    return F.while_loop(lambda i, h: i < 3, body, [0, x])[1]


def read_before_the_loop(x, w):
    h = F.assign(x)
    y = h * h
    return power(h, w) + y


def swapping(x, w):
    a, b = repeat(3, lambda a, b: (b, a), x, w)
    return 2 * a + b


def zeros():
    return F.zeros([2, 2], "float64")


# Each with element [0, 0] of the true gradients of x and w, where it is known beforehand.
LOOPS = {
    "product": (power, 0.729, 1.215),
    "recurrent": (lambda x, w: repeat(3, lambda h: F.tanh(h @ w + x), x), None, None),
    "state read twice": (lambda x, w: repeat(3, lambda h: h * h * w, x), None, None),
    "weight read twice": (lambda x, w: repeat(3, lambda h: h * w + w, x), None, None),
    "two in a row": (lambda x, w: power(power(x, w), w, 2), 0.9**5, 2.5 * 0.9**4),
    "weight also outside": (lambda x, w: power(x * w, w) * w, 0.9**5, 2.5 * 0.9**4),
    "state in an array": (state_in_an_array, None, None),
    "nested": (lambda x, w: repeat(2, lambda g: repeat(2, lambda h: F.tanh(h * w), g), x), 0.3898, 1.026),
    "in a branch": (lambda x, w: F.cond(F.sum(x) > 0, lambda: power(x, w), lambda: x + w), 0.729, 1.215),
    "in a branch not taken": (lambda x, w: F.cond(F.sum(x) < 0, lambda: power(x, w), lambda: x * 2), 2, 0),
    "zero steps": (lambda x, w: power(x, w, 0), 1, 0),
    "branch in the body": (branching, 0.1894, 1.3388),
    "branch on a temporary": (lambda x, w: branching(x, w, lambda h: h * 1.0), 0.1894, 1.3388),
    "old state unused": (lambda x, w: repeat(3, lambda h: w * w, x), 0, 1.8),
    "sum of new states": (lambda x, w: repeat(3, lambda h, s: (h * w, s + h * w), x, zeros())[1], 2.439, 2.615),
    "computed initial value": (lambda x, w: power(F.tanh(x), w), 0.5733, 1.1229),
    "read before the loop": (read_before_the_loop, 1.729, 1.215),
    "from zeros": (lambda x, w: repeat(3, lambda h: F.tanh(h @ w + x), zeros()) + x * w, 1.5606, 1.3306),
    "swap": (swapping, 1, 2),
    "sum of old states": (lambda x, w: repeat(3, lambda h, s: (h * w, s + h), x, F.zeros_like(x))[1], 2.71, 1.4),
    "ignored variable": (lambda x, w: repeat(3, lambda h, g: (h * w, F.exp(g) + h), x, w)[0], 0.729, 1.215),
    "state becomes constant": (lambda x, w: repeat(2, lambda h, s: (zeros(), s + h * w), x, zeros())[1], 0.9, 0.5),
    "rotation": (lambda x, w: repeat(4, lambda a, b, c: (b, c, a * w), x, zeros(), zeros())[2], 0.81, 0.9),
    "growing state": (lambda x, w: repeat(3, lambda h: F.concat([h @ w, x]), x), None, None),
    "three deep": (lambda x, w: repeat(2, lambda f: repeat(2, lambda g: power(g, w, 2), f), x), 0.9**8, 4 * 0.9**7),
}


@pytest.mark.parametrize("declared", [[2, 2], [-1, 2]], ids=["static", "dynamic"])
@pytest.mark.parametrize("name", LOOPS)
def test_gradients_are_true(name, declared):
    function, dx, dw = LOOPS[name]
    _, gradients = check(function, shapes={"x": declared})
    assert gradients.keys() == {"x", "w"}
    if dx is not None:
        assert (gradients["x"][0, 0], gradients["w"][0, 0]) == pytest.approx((dx, dw), abs=2e-4)


def test_closing_assigns_are_simultaneous():
    assert check(swapping)[0] == pytest.approx(5.7)


def test_initial_variables_keep_their_values():
    def function(x, w):
        i = F.zeros([1], "int64")
        F.while_loop(lambda i, h: i < 3, lambda i, h: (F.increment(i), F.assign(h * w, h)), [i, x])
        return [i, x]

    program, _, fetch = build(function, {"x": X, "w": W})
    i, x = run(program, {"x": X, "w": W}, fetch)
    assert i == 0
    np.testing.assert_array_equal(x, X)


@pytest.mark.parametrize("advance", [F.increment, lambda i: i + 1], ids=["in place", "new variable"])
@pytest.mark.parametrize(
    ("update", "limit", "expected"), [(lambda x, i: i * i, 11, [100, 0, 20]), (lambda x, i: x + i, 3, [4, 1, 2])]
)
def test_gradient_of_the_counter(update, limit, expected, advance):
    feed = {"x": np.ones(1, "float32"), "i": np.ones(1, "float32")}

    def function(x, i):
        return F.mean(F.while_loop(lambda x, i: i < limit, lambda x, i: (update(x, i), advance(i)), [x, i])[0])

    program, (x, i), loss = build(function, feed)
    F.append_backward(loss)
    assert [value.item() for value in run_every_way(program, feed, [loss, x.grad_name, i.grad_name])] == expected


def test_stop_gradient_on_an_initial_value_cuts_off_only_that_value():
    def function(x, w):
        start = x * x
        start.stop_gradient = True
        return F.sum(repeat(2, lambda h: h * w + x, start))

    program, inputs, loss = build(function, {"x": X, "w": W})
    dx, dw = run_every_way(program, {"x": X, "w": W}, F.gradients(loss, inputs))
    np.testing.assert_allclose(dx, W + 1)
    np.testing.assert_allclose(dw, 2 * W * X * X + X)


def test_stop_gradient_within_a_body_and_on_a_result():
    def function(x, w):
        frozen = power(x, w)
        frozen.stop_gradient = True
        return F.sum(repeat(3, lambda h: h.detach() * w, x) + frozen)

    program, inputs, loss = build(function, {"x": X, "w": W})
    dx, dw = run_every_way(program, {"x": X, "w": W}, F.gradients(loss, inputs))
    np.testing.assert_array_equal(dx, 0 * X)
    np.testing.assert_allclose(dw, X * W * W)


def test_nothing_of_one_run_shows_in_the_next():
    feed = {"x": X, "w": W, "steps": np.array(0)}
    program, inputs, loss = build(lambda x, w, steps: F.sum(power(x, w, steps)), feed)
    fetch, scope = F.gradients(loss, inputs[:2]), Scope()
    for steps in (5, 0, 2, 0, 1):
        dx, dw = run(program, feed | {"steps": np.array(steps)}, fetch, scope)
        np.testing.assert_allclose(dx, W**steps)
        np.testing.assert_allclose(dw, steps * X * W ** (steps - 1))
    assert not scope.kids()


def test_gradient_ops_have_paddles_form():
    program, inputs, loss = build(lambda x, w: F.sum(branching(x, w)), {"x": X, "w": W})
    forward_blocks = program.num_blocks
    assert [gradient.name for gradient in F.gradients(loss, inputs)] == ["x@GRAD", "w@GRAD"]
    loop, gradient = (op for op in program.global_block().ops if op.type.startswith("while"))
    assert (gradient.input("X"), gradient.input("Out")) == (loop.input("X"), loop.output("Out"))
    assert gradient.input("StepScopes") == loop.output("StepScopes")
    assert len(gradient.output("X@GRAD")) == len(loop.input("X"))
    assert len(gradient.attr("original_output_grad")) == len(gradient.input("Out@GRAD"))
    block = gradient.block_attr("sub_block")
    assert (block.parent_idx, block.forward_block_idx) == (0, loop.block_attr_id("sub_block"))
    assert op_types(block).count("conditional_block_grad") == 2
    assert all(op.is_backward_op() for each in program.blocks[forward_blocks:] for op in each.ops)


def test_without_skip_sets_the_gradient_finds_its_values_freed():
    program, inputs, loss = build(lambda x, w: F.sum(LOOPS["recurrent"][0](x, w)), {"x": X, "w": W})
    fetch = F.gradients(loss, inputs)
    with without_skip_sets(), pytest.raises(PaddleCoreError, match="freed"):
        run(program, {"x": X, "w": W}, fetch)
    assert np.isfinite(run(program, {"x": X, "w": W}, fetch)).all()


@pytest.mark.parametrize("name", LOOPS)
def test_differentiated_programs_survive_transforms(name):
    feed = {"x": X, "w": W}
    program, inputs, loss = build(lambda x, w: F.sum(LOOPS[name][0](x, w)), feed)
    forward = [op_types(block) for block in program.blocks]
    names = [loss.name, *(gradient.name for gradient in F.gradients(loss, inputs))]
    expected = run(program, feed, names)

    prepared = program.clone()
    F.prepare_safe_eager_deletion(prepared)
    for copy in (F.Program.parse_from_string(program.desc.serialize_to_string()), program._prune(names), prepared):
        for actual, value in zip(run(copy, feed, names), expected, strict=True):
            np.testing.assert_array_equal(actual, value)
    test_program = program.clone(for_test=True)
    assert [op_types(block) for block in test_program.blocks] == forward
    assert run(test_program, feed, names[:1])[0] == pytest.approx(expected[0])


def test_one_loop_can_be_differentiated_twice():
    feed = {"x": X, "w": W}
    program, inputs, h = build(power, feed)
    first, second = F.gradients(F.sum(h), inputs), F.gradients(F.sum(h * h), inputs)
    results = run_every_way(program, feed, first + second)
    np.testing.assert_allclose(results, [W**3, 3 * X * W**2, 2 * X * W**6, 6 * X**2 * W**5])


def peak_bytes(program, fetch, steps):
    executor = F.Executor()
    executor.run(program, {"x": np.ones((16, 16)), "steps": np.array(steps)}, fetch, scope=Scope())
    return executor.peak_bytes


def test_memory_grows_only_by_what_the_gradient_needs():
    def function(x, steps):
        return F.sum(repeat(steps, lambda h: F.tanh(h @ x * 0.5 + x + 1), x))

    program, inputs, loss = build(function, {"x": np.ones((16, 16)), "steps": np.array(0)})
    assert not program.global_block().ops[op_types(program.global_block()).index("while")].attr("is_test")
    assert peak_bytes(program, [loss], 10) == peak_bytes(program, [loss], 10_000)
    fetch = F.gradients(loss, inputs[0])
    one_state = 16 * 16 * 8
    per_step = (peak_bytes(program, fetch, 200) - peak_bytes(program, fetch, 100)) / 100
    assert one_state <= per_step < 1.5 * one_state  # of the five that a step computes
