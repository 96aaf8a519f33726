"""Optimisers against their formulas, and saving and restoring their state."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.core.errors import PaddleCoreError
from paddle_core.formats import tensor_stream
from tests.training.support import repeat, run

START = np.linspace(-1, 2, 10).reshape(5, 2)
BATCHES = [np.array(ids) for ids in ([4, 0, 4], [1, 0], [2, 2, 3])]


class Training:
    """Minimises the sum of the squares of some rows of a table."""

    def __init__(self, optimizer, is_sparse=False, **attr):
        self.program, self.startup, self.scope = F.Program(), F.Program(), pc.Scope()
        with F.program_guard(self.program, self.startup), F.unique_name.guard():
            table = F.ParamAttr("table", F.initializer.Assign(START), **attr)
            ids = F.data("ids", [None], "int64")

            def add_half(total):
                return total + (F.embedding(ids, [5, 2], is_sparse, param_attr=table, dtype="float64") ** 2).sum() / 2

            self.loss = repeat(2, add_half, F.zeros([], "float64"))
            optimizer.minimize(self.loss)
        run(self.startup, {}, [], self.scope)

    @property
    def table(self):
        return np.array(self.scope["table"].get_tensor())

    def train(self, batches=BATCHES):
        for ids in batches:
            run(self.program, {"ids": ids}, [], self.scope)
        return self.table


def follow(rule):
    """`rule(weight, gradient, state, step)` gives the next weight."""
    weight, state = START, [0, 0]
    for step, ids in enumerate(BATCHES, 1):
        weight = rule(weight, 2 * weight * np.bincount(ids, minlength=5)[:, None], state, step)
    return weight


def momentum(weight, gradient, state, step, nesterov=False):
    state[0] = 0.8 * state[0] + gradient
    return weight - 0.1 * (gradient + 0.8 * state[0] if nesterov else state[0])


def adam(weight, gradient, state, step):
    state[:] = 0.9 * state[0] + 0.1 * gradient, 0.999 * state[1] + 0.001 * gradient**2
    return weight - 0.1 * state[0] / (1 - 0.9**step) / (np.sqrt(state[1] / (1 - 0.999**step)) + 1e-8)


def shrunk(gradient):
    return gradient / max(np.linalg.norm(gradient) / 3, 1)


RULES = {
    "sgd": (lambda: F.SGD(0.1), lambda w, g, *_: w - 0.1 * g),
    "momentum": (lambda: F.Momentum(0.1, 0.8), momentum),
    "nesterov": (lambda: F.Momentum(0.1, 0.8, use_nesterov=True), lambda *values: momentum(*values, nesterov=True)),
    "adam": (lambda: F.Adam(0.1), adam),
    "adamw": (lambda: F.AdamW(0.1, weight_decay=0.3), lambda w, *rest: adam(w * 0.97, *rest)),
    "adamw exempt": (lambda: F.AdamW(0.1, apply_decay_param_fun=lambda name: name != "table"), adam),
    "l2": (lambda: F.SGD(0.1, weight_decay=0.3), lambda w, g, *_: w - 0.1 * (g + 0.3 * w)),
    "l1": (lambda: F.SGD(0.1, weight_decay=F.L1Decay(0.3)), lambda w, g, *_: w - 0.1 * (g + 0.3 * np.sign(w))),
    "value": (lambda: F.SGD(0.1, grad_clip=F.ClipGradByValue(1.5)), lambda w, g, *_: w - 0.1 * g.clip(-1.5, 1.5)),
    "norm": (lambda: F.SGD(0.1, grad_clip=F.ClipGradByNorm(3)), lambda w, g, *_: w - 0.1 * shrunk(g)),
    "global norm": (lambda: F.SGD(0.1, grad_clip=F.ClipGradByGlobalNorm(3)), lambda w, g, *_: w - 0.1 * shrunk(g)),
}


@pytest.mark.parametrize("is_sparse", [False, True], ids=["dense", "sparse"])
@pytest.mark.parametrize("name", RULES)
def test_updates_follow_their_formulas(name, is_sparse):
    make, rule = RULES[name]
    np.testing.assert_allclose(Training(make(), is_sparse).train(), follow(rule), rtol=1e-10, atol=1e-12)


def test_lazy_adam_moves_only_the_rows_that_were_read():
    training = Training(F.Adam(0.1, lazy_mode=True), is_sparse=True)
    before = training.train(BATCHES[:1])
    assert (training.train(BATCHES[1:2]) != before).any(1).tolist() == [True, True, False, False, False]


def test_a_sparse_update_does_not_copy_the_table():
    program, startup, scope, executor = F.Program(), F.Program(), pc.Scope(), F.Executor()
    with F.program_guard(program, startup):
        F.SGD(0.1).minimize(F.embedding(F.data("ids", [None], "int64"), [20_000, 8], is_sparse=True).sum())
    executor.run(startup, scope=scope)
    executor.run(program, {"ids": BATCHES[0]}, scope=scope)
    assert executor.peak_bytes < 10_000


def test_learning_rates_can_change_and_differ_by_parameter():
    optimizer = F.SGD(0.1)
    training = Training(optimizer, learning_rate=0.5)
    optimizer.set_lr(0.4, training.scope)
    assert optimizer.get_lr() == 0.4
    np.testing.assert_allclose(training.train(), follow(lambda w, g, *_: w - 0.2 * g))


def test_a_clone_for_test_changes_no_weight():
    training = Training(F.Adam(0.1, weight_decay=0.1, grad_clip=F.ClipGradByGlobalNorm(1)))
    clone = training.program.clone(for_test=True)
    assert [var.name for var in clone.list_vars() if var.persistable] == ["table"]
    (loss,) = run(clone, {"ids": BATCHES[0]}, [training.loss.name], training.scope)
    assert loss == pytest.approx((START[BATCHES[0]] ** 2).sum())
    np.testing.assert_array_equal(training.table, START)


def test_a_failed_step_leaves_the_weights():
    training = Training(F.Adam(0.1), is_sparse=True)
    with pytest.raises(PaddleCoreError):
        training.train([np.array([0, 5])])
    np.testing.assert_allclose(training.train(), follow(adam))


def test_bad_settings_are_refused():
    for make in (lambda: F.SGD(-1), lambda: F.SGD("fast"), lambda: F.Adam(beta2=1), lambda: F.ClipGradByNorm(0)):
        with pytest.raises(PaddleCoreError, match="must be"):
            make()
    with F.program_guard(F.Program()), pytest.raises(PaddleCoreError, match="no trainable parameter"):
        F.SGD().minimize(F.data("x", [2]).sum())


@pytest.fixture
def saved(tmp_path):
    training = Training(F.Adam(0.1))
    training.train(BATCHES[:2])
    pc.save_state(training.program, tmp_path / "run" / "state", training.scope)
    return tmp_path / "run" / "state"


def test_training_goes_on_from_a_saved_state(saved):
    resumed = Training(F.Adam(0.1))
    pc.load_state(resumed.program, saved, resumed.scope)
    np.testing.assert_array_equal(resumed.train(BATCHES[2:]), Training(F.Adam(0.1)).train())

    scope = pc.Scope()
    pc.load_state(resumed.program.clone(for_test=True), saved, scope)
    assert scope.local_var_names() == ["table"]


def test_a_damaged_state_changes_nothing(saved):
    training, data = Training(F.Adam(0.1)), saved.read_bytes()
    damaged = [(data[:size], "") for size in range(0, len(data), 7)]
    damaged += [(data + b"x", "after its last"), (data[:8] + b"\x03" + data[9:], "version 3")]
    for contents, message in [*damaged, (data.replace(b"moment2", b"moment3"), "no value for 'table_moment2_0'")]:
        saved.write_bytes(contents)
        with pytest.raises(PaddleCoreError, match=f"state.*{message}"):
            pc.load_state(training.program, saved, training.scope)
        np.testing.assert_array_equal(training.table, START)


def test_another_programs_state_is_refused(saved):
    program = F.Program()
    program.global_block().create_parameter("table", [5, 3], "float64")
    with pytest.raises(PaddleCoreError, match="'table' does not fit"):
        pc.load_state(program, saved, pc.Scope())


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    def full_disk(stream, tensor):
        raise OSError(28, "No space left on device")

    training, before = Training(F.Adam(0.1)), saved.read_bytes()
    with pytest.raises(PaddleCoreError, match="run the startup program"):
        pc.save_state(training.program, saved, pc.Scope())
    monkeypatch.setattr(tensor_stream, "write_dense", full_disk)
    with pytest.raises(PaddleCoreError, match="No space left"):
        pc.save_state(training.program, saved, training.scope)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [before]


def test_the_example_learns(tmp_path, capsys):
    try:
        runpy.run_path(str(Path(__file__).parents[2] / "examples" / "train_rnn.py"))["main"](tmp_path)
    finally:
        pc.seed()
    assert float(capsys.readouterr().out.split()[-1]) > 0.98


@pytest.mark.parametrize("height", [7, 70_000, 1 << 62])
def test_rows_are_merged_in_the_order_of_their_ids(height):
    ids = np.random.RandomState(0).randint(height, size=300, dtype="int64").repeat(2)[::-1]
    program = F.Program()
    block = program.global_block()
    x = block.create_var(name="x", type=pc.VarDesc.VarType.SELECTED_ROWS, shape=[-1, 1], dtype="float32")
    out = block.create_var(name="out", type=pc.VarDesc.VarType.SELECTED_ROWS)
    block.append_op("merge_selected_rows", {"X": x}, {"Out": out})
    rows = pc.core.SelectedRows(ids.tolist(), height)
    rows.get_tensor().set(np.ones((len(ids), 1), "float32"))
    (merged,) = pc.Executor().run(program, {"x": rows}, [out], scope=pc.Scope())
    np.testing.assert_equal((merged.rows(), merged.get_tensor().numpy()[:, 0]), np.unique(ids, return_counts=True))
