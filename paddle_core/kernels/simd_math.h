/* Elementary functions of vectors, for *_simd.c files. Each is within a few units in the last
 * place, and treats NaN and infinity as libm does. The coefficients are minimax fits. */
#ifndef PADDLE_CORE_KERNELS_SIMD_MATH_H
#define PADDLE_CORE_KERNELS_SIMD_MATH_H

#include "simd.h"

typedef uint32_t vu __attribute__((vector_size(VF_LANES * 4)));

#define VF_LN2_HIGH 0.693359375f /* few bits, so that a small multiple of it is exact */
#define VF_LN2_LOW -2.12194440e-4f

PCK_INLINE vf vf_abs(vf x) { return (vf)((vi)x & INT32_MAX); }

PCK_INLINE vf vf_copysign(vf magnitude, vf sign) {
    return (vf)(((vi)magnitude & INT32_MAX) | ((vi)sign & INT32_MIN));
}

/* A NaN in `x` survives. */
PCK_INLINE vf vf_clamp(vf x, float low, float high) { return vf_min(vf_splat(high), vf_max(vf_splat(low), x)); }

/* One step of Horner's rule. */
PCK_INLINE vf vf_horner(vf sum, vf x, float coefficient) { return vf_fma(sum, x, vf_splat(coefficient)); }

PCK_INLINE vf vf_sqrt(vf x) {
#if VF_NATIVE_512
    return _mm512_sqrt_ps(x);
#elif VF_NATIVE_256
    return _mm256_sqrt_ps(x);
#else
    for (int lane = 0; lane < VF_LANES; lane++) x[lane] = __builtin_sqrtf(x[lane]);
    return x;
#endif
}

/* Splits e^x into 2^n * (1 + fraction). Returns the fraction and sets `power` to 2^(n + shift). */
PCK_INLINE vf vf_exp_parts(vf x, int shift, vf* power) {
    const float rounder = 12582912.0f + (float)(127 + shift); /* adding it leaves the exponent in the low bits */
    vf rounded = vf_horner(x, vf_splat(1.44269504f), rounder);
    vf n = rounded - rounder;
    vf r = vf_fma(n, vf_splat(-VF_LN2_LOW), vf_fma(n, vf_splat(-VF_LN2_HIGH), x));
    vf sum = vf_horner(vf_splat(0.0013882519f), r, 0.00836651959f);
    sum = vf_horner(sum, r, 0.0416672006f);
    sum = vf_horner(sum, r, 0.166665435f);
    sum = vf_horner(sum, r, 0.49999997f);
    *power = (vf)((vu)rounded << 23);
    return vf_fma(sum, r * r, r);
}

/* Results below about 2e-38 are 0: subnormal numbers would slow every later op. */
PCK_INLINE vf vf_exp(vf x) {
    vf half_power;
    vf fraction = vf_exp_parts(vf_clamp(x, -87.3f, 88.8f), -1, &half_power);
    return vf_horner(fraction, vf_splat(2.0f), 2.0f) * half_power;
}

/* e^x - 1, for x from -87 to 88. */
PCK_INLINE vf vf_expm1_bounded(vf x) {
    vf power;
    vf fraction = vf_exp_parts(x, 0, &power);
    return vf_fma(fraction, power, power - 1.0f);
}

PCK_INLINE vf vf_log(vf x) {
    vi tiny = x < 1.17549435e-38f;
    vu bits = (vu)vf_select(tiny, x * 8388608.0f, x) - 0x3f3504f3u; /* mantissas from sqrt(1/2) to sqrt(2) */
    vf exponent = __builtin_convertvector(((vi)bits >> 23) - (tiny & 23), vf);
    vf f = (vf)((bits & 0x007fffffu) + 0x3f3504f3u) - 1.0f;
    vf s = f / (f + 2.0f), square = s * s; /* log(1 + f) is 2 atanh(s) */
    vf sum = vf_horner(vf_splat(2.0f / 9), square, 2.0f / 7);
    sum = vf_horner(vf_horner(sum, square, 2.0f / 5), square, 2.0f / 3);
    vf result = vf_fma(s, vf_fma(sum, square, -f), f);
    result = vf_fma(exponent, vf_splat(VF_LN2_HIGH), vf_fma(exponent, vf_splat(VF_LN2_LOW), result));
    result = vf_select(x < __builtin_inff(), result, x);
    result = vf_select(x == 0.0f, vf_splat(-__builtin_inff()), result);
    return vf_select(x < 0.0f, vf_splat(__builtin_nanf("")), result);
}

/* log(1 + x), keeping what rounding 1 + x loses. */
PCK_INLINE vf vf_log1p(vf x) {
    vf sum = x + 1.0f;
    vf lost = (x - (sum - 1.0f)) / sum;
    return vf_log(sum) + vf_select(lost == lost, lost, vf_splat(0.0f));
}

PCK_INLINE vf vf_tanh(vf x) {
    vf magnitude = vf_min(vf_splat(10.0f), vf_abs(x));
    vf grown = vf_expm1_bounded(magnitude + magnitude);
    return vf_copysign(grown / (grown + 2.0f), x);
}

PCK_INLINE vf vf_sigmoid(vf x) { return 1.0f / (1.0f + vf_exp(-x)); }

PCK_INLINE vf vf_erf(vf x) {
    vf magnitude = vf_min(vf_splat(4.0f), vf_abs(x));
    vf sum = vf_horner(vf_splat(-4.07082771e-05f), magnitude, 0.000381003047f); /* log(erfc(x)) / x */
    sum = vf_horner(sum, magnitude, -0.00125175295f);
    sum = vf_horner(sum, magnitude, -0.000205707722f);
    sum = vf_horner(sum, magnitude, 0.0193217099f);
    sum = vf_horner(sum, magnitude, -0.102814406f);
    sum = vf_horner(sum, magnitude, -0.636616468f);
    sum = vf_horner(sum, magnitude, -1.12837923f);
    return vf_copysign(vf_expm1_bounded(sum * magnitude), x);
}

PCK_INLINE vf vf_gelu(vf x) {
    vf half = x * 0.5f;
    return vf_fma(half, vf_erf(x * 0.707106781f), half);
}

/* GELU's tanh approximation, written as the equal x * sigmoid(2u). */
PCK_INLINE vf vf_gelu_tanh(vf x) {
    return x / (1.0f + vf_exp(x * vf_horner(x * x, vf_splat(-0.0713548163f), -1.59576912f)));
}

#endif
