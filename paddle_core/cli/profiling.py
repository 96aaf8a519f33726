"""paddle-core profile"""

import json
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import paddle_core as pc
from paddle_core.cli.files import check_target
from paddle_core.cli.inputs import Inputs
from paddle_core.cli.optional import optional_package
from paddle_core.cli.running import load_with_precision
from paddle_core.cli.terminal import count_text, printing_as_messages, say, show, show_json, show_table, size_text
from paddle_core.core.errors import InvalidArgumentError
from paddle_core.formats.atomic import replace_file
from paddle_core.framework.executor import OpEvent


class _Run(NamedTuple):
    events: list[OpEvent]
    peak_bytes: int

    @property
    def start_ns(self) -> int:
        return min((event.begin_ns for event in self.events), default=0)

    @property
    def milliseconds(self) -> float:
        return (max((event.end_ns for event in self.events), default=0) - self.start_ns) / 1e6


def profile(arguments: Namespace) -> None:
    trace = arguments.trace and check_target(arguments.trace, arguments.force)
    plot = arguments.plot and check_target(arguments.plot, arguments.force, ".png", ".svg", ".pdf")
    if trace and plot and trace.resolve() == plot.resolve():
        raise InvalidArgumentError(f"--trace and --plot would both write '{plot}'")
    figures: Any = optional_package("matplotlib.figure", "--plot") if plot else None
    model = load_with_precision(arguments)
    inputs = Inputs(model, arguments, make_up=True)
    if len(inputs.samples) > 1:
        raise InvalidArgumentError(f"a profile is of one run, and --input gives the files of {len(inputs.samples)}")
    (feed,) = inputs
    with printing_as_messages():
        model.run(feed, timeout=arguments.timeout)  # so that what is wrong gets Model's own message
        eager, lazy = (_measure(model, feed, eager_deletion, arguments) for eager_deletion in (True, False))

    leaves = [event for event in eager.events if not event.has_sub_block]
    report = {
        "milliseconds": eager.milliseconds,
        "threads": pc.get_num_threads(),
        "instruction_set": pc.get_isa(),
        "peak_bytes": eager.peak_bytes,
        "peak_bytes_without_eager_deletion": lazy.peak_bytes,
        "types": [_row(group) for group in _grouped(leaves, lambda event: (event.type, event.number_type))],
        "ops": [
            _row(group, block=group[0].block, position=group[0].position, fused=group[0].fused)
            for group in _grouped(leaves, lambda event: (event.block, event.position, event.type, event.number_type))
        ],
    }
    if arguments.json:
        show_json(report)
    else:
        _show(report, arguments.top)
    if trace:
        _write_trace(eager, trace)
    if plot:
        _write_plot(figures.Figure(figsize=(9, 4.5), layout="constrained"), eager, lazy, plot)


def _measure(model: pc.Model, feed: dict[str, Any], eager_deletion: bool, arguments: Namespace) -> _Run:
    executor = pc.Executor(
        eager_deletion=eager_deletion, optimize=not arguments.no_optimize, precision=arguments.precision
    )

    def once() -> _Run:
        events: list[OpEvent] = []
        executor.run(model.program, feed, scope=model.scope, trace=events, timeout=arguments.timeout)
        return _Run(events, executor.peak_bytes)

    once()  # the first run packs the weights
    return min((once() for _ in range(arguments.runs if eager_deletion else 1)), key=lambda run: run.milliseconds)


def _grouped(events: Sequence[OpEvent], key: Callable[[OpEvent], Hashable]) -> list[list[OpEvent]]:
    """Slowest group first."""
    groups = defaultdict(list)
    for event in events:
        groups[key(event)].append(event)
    return sorted(groups.values(), key=lambda group: -_cost(group)["milliseconds"])


def _row(group: Sequence[OpEvent], **details: Any) -> dict[str, Any]:
    return {"type": group[0].type, "number_type": group[0].number_type, **details, **_cost(group)}


def _cost(events: Sequence[OpEvent]) -> dict[str, float]:
    return {"calls": len(events), "milliseconds": sum(event.end_ns - event.begin_ns for event in events) / 1e6}


def _show(report: dict[str, Any], top: int) -> None:
    total = sum(row["milliseconds"] for row in report["types"]) or 1

    def cost(row: dict[str, Any]) -> tuple[str, str, str]:
        return f"{row['milliseconds']:.3f}", f"{row['milliseconds'] / total:.1%}", row["calls"]

    threads = count_text(report["threads"], "thread")
    show(f"Time         {report['milliseconds']:.3f} ms on {threads}, {report['instruction_set']}")
    without = size_text(report["peak_bytes_without_eager_deletion"])
    show(f"Peak memory  {size_text(report['peak_bytes'])} ({without} without eager deletion)")
    show()
    types = [(*cost(row), row["number_type"], row["type"]) for row in report["types"]]
    show_table([("ms", "share", "calls", "ran in", "op type"), *types], [0, 1, 2])
    slowest = [
        (*cost(row), row["block"], row["position"], row["number_type"], _what_ran(row["fused"]) or row["type"])
        for row in report["ops"][:top]
    ]
    if slowest:
        show()
        show_table([("ms", "share", "calls", "block", "op", "ran in", "slowest ops"), *slowest], [0, 1, 2, 3, 4])


def _what_ran(fused: Sequence[str]) -> str:
    return ", ".join(op_type if count == 1 else f"{count} {op_type}" for op_type, count in Counter(fused).items())


def _write_trace(run: _Run, target: Path) -> None:
    """In the Trace Event format: a slice for each op, and a counter of live bytes."""
    start, entries = run.start_ns, []
    for event in sorted(run.events, key=lambda event: (event.begin_ns, -event.end_ns)):
        begin, end = (event.begin_ns - start) / 1e3, (event.end_ns - start) / 1e3
        details = {"block": event.block, "op": event.position, "fused": " + ".join(event.fused)}
        details["number_type"] = event.number_type
        entries.append({"name": event.type, "ph": "X", "ts": begin, "dur": round(end - begin, 3), "args": details})
        entries.append({"name": "live", "ph": "C", "ts": end, "args": {"bytes": event.live_bytes}})
    contents = json.dumps({"traceEvents": [{**entry, "pid": 1, "tid": 1} for entry in entries]}).encode()
    replace_file(str(target), lambda file: file.write(contents))
    say(f"wrote '{target}'")


def _write_plot(figure: Any, eager: _Run, lazy: _Run, target: Path) -> None:
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, run, state, colour in zip(panels, (eager, lazy), ("on", "off"), ("#1f77b4", "#d95f02"), strict=True):
        megabytes = [event.live_bytes / 1e6 for event in run.events]
        axes.fill_between(range(len(megabytes)), megabytes, step="mid", color=colour, alpha=0.8, linewidth=0.5)
        axes.set(title=f"Eager deletion {state}: peak {size_text(run.peak_bytes)}", xlabel="ops run")
        axes.margins(x=0)
        axes.grid(axis="y", alpha=0.3)
    panels[0].set(ylabel="live tensors (MB)", ylim=(0, None))
    replace_file(str(target), lambda file: figure.savefig(file, format=target.suffix[1:].lower(), dpi=130))
    say(f"wrote '{target}'")
