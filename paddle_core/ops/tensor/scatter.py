"""Writing rows and elements at indices."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import NUMBERS, numpy_op
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.shape_rules import (
    axis_of,
    check_integers,
    check_shape,
    common_dtype,
    like_first,
    like_inputs,
    require,
    shapes_agree,
    with_dims,
)


def _infer_update(x: TensorSpec, index: TensorSpec, values: TensorSpec, **attrs: Any) -> TensorSpec:
    check_integers("the indices", index)
    common_dtype(x, values)
    return like_first(x)


def _infer_scatter(x: TensorSpec, ids: TensorSpec, updates: TensorSpec, overwrite: bool) -> TensorSpec:
    require(x.shape, "X must have at least one axis")
    require(len(ids.shape) < 2 or shapes_agree(ids.shape, (-1, 1)), "Ids must be 0-D, 1-D or one column")
    rows_fit = shapes_agree(updates.shape, (-1, *x.shape[1:]))
    require(rows_fit or (not ids.shape and shapes_agree(updates.shape, x.shape[1:])), "Updates must hold rows of X")
    return _infer_update(x, ids, updates)


@numpy_op("scatter", inputs="X Ids Updates", attrs={"overwrite": True}, infer=_infer_scatter, gradient="scatter_grad")
def _scatter(x: Array, ids: Array, updates: Array, overwrite: bool) -> Array:
    out, ids = x.copy(), ids.ravel()
    rows = (updates if updates.ndim == x.ndim else updates[None])[: ids.size]
    require(len(rows) == ids.size, f"Updates has {len(rows)} rows for {ids.size} ids")
    out[ids] = rows if overwrite else 0
    if not overwrite:
        np.add.at(out, ids, rows)
    return out


def last_writes(shape: tuple[int, ...], where: Any) -> Array:
    """For the writes to these positions of an array, whether each was the last to its position."""
    last_writer = np.zeros(shape, np.int64)
    positions = last_writer[where]
    writers = np.arange(positions.size).reshape(positions.shape)
    last_writer[where] = writers
    return np.asarray(last_writer[where] == writers)


def _zeroed_at(grad: Array, where: Any) -> Array:
    out = grad.copy()
    out[where] = 0
    return out


@numpy_op(
    "scatter_grad",
    inputs="Out@GRAD Ids Updates",
    outputs="X@GRAD? Updates@GRAD?",
    attrs={"overwrite": True},
    no_need_buffer="Updates",
    infer=like_inputs(0, 2),
)
def _scatter_grad(grad: Array, ids: Array, updates: Array, overwrite: bool) -> tuple[Array, Array]:
    ids = ids.ravel()
    picked = grad[ids]
    if overwrite:
        picked[~last_writes(grad.shape[:1], ids)] = 0
    updates_grad = np.zeros(updates.shape, grad.dtype)
    updates_grad.reshape(-1)[: picked.size] = picked.ravel()
    return _zeroed_at(grad, ids), updates_grad


def _infer_scatter_nd(x: TensorSpec, index: TensorSpec, updates: TensorSpec) -> TensorSpec:
    require(index.shape and index.shape[-1] <= len(x.shape), "the last dim of Index must be at most the rank of X")
    if index.shape[-1] >= 0:
        shape = index.shape[:-1] + x.shape[index.shape[-1] :]
        check_shape("Updates", updates, shape)
    return _infer_update(x, index, updates)


def _coordinates(index: Array) -> tuple[Array, ...]:
    """Indexes an array that has been given a first axis of length 1, so that no coordinates at all also work."""
    return (np.zeros(index.shape[:-1], np.int64), *np.moveaxis(index, -1, 0))


@numpy_op(
    "scatter_nd_add",
    inputs="X Index Updates",
    dtypes=f"{NUMBERS} uint8",
    infer=_infer_scatter_nd,
    gradient="scatter_nd_add_grad",
)
def _scatter_nd_add(x: Array, index: Array, updates: Array) -> Array:
    out = x.copy()
    np.add.at(out[None], _coordinates(index), updates)
    return out


@numpy_op(
    "scatter_nd_add_grad",
    inputs="Out@GRAD Index Updates",
    outputs="X@GRAD? Updates@GRAD?",
    no_need_buffer="Updates",
    infer=like_inputs(0, 2),
)
def _scatter_nd_add_grad(grad: Array, index: Array, updates: Array) -> tuple[Array, Array]:
    return grad, grad[None][_coordinates(index)]


def _infer_index_add(x: TensorSpec, index: TensorSpec, values: TensorSpec, axis: int) -> TensorSpec:
    require(len(index.shape) == 1, "Index must be 1-D")
    check_shape("AddValue", values, with_dims(x.shape, axis, index.shape[0]))
    return _infer_update(x, index, values)


@numpy_op(
    "index_add",
    inputs="X Index AddValue",
    attrs={"axis": 0},
    dtypes=NUMBERS,
    infer=_infer_index_add,
    gradient="index_add_grad",
)
def _index_add(x: Array, index: Array, values: Array, axis: int) -> Array:
    out = x.copy()
    np.add.at(np.moveaxis(out, axis, 0), index, np.moveaxis(values, axis, 0))
    return out


@numpy_op(
    "index_add_grad",
    inputs="Out@GRAD Index AddValue",
    outputs="X@GRAD? AddValue@GRAD?",
    attrs={"axis": 0},
    no_need_buffer="AddValue",
    infer=like_inputs(0, 2),
)
def _index_add_grad(grad: Array, index: Array, values: Array, axis: int) -> tuple[Array, Array]:
    return grad, np.take(grad, index, axis_of(axis, grad.ndim))


def _infer_index_put(x: TensorSpec, indices: list[TensorSpec], value: TensorSpec, accumulate: bool) -> TensorSpec:
    for index in indices:
        if index.dtype != bool:
            check_integers("the indices", index)
    common_dtype(x, value)
    return like_first(x)


@numpy_op(
    "index_put",
    inputs="x indices+ value",
    outputs="out",
    attrs={"accumulate": False},
    infer=_infer_index_put,
    gradient="index_put_grad",
)
def _index_put(x: Array, indices: list[Array], value: Array, accumulate: bool) -> Array:
    out, where = x.copy(), tuple(indices)
    value = value.reshape(()) if value.size == 1 else value
    if accumulate:
        np.add.at(out, where, np.broadcast_to(value, out[where].shape))
    else:
        out[where] = value
    return out


@numpy_op(
    "index_put_grad",
    inputs="out@GRAD indices+ value",
    outputs="x@GRAD? value@GRAD?",
    attrs={"accumulate": False},
    ignored_inputs="x",
    no_need_buffer="value",
    infer=like_inputs(0, 2),
)
def _index_put_grad(grad: Array, indices: list[Array], value: Array, accumulate: bool) -> tuple[Array, Array]:
    where = tuple(indices)
    if accumulate:
        return grad, sum_to(grad[where], value.shape)
    return _zeroed_at(grad, where), sum_to(grad[where] * last_writes(grad.shape, where), value.shape)
