"""The two forms in which Paddle stores an embedding table in eight bits without a common scale."""

import numpy as np

from paddle_core.core.op_values import Array, TensorSpec
from paddle_core.core.registry import no_gradient, numpy_op
from paddle_core.ops.shape_rules import check_count, dims_differ, require

_MAGNITUDES = 128


def _log_infer(x: TensorSpec, magnitudes: TensorSpec) -> TensorSpec:
    check_count("Dict", magnitudes, _MAGNITUDES)
    require(magnitudes.dtype.kind == "f", f"Dict must hold floats, not {magnitudes.dtype}")
    return TensorSpec(x.shape, magnitudes.dtype)


@numpy_op("dequantize_log", inputs="X Dict", dtypes="int8", infer=_log_infer, gradient=no_gradient)
def _dequantize_log(x: Array, magnitudes: Array) -> Array:
    """The low seven bits pick a magnitude, and the top one is its sign."""
    picked = magnitudes.reshape(-1)[x & (_MAGNITUDES - 1)]
    return np.asarray(np.where(x < 0, -picked, picked))


def _lookup_infer(table: TensorSpec, ids: TensorSpec, **_: int) -> TensorSpec:
    require(len(table.shape) == 2 and table.shape[1] not in (0, 1), "each row of W must start with its two bounds")
    require(ids.dtype.kind == "i" and len(ids.shape) > 0, "Ids must be integers, with at least one dim")
    require(not dims_differ(ids.shape[-1], 1), "the last dim of Ids must be 1")
    return TensorSpec((*ids.shape[:-1], max(-1, (table.shape[1] - 2) * 4)), table.dtype)


@numpy_op(
    "lookup_table_dequant",
    inputs="W Ids",
    attrs={"padding_idx": -1},
    dtypes="float32",
    exact_dtype=True,
    infer=_lookup_infer,
    gradient=no_gradient,
)
def _lookup(table: Array, ids: Array, *, padding_idx: int) -> Array:
    """A row holds its least and greatest value, and then bytes that count 256ths of the way between them."""
    ids = ids[..., 0]
    is_real = (ids != padding_idx) | (padding_idx == -1)
    wanted = ids[is_real]
    require(bool(((wanted >= 0) & (wanted < len(table))).all()), f"an id is outside the table's {len(table)} rows")
    rows = table[wanted]
    least, greatest = rows[:, :1], rows[:, 1:2]
    result = np.zeros((*ids.shape, (table.shape[1] - 2) * 4), table.dtype)
    result[is_real] = (greatest - least) / 256 * np.ascontiguousarray(rows[:, 2:]).view(np.uint8) + least
    return result
