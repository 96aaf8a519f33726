/* The two instructions of AVX512-BF16 that products need, and a model of them for every other instruction set.
 * Both round to the nearest even number, and take subnormal inputs and results for zero, whatever the thread's mode. */
#ifndef PADDLE_CORE_KERNELS_BFLOAT16_SIMD_H
#define PADDLE_CORE_KERNELS_BFLOAT16_SIMD_H

#include "paddle_core/kernels/simd.h"
#include "paddle_core/platform/subnormals.h"

/* Pairs of bfloat16. The first of a pair is the low half of its lane. */
typedef uint32_t vp __attribute__((vector_size(VF_LANES * 4)));
typedef uint32_t vp_unaligned __attribute__((vector_size(VF_LANES * 4), aligned(4), may_alias));

PCK_INLINE vp vp_splat(uint32_t pair) { return pair + (vp){0}; }
PCK_INLINE vp vp_load(const uint32_t* source) { return *(const vp_unaligned*)source; }
PCK_INLINE void vp_store(uint32_t* target, vp pairs) { *(vp_unaligned*)target = pairs; }

/* What vcvtne2ps2bf16 does to each number. */
PCK_INLINE uint16_t pck_to_bfloat16(float value) {
    enum { SMALLEST_NORMAL = 0x00800000, ALL_EXPONENT = 0x7f800000, QUIET = 0x00400000 };
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t magnitude = bits & 0x7fffffff, nearest = bits + 0x7fff + (bits >> 16 & 1);
    bits = magnitude < SMALLEST_NORMAL ? bits - magnitude : magnitude > ALL_EXPONENT ? bits | QUIET : nearest;
    return (uint16_t)(bits >> 16);
}

#if VF_NATIVE_512

#define PCK_BFLOAT16_TARGET __attribute__((target("avx512bf16")))
#define PCK_WITH_BFLOAT16_RULES(call) call

/* The numbers of `first`, and then those of `second`. */
PCK_BFLOAT16_TARGET PCK_INLINE vp vp_round(vf first, vf second) { return (vp)_mm512_cvtne2ps_pbh(second, first); }

PCK_BFLOAT16_TARGET PCK_INLINE vf vp_dot(vf sums, vp x, vp y) {
    return _mm512_dpbf16_ps(sums, (__m512bh)x, (__m512bh)y);
}

#else

#define PCK_BFLOAT16_TARGET
/* The model of vdpbf16ps needs this around it, for the rule on subnormal numbers. */
#define PCK_WITH_BFLOAT16_RULES(call)               \
    do {                                            \
        pc_float_mode mode = pc_flush_subnormals(); \
        call;                                       \
        pc_restore_float_mode(mode);                \
    } while (0)

PCK_INLINE vp vp_round(vf first, vf second) {
    uint16_t rounded[2 * VF_LANES];
    for (int lane = 0; lane < VF_LANES; lane++) {
        rounded[lane] = pck_to_bfloat16(first[lane]);
        rounded[VF_LANES + lane] = pck_to_bfloat16(second[lane]);
    }
    vp pairs;
    memcpy(&pairs, rounded, sizeof pairs);
    return pairs;
}

/* vdpbf16ps adds the second numbers' product and then the first numbers', and rounds after each. */
PCK_INLINE vf vp_dot(vf sums, vp x, vp y) {
    sums = vf_fma((vf)(x & 0xffff0000), (vf)(y & 0xffff0000), sums);
    return vf_fma((vf)(x << 16), (vf)(y << 16), sums);
}

#endif

#endif
