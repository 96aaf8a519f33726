"""Ops that lay a set of reference boxes on every cell of a feature map."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from paddle_core.core.op_attrs import floats, ints
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, no_gradient, numpy_op
from paddle_core.ops.elementary import round_half_away
from paddle_core.ops.shape_rules import Specs, check_list, check_shape, numel, require

_PRIOR_ATTRS = {"variances": [0.1, 0.1, 0.2, 0.2], "clip": True, "step_w": 0.0, "step_h": 0.0, "offset": 0.5}
_PRIOR_OP: dict[str, Any] = {
    "inputs": "Input Image",
    "outputs": "Boxes Variances",
    "dtypes": FLOATS,
    "no_need_buffer": "Input Image",
}


_Layout = Callable[..., tuple[Array, Array]]
_MAX_REMEMBERED_CELLS = 64 * 64


def _remembered(lay_out: _Layout) -> _Layout:
    """These ops read only shapes, and on a small map their NumPy calls cost more than the layers around them."""

    @lru_cache(maxsize=16)
    def by_shapes(inputs: tuple[Any, ...], attrs: tuple[Any, ...]) -> tuple[Array, Array]:
        return lay_out(*(np.broadcast_to(np.zeros((), dtype), shape) for shape, dtype in inputs), **dict(attrs))

    def run(*inputs: Array, **attrs: Any) -> tuple[Array, Array]:
        if math.prod(inputs[0].shape[2:]) > _MAX_REMEMBERED_CELLS:
            return lay_out(*inputs, **attrs)
        frozen = tuple((name, tuple(value) if isinstance(value, list) else value) for name, value in attrs.items())
        return by_shapes(tuple((x.shape, x.dtype) for x in inputs), frozen)

    return run


def _grid_specs(features: TensorSpec, per_cell: int, variances: list[float]) -> Specs:
    _, _, height, width = check_shape("Input", features, (-1, -1, -1, -1))
    require(len(variances) == 4, "variances must have 4 elements")
    return (TensorSpec((height, width, per_cell, 4), features.dtype),) * 2


def _require_positive(**lists: list[float]) -> None:
    for name, values in lists.items():
        require(all(0 < value < math.inf for value in values), f"{name} must be positive")


def _tile(
    features: Array, steps: Array, shifts: Array, corners: Array, variances: list[float], extent: Any = (1, 1)
) -> tuple[Array, Array]:
    """`corners`, [boxes, 4], around the point shifts + steps * (column, row) of each cell, over `extent`."""
    height, width = features.shape[2:]
    extent = np.tile(extent, 2)
    across = (np.arange(width)[:, None, None] * steps[0] + shifts[0]) * [1, 0, 1, 0] + corners
    down = (np.arange(height)[:, None, None] * steps[1] + shifts[1]) * [0, 1, 0, 1] + np.zeros_like(corners)
    across, down = ((part / extent).astype(features.dtype).reshape(len(part), corners.size) for part in (across, down))
    boxes = (down[:, None] + across).reshape(height, width, len(corners), 4)
    return boxes, np.tile(np.array(variances, features.dtype), (boxes.size // 4, 1)).reshape(boxes.shape)


def _centred(sizes: Any) -> Array:
    """The corners of boxes around the origin, from their widths and heights."""
    halves = np.reshape(sizes, (-1, 2)) / 2
    return np.hstack([-halves, halves])


def _cell_steps(features: Array, image: Array, step_w: float, step_h: float) -> Array:
    if step_w and step_h:
        return np.array([step_w, step_h])
    return np.array(image.shape[:1:-1], np.float32) / np.array(features.shape[:1:-1], np.float32)


def _distinct_ratios(aspect_ratios: list[float], flip: bool) -> list[float]:
    ratios = [1.0]
    for ratio in aspect_ratios:
        if all(abs(ratio - known) >= 1e-6 for known in ratios):
            ratios += [ratio, 1 / ratio] if flip else [ratio]
    return ratios


def _prior_box_specs(features: TensorSpec, image: TensorSpec, **attrs: Any) -> Specs:
    check_shape("Image", image, (-1, -1, -1, -1))
    min_sizes, max_sizes = attrs["min_sizes"], attrs["max_sizes"]
    _require_positive(min_sizes=min_sizes, max_sizes=max_sizes, aspect_ratios=attrs["aspect_ratios"])
    require(min_sizes and len(max_sizes) in (0, len(min_sizes)), "min_sizes must be given, and max_sizes match it")
    per_cell = len(min_sizes) * len(_distinct_ratios(attrs["aspect_ratios"], attrs["flip"])) + len(max_sizes)
    return _grid_specs(features, per_cell, attrs["variances"])


@numpy_op(
    "prior_box",
    attrs=_PRIOR_ATTRS
    | {"min_sizes": floats(), "max_sizes": floats(), "aspect_ratios": floats()}
    | {"flip": True, "min_max_aspect_ratios_order": False},
    infer=_prior_box_specs,
    gradient=no_gradient,
    **_PRIOR_OP,
)
@_remembered
def _prior_box(features: Array, image: Array, **attrs: Any) -> tuple[Array, Array]:
    roots = [math.sqrt(ratio) for ratio in _distinct_ratios(attrs["aspect_ratios"], attrs["flip"])]
    sizes = []
    for number, size in enumerate(attrs["min_sizes"]):
        group = [(size * root, size / root) for root in roots]
        if attrs["max_sizes"]:
            side = math.sqrt(size * attrs["max_sizes"][number])
            group.insert(1 if attrs["min_max_aspect_ratios_order"] else len(group), (side, side))
        sizes += group
    steps = _cell_steps(features, image, attrs["step_w"], attrs["step_h"])
    extent = image.shape[:1:-1]
    boxes, variances = _tile(features, steps, steps * attrs["offset"], _centred(sizes), attrs["variances"], extent)
    return boxes.clip(0, 1) if attrs["clip"] else boxes, variances


def _density_prior_box_specs(features: TensorSpec, image: TensorSpec, **attrs: Any) -> Specs:
    check_shape("Image", image, (-1, -1, -1, -1))
    _require_positive(fixed_sizes=attrs["fixed_sizes"], fixed_ratios=attrs["fixed_ratios"])
    check_list("densities", attrs["densities"], len(attrs["fixed_sizes"]))
    per_cell = len(attrs["fixed_ratios"]) * sum(density**2 for density in attrs["densities"])
    require(0 < per_cell < 2**20, f"a cell cannot have {per_cell} boxes")
    specs = _grid_specs(features, per_cell, attrs["variances"])
    if attrs["flatten_to_2d"]:
        return (TensorSpec((numel((*features.shape[2:], per_cell)), 4), features.dtype),) * 2
    return specs


@numpy_op(
    "density_prior_box",
    attrs=_PRIOR_ATTRS
    | {"fixed_sizes": floats(), "fixed_ratios": floats(), "densities": ints(), "flatten_to_2d": False},
    infer=_density_prior_box_specs,
    gradient=no_gradient,
    **_PRIOR_OP,
)
@_remembered
def _density_prior_box(features: Array, image: Array, **attrs: Any) -> tuple[Array, Array]:
    steps = _cell_steps(features, image, attrs["step_w"], attrs["step_h"])
    cell = np.trunc(steps.mean())
    groups = []
    for size, density in zip(attrs["fixed_sizes"], attrs["densities"], strict=True):
        positions = (np.arange(density) + 0.5) * (cell // density) - cell / 2
        centres = np.tile(np.stack(np.meshgrid(positions, positions), -1).reshape(-1, 2), 2)
        groups += [centres + _centred([size * root, size / root]) for root in np.sqrt(attrs["fixed_ratios"])]
    extent = image.shape[:1:-1]
    boxes, variances = _tile(features, steps, steps * attrs["offset"], np.vstack(groups), attrs["variances"], extent)
    low, high = (0, 1) if attrs["clip"] else ([0, 0, -np.inf, -np.inf], [np.inf, np.inf, 1, 1])
    boxes = boxes.clip(np.array(low, boxes.dtype), np.array(high, boxes.dtype))
    return (boxes.reshape(-1, 4), variances.reshape(-1, 4)) if attrs["flatten_to_2d"] else (boxes, variances)


def _anchor_specs(features: TensorSpec, *, variances: list[float], offset: float, **sizes: list[float]) -> Specs:
    _require_positive(**sizes)
    require(len(sizes["stride"]) == 2, "stride must have 2 elements")
    return _grid_specs(features, len(sizes["anchor_sizes"]) * len(sizes["aspect_ratios"]), variances)


@numpy_op(
    "anchor_generator",
    inputs="Input",
    no_need_buffer="Input",
    outputs="Anchors Variances",
    attrs={"anchor_sizes": floats(), "aspect_ratios": floats(), "variances": floats()}
    | {"stride": [16.0, 16.0], "offset": 0.5},
    dtypes=FLOATS,
    infer=_anchor_specs,
    gradient=no_gradient,
)
@_remembered
def _anchor_generator(features: Array, **attrs: Any) -> tuple[Array, Array]:
    steps, ratios = np.array(attrs["stride"]), np.array(attrs["aspect_ratios"], features.dtype)
    widths = round_half_away(np.sqrt(features.dtype.type(steps.prod()) / ratios))
    bases = np.stack([widths, round_half_away(widths * ratios)], -1)
    sizes = bases[:, None] * (np.array(attrs["anchor_sizes"])[:, None] / steps)
    return _tile(features, steps, (steps - 1) * attrs["offset"], _centred(sizes - 1), attrs["variances"])
