"""Inputs for a model that is quantised without samples. They show which layers are delicate, and set no range."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from paddle_core.core.op_values import Array
from paddle_core.core.tensor import DenseTensor
from paddle_core.core.vartype import working_dtype
from paddle_core.graph.nodes import Graph
from paddle_core.planner.rewrites.int8.weights import LOOKUPS
from paddle_core.surgery.parts import Parts

_FEEDS = 16
_MOST_STROKES = 2000
_FREE_DIM = 64  # suits networks that halve an image several times


def made_up_feeds(parts: Parts, graph: Graph) -> Iterator[dict[str, Any]]:
    rng, block = np.random.default_rng(0), parts.program.desc.block(0)
    tables = {
        graph.names[node.inputs["Ids"][0]]: block.find_var(graph.names[node.inputs["W"][0]])
        for node in graph.body.nodes
        if node.type in LOOKUPS and node.definition
    }
    for _ in range(_FEEDS):
        feed: dict[str, Any] = {}
        for name in parts.feed_names:
            declared = block.var(name)
            levels, dtype = declared.lod_level(), working_dtype(declared.dtype())
            shape = [dim if dim >= 0 else _FREE_DIM if k or levels else 1 for k, dim in enumerate(declared.shape())]
            if dtype.kind == "f":
                data = _strokes(rng, shape) if len(shape) > 2 else rng.random(shape)
            elif table := tables.get(name):
                data = rng.integers(max(table.shape()[0], 1), size=shape)
            else:
                data = np.ones(shape)  # valid as an index and as a size
            data = np.asarray(data, dtype)
            feed[name] = DenseTensor(data, lod=[*[[0, 1]] * (levels - 1), [0, len(data)]]) if levels and shape else data
        yield feed


def _strokes(rng: np.random.Generator, shape: list[int]) -> Array:
    """From -1 to 1: boxes of many shapes on a plain ground. Noise alone would leave much of a network idle."""
    data, size = np.full(shape, rng.uniform(-1, 1)), int(rng.choice([8, 16, 32]))
    count = rng.uniform(0.5, 2) * shape[-2] * shape[-1] / size / 6
    for _ in range(min(int(count), _MOST_STROKES)):
        height, width = rng.permutation([rng.integers(1, size // 4 + 2), rng.integers(1, size)])
        y, x = rng.integers(shape[-2]), rng.integers(shape[-1])
        colour = rng.choice([-1, 1]) * rng.uniform(0.5, 1) + rng.normal(0, 0.2, [*shape[:-2], 1, 1])
        data[..., y : y + height, x : x + width] = colour
    return np.asarray(np.clip(data + rng.normal(0, rng.uniform(0, 0.05), shape), -1, 1))
