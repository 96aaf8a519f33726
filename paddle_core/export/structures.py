"""Building `If` and `Loop` nodes."""

from collections.abc import Callable, Sequence

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.vartype import dtype_name
from paddle_core.export.builder import Builder
from paddle_core.export.tensors import Op, Subgraph, Tensor, common_dims, onnx_type

Inside = Callable[[Tensor], Tensor]  # gives what a tensor is within the branch that is being built
Branch = Callable[[Inside], Sequence[Tensor | None]]

_SIDES = ("then_branch", "else_branch")


def choose(b: Builder, condition: Tensor, then: Branch, otherwise: Branch) -> list[Tensor | None]:
    """The results of one of two branches. A branch gives None for a result that it leaves unset.

    Paddle spells one `if` as two blocks and a selection. So an `If` on the same condition is extended where it can be.
    """
    if condition.value is not None:
        return list((then if condition.value.item() else otherwise)(lambda x: x))
    if negation := condition.made_by("Not"):
        return choose(b, negation.input(), otherwise, then)
    op = _reopened(b, condition) or Op("If", [condition], {side: Subgraph() for side in _SIDES})
    graphs, results = op.subgraphs(), []
    for graph, branch in zip(graphs, (then, otherwise), strict=True):
        within = dict(zip(op.outputs, graph.outputs, strict=True))
        with b.subgraph(graph):
            results.append(branch(lambda x, within=within: within.get(x, x)))  # type: ignore[misc]
    joined = [_join(b, op, pair) for pair in zip(*results, strict=True)]
    b.append(op)
    return joined


def _reopened(b: Builder, condition: Tensor) -> Op | None:
    """Takes the last `If` on this condition out of the graph, if nothing has read its results yet."""
    ops = b.graph.ops
    for position in reversed(range(len(ops))):
        if ops[position].type == "If" and ops[position].input() is condition:
            results = set(ops[position].outputs)
            is_read = any(x in results for later in ops[position + 1 :] for x in later.reads())
            return None if is_read else ops.pop(position)
    return None


def _join(b: Builder, op: Op, pair: Sequence[Tensor | None]) -> Tensor | None:
    given = [x for x in pair if x is not None]
    if not given:
        return None
    model = next((x for x in given if not is_empty_sequence(x)), given[0])
    result = model.like()
    for graph, x in zip(op.subgraphs(), pair, strict=True):
        if x is None or is_empty_sequence(x):
            with b.subgraph(graph):
                x = placeholder(b, model)
        require_same_type(x, model)
        graph.outputs.append(x)
        result.dims = common_dims(result.dims, x.dims)
        result.may_be_unset |= x.may_be_unset
    op.outputs.append(result)
    return result


def require_same_type(first: Tensor, second: Tensor) -> None:
    kinds = [f"{dtype_name(x.dtype)} {'array' if x.is_sequence else 'tensor'}" for x in (first, second)]
    if kinds[0] != kinds[1]:
        raise UnsupportedError(f"one variable is both a {kinds[0]} and a {kinds[1]}")


def empty_sequence(b: Builder, like: Tensor) -> Tensor:
    """`like` gives the type and shape of the items that it will get."""
    result = Tensor(b, like.dtype, like.dims, is_sequence=True)
    return b.append(Op("SequenceEmpty", [], {"dtype": onnx_type(like.dtype)}, [result]))[0]


def is_empty_sequence(x: Tensor) -> bool:
    return x.made_by("SequenceEmpty") is not None


def placeholder(b: Builder, like: Tensor) -> Tensor:
    """ONNX wants a value where Paddle has none. An array that nothing has written is an empty one."""
    if like.is_sequence:
        return empty_sequence(b, like)
    dims = b.ints([max(dim, 1) for dim in like.dims or ()])
    result = like.like()
    result.may_be_unset = True
    return b.append(Op("Expand", [b.constant(np.zeros((), like.dtype)), dims], {}, [result]))[0]


def loop_body(b: Builder, state: Sequence[Tensor]) -> Subgraph:
    """An empty body, whose inputs are the iteration's number, the condition, and tensors like `state`."""
    counter, condition = Tensor(b, np.dtype(np.int64), ()), Tensor(b, np.dtype(bool), ())
    return Subgraph([counter, condition, *(x.like() for x in state)])


def repeat(
    b: Builder, count: int | Tensor, state: Sequence[Tensor], step: Callable[..., Sequence[Tensor]]
) -> list[Tensor]:
    """Calls `step(number, *state)` for the next state, which keeps its shapes. What else it gives is stacked."""
    with b.subgraph(loop_body(b, state)) as body:
        counter, condition, *current = body.inputs
        body.outputs = [condition, *step(counter, *current)]
    scanned = body.outputs[1 + len(state) :]
    results = [*(x.like() for x in state), *(Tensor(b, x.dtype, (-1, *x.shape)) for x in scanned)]
    return b.append(Op("Loop", [b.scalar(count, np.int64), b.constant(True), *state], {"body": body}, results))
