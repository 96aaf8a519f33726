"""Ops that take a tensor of indices. In Paddle 3 an index may count from the end; in Paddle 2 it may not."""

from typing import Any

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import Builder, Variable, constant_of
from paddle_core.formats.pir.records import (
    BOOL,
    DTYPE,
    INT,
    LONG,
    STR,
    Call,
    Mutable,
    Names,
    Results,
    Twin,
    adapts,
    twin,
)
from paddle_core.formats.pir.twins import emit_twin

_GIVES_POSITIONS = frozenset({"where_index", "arg_max", "arg_min", "nms", "shape"})
_ONLY_MOVES = frozenset(
    {"assign", "cast", "concat", "expand_v2", "reshape2", "slice", "split", "squeeze2", "stack", "tile", "unsqueeze2"}
)
_LOOK_BACK = 32  # ops, which bounds the work for each index

twin(Names("embedding", "lookup_table_v2"), ("Ids", "W"), padding_idx=LONG, sparse=BOOL.harmless())
twin("index_add", ("X", "Index", "AddValue"), axis=INT)
twin("index_put", ("x", "indices", "value"), ("out",), accumulate=BOOL)
twin("index_sample", ("X", "Index"))
twin("masked_select", ("X", "Mask"), ("Y",))
twin("multiplex", ("X", "Ids"))
twin(Names("nonzero", "where_index"), ("Condition",))
twin(Names("one_hot", "one_hot_v2"), ("X", Mutable("depth", "int32", "depth_tensor")))
twin("scatter_nd_add", ("X", "Index", "Updates"))
twin("tdm_child", ("X", "TreeInfo"), ("Child", "LeafMask"), child_nums=INT, dtype=DTYPE)
twin("shard_index", index_num=INT, nshards=INT, shard_id=INT, ignore_value=INT)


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


@adapts(
    twin(
        "put_along_axis",
        ("Input", "Index", "Value"),
        ("Result",),
        axis=INT.to("Axis"),
        reduce=STR.to("Reduce"),
        include_self=BOOL.to("Include_self"),
    ),
    twin("scatter", ("X", "Ids", "Updates"), overwrite=BOOL),
)
def _along_one_axis(builder: Builder, call: Call, record: Twin) -> list[Any]:
    x, index, *others = call.operands
    axes = constant_of(others[0]) if isinstance(record.operands[-1], Mutable) else [call.attrs.get("axis", 0)]
    if axes and x.shape and _may_be_negative(builder, index):
        axis = axes[0] % len(x.shape)
        size = builder.cast(builder.dims(x, axis, axis + 1), index.dtype)
        offset = builder.call("scale", {"X": _is_negative(builder, index), "ScaleTensor": size}, index.type)
        index = builder.binary("add", index, offset)
    return emit_twin(builder, call._replace(operands=[x, index, *others]), record)


@adapts(
    twin("gather", ("X", "Index", Mutable("axis", "int32", "Axis"))),
    twin("index_select", ("X", "Index"), axis=INT.to("dim")),
    twin("take_along_axis", ("Input", "Index"), ("Result",), axis=INT.to("Axis")),
)
def _gather(builder: Builder, call: Call, record: Twin) -> Results:
    x, *others = call.operands
    if x.dtype != VarType.BOOL:
        return _along_one_axis(builder, call, record)
    # Paddle 2 has no kernel for bool.
    operands, like = [builder.cast(x, VarType.INT32), *others], call.like._replace(dtype=VarType.INT32)
    (gathered,) = _along_one_axis(builder, call._replace(operands=operands, results=[like]), record)
    return builder.cast(gathered, VarType.BOOL)


@adapts(twin("gather_nd", ("X", "Index")))
def _gather_nd(builder: Builder, call: Call, record: Twin) -> Results:
    x, index = call.operands
    depth = index.shape[-1] if index.shape else 0
    if depth > 0 and _may_be_negative(builder, index):
        sizes = builder.cast(builder.dims(x, 0, depth), index.dtype)
        index = builder.binary("add", index, builder.binary("mul", _is_negative(builder, index), sizes))
    return emit_twin(builder, call._replace(operands=[x, index]), record)
