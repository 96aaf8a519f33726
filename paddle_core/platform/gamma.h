/* The one function of the C library's mathematics that differs between systems. */
#ifndef PADDLE_CORE_PLATFORM_GAMMA_H
#define PADDLE_CORE_PLATFORM_GAMMA_H

#include <math.h>

/* POSIX's lgamma writes the sign to a global, on which threads would race. Microsoft's does not. */
static inline double pc_log_gamma(double x) {
#if defined(_WIN32)
    return lgamma(x);
#else
    extern double lgamma_r(double, int*);
    int sign;
    return lgamma_r(x, &sign);
#endif
}

#endif
