"""The gradient ops of quantisers, which pass a gradient straight through the rounding."""

from tests.ops.case import Case, f32, floats

gradient = floats(2, 3)

CASES = [
    Case(f"{op}_grad", {"Out@GRAD": gradient}, {"bit_length": 8}, "X@GRAD", expect={"X@GRAD": gradient})
    for op in (
        "fake_channel_wise_quantize_dequantize_abs_max",
        "fake_quantize_dequantize_moving_average_abs_max",
        "straight_through_estimator",
    )
]
CASES.append(
    Case(
        "quantize_linear_grad",
        {"Y@GRAD": gradient, "Scale": f32(63.5)},
        {"quant_axis": -1},
        "X@GRAD",
        expect={"X@GRAD": gradient * 2},
    )
)
