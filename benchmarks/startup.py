"""What a short-lived process pays: time from import to first result, NumPy's import aside, and peak memory."""

import subprocess
from functools import partial
from typing import Any

from harness import engines, peers, zoo
from harness.report import Report, megabytes
from harness.worker import alternate

RIVAL = "ONNX Runtime"  # the quickest of the peers to start


def measure(engine: str, model: dict[str, Any], memory: dict[str, int]) -> float:
    script = f"from harness.first_result import main; main({engine!r}, {model!r})"
    command = [peers.python_of(engines.ENGINES[engine][0]), "-c", script]
    process = subprocess.run(command, cwd=peers.BENCHMARKS, env=peers.environment(), capture_output=True, text=True)
    if process.returncode and engine in ("ours", RIVAL):
        raise RuntimeError(f"{engine} failed: {process.stderr[-2000:]}")
    if process.returncode:
        return float("inf")
    elapsed, peak = process.stdout.split()[-2:]
    memory[engine] = int(peak)
    return float(elapsed)


def main(report: Report) -> None:
    others = [] if report.quick else [engine for engine in engines.ENGINES if engine not in ("ours", RIVAL)]
    for name in zoo.OCR:
        if report.only not in name:
            continue
        model = zoo.describe(name)
        memory: dict[str, int] = {}
        timers = {engine: partial(measure, engine, model, memory) for engine in engines.ENGINES}
        # The first round also writes any .pyc files that are missing, as an installer would have.
        times = alternate({engine: timers[engine] for engine in ("ours", RIVAL)}, 4 if report.quick else 11)
        report.compare(f"{name}, import to first result", times["ours"], RIVAL, times[RIVAL], 1.5)
        if other_times := alternate({engine: timers[engine] for engine in others}, 2):
            quickest = min(other_times, key=other_times.__getitem__)
            report.compare(f"{name}, against the other peers", times["ours"], quickest, other_times[quickest], 1.5)
        ours = memory.pop("ours")
        smallest = min(memory, key=memory.__getitem__)
        report.compare(f"{name}, peak RSS", ours, smallest, memory[smallest], 1, megabytes)
