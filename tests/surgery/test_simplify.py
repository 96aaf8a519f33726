"""Model.simplify."""

import pytest

import paddle_core as pc
from paddle_core import framework as F
from tests.formats.support import assert_matches
from tests.surgery.support import build, op, op_types, random, weight

IMAGE = random(2, 4, 4, 4)


def conv(x, result, kernel, op_type="conv2d", **attrs):
    return op(op_type, result, attrs, "Output", Input=x, Filter=kernel)


def batch_norm(x, result, channels, **attrs):
    statistics = {slot: weight(f"{result}.{slot}", channels) for slot in ("Scale", "Bias", "Mean", "Variance")}
    return op("batch_norm", result, {"is_test": True, **attrs}, "Y", X=x, **statistics)


def simplified(make):
    model = build(make, x=list(IMAGE.shape))
    simple = model.simplify()
    assert (simple.feed_names, simple.fetch_names) == (model.feed_names, model.fetch_names)
    assert_matches(simple.run([IMAGE]), model.run([IMAGE]))
    return simple


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize(
    ("op_type", "shape", "groups"),
    [("conv2d", (6, 4, 3, 3), 1), ("conv2d", (6, 2, 1, 1), 2), ("conv2d_transpose", (4, 3, 2, 2), 2)],
)
def test_bias_batch_norm_and_scale_fold_into_the_convolution(op_type, shape, groups, layout):
    def make(x):
        h = conv(x, "h", weight("w", *shape), op_type, groups=groups, data_format=layout)
        h = op("elementwise_add", "biased", {"axis": 1 if layout == "NCHW" else -1}, X=h, Y=weight("b", 6))
        h = batch_norm(h, "normal", 6, data_layout=layout) / weight("divisor", 1)
        return [F.relu(op("scale", "scaled", {"scale": 3.0, "bias": 1.0}, X=h))]

    simple = simplified(make)
    assert (op_types(simple), list(simple.weights)) == ([op_type, "elementwise_add", "relu"], ["scaled.bias", "w"])


def test_a_shared_filter_is_folded_into_copies():
    def make(x):
        kernel = weight("w", 4, 4, 1, 1)
        return [batch_norm(conv(x, f"h{index}", kernel), f"y{index}", 4) for index in range(2)]

    assert op_types(simplified(make)) == ["conv2d", "elementwise_add"] * 2


@pytest.mark.parametrize("obstacle", ["fetched", "training", "other axis"])
def test_batch_norm_stays_where_folding_would_be_wrong(obstacle):
    def make(x):
        h = conv(x, "h", weight("w", 4, 4, 1, 1))
        y = batch_norm(h, "y", 4, is_test=obstacle != "training", data_layout="NHWC" if "axis" in obstacle else "NCHW")
        return [y, h] if obstacle == "fetched" else [y]

    assert op_types(simplified(make)) == ["conv2d", "batch_norm"]


def test_constants_become_weights_and_dead_ops_and_call_stacks_go():
    def make(x):
        F.exp(x * weight("unused", 4))
        constant = op("tanh", "constant", X=F.reshape(weight("w", 4), [4, 1, 1]) * F.full([1], 0.5))
        return [op("elementwise_add", "y", {"op_callstack": ["File model.py"]}, X=x, Y=constant)]

    simple = simplified(make)
    assert (op_types(simple), list(simple.weights)) == (["elementwise_add"], ["constant"])
    assert b"model.py" not in simple.program.serialize_to_string()


def test_random_ops_and_loop_counters_are_not_constants():
    def make(x):
        _, total = F.while_loop(lambda i, _: i < 3, lambda i, h: (i + 1, h + x), [F.zeros([1], "int64"), x])
        return [total + F.rand([1]) * 0]

    simple = simplified(make)
    assert {"uniform_random", "while"} <= set(op_types(simple))
    assert_matches(simple.run([IMAGE]), [4 * IMAGE])


def test_a_model_without_its_weights_or_with_unknown_ops_loses_only_what_can_go():
    model = build(lambda x: [F.relu(batch_norm(conv(x, "h", weight("w", 4, 4, 1, 1)), "y", 4))], x=[1, 4, 4, 4])
    model.program.global_block().ops[-2].desc.set_type("custom")
    assert op_types(model.simplify()) == ["conv2d", "elementwise_add", "custom"]
    assert op_types(pc.Model(model.program).simplify()) == ["conv2d", "batch_norm", "custom"]
