"""A plan keeps run states between calls, and lends each to one thread at a time."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier, Event

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core.memory import allocated
from paddle_core.planner.plans import release_memory
from tests.runtime.programs import Writer, dense_layer

MORE_THAN_THE_SLOTS = 24
X = np.ones((3, 2), np.float32)


def take_turns(work):
    """Each call gets a thread of its own. All stay alive, or the system would give them one id."""
    with ExitStack() as threads:
        for turn in range(MORE_THAN_THE_SLOTS):
            threads.enter_context(ThreadPoolExecutor(1)).submit(work, turn).result()


def test_threads_that_take_turns_need_only_one_state():
    main, scope = dense_layer()
    for _ in range(2):
        main.run({"x": X}, "y", scope)
    with_one_state = allocated()
    take_turns(lambda turn: main.run({"x": X}, "y", scope)[0].sum())
    assert allocated() == with_one_state


def test_weights_set_by_different_threads_are_never_taken_for_each_other():
    main, scope = dense_layer()
    seen = []

    def work(turn):
        scope.var("w").get_tensor().set(turn * np.eye(2, dtype=np.float32))
        seen.append(reader.submit(lambda: float(main.run({"x": X}, "y", scope)[0][0, 0])).result())

    with ThreadPoolExecutor(1) as reader:
        take_turns(work)
    assert seen == [turn + 2 for turn in range(MORE_THAN_THE_SLOTS)]


@pytest.fixture
def waiting_layer(own_ops):
    """y = 4 * x + 1. Unless x is 0, a run calls `main.wait` half-way."""

    @pc.numpy_op("wait", infer=lambda x: x)
    def wait(x):
        if x.any():
            main.wait()
        return x + 1

    main = Writer()
    main.var("x", shape=[-1, 2], fed=True)
    main.unary("scale", "x", "doubled", scale=2.0)
    main.unary("wait", "doubled", "waited")
    main.binary("elementwise_add", "waited", "doubled", "y")
    yield main
    del main.program, main.block  # pytest still holds `main` when it looks for leaks


def test_a_burst_of_threads_leaves_nothing_behind_once_memory_is_released(waiting_layer):
    main = waiting_layer
    main.wait = Barrier(MORE_THAN_THE_SLOTS, action=lambda: release_memory(main.program), timeout=60).wait

    def run(factor):
        return main.run({"x": factor * X}, "y")[0].sum()

    run(0)
    with_one_state = allocated()
    with ExitStack() as stack:
        threads = [stack.enter_context(ThreadPoolExecutor(1)) for _ in range(MORE_THAN_THE_SLOTS)]
        sums = [thread.submit(run, factor) for factor, thread in enumerate(threads, 1)]
        assert [each.result() for each in sums] == [X.size * (4 * factor + 1) for factor in range(1, len(sums) + 1)]
        assert allocated() > with_one_state
        release_memory(main.program)
        for thread in threads:
            thread.submit(run, 0).result()
    assert allocated() == with_one_state


def test_a_thread_keeps_its_state_however_many_others_are_running(waiting_layer):
    main = waiting_layer
    all_inside, finish = Barrier(MORE_THAN_THE_SLOTS + 1, timeout=60), Event()
    main.wait = lambda: (all_inside.wait(), finish.wait())
    with ThreadPoolExecutor(MORE_THAN_THE_SLOTS) as pool:
        try:
            for _ in range(MORE_THAN_THE_SLOTS):
                pool.submit(main.run, {"x": X}, "y")
            all_inside.wait()
            held = [allocated()]
            for _ in range(2):
                main.run({"x": 0 * X}, "y")
                held.append(allocated())
        finally:
            finish.set()
    assert held[0] < held[1] == held[2]


def test_the_order_of_a_feeds_keys_needs_no_new_plan():
    main = Writer()
    main.binary("elementwise_sub", main.var("a"), main.var("b"), "y")
    for feed in ({"b": X, "a": 3 * X}, {"a": 3 * X, "b": X}):
        np.testing.assert_array_equal(main.run(feed, "y")[0], 2 * X)
    assert len(main.program._plans[1]) == 1
