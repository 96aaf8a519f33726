"""The loops that thin overlapping boxes, for the detection ops written in NumPy."""

from paddle_core.core.op_values import Array

def decay_scores(
    boxes: Array, scores: Array, *, min_score: float, candidates: int, edge: float, sigma: float | None
) -> Array: ...
def suppress(
    boxes: Array,
    scores: Array,
    *,
    max_overlap: float,
    min_score: float = ...,
    candidates: int = -1,
    survivors: int = -1,
    decay: float = 1.0,
    edge: float = 0.0,
    touching_overlaps: bool = True,
) -> tuple[Array, Array]: ...
