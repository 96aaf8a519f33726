import numpy as np

from tests.ops.case import Case, f32, floats, ints

X = floats(3, 4, 5, low=-3, high=3)
TIES = f32(0.5, 1.5, 2.5, -0.5, -1.5, 127, -200, 0.49999997)
LEVELS = ints(3, 4, 5, low=-127, high=128).astype("float32")
STATE = {"InAccum": f32(3.5), "InState": f32(1.8)}


def linear(op, x, scales, **attrs):
    return Case(op, {"X": x, "Scale": scales, "ZeroPoint": np.zeros_like(scales)}, attrs, "Y")


CASES = [
    *(
        case
        for verb in ("quantize", "quantize_dequantize")
        for case in (
            Case(f"fake_{verb}_abs_max", {"X": X}, {"bit_length": 8}, "Out OutScale"),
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
]
