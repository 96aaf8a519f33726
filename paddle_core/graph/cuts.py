"""Finds where a fed intermediate takes the place of what the program would compute."""

from collections.abc import Iterable

from paddle_core.core.desc import OpDesc, ProgramDesc
from paddle_core.graph.pairing import nested_blocks, ops_of, sub_block
from paddle_core.ops.control.names import STEP_BLOCK


def last_writers(program: ProgramDesc, feeds: Iterable[str]) -> dict[str, int]:
    """For each fed intermediate, the position in block 0 of the last op that writes it.

    From there on it has the fed value, just as a fetch gives its last one. Inputs and weights are
    left out: they are fed their first value, which loops and in-place ops go on to change.
    """
    block = program.block(0)
    candidates = {
        name
        for name in feeds
        if (desc := block.find_var(name)) is None or not (desc.persistable() or desc.need_check_feed())
    }
    positions: dict[str, int] = {}
    for position, op in enumerate(ops_of(block) if candidates else ()):
        given = op.output_arg_names() if op.type() == "feed" else op.input_arg_names(True)
        candidates.difference_update(name for name in given if name not in positions)
        positions.update(dict.fromkeys(candidates & _writes(program, op), position))
    return positions


def _writes(program: ProgramDesc, op: OpDesc) -> set[str]:
    """A loop's `Out` is no guide, since Paddle ends each step by assigning to itself what it only reads."""
    if not op.has_attr(STEP_BLOCK):
        return set(op.output_arg_names())
    return {
        name
        for block in nested_blocks(program, sub_block(program, op))
        for inner in ops_of(block)
        if not inner.has_attr(STEP_BLOCK)
        for name in inner.output_arg_names()
        if (inner.type() != "assign" or inner.input_arg_names() != [name]) and block.find_var(name) is None
    }
