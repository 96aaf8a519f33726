"""Training beside Paddle 2.6.2: a recurrent network that is written with while_loop, and convolutional ones."""

import math
from collections.abc import Callable
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from harness.report import Report, megabytes
from harness.residence import resident_bytes
from harness.timing import best_time
from harness.worker import Worker, alternate

STEPS, BATCH, HIDDEN = 1000, 16, 32
IMAGES, CLASSES = [32, 3, 32, 32], 10


def interface(engine: str) -> tuple[Any, Any]:
    """What stands for paddle and paddle.static."""
    if engine == "ours":
        import paddle_core as pc

        pc.set_num_threads(1)
        return pc.framework, pc.framework
    import paddle

    paddle.enable_static()
    return paddle, paddle.static


def place_of(engine: str) -> Any:
    return None if engine == "ours" else interface(engine)[0].CPUPlace()


@cache
def rnn_trainer(engine: str) -> Callable[[int], float]:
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

    def train(count: int) -> float:
        """Starts from the same weights each time, and returns how far they moved."""
        tensors = [static.global_scope().find_var(name).get_tensor() for name in ("w", "b")]
        for tensor, value in zip(tensors, (weight, np.zeros(HIDDEN, "float32")), strict=True):
            tensor.set(value, place_of(engine))
        executor.run(program, {"x": inputs, "steps": np.array([count])}, [loss])
        return float(np.abs(np.array(tensors[0]) - weight).sum())

    return train


def added_memory(engine: str) -> tuple[int, float]:
    """How far the first long run takes resident memory past where a short one left it; and that run's result."""
    train = rnn_trainer(engine)
    train(2)
    before = resident_bytes("VmRSS")
    moved = train(STEPS)
    return resident_bytes("VmHWM") - before, moved


def time_update(engine: str) -> float:
    return best_time(partial(rnn_trainer(engine), STEPS), 0.1)


def plain_features(nn: Any, x: Any) -> Any:
    for channels in (32, 64, 128):
        x = nn.batch_norm(nn.conv2d(x, channels, 3, padding=1, bias_attr=False), act="relu")
        x = nn.max_pool2d(x, 2)
    return x


def separable_features(nn: Any, x: Any) -> Any:
    x = nn.conv2d(x, 32, 3, padding=1, act="relu")
    for channels, stride in ((64, 2), (64, 1), (128, 2), (128, 1)):
        y = nn.batch_norm(nn.conv2d(x, x.shape[1], 3, stride, 1, groups=x.shape[1], bias_attr=False), act="relu")
        y = nn.batch_norm(nn.conv2d(y, channels, 1, bias_attr=False))
        x = nn.relu(x + y if stride == 1 else y)
    return nn.adaptive_avg_pool2d(x, 1)


# By name: the layers before the classifier, and the optimiser.
CNNS = {"plain CNN": (plain_features, "Momentum"), "separable CNN": (separable_features, "Adam")}


@cache
def cnn_trainer(engine: str, name: str) -> Callable[[], float]:
    """A step on one fixed batch, which returns the loss. Both engines start from the same weights."""
    lib, static = interface(engine)
    features, optimizer = CNNS[name]
    nn = SimpleNamespace(**vars(lib.nn.functional) | {"conv2d": static.nn.conv2d, "batch_norm": static.nn.batch_norm})
    program, startup = static.Program(), static.Program()
    with static.program_guard(program, startup):
        x, label = static.data("x", IMAGES, "float32"), static.data("label", [IMAGES[0], 1], "int64")
        loss = nn.cross_entropy(static.nn.fc(features(nn, x), CLASSES), label)
        getattr(lib.optimizer, optimizer)(1e-3).minimize(loss)

    rng = np.random.default_rng(0)
    executor = static.Executor()
    executor.run(startup)
    for weight in program.all_parameters():
        if len(weight.shape) > 1:
            value = rng.normal(0, 0.05, weight.shape).astype("float32")
            static.global_scope().find_var(weight.name).get_tensor().set(value, place_of(engine))
    feed = {"x": rng.normal(size=IMAGES).astype("float32"), "label": rng.integers(0, CLASSES, (IMAGES[0], 1))}
    return lambda: float(executor.run(program, feed, [loss])[0])


def third_loss(engine: str, name: str) -> float:
    return [cnn_trainer(engine, name)() for _ in range(3)][-1]


def time_step(engine: str, name: str) -> float:
    return best_time(cnn_trainer(engine, name), 0.2)


def compare_cnn(report: Report, name: str) -> None:
    one_thread = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    with Worker("ours", __name__) as ours, Worker("paddle2", __name__, one_thread) as paddle:
        workers = {"ours": ours, "paddle": paddle}
        our_loss, their_loss = (worker.call("third_loss", engine, name) for engine, worker in workers.items())
        if not math.isclose(our_loss, their_loss, rel_tol=1e-3):
            raise RuntimeError(f"the engines' losses differ: {our_loss} against {their_loss}")
        timers = {engine: partial(worker.call, "time_step", engine, name) for engine, worker in workers.items()}
        times = alternate(timers, 2 if report.quick else 5)
    report.compare(f"{name}: one step", times["ours"], "Paddle 2.6.2", times["paddle"], 3)


def compare_rnn(report: Report) -> None:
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


def main(report: Report) -> None:
    if report.only in f"RNN of {STEPS:,} steps":
        compare_rnn(report)
    for name in CNNS:
        if report.only in name:
            compare_cnn(report, name)
