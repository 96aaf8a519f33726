"""Only platform/ asks which system or processor this is, or speaks to one directly."""

import re

import pytest

from tests.imports import PACKAGE, ROOT, SUFFIXES

# Macros such as __AVX2__ are not among these: they tell which flags one copy of a kernel is compiled with.
PROCESSOR = r"\b(__x86_64__|__amd64__|__i386__|__aarch64__|__arm64__|__arm__|_M_X64|_M_ARM64|__builtin_cpu_\w+)\b"
SYSTEM = r"\b(_WIN32|_WIN64|_MSC_VER|__MINGW\d+__|__linux__|__APPLE__|__unix__|__GLIBC__)\b"
C_INTERFACES = (
    r"<(windows|unistd|pthread|sched|signal|time|cpuid|stdatomic|sys/\w+)\.h>|\bfrom posix\."
    r"|\b(__atomic_|__sync_|pthread_|_mm_[gs]etcsr)"
)
PYTHON_INTERFACES = (
    r"\b(sys\.platform|os\.(name|uname|fork|register_at_fork|sched_\w+|exec\w+|fch\w+|O_NOFOLLOW))\b"
    r"|^\s*(import|from) (platform|fcntl|msvcrt|resource|termios|winreg|_winapi)\b"
)
KERNEL_TABLE = PACKAGE / "kernels/products/table.c"  # has rows for each processor


def files_that_match(pattern):
    sources = (path for path in (*PACKAGE.rglob("*"), *ROOT.glob("include/*/*")) if path.suffix in SUFFIXES)
    return {path for path in sources if re.search(pattern, path.read_text("utf-8"), re.MULTILINE)}


@pytest.mark.parametrize("pattern", [PROCESSOR, SYSTEM, C_INTERFACES, PYTHON_INTERFACES], ids=range(4))
def test_only_the_platform_layer_knows_the_platform(pattern):
    found = files_that_match(pattern)
    inside = {path for path in found if path.parent == PACKAGE / "platform"}
    assert inside, "the pattern finds nothing even where it should"
    assert found - inside <= ({KERNEL_TABLE} if pattern is PROCESSOR else set())
