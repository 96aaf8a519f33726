"""Diagonals and triangles."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import GradientBuilder, no_gradient, numpy_op
from paddle_core.core.vartype import VarType, spec_dtype, working_dtype
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.shape_rules import Specs, axis_of, common_dtype, index_dtype, like_first, make_spec, require


def _infer_triangle(x: TensorSpec, diagonal: int, lower: bool) -> TensorSpec:
    require(len(x.shape) >= 2, "the input must have at least two axes")
    return like_first(x)


def _triangle(x: Array, diagonal: int, lower: bool) -> Array:
    diagonal = max(-x.shape[-2], min(diagonal, x.shape[-1]))
    return x if x.size == 0 else np.tril(x, diagonal) if lower else np.triu(x, diagonal)


_TRIANGLE: dict[str, Any] = {"attrs": {"diagonal": 0, "lower": False}, "infer": _infer_triangle}
numpy_op("tril_triu", gradient="tril_triu_grad", **_TRIANGLE)(_triangle)
numpy_op("tril_triu_grad", inputs="Out@GRAD", outputs="X@GRAD?", **_TRIANGLE)(_triangle)


def _diagonal_length(rows: int, columns: int, offset: int) -> int:
    return -1 if -1 in (rows, columns) else max(0, min(rows + min(offset, 0), columns - max(offset, 0)))


def _infer_diagonal(x: TensorSpec, offset: int, axis1: int, axis2: int) -> TensorSpec:
    first, second = axis_of(axis1, len(x.shape)), axis_of(axis2, len(x.shape))
    require(first != second, "a diagonal needs two different axes")
    others = [dim for axis, dim in enumerate(x.shape) if axis not in (first, second)]
    return make_spec([*others, _diagonal_length(x.shape[first], x.shape[second], offset)], x.dtype)


def _put_diagonal(target: Array, values: Array, offset: int, axis1: int, axis2: int) -> Array:
    matrices = np.moveaxis(target, (axis1, axis2), (-2, -1))
    steps = np.arange(_diagonal_length(matrices.shape[-2], matrices.shape[-1], offset))
    if steps.size:
        matrices[..., steps - min(offset, 0), steps + max(offset, 0)] = values
    return target


_PLANE = {"offset": 0, "axis1": 0, "axis2": 1}


@numpy_op("diagonal", inputs="Input", attrs=_PLANE, infer=_infer_diagonal, gradient="diagonal_grad")
def _diagonal(x: Array, offset: int, axis1: int, axis2: int) -> Array:
    return np.diagonal(x, offset, axis1, axis2)


@numpy_op(
    "diagonal_grad",
    inputs="Input Out@GRAD",
    outputs="Input@GRAD?",
    attrs=_PLANE,
    no_need_buffer="Input",
    infer=like_first,
)
def _diagonal_grad(x: Array, grad: Array, **plane: int) -> Array:
    return _put_diagonal(np.zeros(x.shape, grad.dtype), grad, **plane)


def _embedded_shape(shape: tuple[int, ...], offset: int, dim1: int, dim2: int) -> list[int]:
    require(shape, "the input must have at least one axis")
    axes = sorted({axis_of(dim1, len(shape) + 1), axis_of(dim2, len(shape) + 1)})
    require(len(axes) == 2, "a diagonal needs two different axes")
    dims = list(shape[:-1])
    for axis in axes:
        dims.insert(axis, -1 if shape[-1] < 0 else shape[-1] + abs(offset))
    return dims


def _embed_gradient(builder: GradientBuilder) -> None:
    given = builder.attrs
    plane = {"offset": given.get("offset", 0), "axis1": given.get("dim1", -2), "axis2": given.get("dim2", -1)}
    builder.emit("diagonal", {"Input": builder.output_grad("Out")}, {"Out": builder.input_grad("Input")}, plane)


@numpy_op(
    "diag_embed",
    gradient=_embed_gradient,
    inputs="Input",
    attrs={"offset": 0, "dim1": -2, "dim2": -1},
    infer=lambda x, **plane: make_spec(_embedded_shape(x.shape, **plane), x.dtype),
)
def _diag_embed(x: Array, offset: int, dim1: int, dim2: int) -> Array:
    return _put_diagonal(np.zeros(_embedded_shape(x.shape, offset, dim1, dim2), x.dtype), x, offset, dim1, dim2)


def _infer_diag(x: TensorSpec, offset: int = 0, padding_value: float = 0.0) -> TensorSpec:
    require(len(x.shape) <= 2, "the input must have at most two axes")
    if len(x.shape) == 2:
        return _infer_diagonal(x, offset, 0, 1)
    return make_spec(_embedded_shape(x.shape or (1,), offset, 0, 1), x.dtype)


@numpy_op("diag", inputs="Diagonal", infer=_infer_diag)
@numpy_op("diag_v2", attrs={"offset": 0, "padding_value": 0.0}, infer=_infer_diag, gradient="diag_v2_grad")
def _diag(x: Array, offset: int = 0, padding_value: float = 0.0) -> Array:
    if x.ndim == 2:
        return _diagonal(x, offset, 0, 1)
    return _put_diagonal(np.full([x.size + abs(offset)] * 2, padding_value, x.dtype), x, offset, 0, 1)


@numpy_op(
    "diag_v2_grad", inputs="X Out@GRAD", outputs="X@GRAD?", attrs={"offset": 0}, no_need_buffer="X", infer=like_first
)
def _diag_grad(x: Array, grad: Array, offset: int) -> Array:
    if x.ndim == 2:
        return _diagonal_grad(x, grad, offset=offset, axis1=0, axis2=1)
    return _diagonal(grad, offset, 0, 1).reshape(x.shape)


_FILL: dict[str, Any] = {"attrs": {"value": 0.0, "offset": 0, "wrap": False}, "infer": like_first}


@numpy_op("fill_diagonal", gradient="fill_diagonal_grad", **_FILL)
def _fill_diagonal(x: Array, value: float, offset: int, wrap: bool) -> Array:
    require(x.ndim == 2 or (x.ndim > 2 and len(set(x.shape)) == 1), "the input must be a matrix, or have equal dims")
    out, width = x.copy(), x.shape[1]
    if x.size and abs(offset) < width:
        end = x.size if wrap or x.ndim > 2 else min(x.size, width * width)
        positions = np.arange(0, end, sum(width**power for power in range(x.ndim)))
        columns = positions % width + offset
        out.reshape(-1)[positions[(columns >= 0) & (columns < width)] + offset] = value
    return out


@numpy_op("fill_diagonal_grad", inputs="Out@GRAD", outputs="X@GRAD?", **_FILL)
def _fill_diagonal_grad(grad: Array, value: float, offset: int, wrap: bool) -> Array:
    return _fill_diagonal(grad, 0, offset, wrap)


_FILLED_PLANE = {"offset": 0, "dim1": 0, "dim2": 1}


def _infer_filled_diagonal(x: TensorSpec, y: TensorSpec, offset: int, dim1: int, dim2: int) -> TensorSpec:
    common_dtype(x, y)
    _infer_diagonal(x, offset, dim1, dim2)
    return like_first(x)


@numpy_op(
    "fill_diagonal_tensor",
    inputs="X Y",
    attrs=_FILLED_PLANE,
    infer=_infer_filled_diagonal,
    gradient="fill_diagonal_tensor_grad",
)
def _fill_diagonal_tensor(x: Array, y: Array, offset: int, dim1: int, dim2: int) -> Array:
    return _put_diagonal(x.copy(), y, offset, dim1, dim2)


def _infer_filled_grads(grad: TensorSpec, y: TensorSpec | None, offset: int, dim1: int, dim2: int) -> Specs:
    _infer_diagonal(grad, offset, dim1, dim2)
    return like_first(grad), y and like_first(y)


@numpy_op(
    "fill_diagonal_tensor_grad",
    inputs="Out@GRAD Y?",
    outputs="X@GRAD? Y@GRAD?",
    attrs=_FILLED_PLANE,
    no_need_buffer="Y",
    infer=_infer_filled_grads,
)
def _fill_diagonal_tensor_grad(
    grad: Array, y: Array | None, offset: int, dim1: int, dim2: int
) -> tuple[Array, Array | None]:
    y_grad = None if y is None else sum_to(_diagonal(grad, offset, dim1, dim2), y.shape)
    return _put_diagonal(grad.copy(), np.zeros((), grad.dtype), offset, dim1, dim2), y_grad


def _infer_eye(num_rows: int | None, num_columns: int | None, dtype: int) -> TensorSpec:
    require((num_rows or 0) >= 0 and (num_columns or 0) >= -1, "num_rows and num_columns must not be negative")
    return make_spec([num_rows, num_rows if num_columns == -1 else num_columns], spec_dtype(dtype))


@numpy_op(
    "eye",
    inputs="",
    attrs={"num_rows": 0, "num_columns": -1, "dtype": int(VarType.FP32)},
    infer=_infer_eye,
    gradient=no_gradient,
)
def _eye(num_rows: int, num_columns: int, dtype: int) -> Array:
    return np.eye(num_rows, num_rows if num_columns == -1 else num_columns, dtype=working_dtype(dtype))


def _define_triangle_indices(type: str, rows: str, columns: str, lower: bool) -> None:
    def count_lower(height: int, width: int, offset: int) -> int:
        """Row r of the lower triangle holds r + offset + 1 elements, clipped to between 0 and the width."""

        def up_to(length: int) -> int:
            sloped = max(0, min(length, width))
            return sloped * (sloped + 1) // 2 + max(0, length - width) * width

        return up_to(height + offset) - up_to(offset)

    def infer(offset: int, dtype: int, **sides: int) -> TensorSpec:
        height, width = sides[rows], sides[columns]
        require(min(height, width) >= 0, f"{rows} and {columns} must not be negative")
        count = count_lower(height, width, offset) if lower else count_lower(width, height, -offset)
        return make_spec([2, count], index_dtype(dtype))

    attrs = {rows: 0, columns: 0, "offset": 0, "dtype": int(VarType.INT64)}

    @numpy_op(type, inputs="", outputs="out", attrs=attrs, infer=infer, gradient=no_gradient)
    def indices(offset: int, dtype: int, **sides: int) -> Array:
        # Only the rows that reach into the triangle are listed, so that the work is bounded by the result.
        height, width = sides[rows], sides[columns]
        first, end = (max(0, -offset), height) if lower else (0, min(height, width - offset))
        lines = np.arange(first, end if width and end > first else first)
        edges = lines + offset
        starts = np.zeros_like(lines) if lower else np.maximum(edges, 0)
        lengths = np.minimum(edges, width - 1) + 1 if lower else width - starts
        within = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths - starts, lengths)
        return np.stack([np.repeat(lines, lengths), within]).astype(index_dtype(dtype))


_define_triangle_indices("tril_indices", "rows", "cols", lower=True)
_define_triangle_indices("triu_indices", "row", "col", lower=False)
