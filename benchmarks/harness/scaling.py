"""How much more work two threads do than one.

The cores of a shared host slow down independently of each other, for seconds at a time. A best time would set the
faster core, alone, against the slower one of the pair. So each round measures both cores alone and then together.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

WINDOW_SECONDS = 0.02
Job = Callable[[], object]


def _core_of(cpu: int) -> str:
    siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
    return siblings.read_text() if siblings.exists() else str(cpu)


def _pin(position: int) -> None:
    """To the first or the second physical core: two hyperthreads of one share its arithmetic units."""
    if sys.platform == "linux":
        cpus = list({_core_of(cpu): cpu for cpu in sorted(os.sched_getaffinity(0))}.values())
        if len(cpus) > 1:
            os.sched_setaffinity(0, {cpus[position]})


def _repeat_until(job: Job, deadline: float) -> int:
    calls = 0
    while time.perf_counter() < deadline:
        job()
        calls += 1
    return calls


def _calls_per_second(workers: Sequence[tuple[ThreadPoolExecutor, Job]]) -> float:
    begin = time.perf_counter()
    counts = [thread.submit(_repeat_until, job, begin + WINDOW_SECONDS) for thread, job in workers]
    return sum(count.result() for count in counts) / (time.perf_counter() - begin)


def two_threads_over_one(works: Mapping[str, Sequence[Job]], rounds: int) -> dict[str, float]:
    """Each work's median over the rounds. A work is two equal jobs, which take well under a millisecond."""
    ratios: dict[str, list[float]] = {work: [] for work in works}
    with (
        ThreadPoolExecutor(1, initializer=_pin, initargs=(0,)) as first,
        ThreadPoolExecutor(1, initializer=_pin, initargs=(1,)) as second,
    ):
        for _ in range(rounds):
            for work, jobs in works.items():
                workers = list(zip((first, second), jobs, strict=True))
                alone = statistics.mean(_calls_per_second([worker]) for worker in workers)
                ratios[work].append(_calls_per_second(workers) / alone)
    return {work: statistics.median(each) for work, each in ratios.items()}
