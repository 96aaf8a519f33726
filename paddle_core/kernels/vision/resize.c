#include "resize.h"

#include <math.h>
#include <string.h>

#include "paddle_core/kernels/dispatch.h"
#include "paddle_core/kernels/reals.h"

PCK_DECLARE(void, pck_resize_nearest, (const void* job, int64_t begin, int64_t end, int worker));
PCK_DECLARE(void, pck_resize_blend, (const void* job, int64_t begin, int64_t end, int worker));

enum { MIN_BAND_ROWS = 3, BAND_ELEMENTS = 1 << 14 };

static int32_t inside(float position, int64_t size) {
    return !(position > 0) ? 0 : (double)position >= (double)(size - 1) ? (int32_t)(size - 1) : (int32_t)position;
}

/* Positions are float32, as in Paddle: another precision would pick other elements. */
static void find_taps(const pck_resize* resize, int axis, int64_t target, pck_tap* taps) {
    int64_t size = resize->shape.in[axis];
    float ratio = resize->ratio[axis];
    float position = resize->sampling == PCK_ALIGN_CENTRES ? ratio * ((float)target + 0.5f) - 0.5f
                                                           : ratio * (float)target;
    if (resize->method == PCK_NEAREST) {
        taps[0] = (pck_tap){inside(resize->sampling == PCK_ALIGN_CORNERS ? roundf(position) : position, size), 1};
    } else if (resize->method == PCK_LINEAR) {
        int32_t before = inside(position, size);
        float past = position > 0 ? position - (float)before : 0;
        if (before == size - 1 && past > 0) past = 0.5f; /* both taps read the edge, and 0 would spoil an infinity */
        taps[0] = (pck_tap){before, 1 - past};
        taps[1] = (pck_tap){before < size - 1 ? before + 1 : before, past};
    } else {
        float before = floorf(position);
        for (int k = 0; k < PCK_CUBIC; k++) {
            float step = (float)(k - 1);
            double weight = pck_cubic_weight(fabsf(position - before - step), -0.75);
            taps[k] = (pck_tap){inside(before + step, size), (float)weight};
        }
    }
}

static int taps_along(const pck_resize* resize, int axis) {
    return axis < PCK_SPATIAL_AXES - resize->axes ? 1 : resize->method;
}

int64_t pck_resize_scratch_bytes(const pc_cpu* cpu, const pck_resize* resize) {
    const pck_spatial* shape = &resize->shape;
    int64_t taps = 0, rows = resize->method == PCK_NEAREST ? 0 : (int64_t)cpu->threads * PCK_MAX_TAPS;
    for (int axis = 0; axis < PCK_SPATIAL_AXES; axis++) taps += shape->out[axis] * taps_along(resize, axis);
    return taps * (int64_t)sizeof(pck_tap) + rows * shape->out[PCK_WIDTH] * shape->inner * (int64_t)sizeof(float);
}

void pck_resize_prepare(pck_resize* resize, void* scratch) {
    const pck_spatial* shape = &resize->shape;
    pck_tap* tap = scratch;
    for (int axis = 0; axis < PCK_SPATIAL_AXES; axis++) {
        resize->tap_count[axis] = taps_along(resize, axis);
        resize->taps[axis] = tap;
        if (axis < PCK_SPATIAL_AXES - resize->axes) {
            *tap++ = (pck_tap){0, 1};
            continue;
        }
        for (int64_t target = 0; target < shape->out[axis]; target++, tap += resize->method) {
            find_taps(resize, axis, target, tap);
        }
    }
    resize->rows = (float*)tap;
}

/* The input elements that the first channel of an output pixel mixes. Returns how many. */
static int pixel_sources(const pck_resize* resize, pck_row row, int64_t column, int64_t* indices, double* weights) {
    int64_t starts[PCK_MAX_TAPS];
    float row_weights[PCK_MAX_TAPS];
    int count = 0, rows = pck_resize_sources(resize, row, starts, row_weights);
    const pck_tap* taps = resize->taps[PCK_WIDTH] + column * resize->method;
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < resize->method; j++, count++) {
            indices[count] = starts[i] + taps[j].index * resize->shape.inner;
            weights[count] = (double)row_weights[i] * taps[j].weight;
        }
    }
    return count;
}

/* Every dtype but float32. */
static void resize_plainly(const void* argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const pck_resize_job* job = argument;
    const pck_spatial* shape = &job->resize->shape;
    const size_t item = pc_dtype_size(job->dtype);
    int64_t indices[PCK_MAX_TAPS * PCK_MAX_TAPS], target = begin * shape->out[PCK_WIDTH] * shape->inner;
    double weights[PCK_MAX_TAPS * PCK_MAX_TAPS];
    for (int64_t number = begin; number < end; number++) {
        pck_row row = pck_output_row(shape, number);
        for (int64_t column = 0; column < shape->out[PCK_WIDTH]; column++, target += shape->inner) {
            int count = pixel_sources(job->resize, row, column, indices, weights);
            if (job->resize->method == PCK_NEAREST) {
                memcpy((char*)job->output + target * item, (const char*)job->input + indices[0] * item,
                       shape->inner * item);
                continue;
            }
            for (int64_t channel = 0; channel < shape->inner; channel++) {
                double sum = 0;
                for (int k = 0; k < count; k++) {
                    int64_t index = indices[k] + channel;
                    sum += weights[k] * (job->dtype == PC_UINT8 ? ((const uint8_t*)job->input)[index]
                                                                : ((const double*)job->input)[index]);
                }
                if (job->dtype == PC_UINT8) { /* truncated, but a flat area must not lose a level to rounding */
                    ((uint8_t*)job->output)[target + channel] = (uint8_t)fmin(fmax(sum + 1e-4, 0), 255);
                } else {
                    ((double*)job->output)[target + channel] = sum;
                }
            }
        }
    }
}

typedef struct job_list {
    const pc_cpu* cpu;
    const pck_resize_job* jobs;
    int count;
    int64_t band; /* rows that stay in cache until every job has written its part of them */
} job_list;

static void run_jobs(const void* argument, int64_t begin, int64_t end, int worker) {
    const job_list* list = argument;
    for (; begin < end; begin += list->band) {
        for (const pck_resize_job* job = list->jobs; job < list->jobs + list->count; job++) {
            pck_rows_fn rows = job->dtype != PC_FP32                ? resize_plainly
                               : job->resize->method == PCK_NEAREST ? PCK_PICK(list->cpu, pck_resize_nearest)
                                                                    : PCK_PICK(list->cpu, pck_resize_blend);
            rows(job, begin, begin + list->band < end ? begin + list->band : end, worker);
        }
    }
}

void pck_resize_run(const pc_cpu* cpu, const pck_resize_job* jobs, int count) {
    const pck_spatial* shape = &jobs->resize->shape;
    int64_t rows = pck_output_rows(shape), row_size = shape->out[PCK_WIDTH] * jobs->pixel_stride;
    job_list list = {cpu, jobs, count, count == 1 ? rows : MIN_BAND_ROWS + BAND_ELEMENTS / row_size};
    pck_for_rows(cpu, rows, rows * row_size, run_jobs, &list);
}

void pck_resize_gradient(const pck_resize* resize, int dtype, void* input_grad, const void* output_grad) {
    const pck_spatial* shape = &resize->shape;
    int64_t indices[PCK_MAX_TAPS * PCK_MAX_TAPS], source = 0;
    double weights[PCK_MAX_TAPS * PCK_MAX_TAPS];
    for (pck_row row = {0}; row.image < shape->outer; pck_next_output_row(shape, &row)) {
        for (int64_t column = 0; column < shape->out[PCK_WIDTH]; column++) {
            int count = pixel_sources(resize, row, column, indices, weights);
            for (int64_t channel = 0; channel < shape->inner; channel++, source++) {
                double share = pck_read_real(dtype, output_grad, source);
                for (int k = 0; k < count; k++) {
                    pck_add_real(dtype, input_grad, indices[k] + channel, weights[k] * share);
                }
            }
        }
    }
}
