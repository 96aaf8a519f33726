/* Pooling over one to three axes, in either layout. */
#ifndef PADDLE_CORE_KERNELS_POOLING_H
#define PADDLE_CORE_KERNELS_POOLING_H

#include "spatial.h"

typedef enum pck_pooling_kind { PCK_POOL_MAX, PCK_POOL_AVERAGE, PCK_POOL_NORM } pck_pooling_kind;

/* Along one axis, what an output element reads. It may be empty, but lies inside the input. */
typedef struct pck_window {
    int64_t begin;
    int64_t end;
    int64_t weight; /* this axis's factor of an average's divisor */
} pck_window;

typedef struct pck_pooling {
    pck_spatial shape;
    int kind;     /* a pck_pooling_kind */
    double power; /* of PCK_POOL_NORM */
    int64_t size[PCK_SPATIAL_AXES];
    int64_t stride[PCK_SPATIAL_AXES];
    int64_t padding[PCK_SPATIAL_AXES]; /* before the first element */
    int adaptive;                      /* the windows divide the input evenly, whatever the three above say */
    float fraction;                    /* if not 0, where below 1 fractional pooling starts; a size may then be 0 */
    int exclusive;                     /* padding does not count in an average */
    const pck_window* windows[PCK_SPATIAL_AXES];
    float* rows; /* scratch for float32 */
} pck_pooling;

/* For a pooling whose output is not empty: how much scratch it needs, and laying that out. */
int64_t pck_pooling_scratch_bytes(const pc_cpu* cpu, const pck_pooling* pooling);
void pck_pooling_prepare(pck_pooling* pooling, void* scratch);

/* `dtype` is PC_FP32 or PC_FP64. If `mask` is not NULL, it gets each maximum's position in its image. */
void pck_pool(const pc_cpu* cpu, const pck_pooling* pooling, int dtype, void* output, int32_t* mask,
              const void* input);
void pck_pool_gradient(const pc_cpu* cpu, const pck_pooling* pooling, int dtype, void* input_grad,
                       const void* output_grad, const void* input); /* adds to `input_grad` */

/* What the vectorised copies are handed. */
typedef struct pck_pooling_job {
    const pck_pooling* pooling;
    void* output;
    const void* input;
} pck_pooling_job;

typedef struct pck_pooling_gradient_job {
    const pck_pooling* pooling;
    float* input_grad;
    const float *output_grad, *input;
} pck_pooling_gradient_job;

#endif
