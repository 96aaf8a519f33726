"""Pairs each loop or conditional with its gradient op, and finds what the pair must not free."""

from collections.abc import Iterator
from typing import NamedTuple

from paddle_core.core.desc import BlockDesc, OpDesc, ProgramDesc
from paddle_core.core.errors import InvalidArgumentError, PreconditionError
from paddle_core.core.registry import EMPTY_NAME, GRAD_SUFFIX
from paddle_core.ops.control.names import STEP_BLOCK


class PairKind(NamedTuple):
    """The names that a forward op and its gradient use."""

    forward: str
    gradient: str
    inputs: str
    scopes: str  # the slot whose variable identifies the pair


LOOP = PairKind("while", "while_grad", "X", "StepScopes")
CONDITIONAL = PairKind("conditional_block", "conditional_block_grad", "Input", "Scope")
BY_FORWARD = {kind.forward: kind for kind in (LOOP, CONDITIONAL)}
BY_GRADIENT = {kind.gradient: kind for kind in (LOOP, CONDITIONAL)}


def ops_of(block: BlockDesc) -> list[OpDesc]:
    return [block.op(index) for index in range(block.op_size())]


def sub_block(program: ProgramDesc, op: OpDesc) -> BlockDesc:
    reference = op._reference_attrs().get(STEP_BLOCK)
    if reference is None or not isinstance(reference[1], int) or not 0 < reference[1] < program.num_blocks():
        raise InvalidArgumentError(f"op {op.type()!r} needs a {STEP_BLOCK!r} attribute that names a sub-block")
    return program.block(reference[1])


def nested_blocks(program: ProgramDesc, block: BlockDesc) -> Iterator[BlockDesc]:
    """`block`, and those that its ops own at any depth."""
    seen = {block.id}
    waiting = [block]
    while waiting:
        current = waiting.pop()
        yield current
        for op in ops_of(current):
            if op.has_attr(STEP_BLOCK) and (inner := sub_block(program, op)).id not in seen:
                seen.add(inner.id)
                waiting.append(inner)


def scopes_name(op: OpDesc) -> str | None:
    """The variable that holds the step scopes. Unlike `X` and `Out`, it tells any two loops apart."""
    if op.type() in BY_FORWARD:
        names = op.outputs().get(BY_FORWARD[op.type()].scopes)
    else:
        names = op.inputs().get(BY_GRADIENT[op.type()].scopes)
    return names[0] if names else None


def unpaired(gradient: OpDesc) -> PreconditionError:
    kind = BY_GRADIENT[gradient.type()]
    return PreconditionError(
        f"op {kind.gradient!r} has no forward op: no {kind.forward!r} op before it writes "
        f"its {kind.scopes} variable {scopes_name(gradient)!r}"
    )


def exported_gradients(gradient: OpDesc) -> list[tuple[str, str]]:
    """For each gradient that the op gives: the forward input, and the variable that receives it."""
    kind = BY_GRADIENT[gradient.type()]
    sources = gradient.inputs().get(kind.inputs, [])
    targets = gradient.outputs().get(kind.inputs + GRAD_SUFFIX, [])
    if targets and len(targets) != len(sources):
        raise PreconditionError(
            f"op {kind.gradient!r} has {len(sources)} variables in {kind.inputs} "
            f"but {len(targets)} in {kind.inputs}{GRAD_SUFFIX}"
        )
    return [(source, target) for source, target in zip(sources, targets, strict=False) if target != EMPTY_NAME]


def forward_skip_set(program: ProgramDesc, gradient: OpDesc) -> set[str]:
    """What the gradient block names and does not declare: the forward block must leave it."""
    block = sub_block(program, gradient)
    names: set[str] = set()
    for inner in nested_blocks(program, block):
        used = {name for op in ops_of(inner) for name in (*op.input_arg_names(), *op.output_arg_names())}
        if inner.id != block.id:
            used -= _declared_for(program, inner)
        names |= used
    return names - {var.name() for var in block.all_vars()} - {EMPTY_NAME}


def gradient_skip_set(gradient: OpDesc) -> set[str]:
    """What the gradient op reads from its block after each step."""
    return {name for source, target in exported_gradients(gradient) for name in (source + GRAD_SUFFIX, target)}


def _declared_for(program: ProgramDesc, block: BlockDesc) -> set[str]:
    forward = block.get_forward_block_idx()
    blocks = [block, program.block(forward)] if 0 < forward < program.num_blocks() else [block]
    return {var.name() for each in blocks for var in each.all_vars()}
