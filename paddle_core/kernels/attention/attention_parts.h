/* What attention.c, which shares out the work, has in common with the kernels that do it. */
#ifndef PADDLE_CORE_KERNELS_ATTENTION_PARTS_H
#define PADDLE_CORE_KERNELS_ATTENTION_PARTS_H

#include "attention.h"
#include "paddle_core/kernels/dispatch.h"

/* A tile of scores has up to this many vectors of queries, and this many keys. */
enum { PCK_QUERY_VECTORS = 3, PCK_KEY_BLOCK = 96 };

typedef struct pck_attention_sizes {
    int64_t lanes;
    int64_t heads; /* the matrices of a stack: those of the whole batch */
    int64_t queries, keys, depth, width;
    int64_t key_pitch, value_pitch; /* of packed rows, in floats; 0 to read them in place */
    int by_rows;                    /* the queries are too few to fill a vector, and go one by one */
} pck_attention_sizes;

/* One thread's memory. */
typedef struct pck_attention_worker {
    float *scores, *operand;      /* each a tile, or a whole row */
    int32_t *region, *turned;     /* as large */
    float *queries, *sums;        /* [depth, a tile's queries] and [width, a tile's queries] */
    float *keys, *values;         /* one head's, packed */
    const float *packed_keys, *packed_values; /* where those came from */
    float key_bound;              /* the largest magnitude among them; not finite if a key or a value is not */
} pck_attention_worker;

#define PCK_ATTEND_PARAMETERS                                                                                   \
    (const pck_attention* attention, const pck_attention_sizes* sizes, pck_attention_worker* worker, int64_t head, \
     int64_t begin, int64_t end)

PCK_DECLARE(int, pck_attention_lanes, (void));

/* Each computes the results of one head's queries from `begin` to `end`. */
PCK_DECLARE(void, pck_attend_by_tiles, PCK_ATTEND_PARAMETERS);
PCK_DECLARE(void, pck_attend_by_rows, PCK_ATTEND_PARAMETERS);

#endif
