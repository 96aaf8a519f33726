"""Keeps a program whole under the passes that Paddle's predictor runs even with its optimisations off.

Its constant folding takes every parameter for a constant, and fails on an `if`. Its merging of equal ops loses the name
of one of two equal outputs.
"""

from paddle_core.formats.pir.aliases import IF
from paddle_core.formats.pir.document import PARAMETER
from paddle_core.formats.pir.writing.builder import Builder
from paddle_core.formats.pir.writing.program import Block, Op, Tensor, Value

_STORE = "pd_op.assign_out_"
_NEVER_FOLDED = ("pd_op.assign_value", "pd_op.create_array", "pd_op.data")


def protect(main: Block) -> None:
    """In place."""
    _keep_from_folding(Builder(), main, {None}, {op.operands[1]: None for op in main.ops if op.name == _STORE})
    _keep_outputs_apart(Builder(), main)


def _keep_outputs_apart(builder: Builder, main: Block) -> None:
    """Values that Paddle may merge get the same number. An output is copied until its number is its own."""
    numbers: dict[Value | None, int] = {None: 0}
    forms: dict[str, int] = {}
    names: dict[int, str] = {}

    def number(op: Op) -> None:
        operands = sorted(numbers[operand] for operand in op.operands)  # it knows which ops commute
        for position, result in enumerate(op.results):
            numbers[result] = forms.setdefault(repr((op.name, operands, op.attrs, position)), len(forms) + 1)

    ops, main.ops = main.ops, []
    with builder.inside(main):
        for op in ops:
            if op.name == "pd_op.fetch":
                (output,), name = op.operands, op.attrs["name"]["D"]
                assert isinstance(output, Tensor)
                while names.setdefault(numbers[output], name) != name:
                    output = builder.copy(output)
                    number(main.ops[-1])
                op.operands = [output]
            number(op)
            main.ops.append(op)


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
