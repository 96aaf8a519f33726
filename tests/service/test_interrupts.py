"""Ctrl-C and deadlines stop a run wherever it spends its time."""

import signal
from contextlib import contextmanager

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from tests.service.support import started


def many_ops():
    h = x = F.data("x", [-1, -1])
    for _ in range(400):
        h = F.softmax(h) + x
    return h


def one_product():
    x = F.data("x", [-1, -1])
    return F.matmul(x, x)


def endless_loop():
    x = F.data("x", [-1, -1])
    return F.while_loop(lambda h: F.min(h) < F.cast(F.numel(h), "float32") - 4, lambda h: [h * 0], [x])[0]


@contextmanager
def ctrl_c_after(seconds):
    """Of this process's CPU time, so that a busy machine changes nothing."""
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


@pytest.mark.parametrize("how", ["signal", "deadline"])
@pytest.mark.parametrize(("build", "size"), [(many_ops, 2000), (one_product, 4000), (endless_loop, 3)])
def test_a_long_run_stops_before_it_commits(build, size, how):
    def counted():
        count = F.create_global_var([1], 0, "float32", persistable=True, name="count")
        F.assign(count + 1 + 0 * F.max(build()), count)

    program, scope, _ = started(counted)

    def run(size, **options):
        pc.Executor().run(program, {"x": np.zeros((size, size), "float32")}, scope=scope, **options)

    run(2)  # makes the plan
    if how == "signal":
        with pytest.raises(KeyboardInterrupt), ctrl_c_after(0.03):
            run(size)
    else:
        with pytest.raises(TimeoutError):
            run(size, timeout=0.03)
    run(2)
    assert scope["count"].get_tensor().numpy() == 2


def test_a_product_that_is_abandoned_half_way_leaves_no_wrong_result():
    program, scope, y = started(lambda: F.fc(F.data("x", [-1, 256]), 256))
    x, executor = np.ones((20_000, 256), "float32"), pc.Executor()
    with pytest.raises(TimeoutError):
        executor.run(program, {"x": x}, [y], scope=scope, timeout=1e-4)
    expected = x @ scope["fc_0.w_0"].get_tensor().numpy()
    np.testing.assert_allclose(executor.run(program, {"x": x}, [y], scope=scope)[0], expected, atol=1e-4)
