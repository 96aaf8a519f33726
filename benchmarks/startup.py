"""What a short-lived process pays: time from import to first result, and peak memory."""

import time
from functools import partial
from typing import Any

from harness import engines, zoo
from harness.report import Report, megabytes
from harness.worker import Worker, WorkerError, alternate


def first_result(engine: str, model: dict[str, Any]) -> tuple[float, int]:
    """In a new process, which has not imported NumPy or the engine yet."""
    begin = time.perf_counter()
    engines.load(engine, model, 1)
    elapsed = time.perf_counter() - begin
    engines.time_run(0)
    return elapsed, engines.peak_rss()


def measure(engine: str, model: dict[str, Any], memory: dict[str, int]) -> float:
    with Worker(engines.ENGINES[engine][0], __name__) as worker:
        try:
            elapsed, memory[engine] = worker.call("first_result", engine, model)
        except WorkerError:
            if engine == "ours":
                raise
            return float("inf")
    return elapsed


def main(report: Report) -> None:
    names = ["ours", "ONNX Runtime"] if report.quick else list(engines.ENGINES)
    for name in zoo.OCR:
        if report.only not in name:
            continue
        model = zoo.describe(name)
        memory: dict[str, int] = {}
        times = alternate({engine: partial(measure, engine, model, memory) for engine in names}, 3)
        ours, our_memory = times.pop("ours"), memory.pop("ours")
        quickest, smallest = min(times, key=times.__getitem__), min(memory, key=memory.__getitem__)
        report.compare(f"{name}, import to first result", ours, quickest, times[quickest], 1)
        report.compare(f"{name}, peak RSS", our_memory, smallest, memory[smallest], 1, megabytes)
