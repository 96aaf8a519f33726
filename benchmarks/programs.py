"""Parsing, cloning and editing programs from Python, beside Paddle 2.6.2; and how the costs grow."""

import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from harness import peers
from harness.report import Report, seconds
from harness.timing import best_time
from harness.worker import Worker, alternate

MODEL = "ocr_v4_det"
TARGETS = {
    "parse to Program": 25,
    "clone": 50,
    "clone, then read every name and type": 8,
    "serialize after an edit": 25,
    "_rebuild_from_desc": 10,
    "_clone_variable of every tensor": 4,
}
SIZES = (10_000, 100_000)
MOST_GROWTH = 13  # for ten times the ops, which no longer fit the caches


def program_class(engine: str) -> Any:
    if engine == "ours":
        from paddle_core.framework import Program

        return Program
    import paddle

    paddle.enable_static()
    return paddle.static.Program


@cache
def workloads(engine: str, path: str) -> dict[str, Callable[[], object]]:
    """The same code for both engines, in the order of TARGETS."""
    program_type = program_class(engine)
    data = Path(path).read_bytes()
    program = program_type.parse_from_string(data)
    rebuilt = program.clone()
    edited = program.global_block().ops[5]
    tensors = [var for var in program.list_vars() if var.name not in ("feed", "fetch")]

    def clone_and_read() -> object:
        clone = program.clone()
        return [var.name for var in clone.list_vars()], [op.type for block in clone.blocks for op in block.ops]

    def edit_and_serialize() -> object:
        edited._set_attr("op_device", "cpu")
        return program.desc.serialize_to_string()

    def rebuild() -> None:
        rebuilt._rebuild_from_desc(type(program.desc)(program.desc))  # Paddle uses its argument up

    def clone_variables() -> None:
        block = program_type().global_block()
        for var in tensors:
            block._clone_variable(var)

    parse = partial(program_type.parse_from_string, data)
    functions = (parse, program.clone, clone_and_read, edit_and_serialize, rebuild, clone_variables)
    return dict(zip(TARGETS, functions, strict=True))


def time_work(engine: str, path: str, work: str) -> float:
    return best_time(workloads(engine, path)[work], 0.1)


def chain_of(length: int) -> Any:
    program = program_class("ours")()
    block = program.global_block()
    last = block.create_var(name="v0", shape=[-1, 4], dtype="float32")
    for index in range(1, length + 1):
        source, last = last, block.create_var(name=f"v{index}")
        block.append_op(type="relu", inputs={"X": source}, outputs={"Out": last})
    return program


def time_chain(length: int, count: int) -> dict[str, float]:
    """The mean times for `count` chains of ops, of which pruning keeps the first half."""
    marks = [time.perf_counter()]
    kept = [[chain_of(length) for _ in range(count)]]
    marks.append(time.perf_counter())
    for copy in (lambda program: program.clone(), lambda program: program.prune(f"v{length // 2}")):
        kept.append(list(map(copy, kept[0])))
        marks.append(time.perf_counter())
    times = {work: (marks[step + 1] - marks[step]) / count for step, work in enumerate(("build", "clone", "prune"))}
    return {**times, "all three,": sum(times.values())}


def compare_with_paddle(report: Report, works: list[str]) -> None:
    path = str(peers.real_model(MODEL) / "inference.pdmodel")
    with Worker("ours", __name__) as ours, Worker("paddle2", __name__) as paddle:
        for work in works:
            workers = {"ours": ours, "paddle": paddle}
            timers = {name: partial(worker.call, "time_work", name, path, work) for name, worker in workers.items()}
            times = alternate(timers, 2 if report.quick else 5)
            report.compare(work, times["ours"], "Paddle 2.6.2", times["paddle"], TARGETS[work])


def measure_growth(report: Report) -> None:
    def time_in_new_process(size: int) -> Any:
        # Ten small programs stand against one large, so that both take as much fresh memory and meet as much noise.
        with Worker("ours", __name__) as ours:
            ours.call("time_chain", 10, 1)  # imports the op table
            return ours.call("time_chain", size, max(SIZES) // size)

    rounds = [[time_in_new_process(size) for size in SIZES] for _ in range(1 if report.quick else 5)]
    for work in rounds[0][0]:
        small, large = (min(times[work] for times in size) for size in zip(*rounds, strict=True))
        detail = f"{seconds(large):>9}  against {seconds(small)}"
        report.ratio(f"{work} {SIZES[1]:,} ops over {SIZES[0]:,}", large / small, detail=detail, at_most=MOST_GROWTH)


def main(report: Report) -> None:
    if works := [work for work in TARGETS if report.only in work]:
        compare_with_paddle(report, works)
    if report.only in "growth":
        measure_growth(report)
