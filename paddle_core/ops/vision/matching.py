"""Ops that pair the rows of a table of scores with its columns, best first."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from paddle_core.core.op_attrs import choice, ints, required
from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, no_gradient, numpy_op
from paddle_core.ops.numpy_definitions import math_op
from paddle_core.ops.offsets import image_offsets
from paddle_core.ops.shape_rules import INT32, Specs, check_shape, like_first, require

_MIN_SIMILARITY = 1e-6  # below which boxes do not match


def _greedy_matches(scores: Array) -> Iterator[tuple[int, int]]:
    """The row and column of the best score, then of the best in another row and column, and so on."""
    rows, columns = set(), set()
    for position in np.argsort(-scores, axis=None, kind="stable").tolist():
        row, column = divmod(position, scores.shape[1])
        if row not in rows and column not in columns:
            yield row, column
            rows.add(row)
            columns.add(column)
            if len(rows) == min(scores.shape):
                return


def _match_specs(similarities: TensorSpec, **_: Any) -> Specs:
    shape = -1, check_shape("DistMat", similarities, (-1, -1))[1]
    return TensorSpec(shape, INT32), TensorSpec(shape, similarities.dtype)


@numpy_op(
    "bipartite_match",
    inputs="DistMat",
    outputs="ColToRowMatchIndices ColToRowMatchDist",
    attrs={"match_type": choice("bipartite", "per_prediction"), "dist_threshold": 0.5},
    dtypes=FLOATS,
    infer=_match_specs,
    lod=True,
    gradient=no_gradient,
)
def _bipartite_match(similarities: Ragged, *, match_type: str, dist_threshold: float) -> tuple[Ragged, Ragged]:
    """For each image and column, its row or -1, and their similarity."""
    offsets = image_offsets(similarities, None)
    rows = np.full((len(offsets) - 1, similarities.data.shape[1]), -1, INT32)
    found = np.zeros(rows.shape, similarities.data.dtype)
    for image, (start, end) in enumerate(pairwise(offsets)):
        own = similarities.data[start:end]
        if match_type == "per_prediction" and len(own):
            is_close = own.max(0) >= max(dist_threshold, _MIN_SIMILARITY)
            rows[image, is_close], found[image, is_close] = own.argmax(0)[is_close], own.max(0)[is_close]
        for row, column in _greedy_matches(own):
            if own[row, column] >= _MIN_SIMILARITY:
                rows[image, column], found[image, column] = row, own[row, column]
    return Ragged(rows, []), Ragged(found, [])


def _focus_spec(x: TensorSpec, axis: int, indexes: list[int]) -> TensorSpec:
    check_shape("X", x, (-1, -1, -1, -1))
    require(axis in (1, 2, 3), "axis must be 1, 2 or 3")
    fits = indexes and min(indexes) >= 0 and not 0 <= x.shape[axis] <= max(indexes)
    require(fits, f"indexes must be positions along axis {axis}")
    return like_first(x)


@math_op("similarity_focus", _focus_spec, attrs={"axis": required("int"), "indexes": ints()}, gradient=no_gradient)
def _similarity_focus(x: Array, axis: int, indexes: list[int]) -> Array:
    result = np.zeros_like(x)
    for planes, marks in zip(np.moveaxis(x, axis, 1), np.moveaxis(result, axis, 1), strict=True):
        for index in indexes:
            for row, column in _greedy_matches(planes[index]):
                marks[:, row, column] = 1
    return result
