"""Paddle's records of tensors and vocabularies: the contents of a .pdiparams file, or of a variable's own file."""

import io
import math
import struct
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from paddle_core.core.errors import FormatError, InvalidArgumentError, LimitError
from paddle_core.core.limits import limits
from paddle_core.core.tensor import DenseTensor, SelectedRows
from paddle_core.core.vartype import VarType, numpy_dtype
from paddle_core.formats.files import Source

_DENSE_START = struct.Struct("<IQ")  # version, LoD levels; for SelectedRows, version and rows
_TENSOR_START = struct.Struct("<Ii")  # version, descriptor size
_SIZE = struct.Struct("<Q")
_HEIGHT = struct.Struct("<q")
_TOKEN_ID = struct.Struct("<i")
_MOST_LOD_LEVELS = 64
_MOST_DESCRIPTOR_BYTES = 4096
_DTYPE_TAG, _DIM_TAG, _PACKED_DIMS_TAG = 0x08, 0x10, 0x12


class Header(NamedTuple):
    """All of a record that comes before its data, which is known to be in the file."""

    dtype: VarType
    dims: tuple[int, ...]
    lod: list[list[int]]
    rows: list[int] | None = None
    height: int = 0


def read_dense_header(source: Source) -> Header:
    version, levels = _unpack(source, _DENSE_START)
    if version != 0 or levels > _MOST_LOD_LEVELS:
        raise FormatError("this is not the start of a tensor record")
    lod = [_read_integers(source, _unpack(source, _SIZE)[0]) for _ in range(levels)] if levels else []
    return Header(*_read_descriptor(source), lod)


def read_rows_header(source: Source) -> Header:
    version, count = _unpack(source, _DENSE_START)
    if version != 0:
        raise FormatError("this is not the start of a SelectedRows record")
    rows = _read_integers(source, count * 8)
    (height,) = _unpack(source, _HEIGHT)
    return Header(*_read_descriptor(source), [], rows, height)


def read_data(source: Source, header: Header, tensor: DenseTensor) -> None:
    """Read the data that follows `header` straight into the tensor's own memory."""
    if not tensor._read(header.dims, header.dtype, source.stream):
        raise FormatError("the file is cut short")
    if header.lod:
        tensor.set_lod(header.lod)


def write_dense(stream: io.BufferedIOBase, tensor: DenseTensor) -> None:
    lod = tensor.lod()
    stream.write(_DENSE_START.pack(0, len(lod)))
    for level in lod:
        stream.write(_SIZE.pack(8 * len(level)) + np.array(level, "<u8").tobytes())
    _write_data(stream, tensor)


def write_rows(stream: io.BufferedIOBase, value: SelectedRows) -> None:
    rows = value.rows()
    stream.write(_DENSE_START.pack(0, len(rows)) + np.array(rows, "<i8").tobytes() + _HEIGHT.pack(value.height()))
    _write_data(stream, value.get_tensor())


def _write_data(stream: io.BufferedIOBase, tensor: DenseTensor) -> None:
    array = np.asarray(tensor)
    descriptor = bytes([_DTYPE_TAG, tensor._dtype()]) + b"".join(bytes([_DIM_TAG, *_varint(d)]) for d in array.shape)
    stream.write(_TENSOR_START.pack(0, len(descriptor)) + descriptor)
    stream.write(array.reshape(-1).view(np.uint8).data)


def read_rows(source: Source, header: Header, target: SelectedRows) -> None:
    read_data(source, header, target.get_tensor())
    target.set_height(header.height)
    target.set_rows(header.rows or [])


def read_vocabulary(source: Source) -> dict[str, int]:
    """A count, then for each token its size, its text and its id."""
    (count,) = _unpack(source, _SIZE)
    _require(source, count * (_SIZE.size + _TOKEN_ID.size))
    vocabulary = {}
    for _ in range(count):
        (size,) = _unpack(source, _SIZE)
        _require(source, size)
        token = _take(source, size).decode("utf-8", "surrogateescape")
        (vocabulary[token],) = _unpack(source, _TOKEN_ID)
    return vocabulary


def write_vocabulary(stream: io.BufferedIOBase, vocabulary: Mapping[str, int]) -> None:
    stream.write(_SIZE.pack(len(vocabulary)))
    for token, token_id in vocabulary.items():
        try:
            text = token.encode("utf-8", "surrogateescape")
            stream.write(_SIZE.pack(len(text)) + text + _TOKEN_ID.pack(token_id))
        except (UnicodeEncodeError, struct.error):
            raise InvalidArgumentError(
                f"a vocabulary holds UTF-8 tokens with 32-bit ids, so {token!r:.80}: {token_id} cannot be saved"
            ) from None


def _read_descriptor(source: Source) -> tuple[VarType, tuple[int, ...]]:
    version, size = _unpack(source, _TENSOR_START)
    if version != 0 or not 0 < size <= _MOST_DESCRIPTOR_BYTES:
        raise FormatError("a tensor's descriptor is damaged")
    dtype, dims, data_size = _describe(_take(source, size))
    if len(dims) > limits.rank:
        raise LimitError(f"a tensor has rank {len(dims)}, and limits.rank is {limits.rank}")
    _require(source, data_size)
    return dtype, dims


@lru_cache(maxsize=256)  # a model has hundreds of weights, of few shapes
def _describe(descriptor: bytes) -> tuple[VarType, tuple[int, ...], int]:
    """The dtype, the dims and the size of the data."""
    dtype, dims = _parse_descriptor(descriptor)
    item_size = numpy_dtype(dtype).itemsize
    if math.prod(dim or 1 for dim in dims) * item_size >= 1 << 62:  # a negative dim reads as a huge one
        raise FormatError(f"a tensor claims the impossible shape {dims!s:.200}")
    return VarType(dtype), tuple(dims), math.prod(dims) * item_size


def _parse_descriptor(data: bytes) -> tuple[int, list[int]]:
    """A serialized TensorDesc holds nothing but varints."""
    numbers = _varints(data)
    dtype, dims = None, []
    for tag, _ in numbers:
        value, end = next(numbers, (None, 0))
        if value is None or tag not in (_DTYPE_TAG, _DIM_TAG, _PACKED_DIMS_TAG):
            raise FormatError("a tensor's descriptor is damaged")
        if tag == _DTYPE_TAG:
            dtype = value
        elif tag == _DIM_TAG:
            dims.append(value)
        else:
            dims += [next(numbers)[0] for byte in data[end : end + value] if byte < 0x80]
    if dtype is None:
        raise FormatError("a tensor's descriptor has no dtype")
    return dtype, dims


def _varints(data: bytes) -> Iterator[tuple[int, int]]:
    """Each number, with the position after it."""
    value = shift = 0
    for end, byte in enumerate(data, 1):
        value |= (byte & 0x7F) << shift
        shift += 7
        if shift > 70 or (byte >= 0x80 and end == len(data)):
            raise FormatError("a tensor's descriptor is damaged")
        if byte < 0x80:
            yield value, end
            value = shift = 0


def _varint(value: int) -> Iterator[int]:
    while value >= 0x80:
        yield value & 0x7F | 0x80
        value >>= 7
    yield value


def _read_integers(source: Source, size: int) -> list[int]:
    if size % 8:
        raise FormatError("a tensor's LoD is damaged")
    _require(source, size)
    return list(struct.unpack(f"<{size // 8}q", _take(source, size)))


def _unpack(source: Source, layout: struct.Struct) -> tuple[Any, ...]:
    try:
        return layout.unpack(source.stream.read(layout.size))
    except struct.error:
        raise FormatError("the file is cut short") from None


def _take(source: Source, size: int) -> bytes:
    data = source.stream.read(size)
    if len(data) != size:
        raise FormatError("the file is cut short")
    return data


def _require(source: Source, size: int) -> None:
    if size > source.remaining():
        raise FormatError(f"the file is cut short: {size} bytes of data should follow, and {source.remaining()} do")
