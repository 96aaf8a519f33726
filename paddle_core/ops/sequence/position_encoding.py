"""The Transformer's sines and cosines of each step's position."""

import numpy as np

from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.sequence.spans import lod_spans
from paddle_core.ops.shape_rules import like_first, quotient, require


def _spec(x: TensorSpec, **_: float) -> TensorSpec:
    require(len(x.shape) in (2, 3), "X must have rank 2 and a LoD, or rank 3")
    quotient("the width of X", x.shape[-1], 2)
    return like_first(x)


@numpy_op(
    "add_position_encoding",
    attrs={"alpha": 1.0, "beta": 1.0},
    dtypes=FLOATS,
    infer=_spec,
    lod=True,
    gradient="add_position_encoding_grad",
)
def _add_position_encoding(x: Ragged, alpha: float, beta: float) -> Array:
    positions = np.arange(x.data.shape[1]) if x.data.ndim == 3 else lod_spans("X", x).steps()
    half = x.data.shape[-1] // 2
    angles = positions[:, None] / 10000 ** (np.arange(half) / (half - 1) if half > 1 else np.ones(half))
    return np.asarray(alpha * x.data + beta * np.hstack([np.sin(angles), np.cos(angles)]), x.data.dtype)


@numpy_op(
    "add_position_encoding_grad",
    inputs="Out@GRAD",
    outputs="X@GRAD?",
    attrs={"alpha": 1.0},
    dtypes=FLOATS,
    infer=like_first,
)
def _add_position_encoding_grad(grad: Array, alpha: float) -> Array:
    return np.asarray(grad * alpha, grad.dtype)
