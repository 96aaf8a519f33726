#include "normalize.h"

#include <math.h>
#include <string.h>

#include "paddle_core/kernels/row_split.h"

/* Where the `line`th of the outer * inner lines starts. */
static inline int64_t line_start(const pck_softmax* job, int64_t line) {
    return line / job->inner * job->length * job->inner + line % job->inner;
}

static void softmax_doubles(void* argument, int64_t begin, int64_t end) {
    const pck_softmax* job = argument;
    int64_t stride = job->inner, stop = job->length * stride;
    for (int64_t line = begin; line < end; line++) {
        const double* x = (const double*)job->x + line_start(job, line);
        double* result = (double*)job->result + line_start(job, line);
        double largest = -INFINITY, total = 0;
        for (int64_t i = 0; i < stop; i += stride) largest = x[i] > largest ? x[i] : largest;
        for (int64_t i = 0; i < stop; i += stride) {
            double shifted = x[i] - largest, power = exp(shifted);
            total += power;
            result[i] = job->logarithm ? shifted : power;
        }
        double log_total = log(total);
        for (int64_t i = 0; i < stop; i += stride) {
            result[i] = job->logarithm ? result[i] - log_total : result[i] / total;
        }
    }
}

void pck_softmax_run(const pc_cpu* cpu, pck_softmax* job) {
    int64_t lines = job->outer * job->inner, strips = (job->inner + PCK_SOFTMAX_STRIP - 1) / PCK_SOFTMAX_STRIP;
    if (job->dtype == PC_FP64) pck_split_rows(cpu, lines, lines * job->length, softmax_doubles, job);
    else pck_split_rows(cpu, job->outer * strips, lines * job->length, PCK_PICK(cpu, pck_softmax_floats), job);
}

static void layer_norm_doubles(void* argument, int64_t begin, int64_t end) {
    const pck_layer_norm* job = argument;
    const double *scale = job->scale, *bias = job->bias;
    for (int64_t row = begin; row < end; row++) {
        const double* x = (const double*)job->x + row * job->length;
        double* result = (double*)job->result + row * job->length;
        double mean = 0, variance = 0;
        for (int64_t i = 0; i < job->length; i++) mean += x[i];
        mean /= (double)job->length;
        for (int64_t i = 0; i < job->length; i++) variance += (x[i] - mean) * (x[i] - mean);
        variance /= (double)job->length;
        double factor = 1 / sqrt(variance + job->epsilon);
        for (int64_t i = 0; i < job->length; i++) {
            result[i] = (x[i] - mean) * factor * (scale ? scale[i] : 1) + (bias ? bias[i] : 0);
        }
        if (job->mean) ((double*)job->mean)[row] = mean;
        if (job->variance) ((double*)job->variance)[row] = variance;
    }
}

void pck_layer_norm_run(const pc_cpu* cpu, pck_layer_norm* job) {
    pck_rows_fn work = job->dtype == PC_FP64 ? layer_norm_doubles : PCK_PICK(cpu, pck_layer_norm_floats);
    pck_split_rows(cpu, job->rows, job->rows * job->length, work, job);
}

#define REAL float
#define NAMED(name) name##_floats
#define EXP expf
#include "normalize_grad.h"

#define REAL double
#define NAMED(name) name##_doubles
#define EXP exp
#include "normalize_grad.h"

void pck_softmax_grad(const pc_cpu* cpu, pck_softmax* job) {
    int64_t lines = job->outer * job->inner;
    pck_rows_fn work = job->dtype == PC_FP64 ? softmax_grad_doubles : softmax_grad_floats;
    pck_split_rows(cpu, lines, lines * job->length, work, job);
}

void pck_layer_norm_grad(const pck_layer_norm* forward, const void* grad, void* x_grad, void* scale_grad,
                         void* bias_grad) {
    if (forward->dtype == PC_FP64) layer_norm_grad_doubles(forward, grad, x_grad, scale_grad, bias_grad);
    else layer_norm_grad_floats(forward, grad, x_grad, scale_grad, bias_grad);
}
