"""Descs under stale handles, threads, garbage and a failing allocator."""

import gc
import itertools
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from paddle_core.core.desc import BlockDesc, OpDesc, ProgramDesc, VarDesc
from paddle_core.core.errors import OutOfMemoryError, PaddleCoreError
from paddle_core.core.memory import _fail_allocation, allocated
from tests.core.test_desc_proto import EVERY_FIELD


def test_a_handle_keeps_its_program_alive():
    assert ProgramDesc(EVERY_FIELD).block(0).op(0).type() == "mystery"


def test_a_removed_handle_raises_even_when_its_row_is_reused():
    block = ProgramDesc().block(0)
    var, op = block.var("v"), block.append_op()
    block._remove_var("v")
    block._remove_op(0, 1)
    block.var("v"), block.append_op()
    for call in (var.name, op.type, lambda: var.set_shape([1]), lambda: block.op(0).copy_from(op)):
        with pytest.raises(PaddleCoreError, match="was removed"):
            call()


def stale_handles():
    program = ProgramDesc(EVERY_FIELD)
    handles = [program.block(1), program.block(0).op(0), program.block(0).find_var("z")]
    program.parse_from_string(ProgramDesc().serialize_to_string())
    return [*handles, *(kind.__new__(kind) for kind in (VarDesc, OpDesc, BlockDesc))]


def test_no_method_crashes_on_a_stale_or_blank_handle():
    stale = stale_handles()
    live = ProgramDesc(EVERY_FIELD)
    values = ["z", 0, [1], None, *stale]
    for handle in [*stale, live.block(0).op(0), live.block(0).find_var("z"), live.block(0), live]:
        for name in (name for name in dir(handle) if not name.startswith(("__", "VarType"))):
            for count in range(3):
                for arguments in itertools.product(values, repeat=count):
                    with suppress(PaddleCoreError, TypeError):
                        getattr(handle, name)(*arguments)
    for handle in stale:
        with pytest.raises(PaddleCoreError):
            handle.serialize_to_string()


def test_endless_edits_take_bounded_memory():
    block = ProgramDesc().block(0)
    kept = block.append_op()
    start = allocated()[0]
    for count in range(20000):
        name = f"a rather long name, number {count}"
        kept.set_input("X", [name] * 4)
        block.var(name).set_shape([count] * 4)
        block.append_op().copy_from(kept)
        block._remove_op(1, 2)
        block._remove_var(name)
    assert allocated()[0] - start < 300_000
    assert kept.input("X") == [name] * 4


def build_everything():
    program = ProgramDesc(ProgramDesc(EVERY_FIELD))
    block = program.append_block(program.block(0))
    for count in range(40):
        block.var(f"v{count}").copy_from(program.block(0).find_var("reader"))
        block.var(f"v{count}").set_shapes([[count], [], [1, 2]])
        block.append_op().copy_from(program.block(0).op(0))
        block.op(count)._set_attr("text", str(count) * 3000)
    return program


@pytest.mark.parametrize("persistent", [False, True])
def test_any_allocation_may_fail(persistent):
    expected = build_everything().serialize_to_string()
    before, failures = allocated(), 0
    for nth in itertools.count(1):
        _fail_allocation(nth, persistent)
        try:
            written = build_everything().serialize_to_string()
            assert written == expected
        except OutOfMemoryError:
            failures += 1
        finally:
            left = _fail_allocation(0)
        assert allocated() == before
        if left > 1:
            break
    assert failures > 30


@pytest.mark.parametrize(
    "edit",
    [
        lambda block: block.var("n" * 50000),
        lambda block: block._rename_var("z", "n" * 50000),
        lambda block: block.op(0).set_input("Y", [str(count) for count in range(500)]),
        lambda block: block.op(0).copy_from(block.op(0)),
        lambda block: block.var("z").set_shape(range(500)),
    ],
)
def test_an_edit_that_runs_out_of_memory_changes_nothing(edit):
    original = ProgramDesc(EVERY_FIELD)
    for nth in itertools.count(1):
        program = ProgramDesc(original)
        _fail_allocation(nth, True)
        try:
            edit(program.block(0))
            break
        except OutOfMemoryError:
            pass
        finally:
            _fail_allocation(0)
        assert program.serialize_to_string() == EVERY_FIELD
    assert nth > 1


def test_a_finalizer_may_replace_the_program_in_the_middle_of_a_read():
    program = ProgramDesc(EVERY_FIELD)

    def replace(phase, info):
        program.parse_from_string(EVERY_FIELD)

    threshold, outcomes = gc.get_threshold(), set()
    gc.callbacks.append(replace)
    try:
        for count in range(1, 60):
            gc.set_threshold(count, 1 << 20, 1 << 20)
            with suppress(PaddleCoreError):
                block = program.block(0)
                outcomes.add((len(block.op(0).get_attr_map()), len(block.all_vars())))
    finally:
        gc.callbacks.remove(replace)
        gc.set_threshold(*threshold)
    assert outcomes == {(7, 5)}


def test_threads_edit_clone_and_serialize_one_program():
    program = ProgramDesc()

    def work(thread):
        for count in range(300):
            name = f"{thread}.{count}"
            program.block(0).var(name).set_shape([thread, count])
            program.block(0).append_op().set_output("Out", [name] * 20)
            if count % 30 == 0:
                assert ProgramDesc(ProgramDesc(program).serialize_to_string()).block(0).has_var(name)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(work, range(4)))
    finally:
        sys.setswitchinterval(interval)
    shapes = {var.name(): var.shape() for var in program.block(0).all_vars()}
    assert shapes == {f"{thread}.{count}": [thread, count] for thread in range(4) for count in range(300)}
    assert {op.output("Out")[-1] for op in program.block(0).all_ops()} == shapes.keys()
