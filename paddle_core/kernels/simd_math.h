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

/* One vector through these functions is a chain of dependent instructions, too long for the processor to overlap
 * with the next. Those named *_each take up to VF_GROUP vectors through each step together, about thrice as fast.
 * They work in place, and `count` must be a constant. */
enum { VF_GROUP = 4 };
#define VF_EACH(count) PCK_UNROLL for (int i = 0; i < (count); i++)
#define VF_SINGLE(name) \
    PCK_INLINE vf name(vf x) { return name##_each(&x, 1), x; }

/* The polynomial of each x, from its highest coefficient down. */
#define VF_POLYNOMIAL(sums, x, count, ...)                                           \
    do {                                                                             \
        const float coefficients[] = {__VA_ARGS__};                                  \
        VF_EACH(count) sums[i] = vf_splat(coefficients[0]);                          \
        PCK_UNROLL for (size_t k = 1; k < sizeof coefficients / sizeof(float); k++) { \
            VF_EACH(count) sums[i] = vf_horner(sums[i], x[i], coefficients[k]);      \
        }                                                                            \
    } while (0)

/* Adding it rounds to an integer n, and leaves the exponent of 2^n in the low bits. */
#define VF_ROUNDER (12582912.0f + 127)

/* Splits e^x into 2^n * (1 + fraction). Leaves the fraction and sets `powers` to 2^(n + shift). */
PCK_INLINE void vf_exp_parts_each(vf* x, int count, int shift, vf* powers) {
    const float rounder = VF_ROUNDER + (float)shift;
    vf n[VF_GROUP], sums[VF_GROUP];
    VF_EACH(count) powers[i] = vf_horner(x[i], vf_splat(1.44269504f), rounder);
    VF_EACH(count) n[i] = powers[i] - rounder;
    VF_EACH(count) x[i] = vf_fma(n[i], vf_splat(-VF_LN2_HIGH), x[i]);
    VF_EACH(count) x[i] = vf_fma(n[i], vf_splat(-VF_LN2_LOW), x[i]);
    VF_POLYNOMIAL(sums, x, count, 0.0013882519f, 0.00836651959f, 0.0416672006f, 0.166665435f, 0.49999997f);
    VF_EACH(count) x[i] = vf_fma(sums[i], x[i] * x[i], x[i]);
    VF_EACH(count) powers[i] = (vf)((vu)powers[i] << 23);
}

/* Results below about 2e-38 are 0: subnormal numbers would slow every later op. */
PCK_INLINE void vf_exp_each(vf* x, int count) {
    vf half_powers[VF_GROUP];
    VF_EACH(count) x[i] = vf_clamp(x[i], -87.3f, 88.8f);
    vf_exp_parts_each(x, count, -1, half_powers);
    VF_EACH(count) x[i] = vf_horner(x[i], vf_splat(2.0f), 2.0f) * half_powers[i];
}
VF_SINGLE(vf_exp)

/* e^x - 1, for x from -87 to 88. */
PCK_INLINE void vf_expm1_bounded_each(vf* x, int count) {
    vf powers[VF_GROUP];
    vf_exp_parts_each(x, count, 0, powers);
    VF_EACH(count) x[i] = vf_fma(x[i], powers[i], powers[i] - 1.0f);
}
VF_SINGLE(vf_expm1_bounded)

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

PCK_INLINE void vf_tanh_each(vf* x, int count) {
    vf grown[VF_GROUP];
    VF_EACH(count) grown[i] = 2.0f * vf_min(vf_splat(10.0f), vf_abs(x[i]));
    vf_expm1_bounded_each(grown, count);
    VF_EACH(count) x[i] = vf_copysign(grown[i] / (grown[i] + 2.0f), x[i]);
}
VF_SINGLE(vf_tanh)

/* x / (1 + e^y), which overwrites y too. */
PCK_INLINE void vf_gate_each(vf* x, vf* y, int count) {
    vf_exp_each(y, count);
    VF_EACH(count) x[i] /= 1.0f + y[i];
}

PCK_INLINE void vf_sigmoid_each(vf* x, int count) {
    vf y[VF_GROUP];
    VF_EACH(count) y[i] = -x[i], x[i] = vf_splat(1.0f);
    vf_gate_each(x, y, count);
}
VF_SINGLE(vf_sigmoid)

PCK_INLINE void vf_swish_each(vf* x, int count) {
    vf y[VF_GROUP];
    VF_EACH(count) y[i] = -x[i];
    vf_gate_each(x, y, count);
}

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

/* x / 2 + |x| (1/2 - tail), where the normal distribution's tail beyond |x| is a power of two. Like the formula with
 * erf, it is accurate to the last place of x, not of a tiny result. */
PCK_INLINE void vf_gelu_each(vf* x, int count) {
    vf t[VF_GROUP], logs[VF_GROUP], powers[VF_GROUP];
    VF_EACH(count) t[i] = vf_min(vf_splat(6.0f), vf_abs(x[i]));
    VF_POLYNOMIAL(logs, t, count, 8.85522422e-06f, -5.76663915e-05f, -0.00040709303f, 0.00736332592f, -0.0526667871f,
                  -0.459164262f, -1.15110886f, -1.0f);
    VF_EACH(count) powers[i] = logs[i] + VF_ROUNDER;
    VF_EACH(count) logs[i] -= powers[i] - VF_ROUNDER;
    VF_POLYNOMIAL(t, logs, count, -0.00132647424f, -0.00967151765f, -0.0555073358f, -0.240222424f, -0.693147004f,
                  -1.0f); /* -2^x */
    VF_EACH(count) t[i] = vf_horner(t[i], (vf)((vu)powers[i] << 23), 0.5f);
    VF_EACH(count) x[i] = vf_fma(vf_abs(x[i]), t[i], x[i] * 0.5f);
}
VF_SINGLE(vf_gelu)

/* GELU's tanh approximation, written as the equal x * sigmoid(2u). */
PCK_INLINE void vf_gelu_tanh_each(vf* x, int count) {
    vf y[VF_GROUP];
    VF_EACH(count) y[i] = x[i] * vf_horner(x[i] * x[i], vf_splat(-0.0713548163f), -1.59576912f);
    vf_gate_each(x, y, count);
}
VF_SINGLE(vf_gelu_tanh)

#endif
