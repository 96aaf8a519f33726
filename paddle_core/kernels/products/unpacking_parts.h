/* What unpacking.c shares with its vector loops. */
#ifndef PADDLE_CORE_KERNELS_UNPACKING_PARTS_H
#define PADDLE_CORE_KERNELS_UNPACKING_PARTS_H

#include "unpacking.h"

typedef uint32_t pck_float_bits __attribute__((may_alias));

/* A weight and a scale that lie within these powers of two have a product that neither overflows nor underflows. */
enum { PCK_WEIGHT_EXPONENT = 90, PCK_SCALE_EXPONENT = 32 };

static inline int pck_is_within(uint32_t bits, int exponent) {
    int32_t magnitude = (int32_t)(bits & 0x7FFFFFFF);
    return (magnitude >= (127 - exponent) << 23) & (magnitude <= (127 + exponent) << 23);
}

static inline int pck_is_outlier(uint32_t weight) {
    return (weight << 1 != 0) & !pck_is_within(weight, PCK_WEIGHT_EXPONENT);
}

/* The last bits of a block of weights fill a row of words, which is as wide as the widest vector. */
enum { PCK_BLOCK_WORDS = 16, PCK_WEIGHTS_PER_WORD = 16, PCK_BLOCK_WEIGHTS = PCK_BLOCK_WORDS * PCK_WEIGHTS_PER_WORD };

/* Sets the survey's checksum, and counts the weights that are outliers whatever their scale. */
PCK_DECLARE(void, pck_scan_weights, (pck_survey * survey, const pck_float_bits* weights));
PCK_DECLARE(void, pck_gather_last_bits, (uint32_t * words, const pck_float_bits* weights, int64_t blocks));

#endif
