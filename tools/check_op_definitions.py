"""Checks the op table against Paddle's own definitions: `python tools/check_op_definitions.py PYTHON...`.

Each PYTHON is an interpreter that has some release of Paddle. The check fails if a file that Paddle wrote with nothing
but defaults would be refused, or would be read with another default. With --refused, it also lists the attributes and
inputs that are refused once they are used.
"""

import argparse
import json
import math
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from paddle_core.core.desc import OpDesc, ProgramDesc
from paddle_core.core.registry import OpDef, find_op
from paddle_core.formats.versions import upgrade
from paddle_core.graph import attributes

# Attributes whose default here differs from Paddle's, though no file gets another result from that.
OTHER_DEFAULTS = {
    # Paddle's is a placeholder, with which the op does not run or which its Python side always replaces.
    *("data_format", "data_layout", "interp_method", "pooling_type", "lp_pool2d.norm_type", "prior_box.variances"),
    *("fused_conv3d.dilations", "fused_conv3d.paddings", "fused_conv3d.strides", "unique_consecutive.dtype"),
    *("requantize.Shift_in", "requantize.Shift_out", "fill_zeros_like2.dtype", "logsumexp.axis"),
    # It is another way to say the same.
    *("allclose.atol", "allclose.rtol", "arg_max.dtype", "arg_min.dtype", "unpool.output_size", "unpool3d.output_size"),
    # It counts only along with another attribute, and is then stored.
    *("fuse_alpha", "dropout_fix_seed", "dropout_seed"),
}


def paddles_definitions(python: str) -> dict[str, Any]:
    script = Path(__file__).with_name("describe_paddle_ops.py")
    described: dict[str, Any] = json.loads(subprocess.check_output([python, script]))
    return described


def defaults_of(theirs: dict[str, Any]) -> dict[str, Any]:
    return {**{name: default for name, (_, default) in theirs["attrs"].items()}, **theirs["extras"]}


def as_read(op_type: str, theirs: dict[str, Any], release: int) -> OpDesc | None:
    """The op with every slot and attribute, once its release is accounted for. None if other ops replace it."""
    program = ProgramDesc()
    op = program.block(0).append_op()
    op.set_type(op_type)
    for slot in theirs["inputs"]:
        op.set_input(slot, [slot])
    for slot in theirs["outputs"]:
        op.set_output(slot, [f"{slot}.out"])
    for name in op.input_arg_names():
        program.block(0).var(name)
    for name, default in defaults_of(theirs).items():
        op.set_attr(name, 1 if default is None else default)
    upgrade(program, release)
    return op if op._is_alive() else None


def known_inputs(ours: OpDef) -> set[str]:
    return {slot.name for slot in ours.inputs}.union(ours.ignored_inputs, *ours.tensor_attrs.values())


def faults(ours: OpDef, theirs: dict[str, Any], op: OpDesc, defaults: dict[str, Any]) -> Iterator[str]:
    for name in attributes.undeclared(ours, op.attr_names()):
        if defaults.get(name) is None or not attributes.is_off(name, defaults[name]):
            yield f"attribute {name!r} (default {defaults.get(name)!r}) is not declared, harmless or in `only`"
    for name, default in defaults.items():
        if name in ours.only and default is not None and not same(ours.only[name], default):
            yield f"attribute {name!r} is refused with its default, {default!r}"
        declared = ours.attrs[name].default if name in ours.attrs else None
        excused = {name, f"{ours.type}.{name}"} & OTHER_DEFAULTS
        if None not in (declared, default) and not same(declared, default) and not excused:
            yield f"attribute {name!r} has the default {declared!r}, and in Paddle {default!r}"
    for slot, (stored_as,) in op.inputs().items():
        if theirs["inputs"].get(stored_as) and slot not in known_inputs(ours):
            yield f"the required input {slot!r} is refused"
    if ours.outputs and not op.outputs().keys() & {slot.name for slot in ours.outputs}:
        yield f"none of the outputs {op.output_names()} is declared"


def same(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, list) and len(ours) == 1 and not isinstance(theirs, list):
        return same(ours[0], theirs)
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(same, ours, theirs))
    if isinstance(ours, int | float) and isinstance(theirs, int | float):
        return math.isclose(ours, theirs, rel_tol=1e-6)
    return bool(ours == theirs or not (ours or theirs))


def check(paddle: dict[str, Any], list_refused: bool) -> int:
    """Prints each fault, and returns their number."""
    major, minor, patch = map(int, paddle["version"].split(".")[:3])
    checked = count = 0
    for op_type, theirs in sorted(paddle["ops"].items()):
        op = as_read(op_type, theirs, major * 1_000_000 + minor * 1000 + patch)
        if op is None or (ours := find_op(op.type())) is None or ours.kernel is None:
            continue
        defaults = {name: default for name, default in defaults_of(theirs).items() if op.has_attr(name)}
        checked += 1
        for fault in faults(ours, theirs, op, defaults):
            print(f"{paddle['version']} {op_type}: {fault}")
            count += 1
        names = [*attributes.undeclared(ours, defaults), *ours.only, *sorted(op.inputs().keys() - known_inputs(ours))]
        if list_refused and names:
            print(f"{paddle['version']} {op_type} refuses {' '.join(names)}")
    print(f"Paddle {paddle['version']}: {checked} ops, {count} faults")
    return count


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="+", metavar="PYTHON")
    parser.add_argument("--refused", action="store_true")
    options = parser.parse_args()
    sys.exit(any([check(paddles_definitions(python), options.refused) for python in options.pythons]))  # noqa: C419
