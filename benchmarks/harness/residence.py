"""The memory that this process has resident, on Linux."""

import re
from pathlib import Path


def resident_bytes(field: str) -> int:
    """`field` is VmRSS for the present, or VmHWM for the peak."""
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])
