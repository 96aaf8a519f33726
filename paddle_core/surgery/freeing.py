"""Frees the sizes that an exporter wrote into a model's ops, or finds the op that holds on to one.

The shapes are carried through the model twice, as declared and at another size. What changes between the two
depends on that size.
"""

from collections.abc import Mapping, Sequence
from math import prod

from paddle_core.core.desc import ProgramDesc, VarDesc
from paddle_core.core.errors import InvalidArgumentError
from paddle_core.core.scope import Scope
from paddle_core.graph.nodes import Node
from paddle_core.surgery.propagation import Operands, Propagation

Shapes = Mapping[VarDesc, Sequence[int]]
_RESHAPES = ("reshape", "reshape2")
_Place = tuple[int, int]


def free_dims(program: ProgramDesc, scope: Scope, wanted: Shapes) -> None:
    """Edits the ops, so that they take any batch. Raises if a dimension that is to be free cannot change."""
    declared = {var: list(var.shape()) for var in wanted if var.shape()}
    batches = {var: dims for var, dims in declared.items() if dims[0] > 0 and wanted[var][0] != dims[0]}
    if batches:
        _free_batch(program, scope, {var: [_larger(dims[0]), *dims[1:]] for var, dims in batches.items()})
    freed = {var: [old > 0 > new for old, new in zip(dims, wanted[var], strict=True)] for var, dims in declared.items()}
    for is_batch in (True, False):
        axes = {var: [free and (axis == 0) == is_batch for axis, free in enumerate(freed[var])] for var in freed}
        if any(map(any, axes.values())):
            _check_free(program, scope, declared, axes)


def _check_free(program: ProgramDesc, scope: Scope, declared: Shapes, axes: Mapping[VarDesc, list[bool]]) -> None:
    """A model may have a largest size or a smallest one, so either of two is enough."""
    refusals = []
    for resize in (_larger, _smaller):
        shapes = {
            var: [resize(dim) if is_free else dim for dim, is_free in zip(declared[var], axes[var], strict=True)]
            for var in axes
        }
        refusals.append(Propagation(program, scope, shapes).refusal)
        if refusals[-1] is None:
            return
    if Propagation(program, scope).refusal is None:  # else the declared sizes are stale, and say nothing
        raise InvalidArgumentError(f"the model takes only the sizes that it declares, which are fixed by {refusals[0]}")


def _larger(dim: int) -> int:
    return 2 * dim


def _smaller(dim: int) -> int:
    return dim // 2 or 3  # 1 has nothing below it, so it gets a second size above


def _free_batch(program: ProgramDesc, scope: Scope, doubled: Shapes) -> None:
    before: dict[_Place, tuple[Sequence[int], list[int | None] | None]] = {}

    def note(node: Node, operands: Operands) -> None:
        if (source := _source_shape(node, operands)) is not None:
            before[node.block, node.index] = source, operands.attr(node, "shape")

    def free(node: Node, operands: Operands) -> None:
        source, (old, target) = _source_shape(node, operands), before.get((node.block, node.index), ((), None))
        if source is None or len(source) != len(old) or target is None or operands.attr(node, "shape") != target:
            return  # a shape that follows the batch was computed from it
        changed = [axis for axis, dim in enumerate(source) if 0 < old[axis] != dim > 0]
        if not changed:
            return
        shape = _freed_shape(old, target, changed[0]) if len(changed) == 1 else None
        op = operands.graph.ops[node]
        if shape is None:
            raise InvalidArgumentError(
                f"the batch is fixed by op {node.type!r} (block {node.block}, op {node.index}), which reshapes "
                f"{op.input('X')[0]!r} from {list(old)} to {[-1 if dim is None else dim for dim in target]}"
            )
        if shape != target:
            for slot in node.definition.tensor_attrs["shape"] if node.definition else ():
                op.remove_input(slot)
            op._set_int32s_attr("shape", [dim for dim in shape if dim is not None])

    Propagation(program, scope, before_op=note)
    Propagation(program, scope, doubled, before_op=free)


def _source_shape(node: Node, operands: Operands) -> Sequence[int] | None:
    spec = operands.spec(node, "X") if node.type in _RESHAPES and node.problem is None else None
    return None if spec is None else spec.shape


def _freed_shape(source: Sequence[int], target: list[int | None], axis: int) -> list[int | None] | None:
    """The target shape for any size of the source's `axis`, or None if it cannot be told where that axis goes."""
    if target[axis : axis + 1] == [0]:
        return target
    sizes = _sizes(source, target)
    outer = prod(source[:axis]) if min(source[:axis], default=1) > 0 else None
    starts = [prod(sizes[:place]) if min(sizes[:place], default=1) > 0 else -1 for place in range(len(sizes))]
    same = [place for place, start in enumerate(starts) if (start, sizes[place]) == (outer, source[axis])]
    if not same:
        # Merged with its neighbours, or split: right only if the exporter left that very dimension open.
        if -1 not in target or outer is None:
            return None
        start, size = starts[target.index(-1)], sizes[target.index(-1)]
        return target if 0 < start <= outer and (size < 0 or outer < start * size) else None
    place = axis if axis in same else same[0]
    if target[place] == -1:
        return target
    if None in target:
        return None
    if place == axis:
        return [*target[:place], 0, *target[place + 1 :]]
    if -1 in target and sizes[target.index(-1)] < 0:
        return None
    return [-1 if other == place else sizes[other] if dim == -1 else dim for other, dim in enumerate(target)]


def _sizes(source: Sequence[int], target: list[int | None]) -> list[int]:
    """The result's dims, with -1 for those that are not known."""
    dims = [-1 if dim is None else dim for dim in target]
    sizes = [source[axis] if dim == 0 and axis < len(source) else dim for axis, dim in enumerate(dims)]
    if sizes.count(-1) == 1 and min(source, default=1) > 0 and 0 not in sizes:
        sizes[sizes.index(-1)] = prod(source) // -prod(sizes)
    return sizes
