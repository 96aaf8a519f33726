"""Changes to the planner and to edits that only tests want."""

from contextlib import ExitStack, contextmanager
from functools import partial, wraps
from unittest import mock

from paddle_core import Model, Program
from paddle_core.core import registry
from paddle_core.graph import lowering
from paddle_core.graph.verifier import verify
from paddle_core.planner import liveness, passes


@contextmanager
def _replaced(module, name, value):
    registry.outdate_plans()
    try:
        with mock.patch.object(module, name, value):
            yield
    finally:
        registry.outdate_plans()


def allow_internal_ops():
    """Let a program use the ops that only the planner makes."""

    def find_op(op_type):
        definition = registry.find_op(op_type)
        return definition and definition._replace(internal=False)

    return _replaced(lowering, "find_op", find_op)


def poison_freed_buffers():
    """Fill each buffer with NaN as it is freed, so that a read after its last use shows."""
    return _replaced(passes, "PreparedProgram", partial(passes.PreparedProgram, poison=True))


def without_skip_sets():
    """Let forward blocks free what their gradients will read."""
    return _replaced(liveness, "_saved_at_end", lambda control: set())


def verify_every_pass():
    """Fail if a pass of the planner leaves the graph with a fault that it did not have."""

    def faults(graph):
        # A pass may find that an op cannot run, and the planner reports that itself.
        findings = verify(graph, inputs_are_known=False)
        return {each.text: each for each in findings if each.node is None or each.node.problem is None}

    def run_passes(graph, steps):
        known = faults(graph).keys()
        for step in steps:
            step(graph)
            new = [finding.describe() for text, finding in faults(graph).items() if text not in known]
            assert not new, f"after {step}"

    return mock.patch.object(passes, "run_passes", run_passes)


def verify_every_edit():
    """Fail if an edit of a program that has no fault gives one that has."""

    def faults(edited):
        program = edited.program if isinstance(edited, Model) else edited
        graph = lowering.graph_of(program.desc)
        return [finding.describe() for finding in verify(graph, inputs_are_known=bool(graph.fetches))]

    def verified(edit):
        @wraps(edit)
        def method(original, *arguments, **options):
            result = edit(original, *arguments, **options)
            found = faults(result)
            assert not found or faults(original), f"after {edit.__name__}: {found}"
            return result

        return method

    stack = ExitStack()
    for name in ("extract", "rename", "reshape", "simplify"):
        stack.enter_context(mock.patch.object(Model, name, verified(getattr(Model, name))))
    stack.enter_context(mock.patch.object(Program, "prune", verified(Program.prune)))
    return stack
