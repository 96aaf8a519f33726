"""Members that exist because code written for Paddle uses them."""

import numpy as np
import pytest

from paddle_core.core.desc import ProgramDesc
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.scope import Scope
from paddle_core.core.tensor import CPUPlace
from paddle_core.core.vartype import VarType
from paddle_core.framework import OpRole, Program
from paddle_core.inference import Config
from tests.framework.sketches import add_op


def relu_block():
    block = Program().global_block()
    add_op(block, "relu", "x", "y")
    return block


def reloaded(block):
    return ProgramDesc(block.program.serialize_to_string()).block(0)


def append_relu(block):
    return block.append_op(type="relu", inputs={"X": block.var("x")}, outputs={"Out": block.var("y")})


@pytest.mark.parametrize(
    "pick", [lambda block: block.ops[0].desc, lambda block: block.var("x").desc], ids=["op", "var"]
)
def test_set_original_id_leaves_the_id(pick):
    block = relu_block()
    desc = pick(block)
    own = desc.id()
    desc.set_original_id(own + 100)
    assert (desc.id(), desc.original_id()) == (own, own + 100)
    with pytest.raises(PaddleCoreError):
        desc.set_original_id(-1)


def test_remove_input_drops_one_slot():
    block = relu_block()
    op = block.ops[0].desc
    op.set_input("Y", ["y"])
    op.remove_input("X")
    assert (op.input_names(), op.input_arg_names(), op.output("Out")) == (["Y"], ["y"], ["y"])
    assert block.has_var("x")


@pytest.mark.parametrize("value", [True, False])
def test_set_is_target_is_saved(value):
    block = relu_block()
    op = block.ops[0].desc
    assert op.is_target() is None
    op.set_is_target(value)
    assert reloaded(block).op(0).is_target() is value


def test_cached_hash_str_follows_the_contents():
    block = relu_block()
    desc = block.program.desc
    before = desc.cached_hash_str()
    assert ProgramDesc(desc).cached_hash_str() == before
    block.var("x").desc.set_shape([3])
    assert desc.cached_hash_str() != before


def test_need_update_tells_of_an_edit_although_none_needs_a_flush():
    block = relu_block()
    block.program.desc.flush()
    assert block.program.desc.need_update() is False
    block.ops[0].desc.set_type("tanh")
    assert block.program.desc.need_update() is True
    assert reloaded(block).op(0).type() == "tanh"


def test_get_shape():
    block = relu_block()
    var = block.var("x").desc
    var.set_shape([-1, 3])
    assert var.get_shape() == [-1, 3]


def test_set_dtypes_gives_each_tensor_of_a_reader_its_own():
    block = relu_block()
    reader = block.create_var(name="reader", type=VarType.READER).desc
    reader.set_shapes([[-1, 3], [1]])
    reader.set_dtypes([VarType.FP64, VarType.INT64])
    saved = reloaded(block).find_var("reader")
    assert (saved.dtypes(), saved.shapes()) == ([VarType.FP64, VarType.INT64], [[-1, 3], [1]])
    with pytest.raises(PaddleCoreError):
        block.var("x").desc.set_dtypes([VarType.FP64])


def test_clear_stop_gradient_unsets_the_field():
    block = relu_block()
    var = block.var("x").desc
    var.set_stop_gradient(True)
    assert var.has_stop_gradient()
    var.clear_stop_gradient()
    assert not var.stop_gradient()
    assert not reloaded(block).find_var("x").has_stop_gradient()


def test_find_local_var_ignores_ancestors():
    parent = Scope()
    child = parent.new_scope()
    parent.var("outer")
    child.var("inner").get_tensor().set(np.float32([7]), CPUPlace())
    assert np.array(child.find_local_var("inner").get_tensor()).tolist() == [7]
    assert child.find_var("outer") is not None
    assert child.find_local_var("outer") is None


def test_a_tensors_place_is_the_cpu():
    scope = Scope()
    assert isinstance(scope.var("x").get_tensor()._place(), CPUPlace)


def test_backward_block_idx_inverts_forward_block_idx():
    program = Program()
    forward, backward = program._create_block(0), program._create_block(0)
    assert forward.backward_block_idx == -1
    backward.set_forward_block_idx(forward.idx)
    assert [block.backward_block_idx for block in program.blocks] == [-1, backward.idx, -1]


def test_iter_parameters_skips_other_variables():
    block = relu_block()
    block.create_var(name="state", shape=[2], dtype="float32", persistable=True)
    block.create_parameter(name="w", shape=[2], dtype="float32")
    parameters = block.iter_parameters()
    assert next(parameters).name == "w"
    assert next(parameters, None) is None


def test_global_seed_sets_the_seed_of_its_own_program():
    program, other = Program(), Program()
    program.global_seed(7)
    assert (program.random_seed, other.random_seed) == (7, 0)
    program.global_seed()
    assert program.random_seed == 0


@pytest.mark.parametrize(
    ("guard", "role"),
    [
        (lambda program: program._backward_role_guard(), OpRole.Backward),
        (lambda program: program._lr_schedule_guard(), OpRole.LRSched),
        (lambda program: program._lr_schedule_guard(is_with_opt=True), OpRole.LRSched | OpRole.Optimize),
    ],
    ids=["backward", "schedule", "schedule with optimizer"],
)
def test_a_role_guard_marks_only_the_ops_added_inside(guard, role):
    block = relu_block()
    with guard(block.program):
        inside = append_relu(block)
    with pytest.raises(KeyError), guard(block.program):
        raise KeyError
    after = append_relu(block)
    assert inside.attr("op_role") == role
    assert not after.has_attr("op_role") or after.attr("op_role") == OpRole.Forward


def test_prog_file_is_empty_for_a_folder(tmp_path):
    program = tmp_path / "model.pdmodel"
    assert Config(program, tmp_path / "model.pdiparams").prog_file() == str(program)
    assert Config(tmp_path).prog_file() == ""


def test_model_from_memory_tells_which_source_was_set_last(tmp_path):
    block = relu_block()
    config, data = Config(), block.program.serialize_to_string()
    assert not config.model_from_memory()
    config.set_model_buffer(data, len(data), None, 0)
    assert config.model_from_memory()
    assert Config(config).model_from_memory()
    config.set_prog_file(tmp_path / "model.pdmodel")
    assert not config.model_from_memory()
