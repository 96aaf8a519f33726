"""Calls of Paddle's static-graph API, which run unchanged on Paddle and on the stand-in, and print their results.

To record Paddle's:
    $PADDLE_PYTHON tests/standin/static_cases.py | tail -1 | gzip -n > tests/standin/static_cases.json.gz
"""

# ruff: noqa: E501

import json
import zlib

import numpy as np

# In a case, an input is named for its shape. `m` is a mask, and `i` holds indices.
INPUTS = {
    "a": (3, 4), "b": (3, 4), "s": (3, 3), "v": (4,), "line": (2, 4, 7), "p": (2, 4, 6, 5), "nhwc": (2, 6, 5, 4),
    "volume": (1, 2, 4, 4, 3),
}
TENSORS = """
P.asinh(a); P.acosh(a * a + 1.5); P.atanh(a / 9); P.trunc(a * 3); P.lgamma(a * a + 1); P.digamma(a * a + 1)
P.erfinv(a / 9); P.isnan(a.log()); P.isfinite(a.log()); P.fmax(a.log(), b); P.fmin(a.log(), b); P.atan2(a, b)
P.cumprod(a, 1); P.var(a); P.var(p, [1, 2], keepdim=True); P.std(a, 0, unbiased=False); P.norm(a); P.norm(a, 1, 1)
P.norm(a, np.inf); P.norm(p, 3, [1, 2]); P.lerp(a, b, 0.3); P.addmm(s, a, b.T, 0.5, 2.0); P.outer(v, v); P.kron(a, s)
P.trace(a, 1); P.inverse(s); P.equal_all(a, a); P.isclose(a, b, atol=0.5); P.allclose(a, a + 1e-9); P.t(a)
P.chunk(a, 2, 1); P.unbind(a, 1); P.broadcast_to(v, [2, 4]); P.expand_as(v, a); P.roll(a, 1); P.roll(a, [1, 2], [0, 1])
P.repeat_interleave(a, 2); P.repeat_interleave(a, i + 1, 0); P.tril(a); P.triu(a, 1); P.diag(v, 1); P.diag(a)
P.meshgrid(v, a[0, :2]); P.sort(a, 0, True); P.argsort(a); P.nonzero(m); P.nonzero(m, as_tuple=True)
P.masked_select(a, m); P.masked_fill(a, m, 7.0); P.scatter(a, i[:2], b[:2]); P.scatter(a, i, b, overwrite=False)
P.scatter_nd_add(a, i.reshape([3, 1]), b); P.linspace(0, 1, 5); a.size(); P.concat(P.tensor.create_array("float32", [a, b]))
F.celu(a, 0.5); F.selu(a); F.glu(a); F.hardshrink(a); F.hardtanh(a); F.mish(a); F.softshrink(a); F.tanhshrink(a)
F.thresholded_relu(a); F.prelu(p, v); F.normalize(a); F.cosine_similarity(a, b); F.label_smooth(F.one_hot(i, 4))
F.log_loss(F.sigmoid(a[:, :1]), F.sigmoid(b[:, :1])); F.sequence_mask(i, 4); F.pixel_shuffle(p, 2)
F.pad(a, [1, 0, 0, 2], value=3.0); F.pad(p, [1, 2, 0, 1], "reflect"); F.pad(line, [2, 1], "replicate", data_format="NCL")
F.pad(nhwc, [1, 2, 0, 1], "circular", data_format="NHWC"); F.interpolate(p, [3, 8]); F.interpolate(p, scale_factor=2)
F.interpolate(p, [9, 4], mode="bilinear"); F.interpolate(p, [9, 4], mode="bicubic", align_corners=True)
F.interpolate(line, [4], mode="linear", data_format="NCW"); F.max_pool1d(line, 3, 2, 1); F.avg_pool1d(line, 2)
F.avg_pool2d(nhwc, 3, 2, "same", data_format="NHWC"); F.adaptive_avg_pool1d(line, 3); F.adaptive_avg_pool2d(p, [2, 3])
F.adaptive_max_pool2d(p, 2); F.dropout(a, 0.5, axis=0, training=False); F.layer_norm(p, [6, 5])
P.static.accuracy(a, i.reshape([3, 1]), 2); P.static.auc(F.softmax(a[:, :2]), (i % 2).reshape([3, 1]))[:2]
"""
LAYERS = """
nn.Linear(4, 2)(nn.Linear(4, 4, bias_attr=False)(a)); nn.Embedding(5, 3, padding_idx=2)(i); nn.Conv1D(4, 2, 3, 2, 1)(line)
nn.Conv2D(4, 2, 1)(nn.Conv2D(4, 4, 3, padding=[1, 0, 2, 1], groups=4)(p)); nn.Conv2D(4, 6, (3, 2), 2, "same", groups=2)(p)
nn.Conv2D(4, 2, 3, padding=1, padding_mode="reflect")(p); nn.Conv2D(4, 2, 3, data_format="NHWC")(nhwc)
nn.Conv3D(2, 3, 2)(volume); nn.Conv2DTranspose(4, 2, 3, 2, 1, 1)(p); nn.BatchNorm1D(4)(a); nn.BatchNorm2D(4)(p)
nn.LayerNorm(4)(nn.LayerNorm([3, 4])(a.unsqueeze(0))); nn.GroupNorm(2, 4)(nn.PReLU()(p)); nn.PReLU(4)(p); nn.LeakyReLU(0.2)(a)
nn.Sequential(nn.MaxPool2D(2), nn.AvgPool2D(2, 1), nn.Flatten(), nn.Linear(8, 3), nn.Softmax())(p)
nn.CrossEntropyLoss(reduction="sum")(a, i); nn.MSELoss()(a, b); nn.SmoothL1Loss(delta=0.5)(a, b); nn.Upsample([3, 3])(p)
S.fc(p, 3, 2, activation="tanh"); S.fc([a, s], 2); S.conv2d(p, 2, 3, act="relu"); S.conv3d(volume, 2, 2)
S.conv2d_transpose(p, 2, filter_size=3, stride=2); S.batch_norm(p); S.layer_norm(p, begin_norm_axis=2); S.group_norm(p, 2)
S.instance_norm(p); S.group_norm(S.prelu(p, "element"), 2, param_attr="gain", bias_attr="shift"); S.prelu(p, "channel"); S.prelu(a, "all"); S.embedding(i, [5, 2]); a * P.create_parameter([4], "float32")
"""
OPTIMIZERS = """
O.SGD(0.1, weight_decay=0.1); O.Momentum(0.1, use_nesterov=True, weight_decay=P.regularizer.L1Decay(0.1)); O.Adam(0.1)
O.AdamW(0.1, weight_decay=0.3); O.Adamax(0.1); O.Adagrad(0.1, initial_accumulator_value=0.2); O.Adadelta(1.0, 0.01)
O.RMSProp(0.1); O.RMSProp(0.1, momentum=0.5, centered=True); O.Lamb(0.1); L.exponential_decay(0.1, 2, 0.5)
L.piecewise_decay([1, 3], [0.1, 0.2, 0.05]); L.polynomial_decay(0.1, 2, cycle=True); L.noam_decay(9, 2)
L.linear_lr_warmup(L.cosine_decay(0.1, 1, 5), 2, 0.0, 0.1); L.inverse_time_decay(0.1, 2, 0.5, True)
"""
SCHEDULES = """
L.ExponentialDecay(0.5, 0.9); L.NaturalExpDecay(0.5, 0.1); L.InverseTimeDecay(0.5, 0.1); L.StepDecay(0.5, 3)
L.MultiStepDecay(0.5, [2, 5]); L.PiecewiseDecay([2, 5], [0.3, 0.2, 0.1]); L.PolynomialDecay(0.5, 5, power=2)
L.PolynomialDecay(0.5, 5, cycle=True); L.NoamDecay(16, 4); L.LambdaDecay(0.5, lambda epoch: 1 / (epoch + 1))
L.MultiplicativeDecay(0.5, lambda epoch: 1 - 1 / (epoch + 2)); L.LinearLR(0.5, 6); L.CosineAnnealingDecay(0.5, 5, 0.1)
L.CosineAnnealingWarmRestarts(0.5, 2, 2); L.CosineAnnealingWarmRestarts(0.5, 4); L.LinearWarmup(0.5, 3, 0.0, 0.4)
L.LinearWarmup(L.StepDecay(0.5, 2), 3, 0.0, 0.5); L.OneCycleLR(0.5, 15); L.CyclicLR(0.1, 0.5, 2, 3, "triangular2")
L.OneCycleLR(0.5, 15, anneal_strategy="linear", three_phase=True); L.CyclicLR(0.1, 0.5, 3, mode="exp_range", exp_gamma=0.9)
L.ReduceOnPlateau(0.5, patience=1, cooldown=1)
"""


def cases(table):
    return [case for line in table.strip().splitlines() for case in line.split("; ")]


def numbers(name, shape):
    return np.random.RandomState(zlib.crc32(name.encode())).uniform(-1.5, 1.5, shape).astype("float32")


def run(paddle, case, table):
    static, main, startup = paddle.static, paddle.static.Program(), paddle.static.Program()
    names = {"P": paddle, "nn": paddle.nn, "F": paddle.nn.functional, "S": static.nn, "np": np}
    names |= {"O": paddle.optimizer, "L": paddle.optimizer.lr}
    if table is SCHEDULES:
        schedule, rates = eval(case, names), []
        for epoch in range(14):
            rates.append(schedule())
            schedule.step(*[abs(epoch - 3.0)] * case.startswith("L.Reduce"))
        return {"rates": rates}

    feed = {name: numbers(name, shape) for name, shape in INPUTS.items()}
    feed |= {"m": numbers("m", (3, 4)) > 0, "i": np.int64([2, 0, 2])}
    with static.program_guard(main, startup), static.scope_guard(static.Scope()), paddle.utils.unique_name.guard():
        names |= {name: static.data(name, value.shape, value.dtype) for name, value in feed.items()}
        results = eval(case, names)
        if hasattr(results, "minimize"):
            loss = (static.nn.fc(names["a"], 4) - names["b"]).square().mean()
            results.minimize(loss)
            results = loss
        elif table is LAYERS and main.all_parameters():
            paddle.optimizer.SGD(0.1).minimize((results * results).mean())
        executor = static.Executor()
        executor.run(startup)
        for parameter in main.all_parameters():
            if parameter.trainable:
                parameter.set_value(numbers(parameter.name, parameter.shape))
        for _ in range(4 if table is OPTIMIZERS else 1):
            outputs = executor.run(main, feed, list(results) if isinstance(results, list | tuple) else [results])
        found = dict(enumerate(outputs))
        if table is not TENSORS and main.all_parameters():  # by name, as in a checkpoint
            found |= {name: np.array(value) for name, value in main.state_dict().items() if "tmp" not in name}
    return {str(name): [value.dtype.name, value.tolist()] for name, value in found.items()}


def run_all(paddle):
    paddle.enable_static()
    tables = (TENSORS, LAYERS, OPTIMIZERS, SCHEDULES)
    return {case: run(paddle, case, table) for table in tables for case in cases(table)}


if __name__ == "__main__":
    import paddle

    print(json.dumps(run_all(paddle)))
