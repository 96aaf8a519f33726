"""The Windows wheel under Wine, beside the Linux build. `tox -e windows` must have installed it."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from harness import peers
from harness.report import Report, seconds
from harness.worker import alternate

PROJECT = peers.BENCHMARKS.parent
WORK = Path(os.environ.get("PADDLE_CORE_CROSS", PROJECT / ".tox/cross")) / "windows"
MODEL, SHAPE = "ocr_v4_det", ("1", "3", "640", "640")


def time_run(process: subprocess.Popen[str], threads: int) -> float:
    assert process.stdin and process.stdout and process.stderr
    print(threads, file=process.stdin, flush=True)
    if not (line := process.stdout.readline()):
        raise SystemExit(f"{process.args} failed:\n{process.stderr.read()}")
    return float(line)


def main(report: Report) -> None:
    if not (WORK / "wheel").is_dir():
        report.note("skipped: run tox -e windows first")
        return
    sys.path.append(str(PROJECT))
    from tools.cross.targets import Windows

    windows, arguments = Windows(WORK), [peers.BENCHMARKS / "harness/timed_model.py", peers.real_model(MODEL), *SHAPE]
    start = partial(subprocess.Popen, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    with (
        start([sys.executable, *arguments], env=peers.environment()) as linux,
        start(windows.command(*arguments), env=windows.environment()) as wine,
    ):
        for threads in (1, 2):
            timers = {"linux": partial(time_run, linux, threads), "wine": partial(time_run, wine, threads)}
            times = alternate(timers, 3 if report.quick else 10)
            detail = f"{seconds(times['wine']):>9}  Linux {seconds(times['linux'])}"
            work = f"{MODEL} under Wine over Linux, {threads} thread{'s' * (threads > 1)}"
            report.ratio(work, times["wine"] / times["linux"], detail=detail, at_most=1.2)
