/* What the scalar loops of real, integer and complex numbers share. */
#ifndef PADDLE_CORE_KERNELS_POINTWISE_LOOP_H
#define PADDLE_CORE_KERNELS_POINTWISE_LOOP_H

#include <math.h>

#include "pointwise.h"

#if defined(__clang__)
#define INDEPENDENT_ITERATIONS
#else
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

/* Defines a pck_loop. `convert` makes a Parameter of a double. */
#define PCK_LOOP(name, Result, Operand, Parameter, convert, value)                                         \
    static int name(void* out, const void* xs, const void* ys, const void* zs, int64_t count,              \
                    const double* parameters) {                                                            \
        Parameter p = convert(parameters[0]), q = convert(parameters[1]), r = convert(parameters[2]);      \
        int failed = 0;                                                                                    \
        INDEPENDENT_ITERATIONS                                                                             \
        for (int64_t i = 0; i < count; i++) {                                                              \
            Operand x = ((const Operand*)xs)[i], y = ((const Operand*)ys)[i], z = ((const Operand*)zs)[i]; \
            (void)x, (void)y, (void)z, (void)p, (void)q, (void)r;                                          \
            ((Result*)out)[i] = (Result)(value);                                                           \
        }                                                                                                  \
        return failed;                                                                                     \
    }

static inline double round_decimals(double x, double decimals, int half_to_even) {
    if (decimals == 0) return half_to_even ? nearbyint(x) : round(x);
    double factor = pow(10, fabs(decimals));
    double scaled = decimals > 0 ? x * factor : x / factor;
    double whole = half_to_even ? nearbyint(scaled) : round(scaled);
    return decimals > 0 ? whole / factor : whole * factor;
}

#endif
