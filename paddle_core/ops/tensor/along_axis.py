"""Ops that read or write each line of a tensor at indices of its own."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice, required
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import numpy_op
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.segments import reduce_segments
from paddle_core.ops.shape_rules import (
    axis_of,
    check_integers,
    check_shape,
    common_dtype,
    like_first,
    like_inputs,
    make_spec,
    require,
    shapes_agree,
)
from paddle_core.ops.tensor.scatter import last_writes


def _along(index: Array, axis: int) -> tuple[Array, ...]:
    """Each element's own coordinates, with its value in the place of the one along `axis`."""
    where = list(np.indices(index.shape, sparse=True)) or [index]
    where[axis_of(axis, index.ndim)] = index
    return tuple(where)


def _infer_take(x: TensorSpec, index: TensorSpec, Axis: int = 1) -> TensorSpec:
    check_integers("the indices", index)
    require(len(index.shape) == len(x.shape), "the input and Index must have one rank")
    axis_of(Axis, len(x.shape))
    return make_spec(index.shape, x.dtype)


def _take(x: Array, index: Array, Axis: int = 1) -> Array:
    return np.asarray(np.atleast_1d(x)[_along(index, Axis)])


def _take_grad(x: Array, index: Array, grad: Array, Axis: int = 1) -> Array:
    out = np.zeros(x.shape, grad.dtype)
    require(grad.shape == index.shape, "the gradient must have the shape of the indices")
    np.add.at(np.atleast_1d(out), _along(index, Axis), grad)
    return out


def _define_taking(type: str, source: str, result: str, attrs: dict[str, Any]) -> None:
    inputs = f"{source} Index"
    numpy_op(
        type, inputs=inputs, outputs=result, attrs=attrs, moves_data=True, infer=_infer_take, gradient=f"{type}_grad"
    )(_take)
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

for _type in ("cummax", "cummin"):
    numpy_op(
        f"{_type}_grad",
        inputs="x indices out@GRAD",
        outputs="x@GRAD?",
        attrs={"axis": -1},
        no_need_buffer="x",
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


def _used(values: Array, index: Array) -> Array:
    """Value may be larger than Index."""
    return values[tuple(map(slice, index.shape))] if values.ndim == index.ndim > 0 else values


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
    out, where = np.atleast_1d(x).copy(), _along(index, Axis)
    values = np.broadcast_to(_used(values, index), index.shape)
    if Reduce == "assign":
        out[where] = values
        return out.reshape(x.shape)
    combine = _COMBINE[Reduce]
    if not Include_self:
        out[where] = values if combine.identity is None else combine.identity
    combine.at(out, where, values)
    if Reduce == "mean":
        counts = np.full(out.shape, int(Include_self))
        np.add.at(counts, where, 1)
        divide = np.divide if x.dtype.kind == "f" else np.floor_divide
        out = divide(out, np.maximum(counts, 1)).astype(x.dtype)
    return out.reshape(x.shape)


def _slopes(terms: Array, targets: Array, size: int, reduction: str) -> Array:
    """The derivative by each term of the result at its target, where the terms of one target are reduced."""
    if reduction == "assign":
        return last_writes((size,), targets)
    if reduction == "add":
        return np.ones(terms.shape)
    if reduction in ("mul", "multiply"):
        is_zero, products = terms == 0, np.ones(size)
        factors = np.where(is_zero, 1, terms)
        np.multiply.at(products, targets, factors)
        other_zeros = np.bincount(targets, is_zero, size)[targets] - is_zero
        return np.where(other_zeros > 0, 0, products[targets] / factors)
    counted = np.ones(terms.shape, bool)
    if reduction != "mean":
        counted = terms == reduce_segments(_COMBINE[reduction], terms, targets, size)[targets]
    return np.asarray(counted / np.bincount(targets, counted, size).clip(1)[targets])


@numpy_op(
    "put_along_axis_grad",
    inputs="Input Index Value Result@GRAD",
    outputs="Input@GRAD? Value@GRAD?",
    attrs=_PUT,
    ignored_inputs="Result",
    infer=like_inputs(0, 2),
)
def _put_grad(
    x: Array, index: Array, values: Array, grad: Array, Axis: int, Reduce: str, Include_self: bool
) -> tuple[Array, Array]:
    require(grad.shape == x.shape, "Result@GRAD must have the shape of Input")
    written = _take(np.arange(x.size).reshape(x.shape), index, Axis).ravel()
    own = np.arange(x.size) if Include_self else np.setdiff1d(np.arange(x.size), written)
    terms = np.concatenate([x.ravel()[own], np.broadcast_to(_used(values, index), index.shape).ravel()])
    targets = np.concatenate([own, written])
    of_terms = (grad.ravel()[targets] * _slopes(terms, targets, x.size, Reduce)).astype(grad.dtype)
    x_grad, values_grad = np.zeros(x.size, grad.dtype), np.zeros(values.shape, grad.dtype)
    x_grad[own] = of_terms[: len(own)]
    used = _used(values_grad, index)
    used[...] = sum_to(of_terms[len(own) :].reshape(index.shape), used.shape)
    return x_grad.reshape(x.shape), values_grad


def _infer_multiplex(candidates: list[TensorSpec], ids: TensorSpec) -> TensorSpec:
    check_integers("Ids", ids)
    common_dtype(*candidates)
    require(candidates[0].shape and shapes_agree(ids.shape, (-1, 1)), "X must have rows, and Ids must be one column")
    return make_spec([ids.shape[0], *candidates[0].shape[1:]], candidates[0].dtype)


@numpy_op("multiplex", inputs="X+ Ids", infer=_infer_multiplex, gradient="multiplex_grad")
def _multiplex(candidates: list[Array], ids: Array) -> Array:
    return np.stack(candidates)[ids[:, 0], np.arange(len(ids))]


def _infer_multiplex_grad(candidates: list[TensorSpec], ids: TensorSpec, grad: TensorSpec) -> list[TensorSpec]:
    check_shape("Out@GRAD", grad, _infer_multiplex(candidates, ids).shape, like=candidates[0])
    return [like_first(candidate) for candidate in candidates]


@numpy_op(
    "multiplex_grad", inputs="X+ Ids Out@GRAD", outputs="X@GRAD*", no_need_buffer="X", infer=_infer_multiplex_grad
)
def _multiplex_grad(candidates: list[Array], ids: Array, grad: Array) -> list[Array]:
    grads = np.zeros((len(candidates), *candidates[0].shape), grad.dtype)
    grads[ids[:, 0], np.arange(len(ids))] = grad
    return list(grads)
