"""paddle-core run"""

import os
import sys
import zipfile
from argparse import Namespace
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import numpy as np

import paddle_core as pc
from paddle_core.cli.files import check_target
from paddle_core.cli.inputs import Inputs, Sample
from paddle_core.cli.optional import optional_package
from paddle_core.cli.terminal import count_text, printing_as_messages, say, shape_text, show, show_json, show_table
from paddle_core.cli.variables import as_numbers
from paddle_core.core.errors import InvalidArgumentError, NotFoundError, PaddleCoreError
from paddle_core.core.op_values import Array
from paddle_core.core.text import plain
from paddle_core.formats.atomic import replace_file
from paddle_core.kernels.cpu import get_features

_VALUES_SHOWN = 8
_LONGEST_KEY = 1000


def run(arguments: Namespace) -> None:
    model = load_with_precision(arguments)
    inputs = Inputs(model, arguments, count=arguments.count)
    names = arguments.fetch or model.fetch_names
    if not names:
        raise InvalidArgumentError("the model has no outputs; --fetch names the variables to compute")
    targets = _targets(arguments, inputs.samples, names)
    several = len(inputs.samples) > 1
    reports = []
    for sample, target in _with_progress(list(zip(inputs.samples, targets, strict=True)), arguments):
        feed = None
        try:
            feed = inputs.feed(sample)
            with printing_as_messages():
                results = model.run(feed, arguments.fetch, timeout=arguments.timeout)
        except PaddleCoreError as error:
            advice = inputs.advice(sample) if feed and isinstance(error, InvalidArgumentError) else ""
            raise type(error)(f"{sample.label}: {error}{advice}" if several else f"{error}{advice}") from None
        arrays = named_arrays(names, results)
        for name, result in zip(names, results, strict=True):
            if not named_arrays([name], [result]):
                say(f"{name!r} holds no dense tensor after the run, and is left out")
        if target is not None:
            replace_file(
                str(target), partial(_write_array if target.suffix.lower() == ".npy" else _write_archive, arrays)
            )
        summaries = [_summary(model, name, array) for name, array in arrays.items()]
        reports.append({"input": sample.label, "outputs": summaries})
    if arguments.json:
        show_json({"runs": reports})
    else:
        _show(reports)
    if arguments.output:
        say(f"wrote {count_text(len(targets), 'file')} in '{arguments.output}'" if several else f"wrote '{targets[0]}'")


def load_with_precision(arguments: Namespace) -> pc.Model:
    if arguments.precision == "bfloat16" and not any("bf16" in feature for feature in get_features()):
        say("no fast bfloat16 instructions are available, so the model runs in float32")
    return pc.load(arguments.model, arguments.params, precision=arguments.precision)


def named_arrays(names: Sequence[str], results: Iterable[Any]) -> dict[str, Array]:
    """The results that are arrays; a tensor array gives NAME[0], NAME[1] and so on."""
    arrays = {}
    for name, result in zip(names, results, strict=True):
        parts = {name: result}
        if isinstance(result, list):
            parts = {_unused(f"{name}[{k}]", names.__contains__): part for k, part in enumerate(result)}
        arrays.update({key: part for key, part in parts.items() if isinstance(part, np.ndarray)})
    return arrays


def _unused(name: str, is_taken: Callable[[str], bool]) -> str:
    while is_taken(name):
        name += "_"
    return name


def _archive_keys(names: Collection[str]) -> dict[str, str]:
    """A key for each name, which a zip file can hold and numpy.load tells from the others.

    To numpy.load, "y.npy" is also another spelling of "y".
    """
    keys: dict[str, str] = {}
    taken: set[str] = set()
    held = {name: plain(name)[:_LONGEST_KEY].replace(os.sep, "/") for name in names}  # zipfile would replace it too
    for name in sorted(names, key=lambda name: (held[name] != name, len(name))):  # ordinary names choose first
        key = keys[name] = _unused(held[name], taken.__contains__)
        taken.update((key, f"{key}.npy", key.removesuffix(".npy")))
        if key != name:
            say(f"output {name[:_LONGEST_KEY]!r} is saved as '{key}'")
    return keys


def _targets(arguments: Namespace, samples: list[Sample], names: list[str]) -> list[Path | None]:
    if arguments.output is None:
        return [None] * len(samples)
    output = Path(arguments.output)
    if output.suffix.lower() in (".npy", ".npz"):
        if len(samples) > 1:
            raise InvalidArgumentError(f"{len(samples)} runs need a folder for --output, not the file '{output}'")
        if output.suffix.lower() == ".npy" and len(names) > 1:
            raise InvalidArgumentError(f"a .npy file holds one array, and there are {len(names)} outputs; use .npz")
        return [check_target(output, arguments.force)]
    distinct = len({sample.label.casefold() for sample in samples}) == len(samples)  # as some file systems see it
    labels = [sample.label if distinct else f"{k}_{sample.label}" for k, sample in enumerate(samples)]
    return [check_target(output / f"{label}.npz", arguments.force) for label in labels]


def _with_progress(
    work: list[tuple[Sample, Path | None]], arguments: Namespace
) -> Iterable[tuple[Sample, Path | None]]:
    if len(work) < 2 or arguments.no_progress or not sys.stderr.isatty():
        return work
    try:
        bar: Iterable[tuple[Sample, Path | None]] = optional_package("tqdm", "a progress bar").tqdm(work, unit="run")
    except NotFoundError as error:
        say(str(error))
        return work
    return bar


def _write_array(arrays: dict[str, Array], file: BufferedIOBase) -> None:
    if len(arrays) != 1:
        raise InvalidArgumentError(f"a .npy file holds one array, and the run gave {len(arrays)}; use .npz")
    np.save(file, next(iter(arrays.values())))


def _write_archive(arrays: dict[str, Array], file: BufferedIOBase) -> None:
    keys = _archive_keys(arrays)
    with zipfile.ZipFile(file, "w") as archive:  # numpy.savez would take an output named "file" for its argument
        for name, array in arrays.items():
            with archive.open(f"{keys[name]}.npy", "w", force_zip64=True) as member:
                np.save(member, array)


def _summary(model: pc.Model, name: str, result: Array) -> dict[str, Any]:
    array = as_numbers(model.program.desc.block(0), name, result)
    dtype = str(result.dtype) if array is result else "bfloat16"
    summary: dict[str, Any] = {"name": name, "dtype": dtype, "shape": list(array.shape)}
    if array.size and array.dtype.kind != "c":
        with np.errstate(all="ignore"):
            summary.update(min=array.min().item(), mean=array.mean(dtype=np.float64).item(), max=array.max().item())
        if array.size <= _VALUES_SHOWN:
            summary["values"] = array.tolist()
    return summary


def _show(reports: list[dict[str, Any]]) -> None:
    for report in reports:
        if len(reports) > 1:
            show(report["input"])
        rows = [(item["name"], item["dtype"], shape_text(item["shape"]), _contents(item)) for item in report["outputs"]]
        show_table(rows, indent="  " * (len(reports) > 1))


def _contents(summary: dict[str, Any]) -> str:
    def number(value: Any) -> str:
        return f"{value:.6g}" if isinstance(value, float) else str(value)

    if "values" in summary:
        return " ".join(map(number, np.ravel(summary["values"]).tolist()))
    return "  ".join(f"{key} {number(summary[key])}" for key in ("min", "mean", "max") if key in summary)
