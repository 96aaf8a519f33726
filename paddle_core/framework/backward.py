"""Appends the ops that compute gradients, to any forward program."""

from collections.abc import Iterable, Sequence

from paddle_core.core.errors import InvalidArgumentError, NotFoundError, PreconditionError, WrongTypeError, did_you_mean
from paddle_core.core.threads import with_stack_room
from paddle_core.core.vartype import VarType
from paddle_core.framework.autodiff.forward import ForwardBlock, read_forward
from paddle_core.framework.autodiff.sweep import Target, differentiate
from paddle_core.framework.block import Block
from paddle_core.framework.loaded_weights import find_weights
from paddle_core.framework.op_building import as_list, check_variable
from paddle_core.framework.variable import Variable
from paddle_core.graph.attributes import OP_ROLE
from paddle_core.graph.history import ENTRY
from paddle_core.graph.op_role import OpRole

__all__ = ["append_backward", "gradients"]

Names = Iterable[Variable | str] | None


def gradients(
    targets: Variable | Sequence[Variable],
    inputs: Variable | Sequence[Variable],
    target_gradients: Variable | Sequence[Variable | None] | None = None,
    no_grad_set: Names = None,
) -> list[Variable | None]:
    """The gradient of the sum of `targets` for each of `inputs`.

    It is None for an input that has `stop_gradient` set, or on which no target depends. An input
    that is overwritten stands for its first value, and a target for its last. `target_gradients`
    weighs the targets' elements; by default each counts once.
    """
    targets = as_list(targets)
    weights = [None] * len(targets) if target_gradients is None else as_list(target_gradients)
    if not targets or len(weights) != len(targets):
        raise InvalidArgumentError("there must be at least one target, and as many target_gradients as targets")
    block = _root_block(targets[0])
    seeds = [_target(block, target, weight) for target, weight in zip(targets, weights, strict=True)]
    sources = [_find(block, each) for each in as_list(inputs)]
    wanted = {each.name for each in sources if not each.stop_gradient}
    forward = with_stack_room(read_forward, block.program.desc)
    found = with_stack_room(differentiate, forward, seeds, wanted, _names(no_grad_set))
    return [block.var(found[each.name]) if each.name in found else None for each in sources]


def append_backward(
    loss: Variable, parameter_list: Names = None, no_grad_set: Names = None
) -> list[tuple[Variable, Variable]]:
    """Differentiate `loss`, and return (parameter, gradient) for each trainable parameter that it depends on.

    Inputs and constants with `stop_gradient = False` get a gradient too, under their `grad_name`.
    """
    return backward_pass(loss, parameter_list, no_grad_set, with_leaves=True)


def backward_pass(
    loss: Variable, parameter_list: Names, no_grad_set: Names, with_leaves: bool = False
) -> list[tuple[Variable, Variable]]:
    block = _root_block(loss)
    target = _target(block, loss, None)
    forward = with_stack_room(read_forward, block.program.desc)
    parameters = _weights(block) if parameter_list is None else [_find(block, each) for each in as_list(parameter_list)]
    trained = {each.name: each for each in parameters if getattr(each, "trainable", True) and not each.stop_gradient}
    loss_ops = [op.desc for op in forward.ops if loss.name in op.writes]

    sources = trained.keys() | (_leaves(forward) if with_leaves else ())
    found = with_stack_room(differentiate, forward, [target], sources, _names(no_grad_set))
    for op in loss_ops[-1:]:
        op._set_attr(OP_ROLE, int(op._attrs_in((OP_ROLE,)).get(OP_ROLE, 0) | OpRole.Loss))
    return [(parameter, block.var(found[name])) for name, parameter in trained.items() if name in found]


def _weights(block: Block) -> list[Variable]:
    """A program that was parsed from an inference file has no flags: neither `is_parameter` nor `stop_gradient`."""
    parameters: list[Variable] = [*block.all_parameters()]
    unflagged = [var for var in find_weights(block.program.desc) if not (parameters and var.has_stop_gradient())]
    return [*parameters, *(var for var in block._var_views(unflagged) if not var.is_parameter)]


def _leaves(forward: ForwardBlock) -> set[str]:
    """The inputs and constants that are not flagged `stop_gradient`."""

    def is_leaf(name: str) -> bool:
        op = None if forward.history.origin(name) == ENTRY else forward.ops[forward.history.origin(name)]
        return op is None or (op.body is None and not op.reads)

    return {
        name
        for name, desc in forward.declared.items()
        if desc.type() == VarType.DENSE_TENSOR and not desc.stop_gradient() and not desc.persistable() and is_leaf(name)
    }


def _root_block(target: Variable) -> Block:
    program = check_variable(target, "a target").block.program
    if program.current_block().idx != 0:
        raise PreconditionError("gradients cannot be taken inside a loop body or a branch")
    return program.global_block()


def _find(block: Block, wanted: Variable | str) -> Variable:
    if isinstance(wanted, str):
        if not block.has_var(wanted):
            raise NotFoundError(f"block 0 has no variable {wanted!r}.{did_you_mean(wanted, block.vars)}")
        wanted = block.var(wanted)
    if check_variable(wanted, "each target, input and parameter").block is not block:
        raise InvalidArgumentError(f"{wanted.name!r} is not in block 0 of the program that is differentiated")
    if wanted.type not in (VarType.DENSE_TENSOR, VarType.SELECTED_ROWS):
        raise WrongTypeError(f"{wanted.name!r} is a {wanted.type.name}; only a tensor has a gradient to ask for")
    return wanted


def _target(block: Block, target: Variable, weight: Variable | None) -> Target:
    target = _find(block, target)
    if weight is None:
        return Target(target.name, None)
    weight = _find(block, weight)
    dims = zip(target.shape, weight.shape, strict=False)
    if weight.dtype != target.dtype or len(weight.shape) != len(target.shape) or any(0 <= a != b >= 0 for a, b in dims):
        raise InvalidArgumentError(f"target gradient {weight.name!r} must have the shape and dtype of {target.name!r}")
    return Target(target.name, weight.name)


def _names(variables: Names) -> set[str]:
    items = [] if variables is None else [variables] if isinstance(variables, str | Variable) else variables
    return {item if isinstance(item, str) else check_variable(item, "an item of no_grad_set").name for item in items}
