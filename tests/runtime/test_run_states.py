"""A plan keeps run states between calls, and lends each to one thread at a time."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from threading import Barrier

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core.memory import _fail_allocation, allocated
from paddle_core.runtime.planner import release_memory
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


@pytest.mark.usefixtures("own_ops")
def test_more_threads_than_slots_run_at_once_while_memory_is_released():
    main = Writer()
    all_inside = Barrier(MORE_THAN_THE_SLOTS, action=lambda: release_memory(main.program), timeout=60)

    @pc.numpy_op("meet", infer=lambda x: x)
    def meet(x):
        all_inside.wait()
        return x + 1

    main.var("x", shape=[-1, 2], fed=True)
    main.unary("scale", "x", "doubled", scale=2.0)
    main.unary("meet", "doubled", "met")
    main.binary("elementwise_add", "met", "doubled", "y")
    held = []
    with ThreadPoolExecutor(MORE_THAN_THE_SLOTS) as pool:
        for _ in range(3):
            sums = pool.map(lambda turn: main.run({"x": turn * X}, "y")[0].sum(), range(MORE_THAN_THE_SLOTS))
            assert list(sums) == [X.size * (4 * turn + 1) for turn in range(MORE_THAN_THE_SLOTS)]
            held.append(allocated())
    assert held[1] == held[2]
    release_memory(main.program)
    assert allocated() < held[2]


def test_a_state_that_could_not_be_made_does_not_use_up_its_slot():
    main, scope = dense_layer()
    main.run({"x": X}, "y", scope)
    for nth in [1, 2, 3] * MORE_THAN_THE_SLOTS:
        release_memory(main.program)
        _fail_allocation(nth)
        with suppress(MemoryError):
            main.run({"x": X}, "y", scope)
        assert _fail_allocation(0) == 0
    release_memory(main.program)
    without_a_state = allocated()
    main.run({"x": X}, "y", scope)
    assert allocated() > without_a_state
