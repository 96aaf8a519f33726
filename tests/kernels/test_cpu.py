"""The settings for instruction set and threads, and the thread pool."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from paddle_core.core.errors import PaddleCoreError
from paddle_core.kernels import cpu
from paddle_core.platform.cores import usable_cores
from tests.kernels.network import Network
from tests.kernels.settings import running_on
from tests.systems import UNDER_QEMU

ROOT = Path(__file__).resolve().parents[2]

PARALLEL_RUN = """
import os, time
import paddle_core as pc
from tests.kernels.network import Network

pc.set_num_threads(3)
network = Network()
network.conv(network.input(1, 128, 40, 40), 128, 128, 1, 1)  # enough for three threads of 16 lanes
(expected,) = network.run()
"""


def python(code, **environment):
    environment = {**os.environ, **environment}
    prelude = f"import sys; sys.path.append({str(ROOT)!r})\n"
    command = [sys.executable, "-c", prelude + code]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True, timeout=120)


@pytest.mark.parametrize("count", [0, -1, 257, 2**70, 1.5, "2", None])
def test_a_bad_thread_count_is_refused(count):
    before = cpu.get_num_threads()
    with pytest.raises(PaddleCoreError, match="number of threads"):
        cpu.set_num_threads(count)
    assert cpu.get_num_threads() == before


def test_only_available_instruction_sets_can_be_set():
    for name in cpu.available_isas():
        with running_on(name):
            assert cpu.get_isa() == name
    for name in {"avx2", "avx512", "neon", "mmx", 1} - set(cpu.available_isas()):
        with pytest.raises(PaddleCoreError, match="instruction set"):
            cpu.set_isa(name)


def test_an_instruction_set_caps_the_features():
    allowed = {"portable": set(), "avx2": {"avx2", "avx_vnni"}, "neon": {"neon", "neon_dot"}}
    for name in set(cpu.available_isas()) & set(allowed):
        with running_on(name):
            assert {name} - {"portable"} <= set(cpu.get_features()) <= allowed[name]
            with pytest.raises(PaddleCoreError, match="no feature 'avx512_vnni'"):
                cpu.set_features(["avx512_vnni"])
            cpu.set_features([])
            assert (cpu.get_isa(), set(cpu.get_features())) == (name, {name} - {"portable"})


@pytest.mark.skipif(not Path("/sys/devices/system/cpu/cpu0/cache/index0/size").exists(), reason="asks Linux")
def test_the_probe_agrees_with_the_system():
    if UNDER_QEMU:  # whose /proc is the host's, and whose processor is known
        assert set(cpu.get_features()) == {"neon", "neon_dot"}
        return
    flags = set(Path("/proc/cpuinfo").read_text(encoding="utf-8").split())
    needs = {"avx2": {"avx2", "fma"}, "neon": {"asimd"}}
    assert {name for name in needs if needs[name] <= flags} == set(cpu.available_isas()) & set(needs)
    sizes = Path("/sys/devices/system/cpu").glob("cpu[0-9]*/cache/index0/size")  # cores may differ
    assert f"{cpu.cache_sizes()[0] >> 10}K" in {path.read_text(encoding="utf-8").strip() for path in sizes}


@pytest.mark.skipif("avx512_bf16" not in cpu.available_features(), reason="needs AVX512-BF16")
@pytest.mark.skipif(sys.platform != "linux", reason="asks Linux")
def test_intel_has_no_bfloat16_by_default():
    is_intel = "GenuineIntel" in Path("/proc/cpuinfo").read_text(encoding="utf-8")
    with running_on("avx512"):
        assert ("avx512_bf16" in cpu.get_features()) != is_intel


def test_the_environment_gives_the_defaults():
    code = "from paddle_core.kernels import cpu; print(cpu.get_isa(), cpu.get_num_threads())"
    assert python(code, PADDLE_CORE_ISA="portable", PADDLE_CORE_NUM_THREADS="7").stdout == "portable 7\n"
    ignored = python(code, PADDLE_CORE_ISA="portable", PADDLE_CORE_NUM_THREADS="many")
    assert ignored.stdout == f"portable {usable_cores()}\n"
    assert "PADDLE_CORE_NUM_THREADS=many is ignored" in ignored.stderr


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 8),
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "9000000 100000"}, 8),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "500000 100000"}, 3),
        ("0::/", {"cpu.max": "5 0"}, 8),
        ("3:cpu,cpuacct:/gone", {"cpu,cpuacct/cpu.cfs_quota_us": "1000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 1),
        ("3:cpuacct,cpu:/", {"cpu,cpuacct/cpu.cfs_quota_us": "200", "cpu,cpuacct/cpu.cfs_period_us": "100"}, 2),
        ("3:cpu,cpuacct:/a b", {"cpu/a b/cpu.cfs_quota_us": "300", "cpu/a b/cpu.cfs_period_us": "100"}, 3),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_a_quota_caps_the_affinity_mask(tmp_path, monkeypatch, groups, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(8)), raising=False)
    files = {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{name}": text for name, text in files.items()}}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert usable_cores(str(tmp_path)) == cores


def test_callers_share_the_pool():
    network = Network()
    network.conv(network.conv(network.input(1, 32, 40, 40), 32, 32, 3, 3), 128, 32, 1, 1)
    with running_on(threads=3), ThreadPoolExecutor(4) as callers:
        (expected,) = network.run()
        for (result,) in callers.map(lambda _: network.run(), range(24)):
            np.testing.assert_array_equal(result, expected)


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
@pytest.mark.skipif(UNDER_QEMU, reason="qemu-user aborts if the child of a threaded process starts a thread")
def test_a_forked_child_gets_workers_of_its_own():
    child = """
if os.fork() == 0:
    same = (network.run()[0] == expected).all()
    os._exit(0 if same and len(os.listdir("/proc/self/task")) >= 3 else 1)
print(os.wait()[1])
"""
    assert python(PARALLEL_RUN + child, TSAN_OPTIONS="die_after_fork=0").stdout == "0\n"


def test_idle_workers_use_no_processor_time():
    idle = "time.sleep(0.2); start = time.process_time(); time.sleep(0.3); print(time.process_time() - start)"
    assert float(python(PARALLEL_RUN + idle, OPENBLAS_NUM_THREADS="1").stdout) < 0.05


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_pool_has_no_races(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}

    def build_and_run(*sources):
        command = [
            "cc",
            "-O1",
            "-fsanitize=thread",
            "-pthread",
            f"-I{ROOT}",
            f"-I{ROOT}/include",
            *sources,
            "-o",
            "check",
        ]
        options = {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True, "timeout": 120}
        built = subprocess.run(command, check=False, **options)
        return built if built.returncode else subprocess.run([tmp_path / "check"], check=False, **options)

    (tmp_path / "empty.c").write_text("int main(void) { return 0; }")
    if build_and_run("empty.c").returncode:
        pytest.skip("ThreadSanitizer does not work here")
    sources = ["tests/kernels/native/check_pool.c", "paddle_core/kernels/thread_pool.c", "paddle_core/platform/posix.c"]
    result = build_and_run(*(ROOT / source for source in sources))
    assert result.returncode == 0, result.stderr
