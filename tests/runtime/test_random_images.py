"""Random chains of image layers give the same with rewrites as without, and their weights come back bit for bit."""

import pytest

from paddle_core.kernels import cpu
from tests.kernels.network import Network, assert_close
from tests.ops.harness.on_core import store_weights
from tests.runtime.test_stowed_weights import same_bits, stowing_all_sizes

WIDTHS = (2, 3, 8, 12, 17, 24, 40)


class Layers(Network):
    """Each layer takes an image and gives one, whatever its batch, height and width."""

    def channels(self, x):
        return self.shape(x)[1]

    def groups(self, x):
        return self.pick(*(count for count in (1, 2, 4, self.channels(x)) if self.channels(x) % count == 0))

    def like(self, x):
        """This image or an earlier one, which then has several readers."""
        return self.pick(*(name for name in [*self.feed, *self.results] if self.shape(name) == self.shape(x)))

    def convolution(self, x):
        groups, taps = self.pick(1, self.groups(x)), self.pick(1, 1, 3, 5)
        outputs = self.pick(*WIDTHS) if groups == 1 else groups * self.pick(1, 2)
        return self.conv(x, outputs, self.channels(x) // groups, taps, taps, groups=groups, paddings=[taps // 2] * 2)

    def activation(self, x):
        return self.op(self.pick("relu", "relu", "silu", "hard_swish", "leaky_relu"), x)

    def bias(self, x):
        return self.binary(self.pick("add", "mul"), x, self.weight(self.pick(1, self.channels(x))), axis=1)

    def residual(self, x):
        return self.binary("add", x, self.like(x))

    def concat(self, x):
        return self.op("concat", {"X": [x, self.pick(self.like, self.convolution)(x)]}, axis=1)

    def group_norm(self, x):
        return self.op("group_norm", x, "Y", groups=self.groups(x), epsilon=0.1)

    def average(self, x):
        pointwise = self.conv(x, self.pick(*WIDTHS), self.channels(x), 1, 1)
        window = [2, 2] if self.shape(x)[2] > 2 else [1, 1]
        return self.op("pool2d", pointwise, pooling_type="avg", ksize=window, strides=window)


def random_network(seed):
    network = Layers(seed)
    x = network.input(1, network.pick(*WIDTHS), 8, 8)
    for _ in range(8):
        layer = network.pick(
            *(network.convolution, network.activation, network.batch_norm) * 2,
            *(network.bias, network.residual, network.concat, network.group_norm, network.average),
        )
        x = layer(x)
    network.block.var("input0").set_shape([-1] * 4)
    return network


@pytest.mark.parametrize("isa", cpu.available_isas())
def test_rewrites_change_nothing(isa):
    networks = [random_network(seed) for seed in range(40)]  # all alive at once, since plans share what they derive
    with stowing_all_sizes(isa):
        for network in networks:
            scope = store_weights(network.program, network.weights)
            fetch = [network.results[-1], *network.pick([], [], [network.pick(*network.results)])]
            channels = network.feed["input0"].shape[1]
            for batch, height, width in ((1, 8, 8), (2, 19, 13)):  # which take different methods
                network.feed["input0"] = network.random.normal(size=(batch, channels, height, width)).astype("float32")
                results = network.run(fetch, scope=scope)
                for actual, expected in zip(results, network.run(fetch, optimize=False), strict=True):
                    assert_close(actual, expected, tolerance=5e-5)
            assert all(same_bits(scope.find_var(name).get_tensor(), value) for name, value in network.weights.items())
