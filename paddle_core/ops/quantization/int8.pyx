"""The ops that the planner makes of a quantised model's layers.

Each reads levels of one byte, or floats, and ends in an epilogue. It gives the result as float32 `Values`, as `Levels`
on the grid `OutGrid`, or as both. Levels cannot stand for NaN, so an op that meets one declines. The ops that it
replaced then give the levels as float32, which makes its readers decline in turn.
"""
from libc.math cimport fabsf, isinf
from libc.stdint cimport INT8_MAX, INT8_MIN, INT32_MAX, UINT8_MAX, int8_t, int32_t, int64_t, uint8_t
from libc.string cimport memset

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_cpu, pc_op, pc_op_alloc, pc_op_as_layout, pc_op_derived, pc_op_input, pc_op_input_count, pc_op_invalid,
    pc_op_output, pc_op_output_count, pc_op_scratch, pc_op_share, pc_op_unsupported, pc_tensor_describe,
    pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_CHANNELS_LAST, PC_EMPTY, PC_FAILED, PC_FP32, PC_INT8, PC_INT32, PC_INT64, PC_MAX_RANK, PC_ROW_MAJOR, PC_UINT8,
    pc_dims_product, pc_tensor, pc_tensor_numel,
)
from paddle_core.kernels.cpu cimport cpu_current
from paddle_core.kernels.quantized cimport (
    PCK_MOST_INT8_TERMS, PCK_MOST_POOLED_LEVELS, pck_byte_type_for, pck_find_int8_kernel, pck_grid, pck_int8_choose,
    pck_int8_is_exact, pck_int8_layer, pck_int8_pack, pck_int8_packed_bytes, pck_int8_packing, pck_int8_pool,
    pck_int8_pooling, pck_int8_run, pck_int8_scratch_bytes, pck_int8_weights_fit, pck_operand, pck_requantization,
    pck_requantize,
)
from paddle_core.kernels.window cimport pck_window_axis
from paddle_core.ops.geometry cimport Sliding, fits_int32, measure_axis
from paddle_core.ops.linear.images cimport has_two_layouts
from paddle_core.ops.linear.stages cimport (
    ADDEND_SLOT, MOST_SOURCES, OPERANDS_SLOT, Stages, stages_check_adding, stages_check_folded, stages_epilogue,
    stages_floats, stages_fold, weight_sources,
)
from paddle_core.ops.notes cimport assert_fits_in_notes

from paddle_core.core.op_attrs import floats, ints
from paddle_core.core.registry import define_op, find_op
from paddle_core.ops.linear.conv_attrs import PADDING_ALGORITHM
from paddle_core.ops.tensor import joining  # no-cython-lint: it defines concat

include "int8_results.pxi"
include "int8_elementwise.pxi"
include "int8_layers.pxi"
include "int8_pooling.pxi"
include "int8_lookup.pxi"


def integers_are_faster():
    """Whether this processor multiplies bytes faster than float32."""
    cdef pc_cpu cpu
    cpu_current(&cpu)
    return pck_find_int8_kernel(&cpu).beats_float32


MOST_TERMS = PCK_MOST_INT8_TERMS

define_op("int8.concat", inputs="X+", attrs={"axis": 0}, dtypes="int8 uint8", channels_last=True, internal=True,
          kernel=find_op("concat").kernel)
