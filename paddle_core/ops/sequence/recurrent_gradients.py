"""The gradients of `gru` and `lstm` on LoD sequences. They run the layer again, so the forward op keeps nothing."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, Ragged
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.sequence.cells import GRU_ATTRS, LSTM_ATTRS, gru_step, lstm_step
from paddle_core.ops.sequence.spans import Spans, lod_spans
from paddle_core.ops.shape_rules import Specs, check_shape, like_first, numel, require


def _check_layer(gates: int, biases: int, inputs: Specs, grads: Specs) -> Specs:
    """Gives the specs of the inputs' gradients."""
    x, weights, bias, *states = inputs
    assert x is not None and weights is not None
    size, _ = check_shape("Weight", weights, (-1, -1), like=x)
    check_shape("Weight", weights, (size, numel((gates, size))))
    rows, _ = check_shape("Input", x, (-1, numel((gates, size))))
    if bias is not None:
        check_shape("Bias", bias, (1, numel((biases, size))), like=x)
    for state in filter(None, states):
        check_shape("an initial state", state, (-1, size), like=x)
    for grad in filter(None, grads):
        check_shape("the gradient of a result", grad, (rows, size), like=x)
    return tuple(spec and like_first(spec) for spec in inputs)


def _initial_state(given: Ragged | None, spans: Spans, weights: Array) -> Array:
    if given is None:
        return np.zeros((len(spans.lengths), len(weights)), weights.dtype)
    require(len(given.data) == len(spans.lengths), "an initial state must have a row for each sequence")
    return given.data.copy()


@numpy_op(
    "gru_grad",
    inputs="Input Weight Bias? H0? Hidden@GRAD",
    outputs="Input@GRAD? Weight@GRAD? Bias@GRAD? H0@GRAD?",
    attrs=GRU_ATTRS,
    ignored_inputs="Hidden BatchGate BatchResetHiddenPrev BatchHidden",
    dtypes=FLOATS,
    infer=lambda *specs, **_: _check_layer(3, 3, specs[:4], specs[4:]),
    lod=True,
)
def _gru_grad(
    x: Ragged, weights: Ragged, bias: Ragged | None, initial: Ragged | None, grad: Ragged, is_reverse: bool, **cell: Any
) -> tuple[Any, ...]:
    spans, sums = lod_spans("Input", x), x.data if bias is None else x.data + bias.data
    hidden, steps = _initial_state(initial, spans, weights.data), []
    for active, rows in spans.in_time(is_reverse):
        step = gru_step(sums[rows], hidden[active], weights.data, **cell)
        hidden[active] = step.hidden
        steps.append((active, rows, step.backward))

    of_x, of_hidden, of_weights = np.zeros_like(sums), np.zeros_like(hidden), np.zeros_like(weights.data)
    for active, rows, backward in reversed(steps):
        of_x[rows], of_hidden[active], share = backward(of_hidden[active] + grad.data[rows])
        of_weights += share
    return Ragged(of_x, x.lod), of_weights, of_x.sum(0, keepdims=True), of_hidden


@numpy_op(
    "lstm_grad",
    inputs="Input Weight Bias H0? C0? Hidden@GRAD Cell@GRAD?",
    outputs="Input@GRAD? Weight@GRAD? Bias@GRAD? H0@GRAD? C0@GRAD?",
    attrs=LSTM_ATTRS,
    ignored_inputs="Hidden Cell BatchGate BatchCellPreAct",
    dtypes=FLOATS,
    infer=lambda *specs, use_peepholes, **_: _check_layer(4, 7 if use_peepholes else 4, specs[:5], specs[5:]),
    lod=True,
)
def _lstm_grad(
    x: Ragged,
    weights: Ragged,
    bias: Ragged,
    initial_hidden: Ragged | None,
    initial_cell: Ragged | None,
    hidden_grad: Ragged,
    cell_grad: Ragged | None,
    is_reverse: bool,
    use_peepholes: bool,
    **activations: str,
) -> tuple[Any, ...]:
    spans, matrix = lod_spans("Input", x), weights.data
    sums = x.data + bias.data[:, : matrix.shape[1]]
    peepholes = bias.data[0, matrix.shape[1] :].reshape(3, len(matrix)) if use_peepholes else None
    hidden, cell = (_initial_state(state, spans, matrix) for state in (initial_hidden, initial_cell))
    previous_hidden, steps = np.zeros_like(hidden_grad.data), []
    for active, rows in spans.in_time(is_reverse):
        previous_hidden[rows] = hidden[active]
        step = lstm_step(np.split(sums[rows] + hidden[active] @ matrix, 4, 1), cell[active], peepholes, **activations)
        hidden[active], cell[active] = step.hidden, step.cell
        steps.append((active, rows, step.backward))

    of_x, of_hidden, of_cell = np.zeros_like(sums), np.zeros_like(hidden), np.zeros_like(cell)
    of_peepholes = np.zeros((3, len(matrix)), matrix.dtype)
    for active, rows, backward in reversed(steps):
        if cell_grad is not None:
            of_cell[active] += cell_grad.data[rows]
        of_sums, of_cell[active], share = backward(of_hidden[active] + hidden_grad.data[rows], of_cell[active])
        of_x[rows] = np.hstack(of_sums)
        of_hidden[active] = of_x[rows] @ matrix.T
        of_peepholes += share
    of_bias = np.append(of_x.sum(0), of_peepholes) if use_peepholes else of_x.sum(0)
    return Ragged(of_x, x.lod), previous_hidden.T @ of_x, of_bias[None], of_hidden, of_cell
