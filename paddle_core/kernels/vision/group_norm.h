/* Group norm of channels-last float32 images, with an epilogue. Instance norm has a group for each channel. */
#ifndef PADDLE_CORE_KERNELS_GROUP_NORM_H
#define PADDLE_CORE_KERNELS_GROUP_NORM_H

#include "paddle_core/kernels/products/epilogue.h"

/* No size is 0. */
typedef struct pck_group_norm {
    int64_t batch, pixels, channels, groups;
    double epsilon;
    const float *scale, *bias; /* either may be NULL */
    const float* factors;      /* one for each channel, applied before the epilogue */
    pck_epilogue epilogue;
} pck_group_norm;

int64_t pck_group_norm_scratch_bytes(const pc_cpu* cpu, const pck_group_norm* norm);
/* `output` may be `input`, unless that is an addend too. */
void pck_group_norm_run(const pc_cpu* cpu, const pck_group_norm* norm, float* output, const float* input,
                        void* scratch);

/* Private. Adds each channel's values to `sums`, and their squares to `squares`. */
PCK_DECLARE(void, pck_add_moments,
            (double* sums, double* squares, const float* input, int64_t pixels, int64_t channels));

#endif
