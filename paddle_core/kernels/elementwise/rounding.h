/* Simulated quantisation of float32. */
#ifndef PADDLE_CORE_KERNELS_ROUNDING_H
#define PADDLE_CORE_KERNELS_ROUNDING_H

#include "paddle_core/cpu.h"

/* target = round(clamp(source * gain, low, high)) * multiplier / divisor. `target` may be `source`. */
typedef struct pck_rounding {
    float* target;
    const float* source;
    float gain;
    float low, high; /* at most 2^22 from zero */
    int ties_to_even;
    float multiplier, divisor;
} pck_rounding;

void pck_round_to_levels(const pc_cpu* cpu, const pck_rounding* rounding, int64_t count);

#endif
