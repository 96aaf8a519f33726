"""The gradients of the ops in reductions.pyx."""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice
from paddle_core.core.op_values import Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.segments import sum_segments
from paddle_core.ops.sequence.spans import lod_spans
from paddle_core.ops.shape_rules import check_shape, like_first, require


def _pool_gradient_spec(x: TensorSpec, out_grad: TensorSpec, **_: Any) -> TensorSpec:
    check_shape("Out@GRAD", out_grad, (-1, *x.shape[1:]), like=x)
    return like_first(x)


@numpy_op(
    "sequence_pool_grad",
    inputs="X Out@GRAD",
    outputs="X@GRAD",
    attrs={"pooltype": choice("AVERAGE", "SUM", "SQRT", "MAX", "FIRST", "LAST")},
    ignored_inputs="MaxIndex",
    dtypes=FLOATS,
    infer=_pool_gradient_spec,
    lod=True,
)
def _sequence_pool_grad(x: Ragged, out_grad: Ragged, *, pooltype: str) -> Ragged:
    spans = lod_spans("X", x)
    require(len(out_grad.data) == len(spans.lengths), "Out@GRAD must have a row for each sequence")
    column = (-1, *[1] * (x.data.ndim - 1))
    lengths, steps = spans.lengths.repeat(spans.lengths).reshape(column), spans.steps().reshape(column)
    if pooltype == "MAX" and x.data.size:
        padded = spans.pad(x.data, spans.lengths.max(), -np.inf)
        shares = steps == padded.argmax(1).repeat(spans.lengths, 0)
    elif pooltype in ("FIRST", "LAST"):
        shares = steps == (0 if pooltype == "FIRST" else lengths - 1)
    else:
        shares = lengths ** {"AVERAGE": -1.0, "SQRT": -0.5}.get(pooltype, 0.0)
    return Ragged(out_grad.data.repeat(spans.lengths, 0) * shares.astype(x.data.dtype), x.lod)


def _softmax_gradient_spec(out: TensorSpec, grad: TensorSpec) -> TensorSpec:
    return TensorSpec(check_shape("Out@GRAD", grad, out.shape, like=out), out.dtype)


@numpy_op(
    "sequence_softmax_grad",
    inputs="Out Out@GRAD",
    outputs="X@GRAD?",
    ignored_inputs="X",
    dtypes=FLOATS,
    infer=_softmax_gradient_spec,
    lod=True,
)
def _sequence_softmax_grad(out: Ragged, grad: Ragged) -> Ragged:
    spans = lod_spans("Out", out)
    means = sum_segments(out.data * grad.data, spans.numbers(), len(spans.lengths))
    return Ragged(out.data * (grad.data - means[spans.numbers()]), out.lod)
