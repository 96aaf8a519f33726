"""The subcommands and their options. Each names its handler, which is imported only when it runs."""

import argparse
import math
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NoReturn

from paddle_core import __version__
from paddle_core.cli.operands import take_after_assignments, take_operands
from paddle_core.cli.terminal import Exit, say
from paddle_core.core.errors import InvalidArgumentError, did_you_mean

_HELP_WIDTH = 80
_MODEL_HELP = "a model of any format: its folder, archive or prefix, or its program or weights file"
_EXIT_CODES = "exit status: 0 done, 1 check or diff found something, 2 bad command line, 3 failed, 130 interrupted"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # Left to itself, argparse would ask the terminal for its width once for every option.
        super().__init__(formatter_class=partial(argparse.HelpFormatter, width=_HELP_WIDTH), **options)
        self.commands: list[str] = []
        self._operands: dict[str, str | None] = {}  # each with the name to report if it may not be left out
        self._lists: list[str] = []
        self._assignment_lists: list[str] = []
        self._list_parsers: dict[str, Callable[[str], Any]] = {}

    def error(self, message: str) -> NoReturn:
        say(f"{self.prog}: {message}")
        say(f"Run '{self.prog} --help' for the options.")
        self.exit(Exit.USAGE)

    def add_operand(self, name: str, *, optional: bool = False, **options: Any) -> None:
        """A positional argument. Whether it was given shows only once the options' lists have been searched for it."""
        self.add_argument(name, nargs="?" if optional else None, **options).required = False
        self._operands[name] = None if optional else options["metavar"]

    def add_list(self, *flags: str, group: Any = None, of_assignments: bool = False, **options: Any) -> None:
        """An option that takes several words, and may be repeated. Assignments are given as (name, value)."""
        name = (group or self).add_argument(*flags, action="append", nargs="+", **options).dest
        self._lists.append(name)
        self._assignment_lists += [name] * of_assignments

    def add_numbers(self, flag: str, parse: Callable[[str], Any], **options: Any) -> None:
        """An option whose numbers are parted by commas or by spaces. `parse` gets them with commas."""
        self.add_list(flag, **options)
        self._list_parsers[self._lists[-1]] = parse

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        words = sys.argv[1:] if args is None else list(args)
        if self.commands and words and not words[0].startswith("-") and words[0] not in self.commands:
            hint = did_you_mean(words[0], self.commands) or f" Choose from {', '.join(self.commands)}."
            self.error(f"{words[0]!r} is not a known command.{hint}")
        parsed, unknown = super().parse_known_args(words, namespace)
        if self._operands and not any(word.startswith("-") for word in unknown):
            unknown = self._place_operands(parsed, unknown, words)
        if unknown:
            self.error(f"unexpected {unknown[0]!r}.{did_you_mean(unknown[0], self._option_string_actions)}")
        return parsed, unknown

    def _place_operands(self, parsed: argparse.Namespace, strays: list[str], line: list[str]) -> list[str]:
        """Give the operands their words in the order of the command line. Returns the words that are left over."""
        values = vars(parsed)
        words = [values[name] for name in self._operands if values[name] is not None] + strays
        words += take_after_assignments([each for name in self._assignment_lists for each in values[name]])
        required = [metavar for metavar in self._operands.values() if metavar]
        lists = [each for name in self._lists for each in values[name] or ()]
        words += take_operands(lists, len(required) - len(words), len(self._operands) - len(required))
        if len(words) < len(required):
            self.error(f"the following arguments are required: {', '.join(required[len(words) :])}")
        words.sort(key=line.index)
        values.update(zip(self._operands, words, strict=False))
        values.update({name: values[name] and [word for each in values[name] for word in each] for name in self._lists})
        values.update({name: list(map(self._assignment, values[name])) for name in self._assignment_lists})
        for name, parse in self._list_parsers.items():
            try:
                values[name] = values[name] and parse(",".join(word.strip(",") for word in values[name]))
            except argparse.ArgumentTypeError as error:
                self.error(f"argument --{name}: {error}")
        return words[len(self._operands) :]

    def _assignment(self, text: str) -> tuple[str, str]:
        name, equals, value = text.partition("=")
        if not (name and equals and value):
            self.error(f"{text!r} is not of the form NAME=VALUE")
        return name, value


def once_each(pairs: Iterable[tuple[str, Any]], option: str) -> dict[str, Any]:
    """The values of an option of the form NAME=VALUE, by name."""
    values: dict[str, Any] = {}
    for name, value in pairs:
        if values.setdefault(name, value) != value:
            raise InvalidArgumentError(f"{option} gives {name!r} twice, as {values[name]!r} and as {value!r}")
    return values


def _path(text: str) -> str:
    if not text:  # as from a shell variable that was not set
        raise argparse.ArgumentTypeError("the path is empty")
    return text


def _named_numbers(text: str) -> tuple[str, list[int]]:
    name, equals, numbers = text.rpartition("=")
    words = numbers.strip("[]() ").replace("x", ",").replace("?", "-1").replace(",", " ").split()
    try:
        if name and equals:
            return name, [int(word) for word in words]
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a name and integers, such as x=1,3,640,640")


def _picture_size(text: str) -> list[int]:
    words = text.lower().replace("x", ",").split(",")
    if len(words) > 2 or not all(word.isdecimal() and len(word) < 10 and int(word) for word in words):
        raise argparse.ArgumentTypeError(f"{text!r} is not one size, or a height and a width such as 48,320")
    return list(map(int, words))


def _per_channel(text: str, above: float = -math.inf) -> list[float]:
    try:
        numbers = [float(word) for word in text.strip("[]()").split(",")]
    except ValueError:
        numbers = []
    if len(numbers) not in (1, 3) or not all(above < number < math.inf for number in numbers):
        kind = "positive number" if above == 0 else "number"
        raise argparse.ArgumentTypeError(f"{text!r} is not one {kind} or three, such as 0.5 or 0.485,0.456,0.406")
    return numbers


def _at_least(lowest: float, kind: type = int) -> Any:
    def number(text: str) -> Any:
        value = kind(text)
        if not lowest <= value < 2**31:
            raise argparse.ArgumentTypeError(f"{text} is out of range: it must be at least {lowest}")
        return value

    return number


def _add_inputs(command: _Parser) -> None:
    group = command.add_argument_group("inputs")
    add = group.add_argument
    command.add_list("-i", "--input", group=group, default=[], metavar="[NAME=]FILE",
        help="a picture or .npy for one input, or a .npz with all; several files mean several runs")  # fmt: skip
    add("--random", action="store_true", help="make up the inputs that no file gives")
    add("--shape", action="append", type=_named_numbers, default=[], metavar="NAME=DIMS",
        help="the shape of a made-up input, such as x=1,3,640,640")  # fmt: skip
    add("--lod", action="append", type=_named_numbers, default=[], metavar="NAME=OFFSETS",
        help="where an input's sequences start and end, such as words=0,17,23; repeat for more levels")  # fmt: skip
    add("--seed", type=_at_least(0), default=0, help="for made-up inputs (default: 0)")
    add("--threads", type=_at_least(1), metavar="N", help="default: one for each core")
    add("--timeout", type=_at_least(1e-9, float), metavar="SECONDS", help="stop a run that takes longer")

    group = command.add_argument_group("pictures", "A picture becomes RGB from 0 to 1, in its input's layout.")
    add_numbers = partial(command.add_numbers, group=group)
    add_numbers("--size", _picture_size, metavar="H,W", help="resize to this (default: the input's fixed dims)")
    add_numbers("--mean", _per_channel, metavar="M", help="then subtract this: one number, or one for each channel")
    add_numbers("--std", partial(_per_channel, above=0), metavar="S", help="then divide by this, likewise")
    group.add_argument("--bgr", action="store_true", help="blue first, as in OpenCV; --mean and --std are then too")


def _add_precision(command: _Parser) -> None:
    command.add_argument("--precision", choices=["float32", "bfloat16"], default="float32",
        help="bfloat16 is for products and convolutions, on processors where it is faster")  # fmt: skip


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="paddle-core", description="Open, edit and run Paddle models.", epilog=_EXIT_CODES)
    parser.add_argument("--version", action="version", version=f"paddle-core {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(handler: str, summary: str, *, report: bool = False, writes: bool = False) -> _Parser:
        name = handler.partition(":")[2]
        added = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        parser.commands.append(name)
        added.set_defaults(handler=handler)
        if name not in ("demo", "exec"):
            added.add_operand("model", metavar="MODEL", help=_MODEL_HELP)
            added.add_argument("--params", metavar="FILE", help="its weights, if they are not beside the program")
        if report:
            added.add_argument("--json", action="store_true", help="print the report as JSON")
        if writes:
            added.add_argument("-f", "--force", action="store_true", help="overwrite files that exist")
        return added

    def edit(name: str, summary: str, module: str = "editing", report: bool = False) -> _Parser:
        added = command(f"{module}:{name}", summary, report=report, writes=True)
        added.add_operand("target", optional=True, metavar="OUT", help="write OUT.pdmodel and OUT.pdiparams")
        added.add_argument("-o", "--output", metavar="OUT", help="the same as OUT")
        added.add_argument("--format", help="pdmodel, json or onnx (default: as OUT ends, or else pdmodel)")
        added.add_argument("--opset", type=int, metavar="N", help="ONNX's version, from 13 to 21 (default: 18)")
        return added

    add = command("demo:demo", "read some digits with a small model that comes with the package").add_argument
    add("digits", nargs="?", default="20481937", help="the digits to draw and read")

    add = command("inspection:inspect", "describe a model", report=True).add_argument
    add("--full", action="store_true", help="also list every variable and op")
    command("checking:check", "verify a model's program and weights", report=True)

    run = command("running:run", "run a model", report=True, writes=True)
    _add_inputs(run)
    _add_precision(run)
    add = run.add_argument
    run.add_list("--fetch", metavar="NAME", help="compute these instead of the model's outputs")
    add("--count", type=_at_least(1), default=1, metavar="N", help="with --random: this many different inputs")
    add("-o", "--output", type=_path, metavar="PATH", help="save the results as .npz or .npy, or in a folder")
    add("--no-progress", action="store_true", help="show no progress bar over several runs")

    convert = edit("convert", "write any model as ONNX, or as a .pdmodel that Paddle 2.6 runs")
    add = convert.add_argument
    add("--verify", action="store_true", help="run the ONNX file in ONNX Runtime, and compare the results")
    add("--tolerance", type=_at_least(0, float), default=1e-3,
        help="for --verify, as a share of a tensor's largest value (default: 0.001)")  # fmt: skip
    _add_inputs(convert)
    extract = edit("extract", "cut a part out of a model")
    extract.add_list("--inputs", metavar="NAME", help="where it starts (default: the model's inputs)")
    extract.add_list("--outputs", metavar="NAME", help="where it ends (default: the model's outputs)")
    add = edit("reshape", "fix or free the dims of a model's inputs").add_argument
    add("--shape", action="append", type=_named_numbers, required=True, metavar="NAME=DIMS",
        help="such as x=1,3,640,640; -1 or ? frees a dim")  # fmt: skip
    rename = edit("rename", "rename inputs, outputs, intermediates or weights")
    rename.add_list("--name", of_assignments=True, required=True, metavar="OLD=NEW")
    edit("simplify", "fold constants and batch norm, and strip dead ops and call stacks")
    quantize = edit("quantize", "make a model int8: calibrated on inputs, or its weights alone", "quantizing", True)
    _add_inputs(quantize)
    add = quantize.add_argument
    add("--count", type=_at_least(1), default=1, metavar="N", help="with --random: this many different inputs")
    add("--tolerance", type=float, default=0.02,
        help="leave layers in float32 to keep the outputs' error within this (default: 0.02)")  # fmt: skip
    add("--no-progress", action="store_true", help="show no progress")

    diff = command("comparing:diff", "show how two models differ, and where their results first part", report=True)
    _add_inputs(diff)
    add = diff.add_argument
    diff.add_operand("other", metavar="OTHER", help="the model to compare it with")
    add("--tolerance", type=_at_least(0, float), default=1e-4, help="as a share of a tensor's largest value (1e-4)")

    profile = command("profiling:profile", "measure each op's time, and a run's memory", report=True, writes=True)
    _add_inputs(profile)
    _add_precision(profile)
    add = profile.add_argument
    add("--runs", type=_at_least(1), default=5, metavar="N", help="report the quickest of N runs (default: 5)")
    add("--top", type=_at_least(0), default=10, metavar="N", help="list the N slowest ops (default: 10)")
    add("--no-optimize", action="store_true", help="time the ops as the program has them, unfused")
    add("--trace", type=_path, metavar="FILE", help="write a JSON trace that Perfetto opens")
    add("--plot", type=_path, metavar="FILE", help="plot live bytes, eager deletion on and off: .png, .svg or .pdf")

    add = command("drawing:draw", "draw a model's graph", writes=True).add_argument
    add("-o", "--output", type=_path, metavar="FILE", help="a .dot, .svg, .png or .pdf file (default: print DOT)")
    add("--block", type=_at_least(0), default=0, metavar="N", help="draw only block N and those within it")
    add("--expand", action="store_true", help="one box for each op, instead of one for each straight run of ops")

    execute = command("executing:exec", "run a command in which `import paddle` gives paddle_core's stand-in")
    execute.usage = "%(prog)s COMMAND [ARG ...]"
    execute.add_argument("words", nargs=argparse.REMAINDER, metavar="COMMAND", help="such as: python script.py")
    return parser
