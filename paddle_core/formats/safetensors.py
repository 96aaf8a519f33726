"""Reading a safetensors file: the size of a JSON header, the header, and the data of the arrays that it lists."""

import json
import math
from typing import Any

import numpy as np

from paddle_core.core.errors import FormatError, UnsupportedError
from paddle_core.core.op_values import Array
from paddle_core.core.threads import with_stack_room
from paddle_core.formats.files import Source

_DTYPES = {
    "BOOL": "?",
    "BF16": "<u2",  # its bits, as everywhere
    "C64": "<c8",
    **{f"F{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
    **{f"{kind}{bits}": f"<{kind.lower()}{bits // 8}" for kind in "IU" for bits in (8, 16, 32, 64)},
}


def read_safetensors(source: Source) -> dict[str, Array]:
    header_size = int.from_bytes(source.stream.read(8), "little")
    if header_size > source.remaining():
        raise FormatError(f"{source.label} is cut short: it ends inside its header")
    try:
        entries = with_stack_room(json.loads, source.stream.read(header_size))
        entries.pop("__metadata__", None)
        in_file_order = sorted(entries.items(), key=lambda item: item[1]["data_offsets"])
        start = source.stream.tell()
        arrays = {name: _read_array(source, start, name, entry) for name, entry in in_file_order}
    except FormatError as error:
        raise FormatError(f"{source.label}: {error}") from None
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise FormatError(f"{source.label} has a damaged safetensors header ({error!s:.200})") from None
    if extra := source.remaining():
        raise FormatError(f"{source.label} has {extra} bytes after its last array")
    return arrays


def _read_array(source: Source, start: int, name: str, entry: dict[str, Any]) -> Array:
    """Arrays follow each other without gaps or overlaps, so no byte is read twice."""
    code, shape, (begin, end) = entry["dtype"], entry["shape"], entry["data_offsets"]
    if code not in _DTYPES:
        raise UnsupportedError(f"{source.label}: {name!r:.100} has the dtype {code!r:.20}, which is not supported")
    dtype = np.dtype(_DTYPES[code])
    if len(shape) > 32 or not all(type(dim) is int and dim >= 0 for dim in shape):
        raise FormatError(f"{name!r:.100} claims the impossible shape {shape!s:.200}")
    size = math.prod(shape) * dtype.itemsize
    if begin != source.stream.tell() - start or end != begin + size:
        raise FormatError(f"the offsets of {name!r:.100} do not fit its shape, or the array before it")
    if size > source.remaining():
        raise FormatError(f"the file is cut short in {name!r:.100}")
    return np.frombuffer(source.stream.read(size), dtype).reshape(shape)
