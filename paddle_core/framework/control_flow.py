"""Loops and conditionals."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from paddle_core.core.errors import InvalidArgumentError, WrongTypeError
from paddle_core.core.vartype import VarType, element_type
from paddle_core.framework.block import Block
from paddle_core.framework.defaults import program_guard
from paddle_core.framework.op_building import (
    apply,
    as_variable,
    block_for,
    check_variable,
    converted,
    dtype_of,
    fresh_name,
)
from paddle_core.framework.program import Program
from paddle_core.framework.tensor_creation import assign
from paddle_core.framework.tensor_math import equal, logical_not, wider_dtype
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
    _check_functions(cond=cond, body=body)
    if not isinstance(loop_vars, list | tuple):
        raise WrongTypeError(f"loop_vars must be a list or tuple, not {type(loop_vars).__name__}")
    if not loop_vars:
        raise InvalidArgumentError("loop_vars must have at least one variable")
    parent = block_for(_leaves(loop_vars))
    with program_guard(parent.program):
        initial = [as_variable(value, block=parent) for value in _leaves(loop_vars)]
        state = [value if _is_array(value) else assign(value) for value in initial]
        arguments = _packed(loop_vars, iter(state))
        running = assign(check_condition(cond(*arguments), "the result of cond"))

        with sub_block(parent.program) as block:
            returned = body(*_packed(loop_vars, iter(state)))
            if not isinstance(returned, list | tuple) or (len(loop_vars) == 1 and not _alike(returned, loop_vars)):
                returned = [returned]
            if not _alike(returned, loop_vars):
                raise InvalidArgumentError(f"body must return {len(loop_vars)} values, nested as loop_vars are")
            results = [as_variable(new, old.dtype, block) for new, old in zip(_leaves(returned), state, strict=True)]
            _assign_together(results, state)
            assign(check_condition(cond(*arguments), "the result of cond"), running)

        for position, (new, old) in enumerate(zip(results, state, strict=True)):
            if _is_array(old) and new is not old:
                state[position] = assign(old)
                _rename_from(block, old.name, state[position].name)
        append_loop(block, running, is_test)
        # New variables again, so that a flag or a gradient of a result is about the last value.
        return list(_packed(loop_vars, (value if _is_array(value) else assign(value) for value in state)))


def append_loop(body: Block, running: Variable, is_test: bool) -> None:
    """Add to its parent the op that runs a finished block while `running` holds."""
    parent = body.program.block(body.parent_idx)
    reads, writes = outer_names(body.program.desc, body.idx)
    parent.append_op(
        type="while",
        inputs={X: sorted((reads | writes) - {running.name}), CONDITION: [running]},
        outputs={OUTPUTS: sorted(writes), STEP_SCOPES: [_step_scopes(parent)]},
        attrs={STEP_BLOCK: body, "is_test": is_test},
    )


def append_branch(body: Block, conditions: Sequence[Variable], is_scalar_condition: bool = True) -> None:
    """Add to its parent the op that runs a finished block if the condition holds."""
    parent = body.program.block(body.parent_idx)
    reads, writes = outer_names(body.program.desc, body.idx)
    parent.append_op(
        type="conditional_block",
        inputs={"Cond": list(conditions), "Input": sorted(reads)},
        outputs={OUTPUTS: sorted(writes), "Scope": [_step_scopes(parent)]},
        attrs={STEP_BLOCK: body, "is_scalar_condition": is_scalar_condition},
    )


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
    """The result of `true_fn()` if `pred` holds, else of `false_fn()`. Only that branch runs.

    Where the two results differ in dtype, the result has the wider one.
    """
    parent = block_for([check_condition(pred, "pred")])
    _check_functions(true_fn=true_fn, false_fn=false_fn)
    if not isinstance(name, str | None):
        raise WrongTypeError(f"name must be a str, not {type(name).__name__}")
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

    with sub_block(parent.program) as block:
        returned = function()
        results = _packed(returned, iter([exported(value) for value in _leaves(returned)]))
    append_branch(block, [pred])
    return results


def _select(mask: Variable, if_true: Variable, if_false: Variable) -> Variable:
    if if_true.type == if_false.type == VarType.DENSE_TENSOR and if_true.dtype != if_false.dtype:
        dtype = wider_dtype(if_true, if_false)
        if_true, if_false = (_converted_in_branch(result, dtype) for result in (if_true, if_false))
    _check_same_type(if_true, if_false, "the branches' results differ")
    result = apply("select_input", {"X": [if_false, if_true], "Mask": mask})
    result.desc.set_type(if_true.type)
    result.desc.set_dtype(if_true.dtype)
    result.desc.set_shape(_either_shape(if_true, if_false))
    return result


def _converted_in_branch(result: Variable, dtype: Any) -> Variable:
    """Make the `assign` that gives a branch's result a cast. Outside the branch, the result may not exist."""
    if result.dtype != element_type(dtype):
        assert result.op is not None
        writer = result.op.block_attr(STEP_BLOCK).desc._last_writer(result.name)
        assert writer is not None
        writer.set_type("cast")
        writer.set_attr("in_dtype", int(result.dtype))
        writer.set_attr("out_dtype", int(element_type(dtype)))
        result.desc.set_dtype(dtype)
    return result


def case(
    pred_fn_pairs: Sequence[tuple[Variable, Branch]], default: Branch | None = None, name: str | None = None
) -> Any:
    """The result of the first function whose predicate holds; else of `default`, or of the last function."""
    if not isinstance(pred_fn_pairs, list | tuple) or not all(
        isinstance(pair, list | tuple) and len(pair) == 2 for pair in pred_fn_pairs
    ):
        raise WrongTypeError(f"pred_fn_pairs must be a list of (predicate, function), not {pred_fn_pairs!r:.80}")
    _check_functions(default=default)
    for pred, function in pred_fn_pairs:
        check_condition(pred, "a predicate")
        _check_functions(branch=function)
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
    if dtype_of(check_variable(branch_index, "branch_index")).kind not in "iu":
        raise WrongTypeError(f"branch_index must be an integer, not {branch_index.dtype.name}")
    if not isinstance(branch_fns, Mapping | list | tuple):
        raise WrongTypeError(f"branch_fns must be a list or a dict, not {type(branch_fns).__name__}")
    items = branch_fns.items() if isinstance(branch_fns, Mapping) else branch_fns
    pairs = [item if isinstance(item, tuple) else (key, item) for key, item in enumerate(items)]
    if not all(len(pair) == 2 and isinstance(pair[0], int) for pair in pairs):
        raise WrongTypeError("each item of branch_fns must be a function, or an integer with a function")
    if len(dict(pairs)) < len(pairs):
        raise InvalidArgumentError("branch_fns has an index twice")
    return case([(equal(branch_index, key), function) for key, function in sorted(pairs)], default)


@contextmanager
def sub_block(program: Program) -> Iterator[Block]:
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


def _check_functions(**functions: object) -> None:
    for what, function in functions.items():
        if not (function is None or callable(function)):
            raise WrongTypeError(f"{what} must be a function, not {type(function).__name__}")


def check_condition(value: object, what: str) -> Variable:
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
