"""What stays resident beside a model's weights, and the peak of loading and running one."""

from typing import Any

from harness import engines, zoo
from harness.report import Report, megabytes
from harness.residence import resident_bytes
from harness.worker import Worker, WorkerError

LAYERS, CHANNELS, SIZE = 30, 512, 32
STACK = f"{LAYERS} convolutions of {CHANNELS} channels"
ATTENTION = "attention over 4,096 tokens, against 1,024"


def stack_memory() -> tuple[int, int]:
    """The bytes of the weights of a stack of 3x3 convolutions, and all that it has added after two runs."""
    import numpy as np

    import paddle_core as pc

    static, before = pc.framework, resident_bytes("VmRSS")
    program, startup = static.Program(), static.Program()
    with static.program_guard(program, startup):
        y = static.data("x", [1, CHANNELS, SIZE, SIZE], "float32")
        for _ in range(LAYERS):
            y = static.nn.batch_norm(static.nn.conv2d(y, CHANNELS, 3, padding=1), act="relu", is_test=True)
    executor = static.Executor()
    executor.run(startup)
    for _ in range(2):
        executor.run(program, {"x": np.ones((1, CHANNELS, SIZE, SIZE), "float32")}, [y])
    return LAYERS * CHANNELS * CHANNELS * 9 * 4, resident_bytes("VmRSS") - before


def attention_memory(tokens: int) -> int:
    """What a run of 12 heads of attention adds to the peak."""
    import numpy as np

    import paddle_core as pc

    static, program = pc.framework, pc.framework.Program()
    with static.program_guard(program):
        x = static.data("x", [1, 12, -1, 64], "float32")
        y = static.matmul(static.softmax(static.matmul(x, x, transpose_y=True)), x)
    executor, feed = static.Executor(), np.ones((1, 12, tokens, 64), "float32")
    executor.run(program, {"x": feed[:, :, :1]}, [y])
    before = resident_bytes("VmRSS")
    executor.run(program, {"x": feed}, [y])
    return resident_bytes("VmHWM") - before


def compare_lengths(report: Report) -> None:
    """Four times the length takes four times the memory if that grows linearly, and sixteen if the scores are held."""
    added = []
    for tokens in (1024, 4096):
        with Worker("ours", __name__) as worker:
            added.append(worker.call("attention_memory", tokens))
    short, long = added
    report.ratio(ATTENTION, long / short, detail=f"{megabytes(long):>9}  1,024 tokens {megabytes(short)}", at_most=5)


def load_and_run(engine: str, model: dict[str, Any]) -> int:
    engines.load(engine, model, 1)
    engines.time_run(0)
    return engines.peak_rss()


def compare_peaks(report: Report, name: str) -> None:
    model, peaks = zoo.describe(name), {}
    for engine in ["ours", "ONNX Runtime"] if report.quick else engines.ENGINES:
        with Worker(engines.ENGINES[engine][0], __name__) as worker:
            try:
                peaks[engine] = worker.call("load_and_run", engine, model)
            except WorkerError:
                if engine == "ours":
                    raise
                report.note(f"{engine} cannot run {name}")
    ours = peaks.pop("ours")
    for engine in sorted(peaks, key=peaks.__getitem__):
        report.compare(f"{name}, peak RSS", ours, engine, peaks[engine], 1, megabytes)


def main(report: Report) -> None:
    if report.only in STACK:
        with Worker("ours", __name__) as worker:
            weights, added = worker.call("stack_memory")
        detail = f"{megabytes(added):>9}  weights {megabytes(weights)}"
        report.ratio(f"{STACK}, resident", added / weights, detail=detail, at_most=2.3)
    if report.only in ATTENTION:
        compare_lengths(report)
    for name in ("resnet50", "bert_base"):
        if report.only in name:
            compare_peaks(report, name)
