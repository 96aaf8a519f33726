"""Recurrent layers on padded batches, single steps of their cells, and Viterbi decoding."""

from typing import Any

import numpy as np

from paddle_core.core.errors import UnsupportedError
from paddle_core.export.builder import Builder
from paddle_core.export.structures import repeat
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor

# For each mode: ONNX's op, and which of Paddle's gates comes at each place in ONNX's order.
_CELLS = {"RNN_TANH": ("RNN", [0]), "RNN_RELU": ("RNN", [0]), "LSTM": ("LSTM", [0, 3, 1, 2]), "GRU": ("GRU", [1, 0, 2])}
_ACTIVATIONS = ("Identity", "Sigmoid", "Tanh", "Relu")


@mapping("rnn")
def _rnn(
    b: Builder, x: Tensor, states: list[Tensor], weights: list[Tensor], lengths: Tensor | None, **attrs: Any
) -> tuple[Tensor, list[Tensor]]:
    mode, size, layers = attrs["mode"], attrs["hidden_size"], attrs["num_layers"]
    if attrs["dropout_prob"] and layers > 1 and not attrs["is_test"]:
        raise UnsupportedError("it drops out between layers")
    (op_type, gates), directions = _CELLS[mode], 1 + attrs["is_bidirec"]
    order = np.arange(len(gates) * size).reshape(-1, size)[gates].ravel()
    weights = [b.unsqueeze(b.op("Gather", weight, order), 0) for weight in weights]
    matrices, biases = weights[: 2 * directions * layers], weights[2 * directions * layers :]
    if lengths is not None:
        lengths = b.cast(b.op("Min", b.ints(lengths), b.ints([b.dim(x, 0)])), np.int32)
    options = {
        "hidden_size": size,
        "direction": "bidirectional" if directions == 2 else "forward",
        "linear_before_reset": 1 if mode == "GRU" else None,
        "activations": ["Relu"] * directions if mode == "RNN_RELU" else None,
    }
    finals = []
    for layer in range(layers):
        own = range(2 * directions * layer, 2 * directions * (layer + 1), 2)
        on_input, on_state = (b.op("Concat", *(matrices[k + side] for k in own), axis=0) for side in (0, 1))
        bias = b.op("Concat", *(b.op("Concat", *biases[k : k + 2], axis=1) for k in own), axis=0) if biases else None
        initial = [b.slice(state, 0, directions * layer, directions * (layer + 1)) for state in states]
        y, *final = b.outputs(op_type, 1 + len(states), x, on_input, on_state, bias, lengths, *initial, **options)
        finals.append(final)
        x = b.op("Reshape", b.transpose(y, 0, 2, 1, 3), [0, 0, directions * size])
    ends = [b.op("Concat", *of_layers, axis=0) for of_layers in zip(*finals, strict=True)]
    if lengths is not None:  # ONNX leaves open what an empty sequence ends with
        is_empty = b.unsqueeze(b.op("Equal", lengths, 0), 1)
        ends = [b.op("Where", is_empty, state, end) for state, end in zip(states, ends, strict=True)]
    return x, ends


@mapping("gru_unit")
def _gru_unit(
    b: Builder, x: Tensor, hidden: Tensor, weights: Tensor, bias: Tensor | None, **attrs: Any
) -> tuple[Tensor, Tensor, Tensor]:
    size = weights.shape[0]
    if size < 0:
        raise UnsupportedError("the size of its state is known only at run time")
    x, flat = x if bias is None else x + b.reshape(bias, [-1]), b.reshape(weights, [-1])
    of_gates = b.reshape(b.slice(flat, 0, 0, 2 * size * size), [size, 2 * size])
    of_candidate = b.reshape(b.slice(flat, 0, 2 * size * size), [size, size])
    gates = b.op(_ACTIVATIONS[attrs["gate_activation"]], b.slice(x, 1, 0, 2 * size) + b.op("MatMul", hidden, of_gates))
    update, reset = b.slice(gates, 1, 0, size), b.slice(gates, 1, size) * hidden
    candidate = b.op(_ACTIVATIONS[attrs["activation"]], b.slice(x, 1, 2 * size) + b.op("MatMul", reset, of_candidate))
    renewal = 1 - update if attrs["origin_mode"] else update
    return hidden + renewal * (candidate - hidden), b.op("Concat", gates, candidate, axis=1), reset


@mapping("lstm_unit")
def _lstm_unit(b: Builder, x: Tensor, cell: Tensor, *, forget_bias: float) -> tuple[Tensor, Tensor]:
    admit, keep, output, candidate = b.outputs("Split", 4, x, b.ints([b.dim(cell, 1)] * 4), axis=1)
    cell = b.op("Sigmoid", keep + forget_bias) * cell + b.op("Sigmoid", admit) * b.op("Tanh", candidate)
    return cell, b.op("Sigmoid", output) * b.op("Tanh", cell)


def _best_paths(
    b: Builder, emissions: Tensor, moves: Tensor, lengths: Tensor, opening: Tensor | int, closing: Tensor | int
) -> tuple[Tensor, Tensor]:
    """Scores, and paths as long as the longest. One loop finds each tag's best origin, and one follows them back."""
    lengths = b.unsqueeze(b.ints(lengths), 1)
    steps, tags = b.op("ReduceMax", lengths, keepdims=0), b.arange(b.dim(moves, 0))
    first = b.op("Gather", emissions, 0, axis=1)

    def forward(step: Tensor, totals: Tensor) -> list[Tensor]:
        paths, goes_on = b.unsqueeze(totals, 2) + moves, (step > 0) & (step < lengths)
        best = b.op("ReduceMax", paths, axes=[1], keepdims=0) + b.op("Gather", emissions, step, axis=1)
        origins = b.op("ArgMax", paths, axis=1, keepdims=0)
        return [b.op("Where", goes_on, best, totals), b.op("Where", goes_on, origins, tags)]

    at_least_one = b.op("Max", steps, 1)  # a loop that never runs cannot tell the shape of what it stacks
    totals, origins = repeat(b, at_least_one, [first + opening], forward)
    totals = totals + closing

    def backward(count: Tensor, tag: Tensor) -> list[Tensor]:
        return [b.op("GatherElements", b.op("Gather", origins, -1 - count), tag, axis=1), b.squeeze(tag, 1)]

    _, backwards = repeat(b, at_least_one, [b.op("ArgMax", totals, axis=1)], backward)
    path = b.transpose(b.op("Gather", backwards, -1 - b.arange(steps)), 1, 0)
    scores = b.op("Where", lengths > 0, b.op("ReduceMax", totals, axes=[1]), 0)
    return b.squeeze(scores, 1), b.op("Where", b.arange(steps) < lengths, path, 0)


@mapping("viterbi_decode")
def _viterbi_decode(
    b: Builder, emissions: Tensor, moves: Tensor, lengths: Tensor, *, include_bos_eos_tag: bool
) -> tuple[Tensor, Tensor]:
    opening, closing = (b.op("Gather", moves, row) if include_bos_eos_tag else 0 for row in (-1, -2))
    return _best_paths(b, emissions, moves, lengths, opening, closing)


@mapping("crf_decoding")
def _crf_decoding(
    b: Builder, emissions: Tensor, transitions: Tensor, labels: Tensor | None, lengths: Tensor | None
) -> Tensor:
    if lengths is None:
        raise UnsupportedError("it works on a LoD")
    opening, closing = (b.op("Gather", transitions, row) for row in (0, 1))
    _, path = _best_paths(b, emissions, b.slice(transitions, 0, 2), lengths, opening, closing)
    path = b.op("Pad", path, b.ints([0, 0, 0, b.ints([b.dim(emissions, 1)]) - b.dim(path, 1)]))
    if labels is None:
        return path
    is_right = b.op("Equal", path, b.cast(b.reshape(labels, b.shape(path)), np.int64))
    return is_right & (b.arange(b.dim(emissions, 1)) < b.unsqueeze(b.ints(lengths), 1))
