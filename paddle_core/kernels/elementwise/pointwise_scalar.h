/* The scalar helpers that pointwise_table.h is written in. */
#ifndef PADDLE_CORE_KERNELS_POINTWISE_SCALAR_H
#define PADDLE_CORE_KERNELS_POINTWISE_SCALAR_H

#include <math.h>
#include <stdint.h>

#include "special_functions.h"

static inline double square(double x) { return x * x; }
static inline double clamp(double x, double low, double high) { return x < low ? low : x > high ? high : x; }
static inline double sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
static inline double sigmoid(double x) { return 1 / (1 + exp(-x)); }
static inline double logit(double x) { return log(x / (1 - x)); }
static inline double softplus(double x) { return (x < 0 ? 0 : x) + log1p(exp(-fabs(x))); }
static inline double normal_cdf(double x) { return 0.5 * erfc(-x * M_SQRT1_2); }

static inline double silu_slope(double x) {
    double gate = sigmoid(x);
    return gate * (1 + x * (1 - gate));
}

static inline double mish_slope(double x, double soft) {
    double gate = tanh(soft);
    return gate - x * (1 - gate * gate) * expm1(-soft);
}

#define SQRT_8_OVER_PI (M_2_SQRTPI * M_SQRT2)

static inline double gelu_argument(double x) { return SQRT_8_OVER_PI * x * (1 + 0.044715 * x * x); }
static inline double gelu_slope(double x) { return normal_cdf(x) + x * exp(-0.5 * x * x) * (SQRT_8_OVER_PI / 4); }

static inline double gelu_tanh_slope(double x) {
    double gate = sigmoid(gelu_argument(x));
    return gate + x * gate * (1 - gate) * SQRT_8_OVER_PI * (1 + 3 * 0.044715 * x * x);
}

/* The remainder with the sign of the divisor, and the quotient that goes with it, as in Python. */
static inline double floor_remainder(double x, double y) {
    double rest = fmod(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

static inline double floor_quotient(double x, double y) {
    if (y == 0) return x / y;
    double rest = fmod(x, y);
    return copysign(round((x - rest) / y) - (rest != 0 && (rest < 0) != (y < 0)), x / y);
}

/* Integer arithmetic wraps, and never traps. */
static inline int64_t wrap_add(int64_t x, int64_t y) { return (int64_t)((uint64_t)x + (uint64_t)y); }
static inline int64_t wrap_subtract(int64_t x, int64_t y) { return (int64_t)((uint64_t)x - (uint64_t)y); }
static inline int64_t wrap_multiply(int64_t x, int64_t y) { return (int64_t)((uint64_t)x * (uint64_t)y); }

static inline int64_t saturate(double x) {
    return x >= 0x1p63 ? INT64_MAX : x > -0x1p63 ? (int64_t)x : isnan(x) ? 0 : INT64_MIN;
}

static inline int64_t integer_quotient(int64_t x, int64_t y, int* failed) {
    *failed |= y == 0;
    return y == 0 || y == -1 ? wrap_multiply(x, y) : x / y;
}

static inline int64_t integer_floor_quotient(int64_t x, int64_t y, int* failed) {
    int64_t quotient = integer_quotient(x, y, failed);
    return quotient - (wrap_multiply(quotient, y) != x && (x < 0) != (y < 0));
}

static inline int64_t integer_power(int64_t base, int64_t exponent) {
    if (exponent < 0) return base == 1 || base == -1 ? (exponent & 1 ? base : 1) : 0;
    int64_t result = 1;
    for (; exponent > 0; exponent >>= 1, base = wrap_multiply(base, base)) {
        if (exponent & 1) result = wrap_multiply(result, base);
    }
    return result;
}

#endif
