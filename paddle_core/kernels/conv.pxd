# 2-D convolutions. conv.h describes each function and field.
from libc.stdint cimport int64_t, uint64_t

from paddle_core.core.op cimport pc_cpu
from paddle_core.kernels.gemm cimport pck_epilogue
from paddle_core.kernels.joined cimport pck_joined
from paddle_core.kernels.window cimport pck_window_axis


cdef extern from "paddle_core/kernels/convolution/conv.h" nogil:
    enum:
        PCK_CONV_POINTWISE
        PCK_CONV_PATCHES
        PCK_CONV_PLANAR
        PCK_CONV_TRANSPOSED

    ctypedef struct pck_conv:
        int64_t batch
        int64_t inputs
        int64_t outputs
        int64_t groups
        pck_window_axis y
        pck_window_axis x
        bint transposed
        int method

    ctypedef struct pck_conv_layer:
        pck_conv conv
        const void* packed
        pck_epilogue epilogue

    pck_conv pck_pointwise_conv(int64_t batch, int64_t inputs, int64_t outputs, int64_t height, int64_t width) noexcept
    uint64_t pck_conv_packing(const pck_conv* conv) noexcept
    void pck_conv_choose(pck_conv* conv, bint is_planar, bint allows_winograd) noexcept
    bint pck_conv_adds_in_place(const pck_conv* conv) noexcept
    bint pck_conv_packs_reversibly(const pck_conv* conv) noexcept
    int64_t pck_conv_packed_bytes(const pc_cpu* cpu, const pck_conv* conv) noexcept
    void pck_conv_pack(const pc_cpu* cpu, const pck_conv* conv, void* packed, const float* filter,
                       const float* scales) noexcept
    int64_t pck_conv_scratch_bytes(const pc_cpu* cpu, const pck_conv* conv) noexcept
    bint pck_conv_run(const pc_cpu* cpu, const pck_conv_layer* layer, float* output, const float* input,
                      void* scratch) noexcept
    int64_t pck_joined_conv_scratch_bytes(const pc_cpu* cpu, const pck_conv* conv, const pck_joined* input) noexcept
    bint pck_joined_conv_run(const pc_cpu* cpu, const pck_conv_layer* layer, float* output, const pck_joined* input,
                             void* scratch) noexcept
    int64_t pck_separable_scratch_bytes(const pc_cpu* cpu, const pck_conv* depthwise,
                                        const pck_conv* pointwise) noexcept
    void pck_separable_run(const pc_cpu* cpu, const pck_conv_layer* depthwise, const pck_conv_layer* pointwise,
                           float* output, const float* input, void* scratch) noexcept
    void pck_conv_f64(const pc_cpu* cpu, const pck_conv* conv, bint channels_last, double* output,
                      const double* input, const double* filter) noexcept
