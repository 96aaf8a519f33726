"""Quantisers, real and simulated."""

from paddle_core.formats.pir.records import BOOL, FLOAT, INT, INTS, Unread, X, twin

_ROUNDING = {"bit_length": INT, "round_type": INT}
_SCALED = ("Out", "OutScale")
_AVERAGES = (Unread("in_accum"), Unread("in_state"))  # which only training reads
_AVERAGING = {"moving_rate": FLOAT, "is_test": BOOL}

twin("dequantize_abs_max", ("X", "Scale"), max_range=FLOAT)
twin("fake_channel_wise_dequantize_max_abs", ("X", "Scales"), quant_bits=INTS, quant_axis=INT, x_num_col_dims=INT)
twin("fake_channel_wise_quantize_abs_max", X, _SCALED, quant_axis=INT, is_test=BOOL, **_ROUNDING)
twin("fake_channel_wise_quantize_dequantize_abs_max", X, _SCALED, quant_axis=INT, **_ROUNDING)
twin("fake_dequantize_max_abs", ("X", "Scale"), max_range=FLOAT)
twin(
    "fake_quantize_range_abs_max",
    ("X", "InScale", "Iter"),
    (*_SCALED, "OutScales"),
    window_size=INT,
    is_test=BOOL,
    **_ROUNDING,
)
twin("moving_average_abs_max_scale", ("X", *_AVERAGES), _SCALED, **_AVERAGING)
for _name in ("fake_quantize", "fake_quantize_dequantize"):
    twin(f"{_name}_abs_max", X, _SCALED, **_ROUNDING)
    twin(f"{_name}_moving_average_abs_max", ("X", "InScale", *_AVERAGES), _SCALED, **_AVERAGING, **_ROUNDING)
for _name in ("quantize_linear", "dequantize_linear"):
    twin(
        _name,
        ("X", "Scale", "ZeroPoint", *_AVERAGES),
        ("Y",),
        **dict.fromkeys(("quant_axis", "qmin", "qmax"), INT),
        **dict.fromkeys(("is_test", "only_observer"), BOOL),
        **_ROUNDING,
    )
