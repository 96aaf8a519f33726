"""An op of the test's own makes the edit, so that it falls inside the run without any timing."""

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.core.vartype import VarType

pending = []


@pc.numpy_op("make_pending_edit", infer=lambda x: x)
def make_pending_edit(x):
    pending.pop()()
    return x


def run_with_edit(scope, edit):
    """Writes `total + 1` to `total`, and 7 to `fresh`, which the scope lacks."""
    program = F.Program()
    block = program.global_block()
    total, fresh = (block.create_var(name=n, shape=[2], dtype="float32", persistable=True) for n in ("total", "fresh"))
    seen = block.create_var(name="seen")
    block.append_op(type="make_pending_edit", inputs={"X": total}, outputs={"Out": seen})
    with F.program_guard(program):
        F.assign(seen + 1, total)
        F.assign(F.full([2], 7, "float32"), fresh)
    pending.append(edit)
    return pc.Executor().run(program, fetch_list=[total], scope=scope)[0].tolist()


def put(scope, name, *values):
    scope.var(name).get_tensor().set(np.float32(values))


def write_through_a_view(scope):
    scope["total"].get_tensor().numpy(writable=True)[:] = 50


def contents(scope):
    return {name: np.array(scope[name].get_tensor()).tolist() for name in scope}


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda scope: put(scope, "total", 50, 60), {"total": [50, 60], "fresh": [7, 7]}),
        (write_through_a_view, {"total": [50, 50], "fresh": [7, 7]}),
        (lambda scope: put(scope, "fresh", 50), {"total": [2, 3], "fresh": [50]}),
        (lambda scope: scope.erase(["total"]), {"fresh": [7, 7]}),
        (lambda scope: scope.rename("total", "other"), {"other": [2, 3], "fresh": [7, 7]}),
        (lambda scope: scope.var("fresh").get_tensor(), {"total": [2, 3], "fresh": [7, 7]}),
        (contents, {"total": [2, 3], "fresh": [7, 7]}),
    ],
    ids=["set", "writable view", "set a new one", "erase", "rename", "ask for an empty tensor", "read"],
)
def test_an_edit_acts_as_if_it_had_waited_for_the_end(edit, expected):
    scope = pc.Scope()
    put(scope, "total", 1, 2)
    assert run_with_edit(scope, lambda: edit(scope)) == [2, 3]
    assert contents(scope) == expected


def test_a_run_whose_scope_is_dropped_cannot_add_a_variable_and_writes_nothing():
    root = pc.Scope()
    put(root, "total", 1, 2)
    with pytest.raises(pc.PaddleCoreError, match="scope was deleted"):
        run_with_edit(root.new_scope(), root.drop_kids)
    assert contents(root) == {"total": [1, 2]}


def test_a_run_whose_scope_is_dropped_still_updates_an_ancestor():
    root = pc.Scope()
    put(root, "total", 1, 2)
    put(root, "fresh", 0)
    run_with_edit(root.new_scope(), root.drop_kids)
    assert contents(root) == {"total": [2, 3], "fresh": [7, 7]}


def set_lod(scope):
    scope["total"].get_tensor().set_lod([[0, 2]])


def test_an_edit_of_a_part_fails_the_whole_run():
    scope = pc.Scope()
    put(scope, "total", 1, 2)
    with pytest.raises(RuntimeError, match="a part of variable 'total' was changed"):
        run_with_edit(scope, lambda: set_lod(scope))
    assert (contents(scope), scope["total"].get_tensor().lod()) == ({"total": [1, 2]}, [[0, 2]])
    run_with_edit(scope, lambda: (put(scope, "total", 50, 60), set_lod(scope)))
    assert contents(scope) == {"total": [50, 60], "fresh": [7, 7]}


@pytest.mark.parametrize(
    ("edit", "expected"),
    [(lambda log: log.append(np.float32([5])), [1, 5, 9]), (lambda log: log[0].set(np.float32([5])), [5, 9])],
    ids=["append", "set an item"],
)
def test_an_array_loses_neither_an_edit_nor_the_item_of_a_run(edit, expected):
    program, scope = F.Program(), pc.Scope()
    block = program.global_block()
    array = block.create_var(name="log", type=VarType.DENSE_TENSOR_ARRAY, dtype="float32", persistable=True)
    seen = block.create_var(name="seen", shape=[1], dtype="float32")
    with F.program_guard(program):
        block.append_op(type="make_pending_edit", inputs={"X": F.data("x", [1])}, outputs={"Out": seen})
        F.array_write(seen, F.array_length(array), array)
    log = scope.var("log").get_dense_tensor_array()
    log.append(np.float32([1]))
    pending.extend([lambda: None, lambda: edit(log)])
    with pytest.raises(RuntimeError, match="Run it again"):
        pc.Executor().run(program, {"x": [9]}, scope=scope)
    pc.Executor().run(program, {"x": [9]}, scope=scope)
    assert [item.numpy().item() for item in log] == expected
