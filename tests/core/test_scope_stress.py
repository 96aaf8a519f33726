"""Scopes and tensors under threads, fork and failing allocations."""

import contextlib
import itertools
import os
import pickle
import random
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from paddle_core import PaddleCoreError
from paddle_core.core import Scope
from paddle_core.core.memory import _fail_allocation, allocated
from tests.systems import needs_fork


@pytest.fixture
def frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def meddle(root, rng):
    scope, name = rng.choice([root, *root.kids()]), rng.choice("abcdef")
    size = rng.randrange(1, 50)
    with contextlib.suppress(PaddleCoreError):  # another thread may have deleted or renamed anything
        match rng.randrange(9):
            case 0:
                scope.var(name).get_tensor().set(np.full(size, size))
            case 1:
                scope.erase(name)
            case 2:
                scope.rename(name, rng.choice("abcdef"))
            case 3:
                scope.new_scope().var(name)
            case 4:
                scope.drop_kids()
            case 5:
                view = scope[name].get_tensor().numpy(writable=True)
                view[:] = len(view)
            case 6:
                scope.var("steps").set_scope(scope)
                scope["steps"].get_scope().local_vars()
            case _:
                view = np.asarray(scope[name].get_tensor())
                assert (view == len(view)).all()


@pytest.mark.usefixtures("frequent_switches")
def test_threads_share_one_tree():
    root = Scope()
    log = root.var("log").get_dense_tensor_array()

    def work(seed):
        rng, made = random.Random(seed), []
        for step in range(2000):
            meddle(root, rng)
            if step % 10 == 0:
                log.append([seed])
            made.append(root.var(f"shared {step // 20}"))
        return made

    with ThreadPoolExecutor(4) as threads:
        first, *others = threads.map(work, range(4))
    assert others == [first] * 3  # threads that raced to make one name got one variable
    assert np.bincount([item.numpy()[0] for item in log]).tolist() == [200] * 4


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_process_can_use_a_scope_that_was_busy_at_the_fork():
    root = Scope()
    root.var("kept").set_int(7)
    done = threading.Event()

    def churn():
        rng = random.Random(0)
        while not done.is_set():
            meddle(root, rng)

    thread = threading.Thread(target=churn)
    thread.start()
    try:
        for _ in range(5):
            child = os.fork()
            if child == 0:
                try:
                    signal.alarm(20)
                    root.drop_kids()
                    os._exit(root.new_scope()["kept"].get_int())
                finally:
                    os._exit(1)
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    finally:
        done.set()
        thread.join()


def use_everything(root):
    kid = root.new_scope()
    for number in range(10):
        kid.var(str(number))
    kid.rename("0", "a name that is too long to lie in its entry")
    tensor = kid.var("t").get_tensor()
    tensor.set(np.ones((2, 3)).T)
    tensor.set_lod([[0, 3]])
    array = kid.var("array").get_dense_tensor_array()
    array.append(tensor)
    array[0].numpy(writable=True)
    kid.var("rows").get_selected_rows().set_rows([1])
    kid.var("raw").set_bytes(b"x")
    kid.var("steps").set_scope(kid)
    return len(pickle.loads(pickle.dumps(kid)))


@pytest.mark.parametrize("persistent", [False, True])
def test_any_allocation_may_fail(persistent):
    root = Scope()
    root.var("kept").set_int(7)
    before = allocated()
    for nth in itertools.count(1):
        _fail_allocation(nth, persistent)
        try:
            size = use_everything(root)
            break
        except MemoryError:
            pass
        finally:
            _fail_allocation(0)
            root.drop_kids()
        assert allocated() == before
        assert root["kept"].get_int() == 7
    assert size == 15
    assert nth > 50
