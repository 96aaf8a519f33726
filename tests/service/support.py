from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Barrier, Event

import numpy as np

import paddle_core as pc
from paddle_core import framework as F


def started(build):
    """The program that `build` writes, a scope in which its startup program has run, and what `build` returned."""
    program, startup, scope = pc.Program(), pc.Program(), pc.Scope()
    with F.program_guard(program, startup), F.unique_name.guard():
        built = build()
    pc.Executor().run(startup, scope=scope)
    return program, scope, built


def contents(scope):
    return {name: np.array(scope[name].get_tensor()) for name in scope}


def together(work, count):
    """`work(0)`, `work(1)` and so on, on threads that start at once."""
    barrier = Barrier(count, timeout=60)
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda index: (barrier.wait(), work(index))[1], range(count)))


@contextmanager
def repeating(work):
    """Another thread calls `work` again and again meanwhile."""
    done = Event()

    def repeat():
        while not done.is_set():
            work()

    with ThreadPoolExecutor(1) as pool:
        repeated = pool.submit(repeat)
        try:
            yield
        finally:
            done.set()
        repeated.result()


class _Pause:
    """`pause(x)` appends an op that passes `x` on. So a test can act in the middle of a run, without any timing."""

    action = None

    def __call__(self, x):
        block = x.block.program.current_block()
        out = block.create_var()
        block.append_op(type="pause_for_a_test", inputs={"X": x}, outputs={"Out": out})
        return out

    @contextmanager
    def doing(self, action):
        self.action = action
        try:
            yield
        finally:
            self.action = None


pause = _Pause()


@pc.numpy_op("pause_for_a_test", infer=lambda x: x)
def _pause(x):
    if pause.action is not None:
        pause.action()
    return x
