"""Models that Paddle has quantised to int8, against its oneDNN kernels, ONNX Runtime and our own float32."""

import math
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from harness import peers, zoo
from harness.engines import ENGINES, make_feed
from harness.report import Report
from harness.turns import workloads
from harness.worker import Worker, WorkerError, alternate

MODELS = ("resnet50", "bert_base")
ONEDNN, ONNX_RUNTIME, FLOAT32 = "Paddle 2.6.2 + oneDNN", "ONNX Runtime", "our float32"


def quantize(model: dict[str, Any], prefix: str) -> None:
    """In Paddle 2: post-training quantisation, calibrated on one batch."""
    import paddle
    from paddle.static.quantization import PostTrainingQuantization

    paddle.enable_static()
    source, target = Path(model["program"]), Path(prefix)

    class OneBatch(paddle.io.DataLoader):  # type: ignore[misc]  # nothing else is accepted
        def __init__(self) -> None:
            pass

        def __call__(self) -> Any:
            yield make_feed(model["inputs"])

        def __len__(self) -> int:
            return 1

    quantizer = PostTrainingQuantization(
        paddle.static.Executor(paddle.CPUPlace()),
        str(source.parent),
        model_filename=source.name,
        params_filename=Path(model["params"]).name,
        data_loader=OneBatch(),
        batch_nums=1,
        algo="abs_max",
        onnx_format=True,
    )
    quantizer.quantize()
    quantizer.save_quantized_model(str(target.parent), f"{target.name}.pdmodel", f"{target.name}.pdiparams")


def describe(name: str) -> dict[str, Any]:
    """As `zoo.describe`, for the quantised twin of a model."""
    original = zoo.describe(name, with_onnx=False)
    prefix = peers.work_folder("int8") / name
    program, params, onnx = (f"{prefix}.{suffix}" for suffix in ("pdmodel", "pdiparams", "onnx"))
    if not Path(params).exists():
        with Worker("paddle2", "int8") as paddle:
            paddle.call("quantize", original, str(prefix))
    zoo.ensure_onnx(program, params, onnx)
    return {**original, "program": program, "params": params, "onnx": onnx, "is_int8": True}


def time_engines(report: Report, name: str, threads: int) -> dict[str, float]:
    quantized = describe(name)
    runs = {engine: (engine, quantized) for engine in ("ours", ONEDNN, ONNX_RUNTIME)}
    runs[FLOAT32] = "ours", zoo.describe(name, with_onnx=False)
    with ExitStack() as stack:
        timers, expected = {}, None
        for label, (engine, model) in runs.items():
            worker = stack.enter_context(Worker(ENGINES[engine][0], "harness.engines"))
            try:
                summary = worker.call("load", engine, model, threads)
            except WorkerError:
                if label != ONNX_RUNTIME:
                    raise
                report.note(f"{engine} cannot run it")
                continue
            expected = expected or summary
            if not all(map(partial(math.isclose, rel_tol=0.05), summary, expected)):
                report.note(f"{label} gives other results: mean magnitudes {summary}, ours {expected}")
            timers[label] = partial(worker.call, "time_run", 0.1 if report.quick else 0.3)
        return alternate(timers, 2 if report.quick else 5)


def main(report: Report) -> None:
    from paddle_core.kernels.cpu import get_features

    has_vnni = any("vnni" in feature for feature in get_features())
    ratios = []
    for work, name, threads in workloads(report, MODELS):
        times = time_engines(report, name, threads)
        ratios.append(report.compare(work, times["ours"], f"{ONEDNN} int8", times[ONEDNN], 1.2))
        report.compare(f"{work}, against float32", times["ours"], FLOAT32, times[FLOAT32], 2 if has_vnni else 1)
        if ONNX_RUNTIME in times:
            report.compare(f"{work}, against ONNX", times["ours"], f"{ONNX_RUNTIME} int8", times[ONNX_RUNTIME])
    if len(ratios) == 2 * len(MODELS):
        report.ratio("geometric mean against oneDNN", geometric_mean(ratios), 1.3)
