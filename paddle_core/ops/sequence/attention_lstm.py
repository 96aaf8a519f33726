"""An LSTM whose input at each step is a mean of its whole sequence, weighted by attention."""

import numpy as np

from paddle_core.core.op_values import Array, Ragged, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.segments import reduce_segments, sum_segments
from paddle_core.ops.sequence.cells import LSTM_ATTRS, lstm_step
from paddle_core.ops.sequence.spans import lod_spans
from paddle_core.ops.shape_rules import Specs, check_shape, numel, require


def _specs(
    x: TensorSpec,
    cell: TensorSpec,
    hidden: TensorSpec | None,
    scoring: TensorSpec,
    weights: TensorSpec,
    bias: TensorSpec,
    *numbers: TensorSpec | None,
    **_: str,
) -> Specs:
    rows, width = check_shape("X", x, (-1, -1))
    batch, size = check_shape("C0", cell, (-1, -1), like=x)
    both = -1 if min(width, size) < 0 else width + size
    check_shape("H0", hidden or cell, (batch, size), like=x)
    check_shape("AttentionWeight", scoring, (both, 1), like=x)
    check_shape("LSTMWeight", weights, (both, numel((4, size))), like=x)
    check_shape("LSTMBias", bias, (1, numel((4, size))), like=x)
    for number in filter(None, numbers):
        check_shape("the attention's scalar and biases", number, (1, 1), like=x)
    return (TensorSpec((rows, size), x.dtype),) * 2


@numpy_op(
    "attention_lstm",
    inputs="X C0 H0? AttentionWeight LSTMWeight LSTMBias AttentionBias? AttentionScalar? AttentionScalarBias?",
    outputs="Hidden Cell?",
    attrs={name: LSTM_ATTRS[name] for name in ("gate_activation", "cell_activation", "candidate_activation")},
    dtypes=FLOATS,
    infer=_specs,
    lod=True,
)
def _attention_lstm(
    x: Ragged,
    initial_cell: Ragged,
    initial_hidden: Ragged | None,
    scoring: Ragged,
    weights: Ragged,
    bias: Ragged,
    score_bias: Ragged | None,
    scale: Ragged | None,
    scale_bias: Ragged | None,
    **activations: str,
) -> tuple[Array, Array]:
    spans, cell = lod_spans("X", x), initial_cell.data.copy()
    require(len(cell) == len(spans.lengths), "C0 must have a row for each sequence")
    hidden = np.zeros_like(cell) if initial_hidden is None else initial_hidden.data.copy()
    hiddens, cells = np.zeros((2, len(x.data), cell.shape[1]), cell.dtype)
    for_x, for_cell = np.split(scoring.data, [x.data.shape[1]])
    own_scores = x.data @ for_x + (0 if score_bias is None else score_bias.data)
    numbers = spans.numbers()
    for active, rows in spans.in_time():
        scores = np.maximum(own_scores + (cell @ for_cell)[numbers], 0)
        if scale is not None:
            scores = np.maximum(scores * scale.data + (0 if scale_bias is None else scale_bias.data), 0)
        powers = np.exp(scores - reduce_segments(np.maximum, scores, numbers, len(cell))[numbers])
        total, weighted = (sum_segments(each, numbers, len(cell))[active] for each in (powers, powers * x.data))
        sums = np.hstack([hidden[active], weighted / total]) @ weights.data + bias.data
        keep, admit, output, candidate = np.split(sums, 4, 1)
        step = lstm_step([candidate, admit, keep, output], cell[active], None, **activations)
        hiddens[rows] = hidden[active] = step.hidden
        cells[rows] = cell[active] = step.cell
    return hiddens, cells
