"""Single values in the files of `paddle.save` and `paddle.load`: state dicts, tensors and programs."""

import io
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from paddle_core.core.errors import FormatError, InvalidArgumentError, UnsupportedError
from paddle_core.core.tensor import DenseTensor, SelectedRows
from paddle_core.formats import tensor_stream
from paddle_core.formats.atomic import replace_file
from paddle_core.formats.files import Source, StrPath, as_path, from_bytes, from_file
from paddle_core.formats.pickles import read_pickled_value
from paddle_core.formats.sniff import Kind, identify
from paddle_core.framework.program import Program
from paddle_core.framework.variable import Variable


def checked_protocol(protocol: int) -> int:
    if not isinstance(protocol, int) or not 2 <= protocol <= 4:
        raise InvalidArgumentError(f"protocol is {protocol!r:.80}; Paddle reads the pickle protocols 2, 3 and 4")
    return protocol


def save_object(obj: Any, path: StrPath | io.BytesIO, protocol: int = 4, use_binary_format: bool = False) -> None:
    """Write a Program, or pickle tensors, persistables, arrays and plain values in any nest of lists and dicts.

    With `use_binary_format`, write one DenseTensor or SelectedRows as a record, with its LoD or rows.
    """
    stream = io.BytesIO()
    if use_binary_format:
        _write_record(stream, obj)
    elif isinstance(obj, Program):
        stream.write(obj.serialize_to_string())
    else:
        pickle.dump(_with_arrays(obj), stream, checked_protocol(protocol))
    if isinstance(path, io.BytesIO):
        path.write(stream.getbuffer())
    else:
        replace_file(as_path(path, "path"), lambda file: file.write(stream.getbuffer()))


def _write_record(stream: io.BytesIO, value: Any) -> None:
    if not isinstance(value, DenseTensor | SelectedRows):
        raise UnsupportedError(f"the binary format holds a DenseTensor or a SelectedRows, not a {type(value).__name__}")
    if not (value if isinstance(value, DenseTensor) else value.get_tensor()).is_initialized():
        raise InvalidArgumentError("the tensor has no data to save")
    if isinstance(value, DenseTensor):
        tensor_stream.write_dense(stream, value)
    else:
        tensor_stream.write_rows(stream, value)


def _with_arrays(value: Any) -> Any:
    """What `load_object` would refuse is refused now, while the value still exists."""
    if isinstance(value, dict):
        return {key: _with_arrays(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_with_arrays, value))
    if isinstance(value, Variable | DenseTensor):
        return (value.get_value() if isinstance(value, Variable) else value).numpy()
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
        return value
    if not isinstance(value, str | int | float | None):
        raise UnsupportedError(f"only tensors, numbers, text, lists and dicts are saved, not a {type(value).__name__}")
    return value


def load_object(path: StrPath | io.BytesIO, return_numpy: bool = False) -> Any:
    """What `save_object` or `paddle.save` wrote. Arrays come as DenseTensors, unless `return_numpy`. No code is run."""
    with _opened(path) as source:
        kind = identify(source)
        if kind == Kind.PICKLE:
            return read_pickled_value(source, np.array if return_numpy else DenseTensor)
        if kind == Kind.PROTOBUF:
            return Program.parse_from_string(source.stream.read())
        try:
            value = _read_record(source)
        except FormatError:
            raise FormatError(f"{source.label} holds no pickle, program or tensor") from None
        return value.numpy().copy() if return_numpy and isinstance(value, DenseTensor) else value


@contextmanager
def _opened(path: StrPath | io.BytesIO) -> Iterator[Source]:
    """A stream is left after the one value that was read, since more may follow."""
    if isinstance(path, io.BytesIO):
        source = from_bytes(path.getvalue()[path.tell() :], "the stream")
        yield source
        path.seek(source.stream.tell(), io.SEEK_CUR)
    else:
        with from_file(as_path(path, "path")) as source:
            yield source


def _read_record(source: Source) -> DenseTensor | SelectedRows:
    """The two kinds of record begin alike, and only reading on tells them apart."""
    try:
        tensor = DenseTensor()
        tensor_stream.read_data(source, tensor_stream.read_dense_header(source), tensor)
        return tensor
    except (FormatError, InvalidArgumentError):
        source.stream.seek(0)
        rows = SelectedRows()
        tensor_stream.read_rows(source, tensor_stream.read_rows_header(source), rows)
        return rows
