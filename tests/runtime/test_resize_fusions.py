"""Fusing a resize into an add or a concat changes what runs, and never the results."""

import numpy as np
import pytest

from paddle_core.graph.shapes import infer_op
from paddle_core.kernels import cpu
from tests.kernels.network import Network, assert_close
from tests.kernels.settings import running_on
from tests.ops.harness.on_core import append_op, declare


def image(network, *shape, channels_last=True):
    x = network.input(*shape)
    return network.conv(x, shape[1], shape[1], 1, 1) if channels_last else x


def resized(network, x, size):
    method = network.pick("nearest", "bilinear", "bicubic")
    attrs = {"align_corners": network.pick(True, False), "align_mode": network.pick(0, 1)}
    if network.pick(True, False):
        return network.op(f"{method}_interp_v2", x, out_h=size[0], out_w=size[1], **attrs)
    name = f"size_of_{x}"
    network.feed[name] = np.array(size, "int32")
    declare(network.block, name, network.feed[name])
    return network.op(f"{method}_interp", {"X": x, "OutSize": name}, **attrs)


def concat(network, parts):
    infer_op(network.block, append_op(network.block, "concat", {"X": parts}, {"Out": ["joined"]}, {"axis": 1}))
    network.results.append("joined")


def assert_same_results(network):
    (expected,) = network.run(optimize=False)
    for isa in cpu.available_isas():
        with running_on(isa, network.pick(1, 3)):
            assert_close(network.run()[0], expected)


@pytest.mark.parametrize("seed", range(24))
def test_resize_and_add_are_one_op(seed):
    network = Network(seed)
    pick = network.pick
    outer, size = (pick(1, 2), pick(1, 2, 19)), pick((5, 7), (3, 4), (64, 61))
    other = network.op("abs", image(network, *outer, *size, channels_last=pick(True, False)))
    small = image(network, *outer, 3, 4, channels_last=pick(True, False))
    network.binary("add", *(other, resized(network, small, size))[:: pick(1, -1)])
    assert network.ops_run()[-1] == "fused.resize_add"
    assert_same_results(network)


@pytest.mark.parametrize("seed", range(24))
def test_resizes_and_concat_are_one_op(seed):
    network = Network(seed)
    pick = network.pick
    batch, size = pick(1, 2), pick((5, 7), (64, 61))
    parts = [
        resized(network, image(network, batch, pick(1, 3, 24), pick(2, 5), 7, channels_last=pick(True, False)), size)
        for _ in range(pick(1, 2, 7))
    ]
    parts.insert(pick(0, 1), image(network, batch, 9, *size))
    concat(network, parts)
    assert network.ops_run()[-1] == "fused.resize_concat"
    assert_same_results(network)


def test_an_addend_that_broadcasts_falls_back():
    network = Network()
    network.binary("add", resized(network, image(network, 1, 4, 3, 3), (6, 6)), network.input(1, 4, 1, 6))
    assert "elementwise_add" in network.ops_run()
    assert_same_results(network)


def test_an_image_may_be_added_to_its_own_resize():
    network = Network()
    x = image(network, 1, 4, 3, 3)
    network.binary("add", x, resized(network, x, (3, 3)))
    assert_same_results(network)


def test_a_resize_that_is_fetched_is_not_fused():
    network = Network()
    large = resized(network, image(network, 1, 4, 3, 3), (6, 6))
    total = network.binary("add", large, network.input(1, 4, 6, 6))
    assert "fused.resize_add" not in network.ops_run([large, total])
