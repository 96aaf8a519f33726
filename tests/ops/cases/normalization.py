"""Softmax and the norm layers."""

import numpy as np

from tests.ops.case import Case, Lod, distinct, f32, floats

REALS = ("float32", "float64")

CASES = [
    Case(op, {"X": floats(*shape, low=-5, high=5, dtype=dtype)}, {"axis": axis}, grad="X")
    for op in ("softmax", "log_softmax")
    for shape, axis, dtype in [
        *(((2, 3, 2, 5), axis, "float32") for axis in (0, 1, 2, -1)),
        ((2, 37), -1, "float32"),
        ((2, 3, 4), 1, "float64"),
        ((), -1, "float32"),
    ]
]
CASES += [
    Case("softmax", {"X": Lod(floats(4, 2), [[0, 1, 4]])}),
    Case("softmax", {"X": f32(1000, -np.inf, 1000)}, expect={"Out": f32(0.5, 0, 0.5)}),
    Case("log_softmax", {"X": f32(0, -200)}, expect={"Out": f32(0, -200)}),  # Paddle stops at -64
    Case("softmax", {"X": floats(0, 3)}, expect={"Out": floats(0, 3)}),
    Case("softmax", {"X": floats(2, 3)}, {"axis": 2}, refused="axis 2"),
]


def weights(count, dtype="float32"):
    return {"Scale": floats(count, dtype=dtype), "Bias": floats(count, dtype=dtype)}


CASES += [
    Case(
        "layer_norm",
        {"X": floats(*shape, dtype=dtype) + 1} | weights(int(np.prod(shape[axis:])), dtype),
        {"begin_norm_axis": axis, "epsilon": 1e-3},
        "Y ~Mean ~Variance",
        grad="X Scale Bias",
    )
    for shape, axis in (((2, 3, 5), 2), ((2, 3, 2, 7), 1))
    for dtype in REALS
]
CASES += [
    Case("layer_norm", {"X": floats(3, 9)}, {}, "Y Mean Variance", grad="X"),
    Case("layer_norm", {"X": floats(2, 3, 4)}, {"begin_norm_axis": 2}, "Y Mean Variance"),
    Case("layer_norm", {"X": floats(3, 9), "Bias": floats(9)}, {}, "Y Mean Variance", grad="X Bias"),
    Case("layer_norm", {"X": floats(3, 9), "Scale": floats(8)}, {}, "Y", refused="Scale has 8 elements"),
]


def batch_norm(shape, attrs, outputs, dtype="float32", op="batch_norm", **options):
    channels = shape[-1 if attrs.get("data_layout") == "NHWC" else 1]
    statistics = {"Mean": floats(channels, dtype=dtype), "Variance": floats(channels, low=0.5, high=2, dtype=dtype)}
    inputs = {"X": floats(*shape, dtype=dtype)} | weights(channels, dtype) | statistics
    return Case(op, inputs, attrs, outputs, inplace={"MeanOut": "Mean", "VarianceOut": "Variance"}, **options)


RUNNING = "Y MeanOut VarianceOut ~SavedMean ~SavedVariance ~ReserveSpace"
LEARNING = "Y MeanOut VarianceOut SavedMean SavedVariance ~ReserveSpace"
for shape in ((4, 3), (2, 3, 4), (2, 3, 2, 4), (2, 2, 2, 1, 3)):
    for layout in ("NCHW", "NHWC"):
        CASES += [
            batch_norm(shape, {"is_test": True, "data_layout": layout, "epsilon": 1e-3}, RUNNING),
            batch_norm(shape, {"data_layout": layout, "momentum": 0.7}, LEARNING, grad="X Scale Bias"),
        ]
CASES += [
    batch_norm((2, 3, 2, 2), {"is_test": True}, RUNNING, "float64"),
    batch_norm((2, 3, 2, 2), {}, LEARNING, "float64", grad="X Scale Bias"),
    batch_norm((2, 3, 2, 2), {"use_global_stats": True}, RUNNING, grad="X Scale Bias"),
    batch_norm((2, 3, 2, 2), {"is_test": True, "trainable_statistics": True}, LEARNING),
    batch_norm((1, 3), {}, RUNNING, name="one-value", grad="X"),
    batch_norm((2, 3, 2, 2), {"is_test": True}, RUNNING, op="sync_batch_norm", recorded_as="batch_norm"),
    Case("batch_norm", {"X": floats(2, 3), "Mean": floats(2), "Variance": floats(3)}, {}, "Y", refused="Mean has 2"),
    *(
        Case("instance_norm", {"X": floats(*shape)} | weights(3), {}, "Y SavedMean SavedVariance", grad="X Scale Bias")
        for shape in ((2, 3, 5), (2, 3, 2, 4))
    ),
    Case("instance_norm", {"X": floats(2, 3, 4, dtype="float64")}, {}, "Y SavedMean SavedVariance", grad="X"),
    *(
        Case(
            "group_norm",
            {"X": floats(*shape, dtype=dtype)} | weights(6, dtype),
            {"groups": groups, "data_layout": layout},
            "Y Mean Variance",
            grad="X Scale Bias",
        )
        for shape, groups, layout, dtype in [
            ((2, 6, 2, 3), 2, "NCHW", "float32"),
            ((2, 2, 3, 6), 3, "NHWC", "float32"),
            ((2, 6, 4), 1, "NCHW", "float64"),
        ]
    ),
    Case("group_norm", {"X": floats(2, 6, 2, 2)}, {"groups": 4}, "Y", refused="do not make 4 groups"),
    *(
        Case("lrn", {"X": floats(2, 5, 2, 4)}, {"n": 3, "alpha": 0.5, "data_format": layout}, "Out MidOut", grad="X")
        for layout in ("NCHW", "NHWC")
    ),
    Case("spectral_norm", {"Weight": floats(3, 4, 2), "U": floats(4), "V": floats(6)}, {"dim": 1, "power_iters": 2}),
    Case(
        "spectral_norm",
        {"Weight": floats(3, 4, 2, low=0.1), "U": floats(4, low=0.1), "V": floats(6, low=0.1)},
        {"dim": 1, "power_iters": 30},
        grad="Weight",
        paddle_grad=False,
    ),
    *(Case("maxout", {"X": distinct(2, 6, 1, 3)}, {"groups": 3, "axis": axis}, grad="X") for axis in (1, -1)),
    Case("swiglu", {"X": f32(0, 30, 5, 2)}, expect={"Out": f32(0, 60)}, grad="X"),
    Case("swiglu", {"X": f32(np.log(3)), "Y": f32(4)}, expect={"Out": f32(3 * np.log(3))}, grad="X Y"),
    Case("swiglu", {"X": f32(1, 2, 3)}, refused="must be even"),
    Case("rrelu", {"X": floats(2, 5)}, {"is_test": True}, "Out Noise", grad="X"),
    Case("rrelu", {"X": f32(-2, 3)}, {"lower": 0.25, "upper": 0.25}, "Out Noise", grad="X"),
    # Logits so far apart that the noise cannot matter.
    *(
        Case("gumbel_softmax", {"X": f32(0, 900, 5)}, {"hard": hard}, grad="X", paddle_grad=hard)
        for hard in (False, True)
    ),
    Case("gumbel_softmax", {"X": f32(1, 2)}, {"temperature": 0.0}, refused="must be positive"),
    Case(
        "rms_norm",
        {"x": f32(1, 7).reshape(1, 2), "norm_weight": f32(5, 10)},
        {"epsilon": 0.0, "begin_norm_axis": 1},
        "out",
        expect={"out": f32(1, 14).reshape(1, 2)},
    ),
    Case(
        "rms_norm",
        {"x": f32(0, 3), "bias": f32(2, 1), "residual": f32(-1, 3), "norm_weight": f32(5, 10), "norm_bias": f32(1, 2)},
        {"epsilon": 75.0},
        "out residual_out",
        expect={"out": f32(1.5, 9), "residual_out": f32(1, 7)},
    ),
    Case("rms_norm", {"x": f32(1), "norm_weight": f32(1)}, {"quant_scale": 0.5}, "out", refused="quant_scale"),
]

counts = floats(3, 4) * f32(1, 0, 1)[:, None]
summaries = {name: floats(4, low=1, high=9) for name in ("BatchSize", "BatchSum", "BatchSquareSum")}
CASES += [
    Case("data_norm", {"X": counts} | summaries | extra, attrs | {"slot_dim": slot_dim}, "Y Means Scales")
    for extra, attrs in (({}, {}), ({"scale_w": floats(4), "bias": floats(4)}, {"enable_scale_and_shift": True}))
    for slot_dim in (-1, 2)
]
STATISTICS = "BatchSize BatchSum BatchSquareSum"  # their "gradients" are the batch's own
CASES += [
    Case("data_norm", {"X": floats(3, 4)} | summaries | extra, attrs, "Y Means Scales", grad=grad, numeric_grad=False)
    for extra, attrs, grad in (
        ({}, {}, f"X {STATISTICS}"),
        (
            {"scale_w": floats(4), "bias": floats(4)},
            {"enable_scale_and_shift": True, "slot_dim": 2},
            f"X scale_w bias {STATISTICS}",
        ),
    )
]
