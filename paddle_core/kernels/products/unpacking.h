/* Rebuilds float32 weights, bit for bit, from their packed form, so that the original need not be kept.
 *
 * No packing needs an inverse of its own: packing the elements' numbers shows where each one went. Dividing by the
 * folded scale gives a weight or one of its two neighbours, and the weight's last two bits tell which. Those bits,
 * and whole copies of the few weights that are too large or too small for this, make up the remainder. */
#ifndef PADDLE_CORE_KERNELS_UNPACKING_H
#define PADDLE_CORE_KERNELS_UNPACKING_H

#include <stddef.h>

#include "paddle_core/kernels/dispatch.h"

/* Weights as they were packed. Weight i has the scale of channel i / channel_stride % channels. */
typedef struct pck_packed_weights {
    /* Stores each weight at least once, multiplied once by its scale. All else that it stores is zero. */
    void (*pack)(const pc_cpu* cpu, float* packed, const float* weights, const float* scales, const void* geometry);
    const void* geometry; /* plain data, which may be copied */
    size_t geometry_bytes;
    const float* packed;
    int64_t packed_floats;
    const float* scales;
    int64_t channels, channel_stride;
} pck_packed_weights;

typedef struct pck_survey {
    int64_t count;
    int64_t outliers; /* at least as many as there are */
    uint32_t checksum;
    int is_scaled;
} pck_survey;

enum { PCK_MOST_UNPACKED = 1 << 30 }; /* a bound on `count` */

pck_survey pck_survey_weights(const pc_cpu* cpu, const pck_packed_weights* form, const float* weights, int64_t count);
size_t pck_remainder_bytes(const pck_survey* survey);
void pck_keep_remainder(const pc_cpu* cpu, const pck_packed_weights* form, const pck_survey* survey, void* remainder,
                        const float* weights);
/* `zeros` is scratch memory of packed_floats + channels floats. Returns whether the checksum is the survey's. */
int pck_unpack_weights(const pc_cpu* cpu, const pck_packed_weights* form, const pck_survey* survey,
                       const void* remainder, float* weights, float* zeros);

#endif
