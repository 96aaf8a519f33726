"""How many cores this process may use: its affinity mask, capped by a container's quota."""

import math
import os
from collections.abc import Iterator


def usable_cores(root: str = "/") -> int:
    """`root` is where /proc and /sys are found."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min([cores, *(math.ceil(quota) for quota in _quotas(root))]))


def _words(*path: str) -> list[str]:
    try:
        with open(os.path.join(*path), "rb") as file:
            return os.fsdecode(file.read()).split()
    except OSError:
        return []


def _quotas(root: str) -> Iterator[float]:
    """The quota, in cores, of each control group above this process, in version 1 or 2."""
    for line in _words(root, "proc/self/cgroup"):
        controllers, _, group = line.partition(":")[2].partition(":")
        if controllers and "cpu" not in controllers.split(","):
            continue
        parts = [part for part in group.split("/") if part]
        for depth in range(len(parts) + 1):
            folder = os.path.join(root, "sys/fs/cgroup", controllers, *parts[:depth])
            if controllers:
                limit = _words(folder, "cpu.cfs_quota_us") + _words(folder, "cpu.cfs_period_us")
            else:
                limit = _words(folder, "cpu.max")
            if len(limit) == 2 and all(word.isdecimal() and int(word) for word in limit):
                yield int(limit[0]) / int(limit[1])
