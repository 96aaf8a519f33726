"""Recurrent layers and pools over sequences, with the products and concatenations around them."""

from typing import Any

from paddle_core.core.op_attrs import choice, required
from paddle_core.core.vartype import VarType
from paddle_core.ops.composite import Emitter, Value, composite_op
from paddle_core.ops.fused import post_ops
from paddle_core.ops.fused.products import affine
from paddle_core.ops.shape_rules import require

_GRU = {"activation": "tanh", "gate_activation": "sigmoid", "origin_mode": False}
_LSTM = {
    "use_peepholes": True,
    "is_reverse": False,
    "gate_activation": "sigmoid",
    "cell_activation": "tanh",
    "candidate_activation": "tanh",
}
_INT8 = {"Scale_data": 1.0, "Shift_data": 0.0, "force_fp32_output": False}
_HARMLESS = "use_seq Scale_weights"  # an int8 layer keeps its weights and its state in float32 here
_POOL = choice("SUM", "AVERAGE", "SQRT")


def _own(attrs: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attrs.items() if name not in _INT8}


def _read(emit: Emitter, x: Value, attrs: dict[str, Any]) -> Value:
    is_int8 = post_ops.has_scales(attrs["Scale_data"])
    return post_ops.from_levels(emit, x, attrs["Scale_data"], attrs["Shift_data"]) if is_int8 else x


def _written(emit: Emitter, hidden: Value, attrs: dict[str, Any]) -> Value:
    if attrs["force_fp32_output"] or not post_ops.has_scales(attrs["Scale_data"]):
        return hidden
    return post_ops.to_levels(emit, hidden, attrs["Scale_data"], post_ops.UNSIGNED, attrs["Shift_data"])


@composite_op(
    "fusion_gru",
    inputs="X WeightX WeightH Bias? H0?",
    outputs="Hidden",
    attrs=_GRU | {"is_reverse": False} | _INT8,
    harmless=_HARMLESS,
)
def _gru(emit: Emitter, x: Value, input_weights: Value, *recurrence: Value, **attrs: Any) -> Value:
    gates = emit("mul", _read(emit, x, attrs), input_weights)
    return _written(emit, emit("gru", gates, *recurrence, **_own(attrs)), attrs)


@composite_op(
    "multi_gru",
    inputs="X WeightX+ WeightH+ Bias*",
    outputs="Hidden",
    attrs=_GRU | {"layers": 1} | _INT8,
    ignored_inputs="Scale_weights",
)
def _bidirectional_grus(
    emit: Emitter,
    x: Value,
    input_weights: list[Value],
    weights: list[Value],
    biases: list[Value],
    layers: int,
    **attrs: Any,
) -> Value:
    biases = biases or [None] * len(weights)
    require(len(input_weights) == len(weights) == len(biases) == 2 * layers, "each layer needs two of each weight")
    x = _read(emit, x, attrs)
    for forward in range(0, 2 * layers, 2):
        directions = [
            emit("gru", emit("mul", x, input_weights[k]), weights[k], biases[k], is_reverse=k > forward, **_own(attrs))
            for k in (forward, forward + 1)
        ]
        x = emit("concat", directions, axis=1)
    return _written(emit, x, attrs)


@composite_op(
    "fusion_lstm",
    inputs="X WeightX WeightH Bias H0? C0?",
    outputs="Hidden Cell?",
    attrs=_LSTM | _INT8,
    harmless=_HARMLESS,
)
def _lstm(emit: Emitter, x: Value, input_weights: Value, *recurrence: Value, **attrs: Any) -> tuple[Value, Value]:
    hidden, cell = emit.outputs("lstm", emit("mul", _read(emit, x, attrs), input_weights), *recurrence, **_own(attrs))[
        :2
    ]
    return _written(emit, hidden, attrs), cell


@composite_op(
    "fused_embedding_fc_lstm",
    inputs="Ids Embeddings WeightH Bias H0? C0?",
    outputs="Hidden Cell?",
    attrs=_LSTM,
    harmless="use_seq",
)
def _embedding_lstm(
    emit: Emitter, ids: Value, table: Value, weights: Value, bias: Value, *state: Value, **attrs: Any
) -> list[Value]:
    """The table's rows are the gates' inputs with the bias in them, which `lstm` would add a second time."""
    gate_bias = emit("crop", bias, emit("slice", weights, axes=[0], starts=[0], ends=[1]))  # without the peepholes
    gates = emit("elementwise_sub", emit("lookup_table", table, ids), gate_bias)
    return emit.outputs("lstm", gates, weights, bias, *state, **attrs)[:2]


@composite_op(
    "fused_embedding_seq_pool",
    inputs="W Ids",
    attrs={"padding_idx": -1},
    only={"combiner": "sum"},
    harmless="grad_inplace is_sparse",
    gradient="fused_embedding_seq_pool_grad",
)
def _embedding_pool(emit: Emitter, table: Value, ids: Value, *, padding_idx: int) -> Value:
    rows = emit("lookup_table", table, ids, padding_idx=padding_idx)
    return emit("flatten2", emit("sequence_pool", rows, pooltype="SUM"), axis=1)


@composite_op(
    "fusion_seqconv_eltadd_relu",
    inputs="X Filter Bias",
    attrs={"contextLength": required("int"), "contextStart": 0},
    only={"contextStride": 1},
)
def _convolution(emit: Emitter, x: Value, filters: Value, bias: Value, **attrs: int) -> Value:
    return emit("relu", post_ops.added(emit, emit("sequence_conv", x, filters, **attrs), bias))


@composite_op(
    "fusion_seqexpand_concat_fc",
    inputs="X+ FCWeight FCBias?",
    attrs={"fc_activation": choice("identity", "relu", "sigmoid", "tanh")},
)
def _expanded_dense(
    emit: Emitter, parts: list[Value], weights: Value, bias: Value | None, *, fc_activation: str
) -> Value:
    """The first of X has a row for each step, and the others one for each sequence."""
    steps = [parts[0], *(emit("sequence_expand_as", part, parts[0]) for part in parts[1:])]
    return post_ops.activate(emit, affine(emit, emit("concat", steps, axis=1), weights, bias), fc_activation)


def _joined(emit: Emitter, pools: list[Value]) -> Value:
    """Side by side, with each row marked as a sequence of one step."""
    rows = emit("concat", pools, axis=1)
    ones = emit("fill_constant_batch_size_like", rows, shape=[1], value=1, dtype=VarType.INT64)
    return emit("sequence_unpad", emit("unsqueeze2", rows, axes=[1]), ones)


@composite_op("fusion_seqpool_concat", inputs="X+", attrs={"pooltype": _POOL}, only={"axis": 1})
def _pools(emit: Emitter, parts: list[Value], *, pooltype: str) -> Value:
    return _joined(emit, [emit("sequence_pool", part, pooltype=pooltype) for part in parts])


@composite_op(
    "fusion_seqpool_cvm_concat",
    inputs="X+",
    attrs={"pooltype": _POOL},
    only={"axis": 1, "use_cvm": True},
    ignored_inputs="CVM",
)
def _click_pools(emit: Emitter, parts: list[Value], *, pooltype: str) -> Value:
    return _joined(emit, [emit("cvm", emit("sequence_pool", part, pooltype=pooltype)) for part in parts])
