"""Ops that take a tensor of indices."""

from paddle_core.core.vartype import VarType
from paddle_core.formats.pir.builder import Builder
from paddle_core.formats.pir.records import (
    BOOL,
    DTYPE,
    INT,
    LONG,
    LONGS,
    STR,
    STRS,
    Call,
    Mutable,
    Names,
    Results,
    Twin,
    adapts,
    twin,
)
from paddle_core.formats.pir.twins import emit_twin

twin(Names("embedding", "lookup_table_v2"), ("Ids", "W"), padding_idx=LONG, sparse=BOOL.harmless())
twin("gather_nd", ("X", "Index"))
twin("index_add", ("X", "Index", "AddValue"), axis=INT)
twin("index_put", ("x", "indices", "value"), ("out",), accumulate=BOOL)
twin("index_sample", ("X", "Index"))
twin("masked_select", ("X", "Mask"), ("Y",))
twin("multiplex", ("X", "Ids"))
twin(Names("nonzero", "where_index"), ("Condition",))
twin(Names("one_hot", "one_hot_v2"), ("X", Mutable("depth", "int32", "depth_tensor")))
twin("scatter", ("X", "Ids", "Updates"), overwrite=BOOL)
twin("scatter_nd_add", ("X", "Index", "Updates"))
twin("tdm_child", ("X", "TreeInfo"), ("Child", "LeafMask"), child_nums=INT, dtype=DTYPE)
twin("shard_index", index_num=INT, nshards=INT, shard_id=INT, ignore_value=INT)
twin(
    "put_along_axis",
    ("Input", "Index", "Value"),
    ("Result",),
    axis=INT.to("Axis"),
    reduce=STR.to("Reduce"),
    include_self=BOOL.to("Include_self"),
)
twin(
    Names("lookup_table", "lookup_table", is_synonym=True),
    ("W", "Ids"),
    padding_idx=LONG,
    # The rest are for training, most with a parameter server.
    **dict.fromkeys(("is_sparse", "is_distributed", "remote_prefetch", "is_test", "grad_inplace"), BOOL.harmless()),
    **dict.fromkeys(("entry_config", "entry", "table_class"), STR.harmless()),
    **dict.fromkeys(("table_names", "epmap"), STRS.harmless()),
    **dict.fromkeys(("trainer_id", "slot"), INT.harmless()),
    height_sections=LONGS.harmless(),
)


@adapts(
    twin("gather", ("X", "Index", Mutable("axis", "int32", "Axis"))),
    twin("index_select", ("X", "Index"), axis=INT.to("dim")),
    twin("take_along_axis", ("Input", "Index"), ("Result",), axis=INT.to("Axis")),
)
def _gather(builder: Builder, call: Call, record: Twin) -> Results:
    x, *others = call.operands
    if x.dtype != VarType.BOOL:
        return emit_twin(builder, call, record)
    # Paddle 2 has no kernel for bool.
    operands, like = [builder.cast(x, VarType.INT32), *others], call.like._replace(dtype=VarType.INT32)
    (gathered,) = emit_twin(builder, call._replace(operands=operands, results=[like]), record)
    return builder.cast(gathered, VarType.BOOL)
