"""What the files of an ONNX model hold."""

import io
from collections.abc import Iterator
from operator import index

import numpy as np
from onnx import StringStringEntryProto, TensorProto

from paddle_core.core.errors import InvalidArgumentError, UnsupportedError, WrongTypeError
from paddle_core.core.op_values import Array
from paddle_core.core.vartype import VarType
from paddle_core.export.assembly import assemble
from paddle_core.export.schemas import DEFAULT_OPSET, OPSETS
from paddle_core.export.tensors import Subgraph, onnx_type, tensor_proto
from paddle_core.export.translation import Shapes, translate
from paddle_core.formats.writers import Contents
from paddle_core.surgery import Parts, simplify
from paddle_core.surgery.propagation import Propagation

_MOST_INLINE_BYTES = 2**31 - 2**26  # of weights: protobuf takes 2 GB, and the nodes need some of that
_LEAST_EXTERNAL_BYTES = 1024  # smaller tensors stay inside, where shape inference can read them
_ALIGNMENT = 4096  # so that an engine can map the weights into memory
_IMAGE_RANK = 4
_OTHER_SIZE = 96  # added to a dim to see whether it matters; networks that halve an image need a multiple of 32


def onnx_contents(parts: Parts, opset: int | None, data_file: str) -> Contents:
    opset = checked_opset(opset)
    graph = onnx_graph(parts, opset)
    is_large = sum(x.value.nbytes for x in set(graph.reads()) if x.value is not None) > _MOST_INLINE_BYTES
    external = _ExternalData(data_file)
    model = assemble(graph, parts.feed_names, parts.fetch_names, opset, external.store if is_large else tensor_proto)
    return Contents(model.SerializeToString(), external.write if is_large else None)


def checked_opset(opset: int | None) -> int:
    try:
        opset = DEFAULT_OPSET if opset is None else index(opset)
    except TypeError:
        raise WrongTypeError(f"opset must be an integer, not {opset!r:.80}") from None
    if opset not in OPSETS:
        raise InvalidArgumentError(f"opset must be from {OPSETS[0]} to {OPSETS[-1]}, not {opset}")
    return opset


def onnx_graph(parts: Parts, opset: int) -> Subgraph:
    parts = simplify(parts)

    def translated(shapes: Shapes) -> Subgraph:
        return translate(parts.program.desc, parts.scope, parts.feed_names, parts.fetch_names, opset, shapes)

    if freed := dict(_freed_images(parts)):
        try:
            return translated(freed)
        except UnsupportedError:  # some ops can be written only for fixed sizes
            pass
    return translated({})


def _freed_images(parts: Parts) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Many models declare a size of image that Paddle does not check, and are run at others. ONNX would check it."""
    program = parts.program.desc
    for name in parts.feed_names:
        desc = program.block(0).find_var(name)
        if desc is None or desc.type() != VarType.DENSE_TENSOR or desc.need_check_feed():
            continue
        dims = list(desc.shape())
        if len(dims) != _IMAGE_RANK or dims[0] >= 0 or min(dims[1:]) < 0:
            continue
        if Propagation(program, parts.scope, {desc: [1, *dims[1:]]}).refusal is not None:
            continue
        freed = list(dims)
        for axis in range(1, _IMAGE_RANK):
            other = [1, *(dim + _OTHER_SIZE * (k == axis) for k, dim in enumerate(dims[1:], 1))]
            if Propagation(program, parts.scope, {desc: other}).refusal is None:
                freed[axis] = -1
        if freed != dims and freed.count(-1) < _IMAGE_RANK:  # else nothing says that it is an image
            yield name, tuple(freed)


class _ExternalData:
    """The weights go from their buffers to the file, and never into a message."""

    def __init__(self, location: str) -> None:
        self._location = location
        self._arrays: dict[int, Array] = {}  # by offset
        self._size = 0

    def store(self, value: Array, name: str) -> TensorProto:
        if value.nbytes < _LEAST_EXTERNAL_BYTES:
            return tensor_proto(value, name)
        offset = -(-self._size // _ALIGNMENT) * _ALIGNMENT
        self._arrays[offset], self._size = value, offset + value.nbytes
        place = {"location": self._location, "offset": offset, "length": value.nbytes}
        return TensorProto(
            name=name,
            data_type=onnx_type(value.dtype),
            dims=value.shape,
            data_location=TensorProto.EXTERNAL,
            external_data=[StringStringEntryProto(key=key, value=str(entry)) for key, entry in place.items()],
        )

    def write(self, stream: io.BufferedIOBase) -> None:
        for offset, value in self._arrays.items():
            stream.write(bytes(offset - stream.tell()))
            stream.write(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
