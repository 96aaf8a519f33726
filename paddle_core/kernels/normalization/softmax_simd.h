/* The pieces of a softmax that attention shares. */
#ifndef PADDLE_CORE_KERNELS_SOFTMAX_SIMD_H
#define PADDLE_CORE_KERNELS_SOFTMAX_SIMD_H

#include "paddle_core/kernels/simd_math.h"

/* A score this far below the largest has a weight of exactly 0, where it would be subnormal. */
#define PCK_VANISHING_SCORE -87.3f

/* e^x for x <= 0, which takes fewer steps than vf_exp. Its error grows with -x, but less than that of x itself. */
PCK_INLINE vf vf_exp_nonpositive(vf x) {
    const float log2_e = 1.44269504f;
    const float rounder = 12582912.0f + 126; /* adding it leaves the exponent of half the power in the low bits */
    x = vf_max(vf_splat(PCK_VANISHING_SCORE), x);
    vf rounded = vf_horner(x, vf_splat(log2_e), rounder);
    vf fraction = vf_fma(x, vf_splat(log2_e), rounder - rounded);
    vf sum = vf_horner(vf_splat(0.00265294776f), fraction, 0.0193430334f); /* 2 * 2^fraction */
    sum = vf_horner(sum, fraction, 0.111014675f);
    sum = vf_horner(sum, fraction, 0.48044484f);
    sum = vf_horner(sum, fraction, 1.38629396f);
    return vf_horner(sum, fraction, 2.0f) * (vf)((vu)rounded << 23);
}

#endif
