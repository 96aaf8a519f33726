"""Times an engine from its import to its first result, as the only work of a new process.

NumPy, which every engine needs, is imported beforehand. Nothing else is that an engine might otherwise have to import.
"""

import time
from typing import Any

import numpy as np

from harness import engines


def main(engine: str, model: dict[str, Any]) -> None:
    """Prints the seconds and the peak RSS as its last line."""
    feed = {name: np.full(shape, 0.5, dtype) for name, (shape, dtype) in model["inputs"].items()}
    begin = time.perf_counter()
    run = engines.ENGINES[engine][1](model, 1)
    run(feed)
    elapsed = time.perf_counter() - begin
    run(feed)  # some engines take more memory in their second run
    print(f"\n{elapsed} {engines.peak_rss()}")
