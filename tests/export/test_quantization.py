"""Each of Paddle's ways to store a quantised layer becomes the same ONNX form."""

import numpy as np
import pytest

from tests.export.exported import Exported, model_of, numbers, onnx, op, weight

LEVELS = np.rint(numbers(4, 3, 3, 3) * 127)
SCALES, IN_SCALE = np.array([0.5, 1, 2, 0.1]), [0.8]


def convolve(x, filters):
    return op("conv2d", "Output", Input=x, Filter=filters)


def linear_pairs(x):
    per_tensor = {"Scale": weight(IN_SCALE), "ZeroPoint": weight([0], "int32")}
    for op_type in ("quantize_linear", "dequantize_linear"):
        x = op(op_type, "Y", {"quant_axis": -1}, X=x, **per_tensor)
    return convolve(x, op("dequantize_linear", "Y", X=weight(LEVELS), Scale=weight(SCALES)))


def simulated(x):
    x = op("fake_quantize_dequantize_moving_average_abs_max", "Out", {"is_test": True}, X=x, InScale=weight(IN_SCALE))
    filters = weight(numbers(4, 3, 3, 3))
    return convolve(x, op("fake_channel_wise_quantize_dequantize_abs_max", "Out OutScale", X=filters)[0])


def frozen(x):
    scale = weight(IN_SCALE)
    x = convolve(
        op("fake_quantize_moving_average_abs_max", "Out", {"is_test": True}, X=x, InScale=scale), weight(LEVELS)
    )
    return op("fake_dequantize_max_abs", "Out", {"max_range": 127 * 127 / 0.7}, X=x, Scale=scale)


def frozen_by_channel(x):
    scale = weight(IN_SCALE)
    x = convolve(op("fake_quantize_range_abs_max", "Out", {"is_test": True}, X=x, InScale=scale), weight(LEVELS))
    return op(
        "fake_channel_wise_dequantize_max_abs", "Out", {"quant_bits": [8, 8]}, X=x, Scales=[weight(SCALES), scale]
    )


@pytest.mark.parametrize("build", [linear_pairs, simulated, frozen, frozen_by_channel])
def test_a_quantised_layer_has_int8_weights(build):
    exported = Exported(model_of(build, x=[-1, 3, 5, 5]))
    assert exported.ops == {"QuantizeLinear": 1, "DequantizeLinear": 2, "Clip": 1, "Conv": 1}
    largest = max(exported.proto.graph.initializer, key=lambda each: np.prod(each.dims))
    assert (largest.data_type, largest.dims) == (onnx.TensorProto.INT8, list(LEVELS.shape))
    exported.check(numbers(2, 3, 5, 5))


@pytest.mark.parametrize("round_type", [0, 1])
@pytest.mark.parametrize("bits", [4, 8, 12])
def test_ties_and_the_ends_of_the_range_are_paddles(bits, round_type):
    def build(x):
        attrs = {"is_test": True, "bit_length": bits, "round_type": round_type}
        return op("fake_quantize_moving_average_abs_max", "Out", attrs, X=x, InScale=weight([2 ** (bits - 1) - 1]))

    exported = Exported(model_of(build, x=[-1]))
    x = np.array([-1e4, -6.5, -1.5, -0.5, 0.49999997, 0.5, 2.5, 1e4], "float32")
    np.testing.assert_array_equal(exported.run(x), exported.model.run([x]))


@pytest.mark.parametrize("scales", [[2.0], np.linspace(1, 2, 32)])
@pytest.mark.parametrize("quantises_input", [False, True])
def test_onnx_runtime_keeps_a_product_out_of_its_inexact_kernels(scales, quantises_input):
    def build(x):
        if quantises_input:
            attrs = {"is_test": True, "round_type": 0}
            x = op("fake_quantize_dequantize_moving_average_abs_max", "Out", attrs, X=x, InScale=weight([1]))
        levels = weight(np.rint(numbers(64, 32, low=0.5) * 127))
        axis = 1 if len(scales) > 1 else -1
        return x @ op("dequantize_linear", "Y", {"quant_axis": axis}, X=levels, Scale=weight(scales))

    Exported(model_of(build, x=[-1, 5, 64])).check(numbers(2, 5, 64))
