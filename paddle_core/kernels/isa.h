/* Which instruction sets this processor has. */
#ifndef PADDLE_CORE_KERNELS_ISA_H
#define PADDLE_CORE_KERNELS_ISA_H

#include "paddle_core/cpu.h"

static inline int pck_isa_is_native(int isa) {
#if defined(__x86_64__)
    int avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (isa == PC_ISA_AVX2) return avx2;
#ifndef PCK_EMULATE_AVX512
    if (isa == PC_ISA_AVX512) {
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
    }
#endif
#elif defined(__aarch64__)
    if (isa == PC_ISA_NEON) return 1;
#endif
    return isa == PC_ISA_PORTABLE;
}

/* A development build compiles the 16-lane kernels for AVX2, so that their logic can be tested. */
static inline int pck_isa_can_run(int isa) {
#ifdef PCK_EMULATE_AVX512
    if (isa == PC_ISA_AVX512) return pck_isa_is_native(PC_ISA_AVX2);
#endif
    return pck_isa_is_native(isa);
}

#endif
