"""Grids of scores for pairs of texts, and convolutions over them."""

import numpy as np

from tests.ops.case import Case, Lod, floats


def convolve(heights, widths, kernel, strides, size=None, **options):
    sizes = [2 * height * width for height, width in zip(heights, widths, strict=True)]
    inputs = {
        slot: Lod(floats(sum(lengths), 1), [np.cumsum([0, *lengths]).tolist()])
        for slot, lengths in [("X", size or sizes), ("ROW", heights), ("COLUMN", widths)]
    }
    attrs = dict(zip(("KernelH", "KernelW", "StrideH", "StrideW"), (*kernel, *strides), strict=True))
    inputs["W"] = floats(3, 2 * kernel[0] * kernel[1])
    return Case("var_conv_2d", inputs, attrs | {"InputChannel": 2, "OutputChannel": 3}, "Out Col", **options)


def match(y_offsets, **options):
    inputs = {"X": Lod(floats(5, 4), [[0, 1, 3, 5]]), "Y": Lod(floats(6, 4), [y_offsets]), "W": floats(4, 2, 4)}
    return Case("match_matrix_tensor", inputs, {"dim_t": 2}, "Out Tmp", **options)


CASES = [
    match([0, 3, 4, 6], grad="X Y W"),
    match([0, 3, 6], refused="same number of sequences"),
    convolve([2, 4], [3, 2], (2, 3), (1, 1), grad="X W"),
    convolve([5, 0, 1], [4, 3, 6], (3, 4), (2, 3), grad="X W"),
    convolve([2], [3], (1, 1), (1, 1), size=[5], refused="X must have 12 elements"),
]
