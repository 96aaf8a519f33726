/* Maximum and average pooling of channels-last levels. */
#ifndef PADDLE_CORE_KERNELS_INT8_POOL_H
#define PADDLE_CORE_KERNELS_INT8_POOL_H

#include "paddle_core/kernels/window.h"
#include "requantize.h"

enum { PCK_MOST_POOLED_LEVELS = INT32_MAX / UINT8_MAX };

/* Every window meets the input, and has at most PCK_MOST_POOLED_LEVELS. An average leaves the padding out. */
typedef struct pck_int8_pooling {
    int64_t batch, channels;
    pck_window_axis y, x;
    int is_average;
    int keeps_levels; /* the largest levels are the result's as they are */
    pck_operand input;
    pck_requantization* result;
} pck_int8_pooling;

/* A pck_rows_fn over the output's rows of all images. */
PCK_DECLARE(void, pck_int8_pool_rows, (void* pooling, int64_t begin, int64_t end));

void pck_int8_pool(const pc_cpu* cpu, pck_int8_pooling* pooling);

#endif
