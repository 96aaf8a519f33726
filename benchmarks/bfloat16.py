"""Four models in bfloat16, against OpenVINO in bfloat16."""

from statistics import geometric_mean

from harness import zoo
from harness.report import Report
from harness.turns import time_engines, workloads

MODELS = ["resnet50", "vit_small", "bert_base", "ocr_v4_rec"]


def main(report: Report) -> None:
    from paddle_core.kernels.cpu import get_features

    if "avx512_bf16" not in get_features():
        report.note("skipped: this processor has no fast AVX512-BF16, so precision='bfloat16' runs in float32")
        return
    ratios: dict[int, list[float]] = {}
    for work, name, threads in workloads(report, MODELS):
        model = zoo.describe(name, with_onnx=False) | {"precision": "bfloat16"}
        times = time_engines(report, ["ours", "OpenVINO"], model, threads)
        if "OpenVINO" in times:
            ratio = report.compare(f"{work}, bfloat16", times["ours"], "OpenVINO", times["OpenVINO"], 1)
            ratios.setdefault(threads, []).append(ratio)
    for threads, each in ratios.items():
        if len(each) == len(MODELS):
            report.ratio(f"bfloat16: geometric mean, threads: {threads}", geometric_mean(each), 1.15)
