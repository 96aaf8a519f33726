/* The pieces of a softmax that attention shares. */
#ifndef PADDLE_CORE_KERNELS_SOFTMAX_SIMD_H
#define PADDLE_CORE_KERNELS_SOFTMAX_SIMD_H

#include "paddle_core/kernels/simd_math.h"

/* A score this far below the largest has a weight of exactly 0, where it would be subnormal. */
#define PCK_VANISHING_SCORE -87.3f

/* e^x for x <= 0, which takes fewer steps than vf_exp. Its error grows with -x, but less than that of x itself. */
PCK_INLINE void vf_exp_nonpositive_each(vf* x, int count) {
    const float log2_e = 1.44269504f, rounder = VF_ROUNDER - 1; /* for half the power, and twice the polynomial */
    vf rounded[VF_GROUP], sums[VF_GROUP];
    VF_EACH(count) x[i] = vf_max(vf_splat(PCK_VANISHING_SCORE), x[i]);
    VF_EACH(count) rounded[i] = vf_horner(x[i], vf_splat(log2_e), rounder);
    VF_EACH(count) x[i] = vf_fma(x[i], vf_splat(log2_e), rounder - rounded[i]);
    VF_POLYNOMIAL(sums, x, count, 0.00265294776f, 0.0193430334f, 0.111014675f, 0.48044484f, 1.38629396f, 2.0f);
    VF_EACH(count) x[i] = sums[i] * (vf)((vu)rounded[i] << 23);
}
VF_SINGLE(vf_exp_nonpositive)

PCK_INLINE vf vf_weigh_group(float* weights, const float* scores, int64_t stride, vf largest, int count) {
    vf x[VF_GROUP], total = {0};
    VF_EACH(count) x[i] = vf_load(scores + i * stride) - largest;
    vf_exp_nonpositive_each(x, count);
    VF_EACH(count) total = i ? total + x[i] : x[i];
    if (weights) VF_EACH(count) vf_store(weights + i * stride, x[i]);
    return total;
}

/* Sums e^(score - largest) over vectors that lie `stride` apart, and stores each one unless `weights` is NULL. */
PCK_INLINE vf vf_weigh(float* weights, const float* scores, int64_t stride, int64_t vectors, vf largest) {
    vf total = {0};
    int64_t at = 0;
    for (; vectors >= VF_GROUP; vectors -= VF_GROUP, at += VF_GROUP * stride) {
        total += vf_weigh_group(weights ? weights + at : NULL, scores + at, stride, largest, VF_GROUP);
    }
    for (; vectors > 0; vectors--, at += stride) {
        total += vf_weigh_group(weights ? weights + at : NULL, scores + at, stride, largest, 1);
    }
    return total;
}

#endif
