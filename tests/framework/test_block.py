"""Declaring, cloning, renaming and removing variables, and adding ops."""

import pytest

from paddle_core.core.desc import AttrType
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.vartype import VarType
from paddle_core.framework import OpRole, Parameter, Program, Variable, unique_name
from tests.framework.sketches import add_op, add_owner, decorated_program, python_side, types


def test_views_are_unique_and_their_attributes_outlive_them():
    block = Program().global_block()
    block.create_var(name="v", shape=[None, 2], dtype="int64", lod_level=1).mine = 3
    var = block.var("v")
    assert var is block.vars["v"] is next(block.program.list_vars())
    assert var.block is block is block.program.blocks[0]
    assert (var.mine, var.shape, var.dtype, var.lod_level, var.is_data) == (3, (-1, 2), VarType.INT64, 1, False)


def test_declaring_again_checks_and_resets_nothing():
    block = Program().global_block()
    weight = block.create_parameter(name="w", shape=[2], dtype="float32", trainable=False, is_data=True)
    assert block.create_var(name="w", shape=(2,)) is weight
    assert (block.all_parameters(), weight.stop_gradient, weight.is_data) == ([weight], True, True)
    clashes = {"shape": [-1], "dtype": "int8", "lod_level": 1, "persistable": False, "type": VarType.RAW}
    for field, value in clashes.items():
        with pytest.raises(ValueError, match=f"'w' already exists with {field}"):
            block.create_var(name="w", **{field: value})


def test_a_failed_declaration_leaves_nothing():
    block = Program().global_block()
    with pytest.raises(RuntimeError, match="RAW"):
        block.create_var(name="v", type=VarType.RAW, shape=[1])
    with pytest.raises(ValueError, match="must be known"):
        block.create_parameter(name="v", shape=[-1], dtype="float32")
    assert not block.vars


def test_generated_names_avoid_those_of_a_parsed_program():
    block = Program().global_block()
    block.create_var(name="_generated_var_0")
    with unique_name.guard():
        assert block.create_var().name == "_generated_var_1"
    with unique_name.guard("net/"):
        assert [unique_name.generate("fc") for _ in range(2)] == ["net/fc_0", "net/fc_1"]


def test_parameters_live_in_block_zero_and_are_initialised_once():
    block = Program().global_block()
    inner = block.program._create_block()
    for _ in range(2):
        weight = inner.create_parameter(
            name="w", shape=[2], dtype="float32", initializer=lambda var, into: add_op(into, "fill", "", var.name)
        )
    assert (weight.block, weight.persistable, weight.optimize_attr) == (block, True, {"learning_rate": 1.0})
    assert types(inner) == ["fill"]


@pytest.mark.parametrize("force", [True, False])
@pytest.mark.parametrize("var_type", [member for member in VarType if 7 <= member <= 17 or 25 <= member <= 31])
def test_clone_variable_takes_every_type(var_type, force):
    block = Program().global_block()
    source = Program().global_block().create_var(name="v", type=var_type, stop_gradient=True, error_clip="clip")
    clone = block._clone_variable(source, force_persistable=force)
    assert (clone.name, clone.type, clone.stop_gradient, clone.error_clip) == ("v", var_type, True, "clip")
    assert clone.persistable == (force and var_type not in (VarType.STEP_SCOPES, VarType.RAW))
    assert not source.persistable


def test_clone_variable_copies_the_declaration_into_a_plain_variable():
    block = Program().global_block()
    source = decorated_program().global_block()
    x, w = (block._clone_variable(source.var(name), False) for name in "xw")
    assert (x.shape, x.is_data, x.need_check_feed, x.persistable) == ((-1, 2), True, True, False)
    assert (type(w), w.persistable, hasattr(w, "regularizer")) == (Variable, True, False)
    x.notes.append("edited")
    assert source.var("x").notes == ["mine"]
    with pytest.raises(ValueError, match="persistable"):
        source._clone_variable(source.var("x"))
    with pytest.raises(TypeError, match="takes a Variable"):
        block._clone_variable("x")


def test_rename_reaches_sub_blocks_but_not_a_variable_that_shadows():
    block = Program().global_block()
    add_op(block, "make", "", "x")
    inner = add_owner(add_owner(block, "while", "x", ""), "while", "x", "")
    reader = add_op(inner, "read", "x", "x", axis=block.var("x"), op_role_var=["x"], text="x")
    shadowing = add_owner(block, "while", "", "")
    shadowing.create_var(name="x")
    other = add_op(shadowing, "read", "x")
    block._rename_var(b"x", b"z")
    assert (reader.input("X"), reader.output("Out"), other.input("X")) == (["z"], ["z"], ["x"])
    assert reader.all_attrs() == {"axis": block.var("z"), "op_role_var": ["z"], "text": "x"}
    assert inner._var_recursive("z") is block.var("z")


def test_rename_keeps_the_python_side():
    program = decorated_program()
    before, root = python_side(program), program.global_block()
    for name in ("x", "w"):
        assert root._rename_var(name, "other") is root.var("other")
        root.var("other").name = name
    assert python_side(program) == before


@pytest.mark.parametrize(("index", "old", "new"), [(0, "x", "w"), (0, "x", "t"), (1, "t", "x"), (1, "x", "free")])
def test_rename_refuses_a_name_in_use_and_a_variable_that_is_not_local(index, old, new):
    program = decorated_program()
    before = program.serialize_to_string()
    with pytest.raises(ValueError, match=r"already has|has no variable") as caught:
        program.block(index)._rename_var(old, new)
    assert isinstance(caught.value, PaddleCoreError)
    assert program.serialize_to_string() == before


def test_rename_takes_a_loops_inner_gradient_along():
    block = Program().global_block()
    body = add_owner(block, "while", "w", "")
    gradient = add_owner(block, "while_grad", "w", "")
    gradient._set_forward_block_idx(body.idx)
    op = add_op(gradient, "mul_grad", "w", "w@GRAD")
    block._rename_var("w", "v")
    assert (op.input("X"), op.output("Out")) == (["v"], ["v@GRAD"])


def test_a_removed_variable_is_forgotten():
    block = Program().global_block()
    old = block.create_parameter(name="v", shape=[1], dtype="float32", regularizer="l2")
    block._remove_var("v")
    assert not isinstance(block.create_var(name="v"), Parameter)
    assert not vars(block.var("v"))
    with pytest.raises(PaddleCoreError, match="was removed"):
        _ = old.name
    with pytest.raises(KeyError):
        block._remove_var("nothing")


def test_append_op_infers_outputs_and_fills_defaults():
    block = Program().global_block()
    x, y = block.create_var(name="x", shape=[-1, 3], dtype="float64"), block.create_var(name="y")
    with block.program._optimized_guard([x]):
        op = block.append_op(type="scale", inputs={"X": x}, outputs={"Out": ["y"]}, attrs={"scale": 2})
    assert (y.shape, y.dtype, y.op, x.op) == ((-1, 3), VarType.FP64, op, None)
    assert (op.attr_type("scale"), op.attr("bias"), op.attr("bias_after_scale")) == (AttrType.FLOAT, 0, True)
    assert (op.attr("op_role"), op.attr("op_role_var")) == (OpRole.Optimize, ["x"])


@pytest.mark.parametrize(
    ("op_type", "inputs", "complaint"),
    [
        ("rellu", {"X": "x"}, "Did you mean 'relu'"),
        ("relu", {}, "needs input 'X'"),
        ("relu", {"X": ["x", "x"]}, "takes one variable"),
        ("relu", {"X": "x", "Y": "x"}, "has no input 'Y'"),
        ("relu", {"X": 3}, "takes Variables or names"),
        ("elementwise_add", {"X": "x", "Y": "y"}, "elementwise_add"),
    ],
)
def test_a_bad_op_is_refused_and_leaves_nothing(op_type, inputs, complaint):
    block = Program().global_block()
    block.create_var(name="x", shape=[2]), block.create_var(name="y", shape=[3])
    with pytest.raises(PaddleCoreError, match=complaint):
        block.append_op(type=op_type, inputs=inputs, outputs={"Out": "y"})
    assert not block.ops


def test_ops_follow_edits_at_any_position_and_on_the_desc():
    block = Program().global_block()
    slots = {"inputs": {"X": block.create_var(name="x", shape=[2])}, "outputs": {"Out": "x"}}
    last = block.append_op(type="relu", **slots)
    block._prepend_op(type="tanh", **slots)
    block._insert_op(1, type="exp", **slots)
    block.desc._prepend_op().set_type("raw")
    assert (types(block), last.idx, block.ops.index(last)) == (["raw", "tanh", "exp", "relu"], 3, 3)
    assert block.ops[-1] is last
    for op in block.ops:
        if op is not last:
            block._remove_op(op.idx)
    assert block.ops == [last]
    with pytest.raises(IndexError):
        block._remove_op(1)
