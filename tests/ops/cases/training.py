"""Optimisers, losses, dropout and random tensors."""

import numpy as np

from tests.ops.case import DTYPE, Case, Lod, Rows, TensorArray, f32, floats, i32, i64, ints

BOTH = ("float32", "float64")
CASES = []


def positive(*shape, dtype="float32"):
    return floats(*shape, low=0.1, high=0.9, dtype=dtype)


def distributions(*shape, axis=-1, dtype="float32"):
    weights = positive(*shape, dtype=dtype)
    return weights / weights.sum(axis, keepdims=True)


def sparse(dtype="float32", rows=(4, 0, 4, 2)):
    return Rows(list(rows), 6, floats(len(rows), 3, dtype=dtype))


STATE = {
    "sgd": ["Param"],
    "momentum": ["Param", "Velocity"],
    "adam": ["Param", "Moment1", "Moment2", "Beta1Pow", "Beta2Pow"],
}


def step(op, gradient, attrs=None, extra=None, **options):
    dtype = (gradient.data if isinstance(gradient, Rows) else gradient).dtype.name
    slots = STATE[op.removesuffix("w")]
    inputs = {slot: positive(*((1,) if "Pow" in slot else (6, 3)), dtype=dtype) for slot in slots}
    inputs |= {"Grad": gradient, "LearningRate": np.array([0.1], dtype)} | (extra or {})
    # Paddle's sparse Adam reads the powers of beta after it has advanced them, so those get new variables.
    inplace = {f"{slot}Out": slot for slot in slots if "Pow" not in slot}
    return Case(op, inputs, attrs or {}, " ".join(f"{slot}Out" for slot in slots), inplace=inplace, **options)


for dtype in BOTH:
    for gradient in (floats(6, 3, dtype=dtype), sparse(dtype)):
        CASES += [
            step("sgd", gradient),
            step("momentum", gradient, {"mu": 0.75}),
            step("momentum", gradient, {"mu": 0.75, "use_nesterov": True}),
            step("momentum", gradient, {"mu": 0.75, "regularization_method": "l2_decay", "regularization_coeff": 0.25}),
            # In rows that a sparse gradient lacks, Paddle leaves the bias correction out of epsilon.
            step("adam", gradient, {"beta1": 0.75, "epsilon": 1e-12 if isinstance(gradient, Rows) else 0.125}),
            step("adam", gradient, {"beta1": 0.75, "beta2": 0.875, "epsilon": 0.125, "lazy_mode": True}),
        ]
    CASES += [
        step("adamw", floats(6, 3, dtype=dtype), {"beta1": 0.75, "beta2": 0.875, "with_decay": True, "coeff": 0.25}),
        Case("merge_selected_rows", {"X": sparse(dtype)}),
        Case("get_tensor_from_selected_rows", {"X": sparse(dtype)}),
    ]

CASES += [
    step("adam", floats(6, 3)),
    step("adamw", floats(6, 3), {"with_decay": False}),
    step("adam", floats(6, 3), extra={"Beta1Tensor": f32(0.5), "Beta2Tensor": f32(0.6), "EpsilonTensor": f32(0.1)}),
    step("adam", floats(6, 3), extra={"SkipUpdate": np.array([True])}),
    step("adam", floats(6, 3), extra={"SkipUpdate": np.array([False])}),
    step("sgd", sparse(rows=(1, 6)), refused="row id 6"),
    step("adam", sparse(rows=(-1,)), refused="row id -1"),
    step("sgd", Rows([0], 5, floats(1, 3)), refused="height of 5"),
    step("momentum", floats(6, 2), {"mu": 0.5}, refused="shape of Grad"),
    Case(
        "selected_rows_to_dense",
        {"X": Rows([2, 0, 2], 4, f32(1, 2, 4).reshape(3, 1))},
        expect={"Out": f32(2, 0, 5, 0).reshape(4, 1)},
    ),
    Case("selected_rows_to_dense", {"X": f32(1, 2)}, expect={"Out": f32(1, 2)}),
]

# A fixed seed gives Paddle's numbers.
for dtype in BOTH:
    for mode in ("downgrade_in_infer", "upscale_in_train"):
        attrs = {"dropout_prob": 0.25, "dropout_implementation": mode}
        x = floats(2, 3, 4, 5, dtype=dtype)
        CASES += [
            Case("dropout", {"X": x, "Seed": i32(7)}, attrs, "Out Mask", grad="X"),
            Case("dropout", {"X": x}, attrs | {"is_test": True}, "Out ~Mask", grad="X"),
        ]
    drawn = {"shape": [7, 51], "seed": 3, "dtype": DTYPE[dtype]}
    CASES += [
        Case("uniform_random", {}, drawn | {"min": -2.0, "max": 0.5}),
        Case("gaussian_random", {}, drawn | {"mean": 1.0, "std": 0.5}),
    ]

CASES += [
    Case("dropout", {"X": Lod(floats(5, 2), [[0, 2, 5]])}, {"fix_seed": True, "seed": 11}, "Out ~Mask"),
    Case("dropout", {"X": floats(9)}, {"dropout_prob": 0.0}, "Out Mask", grad="X"),
    Case("dropout", {"X": floats(9)}, {"dropout_prob": 1.0, "dropout_implementation": "upscale_in_train"}, "Out Mask"),
    Case("dropout", {"X": f32(3)[0]}, {"is_test": True}, expect={"Out": f32(1.5)[0]}),
    Case("dropout", {"X": floats(9)}, {"dropout_prob": 1.5}, refused="dropout_prob"),
    Case("uniform_random", {"ShapeTensor": i64(2, 3)}, {"seed": 1}),
    Case("gaussian_random", {"ShapeTensorList": [i32(2), i32(3)]}, {"seed": 1, "shape": [-1, -1]}),
    Case("uniform_random", {}, {"shape": [3, 3], "seed": 1, "diag_num": 3, "diag_step": 3, "diag_val": 5.0}),
    Case("uniform_random", {}, {"shape": [3, 3], "diag_num": 4, "diag_step": 3}, refused="diag_num"),
    Case("uniform_random", {}, {"shape": [2, -3]}, refused="dim 1"),
    Case("uniform_random_batch_size_like", {"Input": floats(2, 4)}, {"shape": [-1, 3], "input_dim_idx": 1, "seed": 5}),
    Case(
        "gaussian_random_batch_size_like",
        {"Input": np.zeros((2, 4), "float32")},
        {"shape": [-1, 3], "input_dim_idx": 1, "mean": 2.0, "std": 0.0},
        expect={"Out": np.full((4, 3), 2, "float32")},
    ),
    Case("truncated_gaussian_random", {}, {"shape": [200], "seed": 3, "mean": 1.0, "std": 0.5}),
    Case("randint", {}, {"shape": [40], "low": -5, "high": 9, "seed": 3}),
    Case("randint", {}, {"shape": [40], "low": 7, "high": 8, "dtype": DTYPE["int32"]}),
    Case("randint", {}, {"shape": [4], "low": 3, "high": 3}, refused="low must be below high"),
    Case("randperm", {}, {"n": 1}),
    Case("bernoulli", {"X": f32(0, 1, 1, 0)}),
    Case("bernoulli", {"X": f32(2)}, refused="not a probability"),
    Case("multinomial", {"X": f32(0, 3, 0, 2, 0, 0).reshape(2, 3)}, {"num_samples": 2, "replacement": True}),
    Case("multinomial", {"X": f32(0, 3, 0)}, {"num_samples": 2}, refused="too few weights"),
]


def softmax_loss(scores, label, attrs=None, **options):
    inputs = {"Logits": scores, "Label": label}
    options = {"grad": "Logits", "grad_of": "Loss"} | options if "refused" not in options else options
    return Case("softmax_with_cross_entropy", inputs, attrs or {}, "Loss Softmax", **options)


for dtype in BOTH:
    x, p, labels = floats(4, 5, dtype=dtype), distributions(4, 5, dtype=dtype), i64(1, 3, 0, 3).reshape(4, 1)
    q = distributions(4, 5, dtype=dtype)
    CASES += [
        softmax_loss(x, labels),
        softmax_loss(x, labels, {"ignore_index": 3}),
        softmax_loss(x, p, {"soft_label": True}),
        softmax_loss(p, labels, {"use_softmax": False, "ignore_index": 0}),
        softmax_loss(p, q, {"use_softmax": False, "soft_label": True}),
        Case("cross_entropy", {"X": p, "Label": labels}, {"ignore_index": 3}, "Y", grad="X"),
        Case("cross_entropy", {"X": p, "Label": q}, {"soft_label": True}, "Y", grad="X"),
        Case("cross_entropy2", {"X": p, "Label": labels}, {"ignore_index": 0}, "Y MatchX ~XShape", grad="X"),
        Case("sigmoid_cross_entropy_with_logits", {"X": x * 30, "Label": p}, grad="X"),
        Case("bce_loss", {"X": p, "Label": q}, grad="X"),
        Case("huber_loss", {"X": x, "Y": p}, {"delta": 0.5}, "Out Residual", grad="X Y"),
        Case("label_smooth", {"X": p}, {"epsilon": 0.25}, grad="X"),
    ]

ignored = np.where(floats(4, 5) < 0, positive(4, 5), -1).astype("float32")
CASES += [
    softmax_loss(floats(2, 4, 3), ints(2, 1, 3, high=4, dtype="int32"), {"axis": 1}),
    softmax_loss(floats(2, 4, 3), distributions(2, 4, 3, axis=1), {"axis": -2, "soft_label": True}),
    softmax_loss(floats(3, 4), ints(3, 1, high=4), grad_of="Loss Softmax", paddle_grad=False, name="both_outputs"),
    softmax_loss(floats(3, 4), positive(3, 4), {"soft_label": True}, paddle_grad=False, name="unnormalised"),
    softmax_loss(Lod(floats(3, 4), [[0, 1, 3]]), ints(3, 1, high=4)),
    softmax_loss(floats(2, 4), i64(0, 4).reshape(2, 1), refused="label 4"),
    softmax_loss(floats(2, 4), i64(0, 1, 1).reshape(3, 1), refused="shape of Label"),
    Case(
        "softmax_with_cross_entropy",
        {"Logits": f32(0, 200).reshape(1, 2), "Label": i64(0).reshape(1, 1)},
        outputs="Loss ~Softmax",
        expect={"Loss": f32(200).reshape(1, 1)},  # Paddle stops at 64
    ),
    Case("cross_entropy", {"X": distributions(2, 3, 4), "Label": ints(2, 3, high=4)}, {}, "Y", grad="X"),
    Case("cross_entropy", {"X": distributions(1, 4), "Label": i64(7)}, {}, "Y", refused="among 4 classes"),
    Case("sigmoid_cross_entropy_with_logits", {"X": floats(4, 5), "Label": ignored}, {"ignore_index": -1}, grad="X"),
    Case(
        "sigmoid_cross_entropy_with_logits",
        {"X": floats(4, 5), "Label": ignored},
        {"ignore_index": -1, "normalize": True},
        grad="X",
    ),
    Case(
        "sigmoid_cross_entropy_with_logits",
        {"X": f32(-1, 2), "Label": f32(1, 0), "pos_weight": f32(3, 1)},
        expect={"Out": f32(3 * np.log1p(np.e), np.log1p(np.e**2))},  # Paddle 2.6.2 weighs only part of it if X < 0
        grad="X",
    ),
    Case("bce_loss", {"X": f32(0, 1), "Label": f32(1, 1)}),
    Case(
        "log_loss", {"Predicted": positive(4, 1), "Labels": positive(4, 1)}, {"epsilon": 0.01}, "Loss", grad="Predicted"
    ),
    Case("label_smooth", {"X": distributions(3, 4), "PriorDist": distributions(1, 4)}, {"epsilon": 0.25}),
    Case(
        "accuracy",
        {"Out": floats(5, 2), "Indices": ints(5, 2, high=3), "Label": ints(5, 1, high=3)},
        outputs="Accuracy Correct Total",
    ),
]
for reduction in ("mean", "sum", "none", "batchmean"):
    attrs = {"reduction": reduction}
    CASES.append(Case("kldiv_loss", {"X": floats(3, 4), "Target": floats(3, 4)}, attrs, "Loss", grad="X"))
for reduction in ("mean", "sum", "none"):
    attrs = {"reduction": reduction, "ignore_index": 1}
    spatial = {"X": floats(2, 3, 2, 2), "Label": ints(2, 2, 2, high=3), "Weight": positive(3)}
    CASES += [
        Case("nll_loss", {"X": floats(5, 3), "Label": ints(5, high=3)}, attrs, "Out ~Total_weight", grad="X"),
        Case("nll_loss", spatial, attrs, "Out ~Total_weight", grad="X"),
    ]

CASES += [
    Case("zero_gradient", {"X": floats(2, 3)}, expect={"Out": np.zeros((2, 3), "float32")}),
    Case(
        "select_input_grad",
        {"X": [floats(3), floats(2)], "Mask": i32(1), "Out@GRAD": f32(4, 5)},
        outputs="X@GRAD*2",
        expect={"X@GRAD": [f32(0, 0, 0), f32(4, 5)]},
    ),
    Case(
        "tensor_array_to_tensor_grad",
        {"X": TensorArray([floats(2, 1), floats(2, 2)]), "Out@GRAD": f32(1, 2, 3, 4, 5, 6).reshape(2, 3)},
        {"axis": 1},
        "X@GRAD",
        expect={"X@GRAD": TensorArray([f32(1, 4).reshape(2, 1), f32(2, 3, 5, 6).reshape(2, 2)])},
    ),
]

# relu(2 * 5 + 3 * 7), whose result has a gradient of 1 + 9.
cube, square = f32(1).reshape(1, 1, 1), f32(1).reshape(1, 1)
inputs = {"Input": 2 * cube, "PreState": 3 * cube, "WeightList": [5 * square, 7 * square]}
CASES.append(
    Case(
        "rnn_grad",
        inputs | {"Out@GRAD": cube, "State@GRAD": 9 * cube},
        {"mode": "RNN_RELU", "hidden_size": 1},
        "Input@GRAD PreState@GRAD WeightList@GRAD*2",
        expect={"Input@GRAD": 50 * cube, "PreState@GRAD": 70 * cube, "WeightList@GRAD": [20 * square, 30 * square]},
    )
)
