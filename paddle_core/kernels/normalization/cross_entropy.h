/* Softmax with cross-entropy, on scores of shape [outer, classes, inner] in float32 or float64. */
#ifndef PADDLE_CORE_KERNELS_CROSS_ENTROPY_H
#define PADDLE_CORE_KERNELS_CROSS_ENTROPY_H

#include <stdint.h>

typedef struct pck_cross_entropy {
    int dtype;
    int use_softmax;       /* else the scores are probabilities already */
    int64_t outer, classes, inner;
    const int64_t* labels; /* [outer, inner], each a class or -1 to ignore; NULL for soft labels */
    const void* soft_labels;
} pck_cross_entropy;

/* `loss` is [outer, inner]. `softmax` is written only with use_softmax. */
void pck_cross_entropy_forward(const pck_cross_entropy* task, void* softmax, void* loss, const void* scores);
/* `softmax_gradient` may be NULL. */
void pck_cross_entropy_backward(const pck_cross_entropy* task, void* scores_gradient, const void* softmax,
                                const void* loss_gradient, const void* softmax_gradient);

#endif
