"""paddle-core convert, extract, reshape, rename and simplify"""

import os
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import paddle_core as pc
from paddle_core.cli.files import check_target
from paddle_core.cli.inspection import op_counts
from paddle_core.cli.parser import once_each
from paddle_core.cli.terminal import Exit, count_text, say, shape_text, show_table
from paddle_core.cli.variables import declared
from paddle_core.cli.verifying import Verification
from paddle_core.core.errors import InvalidArgumentError
from paddle_core.formats.saving import destination
from paddle_core.formats.writers import WRITERS


def convert(arguments: Namespace) -> Exit:
    prefix, format = check_destination(arguments)
    if arguments.verify and format != "onnx":
        raise InvalidArgumentError("--verify is for ONNX; 'paddle-core diff' compares two of Paddle's models")
    if not arguments.verify and (arguments.input or arguments.shape or arguments.random):
        raise InvalidArgumentError("inputs are for --verify; 'paddle-core reshape' changes a model's shapes")
    model = pc.load(arguments.model, arguments.params)
    verification = Verification(model, arguments) if arguments.verify else None
    _save(model, model, prefix, format, arguments.opset)
    return Exit.OK if verification is None else verification.run(prefix + WRITERS[format].program_suffix)


def extract(arguments: Namespace) -> None:
    if not (arguments.inputs or arguments.outputs):
        raise InvalidArgumentError("say where to cut, with --inputs or --outputs")
    _edit(arguments, lambda model: model.extract(inputs=arguments.inputs, outputs=arguments.outputs))


def reshape(arguments: Namespace) -> None:
    _edit(arguments, lambda model: model.reshape(once_each(arguments.shape, "--shape")))


def rename(arguments: Namespace) -> None:
    _edit(arguments, lambda model: model.rename(once_each(arguments.name, "--name")))


def simplify(arguments: Namespace) -> None:
    _edit(arguments, lambda model: model.simplify())


def _edit(arguments: Namespace, change: Callable[[pc.Model], pc.Model]) -> None:
    prefix, format = check_destination(arguments)
    model = pc.load(arguments.model, arguments.params)
    _save(model, change(model), prefix, format, arguments.opset)


def write_model(model: pc.Model, edited: pc.Model, prefix: str, format: str, opset: int | None) -> None:
    edited.save(prefix, format=format, opset=opset)
    before, after = (op_counts(each.program.desc).total() for each in (model, edited))
    written = " and ".join(f"'{path}'" for path in files_of(prefix, format) if Path(path).exists())
    say(f"wrote {written}: {count_text(after, 'op')}{f', from {before:,}' * (before != after)}")


def _save(model: pc.Model, edited: pc.Model, prefix: str, format: str, opset: int | None) -> None:
    write_model(model, edited, prefix, format, opset)
    block = edited.program.desc.block(0)
    ends = [("input", name) for name in edited.feed_names] + [("output", name) for name in edited.fetch_names]
    variables = [(role, declared(block, name)) for role, name in ends]
    show_table(((role, each.name, each.dtype, shape_text(each.shape)) for role, each in variables), indent="")


def files_of(prefix: str, format: str) -> list[str]:
    return [prefix + WRITERS[format].program_suffix, prefix + WRITERS[format].weights_suffix]


def check_destination(arguments: Namespace) -> tuple[str, str]:
    """The prefix and the format. Files that are in the way are refused before any work is done."""
    if bool(arguments.target) == bool(arguments.output):
        raise InvalidArgumentError("say once where to write the result: -o OUT writes OUT.pdmodel and OUT.pdiparams")
    given: str = os.path.expanduser(arguments.target or arguments.output)
    if given.endswith(("/", "\\")) or Path(given).is_dir():
        given = str(Path(given, "inference"))
    prefix, format = destination(given, arguments.format)
    for path in files_of(prefix, format):
        check_target(path, arguments.force)
    return prefix, format
