"""paddle-core convert, extract, reshape, rename and simplify"""

import os
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import paddle_core as pc
from paddle_core.cli.files import check_target
from paddle_core.cli.inspection import op_counts
from paddle_core.cli.parser import once_each
from paddle_core.cli.terminal import count_text, say, shape_text, show_table
from paddle_core.cli.variables import declared
from paddle_core.core.errors import InvalidArgumentError

_SUFFIXES = (".pdmodel", ".pdiparams")


def convert(arguments: Namespace) -> None:
    _edit(arguments, lambda model: model)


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
    prefix = _prefix(arguments)
    for suffix in _SUFFIXES:
        check_target(prefix + suffix, arguments.force)
    model = pc.load(arguments.model, arguments.params)
    edited = change(model)
    edited.save(prefix)

    before, after = (op_counts(each.program.desc).total() for each in (model, edited))
    written = " and ".join(f"'{prefix}{suffix}'" for suffix in _SUFFIXES if Path(prefix + suffix).exists())
    say(f"wrote {written}: {count_text(after, 'op')}{f', from {before:,}' * (before != after)}")
    block = edited.program.desc.block(0)
    ends = [("input", name) for name in edited.feed_names] + [("output", name) for name in edited.fetch_names]
    variables = [(role, declared(block, name)) for role, name in ends]
    show_table(((role, each.name, each.dtype, shape_text(each.shape)) for role, each in variables), indent="")


def _prefix(arguments: Namespace) -> str:
    if bool(arguments.target) == bool(arguments.output):
        raise InvalidArgumentError("say once where to write the result: -o OUT writes OUT.pdmodel and OUT.pdiparams")
    given: str = os.path.expanduser(arguments.target or arguments.output)
    if given.endswith(("/", "\\")) or Path(given).is_dir():
        return str(Path(given, "inference"))
    if given.endswith((".json", ".onnx")):
        raise InvalidArgumentError(f"'{given}' names a format that cannot be written; the result is always a .pdmodel")
    return given.removesuffix(".pdmodel").removesuffix(".pdiparams")
