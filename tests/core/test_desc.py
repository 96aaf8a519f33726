"""The methods of the four descs."""

import copy
import pickle

import numpy as np
import pytest

from paddle_core.core.desc import AttrType, OpDesc, ProgramDesc, VarDesc
from paddle_core.core.errors import PaddleCoreError

VarType = VarDesc.VarType
WITH_LOD = {VarType.LOD_TENSOR, VarType.LOD_TENSOR_ARRAY}
WITH_SHAPE = WITH_LOD | {VarType.SELECTED_ROWS, VarType.STRINGS, VarType.VOCAB, VarType.SPARSE_COO}


def test_a_new_variable_is_a_float32_tensor_with_no_flags():
    var = VarDesc("v")
    assert (var.type(), var.dtype(), var.shape(), var.lod_level()) == (VarType.DENSE_TENSOR, VarType.FP32, [], 0)
    assert not (var.persistable() or var.need_check_feed() or var.is_parameter() or var.has_stop_gradient())


@pytest.mark.parametrize("var_type", VarType)
@pytest.mark.parametrize(
    ("field", "value", "allowed"),
    [
        ("shape", [2, -1], WITH_SHAPE),
        ("dtype", VarType.INT8, WITH_SHAPE),
        ("lod_level", 2, WITH_LOD),
        ("shapes", [[1], [2, 3]], {VarType.READER}),
        ("dtypes", [VarType.BOOL], {VarType.READER}),
        ("lod_levels", [1, 0], {VarType.READER}),
    ],
)
def test_each_accessor_is_only_for_the_types_that_have_it(var_type, field, value, allowed):
    var = VarDesc("my_var")
    var.set_type(var_type)
    if var_type in allowed:
        getattr(var, "set_" + field)(value)
        assert getattr(pickle.loads(pickle.dumps(var)), field)() == value
        return
    for call in (getattr(var, field), lambda: getattr(var, "set_" + field)(value)):
        with pytest.raises(RuntimeError, match=f"'my_var' is of type {var_type.name}, which has no {field}$"):
            call()


def test_each_container_type_keeps_its_own_shape():
    var = VarDesc("v")
    var.set_shape([4])
    var.set_type(VarType.SELECTED_ROWS)
    assert var.shape() == []
    var.set_type(VarType.DENSE_TENSOR)
    assert var.shape() == [4]


def test_set_name_moves_the_blocks_index_and_refuses_a_name_in_use():
    block = ProgramDesc().block(0)
    var = block.var(b"a")
    block.var("taken")
    var.set_name("b")
    assert (block.find_var("a"), block.find_var(b"b")) == (None, var)
    with pytest.raises(PaddleCoreError, match="already has a variable named 'taken'"):
        var.set_name("taken")


@pytest.mark.parametrize(
    ("value", "attr_type"),
    [
        (True, AttrType.BOOL),
        (1, AttrType.INT),
        (2**31, AttrType.LONG),
        (0.5, AttrType.FLOAT),
        (float("inf"), AttrType.FLOAT),
        (1e300, AttrType.FLOAT64),
        (1e-300, AttrType.FLOAT64),
        (1j, AttrType.SCALAR),
        ("s", AttrType.STRING),
        ([], AttrType.INTS),
        ([True], AttrType.BOOLS),
        ([1, 2**40], AttrType.LONGS),
        ([1, 0.5], AttrType.FLOATS),
        (["a"], AttrType.STRINGS),
        (np.int64(3), AttrType.INT),
        (np.array([0.1]), AttrType.FLOAT64S),
    ],
)
def test_an_undeclared_attribute_keeps_its_value(value, attr_type):
    op = OpDesc()
    op._set_attr("a", value)
    assert (op.attr_type("a"), op.attr("a")) == (attr_type, value)


@pytest.mark.parametrize(
    ("name", "value", "attr_type"), [("scale", 2, AttrType.FLOAT), ("bias_after_scale", 0, AttrType.BOOL)]
)
def test_a_declared_attribute_gets_its_declared_type(name, value, attr_type):
    op = OpDesc()
    op.set_type("scale")
    op._set_attr(name, value)
    assert (op.attr_type(name), op.attr(name)) == (attr_type, value)


def test_an_attribute_keeps_its_stored_type_while_the_value_fits():
    op = OpDesc()
    op._set_int64s_attr("a", [1])
    for value, attr_type in (([], AttrType.LONGS), ([3], AttrType.LONGS), ([0.5], AttrType.FLOATS)):
        op._set_attr("a", value)
        assert (op.attr_type("a"), op.attr("a")) == (attr_type, value)


def test_slots_are_sorted_and_renamed_everywhere():
    op = OpDesc()
    op.set_input("Y", ["a", "b", "a"])
    op.set_input("X", ["c"])
    op.set_input("Empty", [])
    op.set_output("Out", ["a"])
    op._set_attr("op_role_var", ["a"])
    op._set_attr("text", ["a"])
    op._rename_input("a", "z")
    assert (op.input_names(), op.input_arg_names()) == (["Empty", "X", "Y"], ["c", "z", "b", "z"])
    assert (op.output("Out"), op.get_attr_map()) == (["a"], {"op_role_var": ["z"], "text": ["a"]})


def test_block_attributes_of_a_copy_point_into_the_copy():
    program = ProgramDesc()
    program.block(0).append_op().set_block_attr("sub_block", program.append_block(program.block(0)))
    for clone in (ProgramDesc(program), copy.deepcopy(program), pickle.loads(pickle.dumps(program))):
        assert clone.block(0).op(0).attr("sub_block") == clone.block(1) != program.block(1)


def test_lookup_reaches_grandparents_and_forward_blocks():
    program = ProgramDesc()
    body = program.append_block(program.block(0))
    inner, gradient = program.append_block(body), program.append_block(program.block(0))
    gradient._set_forward_block_idx(body.id)
    weight, temporary = program.block(0).var("w"), body.var("t")
    assert inner.find_var_recursive("w") == weight
    assert gradient.find_var_recursive("t") == temporary
    assert not program.block(0).has_var_recursive("t")
    assert not inner.has_var("w")


def test_feeds_come_in_column_order():
    program = ProgramDesc()
    for column, name in ((1, "b"), (0, "a")):
        op = program.block(0).append_op()
        op.set_type("feed")
        op.set_output("Out", [name])
        op._set_attr("col", column)
    assert (program.get_feed_target_names(), program.get_fetch_target_names()) == (["a", "b"], [])


def test_move_from_empties_its_source():
    source, target = ProgramDesc().block(0), ProgramDesc().block(0)
    source.var("v").set_shape([3])
    source.append_op().set_type("relu")
    expected = source.serialize_to_string()
    target.var("old")
    target._move_from(source)
    assert (target.serialize_to_string(), source.all_vars(), source.op_size()) == (expected, [], 0)


def test_every_edit_changes_the_revision_and_no_read_does():
    program = ProgramDesc()
    block = program.block(0)
    var, op = block.var("v"), block.append_op()
    for edit in (
        lambda: var.set_shape([1]),
        lambda: var.set_persistable(True),
        lambda: op.set_input("X", ["v"]),
        lambda: op._set_attr("a", 1),
        lambda: op.remove_attr("a"),
        lambda: block._rename_var("v", "w"),
        lambda: block._remove_op(0, 1),
        lambda: program.append_block(block),
        lambda: program.parse_from_string(program.serialize_to_string()),
    ):
        before = program._revision
        block.all_vars(), block.has_var("nothing"), program.serialize_to_string()
        assert program._revision == before
        edit()
        assert program._revision > before


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda block: block.program().block(1), IndexError),
        (lambda block: block.program().block(-1), IndexError),
        (lambda block: block.program().append_block(ProgramDesc().block(0)), ValueError),
        (lambda block: block.program().append_block(None), TypeError),
        (lambda block: block.op(1), IndexError),
        (lambda block: block.op(2**70), IndexError),
        (lambda block: block._insert_op(2), IndexError),
        (lambda block: block._remove_op(0, 2), IndexError),
        (lambda block: block._remove_op(1, 0), IndexError),
        (lambda block: block._remove_var("nothing"), KeyError),
        (lambda block: block._rename_var("nothing", "b"), KeyError),
        (lambda block: block.var(None), TypeError),
        (lambda block: block.var("\ud800"), ValueError),
        (lambda block: block.var("v").set_shape([None]), TypeError),
        (lambda block: block.var("v").set_shape([2**63]), ValueError),
        (lambda block: block.var("v").copy_from(None), TypeError),
        (lambda block: block.var("v")._set_attr("a", 0.5), TypeError),
        (lambda block: block.op(0).input("X"), RuntimeError),
        (lambda block: block.op(0).attr("a"), RuntimeError),
        (lambda block: block.op(0).set_input("X", "name"), TypeError),
        (lambda block: block.op(0)._set_attr("a", None), TypeError),
        (lambda block: block.op(0)._set_attr("a", [1, "b"]), TypeError),
        (lambda block: block.op(0)._set_attr("a", 2**64), ValueError),
        (lambda block: block.op(0)._set_int32_attr("a", 2**31), ValueError),
        (lambda block: block.op(0)._set_int32_attr("a", 0.5), TypeError),
        (lambda block: block.op(0)._set_float32_attr("a", 1e300), ValueError),
    ],
)
def test_a_bad_call_raises_and_changes_nothing(call, error):
    block = ProgramDesc().block(0)
    block.var("v"), block.append_op()
    before = block.program().serialize_to_string()
    with pytest.raises(error) as caught:
        call(block)
    assert isinstance(caught.value, PaddleCoreError)
    assert block.program().serialize_to_string() == before
