"""Ops that a loop would repeat unchanged run once, and only if the loop runs."""

import numpy as np
import pytest

from paddle_core.core.desc import ProgramDesc
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.scope import Scope
from paddle_core.framework.executor import Executor
from tests.ops.harness.on_core import append_op

OUTER = ("x", "w", "total", "i", "steps", "go")


def add(block, type, x, out, y=None, **attrs):
    if block.id and out not in OUTER:
        block.var(out)
    op = append_op(block, type, {"X": [x], **({"Y": [y]} if y else {})}, {}, attrs)
    op.set_output("Out", [out])


def looping_program(changes_x):
    """total += tanh(x @ w) at each step."""
    program = ProgramDesc()
    outer = program.block(0)
    for name in OUTER:
        outer.var(name)
    add(outer, "less_than", "i", "go", "steps")
    body = program.append_block(outer)
    add(body, "matmul_v2", "x", "product", "w")
    add(body, "tanh", "product", "term")
    add(body, "elementwise_add", "total", "total", "term")
    if changes_x:
        add(body, "scale", "x", "x", scale=0.5)
    else:
        add(body, "assign", "x", "x")
    add(body, "increment", "i", "i")
    add(body, "less_than", "i", "go", "steps")
    loop = append_op(outer, "while", {"X": list(OUTER), "Condition": ["go"]}, {"Out": ["total", "x"]}, {})
    loop.set_block_attr("sub_block", body)
    return program


def run(program, steps, w, optimize=True):
    """The total, and how many products it took."""
    feed = {"x": np.float32([[1, 2], [3, -4]]), "w": w, "total": np.zeros((2, 2), "float32")}
    feed |= {"i": np.int64([0]), "steps": np.int64([steps])}
    trace = []
    (total,) = Executor(optimize=optimize).run(program, feed, ["total"], scope=Scope(), trace=trace)
    return total, sum("matmul" in event.type for event in trace)


@pytest.mark.parametrize(("changes_x", "products"), [(False, 1), (True, 4)])
def test_only_what_never_changes_leaves_the_loop(changes_x, products):
    program, w = looping_program(changes_x), np.float32([[0.1, 0.2], [-0.3, 0.1]])
    total, count = run(program, 4, w)
    assert count == products
    np.testing.assert_allclose(total, run(program, 4, w, optimize=False)[0], rtol=1e-6)


def test_a_loop_of_no_steps_runs_nothing():
    program, misfit = looping_program(changes_x=False), np.ones((3, 2), "float32")
    total, count = run(program, 0, misfit)
    assert count == 0
    assert not total.any()
    with pytest.raises(PaddleCoreError, match=r"matmul_v2.*block 1"):
        run(program, 1, misfit)


@pytest.mark.parametrize("use", ["none", "fetched", "stored"])
def test_a_loop_carries_out_only_what_is_needed(use):
    """As Paddle 2 exports a Python local of the loop's body."""
    program = looping_program(changes_x=True)
    program.block(0).var("local").set_persistable(use == "stored")
    op = program.block(1)._insert_op(1)
    op.set_type("assign")
    op.set_input("X", ["product"])
    op.set_output("Out", ["local"])
    x, w = np.float32([[1, 2]]), np.float32([[0.1, 0.2], [-0.3, 0.1]])
    feed = {"x": x, "w": w, "total": 0 * x, "i": np.int64([0]), "steps": np.int64([2])}
    scope, trace = Scope(), []
    results = Executor().run(program, feed, ["total", "local"][: 1 + (use == "fetched")], scope=scope, trace=trace)
    np.testing.assert_allclose(results[0], np.tanh(x @ w) + np.tanh(x @ w / 2), rtol=1e-5)
    assert ("assign" in [event.type for event in trace]) == (use != "none")
    if use != "none":
        local = results[1] if use == "fetched" else scope.find_var("local").get_tensor()
        np.testing.assert_allclose(np.array(local), x @ w / 2, rtol=1e-5)
