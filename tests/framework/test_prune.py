"""Pruning a program to its targets."""

import pytest

from paddle_core.core.errors import PaddleCoreError
from paddle_core.framework import OpRole, Program
from tests.framework.sketches import add_op, add_owner, types


def pruned(root, targets, feeds=()):
    return [types(block) for block in root.program._prune_with_input(feeds, targets).blocks]


def test_in_place_ops_on_the_target_stay():
    root = Program().global_block()
    add_op(root, "scale", "x", "y"), add_op(root, "other", "y", "z"), add_op(root, "relu", "y", "y")
    assert pruned(root, root.var("y")) == [["scale", "relu"]]
    assert pruned(root, "z") == [["scale", "other"]]
    assert sorted(root.program._prune("y").global_block().vars) == ["x", "y"]


def test_a_feed_cuts_the_graph():
    root = Program().global_block()
    add_op(root, "first", "x", "h"), add_op(root, "second", "h", "y")
    assert pruned(root, "y", "h") == [["second"]]
    assert pruned(root, "h", "h") == [[]]
    assert root.program._prune_with_input("h", "h").global_block().has_var("h")
    assert pruned(root, "h", ["x", "h"]) == [["first"]]


def test_optimizer_ops_stay_only_as_targets():
    root = Program().global_block()
    add_op(root, "init", "", "w"), add_op(root, "grad", "w", "g")
    root.var("w").persistable = True
    update = add_op(root, "sgd", "w g", "w", op_role=OpRole.Optimize)
    assert pruned(root, "w") == [["init"]]
    assert pruned(root, update) == [["init", "grad", "sgd"]]


def test_variable_attributes_count_as_inputs():
    root = Program().global_block()
    add_op(root, "make_axis", "", "axis")
    add_op(root, "sum", "x", "y", dim=[root.var("axis")])
    assert pruned(root, "y") == [["make_axis", "sum"]]


@pytest.mark.parametrize("listed", ["state", ""])
def test_a_loop_keeps_what_only_its_next_step_reads(listed):
    root = Program().global_block()
    add_op(root, "start", "", "state")
    body = add_owner(root, "while", listed, "y " + listed)
    add_op(body, "use", "state", "y"), add_op(body, "dead", "y", "unused")
    add_op(body, "next", "y", "t"), add_op(body, "assign", "t", "state")
    assert pruned(root, "y") == [["start", "while"], ["use", "next", "assign"]]
    assert list(root.program._prune("y").block(1).vars) == ["t"]


def test_a_target_that_may_keep_its_old_value_keeps_its_earlier_writers():
    root = Program().global_block()
    add_op(root, "default", "", "y")
    add_op(add_owner(root, "conditional_block", "c", ""), "maybe", "c", "y")
    add_op(root, "write_to_array", "a", "array"), add_op(root, "write_to_array", "b", "array")
    assert pruned(root, "y") == [["default", "conditional_block"], ["maybe"]]
    assert pruned(root, "array") == [["write_to_array"] * 2]


def test_blocks_are_renumbered_with_their_parents_and_forward_blocks():
    root = Program().global_block()
    add_owner(root, "unused", "x", "nothing")
    body = add_owner(root, "while", "x", "y steps")
    gradient = add_owner(root, "while_grad", "x steps", "outer_dx")
    gradient._set_forward_block_idx(body.idx)
    add_op(body, "only_for_the_gradient", "x", "saved")
    add_op(add_owner(body, "inner", "x", "y"), "deep", "x", "y")
    add_op(gradient, "step_grad", "saved", "x@GRAD")
    program = root.program._prune("outer_dx")
    assert [(types(block), block.parent_idx, block.forward_block_idx) for block in program.blocks] == [
        (["while", "while_grad"], -1, -1),
        (["only_for_the_gradient", "inner"], 0, -1),
        (["deep"], 1, -1),
        (["step_grad"], 0, 1),
    ]
    assert [op._block_attr_id("sub_block") for op in program.block(0).ops] == [1, 3]


@pytest.mark.parametrize(
    ("feeds", "target", "complaint"),
    [
        ([], "resutl", "Did you mean 'result'"),
        ([], "x", "no op of block 0 computes"),
        ([], 3, "not 3"),
        (3, "x", "int"),
    ],
)
def test_bad_targets_are_errors(feeds, target, complaint):
    root = Program().global_block()
    add_op(root, "relu", "x", "result")
    with pytest.raises(ValueError, match=complaint):
        pruned(root, target, feeds)


def test_an_op_of_another_program_and_a_block_cycle_are_errors():
    root = Program().global_block()
    op = add_op(root, "loop", "x", "y", sub_block=root)
    with pytest.raises(PaddleCoreError, match="not in block 0"):
        root.program.clone()._prune(op)
    with pytest.raises(PaddleCoreError, match="its own sub-block"):
        root.program._prune("y")


def test_pruning_a_real_loop_model_to_its_outputs_loses_only_the_fetch_ops(shared):
    program = Program.parse_from_string((shared / "models/slanet_ch_randw/inference.pdmodel").read_bytes())
    root, body = map(types, program.blocks)
    assert pruned(program.global_block(), program.desc.get_fetch_target_names()) == [root[:-2], body]
