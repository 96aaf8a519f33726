/* The loops of norm_gradient.c. The compiler vectorises them across the columns. */
#include "norm_gradient.h"
#include "paddle_core/kernels/simd.h"
#include "paddle_core/value.h"

#define FOR_EACH_ELEMENT                                                                                         \
    for (int64_t start = 0; start < end; start += columns)                                                       \
        for (int64_t column = 0, at = start; column < columns; column++, at++)

#define DEFINE_STEPS(name, Real)                                                                                 \
    static void name(const pck_norm_rows* job, Real* restrict result, Real* restrict first,                      \
                     Real* restrict second, Real* restrict third) {                                              \
        const int64_t columns = job->columns, end = job->rows * columns;                                         \
        const Real *x = job->x, *g = job->g, *mean = job->mean;                                                  \
        const Real *factor = job->factor, *slope = job->slope, *offset = job->offset;                            \
        if (job->step == PCK_SUM_X) {                                                                            \
            FOR_EACH_ELEMENT first[column] += x[at];                                                             \
        } else if (job->step == PCK_SUM_TERMS) {                                                                 \
            FOR_EACH_ELEMENT {                                                                                   \
                Real d = x[at] - mean[column];                                                                   \
                first[column] += d * d, second[column] += g[at], third[column] += g[at] * d;                     \
            }                                                                                                    \
        } else if (job->step == PCK_APPLY) {                                                                     \
            FOR_EACH_ELEMENT {                                                                                   \
                result[at] = g[at] * factor[column] + ((x[at] - mean[column]) * slope[column] + offset[column]); \
            }                                                                                                    \
        } else {                                                                                                 \
            FOR_EACH_ELEMENT result[at] = g[at] * factor[column];                                                \
        }                                                                                                        \
    }

DEFINE_STEPS(step_floats, float)
DEFINE_STEPS(step_doubles, double)

void PCK_NAME(pck_norm_step_rows)(const pck_norm_rows* rows) {
    if (rows->dtype == PC_FP32) step_floats(rows, rows->result, rows->sums[0], rows->sums[1], rows->sums[2]);
    else step_doubles(rows, rows->result, rows->sums[0], rows->sums[1], rows->sums[2]);
}
