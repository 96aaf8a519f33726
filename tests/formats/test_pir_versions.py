"""A JSON file gives the results of the release that wrote it. Each expected value is that release's own."""

import json

import numpy as np
import pytest

import paddle_core as pc

from .support import Pir

INT32_MAX = 2**31 - 1
RESIZE = {"out_d": -1, "out_h": -1, "align_corners": False, "align_mode": 0, "data_format": "NCHW"}


def run(pir, output, version, **feed):
    return pc.loads(json.dumps(pir.fetch(output).document(version)).encode()).run(feed)[0]


def run_op(version, op, arrays, shape, left_out=0, /, **attrs):
    pir, feed = Pir(), {f"x{index}": np.float32(array) for index, array in enumerate(arrays)}
    operands = [pir.data(name, array.shape) for name, array in feed.items()]
    return run(pir, pir.op(op, operands + [0] * left_out, shape, **attrs), version, **feed)


def integers(pir, *values):
    return pir.op("1.full_int_array", [], [len(values)], "int64", value=list(values))


@pytest.mark.parametrize(("version", "expected"), [(1, [1, 2, 3, -1]), (2, [0, 2, 2, 0]), (4, [0, 2, 2, 0])])
def test_halves_round_to_even_from_3_1(version, expected):
    assert run_op(version, "1.round", [[0.5, 1.5, 2.5, -0.5]], [4], decimals=0).tolist() == expected


@pytest.mark.parametrize(("version", "expected"), [(1, [0, 0]), (2, [-0.5, 0.5])])
def test_hardshrink_keeps_its_threshold_from_3_1(version, expected):
    assert run_op(version, "1.hardshrink", [[-0.5, 0.5]], [2], threshold=0.5).tolist() == expected


@pytest.mark.parametrize(("version", "expected"), [(1, 2), (2, 3)])
def test_trace_heeds_the_order_of_its_axes_from_3_1(version, expected):
    assert run_op(version, "1.trace", [[[1, 2], [3, 4]]], [], offset=1, axis1=-1, axis2=0) == expected


@pytest.mark.parametrize(("version", "expected"), [(2, [11, 12, 13, 14]), (3, [10, 12, 12, 14])])
def test_grid_sample_breaks_ties_to_even_from_3_2(version, expected):
    image, grid = [[[[10, 11, 12, 13, 14]]]], [[[[-0.75, 0], [-0.25, 0], [0.25, 0], [0.75, 0]]]]
    attrs = {"mode": "nearest", "padding_mode": "zeros", "align_corners": True}
    assert run_op(version, "1.grid_sample", [image, grid], [1, 1, 1, 4], **attrs).ravel().tolist() == expected


@pytest.mark.parametrize(("version", "scale", "width"), [(3, float(np.float32(0.7)), 63), (4, 0.7, 62)])
def test_a_resize_scale_is_a_double_from_3_3(version, scale, width):
    attrs = {"out_w": -1, "scale": [1.0, scale], "interp_method": "nearest", **RESIZE}
    assert run_op(version, "1.nearest_interp", [np.ones((1, 1, 1, 90))], [1, 1, 1, width], 3, **attrs).size == width


@pytest.mark.parametrize(("version", "expected"), [(3, 0), (4, 2)])
def test_a_linear_resize_to_one_element_takes_the_middle_from_3_3(version, expected):
    attrs = {"out_w": 1, "scale": [], "interp_method": "linear", **RESIZE}
    assert run_op(version, "1.linear_interp", [[[[0, 1, 2, 3, 4]]]], [1, 1, 1], 3, **attrs) == expected


@pytest.mark.parametrize(
    ("version", "start", "expected"), [(1, 3, []), (2, INT32_MAX, []), (1, INT32_MAX, [3, 2, 1, 0])]
)
def test_a_backward_slice_to_minus_one_is_empty_but_for_the_previews_full_reversal(version, start, expected):
    pir = Pir()
    operands = [pir.data("x", [4]), integers(pir, start), integers(pir, -1), integers(pir, -1)]
    x = np.arange(4, dtype="float32")
    assert run(pir, pir.op("1.strided_slice", operands, [-1], axes=[0]), version, x=x).tolist() == expected


def test_an_assignment_to_a_backward_slice_to_minus_one_changes_nothing():
    pir = Pir()
    operands = [pir.data("x", [4]), integers(pir, 3), integers(pir, -1), integers(pir, -1)]
    assigned = pir.op("1.set_value_", operands, [4], axes=[0], shape=[1], values=[7.0])
    assert run(pir, assigned, 4, x=np.ones(4, "float32")).tolist() == [1] * 4


def test_rms_norm_was_a_fused_op_before_3_3():
    x, residual, weight = np.float32([[1, 3]]), np.float32([[2, 1]]), np.float32([1, 2])
    pir = Pir()
    operands = [pir.data("x", [1, 2]), 0, pir.data("residual", [1, 2]), pir.data("weight", [2]), 0]
    normalized = pir.op("1.rms_norm", operands, [1, 2], epsilon=0.0, begin_norm_axis=1, quant_scale=-1.0)
    actual = run(pir, normalized, 3, x=x, residual=residual, weight=weight)
    np.testing.assert_allclose(actual, np.float32([[3, 8]]) / 12.5**0.5, rtol=1e-6)


@pytest.mark.parametrize(("factor", "bias", "expected"), [(0.1, 0.0, [False, True]), (1.0, -1.0, [True, True])])
def test_booleans_are_scaled_by_booleans(factor, bias, expected):
    pir = Pir()
    scaled = pir.op("1.scale", [pir.data("x", [2], "bool"), pir.full(factor)], [2], "bool", bias=bias)
    assert run(pir, scaled, 4, x=np.array([False, True])).tolist() == expected


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_an_infinity_fills_integers_with_the_smallest(dtype):
    pir = Pir()
    filled = pir.op("1.full_like", [pir.data("x", [1], dtype), pir.full(np.inf)], [1], dtype)
    assert run(pir, filled, 4, x=np.zeros(1, dtype)).tolist() == [np.iinfo(dtype).min]
