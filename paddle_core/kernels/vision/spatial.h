/* What pooling and resizing share: one view of an image in any layout, and work split by rows. */
#ifndef PADDLE_CORE_KERNELS_SPATIAL_H
#define PADDLE_CORE_KERNELS_SPATIAL_H

#include <stddef.h>
#include <stdint.h>

#include "paddle_core/cpu.h"

enum { PCK_DEPTH, PCK_HEIGHT, PCK_WIDTH, PCK_SPATIAL_AXES };

/* Memory is [outer, depth, height, width, inner]. The channels are `inner` if they come last, else
 * part of `outer`. An image with fewer than three axes has 1 for the leading ones. */
typedef struct pck_spatial {
    int64_t outer;
    int64_t inner;
    int64_t in[PCK_SPATIAL_AXES];
    int64_t out[PCK_SPATIAL_AXES];
} pck_spatial;

/* An output row holds out[PCK_WIDTH] * inner elements. */
typedef struct pck_row {
    int64_t image;
    int64_t depth;
    int64_t height;
} pck_row;

static inline int64_t pck_volume(const int64_t* sizes) {
    return sizes[PCK_DEPTH] * sizes[PCK_HEIGHT] * sizes[PCK_WIDTH];
}

static inline int64_t pck_output_rows(const pck_spatial* shape) {
    return shape->outer * shape->out[PCK_DEPTH] * shape->out[PCK_HEIGHT];
}

static inline pck_row pck_output_row(const pck_spatial* shape, int64_t number) {
    int64_t plane = number / shape->out[PCK_HEIGHT];
    return (pck_row){plane / shape->out[PCK_DEPTH], plane % shape->out[PCK_DEPTH], number % shape->out[PCK_HEIGHT]};
}

static inline void pck_next_output_row(const pck_spatial* shape, pck_row* row) {
    if (++row->height < shape->out[PCK_HEIGHT]) return;
    row->height = 0;
    if (++row->depth < shape->out[PCK_DEPTH]) return;
    row->depth = 0;
    row->image++;
}

/* Where a row of the input starts, in elements. */
static inline int64_t pck_input_row_start(const pck_spatial* shape, int64_t image, int64_t depth, int64_t height) {
    int64_t row = (image * shape->in[PCK_DEPTH] + depth) * shape->in[PCK_HEIGHT] + height;
    return row * shape->in[PCK_WIDTH] * shape->inner;
}

typedef void (*pck_rows_fn)(const void* job, int64_t begin, int64_t end, int worker);

/* Covers rows 0 .. count - 1, on several threads if `elements` of memory traffic are worth it. */
void pck_for_rows(const pc_cpu* cpu, int64_t count, int64_t elements, pck_rows_fn rows, const void* job);

#endif
