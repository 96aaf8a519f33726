/* float32 loops for the common functions of pointwise_table.h. */
#include "pointwise.h"
#include "paddle_core/kernels/simd_math.h"

#define ZERO vf_splat(0.0f)
#define ONE vf_splat(1.0f)

PCK_INLINE vf keep(vi mask, vf x) { return (vf)(mask & (vi)x); }
PCK_INLINE vf between(vf x, vf low, vf high) { return vf_min(high, vf_max(low, x)); }
PCK_INLINE vf softplus(vf x) { return vf_max(ZERO, x) + vf_log1p(vf_exp(-vf_abs(x))); }
PCK_INLINE vf negative_expm1(vf x) { return vf_expm1_bounded(vf_clamp(x, -87.0f, 0.0f)); }

/* tanh(log(1 + e)) is n / (n + 2), where n is e (e + 2). */
PCK_INLINE vf mish(vf x, vf threshold) {
    vf e = vf_exp(vf_min(vf_splat(20.0f), x));
    vf n = vf_select(x > threshold, vf_fma(e, e, -ONE), e * (e + 2.0f));
    return x * (n / (n + 2.0f));
}

PCK_INLINE vf round_down(vf x) {
    vf nearest = vf_copysign((vf_abs(x) + 0x1p23f) - 0x1p23f, x);
    return vf_select(vf_abs(x) < 0x1p23f, nearest - keep(nearest > x, ONE), x);
}

/* A load has to wait until the stores before it are done if either is masked, which is most of the time
 * of an op on a few elements. A plain load of the size that was just stored does not. */
PCK_INLINE vf load_tail(const float* source, int count) {
#if VF_NATIVE_512
    if (count == 1) return _mm512_zextps128_ps512(_mm_load_ss(source));
    if (count == 4) return _mm512_zextps128_ps512(_mm_loadu_ps(source));
    if (count == 8) return _mm512_zextps256_ps512(_mm256_loadu_ps(source));
#elif VF_NATIVE_256
    if (count == 1) return _mm256_zextps128_ps256(_mm_load_ss(source));
    if (count == 4) return _mm256_zextps128_ps256(_mm_loadu_ps(source));
#endif
    return vf_load_first(source, count);
}

PCK_INLINE void store_tail(float* target, vf value, int count) {
#if VF_NATIVE_512
    if (count == 1) _mm_store_ss(target, _mm512_castps512_ps128(value));
    else if (count == 4) _mm_storeu_ps(target, _mm512_castps512_ps128(value));
    else if (count == 8) _mm256_storeu_ps(target, _mm512_castps512_ps256(value));
    else
#endif
    vf_store_first(target, value, count);
}

#define LOOP(name, value)                                                                                       \
    PCK_INLINE vf name##_of(vf x, vf y, vf z, vf p, vf q, vf r) {                                               \
        (void)x, (void)y, (void)z, (void)p, (void)q, (void)r;                                                   \
        return value;                                                                                           \
    }                                                                                                           \
    static int name##_loop(void* out, const void* xs, const void* ys, const void* zs, int64_t count,            \
                           const double* parameters) {                                                          \
        const float *x = xs, *y = ys, *z = zs;                                                                  \
        vf p = vf_splat((float)parameters[0]), q = vf_splat((float)parameters[1]);                              \
        vf r = vf_splat((float)parameters[2]);                                                                  \
        int64_t i = 0;                                                                                          \
        for (; i + VF_LANES <= count; i += VF_LANES) {                                                          \
            vf_store((float*)out + i, name##_of(vf_load(x + i), vf_load(y + i), vf_load(z + i), p, q, r));      \
        }                                                                                                       \
        if (i < count) {                                                                                        \
            int rest = (int)(count - i);                                                                        \
            vf last = name##_of(load_tail(x + i, rest), load_tail(y + i, rest), load_tail(z + i, rest), p, q, r); \
            store_tail((float*)out + i, last, rest);                                                            \
        }                                                                                                       \
        return 0;                                                                                               \
    }

#define PLAIN_FUNCTIONS(F) \
    F(identity, x) \
    F(negative, -x) \
    F(increment, x + p) \
    F(clip, between(x, p, q)) \
    F(clip_grad, keep((x > p) & (x < q), y)) \
    F(add, x + y) \
    F(subtract, x - y) \
    F(multiply, x * y) \
    F(multiply_grad_x, z * y) \
    F(multiply_grad_y, z * x) \
    F(divide, x / y) \
    F(divide_grad_x, z / y) \
    F(divide_grad_y, -z * (x / y) / y) \
    F(maximum, vf_select(x != x, x, vf_max(x, y))) \
    F(minimum, vf_select(x != x, x, vf_min(x, y))) \
    F(multiply_add, vf_fma(x, y, z)) \
    F(squared_difference, (x - y) * (x - y)) \
    F(abs, vf_abs(x)) \
    F(floor, round_down(x)) \
    F(square, x * x) \
    F(square_grad, 2.0f * x * y) \
    F(sqrt, vf_sqrt(x)) \
    F(rsqrt, 1.0f / vf_sqrt(x)) \
    F(reciprocal, 1.0f / x) \
    F(exp, vf_exp(x)) \
    F(exp_grad, y * x) \
    F(log, vf_log(x)) \
    F(tanh, vf_tanh(x)) \
    F(tanh_grad, y * (1.0f - x * x)) \
    F(erf, vf_erf(x)) \
    F(relu, vf_max(ZERO, x)) \
    F(relu_grad, keep(x > 0.0f, y)) \
    F(relu6, between(x, ZERO, p)) \
    F(relu6_grad, keep((x > 0.0f) & (x < p), y)) \
    F(leaky_relu, vf_select(x > 0.0f, x, x * p)) \
    F(prelu, vf_select(x > 0.0f, x, x * y)) \
    F(sigmoid, vf_sigmoid(x)) \
    F(sigmoid_grad, y * x * (1.0f - x)) \
    F(hard_sigmoid, between(x * p + q, ZERO, ONE)) \
    F(silu, x * vf_sigmoid(x)) \
    F(swish, x * vf_sigmoid(p * x)) \
    F(hard_swish, between(x + r, ZERO, p) * x / q) \
    F(elu, vf_select(x > 0.0f, x, p * negative_expm1(x))) \
    F(selu, p * vf_select(x > 0.0f, x, q * negative_expm1(x))) \
    F(softplus, vf_select(p * x > q, x, softplus(p * x) / p)) \
    F(mish, mish(x, p))

PLAIN_FUNCTIONS(LOOP)

/* Functions whose parameters choose among several loops. */
LOOP(scale_then_shift, x * p + q)
LOOP(shift_then_scale, (x + q) * p)
LOOP(gelu_erf, vf_gelu(x))
LOOP(gelu_tanh, vf_gelu_tanh(x))
LOOP(cube, x * x * x)

/* Not vectorised, but quicker than by way of float64. */
#define LIBM_LOOP(name, value)                                                                       \
    static int name##_loop(void* out, const void* xs, const void* ys, const void* zs, int64_t count, \
                           const double* p) {                                                        \
        const float *x = xs, *y = ys;                                                                \
        (void)y, (void)zs, (void)p;                                                                  \
        for (int64_t i = 0; i < count; i++) ((float*)out)[i] = (value);                              \
        return 0;                                                                                    \
    }

#define LIBM_FUNCTIONS(F) \
    F(sin, __builtin_sinf(x[i])) \
    F(cos, __builtin_cosf(x[i])) \
    F(power, y[i] == 2 ? x[i] * x[i] : __builtin_powf(x[i], y[i]))

LIBM_FUNCTIONS(LIBM_LOOP)
LIBM_LOOP(pow_any, __builtin_powf(x[i], (float)p[0]))

#define CHOICE(name, loop)                                                                                     \
    static int name##_loop(void* out, const void* xs, const void* ys, const void* zs, int64_t count,            \
                           const double* p) {                                                                  \
        return (loop)(out, xs, ys, zs, count, p);                                                              \
    }

#define CHOSEN_FUNCTIONS(F) \
    F(scale, p[2] ? scale_then_shift_loop : shift_then_scale_loop) \
    F(gelu, p[0] ? gelu_tanh_loop : gelu_erf_loop) \
    F(pow, p[0] == 2 ? square_loop : p[0] == 3 ? cube_loop : p[0] == 0.5 ? sqrt_loop : \
           p[0] == 1 ? identity_loop : p[0] == -1 ? reciprocal_loop : pow_any_loop)

CHOSEN_FUNCTIONS(CHOICE)

#define ENTRY(name, value) [PCK_FN_##name] = name##_loop,
static const pck_loop loops[PCK_FUNCTION_COUNT] = {
    PLAIN_FUNCTIONS(ENTRY) LIBM_FUNCTIONS(ENTRY) CHOSEN_FUNCTIONS(ENTRY)
};

pck_loop PCK_NAME(pck_float_loop)(int function) { return loops[function]; }
