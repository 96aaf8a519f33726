"""A network in half precision computes in float32 between its ends."""

import numpy as np

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.core.vartype import VarType
from tests.kernels.network import Network, assert_close
from tests.ops.harness.on_core import declare, store_weights
from tests.runtime.programs import Writer


class HalfNetwork(Network):
    def _variable(self, values, prefix, array):
        name = f"{prefix}{len(values)}"
        values[name] = np.asarray(array, "float16")
        declare(self.block, name, values[name])
        return name


def residual_block(network):
    x = network.conv(network.input(2, 3, 6, 6), 8, 3, 1, 1)
    y = network.op("relu", network.batch_norm(network.conv(x, 8, 8, 3, 3, paddings=[1, 1])))
    pooled = network.op("flatten_contiguous_range", network.binary("add", y, x), start_axis=1, stop_axis=3)
    inputs = {"Input": pooled, "W": network.filter(288, 4), "Bias": network.weight(4)}
    return y, network.op("fc", inputs, activation_type="relu")


def warm_steps(network):
    """The ops of a second run, in which those on weights alone are left out."""
    scope, trace = store_weights(network.program, network.weights), []
    network.run(scope=scope)
    network.run(scope=scope, trace=trace)
    return [event.type for event in trace]


def test_it_fuses_as_float32_does_with_a_cast_at_each_end():
    single, half = Network(), HalfNetwork()
    _, result = residual_block(single)
    residual_block(half)
    assert half.block.var(result).dtype() == VarType.FP16
    assert warm_steps(half) == ["cast", *warm_steps(single), "cast"]
    (actual,) = half.run()
    assert actual.dtype == np.float16
    assert_close(actual, single.run()[0], 5e-3)


def test_fetching_an_inner_value_changes_no_other():
    half = HalfNetwork()
    inner, result = residual_block(half)
    fetched = half.run([inner, result], optimize=False)
    assert fetched[0].dtype == np.float16
    np.testing.assert_array_equal(fetched[1], half.run([result], optimize=False)[0])


def test_a_cast_sees_the_rounded_value():
    half = HalfNetwork()
    product = half.op("matmul_v2", {"X": half.input(3, 5), "Y": half.weight(5, 4)})
    rounded, widened = half.run([product, half.op("cast", product, out_dtype=int(VarType.FP32))])
    np.testing.assert_array_equal(widened, rounded.astype("float32"))


def test_a_loop_and_its_gradient_carry_half_precision():
    program = pc.Program()
    with F.program_guard(program):
        x, w = F.data("x", [1, 2], "float16"), F.data("w", [2, 2], "float16")
        x.stop_gradient = False
        _, y = F.while_loop(lambda k, _: k < 3, lambda k, h: (k + 1, F.matmul(h, w)), [F.zeros([1], "int64"), x])
        fetches = [y, *F.gradients([F.mean(y)], [x])]
    results = pc.Executor().run(program, {"x": [[1, 0]], "w": 2 * np.eye(2)}, fetches, scope=pc.Scope())
    assert [result.tolist() for result in results] == [[[8, 0]], [[4, 4]]]
    assert {result.dtype.name for result in results} == {"float16"}


def test_random_numbers_are_drawn_in_float32_and_rounded():
    network = Network()
    for dtype in (VarType.FP32, VarType.FP16):
        network.op("uniform_random", {}, shape=[50], seed=1, dtype=int(dtype))
    single, half = network.run(network.results)
    assert half.dtype == np.float16
    np.testing.assert_array_equal(half, single.astype("float16"))


def test_a_choice_between_a_widened_value_and_a_branch_that_did_not_run():
    main = Writer()
    for name in ("x", "product", "unset", "y"):
        main.var(name, shape=[2, 2], dtype="float16")
    main.var("mask", shape=[1], dtype="int32")
    main.op("matmul_v2", {"X": "x", "Y": "x"}, {"Out": "product"})
    main.op("select_input", {"X": "product unset", "Mask": "mask"}, {"Out": "y"})
    (y,) = main.run({"x": np.float16([[1, 2], [3, 4]]), "mask": np.int32([0])}, "y", pc.Scope())
    assert (y.dtype, y.tolist()) == (np.float16, [[7, 10], [15, 22]])


def test_a_backward_pass_agrees_with_float32():
    def gradients(dtype):
        program = pc.Program()
        with F.program_guard(program):
            x, w = F.data("x", [2, 6], dtype), F.data("w", [3, 3], dtype)
            x.stop_gradient = w.stop_gradient = False
            hidden = F.matmul(F.reshape(x, [4, 3]), w)
            fetches = F.gradients([F.mean(F.softmax(F.transpose(hidden, [1, 0])) * F.reshape(x, [3, 4]))], [x, w])
        feed = {"x": np.arange(12).reshape(2, 6) / 8, "w": np.eye(3) - 0.25}
        return pc.Executor().run(program, feed, fetches, scope=pc.Scope())

    for half, single in zip(gradients("float16"), gradients("float32"), strict=True):
        assert half.dtype == np.float16
        np.testing.assert_allclose(half, single, rtol=0, atol=2e-3 * np.abs(single).max())
