"""Training a recurrent network that is written with while_loop, beside Paddle 2.6.2."""

import math
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from harness.report import Report, megabytes
from harness.timing import best_time
from harness.worker import Worker, alternate

STEPS, BATCH, HIDDEN = 1000, 16, 32


def interface(engine: str) -> tuple[Any, Any]:
    """What stands for paddle and paddle.static."""
    if engine == "ours":
        import paddle_core as pc

        pc.set_num_threads(1)
        return pc.framework, pc.framework
    import paddle

    paddle.enable_static()
    return paddle, paddle.static


@cache
def trainer(engine: str) -> Callable[[int], float]:
    """One SGD update through `steps` of h = tanh(h @ w + x + b), with the same code for both engines."""
    lib, static = interface(engine)
    program, startup = static.Program(), static.Program()
    with static.program_guard(program, startup):
        x, steps = static.data("x", [BATCH, HIDDEN], "float32"), static.data("steps", [1], "int64")
        w = static.create_parameter([HIDDEN, HIDDEN], "float32", name="w")
        b = static.create_parameter([HIDDEN], "float32", name="b", is_bias=True)
        start = [lib.zeros([1], "int64"), x + b]
        _, h = static.nn.while_loop(lambda i, h: i < steps, lambda i, h: [i + 1, lib.tanh(h @ w + x + b)], start)
        loss = lib.mean(h * h)
        lib.optimizer.SGD(0.1).minimize(loss)

    rng = np.random.default_rng(0)
    executor = static.Executor()
    executor.run(startup)
    # Orthogonal, with small inputs, so that the gradient stays clear of denormal numbers for all the steps.
    weight = np.linalg.qr(rng.normal(size=(HIDDEN, HIDDEN)))[0].astype("float32")
    inputs = rng.normal(0, 0.01, (BATCH, HIDDEN)).astype("float32")
    place = None if engine == "ours" else lib.CPUPlace()

    def train(count: int) -> float:
        """Starts from the same weights each time, and returns how far they moved."""
        tensors = [static.global_scope().find_var(name).get_tensor() for name in ("w", "b")]
        for tensor, value in zip(tensors, (weight, np.zeros(HIDDEN, "float32")), strict=True):
            tensor.set(value, place)
        executor.run(program, {"x": inputs, "steps": np.array([count])}, [loss])
        return float(np.abs(np.array(tensors[0]) - weight).sum())

    return train


def resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def added_memory(engine: str) -> tuple[int, float]:
    """How far the first long run takes resident memory past where a short one left it; and that run's result."""
    train = trainer(engine)
    train(2)
    before = resident_bytes("VmRSS")
    moved = train(STEPS)
    return resident_bytes("VmHWM") - before, moved


def time_update(engine: str) -> float:
    return best_time(partial(trainer(engine), STEPS), 0.1)


def main(report: Report) -> None:
    if report.only not in f"RNN of {STEPS:,} steps":
        return
    with Worker("ours", __name__) as ours, Worker("paddle2", __name__) as paddle:
        workers = {"ours": ours, "paddle": paddle}
        (our_bytes, our_result), (their_bytes, their_result) = (
            worker.call("added_memory", name) for name, worker in workers.items()
        )
        if not math.isclose(our_result, their_result, rel_tol=1e-2):
            raise RuntimeError(f"the engines' updates differ: {our_result} against {their_result}")
        timers = {name: partial(worker.call, "time_update", name) for name, worker in workers.items()}
        times = alternate(timers, 2 if report.quick else 5)
    report.compare(f"RNN of {STEPS:,} steps: one update", times["ours"], "Paddle 2.6.2", times["paddle"], 10)
    report.compare(f"RNN of {STEPS:,} steps: added memory", our_bytes, "Paddle 2.6.2", their_bytes, 2, megabytes)
