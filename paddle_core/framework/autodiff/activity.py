"""Finds which values depend on the sources, and which of those a loop's result depends on.

Both analyses only ever add to what they know of an op, so a nested loop is walked again only when
it has something new to learn.
"""

from collections.abc import Set
from typing import NamedTuple

from paddle_core.core.registry import no_gradient
from paddle_core.framework.autodiff.flow import ENTRY, Flow, Step

_PADDLES_MARKS = ("op_namescope", "op_device", "op_callstack")  # attributes that only Paddle's builders add


def mark_active(root: Flow, sources: Set[str], blocked: Set[str]) -> set[str]:
    """Fill in every step's active sets, and return the variables that are active at the end.

    A source stands for its first value. No gradient passes through any value of a `blocked` variable.
    """
    active = {name for name in sources if root.origin(name) == ENTRY}
    for step in root.steps:
        _activate(step, active, blocked)
        active.update(name for name in step.writes if name in sources and root.origin(name) == step.index)
    return active


def _activate(step: Step, active: set[str], blocked: Set[str]) -> None:
    if step.body is not None:
        entering = (step.reads | step.writes) & active
        if not entering <= step.active_before:
            step.active_before |= entering
            _activate_body(step, step.body, blocked)
    else:
        step.active_before |= step.reads & active
        if step.active_before and (step.definition is None or step.definition.gradient is not no_gradient):
            step.active_after = {
                name
                for name in step.writes - blocked
                if step.flow.is_differentiable(name) and not _stops_gradient(step, name)
            }
        active -= step.writes
    active |= step.active_after


def _activate_body(step: Step, body: Flow, blocked: Set[str]) -> None:
    while True:
        # A block may not run at all, so what was active before it still is.
        entering = step.active_before | step.active_after
        inner = set(entering if step.is_loop else step.active_before)
        for each in body.steps:
            _activate(each, inner, blocked)
        step.active_after |= (inner | entering) & step.writes
        if not step.is_loop or step.active_after <= entering:
            return


def _stops_gradient(step: Step, name: str) -> bool:
    """`stop_gradient` cuts off a variable's first value, not what a loop or a later op puts there.

    Paddle's builders also copy the flag to the results of any op whose inputs all have it. If such
    an input is active, a loop has overwritten it, and the copied flag says nothing.
    """
    flow = step.flow
    if name not in flow.declared or flow.origin(name) != step.index or not _is_flagged(flow, name):
        return False
    return not (step.op._attrs_in(_PADDLES_MARKS) and all(_is_flagged(flow, each) for each in step.reads))


def _is_flagged(flow: Flow, name: str) -> bool:
    desc = flow.find(name)
    return desc is not None and desc.stop_gradient()


class Needs(NamedTuple):
    """The outer variables that have a gradient at the end of a block, and at its start."""

    at_end: set[str]
    at_start: set[str]


class NeedAnalysis:
    def __init__(self) -> None:
        self._known: dict[Step, Needs] = {}

    def of(self, step: Step, body: Flow, results: Set[str]) -> Needs:
        """What a loop or conditional needs, given its results that have a gradient."""
        needs = self._known.setdefault(step, Needs(set(), set()))
        fresh = results - needs.at_end
        while fresh:
            needs.at_end.update(fresh)
            needed = set(needs.at_end)
            for each in reversed(body.steps):
                self._step_back(each, needed)
            needs.at_start.update(needed - body.declared.keys())
            fresh = (needs.at_start & step.writes) - needs.at_end if step.is_loop else set()
        return needs

    def _step_back(self, step: Step, needed: set[str]) -> None:
        results = needed & step.active_after
        needed -= step.writes
        if results and step.body is not None:
            needed |= (self.of(step, step.body, results).at_start | results) & step.active_before
        elif results:
            needed |= step.active_before
