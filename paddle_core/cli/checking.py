"""paddle-core check"""

from argparse import Namespace
from collections.abc import Iterator

import numpy as np

import paddle_core as pc
from paddle_core.cli.inspection import problem_with
from paddle_core.cli.terminal import Exit, count_text, show, show_json
from paddle_core.core import ProgramDesc
from paddle_core.core.errors import FormatError, InvalidArgumentError, LimitError, PaddleCoreError
from paddle_core.core.registry import EMPTY_NAME
from paddle_core.core.vartype import VarType
from paddle_core.formats.weights import listing
from paddle_core.planner.plans import Options, prepare

_MOST_SHOWN = 40


def check(arguments: Namespace) -> Exit:
    try:
        model = pc.load(arguments.model, arguments.params)
    except (FormatError, InvalidArgumentError, LimitError) as error:  # damage is what was asked about
        problems = [str(error)]
    else:
        problems = [*_op_problems(model.program.desc), *_flow_problems(model), *_weight_problems(model)]
        problems = problems or list(_plan_problems(model))
    if arguments.json:
        show_json({"ok": not problems, "problems": problems})
    else:
        for problem in problems[:_MOST_SHOWN]:
            show(problem)
        more = "; --json lists them all" if len(problems) > _MOST_SHOWN else ""
        show(count_text(len(problems), "problem") + more if problems else "ok")
    return Exit.FOUND if problems else Exit.OK


def _op_problems(program: ProgramDesc) -> Iterator[str]:
    places: dict[tuple[str, str], list[str]] = {}
    for index in range(program.num_blocks()):
        block = program.block(index)
        for position, op in enumerate(block.all_ops()):
            names = dict.fromkeys([*op.input_arg_names(), *op.output_arg_names()])
            found = [
                f"{name!r} is not declared"
                for name in names
                if not (name == EMPTY_NAME or block.has_var_recursive(name))
            ]
            for problem in filter(None, [problem_with(op), *found]):
                places.setdefault((op.type(), str(problem)), []).append(f"block {index}, op {position}")
    for (op_type, text), (first, *others) in places.items():
        yield f"op {op_type!r} ({first}{f', and {len(others)} more' * bool(others)}): {text}"


def _flow_problems(model: pc.Model) -> Iterator[str]:
    block = model.program.desc.block(0)
    if not model.fetch_names:
        return  # a training program does not say what it is fed
    written = set(model.feed_names)
    for position, op in enumerate(block.all_ops()):
        # A loop or a conditional lists among its inputs variables that only its body writes.
        for name in () if op.has_attr("sub_block") else op.input_arg_names():
            desc = block.find_var(name)
            if name not in written and desc and desc.type() == VarType.DENSE_TENSOR and not desc.persistable():
                yield f"op {op.type()!r} (block 0, op {position}): nothing computes its input {name!r}"
                written.add(name)
        written.update(op.output_arg_names())


def _weight_problems(model: pc.Model) -> Iterator[str]:
    if missing := model.weights.missing():
        yield f"these weights are missing: {listing(missing)}"
    for name, array in model.weights.items():
        if array.dtype.kind in "fc" and (count := int(np.isnan(array).sum())):
            yield f"weight {name!r} has {count_text(count, 'NaN')}"


def _plan_problems(model: pc.Model) -> Iterator[str]:
    try:
        prepare(model.program.desc, tuple(model.feed_names), None, Options())
    except PaddleCoreError as error:
        yield str(error)
