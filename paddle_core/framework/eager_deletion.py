"""Writes into a program which variables its loops and conditionals must keep for their gradients.

The executor needs none of this: it makes the same analysis for itself and leaves the program as
it is. This is for other engines, and for looking at what a gradient holds on to.
"""

from collections.abc import Iterable
from typing import Any

from paddle_core._forks import late_import
from paddle_core.core.desc import OpDesc, ProgramDesc
from paddle_core.core.errors import InvalidArgumentError, WrongTypeError
from paddle_core.core.registry import GRAD_SUFFIX
from paddle_core.graph import pairing
from paddle_core.graph.blocks import all_blocks
from paddle_core.ops.control.names import SKIP_EAGER_DELETION_VARS


def prepare_safe_eager_deletion(
    program: Any,
    block_id: int = 0,
    ops: Iterable[Any] | None = None,
    *,
    while_ops: Iterable[Any] | None = None,
    while_grad_ops: Iterable[Any] | None = None,
) -> None:
    """Pair each `while` and `conditional_block` with its gradient, and set `skip_eager_deletion_vars`.

    The top-level ops are `ops` (by default, all of block 0), or `while_ops` and `while_grad_ops`.
    Those of all other blocks are always included, so, as in Paddle, any `block_id` but 0 does nothing.
    If a gradient op has no forward op, nothing is changed.
    """
    desc = getattr(program, "desc", program)
    if not isinstance(desc, ProgramDesc):
        raise WrongTypeError(f"program must be a Program or a ProgramDesc, not {type(program).__name__}")
    desc.block(block_id)  # refuses a block that does not exist
    if block_id != 0:
        return
    if while_ops is None and while_grad_ops is None:
        top = desc.block(0).all_ops() if ops is None else _descs(ops)
    elif ops is None:
        top = _descs(while_ops or (), pairing.LOOP.forward) + _descs(while_grad_ops or (), pairing.LOOP.gradient)
    else:
        raise InvalidArgumentError("give either ops, or while_ops and while_grad_ops")
    nested = [op for block in all_blocks(desc)[1:] for op in block.all_ops()]
    for op, names in _skip_sets(desc, top + nested):
        op._set_strs_attr(SKIP_EAGER_DELETION_VARS, sorted(names))


def _skip_sets(program: ProgramDesc, ops: list[OpDesc]) -> list[tuple[OpDesc, set[str]]]:
    with late_import:
        from paddle_core.graph.lowering import graph_of

    nodes = {op: node for node, op in graph_of(program).ops.items()}
    forwards: dict[tuple[str, str | None], list[tuple[OpDesc, set[str]]]] = {}
    for op in ops:
        if op.type() in pairing.BY_FORWARD:
            forwards.setdefault((op.type(), pairing.scopes_name(op)), []).append((op, set()))
    found = []
    for op in ops:
        kind = pairing.BY_GRADIENT.get(op.type())
        if kind is None:
            continue
        scopes = pairing.scopes_name(op)
        if scopes is None or (kind.forward, scopes) not in forwards:
            raise pairing.unpaired(op)
        node = nodes.get(op)
        if node is None or node.control is None or node.control.forward is None:
            raise (node and node.problem) or pairing.unpaired(op)
        for forward, names in forwards[kind.forward, scopes]:
            names |= node.control.skip_set  # one forward op may have several gradients
            found.append((forward, names))
        if kind is pairing.LOOP:
            exports = pairing.exported_gradients(op)
            found.append((op, {name for source, target in exports for name in (source + GRAD_SUFFIX, target)}))
    return found


def _descs(ops: Iterable[Any], op_type: str | None = None) -> list[OpDesc]:
    if not isinstance(ops, Iterable):
        raise WrongTypeError(f"expected a list of ops, not {type(ops).__name__}")
    descs = [getattr(op, "desc", op) for op in ops]
    for desc in descs:
        if not isinstance(desc, OpDesc):
            raise WrongTypeError(f"expected an Operator or an OpDesc, not {type(desc).__name__}")
        if op_type is not None and desc.type() != op_type:
            raise InvalidArgumentError(f"expected a {op_type!r} op, not {desc.type()!r}")
    return descs
