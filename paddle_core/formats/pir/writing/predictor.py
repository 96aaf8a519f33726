"""Keeps a program whole under the passes that Paddle's predictor runs even with its optimisations off.

Its constant folding takes every parameter for a constant, and fails on an `if`. Its merging of equal ops loses the name
of one of two equal outputs.
"""

from paddle_core.formats.pir.aliases import IF
from paddle_core.formats.pir.document import FETCHED_AS, PARAMETER
from paddle_core.formats.pir.writing.builder import Builder
from paddle_core.formats.pir.writing.program import Block, Tensor, Value

_STORE = "pd_op.assign_out_"
_NEVER_FOLDED = ("pd_op.assign_value", "pd_op.create_array", "pd_op.data")


def protect(main: Block) -> None:
    """In place."""
    _keep_from_folding(Builder(), main, {None}, {op.operands[1]: None for op in main.ops if op.name == _STORE})
    names = {op.operands[0]: op.attrs["name"] for op in main.ops if op.name == "pd_op.fetch"}
    for op in reversed(main.ops) if len(names) > 1 else ():
        name = next((names[result] for result in op.results if result in names), None)
        if name is not None and op.name == "builtin.split":
            names[op.operands[0]] = name
        elif name is not None and op.name != PARAMETER:
            op.attrs[FETCHED_AS] = name  # which makes the op unlike all others


def _keep_from_folding(
    builder: Builder, block: Block, foldable: set[Value | None], state: dict[Value | None, Tensor | None]
) -> None:
    """`state` has the parameters that change, each with the value that ops read in its place."""
    ops, block.ops = block.ops, []
    with builder.inside(block):
        for op in ops:
            if op.name != _STORE:
                op.operands = [state.get(operand) or operand for operand in op.operands]
            if op.name in (IF, _STORE) and op.operands[0] in foldable:
                op.operands = [_opaque(builder, op.operands[0]), *op.operands[1:]]
            for inner in op.blocks:
                _keep_from_folding(builder, inner, foldable, state)
            block.ops.append(op)
            if not op.blocks and op.name not in _NEVER_FOLDED and foldable.issuperset(op.operands):
                foldable.update(op.results)
            if op.name == PARAMETER and op.results[0] in state:
                state[op.results[0]] = _opaque(builder, op.results[0])


def _opaque(builder: Builder, x: Value | None) -> Tensor:
    """A copy that Paddle does not see through."""
    assert isinstance(x, Tensor)
    return builder.call("multiply", [x, builder.literal([1], x.dtype, [])], x)
