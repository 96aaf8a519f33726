import pickle
from math import inf

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework
from paddle_core.cli import digits
from paddle_core.surgery.parts import set_interface
from paddle_core.surgery.quantizing import calibration
from paddle_core.surgery.quantizing.layers import Activation
from paddle_core.surgery.quantizing.statistics import Statistics
from tests.kernels.network import Network
from tests.surgery.support import build, op, op_types, weight


def residual_network():
    network = Network()
    x = network.op("relu", network.batch_norm(network.conv(network.input(2, 3, 12, 12), 32, 3, 3, 3)))
    x = network.op("pool2d", x, pooling_type="max", ksize=[2, 2], strides=[2, 2])
    inner = network.op("relu", network.conv(x, 32, 32, 3, 3, paddings=[1, 1]))
    x = network.op("relu", network.binary("add", network.conv(inner, 32, 32, 1, 1), x))
    x = network.op("reduce_mean", x, dim=[2, 3])
    network.op("matmul_v2", {"X": x, "Y": network.filter(40, 32)}, trans_y=True)
    return network.model().reshape({"input0": [-1, 3, -1, -1]})


def pictures(count, seed=0):
    rng = np.random.default_rng(seed)
    return ({"input0": rng.uniform(-1, 1, (1 + k % 2, 3, 12 + k, 14)).astype("float32")} for k in range(count))


def dense(*matrices, after=None):
    """A chain of products by these matrices."""
    network = Network()
    x = network.input(1, len(matrices[0]))
    for matrix in matrices:
        name = network.weight(*matrix.shape)
        network.weights[name][:] = matrix
        x = network.op("matmul_v2", {"X": x, "Y": name})
    if after:
        after(network, x)
    return network.model().reshape({"input0": [-1, len(matrices[0])]})


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype("float32")


def error(model, original, feed):
    result, expected = model.run(feed)[0], original.run(feed)[0]
    return np.linalg.norm(result - expected) / np.linalg.norm(expected)


def forms(model):
    return [layer.form for layer in model.quantization.layers]


def test_calibration_gives_stock_ops_and_leaves_the_original_alone(tmp_path):
    model = residual_network()
    before = pickle.dumps(model)
    quantized = model.quantize(pictures(6))
    assert pickle.dumps(model) == before and model.quantization is None
    assert forms(quantized) == ["int8"] * 4 and quantized.quantization.samples == 6
    assert "batch_norm" not in op_types(quantized)
    assert [quantized.weights[layer.weight].dtype for layer in quantized.quantization.layers] == [np.int8] * 4
    (feed,) = pictures(1, seed=1)
    assert 0 < error(quantized, model, feed) < 0.02
    for format in ("pdmodel", "json"):
        quantized.save(tmp_path / format / "model", format=format)
        assert error(pc.load(tmp_path / format), quantized, feed) < 2e-3


def test_a_max_pool_and_a_residual_add_read_rounded_tensors():
    ops = list(residual_network().quantize(pictures(2)).program.global_block().ops)
    rounded = {each.output("Y")[0] for each in ops if each.type == "dequantize_linear"}
    (pool,) = (each for each in ops if each.type == "pool2d")
    assert pool.input("X")[0] in rounded
    assert any(each.type == "elementwise_add" and each.input("Y")[0] in rounded for each in ops)


@pytest.mark.parametrize(("side", "tolerance", "is_whole"), [(48, 0.1, False), (48, inf, True), (8, 0.1, True)])
def test_layers_that_integers_would_slow_down_keep_float32_inputs(side, tolerance, is_whole):
    network = Network()
    x = network.conv(network.input(1, 3, side, side), 96, 3, 1, 1)
    network.conv(network.conv(x, 96, 1, 5, 5, groups=96, paddings=[2, 2]), 96, 96, 1, 1)
    quantized = network.model().quantize([network.feed], tolerance=tolerance)
    assert forms(quantized) == (["int8"] * 3 if is_whole else ["float32", "int8 weights", "int8"])
    assert ["slower" in layer.reason for layer in quantized.quantization.layers] == [not is_whole] * 2 + [False]
    assert op_types(quantized).count("quantize_linear") == (3 if is_whole else 1)


def test_without_samples_only_the_weights_change():
    model = residual_network()
    quantized = model.quantize()
    assert forms(quantized) == ["int8 weights"] * 4 and "quantize_linear" not in op_types(quantized)
    before, after = (sum(array.nbytes for array in each.weights.values()) for each in (model, quantized))
    assert after < 0.3 * before
    assert 0 < error(quantized, model, next(pictures(1))) < 0.01


@pytest.mark.parametrize("samples", [None, 3])
def test_onnx_runtime_agrees(samples, tmp_path):
    from tests.export.exported import session_of

    quantized = residual_network().quantize(samples and pictures(samples))
    quantized.save(tmp_path / "model.onnx")
    (feed,) = pictures(1, seed=1)
    (result,), (expected,) = session_of(str(tmp_path / "model.onnx")).run(None, feed), quantized.run(feed)
    np.testing.assert_allclose(result, expected, atol=2e-3 * np.abs(expected).max())


def delicate_matrices():
    """The second one's results are small differences, on top of a large term that the third one cancels."""
    common = 300 * normal(64, 1, seed=3)
    second = np.hstack([normal(64, 32, seed=1) + common, np.tile(common, 32)])
    return normal(64, 64), second, np.vstack([np.eye(32), -np.eye(32)]) @ normal(32, 64, seed=2)


@pytest.mark.parametrize("has_samples", [False, True])
def test_the_layers_that_would_spoil_the_outputs_stay_in_float32(has_samples):
    model, samples = dense(*delicate_matrices()), [[normal(200, 64)]] if has_samples else None
    quantized, feed = model.quantize(samples, tolerance=0.03), [normal(50, 64, seed=9)]
    first, second, _ = quantized.quantization.layers
    assert first.form == ("int8" if has_samples else "int8 weights") and first.effect < 0.03 and not first.reason
    assert second.form == "float32" and second.effect > 0.1 and "spoil" in second.reason
    assert error(quantized, model, feed) < 0.03 and error(model.quantize(samples, tolerance=inf), model, feed) > 0.1


def test_layers_before_a_decision_are_judged_by_its_scores():
    """The argmax of these samples does not change, but the scores are spoilt."""
    first, second, third = delicate_matrices()

    def decide(network, scores):
        bias = network.weight(64)
        network.weights[bias][0] = 1e9
        network.op("arg_max", network.op("tanh", network.binary("add", scores, bias)), axis=1, dtype=3)

    assert forms(dense(first / 64, second, third, after=decide).quantize([[normal(50, 64)]]))[1] == "float32"


def test_confident_probabilities_do_not_hide_an_error():
    def classify(network, scores):
        bias = network.weight(64)
        network.weights[bias][0] = 20
        network.op("softmax", network.binary("add", scores, bias))

    first, second, third = delicate_matrices()
    model, samples = dense(first / 1000, second, third, after=classify), [[normal(50, 64)]]
    assert error(model.quantize(samples, tolerance=inf), model, samples[0]) < 1e-3
    assert forms(model.quantize(samples))[1] == "float32"


def test_rounding_makes_up_for_the_means_of_the_inputs():
    matrix = normal(128, 64)
    matrix -= matrix.mean(0)
    model, feed = dense(matrix), [normal(100, 128, seed=1) / 20 + 1]
    step = np.abs(matrix).max(0) / 127
    nearest = dense(np.rint(matrix / step) * step)
    quantized = model.quantize([[normal(500, 128, seed=2) / 20 + 1]], tolerance=inf)
    (restored,) = quantized.run(feed, ["weight0.dequantized"])
    assert error(dense(restored), model, feed) < error(nearest, model, feed) / 3


def test_channels_of_unequal_ranges_are_equalised():
    ranges = np.geomspace(1, 500, 64).astype("float32")
    model = dense(normal(64, 64) / ranges[:, None])
    quantized = model.quantize([[normal(5000, 64) * ranges]], tolerance=inf)
    assert error(quantized, model, [normal(100, 64, seed=1) * ranges]) < 0.05  # else half the channels round to 0


def test_few_samples_do_not_set_a_range_for_each_channel():
    """Each of these channels is seldom large, so eight rows show most of them as small."""
    model, sparse = dense(normal(256, 64)), normal(208, 256, seed=1) / 100
    sparse[sparse > 0.026] = 5
    assert error(model.quantize([[sparse[:8]]], tolerance=inf), model, [sparse[8:]]) < 0.1


def test_statistics_do_not_depend_on_the_order_or_the_pieces():
    pieces = [normal(3, 5, 7, 2) * scale for scale in (1e-9, 1, 30, 0, 2)]
    apart, together = Statistics(Activation("x", 1, 5)), Statistics(Activation("x", -1, 5))
    for piece in pieces:
        apart.add(piece)
    together.add(np.moveaxis(np.concatenate(pieces), 1, -1))
    np.testing.assert_array_equal(apart.counts, together.counts)
    np.testing.assert_allclose(apart.moments(1, 4), together.moments(1, 4))
    squares = np.square(np.concatenate(pieces)).mean((0, 2, 3))
    np.testing.assert_allclose(apart.mean_squares(), squares, rtol=1e-5)
    np.testing.assert_allclose(apart.counts @ apart.magnitudes() ** 2 / apart.rows, squares, rtol=0.1)


def test_memory_bounds_and_reused_buffers_change_nothing(monkeypatch):
    def reusing():
        buffer = np.empty((1, 3, 12, 14), "float32")
        for seed in range(4):
            buffer[:] = next(pictures(1, seed))["input0"]
            yield [buffer]
        buffer[:] = np.nan

    model = residual_network()
    expected = model.quantize(next(pictures(1, seed)) for seed in range(4))
    monkeypatch.setattr(calibration, "_FETCHED_BYTES", 1)
    quantized = model.quantize(reusing())
    assert quantized.quantization == expected.quantization
    for name, array in expected.weights.items():
        np.testing.assert_array_equal(quantized.weights[name], array)


def test_a_large_batch_is_measured_in_parts(monkeypatch):
    monkeypatch.setattr(calibration, "_WORK_FOR_A_PROBE", 64 * 64)
    model, feed = dense(normal(64, 64)), [normal(8, 64)]
    quantized = model.quantize([feed])
    assert quantized.quantization.error == pytest.approx(error(quantized, model, feed), rel=1e-3)


def test_a_weight_that_a_loop_and_two_layers_share_is_stored_once():
    def make(x):
        shared = weight("shared", 32, 32)
        h = framework.matmul(framework.matmul(x, shared) / 32, shared, transpose_y=True) / 32
        count, limit = framework.zeros([1], "int64"), framework.full([1], 3, "int64")
        _, h = framework.while_loop(
            lambda count, h: count < limit, lambda count, h: [count + 1, framework.matmul(h, shared) / 32], [count, h]
        )
        return [h]

    model, feed = build(make, x=[-1, 32]), [np.abs(normal(9, 32))]
    for samples in (None, [feed]):
        quantized = model.quantize(samples)
        assert [array.dtype for array in quantized.weights.values() if array.ndim == 2] == [np.int8]
        assert 0 < error(quantized, model, feed) < 0.01


def test_embeddings_and_inputs_that_are_overwritten():
    def make(x):
        ids = framework.data("ids", [-1], "int64")
        rows = op("lookup_table_v2", "rows", W=weight("table", 50, 32), Ids=ids)
        first = op("matmul_v2", "first", X=rows, Y=weight("matrix", 32, 32))
        op("elementwise_mul", "rows", X=rows, Y=x)
        return [op("elementwise_add", "sum", X=first, Y=rows)]

    model = build(make, x=[1]).extract(inputs=["x", "ids"])
    feed = {"x": np.array([0.01], "float32"), "ids": np.arange(50, dtype="int64")}
    quantized = model.quantize([feed])
    assert forms(quantized) == ["int8 weights"] * 2 and error(quantized, model, feed) < 0.005


def test_layers_that_cannot_gain_are_reported():
    broken = normal(64, 2)
    broken[0, 0] = np.inf
    report = dense(normal(64, 64), broken, normal(2, 3)).quantize().quantization
    assert [layer.reason for layer in report.layers] == ["", "its weight is not finite", "it would get no smaller"]


def test_a_model_that_made_up_inputs_do_not_fit_is_not_measured():
    def make(x):
        return [op("matmul_v2", "y", X=framework.reshape(x, [-1, 35]), Y=weight("w", 35, 32))]

    model = build(make, x=[-1, -1])
    quantized = model.quantize()
    assert quantized.quantization.error is None and error(quantized, model, [normal(5, 7)]) < 0.01


def test_a_model_in_training_is_quantised_for_inference():
    program, startup, scope = pc.Program(), pc.Program(), pc.Scope()
    with framework.program_guard(program, startup), framework.unique_name.guard():
        y = framework.nn.fc(framework.nn.functional.dropout(framework.data("x", [-1, 64]), 0.5), 32)
        framework.optimizer.SGD(0.1).minimize(framework.mean(y * framework.data("label", [-1, 32])))
    pc.Executor().run(startup, scope=scope)
    set_interface(program, ["x", "label"], [y.name])
    model, feed = pc.Model(program, scope), {"x": normal(99, 64), "label": normal(99, 32)}
    matrix, bias = (array.copy() for array in sorted(model.weights.values(), key=np.size, reverse=True)[:2])
    quantized = model.quantize([feed])
    assert forms(quantized) == ["int8"]
    np.testing.assert_allclose(quantized.run(feed)[0], feed["x"] @ matrix + bias, atol=0.08)
    np.testing.assert_array_equal(model.weights[quantized.quantization.layers[0].weight], matrix)


def test_the_demo_still_reads_its_digits():
    model, rng, labels = pc.load(digits.MODEL), np.random.RandomState(0), np.arange(200) % 10
    quantized = model.quantize([digits.draw(labels[:50], rng)] for _ in range(2))
    feed = [digits.draw(labels, rng)]
    assert "int8" in forms(quantized)
    assert (quantized.run(feed)[0].argmax(1) == model.run(feed)[0].argmax(1)).mean() >= 0.99


@pytest.mark.parametrize(
    ("samples", "kind", "message"),
    [
        ([], ValueError, "no samples"),
        ([[normal(0, 64)]], ValueError, "every sample is an empty batch"),
        ([[normal(1, 64)], [np.full((1, 64), np.nan)]], ValueError, "sample 1: input 'input0' has a NaN"),
        ([{"input0": [[inf] * 64]}], ValueError, "sample 0: input 'input0' has a NaN or an infinity"),
        ([[np.full((1, 64), 3e38)]], ValueError, "sample 0: the float32 model gives 'matmul_v20' a NaN"),
        ([[normal(1, 63)]], ValueError, "sample 0: "),
        ([{}], ValueError, "sample 0: the program needs input"),
        ([{"input0": normal(1, 64), "weight0": normal(64, 64)}], ValueError, "names the weights"),
        ([normal(1, 64)], TypeError, "feed must be a dict or a list"),
        ({"input0": normal(1, 64)}, TypeError, r"iterable of feeds, such as \[feed\]"),
    ],
)
def test_bad_samples(samples, kind, message):
    with pytest.raises(kind, match=message):
        dense(np.abs(normal(64, 64)), normal(64, 64)).quantize(samples)


def test_models_that_are_refused():
    model = dense(normal(64, 64))
    with pytest.raises(RuntimeError, match="quantised already"):
        model.quantize().quantize()
    with pytest.raises(RuntimeError, match="no convolution, product or embedding"):
        build(lambda x: [x * 2], x=[2]).quantize()
    with pytest.raises(FileNotFoundError, match="needs the weights"):
        pc.load(digits.MODEL, weights=False).quantize()
    with pytest.raises(ValueError, match="tolerance must be a positive number"):
        model.quantize(tolerance=np.nan)
    noisy = build(lambda x: [framework.matmul(x + framework.rand([32]), weight("w", 32, 32))], x=[1, 32])
    with pytest.raises(RuntimeError, match="change from run to run"):
        noisy.quantize()
    assert forms(noisy.quantize(tolerance=inf)) == ["int8 weights"]
