"""Joining, trimming and weighting the features of slots."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, NUMBERS, numpy_op
from paddle_core.ops.offsets import group_numbers
from paddle_core.ops.shape_rules import Shape, Specs, check_shape, like_first, make_spec, require


def _cvm_spec(x: TensorSpec, *, use_cvm: bool) -> TensorSpec:
    rows, width = check_shape("X", x, (-1, -1))
    require(width not in (0, 1), "X must start with a column of shows and one of clicks")
    return TensorSpec((rows, width if use_cvm or width < 0 else width - 2), x.dtype)


@numpy_op(
    "cvm",
    outputs="Y",
    attrs={"use_cvm": True},
    ignored_inputs="CVM",
    dtypes=FLOATS,
    infer=_cvm_spec,
    gradient="cvm_grad",
)
def _cvm(x: Array, *, use_cvm: bool) -> Array:
    """Turns an embedding's counts of shows and clicks into log shows and log click rate, or drops them."""
    if not use_cvm:
        return x[:, 2:]
    shows, clicks = np.log1p(x[:, :1]), np.log1p(x[:, 1:2])
    return np.hstack([shows, clicks - shows, x[:, 2:]])


def _cvm_grad_spec(x: TensorSpec, counts: TensorSpec, grad: TensorSpec, use_cvm: bool) -> TensorSpec:
    check_shape("Y@GRAD", grad, _cvm_spec(x, use_cvm=use_cvm).shape, like=x)
    check_shape("CVM", counts, (-1, 2), like=x)
    return like_first(x)


@numpy_op(
    "cvm_grad",
    inputs="X CVM Y@GRAD",
    outputs="X@GRAD?",
    attrs={"use_cvm": True},
    no_need_buffer="X",
    dtypes=FLOATS,
    infer=_cvm_grad_spec,
    lod=True,
)
def _cvm_grad(x: Ragged, counts: Ragged, grad: Ragged, use_cvm: bool) -> Array:
    """As in Paddle, the first two columns are no derivative: they carry the new shows and clicks to the embedding."""
    own = counts.data[group_numbers(x.lod[-1])] if x.lod else counts.data
    return np.hstack([own, grad.data[:, 2:] if use_cvm else grad.data])


def _columns(width: int, start_index: int, length: int) -> slice:
    start = start_index + width if start_index < 0 else start_index
    end = width if length < 0 else start + length
    require(0 <= start < width >= end, f"{length} columns from {start_index} do not fit in {width}")
    return slice(start, end)


def _define_partial(type: str, joins: bool, dtypes: str) -> None:
    """The op takes the same columns of each matrix, and joins or adds them."""

    def infer(matrices: list[TensorSpec], **attrs: int) -> TensorSpec:
        shape: Shape = (-1, -1)
        for matrix in matrices:
            shape = check_shape("each X", matrix, shape, like=matrices[0])
        if shape[1] < 0:
            return make_spec(shape, matrices[0].dtype)
        columns = _columns(shape[1], **attrs)
        return make_spec(
            [shape[0], (columns.stop - columns.start) * (len(matrices) if joins else 1)], matrices[0].dtype
        )

    def run(matrices: list[Array], **attrs: int) -> Array:
        parts = [matrix[:, _columns(matrix.shape[1], **attrs)] for matrix in matrices]
        return np.hstack(parts) if joins else np.asarray(np.sum(parts, 0, parts[0].dtype))

    def infer_gradient(matrices: list[TensorSpec], grad: TensorSpec, **attrs: int) -> list[TensorSpec]:
        check_shape("Out@GRAD", grad, infer(matrices, **attrs).shape, like=matrices[0])
        return [like_first(matrix) for matrix in matrices]

    def gradient(matrices: list[Array], grad: Array, **attrs: int) -> list[Array]:
        grads = np.zeros((len(matrices), *matrices[0].shape), grad.dtype)
        grads[..., _columns(grads.shape[2], **attrs)] = np.split(grad, len(matrices), 1) if joins else grad
        return list(grads)

    shared: dict[str, Any] = {"attrs": {"start_index": 0, "length": -1}, "dtypes": dtypes}
    numpy_op(type, inputs="X+", infer=infer, gradient=f"{type}_grad", **shared)(run)
    numpy_op(
        f"{type}_grad", inputs="X+ Out@GRAD", outputs="X@GRAD*", no_need_buffer="X", infer=infer_gradient, **shared
    )(gradient)


_define_partial("partial_concat", True, f"{NUMBERS} complex64 complex128")
_define_partial("partial_sum", False, NUMBERS)


def _batch_fc_spec(x: TensorSpec, weights: TensorSpec, bias: TensorSpec) -> TensorSpec:
    slots, rows, width = check_shape("Input", x, (-1, -1, -1))
    slots, _, units = check_shape("W", weights, (slots, width, -1), like=x)
    slots, units = check_shape("Bias", bias, (slots, units), like=x)
    return make_spec([slots, rows, units], x.dtype)


@numpy_op("batch_fc", inputs="Input W Bias", dtypes=FLOATS, infer=_batch_fc_spec, gradient="batch_fc_grad")
def _batch_fc(x: Array, weights: Array, bias: Array) -> Array:
    """A fully connected layer for each slot."""
    return np.asarray(x @ weights + bias[:, None])


def _batch_fc_grad_specs(x: TensorSpec, weights: TensorSpec, bias: TensorSpec, grad: TensorSpec) -> Specs:
    check_shape("Out@GRAD", grad, _batch_fc_spec(x, weights, bias).shape, like=x)
    return like_first(x), like_first(weights), like_first(bias)


@numpy_op(
    "batch_fc_grad",
    inputs="Input W Bias Out@GRAD",
    outputs="Input@GRAD? W@GRAD? Bias@GRAD?",
    no_need_buffer="Bias",
    dtypes=FLOATS,
    infer=_batch_fc_grad_specs,
)
def _batch_fc_grad(x: Array, weights: Array, bias: Array, grad: Array) -> tuple[Array, Array, Array]:
    return grad @ weights.swapaxes(1, 2), x.swapaxes(1, 2) @ grad, grad.sum(1)
