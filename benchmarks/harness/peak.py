"""The most arithmetic that one core can do."""

import subprocess
from functools import cache

from harness import peers


@cache
def fma_peak() -> float:
    """In float32 GFLOP/s, with the widest vectors that paddle_core is set to use."""
    import paddle_core as pc

    flags = ["-O2", "-march=native", "-ffp-contract=fast", *["-mno-avx512f"] * (pc.get_isa() == "avx2")]
    program = peers.work_folder("peak") / "fma_peak"
    source = peers.BENCHMARKS / "sources" / "fma_peak.c"
    subprocess.run(["cc", *flags, source, "-o", program], check=True)
    return float(subprocess.run([program], check=True, capture_output=True).stdout)
