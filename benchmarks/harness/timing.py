"""Timing one call."""

import time
from collections.abc import Callable


def best_time(function: Callable[[], object], budget: float = 0.2) -> float:
    """The shortest time of one call, in seconds, over about `budget` seconds of calls.

    Quick calls are timed in batches, so that the clock's own cost does not count.
    """
    best, batch = float("inf"), 1
    end = time.perf_counter() + budget
    while True:
        begin = time.perf_counter()
        for _ in range(batch):
            function()
        now = time.perf_counter()
        best = min(best, (now - begin) / batch)
        if now > end:
            return best
        if now - begin < 1e-3:
            batch *= 2
