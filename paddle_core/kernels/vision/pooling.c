#include "pooling.h"

#include <float.h>
#include <math.h>

#include "paddle_core/kernels/dispatch.h"
#include "paddle_core/kernels/reals.h"

PCK_DECLARE(void, pck_pool_pixels, (const void* job, int64_t begin, int64_t end, int worker));
PCK_DECLARE(void, pck_pool_planes, (const void* job, int64_t begin, int64_t end, int worker));
PCK_DECLARE(void, pck_pool_whole_planes, (const void* job, int64_t begin, int64_t end, int worker));
PCK_DECLARE(void, pck_pool_gradient_images, (const void* job, int64_t begin, int64_t end, int worker));

enum { PIXELS_WORTH_TWO_PASSES = 256 };

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
    return value < low ? low : value > high ? high : value;
}

/* Graham's pseudo-random windows. Their edges jump, so the arithmetic is float32, as in Paddle. */
static pck_window fractional_window(int64_t in, int64_t out, int64_t size, float fraction, int64_t position) {
    int64_t steps = size ? out - 1 : out;
    float step = steps ? (float)(in - size) / (float)steps : 0;
    if (!size) { /* the windows abut, and the first and last may be at most one longer than the shortest */
        int64_t shortest = in / out;
        fraction *= fminf((float)(shortest + 2) / step - 1, (float)(in + 1 - shortest) / step - (float)(out - 1));
    }
    int64_t origin = (int64_t)(fraction * step), begin = (int64_t)(((float)position + fraction) * step) - origin;
    int64_t end = size ? begin + size : (int64_t)(((float)(position + 1) + fraction) * step) - origin;
    return (pck_window){clamp(begin, 0, in), clamp(end, 0, in), 1};
}

static pck_window window_of(const pck_pooling* pooling, int axis, int64_t position) {
    int64_t in = pooling->shape.in[axis], out = pooling->shape.out[axis];
    if (pooling->fraction != 0) return fractional_window(in, out, pooling->size[axis], pooling->fraction, position);
    if (pooling->adaptive) {
        int64_t begin = position * (in / out) + position * (in % out) / out;
        int64_t end = (position + 1) * (in / out) + ((position + 1) * (in % out) + out - 1) / out;
        return (pck_window){begin, end, end - begin};
    }
    int64_t first = position * pooling->stride[axis] - pooling->padding[axis];
    int64_t last = first + pooling->size[axis];
    if (last > in + pooling->padding[axis]) last = in + pooling->padding[axis];
    pck_window window = {clamp(first, 0, in), clamp(last, 0, in), last - first};
    if (pooling->exclusive) window.weight = window.end - window.begin;
    return window;
}

static int64_t window_count(const pck_spatial* shape) {
    return shape->out[PCK_DEPTH] + shape->out[PCK_HEIGHT] + shape->out[PCK_WIDTH];
}

static int is_global(const pck_pooling* pooling) {
    for (int axis = 0; axis < PCK_SPATIAL_AXES; axis++) {
        int64_t in = pooling->shape.in[axis];
        pck_window window = window_of(pooling, axis, 0);
        if (pooling->shape.out[axis] != 1 || window.begin != 0 || window.end != in || window.weight != in) return 0;
    }
    return 1;
}

/* A large channels-last image is pooled row by row first: rows stay in cache and threads share them. */
static int pools_by_rows(const pck_pooling* pooling) {
    const pck_spatial* shape = &pooling->shape;
    return shape->inner > 1 && shape->in[PCK_WIDTH] >= 8 && pck_volume(shape->in) >= PIXELS_WORTH_TWO_PASSES &&
           is_global(pooling);
}

int64_t pck_pooling_scratch_bytes(const pc_cpu* cpu, const pck_pooling* pooling) {
    const pck_spatial* shape = &pooling->shape;
    int64_t floats = shape->inner == 1 ? cpu->threads * shape->in[PCK_WIDTH] : 0;
    if (pools_by_rows(pooling)) floats = shape->outer * shape->in[PCK_DEPTH] * shape->in[PCK_HEIGHT] * shape->inner;
    return window_count(shape) * (int64_t)sizeof(pck_window) + floats * (int64_t)sizeof(float);
}

void pck_pooling_prepare(pck_pooling* pooling, void* scratch) {
    pck_window* window = scratch;
    for (int axis = 0; axis < PCK_SPATIAL_AXES; axis++) {
        pooling->windows[axis] = window;
        for (int64_t position = 0; position < pooling->shape.out[axis]; position++) {
            *window++ = window_of(pooling, axis, position);
        }
    }
    pooling->rows = (float*)window;
}

/* The plain form below serves float64, masks, norms and the gradients of planes. */

typedef struct box {
    int64_t image;
    pck_window depth, height, width;
} box;

static box box_of(const pck_pooling* pooling, pck_row row, int64_t column) {
    return (box){row.image, pooling->windows[PCK_DEPTH][row.depth], pooling->windows[PCK_HEIGHT][row.height],
                 pooling->windows[PCK_WIDTH][column]};
}

static double divisor_of(const box* area) {
    return (double)area->depth.weight * (double)area->height.weight * (double)area->width.weight;
}

#define FOR_EACH_INDEX(shape, area, channel)                                                          \
    for (int64_t depth = (area)->depth.begin; depth < (area)->depth.end; depth++)                     \
        for (int64_t height = (area)->height.begin; height < (area)->height.end; height++)            \
            for (int64_t start = pck_input_row_start(shape, (area)->image, depth, height) + (channel), \
                         index = start + (area)->width.begin * (shape)->inner;                        \
                 index < start + (area)->width.end * (shape)->inner; index += (shape)->inner)

/* The first of the largest elements, or -1 if the window holds nothing but NaN and minus infinity. */
static int64_t find_maximum(const pck_spatial* shape, const box* area, int64_t channel, int dtype, const void* input) {
    int64_t best = -1;
    double largest = -INFINITY;
    FOR_EACH_INDEX(shape, area, channel) {
        double value = pck_read_real(dtype, input, index);
        if (!(value > largest)) continue;
        best = index;
        largest = value;
    }
    return best;
}

/* As the vectorised kernels and Paddle do, this keeps a NaN only if it comes last. */
static double maximum_of(const pck_spatial* shape, const box* area, int64_t channel, int dtype, const void* input) {
    double largest = -INFINITY;
    FOR_EACH_INDEX(shape, area, channel) {
        double value = pck_read_real(dtype, input, index);
        largest = largest > value ? largest : value;
    }
    return largest == -INFINITY ? -FLT_MAX : largest;
}

static double sum_of_powers(const pck_pooling* pooling, const box* area, int64_t channel, int dtype,
                            const void* input) {
    double sum = 0;
    FOR_EACH_INDEX(&pooling->shape, area, channel) {
        double value = pck_read_real(dtype, input, index);
        sum += pooling->kind == PCK_POOL_NORM ? pow(value, pooling->power) : value;
    }
    return sum;
}

static void pool_plainly(const pck_pooling* pooling, int dtype, void* output, int32_t* mask, const void* input) {
    const pck_spatial* shape = &pooling->shape;
    int64_t target = 0;
    for (pck_row row = {0}; row.image < shape->outer; pck_next_output_row(shape, &row)) {
        for (int64_t column = 0; column < shape->out[PCK_WIDTH]; column++) {
            box area = box_of(pooling, row, column);
            for (int64_t channel = 0; channel < shape->inner; channel++, target++) {
                double value;
                if (pooling->kind == PCK_POOL_MAX && !mask) {
                    value = maximum_of(shape, &area, channel, dtype, input);
                } else if (pooling->kind == PCK_POOL_MAX) {
                    int64_t best = find_maximum(shape, &area, channel, dtype, input);
                    value = best < 0 ? -FLT_MAX : pck_read_real(dtype, input, best);
                    mask[target] = best < 0 ? -1 : (int32_t)(best / shape->inner % pck_volume(shape->in));
                } else {
                    value = sum_of_powers(pooling, &area, channel, dtype, input);
                    value = pooling->kind == PCK_POOL_NORM ? pow(value, 1 / pooling->power) : value / divisor_of(&area);
                }
                pck_write_real(dtype, output, target, value);
            }
        }
    }
}

static void spread_norm_gradient(const pck_pooling* pooling, const box* area, int64_t channel, int dtype,
                                 void* input_grad, double share, const void* input) {
    double norm = pow(sum_of_powers(pooling, area, channel, dtype, input), 1 / pooling->power);
    if (norm == 0) return;
    FOR_EACH_INDEX(&pooling->shape, area, channel) {
        double slope = pow(pck_read_real(dtype, input, index) / norm, pooling->power - 1);
        pck_add_real(dtype, input_grad, index, share * slope);
    }
}

void pck_pool_gradient(const pc_cpu* cpu, const pck_pooling* pooling, int dtype, void* input_grad,
                       const void* output_grad, const void* input) {
    const pck_spatial* shape = &pooling->shape;
    if (dtype == PC_FP32 && shape->inner > 1 && pooling->kind != PCK_POOL_NORM && pck_volume(shape->in) <= INT32_MAX) {
        pck_for_rows(cpu, shape->outer, shape->outer * shape->inner * pck_volume(shape->in),
                     PCK_PICK(cpu, pck_pool_gradient_images),
                     &(pck_pooling_gradient_job){pooling, input_grad, output_grad, input});
        return;
    }
    int64_t source = 0;
    for (pck_row row = {0}; row.image < shape->outer; pck_next_output_row(shape, &row)) {
        for (int64_t column = 0; column < shape->out[PCK_WIDTH]; column++) {
            box area = box_of(pooling, row, column);
            for (int64_t channel = 0; channel < shape->inner; channel++, source++) {
                double share = pck_read_real(dtype, output_grad, source);
                if (pooling->kind == PCK_POOL_MAX) {
                    int64_t best = find_maximum(shape, &area, channel, dtype, input);
                    if (best >= 0) pck_add_real(dtype, input_grad, best, share);
                    continue;
                }
                if (pooling->kind == PCK_POOL_NORM) {
                    spread_norm_gradient(pooling, &area, channel, dtype, input_grad, share, input);
                    continue;
                }
                share /= divisor_of(&area);
                FOR_EACH_INDEX(shape, &area, channel) {
                    pck_add_real(dtype, input_grad, index, share);
                }
            }
        }
    }
}

/* Pools `count` runs of `length` pixels, each to one pixel. */
static void pool_runs(const pc_cpu* cpu, const pck_pooling* whole, int64_t count, int64_t length, void* output,
                      const void* input) {
    pck_window single = {0, 1, 1}, run = {0, length, length};
    pck_pooling pooling = {.shape = {count, whole->shape.inner, {1, 1, length}, {1, 1, 1}},
                           .kind = whole->kind,
                           .windows = {&single, &single, &run}};
    pck_pooling_job job = {&pooling, output, input};
    pck_rows_fn rows = whole->shape.inner == 1 ? PCK_PICK(cpu, pck_pool_whole_planes) : PCK_PICK(cpu, pck_pool_pixels);
    pck_for_rows(cpu, count, count * length * whole->shape.inner, rows, &job);
}

void pck_pool(const pc_cpu* cpu, const pck_pooling* pooling, int dtype, void* output, int32_t* mask,
              const void* input) {
    const pck_spatial* shape = &pooling->shape;
    if (dtype != PC_FP32 || mask != NULL || pooling->kind == PCK_POOL_NORM) {
        pool_plainly(pooling, dtype, output, mask, input);
    } else if (pools_by_rows(pooling)) {
        int64_t rows = shape->in[PCK_DEPTH] * shape->in[PCK_HEIGHT];
        pool_runs(cpu, pooling, shape->outer * rows, shape->in[PCK_WIDTH], pooling->rows, input);
        pool_runs(cpu, pooling, shape->outer, rows, output, pooling->rows);
    } else if (is_global(pooling)) {
        pool_runs(cpu, pooling, shape->outer, pck_volume(shape->in), output, input);
    } else {
        pck_pooling_job job = {pooling, output, input};
        pck_rows_fn rows = shape->inner == 1 ? PCK_PICK(cpu, pck_pool_planes) : PCK_PICK(cpu, pck_pool_pixels);
        pck_for_rows(cpu, pck_output_rows(shape), shape->outer * shape->inner * pck_volume(shape->in), rows, &job);
    }
}
