"""Attention among the items of one page of results, with a matrix for each pair of their ranks."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.segments import sum_segments
from paddle_core.ops.shape_rules import Specs, check_integers, check_shape, like_first, make_spec, numel, require


def _spec(x: TensorSpec, ranks: TensorSpec, weights: TensorSpec, MaxRank: int) -> TensorSpec:
    require(MaxRank > 0, "MaxRank must be positive")
    rows, width = check_shape("X", x, (-1, -1))
    check_integers("RankOffset", ranks)
    check_shape("RankOffset", ranks, (rows, 2 * MaxRank + 1))
    return make_spec(
        [rows, check_shape("RankParam", weights, (numel((MaxRank, MaxRank, width)), -1), like=x)[1]], x.dtype
    )


def _pairs(ranks: Array, count: int) -> tuple[Array, Array, Array]:
    """For each pair: the item that attends, the item that it attends to, and the number of their matrix.

    A row of `ranks` holds an item's rank, and then a rank and a row for each item of its page. Ranks count from 1.
    """
    items, places = np.nonzero((ranks[:, :1] > 0) & (ranks[:, 1::2] > 0))
    own, theirs, others = ranks[items, 0], ranks[items, 2 * places + 1], ranks[items, 2 * places + 2]
    valid = (np.maximum(own, theirs) <= count) & (others >= 0) & (others < len(ranks))
    require(valid.all(), "RankOffset must hold ranks up to MaxRank, and rows of X")
    return items, others, (own - 1) * count + theirs - 1


_OPTIONS: dict[str, Any] = {"attrs": {"MaxRank": 3}, "dtypes": FLOATS}


@numpy_op(
    "rank_attention",
    inputs="X RankOffset RankParam",
    harmless="MaxSize",
    infer=_spec,
    gradient="rank_attention_grad",
    **_OPTIONS,
)
def _rank_attention(x: Array, ranks: Array, weights: Array, MaxRank: int) -> Array:
    items, others, numbers = _pairs(ranks, MaxRank)
    matrices = weights.reshape(MaxRank**2, x.shape[1], weights.shape[1])
    return sum_segments(np.einsum("pi,pio->po", x[others], matrices[numbers]), items, len(x))


def _grad_specs(x: TensorSpec, ranks: TensorSpec, weights: TensorSpec, grad: TensorSpec, MaxRank: int) -> Specs:
    check_shape("Out@GRAD", grad, _spec(x, ranks, weights, MaxRank).shape, like=x)
    return like_first(x), like_first(weights)


@numpy_op(
    "rank_attention_grad",
    inputs="X RankOffset RankParam Out@GRAD",
    outputs="X@GRAD? RankParam@GRAD?",
    ignored_inputs="InputHelp InsRank",
    infer=_grad_specs,
    **_OPTIONS,
)
def _rank_attention_grad(x: Array, ranks: Array, weights: Array, grad: Array, MaxRank: int) -> tuple[Array, Array]:
    items, others, numbers = _pairs(ranks, MaxRank)
    matrices = weights.reshape(MaxRank**2, x.shape[1], weights.shape[1])
    of_x = sum_segments(np.einsum("po,pio->pi", grad[items], matrices[numbers]), others, len(x))
    return of_x, sum_segments(x[others, :, None] * grad[items, None], numbers, len(matrices)).reshape(weights.shape)
