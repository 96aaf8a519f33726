/* Every function of elements, as F(name, operands, parameters, its value in float64).
 *
 * Operands are x, y and z; parameters are p, q and r. A function of one operand has its gradient
 * as name_grad, where y is the incoming gradient and x is the input or, if marked, the output.
 * One of two operands has name_grad_x and name_grad_y, where z is the incoming gradient. */
#ifndef PADDLE_CORE_KERNELS_POINTWISE_TABLE_H
#define PADDLE_CORE_KERNELS_POINTWISE_TABLE_H

#define PCK_ARITHMETIC(F) \
    F(identity, 1, 0, x) \
    F(negative, 1, 0, -x) \
    F(increment, 1, 1, x + p) \
    F(scale, 1, 3, r ? x * p + q : (x + q) * p) \
    F(clip, 1, 2, clamp(x, p, q)) \
    F(clip_grad, 2, 2, x > p && x < q ? y : 0) \
    F(add, 2, 0, x + y) \
    F(subtract, 2, 0, x - y) \
    F(multiply, 2, 0, x * y) \
    F(multiply_grad_x, 3, 0, z * y) \
    F(multiply_grad_y, 3, 0, z * x) \
    F(divide, 2, 0, x / y) \
    F(divide_grad_x, 3, 0, z / y) \
    F(divide_grad_y, 3, 0, -z * (x / y) / y) \
    F(floor_divide, 2, 0, floor_quotient(x, y)) \
    F(trunc_divide, 2, 0, trunc(x / y)) \
    F(remainder, 2, 0, floor_remainder(x, y)) \
    F(remainder_grad_x, 3, 0, z) \
    F(remainder_grad_y, 3, 0, -z * floor_quotient(x, y)) \
    F(power, 2, 0, pow(x, y)) \
    F(power_grad_x, 3, 0, y == 0 ? 0 : z * y * pow(x, y - 1)) \
    F(power_grad_y, 3, 0, x == 0 && y >= 0 ? 0 : z * log(x) * pow(x, y)) \
    F(maximum, 2, 0, x > y || isnan(x) ? x : y) \
    F(maximum_grad_x, 3, 0, x > y ? z : 0) \
    F(maximum_grad_y, 3, 0, x > y ? 0 : z) \
    F(minimum, 2, 0, x < y || isnan(x) ? x : y) \
    F(minimum_grad_x, 3, 0, x < y ? z : 0) \
    F(minimum_grad_y, 3, 0, x < y ? 0 : z) \
    F(fmax, 2, 0, fmax(x, y)) \
    F(fmax_grad_x, 3, 0, x >= y || isnan(y) ? z : 0) \
    F(fmax_grad_y, 3, 0, x >= y || isnan(y) ? 0 : z) \
    F(fmin, 2, 0, fmin(x, y)) \
    F(fmin_grad_x, 3, 0, x <= y || isnan(y) ? z : 0) \
    F(fmin_grad_y, 3, 0, x <= y || isnan(y) ? 0 : z) \
    F(atan2, 2, 0, atan2(x, y)) \
    F(atan2_grad_x, 3, 0, z * y / (x * x + y * y)) \
    F(atan2_grad_y, 3, 0, -z * x / (x * x + y * y)) \
    F(heaviside, 2, 0, x == 0 ? y : x > 0) \
    F(heaviside_grad_x, 3, 0, 0) \
    F(heaviside_grad_y, 3, 0, x == 0 ? z : 0) \
    F(copysign, 2, 0, copysign(x, y)) \
    F(copysign_grad_x, 3, 0, z * sign(x) * copysign(1, y)) \
    F(copysign_grad_y, 3, 0, 0) \
    F(multiply_add, 3, 0, x * y + z) \
    F(squared_difference, 2, 0, (x - y) * (x - y)) \
    F(where_equal, 3, 0, x == y ? z : 0)

#define PCK_ELEMENTARY(F) \
    F(abs, 1, 0, fabs(x)) \
    F(abs_grad, 2, 0, x > 0 ? y : x < 0 ? -y : 0) \
    F(sign, 1, 0, sign(x)) \
    F(floor, 1, 0, floor(x)) \
    F(ceil, 1, 0, ceil(x)) \
    F(trunc, 1, 0, trunc(x)) \
    F(round, 1, 2, round_decimals(x, p, q != 0)) \
    F(zero, 1, 0, 0) \
    F(square, 1, 0, x * x) \
    F(square_grad, 2, 0, 2 * x * y) \
    F(sqrt, 1, 0, sqrt(x)) \
    F(sqrt_grad, 2, 0, 0.5 * y / x) /* of the output */ \
    F(rsqrt, 1, 0, 1 / sqrt(x)) \
    F(rsqrt_grad, 2, 0, -0.5 * y * x * x * x) /* of the output */ \
    F(reciprocal, 1, 0, 1 / x) \
    F(reciprocal_grad, 2, 0, -y * x * x) /* of the output */ \
    F(pow, 1, 1, pow(x, p)) \
    F(pow_grad, 2, 1, p == 0 ? 0 : y * p * pow(x, p - 1)) \
    F(exp, 1, 0, exp(x)) \
    F(exp_grad, 2, 0, y * x) /* of the output */ \
    F(expm1, 1, 0, expm1(x)) \
    F(expm1_grad, 2, 0, y * (x + 1)) /* of the output */ \
    F(log, 1, 0, log(x)) \
    F(log_grad, 2, 0, y / x) \
    F(log2, 1, 0, log2(x)) \
    F(log2_grad, 2, 0, y / (x * M_LN2)) \
    F(log10, 1, 0, log10(x)) \
    F(log10_grad, 2, 0, y / (x * M_LN10)) \
    F(log1p, 1, 0, log1p(x)) \
    F(log1p_grad, 2, 0, y / (x + 1)) \
    F(sin, 1, 0, sin(x)) \
    F(sin_grad, 2, 0, y * cos(x)) \
    F(cos, 1, 0, cos(x)) \
    F(cos_grad, 2, 0, -y * sin(x)) \
    F(tan, 1, 0, tan(x)) \
    F(tan_grad, 2, 0, y / square(cos(x))) \
    F(asin, 1, 0, asin(x)) \
    F(asin_grad, 2, 0, y / sqrt(1 - x * x)) \
    F(acos, 1, 0, acos(x)) \
    F(acos_grad, 2, 0, -y / sqrt(1 - x * x)) \
    F(atan, 1, 0, atan(x)) \
    F(atan_grad, 2, 0, y / (1 + x * x)) \
    F(sinh, 1, 0, sinh(x)) \
    F(sinh_grad, 2, 0, y * cosh(x)) \
    F(cosh, 1, 0, cosh(x)) \
    F(cosh_grad, 2, 0, y * sinh(x)) \
    F(tanh, 1, 0, tanh(x)) \
    F(tanh_grad, 2, 0, y * (1 - x * x)) /* of the output */ \
    F(asinh, 1, 0, asinh(x)) \
    F(asinh_grad, 2, 0, y / sqrt(x * x + 1)) \
    F(acosh, 1, 0, acosh(x)) \
    F(acosh_grad, 2, 0, y / sqrt(x * x - 1)) \
    F(atanh, 1, 0, atanh(x)) \
    F(atanh_grad, 2, 0, y / (1 - x * x)) \
    F(logit, 1, 1, logit(p > 0 ? clamp(x, p, 1 - p) : x)) \
    F(logit_grad, 2, 1, x < p || x > 1 - p ? 0 : y / (x * (1 - x)))

#define PCK_SPECIAL(F) \
    F(erf, 1, 0, erf(x)) \
    F(erf_grad, 2, 0, y * M_2_SQRTPI * exp(-x * x)) \
    F(erfinv, 1, 0, inverse_erf(x)) \
    F(erfinv_grad, 2, 0, y * exp(x * x) / M_2_SQRTPI) /* of the output */ \
    F(lgamma, 1, 0, pc_log_gamma(x)) \
    F(lgamma_grad, 2, 0, y * digamma(x)) \
    F(digamma, 1, 0, digamma(x)) \
    F(digamma_grad, 2, 0, y * polygamma(1, x)) \
    F(polygamma, 1, 1, polygamma(p, x)) \
    F(polygamma_grad, 2, 1, y * polygamma(p + 1, x)) \
    F(gammaincc, 2, 0, upper_gamma(x, y)) \
    F(gammaincc_grad_x, 3, 0, z * upper_gamma_slope(x, y)) \
    F(gammaincc_grad_y, 3, 0, -z * gamma_density(x, y)) \
    F(i0, 1, 0, bessel(0, x)) \
    F(i0_grad, 2, 0, y * bessel(1, x)) \
    F(i0e, 1, 0, scaled_bessel(0, x)) \
    F(i0e_grad, 2, 0, y * (scaled_bessel(1, x) - copysign(scaled_bessel(0, x), x))) \
    F(i1, 1, 0, bessel(1, x)) \
    F(i1_grad, 2, 0, y * (x == 0 ? 0.5 : bessel(0, x) - bessel(1, x) / x)) \
    F(i1e, 1, 0, scaled_bessel(1, x)) \
    F(i1e_grad, 2, 0, y * (x == 0 ? 0.5 : scaled_bessel(0, x) - scaled_bessel(1, x) * (sign(x) + 1 / x)))

#define PCK_ACTIVATIONS(F) \
    F(relu, 1, 0, x < 0 ? 0 : x) \
    F(relu_grad, 2, 0, x > 0 ? y : 0) /* of the output */ \
    F(relu6, 1, 1, clamp(x, 0, p)) \
    F(relu6_grad, 2, 1, x > 0 && x < p ? y : 0) /* of the output */ \
    F(leaky_relu, 1, 1, x > 0 ? x : x * p) \
    F(leaky_relu_grad, 2, 1, x < 0 ? y * p : y) \
    F(prelu, 2, 0, x > 0 ? x : x * y) \
    F(prelu_grad_x, 3, 0, x > 0 ? z : z * y) \
    F(prelu_grad_y, 3, 0, x > 0 ? 0 : z * x) \
    F(thresholded_relu, 1, 2, x > p ? x : q) \
    F(thresholded_relu_grad, 2, 2, x > p ? y : 0) \
    F(sigmoid, 1, 0, sigmoid(x)) \
    F(sigmoid_grad, 2, 0, y * x * (1 - x)) /* of the output */ \
    F(logsigmoid, 1, 0, -softplus(-x)) \
    F(logsigmoid_grad, 2, 0, y * sigmoid(-x)) \
    F(hard_sigmoid, 1, 2, clamp(x * p + q, 0, 1)) \
    F(hard_sigmoid_grad, 2, 2, x > 0 && x < 1 ? y * p : 0) /* of the output */ \
    F(silu, 1, 0, x * sigmoid(x)) \
    F(silu_grad, 2, 0, y * silu_slope(x)) \
    F(swish, 1, 1, x * sigmoid(p * x)) \
    F(swish_grad, 2, 1, y * silu_slope(p * x)) \
    F(hard_swish, 1, 3, clamp(x + r, 0, p) * x / q) \
    F(hard_swish_grad, 2, 3, x + r <= 0 ? 0 : x + r < p ? y * (2 * x + r) / q : y * p / q) \
    F(gelu, 1, 1, x * (p ? sigmoid(gelu_argument(x)) : normal_cdf(x))) \
    F(gelu_grad, 2, 1, y * (p ? gelu_tanh_slope(x) : gelu_slope(x))) \
    F(elu, 1, 1, x > 0 ? x : p * expm1(x)) \
    F(elu_grad, 2, 1, x > 0 ? y : y * p * exp(x)) \
    F(celu, 1, 1, x > 0 ? x : p * expm1(x / p)) \
    F(celu_grad, 2, 1, x > 0 ? y : y * exp(x / p)) \
    F(selu, 1, 2, p * (x > 0 ? x : q * expm1(x))) \
    F(selu_grad, 2, 2, y * (x > 0 ? p : x + p * q)) /* of the output */ \
    F(softplus, 1, 2, p * x > q ? x : softplus(p * x) / p) \
    F(softplus_grad, 2, 2, p * x > q ? y : y * sigmoid(p * x)) \
    F(soft_relu, 1, 1, softplus(clamp(x, -p, p))) \
    F(soft_relu_grad, 2, 1, x < p ? -y * expm1(-x) : 0) /* of the output */ \
    F(mish, 1, 1, x * tanh(x > p ? x : softplus(x))) \
    F(mish_grad, 2, 1, y * mish_slope(x, x > p ? x : softplus(x))) \
    F(softsign, 1, 0, x / (1 + fabs(x))) \
    F(softsign_grad, 2, 0, y / square(1 + fabs(x))) \
    F(softshrink, 1, 1, x - clamp(x, -p, p)) \
    F(softshrink_grad, 2, 1, fabs(x) > p ? y : 0) \
    F(hard_shrink, 1, 2, (q ? fabs(x) < p : fabs(x) <= p) ? 0 : x) \
    F(hard_shrink_grad, 2, 2, (q ? fabs(x) >= p : fabs(x) > p) ? y : 0) \
    F(tanh_shrink, 1, 0, x - tanh(x)) \
    F(tanh_shrink_grad, 2, 0, y * square(tanh(x))) \
    F(stanh, 1, 2, q * tanh(p * x)) \
    F(stanh_grad, 2, 2, y * p * q * (1 - square(tanh(p * x))))

/* These give bool, and are written so that they hold for int64 too. */
#define PCK_PREDICATES(F) \
    F(equal, 2, 0, x == y) \
    F(not_equal, 2, 0, x != y) \
    F(less_than, 2, 0, x < y) \
    F(less_equal, 2, 0, x <= y) \
    F(greater_than, 2, 0, x > y) \
    F(greater_equal, 2, 0, x >= y) \
    F(logical_and, 2, 0, (x != 0) & (y != 0)) \
    F(logical_or, 2, 0, (x != 0) | (y != 0)) \
    F(logical_xor, 2, 0, (x != 0) ^ (y != 0)) \
    F(logical_not, 1, 0, x == 0) \
    F(isnan, 1, 0, isnan((double)x)) \
    F(isinf, 1, 0, fabs((double)x) == INFINITY) \
    F(isfinite, 1, 0, fabs((double)x) < INFINITY)

/* These take only integers, and their value is in int64. */
#define PCK_BITWISE(F) \
    F(bitwise_and, 2, 0, x & y) \
    F(bitwise_or, 2, 0, x | y) \
    F(bitwise_xor, 2, 0, x ^ y) \
    F(bitwise_not, 1, 0, ~x)

#define PCK_REAL_FUNCTIONS(F) PCK_ARITHMETIC(F) PCK_ELEMENTARY(F) PCK_SPECIAL(F) PCK_ACTIVATIONS(F)

#define PCK_ENUMERATE(name, operands, parameters, value) PCK_FN_##name,
enum { PCK_REAL_FUNCTIONS(PCK_ENUMERATE) PCK_PREDICATES(PCK_ENUMERATE) PCK_BITWISE(PCK_ENUMERATE) PCK_FUNCTION_COUNT };

#endif
