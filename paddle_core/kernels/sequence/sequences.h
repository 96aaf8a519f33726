/* Reducing the rows of a sequence to one, and finding its best path of tags. `dtype` is PC_FP32 or PC_FP64. */
#ifndef PADDLE_CORE_KERNELS_SEQUENCES_H
#define PADDLE_CORE_KERNELS_SEQUENCES_H

#include <stdint.h>

/* `count` is at least 1. */
void pck_sum_rows(int dtype, void* target, const void* rows, int64_t count, int64_t width, double divisor);

/* `positions` is NULL, or gets the row of each first maximum, counted from `first_row`. */
void pck_max_rows(int dtype, void* target, int32_t* positions, const void* rows, int64_t count, int64_t width,
                  int64_t first_row);

/* The softmax of elements `begin` to `end`. */
void pck_softmax_span(int dtype, void* target, const void* source, int64_t begin, int64_t end);

typedef struct pck_chain {
    int dtype;
    int64_t tags;            /* from 1 to INT32_MAX */
    const void* transitions; /* tags + 2 rows: the scores of starting, of stopping, and of leaving each tag */
    void* scores;            /* scratch: 2 * tags elements */
    int32_t* origins;        /* scratch: tags for each step */
} pck_chain;

/* Viterbi's algorithm over `length` rows of emissions, at least 1. Returns the path's score. */
double pck_best_path(const pck_chain* chain, int64_t* path, const void* emissions, int64_t length);

#endif
