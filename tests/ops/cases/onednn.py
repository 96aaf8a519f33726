"""The ops of Paddle's oneDNN passes.

Levels stay below 64 on one side of each int8 product: without VNNI, oneDNN's sums of pairs saturate beyond that. And
convolutions get unsigned levels, since for signed ones it then drops the weights' last bit.
"""

import numpy as np

from tests.ops.case import Case, Lod, f32, floats, ints

ON = {"use_mkldnn": True}
INT8 = {**ON, "mkldnn_data_type": "int8"}
IMAGE, FILTERS = floats(2, 4, 5, 6, low=-3, high=3), floats(6, 4, 3, 3)
CONV = {"Input": IMAGE, "Filter": FILTERS, "Bias": floats(6)}
LEVELS = ints(2, 4, 5, 6, low=-100, high=100, dtype="int8")
UNSIGNED_LEVELS = ints(2, 4, 5, 6, high=100, dtype="uint8")
ACTIVATIONS = {
    "abs": {},
    "clip": {"fuse_alpha": -0.5, "fuse_beta": 2.0},
    "gelu_erf": {},
    "gelu_tanh": {},
    "hard_sigmoid": {"fuse_alpha": 0.25, "fuse_beta": 0.4},
    "hard_swish": {"fuse_alpha": 1 / 6, "fuse_beta": 0.5},
    "leaky_relu": {"fuse_alpha": 0.1},
    "mish": {},
    "relu": {},
    "relu6": {"fuse_beta": 6.0},
    "sigmoid": {},
    "swish": {"fuse_alpha": 1.0},
    "tanh": {},
}
HEADS = {
    f"fused_{move}_{slot}": dims
    for slot in "XY"
    for move, dims in (("reshape", [0, 0, 2, 3]), ("transpose", [0, 2, 1, 3]))
}
STEPS = Lod(floats(7, 4), [[0, 2, 3, 7]])


def same_levels(actual, expected):
    """Levels are held in float32 unless their variable is declared otherwise."""
    for slot, levels in expected.items():
        np.testing.assert_array_equal(actual[slot], levels)


def gives_levels(op, inputs, attrs, outputs="Output"):
    return Case(op, inputs, attrs, outputs, compare=same_levels)


CASES = [
    *(
        Case("fused_conv2d", CONV, {**ON, "fuse_activation": name, **parameters}, "Output", name=name)
        for name, parameters in ACTIVATIONS.items()
    ),
    Case(
        "fused_conv2d",
        CONV | {"Filter": floats(6, 2, 3, 3), "ResidualData": floats(2, 6, 3, 3)},
        {
            **ON,
            "groups": 2,
            "strides": [2, 2],
            "paddings": [1, 1],
            "fuse_residual_connection": True,
            "fuse_activation": "relu",
        },
        "Output",
    ),
    Case(
        "fused_conv2d",
        CONV | {"Input": UNSIGNED_LEVELS},
        {**INT8, "Scale_in": 20.0, "Scale_weights": [60.0, 50, 40, 30, 20, 10], "force_fp32_output": True},
        "Output",
        name="int8",
    ),
    gives_levels(
        "fused_conv2d",
        CONV | {"Input": UNSIGNED_LEVELS},
        {**INT8, "Scale_in": 20.0, "Scale_weights": [60.0], "Scale_out": 17.3, "fuse_activation": "relu"},
    ),
    Case("fused_conv2d", CONV, {"fuse_activation": "cosh"}, "Output", refused="'cosh'"),
    Case("fused_conv2d", CONV, {"Scale_in": -2.0}, "Output", refused="positive"),
    Case(
        "fused_conv3d",
        {"Input": floats(1, 2, 3, 4, 4), "Filter": floats(3, 2, 2, 2, 2), "Bias": floats(3)},
        {
            **ON,
            "strides": [1] * 3,
            "paddings": [0] * 3,
            "dilations": [1] * 3,
            "fuse_activation": "tanh",
            "data_format": "NCDHW",
        },
        "Output",
    ),
    Case(
        "fused_conv2d_transpose",
        {"Input": IMAGE, "Filter": floats(4, 3, 2, 2), "Bias": floats(3)},
        {**ON, "is_test": True, "strides": [2, 2]},
        "Output",
        recorded_as="conv2d_transpose",
    ),
    Case(
        "fc",
        {"Input": floats(2, 3, 4), "W": floats(4, 6), "Bias": floats(6)},
        {**ON, "in_num_col_dims": 2, "fuse_activation": "sigmoid", "fused_output_scale": 3.0},
    ),
    Case(
        "fc",
        {"Input": ints(3, 8, high=250, dtype="uint8"), "W": floats(8, 2), "Bias": floats(2)},
        {**INT8, "Scale_in": 90.0, "Scale_weights": [60.0, 30.0], "force_fp32_output": True},
        name="int8",
    ),
    Case(
        "fused_matmul",
        {"X": floats(2, 5, 6), "Y": floats(2, 4, 6)},
        {**ON, **HEADS, "trans_y": True, "matmul_alpha": 0.3},
    ),
    Case(
        "fused_matmul",
        {"X": floats(2, 3, 4, 5), "Y": floats(2, 3, 5, 2)},
        {**ON, "fused_transpose_Out": [0, 2, 1, 3], "fused_reshape_Out": [0, 0, 6]},
    ),
    Case(
        "fused_matmul",
        {"X": floats(2, 5, 4), "Y": floats(2, 5, 3), "ResidualData": floats(2, 4, 3)},
        {**ON, "trans_x": True, "fuse_activation": "tanh", "fused_output_scale": 2.0},
    ),
    gives_levels(
        "fused_matmul",
        {"X": LEVELS, "Y": ints(2, 4, 6, 3, low=-60, high=60, dtype="int8")},
        {**INT8, "Scale_x": 31.0, "Scale_y": 23.0, "Scale_out": 9.7, "matmul_alpha": 0.5},
        "Out",
    ),
    *(
        Case(
            f"fused_elementwise_{verb}",
            {"X": IMAGE, "Y": floats(4, low=1, high=2)},
            {**ON, "axis": 1, "fuse_activation": "leaky_relu", "fuse_alpha": 0.2, "fused_output_scale": 0.5},
        )
        for verb in ("add", "sub", "mul", "div")
    ),
    Case("fused_elementwise_mul", {"X": floats(2, 3), "Y": floats(2, 3)}, {**ON, "fused_unsqueeze2_axes": [1]}),
    gives_levels(
        "fused_elementwise_add",
        {"X": LEVELS, "Y": ints(2, 4, 5, 6, low=-100, high=100, dtype="int8")},
        {**INT8, "scale_x": 31.1, "scale_y": 23.3, "scale_out": 9.7},
        "Out",
    ),
    Case("fused_softplus", {"X": IMAGE}, {**ON, "beta": 2.0, "fuse_activation": "tanh"}),
    Case("fused_transpose", {"X": floats(2, 3, 1, 4)}, {**ON, "axis": [0, 2, 1], "fused_squeeze2_axes": [2]}),
    Case("fused_transpose", {"X": floats(2, 3, 4)}, {**ON, "axis": [0, 2, 1], "fused_unsqueeze2_axes": [1]}),
    Case("fused_transpose", {"X": floats(2, 3, 4)}, {**ON, "axis": [0, 2, 1], "fused_reshape2_shape": [-1, 6]}),
    Case("fused_transpose", {"X": LEVELS}, {**ON, "axis": [0, 2, 3, 1], "scale": 0.25, "output_data_type": "fp32"}),
    gives_levels(
        "fused_transpose", {"X": IMAGE}, {**ON, "axis": [0, 2, 3, 1], "scale": 50.0, "output_data_type": "int8"}, "Out"
    ),
    gives_levels("quantize", {"Input": IMAGE}, {"Scale": 50.0, "is_negative_input": True}),
    gives_levels("quantize", {"Input": f32(-1, 0.25, 0.75, 200)}, {"Scale": 2.0}),
    gives_levels("quantize", {"Input": IMAGE}, {"Scale": 50.0, "Shift": 128.0, "is_negative_input": True}),
    Case("dequantize", {"Input": LEVELS}, {"Scale": 50.0}, "Output"),
    Case("dequantize", {"Input": ints(2, 3, high=256, dtype="uint8")}, {"Scale": 50.0, "Shift": 128.0}, "Output"),
    gives_levels(
        "requantize", {"Input": LEVELS}, {"Scale_in": 50.0, "Scale_out": 30.7, "Shift_in": 0.0, "Shift_out": 0.0}
    ),
    Case(
        "fusion_gru",  # Paddle's own kernel ignores origin_mode
        {"X": STEPS, "WeightX": floats(4, 9), "WeightH": floats(3, 9), "Bias": floats(1, 9)},
        {**ON, "origin_mode": True},
        "Hidden",
        check_lod=False,
    ),
    Case(
        "multi_gru",
        {
            "X": STEPS,
            "WeightX": [floats(4, 9), floats(4, 9), floats(6, 6), floats(6, 6)],
            "WeightH": [floats(3, 9), floats(3, 9), floats(2, 6), floats(2, 6)],
            "Bias": [floats(1, 9), floats(1, 9), floats(1, 6), floats(1, 6)],
        },
        {"layers": 2},
        "Hidden",
    ),
]
