"""Cross-compiles every kernel for 64-bit Arm, and checks the NEON arithmetic under qemu-user.

apt-get install gcc-aarch64-linux-gnu qemu-user
python tests/kernels/check_neon.py
"""

import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMPILER, ARCHIVER, EMULATOR = "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-ar", "qemu-aarch64"
FLAGS = [
    "-std=gnu11",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-Wno-psabi",
    "-Werror",
    f"-I{ROOT}",
    f"-I{ROOT}/include",
]
COPIES = {
    "neon": ["-O3", "-DPCK_ISA=neon", "-DVF_LANES=4", "-DVF_REGISTERS=32"],
    "portable": ["-O0", "-DPCK_ISA=portable", "-DVF_LANES=4", "-DVF_REGISTERS=16"],  # only linked, never run
    "plain": ["-O1"],
}


def compile_copy(folder, source, copy):
    target = folder / f"{source.stem}.{copy}.o"
    subprocess.run([COMPILER, *FLAGS, *COPIES[copy], "-c", source, "-o", target], check=True)
    return target


def main():
    if missing := [tool for tool in (COMPILER, ARCHIVER, EMULATOR) if not shutil.which(tool)]:
        raise SystemExit(f"{', '.join(missing)} not found.\n\n{__doc__}")
    jobs = [
        (source, copy)
        for source in sorted(
            [*(ROOT / "paddle_core/kernels").rglob("*.c"), *(ROOT / "paddle_core/platform").glob("*.c")]
        )
        for copy in (("neon", "portable") if source.stem.endswith("_simd") else ("plain",))
    ]
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(os.cpu_count()) as workers:
        folder = Path(name)
        library, program = folder / "kernels.a", folder / "check"
        subprocess.run(
            [ARCHIVER, "rcs", library, *workers.map(lambda job: compile_copy(folder, *job), jobs)], check=True
        )
        source = ROOT / "tests/kernels/native/check_arithmetic_simd.c"
        options = [*FLAGS, *COPIES["neon"], "-DCHECKED_ISA=PC_ISA_NEON", "-static", "-pthread"]
        subprocess.run([COMPILER, *options, source, library, "-lm", "-o", program], check=True)
        raise SystemExit(subprocess.run([EMULATOR, program], check=False).returncode)


if __name__ == "__main__":
    main()
