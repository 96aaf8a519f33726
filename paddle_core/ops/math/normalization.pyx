"""Softmax, and the norms that subtract a mean and divide by a deviation."""

from libc.math cimport sqrt
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_alloc, pc_op_alloc_over, pc_op_as_layout, pc_op_derived, pc_op_input, pc_op_invalid,
    pc_op_output, pc_op_output_count, pc_op_scratch, pc_op_share, pc_tensor_describe, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_CHANNELS_LAST,
    PC_FAILED,
    PC_FP32,
    PC_ROW_MAJOR,
    pc_dims_product,
    pc_dtype_size,
    pc_tensor,
    pc_tensor_numel,
)
from paddle_core.ops.math.arithmetic cimport (
    PCK_FN_multiply_add,
    PCK_FN_squared_difference,
    PCK_MEAN,
    pck_layer_norm,
    pck_layer_norm_grad,
    pck_layer_norm_run,
    pck_softmax,
    pck_softmax_grad,
    pck_softmax_run,
)
from paddle_core.ops.math.operands cimport (
    alloc_if_wanted,
    apply_aligned,
    check_operand,
    checked_axis,
    data_or_null,
    reduce_into,
)
from paddle_core.ops.notes cimport assert_fits_in_notes

from paddle_core.core.registry import FLOATS, define_op
from paddle_core.ops.math.norm_attrs import (
    BATCH_NORM_ATTRS,
    GROUP_NORM_ATTRS,
    settle_batch_norm,
    settle_layout,
    unwritten_statistics,
)

__all__ = []

include "normalization_rows.pxi"
include "normalization_channels.pxi"
