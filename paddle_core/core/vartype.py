"""Paddle's one enum of element and container types, and its mapping to NumPy."""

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
        VarType.BF16: "uint16",  # NumPy has no bfloat16; like Paddle, we show its bits
        VarType.FP32: "float32",
        VarType.FP64: "float64",
        VarType.COMPLEX64: "complex64",
        VarType.COMPLEX128: "complex128",
    }.items()
}
_FROM_NUMPY = {dtype: VarType(number) for number, dtype in _NUMPY.items()}  # the later entry wins


def numpy_dtype(var_type: int) -> np.dtype[Any]:
    """The NumPy dtype of an element type."""
    try:
        return _NUMPY[var_type]
    except KeyError:
        name = VarType(var_type).name if var_type in list(VarType) else var_type
        raise UnsupportedError(f"type {name} is not a dtype that a NumPy array can have") from None


def element_type(dtype: Any) -> VarType:
    """The element type for a VarType, its number, or anything that `numpy.dtype` takes."""
    try:
        if isinstance(dtype, int):
            return VarType(dtype)
        if isinstance(dtype, str) and dtype == "bfloat16":
            return VarType.BF16
        return _FROM_NUMPY[np.dtype(dtype).newbyteorder("=")]
    except (KeyError, TypeError, ValueError):
        raise InvalidArgumentError(f"{dtype!r} is not a dtype that a tensor can have") from None
