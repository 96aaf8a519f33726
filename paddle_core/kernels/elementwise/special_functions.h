/* The special functions that C lacks, in float64. */
#ifndef PADDLE_CORE_KERNELS_SPECIAL_FUNCTIONS_H
#define PADDLE_CORE_KERNELS_SPECIAL_FUNCTIONS_H

#include <float.h>
#include <math.h>

#include "paddle_core/platform/gamma.h"

static inline double digamma(double x) {
    if (x == 0) return copysign(INFINITY, -x);
    if (x < 0 && x == floor(x)) return NAN;
    double sum = 0;
    if (x < 0) {
        sum = -M_PI / tan(M_PI * (x - floor(x)));
        x = 1 - x;
    }
    for (; x < 16; x++) sum -= 1 / x;
    double t = 1 / (x * x);
    return sum + log(x) - 0.5 / x - t * (1. / 12 - t * (1. / 120 - t * (1. / 252 - t * (1. / 240 - t / 132))));
}

/* Halley's method, from Winitzki's closed-form estimate. */
static inline double inverse_erf(double x) {
    double target = fabs(x);
    if (!(target < 1)) return target == 1 ? x * INFINITY : NAN;
    double log_term = log1p(-target) + log1p(target), middle = 2 / (M_PI * 0.147) + log_term / 2;
    double root = target < 0.01 ? target / M_2_SQRTPI : sqrt(sqrt(middle * middle - log_term / 0.147) - middle);
    for (int pass = 0; pass < 3; pass++) {
        double excess = target < 0.5 ? erf(root) - target : (1 - target) - erfc(root);
        root -= excess / (M_2_SQRTPI * exp(-root * root) + root * excess);
    }
    return copysign(root, x);
}

/* The sum of (x + k)^-s over every whole k >= 0, for x > 0 and s >= 2, by the Euler-Maclaurin formula. */
static inline double hurwitz_zeta(double s, double x) {
    /* B(2j) / (2j)!, where B is a Bernoulli number */
    static const double corrections[] = {1. / 12,       -1. / 720,             1. / 30240,      -1. / 1209600,
                                         1. / 47900160, -691. / 1307674368000, 1. / 74724249600};
    double sum = 0;
    for (; x < 16 + s; x++) {
        double term = pow(x, -s);
        sum += term;
        if (term <= sum * 0x1p-60) return sum;
    }
    sum += pow(x, 1 - s) / (s - 1) + pow(x, -s) / 2;
    double derivative = s * pow(x, -s - 1);
    for (int j = 0; j < 7; j++) {
        sum += corrections[j] * derivative;
        derivative *= (s + 2 * j + 1) * (s + 2 * j + 2) / (x * x);
    }
    return sum;
}

static inline double polygamma(double n, double x) {
    if (n == 0) return digamma(x);
    double s = n + 1, sign = fmod(n, 2) == 1 ? 1 : -1, zeta, fraction = x - floor(x);
    if (!(x <= 0)) zeta = hurwitz_zeta(s, x);
    else if (x == floor(x)) zeta = INFINITY;
    else zeta = hurwitz_zeta(s, fraction) + sign * (hurwitz_zeta(s, 1 - fraction) - hurwitz_zeta(s, 1 - x));
    return sign * exp(pc_log_gamma(s)) * zeta;
}

/* The modified Bessel function of the first kind, of order 0 or 1, times exp(-|x|). */
static inline double scaled_bessel(int order, double x) {
    double size = fabs(x), term = 1, sum = 1;
    if (size < 20) { /* the power series */
        for (int k = 1; term > sum * DBL_EPSILON; k++) sum += term *= x * x / (4 * k * (k + order));
        return sum * (order ? x / 2 : 1) * exp(-size);
    }
    for (int k = 1; fabs(term) > DBL_EPSILON; k++) { /* the asymptotic one */
        sum += term *= ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * size);
    }
    return (order && x < 0 ? -sum : sum) / sqrt(2 * M_PI * size);
}

/* In two steps, because exp(|x|) overflows before the result does. */
static inline double bessel(int order, double x) {
    double half = exp(fabs(x) / 2);
    return scaled_bessel(order, x) * half * half;
}

/* The density of the gamma distribution of shape `a`. */
static inline double gamma_density(double a, double x) {
    return exp((a == 1 ? 0 : (a - 1) * log(x)) - x - pc_log_gamma(a));
}

/* The regularised upper incomplete gamma function. Its series and its continued fraction both take
 * about sqrt(a) terms, so a large `a` gets Wilson and Hilferty's approximation, which is then within 1e-8. */
static inline double upper_gamma(double a, double x) {
    if (!(a >= 0 && x >= 0) || (a == 0 && x == 0) || (isinf(a) && isinf(x))) return NAN;
    if (a == 0 || isinf(x)) return 0;
    if (x == 0 || isinf(a)) return 1;
    if (a > 1e6) return erfc((cbrt(x / a) - 1 + 1 / (9 * a)) * 3 * sqrt(a / 2)) / 2;
    double factor = exp(a * log(x) - x - pc_log_gamma(a + 1));
    if (x < a + 1) {
        double term = 1, sum = 1;
        for (double k = 1; term > sum * DBL_EPSILON; k++) sum += term *= x / (a + k);
        return 1 - factor * sum;
    }
    if (factor == 0) return 0;
    double b = x + 1 - a, c = INFINITY, d = 1 / b, fraction = d, change = 0; /* Lentz's method */
    for (double k = 1; fabs(change - 1) > 4 * DBL_EPSILON; k++) {
        b += 2;
        d = 1 / (b + k * (a - k) * d);
        c = b + k * (a - k) / c;
        fraction *= change = c * d;
    }
    return factor * a * fraction;
}

/* Its derivative in `a` has no closed form, so this is a central difference. */
static inline double upper_gamma_slope(double a, double x) {
    double step = 1e-4 * fmin(a, sqrt(a));
    return (upper_gamma(a + step, x) - upper_gamma(a - step, x)) / (2 * step);
}

#endif
