"""Matching two texts: a grid of scores for each pair of sequences, and convolutions over such grids."""

from itertools import pairwise
from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.offsets import offsets_of
from paddle_core.ops.sequence.spans import lod_spans
from paddle_core.ops.shape_rules import (
    Shape,
    Specs,
    check_list,
    check_shape,
    common_dtype,
    like_first,
    make_spec,
    numel,
    require,
)


def _pairs(first_name: str, first: Ragged, second_name: str, second: Ragged) -> list[tuple[slice, slice]]:
    firsts, seconds = lod_spans(first_name, first).slices(), lod_spans(second_name, second).slices()
    require(len(firsts) == len(seconds), f"{first_name} and {second_name} must have the same number of sequences")
    return list(zip(firsts, seconds, strict=True))


def _packed(grids: list[Array], dtype: np.dtype[Any]) -> Ragged:
    """One column, with a sequence for the elements of each grid."""
    column = np.concatenate([np.zeros(0, dtype), *(grid.ravel() for grid in grids)])[:, None]
    return Ragged(column, [offsets_of([grid.size for grid in grids])])


def _unpacked(name: str, column: Array, shapes: list[Shape]) -> list[Array]:
    offsets = offsets_of([numel(shape) for shape in shapes])
    require(column.size == offsets[-1], f"{name} must have {offsets[-1]} elements, not {column.size}")
    return [
        column.ravel()[start:end].reshape(shape) for (start, end), shape in zip(pairwise(offsets), shapes, strict=True)
    ]


def _match_specs(x: TensorSpec, y: TensorSpec, weights: TensorSpec, dim_t: int) -> Specs:
    require(dim_t > 0, "dim_t must be positive")
    widths = check_shape("X", x, (-1, -1))[1], check_shape("Y", y, (-1, -1), like=x)[1]
    check_shape("W", weights, (widths[0], dim_t, widths[1]), like=x)
    return (make_spec([-1, 1], x.dtype),) * 2


_MATCH: dict[str, Any] = {"attrs": {"dim_t": 1}, "dtypes": FLOATS, "lod": True}


@numpy_op(
    "match_matrix_tensor",
    inputs="X Y W",
    outputs="Out Tmp?",
    infer=_match_specs,
    gradient="match_matrix_tensor_grad",
    **_MATCH,
)
def _match(x: Ragged, y: Ragged, weights: Ragged, dim_t: int) -> tuple[Ragged, Array]:
    """For each pair and channel t, X W[:, t] Y'."""
    projected = np.tensordot(x.data, weights.data, 1)
    grids = [projected[left].swapaxes(0, 1) @ y.data[right].T for left, right in _pairs("X", x, "Y", y)]
    return _packed(grids, x.data.dtype), projected.reshape(projected.size, 1)


def _match_grad_specs(x: TensorSpec, y: TensorSpec, weights: TensorSpec, grad: TensorSpec, dim_t: int) -> Specs:
    _match_specs(x, y, weights, dim_t)
    common_dtype(x, grad)
    return like_first(x), like_first(y), like_first(weights)


@numpy_op(
    "match_matrix_tensor_grad",
    inputs="X Y W Out@GRAD",
    outputs="X@GRAD? Y@GRAD? W@GRAD?",
    ignored_inputs="Tmp",
    infer=_match_grad_specs,
    **_MATCH,
)
def _match_grad(x: Ragged, y: Ragged, weights: Ragged, grad: Ragged, dim_t: int) -> tuple[Ragged, Ragged, Array]:
    projected, pairs = np.tensordot(x.data, weights.data, 1), _pairs("X", x, "Y", y)
    grids = _unpacked("Out@GRAD", grad.data, [(dim_t, len(x.data[left]), len(y.data[right])) for left, right in pairs])
    of_projected, of_y = np.zeros_like(projected), np.zeros_like(y.data)
    for (left, right), grid in zip(pairs, grids, strict=True):
        of_projected[left] = grid.swapaxes(0, 1) @ y.data[right]
        of_y[right] = np.einsum("tlr,ltw->rw", grid, projected[left])
    of_x = np.einsum("ltw,vtw->lv", of_projected, weights.data)
    return Ragged(of_x, x.lod), Ragged(of_y, y.lod), np.tensordot(x.data.T, of_projected, 1)


_CONV: dict[str, Any] = {
    "attrs": dict.fromkeys(("InputChannel", "OutputChannel", "StrideH", "StrideW", "KernelH", "KernelW"), 1),
    "no_need_buffer": "ROW COLUMN",
    "dtypes": FLOATS,
    "lod": True,
}


def _conv_specs(x: TensorSpec, rows: TensorSpec, columns: TensorSpec, weights: TensorSpec, **attrs: int) -> Specs:
    check_list("the channels, strides and kernel sizes", list(attrs.values()), len(attrs))
    check_shape(
        "W", weights, (attrs["OutputChannel"], attrs["InputChannel"] * attrs["KernelH"] * attrs["KernelW"]), like=x
    )
    return (make_spec([-1, 1], x.dtype),) * 2


def _patches(x: Ragged, rows: Ragged, columns: Ragged, **attrs: int) -> list[Array]:
    """For each grid, [taps, places]: the element of X that each tap meets at each place; X's size if it meets none."""
    shapes = [
        (attrs["InputChannel"], len(rows.data[down]), len(columns.data[across]))
        for down, across in _pairs("ROW", rows, "COLUMN", columns)
    ]
    kernel = attrs["KernelH"], attrs["KernelW"]
    patches = []
    for grid in _unpacked("X", np.arange(x.data.size), list(shapes)):
        padded = np.pad(grid, [(0, 0), *((size // 2, size) for size in kernel)], constant_values=x.data.size)
        windows = np.lib.stride_tricks.sliding_window_view(padded, kernel, (1, 2))
        used = windows[:, : grid.shape[1] : attrs["StrideH"], : grid.shape[2] : attrs["StrideW"]]
        patches.append(used.transpose(0, 3, 4, 1, 2).reshape(len(grid) * numel(kernel), numel(used.shape[1:3])))
    return patches


@numpy_op(
    "var_conv_2d", inputs="X ROW COLUMN W", outputs="Out Col?", infer=_conv_specs, gradient="var_conv_2d_grad", **_CONV
)
def _var_conv_2d(x: Ragged, rows: Ragged, columns: Ragged, weights: Ragged, **attrs: int) -> tuple[Ragged, Ragged]:
    """Each sequence of X is a grid, as high as a sequence of ROW and as wide as one of COLUMN."""
    elements = np.pad(x.data.ravel(), (0, 1))
    patches = [elements[where] for where in _patches(x, rows, columns, **attrs)]
    return _packed([weights.data @ each for each in patches], elements.dtype), _packed(patches, elements.dtype)


def _conv_grad_specs(
    x: TensorSpec, rows: TensorSpec, columns: TensorSpec, weights: TensorSpec, grad: TensorSpec, **attrs: int
) -> Specs:
    _conv_specs(x, rows, columns, weights, **attrs)
    common_dtype(x, grad)
    return like_first(x), like_first(weights)


@numpy_op(
    "var_conv_2d_grad",
    inputs="X ROW COLUMN W Out@GRAD",
    outputs="X@GRAD? W@GRAD?",
    ignored_inputs="Out Col",
    infer=_conv_grad_specs,
    **_CONV,
)
def _var_conv_2d_grad(
    x: Ragged, rows: Ragged, columns: Ragged, weights: Ragged, grad: Ragged, **attrs: int
) -> tuple[Array, Array]:
    elements, patches = np.pad(x.data.ravel(), (0, 1)), _patches(x, rows, columns, **attrs)
    grids = _unpacked("Out@GRAD", grad.data, [(len(weights.data), where.shape[1]) for where in patches])
    of_elements, of_weights = np.zeros_like(elements), np.zeros_like(weights.data)
    for where, grid in zip(patches, grids, strict=True):
        np.add.at(of_elements, where, weights.data.T @ grid)
        of_weights += grid @ elements[where].T
    return of_elements[:-1].reshape(x.data.shape), of_weights
