from dataclasses import replace

import numpy as np

from tests.ops.case import Case, Lod, floats, i32

GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}
OFFSETS = [[0, 2, 7, 8, 11]]


def rnn(mode, hidden=5, layers=1, directions=1, lengths=None, batch=3, steps=4, dtype="float32", refused=None, **attrs):
    def weights(*shape):
        return floats(*shape, low=-0.4, high=0.4, dtype=dtype)

    rows, count, states = GATES[mode] * hidden, layers * directions, 2 if mode == "LSTM" else 1
    widths = [6 if k < directions else directions * hidden for k in range(count)]
    inputs = {
        "Input": floats(steps, batch, 6, dtype=dtype),
        "PreState": [weights(count, batch, hidden) for _ in range(states)],
        "WeightList": [weights(rows, columns) for width in widths for columns in (width, hidden)]
        + [weights(rows) for _ in range(2 * count)],
        "SequenceLength": lengths,
    }
    shape = {"mode": mode, "hidden_size": hidden, "input_size": 6, "num_layers": layers, "is_bidirec": directions == 2}
    attrs = shape | {"is_test": True} | attrs
    return Case("rnn", inputs, attrs, f"Out State*{states} ~DropoutState", refused=refused)


def trained(mode, grad="Input PreState WeightList", grad_of="Out State", paddle_grad=True, **shape):
    case = rnn(mode, hidden=3, is_test=False, **shape)
    return replace(case, outputs=f"{case.outputs} ~Reserve", grad=grad, grad_of=grad_of, paddle_grad=paddle_grad)


def packed(gates, hidden, biases, states, dtype):
    return {
        "Input": Lod(floats(11, gates * hidden, dtype=dtype), OFFSETS),
        "Weight": floats(hidden, gates * hidden, low=-0.4, high=0.4, dtype=dtype),
        "Bias": floats(1, biases * hidden, dtype=dtype) if biases else None,
        **{slot: floats(4, hidden, dtype=dtype) for slot in states.split()},
    }


def lstm(hidden=5, states="", dtype="float32", **attrs):
    inputs = packed(4, hidden, 7 if attrs.get("use_peepholes", True) else 4, states, dtype)
    return Case("lstm", inputs, attrs, "Hidden Cell", grad=f"Input Weight Bias {states}")


def gru(hidden=5, states="", biases=3, dtype="float32", **attrs):
    inputs = packed(3, hidden, biases, states, dtype)
    return Case("gru", inputs, attrs, "Hidden", grad=f"Input Weight {states} {'Bias' if biases else ''}")


def saturated(case):
    """Many gates reach the cap of the sigmoid, where it is flat but Paddle's gradient is not quite 0."""
    (x,) = case.inputs["Input"]
    return replace(case, inputs=case.inputs | {"Input": x._replace(data=20 * x.data)}, numeric_grad=False)


def gru_unit(bias, **attrs):
    inputs = {"Input": floats(2, 12), "HiddenPrev": floats(2, 4), "Weight": floats(4, 12), "Bias": bias}
    return Case(
        "gru_unit",
        inputs,
        attrs,
        "Hidden Gate ResetHiddenPrev",
        grad=" ".join(list(inputs)[: 3 if bias is None else 4]),
    )


def attention_lstm(optional, **attrs):
    shapes = {"C0": (4, 2), "AttentionWeight": (5, 1), "LSTMWeight": (5, 8), "LSTMBias": (1, 8)}
    inputs = {"X": Lod(floats(11, 3), OFFSETS)} | {slot: floats(*shape) for slot, shape in shapes.items()}
    inputs |= {slot: floats(4, 2) if slot == "H0" else floats(1, 1, low=0.2) for slot in optional.split()}
    return Case("attention_lstm", inputs, attrs, "Hidden Cell")


HALF = np.full((1, 1), 0.5, "float32")

CASES = [
    *(
        case
        for mode in GATES
        for case in (
            rnn(mode),
            rnn(mode, hidden=19, layers=2, directions=2, batch=1),
            rnn(mode, layers=2, directions=2, lengths=i32(2, 4, 1)),
            rnn(mode, layers=3, lengths=i32(3, 0, 3), dropout_prob=0.5),
            rnn(mode, directions=2, dtype="float64"),
        )
    ),
    rnn("LSTM", hidden=32, directions=2, batch=9, steps=3),
    rnn("GRU", layers=2, dropout_prob=0.5, is_test=False, refused="dropout"),
    rnn("GRU", lengths=i32(1, -1, 2), refused="SequenceLength holds -1"),
    rnn("GRU", num_layers=3, refused="PreState"),
    lstm(),
    lstm(19, "H0 C0", is_reverse=True),
    lstm(use_peepholes=False),
    # Without peepholes, Paddle's vectorised gradient disagrees with finite differences.
    replace(lstm(8, use_peepholes=False), paddle_grad=False),
    lstm(candidate_activation="relu", cell_activation="sigmoid"),
    lstm(gate_activation="tanh", cell_activation="identity", dtype="float64"),
    gru(),
    saturated(gru(dtype="float64")),
    saturated(lstm(dtype="float64")),
    gru(19, "H0", is_reverse=True),
    gru(8, "H0", biases=0, origin_mode=True),
    gru(activation="relu", gate_activation="tanh", dtype="float64"),
    Case("gru", {"Input": floats(4, 6), "Weight": floats(2, 6)}, outputs="Hidden", refused="must have a LoD"),
    gru_unit(floats(1, 12)),
    gru_unit(None, origin_mode=True, activation=3, gate_activation=2),
    Case(
        "lstm_unit",
        {"X": np.float32([[0, -1, 0, np.arctanh(0.5)]]), "C_prev": HALF},
        {"forget_bias": 1.0},
        "C H",
        expect={"C": HALF, "H": np.tanh(HALF) / 2},
        grad="X C_prev",
        grad_of="C H",
    ),
    replace(lstm(3, "H0 C0"), grad_of="Hidden Cell", paddle_grad=False),
    attention_lstm(""),
    attention_lstm("H0 AttentionBias AttentionScalar AttentionScalarBias"),
    attention_lstm("AttentionScalar", gate_activation="relu", candidate_activation="sigmoid"),
]
for mode in GATES:
    CASES += [
        trained(mode, layers=2, directions=2),
        # Paddle's gradient is wrong for two directions with SequenceLength.
        trained(mode, layers=2, directions=2, lengths=i32(4, 1, 3), dtype="float64", paddle_grad=False),
    ]
CASES += [trained("LSTM", "WeightList", "Out", False), trained("GRU", "Input", "State", False)]
