"""Corners in which folding or fusing could show: names shared with a scope, LoDs and infinite factors."""

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core import DenseTensor
from tests.runtime.programs import Writer, scope_with

F32 = np.float32


@pytest.fixture(params=[False, True], ids=["plain", "optimized"])
def executor(request):
    return pc.Executor(optimize=request.param)


def product(main, type, weights):
    """p = x times w, as a matrix product or as a pointwise convolution. Returns the scope and the trailing dims."""
    pixel = (1, 1) if type == "conv2d" else ()
    weights = F32(weights).T.reshape(-1, len(weights), 1, 1) if pixel else F32(weights)
    main.var("w", shape=weights.shape, persistable=True)
    main.op(
        type, *(({"Input": "x", "Filter": "w"}, {"Output": "p"}) if pixel else ({"X": "x", "Y": "w"}, {"Out": "p"}))
    )
    return scope_with(w=weights), pixel


def test_a_scope_variable_does_not_replace_a_constant_of_its_name(executor):
    main = Writer()
    main.constant("k", 2)
    main.binary("elementwise_add", "x", "k", "out")
    empty = pc.Scope()
    empty.var("k")
    scopes = [pc.Scope(), scope_with(k=F32([100])), empty, pc.Scope()]
    assert [main.run({"x": F32([0])}, "out", scope, executor)[0].item() for scope in scopes] == [2] * 4


def test_a_constant_is_not_written_before_its_name_is_read(executor):
    main = Writer()
    main.binary("elementwise_add", "x", "k", "out")
    main.constant("k", 2)
    results = main.run({"x": F32([0])}, "out k", scope_with(k=F32([100])), executor)
    assert [result.item() for result in results] == [100, 2]


@pytest.mark.parametrize("type", ["mul", "conv2d"])
def test_a_sum_has_the_lod_of_its_first_operand(executor, type):
    main = Writer()
    scope, pixel = product(main, type, np.ones((3, 3)))
    main.binary("elementwise_add", "a", "p", "out")
    rows = np.ones((4, 3, *pixel), F32)
    feed = {"x": DenseTensor(rows, lod=[[0, 1, 4]]), "a": DenseTensor(rows, lod=[[0, 2, 3, 4]])}
    assert main.run(feed, "out", scope, executor, return_numpy=False)[0].lod() == [[0, 2, 3, 4]]


@pytest.mark.parametrize("type", ["matmul_v2", "conv2d"])
def test_dividing_a_product_by_zero_gives_infinities(executor, type):
    main = Writer()
    scope, pixel = product(main, type, [[1, 1, 1], [-2, 0, 1]])
    main.var("d", shape=[3], persistable=True)
    main.binary("elementwise_div", "p", "d", "out", axis=1)
    for divisors, expected in (([0, 0, 1], [-np.inf, np.inf, 3]), ([1, 1, 1], [-3, 1, 3])):
        scope.var("d").get_tensor().set(F32(divisors))
        assert (
            main.run({"x": F32([1, 2]).reshape(1, 2, *pixel)}, "out", scope, executor)[0].ravel().tolist() == expected
        )


def test_an_infinite_scale_comes_after_the_product(executor):
    main = Writer()
    main.binary("matmul_v2", "x", "y", "p")
    main.unary("scale", "p", "out", scale=np.inf)
    (out,) = main.run({"x": F32([[1, 2]] * 3), "y": F32([[1, 1], [-2, 0]])}, "out", executor=executor)
    assert out.tolist() == [[-np.inf, np.inf]] * 3
