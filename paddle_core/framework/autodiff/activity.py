"""Finds which values depend on the sources, and which of those a loop's result depends on.

Both analyses only ever add to what they know of an op, so a nested loop is walked again only when
it has something new to learn.
"""

from collections.abc import Set
from typing import NamedTuple

from paddle_core.core.registry import no_gradient
from paddle_core.framework.autodiff.forward import ForwardBlock, ForwardOp
from paddle_core.graph.history import ENTRY

_PADDLES_MARKS = ("op_namescope", "op_device", "op_callstack")  # attributes that only Paddle's builders add


def mark_active(root: ForwardBlock, sources: Set[str], blocked: Set[str]) -> set[str]:
    """Fill in every op's active sets, and return the variables that are active at the end.

    A source stands for its first value. No gradient passes through any value of a `blocked` variable.
    """
    active = {name for name in sources if root.history.origin(name) == ENTRY}
    for op in root.ops:
        _activate(op, active, blocked)
        active.update(name for name in op.writes if name in sources and root.history.origin(name) == op.index)
    return active


def _activate(op: ForwardOp, active: set[str], blocked: Set[str]) -> None:
    if op.body is not None:
        entering = (op.reads | op.writes) & active
        if not entering <= op.active_before:
            op.active_before |= entering
            _activate_body(op, op.body, blocked)
    else:
        op.active_before |= op.reads & active
        if op.active_before and (op.definition is None or op.definition.gradient is not no_gradient):
            op.active_after = {
                name
                for name in op.writes - blocked
                if op.block.is_differentiable(name) and not _stops_gradient(op, name)
            }
        active -= op.writes
    active |= op.active_after


def _activate_body(op: ForwardOp, body: ForwardBlock, blocked: Set[str]) -> None:
    while True:
        # A block may not run at all, so what was active before it still is.
        entering = op.active_before | op.active_after
        inner = set(entering if op.is_loop else op.active_before)
        for each in body.ops:
            _activate(each, inner, blocked)
        op.active_after |= (inner | entering) & op.writes
        if not op.is_loop or op.active_after <= entering:
            return


def _stops_gradient(op: ForwardOp, name: str) -> bool:
    """`stop_gradient` cuts off a variable's first value, not what a loop or a later op puts there.

    Paddle's builders also copy the flag to the results of any op whose inputs all have it. If such
    an input is active, a loop has overwritten it, and the copied flag says nothing.
    """
    forward = op.block
    if name not in forward.declared or forward.history.origin(name) != op.index or not _is_flagged(forward, name):
        return False
    return not (op.desc._attrs_in(_PADDLES_MARKS) and all(_is_flagged(forward, each) for each in op.reads))


def _is_flagged(forward: ForwardBlock, name: str) -> bool:
    desc = forward.find(name)
    return desc is not None and desc.stop_gradient()


class Needs(NamedTuple):
    """The outer variables that have a gradient at the end of a block, and at its start."""

    at_end: set[str]
    at_start: set[str]


class NeedAnalysis:
    def __init__(self) -> None:
        self._known: dict[ForwardOp, Needs] = {}

    def of(self, op: ForwardOp, body: ForwardBlock, results: Set[str]) -> Needs:
        """What a loop or conditional needs, given its results that have a gradient."""
        needs = self._known.setdefault(op, Needs(set(), set()))
        fresh = results - needs.at_end
        while fresh:
            needs.at_end.update(fresh)
            needed = set(needs.at_end)
            for each in reversed(body.ops):
                self._step_back(each, needed)
            needs.at_start.update(needed - body.declared.keys())
            fresh = (needs.at_start & op.writes) - needs.at_end if op.is_loop else set()
        return needs

    def _step_back(self, op: ForwardOp, needed: set[str]) -> None:
        results = needed & op.active_after
        needed -= op.writes
        if results and op.body is not None:
            needed |= (self.of(op, op.body, results).at_start | results) & op.active_before
        elif results:
            needed |= op.active_before
