/* Weight updates, and the sums that gradients need. `dtype` is PC_FP32 or PC_FP64 throughout. */
#ifndef PADDLE_CORE_KERNELS_UPDATE_H
#define PADDLE_CORE_KERNELS_UPDATE_H

#include <stdint.h>

typedef enum pck_rule { PCK_SGD, PCK_MOMENTUM, PCK_NESTEROV, PCK_ADAM } pck_rule;

/* One optimiser step on one parameter. */
typedef struct pck_update {
    int rule, dtype;
    const void* old[3];    /* the state: the parameter, then the velocity or Adam's two moments */
    double rate;           /* for Adam, with the bias correction in it */
    double beta1, beta2;   /* beta1 is also the momentum */
    double epsilon;
    double gradient_scale; /* momentum only */
    double decay;          /* momentum: adds decay * param to the gradient. Adam: shrinks param by this share */
} pck_update;

/* Renews `count` elements of the state, from `offset` on, into `fresh` from `fresh_offset` on. Nothing may overlap. */
void pck_update_span(const pck_update* update, int64_t offset, void* const* fresh, int64_t fresh_offset,
                     const void* gradient, int64_t count);

/* out = x + y; `out` may be either. */
void pck_accumulate(int dtype, void* out, const void* x, const void* y, int64_t count);

typedef struct pck_row_place {
    int64_t id, position;
} pck_row_place;

/* Fills `places` in order of id, then position, and returns the number of distinct ids. It needs room for 2 * count. */
int64_t pck_sort_rows(pck_row_place* places, const int64_t* ids, int64_t count);
/* Adds up the rows that share an id. `merged_ids` and `merged` get one entry for each distinct id. */
void pck_merge_rows(int dtype, int64_t* merged_ids, void* merged, const pck_row_place* places, const void* rows,
                    int64_t count, int64_t width);

#endif
