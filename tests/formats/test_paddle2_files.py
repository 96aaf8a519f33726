"""A saved file is complete, and holds nothing that Paddle 2.6.2 lacks. tests/ops has the rewrites of single ops."""

import pickle

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.core.desc import AttrType
from paddle_core.core.errors import UnsupportedError
from paddle_core.core.vartype import VarType
from paddle_core.formats.legacy.definitions import paddle_op
from tests.formats.handmade import Handmade
from tests.formats.support import dense_model
from tests.ops.case import f32, i32


def saved_ops(model, folder):
    model.save(folder / "m")
    return pc.load(folder / "m").program.desc.block(0).all_ops()


def built(op_type, attrs=None, dtype="float32", inputs=("X",), output="Out"):
    program = pc.Program()
    with F.program_guard(program):
        x, block = F.data("x", [1, 4, 4, 4], dtype), program.global_block()
        block.append_op(op_type, dict.fromkeys(inputs, x), {output: block.create_var(name="out")}, attrs)
    return pc.Model(program, pc.Scope()).extract(["x"], ["out"])


@pytest.mark.parametrize(
    "model",
    [
        dense_model,
        lambda: pickle.loads(pickle.dumps(dense_model())),
        lambda: built("slice", {"axes": [1], "starts": [0], "ends": [2**40]}, inputs=["Input"]),
        lambda: built("cast", {"out_dtype": 2}),
        lambda: built("nearest_interp_v2", {"scale": [2.0]}),
        lambda: built("transpose2", {"axis": [3, 2, 1, 0]}),
    ],
)
def test_every_attribute_and_required_output_is_written_as_paddle_would(model, tmp_path):
    for op in saved_ops(model(), tmp_path):
        theirs = paddle_op(op.type())
        assert {name: op.attr_type(name) for name in theirs.attrs} == {n: kind for n, (kind, _) in theirs.attrs.items()}
        assert all(op.output(slot) for slot, required in theirs.outputs.items() if required)
        assert op.attr_type("op_role") == AttrType.INT and not any(name[0] == "@" for name in op.attr_names())


def test_an_absent_attribute_is_written_with_the_value_that_it_ran_with(tmp_path):
    model = built("pool2d", {"ksize": [2, 2]})
    model.program.desc.block(0).op(1).remove_attr("pooling_type")
    assert saved_ops(model, tmp_path)[1].attr("pooling_type") == "max"  # Paddle's default is ""


def test_the_forms_that_openvino_reads_are_chosen(tmp_path):
    assert saved_ops(built("arg_max", {"axis": -1}), tmp_path)[1].attr("axis") == 3
    file = Handmade(0, f32(1, 2), i32(1))
    attrs = {"axes": [0], "starts": [0], "steps": [1], "shape": [1], "values": [7.0]}
    result = file.op("set_value", {"Input": "x", "EndsTensorList": "y"}, [2], attrs)
    (*_, assignment, _) = saved_ops(pc.loads(file.bytes(result)).extract(["x", "y"], [result]), tmp_path)
    assert assignment.block().var(*assignment.input("EndsTensorList")).dtype() == VarType.INT64
    assert pc.load(tmp_path / "m").run(file.inputs)[0].tolist() == [7, 2]


def test_integers_that_paddle_has_no_kernel_for_are_widened(tmp_path):
    model, x = built("sqrt", dtype="int32"), np.full((1, 4, 4, 4), 9, "int32")
    assert [op.type() for op in saved_ops(model, tmp_path)] == ["feed", "cast", "sqrt", "fetch"]
    np.testing.assert_array_equal(pc.load(tmp_path / "m").run([x])[0], model.run([x])[0], strict=True)


@pytest.mark.parametrize(
    ("model", "named"),
    [
        (lambda: built("space_to_depth", {"blocksize": 2}), "space_to_depth"),
        (lambda: built("shuffle_channel", {"group": 2, "data_format": "NHWC"}), "shuffle_channel .with data_format="),
        (lambda: built("sqrt", dtype="complex64"), "sqrt .of complex numbers"),
        (lambda: built("assign", dtype="uint16"), "dtype uint16"),
    ],
)
def test_what_has_no_form_is_named_and_nothing_is_written(model, named, tmp_path):
    with pytest.raises(UnsupportedError, match=named):
        model().save(tmp_path / "m")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("op_type", ["relu6", "someones_custom_op"])
@pytest.mark.parametrize("release", [0, 1008005, 2006002, 3003001])
def test_a_loaded_file_that_needs_no_rewrite_keeps_its_bytes(release, op_type, tmp_path):
    file = Handmade(release, f32(1))
    stored = file.bytes(file.op(op_type, {"X": "x"}, [1]))
    pc.loads(stored).save(tmp_path / "m")
    assert (tmp_path / "m.pdmodel").read_bytes() == stored
