/* The gradients of the norms that scale and shift each channel: batch, instance and group norm. */
#ifndef PADDLE_CORE_KERNELS_NORM_GRADIENT_H
#define PADDLE_CORE_KERNELS_NORM_GRADIENT_H

#include "paddle_core/kernels/dispatch.h"

/* `x` and the gradients of x and y are [batch, pixels, channels] or [batch, channels, pixels], and not empty. */
typedef struct pck_norm_gradient {
    int64_t batch, channels, pixels;
    int channels_last, dtype; /* PC_FP32 or PC_FP64, for every array */
    int64_t groups;           /* of each image, with statistics of their own. If 0, a channel's span the batch. */
    double epsilon;
    int is_fixed;                /* the statistics do not depend on x; then `groups` is 0 */
    const void *mean, *variance; /* if they are fixed. Both may be NULL, for no normalising at all. */
    const void *x, *y_grad;
    const void* scale;                     /* may be NULL */
    void *x_grad, *scale_grad, *bias_grad; /* any may be NULL */
} pck_norm_gradient;

int64_t pck_norm_gradient_scratch_bytes(const pck_norm_gradient* norm);
/* The order of the sums does not depend on the number of threads. */
void pck_norm_gradient_run(const pc_cpu* cpu, const pck_norm_gradient* norm, void* scratch);

/* Private: a loop over [rows, columns] of x and of y's gradient g, with numbers for each column. d is x - mean. */
typedef enum pck_norm_step {
    PCK_SUM_X,      /* sums[0] += x */
    PCK_SUM_TERMS,  /* sums[0 .. 2] += d * d, g and g * d */
    PCK_APPLY,      /* result = g * factor + d * slope + offset */
    PCK_APPLY_FIXED /* result = g * factor */
} pck_norm_step;

typedef struct pck_norm_rows {
    int step, dtype;
    int64_t rows, columns;
    const void *x, *g;
    void* result;
    const void *mean, *factor, *slope, *offset;
    void* sums[3];
} pck_norm_rows;

PCK_DECLARE(void, pck_norm_step_rows, (const pck_norm_rows* rows));

#endif
