"""Applies those of the rewrites for Paddle 2.6.2 that Paddle 3.3 needs too, and that edit a stored op."""

from contextlib import suppress

from paddle_core.core.desc import OpDesc, ProgramDesc
from paddle_core.core.errors import PaddleCoreError
from paddle_core.core.registry import find_op
from paddle_core.formats.legacy.conversion import REWRITES
from paddle_core.formats.legacy.rewriting import Rewriter
from paddle_core.formats.versions import ops_of
from paddle_core.graph.binding import bind_op

_SHARED = frozenset(
    """
    conv2d conv2d_transpose depthwise_conv2d depthwise_conv2d_transpose expand_as flatten max_with_index min_with_index
    one_hot pad_constant_like pool2d pool3d squeeze sync_batch_norm unsqueeze
    """.split()  # noqa: SIM905
)


def prepare(program: ProgramDesc) -> None:
    """In place. An op that cannot be rewritten stays, and is refused with all the others."""
    waiting = ops_of(program)
    while waiting:
        with suppress(PaddleCoreError, ArithmeticError, IndexError, ValueError):
            waiting += _rewritten(waiting.pop())


def _rewritten(op: OpDesc) -> list[OpDesc]:
    definition = find_op(op.type()) if op.type() in _SHARED else None
    if definition is None or not definition.builtin:
        return []
    (rewrite,) = REWRITES[definition.type]
    return Rewriter(op, definition, bind_op(definition, op)).apply(rewrite)
