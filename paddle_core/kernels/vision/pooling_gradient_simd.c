/* The gradients of maximum and average pooling, for float32 images whose channels come last. */
#include <math.h>

#include "paddle_core/kernels/products/epilogue_simd.h"
#include "pooling.h"

typedef struct area {
    int64_t image;
    pck_window depth, height, width;
} area;

/* `place` counts a window's pixels. */
#define FOR_EACH_PIXEL(shape, box)                                                                         \
    for (int64_t depth = (box).depth.begin, place = 0; depth < (box).depth.end; depth++)                   \
        for (int64_t height = (box).height.begin; height < (box).height.end; height++)                     \
            for (int64_t start = pck_input_row_start(shape, (box).image, depth, height),                   \
                         at = start + (box).width.begin * (shape)->inner;                                  \
                 at < start + (box).width.end * (shape)->inner; at += (shape)->inner, place++)

enum { MOST_VECTORS = 4 };

PCK_INLINE void add_to(float* target, vf share, int lanes) {
    vf_store_most(target, vf_load_most(target, lanes) + share, lanes);
}

/* For some vectors of channels, from `channel` on. The first of the largest elements takes a maximum's gradient, and
 * NaN and minus infinity take none. */
PCK_INLINE void spread(const pck_pooling_gradient_job* job, area box, const float* grads, int64_t channel, int vectors,
                       int lanes) {
    const pck_spatial shape = job->pooling->shape;
    const float* input = job->input + channel;
    float* target = job->input_grad + channel;
    vf shares[MOST_VECTORS], largest[MOST_VECTORS], best[MOST_VECTORS];
    PCK_UNROLL for (int v = 0; v < vectors; v++) {
        shares[v] = vf_load_most(grads + channel + v * VF_LANES, lanes);
        largest[v] = vf_splat(-INFINITY), best[v] = (vf)((vi){0} - 1);
    }
    if (job->pooling->kind == PCK_POOL_AVERAGE) {
        float divisor = (float)box.depth.weight * (float)box.height.weight * (float)box.width.weight;
        PCK_UNROLL for (int v = 0; v < vectors; v++) shares[v] /= divisor;
        FOR_EACH_PIXEL(&shape, box) {
            PCK_UNROLL for (int v = 0; v < vectors; v++) add_to(target + at + v * VF_LANES, shares[v], lanes);
        }
        return;
    }
    FOR_EACH_PIXEL(&shape, box) {
        PCK_UNROLL for (int v = 0; v < vectors; v++) {
            vf value = vf_load_most(input + at + v * VF_LANES, lanes);
            best[v] = vf_select(value > largest[v], (vf)((vi){0} + (int32_t)place), best[v]);
            largest[v] = vf_max(value, largest[v]);
        }
    }
    FOR_EACH_PIXEL(&shape, box) {
        PCK_UNROLL for (int v = 0; v < vectors; v++) {
            add_to(target + at + v * VF_LANES, (vf)(((vi)best[v] == (int32_t)place) & (vi)shares[v]), lanes);
        }
    }
}

/* Windows overlap, so a thread takes whole images. */
void PCK_NAME(pck_pool_gradient_images)(const void* argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const pck_pooling_gradient_job job = *(const pck_pooling_gradient_job*)argument;
    const pck_pooling pooling = *job.pooling;
    const pck_spatial* shape = &pooling.shape;
    const float* grads = job.output_grad + begin * pck_volume(shape->out) * shape->inner;
    for (pck_row row = {.image = begin}; row.image < end; pck_next_output_row(shape, &row)) {
        for (int64_t column = 0; column < shape->out[PCK_WIDTH]; column++, grads += shape->inner) {
            area box = {row.image, pooling.windows[PCK_DEPTH][row.depth], pooling.windows[PCK_HEIGHT][row.height],
                        pooling.windows[PCK_WIDTH][column]};
            int64_t channel = 0;
            for (; channel + MOST_VECTORS * VF_LANES <= shape->inner; channel += MOST_VECTORS * VF_LANES) {
                spread(&job, box, grads, channel, MOST_VECTORS, VF_LANES);
            }
            for (; channel < shape->inner; channel += VF_LANES) {
                spread(&job, box, grads, channel, 1, vf_lanes_for(shape->inner - channel));
            }
        }
    }
}
