"""Sampling the neighbours of nodes, and numbering the nodes of the subgraph that they make."""

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import no_gradient, numpy_op
from paddle_core.ops.shape_rules import Specs, check_integers, common_dtype, make_spec, require, shapes_agree


def _renumber(seeds: Array, others: Array) -> tuple[Array, Array]:
    """The distinct nodes in the order in which they first appear, and the place among them of each given node."""
    nodes, first, inverse = np.unique(np.concatenate([seeds, others]), return_index=True, return_inverse=True)
    order = np.argsort(first)
    return nodes[order], np.argsort(order)[inverse].astype(nodes.dtype)


def _check_lists(**lists: TensorSpec | None) -> None:
    for name, spec in lists.items():
        if spec is not None:
            require(len(spec.shape) == 1 or shapes_agree(spec.shape, (-1, 1)), f"{name} must be 1-D, or one column")


def _reindex_specs(seeds: TensorSpec, neighbours: TensorSpec, counts: TensorSpec) -> Specs:
    _check_lists(X=seeds, Neighbors=neighbours, Count=counts)
    check_integers("Count", counts)
    edges = make_spec(neighbours.shape[:1], common_dtype(seeds, neighbours))
    return edges, edges, make_spec([-1], seeds.dtype)


@numpy_op(
    "graph_reindex",
    inputs="X Neighbors Count",
    outputs="Reindex_Src Reindex_Dst Out_Nodes",
    ignored_inputs="HashTable_Value HashTable_Index",
    dtypes="int32 int64",
    infer=_reindex_specs,
    gradient=no_gradient,
)
def _graph_reindex(seeds: Array, neighbours: Array, counts: Array) -> tuple[Array, Array, Array]:
    """Count holds how many neighbours each node of X has, for one type of edge after another."""
    valid = ((counts >= 0) & (counts <= neighbours.size)).all() and counts.sum() == neighbours.size
    require(valid and counts.size % max(seeds.size, 1) == 0, "Count must share out Neighbors among the nodes of X")
    nodes, places = _renumber(seeds.ravel(), neighbours.ravel())
    return places[seeds.size :], np.resize(places[: seeds.size], counts.size).repeat(counts.ravel()), nodes
