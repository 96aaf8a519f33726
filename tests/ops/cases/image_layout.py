import numpy as np

from tests.ops.case import Case, distinct, f32, floats, i32

WINDOWS = [
    {"kernel_sizes": [2, 3], "strides": [1, 1], "paddings": [0, 0, 0, 0], "dilations": [1, 1]},
    {"kernel_sizes": [3, 2], "strides": [2, 3], "paddings": [1, 2, 1, 2], "dilations": [1, 2]},
]


def grid_sampler(shape, points, **attrs):
    inputs = {"X": floats(*shape), "Grid": floats(shape[0], *points, len(points), low=-2.5, high=2.5)}
    return Case("grid_sampler", inputs, attrs, "Output", grad="X Grid", paddle_grad=len(points) == 2)


def affine_grid(theta, given=None, **attrs):
    return Case("affine_grid", {"Theta": theta, "OutputShape": given}, attrs, "Output", grad="Theta")


def correlation(pad, kernel, reach, stride1, stride2):
    first, second = floats(2, 3, 6, 7), floats(2, 3, 6, 7)
    margin = pad + kernel // 2
    one, other = (np.pad(x, [(0, 0), (0, 0), (margin, margin), (margin, margin)]) for x in (first, second))
    shifts = [step * stride2 for step in range(-(reach // stride2), reach // stride2 + 1)]
    rows, columns = (range(reach, size + 2 * pad - reach - kernel + 1, stride1) for size in (6, 7))

    def patch(x, row, column):
        return x[..., row : row + kernel, column : column + kernel]

    means = [
        [[(patch(one, y, x) * patch(other, y + down, x + across)).mean((1, 2, 3)) for x in columns] for y in rows]
        for down in shifts
        for across in shifts
    ]
    names = "pad_size", "kernel_size", "max_displacement", "stride1", "stride2"
    attrs = dict(zip(names, (pad, kernel, reach, stride1, stride2), strict=True))
    inputs, expect = {"Input1": first, "Input2": second}, {"Output": np.moveaxis(means, -1, 0)}
    return Case("correlation", inputs, attrs, "Output", expect=expect, grad="Input1 Input2")


def bilateral_slice(has_offset):
    x, grid, guide = floats(2, 2, 4, 5), floats(2, 3 * (2 + has_offset), 4, 3, 2), floats(2, 4, 5, low=0)

    def tent(shares, size):
        return np.maximum(1 - abs(np.clip(shares * size - 0.5, 0, size - 1)[..., None] - np.arange(size)), 0)

    tents = tent(guide, 4), tent((np.arange(4) + 0.5) / 4, 3), tent((np.arange(5) + 0.5) / 5, 2)
    maps = np.einsum("nczyx,nhwz,hy,wx->nchw", grid, *tents).reshape(2, 3, -1, 4, 5)
    expected = (maps[:, :, :2] * x[:, None]).sum(2) + maps[:, :, 2:].sum(2)
    inputs, expect = {"X": x, "Grid": grid, "Guide": guide}, {"Out": expected.astype("float32")}
    return Case("bilateral_slice", inputs, {"has_offset": has_offset}, expect=expect, grad="X Grid Guide")


def deformable(op, masked, counts, **attrs):
    taps = 6 * attrs.get("deformable_groups", 1)
    inputs = {
        "Input": floats(2, 4, 5, 6),
        "Offset": floats(2, 2 * taps, *counts, low=-2, high=2),
        "Mask": floats(2, taps, *counts) if masked else None,
        "Filter": floats(6, 4 // attrs.get("groups", 1), 3, 2),
    }
    return Case(op, inputs, {"im2col_step": 1, **attrs}, "Output", grad="Input Offset Filter" + " Mask" * masked)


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
        grad="X",
    ),
    *(Case("unfold", {"X": floats(2, 2, 5, 6)}, attrs, "Y", grad="X") for attrs in WINDOWS),
    Case("unfold", {"X": floats(1, 2, 5, 6)}, WINDOWS[0] | {"paddings": [0, 1, 2, 0]}, "Y"),
    Case("unfold", {"X": floats(1, 2, 1, 6)}, WINDOWS[0], "Y", refused="does not fit"),
    Case("fold", {"X": floats(2, 12, 16)}, WINDOWS[0] | {"output_sizes": [5, 6]}, "Y", grad="X"),
    Case("fold", {"X": floats(2, 12, 9)}, WINDOWS[1] | {"output_sizes": [5, 6]}, "Y", grad="X"),
    Case("im2sequence", {"X": floats(2, 3, 4, 5)}, {"kernels": [4, 1]}),
    Case("im2sequence", {"X": floats(2, 2, 4, 5)}, {"kernels": [2, 3], "strides": [2, 2], "paddings": [1, 0, 0, 2]}),
    Case("im2sequence", {"X": floats(2, 2, 4, 5)}, {"kernels": [2, 3], "paddings": [1, 0, 0, 1]}, grad="X"),
    *(
        Case("im2sequence", {"X": floats(2, 2, 4, 5), "Y": f32([8, 10], [5, 7])}, attrs, grad="X", paddle_grad=False)
        for attrs in ({"kernels": [2, 2], "out_stride": [2, 2], "paddings": [1, 0, 1, 1]}, {"kernels": [2, 1]})
    ),
    Case("fold", {"X": floats(1, 6, 16) + 1j * floats(1, 6, 16)}, WINDOWS[0] | {"output_sizes": [5, 6]}, "Y"),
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
    *(
        Case(
            "grid_sampler",
            {"X": f32([[[10, 11, 12, 13, 14]]]), "Grid": f32([[[-0.75, 0], [-0.25, 0], [0.25, 0], [0.75, 0]]])},
            {"mode": "nearest", "ties_to_even": to_even},
            "Output",
            expect={"Output": f32([[[10, 12, 12, 14]]])} if to_even else None,
        )
        for to_even in (False, True)
    ),
    Case("grid_sampler", {"X": f32([[[np.inf, 1], [3, 4]]]), "Grid": f32([[[1, 1], [-7, -7]]])}, outputs="Output"),
    affine_grid(floats(2, 2, 3), output_shape=[2, 1, 3, 4]),
    affine_grid(floats(2, 2, 3), i32(2, 1, 3, 4), align_corners=False),
    affine_grid(floats(1, 3, 4), output_shape=[1, 1, 2, 3, 4], align_corners=False),
    correlation(2, 1, 2, 1, 1),
    correlation(3, 3, 3, 2, 2),
    bilateral_slice(False),
    bilateral_slice(True),
    Case("fsp", {"X": floats(2, 3, 4, 2), "Y": floats(2, 5, 4, 2)}, grad="X Y"),
    *(Case("similarity_focus", {"X": distinct(2, 3, 4, 5)}, {"axis": axis, "indexes": [0, 2]}) for axis in (1, 2, 3)),
    Case("similarity_focus", {"X": floats(1, 2, 2, 2)}, {"axis": 1, "indexes": [2]}, refused="indexes"),
    deformable("deformable_conv", True, (3, 5)),
    deformable("deformable_conv", True, (3, 6), strides=[2, 1], paddings=[1, 1], dilations=[1, 2], groups=2),
    deformable("deformable_conv_v1", False, (3, 5), deformable_groups=2),
]
