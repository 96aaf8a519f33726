"""paddle-core quantize"""

import sys
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

import paddle_core as pc
from paddle_core.cli.editing import check_destination, files_of, write_model
from paddle_core.cli.inputs import Inputs
from paddle_core.cli.terminal import count_text, printing_as_messages, say, show, show_json, show_table, size_text
from paddle_core.core.errors import InvalidArgumentError, PaddleCoreError

_TIMED_SECONDS, _TIMED_ROUNDS = 1, 20  # timing ends with whichever comes first


def quantize(arguments: Namespace) -> None:
    prefix, format = check_destination(arguments)
    has_samples = bool(arguments.input or arguments.random or arguments.shape)
    if arguments.count > 1 and not has_samples:
        raise InvalidArgumentError("--count is for made-up inputs, and needs --random")
    model = pc.load(arguments.model, arguments.params)
    _refuse_the_source(model, files_of(prefix, format))
    inputs = Inputs(model, arguments, make_up=not has_samples, count=arguments.count)
    if not has_samples:
        say("no --input gives samples, so only the weights are quantised")
    elif not arguments.input:
        say("ranges that are calibrated on made-up inputs may not suit real ones")
    progress = None if arguments.no_progress else _Progress(len(inputs.samples))
    with printing_as_messages():
        samples = inputs if has_samples else None
        quantized = model.quantize(samples, tolerance=arguments.tolerance, progress=progress, timeout=arguments.timeout)
        times = _milliseconds([model, quantized], inputs, arguments.timeout)
    write_model(model, quantized, prefix, format, arguments.opset)

    assert quantized.quantization is not None
    report = {
        "samples": quantized.quantization.samples,
        "weight_bytes": [sum(weight.nbytes for weight in each.weights.values()) for each in (model, quantized)],
        "milliseconds": times,
        "error": quantized.quantization.error,
        "layers": [layer._asdict() for layer in quantized.quantization.layers],
    }
    if arguments.json:
        show_json(report)
    else:
        _show(report)


def _refuse_the_source(model: pc.Model, targets: list[str]) -> None:
    assert model.origin is not None
    sources = [source for source in (model.origin.program_file, model.origin.weights_file) if source]
    for target in filter(Path.exists, map(Path, targets)):
        if any(map(target.samefile, sources)):
            raise InvalidArgumentError(f"'{target}' is the original, which quantising cannot restore: write elsewhere")


class _Progress:
    """A terminal gets a line that counts up. A log gets a line at the end of each stage."""

    def __init__(self, samples: int) -> None:
        self._samples = samples

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        total = total or self._samples
        if sys.stderr.isatty():
            print(f"\r{stage}: {done} of {total}", end="\n" * (done == total), file=sys.stderr, flush=True)
        elif done == total:
            say(f"{stage}: {done} of {total}")


def _milliseconds(models: list[pc.Model], inputs: Inputs, timeout: float | None) -> list[float] | None:
    """Each model's quickest run, taking turns. None if they cannot run on a made-up input."""

    def once(model: pc.Model) -> float:
        begin = time.perf_counter()
        model.executor.run(model.program, feed, scope=model.scope.snapshot(), timeout=timeout)  # it may keep state
        return (time.perf_counter() - begin) * 1e3

    try:
        feed = inputs.feed(inputs.samples[0])
        rounds = [list(map(once, models))]
        end = time.perf_counter() + _TIMED_SECONDS
        while len(rounds) < _TIMED_ROUNDS and time.perf_counter() < end:
            rounds.append(list(map(once, models)))
    except PaddleCoreError:
        return None
    return [min(times) for times in zip(*rounds, strict=True)]


def _show(report: dict[str, Any]) -> None:
    (before, after), times, error = report["weight_bytes"], report["milliseconds"], report["error"]
    source = count_text(report["samples"], "sample") if report["samples"] else "made-up inputs"
    unmeasured = "not measured: the model does not run on made-up inputs"
    forms = [layer["form"] for layer in report["layers"]]
    show(f"Size    {size_text(after)} of weights, from {size_text(before)} ({after / before:.0%})")
    show(f"Speed   {f'{times[1]:.3g} ms, from {times[0]:.3g} ms' if times else unmeasured}")
    show(f"Error   {unmeasured if error is None else f'{error:.2%} on {source}'}")
    show(f"Layers  {', '.join(f'{forms.count(form)} in {form}' for form in sorted(set(forms), reverse=True))}")
    left_alone = [
        (each["weight"], each["op_type"], each["form"], _percent(each["effect"]), each["reason"])
        for each in report["layers"]
        if each["reason"]
    ]
    if left_alone:
        show()
        show_table([("left alone", "op", "runs in", "effect", "because"), *left_alone], [3])


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.2%}"
