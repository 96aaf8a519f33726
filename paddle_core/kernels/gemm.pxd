# Matrix products. table.h, gemm.h and epilogue.h describe each function and field.
from libc.stdint cimport int64_t

from paddle_core.core.op cimport pc_cpu


cdef extern from "paddle_core/kernels/products/table.h" nogil:
    ctypedef enum pck_number:
        PCK_FLOAT32
        PCK_FLOAT64
        PCK_BFLOAT16
        PCK_INT8

    ctypedef struct pck_kernel

    const pck_kernel* pck_find_kernel(const pc_cpu* cpu, pck_number number) noexcept


cdef extern from "paddle_core/kernels/products/gemm.h" nogil:
    enum:
        PCK_SLACK

    ctypedef enum pck_activation:
        PCK_ACT_NONE
        PCK_ACT_RELU
        PCK_ACT_CLAMP
        PCK_ACT_HARD_SWISH
        PCK_ACT_HARD_SIGMOID
        PCK_ACT_LEAKY_RELU
        PCK_ACT_PRELU
        PCK_ACT_SIGMOID
        PCK_ACT_SWISH
        PCK_ACT_TANH
        PCK_ACT_GELU
        PCK_ACT_GELU_TANH

    ctypedef struct pck_epilogue:
        const float* bias
        const float* addend
        int activation
        float alpha
        float beta
        const float* slopes
        const float* scale
        const float* shift
        const float* late_addend

    ctypedef struct pck_product:
        int64_t m
        int64_t n
        int64_t k
        const float* a
        int64_t a_row_stride
        int64_t a_column_stride
        const void* packed
        float* c
        int64_t c_stride
        pck_epilogue epilogue
        bint streams

    void pck_gemm_f32(const pc_cpu* cpu, int64_t m, int64_t n, int64_t k, float alpha, const float* a,
                      int64_t a_row_stride, int64_t a_column_stride, const float* b, int64_t b_row_stride,
                      int64_t b_column_stride, float* c, int64_t c_stride, bint accumulate) noexcept
    void pck_gemm_f64(const pc_cpu* cpu, int64_t m, int64_t n, int64_t k, double alpha, const double* a,
                      int64_t a_row_stride, int64_t a_column_stride, const double* b, int64_t b_row_stride,
                      int64_t b_column_stride, double* c, int64_t c_stride, bint accumulate) noexcept
    int64_t pck_packed_floats(const pc_cpu* cpu, int64_t k, int64_t n) noexcept
    void pck_pack_rows(const pc_cpu* cpu, float* packed, int64_t k, int64_t n, int64_t first, int64_t count,
                       const float* b, int64_t b_row_stride, int64_t b_column_stride, const float* scales) noexcept
    void pck_gemm_packed(const pc_cpu* cpu, int64_t m, int64_t n, int64_t k, const float* a, int64_t a_row_stride,
                         const float* packed, float* c, int64_t c_stride, bint accumulate) noexcept
    void pck_multiply(const pc_cpu* cpu, const pck_product* product) noexcept


cdef extern from "paddle_core/kernels/products/gemm_batched.h" nogil:
    ctypedef struct pck_matrices:
        void* data
        int64_t row_stride
        int64_t column_stride
        int64_t batch_strides[9]
        bint conjugated
        bint is_real

    ctypedef struct pck_batched_product:
        int dtype
        int batch_rank
        int64_t batch_dims[9]
        int64_t m
        int64_t n
        int64_t k
        double alpha
        pck_matrices a
        pck_matrices b
        pck_matrices c

    pck_matrices pck_transposed(pck_matrices matrices) noexcept
    void pck_multiply_batched(const pc_cpu* cpu, const pck_batched_product* product, int64_t c_elements) noexcept
