/* Convolutions whose groups have too few outputs to fill a vector: depthwise ones of any shape, and the like.
 *
 * Each vector of outputs is a sum of depthwise convolutions, one for each input of a group. They read *planes*: copies
 * of a band of the input with one vector to a pixel, zeros on both sides, and the columns sorted by their remainder
 * after division by the stride. So the pixels of a tile are neighbours for every tap, and all of them exist.
 *
 * A transposed convolution is a plain one with its filter flipped, over an input whose pixels are spread apart by
 * zeros. The planes hold the zeros within a row, but no rows of them. */
#ifndef PADDLE_CORE_KERNELS_GROUPED_H
#define PADDLE_CORE_KERNELS_GROUPED_H

#include "conv_parts.h"

enum { PCK_GROUPED_MARGIN = 12 }; /* zeros beside a row: as many as the widest tile has pixels */

/* Where a tap of the first output of a row lies in a plane's row, counted in pixels. */
typedef struct pck_grouped_tap {
    int64_t column, offset; /* among those of its remainder, and in all */
} pck_grouped_tap;

typedef struct pck_grouped {
    const pck_conv_layer* layer;
    pck_window_axis y, x;       /* of the plain convolution */
    int64_t y_spread, x_spread; /* from one pixel of the real input to the next */
    int64_t y_tap_step;         /* from one tap that meets a real row to the next */
    int64_t members;            /* the inputs of a group */
    /* If a group's inputs lie in the same lanes as its outputs, one plane serves them all. The sums then change lanes
     * from one member to the next, and so meet each input in turn. */
    int swaps_lanes;
    int64_t columns, row_pixels, plane_pixels; /* the first are those of one remainder, without the margin */
    const pck_grouped_tap* taps;
} pck_grouped;

/* In this order of members, each swap is of one bit of the lane's number, and the sums end in their own lanes. */
static inline int64_t pck_swapped_bits(int64_t members, int64_t member) {
    int64_t left = members - 1 - member;
    return left ^ left >> 1;
}

/* Output rows `first` .. `first + count` of one image, for the vector that starts at `channel`. `output` is at row
 * `first`. The margins of `planes` hold zeros. */
PCK_DECLARE(void, pck_grouped_band,
            (const pck_grouped* grouped, const pck_epilogue* epilogue, float* output, const float* image, int64_t first,
             int64_t count, int64_t channel, float* planes));

#endif
