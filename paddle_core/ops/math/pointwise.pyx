"""Shape rules and kernels for functions of elements. `op.variant` is the function's number."""

from libc.stdint cimport int64_t

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_alloc, pc_op_alloc_over, pc_op_as_layout, pc_op_input, pc_op_input_at, pc_op_input_count,
    pc_op_input_value, pc_op_invalid, pc_op_output, pc_op_output_value, pc_op_scratch, pc_op_share, pc_op_unsupported,
    pc_op_wants, pc_tensor_describe, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_BOOL,
    PC_COMPLEX64,
    PC_COMPLEX128,
    PC_DENSE_TENSOR,
    PC_EMPTY,
    PC_FAILED,
    PC_FP32,
    PC_FP64,
    PC_PRECONDITION,
    PC_ROW_MAJOR,
    PC_SELECTED_ROWS,
    pc_dims_product,
    pc_dtype_name,
    pc_dtype_size,
    pc_fail,
    pc_payload,
    pc_tensor,
    pc_tensor_numel,
    pc_value,
)
from paddle_core.ops.math.arithmetic cimport (
    PCK_FN_abs,
    PCK_FN_abs_grad,
    PCK_FN_add,
    PCK_FN_atan2,
    PCK_FN_clip,
    PCK_FN_identity,
    PCK_FN_multiply_add,
    PCK_FN_negative,
    PCK_FN_prelu,
    PCK_FN_scale,
    PCK_FN_subtract,
    PCK_FUNCTION_COUNT,
    PCK_MAP_INPUTS,
    PCK_MAP_STEPS,
    PCK_MAP_TEMPORARIES,
    PCK_MAX_ARITY,
    PCK_MAX_PARAMETERS,
    PCK_SHORT_RUN,
    PCK_SUM,
    pck_apply,
    pck_apply_aligned,
    pck_complex_loops,
    pck_convert,
    pck_function,
    pck_functions,
    pck_is_complex,
    pck_is_real,
    pck_map,
    pck_map_add_input,
    pck_map_begin,
    pck_map_run,
    pck_map_run_short,
    pck_part_dtype,
    pck_step,
    pck_step_init,
    pck_step_run,
)
from paddle_core.ops.math.broadcasting cimport broadcast, can_overwrite, lines_up, match_layout
from paddle_core.ops.math.operands cimport (
    apply_aligned, check_operand, is_inexact, is_number, keeps_channels_and_pixels, reduce_into, same_dims,
)
from paddle_core.ops.notes cimport assert_fits_in_notes
from paddle_core.platform.atomics cimport pc_atomic_add


cdef extern from "paddle_core/core/internal.h":  # the fields of pc_payload
    pass

include "pointwise_unary.pxi"
include "pointwise_binary.pxi"
include "pointwise_chain.pxi"

FUNCTIONS = {pck_functions[number].name.decode(): number for number in range(PCK_FUNCTION_COUNT)}
TAKE_COMPLEX = frozenset([name for name, number in FUNCTIONS.items() if pck_complex_loops[<int>number] != NULL])


def unary_kernel(str function not None):
    """X -> Out. The op's first attributes are the function's parameters."""
    if function == "scale":
        return native_kernel(scale_infer, scale_run, PCK_FN_scale)
    return native_kernel(unary_infer, unary_run, FUNCTIONS[function])


def unary_grad_kernel(str function not None):
    """X or Out, Out@GRAD -> X@GRAD."""
    return native_kernel(unary_grad_infer, unary_grad_run, FUNCTIONS[function])


def cast_kernel():
    return native_kernel(cast_infer, cast_run, PCK_FN_identity)


def cast_grad_kernel():
    """Out@GRAD, X -> X@GRAD."""
    return native_kernel(cast_grad_infer, cast_run, PCK_FN_identity)


def binary_kernel(str function not None):
    """X, Y -> Out. The op's first attribute is `axis`."""
    return native_kernel(binary_infer, binary_run, FUNCTIONS[function])


def binary_grad_kernel(str function not None):
    """X, Y, Out@GRAD -> X@GRAD, Y@GRAD, for the forward function of this name."""
    cdef int number = FUNCTIONS[function]
    if number != PCK_FN_add and number != PCK_FN_subtract and FUNCTIONS[function + "_grad_y"] != number + 2:
        raise KeyError(function)
    return native_kernel(binary_grad_infer, binary_grad_run, number)


def chain_kernel():
    return native_kernel(chain_infer, chain_run, 0)
