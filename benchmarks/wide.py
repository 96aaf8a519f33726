"""Fourteen workloads of many kinds, in float32, against OpenVINO."""

from statistics import geometric_mean

from harness import zoo
from harness.report import Report
from harness.turns import time_engines, workloads

HELD_TO_AVX2 = {"PADDLE_CORE_ISA": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2"}


def compare(report: Report, environment: dict[str, str], suffix: str = "") -> dict[int, float]:
    """Returns the geometric mean for each number of threads at which every workload ran."""
    ratios: dict[int, list[float]] = {}
    for work, name, threads in workloads(report, zoo.WIDE):
        times = time_engines(report, ["ours", "OpenVINO"], zoo.describe(name, with_onnx=False), threads, environment)
        if "OpenVINO" in times:
            ratio = report.compare(work + suffix, times["ours"], "OpenVINO", times["OpenVINO"], 1)
            ratios.setdefault(threads, []).append(ratio)
    return {threads: geometric_mean(each) for threads, each in ratios.items() if len(each) == len(zoo.WIDE)}


def main(report: Report) -> None:
    import paddle_core as pc

    means = compare(report, {})
    for threads, mean in means.items():
        report.ratio(f"geometric mean, threads: {threads}", mean, 1.4)
    if pc.get_isa() == "avx512":
        means = compare(report, HELD_TO_AVX2, ", AVX2")
    if pc.get_isa() in ("avx2", "avx512"):
        for threads, mean in means.items():
            report.ratio(f"geometric mean on AVX2, threads: {threads}", mean, 1.25)
