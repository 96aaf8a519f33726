"""The file of Paddle's results for one family: a JSON index over one block of bytes."""

import hashlib
import json
import math
from collections import Counter
from pathlib import Path

import numpy as np

from tests.ops.case import Lod, Rows, TensorArray, arrays_of

FOLDER = Path(__file__).parents[1] / "recorded"
_KINDS = {kind.__name__: kind for kind in (Lod, Rows, TensorArray)}


def _encode(item, encode_array):
    if isinstance(item, np.ndarray):
        return {"$array": [item.dtype.name, item.shape, encode_array(item)]}
    if isinstance(item, Lod | Rows | TensorArray):
        return {"$" + type(item).__name__: _encode(list(item), encode_array)}
    if isinstance(item, dict):
        return {key: _encode(value, encode_array) for key, value in item.items()}
    if isinstance(item, list | tuple):
        return [_encode(value, encode_array) for value in item]
    return item.item() if isinstance(item, np.generic) else item


def keys(cases):
    """For each case id, a key made of all that Paddle is given except float data; see `checksum`."""
    seen = Counter()
    result = {}
    for case_id, case in cases.items():
        if case.is_recorded:
            grad = [case.grad, case.grad_of] if case.paddle_grad else []
            given = [case.recorded_as or case.op, case.inputs, case.attrs, case.outputs, case.inplace, grad]
            text = json.dumps(_encode(given, lambda array: array.dtype.kind in "fc" or array.tobytes().hex()))
            digest = hashlib.sha256(text.encode()).hexdigest()[:12]
            result[case_id] = f"{digest}-{seen[digest]}"
            seen[digest] += 1
    return result


def checksum(case):
    """Stands for the float data, whose last bits may vary with NumPy if a table computes it."""
    arrays = [array.ravel() for value in case.feed.values() for array in arrays_of(value) if array.dtype.kind in "fc"]
    values = np.concatenate([np.zeros(0), *arrays]).real
    return float(np.arctan(np.nan_to_num(values, nan=7.0)) @ np.cos(np.arange(values.size)))


def is_current(entry, case):
    return entry is not None and math.isclose(entry["checksum"], checksum(case), abs_tol=2e-5)


def save(family, entries):
    data = bytearray()

    def append(array):
        data.extend(array.astype(array.dtype.newbyteorder("<")).tobytes())
        return len(data) - array.nbytes

    index = json.dumps(_encode(entries, append), separators=(",", ":")).encode()
    np.savez_compressed(FOLDER / f"{family}.npz", index=np.frombuffer(index, "u1"), data=np.frombuffer(data, "u1"))


def load(family):
    path = FOLDER / f"{family}.npz"
    if not path.exists():
        return {}
    with np.load(path) as file:
        index, data = file["index"].tobytes(), file["data"].tobytes()

    def decode(item):
        tag = next(iter(item), "")
        if tag == "$array":
            dtype, shape, offset = item[tag]
            stored = np.dtype(dtype).newbyteorder("<")
            return np.frombuffer(data, stored, math.prod(shape), offset).astype(dtype).reshape(shape)
        return _KINDS[tag[1:]](*item[tag]) if tag.startswith("$") else item

    return json.loads(index, object_hook=decode)
