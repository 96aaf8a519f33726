/* complex128 loops for the functions of pointwise_table.h that take complex numbers.
 *
 * A real or bool result is the real part of the loop's. A gradient is the incoming one times the
 * conjugate of the derivative. Numbers are ordered by their real parts, then by their imaginary ones. */
#include <complex.h>
#include <math.h>

#include "pointwise_loop.h"

typedef double complex number;

static inline number pair(double real, double imaginary) {
    union { double parts[2]; number whole; } both = {{real, imaginary}};
    return both.whole;
}

static inline number square(number x) { return x * x; }
static inline number direction(number x) { return x == 0 ? 0 : x / cabs(x); }
static inline number sigmoid(number x) { return creal(x) < 0 ? cexp(x) / (1 + cexp(x)) : 1 / (1 + cexp(-x)); }
static inline number silu_slope(number x) { return sigmoid(x) * (1 + x * sigmoid(-x)); }

static inline int precedes(number x, number y) {
    return creal(x) < creal(y) || (creal(x) == creal(y) && cimag(x) < cimag(y));
}

static inline number exp_minus_one(number x) {
    double half = sin(cimag(x) / 2);
    return pair(expm1(creal(x)) * cos(cimag(x)) - 2 * half * half, exp(creal(x)) * sin(cimag(x)));
}

static inline number log_one_plus(number x) {
    double a = creal(x), b = cimag(x);
    return cabs(x) < 0.5 ? pair(log1p(a * (2 + a) + b * b) / 2, atan2(b, 1 + a)) : clog(1 + x);
}

/* The principal value, without overflow. */
static inline number softplus(number x) {
    return creal(x) < 0 ? log_one_plus(cexp(x)) : creal(x) + clog(cexp(pair(0, cimag(x))) + exp(-creal(x)));
}

/* Small whole powers are multiplied out, which is exact where the logarithm is not. */
static number power(number base, number exponent) {
    double whole = creal(exponent);
    if (cimag(exponent) != 0 || whole != floor(whole) || fabs(whole) > 100) {
        return base == 0 && whole > 0 ? 0 : cpow(base, exponent);
    }
    number result = 1;
    for (int rest = (int)fabs(whole); rest > 0; rest >>= 1, base *= base) {
        if (rest & 1) result *= base;
    }
    return whole < 0 ? 1 / result : result;
}

static inline number round_parts(number x, double decimals, int half_to_even) {
    return pair(round_decimals(creal(x), decimals, half_to_even), round_decimals(cimag(x), decimals, half_to_even));
}

/* Not analytic, so this is the whole gradient and no derivative. */
static inline number softsign_gradient(number x, number grad) {
    double scale = 1 / (1 + cabs(x));
    return (grad - direction(x) * creal(conj(grad) * x) * scale) * scale;
}

#define COMPLEX_FUNCTIONS(F) \
    F(identity, x) \
    F(negative, -x) \
    F(scale, r ? x * p + q : (x + q) * p) \
    F(add, x + y) \
    F(subtract, x - y) \
    F(multiply, x * y) \
    F(multiply_grad_x, z * conj(y)) \
    F(multiply_grad_y, z * conj(x)) \
    F(divide, x / y) \
    F(divide_grad_x, z / conj(y)) \
    F(divide_grad_y, -z * conj(x / y / y)) \
    F(remainder, x - y * round_parts(x / y, 0, 0)) \
    F(remainder_grad_x, z) \
    F(remainder_grad_y, -z * conj(round_parts(x / y, 0, 0))) \
    F(power, power(x, y)) \
    F(power_grad_x, y == 0 ? 0 : z * conj(y * power(x, y - 1))) \
    F(power_grad_y, x == 0 && creal(y) >= 0 ? 0 : z * conj(clog(x) * power(x, y))) \
    F(abs, cabs(x)) \
    F(abs_grad, y * direction(x)) \
    F(sign, direction(x)) \
    F(round, round_parts(x, p, q != 0)) \
    F(square, x * x) \
    F(square_grad, 2 * y * conj(x)) \
    F(sqrt, csqrt(x)) \
    F(sqrt_grad, 0.5 * y / conj(x)) \
    F(reciprocal, 1 / x) \
    F(reciprocal_grad, -y * conj(x * x)) \
    F(pow, power(x, p)) \
    F(pow_grad, p == 0 ? 0 : y * p * conj(power(x, p - 1))) \
    F(exp, cexp(x)) \
    F(exp_grad, y * conj(x)) \
    F(expm1, exp_minus_one(x)) \
    F(expm1_grad, y * conj(x + 1)) \
    F(log, clog(x)) \
    F(log_grad, y / conj(x)) \
    F(log2, clog(x) / M_LN2) \
    F(log2_grad, y / conj(x * M_LN2)) \
    F(log10, clog(x) / M_LN10) \
    F(log10_grad, y / conj(x * M_LN10)) \
    F(log1p, log_one_plus(x)) \
    F(log1p_grad, y / conj(x + 1)) \
    F(sin, csin(x)) \
    F(sin_grad, y * conj(ccos(x))) \
    F(cos, ccos(x)) \
    F(cos_grad, -y * conj(csin(x))) \
    F(tan, ctan(x)) \
    F(tan_grad, y / conj(square(ccos(x)))) \
    F(asin, casin(x)) \
    F(asin_grad, y / conj(csqrt(1 - x * x))) \
    F(acos, cacos(x)) \
    F(acos_grad, -y / conj(csqrt(1 - x * x))) \
    F(atan, catan(x)) \
    F(atan_grad, y / conj(1 + x * x)) \
    F(sinh, csinh(x)) \
    F(sinh_grad, y * conj(ccosh(x))) \
    F(cosh, ccosh(x)) \
    F(cosh_grad, y * conj(csinh(x))) \
    F(tanh, ctanh(x)) \
    F(tanh_grad, y * conj(1 - x * x)) \
    F(asinh, casinh(x)) \
    F(asinh_grad, y / conj(csqrt(x * x + 1))) \
    F(acosh, cacosh(x)) \
    F(acosh_grad, y / conj(csqrt(x - 1) * csqrt(x + 1))) \
    F(atanh, catanh(x)) \
    F(atanh_grad, y / conj(1 - x * x)) \
    F(sigmoid, sigmoid(x)) \
    F(sigmoid_grad, y * conj(x * (1 - x))) \
    F(logsigmoid, -softplus(-x)) \
    F(logsigmoid_grad, y * conj(sigmoid(-x))) \
    F(silu, x * sigmoid(x)) \
    F(silu_grad, y * conj(silu_slope(x))) \
    F(hard_swish, creal(x) + r <= 0 ? 0 : creal(x) + r < p ? (x + r) * x / q : x * p / q) \
    F(hard_swish_grad, creal(x) + r <= 0 ? 0 : creal(x) + r < p ? y * conj(2 * x + r) / q : y * p / q) \
    F(softplus, p * creal(x) > q ? x : softplus(p * x) / p) \
    F(softplus_grad, p * creal(x) > q ? y : y * conj(sigmoid(p * x))) \
    F(softsign, x / (1 + cabs(x))) \
    F(softsign_grad, softsign_gradient(x, y)) \
    F(stanh, q * ctanh(p * x)) \
    F(stanh_grad, y * p * q * conj(1 - square(ctanh(p * x)))) \
    F(equal, x == y) \
    F(not_equal, x != y) \
    F(less_than, precedes(x, y)) \
    F(less_equal, precedes(x, y) || x == y) \
    F(greater_than, precedes(y, x)) \
    F(greater_equal, precedes(y, x) || x == y) \
    F(logical_and, x != 0 && y != 0) \
    F(logical_or, x != 0 || y != 0) \
    F(logical_xor, (x != 0) != (y != 0)) \
    F(logical_not, x == 0) \
    F(isnan, isnan(creal(x)) || isnan(cimag(x))) \
    F(isinf, isinf(creal(x)) || isinf(cimag(x))) \
    F(isfinite, isfinite(creal(x)) && isfinite(cimag(x)))

#define COMPLEX_LOOP(name, value) PCK_LOOP(name##_loop, number, number, double, (double), value)
COMPLEX_FUNCTIONS(COMPLEX_LOOP)

#define ENTRY(name, value) [PCK_FN_##name] = name##_loop,
const pck_loop pck_complex_loops[PCK_FUNCTION_COUNT] = {COMPLEX_FUNCTIONS(ENTRY)};
