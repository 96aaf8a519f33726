from libc.stdint cimport int64_t

from paddle_core.core.op cimport pc_cpu


cdef extern from "paddle_core/kernels/products/unpacking.h" nogil:
    ctypedef struct pck_packed_weights:
        void (*pack)(const pc_cpu* cpu, float* packed, const float* weights, const float* scales,
                     const void* geometry) noexcept nogil
        const void* geometry
        size_t geometry_bytes
        const float* packed
        int64_t packed_floats
        const float* scales
        int64_t channels
        int64_t channel_stride

    ctypedef struct pck_survey:
        int64_t count

    enum:
        PCK_MOST_UNPACKED

    pck_survey pck_survey_weights(const pc_cpu* cpu, const pck_packed_weights* form, const float* weights,
                                  int64_t count) noexcept
    size_t pck_remainder_bytes(const pck_survey* survey) noexcept
    void pck_keep_remainder(const pc_cpu* cpu, const pck_packed_weights* form, const pck_survey* survey,
                            void* remainder, const float* weights) noexcept
    bint pck_unpack_weights(const pc_cpu* cpu, const pck_packed_weights* form, const pck_survey* survey,
                            const void* remainder, float* weights, float* zeros) noexcept
