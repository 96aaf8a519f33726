"""Real models, in float32 with equal threads, against every peer that runs them."""

import random
import time
from statistics import geometric_mean
from typing import Any

from harness import zoo
from harness.engines import ENGINES, make_feed
from harness.peak import fma_peak
from harness.report import Report, seconds
from harness.turns import time_engines, workloads
from harness.worker import Worker

# The convolutions and matrix products, counted by their definitions.
GFLOP = {"ocr_v4_det": 4.60, "ocr_v4_rec": 1.36, "ocr_v4_cls": 0.033}
PLAIN_PADDLE = "Paddle 2.6.2, plain"
QUICK_ENGINES = ("ours", "ONNX Runtime", "OpenVINO")


def compare_group(report: Report, title: str, names: list[str], each: float, mean: float) -> None:
    ratios = []
    for work, name, threads in workloads(report, names):
        times = time_engines(report, QUICK_ENGINES if report.quick else ENGINES, zoo.describe(name), threads)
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
    compare_group(report, "PP-OCRv4", zoo.OCR, each=1, mean=1.6)
    compare_group(report, "other models", zoo.OTHERS, each=0.9, mean=1.1)
    compare_widths(report)
