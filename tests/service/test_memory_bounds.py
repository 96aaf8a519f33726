"""What runs keep between calls, and what `limits.run_bytes` covers."""

import gc
import time
from threading import Barrier

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.core.memory import allocated
from tests.service.support import pause, started, together

MEGABYTE = 1 << 20


def megabytes():
    return allocated()[0] / MEGABYTE


@pytest.fixture
def run_bytes():
    before = pc.limits.run_bytes
    pc.limits.run_bytes = 8 * MEGABYTE
    yield pc.limits.run_bytes
    pc.limits.run_bytes = before


@pytest.mark.parametrize(("prepare", "copies"), [(lambda w: w, 1), (F.tanh, 2)], ids=["packed", "folded and packed"])
def test_all_threads_and_plans_share_one_copy_of_a_weight(prepare, copies):
    def build():
        x = F.data("x", [-1, 1024])
        y = F.matmul(x, prepare(F.create_parameter([1024, 1024], "float32", "w")))  # 4 MB
        return y, [F.scale(x, factor) for factor in range(4)]

    program, scope, (y, extras) = started(build)
    x = np.ones((16, 1024), "float32")

    def work(index):
        return pc.Executor().run(program, {"x": x}, [y, extras[index % 4]], scope=scope)[0]

    before = megabytes()
    for value in (0, 0.5):  # the second replaces what was made from the first
        scope["w"].get_tensor().set(np.full((1024, 1024), value, "float32"))
        results = together(work, 8) if value else [work(index) for index in range(4)]
        np.testing.assert_allclose(results, 1024 * (value if copies == 1 else np.tanh(value)), rtol=1e-4)
        # A packed weight takes the original's place, but need not do so at once after a change.
        fewest, most = (0, bool(value)) if copies == 1 else (copies, copies)
        assert 4 * fewest - 1 < megabytes() - before < 4 * most + 3.5


def test_ops_that_differ_in_an_attribute_share_nothing():
    def build():
        x, w = F.data("x", [-1, 64]), F.create_parameter([64, 64], "float32", "w")
        return [F.matmul(x, w), F.matmul(x, w, transpose_y=True), x @ F.scale(w, -1.0), x @ F.scale(w, -2.0)]

    program, scope, products = started(build)
    w = scope["w"].get_tensor().numpy()
    for product, expected in zip(products, [w, w.T, -w, -2 * w], strict=True):
        (result,) = pc.Executor().run(program, {"x": np.eye(64)}, [product], scope=scope)
        np.testing.assert_array_equal(result, expected)


def test_training_keeps_a_bounded_number_of_old_weights():
    before = megabytes()
    program, scope, _ = started(lambda: F.Adam().minimize(F.sum(F.create_parameter([1 << 18], "float32", "w") ** 2)))
    for _ in range(40):
        pc.Executor().run(program, scope=scope)
    assert megabytes() - before < 12  # the weight and its two moments are 3 MB


def test_what_a_burst_of_threads_took_is_given_back_when_any_program_runs():
    def build():
        x = F.data("x", [-1])
        return F.mean(F.exp(x) + pause(F.tanh(x)))

    (large, scope, mean), (small, _, other) = started(build), started(lambda: F.data("x", [1]) + 1)
    before, x = megabytes(), np.ones(MEGABYTE, "float32")
    with pause.doing(Barrier(4, timeout=60).wait):
        together(lambda _: pc.Executor().run(large, {"x": x}, [mean], scope=scope), 4)
    give_up = time.monotonic() + 30
    while megabytes() > before + 1:
        assert time.monotonic() < give_up
        pc.Executor().run(small, {"x": [1]}, [other], scope=scope)
        time.sleep(0.05)


def test_idle_buffers_count_against_the_limit(run_bytes):
    def build():  # tensors of 0.4 MB, 0.8 MB and so on to 6 MB
        def body(i, total):
            return pause(i) + 1, total + F.sum(F.tile(x, [i * 100_000]))

        x = F.data("x", [1])
        return F.while_loop(lambda i, _: i < 16, body, [F.full([1], 1, "int32"), x])[1]

    program, scope, total = started(build)
    before, held = allocated()[0], []
    with pause.doing(lambda: held.append(allocated()[0] - before)):
        assert pc.Executor().run(program, {"x": [1]}, [total], scope=scope)[0] == 120 * 100_000 + 1
    assert max(*held, allocated()[0] - before) < 1.1 * run_bytes


def grown(size):
    array = np.empty(1, "uint8")
    array.resize(size, refcheck=False)
    return array


@pytest.mark.parametrize("make", [lambda size: np.empty(size, "uint8"), lambda size: np.zeros(size, "uint8"), grown])
def test_the_temporaries_of_a_numpy_op_count_against_the_limit(run_bytes, make):
    program, scope, out = started(lambda: pause(F.data("x", [1])))
    kept = []

    def run(action):
        with pause.doing(action):
            pc.Executor().run(program, {"x": [1]}, [out], scope=scope)

    run(lambda: [len(make(run_bytes // 2)) for _ in range(10)])  # one at a time
    with pytest.raises(MemoryError, match=r"pause_for_a_test.*limits\.run_bytes"):
        run(lambda: kept.extend(make(run_bytes // 3) for _ in range(4)))
    kept[0].resize(2 * run_bytes, refcheck=False)  # outside a run there is no limit
    assert len(make(2 * run_bytes)) == len(kept[0])


def test_the_large_arrays_of_a_numpy_op_are_memory_that_runs_give_back():
    program, scope, out = started(lambda: pause(F.data("x", [1])))
    before, held, kept = megabytes(), [], []

    def use_arrays():
        np.ones(MEGABYTE, "float32")  # leaves a used buffer for the next array
        zeros = np.zeros(MEGABYTE, "float32")
        held.append((megabytes() - before, zeros.any()))
        kept.append(np.arange(MEGABYTE // 4))

    with pause.doing(use_arrays):
        pc.Executor().run(program, {"x": [1]}, [out], scope=scope)
    assert held[0][0] > 3.5 and not held[0][1]
    del program, out
    gc.collect()
    kept[0].resize(MEGABYTE, refcheck=False)  # an array outlives its run and its program
    np.testing.assert_array_equal(kept.pop()[: MEGABYTE // 4], np.arange(MEGABYTE // 4))
    assert megabytes() < before + 1


def nested_loops():
    def outer(i, h):
        return i + 1, F.while_loop(lambda j, _: j < 2, lambda j, g: [j + 1, F.tanh(g)], [0, h])[1]

    F.while_loop(lambda i, _: i < 3, outer, [0, F.data("x", [4])])
    blocks = F.default_main_program().blocks
    return [op.output("StepScopes")[0] for block in blocks for op in block.ops if op.type == "while"]


def test_fetched_step_scopes_last_as_long_as_someone_holds_them():
    program, scope, (outer, inner) = started(nested_loops)
    steps = pc.Executor().run(program, {"x": np.ones(4)}, [outer, inner], scope=scope)[0]
    assert scope.kids() == steps
    innermost = steps[1][inner].get_step_scopes()[0]
    del steps
    gc.collect()
    assert scope.kids() == [innermost.parent]
    assert len(innermost) > 0
    del innermost
    assert scope.kids() == []


def test_fetched_step_scopes_keep_their_parent_alive_unless_it_drops_them():
    program, scope, (outer, _) = started(nested_loops)
    scope.var("mark").set_int(7)
    (steps,) = pc.Executor().run(program, {"x": np.ones(4)}, [outer], scope=scope)
    del scope
    assert steps[0]["mark"].get_int() == 7
    steps[0].root.drop_kids()
    with pytest.raises(RuntimeError, match="deleted"):
        steps[1].local_var_names()
