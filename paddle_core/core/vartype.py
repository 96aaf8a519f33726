"""Paddle's enums of attribute types and of element and container types, and the latter's mapping to NumPy."""

from enum import IntEnum
from typing import Any

import numpy as np

from paddle_core.core.errors import InvalidArgumentError, UnsupportedError


class VarType(IntEnum):
    """Also reached as `VarDesc.VarType`. Paddle 2's and Paddle 3's spellings both work."""

    BOOL = 0
    INT16 = 1
    INT32 = 2
    INT64 = 3
    FP16 = 4
    FP32 = 5
    FP64 = 6
    DENSE_TENSOR = LOD_TENSOR = 7
    SELECTED_ROWS = 8
    FEED_MINIBATCH = 9
    FETCH_LIST = 10
    STEP_SCOPES = 11
    LOD_RANK_TABLE = 12
    DENSE_TENSOR_ARRAY = LOD_TENSOR_ARRAY = 13
    PLACE_LIST = 14
    READER = 15
    RAW = 17
    TUPLE = 18
    SIZE_T = 19
    UINT8 = 20
    INT8 = 21
    BF16 = 22
    COMPLEX64 = 23
    COMPLEX128 = 24
    STRING = 25
    STRINGS = 26
    VOCAB = 27
    FEED_LIST = 28
    PSTRING = 29
    SPARSE_COO = 30
    SPARSE_CSR = 31
    FP8_E4M3FN = 32
    FP8_E5M2 = 33
    UINT16 = 36
    UINT32 = 37
    UINT64 = 38

    def __str__(self) -> str:
        return f"VarType.{self.name}"


class AttrType(IntEnum):
    INT = 0
    FLOAT = 1
    STRING = 2
    INTS = 3
    FLOATS = 4
    STRINGS = 5
    BOOL = BOOLEAN = 6
    BOOLS = BOOLEANS = 7
    BLOCK = 8
    LONG = 9
    BLOCKS = 10
    LONGS = 11
    FLOAT64S = 12
    VAR = 13
    VARS = 14
    FLOAT64 = 15
    SCALAR = 16
    SCALARS = 17

    def __str__(self) -> str:
        return f"AttrType.{self.name}"


# NumPy has no bfloat16. This dtype stands for it in a TensorSpec, and equals no other.
BFLOAT16 = np.dtype([("bfloat16", np.uint16)])

_NUMPY: dict[int, np.dtype[Any]] = {
    var_type: np.dtype(name)
    for var_type, name in {
        VarType.SIZE_T: "uint64",
        VarType.UINT16: "uint16",
        VarType.BOOL: "bool",
        VarType.INT8: "int8",
        VarType.INT16: "int16",
        VarType.INT32: "int32",
        VarType.INT64: "int64",
        VarType.UINT8: "uint8",
        VarType.UINT32: "uint32",
        VarType.UINT64: "uint64",
        VarType.FP16: "float16",
        VarType.BF16: "uint16",  # its bits, as in Paddle
        VarType.FP32: "float32",
        VarType.FP64: "float64",
        VarType.COMPLEX64: "complex64",
        VarType.COMPLEX128: "complex128",
    }.items()
}
# What an array holds if nothing declares it. The later entry wins, so as in Paddle uint16 data is bfloat16.
_FROM_NUMPY = {dtype: VarType(number) for number, dtype in _NUMPY.items()} | {BFLOAT16: VarType.BF16}
_DECLARED = _FROM_NUMPY | {np.dtype(np.uint16): VarType.UINT16}


def numpy_dtype(var_type: int) -> np.dtype[Any]:
    """The dtype of the arrays in which an element type comes and goes."""
    try:
        return _NUMPY[var_type]
    except KeyError:
        name = VarType(var_type).name if var_type in list(VarType) else var_type
        raise UnsupportedError(f"type {name} is not a dtype that a NumPy array can have") from None


def spec_dtype(var_type: int) -> np.dtype[Any]:
    """The dtype of an element type in a TensorSpec."""
    return BFLOAT16 if var_type == VarType.BF16 else numpy_dtype(var_type)


def working_dtype(var_type: int) -> np.dtype[Any]:
    """The dtype in which a built-in NumPy op takes and returns an element type."""
    return np.dtype(np.float32) if var_type == VarType.BF16 else numpy_dtype(var_type)


def dtype_name(dtype: Any) -> str:
    """How to spell anything that `element_type` takes."""
    element = element_type(dtype)
    return "bfloat16" if element == VarType.BF16 else numpy_dtype(element).name


def element_type(dtype: Any) -> VarType:
    """The element type for a VarType, its number, or anything that `numpy.dtype` takes."""
    try:
        if isinstance(dtype, int):
            return VarType(dtype)
        if isinstance(dtype, str) and dtype == "bfloat16":
            return VarType.BF16
        return _DECLARED[np.dtype(dtype).newbyteorder("=")]
    except (KeyError, TypeError, ValueError):
        raise InvalidArgumentError(f"{dtype!r} is not a dtype that a tensor can have") from None


def array_type(dtype: np.dtype[Any]) -> VarType:
    """The element type of an array that nothing declares."""
    element = element_type(dtype)
    return VarType.BF16 if element == VarType.UINT16 else element
