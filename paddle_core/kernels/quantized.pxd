# Kernels on levels of one byte. The headers in int8/ describe each function and field.
from libc.stdint cimport int64_t, uint8_t, uint64_t

from paddle_core.core.op cimport pc_cpu
from paddle_core.kernels.gemm cimport pck_epilogue
from paddle_core.kernels.window cimport pck_window_axis


cdef extern from "paddle_core/kernels/int8/requantize.h" nogil:
    ctypedef struct pck_grid:
        float gain, ties_away, lowest, highest, zero_point, multiplier, divisor

    ctypedef struct pck_operand:
        const void* data
        int dtype
        pck_grid grid

    ctypedef struct pck_requantization:
        const float* factors
        pck_epilogue epilogue
        pck_operand addend
        bint addend_is_late
        float* values
        uint8_t* levels
        pck_grid grid
        int64_t stride
        bint met_nan

    void pck_requantize(const pc_cpu* cpu, pck_requantization* whole, const pck_operand* source, int64_t rows) noexcept
    int pck_byte_type_for(const float* values, int64_t count) noexcept


cdef extern from "paddle_core/kernels/int8/layer.h" nogil:
    enum:
        PCK_MOST_INT8_TERMS

    ctypedef struct pck_int8_kernel:
        bint beats_float32

    ctypedef struct pck_int8_layer:
        const pck_int8_kernel* kernel
        int64_t batch, inputs, outputs, groups
        pck_window_axis y, x
        pck_operand input
        const void* weights
        int weights_dtype
        int64_t output_stride, input_stride

    const pck_int8_kernel* pck_find_int8_kernel(const pc_cpu* cpu) noexcept
    void pck_int8_choose(pck_int8_layer* layer, bint allows_winograd) noexcept
    uint64_t pck_int8_packing(const pck_int8_layer* layer) noexcept
    int64_t pck_int8_packed_bytes(const pck_int8_layer* layer) noexcept
    void pck_int8_pack(const pc_cpu* cpu, const pck_int8_layer* layer, void* packed) noexcept
    bint pck_int8_weights_fit(const void* packed) noexcept
    bint pck_int8_is_exact(const pck_int8_layer* layer, const void* packed) noexcept
    int64_t pck_int8_scratch_bytes(const pc_cpu* cpu, const pck_int8_layer* layer) noexcept
    void pck_int8_run(const pc_cpu* cpu, const pck_int8_layer* layer, const void* packed, pck_requantization* result,
                      void* scratch) noexcept


cdef extern from "paddle_core/kernels/int8/pool.h" nogil:
    enum:
        PCK_MOST_POOLED_LEVELS

    ctypedef struct pck_int8_pooling:
        int64_t batch, channels
        pck_window_axis y, x
        bint is_average
        bint keeps_levels
        pck_operand input
        pck_requantization* result

    void pck_int8_pool(const pc_cpu* cpu, pck_int8_pooling* pooling) noexcept
