"""The fusions around a transformer's attention: activations that are spelt out, and sums before layer norms."""

import math

import numpy as np
import pytest

from paddle_core.core.vartype import VarType
from paddle_core.kernels import cpu
from tests.kernels.network import Network, assert_close
from tests.kernels.settings import running_on

ROOT = math.sqrt(2 / math.pi)


class Expression:
    """Writes arithmetic as Paddle does: a number becomes a `scale`, or in older programs a filled tensor."""

    def __init__(self, network, name, fills):
        self.network, self.name, self.fills = network, name, fills

    def op(self, type, **attrs):
        return Expression(self.network, self.network.op(type, self.name, **attrs), self.fills)

    def _binary(self, kind, other, type="scale", **attrs):
        if isinstance(other, Expression):
            other = other.name
        elif self.fills:
            other = self.network.op("fill_constant", {}, shape=[1], value=float(other), dtype=int(VarType.FP32))
        else:
            return self.op(type, **{name: float(convert(other)) for name, convert in attrs.items()})
        return Expression(self.network, self.network.binary(kind, self.name, other), self.fills)

    def __add__(self, other):
        return self._binary("add", other, bias=float)

    def __mul__(self, other):
        return self._binary("mul", other, scale=float)

    def __truediv__(self, other):
        return self._binary("div", other, scale=lambda divisor: 1 / divisor)

    def __pow__(self, other):
        return self._binary("pow", other, "pow", factor=float)

    __radd__, __rmul__ = __add__, __mul__


GELUS = {
    "erf": lambda x: x * 0.5 * (1 + (x / math.sqrt(2)).op("erf")),
    "erf, half last": lambda x: x * (1 + (x / 1.41421).op("erf")) * 0.5,
    "erf, multiplied out": lambda x: 0.5 * x + (x * math.sqrt(0.5)).op("erf") * x / 2,
    "tanh": lambda x: 0.5 * x * (1 + (ROOT * (x + 0.044715 * x**3)).op("tanh")),
    "tanh, factored": lambda x: 0.5 * x * (1 + (x * ROOT * (1 + 0.044715 * x * x)).op("tanh")),
    "tanh, with a square": lambda x: x * (0.5 * (1 + (ROOT * x * (x.op("square") * 0.044715 + 1)).op("tanh"))),
}
OTHERS = {
    "another slope": lambda x: x * 0.5 * (1 + (x * 0.7).op("erf")),
    "another cubic": lambda x: 0.5 * x * (1 + (ROOT * (x + 0.045 * x**3)).op("tanh")),
    "the wrong gate": lambda x: x * 0.5 * (1 + (x / math.sqrt(2)).op("tanh")),
    "shifted": lambda x: x * (1.702 * x + 1).op("sigmoid"),
}


def dense_layer(activation, fills):
    network = Network()
    x = network.op("matmul_v2", {"X": network.input(5, 8), "Y": network.weight(8, 20, low=-2, high=2)})
    x = network.binary("add", x, network.weight(20))
    activation(Expression(network, network.op("scale", x, scale=1.5), fills))
    return network


def check(network, fetch=None):
    """Returns the ops that ran, apart from those that only fill in numbers."""
    for actual, expected in zip(network.run(fetch), network.run(fetch, optimize=False), strict=True):
        assert_close(actual, expected)
    return [op for op in network.ops_run(fetch) if op != "fill_constant"]


@pytest.mark.parametrize("fills", [False, True])
@pytest.mark.parametrize("spelling", GELUS)
def test_gelu_reaches_its_product_in_any_spelling(spelling, fills):
    network = dense_layer(GELUS[spelling], fills)
    assert check(network) == ["fused.matmul"]
    for name in network.results[:-1]:
        check(network, [name, network.results[-1]])


@pytest.mark.parametrize("name", OTHERS)
def test_what_only_resembles_an_activation_stays(name):
    network = dense_layer(OTHERS[name], fills=False)
    network.op("layer_norm", network.results[-1], "Y")
    assert check(network) == ["fused.matmul", "fused_elementwise", "layer_norm"]


def test_quick_gelu_is_a_swish():
    network = Network()
    x = Expression(network, network.op("layer_norm", network.input(3, 9), "Y"), fills=False)
    assert (x * (1.702 * x).op("sigmoid")).name == network.results[-1]
    assert check(network) == ["layer_norm", "swish"]


def normalized_sum(first, second, axis):
    network = Network()
    total = network.binary("add", network.input(*first), network.input(*second))
    width = math.prod(network.shape(total)[axis:])
    weights = {"Scale": network.weight(width), "Bias": network.weight(width)}
    return network, total, network.op("layer_norm", {"X": total, **weights}, "Y", begin_norm_axis=axis)


@pytest.mark.parametrize("isa", cpu.available_isas())
@pytest.mark.parametrize(
    ("first", "second", "axis"),
    [((3, 7, 45), (3, 7, 45), 2), ((1, 7, 5), (3, 7, 5), 2), ((900, 64), (64,), 1), ((5, 3, 40), (3, 40), 1)],
)
def test_a_sum_joins_its_layer_norm(first, second, axis, isa):
    network, total, normal = normalized_sum(first, second, axis)
    with running_on(isa, threads=2):
        assert network.ops_run() == ["fused.add_layer_norm"]
        np.testing.assert_array_equal(network.run()[0], network.run(optimize=False)[0])
        network.binary("mul", total, normal)  # a residual connection reads the sum again
        assert check(network) == ["fused.add_layer_norm", "elementwise_mul"]
        check(network, [total, normal])


@pytest.mark.parametrize(("second", "axis"), [((3, 1, 5), 2), ((7, 1), 2), ((5,), 1)])
def test_other_broadcasts_are_added_first(second, axis):
    assert check(normalized_sum((3, 7, 5), second, axis)[0])[:2] == ["elementwise_add", "layer_norm"]


def test_a_sum_that_is_also_the_norms_scale_is_not_fused_away():
    network = Network()
    total = network.binary("add", network.input(8), network.input(8))
    network.op("layer_norm", {"X": total, "Scale": total}, "Y", begin_norm_axis=0)
    assert network.ops_run() == ["elementwise_add", "layer_norm"]
