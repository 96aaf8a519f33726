"""Products of matrices and vectors."""

from functools import reduce
from string import ascii_lowercase
from typing import Any

import numpy as np

from paddle_core.export.builder import Builder
from paddle_core.export.mappings.primitives import (
    flat,
    move_axis,
    product,
    refuse_if,
    reshaped,
    take,
    total,
    with_rank,
)
from paddle_core.export.table import mapping
from paddle_core.export.tensors import Tensor
from paddle_core.ops.linalg.einsum import parse_equation
from paddle_core.ops.linalg.products import FIRST_AXIS_OF_THREE


@mapping("matmul_v2 bmm mv")
def _matmul(b: Builder, x: Tensor, y: Tensor, trans_x: bool = False, trans_y: bool = False) -> Tensor:
    """A vector is never transposed."""
    x, y = (move_axis(z, -1, -2) if flag and z.rank > 1 else z for z, flag in ((x, trans_x), (y, trans_y)))
    if 0 in x.shape + y.shape and -1 not in b.result().shape:  # which engines get wrong
        return b.full(b.result().shape, 0, x.dtype)
    if y.rank == 1 and x.rank > 1:  # ONNX Runtime miscomputes a transposed matrix times a vector
        return b.squeeze(b.op("MatMul", x, b.unsqueeze(y, 1)), x.rank - 1)
    return b.op("MatMul", x, y)


@mapping("matmul")
def _scaled_matmul(b: Builder, x: Tensor, y: Tensor, transpose_X: bool, transpose_Y: bool, **attrs: Any) -> Tensor:
    refuse_if(attrs["head_number"] != 1, "it has several heads")
    refuse_if((transpose_X and x.rank == 1) or (transpose_Y and y.rank == 1), "it transposes a vector")
    result = _matmul(b, x, y, transpose_X, transpose_Y)
    return result if attrs["alpha"] == 1 else result * attrs["alpha"]


@mapping("mul")
def _mul(b: Builder, x: Tensor, y: Tensor, x_num_col_dims: int, y_num_col_dims: int) -> Tensor:
    rows, columns = b.dims(x)[:x_num_col_dims], b.dims(y)[y_num_col_dims:]
    depth = product(b.dims(y)[:y_num_col_dims])
    x = x if x.rank == len(rows) + 1 else reshaped(x, [*rows, depth])
    result = b.op("MatMul", x, y if y.rank == 2 else reshaped(y, [depth, product(columns)]))
    return result if len(columns) == 1 else reshaped(result, rows + columns)


@mapping("addmm baddbmm")
def _addmm(b: Builder, start: Tensor, x: Tensor, y: Tensor, Alpha: float, Beta: float) -> Tensor:
    result = b.op("MatMul", x, y) * Alpha
    return result + start * Beta if Beta else result


mapping("dot")(lambda b, x, y: total(x * y, [x.rank - 1]))
mapping("multi_dot")(lambda b, factors: reduce(lambda x, y: b.op("MatMul", x, y), factors))


@mapping("kron")
def _kron(b: Builder, x: Tensor, y: Tensor) -> Tensor:
    rank = max(x.rank, y.rank)
    x, y = with_rank(x, rank), with_rank(y, rank)
    outer = b.unsqueeze(x, *range(1, 2 * rank, 2)) * b.unsqueeze(y, *range(0, 2 * rank, 2))
    return reshaped(outer, [product(pair) for pair in zip(b.dims(x), b.dims(y), strict=True)])


@mapping("cross")
def _cross(b: Builder, x: Tensor, y: Tensor, dim: int) -> Tensor:
    if dim == FIRST_AXIS_OF_THREE:
        dim = next(axis for axis, size in enumerate(x.shape) if size in (3, -1))
        refuse_if(x.shape[dim] < 0, "its axis is the first of length 3, which may be a free one")
    ahead, behind = [1, 2, 0], [2, 0, 1]
    return take(x, ahead, dim) * take(y, behind, dim) - take(x, behind, dim) * take(y, ahead, dim)


@mapping("bilinear_tensor_product")
def _bilinear(b: Builder, x: Tensor, y: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    result = b.transpose(total(b.op("MatMul", x, weight) * y, [2]), 1, 0)
    return result if bias is None else result + flat(bias)


@mapping("einsum")
def _einsum(b: Builder, operands: list[Tensor], equation: str) -> tuple[Tensor, None, None]:
    """The equation is spelled out, since engines differ on ellipses, capitals and implicit results."""
    terms, result, _ = parse_equation(equation, [operand.shape for operand in operands])
    refuse_if(len(set(result)) < len(result), "its result repeats a label")
    *inputs, output = ("".join(ascii_lowercase[label] for label in term) for term in (*terms, result))
    if any(0 in operand.shape for operand in operands) and -1 not in b.result().shape:
        return b.full(b.result().shape, 0, np.int32), None, None
    return b.op("Einsum", *operands, equation=f"{','.join(inputs)}->{output}"), None, None
