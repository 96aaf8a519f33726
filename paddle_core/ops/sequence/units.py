"""The ops that take one step of a recurrent cell."""

from typing import Any

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import FLOATS, numpy_op
from paddle_core.ops.sequence.cells import GruStep, LstmStep, gru_step, lstm_step
from paddle_core.ops.shape_rules import Specs, check_count, check_shape, like_first, numel, require

_BY_NUMBER = ("identity", "uncapped_sigmoid", "tanh", "relu")


def _gru_unit_specs(
    x: TensorSpec, hidden: TensorSpec, weights: TensorSpec, bias: TensorSpec | None, **attrs: Any
) -> Specs:
    require({attrs["activation"], attrs["gate_activation"]} <= {0, 1, 2, 3}, "an activation must be from 0 to 3")
    batch, size = check_shape("HiddenPrev", hidden, (-1, -1), like=x)
    check_shape("Weight", weights, (size, numel((3, size))), like=x)
    if bias is not None:
        check_shape("Bias", bias, bias.shape, like=x)
        check_count("Bias", bias, numel((3, size)))
    return (
        like_first(hidden),
        TensorSpec(check_shape("Input", x, (batch, numel((3, size)))), x.dtype),
        like_first(hidden),
    )


def _gru_unit_step(x: Array, hidden: Array, weights: Array, bias: Array | None, **attrs: Any) -> GruStep:
    gate, squash = (_BY_NUMBER[attrs[name]] for name in ("gate_activation", "activation"))
    return gru_step(x if bias is None else x + bias.ravel(), hidden, weights, gate, squash, attrs["origin_mode"])


_GRU: dict[str, Any] = {"attrs": {"activation": 2, "gate_activation": 1, "origin_mode": False}, "dtypes": FLOATS}


@numpy_op(
    "gru_unit",
    inputs="Input HiddenPrev Weight Bias?",
    outputs="Hidden Gate? ResetHiddenPrev?",
    infer=_gru_unit_specs,
    gradient="gru_unit_grad",
    **_GRU,
)
def _gru_unit(*inputs: Any, **attrs: Any) -> tuple[Array, Array, Array]:
    return _gru_unit_step(*inputs, **attrs)[:3]


def _gru_unit_grad_specs(*specs: Any, **attrs: Any) -> Specs:
    *inputs, grad = specs
    _gru_unit_specs(*inputs, **attrs)
    check_shape("Hidden@GRAD", grad, inputs[1].shape, like=inputs[1])
    return tuple(spec and like_first(spec) for spec in inputs)


@numpy_op(
    "gru_unit_grad",
    inputs="Input HiddenPrev Weight Bias? Hidden@GRAD",
    outputs="Input@GRAD? HiddenPrev@GRAD? Weight@GRAD? Bias@GRAD?",
    ignored_inputs="Gate ResetHiddenPrev",
    infer=_gru_unit_grad_specs,
    **_GRU,
)
def _gru_unit_grad(
    x: Array, hidden: Array, weights: Array, bias: Array | None, grad: Array, **attrs: Any
) -> tuple[Array | None, ...]:
    of_x, of_hidden, of_weights = _gru_unit_step(x, hidden, weights, bias, **attrs).backward(grad)
    return of_x, of_hidden, of_weights, None if bias is None else of_x.sum(0).reshape(bias.shape)


def _lstm_unit_specs(x: TensorSpec, cell: TensorSpec, **_: Any) -> Specs:
    batch, size = check_shape("C_prev", cell, (-1, -1), like=x)
    check_shape("X", x, (batch, numel((4, size))))
    return like_first(cell), like_first(cell)


def _lstm_unit_step(x: Array, cell: Array, forget_bias: float) -> LstmStep:
    admit, keep, output, candidate = np.split(x, 4, 1)
    return lstm_step([candidate, admit, keep + forget_bias, output], cell)


_LSTM: dict[str, Any] = {"attrs": {"forget_bias": 0.0}, "dtypes": FLOATS}


@numpy_op("lstm_unit", inputs="X C_prev", outputs="C H", infer=_lstm_unit_specs, gradient="lstm_unit_grad", **_LSTM)
def _lstm_unit(x: Array, cell: Array, forget_bias: float) -> tuple[Array, Array]:
    step = _lstm_unit_step(x, cell, forget_bias)
    return step.cell, step.hidden


def _lstm_unit_grad_specs(x: TensorSpec, cell: TensorSpec, *grads: TensorSpec, **_: Any) -> Specs:
    _lstm_unit_specs(x, cell)
    for grad in grads:
        check_shape("C@GRAD and H@GRAD", grad, cell.shape, like=cell)
    return like_first(x), like_first(cell)


@numpy_op(
    "lstm_unit_grad",
    inputs="X C_prev C@GRAD H@GRAD",
    outputs="X@GRAD? C_prev@GRAD?",
    ignored_inputs="C H",
    infer=_lstm_unit_grad_specs,
    **_LSTM,
)
def _lstm_unit_grad(x: Array, cell: Array, of_cell: Array, of_hidden: Array, forget_bias: float) -> tuple[Array, Array]:
    (of_candidate, *of_gates), of_old_cell, _ = _lstm_unit_step(x, cell, forget_bias).backward(of_hidden, of_cell)
    return np.hstack([*of_gates, of_candidate]), of_old_cell
