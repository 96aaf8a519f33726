/* Winograd's F(4x4, 3x3): a tile of 6 by 6 pixels becomes 36 points, each point is multiplied by a matrix of its own,
 * and the 36 sums give 4 by 4 outputs. Other filters are cut into subfilters of at most 3 by 3 taps. */
#ifndef PADDLE_CORE_KERNELS_WINOGRAD_H
#define PADDLE_CORE_KERNELS_WINOGRAD_H

#include "conv_parts.h"

enum {
    PCK_WINOGRAD_TAPS = 3,
    PCK_WINOGRAD_TILE = 4,
    PCK_WINOGRAD_SPAN = 6,
    PCK_WINOGRAD_POINTS = PCK_WINOGRAD_SPAN * PCK_WINOGRAD_SPAN,
    PCK_WINOGRAD_CHANNELS = 16,  /* of transformed input lie together */
    PCK_WINOGRAD_DEPTH_UNIT = 4, /* input channels are padded to a multiple of this */
    PCK_WINOGRAD_TILE_UNIT = 4,  /* and a block has room for a multiple of this many tiles */
    PCK_WINOGRAD_SLICE = 32,     /* the input channels of a filter that are transformed at a time */
    PCK_WINOGRAD_MOST_VECTORS = 3
};

/* Which of a subfilter's three taps along one axis exist. Without the first, point 0 of the transformed filter is zero
 * and is skipped; without the last, so is point 5. */
typedef struct pck_winograd_taps {
    int first, end;
} pck_winograd_taps;

static inline int pck_winograd_first_point(pck_winograd_taps taps) { return taps.first > 0; }
static inline int pck_winograd_end_point(pck_winograd_taps taps) {
    return PCK_WINOGRAD_SPAN - (taps.end < PCK_WINOGRAD_TAPS);
}
static inline int pck_winograd_has_point(pck_winograd_taps taps, int point) {
    return point >= pck_winograd_first_point(taps) && point < pck_winograd_end_point(taps);
}
static inline int pck_winograd_points(pck_winograd_taps taps) {
    return pck_winograd_end_point(taps) - pck_winograd_first_point(taps);
}

/* The input or the output of some tiles side by side, at most a unit of them. Steps count floats. */
typedef struct pck_winograd_run {
    int tiles;
    int64_t offset; /* of its first pixel, which may lie outside the image */
    int64_t row_step, column_step;
    int first_row, end_row, first_column, end_column; /* those inside the image */
} pck_winograd_run;

/* Transformed input is [channel / 16][point][tile][channel % 16], and its points are `stride` floats apart. */
PCK_DECLARE(void, pck_winograd_input,
            (float* points, int64_t stride, const pck_winograd_run* run, const float* input, int64_t channels));

/* A subfilter for `depth` input channels and one panel of `vectors` vectors of outputs. */
typedef struct pck_winograd_filter {
    const float* weights; /* [tap or point][input channel][output], without those that are zero */
    int is_transformed;
    pck_winograd_taps y, x;
    int64_t depth;
    int vectors;
    const float* zeros; /* as many as one tap has weights */
} pck_winograd_filter;

static inline int64_t pck_winograd_planes(pck_winograd_taps y, pck_winograd_taps x, int is_transformed) {
    if (is_transformed) return pck_winograd_points(y) * pck_winograd_points(x);
    return (y.end - y.first) * (x.end - x.first);
}

/* The points in one row of a filter that is not yet transformed, `stride` floats apart. */
PCK_DECLARE(void, pck_winograd_filter_row, (float* points, int64_t stride, const pck_winograd_filter* filter, int row));

/* Sums are [point][tile][output of the panel], with room for as many tiles as the transformed input has. */
static inline int64_t pck_winograd_sum_stride(int64_t stride, int vectors, int lanes) {
    return (int64_t)((uint64_t)stride / PCK_WINOGRAD_CHANNELS) * vectors * lanes;
}

/* `spare` has room for one row of the transformed filter. */
PCK_DECLARE(void, pck_winograd_multiply,
            (float* sums, int accumulates, const float* points, int64_t stride, int64_t tiles,
             const pck_winograd_filter* filter, float* spare));

/* Returns whether the run's sums were all finite. */
PCK_DECLARE(int, pck_winograd_output,
            (float* output, int64_t channels, const pck_winograd_run* run, const pck_epilogue* epilogue,
             const float* sums, int64_t stride));

#endif
