"""Fails the first allocation, then the second, and so on, until the work needs no more."""

import gc
import pickle
from itertools import count

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.cli import digits
from paddle_core.core.memory import _fail_allocation, allocated
from tests.runtime.programs import loop_feed, tanh_loop

PICTURES = digits.draw(np.arange(2), np.random.RandomState(0))


def sweep(set_up, work, persistent):
    """Whenever `work(subject)` fails, it must then succeed on the same subject, and leak nothing."""
    expected = work(set_up())
    gc.collect()
    before = allocated()
    for nth in count(1):
        subject = set_up()
        _fail_allocation(nth, persistent)
        try:
            result, failed = work(subject), False
        except MemoryError as error:
            result, failed = None, True
            assert isinstance(error, pc.PaddleCoreError)
        finally:
            never_reached = _fail_allocation(0) > int(persistent)
        np.testing.assert_equal(work(subject) if failed else result, expected)
        del subject, result
        if allocated() != before:
            gc.collect()
        assert allocated() == before, f"failing allocation {nth} leaks"
        if never_reached:
            assert nth > 3
            return


def load_model():
    return pc.load(digits.MODEL)


def training_step():
    main, startup = pc.Program(), pc.Program()
    F = pc.framework
    with F.program_guard(main, startup):
        rows = F.embedding(F.data("ids", [-1], "int64"), [5, 3], is_sparse=True, param_attr="table")
        F.Momentum(0.1).minimize(F.sum(F.cumsum(F.tanh(rows), axis=0)))
    scope = pc.Scope()
    pc.seed(0)
    pc.Executor().run(startup, scope=scope)
    return main, scope


def train(subject):
    main, scope = subject
    pc.Executor().run(main, {"ids": [1, 3, 1]}, scope=scope)
    return np.array(scope["table"].get_tensor()).shape


WORK = {
    "load": (lambda: None, lambda _: dict(load_model().weights)["fc_0.w_0"].copy()),
    "clone": (load_model, lambda model: model.program.clone(for_test=True).serialize_to_string()),
    "pickle": (load_model, lambda model: pickle.loads(pickle.dumps(model)).fetch_names),
    "run": (load_model, lambda model: model.run([PICTURES])),
    "loop": (lambda: tanh_loop(with_gradient=True), lambda main: main.run(loop_feed(3), "h w@GRAD")),
    "train": (training_step, train),
}


@pytest.mark.parametrize("persistent", [False, True], ids=["once", "from then on"])
@pytest.mark.parametrize("work", WORK)
def test_any_allocation_may_fail(work, persistent):
    sweep(*WORK[work], persistent)
