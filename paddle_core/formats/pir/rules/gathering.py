"""Ops that take a tensor of indices. In Paddle 3 an index may count from the end; in Paddle 2 it may not."""

from functools import partial

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import Builder, Variable, constant_of
from paddle_core.formats.pir.rules.registry import RULES, Results, rule
from paddle_core.formats.pir.signature import Call, emit_entry

_GIVES_POSITIONS = frozenset({"where_index", "arg_max", "arg_min", "nms", "shape"})
_ONLY_MOVES = frozenset(
    {"assign", "cast", "concat", "expand_v2", "reshape2", "slice", "split", "squeeze2", "stack", "tile", "unsqueeze2"}
)
_LOOK_BACK = 32  # ops, which bounds the work for each index

_ALONG_ONE_AXIS = {
    "gather": "gather X Index axis:int@Axis",
    "index_select": "index_select X Index | dim=axis",
    "take_along_axis": "take_along_axis Input Index > Result | Axis=axis",
    "put_along_axis": "put_along_axis Input Index Value > Result | Axis=axis Reduce=reduce Include_self=include_self",
    "scatter": "scatter X Ids Updates | overwrite",
}


def _may_be_negative(builder: Builder, index: Variable) -> bool:
    """False if the last few ops show that it cannot be, as they do for most indices."""
    unexplained = {index}
    for op in reversed(builder.block.ops[-_LOOK_BACK:]):
        written = unexplained.intersection(op.writes())
        unexplained -= written
        if written and op.type in _ONLY_MOVES:
            unexplained.update(op.inputs.get("X") or op.inputs["Input"])
        elif not (op.type in _GIVES_POSITIONS or written <= set(op.outputs.get("Indices", ())) or _natural(written)):
            return True
    return not _natural(unexplained)


def _natural(variables: set[Variable]) -> bool:
    return all(variable.constant is not None and min(variable.constant, default=0) >= 0 for variable in variables)


def _is_negative(builder: Builder, index: Variable) -> Variable:
    """As 0 or 1. Broadcasting is avoided where it can be: Paddle 2 fails at it when there are no indices."""
    return builder.cast(builder.binary("less_than", index, builder.filled_like(index, 0)), index.dtype)


def _along_one_axis(entry: str, builder: Builder, call: Call) -> Results:
    x, index, *others = call.operands
    axes = constant_of(others[0]) if "axis:" in entry else [call.attrs.get("axis", 0)]
    if axes and x.shape and _may_be_negative(builder, index):
        axis = axes[0] % len(x.shape)
        size = builder.cast(builder.dims(x, axis, axis + 1), index.dtype)
        offset = builder.call("scale", {"X": _is_negative(builder, index), "ScaleTensor": size}, index.type)
        index = builder.binary("add", index, offset)
    if x.dtype != VarType.BOOL or entry.startswith(("put", "scatter")):
        return emit_entry(builder, entry, call._replace(operands=[x, index, *others]))
    numbers = Call(
        [builder.cast(x, VarType.INT32), index, *others], call.attrs, [call.like._replace(dtype=VarType.INT32)]
    )
    (gathered,) = emit_entry(builder, entry, numbers)  # Paddle 2 has no kernel for bool
    assert isinstance(gathered, Variable)
    return builder.cast(gathered, VarType.BOOL)


RULES.update({name: partial(_along_one_axis, entry) for name, entry in _ALONG_ONE_AXIS.items()})


@rule("gather_nd")
def gather_nd(builder: Builder, call: Call) -> Variable:
    x, index = call.operands
    depth = index.shape[-1] if index.shape else 0
    if depth > 0 and _may_be_negative(builder, index):
        sizes = builder.cast(builder.dims(x, 0, depth), index.dtype)
        index = builder.binary("add", index, builder.binary("mul", _is_negative(builder, index), sizes))
    return builder.call("gather_nd", {"X": x, "Index": index}, call.like)
