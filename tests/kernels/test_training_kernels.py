"""3-D convolutions and the gradients of image ops, on every instruction set and in both layouts, against NumPy."""

import itertools

import numpy as np
import pytest

from paddle_core.kernels import cpu
from tests.kernels.network import Network, assert_close
from tests.kernels.settings import running_on


def run_op(network, type, inputs, outputs, **attrs):
    """All of an op's outputs, once for each instruction set and number of threads."""
    names = [network.op(type, inputs, output, **attrs) for output in outputs]
    for isa, threads in itertools.product(cpu.available_isas(), (1, 3)):
        with running_on(isa, threads):
            yield network.run(names)


def image(network, shape, channels_last):
    """A new input's variable, in that layout if it can have it, and its values."""
    name = network.input(*shape)
    values = network.feed[name].astype("float64")
    if not channels_last or len(shape) != 4:
        return name, values
    ones = network.weight(shape[1], 1, 1, 1, low=1.0, high=1.0)
    return network.op("conv2d", {"Input": name, "Filter": ones}, "Output", groups=shape[1]), values


def passes(pixels, windows, filter, strides, paddings, dilations, groups):
    """Each of the three, as computed from the other two."""
    margins = [(0, 0), (0, 0), *((padding, padding) for padding in paddings)]
    padded = np.pad(pixels, margins)
    to_padded, to_windows, to_filter = results = [np.zeros(array.shape) for array in (padded, windows, filter)]
    padded, windows, to_padded, to_windows = (
        array.reshape(len(array), groups, -1, *array.shape[2:]) for array in (padded, windows, to_padded, to_windows)
    )
    filter, to_filter = (array.reshape(groups, -1, *array.shape[1:]) for array in (filter, to_filter))
    axes = "xyz"[: len(strides)]
    for tap in np.ndindex(filter.shape[3:]):
        spans = zip(tap, dilations, strides, windows.shape[3:], strict=True)
        under = (..., *(slice(t * d, t * d + (count - 1) * stride + 1, stride) for t, d, stride, count in spans))
        to_windows += np.einsum("ngi...,goi->ngo...", padded[under], filter[(..., *tap)])
        to_padded[under] += np.einsum("ngo...,goi->ngi...", windows, filter[(..., *tap)])
        to_filter[(..., *tap)] = np.einsum(f"ngo{axes},ngi{axes}->goi", windows, padded[under])
    inside = (..., *(slice(padding, padding + size) for padding, size in zip(paddings, pixels.shape[2:], strict=True)))
    return results[0][inside], *results[1:]


def check_convolution(network, pixel_shape, filter_shape, transposed=False, trailing=False, **attrs):
    axes = len(pixel_shape) - 2
    attrs = {"strides": [1] * axes, "paddings": [1] * axes, "dilations": [1] * axes, "groups": 1} | attrs
    spans = zip(pixel_shape[2:], filter_shape[2:], *list(attrs.values())[:3], strict=True)
    counts = [(size + 2 * padding - d * (kernel - 1) - 1) // stride + 1 for size, kernel, stride, padding, d in spans]

    def stored(shape):
        return (shape[0], *shape[2:], shape[1]) if trailing else shape

    (pixels, pixel_values), (windows, window_values) = (
        image(network, stored(shape), network.pick(False, True))
        for shape in (pixel_shape, (pixel_shape[0], filter_shape[0], *counts))
    )
    filter = network.filter(*filter_shape)
    values = [np.moveaxis(array, -1 if trailing else 1, 1) for array in (pixel_values, window_values)]
    *to_images, to_filter = passes(*values, network.weights[filter].astype("float64"), **attrs)
    to_pixels, to_windows = (np.moveaxis(array, 1, -1 if trailing else 1) for array in to_images)

    type, attrs["data_format"] = f"conv{axes}d" + "_transpose" * transposed, "NHWC" if trailing else "NCHW"
    x, y, to_x, to_y = (
        (windows, pixels, to_windows, to_pixels) if transposed else (pixels, windows, to_pixels, to_windows)
    )
    if transposed:
        attrs["output_size"] = list(pixel_shape[2:])
    inputs = {"Input": x, "Filter": filter}
    for (result,) in run_op(network, type, inputs, ["Output"], **attrs) if axes == 3 else ():
        assert_close(result, to_y)
    results = list(run_op(network, f"{type}_grad", inputs | {"Output@GRAD": y}, ["Input@GRAD", "Filter@GRAD"], **attrs))
    for x_grad, filter_grad in results:
        assert_close(x_grad, to_x)
        assert_close(filter_grad, to_filter)
    assert np.array_equal(results[0][1], results[1][1]), "the number of threads changed the filter's gradient"


@pytest.mark.parametrize("seed", range(60))
def test_random_convolutions(seed):
    network = Network(seed)
    axes, groups = network.pick(2, 2, 3), network.pick(1, 1, 2, 3, 8, 37)
    widths = (1, 1, 1, 2, 3, 4) if groups > 3 else (1, 3, 8, 17, 28)
    inputs, outputs = network.pick(*widths), network.pick(*widths)
    kernel, strides, paddings, dilations = (
        [network.pick(*options) for _ in range(axes)] for options in ((1, 2, 3, 3), (1, 1, 2, 3), (0, 1, 3), (1, 1, 2))
    )
    sizes = [d * (k - 1) + network.pick(1, 2, 5, 12 // (axes - 1)) for k, d in zip(kernel, dilations, strict=True)]
    check_convolution(
        network, (network.pick(1, 2), groups * inputs, *sizes), (groups * outputs, inputs, *kernel),
        transposed=network.pick(False, True), trailing=network.pick(False, False, True),
        strides=strides, paddings=paddings, dilations=dilations, groups=groups,
    )  # fmt: skip


@pytest.mark.parametrize(
    ("pixels", "filter", "attrs"),
    [
        ((3, 26, 21, 19), (20, 26, 3, 3), {}),  # Winograd's method; several slabs and bands
        ((3, 24, 28, 28), (24, 24, 3, 3), {"strides": [2, 2]}),
        ((3, 45, 41, 39), (45, 1, 3, 3), {"groups": 45, "strides": [2, 2]}),
        ((1, 16, 3, 14, 14), (16, 16, 3, 3, 3), {}),
        ((1, 2, 7, 130, 130), (1, 2, 3, 1, 1), {"paddings": [1, 0, 0]}),  # more slices than are staged at once
    ],
)
def test_large_convolutions(pixels, filter, attrs):
    check_convolution(Network(), pixels, filter, **attrs)


def test_a_nan_reaches_only_the_pixels_under_its_window():
    network = Network()
    grad = network.input(2, 16, 16, 16)
    network.feed[grad][1, 3, 8, 8] = np.nan
    inputs = {"Input": network.input(2, 16, 16, 16), "Filter": network.filter(16, 16, 3, 3), "Output@GRAD": grad}
    for x_grad, filter_grad in run_op(network, "conv2d_grad", inputs, ["Input@GRAD", "Filter@GRAD"], paddings=[1, 1]):
        assert np.isnan(x_grad).sum() == np.isnan(x_grad[1, :, 7:10, 7:10]).sum() == 16 * 9
        assert np.isnan(filter_grad).sum() == np.isnan(filter_grad[3]).sum() == 16 * 9


@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize("shape", [(300, 6), (3, 6, 4200), (5, 42, 13, 15)])
@pytest.mark.parametrize(("type", "groups"), [("batch_norm", 0), ("group_norm", 2)])
def test_norm_gradients_far_from_zero(type, groups, shape, channels_last):
    network = Network()
    (x, values), (grad, grads) = image(network, shape, channels_last), image(network, shape, channels_last)
    values = (network.feed["input0"] + np.float32(100)).astype("float64")
    network.feed["input0"] += 100
    scale = network.weight(shape[1])
    view = (shape[0], groups or shape[1], shape[1] // groups if groups else 1, -1)
    values, grads = values.reshape(view), grads.reshape(view)
    over = {"axis": (2, 3) if groups else (0, 2, 3), "keepdims": True}
    factor = 1 / np.sqrt(values.var(**over) + 1e-5)
    normal, scaled = (values - values.mean(**over)) * factor, grads * network.weights[scale].reshape(*view[1:3], 1)
    x_grad = (scaled - scaled.mean(**over) - normal * (scaled * normal).mean(**over)) * factor
    expected = x_grad.reshape(shape), (grads * normal).sum((0, 3)).ravel(), grads.sum((0, 3)).ravel()

    inputs, attrs = {"X": x, "Scale": scale, "Y@GRAD": grad}, {"groups": groups} if groups else {}
    first, *others = run_op(network, f"{type}_grad", inputs, ["X@GRAD", "Scale@GRAD", "Bias@GRAD"], **attrs)
    for actual, wanted in zip(first, expected, strict=True):
        assert_close(actual, wanted, 2e-4)
    assert all(np.array_equal(*pair) for other in others for pair in zip(first, other, strict=True))


@pytest.mark.parametrize("kind", ["max", "avg"])
@pytest.mark.parametrize("channels", [3, 69])
def test_pooling_gradients_agree_between_the_layouts(kind, channels):
    results = []
    for channels_last in (False, True):
        network = Network()
        names = [network.input(3, channels, size, size) for size in (21, 11)]
        network.feed[names[0]] = np.float32(np.round(network.feed[names[0]], 1))  # with ties
        network.feed[names[0]][0, :, :4, :4] = np.nan, -np.inf, np.nan, 0.5
        x = network.op("transpose2", names[0], axis=[0, 2, 3, 1]) if channels_last else names[0]
        grad = network.op("transpose2", names[1], axis=[0, 2, 3, 1]) if channels_last else names[1]
        attrs = {"pooling_type": kind, "ksize": [3, 3], "strides": [2, 2], "paddings": [1, 1]}
        attrs["data_format"] = "NHWC" if channels_last else "NCHW"
        for (result,) in run_op(network, "pool2d_grad", {"X": x, "Out@GRAD": grad}, ["X@GRAD"], **attrs):
            results.append(result.transpose(0, 3, 1, 2) if channels_last else result)
    for result in results[1:]:
        assert_close(result, results[0], 1e-6)


@pytest.mark.parametrize("kind", ["add", "sub", "mul"])
@pytest.mark.parametrize("other", [(2, 3, 4, 5), (2, 3, 1, 1), (1, 3, 4, 5), (3, 4, 5), (2, 1, 4, 5), (1, 3, 1, 5)])
def test_elementwise_gradients_agree_between_the_layouts(kind, other):
    results = []
    for layouts in itertools.product((False, True), repeat=3):
        network = Network()
        names = [network.input(*shape) for shape in ((2, 3, 4, 5), other, (2, 3, 4, 5))]
        values = [network.feed[name] for name in names]
        inputs = {}
        for slot, array, channels_last in zip(("X", "Y", "Out@GRAD"), values, layouts, strict=True):
            inputs[slot] = image(network, array.shape, channels_last)[0]
            network.feed[list(network.feed)[-1]] = array
        results.append(
            network.run([network.op(f"elementwise_{kind}_grad", inputs, out) for out in ("X@GRAD", "Y@GRAD")])
        )
    for pair in results[1:]:
        for actual, expected in zip(pair, results[0], strict=True):
            assert_close(actual, expected, 1e-6)
