"""ONNX Runtime on the files that paddle_core writes, against the same engine on Paddle2ONNX's."""

import math
from contextlib import ExitStack
from functools import partial

from harness import peers, zoo
from harness.report import Report
from harness.worker import Worker, alternate

PEER = "Paddle2ONNX"


def compare(report: Report, work: str, name: str, threads: int) -> None:
    import paddle_core as pc

    theirs = zoo.describe(name)
    ours = theirs | {"onnx": str(peers.work_folder("onnx_files") / f"{name}.onnx")}
    pc.load(theirs["program"]).save(ours["onnx"])
    with ExitStack() as stack:
        timers, summaries = {}, []
        for writer, model in (("ours", ours), (PEER, theirs)):
            worker = stack.enter_context(Worker("onnxruntime", "harness.engines"))
            summaries.append(worker.call("load", "ONNX Runtime", model, threads))
            timers[writer] = partial(worker.call, "time_run", 0.1 if report.quick else 0.3)
        if not all(map(partial(math.isclose, rel_tol=1e-2, abs_tol=1e-6), *summaries)):
            report.note(f"the files give other results: mean magnitudes {summaries[0]} and {summaries[1]}")
        times = alternate(timers, 2 if report.quick else 7)
    report.compare(work, times["ours"], PEER, times[PEER], 1)


def main(report: Report) -> None:
    for name in zoo.OCR:
        for threads in (1, 2):
            if report.only in (work := f"{name} as ONNX, {threads} thread{'s' * (threads > 1)}"):
                compare(report, work, name, threads)
