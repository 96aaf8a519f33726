/* The channels of two channels-last float32 images in turns, as a concat and a shuffle of two groups give them. */
#ifndef PADDLE_CORE_KERNELS_INTERLEAVE_H
#define PADDLE_CORE_KERNELS_INTERLEAVE_H

#include "paddle_core/kernels/dispatch.h"

/* The result is cut into one or two equal parts, each with an even number of channels. */
typedef struct pck_interleaving {
    const float* sources[2];
    float* parts[2];
    int64_t pixels, channels; /* of a source */
    int part_count;
} pck_interleaving;

void pck_interleave(const pc_cpu* cpu, const pck_interleaving* job);

PCK_DECLARE(void, pck_interleave_pixels, (const void* job, int64_t begin, int64_t end, int worker));

#endif
