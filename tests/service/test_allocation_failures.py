"""Fails the first allocation, then the second, and so on, until the work needs no more."""

import gc
import pickle
from itertools import count

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.cli import digits
from paddle_core.core.memory import _fail_allocation, allocated
from tests.runtime.programs import loop_feed, scope_with, tanh_loop
from tests.service.support import contents, started

PICTURES = digits.draw(np.arange(2), np.random.RandomState(0))


def sweep(set_up, work, persistent, state=lambda subject: None):
    """Whenever `work(subject)` fails, it must leave `state(subject)` alone, succeed next time, and leak nothing."""
    subject = set_up()
    expected = work(subject), state(subject)
    del subject
    gc.collect()
    before = allocated()
    for nth in count(1):
        subject = set_up()
        old_state = state(subject)
        _fail_allocation(nth, persistent)
        try:
            result, failed = work(subject), False
        except MemoryError as error:
            result, failed = None, True
            assert isinstance(error, pc.PaddleCoreError)
        finally:
            never_reached = _fail_allocation(0) > int(persistent)
        if failed:
            np.testing.assert_equal(state(subject), old_state)
        np.testing.assert_equal((work(subject) if failed else result, state(subject)), expected)
        del subject, result
        if allocated() != before:
            gc.collect()
        assert allocated() == before, f"failing allocation {nth} leaks"
        if never_reached:
            assert nth > 3
            return


def load_model():
    return pc.load(digits.MODEL)


def training_step(optimizer, is_shared=False):
    def build():
        rows = F.embedding(F.data("ids", [-1], "int64"), [5, 3], is_sparse=True, param_attr="table")
        loss = F.sum(F.cumsum(F.tanh(F.fc(F.dropout(rows, 0.25), 2)), axis=0))
        optimizer().minimize(loss)
        return loss

    def set_up():
        pc.seed(0)
        program, scope, loss = started(build)
        return program, scope, loss, scope.snapshot() if is_shared else None

    return set_up


def train(subject):
    program, scope, loss, _ = subject
    (value,) = pc.Executor().run(program, {"ids": [1, 3, 1]}, [loss], scope=scope, return_numpy=False)
    return value.numpy().item()


def start_up():
    startup = pc.Program()
    with F.program_guard(pc.Program(), startup), F.unique_name.guard():
        F.Adam().minimize(F.sum(F.fc(F.data("x", [2, 3]), 2, weight_attr="a name too long to lie in its entry")))
    pc.seed(0)
    return startup, pc.Scope()


def start(subject):
    pc.Executor().run(subject[0], scope=subject[1])


def before_an_update():
    ones = np.ones(2)
    return scope_with(**dict.fromkeys("abcdefghij", ones)), scope_with(a=2 * ones, e=3 * ones, z=4 * ones)


def update(subject):
    subject[1].update(subject[0])


WORK = {
    "load": (lambda: None, lambda _: dict(load_model().weights)["fc_0.w_0"].copy()),
    "clone": (load_model, lambda model: model.program.clone(for_test=True).serialize_to_string()),
    "pickle": (load_model, lambda model: pickle.loads(pickle.dumps(model)).fetch_names),
    "run": (load_model, lambda model: model.run([PICTURES])),
    "loop": (lambda: tanh_loop(with_gradient=True), lambda main: main.run(loop_feed(3), "h w@GRAD")),
}
# The second item of each subject is a scope, which a failure must leave as it was.
WRITING = {
    "momentum": (training_step(lambda: F.Momentum(0.1)), train),
    "rows in place": (training_step(lambda: F.Adam(0.1, lazy_mode=True)), train),
    "rows of a shared table": (training_step(lambda: F.SGD(0.1), is_shared=True), train),
    "startup": (start_up, start),
    "update": (before_an_update, update),
}


@pytest.mark.parametrize("persistent", [False, True], ids=["once", "from then on"])
@pytest.mark.parametrize("work", WORK)
def test_any_allocation_may_fail(work, persistent):
    sweep(*WORK[work], persistent)


@pytest.mark.parametrize("persistent", [False, True], ids=["once", "from then on"])
@pytest.mark.parametrize("work", WRITING)
def test_a_failed_allocation_changes_no_value(work, persistent):
    sweep(*WRITING[work], persistent, state=lambda subject: contents(subject[1]))
