"""The values that ops written in Python take and return, beside plain NumPy arrays."""

from typing import Any, NamedTuple

import numpy as np

from paddle_core.core.vartype import VarType, dtype_name

Array = np.ndarray[Any, np.dtype[Any]]


class TensorSpec(NamedTuple):
    """What a shape rule knows of a tensor. An unknown dim is -1.

    `value` is the data where it is known, which is always so during a run. bfloat16 has the dtype `vartype.BFLOAT16`.
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    value: Array | None = None
    kind: VarType = VarType.DENSE_TENSOR

    def describe(self) -> str:
        return f"{dtype_name(self.dtype)} {list(self.shape)}"


class Ragged(NamedTuple):
    """An array with its LoD: lists of offsets, outermost level first."""

    data: Array
    lod: list[list[int]]


class SparseRows(NamedTuple):
    """A SelectedRows: `value[k]` belongs to row `rows[k]` of a tensor with `height` rows."""

    rows: Array
    height: int
    value: Array
