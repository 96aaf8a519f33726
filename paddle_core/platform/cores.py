"""How many cores this process may use: its affinity mask, capped by a container's quota."""

import math
import os
from collections.abc import Iterator
from itertools import product


def usable_cores(root: str = "/") -> int:
    """`root` is where /proc and /sys are found."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min([cores, *(math.ceil(quota) for quota in _quotas(root))]))


def _read(*path: str) -> str:
    try:
        with open(os.path.join(*path), "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def _cpu_mounts(groups: str) -> list[str]:
    """Version 1 names a folder after its controllers, though not always in the order that /proc gives."""
    try:
        return [name for name in os.listdir(groups) if "cpu" in name.split(",")]
    except OSError:
        return []


def _quotas(root: str) -> Iterator[float]:
    """The quota, in cores, of each control group above this process, in version 1 or 2."""
    groups = os.path.join(root, "sys/fs/cgroup")
    for line in _read(root, "proc/self/cgroup").splitlines():
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers:
            mounts, files = [""], ["cpu.max"]
        elif "cpu" in controllers.split(","):
            mounts, files = _cpu_mounts(groups), ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        parts = [part for part in group.split("/") if part]
        for mount, depth in product(mounts, range(len(parts) + 1)):
            limit = [word for name in files for word in _read(groups, mount, *parts[:depth], name).split()]
            if len(limit) == 2 and all(word.isdecimal() and int(word) for word in limit):
                yield int(limit[0]) / int(limit[1])
