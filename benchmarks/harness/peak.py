"""The most arithmetic that one core can do."""

import subprocess
from functools import cache

from harness import peers


@cache
def fma_peak() -> float:
    """In float32 GFLOP/s."""
    program = peers.work_folder("peak") / "fma_peak"
    source = peers.BENCHMARKS / "sources" / "fma_peak.c"
    subprocess.run(["cc", "-O2", "-march=native", "-ffp-contract=fast", source, "-o", program], check=True)
    return float(subprocess.run([program], check=True, capture_output=True).stdout)
