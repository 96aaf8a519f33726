"""Pooling the rows of segments, and sending messages along the edges of a graph."""

from typing import Any

from paddle_core.export.builder import Builder, Ints
from paddle_core.export.mappings.counting import size_for, tally
from paddle_core.export.mappings.primitives import length, placed, take, where
from paddle_core.export.mappings.scattering import put
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor

Results = tuple[Tensor, Tensor]


def _pool(b: Builder, kind: str, rows: Tensor, segments: Tensor, count: Tensor) -> Results:
    """A row for each segment, which is zeros if it is empty, and how many rows each has."""
    pooled, sizes = b.full([count, *b.dims(rows)[1:]], 0, rows.dtype), tally(b, segments, count)
    if kind in ("MAX", "MIN"):
        return put(put(pooled, segments, rows), segments, rows, reduction=kind.lower()), sizes
    pooled = put(pooled, segments, rows, reduction="add")
    return pooled / placed(b.cast(b.op("Max", sizes, 1), rows.dtype), 0, rows.rank) if kind == "MEAN" else pooled, sizes


@mapping("segment_pool")
def _segment_pool(b: Builder, x: Tensor, ids: Tensor, pooltype: str) -> Results:
    pooled, sizes = _pool(b, pooltype, x, b.ints(ids), size_for(b, ids))
    return pooled, b.unsqueeze(sizes, 1)


def _messages(b: Builder, first: Tensor, second: Tensor, message_op: str) -> Tensor:
    """The rows are broadcast together."""
    rank = max(first.rank, second.rank)
    return b.op(message_op.title(), *(b.unsqueeze(x, *range(1, 1 + rank - x.rank)) for x in (first, second)))


@mapping("graph_send_ue_recv", dynamic="out_size")
def _send_and_receive(
    b: Builder, x: Tensor, y: Tensor | None, sources: Tensor, targets: Tensor, out_size: Ints, **attrs: Any
) -> Results:
    messages, size = take(x, b.ints(sources)), b.ints([0] if out_size == [] else out_size)
    if y is not None:
        messages = _messages(b, messages, y, attrs["message_op"])
    return _pool(b, attrs["reduce_op"], messages, b.ints(targets), where(size > 0, size, length(x, 0)))


mapping("graph_send_recv", dynamic="out_size")(
    lambda b, x, *edges, **attrs: _send_and_receive(b, x, None, *edges, **attrs)
)


@mapping("graph_send_uv")
def _send_uv(b: Builder, x: Tensor, y: Tensor, sources: Tensor, targets: Tensor, message_op: str) -> Tensor:
    return _messages(b, take(x, b.ints(sources)), take(y, b.ints(targets)), message_op)
