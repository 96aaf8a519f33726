"""A file gives the results of the release of Paddle that wrote it. Each expected value is that release's."""

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.formats.versions import INDEXING
from tests.asserting import assert_alike
from tests.formats.handmade import Handmade
from tests.ops.case import f32, i32

V1_8, V2_4, V2_6, V3_0, V3_1, V3_2, V3_3 = 1008005, 2004002, 2006002, 3000000, 3001001, 3002002, 3003001

X, XY = {"X": "x"}, {"X": "x", "Y": "y"}
ROWS = np.arange(6, dtype="float32").reshape(2, 3)
SQUARE = np.float32([[1, 2], [3, 4]])
LINE = np.arange(5, dtype="float32").reshape(1, 1, 5)
QUOTIENTS = i32(7, -7, 7), i32(2, 2, -2)
TIES = LINE.reshape(1, 1, 1, 5), np.float32([[[[-0.75, 0], [-0.25, 0]]]])
BACKWARDS = {"axes": [0], "starts": [3], "ends": [-1], "strides": [-1]}
TO_ONE = {"out_w": 1, "align_corners": False, "align_mode": 0, "data_layout": "NCHW"}

# For each op: its inputs, slots, attributes and output slot, then what each release gives.
CHANGES = {
    "roll": ([ROWS], X, {"shifts": [1], "dims": [1]}, "Out", {V1_8: [[2, 0, 1], [5, 3, 4]]}),
    "flip": ([ROWS], X, {"dims": [1]}, "Out", {V1_8: [[2, 1, 0], [5, 4, 3]], 0: [[2, 1, 0], [5, 4, 3]]}),
    "trace of 1.8": ([SQUARE[None]], {"Input": "x"}, {"dim1": 1, "dim2": 2}, "Out", {V1_8: [5]}),
    "linspace": ([f32(0), i32(2)], {"Start": "x", "Stop": "x", "Num": "y"}, {}, "Out", {V1_8: [0, 0]}),
    "leaky_relu": ([f32(1, -1)], X, {"alpha": 2.0}, "Out", {V1_8: [2, -1], V2_6: [1, -2], 0: [1, -2]}),
    "elementwise_floordiv": (QUOTIENTS, XY, {}, "Out", {V1_8: [3, -3, -3], V2_4: [3, -3, -3], V2_6: [3, -4, -4]}),
    "elementwise_mod": (QUOTIENTS, XY, {}, "Out", {V1_8: [1, -1, 1], V2_4: [1, 1, -1], V2_6: [1, 1, -1]}),
    "dot": ([ROWS, ROWS], XY, {}, "Out", {V1_8: [[5], [50]], V2_6: [5, 50]}),
    "reduce_sum": ([ROWS], X, {"reduce_all": True}, "Out", {V1_8: [15], V2_4: [15], V2_6: 15}),
    "strided_slice": ([f32(1, 2, 3, 4)], {"Input": "x"}, BACKWARDS, "Out", {V2_6: [4, 3, 2, 1], V3_0: []}),
    "copysign": ([f32(2), f32(-1)], {"x": "x", "y": "y"}, {}, "out", {V3_0: [-2]}),
    "lp_pool2d": (
        [np.float32([[[[3, 4]]]])], {"x": "x"}, {"kernel_size": [1, 2], "norm_type": 2.0}, "out", {V3_0: [[[[5]]]]}
    ),
    "round": ([f32(0.5, 1.5, 2.5)], X, {}, "Out", {V3_0: [1, 2, 3], V3_1: [0, 2, 2]}),
    "hard_shrink": ([f32(0.25, 0.5)], X, {"threshold": 0.5}, "Out", {V3_0: [0, 0], V3_1: [0, 0.5]}),
    "trace": ([SQUARE], {"Input": "x"}, {"offset": 1, "axis1": 1, "axis2": 0}, "Out", {V3_0: 2, V3_1: 3}),
    "grid_sampler": (
        TIES, {"X": "x", "Grid": "y"}, {"mode": "nearest"}, "Output", {V3_1: [[[[1, 2]]]], V3_2: [[[[0, 2]]]]}
    ),
    "linear_interp_v2": ([LINE], X, TO_ONE, "Out", {V3_2: [[[0]]], V3_3: [[[2]]]}),
    "rms_norm": ([f32(3, 3)], {"x": "x"}, {"normalized_shape": [2], "epsilon": 0.0}, "y", {V3_3: [1, 1]}),
}  # fmt: skip


@pytest.mark.parametrize(("name", "release"), [(name, release) for name in CHANGES for release in CHANGES[name][-1]])
def test_an_op_means_what_it_meant_to_its_writer(name, release, tmp_path):
    inputs, slots, attrs, output, results = CHANGES[name]
    file, expected = Handmade(release, *inputs), np.asarray(results[release], inputs[0].dtype)
    result = file.op(name.split()[0], slots, list(expected.shape), attrs, output)
    assert_alike(file.result(result, tmp_path), expected)


@pytest.mark.parametrize("declared_width", [90, -1])
@pytest.mark.parametrize(("release", "width"), [(V3_2, 63), (V3_3, 62)])
def test_a_scale_is_applied_in_the_precision_of_its_release(release, width, declared_width, tmp_path):
    file = Handmade(release, np.arange(90, dtype="float32").reshape(1, 1, 90))
    file.block.var("x").set_shape([1, 1, declared_width])
    result = file.op("linear_interp_v2", X, [1, 1, width], {"scale": [0.7], "align_corners": False})
    assert file.result(result, tmp_path).shape == (1, 1, width)


def test_the_rank_of_a_matrix_is_an_int64_in_paddle_3(tmp_path):
    file = Handmade(V3_3, SQUARE)
    rank = file.result(file.op("matrix_rank", X, [], dtype="int32"), tmp_path)
    assert (rank.dtype, rank.tolist()) == (np.int64, 2)


def first_element(file):
    return file.op("slice", {"Input": "x"}, [1], {"axes": [0], "starts": [0], "ends": [1], "decrease_axis": [0]})


def test_an_old_scalar_keeps_its_dim_through_other_ops(tmp_path):
    file = Handmade(V1_8, f32(1, 2, 3))
    doubled = file.op("scale", {"X": first_element(file)}, [1], {"scale": 2.0})
    total = file.op("reduce_sum", X, [1], {"reduce_all": True})
    stacked = file.op("stack", {"X": f"{doubled} {total}"}, [2, 1], output="Y")
    assert file.result(stacked, tmp_path).tolist() == [[2], [6]]


def test_a_file_whose_scalars_are_only_broadcast_is_left_alone(tmp_path):
    file = Handmade(V1_8, f32(2, 3))
    product = file.op("elementwise_mul", {"X": "x", "Y": first_element(file)}, [2])
    assert file.result(product, tmp_path).tolist() == [4, 6]
    assert (tmp_path / "saved.pdmodel").read_bytes() == file.bytes(product)


def test_an_op_that_is_added_to_a_file_does_not_take_on_its_release(tmp_path):
    file = Handmade(V3_3, f32(2.5))
    model = pc.loads(file.bytes(file.op("relu", X, [1])))
    assert model.origin.writer_version == "3.3.1"
    with F.program_guard(model.program):
        block = model.program.global_block()
        block.append_op("round", {"X": block.var("x")}, {"Out": block.create_var(name="rounded")})
    model.extract(["x"], ["rounded"]).save(tmp_path / "m")
    assert pc.load(tmp_path / "m").run(file.inputs)[0].tolist() == [3]


@pytest.mark.parametrize(("bias", "quotient", "is_kept"), [(0.0, 1, True), (-6.0, -1, False)])
def test_an_old_division_of_sizes_is_left_alone(bias, quotient, is_kept, tmp_path):
    file = Handmade(V2_4, i32(0, 0, 0))
    size = file.op("scale", {"X": file.op("shape", {"Input": "x"}, [1])}, [1], {"scale": 1.0, "bias": bias})
    two = file.op("fill_constant", {}, [1], {"shape": [1], "value": 2.0, "dtype": 2})
    result = file.op("elementwise_floordiv", {"X": size, "Y": two}, [1])
    assert file.result(result, tmp_path).tolist() == [quotient]
    assert ((tmp_path / "saved.pdmodel").read_bytes() == file.bytes(result)) == is_kept


# For each op: the indices, the same from the start, its slots, its attributes and its output slot.
FROM_THE_END = {
    "gather": ([-1, 0], [2, 0], {"X": "x", "Index": "y"}, {"axis": -1}, "Out"),
    "gather_nd": ([[-1, -1], [0, -3]], [[1, 2], [0, 0]], {"X": "x", "Index": "y"}, {}, "Out"),
    "index_select": ([-3, 1], [0, 1], {"X": "x", "Index": "y"}, {"dim": 1}, "Out"),
    "put_along_axis": (
        [[-1, 0, -2]] * 2, [[2, 0, 1]] * 2, {"Input": "x", "Index": "y", "Value": "x"}, {"Axis": 1}, "Result"
    ),
    "scatter": ([-1, -2], [1, 0], {"X": "x", "Ids": "y", "Updates": "x"}, {}, "Out"),
    "take_along_axis": ([[-1], [1]], [[2], [1]], {"Input": "x", "Index": "y"}, {"Axis": 1}, "Result"),
}  # fmt: skip


@pytest.mark.parametrize("name", INDEXING)
def test_paddle_3s_indices_are_saved_to_count_from_the_start(name, tmp_path):
    indices, from_the_start, slots, attrs, output = FROM_THE_END[name]
    file = Handmade(V3_0, ROWS, np.int64(indices))
    file.result(file.op(name, slots, [-1, -1], attrs, output), tmp_path)
    saved = pc.load(tmp_path / "saved")
    (op,) = (op for op in saved.program.global_block().ops if op.type == name)
    given = saved.extract(["x", "y"], op.input(list(slots)[1])).run(file.inputs)
    assert (given[0].tolist(), op.has_attr("negative_indices")) == (from_the_start, False)
