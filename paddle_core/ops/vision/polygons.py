"""The overlap of polygons, which text detectors give in place of upright boxes."""

import numpy as np

from paddle_core.core.op_values import Array

_Point = tuple[float, float]


def _sides(points: list[_Point]) -> list[tuple[_Point, _Point]]:
    return list(zip(points, points[1:] + points[:1], strict=True))


def _area(points: list[_Point]) -> float:
    """Positive if the points run anticlockwise."""
    return sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in _sides(points)) / 2


def _left_part(points: list[_Point], start: _Point, end: _Point) -> list[_Point]:
    """A step of Sutherland and Hodgman's clipping."""
    kept = []
    for first, second in _sides(points):
        before, after = _area([start, end, first]), _area([start, end, second])
        if before >= 0:
            kept.append(first)
        if before * after < 0:
            share = before / (before - after)
            kept.append((first[0] + share * (second[0] - first[0]), first[1] + share * (second[1] - first[1])))
    return kept


def _overlap(first: list[_Point], second: list[_Point]) -> float:
    """Intersection over union. `second` is a signed sum of triangles, so neither polygon need be convex."""
    shared = 0.0
    for start, end in _sides(second)[1:-1]:
        triangle = [second[0], start, end]
        if area := _area(triangle):
            part = first
            for side in _sides(triangle if area > 0 else triangle[::-1]):
                part = _left_part(part, *side)
            shared += _area(part) if area > 0 else -_area(part)
    union = abs(_area(first)) + abs(_area(second)) - abs(shared)
    return abs(shared) / union if union > 0 else 0.0


def suppress_polygons(polygons: Array, order: Array, max_overlap: float, decay: float) -> list[int]:
    """Those of `order` that overlap no earlier survivor too much. A polygon is a row of x, y, x, y, ..."""
    corners = polygons.reshape(len(polygons), polygons.shape[1] // 2, 2)
    lows, highs = corners.min(1), corners.max(1)
    outlines = {number: [(x, y) for x, y in corners[number].tolist()] for number in order.tolist()}
    kept: list[int] = []
    for number, outline in outlines.items():
        touching = np.array(kept, np.intp)[((lows[kept] <= highs[number]) & (highs[kept] >= lows[number])).all(1)]
        if all(_overlap(outline, outlines[other]) <= max_overlap for other in touching.tolist()):
            kept.append(number)
            if decay < 1 and max_overlap > 0.5:
                max_overlap *= decay
    return kept
