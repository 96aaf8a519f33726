/* Maximum and average pooling of float32. */
#include <float.h>

#include "pooling.h"
#include "paddle_core/kernels/simd.h"

enum { BLOCK = 4 }; /* vectors in flight, to hide the latency of an add */

typedef struct area {
    const float* corner;
    int64_t depth, height, width;
    int64_t plane_step, row_step, pixel_step;
} area;

PCK_INLINE vf combine(int is_max, vf total, vf value) { return is_max ? vf_max(total, value) : total + value; }

PCK_INLINE float combine_one(int is_max, float total, float value) {
    return is_max ? (total > value ? total : value) : total + value;
}

/* Paddle starts a maximum from the lowest finite number. */
PCK_INLINE float identity(int is_max) { return is_max ? -FLT_MAX : 0.0f; }

/* Pools `vectors` vectors from `offset`; the last has `lanes` lanes. */
PCK_INLINE void pool_vectors(int is_max, int vectors, int lanes, float* target, const area* from, int64_t offset,
                             float scale) {
    vf totals[BLOCK];
    for (int k = 0; k < vectors; k++) totals[k] = vf_splat(identity(is_max));
    for (int64_t depth = 0; depth < from->depth; depth++) {
        for (int64_t height = 0; height < from->height; height++) {
            const float* pixel = from->corner + offset + depth * from->plane_step + height * from->row_step;
            for (int64_t width = 0; width < from->width; width++, pixel += from->pixel_step) {
                for (int k = 0; k < vectors; k++) {
                    vf value = lanes == VF_LANES ? vf_load(pixel + k * VF_LANES) : vf_load_first(pixel, lanes);
                    totals[k] = combine(is_max, totals[k], value);
                }
            }
        }
    }
    for (int k = 0; k < vectors; k++) {
        vf result = is_max ? totals[k] : totals[k] * scale;
        if (lanes == VF_LANES) {
            vf_store(target + offset + k * VF_LANES, result);
        } else {
            vf_store_first(target + offset, result, lanes);
        }
    }
}

/* Pools `count` neighbouring floats, each over the same area. */
PCK_INLINE void pool_span(int is_max, float* target, const area* from, int64_t count, float scale) {
    if (count < VF_LANES) {
        pool_vectors(is_max, 1, (int)count, target, from, 0, scale);
        return;
    }
    int64_t done = 0;
    for (; done + BLOCK * VF_LANES <= count; done += BLOCK * VF_LANES) {
        pool_vectors(is_max, BLOCK, VF_LANES, target, from, done, scale);
    }
    if (done + 2 * VF_LANES <= count) {
        pool_vectors(is_max, 2, VF_LANES, target, from, done, scale);
        done += 2 * VF_LANES;
    }
    for (; done < count; done += VF_LANES) { /* the last vector overlaps the one before it */
        pool_vectors(is_max, 1, VF_LANES, target, from, done + VF_LANES <= count ? done : count - VF_LANES, scale);
    }
}

/* The input rows under an output row, one pixel wide, and their part of an average's divisor. */
PCK_INLINE area rows_under(const pck_pooling_job* job, pck_row row, float* divisor) {
    const pck_spatial* shape = &job->pooling->shape;
    pck_window depth = job->pooling->windows[PCK_DEPTH][row.depth];
    pck_window height = job->pooling->windows[PCK_HEIGHT][row.height];
    int64_t row_step = shape->in[PCK_WIDTH] * shape->inner;
    *divisor = (float)depth.weight * (float)height.weight;
    return (area){(const float*)job->input + pck_input_row_start(shape, row.image, depth.begin, height.begin),
                  depth.end - depth.begin, height.end - height.begin, 1,
                  shape->in[PCK_HEIGHT] * row_step, row_step, shape->inner};
}

PCK_INLINE void pool_pixels(int is_max, const pck_pooling_job* job, int64_t begin, int64_t end) {
    const pck_spatial* shape = &job->pooling->shape;
    const int64_t channels = shape->inner, columns = shape->out[PCK_WIDTH];
    float* target = (float*)job->output + begin * columns * channels;
    pck_row row = pck_output_row(shape, begin);
    for (int64_t number = begin; number < end; number++, pck_next_output_row(shape, &row)) {
        float divisor;
        const area rows = rows_under(job, row, &divisor);
        for (int64_t column = 0; column < columns; column++, target += channels) {
            pck_window width = job->pooling->windows[PCK_WIDTH][column];
            area from = rows;
            from.corner += width.begin * channels;
            from.width = width.end - width.begin;
            pool_span(is_max, target, &from, channels, 1.0f / (divisor * (float)width.weight));
        }
    }
}

/* With one channel to a pixel, the rows are pooled a vector at a time, and then the columns. */
PCK_INLINE void pool_planes(int is_max, const pck_pooling_job* job, int64_t begin, int64_t end, int worker) {
    const pck_spatial* shape = &job->pooling->shape;
    float* pooled = job->pooling->rows + worker * shape->in[PCK_WIDTH];
    float* target = (float*)job->output + begin * shape->out[PCK_WIDTH];
    pck_row row = pck_output_row(shape, begin);
    for (int64_t number = begin; number < end; number++, pck_next_output_row(shape, &row)) {
        float divisor;
        const area rows = rows_under(job, row, &divisor);
        pool_span(is_max, pooled, &rows, shape->in[PCK_WIDTH], 1.0f);
        for (int64_t column = 0; column < shape->out[PCK_WIDTH]; column++) {
            pck_window width = job->pooling->windows[PCK_WIDTH][column];
            float total = identity(is_max);
#pragma GCC unroll 1
            for (int64_t k = width.begin; k < width.end; k++) total = combine_one(is_max, total, pooled[k]);
            *target++ = is_max ? total : total / (divisor * (float)width.weight);
        }
    }
}

PCK_INLINE float pool_whole_plane(int is_max, const float* source, int64_t count) {
    vf totals[BLOCK];
    for (int k = 0; k < BLOCK; k++) totals[k] = vf_splat(identity(is_max));
    int64_t done = 0;
    for (; done + BLOCK * VF_LANES <= count; done += BLOCK * VF_LANES) {
        for (int k = 0; k < BLOCK; k++) totals[k] = combine(is_max, totals[k], vf_load(source + done + k * VF_LANES));
    }
    for (int k = 1; k < BLOCK; k++) totals[0] = combine(is_max, totals[0], totals[k]);
    for (; done + VF_LANES <= count; done += VF_LANES) totals[0] = combine(is_max, totals[0], vf_load(source + done));
    float total = identity(is_max);
    for (int lane = 0; lane < VF_LANES; lane++) total = combine_one(is_max, total, totals[0][lane]);
    for (; done < count; done++) total = combine_one(is_max, total, source[done]);
    return is_max ? total : total / (float)count;
}

static int takes_maximum(const pck_pooling_job* job) { return job->pooling->kind == PCK_POOL_MAX; }

void PCK_NAME(pck_pool_pixels)(const void* job, int64_t begin, int64_t end, int worker) {
    (void)worker;
    if (takes_maximum(job)) {
        pool_pixels(1, job, begin, end);
    } else {
        pool_pixels(0, job, begin, end);
    }
}

void PCK_NAME(pck_pool_planes)(const void* job, int64_t begin, int64_t end, int worker) {
    if (takes_maximum(job)) {
        pool_planes(1, job, begin, end, worker);
    } else {
        pool_planes(0, job, begin, end, worker);
    }
}

void PCK_NAME(pck_pool_whole_planes)(const void* argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const pck_pooling_job* job = argument;
    int64_t count = job->pooling->shape.in[PCK_WIDTH];
    for (int64_t plane = begin; plane < end; plane++) {
        const float* source = (const float*)job->input + plane * count;
        ((float*)job->output)[plane] =
            takes_maximum(job) ? pool_whole_plane(1, source, count) : pool_whole_plane(0, source, count);
    }
}
