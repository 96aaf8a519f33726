"""The methods for particular kinds of convolution, on every instruction set, against float64."""

import numpy as np
import pytest

from tests.kernels.test_linear import check_conv, random_geometry


@pytest.mark.parametrize(
    ("groups", "inputs", "outputs"),
    [
        (9, 2, 2),
        (5, 4, 4),
        (3, 8, 8),
        (2, 16, 16),
        (7, 3, 3),
        (11, 1, 2),
        (3, 1, 20),
        (5, 2, 6),
        (13, 4, 1),
        (3, 16, 5),
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_small_groups(groups, inputs, outputs, seed):
    random = np.random.default_rng([groups, seed])
    kernel = random.choice([1, 3, 3, 4], 2).tolist()
    sizes, attrs = random_geometry(random, kernel)
    check_conv((1 + seed, groups * inputs, *sizes), (groups * outputs, inputs, *kernel), groups=groups, **attrs)


@pytest.mark.parametrize(("groups", "inputs", "outputs"), [(19, 1, 1), (5, 4, 4), (3, 2, 5)])
@pytest.mark.parametrize("seed", range(5))
def test_transposed_small_groups(groups, inputs, outputs, seed):
    random = np.random.default_rng([groups, seed])
    kernel = random.choice([1, 3, 4, 5], 2).tolist()
    (height, width), attrs = random_geometry(random, kernel)
    shapes = (1 + seed % 2, groups * inputs, height + 6, width + 6), (groups * inputs, outputs, *kernel)
    check_conv(*shapes, "conv2d_transpose", groups=groups, **attrs)


@pytest.mark.parametrize(
    ("sizes", "kernel", "attrs"),
    [
        ((14, 14), (31, 31), {"paddings": [15, 15, 15, 15]}),
        ((40, 29), (9, 9), {"paddings": [4, 4, 4, 4], "strides": [2, 2]}),
        ((6, 50), (1, 11), {"paddings": [0, 0, 5, 5]}),
        ((17, 17), (3, 3), {"paddings": [36, 36, 36, 36], "dilations": [36, 36]}),
        ((9, 30), (2, 4), {"paddings": [7, 0, 40, 33], "strides": [1, 7]}),
        ((5, 40), (3, 3), {"strides": [1, 9]}),
    ],
)
def test_large_and_dilated_depthwise_filters(sizes, kernel, attrs):
    check_conv((1, 19, *sizes), (19, 1, *kernel), groups=19, **attrs)


@pytest.mark.parametrize(
    ("x_shape", "filter_shape", "attrs"),
    [
        ((1, 70, 7, 8), (41, 70, 3, 3), {"paddings": [1, 1, 1, 1]}),  # the filter is transformed on the way
        ((1, 33, 47, 48), (72, 33, 3, 3), {"paddings": [1, 1, 0, 1], "strides": [2, 2]}),
        ((1, 24, 32, 33), (24, 24, 5, 4), {"paddings": [2, 2, 1, 3], "strides": [2, 1]}),
        ((1, 18, 20, 24), (30, 18, 5, 7), {"paddings": [2, 2, 3, 3]}),
        ((2, 20, 23, 24), (16, 20, 3, 3), {"paddings": [2, 2, 3, 3], "dilations": [2, 3]}),
        ((1, 60, 16, 15), (54, 20, 3, 3), {"paddings": [1, 1, 1, 1], "groups": 3}),
    ],
)
def test_winograd_in_parts(x_shape, filter_shape, attrs):
    check_conv(x_shape, filter_shape, **attrs)


@pytest.mark.parametrize(
    ("kernel", "stride", "padding", "size"), [(4, 2, 1, 8), (4, 2, 1, 24), (3, 2, 1, 16), (3, 1, 0, 14), (5, 2, 0, 10)]
)
def test_transposed_winograd(kernel, stride, padding, size):
    attrs = {"strides": [stride] * 2, "paddings": [padding] * 4}
    check_conv((1, 56, size, size), (56, 33, kernel, kernel), "conv2d_transpose", **attrs)


@pytest.mark.parametrize("seed", range(12))
def test_planar_input(seed):
    random = np.random.default_rng(seed)
    kernel = random.choice([1, 2, 3, 7], 2).tolist()
    (height, width), attrs = random_geometry(random, kernel)
    check_conv((1 + seed % 2, 1 + seed % 4, height, width + 24), (1 + 6 * seed, 1 + seed % 4, *kernel), **attrs)
