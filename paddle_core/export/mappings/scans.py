"""Running sums, products and extremes along an axis."""

from collections.abc import Callable
from functools import partial

import numpy as np

from paddle_core.export.builder import Builder
from paddle_core.export.mappings.elementary import log_add_exp
from paddle_core.export.mappings.primitives import (
    expanded,
    flat,
    is_nan,
    length,
    placed,
    positions,
    take,
    total,
    where,
    widened,
    with_rank,
)
from paddle_core.export.structures import repeat
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor

State = list[Tensor]


def _scan(b: Builder, combine: Callable[[State, State], State], state: State, axis: int, reverse: bool) -> State:
    """Each pass combines an element with the one `reach` before it, and doubles `reach` (Hillis and Steele)."""
    dim, places = b.scalar(length(state[0], axis)), b.arange(b.dim(state[0], axis))

    def step(later: State, reach: Tensor) -> State:
        sources = places + reach if reverse else places - reach
        exists = sources < dim if reverse else sources >= 0
        combined = combine([take(each, where(exists, sources, 0), axis) for each in later], later)
        return [where(placed(exists, axis, old.rank), new, old) for new, old in zip(combined, later, strict=True)]

    if dim.value is not None:
        for power in range(max(int(dim.value) - 1, 0).bit_length()):
            state = step(state, b.constant(2**power))
        return state
    passes = total(dim > 2 ** np.arange(63))
    return repeat(b, passes, [b.constant(1), *state], lambda _, reach, *later: [reach * 2, *step(list(later), reach)])[
        1:
    ]


def _accumulated(
    combine: Callable[[Tensor, Tensor], Tensor], start: float, x: Tensor, axis: int, exclusive: bool, reverse: bool
) -> Tensor:
    b, lines = x.builder, with_rank(x, 1)
    if exclusive:
        places, dim = b.arange(b.dim(lines, axis)), length(lines, axis)
        is_first = places >= dim - 1 if reverse else places < 1
        previous = take(lines, where(is_first, 0, places + (1 if reverse else -1)), axis)
        lines = b.refine(where(placed(is_first, axis, lines.rank), start, previous), lines.shape)
    (result,) = _scan(b, lambda earlier, later: [combine(earlier[0], later[0])], [lines], axis, reverse)
    return result if x.rank else b.scalar(result)


@mapping("cumprod")
def cumprod(b: Builder, x: Tensor, dim: int, exclusive: bool, reverse: bool) -> Tensor:
    return _accumulated(Tensor.__mul__, 1, x, dim, exclusive, reverse)


@mapping("logcumsumexp")
def _logcumsumexp(b: Builder, x: Tensor, axis: int, flatten: bool, exclusive: bool, reverse: bool) -> Tensor:
    return _accumulated(log_add_exp, float(np.finfo(x.dtype).min), flat(x) if flatten else x, axis, exclusive, reverse)


@mapping("cumsum", dynamic="axis")
def _cumsum(b: Builder, x: Tensor, axis: int | Tensor, flatten: bool, exclusive: bool, reverse: bool) -> Tensor:
    lines = widened(flat(x) if flatten or not x.rank else x)
    result = b.op("CumSum", lines, b.scalar(axis, np.int64), exclusive=exclusive, reverse=reverse)
    return result if flatten or x.rank else b.scalar(result)


def running_extremes(b: Builder, x: Tensor, axis: int, largest: bool, dtype: int = -1) -> tuple[Tensor, ...]:
    """With their indices. Of equal elements the last wins, and a NaN wins over every number."""

    def combine(earlier: State, later: State) -> State:
        wins = (later[0] >= earlier[0] if largest else later[0] <= earlier[0]) | is_nan(later[0])
        return [where(wins, new, old) for new, old in zip(later, earlier, strict=True)]

    lines = with_rank(x, 1)
    found = _scan(b, combine, [lines, expanded(positions(lines, axis), b.dims(lines))], axis, reverse=False)
    return tuple(each if x.rank else b.scalar(each) for each in found)


mapping("cummax")(partial(running_extremes, largest=True))
mapping("cummin")(partial(running_extremes, largest=False))
