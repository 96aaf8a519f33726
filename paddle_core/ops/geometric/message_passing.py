"""Pooling the rows of segments, and sending messages along the edges of a graph to be pooled at its nodes."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice, ints
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, NUMBERS, numpy_op
from paddle_core.ops.broadcasting import sum_to
from paddle_core.ops.geometric.indices import check_indices, indices_below
from paddle_core.ops.segments import reduce_segments, sum_segments
from paddle_core.ops.shape_rules import (
    INT32,
    Shape,
    Specs,
    broadcast_shape,
    check_count,
    check_shape,
    common_dtype,
    like_first,
    make_spec,
    require,
)

_POOLS: dict[str, np.ufunc] = {"SUM": np.add, "MEAN": np.add, "MAX": np.maximum, "MIN": np.minimum}


def _column(numbers: Array, like: Array) -> Array:
    return numbers.reshape(len(numbers), *[1] * (like.ndim - 1))


def _pool(kind: str, rows: Array, segments: Array, count: int) -> tuple[Array, Array]:
    """A row for each segment, and how many rows each has."""
    pooled, sizes = reduce_segments(_POOLS[kind], rows, segments, count), np.bincount(segments, minlength=count)
    if kind == "MEAN":
        divisors = _column(sizes.clip(1), rows)
        if rows.dtype.kind == "f":
            pooled /= divisors
        else:
            pooled[...] = (pooled - np.fmod(pooled, divisors)) // divisors  # toward zero, as in C
    return pooled, sizes


def _pool_grad(kind: str, rows: Array, segments: Array, grad: Array) -> Array:
    """Rows that tie for an extreme share its gradient, so that an edge which is listed twice counts once."""
    if kind == "SUM":
        return np.asarray(grad[segments])
    pooled, sizes = _pool(kind, rows, segments, len(grad))
    if kind == "MEAN":
        return np.asarray((grad / _column(sizes.clip(1), grad))[segments], grad.dtype)
    wins = (rows == pooled[segments]).astype(grad.dtype)
    return np.asarray((grad / sum_segments(wins, segments, len(grad)).clip(1))[segments] * wins)


def _count_indices(**indices: TensorSpec) -> int:
    """How many each of the lists of indices holds."""
    count = -1
    for name, spec in indices.items():
        check_indices(name, spec)
        check_count(name, spec, count)
        count = max(count, spec.shape[0])
    return count


def _segment_specs(x: TensorSpec, ids: TensorSpec, pooltype: str) -> tuple[TensorSpec, TensorSpec]:
    check_shape("X", x, (_count_indices(SegmentIds=ids), *x.shape[1:]))
    count = -1 if ids.value is None else int(ids.value.max(initial=-1)) + 1
    return make_spec([count, *x.shape[1:]], x.dtype), make_spec([count, 1], x.dtype)


_SEGMENTS = {"pooltype": choice(*_POOLS)}


@numpy_op(
    "segment_pool",
    inputs="X SegmentIds",
    outputs="Out SummedIds?",
    attrs=_SEGMENTS,
    dtypes=NUMBERS,
    infer=_segment_specs,
    gradient="segment_pool_grad",
)
def _segment_pool(x: Array, ids: Array, pooltype: str) -> tuple[Array, Array]:
    count = int(ids.max(initial=-1)) + 1
    pooled, sizes = _pool(pooltype, x, indices_below(count, "SegmentIds", ids), count)
    return pooled, sizes.astype(x.dtype)[:, None]


def _segment_grad_spec(x: TensorSpec, ids: TensorSpec, grad: TensorSpec, pooltype: str) -> TensorSpec:
    check_shape("Out@GRAD", grad, _segment_specs(x, ids, pooltype)[0].shape, like=x)
    return like_first(x)


@numpy_op(
    "segment_pool_grad",
    inputs="X SegmentIds Out@GRAD",
    outputs="X@GRAD?",
    attrs=_SEGMENTS,
    ignored_inputs="Out SummedIds",
    dtypes=FLOATS,
    infer=_segment_grad_spec,
)
def _segment_pool_grad(x: Array, ids: Array, grad: Array, pooltype: str) -> Array:
    return _pool_grad(pooltype, x, indices_below(len(grad), "SegmentIds", ids), grad)


def _message_shape(x: TensorSpec, y: TensorSpec | None) -> Shape:
    """The rows of the two operands are broadcast together."""
    operands = [x] if y is None else [x, y]
    require(all(each.shape for each in operands), "features must have a row for each node or edge")
    common_dtype(*operands)
    return broadcast_shape(*(each.shape[1:] for each in operands))


def _with_rank(rows: Array, rank: int) -> Array:
    return rows.reshape(len(rows), *[1] * (rank - rows.ndim), *rows.shape[1:])


def _messages(first: Array, second: Array | None, message_op: str) -> Array:
    if second is None:
        return first
    first, second = _with_rank(first, second.ndim), _with_rank(second, first.ndim)
    return np.asarray(first + second if message_op == "ADD" else first * second)


def _operand_grad(own: Array, other: Array, grad: Array, message_op: str) -> Array:
    grad = grad if message_op == "ADD" else grad * _with_rank(other, grad.ndim)
    return sum_to(grad, _with_rank(own, grad.ndim).shape).reshape(own.shape)


def _received_specs(
    x: TensorSpec, y: TensorSpec | None, sources: TensorSpec, targets: TensorSpec, out_size: list[Any], **_: Any
) -> tuple[TensorSpec, TensorSpec]:
    row, edges = _message_shape(x, y), _count_indices(Src_index=sources, Dst_index=targets)
    if y is not None:
        check_shape("Y", y, (edges, *y.shape[1:]))
    require(len(out_size) <= 1, "out_size must be one number")
    size = out_size[0] if out_size else 0
    count = size if size is None or size > 0 else x.shape[0]
    return make_spec([count, *row], x.dtype), make_spec([count], INT32)


def _send_and_receive(
    x: Array,
    y: Array | None,
    sources: Array,
    targets: Array,
    reduce_op: str,
    out_size: list[int],
    message_op: str = "ADD",
) -> tuple[Array, Array]:
    count = max([0, *out_size]) or len(x)
    messages = _messages(x[indices_below(len(x), "Src_index", sources)], y, message_op)
    pooled, sizes = _pool(reduce_op, messages, indices_below(count, "Dst_index", targets), count)
    return pooled, sizes.astype(INT32)


def _received_grad_specs(
    x: TensorSpec, y: TensorSpec | None, sources: TensorSpec, targets: TensorSpec, grad: TensorSpec, **_: Any
) -> Specs:
    check_shape("Out@GRAD", grad, _received_specs(x, y, sources, targets, [None])[0].shape, like=x)
    return like_first(x), y and like_first(y)


def _received_grads(
    x: Array, y: Array | None, sources: Array, targets: Array, grad: Array, reduce_op: str, message_op: str = "ADD"
) -> tuple[Array, Array | None]:
    sources, targets = indices_below(len(x), "Src_index", sources), indices_below(len(grad), "Dst_index", targets)
    sent = x[sources]
    grad = _pool_grad(reduce_op, _messages(sent, y, message_op), targets, grad)
    if y is None:
        return sum_segments(grad, sources, len(x)), None
    of_sent, of_y = _operand_grad(sent, y, grad, message_op), _operand_grad(y, sent, grad, message_op)
    return sum_segments(of_sent, sources, len(x)), of_y


_REDUCE, _MESSAGE = {"reduce_op": choice(*_POOLS)}, {"message_op": choice("ADD", "MUL")}
_FORWARD: dict[str, Any] = {"outputs": "Out Dst_count?", "tensor_attrs": {"out_size": ["Out_size"]}, "dtypes": NUMBERS}
_BACKWARD: dict[str, Any] = {"ignored_inputs": "Out Dst_count", "dtypes": FLOATS}

numpy_op(
    "graph_send_ue_recv",
    inputs="X Y Src_index Dst_index",
    attrs={**_MESSAGE, **_REDUCE, "out_size": ints(0)},
    infer=_received_specs,
    gradient="graph_send_ue_recv_grad",
    **_FORWARD,
)(_send_and_receive)
numpy_op(
    "graph_send_ue_recv_grad",
    inputs="X Y Src_index Dst_index Out@GRAD",
    outputs="X@GRAD? Y@GRAD?",
    attrs={**_MESSAGE, **_REDUCE},
    infer=_received_grad_specs,
    **_BACKWARD,
)(_received_grads)

# The same, with no features on the edges.
numpy_op(
    "graph_send_recv",
    inputs="X Src_index Dst_index",
    attrs={**_REDUCE, "out_size": ints(0)},
    infer=lambda x, *indices, **attrs: _received_specs(x, None, *indices, **attrs),
    gradient="graph_send_recv_grad",
    **_FORWARD,
)(lambda x, *indices, **attrs: _send_and_receive(x, None, *indices, **attrs))
numpy_op(
    "graph_send_recv_grad",
    inputs="X Src_index Dst_index Out@GRAD",
    outputs="X@GRAD?",
    attrs=_REDUCE,
    infer=lambda x, *others, **_: _received_grad_specs(x, None, *others)[0],
    **_BACKWARD,
)(lambda x, *others, **attrs: _received_grads(x, None, *others, **attrs)[0])


def _edge_spec(x: TensorSpec, y: TensorSpec, sources: TensorSpec, targets: TensorSpec, **_: Any) -> TensorSpec:
    return make_spec([_count_indices(src_index=sources, dst_index=targets), *_message_shape(x, y)], x.dtype)


@numpy_op(
    "graph_send_uv",
    inputs="x y src_index dst_index",
    outputs="out",
    attrs=_MESSAGE,
    dtypes=NUMBERS,
    infer=_edge_spec,
    gradient="graph_send_uv_grad",
)
def _send_uv(x: Array, y: Array, sources: Array, targets: Array, message_op: str) -> Array:
    return _messages(
        x[indices_below(len(x), "src_index", sources)], y[indices_below(len(y), "dst_index", targets)], message_op
    )


def _edge_grad_specs(
    x: TensorSpec, y: TensorSpec, sources: TensorSpec, targets: TensorSpec, grad: TensorSpec, **_: Any
) -> Specs:
    check_shape("out@GRAD", grad, _edge_spec(x, y, sources, targets).shape, like=x)
    return like_first(x), like_first(y)


@numpy_op(
    "graph_send_uv_grad",
    inputs="x y src_index dst_index out@GRAD",
    outputs="x@GRAD? y@GRAD?",
    attrs=_MESSAGE,
    dtypes=FLOATS,
    infer=_edge_grad_specs,
)
def _send_uv_grad(
    x: Array, y: Array, sources: Array, targets: Array, grad: Array, message_op: str
) -> tuple[Array, Array]:
    sources, targets = indices_below(len(x), "src_index", sources), indices_below(len(y), "dst_index", targets)
    return (
        sum_segments(_operand_grad(x[sources], y[targets], grad, message_op), sources, len(x)),
        sum_segments(_operand_grad(y[targets], x[sources], grad, message_op), targets, len(y)),
    )
