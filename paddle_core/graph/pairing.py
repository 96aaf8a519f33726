"""How a loop or a conditional and its gradient op name each other, and the gradients that pass."""

from typing import NamedTuple

from paddle_core.core.desc import BlockDesc, OpDesc, ProgramDesc
from paddle_core.core.errors import InvalidArgumentError, PreconditionError
from paddle_core.core.registry import EMPTY_NAME, GRAD_SUFFIX
from paddle_core.ops.control.names import ORIGINAL_OUTPUT_GRAD, OUTPUTS_GRAD, STEP_BLOCK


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


def sub_block(program: ProgramDesc, op: OpDesc) -> BlockDesc:
    reference = op._reference_attrs().get(STEP_BLOCK)
    if reference is None or not isinstance(reference[1], int) or not 0 < reference[1] < program.num_blocks():
        raise InvalidArgumentError(f"op {op.type()!r} needs a {STEP_BLOCK!r} attribute that names a sub-block")
    return program.block(reference[1])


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


def incoming_gradients(gradient: OpDesc) -> dict[str, str]:
    """The gradients that the op's block reads from outside, as {name inside: name outside}."""
    outer = gradient.inputs().get(OUTPUTS_GRAD, [])
    inner = gradient._attrs_in((ORIGINAL_OUTPUT_GRAD,)).get(ORIGINAL_OUTPUT_GRAD) or outer
    if not isinstance(inner, list) or len(inner) != len(outer) or not all(isinstance(name, str) for name in inner):
        raise InvalidArgumentError(f"{ORIGINAL_OUTPUT_GRAD!r} must name each variable in {OUTPUTS_GRAD!r}")
    return {name: source for name, source in zip(inner, outer, strict=True) if source != EMPTY_NAME}


def forward_name(gradient: str) -> str:
    """`x`, for `x@GRAD` and for its terms, such as `x@GRAD@RENAME@block0@1`."""
    return gradient.rpartition(GRAD_SUFFIX)[0] or gradient
