"""The less common optimisers, and the ops around them."""

import numpy as np

from tests.ops.case import Case, Rows, f32, floats, i32, i64

RATE = f32(0.125)
OUTPUTS = {"SquaredAccumulator": "SquaredAccumOut", "LinearAccumulator": "LinearAccumOut"}


def positive(*shape):
    return floats(*shape, low=0.1, high=0.9)


def sparse():
    return Rows([4, 0, 4, 2], 6, floats(4, 3))


def step(op, state="", attrs=None, grad=None, extra=None, **options):
    """Updates in place, as programs do."""
    inputs = {slot: positive(*((1,) if "Pow" in slot else (6, 3))) for slot in ["Param", *state.split()]}
    inplace = {OUTPUTS.get(slot, f"{slot}Out"): slot for slot in inputs}
    inputs |= {"Grad": floats(6, 3) if grad is None else grad, "LearningRate": RATE, **(extra or {})}
    return Case(op, inputs, attrs or {}, " ".join(inplace), inplace=inplace, **options)


def merged(op, state, attrs, rates=2, plural=False, **extra):
    def name(slot):
        return slot if not plural else f"Moments{slot[-1]}" if slot.startswith("Moment") else f"{slot}s"

    shapes = (2, 3), (4,)
    slots = [name(slot) for slot in ("Param", *state.split())]
    inputs = {slot: [positive(*((1,) if "Pow" in slot else shape)) for shape in shapes] for slot in slots}
    inputs |= {name("Grad"): [floats(*shape) for shape in shapes], "LearningRate": [RATE, 2 * RATE][:rates], **extra}
    inplace = {f"{slot}Out": slot for slot in slots}
    return Case(op, inputs, attrs, " ".join(f"{slot}*2" for slot in inplace), inplace=inplace)


def sparse_momentum(grad, index, **attrs):
    return step("sparse_momentum", "Velocity", {"mu": 0.75, **attrs}, grad, {"Index": index})


def averaging(count, updates, **attrs):
    state = {f"sum_{k}": floats(2, 3) for k in (1, 2, 3)}
    state |= {"num_accumulates": i64(count), "old_num_accumulates": i64(7), "num_updates": i64(updates)}
    inputs = {"param": floats(2, 3)} | {f"in_{name}": value for name, value in state.items()}
    inplace = {f"out_{name}": f"in_{name}" for name in state}
    attrs = {"average_window": 0.25, "min_average_window": 3, "max_average_window": 100, **attrs}
    return Case("average_accumulates", inputs, attrs, " ".join(inplace), inplace=inplace)


def schedule(now):
    attrs = {"warmup_steps": 4, "total_steps": 10, "base_lr": 0.5, "end_lr": 0.125}
    inplace = {"LearningRateOut": "LearningRate", "StepOut": "Step"}
    inputs = {"LearningRate": RATE, "Step": i64(now)}
    return Case("pow2_decay_with_linear_warmup", inputs, attrs, " ".join(inplace), inplace=inplace)


def unscale(*grads):
    return Case("check_finite_and_unscale", {"X": list(grads), "Scale": f32(8)}, {}, f"Out*{len(grads)} FoundInfinite")


def rescale(found, scale, good, bad, given=None, **attrs):
    inputs = {"X": [floats(3), floats(2, 2)], "FoundInfinite": np.array([found]), "PrevLossScaling": f32(scale)}
    inputs |= {"InGoodSteps": i32(good), "InBadSteps": i32(bad), **(given or {})}
    attrs |= {"incr_every_n_steps": 4, "decr_every_n_nan_or_inf": 2, "incr_ratio": 2.0, "decr_ratio": 0.25}
    inplace = {"Out": "X", "LossScaling": "PrevLossScaling", "OutGoodSteps": "InGoodSteps", "OutBadSteps": "InBadSteps"}
    return Case("update_loss_scaling", inputs, attrs, "Out*2 LossScaling OutGoodSteps OutBadSteps", inplace=inplace)


ADAM_STATE = "Moment1 Moment2 Beta1Pow Beta2Pow"
BETAS = {"beta1": 0.75, "beta2": 0.875, "epsilon": 0.125}
FTRL_STATE = "SquaredAccumulator LinearAccumulator"

CASES = [
    *(
        case
        for grad in (None, sparse())
        for case in (
            step("adagrad", "Moment", {"epsilon": 0.125}, grad),
            step("rmsprop", "Moment MeanSquare MeanGrad", {"momentum": 0.5, "decay": 0.75}, grad),
            step("rmsprop", "Moment MeanSquare MeanGrad", {"centered": True, "epsilon": 1.0}, grad),
            step("lamb", ADAM_STATE, BETAS | {"weight_decay": 0.25}, grad),
            step("ftrl", FTRL_STATE, {"l1": 0.25, "l2": 0.5}, grad),
            step("ftrl", FTRL_STATE, {"lr_power": -0.75}, grad),
        )
    ),
    step("lamb", ADAM_STATE, BETAS | {"weight_decay": 0.0}),
    step("lamb", ADAM_STATE, BETAS | {"weight_decay": 0.0, "always_adapt": True}),
    step("lamb", ADAM_STATE, {"weight_decay": 0.25}, extra={"SkipUpdate": np.array([True])}),
    step("decayed_adagrad", "Moment", {"decay": 0.75, "epsilon": 0.125}),
    step("adadelta", "AvgSquaredGrad AvgSquaredUpdate", {"rho": 0.75, "epsilon": 0.125}),
    step("adamax", "Moment InfNorm", BETAS, extra={"Beta1Pow": f32(0.5)}),
    step("proximal_gd", attrs={"l1": 3.0, "l2": 0.5}),
    step("proximal_gd"),
    step("dpsgd", attrs={"clip": 0.5, "sigma": 0.0, "seed": 3}),
    step("lars_momentum", "Velocity", {"mu": 0.75, "lars_coeff": 0.5, "lars_weight_decay": [0.25]}),
    step("lars_momentum", "Velocity", {"mu": 0.75, "lars_weight_decay": [0.0]}),
    step("adagrad", "Moment", grad=Rows([6], 6, floats(1, 3)), refused="rows of Grad"),
    step("adagrad", "Moment", grad=floats(6, 2), refused="Grad must have shape"),
    Case(
        "adagrad",
        {"Param": f32(1), "MasterParam": f32(2), "Grad": f32(4), "Moment": f32(48), "LearningRate": RATE},
        {"epsilon": 0.0, "multi_precision": True},
        "ParamOut MomentOut MasterParamOut",
        expect={"ParamOut": f32(1.9375), "MomentOut": f32(64), "MasterParamOut": f32(1.9375)},
    ),
    merged("merged_momentum", "Velocity", {"mu": 0.75}, rates=1),
    merged(
        "merged_momentum",
        "Velocity",
        {"mu": 0.75, "use_nesterov": True, "regularization_method": ["", "l2_decay"], "regularization_coeff": [1, 0.5]},
    ),
    merged("merged_adam", ADAM_STATE, BETAS),
    *(
        merged("fused_adam", ADAM_STATE, BETAS | {"chunk_size": 64, "weight_decay": 0.5, "use_adamw": decay}, 1, True)
        for decay in (False, True)
    ),
    sparse_momentum(floats(4, 3), i64(4, 0, 4, 2)),
    sparse_momentum(floats(6, 2), i32(2, 0), axis=1, use_nesterov=True),
    averaging(1, 30),
    averaging(7, 30),
    averaging(5, 16383),
    averaging(99, 16000),
    *(schedule(now) for now in (0, 3, 6, 12)),
    unscale(floats(3), floats(2, 2)),
    unscale(floats(3), f32(1, np.inf), floats(2)),
    rescale(False, 8, 1, 1),
    rescale(False, 8, 3, 0),
    rescale(False, 3e38, 3, 0),
    rescale(True, 8, 2, 0),
    rescale(True, 8, 0, 1),
    rescale(True, 2, 0, 1),
    rescale(True, 8, 0, 1, stop_update=True),
    rescale(False, 8, 3, 0, {"StopUpdate": np.array([True])}),
]
