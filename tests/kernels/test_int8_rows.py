"""Every int8 row gives exact sums, whatever this processor is: a scalar model stands in for its instructions.

tests/runtime/test_int8.py runs the rows that this processor has with their real instructions.
"""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
KERNELS, NATIVE = ROOT / "paddle_core/kernels", Path(__file__).parent / "native"
VECTORS = {"portable": (4, 16), "neon": (4, 32), "avx2": (8, 16), "avx512": (16, 32)}  # lanes and registers
ROWS = [
    ("plain", "portable"),
    ("dot", "neon"),
    *((kind, isa) for kind in ("plain", "dot") for isa in ("avx2", "avx512")),
]
PLAIN = [
    "int8/layer",
    "int8/direct",
    "int8/direct_packing",
    "int8/direct_patches",
    "int8/depthwise",
    "int8/winograd",
    "products/blocking",
]
# Without these macros, the sources take no special instruction for granted.
FLAGS = ["-O1", "-U__SSE2__", "-U__ARM_NEON", "-U__ARM_FEATURE_DOTPROD", "-Wno-psabi", f"-I{ROOT}", f"-I{ROOT}/include"]


def vector_flags(isa):
    return [f"-DPCK_ISA={isa}", f"-DVF_LANES={VECTORS[isa][0]}", f"-DVF_REGISTERS={VECTORS[isa][1]}"]


@pytest.mark.skipif(
    not shutil.which("cc") or not (KERNELS / "int8").is_dir(), reason="needs a C compiler and the source"
)
def test_each_row_matches_a_plain_convolution(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}

    def run(*command):
        result = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", check=False)
        assert result.returncode == 0, result.stdout + result.stderr

    names = ",".join(f"pck_int8{'_dot' * (kind == 'dot')}_kernel_{isa}" for kind, isa in ROWS)
    sources = [
        *([KERNELS / f"int8/row_{kind}_simd.c", *vector_flags(isa)] for kind, isa in ROWS),
        *([KERNELS / f"int8/{name}_simd.c", *vector_flags("portable")] for name in ("depthwise", "winograd")),
        *([KERNELS / f"{name}.c", "-O0"] for name in PLAIN),
        [NATIVE / "check_int8_rows.c", f"-DROWS={names}", "-O0"],
    ]
    objects = [tmp_path / f"{index}.o" for index in range(len(sources))]
    compiler = ["cc", *FLAGS, "-include", NATIVE / "int8_models.h", "-c"]
    with ThreadPoolExecutor(os.cpu_count()) as workers:
        list(workers.map(lambda source, target: run(*compiler, *source, "-o", target), sources, objects))
    run("cc", *objects, "-o", tmp_path / "check")
    run(tmp_path / "check")
