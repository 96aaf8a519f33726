"""One step of Paddle 1's GRU and LSTM, in NumPy. Each gives its results, and a function for their gradients."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from paddle_core.core.op_attrs import Attr
from paddle_core.core.op_values import Array
from paddle_core.ops.elementary import sigmoid


class Activation(NamedTuple):
    apply: Callable[[Array], Array]
    slope: Callable[[Array], Any]  # from the result


_SIGMOID_CAP = 13  # PCK_SIGMOID_CAP
_ACTIVATIONS = {
    "identity": Activation(lambda x: x, lambda y: 1),
    "sigmoid": Activation(lambda x: sigmoid(np.minimum(x, _SIGMOID_CAP)), lambda y: y * (1 - y)),
    "uncapped_sigmoid": Activation(sigmoid, lambda y: y * (1 - y)),
    "tanh": Activation(np.tanh, lambda y: 1 - y * y),
    "relu": Activation(lambda x: np.maximum(x, 0), lambda y: y > 0),
}


def _activation_attr(default: str) -> Attr:
    return Attr("choice", default, ("identity", "sigmoid", "tanh", "relu"))  # in the order of pck_cell_activation


GRU_ATTRS = {
    "is_reverse": False,
    "gate_activation": _activation_attr("sigmoid"),
    "activation": _activation_attr("tanh"),
    "origin_mode": False,
}
LSTM_ATTRS = {
    "is_reverse": False,
    "gate_activation": _activation_attr("sigmoid"),
    "candidate_activation": _activation_attr("tanh"),
    "use_peepholes": True,
    "cell_activation": _activation_attr("tanh"),
}


class GruStep(NamedTuple):
    hidden: Array
    gates: Array  # update, reset and candidate
    reset_hidden: Array
    backward: Callable[[Array], tuple[Array, Array, Array]]  # gives the gradients of the step's three arrays


def gru_step(
    x: Array, hidden: Array, weights: Array, gate_activation: str, activation: str, origin_mode: bool
) -> GruStep:
    """Whatever its dims say, `weights` holds the gates' matrix and then the candidate's."""
    gate, squash, size = _ACTIVATIONS[gate_activation], _ACTIVATIONS[activation], len(weights)
    gate_weights = weights.ravel()[: 2 * size * size].reshape(size, 2 * size)
    candidate_weights = weights.ravel()[2 * size * size :].reshape(size, size)
    gates = gate.apply(x[:, : 2 * size] + hidden @ gate_weights)
    update, reset = gates[:, :size], gates[:, size:]
    reset_hidden = reset * hidden
    candidate = squash.apply(x[:, 2 * size :] + reset_hidden @ candidate_weights)
    renewal = 1 - update if origin_mode else update

    def backward(grad: Array) -> tuple[Array, Array, Array]:
        of_candidate = grad * renewal * squash.slope(candidate)
        of_reset_hidden = of_candidate @ candidate_weights.T
        of_update = grad * (hidden - candidate if origin_mode else candidate - hidden)
        of_gates = np.hstack([of_update, of_reset_hidden * hidden]) * gate.slope(gates)
        of_hidden = grad * (1 - renewal) + of_reset_hidden * reset + of_gates @ gate_weights.T
        of_weights = np.append(hidden.T @ of_gates, reset_hidden.T @ of_candidate).reshape(weights.shape)
        return np.hstack([of_gates, of_candidate]), of_hidden, of_weights

    return GruStep(hidden + renewal * (candidate - hidden), np.hstack([gates, candidate]), reset_hidden, backward)


class LstmStep(NamedTuple):
    hidden: Array
    cell: Array
    backward: Callable[[Array, Array], tuple[list[Array], Array, Array]]  # gives those of the step's three arguments


def lstm_step(
    sums: Sequence[Array],
    old_cell: Array,
    peepholes: Array | None = None,
    gate_activation: str = "uncapped_sigmoid",
    candidate_activation: str = "tanh",
    cell_activation: str = "tanh",
) -> LstmStep:
    """`sums` are for the candidate and the input, forget and output gates; `peepholes` has a row for each gate."""
    gate, squash, show = (_ACTIVATIONS[name] for name in (gate_activation, candidate_activation, cell_activation))
    peeps = np.zeros((3, 1), old_cell.dtype) if peepholes is None else peepholes
    candidate = squash.apply(sums[0])
    admit, keep = gate.apply(sums[1] + peeps[0] * old_cell), gate.apply(sums[2] + peeps[1] * old_cell)
    cell = admit * candidate + keep * old_cell
    output, shown = gate.apply(sums[3] + peeps[2] * cell), show.apply(cell)

    def backward(of_hidden: Array, of_cell: Array) -> tuple[list[Array], Array, Array]:
        of_output = of_hidden * shown * gate.slope(output)
        of_cell = of_cell + of_hidden * output * show.slope(shown) + of_output * peeps[2]
        of_admit, of_keep = of_cell * candidate * gate.slope(admit), of_cell * old_cell * gate.slope(keep)
        return (
            [of_cell * admit * squash.slope(candidate), of_admit, of_keep, of_output],
            of_cell * keep + of_admit * peeps[0] + of_keep * peeps[1],
            np.stack([of_admit * old_cell, of_keep * old_cell, of_output * cell]).sum(1),
        )

    return LstmStep(output * shown, cell, backward)
