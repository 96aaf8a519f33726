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
Target = list[int | None]  # a reshape's, with None for each element that is not known
_RESHAPES = ("reshape", "reshape2")
_Place = tuple[int, int]


def free_dims(program: ProgramDesc, scope: Scope, wanted: Shapes) -> None:
    """Edits the ops, so that they take any batch. Raises if a dimension that is to be free cannot change."""
    declared = {var: list(var.shape()) for var in wanted if var.shape()}
    freed = {var: [old > 0 > new for old, new in zip(dims, wanted[var], strict=True)] for var, dims in declared.items()}
    batches = {
        var: dims
        for var, dims in declared.items()
        if freed[var][0] or (0 < dims[0] != wanted[var][0] and list(wanted[var][1:]) == dims[1:])
    }
    if batches:
        _free_batch(program, scope, batches)
    if any(map(any, freed.values())):
        _check_free(program, scope, declared, freed)


def _check_free(program: ProgramDesc, scope: Scope, declared: Shapes, freed: Mapping[VarDesc, list[bool]]) -> None:
    """A model may have a largest size, or take only multiples, so any of a few other sizes is enough."""
    refusals = []
    for factor, extra in ((2, 0), (1, 1), (0.5, 0)):
        shapes = {
            var: [int(dim * factor + extra) or 3 if freed[var][axis] else dim for axis, dim in enumerate(dims)]
            for var, dims in declared.items()
        }
        refusals.append(Propagation(program, scope, shapes).refusal_if_loops_run)
        if refusals[-1] is None:
            return
    if Propagation(program, scope).refusal_if_loops_run is None:  # else the declared sizes are stale, and say nothing
        raise InvalidArgumentError(f"a dimension that is to be free is fixed by {refusals[0]}")


def _free_batch(program: ProgramDesc, scope: Scope, declared: Shapes) -> None:
    batches = {dims[0] for dims in declared.values()}
    before: dict[_Place, tuple[Sequence[int], Target | None]] = {}

    def note(node: Node, operands: Operands) -> None:
        if (source := _source_shape(node, operands)) is not None:
            before[node.block, node.index] = source, operands.attr(node, "shape")

    def free(node: Node, operands: Operands) -> None:
        source, (old, target) = _source_shape(node, operands), before.get((node.block, node.index), ((), None))
        if source is None or len(source) != len(old) or target is None or operands.attr(node, "shape") != target:
            return  # a shape that follows the batch was computed from it
        changed = [axis for axis, dim in enumerate(source) if 0 < old[axis] != dim]
        if not changed:
            return
        shape = _freed_shape(old, target, changed[0], batches) if len(changed) == 1 else None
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
    Propagation(program, scope, {var: [2 * dims[0], *dims[1:]] for var, dims in declared.items()}, before_op=free)


def _source_shape(node: Node, operands: Operands) -> Sequence[int] | None:
    spec = operands.spec(node, "X") if node.type in _RESHAPES and node.problem is None else None
    return None if spec is None else spec.shape


def _freed_shape(source: Sequence[int], target: Target, axis: int, batches: set[int]) -> Target | None:
    """The target shape for any batch, which is in the source's `axis`. None if where it goes is unclear."""
    if target[axis : axis + 1] == [0]:
        return target
    if min(source[:axis], default=1) <= 0:
        return None
    sizes, outer = _sizes(source, target), prod(source[:axis])
    starts = [prod(sizes[:place]) if min(sizes[:place], default=1) > 0 else -1 for place in range(len(sizes))]
    places = [place for place, start in enumerate(starts) if (start, sizes[place]) == (outer, source[axis])]
    if source[axis] not in batches:  # it was merged with other dims, and may come apart here
        ends = {(start, batch) for batch in batches for start in (outer, outer * source[axis] // batch)}
        apart = [place for place, start in enumerate(starts) if (start, sizes[place]) in ends]
        places = apart or places
    if -1 in target and target.index(-1) in places:
        return target
    if not places:
        # Merged with its neighbours, or split: right only if the exporter left that very dimension open.
        start, size = (starts[target.index(-1)], sizes[target.index(-1)]) if -1 in target else (-1, -1)
        return target if 0 < start <= outer and (size < 0 or outer < start * size) else None
    # Among several dims of 1, it keeps its place only if they are all the source's own.
    alike = [other for other, dim in enumerate(source) if (prod(source[:other]), dim) == (outer, source[axis])]
    if len(places) > 1 and len(places) != len(alike):
        return None
    place = places[alike.index(axis) if len(places) > 1 else 0]
    if None in target:
        return None
    if place == axis and sizes[place] == source[axis]:
        return [*target[:place], 0, *target[place + 1 :]]
    if -1 in target and sizes[target.index(-1)] < 0:
        return None
    return [-1 if other == place else sizes[other] if dim == -1 else dim for other, dim in enumerate(target)]


def _sizes(source: Sequence[int], target: Target) -> list[int]:
    """The result's dims, with -1 for those that are not known."""
    dims = [-1 if dim is None else dim for dim in target]
    sizes = [source[axis] if dim == 0 and axis < len(source) else dim for axis, dim in enumerate(dims)]
    if sizes.count(-1) == 1 and min(source, default=1) > 0 and 0 not in sizes:
        sizes[sizes.index(-1)] = prod(source) // -prod(sizes)
    return sizes
