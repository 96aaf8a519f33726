/* Choosing among the copies of a *_simd.c file, one for each instruction set. */
#ifndef PADDLE_CORE_KERNELS_DISPATCH_H
#define PADDLE_CORE_KERNELS_DISPATCH_H

#include "paddle_core/cpu.h"

/* PCK_DECLARE(void, scale, (float* data, int64_t count)) declares every copy of a function, and
 * PCK_PICK(cpu, scale)(data, count) calls the one for cpu->isa. */
#if defined(__x86_64__)
#define PCK_DECLARE(result, name, parameters) \
    result name##_portable parameters;        \
    result name##_avx2 parameters;            \
    result name##_avx512 parameters
#define PCK_PICK(cpu, name) \
    ((cpu)->isa == PC_ISA_AVX512 ? name##_avx512 : (cpu)->isa == PC_ISA_AVX2 ? name##_avx2 : name##_portable)
#elif defined(__aarch64__)
#define PCK_DECLARE(result, name, parameters) \
    result name##_portable parameters;        \
    result name##_neon parameters
#define PCK_PICK(cpu, name) ((cpu)->isa == PC_ISA_NEON ? name##_neon : name##_portable)
#else
#define PCK_DECLARE(result, name, parameters) result name##_portable parameters
#define PCK_PICK(cpu, name) ((void)(cpu), name##_portable)
#endif

#endif
