"""Cloning, rebuilding, pickling and printing programs."""

import copy
import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from paddle_core.core.desc import ProgramDesc
from paddle_core.core.errors import FormatError, PaddleCoreError
from paddle_core.core.memory import allocated
from paddle_core.core.vartype import VarType
from paddle_core.framework import OpRole, Parameter, Program, Variable, default_main_program, program_guard
from tests.framework.sketches import add_op, add_owner, decorated_program, python_side, types


def rebuilt(program):
    program = program.clone()
    program._rebuild_from_desc(ProgramDesc(program.serialize_to_string()))
    return program


def without_gradients(program):
    program = program.clone()
    add_op(program.global_block(), "grad", "y", "y@GRAD", op_role=OpRole.Backward)
    return program.clone(for_test=True)


COPIES = {
    "clone": Program.clone,
    "test mode": lambda program: program.clone(for_test=True),
    "test mode with gradients": without_gradients,
    "prune": lambda program: program._prune("y"),
    "prune with input": lambda program: program._prune_with_input("x", "y"),
    "inference optimize": Program._inference_optimize,
    "rebuild": rebuilt,
    "pickle": lambda program: pickle.loads(pickle.dumps(program)),
    "deepcopy": copy.deepcopy,
}
every_copy = pytest.mark.parametrize("make_copy", COPIES.values(), ids=COPIES)


@every_copy
def test_a_copy_keeps_every_flag_and_attribute(make_copy):
    program = decorated_program()
    assert python_side(make_copy(program)) == python_side(program)


@every_copy
@pytest.mark.parametrize("edit_the_copy", [True, False])
def test_edits_never_cross_between_a_copy_and_its_original(make_copy, edit_the_copy):
    original = decorated_program()
    edited, other = (make_copy(original), original) if edit_the_copy else (original, make_copy(original))
    before = other.serialize_to_string(), copy.deepcopy(python_side(other))
    root = edited.global_block()
    root.var("w").optimize_attr["learning_rate"] = 9
    root.var("x").notes.append("edited")
    root.var("x").stop_gradient = root.var("x").is_data = False
    root._rename_var("y", "z")
    root.ops[0]._block_attr("sub_block")._remove_op(0)
    edited.random_seed = 8
    assert (other.serialize_to_string(), python_side(other)) == before


@every_copy
def test_an_attribute_that_holds_a_variable_holds_the_copys(make_copy):
    program = decorated_program()
    program.global_block().var("w").optimize_attr["learning_rate"] = program.global_block().var("x")
    root = make_copy(program).global_block()
    assert root.var("w").optimize_attr["learning_rate"] is root.var("x")


def test_variables_and_ops_pickle_with_their_program():
    program = decorated_program()
    var, op = pickle.loads(pickle.dumps((program.block(1).var("t"), program.block(1).ops[1])))
    assert (var.error_clip, op.type, op.block) == ("inner clip", "assign", var.block)
    with pytest.raises(FormatError, match="format 99"):
        Program().__setstate__((99,))


def test_a_dropped_program_is_freed_without_the_cycle_collector():
    before = allocated()
    gc.disable()
    try:
        program = decorated_program().clone(for_test=True)
        var = program.block(1).var("t")
        del program
        assert var.block.program.num_blocks == 2
        del var
        assert allocated() == before
    finally:
        gc.enable()


@pytest.mark.parametrize("role", [OpRole.Backward, OpRole.Backward | OpRole.Loss, OpRole.Optimize, OpRole.LRSched])
def test_test_mode_prunes_by_role_in_every_block(role):
    program = Program()
    root = program.global_block()
    add_op(add_owner(root, "while_grad", "x", "dx", op_role=role), "inner_grad", "x", "dx", op_role=role)
    body = add_owner(root, "while", "x", "y", is_test=False)
    add_op(body, "dropout", "x", "y", is_test=False, op_role=OpRole.Loss)
    add_op(body, "snapshot", "x", "saved", op_role=role)
    add_op(root, "batch_norm", "y", "z").desc.set_output("ReserveSpace", ["y"])
    test = program.clone(for_test=True)
    assert [types(block) for block in test.blocks] == [["while", "batch_norm"], ["dropout"]]
    assert sorted(var.name for var in test.list_vars()) == ["x", "y", "z"]
    assert all(op.attr("is_test") for block in test.blocks for op in block.ops)
    assert (test.block(0).ops[0]._block_attr_id("sub_block"), test.block(0).ops[1].output_names) == (1, ["Out"])


def test_inference_optimize_drops_readers_but_not_gradients():
    program = Program()
    root = program.global_block()
    root.create_var(name="reader", type=VarType.READER)
    add_op(root, "create_reader", "", "reader"), add_op(root, "read", "reader", "x")
    add_op(root, "grad", "x", "dx", op_role=OpRole.Backward)
    optimized = program._inference_optimize().global_block()
    assert (types(optimized), sorted(optimized.vars)) == (["grad"], ["dx", "x"])
    assert len(program._inference_optimize(prune_read_op=False).global_block().ops) == 3


def test_find_var_class_kwargs_joins_the_new_desc_with_the_old_variables():
    program = decorated_program()
    desc = ProgramDesc(program.desc)
    desc.block(0).var("x").set_shape([5])
    extra = desc.append_block(desc.block(0))
    extra.var("flagged").set_is_parameter(True)
    extra.var("steps").set_type(VarType.STEP_SCOPES)
    (frozen, w, x, _), _, (flagged, steps) = program._find_var_class_kwargs(desc)
    assert [entry["class"] for entry in (frozen, w, x, flagged)] == [Parameter, Parameter, Variable, Parameter]
    assert x["kwargs"] == {
        **{"type": VarType.LOD_TENSOR, "name": "x", "shape": [5], "dtype": VarType.FP32, "lod_level": 0},
        **{"need_check_feed": True, "persistable": False, "error_clip": "clip", "stop_gradient": True},
        **{"is_data": True, "belong_to_optimizer": True},
    }
    assert [steps["kwargs"][key] for key in ("shape", "dtype", "lod_level")] == [None] * 3
    assert w["kwargs"]["optimize_attr"] is not program.global_block().var("w").optimize_attr
    assert (program.num_blocks, program.current_block_idx) == (2, 0)
    remade = w["class"](Program().global_block(), **w["kwargs"])
    assert (type(remade), remade.regularizer, remade.stop_gradient, remade.need_clip) == (Parameter, "l2", True, False)


def test_rebuild_takes_more_blocks_with_their_parents_and_leaves_its_argument():
    desc = ProgramDesc()
    for _ in range(2):
        desc.append_block(desc.block(0)).var("v").set_is_parameter(True)
    before = desc.serialize_to_string()
    program = Program()
    root, own_desc = program.global_block(), program.desc
    program._rebuild_from_desc(desc)
    assert ([block.parent_idx for block in program.blocks], len(program.all_parameters())) == ([-1, 0, 0], 2)
    assert program.global_block() is root
    assert program.desc is own_desc
    root.create_var(name="later")
    assert desc.serialize_to_string() == before


def test_rebuild_takes_fewer_blocks_and_old_handles_work_or_raise():
    program = decorated_program()
    program.current_block_idx = 1
    root, body = program.blocks
    weight, gone, op = root.var("w"), root.var("x"), root.ops[0]
    desc = ProgramDesc()
    desc.block(0).var("w").set_shape([9])
    program._rebuild_from_desc(desc)
    assert (program.num_blocks, program.current_block(), program.all_parameters()) == (1, root, [weight])
    assert (weight.shape, weight.regularizer, weight.persistable, weight.stop_gradient) == ((9,), "l2", True, True)
    for use in (lambda: gone.name, lambda: op.type, lambda: len(body.ops)):
        with pytest.raises(PaddleCoreError):
            use()


def test_the_listing():
    program = decorated_program()
    add_op(program.block(1), "odd\x1b[0m", "t", eps=1e-5, many=list(range(14)), op_role=257, op_callstack=["noise"])
    assert str(program).splitlines() == [
        "block 0:",
        "    param frozen: float32[2] stop_gradient frozen",
        "    param w: float32[2] stop_gradient",
        "    data x: float32[-1, 2] stop_gradient",
        "    var y: float32[2]",
        "    while(X: [x, w, frozen], is_test=False, sub_block=block 1) -> Out: y",
        "block 1 (parent 0):",
        "    var t: float32[2]",
        "    step(X: [x, w, frozen]) -> Out: t",
        "    assign(X: t) -> Out: y",
        r"    'odd\x1b[0m'(X: t, eps=1e-05, many=[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, ... 2 more])  # backward, loss",
    ]


def test_program_guard_nests_unwinds_and_holds_for_one_thread():
    before, outer = default_main_program(), Program()
    with program_guard(outer), ThreadPoolExecutor(1) as threads:
        with pytest.raises(ZeroDivisionError), program_guard(Program()):
            _ = 1 / 0

        def guard_elsewhere():
            with program_guard(Program()):
                return default_main_program()

        assert threads.submit(guard_elsewhere).result() is not outer
        assert default_main_program() is outer
    assert default_main_program() is before
