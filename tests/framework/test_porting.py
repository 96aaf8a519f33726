"""Idioms of code that was written for Paddle, and what its mistakes get."""

import subprocess
import sys

import numpy as np
import pytest

from paddle_core import framework, prepare
from paddle_core.core.desc import AttrType, ProgramDesc
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.vartype import VarType
from paddle_core.framework import Block, Operator, Parameter, Program, Variable
from tests.framework.sketches import add_op, decorated_program, python_side, types


def test_a_program_takes_an_assigned_desc():
    program, desc = Program(), decorated_program().desc
    root = program.global_block()
    program.desc = desc
    program.blocks = [Block(program, index) for index in range(desc.num_blocks())]
    program._sync_with_cpp()
    assert program.desc is desc and program.global_block() is root
    assert [types(block) for block in program.blocks] == [["while"], ["step", "assign"]]
    with pytest.raises(PaddleCoreError, match="those of its desc"):
        program.blocks = [root]


def test_the_python_side_follows_names_into_an_assigned_desc():
    program = decorated_program()
    before, x, data = python_side(program), program.global_block().var("x"), program.serialize_to_string()
    program.desc = ProgramDesc(data)
    assert python_side(program) == before and program.serialize_to_string() == data
    assert x.desc == program.desc.block(0).find_var("x")


def test_constructors_take_paddles_arguments():
    block = Program().global_block()
    x = Variable(block, VarType.LOD_TENSOR, "x", [2], "float64", 0, None, True, None, True, True)
    assert (x.persistable, x.stop_gradient, x.is_data) == (True, True, True)
    assert Parameter(block, [2], "float32", VarType.SELECTED_ROWS, name="w").type == VarType.SELECTED_ROWS
    y = block.create_var(name="y")
    op = Operator(block, block.desc.append_op(), type="relu", inputs={"X": x}, outputs={"Out": y})
    assert op is block.ops[0] is Operator(block, op.desc) and y.dtype == VarType.FP64


def failing_initializer(var, block):
    raise ValueError("no")


@pytest.mark.parametrize("create", [Block.create_var, Block.create_parameter])
@pytest.mark.parametrize("options", [{"op": None}, {"desc": 3}, {"block": 3}, {"initializer": failing_initializer}])
def test_a_failed_declaration_leaves_nothing(create, options):
    block = Program().global_block()
    with pytest.raises(ValueError if "initializer" in options else PaddleCoreError):
        create(block, name="v", shape=[2], dtype="float32", **options)
    assert not block.vars


def test_declaring_a_frozen_parameter_again_leaves_it_frozen():
    frozen = decorated_program().global_block().create_parameter(name="frozen", shape=[2], dtype="float32")
    assert (frozen.trainable, frozen.stop_gradient) == (False, True)


def test_a_view_follows_the_parameter_flag_of_its_desc():
    block = Program().global_block()
    var = block.create_var(name="v")
    var.desc.set_is_parameter(True)
    assert [parameter.trainable for parameter in block.all_parameters()] == [True]


@pytest.mark.parametrize("copy", [Program.clone, lambda program: program.prune("y")])
def test_attributes_of_a_copy_never_lead_back_to_the_original(copy):
    program = Program()
    root = program.global_block()
    add_op(root, "dead", "x", "z")
    add_op(root, "live", "x", "y")
    root.var("x").links = [root, root.ops[1], np.zeros(1)]
    twin = copy(program).global_block()
    block, op, array = twin.var("x").links
    array[0] = 1
    assert block is twin and op is twin.ops[-1] and root.var("x").links[2][0] == 0


def test_indices_may_be_negative_numpy_integers():
    root = Program().global_block()
    add_op(root, "first", "x", "y")
    add_op(root, "last", "y", "z")
    root._insert_op(np.int64(-1), type="relu", inputs={"X": "y"}, outputs={"Out": "y"})
    root._remove_op(np.int64(-1))
    assert types(root) == ["first", "relu"] and root.program.block(np.int64(-1)) is root
    with pytest.raises(IndexError, match="-5"):
        root._remove_op(-5)


def test_descs_take_iterators_and_bytes():
    root = Program().global_block()
    op = add_op(root, "scale", "x", "y", op_role_var=["y"]).desc
    op.set_blocks_attr("blocks", iter([root.desc]))
    op.set_vars_attr("vars", iter([root.var("x").desc]))
    op._set_attr(b"bias", 1)
    op._rename_output(b"y", b"z")
    assert op.attr("blocks") == [root.desc] and root.ops[0]._vars_attr("vars")[0] is root.var("x")
    assert op.attr_type("bias") == AttrType.FLOAT and op.attr("op_role_var") == ["z"]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda block: block.ops["0"],
        lambda block: block.ops[0]._set_attr([], 1),
        lambda block: block.ops[0].desc.infer_shape(block),
        lambda block: block.ops[0].desc.set_blocks_attr("a", 3),
        lambda block: block.ops[0].desc.set_vars_attr("a", None),
        lambda block: block.var("x").desc.set_shapes(3),
        lambda block: block._rename_var("x", "@EMPTY@"),
        lambda block: block.append_op("relu", {"X": "x"}, {"Out": "y", 3: "x"}),
        lambda block: block.create_parameter("p", np.array([-1, 2]), "float32"),
        lambda block: Operator(Program().global_block(), block.ops[0].desc),
    ],
)
def test_a_mistake_raises_our_error_and_changes_nothing(mistake):
    program = Program()
    add_op(program.global_block(), "relu", "x", "y")
    before = program.serialize_to_string()
    with pytest.raises(PaddleCoreError):
        mistake(program.global_block())
    assert program.serialize_to_string() == before


def test_op_dependencies_follow_values():
    program = Program()
    for reads, writes in ["ab", "bc", "cd", "eb", "bb"]:
        add_op(program.global_block(), "relu", reads, writes)
    table = [[0, 1, 1, 3, 3], [2, 0, 1, 3, 3], [2, 2, 0, 3, 3], [3, 3, 3, 0, 1], [3, 3, 3, 2, 0]]
    assert program.desc.get_op_deps() == [table]


def test_a_switch_inside_a_guard_ends_with_it():
    outer, guarded, switched = framework.default_main_program(), Program(), Program()
    with framework.program_guard(guarded):
        assert framework.switch_main_program(switched) is guarded and framework.default_main_program() is switched
    assert framework.switch_main_program(switched) is outer
    assert framework.switch_main_program(outer) is switched


def test_descs_reach_the_op_table_when_only_core_was_imported():
    script = """
from paddle_core.core import ProgramDesc
block = ProgramDesc().block(0)
block.var("x").set_shape([2, 3])
block.var("y")
op = block.append_op()
op.set_type("scale"), op.set_input("X", ["x"]), op.set_output("Out", ["y"]), op._set_attr("scale", 2)
op.infer_shape(block)
print(op.attr("scale"), block.var("y").shape())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "2.0 [2, 3]"


def test_prepare_takes_variables_or_names_and_checks_them():
    program = Program()
    add_op(program.global_block(), "relu", "x", "y")
    assert prepare(program, ["x"], [program.global_block().var("y")]) is not None
    with pytest.raises(PaddleCoreError, match="'z'"):
        prepare(program, "x", "z")
