"""Loops and conditionals."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from paddle_core.core.errors import InvalidArgumentError, WrongTypeError
from paddle_core.core.vartype import VarType
from paddle_core.framework.block import Block
from paddle_core.framework.defaults import program_guard
from paddle_core.framework.op_building import apply, as_variable, block_for, check_variable, converted, fresh_name
from paddle_core.framework.program import Program
from paddle_core.framework.tensor_creation import assign
from paddle_core.framework.tensor_math import equal, logical_not
from paddle_core.framework.variable import Variable
from paddle_core.graph.lowering import outer_names
from paddle_core.ops.control.names import CONDITION, OUTPUTS, STEP_BLOCK, STEP_SCOPES, X

__all__ = ["case", "cond", "switch_case", "while_loop"]

Branch = Callable[[], Any]


def while_loop(
    cond: Callable[..., Variable],
    body: Callable[..., Any],
    loop_vars: Sequence[Any],
    is_test: bool = False,
    name: str | None = None,
) -> list[Any]:
    """Run `loop_vars = body(*loop_vars)` while `cond(*loop_vars)` holds, and return their last values.

    A loop variable is a Variable, a number, or a list, tuple or dict of these. The initial variables
    keep their values; only a tensor array that the body writes to changes, as a Python list would.
    """
    if not isinstance(loop_vars, list | tuple) or not loop_vars:
        raise InvalidArgumentError("loop_vars must be a list or tuple of at least one variable")
    parent = block_for(_leaves(loop_vars))
    with program_guard(parent.program):
        initial = [as_variable(value, block=parent) for value in _leaves(loop_vars)]
        state = [value if _is_array(value) else assign(value) for value in initial]
        arguments = _packed(loop_vars, iter(state))
        running = assign(_check_condition(cond(*arguments), "the result of cond"))

        with _sub_block(parent.program) as block:
            returned = body(*_packed(loop_vars, iter(state)))
            if not isinstance(returned, list | tuple) or (len(loop_vars) == 1 and not _alike(returned, loop_vars)):
                returned = [returned]
            if not _alike(returned, loop_vars):
                raise InvalidArgumentError(f"body must return {len(loop_vars)} values, nested as loop_vars are")
            results = [as_variable(new, old.dtype, block) for new, old in zip(_leaves(returned), state, strict=True)]
            _assign_together(results, state)
            assign(_check_condition(cond(*arguments), "the result of cond"), running)

        for position, (new, old) in enumerate(zip(results, state, strict=True)):
            if _is_array(old) and new is not old:
                state[position] = assign(old)
                _rename_from(block, old.name, state[position].name)
        reads, writes = outer_names(block.program.desc, block.idx)
        parent.append_op(
            type="while",
            inputs={X: sorted((reads | writes) - {running.name}), CONDITION: [running]},
            outputs={OUTPUTS: sorted(writes), STEP_SCOPES: [_step_scopes(parent)]},
            attrs={STEP_BLOCK: block, "is_test": is_test},
        )
        # New variables again, so that a flag or a gradient of a result is about the last value.
        return list(_packed(loop_vars, (value if _is_array(value) else assign(value) for value in state)))


def _assign_together(results: list[Variable], state: list[Variable]) -> None:
    """No assignment may see another's effect."""
    changed = [(new, old) for new, old in zip(results, state, strict=True) if new is not old]
    overwritten = {old.name for _, old in changed}
    sources = [assign(new) if new.name in overwritten else new for new, _ in changed]
    for new, (_, old) in zip(sources, changed, strict=True):
        _check_same_type(new, old, "body changes a loop variable")
        shape = _either_shape(new, old)
        assign(new, old)
        old.desc.set_shape(shape)


def cond(
    pred: Variable,
    true_fn: Branch | None = None,
    false_fn: Branch | None = None,
    name: str | None = None,
    return_names: Any = None,
) -> Any:
    """The result of `true_fn()` if `pred` holds, else of `false_fn()`. Only that branch runs."""
    parent = block_for([_check_condition(pred, "pred")])
    with program_guard(parent.program):
        # Both come first, since the first branch may overwrite `pred`.
        opposite, mask = logical_not(pred), converted(pred, VarType.INT32)
        if_true, if_false = _branch(parent, pred, true_fn), _branch(parent, opposite, false_fn)
        if not _alike(if_true, if_false):
            raise InvalidArgumentError("true_fn and false_fn must return the same number of values, nested alike")
        pairs = zip(_leaves(if_true), _leaves(if_false), strict=True)
        return _packed(if_true, (_select(mask, first, second) for first, second in pairs))


def _branch(parent: Block, pred: Variable, function: Branch | None) -> Any:
    if function is None:
        return None

    def exported(value: Any) -> Variable:
        value = as_variable(value, block=block)
        outer = parent.create_var(name=fresh_name(parent, "cond.out"), type=value.type, dtype=value.dtype)
        outer.desc.set_shape(value.shape)
        return assign(value, outer)

    with _sub_block(parent.program) as block:
        returned = function()
        results = _packed(returned, iter([exported(value) for value in _leaves(returned)]))
    reads, writes = outer_names(block.program.desc, block.idx)
    parent.append_op(
        type="conditional_block",
        inputs={"Cond": [pred], "Input": sorted(reads)},
        outputs={OUTPUTS: sorted(writes), "Scope": [_step_scopes(parent)]},
        attrs={STEP_BLOCK: block, "is_scalar_condition": True},
    )
    return results


def _select(mask: Variable, if_true: Variable, if_false: Variable) -> Variable:
    _check_same_type(if_true, if_false, "the branches' results differ")
    result = apply("select_input", {"X": [if_false, if_true], "Mask": mask})
    result.desc.set_type(if_true.type)
    result.desc.set_dtype(if_true.dtype)
    result.desc.set_shape(_either_shape(if_true, if_false))
    return result


def case(
    pred_fn_pairs: Sequence[tuple[Variable, Branch]], default: Branch | None = None, name: str | None = None
) -> Any:
    """The result of the first function whose predicate holds; else of `default`, or of the last function."""
    if not pred_fn_pairs:
        raise InvalidArgumentError("pred_fn_pairs must not be empty")
    (pred, function), *rest = pred_fn_pairs
    if rest:
        return cond(pred, function, lambda: case(rest, default))
    return function() if default is None else cond(pred, function, default)


def switch_case(
    branch_index: Variable,
    branch_fns: Mapping[int, Branch] | Sequence[Branch | tuple[int, Branch]],
    default: Branch | None = None,
    name: str | None = None,
) -> Any:
    """The result of the function with this index; else of `default`, or of the one with the highest index."""
    if not isinstance(branch_fns, Mapping):
        branch_fns = dict(item if isinstance(item, tuple) else (key, item) for key, item in enumerate(branch_fns))
    return case([(equal(branch_index, key), branch_fns[key]) for key in sorted(branch_fns)], default)


@contextmanager
def _sub_block(program: Program) -> Iterator[Block]:
    block = program.create_block()
    try:
        yield block
    finally:
        program.rollback()


def _step_scopes(block: Block) -> Variable:
    return block.create_var(name=fresh_name(block, "step_scopes"), type=VarType.STEP_SCOPES)


def _rename_from(block: Block, old: str, new: str) -> None:
    """In the ops of the newest loop body, and of the blocks within it."""
    for each in block.program.blocks[block.idx :]:
        for op in each.desc.all_ops():
            op._rename_input(old, new)
            op._rename_output(old, new)


def _check_condition(value: object, what: str) -> Variable:
    variable = check_variable(value, what)
    if variable.dtype != VarType.BOOL:
        raise WrongTypeError(f"{what} must be a bool, not {variable.dtype.name}")
    if set(variable.shape) - {1, -1}:
        raise InvalidArgumentError(f"{what} must have one element, but its shape is {list(variable.shape)}")
    return variable


def _check_same_type(first: Variable, second: Variable, problem: str) -> None:
    for one, other in ((first.type, second.type), (first.dtype, second.dtype)):
        if one != other:
            raise WrongTypeError(f"{problem}: {one.name} against {other.name}")


def _either_shape(first: Variable, second: Variable) -> list[int]:
    if len(first.shape) != len(second.shape):
        return list(first.shape if len(first.shape) > len(second.shape) else second.shape)
    return [one if one == other else -1 for one, other in zip(first.shape, second.shape, strict=True)]


def _is_array(variable: Variable) -> bool:
    return variable.type == VarType.DENSE_TENSOR_ARRAY


def _children(nest: Any) -> list[Any] | None:
    """None for a leaf. A value of None is a nest with nothing in it."""
    if isinstance(nest, dict):
        return [nest[key] for key in sorted(nest, key=repr)]
    return list(nest) if isinstance(nest, list | tuple) else [] if nest is None else None


def _leaves(nest: Any) -> list[Any]:
    children = _children(nest)
    return [nest] if children is None else [leaf for child in children for leaf in _leaves(child)]


def _packed(nest: Any, leaves: Iterator[Any]) -> Any:
    """A nest like this one, with other leaves."""
    children = _children(nest)
    if children is None:
        return next(leaves)
    items = [_packed(child, leaves) for child in children]
    if isinstance(nest, dict):
        return dict.fromkeys(nest) | dict(zip(sorted(nest, key=repr), items, strict=True))
    return None if nest is None else getattr(nest, "_make", type(nest))(items)


def _alike(first: Any, second: Any) -> bool:
    ours, theirs = _children(first), _children(second)
    if ours is None or theirs is None:
        return ours is theirs
    keys = [set(nest) if isinstance(nest, dict) else None for nest in (first, second)]
    return keys[0] == keys[1] and len(ours) == len(theirs) and all(map(_alike, ours, theirs))
