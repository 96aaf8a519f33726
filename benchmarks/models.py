"""Whole models, in float32 with equal threads, against every peer that runs them."""

import math
import random
import time
from contextlib import ExitStack
from functools import partial
from statistics import geometric_mean
from typing import Any

from harness import zoo
from harness.engines import ENGINES, make_feed
from harness.peak import fma_peak
from harness.report import Report, seconds
from harness.worker import Worker, WorkerError, alternate

# The convolutions and matrix products, counted by their definitions.
GFLOP = {"ocr_v4_det": 4.60, "ocr_v4_rec": 1.36, "ocr_v4_cls": 0.033}
PLAIN_PADDLE = "Paddle 2.6.2, plain"
QUICK_ENGINES = ("ours", "ONNX Runtime", "OpenVINO")


def time_engines(report: Report, model: dict[str, Any], threads: int) -> dict[str, float]:
    with ExitStack() as stack:
        timers, expected = {}, None
        for engine in QUICK_ENGINES if report.quick else ENGINES:
            worker = stack.enter_context(Worker(ENGINES[engine][0], "harness.engines"))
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


def compare_group(report: Report, title: str, names: list[str], each: float, mean: float) -> None:
    ratios = []
    for name in names:
        for threads in (1, 2):
            work = f"{name}, {threads} thread{'s' * (threads > 1)}"
            if report.only not in work:
                continue
            times = time_engines(report, zoo.describe(name), threads)
            ours = times.pop("ours")
            fastest = min(times, key=times.__getitem__)
            ratios.append(report.compare(work, ours, fastest, times[fastest], each))
            report.note("    " + ", ".join(f"{engine} {seconds(time)}" for engine, time in times.items()))
            if name in GFLOP and threads == 1:
                rate, peak = GFLOP[name] / ours, fma_peak()
                report.note(f"    {rate:.0f} GFLOP/s, {rate / peak:.0%} of one core's FMA peak of {peak:.0f}")
            if name in zoo.OCR and threads == 1 and PLAIN_PADDLE in times:
                report.compare(f"{work}, without oneDNN", ours, PLAIN_PADDLE, times[PLAIN_PADDLE], 4)
    if len(ratios) == 2 * len(names):
        report.ratio(f"{title}: geometric mean", geometric_mean(ratios), mean)


def time_widths(model: dict[str, Any], widths: list[int]) -> tuple[float, float]:
    """In a worker: the total time of the first call at each width, and of a call at each once it is warm."""
    import paddle_core as pc

    pc.set_num_threads(1)
    run = pc.load(model["program"]).run
    ((name, (shape, dtype)),) = model["inputs"].items()
    for _ in range(3):
        run(make_feed(model["inputs"]))
    new = warm = 0.0
    for width in widths:
        feed, times = make_feed({name: ([*shape[:-1], width], dtype)}), []
        for _ in range(3):
            begin = time.perf_counter()
            run(feed)
            times.append(time.perf_counter() - begin)
        new, warm = new + times[0], warm + times[-1]
    return new, warm


def compare_widths(report: Report) -> None:
    work = "ocr_v4_rec, a new width on every call"
    if report.only not in work:
        return
    widths = random.Random(0).sample([*range(96, 320), *range(321, 640)], 20 if report.quick else 100)
    with Worker("ours", "models") as worker:
        new, warm = worker.call("time_widths", zoo.describe("ocr_v4_rec"), widths)
    detail = f"{seconds(new / len(widths)):>9}  warm {seconds(warm / len(widths))}"
    report.ratio(work, new / warm, detail=detail, at_most=1.1)


def main(report: Report) -> None:
    compare_group(report, "PP-OCRv4", list(zoo.OCR), each=1, mean=1.25)
    compare_group(report, "other models", [*zoo.OTHERS, *zoo.EXPORTED], each=0.9, mean=1.1)
    compare_widths(report)
