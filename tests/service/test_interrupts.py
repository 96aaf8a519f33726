"""Ctrl-C and deadlines stop a run wherever it spends its time."""

from itertools import count

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from tests.service.support import started
from tests.systems import signalled


def many_ops():
    h = x = F.data("x", [-1, -1])
    for _ in range(400):
        h = F.softmax(h) + x
    return h


def one_product():
    x = F.cast(F.data("x", [-1, -1]), "float64")
    return F.cast(F.matmul(x, x), "float32")


def endless_loop():
    x = F.data("x", [-1, -1])
    return F.while_loop(lambda h: F.min(h) < F.cast(F.numel(h), "float32") - 4, lambda h: [h * 0], [x])[0]


def ctrl_c_at_the_fourth_look():
    """A signal is pending nearly all the time. A run that looks only after its one long op never gets that far."""
    looks = count(1)

    def handle():
        if next(looks) == 4:
            raise KeyboardInterrupt

    return signalled(handle, 0.01)


@pytest.mark.parametrize("how", ["signal", "deadline"])
@pytest.mark.parametrize(("build", "size"), [(many_ops, 2000), (one_product, 2500), (endless_loop, 3)])
def test_a_long_run_stops_before_it_commits(build, size, how):
    def counted():
        runs = F.create_global_var([1], 0, "float32", persistable=True, name="runs")
        F.assign(runs + 1 + 0 * F.max(build()), runs)

    program, scope, _ = started(counted)

    def run(x, **options):
        pc.Executor().run(program, {"x": x}, scope=scope, **options)

    small, large = np.zeros((2, 2), "float32"), np.zeros((size, size), "float32")
    run(small)  # makes the plan
    if how == "signal":
        with pytest.raises(KeyboardInterrupt), ctrl_c_at_the_fourth_look():
            run(large)
    else:
        with pytest.raises(TimeoutError):
            run(large, timeout=0.03)
    run(small)
    assert scope["runs"].get_tensor().numpy() == 2


def test_a_product_that_is_abandoned_half_way_leaves_no_wrong_result():
    program, scope, y = started(lambda: F.fc(F.data("x", [-1, 256]), 256))
    x, executor = np.ones((20_000, 256), "float32"), pc.Executor()
    with pytest.raises(TimeoutError):
        executor.run(program, {"x": x}, [y], scope=scope, timeout=1e-4)
    expected = x @ scope["fc_0.w_0"].get_tensor().numpy()
    np.testing.assert_allclose(executor.run(program, {"x": x}, [y], scope=scope)[0], expected, atol=1e-4)
