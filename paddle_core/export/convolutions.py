"""Moves constant factors and terms around a convolution into its weights, where ONNX has a bias and Paddle has none."""

from collections import Counter

import numpy as np

from paddle_core.core.op_values import Array
from paddle_core.export.tensors import Op, Subgraph, Tensor


def absorb_into_convolutions(graph: Subgraph) -> None:
    """Call it on a graph without dead nodes. It leaves some."""
    _absorb(graph, Counter(graph.reads()))


def _absorb(graph: Subgraph, readers: Counter[Tensor]) -> None:
    own, absorbed = set(graph.ops), set()
    for op in graph.ops:
        for inner in op.subgraphs():
            _absorb(inner, readers)
        if op.type == "Conv":
            while readers[op.input(1)] <= 1 and readers[op.input()] == 1 and _absorb_before(op):
                pass
        elif op.type == "Add" and (split := _split(op)) and split[0].producer in own and readers[split[0]] == 1:
            absorbed.update([op] if _absorb_bias(op, *split) else [])
    graph.ops = [op for op in graph.ops if op not in absorbed]


def _split(op: Op) -> tuple[Tensor, Array] | None:
    """The two operands, if one is a constant with at most one value for each channel of the other."""
    for x, other in ((op.input(0), op.input(1)), (op.input(1), op.input(0))):
        if other.value is not None and x.dims is not None and x.rank >= max(other.rank, 2) and x.dims[1] > 0:
            dims = (1,) * (x.rank - other.rank) + other.shape
            if other.value.size == dims[1] and dims[1] in (1, x.dims[1]) and x.dtype in (np.float32, np.float64):
                return x, np.broadcast_to(other.value.ravel(), x.dims[1])
    return None


def _bias(conv: Op) -> Array | None:
    return conv.input(2).value if len(conv.inputs) > 2 else np.zeros(1)


def _constant(like: Tensor, value: Array, suffix: str = "") -> Tensor:
    tensor = like.builder.constant(value, like.dtype)
    tensor.name = tensor.name or (like.name and like.name + suffix)
    return tensor


def _absorb_bias(add: Op, x: Tensor, term: Array) -> bool:
    conv = x.made_by("Conv", "ConvTranspose")
    if conv is None or (bias := _bias(conv)) is None:
        return False
    conv.inputs[2:] = [_constant(conv.input(1), bias + term, ".bias")]
    conv.outputs = add.outputs
    conv.outputs[0].producer = conv
    return True


def _absorb_before(conv: Op) -> bool:
    """Padding comes after a term is added, so only a convolution without any takes one in."""
    earlier, filters, bias = conv.input().made_by("Mul", "Add"), conv.input(1), _bias(conv)
    if earlier is None or filters.value is None or bias is None or (split := _split(earlier)) is None:
        return False
    x, values = split
    is_padded = any(conv.attrs.get("pads", ())) or conv.attrs.get("auto_pad", "NOTSET") not in ("NOTSET", "VALID")
    if earlier.type == "Add" and is_padded:
        return False
    by_group = values.astype(np.float64).reshape(conv.attrs.get("group", 1), -1)
    by_filter = np.repeat(by_group, len(filters.value) // len(by_group), axis=0)
    products = filters.value * by_filter.reshape(*by_filter.shape, *[1] * (filters.rank - 2))
    if not (np.abs(products) <= np.finfo(x.dtype).max).all():
        return False
    if earlier.type == "Mul":
        conv.inputs[1] = _constant(filters, products)
    else:
        conv.inputs[2:] = [_constant(filters, bias + products.reshape(len(products), -1).sum(1), ".bias")]
    conv.inputs[0] = x
    return True
