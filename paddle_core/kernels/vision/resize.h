/* Resizing over one to three axes, in either layout. */
#ifndef PADDLE_CORE_KERNELS_RESIZE_H
#define PADDLE_CORE_KERNELS_RESIZE_H

#include "spatial.h"

/* Each is the number of input elements that an output element reads along one axis. */
typedef enum pck_resize_method { PCK_NEAREST = 1, PCK_LINEAR = 2, PCK_CUBIC = 4 } pck_resize_method;

typedef enum pck_sampling {
    PCK_FROM_ORIGIN,    /* output k lies at ratio * k */
    PCK_ALIGN_CORNERS,  /* the same, but the nearest element is found by rounding */
    PCK_ALIGN_CENTRES   /* output k lies at ratio * (k + 0.5) - 0.5 */
} pck_sampling;

enum { PCK_MAX_TAPS = 4 };

typedef struct pck_tap {
    int32_t index;
    float weight;
} pck_tap;

typedef struct pck_resize {
    pck_spatial shape; /* no size is 0 or above INT32_MAX */
    int axes;          /* how many of the last axes are resized; a cubic resize has at most 2 */
    int method;        /* a pck_resize_method */
    int sampling;      /* a pck_sampling */
    float ratio[PCK_SPATIAL_AXES];
    int tap_count[PCK_SPATIAL_AXES];
    const pck_tap* taps[PCK_SPATIAL_AXES]; /* tap_count for each output position */
    float* rows;                           /* scratch for float32 */
} pck_resize;

/* For a resize whose output is not empty: how much scratch it needs, and laying that out. */
int64_t pck_resize_scratch_bytes(const pc_cpu* cpu, const pck_resize* resize);
void pck_resize_prepare(pck_resize* resize, void* scratch);

typedef struct pck_resize_job {
    const pck_resize* resize;
    int dtype; /* any for PCK_NEAREST, else PC_FP32, PC_FP64 or PC_UINT8 */
    void* output;
    const void* input;
    /* These two are for float32 only. */
    const float* addend;  /* NULL, or what is added to the result; it may be `output` */
    int64_t pixel_stride; /* of the output: shape.inner, or more to fill some of its channels */
} pck_resize_job;

/* Several jobs must have the same output rows, of which each fills its own channels. */
void pck_resize_run(const pc_cpu* cpu, const pck_resize_job* jobs, int count);

/* Adds to `input_grad`. `dtype` is PC_FP32 or PC_FP64. */
void pck_resize_gradient(const pck_resize* resize, int dtype, void* input_grad, const void* output_grad);

/* A linear or cubic resize of two axes, or with `transposed` its gradient. It needs no pck_resize_prepare, and adds to
 * `target`. `halfway` holds zeros for images of the output's height and the input's width. */
void pck_resize_antialiased(const pck_resize* resize, int dtype, int transposed, void* target, const void* source,
                            void* halfway);

/* Keys' cubic convolution, at a distance from 0 to 2. */
static inline double pck_cubic_weight(double distance, double a) {
    if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    return ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

/* The input rows that an output row mixes: where each starts, and its weight. Returns how many. */
static inline int pck_resize_sources(const pck_resize* resize, pck_row row, int64_t* starts, float* weights) {
    int count = 0;
    const pck_tap* depths = resize->taps[PCK_DEPTH] + row.depth * resize->tap_count[PCK_DEPTH];
    const pck_tap* heights = resize->taps[PCK_HEIGHT] + row.height * resize->tap_count[PCK_HEIGHT];
    for (int i = 0; i < resize->tap_count[PCK_DEPTH]; i++) {
        for (int j = 0; j < resize->tap_count[PCK_HEIGHT]; j++, count++) {
            starts[count] = pck_input_row_start(&resize->shape, row.image, depths[i].index, heights[j].index);
            weights[count] = depths[i].weight * heights[j].weight;
        }
    }
    return count;
}

#endif
