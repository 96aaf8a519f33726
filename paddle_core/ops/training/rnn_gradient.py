"""The gradient of the fused `rnn` op, in NumPy. It runs the layers again, so the forward op keeps nothing."""

from collections.abc import Callable
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError, UnsupportedError
from paddle_core.core.op_attrs import choice
from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.elementary import sigmoid
from paddle_core.ops.shape_rules import check_shape

States = list[Array]  # the hidden state; for an LSTM, the cell state too

# A cell takes the input's share of the gates, the hidden state's share, and the states. It gives the new states,
# and a function from their gradients to those of its three arguments.
CellBackward = Callable[[States], tuple[Array, Array, States]]
Cell = Callable[[Array, Array, States], tuple[States, CellBackward]]
LayerBackward = Callable[[Array, States], tuple[Array, States, list[Array]]]


def _simple_cell(activation: Callable[[Array], Any], slope: Callable[[Array], Any]) -> Cell:
    def cell(from_input: Array, from_hidden: Array, states: States) -> tuple[States, CellBackward]:
        hidden = activation(from_input + from_hidden)

        def backward(gradients: States) -> tuple[Array, Array, States]:
            gates = gradients[0] * slope(hidden)
            return gates, gates, [np.zeros_like(hidden)]

        return [hidden], backward

    return cell


def _lstm_cell(from_input: Array, from_hidden: Array, states: States) -> tuple[States, CellBackward]:
    admit, keep, candidate, show = np.split(from_input + from_hidden, 4, axis=1)
    admit, keep, candidate, show = sigmoid(admit), sigmoid(keep), np.tanh(candidate), sigmoid(show)
    memory = keep * states[1] + admit * candidate
    squashed = np.tanh(memory)

    def backward(gradients: States) -> tuple[Array, Array, States]:
        of_memory = gradients[1] + gradients[0] * show * (1 - squashed**2)
        gates = np.hstack(
            [
                of_memory * candidate * admit * (1 - admit),
                of_memory * states[1] * keep * (1 - keep),
                of_memory * admit * (1 - candidate**2),
                gradients[0] * squashed * show * (1 - show),
            ]
        )
        return gates, gates, [np.zeros_like(memory), of_memory * keep]

    return [show * squashed, memory], backward


def _gru_cell(from_input: Array, from_hidden: Array, states: States) -> tuple[States, CellBackward]:
    inputs, hiddens = np.split(from_input, 3, axis=1), np.split(from_hidden, 3, axis=1)
    reset, keep = sigmoid(inputs[0] + hiddens[0]), sigmoid(inputs[1] + hiddens[1])
    candidate = np.tanh(inputs[2] + reset * hiddens[2])

    def backward(gradients: States) -> tuple[Array, Array, States]:
        of_candidate = gradients[0] * (1 - keep) * (1 - candidate**2)
        of_reset = of_candidate * hiddens[2] * reset * (1 - reset)
        of_keep = gradients[0] * (states[0] - candidate) * keep * (1 - keep)
        of_inputs, of_hiddens = (np.hstack([of_reset, of_keep, last]) for last in (of_candidate, of_candidate * reset))
        return of_inputs, of_hiddens, [gradients[0] * keep]

    return [keep * states[0] + (1 - keep) * candidate], backward


_CELLS: dict[str, tuple[Cell, int, int]] = {  # with the numbers of gates and of states
    "RNN_TANH": (_simple_cell(np.tanh, lambda hidden: 1 - hidden**2), 1, 1),
    "RNN_RELU": (_simple_cell(lambda gates: np.maximum(gates, 0), lambda hidden: hidden > 0), 1, 1),
    "LSTM": (_lstm_cell, 4, 2),
    "GRU": (_gru_cell, 3, 1),
}


def _run_layer(
    cell: Cell, x: Array, states: States, weights: list[Array], running: Array, reverse: bool
) -> tuple[Array, LayerBackward]:
    """One direction of one layer. Where `running` is false, a sequence has ended: its states stay, and it gives 0."""
    input_matrix, hidden_matrix, *biases = weights
    input_bias, hidden_bias = biases or (0, 0)
    from_inputs = x @ input_matrix.T + input_bias
    hiddens = np.zeros((len(x), *states[0].shape), x.dtype)
    outputs = np.zeros_like(hiddens)
    steps = []
    for time in range(len(x))[:: -1 if reverse else 1]:
        hiddens[time] = states[0]
        renewed, step_back = cell(from_inputs[time], states[0] @ hidden_matrix.T + hidden_bias, states)
        steps.append((time, step_back))
        outputs[time] = np.where(running[time], renewed[0], 0)
        states = [np.where(running[time], new, old) for new, old in zip(renewed, states, strict=True)]

    def backward(of_outputs: Array, of_states: States) -> tuple[Array, States, list[Array]]:
        of_inputs, of_hiddens = np.zeros_like(from_inputs), np.zeros_like(from_inputs)
        for time, step_back in reversed(steps):
            of_inputs[time], of_hiddens[time], earlier = step_back([of_states[0] + of_outputs[time], *of_states[1:]])
            earlier[0] += of_hiddens[time] @ hidden_matrix
            of_states = [np.where(running[time], new, old) for new, old in zip(earlier, of_states, strict=True)]
        of_inputs, of_hiddens = np.where(running, of_inputs, 0), np.where(running, of_hiddens, 0)
        pairs = ((of_inputs, np.where(running, x, 0)), (of_hiddens, hiddens))
        of_weights = [np.tensordot(gates, values, ((0, 1), (0, 1))) for gates, values in pairs]
        return of_inputs @ input_matrix, of_states, of_weights + [gates.sum((0, 1)) for gates, _ in pairs]

    return outputs, backward


def _infer(
    x: TensorSpec,
    initial: list[TensorSpec],
    weights: list[TensorSpec],
    lengths: TensorSpec | None,
    of_output: TensorSpec,
    of_finals: list[TensorSpec],
    **attrs: Any,
) -> Any:
    _, gates, state_count = _CELLS[attrs["mode"]]
    hidden, directions = attrs["hidden_size"], 1 + attrs["is_bidirec"]
    count = attrs["num_layers"] * directions
    if attrs["dropout_prob"] and not attrs["is_test"] and attrs["num_layers"] > 1:
        raise UnsupportedError("dropout between layers is not supported in training")
    if hidden < 1 or len(weights) not in (2 * count, 4 * count):
        raise InvalidArgumentError("WeightList does not fit hidden_size, num_layers and is_bidirec")
    if len(initial) != state_count or len(of_finals) not in (0, state_count):
        raise InvalidArgumentError(f"PreState and State@GRAD must each hold {state_count} tensors")
    if any(spec.dtype != x.dtype for spec in (*initial, *weights, of_output, *of_finals)):
        raise InvalidArgumentError("the states, weights and gradients must have the dtype of Input")
    check_shape("Input", x, (-1, -1, -1))
    steps, batch, width = x.shape
    check_shape("Out@GRAD", of_output, (steps, batch, directions * hidden))
    if lengths is not None:
        check_shape("SequenceLength", lengths, (batch,))
    for spec in (*initial, *of_finals):
        check_shape("a state", spec, (count, batch, hidden))
    for position, spec in enumerate(weights):
        columns = hidden if position % 2 else width if position < 2 * directions else directions * hidden
        check_shape("an item of WeightList", spec, (gates * hidden, columns)[: 2 if position < 2 * count else 1])
    (of_input,), *lists = ([spec._replace(value=None) for spec in specs] for specs in ([x], initial, weights))
    return of_input, *lists


@numpy_op(
    "rnn_grad",
    infer=_infer,
    inputs="Input PreState+ WeightList+ SequenceLength? Out@GRAD State@GRAD*",
    outputs="Input@GRAD? PreState@GRAD* WeightList@GRAD*",
    attrs={
        "mode": choice(*_CELLS),
        "hidden_size": 100,
        "num_layers": 1,
        "is_bidirec": False,
        "dropout_prob": 0.0,
        "is_test": False,
    },
    dtypes=FLOATS,
    ignored_inputs="Out Reserve DropoutState",
)
def _rnn_grad(
    x: Array,
    initial: States,
    weights: list[Array],
    lengths: Array | None,
    gradient: Array,
    of_finals: States,
    **attrs: Any,
) -> Any:
    directions = 1 + attrs["is_bidirec"]
    count = attrs["num_layers"] * directions
    running = np.arange(len(x))[:, None, None] < (len(x) if lengths is None else lengths[:, None])
    of_initial = [each.copy() for each in of_finals] or [np.zeros_like(each) for each in initial]
    of_weights = list(weights)

    def places(layer: int) -> list[int]:
        """WeightList has each layer's two matrices, and then each layer's two biases."""
        return [start + 2 * layer + offset for start in range(0, len(weights), 2 * count) for offset in (0, 1)]

    def run(layer: int, x: Array) -> tuple[Array, LayerBackward]:
        states, own = [each[layer] for each in initial], [weights[place] for place in places(layer)]
        return _run_layer(_CELLS[attrs["mode"]][0], x, states, own, running, layer % directions == 1)

    def run_back(layer: int, of_outputs: Array) -> Array:
        of_input, of_states, of_own = backwards[layer](of_outputs, [each[layer] for each in of_initial])
        for target, of_state in zip(of_initial, of_states, strict=True):
            target[layer] = of_state
        for place, of_weight in zip(places(layer), of_own, strict=False):
            of_weights[place] = of_weight
        return of_input

    backwards: list[LayerBackward] = []
    with np.errstate(all="ignore"):
        for first in range(0, count, directions):
            outputs, functions = zip(*(run(first + side, x) for side in range(directions)), strict=True)
            x = np.concatenate(outputs, axis=2)
            backwards += functions
        for first in reversed(range(0, count, directions)):
            halves = np.split(gradient, directions, axis=2)
            gradient = np.sum([run_back(first + side, half) for side, half in enumerate(halves)], axis=0)
    return gradient, of_initial, of_weights
