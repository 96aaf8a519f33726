/* The first convolution of a network: few input channels, and an input that is N, C, H, W. It copies a band of rows
 * with their padding, and reads each tap from there, so it neither reorders the image nor gathers patches. */
#include <string.h>

#include "conv_parts.h"

enum { MOST_CHANNELS = 4, MOST_REACH = 32, LEAST_WIDTH = 8, BANDS_PER_THREAD = 4 };
enum { MOST_WEIGHTS = 16384 }; /* each output row reads them all */

static int64_t depth_of(const pck_conv* conv) { return conv->inputs * pck_conv_taps(conv); }

static int is_compact(const pck_window_axis* axis) {
    return axis->stride <= MOST_REACH && (axis->kernel - 1) * axis->dilation < MOST_REACH;
}

int pck_planar_suits(const pck_conv* conv) {
    if (conv->groups != 1 || conv->inputs > MOST_CHANNELS || !is_compact(&conv->y) || !is_compact(&conv->x)) return 0;
    return conv->x.output >= LEAST_WIDTH && depth_of(conv) * conv->outputs <= MOST_WEIGHTS;
}

static int64_t packed_bytes(const pc_cpu* cpu, const pck_conv* conv) {
    return depth_of(conv) * pck_round_up(conv->outputs, pck_lanes(cpu)) * (int64_t)sizeof(float);
}

/* As [panel][channel][tap][output of the panel]. */
static void pack(const pc_cpu* cpu, const pck_conv* conv, void* packed, const float* filter, const float* scales) {
    const int64_t depth = depth_of(conv), lanes = pck_lanes(cpu);
    float* target = packed;
    for (int64_t first = 0, end; first < conv->outputs; first = end) {
        end = first + pck_planar_vectors(pck_ceil_div(conv->outputs - first, lanes)) * lanes;
        for (int64_t step = 0; step < depth; step++) {
            for (int64_t output = first; output < end; output++) {
                *target++ = output < conv->outputs ? filter[output * depth + step] * scales[output] : 0.0f;
            }
        }
    }
}

typedef struct band_job {
    pck_conv_job job;
    int threads;
    int64_t bands;                                /* of one image */
    int64_t row_floats, band_rows, worker_floats; /* a band is [row][channel][column] */
    const int64_t* offsets;
} band_job;

static int64_t reach_of(const pck_window_axis* axis, int64_t outputs) {
    return (outputs - 1) * axis->stride + (axis->kernel - 1) * axis->dilation + 1;
}

static band_job plan_bands(const pc_cpu* cpu, const pck_conv* conv) {
    double work = (double)pck_conv_pixels(conv) * (double)conv->outputs * (double)(depth_of(conv) + 8);
    band_job plan = {.threads = pck_conv_threads(cpu, work)};
    plan.row_floats = pck_round_up(reach_of(&conv->x, conv->x.output + PCK_PLANAR_SPARE_PIXELS), PCK_SLACK);
    int64_t fitting = 2 * cpu->l1_bytes / ((int64_t)sizeof(float) * conv->inputs * plan.row_floats);
    plan.bands = pck_ceil_div(conv->y.output, pck_max(fitting / conv->y.stride, 4));
    if (plan.threads > 1) plan.bands = pck_max(plan.bands, pck_ceil_div(plan.threads * BANDS_PER_THREAD, conv->batch));
    plan.bands = pck_min(pck_round_up(plan.bands, plan.threads), conv->y.output);
    plan.band_rows = reach_of(&conv->y, pck_ceil_div(conv->y.output, plan.bands));
    plan.worker_floats = plan.band_rows * conv->inputs * plan.row_floats;
    return plan;
}

/* Scratch memory has each worker's band, and then each tap's offset within it. */
static int64_t scratch_bytes(const pc_cpu* cpu, const pck_conv* conv) {
    band_job plan = plan_bands(cpu, conv);
    return plan.threads * plan.worker_floats * (int64_t)sizeof(float) + depth_of(conv) * (int64_t)sizeof(int64_t);
}

/* Row `y` of the input, which may lie in the padding. */
static void copy_row(const band_job* plan, float* target, const float* image, int64_t y) {
    const pck_conv* conv = &plan->job.layer->conv;
    const int64_t padding = conv->x.padding, floats = plan->row_floats;
    const int64_t begin = pck_min(pck_max(padding, 0), floats);
    const int64_t end =
        pck_is_inside(y, conv->y.input) ? pck_max(pck_min(padding + conv->x.input, floats), begin) : begin;
    for (int64_t channel = 0; channel < conv->inputs; channel++, target += floats) {
        memset(target, 0, (size_t)begin * sizeof(float));
        if (begin < end) {
            const float* row = image + (channel * conv->y.input + y) * conv->x.input;
            memcpy(target + begin, row + (begin - padding), (size_t)(end - begin) * sizeof(float));
        }
        memset(target + end, 0, (size_t)(floats - end) * sizeof(float));
    }
}

static void run_band(void* argument, int64_t index, int worker) {
    const band_job* plan = argument;
    const pck_conv_job* job = &plan->job;
    const pck_conv* conv = &job->layer->conv;
    const int64_t image = index / plan->bands, band = index % plan->bands, row_step = conv->inputs * plan->row_floats;
    const int64_t first = band * conv->y.output / plan->bands, rows = (band + 1) * conv->y.output / plan->bands - first;
    const float* input = job->input + image * conv->inputs * conv->y.input * conv->x.input;
    float* own = (float*)job->scratch + worker * plan->worker_floats;
    for (int64_t row = 0, copied = 0; row < rows; row++) {
        for (; copied < reach_of(&conv->y, row + 1); copied++) {
            copy_row(plan, own + copied * row_step, input, first * conv->y.stride - conv->y.padding + copied);
        }
        int64_t offset = (image * conv->y.output + first + row) * conv->x.output * conv->outputs;
        pck_epilogue epilogue = pck_epilogue_at(&job->layer->epilogue, offset, 0);
        PCK_PICK(job->cpu, pck_planar_row)(job->layer, &epilogue, job->output + offset,
                                           own + row * conv->y.stride * row_step, plan->offsets);
    }
}

static void run(const pck_conv_job* job) {
    const pck_conv* conv = &job->layer->conv;
    band_job plan = plan_bands(job->cpu, conv);
    int64_t* offset = (int64_t*)((float*)job->scratch + plan.threads * plan.worker_floats);
    plan.job = *job;
    plan.offsets = offset;
    for (int64_t channel = 0; channel < conv->inputs; channel++) {
        for (int64_t y = 0; y < conv->y.kernel; y++) {
            int64_t row = (y * conv->y.dilation * conv->inputs + channel) * plan.row_floats;
            for (int64_t x = 0; x < conv->x.kernel; x++) *offset++ = row + x * conv->x.dilation;
        }
    }
    pck_run_conv_tasks(job->cpu, plan.threads, conv->batch * plan.bands, run_band, &plan);
}

const pck_conv_algorithm pck_planar_algorithm = {packed_bytes, pack, scratch_bytes, run, NULL};
