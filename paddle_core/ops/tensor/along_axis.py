"""Ops that read or write each line of a tensor at indices of its own, or where a mask says."""

from typing import Any

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.op_attrs import choice, required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import numpy_op
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.shape_rules import (
    axis_of,
    broadcast_shape,
    check_integers,
    common_dtype,
    like_first,
    like_inputs,
    make_spec,
    require,
    shapes_agree,
)
from paddle_core.ops.tensor.scattering import last_writes, zeroed_at


def _along(index: Array, axis: int) -> tuple[Array, ...]:
    """Each element's own coordinates, with its value in the place of the one along `axis`."""
    where = list(np.indices(index.shape, sparse=True)) or [index]
    where[axis_of(axis, index.ndim)] = index
    return tuple(where)


def _infer_take(x: TensorSpec, index: TensorSpec, Axis: int = 1) -> TensorSpec:
    check_integers("the indices", index)
    require(len(index.shape) == len(x.shape) > 0, "the input and Index must have one rank, of at least 1")
    axis_of(Axis, len(x.shape))
    return make_spec(index.shape, x.dtype)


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
    options: dict[str, Any] = {"outputs": f"{source}@GRAD?", "attrs": attrs, "no_need_buffer": source}
    numpy_op(f"{type}_grad", inputs=f"{inputs} {result}@GRAD", infer=like_first, **options)(_take_grad)


_define_taking("take_along_axis", "Input", "Result", {"Axis": required("int")})
_define_taking("index_sample", "X", "Out", {})


def _sorted_grad(x: Array, indices: Array, grad: Array, axis: int) -> Array:
    if indices.ndim < x.ndim:
        axis = axis_of(axis, x.ndim)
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
        infer=like_first,
    )(_sorted_grad)

_COMBINE: dict[str, np.ufunc] = {
    "add": np.add,
    "mean": np.add,
    "mul": np.multiply,
    "multiply": np.multiply,
    "amax": np.maximum,
    "amin": np.minimum,
}
_PUT = {"Axis": required("int"), "Reduce": choice("assign", *_COMBINE), "Include_self": True}


def _infer_put(x: TensorSpec, index: TensorSpec, values: TensorSpec, Axis: int, **attrs: Any) -> TensorSpec:
    _infer_take(x, index, Axis)
    common_dtype(x, values)
    return like_first(x)


@numpy_op(
    "put_along_axis",
    inputs="Input Index Value",
    outputs="Result",
    attrs=_PUT,
    infer=_infer_put,
    gradient="put_along_axis_grad",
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


@numpy_op(
    "put_along_axis_grad",
    inputs="Result@GRAD Index Value",
    outputs="Input@GRAD? Value@GRAD?",
    attrs=_PUT,
    ignored_inputs="Input Result",
    no_need_buffer="Value",
    infer=like_inputs(0, 2),
)
def _put_grad(
    grad: Array, index: Array, values: Array, Axis: int, Reduce: str, Include_self: bool
) -> tuple[Array, Array]:
    if Reduce not in ("assign", "add"):
        raise UnsupportedError(f"only 'assign' and 'add' have a gradient, not {Reduce!r}")
    where = _along(index, Axis)
    picked = grad[where] * last_writes(grad.shape, where) if Reduce == "assign" else grad[where]
    values_grad = np.zeros(values.shape, grad.dtype)
    used = values_grad[tuple(map(slice, index.shape))] if values.ndim == index.ndim else values_grad
    used[...] = sum_to(picked, used.shape)
    return grad if Reduce == "add" and Include_self else zeroed_at(grad, where), values_grad


def _infer_masked(x: TensorSpec, mask: TensorSpec) -> TensorSpec:
    require(mask.dtype == bool, f"Mask must be bool, not {mask.dtype}")
    broadcast_shape(x.shape, mask.shape)
    return make_spec([-1], x.dtype)


@numpy_op("masked_select", inputs="X Mask", outputs="Y", infer=_infer_masked, gradient="masked_select_grad")
def _masked_select(x: Array, mask: Array) -> Array:
    x, mask = np.broadcast_arrays(x, mask)
    return np.asarray(x[mask])


@numpy_op("masked_select_grad", inputs="X Mask Y@GRAD", outputs="X@GRAD?", no_need_buffer="X", infer=like_first)
def _masked_select_grad(x: Array, mask: Array, grad: Array) -> Array:
    picked = _masked_select(np.arange(x.size).reshape(x.shape), mask.astype(bool))
    return _take_grad(x.reshape(-1), picked, grad, 0).reshape(x.shape)


def _infer_multiplex(candidates: list[TensorSpec], ids: TensorSpec) -> TensorSpec:
    check_integers("Ids", ids)
    common_dtype(*candidates)
    require(candidates[0].shape and shapes_agree(ids.shape, (-1, 1)), "X must have rows, and Ids must be one column")
    return make_spec([ids.shape[0], *candidates[0].shape[1:]], candidates[0].dtype)


@numpy_op("multiplex", inputs="X+ Ids", infer=_infer_multiplex)
def _multiplex(candidates: list[Array], ids: Array) -> Array:
    return np.stack(candidates)[ids[:, 0], np.arange(len(ids))]
