"""How long `paddle-core inspect` takes, beside a process that only imports NumPy."""

import subprocess
import sys
import time
from functools import partial

from harness import peers
from harness.report import Report, seconds
from harness.worker import alternate


def time_process(*arguments: str) -> float:
    command, begin = [sys.executable, *arguments], time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd=peers.BENCHMARKS, env=peers.environment())
    return time.perf_counter() - begin


def main(report: Report) -> None:
    timers = {
        "inspect": partial(time_process, "-m", "paddle_core", "inspect", str(peers.real_model("ocr_v4_det"))),
        "numpy": partial(time_process, "-c", "import numpy"),
    }
    times = alternate(timers, 5 if report.quick else 20)
    detail = f"{seconds(times['inspect']):>9}  import numpy {seconds(times['numpy'])}"
    report.ratio("inspect ocr_v4_det, over import numpy", times["inspect"] / times["numpy"], detail=detail, at_most=1.5)
