"""Times one model on several engines, which take turns."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any

from harness.engines import ENGINES
from harness.report import Report
from harness.worker import Worker, WorkerError, alternate


def workloads(report: Report, names: Iterable[str]) -> Iterator[tuple[str, str, int]]:
    """The title, name and threads of each workload that the report asks for, at one thread and at two."""
    for name in names:
        for threads in (1, 2):
            work = f"{name}, {threads} thread{'s' * (threads > 1)}"
            if report.only in work:
                yield work, name, threads


def time_engines(
    report: Report,
    engines: Iterable[str],
    model: dict[str, Any],
    threads: int,
    environment: Mapping[str, str] | None = None,
) -> dict[str, float]:
    """The best time of each engine that can run the model. The others' results are checked against the first's."""
    with ExitStack() as stack:
        timers, expected = {}, None
        for engine in engines:
            worker = stack.enter_context(Worker(ENGINES[engine][0], "harness.engines", environment))
            try:
                summary = worker.call("load", engine, model, threads)
            except WorkerError:
                if expected is None:
                    raise
                report.note(f"{engine} cannot run it")
                continue
            expected = expected or summary
            if not all(map(partial(math.isclose, rel_tol=1e-2, abs_tol=1e-6), summary, expected)):
                report.note(f"{engine} gives other results: mean magnitudes {summary}, ours {expected}")
            timers[engine] = partial(worker.call, "time_run", 0.1 if report.quick else 0.3)
        return alternate(timers, 2 if report.quick else 5)
