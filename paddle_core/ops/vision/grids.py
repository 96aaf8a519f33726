"""Ops that read an image along a grid of positions, and one that makes such a grid."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice, ints
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.elementary import round_half_away
from paddle_core.ops.numpy_definitions import grad_of, math_op
from paddle_core.ops.shape_rules import Shape, check_list, check_shape, numel, quotient, require
from paddle_core.ops.vision.samples import Samples


def _grid_sampler_spec(x: TensorSpec, grid: TensorSpec, **_: Any) -> TensorSpec:
    require(len(x.shape) in (4, 5) and 0 not in x.shape[2:], "X must have rank 4 or 5, and pixels")
    axes = len(x.shape) - 2
    batch, *sizes, _last = check_shape("Grid", grid, (x.shape[0], *[-1] * axes, axes), like=x)
    return TensorSpec((batch, x.shape[1], *sizes), x.dtype)


def _to_pixels(coordinates: Array, size: int, align_corners: bool, padding_mode: str) -> tuple[Array, Any]:
    """Positions for coordinates from -1 to 1, and their derivatives."""
    span, start = (size - 1, 0.0) if align_corners else (size, -0.5)
    slope: Any = span / 2
    distances = (coordinates + 1) * slope
    if padding_mode == "reflection" and span:
        wrapped = np.abs(distances) % (2 * span)
        slope = np.where((distances < 0) == (wrapped > span), slope, -slope)
        distances = np.minimum(wrapped, 2 * span - wrapped)
    positions = distances + start
    if padding_mode == "zeros":
        return positions, slope
    return positions.clip(0, size - 1), slope * ((positions > 0) & (positions < size - 1))


def _grid_samples(sizes: Shape, points: Array, mode: str, ties_to_even: bool, **attrs: Any) -> tuple[Samples, Any]:
    """The last axis of `points` lists x first."""
    along_each = [_to_pixels(points[..., -1 - axis], size, **attrs) for axis, size in enumerate(sizes)]
    positions = [along for along, _ in along_each]
    if mode == "nearest":
        nearest = np.rint if ties_to_even else round_half_away
        positions = [np.fmin(np.fmax(nearest(along), -1), max(sizes)).astype(np.intp) for along in positions]
    return Samples(sizes, positions), [slope for _, slope in along_each]


@math_op(
    "grid_sampler",
    _grid_sampler_spec,
    inputs="X Grid",
    outputs="Output",
    attrs={
        "align_corners": True,
        "mode": choice("bilinear", "nearest"),
        "padding_mode": choice("zeros", "border", "reflection"),
        "ties_to_even": False,  # else the later of two pixels that are equally near
    },
)
def _grid_sampler(x: Array, grid: Array, **attrs: Any) -> Array:
    result = np.empty((*x.shape[:2], *grid.shape[1:-1]), x.dtype)
    for image, points, target in zip(x, grid, result, strict=True):
        target[...] = np.moveaxis(_grid_samples(x.shape[2:], points, **attrs)[0].read(image), -1, 0)
    return result


@grad_of("grid_sampler")
def _grid_sampler_grad(x: Array, grid: Array, grad: Array, **attrs: Any) -> tuple[Array, Array]:
    of_x, of_grid = np.empty(x.shape, x.dtype), np.zeros(grid.shape, x.dtype)
    for number, own_grad in enumerate(np.moveaxis(grad, 1, -1)):
        samples, slopes = _grid_samples(x.shape[2:], grid[number], **attrs)
        of_x[number] = samples.image_gradient(own_grad)
        for axis, of_positions in enumerate(samples.position_gradients(x[number], own_grad)):
            of_grid[number, ..., -1 - axis] = of_positions * slopes[axis]
    return of_x, of_grid


def _affine_grid_spec(theta: TensorSpec, *, output_shape: list[int | None], **_: Any) -> TensorSpec:
    axes = len(output_shape) - 2
    require(axes in (2, 3), "output_shape must have 4 or 5 elements")
    check_list("the size in output_shape", [1 if size is None else size for size in output_shape[2:]], axes)
    batch = check_shape("Theta", theta, (-1, axes, axes + 1))[0]
    return TensorSpec((batch, *(-1 if size is None else size for size in output_shape[2:]), axes), theta.dtype)


def _homogeneous_points(sizes: Shape, align_corners: bool, like: Array) -> Array:
    """A row of x, y, perhaps z, and 1 for each pixel."""
    lines = [np.linspace(-1, 1, size) * (1 if align_corners else (size - 1) / size) for size in sizes]
    points = np.stack([*np.meshgrid(*lines, indexing="ij")[::-1], np.ones(sizes)], -1)
    return points.astype(like.dtype).reshape(-1, len(sizes) + 1)


@numpy_op(
    "affine_grid",
    infer=_affine_grid_spec,
    inputs="Theta",
    outputs="Output",
    attrs={"output_shape": ints(), "align_corners": True},
    tensor_attrs={"output_shape": ["OutputShape"]},
    dtypes=FLOATS,
    gradient="affine_grid_grad",
)
def _affine_grid(theta: Array, *, output_shape: list[int], align_corners: bool) -> Array:
    sizes = tuple(output_shape[2:])
    if not len(theta):
        return np.empty((0, *sizes, len(sizes)), theta.dtype)
    grid: Array = _homogeneous_points(sizes, align_corners, theta) @ theta.swapaxes(1, 2)
    return grid.reshape(len(theta), *sizes, len(sizes))


def _affine_grid_grad_spec(grad: TensorSpec, align_corners: bool) -> TensorSpec:
    axes = len(grad.shape) - 2
    require(axes in (2, 3) and 0 not in grad.shape[1:], "Output@GRAD must be a grid of two or three axes")
    return TensorSpec((check_shape("Output@GRAD", grad, (*[-1] * (axes + 1), axes))[0], axes, axes + 1), grad.dtype)


@numpy_op(
    "affine_grid_grad",
    infer=_affine_grid_grad_spec,
    inputs="Output@GRAD",
    outputs="Theta@GRAD?",
    attrs={"align_corners": True},
    ignored_inputs="Theta OutputShape",
    harmless="output_shape",
    dtypes=FLOATS,
)
def _affine_grid_grad(grad: Array, align_corners: bool) -> Array:
    points = _homogeneous_points(grad.shape[1:-1], align_corners, grad)
    return np.asarray(grad.reshape(len(grad), len(points), grad.shape[-1]).swapaxes(1, 2) @ points)


# bilateral_slice: HDRNet's affine map of each pixel's channels, read from a grid at the depth that a guide gives.


def _bilateral_spec(x: TensorSpec, grid: TensorSpec, guide: TensorSpec, has_offset: bool) -> TensorSpec:
    batch, channels, *sizes = check_shape("X", x, (-1, -1, -1, -1))
    check_shape("Guide", guide, (batch, *sizes), like=x)
    coefficients = check_shape("Grid", grid, (batch, -1, -1, -1, -1), like=x)[1]
    require(0 not in grid.shape[1:] and 0 not in x.shape[1:], "Grid and X must have channels and pixels")
    outputs = -1 if channels < 0 else quotient("dim 1 of Grid", coefficients, channels + has_offset)
    return TensorSpec((batch, outputs, *sizes), x.dtype)


def _bilateral_samples(sizes: Shape, guide: Array) -> tuple[Samples, Array]:
    """Also the derivative of the depth by the guide."""
    down, across = ((np.arange(size, dtype=guide.dtype) + 0.5) / size for size in guide.shape)
    points = 2 * np.stack(np.broadcast_arrays(across, down[:, None], guide), -1) - 1
    samples, slopes = _grid_samples(sizes, points, "bilinear", False, align_corners=False, padding_mode="border")
    return samples, 2 * slopes[0]


def _with_ones(x: Array, has_offset: bool) -> Array:
    return np.concatenate([x, np.ones_like(x[:, :1])], 1) if has_offset else x


@math_op("bilateral_slice", _bilateral_spec, inputs="X Grid Guide", attrs={"has_offset": False})
def _bilateral_slice(x: Array, grid: Array, guide: Array, has_offset: bool) -> Array:
    x = _with_ones(x, has_offset)
    result = np.empty((len(x), grid.shape[1] // x.shape[1], *x.shape[2:]), x.dtype)
    for number, image in enumerate(x):
        maps = _bilateral_samples(grid.shape[2:], guide[number])[0].read(grid[number])
        result[number] = np.einsum("hwoi,ihw->ohw", maps.reshape(*x.shape[2:], -1, len(image)), image)
    return result


@grad_of("bilateral_slice")
def _bilateral_slice_grad(x: Array, grid: Array, guide: Array, grad: Array, has_offset: bool) -> tuple[Array, ...]:
    of_x, of_grid, of_guide = (np.empty(each.shape, x.dtype) for each in (x, grid, guide))
    for number, image in enumerate(_with_ones(x, has_offset)):
        samples, slope = _bilateral_samples(grid.shape[2:], guide[number])
        maps = samples.read(grid[number]).reshape(*x.shape[2:], -1, len(image))
        of_maps = np.einsum("ohw,ihw->hwoi", grad[number], image).reshape(*x.shape[2:], numel(maps.shape[2:]))
        of_x[number] = np.einsum("hwoi,ohw->ihw", maps, grad[number])[: x.shape[1]]
        of_grid[number] = samples.image_gradient(of_maps)
        of_guide[number] = samples.position_gradients(grid[number], of_maps)[0] * slope
    return of_x, of_grid, of_guide
