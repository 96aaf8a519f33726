"""Writes attention in the ways that Paddle's exports do."""

import numpy as np

from paddle_core.core.vartype import VarType
from paddle_core.graph.shapes import infer_op
from tests.kernels.network import Network
from tests.ops.harness.on_core import append_op, declare

HEADS_FIRST = [0, 2, 1, 3]
FP32, BOOL = int(VarType.FP32), int(VarType.BOOL)


class Transformer(Network):
    def given(self, array):
        name = f"input{len(self.feed)}"
        self.feed[name] = array
        declare(self.block, name, array)
        return name

    def several(self, type, inputs, count=1, output="Out", **attrs):
        """For an op with lists of inputs or outputs."""
        names = [f"{type}{len(self.results)}_{index}" for index in range(count)]
        infer_op(self.block, append_op(self.block, type, inputs, {output: names}, attrs))
        self.results += names
        return names

    def reshape(self, x, *shape):
        return self.op("reshape2", x, shape=shape)

    def transpose(self, x, *order):
        return self.op("transpose2", x, axis=order)

    def matmul(self, x, y, **attrs):
        return self.op("matmul_v2", {"X": x, "Y": y}, **attrs)

    def einsum(self, equation, *operands):
        return self.several("einsum", {"Operands": list(operands)}, equation=equation)[0]

    def full_like(self, x, value, dtype=-1):
        return self.op("fill_any_like", x, value=value, dtype=dtype)

    def cast(self, x, dtype):
        return self.op("cast", x, out_dtype=dtype)

    def where(self, condition, x, y):
        return self.op("where", {"Condition": condition, "X": x, "Y": y})

    def broadcasting_where(self, condition, x, y):
        """What `paddle.where` writes for operands of different shapes."""
        zeros = self.binary("add", self.full_like(x, 0.0), self.full_like(y, 0.0))
        zeros = self.binary("add", zeros, self.cast(self.full_like(condition, 0.0, BOOL), FP32))
        condition, x, y = (self.binary("add", each, zeros) for each in (self.cast(condition, FP32), x, y))
        return self.where(self.cast(condition, BOOL), x, y)

    def attend(self, queries, keys, values, mask=lambda network, scores: scores):
        scores = self.matmul(self.op("scale", queries, scale=0.4), keys, trans_y=True)
        return self.matmul(self.op("softmax", mask(self, scores)), values)


def _visible(network, scores, *dims):
    """Random, but for the first key. A dim of None is the scores' own."""
    shape = network.shape(scores)[-len(dims) :]
    visible = network.random.random([dim or own for dim, own in zip(dims, shape, strict=True)]) < 0.7
    visible[..., 0] = True
    return visible


def _bias(*dims):
    return lambda net, scores: net.binary("add", scores, net.input(*_visible(net, scores, *dims).shape))


def _lower_triangle(network, scores):
    return np.tri(*network.shape(scores)[-2:], dtype=bool)


def _additive(network, visible, hidden):
    return network.given(np.where(visible, 0, hidden).astype("float32"))


def _padding(network, scores):
    batch, _, _, keys = network.shape(scores)
    return np.arange(keys) < network.random.integers(1, keys + 1, (batch, 1, 1, 1))


def _causal(network, scores, hidden=-1e4, diagonal=1, kind="add"):
    future = network.op("tril_triu", network.full_like(scores, hidden), diagonal=diagonal, lower=False)
    return network.binary(kind, scores, future)


def _causal_from_the_end(network, scores):
    """As `flash_attn` is read."""
    lower = network.op("tril_triu", network.full_like(scores, -65504.0), diagonal=-1, lower=True)
    return network.binary("add", scores, network.op("flip", lower, axis=[-2, -1]))


def _paddle3_full_like(network, scores):
    shape = network.op("shape", {"Input": scores})
    low = network.op("fill_constant", {"ShapeTensor": shape}, value=-1e9, dtype=FP32)
    return network.broadcasting_where(network.given(_lower_triangle(network, scores)), scores, low)


def _windows(network, scores):
    batch, heads, queries, keys = network.shape(scores)
    by_window = network.reshape(_bias(None, None, None)(network, scores), -1, batch, heads, queries, keys)
    shifted = network.binary("add", by_window, network.weight(1, batch, 1, queries, keys))
    return network.reshape(shifted, -1, heads, queries, keys)


MASKS = {
    "none": lambda net, scores: scores,
    "bias": _bias(None, None, None, None),
    "bias by key": _bias(None, 1, 1, None),
    "bias by query": _bias(None, 1),
    "bias first": lambda net, scores: net.binary("add", net.input(*net.shape(scores)[2:]), scores),
    "bias at an axis": lambda net, scores: net.binary("add", scores, net.input(*net.shape(scores)[1:3]), axis=1),
    "factor by head": lambda net, scores: net.binary("mul", net.weight(net.shape(scores)[1], 1, 1), scores),
    "divisor": lambda net, scores: _causal(net, net.binary("div", scores, net.weight(1, low=0.5))),
    "factor after": lambda net, scores: net.op("scale", _causal(net, scores), scale=0.5),
    "negative factor after": lambda net, scores: net.op("scale", _causal(net, scores, -200.0), scale=-0.01),
    "padding": lambda net, scores: net.binary("add", scores, _additive(net, _padding(net, scores), -1e4)),
    "padding on the left": lambda net, scores: net.binary(
        "add", scores, _additive(net, _padding(net, scores)[..., ::-1], -np.inf)
    ),
    "given triangle": lambda net, scores: net.binary("add", scores, _additive(net, _lower_triangle(net, scores), -1e9)),
    "subtracted triangle": lambda net, scores: net.binary(
        "sub", scores, _additive(net, _lower_triangle(net, scores), 1e4)
    ),
    "causal": _causal,
    "causal by subtraction": lambda net, scores: _causal(net, scores, np.inf, kind="sub"),
    "causal with a cache": lambda net, scores: _causal(net, scores, -np.inf, diagonal=21),
    "causal from the end": _causal_from_the_end,
    "causal softmax": lambda net, scores: _causal(net, net.op("tril_triu", scores, lower=True), -np.inf),
    "mild triangle": lambda net, scores: _causal(net, scores, -3.0, diagonal=-2),
    "where": lambda net, scores: net.where(net.given(_visible(net, scores, None, None)), scores, net.input(1)),
    "where not": lambda net, scores: net.where(
        net.given(~_padding(net, scores)), net.full_like(scores, -np.inf), scores
    ),
    "broadcasting where": lambda net, scores: net.broadcasting_where(
        net.given(_visible(net, scores, None, 1, None, None)), scores, net.full_like(scores, -1e9)
    ),
    "where with a filled shape": _paddle3_full_like,
    "masked_fill": lambda net, scores: net.op(
        "masked_fill",
        {"x": scores, "mask": net.given(~_lower_triangle(net, scores)), "value": net.given(np.array(-np.inf, "f"))},
        "out",
    ),
    "windows": _windows,
}

BATCH, TOKENS, HEADS, WIDTH = 2, 11, 4, 6


def _heads(network, x, heads=HEADS):
    return network.transpose(network.reshape(x, 0, 0, heads, -1), *HEADS_FIRST)


def _separate(network):
    return [_heads(network, network.input(BATCH, TOKENS, HEADS * WIDTH)) for _ in range(3)]


def _stacked(network):
    x = network.reshape(network.input(BATCH, TOKENS, 3 * HEADS * WIDTH), -1, TOKENS, 3, HEADS, WIDTH)
    return network.transpose(x, 2, 0, 3, 1, 4)


def _sliced(network):
    x = _stacked(network)
    return [network.op("slice", {"Input": x}, axes=[0], starts=[k], ends=[k + 1], decrease_axis=[0]) for k in range(3)]


def _squeezed(network):
    parts = network.several("split", {"X": [_stacked(network)]}, 3, num=3)
    return [network.op("squeeze2", part, axes=[0]) for part in parts]


def _sections(network):
    x = _heads(network, network.input(BATCH, TOKENS, HEADS * 13))
    return network.several("split", {"X": [x]}, 3, axis=-1, sections=[5, 5, 3])


def _by_shape_tensors(network):
    sizes = [network.given(np.array([size], "int32")) for size in (BATCH, TOKENS, -1, WIDTH)]
    inputs = [{"X": [network.input(BATCH, TOKENS, HEADS * WIDTH)], "ShapeTensor": sizes} for _ in range(3)]
    return [network.transpose(network.several("reshape2", each)[0], *HEADS_FIRST) for each in inputs]


def _shared(repeat, heads=2):
    def operands(network):
        shared = [repeat(network, _heads(network, network.input(BATCH, 7, heads * WIDTH), heads)) for _ in range(2)]
        return [_heads(network, network.input(BATCH, TOKENS, HEADS * WIDTH)), *shared]

    return operands


def _grown(type, **attrs):
    return lambda net, x: net.op(
        "flatten_contiguous_range", net.op(type, net.op("unsqueeze2", x, axes=[2]), **attrs), start_axis=1, stop_axis=2
    )


def _heads_in_batch(operands):
    return lambda net: [net.reshape(x, -1, *net.shape(x)[2:]) for x in operands(net)]


def _from_an_image(network):
    image = network.op("to_channels_last", network.input(BATCH, 3 * HEADS * WIDTH, 3, 5))
    x = network.transpose(network.reshape(image, BATCH, HEADS, 3 * WIDTH, -1), 0, 1, 3, 2)
    return network.several("split", {"X": [x]}, 3, axis=3, num=3)


def _stripes(network):
    """The tokens of a window are not evenly spaced, so they must be copied."""
    x = network.transpose(network.input(BATCH, 3, 2, 5, HEADS * WIDTH), 0, 2, 1, 3, 4)
    return [_heads(network, network.reshape(x, -1, 15, HEADS * WIDTH))] * 3


_INTERLEAVED = _shared(lambda net, x: net.op("repeat_interleave", x, Repeats=2, dim=1))
LAYOUTS = {
    "separate": _separate,
    "sliced": _sliced,
    "unbound": lambda net: net.several("unbind", {"X": [_stacked(net)]}, 3),
    "unstacked": lambda net: net.several("unstack", {"X": [_stacked(net)]}, 3, "Y"),
    "squeezed": _squeezed,
    "sections": _sections,
    "shape tensors": _by_shape_tensors,
    "one key head": _shared(lambda net, x: x, heads=1),
    "tiled key heads": _shared(_grown("tile", repeat_times=[1, 1, 2, 1, 1])),
    "expanded key heads": _shared(_grown("expand_v2", shape=[-1, 2, 2, -1, WIDTH])),
    "alternating key heads": _shared(lambda net, x: net.op("tile", x, repeat_times=[1, 2, 1, 1])),
    "interleaved key heads": _INTERLEAVED,
    "heads in the batch": _heads_in_batch(_separate),
    "shared heads in the batch": _heads_in_batch(_INTERLEAVED),
    "image": _from_an_image,
    "stripes": _stripes,
    "matrices": lambda net: [net.input(TOKENS, WIDTH) for _ in range(3)],
}


def _fluid(network, queries, keys, values):
    scores = network.op("matmul", {"X": queries, "Y": keys}, transpose_Y=True, alpha=0.3)
    weights = network.op("dropout", network.op("softmax", scores, axis=3), is_test=True, dropout_prob=0.25)
    return network.op("matmul", {"X": weights, "Y": values}, alpha=2.0)


def _scaled_everywhere(network, *operands):
    queries, keys, values = (network.op("scale", x, scale=0.8) for x in operands)
    scores = network.op("scale", network.matmul(queries, network.transpose(keys, 0, 1, 3, 2)), scale=-1.5)
    weights = network.cast(network.op("softmax", network.op("assign", scores)), FP32)
    return network.op("scale", network.matmul(weights, values), scale=3.0)


def _by_einsum(network, queries, keys, values):
    weights = network.op("softmax", network.einsum("bhjd,bhid->bhij", keys, queries))
    return network.einsum("bhij,bhjd->bihd", weights, values)


def _values_first(network, queries, keys, values):
    weights = network.op("softmax", network.matmul(queries, keys, trans_y=True))
    return network.matmul(values, network.transpose(weights, 0, 1, 3, 2), trans_x=True)


def _by_bmm(network, *operands):
    queries, keys, values = (network.reshape(x, -1, TOKENS, WIDTH) for x in operands)
    weights = network.op("softmax", network.op("bmm", {"X": queries, "Y": network.transpose(keys, 0, 2, 1)}))
    return network.reshape(network.op("bmm", {"X": weights, "Y": values}), BATCH, HEADS, TOKENS, WIDTH)


CORES = {"fluid": _fluid, "scaled": _scaled_everywhere, "einsum": _by_einsum, "swapped": _values_first, "bmm": _by_bmm}


def random_move(network, x):
    """Leaves from two to six axes."""
    shape, random = network.shape(x), network.random
    rank, axis = len(shape), int(random.integers(-len(shape), len(shape)))
    match network.pick("reshape", "reshape", "transpose", "transpose", "slice", "tile", "repeat", "flatten", "grow"):
        case "reshape":
            dims, left = [], int(np.prod(shape))
            for _ in range(random.integers(1, 5)):
                dims.append(network.pick(*(dim for dim in range(1, 9) if left % dim == 0)))
                left //= dims[-1]
            return network.reshape(x, *random.permutation([*dims, -1]).tolist())
        case "slice":
            start = int(random.integers(-shape[axis], shape[axis]))
            return network.op("slice", {"Input": x}, axes=[axis], starts=[start], ends=[1000])
        case "tile":
            return network.op("tile", x, repeat_times=[1 + (each == axis % rank) for each in range(rank)])
        case "repeat":
            return network.op("repeat_interleave", x, Repeats=2, dim=axis)
        case "flatten" if rank > 2 and axis % rank < rank - 1:
            return network.op("flatten_contiguous_range", x, start_axis=axis, stop_axis=axis + 1)
        case "grow" if rank < 6:
            return network.op("unsqueeze2", x, axes=[axis])
    return network.transpose(x, *random.permutation(rank).tolist())
