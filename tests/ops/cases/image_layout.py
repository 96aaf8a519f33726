import numpy as np

from tests.ops.case import Case, floats, i32

WINDOWS = [
    {"kernel_sizes": [2, 3], "strides": [1, 1], "paddings": [0, 0, 0, 0], "dilations": [1, 1]},
    {"kernel_sizes": [3, 2], "strides": [2, 3], "paddings": [1, 2, 1, 2], "dilations": [1, 2]},
]


def grid_sampler(shape, points, **attrs):
    inputs = {"X": floats(*shape), "Grid": floats(shape[0], *points, len(points), low=-2.5, high=2.5)}
    return Case("grid_sampler", inputs, attrs, "Output")


def deformable(op, masked, counts, **attrs):
    taps = 6 * attrs.get("deformable_groups", 1)
    inputs = {
        "Input": floats(2, 4, 5, 6),
        "Offset": floats(2, 2 * taps, *counts, low=-2, high=2),
        "Mask": floats(2, taps, *counts) if masked else None,
        "Filter": floats(6, 4 // attrs.get("groups", 1), 3, 2),
    }
    return Case(op, inputs, {"im2col_step": 1, **attrs}, "Output")


CASES = [
    *(
        Case(op, {"X": floats(*shape).transpose(order).copy()}, attrs | {"data_format": name}, grad="X")
        for name, order in (("NCHW", (0, 1, 2, 3)), ("NHWC", (0, 2, 3, 1)))
        for op, shape, attrs in (
            ("pixel_shuffle", (2, 8, 2, 3), {"upscale_factor": 2}),
            ("pixel_unshuffle", (2, 2, 3, 6), {"downscale_factor": 3}),
            ("channel_shuffle", (2, 6, 2, 3), {"groups": 3}),
            ("temporal_shift", (6, 7, 2, 2), {"seg_num": 3, "shift_ratio": 0.25}),
        )
    ),
    Case("shuffle_channel", {"X": floats(2, 6, 2, 3)}, {"group": 2}, grad="X", paddle_grad=False),
    Case("pixel_shuffle", {"X": floats(1, 6, 2, 2)}, {"upscale_factor": 2}, refused="multiple of 4"),
    Case(
        "space_to_depth",
        {"X": np.arange(16, dtype="float32").reshape(1, 4, 2, 2)},
        {"blocksize": 2},
        expect={"Out": np.float32([0, 4, 1, 5, 8, 12, 9, 13, 2, 6, 3, 7, 10, 14, 11, 15]).reshape(1, 16, 1, 1)},
    ),
    *(Case("unfold", {"X": floats(2, 2, 5, 6)}, attrs, "Y") for attrs in WINDOWS),
    Case("unfold", {"X": floats(1, 2, 5, 6)}, WINDOWS[0] | {"paddings": [0, 1, 2, 0]}, "Y"),
    Case("unfold", {"X": floats(1, 2, 1, 6)}, WINDOWS[0], "Y", refused="does not fit"),
    Case("fold", {"X": floats(2, 12, 16)}, WINDOWS[0] | {"output_sizes": [5, 6]}, "Y"),
    Case("fold", {"X": floats(2, 12, 9)}, WINDOWS[1] | {"output_sizes": [5, 6]}, "Y"),
    Case("im2sequence", {"X": floats(2, 3, 4, 5)}, {"kernels": [4, 1]}),
    Case("im2sequence", {"X": floats(2, 2, 4, 5)}, {"kernels": [2, 3], "strides": [2, 2], "paddings": [1, 0, 0, 2]}),
    *(
        grid_sampler(shape, points, mode=mode, padding_mode=padding, align_corners=corners)
        for shape, points in (((2, 2, 4, 5), (3, 6)), ((1, 2, 3, 4, 3), (2, 3, 4)))
        for mode in ("bilinear", "nearest")
        for padding in ("zeros", "border", "reflection")
        for corners in (False, True)
        if (len(points), mode, padding) != (3, "nearest", "zeros")
    ),
    # In three dimensions, and only there, Paddle takes the outer half of an edge pixel to be outside.
    Case(
        "grid_sampler",
        {"X": np.float32([1, 2, 3, 4]).reshape(1, 1, 1, 1, 4), "Grid": np.float32([[[[[0.9, 0, 0], [1.2, 0, 0]]]]])},
        {"mode": "nearest", "align_corners": False},
        "Output",
        expect={"Output": np.float32([[[[[4, 0]]]]])},
    ),
    Case("affine_grid", {"Theta": floats(2, 2, 3)}, {"output_shape": [2, 1, 3, 4]}, "Output"),
    Case("affine_grid", {"Theta": floats(2, 2, 3), "OutputShape": i32(2, 1, 3, 4)}, {"align_corners": False}, "Output"),
    Case(
        "affine_grid", {"Theta": floats(1, 3, 4)}, {"output_shape": [1, 1, 2, 3, 4], "align_corners": False}, "Output"
    ),
    deformable("deformable_conv", True, (3, 5)),
    deformable("deformable_conv", True, (3, 6), strides=[2, 1], paddings=[1, 1], dilations=[1, 2], groups=2),
    deformable("deformable_conv_v1", False, (3, 5), deformable_groups=2),
]
