/* The few instructions that multiply small integers. Where the target lacks one, a scalar model stands in for it, so
 * that any row can be compiled for any machine and tested there. A file that wants the dot products of VNNI or of Arm
 * defines PCK_DOT as 1. They are written as assembly, which needs no compiler flag. */
#ifndef PADDLE_CORE_KERNELS_INT8_INSTRUCTIONS_H
#define PADDLE_CORE_KERNELS_INT8_INSTRUCTIONS_H

#include "kernel.h"
#include "levels_simd.h"

/* Only x86 has vectors of more than four lanes. */
#define PCK_BYTES \
    (VF_LANES > 4 ? (PCK_DOT ? PCK_UNSIGNED_BYTES : PCK_SEVEN_BITS) : PCK_DOT ? PCK_SIGNED_BYTES : PCK_NO_BYTES)

typedef int8_t vb __attribute__((vector_size(VF_LANES * 4)));
typedef uint8_t vub __attribute__((vector_size(VF_LANES * 4)));
typedef int16_t vs __attribute__((vector_size(VF_LANES * 4)));
typedef uint16_t vus __attribute__((vector_size(VF_LANES * 4)));

#if VF_NATIVE_512
#define PCK_VNNI(name, sums, a, b) __asm__(name " %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b))
#elif VF_NATIVE_256
#define PCK_VNNI(name, sums, a, b) __asm__("%{vex%} " name " %2, %1, %0" : "+x"(sums) : "x"(a), "x"(b))
#endif

/* In each lane, the sum of two products of int16. */
PCK_INLINE vu multiply_shorts(vu a, vu b) {
#if VF_NATIVE_512
    return (vu)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#elif VF_NATIVE_256
    return (vu)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif VF_LANES == 4 && defined(__SSE2__)
    return (vu)_mm_madd_epi16((__m128i)a, (__m128i)b);
#elif VF_LANES == 4 && defined(__ARM_NEON)
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return (vu)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
#else
    vu sums = {0};
    for (int i = 0; i < 2 * VF_LANES; i++) sums[i / 2] += (uint32_t)(((vs)a)[i] * ((vs)b)[i]);
    return sums;
#endif
}

PCK_INLINE vu add_short_products(vu sums, vu a, vu b) {
#if PCK_DOT && defined(PCK_VNNI)
    PCK_VNNI("vpdpwssd", sums, a, b);
    return sums;
#else
    return sums + multiply_shorts(a, b);
#endif
}

/* In each half of a lane, the saturated sum of two products of an unsigned byte and a signed one. */
PCK_INLINE vus multiply_byte_pairs(vu a, vu b) {
#if VF_NATIVE_512
    return (vus)_mm512_maddubs_epi16((__m512i)a, (__m512i)b);
#elif VF_NATIVE_256
    return (vus)_mm256_maddubs_epi16((__m256i)a, (__m256i)b);
#else
    vus sums = {0};
    for (int i = 0; i < 2 * VF_LANES; i++) {
        int sum = ((vub)a)[2 * i] * ((vb)b)[2 * i] + ((vub)a)[2 * i + 1] * ((vb)b)[2 * i + 1];
        sums[i] = (uint16_t)pck_max(INT16_MIN, pck_min(sum, INT16_MAX));
    }
    return sums;
#endif
}

/* Adds to each lane four products of bytes. Those of `b` are signed, and those of `a` as PCK_BYTES says. */
PCK_INLINE vu add_byte_products(vu sums, vu a, vu b) {
#if defined(PCK_VNNI)
    PCK_VNNI("vpdpbusd", sums, a, b);
#elif VF_LANES == 4 && defined(__ARM_FEATURE_DOTPROD)
    sums = (vu)vdotq_s32((int32x4_t)sums, (int8x16_t)a, (int8x16_t)b);
#elif VF_LANES == 4 && defined(__ARM_NEON)
    __asm__(".arch armv8.4-a\n\tsdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(a), "w"(b));
#else
    for (int i = 0; i < 4 * VF_LANES; i++) {
        sums[i / 4] += (uint32_t)((PCK_BYTES == PCK_SIGNED_BYTES ? ((vb)a)[i] : ((vub)a)[i]) * ((vb)b)[i]);
    }
#endif
    return sums;
}

#endif
