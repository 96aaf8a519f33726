import numpy as np

from tests.ops.case import Case, f32, floats, i32, ints


def resize(method, shape, version="_v2", given=None, grad="", x=None, **attrs):
    inputs = {"X": floats(*shape) if x is None else x, **(given or {})}
    attrs = {"interp_method": method, "align_corners": False, "out_d": -1, "out_h": -1, "out_w": -1, **attrs}
    return Case(f"{method}_interp{version}", inputs, attrs, grad=grad)


ALIGNMENTS = [{"align_corners": True}, {"align_mode": 0}, {"align_mode": 1}]
SMALL = (1, 2, 4, 5)
RAMP = np.arange(90, dtype="float32").reshape(1, 1, 1, 90)


def as_in_paddle3(op, x, expected, grad="", **attrs):
    attrs = {"align_corners": False, "align_mode": 0, **attrs}
    return Case(op, {"X": x}, attrs, expect={"Out": np.asarray(expected, x.dtype)}, grad=grad)


def filter_matrix(length, wanted, method, step):
    """Pillow's weights, from their definition."""
    distances = abs(np.arange(length) + 0.5 - step * (np.arange(wanted)[:, None] + 0.5)) / max(step, 1)
    cubic = np.where(distances < 1, np.polyval([1.5, -2.5, 0, 1], distances), np.polyval([-0.5, 2.5, -4, 2], distances))
    weights = np.maximum(1 - distances, 0) if method == "bilinear" else np.where(distances < 2, cubic, 0)
    return weights / weights.sum(1, keepdims=True)


def antialiased(method, sizes, steps, layout="NCHW", **attrs):
    x = floats(2, 3, 9, 8)
    down, across = (filter_matrix(*each, method, step) for *each, step in zip((9, 8), sizes, steps, strict=True))
    x, expected = (np.moveaxis(each, 1, layout.index("C")) for each in (x, down @ x @ across.T))
    attrs = {"interp_method": method, "data_layout": layout, "out_h": sizes[0], "out_w": sizes[1], **attrs}
    return as_in_paddle3("interp_antialias", x, expected, "X", **attrs)


CASES = [
    *(
        case
        for method in ("nearest", "bilinear", "bicubic")
        for alignment in ALIGNMENTS
        for case in (
            resize(method, (2, 2, 3, 4), out_h=7, out_w=9, grad="X", **alignment),
            resize(method, (1, 3, 9, 11), out_h=4, out_w=3, **alignment),
            resize(method, (1, 1, 5, 7), scale=[1.7, 2.3], **alignment),
            resize(method, (1, 1, 5, 7), "", scale=1.7, **alignment),
            resize(method, SMALL, out_h=1, out_w=8, **alignment),
        )
    ),
    *(
        case
        for method in ("nearest", "bilinear")
        for case in (
            resize(method, (1, 19, 3, 4), scale=[2.0, 2.0], align_mode=0),
            resize(method, (2, 3, 4, 9), out_h=5, out_w=7, data_layout="NHWC", grad="X"),
            resize(method, SMALL, given={"OutSize": i32(6, 3)}, out_h=2, out_w=2),
            resize(method, SMALL, given={"OutSize": i32(6, 7)}, scale=[2.0, 2.0]),
            resize(method, SMALL, given={"SizeTensor": [i32(3), i32(8)], "OutSize": i32(2, 2)}, scale=[2.0, 2.0]),
            resize(method, SMALL, given={"Scale": f32(1.5)}),
            resize(method, SMALL, given={"Scale": f32(1.5, 0.7)}, scale=[3.0, 3.0]),
            resize(method, SMALL, scale=[1.1, 1.1], grad="X"),
            resize(method, SMALL, "", given={"OutSize": i32(6, 3)}, scale=0.0, align_corners=True),
            resize(method, SMALL, "", given={"Scale": f32(2.5)}),
            resize(method, SMALL, "", out_h=6, out_w=6, grad="X"),
            resize(method, SMALL, x=floats(*SMALL, dtype="float64"), out_h=6, out_w=7, align_corners=True),
            resize(method, SMALL, x=ints(*SMALL, high=256, dtype="uint8"), scale=[2.0, 2.0]),
        )
    ),
    resize("nearest", SMALL, x=ints(*SMALL), out_h=6, out_w=7),
    resize("nearest", (1, 2, 2, 3, 4), out_d=3, out_h=5, out_w=3, grad="X"),
    *(resize("linear", (2, 3, 5), out_w=12, grad="X", **alignment) for alignment in ALIGNMENTS),
    resize("linear", (2, 5, 3), scale=[1.5], data_layout="NHWC"),
    *(resize("trilinear", (1, 2, 3, 4, 3), out_d=5, out_h=3, out_w=7, **alignment) for alignment in ALIGNMENTS),
    resize("trilinear", (1, 2, 3, 2, 9), scale=[2.0, 1.5, 2.0], data_layout="NHWC", grad="X"),
    resize("linear", (2, 3, 5), "", out_w=7, grad="X"),
    resize("trilinear", (1, 2, 3, 2, 3), "", scale=1.5, grad="X"),
    resize("bicubic", SMALL, "", out_h=6, out_w=3, grad="X"),
    resize("nearest", RAMP.shape, x=RAMP, scale=[1.0, 0.7]),
    as_in_paddle3("nearest_interp_v2", RAMP, RAMP[..., np.arange(62) * 10 // 7], scale=[1.0, 0.7], double_scale=True),
    as_in_paddle3("linear_interp_v2", RAMP[0], [[[44.5]]], "X", out_w=1, centre_single_output=True),
    as_in_paddle3("linear_interp_v2", RAMP[0], [[[0]]], out_w=1, centre_single_output=True, align_corners=True),
    as_in_paddle3("bilinear_interp_v2", floats(1, 2, 0, 4), floats(1, 2, 0, 8), scale=[2.0, 2.0]),
    resize("bilinear", (), x=f32([[[1, 2, np.inf], [4, 5, 6]]]), scale=[2.0, 2.0], align_mode=0),
    antialiased("bilinear", (4, 3), (9 / 4, 8 / 3)),
    antialiased("bilinear", (1, 13), (9, 8 / 13), "NHWC"),
    antialiased("bicubic", (3, 5), (4, 7 / 4), align_corners=True),
    antialiased("bicubic", (3, 12), (2.5, 1 / 1.6), scale=[0.4, 1.6]),
    Case("interp_antialias", {"X": RAMP}, {"interp_method": "nearest"}, refused="bilinear or bicubic"),
    Case("nearest_interp_v2", {"X": floats(*SMALL)}, refused="output size must be"),
    Case("bilinear_interp_v2", {"X": floats(*SMALL)}, {"scale": [-1.0, 2.0]}, refused="scale must be positive"),
    Case("bilinear_interp_v2", {"X": floats(2, 3, 4)}, {"out_h": 2, "out_w": 2}, refused="rank 4"),
    Case("bilinear_interp_v2", {"X": ints(*SMALL)}, {"out_h": 2, "out_w": 2}, refused="does not take int64"),
]
