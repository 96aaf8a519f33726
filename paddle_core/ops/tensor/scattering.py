"""Writing at indices, and the rarer ways of reading at them."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice, required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import NUMBERS, numpy_op
from paddle_core.ops.tensor.specs import (
    broadcast_shape,
    check_index,
    check_same_dtype,
    find_axis,
    like,
    require,
    shapes_agree,
    spec,
    with_dims,
)


def _infer_update(x: TensorSpec, index: TensorSpec, values: TensorSpec, **attrs: Any) -> TensorSpec:
    check_index(index)
    check_same_dtype(x, values)
    return spec(x.shape, x.dtype)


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


def _survivors(shape: tuple[int, ...], where: Any) -> Array:
    """For the writes to these positions of an array, whether each was the last to its position."""
    last_writer = np.zeros(shape, np.int64)
    positions = last_writer[where]
    writers = np.arange(positions.size).reshape(positions.shape)
    last_writer[where] = writers
    return np.asarray(last_writer[where] == writers)


def _without(grad: Array, where: Any) -> Array:
    out = grad.copy()
    out[where] = 0
    return out


@numpy_op(
    "scatter_grad",
    inputs="Out@GRAD Ids Updates",
    outputs="X@GRAD? Updates@GRAD?",
    attrs={"overwrite": True},
    no_need_buffer="Updates",
    infer=like(0, 2),
)
def _scatter_grad(grad: Array, ids: Array, updates: Array, overwrite: bool) -> tuple[Array, Array]:
    ids = ids.ravel()
    picked = grad[ids]
    if overwrite:
        picked[~_survivors(grad.shape[:1], ids)] = 0
    updates_grad = np.zeros(updates.shape, grad.dtype)
    updates_grad.reshape(-1)[: picked.size] = picked.ravel()
    return _without(grad, ids), updates_grad


def _infer_scatter_nd(x: TensorSpec, index: TensorSpec, updates: TensorSpec) -> TensorSpec:
    require(index.shape and index.shape[-1] <= len(x.shape), "the last dim of Index must be at most the rank of X")
    if index.shape[-1] >= 0:
        shape = index.shape[:-1] + x.shape[index.shape[-1] :]
        require(shapes_agree(updates.shape, shape), f"Updates must have shape {list(shape)}")
    return _infer_update(x, index, updates)


def _coordinates(index: Array) -> tuple[Array, ...]:
    """Indexes an array that has been given a first axis of length 1, so that no coordinates at all also work."""
    return (np.zeros(index.shape[:-1], np.int64), *np.moveaxis(index, -1, 0))


@numpy_op(
    "scatter_nd_add", inputs="X Index Updates", dtypes=NUMBERS, infer=_infer_scatter_nd, gradient="scatter_nd_add_grad"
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
    infer=like(0, 2),
)
def _scatter_nd_add_grad(grad: Array, index: Array, updates: Array) -> tuple[Array, Array]:
    return grad, grad[None][_coordinates(index)]


def _infer_index_add(x: TensorSpec, index: TensorSpec, values: TensorSpec, axis: int) -> TensorSpec:
    require(len(index.shape) == 1, "Index must be 1-D")
    shape = with_dims(x.shape, axis, index.shape[0])
    require(shapes_agree(values.shape, shape), f"AddValue must have shape {shape}")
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
    infer=like(0, 2),
)
def _index_add_grad(grad: Array, index: Array, values: Array, axis: int) -> tuple[Array, Array]:
    return grad, np.take(grad, index, find_axis(axis, grad.ndim))


def _infer_index_put(x: TensorSpec, indices: list[TensorSpec], value: TensorSpec, accumulate: bool) -> TensorSpec:
    for index in indices:
        if index.dtype != bool:
            check_index(index)
    check_same_dtype(x, value)
    return spec(x.shape, x.dtype)


@numpy_op("index_put", inputs="x indices+ value", outputs="out", attrs={"accumulate": False}, infer=_infer_index_put)
def _index_put(x: Array, indices: list[Array], value: Array, accumulate: bool) -> Array:
    out, where = x.copy(), tuple(indices)
    value = value.reshape(()) if value.size == 1 else value
    if accumulate:
        np.add.at(out, where, np.broadcast_to(value, out[where].shape))
    else:
        out[where] = value
    return out


def _along(index: Array, axis: int) -> tuple[Array, ...]:
    """Each element's own coordinates, with its value in the place of the one along `axis`."""
    where = list(np.indices(index.shape, sparse=True)) or [index]
    where[find_axis(axis, index.ndim)] = index
    return tuple(where)


def _infer_take(x: TensorSpec, index: TensorSpec, Axis: int = 1) -> TensorSpec:
    check_index(index)
    require(len(index.shape) == len(x.shape) > 0, "the input and Index must have one rank, of at least 1")
    find_axis(Axis, len(x.shape))
    return spec(index.shape, x.dtype)


def _take(x: Array, index: Array, Axis: int = 1) -> Array:
    return x[_along(index, Axis)]


def _take_grad(x: Array, index: Array, grad: Array, Axis: int = 1) -> Array:
    out = np.zeros(x.shape, grad.dtype)
    require(grad.shape == index.shape, "the gradient must have the shape of the indices")
    np.add.at(np.atleast_1d(out), _along(index, Axis), grad)
    return out


def _define_taking(type: str, source: str, result: str, attrs: dict[str, Any]) -> None:
    inputs = f"{source} Index"
    numpy_op(type, inputs=inputs, outputs=result, attrs=attrs, infer=_infer_take, gradient=f"{type}_grad")(_take)
    options = {"outputs": f"{source}@GRAD?", "attrs": attrs, "no_need_buffer": source}
    numpy_op(f"{type}_grad", inputs=f"{inputs} {result}@GRAD", infer=like(0), **options)(_take_grad)


_define_taking("take_along_axis", "Input", "Result", {"Axis": required("int")})
_define_taking("index_sample", "X", "Out", {})


def _sorted_grad(x: Array, indices: Array, grad: Array, axis: int) -> Array:
    if indices.ndim < x.ndim:
        axis = find_axis(axis, x.ndim)
        indices, grad = np.expand_dims(indices, axis), np.expand_dims(grad, axis)
    return _take_grad(x, indices, grad, axis)


for _type in ("top_k", "top_k_v2", "argsort", "kthvalue", "mode"):
    numpy_op(
        f"{_type}_grad",
        inputs="X Indices Out@GRAD",
        outputs="X@GRAD?",
        attrs={"axis": -1},
        ignored_inputs="K",
        no_need_buffer="X",
        infer=like(0),
    )(_sorted_grad)

_COMBINE: dict[str, np.ufunc] = {
    "add": np.add,
    "mean": np.add,
    "mul": np.multiply,
    "multiply": np.multiply,
    "amax": np.maximum,
    "amin": np.minimum,
}


def _infer_put(x: TensorSpec, index: TensorSpec, values: TensorSpec, Axis: int, **attrs: Any) -> TensorSpec:
    _infer_take(x, index, Axis)
    return _infer_update(x, index, values)


@numpy_op(
    "put_along_axis",
    inputs="Input Index Value",
    outputs="Result",
    attrs={"Axis": required("int"), "Reduce": choice("assign", *_COMBINE), "Include_self": True},
    infer=_infer_put,
)
def _put_along_axis(x: Array, index: Array, values: Array, Axis: int, Reduce: str, Include_self: bool) -> Array:
    out, where = x.copy(), _along(index, Axis)
    if values.ndim == index.ndim:
        values = values[tuple(map(slice, index.shape))]
    values = np.broadcast_to(values, index.shape)
    if Reduce == "assign":
        out[where] = values
        return out
    combine = _COMBINE[Reduce]
    if not Include_self:
        out[where] = values if combine.identity is None else combine.identity
    combine.at(out, where, values)
    if Reduce == "mean":
        counts = np.full(x.shape, int(Include_self))
        np.add.at(counts, where, 1)
        divide = np.divide if x.dtype.kind == "f" else np.floor_divide
        out = divide(out, np.maximum(counts, 1)).astype(x.dtype)
    return out


def _infer_masked(x: TensorSpec, mask: TensorSpec) -> TensorSpec:
    require(mask.dtype == bool, f"Mask must be bool, not {mask.dtype}")
    broadcast_shape([x.shape, mask.shape])
    return spec([-1], x.dtype)


@numpy_op("masked_select", inputs="X Mask", outputs="Y", infer=_infer_masked, gradient="masked_select_grad")
def _masked_select(x: Array, mask: Array) -> Array:
    x, mask = np.broadcast_arrays(x, mask)
    return x[mask]


@numpy_op("masked_select_grad", inputs="X Mask Y@GRAD", outputs="X@GRAD?", no_need_buffer="X", infer=like(0))
def _masked_select_grad(x: Array, mask: Array, grad: Array) -> Array:
    picked = _masked_select(np.arange(x.size).reshape(x.shape), mask.astype(bool))
    return _take_grad(x.reshape(-1), picked, grad, 0).reshape(x.shape)


def _infer_multiplex(candidates: list[TensorSpec], ids: TensorSpec) -> TensorSpec:
    check_index(ids)
    check_same_dtype(*candidates)
    require(candidates[0].shape and shapes_agree(ids.shape, (-1, 1)), "X must have rows, and Ids must be one column")
    return spec([ids.shape[0], *candidates[0].shape[1:]], candidates[0].dtype)


@numpy_op("multiplex", inputs="X+ Ids", infer=_infer_multiplex)
def _multiplex(candidates: list[Array], ids: Array) -> Array:
    return np.stack(candidates)[ids[:, 0], np.arange(len(ids))]
