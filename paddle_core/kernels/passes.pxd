from libc.stdint cimport int64_t

from paddle_core.core.op cimport pc_cpu
from paddle_core.kernels.conv cimport pck_conv
from paddle_core.kernels.window cimport pck_window_axis


cdef extern from "paddle_core/kernels/convolution/passes.h" nogil:
    enum:
        PCK_TO_WINDOWS, PCK_TO_PIXELS, PCK_TO_FILTER, PCK_PASS_SCRATCHES

    ctypedef struct pck_conv_shape:
        int64_t batch, pixel_channels, window_channels, groups
        pck_window_axis axes[3]
        int dtype
        int pixels_last, windows_last

    ctypedef struct pck_conv_pass:
        pck_conv conv
        int64_t packed_bytes
        int64_t* scratch_bytes
        void** scratch

    pck_conv_pass pck_plan_pass(const pc_cpu* cpu, const pck_conv_shape* shape, int result,
                                bint allows_winograd) noexcept
    void pck_pass_pack(const pc_cpu* cpu, const pck_conv_pass* conv_pass, void* packed, const float* filter) noexcept
    int64_t pck_pass_filter_offset(const pck_conv_pass* conv_pass) noexcept
    bint pck_run_pass(const pc_cpu* cpu, const pck_conv_pass* conv_pass, void* pixels, void* windows,
                      void* filter) noexcept
