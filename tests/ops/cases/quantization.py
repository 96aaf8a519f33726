import numpy as np

from tests.ops.case import Case, f32, floats, i32, i64, ints

X = floats(3, 4, 5, low=-3, high=3)
TIES = f32(0.5, 1.5, 2.5, -0.5, -1.5, 127, -200, 0.49999997)
LEVELS = ints(3, 4, 5, low=-127, high=128).astype("float32")
STATE = {"InAccum": f32(3.5), "InState": f32(1.8)}
PACKED_ROWS = np.hstack(
    [floats(4, 1, high=0), floats(4, 1, low=0), ints(4, 8, high=100, dtype="uint8").view("float32")]
)


def linear(op, x, scales, **attrs):
    return Case(op, {"X": x, "Scale": scales, "ZeroPoint": np.zeros_like(scales)}, attrs, "Y")


def gradient(verb):
    """Paddle has one only for a round trip. It is not the derivative, which is zero almost everywhere."""
    return {"grad": "X", "numeric_grad": False} if verb == "quantize_dequantize" else {}


CASES = [
    *(
        case
        for verb in ("quantize", "quantize_dequantize")
        for case in (
            Case(f"fake_{verb}_abs_max", {"X": X}, {"bit_length": 8}, "Out OutScale", **gradient(verb)),
            Case(f"fake_{verb}_abs_max", {"X": X}, {"bit_length": 4, "round_type": 0}, "Out OutScale"),
            Case(f"fake_{verb}_abs_max", {"X": np.zeros(3, "float32")}, {}, "Out OutScale"),
            Case(f"fake_channel_wise_{verb}_abs_max", {"X": X}, {"quant_axis": 0}, "Out OutScale"),
            Case(f"fake_channel_wise_{verb}_abs_max", {"X": X}, {"quant_axis": 1, "bit_length": 5}, "Out OutScale"),
            Case(f"fake_{verb}_moving_average_abs_max", {"X": X, "InScale": f32(2)}, {"is_test": True}),
            Case(f"fake_{verb}_moving_average_abs_max", {"X": TIES, "InScale": f32(127)}, {"is_test": True}),
            Case(
                f"fake_{verb}_moving_average_abs_max",
                {"X": X, "InScale": f32(2), **STATE},
                {"moving_rate": 0.8},
                "Out OutScale OutState OutAccum",
            ),
        )
    ),
    Case("fake_quantize_range_abs_max", {"X": X, "InScale": f32(2)}, {"is_test": True}),
    Case("fake_quantize_range_abs_max", {"X": X, "InScale": f32(2)}, {"is_test": False}, refused="is_test"),
    *(
        Case(
            "fake_quantize_range_abs_max",
            {"X": X, "InScale": f32(scale), "Iter": i64(0)},
            {"window_size": 1},
            "Out OutScale OutScales",
        )
        for scale in (2, 5)
    ),
    Case("fake_quantize_abs_max", {"X": X}, {"bit_length": 40}, "Out OutScale", refused="bits"),
    Case("moving_average_abs_max_scale", {"X": X}, {"is_test": True}),
    Case("moving_average_abs_max_scale", {"X": X, **STATE}, {}, "Out OutScale OutState OutAccum"),
    Case("fake_dequantize_max_abs", {"X": LEVELS, "Scale": f32(2.5)}, {"max_range": 127.0}),
    Case("dequantize_abs_max", {"X": LEVELS.astype("int8"), "Scale": f32(2.5)}, {"max_range": 127.0}),
    Case("fake_channel_wise_dequantize_max_abs", {"X": LEVELS, "Scales": [floats(3, low=0.1)]}),
    Case("fake_channel_wise_dequantize_max_abs", {"X": LEVELS, "Scales": [floats(4, low=0.1)]}, {"quant_axis": 1}),
    *(
        Case(
            "fake_channel_wise_dequantize_max_abs",
            {"X": LEVELS, "Scales": [floats(channels, low=0.1), f32(3)]},
            {"quant_bits": [8, 6], "x_num_col_dims": columns},
        )
        for columns, channels in ((1, 4), (2, 5))
    ),
    linear("quantize_linear", X, f32(2), quant_axis=-1),
    linear("quantize_linear", TIES, f32(127), quant_axis=-1),
    linear("quantize_linear", TIES, f32(127), quant_axis=-1, round_type=1),
    linear("quantize_linear", X, floats(4, low=1, high=3), quant_axis=1, bit_length=4),
    linear("quantize_linear", X, f32(2), quant_axis=-1, only_observer=True),
    linear("dequantize_linear", LEVELS, f32(2), quant_axis=-1),
    linear("dequantize_linear", LEVELS.astype("int8"), floats(3, low=1, high=3), quant_axis=0),
    linear("dequantize_linear", LEVELS, floats(4, low=1, high=3), quant_axis=1, bit_length=6),
    *(
        Case(
            "quantize_linear",
            {"X": X, "Scale": scales, "ZeroPoint": np.zeros_like(scales), **STATE},
            {"quant_axis": axis, "is_test": False, "moving_rate": 0.8},
            outputs,
        )
        for axis, scales, outputs in ((-1, f32(2), "Y OutScale OutState OutAccum"), (0, f32(1, 1, 1), "Y OutScale"))
    ),
    # Paddle's kernels ignore ZeroPoint and qmin, so these follow the formula of its LinearQuanter layer.
    Case(
        "quantize_linear",
        {"X": f32(-9, -1, 0.3, 9), "Scale": f32(255), "ZeroPoint": f32(4)},
        {"quant_axis": -1, "qmin": 0, "qmax": 255},
        "Y",
        expect={"Y": f32(0, 3, 4, 13)},
    ),
    Case(
        "dequantize_linear",
        {"X": np.int8([[-128, 5], [0, 127]]), "Scale": f32(127, 254), "ZeroPoint": i32(100, -3)},
        {"quant_axis": 1},
        "Y",
        expect={"Y": np.float32([[-228, 16], [-100, 260]])},
    ),
    Case(
        "quantize_linear", {"X": X, "Scale": f32(1), "ZeroPoint": f32(128)}, {"quant_axis": -1}, "Y", refused="to 127"
    ),
    # What Paddle 3.3.1 gives for its two kinds of 8-bit float.
    *(
        Case(
            "quantize_linear",
            {"X": f32(-9, -1.01, 0.3, 2), "Scale": f32(4), "ZeroPoint": f32(0)},
            {"quant_axis": -1, "qmin": -top, "qmax": top},
            "Y",
            expect={"Y": f32(-top, *inner, top / 2)},
        )
        for top, inner in ((448, (-112, 32)), (57344, (-14336, 4096)))
    ),
    Case("dequantize_log", {"X": ints(3, 4, low=-128, high=128, dtype="int8"), "Dict": floats(128)}),
    Case("lookup_table_dequant", {"W": PACKED_ROWS, "Ids": ints(6, 1, high=4)}, {"padding_idx": 2}),
    Case("lookup_table_dequant", {"W": PACKED_ROWS, "Ids": i64(4)[None]}, refused="outside"),
]
