"""The ops around the loop of Paddle 1's DynamicRNN, and around the branches of its IfElse.

They deal in items: a tensor's outermost sequences, or its rows if it has no LoD. A rank table is held as an array of
two tensors: the numbers of the sequences from the longest to the shortest, and their lengths in that order.
"""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import no_gradient, numpy_op
from paddle_core.core.vartype import VarType
from paddle_core.ops.offsets import offsets_of
from paddle_core.ops.sequence.spans import Spans
from paddle_core.ops.shape_rules import INT64, make_spec, require


def _count(x: Ragged) -> int:
    return len(x.lod[0]) - 1 if x.lod else len(x.data)


def _take(x: Ragged, items: Array) -> Ragged:
    lod = []
    for level in map(np.array, x.lod):
        spans = Spans(level[items], level[items + 1] - level[items])
        lod.append(offsets_of(spans.lengths))
        items = spans.rows()
    return Ragged(x.data[items], lod)


def _join(parts: list[Ragged]) -> Ragged:
    levels = zip(*(part.lod for part in parts), strict=True)
    lod = [offsets_of(np.concatenate([np.diff(offsets) for offsets in level])) for level in levels]
    return Ragged(np.concatenate([part.data for part in parts]), lod)


def _tensor(name: str, value: Any) -> Ragged:
    require(isinstance(value, Ragged) and value.data.ndim, f"{name} must be a tensor with rows")
    return Ragged(*value)


def _ranking(table: Any) -> tuple[Array, Array]:
    require(isinstance(table, list) and len(table) == 2, "RankTable must come from lod_rank_table")
    order, lengths = (_tensor("each part of RankTable", part).data for part in table)
    valid = order.dtype == lengths.dtype == INT64 and lengths.shape == order.shape
    require(valid and np.array_equal(np.sort(order), np.arange(len(order))), "RankTable must come from lod_rank_table")
    return order, lengths


def _other_rows(x: TensorSpec | None, *_inputs: Any, **_attrs: Any) -> TensorSpec | None:
    return x and make_spec([-1, *x.shape[1:]], x.dtype)


def _steps_spec(x: TensorSpec | None, table: Any) -> TensorSpec | None:
    step = _other_rows(x)
    return step and step._replace(kind=VarType.DENSE_TENSOR_ARRAY)


_RAW: dict[str, Any] = {"raw": True, "lod": True}


@numpy_op("lod_rank_table", only={"level": 0}, no_need_buffer="X", infer=lambda x: None, gradient=no_gradient, **_RAW)
def _lod_rank_table(x: Any) -> list[Array]:
    lod = _tensor("X", x).lod
    require(lod, "X must have a LoD")
    lengths = np.diff(np.array(lod[0], INT64))
    order = np.argsort(-lengths, kind="stable").astype(INT64)
    return [order, lengths[order]]


@numpy_op(
    "max_sequence_len", inputs="RankTable", infer=lambda table: make_spec([1], INT64), gradient=no_gradient, **_RAW
)
def _max_sequence_len(table: Any) -> Array:
    return np.array([_ranking(table)[1].max(initial=0)])


@numpy_op("lod_tensor_to_array", inputs="X RankTable", infer=_steps_spec, **_RAW)
def _lod_tensor_to_array(x: Any, table: Any) -> list[Ragged]:
    """Step t holds element t of each sequence that has one."""
    x, (order, lengths) = _tensor("X", x), _ranking(table)
    fits = x.lod and _count(x) == len(order) and (np.diff(x.lod[0])[order] == lengths).all()
    require(fits, "X must have sequences of the lengths in RankTable")
    elements = Ragged(x.data, x.lod[1:])
    return [_take(elements, rows) for _, rows in Spans(np.take(x.lod[0], order), lengths).in_time()]


@numpy_op("array_to_lod_tensor", inputs="X RankTable", infer=_other_rows, **_RAW)
def _array_to_lod_tensor(steps: Any, table: Any) -> Ragged:
    order, lengths = _ranking(table)
    require(isinstance(steps, list) and len(steps) >= lengths.max(initial=1), "X must be an array with every step")
    steps = [_tensor("each step of X", step) for step in steps[: lengths.max(initial=1)]]
    counts = [_count(step) for step in steps]
    require(all(count == (lengths > time).sum() for time, count in enumerate(counts)), "a step does not fit RankTable")
    ranks = np.argsort(order)
    sequences = Spans(ranks, lengths[ranks])
    elements = _take(_join(steps), np.take(offsets_of(counts), sequences.steps()) + ranks.repeat(sequences.lengths))
    return Ragged(elements.data, [offsets_of(sequences.lengths), *elements.lod])


@numpy_op("reorder_lod_tensor_by_rank", inputs="X RankTable", infer=_other_rows, **_RAW)
def _reorder_by_rank(x: Any, table: Any) -> Ragged:
    x, (order, _) = _tensor("X", x), _ranking(table)
    require(_count(x) == len(order), f"X must have {len(order)} sequences or rows")
    return _take(x, order)


@numpy_op("shrink_rnn_memory", inputs="X RankTable I", infer=_other_rows, **_RAW)
def _shrink_rnn_memory(x: Any, table: Any, step: Any) -> Ragged:
    """The states of the sequences that are still running at step I."""
    require(isinstance(step, Ragged) and step.data.size == 1, "I must be one number")
    x, running = _tensor("X", x), np.count_nonzero(_ranking(table)[1] > step.data.item())
    require(running <= _count(x), f"X must have at least {running} sequences or rows")
    return _take(x, np.arange(running))


def _flags(mask: Any) -> Array:
    flags = _tensor("Mask", mask).data
    require(flags.dtype == bool, f"Mask must be bool, not {flags.dtype}")
    return flags.ravel()


@numpy_op(
    "split_lod_tensor",
    inputs="X Mask",
    outputs="OutTrue OutFalse",
    only={"level": 0},
    infer=lambda x, mask: (_other_rows(x),) * 2,
    **_RAW,
)
def _split_lod_tensor(x: Any, mask: Any) -> tuple[Ragged, Ragged]:
    x, flags = _tensor("X", x), _flags(mask)
    require(_count(x) == len(flags), f"Mask must have {_count(x)} elements")
    return _take(x, np.flatnonzero(flags)), _take(x, np.flatnonzero(~flags))


def _merge_lod_tensor(if_true: Any, if_false: Any, mask: Any) -> Ragged:
    """A branch that got no items did not run, and has no result."""
    flags, parts = _flags(mask), []
    for name, part, count in (("InTrue", if_true, flags.sum()), ("InFalse", if_false, (~flags).sum())):
        if count:
            parts.append(_tensor(name, part))
            require(_count(part) == count, f"{name} must have {count} sequences or rows")
    return _take(_join(parts), np.argsort(np.argsort(~flags, kind="stable")))


for _type in ("merge_lod_tensor", "merge_lod_tensor_infer"):
    numpy_op(
        _type,
        inputs="InTrue InFalse Mask",
        only={"level": 0},
        ignored_inputs="X",
        infer=lambda if_true, if_false, mask: _other_rows(if_true or if_false),
        **_RAW,
    )(_merge_lod_tensor)
