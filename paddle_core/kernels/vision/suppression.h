/* Non-maximum suppression of upright boxes, each xmin, ymin, xmax, ymax. */
#ifndef PADDLE_CORE_KERNELS_SUPPRESSION_H
#define PADDLE_CORE_KERNELS_SUPPRESSION_H

#include <stdint.h>

typedef struct pck_suppression {
    int dtype;             /* of boxes and scores: PC_FP32 or PC_FP64 */
    double min_score;      /* a candidate's score is above this */
    int64_t candidates;    /* how many of the best are considered */
    int64_t survivors;     /* how many are kept, at most */
    double max_overlap;    /* the intersection over union that a box may have with a better one */
    double decay;          /* if below 1, scales max_overlap after each kept box, down to 0.5 */
    double edge;           /* added to every width and height: 1 for inclusive pixel coordinates */
    int touching_overlaps; /* boxes that only touch are compared, so an empty one suppresses its twin */
} pck_suppression;

enum { PCK_SUPPRESSION_BYTES_PER_BOX = 64 };

/* Writes the numbers of the boxes that survive to `kept`, best first, and returns how many.
 * Of equal scores the first wins. `scratch` has PCK_SUPPRESSION_BYTES_PER_BOX for each box. */
int64_t pck_suppress(const pck_suppression* rule, int64_t* kept, const void* boxes, const void* scores, int64_t count,
                     void* scratch);

/* Matrix NMS: gives each candidate in `decayed` what its overlaps with better ones leave of its score, by a
 * Gaussian if `sigma` is not NULL, else linearly. Of `rule` it reads the dtype, min_score, candidates and edge. */
void pck_decay_scores(const pck_suppression* rule, const double* sigma, void* decayed, const void* boxes,
                      const void* scores, int64_t count, void* scratch);

#endif
