"""Attention runs as one op in each form that it is exported in, with the results of the ops that it stands for."""

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core.errors import InvalidArgumentError
from paddle_core.kernels import cpu
from tests.kernels.network import assert_close
from tests.kernels.settings import running_on
from tests.runtime.attention_programs import CORES, HEADS_FIRST, LAYOUTS, MASKS, Transformer, random_move
from tests.switches import allow_internal_ops

FUSED = "fused.attention"


def check(network, ops=(FUSED,), fetch=None):
    """`ops` are those that run."""
    trace = []
    results = network.run(fetch, trace=trace)
    assert [event.type for event in trace] == list(ops)
    for actual, expected in zip(results, network.run(fetch, optimize=False), strict=True):
        is_finite = np.isfinite(expected)
        np.testing.assert_array_equal(actual[~is_finite], expected[~is_finite])
        assert_close(np.where(is_finite, actual, 0), np.where(is_finite, expected, 0))
    return results[-1]


def masked(mask, queries, keys, depth=8, width=5, seed=0):
    network = Transformer(seed)
    operands = [network.input(2, 3, *dims) for dims in ((queries, depth), (keys, depth), (keys, width))]
    network.attend(*operands, MASKS[mask] if isinstance(mask, str) else mask)
    return network, [network.feed[name] for name in operands]


@pytest.mark.parametrize("isa", cpu.available_isas())
def test_any_sizes_match_the_definition(isa):
    random = np.random.default_rng(0)
    for seed in range(60):
        queries, keys = (int(random.choice([1, 2, 3, random.integers(4, 40), random.integers(40, 220)])) for _ in "qk")
        network, (q, k, v) = masked("none", queries, keys, *random.choice([1, 3, 8, 15, 32, 70], 2), seed)
        q *= 10  # so that the largest score matters
        powers = np.exp(0.4 * q.astype("float64") @ k.swapaxes(2, 3))
        with running_on(isa, threads=1 + seed % 3):
            assert_close(check(network), powers / powers.sum(3, keepdims=True) @ v)


@pytest.mark.parametrize("mask", MASKS)
def test_masks(mask):
    for seed, (queries, keys) in enumerate([(1, 37), (2, 5), (13, 9), (61, 203), (130, 100)]):
        network, _ = masked(mask, queries, keys, seed=seed)
        for isa in cpu.available_isas():
            with running_on(isa, threads=2):
                assert np.isfinite(check(network)).all()


@pytest.mark.parametrize("mask", ["none", "bias", "padding on the left", "causal from the end"])
def test_few_queries_read_keys_and_values_that_lie_either_way(mask):
    for seed in range(24):
        network = Transformer(seed)
        keys, depth, width = network.pick(1, 9, 16, 67, 131), network.pick(1, 5, 16, 35), network.pick(1, 7, 32)
        operands = [
            network.pick(network.input(2, 3, *dims), network.transpose(network.input(2, 3, *dims[::-1]), 0, 1, 3, 2))
            for dims in ((min(keys, 1 + seed % 4), depth), (keys, depth), (keys, width))
        ]
        network.attend(*operands, MASKS[mask])
        for isa in cpu.available_isas():
            with running_on(isa):
                assert np.isfinite(check(network)).all()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_moves_of_data_vanish(layout):
    network = Transformer()
    with allow_internal_ops():
        result = network.attend(*LAYOUTS[layout](network))
        network.transpose(result, *np.roll(range(len(network.shape(result))), 1).tolist())
        check(network, ["to_channels_last"] * (layout == "image") + [FUSED])


def test_any_run_of_moves_is_followed():
    for seed in range(150):
        network = Transformer(seed)
        x = network.input(2, 3, 4, 6)
        for _ in range(6):
            x = random_move(network, x)
        network.attend(x, x, x)
        check(network)


def test_any_two_masks_combine():
    for seed in range(60):
        first, second = np.random.default_rng(seed).choice([name for name in MASKS if name != "windows"], 2)
        check(masked(lambda net, x, a=MASKS[first], b=MASKS[second]: b(net, a(net, x)), 53, 110, seed=seed)[0])


@pytest.mark.parametrize("core", CORES)
def test_each_way_to_write_the_products(core):
    network = Transformer()
    network.transpose(CORES[core](network, *LAYOUTS["separate"](network)), *HEADS_FIRST)
    check(network)


@pytest.mark.parametrize("layout", ["sliced", "unbound", "tiled key heads"])
def test_any_variable_can_be_fetched(layout):
    network = Transformer()
    result = network.transpose(network.attend(*LAYOUTS[layout](network), MASKS["causal"]), *HEADS_FIRST)
    core = [name for name in network.results if network.shape(name)[-1] in (7, 11)]
    for name in network.results[:-1]:
        ops = network.ops_run([name, result])
        assert (FUSED in ops) == (name not in core)
        check(network, ops, [name, result])


@pytest.mark.parametrize("queries", [1, 70])
@pytest.mark.parametrize("hidden", [-np.inf, -1e9, np.finfo("float32").min])
def test_a_query_that_sees_no_key(queries, hidden):
    mask = np.zeros((2, 1, queries, 120), "float32")
    mask[0], mask[1, :, -1] = hidden, hidden
    network, _ = masked(lambda net, scores: net.binary("add", scores, net.given(mask)), queries, 120)
    assert np.isnan(check(network)[0]).all() == (hidden == -np.inf)


@pytest.mark.parametrize("mask", ["none", "causal", "given triangle", "causal softmax", "masked_fill"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e6])
def test_extreme_operands_reach_the_same_results_even_from_behind_a_mask(mask, value):
    for queries in (1, 60):
        for spoilt in range(3):
            network, operands = masked(mask, queries, 130)
            operands[spoilt][1, 2, -1, 3] = value
            check(network)


@pytest.mark.parametrize("name", ["given triangle", "subtracted triangle"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 0])
def test_one_element_of_a_mask_keeps_its_tile(name, value):
    network, _ = masked(name, 60, 200)
    *_, mask = network.feed.values()
    mask[5, 170], mask[40, 199] = value, value
    check(network)


def test_the_original_ops_run_for_what_the_kernel_cannot_do():
    network = Transformer()
    network.attend(network.input(1, 4, 8), network.input(1, 5, 8), network.input(3, 5, 2))
    check(network, ["scale", "matmul_v2", "softmax", "matmul_v2", FUSED])
    for queries, keys in ((0, 4), (4, 0)):
        check(masked("none", queries, keys)[0], ["scale", "matmul_v2", "softmax", "matmul_v2", FUSED])


@pytest.mark.parametrize("slot", range(4))
def test_operands_that_do_not_fit_are_refused_by_the_original_op(slot):
    network, _ = masked("bias", 4, 6)
    name = list(network.feed)[slot]
    network.feed[name] = np.ones((2, 3, 7, 7), "float32")
    with pytest.raises(InvalidArgumentError, match=r"matmul_v2|elementwise_add"):
        network.run()


@pytest.mark.parametrize("mask", ["none", "padding", "causal", "causal softmax", "where not"])
def test_memory_grows_linearly_with_the_length(mask):
    def peak(tokens):
        trace = []
        masked(mask, tokens, tokens)[0].run(trace=trace)
        return max(event.live_bytes for event in trace)

    before = pc.limits.run_bytes
    pc.limits.run_bytes = 1 << 20  # one head's scores would take four times that
    try:
        with running_on(threads=2):
            assert peak(1024) <= 4 * peak(256)
    finally:
        pc.limits.run_bytes = before


def test_paddles_fused_ops_reach_the_kernel():
    network = Transformer()
    x, mask = network.input(2, 9, 12), network.input(2, 1, 9, 9)
    packed = {"W": network.weight(12, 3, 12), "Bias": network.weight(3, 12)}
    block = {"QKVW": network.weight(3, 2, 6, 12), "OutLinearW": network.weight(12, 12)}
    for result in (
        network.op("self_dp_attention", network.input(2, 9, 3, 2, 6), alpha=0.5),
        network.op("multihead_matmul", {"Input": x, "BiasQK": mask, **packed}, head_number=2, alpha=0.5),
        network.op("fused_attention", {"X": x, "SrcMask": mask, **block}, "Y", is_test=True),
    ):
        ops = network.ops_run([result])
        assert FUSED in ops
        assert "softmax" not in ops
        check(network, ops, [result])


def test_half_precision_reaches_the_kernel():
    network = Transformer()
    inputs = [network.given(network.random.normal(size=(2, 9, 3, 8)).astype("float16")) for _ in range(3)]
    network.attend(*(network.transpose(x, *HEADS_FIRST) for x in inputs), MASKS["causal"])
    assert network.ops_run()[-2:] == [FUSED, "cast"]
    assert "softmax" not in network.ops_run()
    assert_close(network.run()[0], network.run(optimize=False)[0], tolerance=1e-3)  # one step of float16
