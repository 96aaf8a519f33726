"""Products whose weights overflow the cache, and the activations that follow products."""

import math

import numpy as np
import pytest

from paddle_core.kernels import cpu
from tests.kernels.network import Network, assert_close
from tests.kernels.settings import running_on
from tests.kernels.test_linear import check_everywhere, check_product
from tests.ops.case import Case
from tests.ops.cases.recurrent import rnn
from tests.ops.harness.on_core import run_case


def gelu(x):
    return x * np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2


def test_every_count_of_rows_by_streamed_weights():
    for m in range(2, 33):
        check_product(m, 136, 250, is_weight=True)


@pytest.mark.parametrize(("m", "n", "k"), [(7, 70, 2051), (100, 100, 1025), (9, 811, 1030), (50, 523, 9)])
def test_a_second_pass_reaches_each_column_once(m, n, k):
    network = Network(n)
    x, y, bias, residual = network.input(m, k), network.filter(n, k), network.weight(n), network.input(m, n)
    total = network.binary("add", network.op("matmul_v2", {"X": x, "Y": y}, trans_y=True), bias)
    network.binary("add", network.op("scale", network.op("gelu", total), scale=2.0), residual)
    x, y, bias, residual = ((network.feed | network.weights)[name].astype("float64") for name in (x, y, bias, residual))
    assert network.ops_run() == ["fused.matmul"]
    check_everywhere(network, 2 * gelu(x @ y.T + bias) + residual)


def test_swish_with_a_factor_joins_its_product():
    network = Network()
    x, y = network.input(5, 20), network.weight(20, 45)
    network.op("swish", network.op("matmul_v2", {"X": x, "Y": y}), beta=1.702)
    product = network.feed[x].astype("float64") @ network.weights[y]
    assert network.ops_run() == ["fused.matmul"]
    check_everywhere(network, product / (1 + np.exp(-1.702 * product)))


@pytest.mark.parametrize("isa", cpu.available_isas())
def test_gelu_is_accurate_to_the_last_place_of_its_input(isa):
    x = np.concatenate([np.linspace(-8, 8, 20001), np.geomspace(1e-30, 1e38, 500)]).astype("float32")
    edges = np.array([np.inf, -np.inf, np.nan, 0, -7, -3e38, 3e38], "float32")
    with running_on(isa):
        (result,), (at_edges,) = (run_case(Case("gelu", {"X": given})).values() for given in (x, edges))
    assert (abs(result - gelu(x.astype("float64"))) <= 2**-22 * abs(x)).all()
    np.testing.assert_array_equal(at_edges, np.array([np.inf, np.nan, np.nan, 0, 0, 0, 3e38], "float32"))


@pytest.mark.parametrize("batch", [1, 7])
def test_a_recurrence_whose_weights_overflow_the_cache(batch):
    hidden = math.isqrt(cpu.cache_sizes()[1] // 16) + 1
    case = rnn("LSTM", hidden=hidden, batch=batch, steps=3)
    twice = {slot: [item.astype("float64") for item in items] for slot, items in case.inputs.items() if items}
    expected = run_case(Case("rnn", twice, case.attrs, case.outputs))
    for isa in cpu.available_isas():
        with running_on(isa, 1):
            for name, result in run_case(case).items():
                assert_close(result, expected[name])


@pytest.mark.parametrize("is_weight", [False, True])
def test_threads_that_each_keep_their_rows(is_weight):
    check_product(151, 331, 170, is_weight=is_weight)
