"""Sampling the neighbours of nodes, and numbering the nodes of the subgraph that they make.

A graph is given by columns: the neighbours of node n are `row[column_starts[n] : column_starts[n + 1]]`.
"""

from typing import Any

import numpy as np

from paddle_core.core.op_attrs import ints
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.random_state import generator
from paddle_core.core.registry import no_gradient, numpy_op
from paddle_core.ops.geometric.indices import check_indices, indices_below
from paddle_core.ops.sequence.spans import Spans
from paddle_core.ops.shape_rules import (
    INT32,
    Specs,
    check_count,
    common_dtype,
    make_spec,
    require,
)


def _renumber(seeds: Array, others: Array) -> tuple[Array, Array]:
    """The distinct nodes in the order in which they first appear, and the place among them of each given node."""
    nodes, first, inverse = np.unique(np.concatenate([seeds, others]), return_index=True, return_inverse=True)
    order = np.argsort(first)
    return nodes[order], np.argsort(order)[inverse].astype(nodes.dtype)


def _reindex_specs(seeds: TensorSpec, neighbours: TensorSpec, counts: TensorSpec) -> Specs:
    for name, spec in (("X", seeds), ("Neighbors", neighbours), ("Count", counts)):
        check_indices(name, spec)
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


def _sample_edges(column_starts: Array, nodes: Array, limit: int, weights: Array | None = None) -> tuple[Array, Array]:
    """At most `limit` edges into each node, or all for a negative limit; and how many each node got."""
    column_starts, nodes = column_starts.ravel(), indices_below(column_starts.size - 1, "each node", nodes)
    spans = Spans(column_starts[nodes], column_starts[nodes + 1] - column_starts[nodes])
    edges, owners = spans.rows(), spans.numbers()
    if limit >= 0:
        # Each edge arrives after a time that is exponential with its weight as the rate. The first to arrive are kept.
        times = generator().exponential(size=len(edges)) / (1 if weights is None else weights.ravel()[edges])
        kept = np.sort(np.lexsort((times, owners))[spans.steps() < limit])
        edges, owners = edges[kept], owners[kept]
    return edges, np.bincount(owners, minlength=len(nodes)).astype(INT32)


def _check_graph(
    row: TensorSpec, column_starts: TensorSpec, nodes: TensorSpec, edge_ids: TensorSpec | None, return_eids: bool
) -> None:
    for spec in (row, column_starts, nodes, edge_ids):
        check_indices("each list of nodes or edges", spec)
    common_dtype(row, column_starts, nodes, edge_ids)
    require(edge_ids is not None or not return_eids, "return_eids needs the ids of the edges")
    check_count("Eids", edge_ids, row.shape[0])
    if column_starts.value is not None:
        starts = column_starts.value.ravel()
        valid = (starts[1:] >= starts[:-1]).all() and ((starts >= 0) & (starts <= row.shape[0])).all()
        require(valid or row.shape[0] < 0, "the starts of the columns must rise from 0 to the number of edges")


def _sample_specs(
    row: TensorSpec,
    column_starts: TensorSpec,
    nodes: TensorSpec,
    edge_ids: TensorSpec | None,
    weights: TensorSpec | None = None,
    *,
    sample_size: int,
    return_eids: bool,
) -> Specs:
    _check_graph(row, column_starts, nodes, edge_ids, return_eids)
    check_count("edge_weight", weights, row.shape[0])
    edges = make_spec([-1], row.dtype)
    return edges, make_spec(nodes.shape[:1], INT32), edges if return_eids else None


def _sample_neighbours(
    row: Array,
    column_starts: Array,
    nodes: Array,
    edge_ids: Array,
    weights: Array | None = None,
    *,
    sample_size: int,
    return_eids: bool,
) -> tuple[Array, Array, Array | None]:
    edges, counts = _sample_edges(column_starts, nodes, sample_size, weights)
    return row.ravel()[edges], counts, edge_ids.ravel()[edges] if return_eids else None


_SAMPLER: dict[str, Any] = {"dtypes": "int32 int64", "pure": False, "gradient": no_gradient}
_ONE_HOP: dict[str, Any] = {"attrs": {"sample_size": -1, "return_eids": False}, "infer": _sample_specs, **_SAMPLER}

numpy_op(
    "graph_sample_neighbors",
    inputs="Row Col_Ptr X Eids?",
    outputs="Out Out_Count Out_Eids?",
    ignored_inputs="Perm_Buffer",
    harmless="flag_perm_buffer",
    **_ONE_HOP,
)(_sample_neighbours)
numpy_op(
    "weighted_sample_neighbors",
    inputs="row colptr input_nodes eids? edge_weight",
    outputs="out_neighbors out_count out_eids?",
    **_ONE_HOP,
)(_sample_neighbours)


def _subgraph_specs(
    row: TensorSpec,
    column_starts: TensorSpec,
    nodes: TensorSpec,
    edge_ids: TensorSpec | None,
    sample_sizes: list[int],
    return_eids: bool,
) -> Specs:
    _check_graph(row, column_starts, nodes, edge_ids, return_eids)
    require(sample_sizes, "sample_sizes must have a size for each hop")
    ends, numbers = make_spec([-1, 1], row.dtype), make_spec([-1], row.dtype)
    return ends, ends, numbers, make_spec(nodes.shape[:1], row.dtype), numbers if return_eids else None


@numpy_op(
    "graph_khop_sampler",
    inputs="Row Col_Ptr X Eids?",
    outputs="Out_Src Out_Dst Sample_Index Reindex_X Out_Eids?",
    attrs={"sample_sizes": ints(), "return_eids": False},
    infer=_subgraph_specs,
    **_SAMPLER,
)
def _sample_subgraph(
    row: Array, column_starts: Array, seeds: Array, edge_ids: Array, sample_sizes: list[int], return_eids: bool
) -> tuple[Array | None, ...]:
    """Each hop starts from the nodes that the one before reached for the first time."""
    row = row.ravel()
    visited, seed_places = _renumber(seeds.ravel(), row[:0])
    frontier, hops = visited, []
    for limit in sample_sizes:
        edges, counts = _sample_edges(column_starts, frontier, limit)
        hops.append((edges, frontier.repeat(counts)))
        visited = np.append(visited, np.setdiff1d(frontier, visited))
        frontier = np.setdiff1d(row[edges], visited)
    edges, targets = (np.concatenate(parts) for parts in zip(*hops, strict=True))
    nodes, places = _renumber(visited, np.append(row[edges], targets))
    source_places, target_places = places[len(visited) :].reshape(2, len(edges), 1)
    return source_places, target_places, nodes, seed_places, edge_ids.ravel()[edges] if return_eids else None
