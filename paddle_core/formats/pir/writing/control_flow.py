"""Writes `conditional_block` and `while` as PIR's `if` and `while`, from what `graph/` says that their blocks carry."""

from collections.abc import Callable
from functools import partial, reduce

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.aliases import IF, WHILE
from paddle_core.formats.pir.writing.emitter import PirEmitter, refuse_if
from paddle_core.formats.pir.writing.program import Block, Op, Tensor, common_shape
from paddle_core.graph.nodes import Body, Control, ControlKind

Variables = dict[int, Tensor]  # what each holds at one point of the program; one that is unset is left out
Walk = Callable[[Body, Variables], None]  # writes a block's ops, and updates the variables

_MOST_PASSES = 16


def write_control(emit: PirEmitter, control: Control, conditions: list[int], variables: Variables, walk: Walk) -> None:
    refuse_if(control.kind in (ControlKind.REPLAY, ControlKind.OPAQUE), "Paddle 3.3 has no such op")
    refuse_if(not variables.keys() >= set(conditions), "nothing computes its condition")
    if control.kind == ControlKind.LOOP:
        _write_loop(emit, conditions[0], control.body, variables, walk)
        return
    if control.kind == ControlKind.BRANCH:
        condition = emit.cast(variables[conditions[0]], VarType.BOOL)
    else:
        empties = (emit("is_empty", variables[var]) for var in conditions)
        condition = emit("logical_not", reduce(partial(emit, "logical_or"), empties, emit.full(False, VarType.BOOL)))
    _write_branch(emit, condition, control.body, variables, walk)


def _write_branch(emit: PirEmitter, condition: Tensor, body: Body, variables: Variables, walk: Walk) -> None:
    ends = dict(variables)
    with emit.inside(Block()) as taken:
        walk(body, ends)
        changed = _changed(body, variables, ends)
        _yield(emit, [ends[var] for var in changed])
    with emit.inside(Block()) as skipped:
        olds = [variables.get(var) or emit.placeholder(ends[var]) for var in changed]
        _yield(emit, olds)
    results = [_either(old, ends[var]) for var, old in zip(changed, olds, strict=True)]
    emit.block.ops.append(Op(IF, [condition], results, blocks=[taken, skipped], has_effect=True))
    variables.update(zip(changed, results, strict=True))


def _write_loop(emit: PirEmitter, condition: int, body: Body, variables: Variables, walk: Walk) -> None:
    """The body is written again until the types that it starts from hold for what it ends with too."""
    firsts: Variables = {}
    starts: Variables = {}
    for _ in range(_MOST_PASSES):
        assumed = _types(variables | starts)
        with emit.inside(Block(list(starts.values()))) as block:
            ends = variables | starts
            walk(body, ends)
            _yield(emit, [emit.cast(ends[condition], VarType.BOOL), *(ends[var] for var in starts)])
        read = block.reads()
        for var in _changed(body, variables, ends):
            first = firsts.get(var) or variables.get(var)
            if first is not None and var in starts and starts[var] in read:
                firsts[var] = _converted(emit, first, ends[var])
            elif first is None or (var in starts and first.dtype != ends[var].dtype):
                firsts[var] = emit.placeholder(ends[var])  # nothing reads what it held
            else:
                firsts[var] = first
            is_known = var in starts or first is None
            starts[var] = _either(firsts[var], ends[var], starts.get(var)) if is_known else firsts[var].like()
        if _types(variables | starts) == assumed and len(starts) == len(block.arguments):
            break
    else:
        raise UnsupportedError("the types of its variables do not settle")
    enters = variables[condition]
    results = [x.like() for x in starts.values()]
    if enters.constant is not None and enters.constant.all():
        for var, result in zip(starts, results, strict=True):
            result.is_unset = ends[var].is_unset
    operands = [emit.copy(emit.cast(enters, VarType.BOOL)), *(emit.copy(firsts[var]) for var in starts)]
    for operand, result in zip(operands[1:], results, strict=True):
        operand.shape = result.shape
    emit.block.ops.append(Op(WHILE, operands, results, blocks=[block], has_effect=True))
    variables.update(zip(starts, results, strict=True))


def _changed(body: Body, before: Variables, after: Variables) -> list[int]:
    """An array that was only written to is the same value as before, and needs no carrying."""
    return [var for var in sorted(body.carried) if after.get(var) is not before.get(var)]


def _types(variables: Variables) -> dict[int, tuple[object, ...]]:
    return {var: (x.dtype, x.shape, x.is_unset) for var, x in variables.items()}


def _yield(emit: PirEmitter, values: list[Tensor]) -> None:
    """Paddle hands these on without copying, and may then free or overwrite them. So each must be the block's own."""
    own = {result for op in emit.block.ops for result in op.results}
    yielded = []
    for x in values:
        yielded.append(x if x in own else emit.copy(x))
        own.discard(x)
    emit.block.close(yielded)


def _either(old: Tensor, new: Tensor, earlier: Tensor | None = None) -> Tensor:
    """A value of a type that holds for all three."""
    if old.is_array and new.is_array and (old.is_unset or new.is_unset):  # an empty array says nothing of its items
        return (new if old.is_unset else old).like()
    refuse_if((old.dtype, old.is_array) != (new.dtype, new.is_array), "one of its variables has two types")
    shape = common_shape(old.shape, new.shape)
    if earlier is not None and earlier.rank == len(shape):
        shape = common_shape(shape, earlier.shape)
    return Tensor(new.dtype, shape, new.is_array, is_unset=old.is_unset or new.is_unset)


def _converted(emit: PirEmitter, first: Tensor, like: Tensor) -> Tensor:
    """A variable's first value, in the type that the loop goes on to give it, if it is the same number in that."""
    if first.is_array or first.dtype == like.dtype or first.constant is None:
        return first
    converted = first.constant.astype(like.spec.dtype)
    is_same = bool((converted == first.constant).all())
    return emit.literal(converted.ravel().tolist(), like.dtype, first.shape) if is_same else first
