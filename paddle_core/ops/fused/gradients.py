"""The gradients of fused ops that stand in training programs."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, Ragged
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.composite import Emitter, Value, composite_op
from paddle_core.ops.sequence.spans import lod_spans
from paddle_core.ops.shape_rules import like_first, require


@composite_op("fused_softmax_mask_grad", inputs="Softmax Out@GRAD", outputs="X@GRAD?")
@composite_op("fused_softmax_mask_upper_triangle_grad", inputs="Out Out@GRAD", outputs="X@GRAD?")
def _masked_softmax_grad(emit: Emitter, chances: Value, grad: Value) -> Value:
    return emit("softmax_grad", chances, grad)


@numpy_op(
    "fused_embedding_seq_pool_grad",
    inputs="W Ids Out@GRAD",
    outputs="W@GRAD?",
    attrs={"padding_idx": -1},
    dtypes=FLOATS,
    no_need_buffer="W",
    infer=like_first,
    lod=True,
)
def _embedding_pool_grad(table: Ragged, ids: Ragged, grad: Ragged, *, padding_idx: int, **_: Any) -> Array:
    """Each id gets the gradient of its sequence's sum."""
    rows, result = ids.data.ravel(), np.zeros(table.data.shape, table.data.dtype)
    read = rows != padding_idx
    require(((rows >= 0) & (rows < len(result)))[read].all(), f"an id is out of range for {len(result)} rows")
    spread = np.repeat(grad.data, lod_spans("Ids", ids).lengths, 0).reshape(len(rows), *result.shape[1:])
    np.add.at(result, rows[read], spread[read])
    return result
