"""A long-lived process: changing input shapes, loading and dropping models, and work ten times the size."""

import gc
import os
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from harness import peers
from harness.report import Report, megabytes
from harness.worker import Worker


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def growth(step: Callable[[], object], count: int) -> tuple[int, int]:
    """The highest RSS in the first tenth of `count` steps, and in the last tenth."""
    sizes = []
    for _ in range(count):
        step()
        sizes.append(resident_bytes())
    return max(sizes[: count // 10]), max(sizes[-count // 10 :])


def changing_shapes(count: int) -> tuple[int, int]:
    import numpy as np

    import paddle_core as pc

    model, random = pc.load(peers.real_model("ocr_v4_cls")), np.random.RandomState(0)
    return growth(lambda: model.run([np.zeros((random.randint(1, 3), 3, 48, random.randint(16, 200)), "f")]), count)


def load_and_drop(count: int) -> tuple[int, int]:
    import numpy as np

    import paddle_core as pc

    image = np.zeros((1, 3, 48, 192), "float32")
    return growth(lambda: pc.load(peers.real_model("ocr_v4_cls")).run([image]), count)


@cache
def save_layers(layers: int, width: int) -> str:
    """A stack of dense layers, each with weights of 256 by `width`."""
    import paddle_core as pc
    from paddle_core import framework as F

    main, startup, scope = F.Program(), F.Program(), pc.Scope()
    with F.program_guard(main, startup):
        x = F.data("x", [-1, 256], "float32")
        for _ in range(layers):
            x = F.fc(F.fc(x, width, activation="tanh"), 256)
    pc.Executor().run(startup, scope=scope)
    prefix = peers.work_folder("soak") / f"layers_{layers}_{width}"
    pc.Model(main, scope).extract(["x"], [x.name]).save(prefix)
    return str(prefix)


def load_and_run(prefix: str, batch: int) -> tuple[float, int]:
    """The time that it takes, and the memory that the model then holds."""
    import numpy as np

    import paddle_core as pc
    from paddle_core.core.memory import allocated

    pc.set_num_threads(1)
    feed: dict[str, Any] = {"x": np.ones((batch, 256), "float32")}
    gc.collect()
    before, begin = allocated()[0], time.perf_counter()
    model = pc.load(prefix)
    model.run(feed)
    return time.perf_counter() - begin, allocated()[0] - before


def cost_in_new_process(prefix: str, batch: int) -> list[float]:
    """Repeated in one process, only the smaller size would find its memory mapped and in the cache."""
    with Worker("ours", __name__) as ours:
        ours.call("load_and_run", save_layers(1, 1), 1)  # imports everything
        return list(ours.call("load_and_run", prefix, batch))


def main(report: Report) -> None:
    share = 10 if report.quick else 1
    for work, count, what in (("changing_shapes", 10_000, "changing shapes"), ("load_and_drop", 1000, "loads")):
        with Worker("ours", __name__) as ours:
            early, late = ours.call(work, count // share)
        detail = f"{megabytes(late):>9}  at first {megabytes(early)}"
        report.ratio(f"RSS after {count // share:,} {what}", late / early, detail=detail, at_most=1.05)
    sizes = {"ops": ([20, 64, 1], [200, 64, 1]), "weight size": ([2, 2048, 1], [2, 20480, 1]),
             "batch": ([2, 256, 1000], [2, 256, 10_000])}  # fmt: skip
    for what, pair in sizes.items():
        cases = [(save_layers(layers, width), batch) for layers, width, batch in pair]
        rounds = [[cost_in_new_process(*case) for case in cases] for _ in range(1 if report.quick else 7)]
        for index, measure in enumerate(("time", "memory")):
            small, large = (min(cost[index] for cost in costs) for costs in zip(*rounds, strict=True))
            report.ratio(f"{measure} at ten times the {what}", large / small, at_most=15)
