"""A run reads one state of its scope, and writes all that it changes or nothing."""

import copy
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from tests.service.support import contents, pause, repeating, started, together
from tests.systems import needs_fork

OPTIMIZERS = {
    "sgd": lambda: F.SGD(0.1),
    "momentum": lambda: F.Momentum(0.1),
    "adam": lambda: F.Adam(0.1),
    "lazy adam": lambda: F.Adam(0.1, lazy_mode=True),
}


def lookup(ids, height, is_sparse=True):
    return F.embedding(ids, [height, 16], is_sparse, param_attr=F.ParamAttr("table", F.initializer.Constant(1)))


def training(optimizer, is_sparse=True, height=6, afterwards=lambda ids: ids):
    """Gives the program, the scope and what `afterwards` made, which runs after the update."""

    def build():
        ids = F.data("ids", [-1], "int64")
        OPTIMIZERS[optimizer]().minimize(F.sum(F.dropout(lookup(ids, height, is_sparse), 0.5) ** 2))
        return afterwards(ids)

    return started(build)


def step(program, scope, fetch=(), ids=(1, 3, 1), **options):
    executor = pc.Executor()
    executor.run(program, {"ids": list(ids)}, list(fetch), scope=scope, **options)
    return executor


def raising(exception):
    def action():
        raise exception

    return action


@pytest.mark.parametrize("is_sparse", [False, True], ids=["dense", "sparse"])
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("failure", ["error", "timeout", "interrupt"])
def test_a_failed_step_leaves_no_trace(optimizer, is_sparse, failure):
    program, scope, _ = training(optimizer, is_sparse, afterwards=pause)
    pc.seed(1)
    step(program, scope)
    before, straight = contents(scope), copy.deepcopy(scope)
    action, expected = {
        "error": (raising(ValueError()), pc.PaddleCoreError),
        "timeout": (lambda: threading.Event().wait(0.06), TimeoutError),
        "interrupt": (lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt),
    }[failure]
    pc.seed(2)
    with pause.doing(action), pytest.raises(expected):
        step(program, scope, timeout=0.05 if failure == "timeout" else None)
    np.testing.assert_equal(contents(scope), before)

    step(program, scope)  # with the random numbers that the failed step drew
    pc.seed(2)
    step(program, straight)
    np.testing.assert_equal(contents(scope), contents(straight))
    assert not np.array_equal(contents(scope)["table"], before["table"])


def test_a_result_that_cannot_be_fetched_fails_the_step():
    program, scope, _ = training("sgd")
    program.global_block().create_var(name="number", persistable=True)
    before = contents(scope)
    with scope.new_scope() as kid:
        kid.var("number").set_int(3)
        with pytest.raises(pc.PaddleCoreError, match="cannot fetch 'number'"):
            step(program, kid, ["number"])
    np.testing.assert_equal(contents(scope), before)


@pytest.mark.parametrize("optimizer", ["sgd", "lazy adam"])
def test_a_sparse_update_costs_only_its_rows(optimizer):
    program, scope, _ = training(optimizer, height=50_000)

    def addresses():
        tensors = [scope[name].get_tensor().numpy() for name in scope]
        return [tensor.ctypes.data for tensor in tensors if tensor.ndim == 2]

    before = addresses()
    assert step(program, scope).peak_bytes < 10_000
    assert addresses() == before
    assert np.flatnonzero((contents(scope)["table"] != 1).any(axis=1)).tolist() == [1, 3]


@pytest.mark.parametrize("optimizer", ["sgd", "lazy adam"])
def test_a_sparse_update_reaches_no_one_who_holds_the_old_table(optimizer):
    program, scope, _ = training(optimizer)
    view, unshared = scope["table"].get_tensor().numpy(), pickle.loads(pickle.dumps(scope))
    for each in (scope, unshared):
        pc.seed(1)
        step(program, each)
    assert (view == 1).all()
    np.testing.assert_equal(contents(scope), contents(unshared))


def test_assigning_to_a_few_rows_of_a_table_costs_only_those():
    def build():
        table = F.create_global_var([50_000, 3], 0, "float32", persistable=True, name="table")
        window = {"axes": [0, 1], "starts": [9, 1], "ends": [4, 3], "steps": [-3, 1]}
        table.block.append_op("set_value", {"Input": table, "ValueTensor": F.data("v", [2, 2])}, {"Out": table}, window)

    program, scope, _ = started(build)
    executor, expected = pc.Executor(), np.zeros((50_000, 3))
    executor.run(program, {"v": [[1, 2], [3, 4]]}, scope=scope)
    expected[9:4:-3, 1:3] = [[1, 2], [3, 4]]
    np.testing.assert_array_equal(contents(scope)["table"], expected)
    assert executor.peak_bytes < 1000


def test_later_ops_and_fetches_see_a_sparse_update():
    program, scope, rows = training("sgd", afterwards=lambda ids: lookup(ids, 6))
    for name, part in ((rows.name, [1, 3]), ("table", slice(None))):
        before = contents(scope)["table"]
        (seen,) = pc.Executor().run(program, {"ids": [1, 3]}, [name], scope=scope)
        np.testing.assert_array_equal(seen, contents(scope)["table"][part])
        assert not np.array_equal(seen, before[part])


def test_what_was_packed_from_a_table_does_not_outlast_a_sparse_update():
    def build():
        ids = F.data("ids", [-1], "int64")
        loss = F.sum(lookup(ids, 6))
        scores = F.matmul(F.ones([32, 6]), 2 * ids.block.var("table"))
        reader = ids.block.program.prune([scores])
        F.SGD(1.0).minimize(loss)
        return reader, scores.name

    program, scope, (reader, scores) = started(build)
    for expected in (12, 6, 0):
        assert (pc.Executor().run(reader, {}, [scores], scope=scope)[0] == expected).all()
        step(program, scope)


def counters(*names, waits=False):
    def build():
        for name in names:
            count = F.create_global_var([1], 0, "int64", persistable=True, name=name)
            F.assign((pause(count) if waits else count) + 1, count)

    return started(build)[:2]


def test_threads_lose_no_updates_whichever_variables_they_share():
    _, scope = counters("a", "b", "c")
    programs = [counters(*names)[0] for names in ("ab", "bc", "ca", "cba")]

    def work(index):
        with scope.new_scope() as kid:
            for _ in range(300):
                pc.Executor().run(programs[index], scope=kid)

    together(work, len(programs))
    assert {name: value.item() for name, value in contents(scope).items()} == {"a": 900, "b": 900, "c": 900}


def test_threads_lose_no_updates_of_a_variable_that_does_not_exist_yet():
    def build():
        log = F.create_array("int64")
        log.persistable = True
        F.array_write(pause(F.ones([1], "int64")), F.array_length(log), log)
        return log.name

    program, _, name = started(build)
    for op in reversed(range(len(program.global_block().ops))):
        if program.global_block().ops[op].type == "create_array":
            program.global_block()._remove_op(op)
    scope = pc.Scope()
    with pause.doing(lambda: threading.Event().wait(0.01)):
        together(lambda _: pc.Executor().run(program, scope=scope), 4)
    assert len(scope[name].get_dense_tensor_array()) == 4


@contextmanager
def paused_update():
    """Gives a scope in which another thread is half-way through adding 1 to `a`, and which also has a `b`."""
    program, scope = counters("a", waits=True)
    scope.update(counters("b")[1])
    inside, go_on = threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as pool, pause.doing(lambda: (inside.set(), go_on.wait(60))):
        running = pool.submit(pc.Executor().run, program, scope=scope)
        assert inside.wait(60)
        try:
            yield scope
        finally:
            go_on.set()
        running.result()


def test_a_thread_that_updates_holds_up_neither_readers_nor_other_variables():
    reader, _, derived = started(lambda: 2 * F.create_global_var([1], 0, "int64", persistable=True, name="a") + 5)
    with paused_update() as scope:
        pc.Executor().run(counters("b")[0], scope=scope, timeout=30)
        assert pc.Executor().run(reader, {}, [derived], scope=scope, timeout=30)[0] == 5
        assert contents(scope.snapshot()) == {"a": 0, "b": 1}


def test_the_wait_for_another_threads_update_ends_at_the_deadline():
    program = counters("b", "a")[0]
    with paused_update() as scope, pytest.raises(TimeoutError):
        pc.Executor().run(program, scope=scope, timeout=0.02)
    pc.Executor().run(program, scope=scope, timeout=30)
    assert contents(scope) == {"a": 2, "b": 1}


def test_a_startup_program_is_not_undone_by_a_thread_that_began_earlier():
    reset = pc.Program()
    with F.program_guard(pc.Program(), reset):
        F.create_global_var([1], 50, "int64", persistable=True, name="a")
    with paused_update() as scope:
        pc.Executor().run(reset, scope=scope, timeout=30)
    assert contents(scope)["a"] == 50


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_process_does_not_wait_for_a_thread_that_it_lacks():
    program = counters("a")[0]
    with paused_update() as scope:
        if (child := os.fork()) == 0:
            try:
                pc.Executor().run(program, scope=scope, timeout=20)
                os._exit(10 + contents(scope)["a"].item())
            finally:
                os._exit(1)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 11


def test_a_run_within_a_run_is_refused_instead_of_waiting_for_ever():
    (outer, scope), (inner, _) = counters("a", waits=True), counters("a")
    with pause.doing(lambda: pc.Executor().run(inner, scope=scope)), pytest.raises(RuntimeError, match="started from"):
        pc.Executor().run(outer, scope=scope)
    assert contents(scope) == {"a": 0}


NAMES = [f"w{index}" for index in range(40)]


def by_run(program, scope, _):
    return pc.Executor().run(program, {}, NAMES, scope=scope, use_prune=True)


def by_state(program, scope, path):
    pc.save_state(program, path, scope)
    pc.load_state(program, path, restored := pc.Scope())
    return [contents(restored)[name] for name in NAMES]


def by_copy(duplicate):
    return lambda _program, scope, _path: [*map(contents(duplicate(scope)).get, NAMES)]


READERS = {
    "run": by_run,
    "save_state": by_state,
    "snapshot": by_copy(pc.Scope.snapshot),
    "deepcopy": by_copy(copy.deepcopy),
    "pickle": by_copy(lambda scope: pickle.loads(pickle.dumps(scope))),
}


@pytest.mark.parametrize("writer", ["steps", "updates"])
@pytest.mark.parametrize("reader", READERS)
def test_a_thread_sees_only_whole_steps(reader, writer, tmp_path):
    def build():
        weights = [F.create_parameter([64], "float32", n, default_initializer=F.initializer.Constant(0)) for n in NAMES]
        declarations = weights[0].block.program.clone()
        F.SGD(1.0).minimize(F.add_n([F.sum(each) for each in weights]))
        return declarations

    program, scope, declarations = started(build)
    ahead = copy.deepcopy(scope)

    def write():
        pc.Executor().run(program, scope=scope if writer == "steps" else ahead)
        if writer == "updates":
            scope.update(ahead)

    steps_seen = set()
    with repeating(write):
        for _ in range(10_000):
            (value,) = np.unique(READERS[reader](declarations, scope, tmp_path / "state"))
            steps_seen.add(value)
            if len(steps_seen) == 12:
                return
    pytest.fail("the writer made no progress")


def test_threads_that_update_rows_lose_none_and_tear_none():
    def build():
        ids = F.data("ids", [-1], "int64")
        rows = lookup(ids, 100)
        reader = ids.block.program.prune([rows])
        F.SGD(1.0).minimize(F.sum(rows))
        return reader, rows.name

    program, scope, (reader, rows) = started(build)

    def work(index):
        for _ in range(100):
            if index < 2:
                step(program, scope, ids=[0, 50, 99])
            else:
                (seen,) = pc.Executor().run(reader, {"ids": [0, 50, 99]}, [rows], scope=scope)
                assert len(np.unique(seen)) == 1

    together(work, 4)
    assert np.unique(contents(scope)["table"]).tolist() == [-199, 1]


def test_an_update_goes_where_the_scope_sees_each_name():
    root, source = counters("a", "b")[1], pc.Scope()
    kid = root.new_scope()
    source.var("a").get_tensor().set(np.int64([7]))
    source.var("new").get_tensor().set(np.int64([8]))
    source.var("b")
    kid.update(source)
    assert (contents(root), contents(kid)) == ({"a": 7, "b": 0}, {"new": 8})
    assert source["a"].get_tensor().numpy() == 7
    with pytest.raises(TypeError, match="expected a Scope"):
        kid.update({"a": 1})


def test_a_snapshot_is_flat_and_keeps_its_values():
    root = counters("a", "b")[1]
    kid = root.new_scope()
    kid.var("a").get_tensor().set(np.int64([5]))
    view = root["b"].get_tensor().numpy(writable=True)
    snapshot = kid.snapshot()
    view[0] = 9
    assert (snapshot.parent, contents(snapshot)) == (None, {"a": 5, "b": 0})
