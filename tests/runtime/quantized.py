"""Builds quantised programs whose steps are powers of two. Their simulation in float32 is exact, and full of ties."""

import numpy as np

from paddle_core.kernels import cpu
from tests.kernels.network import Network
from tests.kernels.settings import running_on
from tests.ops.harness.on_core import declare


class QuantizedNetwork(Network):
    def constant(self, value, dtype="float32"):
        name = f"weight{len(self.weights)}"
        self.weights[name] = np.asarray(value, dtype)
        declare(self.block, name, self.weights[name])
        return name

    def input(self, *shape):
        name = super().input(*shape)
        self.feed[name] = np.round(self.feed[name] * 300) / 128
        return name

    def eighths(self, *shape):
        return self.constant(self.random.integers(-8, 9, shape) / 8)

    def levels(self, *shape, dtype="int8"):
        return self.constant(self.random.normal(0, self.pick(30, 90), shape).round().clip(-128, 127), dtype)

    def scales(self, count, step=2**-10):
        return self.constant(127 * step * 2.0 ** self.random.integers(-1, 1, count))

    def stored(self, *shape, axis=0):
        """Weights that are kept as int8."""
        inputs = {"X": self.levels(*shape), "Scale": self.scales(1 if axis < 0 else shape[axis])}
        return self.op("dequantize_linear", inputs, "Y", quant_axis=axis)

    def rounded(self, x, step=2**-6, zero_point=0, **attrs):
        top = attrs.get("qmax", 127)
        constants = {"Scale": self.constant([top * step]), "ZeroPoint": self.constant([zero_point])}
        for op in ("quantize_linear", "dequantize_linear"):
            x = self.op(op, {"X": x, **constants}, "Y", quant_axis=-1, **attrs)
        return x

    def conv(self, x, *filter_shape, type="conv2d", **attrs):
        return self.op(type, {"Input": x, "Filter": self.stored(*filter_shape)}, "Output", **attrs)

    def product(self, x, columns):
        return self.op("matmul_v2", {"X": x, "Y": self.stored(self.shape(x)[-1], columns, axis=1)})

    def layers_run(self, fetch=None):
        """Without the prologue's ops, which would run first."""
        folded = ("fused.grid", "fused.steps", "assign_value")
        return [type for type in self.ops_run(fetch) if type not in folded]

    def assert_exact(self, fetch=None):
        """On each row of the kernel table that this processor has."""
        expected = self.run(fetch, optimize=False)
        for isa in cpu.available_isas():
            with running_on(isa, self.pick(1, 3)):
                optional = [name for name in cpu.get_features() if "vnni" in name or "dot" in name]
                for features in [[], *([name] for name in optional)]:
                    cpu.set_features(features)
                    for result, wanted in zip(self.run(fetch), expected, strict=True):
                        assert result.dtype == wanted.dtype
                        np.testing.assert_array_equal(result, wanted)
