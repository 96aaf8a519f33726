/* Reading, writing and searching along one axis. Indices have been checked by the caller. */
#ifndef PADDLE_CORE_KERNELS_INDEXING_H
#define PADDLE_CORE_KERNELS_INDEXING_H

#include <stddef.h>
#include <stdint.h>

/* A row-major tensor seen as [outer][length][inner], around the axis that is worked on. */
typedef struct pck_axis {
    int64_t outer, length, inner;
} pck_axis;

/* picked[o][k] = table[o][indices[k]], or zeros where the index is -1. */
void pck_gather(void* picked, const void* table, pck_axis axis, const int64_t* indices, int64_t count,
                size_t item_size);

/* table[o][indices[k]] += picked[o][k], skipping an index of -1. For the dtypes of pck_add_into. */
void pck_scatter_add(void* table, const void* picked, pck_axis axis, const int64_t* indices, int64_t count,
                     int dtype);

/* target[k] = condition[k] ? yes[k] : no[k], where a NULL source stands for zeros. */
void pck_select(void* target, const uint8_t* condition, const void* yes, const void* no, int64_t count,
                size_t item_size);

/* The first position of the largest or smallest value, as [outer][inner]. As in Paddle, a NaN never wins.
 * For float32, float64, uint8, int16, int32 and int64. */
void pck_arg_extreme(int64_t* positions, const void* source, pck_axis axis, int dtype, int largest);

typedef struct pck_ranked {
    uint64_t key;
    int64_t position;
} pck_ranked;

/* The k largest or smallest values in order, as [outer][k][inner]. A NaN is the largest of all, and of equal
 * values the first comes first. `heap` has room for k. For float32, float64, int32 and int64. */
void pck_top_k(void* values, int64_t* positions, const void* source, pck_axis axis, int dtype, int64_t k,
               int largest, pck_ranked* heap);

#endif
